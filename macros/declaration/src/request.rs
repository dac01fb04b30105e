//! What to ask of the compiler, and what it says about several instances.

use std::path::Path;

use chalco_compiler::{Message, Options, Outcome, Request};
use proc_macro2::Ident;
use syn::ext::IdentExt;

use crate::{Body, Declaration, Instance};

/// Set to 1 at build time, this makes the CPU run the GPU's versions. It is for chalco's tests.
pub const MIRROR: &str = "CHALCO_TEST_MIRROR";

impl Declaration {
    /// The request for one instance. File names start at `root`.
    pub fn request(&self, body: &Body, instance: &Instance, root: &Path) -> Request {
        let attribute = &self.attribute;
        let name = |ident: &Ident| ident.unraw().to_string();
        let consts = attribute.consts.iter().map(|given| (given.name.clone(), given.value.clone()));
        let mirror = std::env::var_os(MIRROR).is_some_and(|value| value == "1");
        // The kernel's own generics come last, as the compiler expects.
        let items = self.seen.definitions.iter().cloned().chain(instance.types()).collect();
        Request {
            name: name(&self.item.signature.ident),
            params: instance.params.clone(),
            body: body.code.clone(),
            root: root.into(),
            consts: consts.chain(instance.consts()).collect(),
            generics: instance.consts().map(|(name, _)| name).collect(),
            same: attribute.same.iter().map(|(alias, param)| (name(alias), name(param))).collect(),
            options: Options { mirror, items, ..attribute.options.clone() },
        }
    }
}

/// Each different message once. If only some outcomes have it, the first of them is given too.
pub fn distinct(
    outcomes: &[Outcome],
    kind: fn(&Outcome) -> &Vec<Message>,
) -> Vec<(&Message, Option<usize>)> {
    let mut found = Vec::new();
    for (at, outcome) in outcomes.iter().enumerate() {
        for message in kind(outcome) {
            let has_it = |other: &Outcome| kind(other).contains(message);
            if !outcomes[..at].iter().any(has_it) {
                found.push((message, (!outcomes.iter().all(has_it)).then_some(at)));
            }
        }
    }
    found
}
