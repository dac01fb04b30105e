//! Finds what a kernel's Python code may use of its module.
//!
//! Whatever it names goes into its request, and whatever those helpers name. So an edit to the
//! module compiles again only the kernels that it may change.

use std::collections::BTreeSet;

use chalco_compiler::{Body as Code, Definition, Element, Literal};
use proc_macro2::Ident;
use quote::quote;
use syn::{GenericParam, Generics, Item, parse_quote};

use crate::constant::Value;
use crate::element::{Resolved, Scope};
use crate::{Declaration, Module, Setting, layout, text};

/// What a kernel has taken from its module.
#[derive(Default)]
pub struct Seen {
    pub(crate) definitions: Vec<(String, Definition)>,
    /// The constants and types among those, for rustc to confirm.
    pub constants: Vec<(Ident, Value)>,
    pub types: Vec<(Ident, Resolved)>,
}

/// Adds the words of Python code, which include all the names that it uses.
fn add_words(code: &str, words: &mut BTreeSet<String>) {
    let all =
        code.split(|letter: char| letter.is_ascii() && !letter.is_alphanumeric() && letter != '_');
    words.extend(all.map(String::from));
}

impl Declaration {
    fn add_words(&self, words: &mut BTreeSet<String>) {
        fn of_literal(literal: &Literal, words: &mut BTreeSet<String>) {
            match literal {
                Literal::Python(code) => add_words(code, words),
                Literal::Tuple(items) => items.iter().for_each(|item| of_literal(item, words)),
                _ => {}
            }
        }
        words.extend(self.attribute.derivative.as_ref().map(text));
        if let Some(Code::Inline { text, .. }) = self.body.as_ref().map(|body| &body.code) {
            add_words(text, words);
            add_words(self.attribute.options.grid.as_deref().unwrap_or_default(), words);
            self.attribute.consts.iter().for_each(|given| of_literal(&given.value, words));
        }
    }

    /// Takes what the Python code names. If a helper among that can't be read, neither can this.
    pub(crate) fn see(&mut self, module: &Module) {
        let (mut words, own) = (BTreeSet::new(), text(&self.item.signature.ident));
        self.add_words(&mut words);
        let mut waiting = Vec::from_iter(&module.functions);
        // A function is already its own first helper.
        waiting.retain(|(it, _)| self.function.is_none() || text(&it.item.signature.ident) != own);
        while let Some(at) =
            waiting.iter().position(|(it, _)| words.contains(&text(&it.item.signature.ident)))
        {
            let (function, is_sound) = waiting.remove(at);
            function.add_words(&mut words);
            match (&mut self.body, &function.body, function.helper().filter(|_| *is_sound)) {
                (Some(body), Some(code), Some(helper)) => {
                    body.helpers.push(code.clone());
                    self.seen.definitions.push((text(&function.item.signature.ident), helper));
                }
                _ => self.body = None,
            }
        }
        let unused = waiting.iter().map(|(it, _)| text(&it.item.signature.ident));
        self.seen.definitions.extend(unused.map(|name| (name, Definition::Unused)));

        for item in &module.items {
            let Some(name) = name_of(item) else { continue };
            if self.seen.definitions.iter().all(|(known, _)| *known != text(name)) {
                let definition = match words.contains(&text(name)) {
                    true => self.seen.define(module, name, item).unwrap_or_else(Definition::Hidden),
                    false => Definition::Unused,
                };
                self.seen.definitions.push((text(name), definition));
            }
        }
        self.reported = module.reported.clone();
    }
}

fn name_of(item: &Item) -> Option<&Ident> {
    Some(match item {
        Item::Const(item) if item.ident != "_" => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    })
}

fn generics_of(item: &Item) -> Option<&Generics> {
    match item {
        Item::Struct(item) => Some(&item.generics),
        Item::Type(item) => Some(&item.generics),
        _ => None,
    }
    .filter(|generics| !generics.params.is_empty())
}

impl Seen {
    fn define(&mut self, module: &Module, name: &Ident, item: &Item) -> Result<Definition, String> {
        let explain = |error: syn::Error| error.to_string();
        Ok(match item {
            Item::Const(item) => {
                let value = module.value_of(item).map_err(explain)?;
                let constant = value.to_python(false);
                self.constants.push((name.clone(), value));
                Definition::Constant(constant)
            }
            Item::Fn(_) => return Err("it is a Rust function, with no `#[gpu_fn]`".into()),
            Item::Static(_) => return Err("it is a `static`, and not a `const`".into()),
            _ if generics_of(item).is_some() => {
                return Err("it is generic, and this function has no generics to match".into());
            }
            _ => {
                let scope = Scope::new(module).with(&module.records, &[]);
                let resolved = scope.resolve(&parse_quote!(#name)).map_err(explain)?;
                let element = resolved.element.clone();
                self.types.push((name.clone(), resolved));
                let ty = module.expand(&parse_quote!(#name));
                match crate::element::spelling(&ty).and_then(|(path, ..)| module.type_at(path)) {
                    Some(Item::Enum(item)) => {
                        let variants = layout::Enum::read(item, module).map_err(explain)?.variants;
                        Definition::Enum(variants.iter().map(|(it, n)| (text(it), *n)).collect())
                    }
                    _ => Definition::Type(element),
                }
            }
        })
    }
}

/// The module's generic structs and aliases, as a function with these generics sees them. Each
/// parameter of theirs is the function's of the same name, or else its only one of that kind.
pub(crate) fn generic_types(scope: Scope<'_>) -> Vec<(String, Element)> {
    let argument = |param: &GenericParam| {
        let (name, is_type) = match param {
            GenericParam::Type(param) => (&param.ident, true),
            GenericParam::Const(param) => (&param.ident, false),
            GenericParam::Lifetime(_) => return None,
        };
        let is_alike = |(_, it): &&(Ident, Setting)| matches!(it, Setting::Type { .. }) == is_type;
        match Vec::from_iter(scope.generics.iter().filter(is_alike).map(|(name, _)| name))[..] {
            [only] => Some(only),
            ref all => all.iter().copied().find(|own| *own == name),
        }
    };
    let instance = |item| {
        let (name, generics) = (name_of(item)?, generics_of(item)?);
        let arguments = generics.params.iter().map(argument).collect::<Option<Vec<_>>>()?;
        let ty = syn::parse2(quote!(self::#name<#(#arguments),*>)).ok()?;
        Some((text(name), scope.resolve(&ty).ok()?.element))
    };
    scope.module.items.iter().filter_map(instance).collect()
}
