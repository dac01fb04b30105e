//! The entries of `consts(…)`.

use std::cell::RefCell;

use chalco_compiler::Literal;
use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Lit, LitStr, Token, Type, bracketed, parenthesized, token};

use super::element::{Scope, spelling};
use super::{Module, Value};
use crate::report::bail;

const VALUES: &str = "a constant is a number, `true`, `false`, `None`, a string, a number type, a tuple of \
                      these, or `py(\"a Python expression\")`. A macro sees Rust's constants only \
                      in a `#[gpu_module]`";

/// A value for a Python name.
pub struct Constant {
    pub path: Punctuated<Ident, Token![.]>,
    pub name: String,
    pub value: Literal,
}

impl Constant {
    pub fn parse(input: ParseStream<'_>, reader: &Reader<'_>) -> syn::Result<Self> {
        let path = Punctuated::parse_separated_nonempty_with(input, Ident::parse_any)?;
        let parts: Vec<_> = path.iter().map(|part| part.unraw().to_string()).collect();
        input.parse::<Token![=]>()?;
        Ok(Self { path, name: parts.join("."), value: reader.value(input)? })
    }
}

/// Reads the values in an attribute.
pub struct Reader<'a> {
    pub module: &'a Module,
    /// The module's constants that were read.
    pub used: RefCell<Vec<(Ident, Value)>>,
}

impl Reader<'_> {
    /// The text between the brackets of a list.
    pub fn values(&self, list: &TokenStream) -> syn::Result<Vec<Literal>> {
        let (values, _) = (|input: ParseStream<'_>| self.items(input)).parse2(list.clone())?;
        if values.is_empty() {
            bail!(list, "a list needs a value");
        }
        Ok(values)
    }

    /// Values between commas, and whether a comma ends them.
    fn items(&self, input: ParseStream<'_>) -> syn::Result<(Vec<Literal>, bool)> {
        let (mut items, mut has_comma) = (Vec::new(), false);
        while !input.is_empty() {
            items.push(self.value(input)?);
            has_comma = !input.is_empty() && input.parse::<Token![,]>().map(|_| true)?;
        }
        Ok((items, has_comma))
    }

    pub fn value(&self, input: ParseStream<'_>) -> syn::Result<Literal> {
        let content;
        let word = input.fork().parse::<Ident>().ok();
        let is = |name| word.as_ref().is_some_and(|word| word == name);
        if input.peek(Lit) {
            literal(&input.parse()?)
        } else if input.peek(token::Paren) {
            parenthesized!(content in input);
            let (mut items, has_comma) = self.items(&content)?;
            Ok(if items.len() == 1 && !has_comma { items.remove(0) } else { Literal::Tuple(items) })
        } else if input.peek(token::Bracket) {
            bracketed!(content in input);
            Ok(Literal::Tuple(self.items(&content)?.0))
        } else if is("py") && input.peek2(token::Paren) {
            input.parse::<Ident>()?;
            parenthesized!(content in input);
            Ok(Literal::Python(content.parse::<LitStr>()?.value()))
        } else if is("None") {
            input.parse::<Ident>().map(|_| Literal::None)
        } else {
            let ty: Type = input.parse().map_err(|error| syn::Error::new(error.span(), VALUES))?;
            let constant = spelling(&ty).and_then(|(path, ..)| self.module.constant_at(path));
            let found = match constant {
                Some(item) => {
                    let value = self.module.value_of(item)?;
                    self.used.borrow_mut().push((item.ident.clone(), value.clone()));
                    value.to_literal()
                }
                None => Scope::new(self.module).dtype(&ty).map(Literal::Type),
            };
            found.ok_or_else(|| syn::Error::new_spanned(&ty, VALUES))
        }
    }
}

/// The Python value of a Rust literal.
pub fn literal(lit: &Lit) -> syn::Result<Literal> {
    if !lit.suffix().is_empty() {
        bail!(lit, "leave out the suffix `{}`: this becomes a Python value", lit.suffix());
    }
    Ok(match lit {
        Lit::Bool(value) => Literal::Bool(value.value),
        Lit::Int(value) => Literal::Int(value.base10_parse()?),
        Lit::Float(value) => Literal::Float(value.base10_parse()?),
        Lit::Str(value) => Literal::Str(value.value()),
        _ => bail!(lit, "{VALUES}"),
    })
}
