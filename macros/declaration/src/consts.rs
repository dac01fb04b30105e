//! The entries of `consts(…)`.

use chalco_compiler::Literal;
use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Lit, LitStr, Token, Type, bracketed, parenthesized, token};

use super::element;
use crate::report::bail;

const VALUES: &str = "a constant is a number, `true`, `false`, `None`, a string, a number type, a tuple of \
                      these, or `py(\"a Python expression\")`. A macro can't see Rust's constants";

/// A value for a Python name.
pub struct Constant {
    pub path: Punctuated<Ident, Token![.]>,
    pub name: String,
    pub value: Literal,
}

impl Parse for Constant {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let path = Punctuated::parse_separated_nonempty_with(input, Ident::parse_any)?;
        let parts: Vec<_> = path.iter().map(|part| part.unraw().to_string()).collect();
        input.parse::<Token![=]>()?;
        Ok(Self { path, name: parts.join("."), value: value(input)? })
    }
}

/// The text between the brackets of a list.
pub fn values(list: &TokenStream) -> syn::Result<Vec<Literal>> {
    let values =
        (|input: ParseStream<'_>| input.parse_terminated(value, Token![,])).parse2(list.clone())?;
    if values.is_empty() {
        bail!(list, "a list needs a value");
    }
    Ok(values.into_iter().collect())
}

fn value(input: ParseStream<'_>) -> syn::Result<Literal> {
    let content;
    if input.peek(Lit) {
        literal(&input.parse()?)
    } else if input.peek(token::Paren) {
        parenthesized!(content in input);
        let mut items = content.parse_terminated(value, Token![,])?;
        let bracketed_value = items.len() == 1 && !items.trailing_punct();
        let only = bracketed_value.then(|| items.pop()).flatten();
        Ok(only
            .map_or_else(|| Literal::Tuple(items.into_iter().collect()), |only| only.into_value()))
    } else if input.peek(token::Bracket) {
        bracketed!(content in input);
        Ok(Literal::Tuple(content.parse_terminated(value, Token![,])?.into_iter().collect()))
    } else if input.peek2(token::Paren) && input.fork().parse::<Ident>().is_ok_and(|i| i == "py") {
        input.parse::<Ident>()?;
        parenthesized!(content in input);
        Ok(Literal::Python(content.parse::<LitStr>()?.value()))
    } else if input.fork().parse::<Ident>().is_ok_and(|word| word == "None") {
        input.parse::<Ident>().map(|_| Literal::None)
    } else {
        let ty: Type = input.parse().map_err(|error| syn::Error::new(error.span(), VALUES))?;
        let dtype = element::dtype(&ty).ok_or_else(|| syn::Error::new_spanned(&ty, VALUES))?;
        Ok(Literal::Type(dtype))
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
