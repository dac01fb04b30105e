//! The arguments of `#[gpu_kernel(…)]`.

use chalco_compiler::{Literal, Options, Promotion};
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{GenericParam, Generics, LitBool, LitStr, Token, bracketed, parenthesized, token};

use super::consts::{Constant, Reader};
use super::element::RecordDeclaration;
use super::{Module, Value};
use crate::report::{Report, bail};

const OPTIONS: &str = "`file`, `name`, `consts`, `same`, `records`, `promotion`, `fastmath`, `fma`, `unchecked`, \
     `differentiable`, `lazy_imports`, `num_warps`, `num_stages`, `tune`, `grid`, `launch_bounds` and `max_registers`";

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
    /// The helper that is a `#[gpu_fn]`'s derivative.
    pub derivative: Option<Ident>,
    /// The type parameters whose values are those of the module's trait.
    pub by_trait: Vec<Ident>,
    /// The module's constants that it names.
    pub constants: Vec<(Ident, Value)>,
    tuned: Vec<Ident>,
    /// Every key that is given, even with a bad value.
    keys: Vec<Ident>,
}

impl Attribute {
    pub fn read(tokens: TokenStream, generics: &Generics, report: &mut Report) -> Self {
        Self::read_in(&Module::default(), tokens, generics, report)
    }

    pub(crate) fn read_in(
        module: &Module,
        tokens: TokenStream,
        generics: &Generics,
        report: &mut Report,
    ) -> Self {
        let (mut attribute, reader) =
            (Self::default(), Reader { module, used: Default::default() });
        for argument in arguments(tokens) {
            let parser = |input: ParseStream<'_>| attribute.argument(input, generics, &reader);
            report.keep(parser.parse2(argument));
        }
        for param in generics.type_params().map(|param| &param.ident) {
            if let Some(bound) = module.trait_of(generics, param)
                && !attribute.keys.contains(param)
            {
                attribute.lists.push((param.clone(), bound.list.clone()));
                attribute.by_trait.push(param.clone());
            }
        }
        let is_unlisted =
            |it: &&RecordDeclaration| attribute.records.iter().all(|own| own.name() != it.name());
        attribute
            .records
            .extend(Vec::from_iter(module.records.iter().filter(is_unlisted).cloned()));
        for (at, Constant { name, path, .. }) in attribute.consts.iter().enumerate() {
            let earlier = attribute.consts[..at].iter().any(|other| other.name == *name);
            if earlier || attribute.lists.iter().any(|(generic, _)| generic == name) {
                report.error(path, format!("`{name}` is given a value twice"));
            }
        }
        attribute.take_tuned(generics, &reader, report);
        Self { constants: reader.used.take(), ..attribute }
    }

    /// Takes out the generic parameters that are tuned, which the caller doesn't give.
    pub(crate) fn remove_tuned(&self, generics: &mut Generics) {
        let is_tuned = |name: &Ident| self.tuned.contains(name) && self.keys.contains(name);
        let is_kept =
            |param: &GenericParam| !matches!(param, GenericParam::Const(it) if is_tuned(&it.ident));
        generics.params =
            std::mem::take(&mut generics.params).into_iter().filter(is_kept).collect();
    }

