//! The `#[cfg(…)]` attributes inside a module, which reach its macro undecided.
//!
//! Only rustc can decide one. So the macro asks to be run again for each outcome, under that `cfg`,
//! with the outcome among its arguments.

use proc_macro2::TokenStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Fields, Item, Meta, Token};

/// The outcomes that are known.
#[derive(Default)]
pub struct Conditions {
    pub decided: Vec<(String, bool)>,
    /// The first predicate that was needed, and is not among those.
    pub undecided: Option<TokenStream>,
}

impl Conditions {
    /// Whether the thing with these attributes is compiled. `None` if that is not known.
    pub fn allow(&mut self, attrs: &[Attribute]) -> Option<bool> {
        for predicate in predicates(attrs) {
            match self.decided.iter().find(|(text, _)| *text == key(&predicate)) {
                Some((_, true)) => {}
                Some((_, false)) => return Some(false),
                None => {
                    self.undecided.get_or_insert(predicate);
                    return None;
                }
            }
        }
        Some(true)
    }

    /// The same, but a tool that runs no rustc takes every feature to be off.
    pub fn keep(&mut self, attrs: &[Attribute]) -> bool {
        self.allow(attrs).unwrap_or_else(|| {
            predicates(attrs).all(|it| syn::parse2(it).is_ok_and(|meta| holds_by_default(&meta)))
        })
    }

    /// Takes out the fields and variants that are not compiled.
    pub fn prune(&mut self, item: &mut Item) {
        match item {
            Item::Struct(syn::ItemStruct { fields: Fields::Named(fields), .. }) => {
                let all = std::mem::take(&mut fields.named).into_iter();
                fields.named = all.filter(|field| self.keep(&field.attrs)).collect();
            }
            Item::Enum(item) => {
                let all = std::mem::take(&mut item.variants).into_iter();
                item.variants = all.filter(|variant| self.keep(&variant.attrs)).collect();
            }
            _ => {}
        }
    }
}

/// The same for the same predicate, however it is spaced.
pub fn key(predicate: &TokenStream) -> String {
    predicate
        .clone()
        .into_iter()
        .map(|token| match token {
            proc_macro2::TokenTree::Group(group) => format!("({})", key(&group.stream())),
            token => token.to_string(),
        })
        .collect::<String>()
        .trim_end_matches(',')
        .into()
}

fn predicates(attrs: &[Attribute]) -> impl Iterator<Item = TokenStream> {
    let lists = attrs.iter().filter_map(|attr| attr.meta.require_list().ok());
    lists.filter(|list| list.path.is_ident("cfg")).map(|list| list.tokens.clone())
}

fn holds_by_default(predicate: &Meta) -> bool {
    let Meta::List(list) = predicate else { return false };
    let parts = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
    let mut holding = parts.iter().flatten().map(holds_by_default);
    match list.path.get_ident().map(ToString::to_string).as_deref() {
        Some("all") => holding.all(|it| it),
        Some("not") => !holding.any(|it| it),
        _ => holding.any(|it| it),
    }
}
