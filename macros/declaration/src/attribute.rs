//! The arguments of `#[gpu_kernel(…)]`.

use chalco_compiler::{Options, Promotion};
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Generics, LitBool, LitStr, Token, bracketed, parenthesized, token};

use super::consts::Constant;
use super::element::RecordDeclaration;
use crate::report::{Report, bail};

const OPTIONS: &str =
    "`file`, `name`, `consts`, `same`, `records`, `promotion`, `fastmath`, `fma` and `unchecked`";

#[derive(Default)]
pub struct Attribute {
    pub file: Option<LitStr>,
    pub name: Option<LitStr>,
    pub consts: Vec<Constant>,
    /// Python parameters, with the Rust ones that they stand for.
    pub same: Vec<(Ident, Ident)>,
    pub records: Vec<RecordDeclaration>,
    /// Generic parameters, with the text between the brackets of their lists.
    pub lists: Vec<(Ident, TokenStream)>,
    pub options: Options,
    /// Every key that is given, even with a bad value.
    keys: Vec<Ident>,
}

impl Attribute {
    pub fn read(tokens: TokenStream, generics: &Generics, report: &mut Report) -> Self {
        let mut attribute = Self::default();
        // Each argument is parsed alone, so that one mistake doesn't hide the next.
        let tokens: Vec<_> = tokens.into_iter().collect();
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
        for argument in tokens.split(is_comma).filter(|argument| !argument.is_empty()) {
            let parser = |input: ParseStream<'_>| attribute.argument(input, generics);
            report.keep(parser.parse2(argument.iter().cloned().collect()));
        }
        for (at, Constant { name, path, .. }) in attribute.consts.iter().enumerate() {
            let earlier = attribute.consts[..at].iter().any(|other| other.name == *name);
            if earlier || attribute.lists.iter().any(|(generic, _)| generic == name) {
                report.error(path, format!("`{name}` is given a value twice"));
            }
        }
        attribute
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|given| given == key)
    }

    fn argument(&mut self, input: ParseStream<'_>, generics: &Generics) -> syn::Result<()> {
        let key = input.call(Ident::parse_any).map_err(|error| {
            syn::Error::new(error.span(), format!("expected an option: they are {OPTIONS}"))
        })?;
        if self.keys.contains(&key) {
            bail!(&key, "`{key}` is given twice");
        }
        self.keys.push(key.clone());
        let is_generic = generics.type_params().any(|param| param.ident == key)
            || generics.const_params().any(|param| param.ident == key);
        match key.to_string().as_str() {
            _ if is_generic => self.lists.push((key.clone(), instances(&key, input)?)),
            "file" => self.file = Some(value(&key, input, "\"src/kernels.py\"")?),
            "name" => self.name = Some(value(&key, input, "\"python_name\"")?),
            "consts" => self.consts = list(&key, input, "N = 128", Constant::parse)?,
            "same" => self.same = list(&key, input, "out = x", alias)?,
            "records" => self.records = list(&key, input, "Point { x: f32 }", Parse::parse)?,
            "promotion" => self.options.promotion = Some(promotion(&key, input)?),
            "fastmath" => self.options.fastmath = switch(&key, input)?,
            "fma" => self.options.no_fma = !switch(&key, input)?,
            "unchecked" => self.options.unchecked = switch(&key, input)?,
            // For chalco's benchmarks.
            "__keep_checks" => self.options.keep_checks = true,
            _ => bail!(
                &key,
                "`{key}` is neither a generic parameter of this function nor an option, \
                 which are {OPTIONS}"
            ),
        }
        Ok(())
    }
}

/// What follows `key =`.
fn value<T: Parse>(key: &Ident, input: ParseStream<'_>, example: &str) -> syn::Result<T> {
    let value = input.parse::<Token![=]>().and_then(|_| input.parse());
    value.or_else(|_| bail!(key, "write `{key}` like this: `{key} = {example}`"))
}

fn switch(key: &Ident, input: ParseStream<'_>) -> syn::Result<bool> {
    Ok(input.is_empty() || value::<LitBool>(key, input, "false")?.value)
}

fn promotion(key: &Ident, input: ParseStream<'_>) -> syn::Result<Promotion> {
    let rule: LitStr = value(key, input, "\"weak\"")?;
    match rule.value().as_str() {
        "weak" => Ok(Promotion::Weak),
        "numba" => Ok(Promotion::Numba),
        _ => bail!(rule, "`promotion` is \"weak\" or \"numba\""),
    }
}

/// The items of `key(…)`.
fn list<T>(
    key: &Ident,
    input: ParseStream<'_>,
    example: &str,
    item: fn(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    if !input.peek(token::Paren) {
        bail!(key, "write `{key}` like this: `{key}({example})`");
    }
    let content;
    parenthesized!(content in input);
    Ok(content.parse_terminated(item, Token![,])?.into_iter().collect())
}

fn alias(input: ParseStream<'_>) -> syn::Result<(Ident, Ident)> {
    let python = input.call(Ident::parse_any)?;
    input.parse::<Token![=]>()?;
    Ok((python, input.parse()?))
}

fn instances(key: &Ident, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    if input.parse::<Token![=]>().is_err() || !input.peek(token::Bracket) {
        bail!(key, "list the instances of `{key}` in brackets: `{key} = […]`");
    }
    let content;
    bracketed!(content in input);
    content.parse()
}