    /// Makes each tuned generic parameter a list of Python values.
    fn take_tuned(&mut self, generics: &Generics, reader: &Reader<'_>, report: &mut Report) {
        for name in &self.tuned {
            let text = name.unraw().to_string();
            if generics.type_params().any(|param| param.ident == *name) {
                report.error(name, "a type can't be tuned, since the arguments decide it");
            } else if let Some(at) = self.lists.iter().position(|(listed, _)| listed == name) {
                self.options.lists.extend(
                    report
                        .keep(reader.values(&self.lists.remove(at).1))
                        .map(|values| (text.clone(), values)),
                );
            } else if self.options.lists.iter().all(|(listed, _)| *listed != text) {
                report.error(
                    name,
                    format!("list the values to tune `{name}` over: `{name} = [64, 128]`"),
                );
            }
            self.options.tuned.push(text);
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.key(key).is_some()
    }

    pub(crate) fn key(&self, key: &str) -> Option<&Ident> {
        self.keys.iter().find(|given| *given == key)
    }

    fn argument(
        &mut self,
        input: ParseStream<'_>,
        generics: &Generics,
        reader: &Reader<'_>,
    ) -> syn::Result<()> {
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
            "consts" => {
                self.consts = list(&key, input, "N = 128", |it| Constant::parse(it, reader))?
            }
            "same" => self.same = list(&key, input, "out = x", alias)?,
            "records" => self.records = list(&key, input, "Point { x: f32 }", Parse::parse)?,
            "promotion" => self.options.promotion = Some(promotion(&key, input)?),
            "fastmath" => self.options.fastmath = switch(&key, input)?,
            "fma" => self.options.no_fma = !switch(&key, input)?,
            "unchecked" => self.options.unchecked = switch(&key, input)?,
            "differentiable" => self.options.differentiable = saved_values(&key, input, reader)?,
            "derivative" => self.derivative = Some(value(&key, input, "slope")?),
            "lazy_imports" => self.options.lazy_imports = switch(&key, input)?,
            "num_warps" if !input.peek2(token::Bracket) => {
                self.options.num_warps = Some(count(&key, input, reader)?)
            }
            "num_stages" if !input.peek2(token::Bracket) => {
                self.options.num_stages = Some(count(&key, input, reader)?)
            }
            "launch_bounds" => self.options.launch_bounds = Some(bounds(&key, input, reader)?),
            "max_registers" => self.options.max_registers = Some(registers(&key, input, reader)?),
            "tune" => self.tuned = list(&key, input, "BLOCK", Ident::parse_any)?,
            "grid" => {
                self.options.grid =
                    Some(value::<LitStr>(&key, input, "\"triton.cdiv(n, BLOCK)\"")?.value())
            }
            _ if input.peek2(token::Bracket)
                && reader
                    .values(&instances(&key, &input.fork())?)
                    .is_ok_and(|all| !all.iter().any(|it| matches!(it, Literal::Type(_)))) =>
            {
                self.options
                    .lists
                    .push((key.unraw().to_string(), reader.values(&instances(&key, input)?)?));
            }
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

/// The parts between commas. Each is parsed alone, so that one mistake doesn't hide the next.
pub(crate) fn arguments(tokens: TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
    let parts = tokens.split(is_comma).filter(|argument| !argument.is_empty());
    parts.map(|part| part.iter().cloned().collect()).collect()
}

/// What follows `key =`.
fn value<T: Parse>(key: &Ident, input: ParseStream<'_>, example: &str) -> syn::Result<T> {
    let value = input.parse::<Token![=]>().and_then(|_| input.parse());
    value.or_else(|_| bail!(key, "write `{key}` like this: `{key} = {example}`"))
}

/// The whole numbers after `key =`: one, or a tuple. `None` for anything else.
fn counts(input: ParseStream<'_>, reader: &Reader<'_>) -> Option<Vec<u32>> {
    let count = |it: &Literal| if let Literal::Int(n) = *it { n.try_into().ok() } else { None };
    match input.parse::<Token![=]>().and_then(|_| reader.value(input)).ok()? {
        Literal::Tuple(items) => items.iter().map(count).collect(),
        one => count(&one).map(|it| vec![it]),
    }
}

fn count(key: &Ident, input: ParseStream<'_>, reader: &Reader<'_>) -> syn::Result<u32> {
    match counts(input, reader).as_deref() {
        Some(&[count]) => Ok(count),
        _ => bail!(key, "write `{key}` like this: `{key} = 4`"),
    }
}

fn bounds(
    key: &Ident,
    input: ParseStream<'_>,
    reader: &Reader<'_>,
) -> syn::Result<(u32, Option<u32>)> {
    match counts(input, reader).as_deref() {
        Some(&[threads @ 1..=1024]) => Ok((threads, None)),
        Some(&[threads @ 1..=1024, blocks @ 1..=32]) => Ok((threads, Some(blocks))),
        _ => bail!(
            key,
            "write `{key} = 256` for a block's most threads, up to 1024, or `{key} = (256, 2)` to \
             add the blocks that a multiprocessor should hold, up to 32"
        ),
    }
}

fn registers(key: &Ident, input: ParseStream<'_>, reader: &Reader<'_>) -> syn::Result<u32> {
    match counts(input, reader).as_deref() {
        Some(&[count @ 24..=255]) => Ok(count),
        _ => bail!(key, "`{key}` is a number from 24 to 255, as in `{key} = 64`"),
    }
}

fn switch(key: &Ident, input: ParseStream<'_>) -> syn::Result<bool> {
    Ok(input.is_empty() || value::<LitBool>(key, input, "false")?.value)
}

/// `differentiable`, or `differentiable(saved_values = 4096)`.
fn saved_values(
    key: &Ident,
    input: ParseStream<'_>,
    reader: &Reader<'_>,
) -> syn::Result<Option<u32>> {
    const USUAL: u32 = 1024;
    if !input.peek(token::Paren) {
        return Ok(switch(key, input)?.then_some(USUAL));
    }
    let given = list(key, input, "saved_values = 4096", |input| match input.parse::<Ident>()? {
        name if name == "saved_values" => count(&name, input, reader),
        name => bail!(name, "the one option of `differentiable` is `saved_values`"),
    })?;
    Ok(Some(given.last().map_or(USUAL, |&count| count.clamp(1, i32::MAX as u32 - 1))))
}

fn promotion(key: &Ident, input: ParseStream<'_>) -> syn::Result<Promotion> {
    let rule: LitStr = value(key, input, "\"weak\"")?;
    match rule.value().as_str() {
        "weak" => Ok(Promotion::Weak),
        "numba" => Ok(Promotion::Numba),
        "triton" => Ok(Promotion::Triton),
        _ => bail!(rule, "`promotion` is \"weak\", \"numba\" or \"triton\""),
    }
}

/// The items of `key(…)`.
pub(crate) fn list<T>(
    key: &Ident,
    input: ParseStream<'_>,
    example: &str,
    item: impl Fn(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    if !input.peek(token::Paren) {
        bail!(key, "write `{key}` like this: `{key}({example})`");
    }
    let content;
    parenthesized!(content in input);
    let mut items = Vec::new();
    while !content.is_empty() {
        items.push(item(&content)?);
        if !content.is_empty() {
            content.parse::<Token![,]>()?;
        }
    }
    Ok(items)
}

fn alias(input: ParseStream<'_>) -> syn::Result<(Ident, Ident)> {
    let python = input.call(Ident::parse_any)?;
    input.parse::<Token![=]>()?;
    Ok((python, input.parse()?))
}

pub(crate) fn instances(key: &Ident, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    if input.parse::<Token![=]>().is_err() || !input.peek(token::Bracket) {
        bail!(key, "list the instances of `{key}` in brackets: `{key} = […]`");
    }
    let content;
    bracketed!(content in input);
    content.parse()
}
