//! Compiles each instance of a kernel, and points its messages at the Rust source.

use std::path::PathBuf;

use chalco_compiler::{Compiled, Message, Options, Outcome, Request};
use proc_macro2::{Ident, Span};
use quote::quote;
use syn::ext::IdentExt;

use crate::read::{Body, Declaration, Instance};
use crate::report::Report;

/// Set to 1 at build time, this makes the CPU run the GPU's versions. It is for chalco's tests.
pub const MIRROR: &str = "CHALCO_TEST_MIRROR";

/// The compiled instances, in order. `None` after an error, or where there is no source text.
pub fn build(declaration: &Declaration, report: &mut Report) -> Option<Vec<Compiled>> {
    let body = declaration.body.as_ref().filter(|_| !report.has_errors())?;
    let compile = |instance| chalco_compiler::compile(&request(declaration, body, instance));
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
    outcomes.into_iter().map(|outcome| outcome.kernel).collect()
}

fn request(declaration: &Declaration, body: &Body, instance: &Instance) -> Request {
    let attribute = &declaration.attribute;
    let name = |ident: &Ident| ident.unraw().to_string();
    let consts = attribute.consts.iter().map(|given| (given.name.clone(), given.value.clone()));
    let mirror = std::env::var_os(MIRROR).is_some_and(|value| value == "1");
    Request {
        name: name(&declaration.item.signature.ident),
        params: instance.params.clone(),
        body: body.code.clone(),
        root: std::env::var_os("CARGO_MANIFEST_DIR").map_or_else(|| ".".into(), PathBuf::from),
        consts: consts.chain(instance.consts()).collect(),
        generics: instance.consts().map(|(name, _)| name).collect(),
        same: attribute.same.iter().map(|(alias, param)| (name(alias), name(param))).collect(),
        options: Options { mirror, ..attribute.options.clone() },
    }
}

/// Each different message once. One that only some instances have names the first of them.
fn messages(
    declaration: &Declaration,
    body: &Body,
    outcomes: &[Outcome],
    kind: fn(&Outcome) -> &Vec<Message>,
) -> Vec<([Span; 2], String)> {
    let mut placed = Vec::new();
    for (at, (outcome, instance)) in outcomes.iter().zip(&declaration.instances).enumerate() {
        for message in kind(outcome) {
            let has_it = |other: &Outcome| kind(other).contains(message);
            if !outcomes[..at].iter().any(has_it) {
                let (spans, mut text) = body.place(message);
                if !outcomes.iter().all(has_it) {
                    text = format!("{}\nnote: in the instance with {instance}", text.trim_end());
                }
                placed.push((spans, text));
            }
        }
    }
    placed
}
