//! Compiles each instance of a kernel, and points its messages at the Rust source.

use std::path::PathBuf;
use std::sync::LazyLock;

use chalco_compiler::{Cache, Compiled, Message, Outcome, Request};
use chalco_declaration::{Body, Declaration, Report, distinct, rustc};
use proc_macro2::{Ident, Span};
use quote::quote;

/// The compiled instances, in order. `None` after an error, or where there is no source text.
pub fn build(declaration: &Declaration, report: &mut Report) -> Option<Vec<Compiled>> {
    let body = declaration.body.as_ref().filter(|_| !report.has_errors())?;
    let root = std::env::var_os("CARGO_MANIFEST_DIR").map_or_else(|| ".".into(), PathBuf::from);
    let requests = declaration.instances.iter().map(|it| declaration.request(body, it, &root));
    let outcomes: Vec<_> = requests.map(|request| compile(&request)).collect();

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

/// Compiles through the cache in rustc's output folder. An editor or a doctest has no such folder.
fn compile(request: &Request) -> Outcome {
    static CACHE: LazyLock<Option<Cache>> = LazyLock::new(|| {
        Some(Cache::new(rustc::output_folder()?.join("chalco-cache"), env!("CHALCO_COMPILER")))
    });
    CACHE.as_ref().map_or_else(|| chalco_compiler::compile(request), |it| it.compile(request))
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
    declaration.unreported(distinct(outcomes, kind).into_iter().map(place).collect())
}
