//! Says why a name that the kernel's Rust module defines has no value in Python.

use crate::diagnostic::{Category, Diagnostic};
use crate::items::Definition;
use crate::request::{Body, Request};
use crate::source::Sources;

pub(super) fn explain(request: &Request, sources: &Sources, errors: &mut [Diagnostic]) {
    let items = &request.options.items;
    for error in errors.iter_mut().filter(|error| error.category == Category::Undefined) {
        let Some(name) = error.span.map(|span| sources.text(span)) else { continue };
        let found = items.iter().find(|(own, _)| own == name).map(|(_, definition)| definition);
        let why = match found {
            Some(_) if matches!(request.body, Body::File { .. }) => {
                "a Python file has its own names. Pass a constant with `consts(..)`"
            }
            Some(Definition::Hidden(why)) => why,
            Some(Definition::Function(_)) => "a tile kernel can't call a `#[gpu_fn]`",
            Some(_) => continue,
            None => {
                *error = error.clone().suggest(name, items.iter().map(|(name, _)| name.as_str()));
                continue;
            }
        };
        error.message = format!("Python can't use the module's `{name}`");
        error.help = Some(why.into());
    }
}
