//! Compiles each instance of a kernel, and points its messages at the Rust source.

use std::path::PathBuf;

use chalco_compiler::{Compiled, Message, Outcome};
use chalco_declaration::{Body, Declaration, Report, distinct};
use proc_macro2::{Ident, Span};
use quote::quote;

/// The compiled instances, in order. `None` after an error, or where there is no source text.
pub fn build(declaration: &Declaration, report: &mut Report) -> Option<Vec<Compiled>> {
    let body = declaration.body.as_ref().filter(|_| !report.has_errors())?;
    let root = std::env::var_os("CARGO_MANIFEST_DIR").map_or_else(|| ".".into(), PathBuf::from);
    let compile = |instance| chalco_compiler::compile(&declaration.request(body, instance, &root));
    let outcomes: Vec<_> = declaration.instances.iter().map(compile).collect();

    for ([first, last], text) in messages(declaration, body, &outcomes, |o| &o.errors) {
        let [first, last] = [first, last].map(|span| Ident::new("here", span));
        report.error(quote!(#first #last), text);
    }
    for ([first, _], text) in messages(declaration, body, &outcomes, |o| &o.warnings) {
        report.warn(first, text);
    }
    for file in outcomes.iter().flat_map(|outcome| &outcome.files) {
        match file.to_str() {
            Some(path) => _ = report.files.insert(path.into()),
            None => report.error(
                &declaration.item.signature.ident,
                format!("cargo can't watch {}, whose path is not UTF-8", file.display()),
            ),
        }
    }
    let absent = outcomes.iter().flat_map(|outcome| outcome.absent.iter().cloned()).collect();
    // A build that fails is run again anyway.
    match if report.has_errors() { Ok(quote!()) } else { crate::absent::watch(absent) } {
        Ok(items) => report.absent = items,
        Err(cause) => report.error(
            &declaration.item.signature.ident,
            format!("cargo can't watch for this kernel's modules: {cause}"),
        ),
    }
    outcomes.into_iter().map(|outcome| outcome.kernel).collect()
}

/// Each different message once. One that only some instances have names the first of them.
fn messages(
    declaration: &Declaration,
    body: &Body,
    outcomes: &[Outcome],
    kind: fn(&Outcome) -> &Vec<Message>,
) -> Vec<([Span; 2], String)> {
    let place = |(message, only_in): (_, Option<usize>)| {
        let (spans, mut text) = body.place(message);
        if let Some(instance) = only_in.map(|at| &declaration.instances[at]) {
            text = format!("{}\nnote: in the instance with {instance}", text.trim_end());
        }
        (spans, text)
    };
    distinct(outcomes, kind).into_iter().map(place).collect()
}
