//! What a type's spelling means. A macro sees no further, so the wrapper asserts that each spelling
//! is the type that it was taken for.

use chalco_compiler::{Dtype, Element, Field, Record};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, GenericArgument, Lit, Path, PathArguments, Token, Type, braced, parse_quote};

use crate::report::bail;
use crate::runtime;

/// The largest record, which keeps the sums of sizes from overflowing.
const RECORD_BYTES: u64 = 1 << 30;

const PRIMITIVES: [(&str, Dtype); 13] = [
    ("bool", Dtype::Bool),
    ("i8", Dtype::I8),
    ("i16", Dtype::I16),
    ("i32", Dtype::I32),
    ("i64", Dtype::I64),
    ("isize", Dtype::I64),
    ("u8", Dtype::U8),
    ("u16", Dtype::U16),
    ("u32", Dtype::U32),
    ("u64", Dtype::U64),
    ("usize", Dtype::I64),
    ("f32", Dtype::F32),
    ("f64", Dtype::F64),
];

/// An entry of `records(…)`.
pub struct RecordDeclaration {
    path: Path,
    fields: Vec<(Ident, Type)>,
}

impl Parse for RecordDeclaration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let field = |input: ParseStream<'_>| {
            let name = input.parse()?;
            input.parse::<Token![:]>()?;
            Ok((name, input.parse()?))
        };
        let path = input.parse()?;
        let content;
        braced!(content in input);
        Ok(Self { path, fields: content.parse_terminated(field, Token![,])?.into_iter().collect() })
    }
}

/// A number or a record.
#[derive(Clone)]
pub struct Resolved {
    pub element: Element,
    /// The type that the compiled code is right for, by a path that nothing can shadow.
    pub meant: TokenStream,
    /// The listed records that it is or holds.
    pub records: Vec<ResolvedRecord>,
}

#[derive(Clone)]
pub struct ResolvedRecord {
    pub path: Path,
    pub record: Record,
    /// Each field's name, and the type that it must have.
    pub fields: Vec<(Ident, TokenStream)>,
}

/// What names can mean, besides numbers.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub records: &'a [RecordDeclaration],
    pub generics: &'a [(&'a Ident, &'a Resolved)],
}

/// `ty` without the invisible brackets of `macro_rules!`, or visible ones.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// The path of `ty`, its last name and that name's arguments.
pub fn spelling(ty: &Type) -> Option<(&Path, &Ident, Vec<&GenericArgument>)> {
    let Type::Path(syn::TypePath { qself: None, path }) = bare(ty) else { return None };
    let last = path.segments.last()?;
    match &last.arguments {
        PathArguments::None => Some((path, &last.ident, Vec::new())),
        PathArguments::AngleBracketed(list) => {
            Some((path, &last.ident, list.args.iter().collect()))
        }
        PathArguments::Parenthesized(_) => None,
    }
}

/// The value of an integer literal.
pub fn count(expr: &Expr) -> Option<u64> {
    match expr {
        Expr::Group(group) => count(&group.expr),
        Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) => int.base10_parse().ok(),
        _ => None,
    }
}

/// The number type that `ty` spells.
pub fn dtype(ty: &Type) -> Option<Dtype> {
    match (Scope { records: &[], generics: &[] }).resolve(ty).ok()?.element {
        Element::Number(dtype) => Some(dtype),
        _ => None,
    }
}

fn number(dtype: Dtype, meant: TokenStream) -> Resolved {
    Resolved { element: Element::Number(dtype), meant, records: Vec::new() }
}

impl Scope<'_> {
    pub fn resolve(self, ty: &Type) -> syn::Result<Resolved> {
        self.resolve_within(ty, &[])
    }

    /// `outer` names the records that `ty` is a part of.
    fn resolve_within(self, ty: &Type, outer: &[&Ident]) -> syn::Result<Resolved> {
        let Some((path, name, arguments)) = spelling(ty) else {
            bail!(ty, "expected a number, `bool`, `Complex` or a record here");
        };
        if let Some((_, generic)) = self.generics.iter().find(|(name, _)| path.is_ident(*name)) {
            return Ok((*generic).clone());
        }
        if let Some(record) = self.records.iter().find(|record| record.name() == Some(name)) {
            return self.record(record, name, outer);
        }
        let chalco = runtime();
        match (name.to_string().as_str(), arguments.as_slice()) {
            ("f16", []) => Ok(number(Dtype::F16, quote!(#chalco::f16))),
            ("bf16", []) => Ok(number(Dtype::BF16, quote!(#chalco::bf16))),
            ("F8E4M3", []) => Ok(number(Dtype::F8E4M3, quote!(#chalco::F8E4M3))),
            ("F8E5M2", []) => Ok(number(Dtype::F8E5M2, quote!(#chalco::F8E5M2))),
            ("Complex", [GenericArgument::Type(part)]) => self.complex(part, outer),
            ("Complex32", []) => self.complex(&parse_quote!(::core::primitive::f32), outer),
            ("Complex64", []) => self.complex(&parse_quote!(::core::primitive::f64), outer),
            ("Xoroshiro128p", []) => {
                let word = quote!(::core::primitive::u64);
                let state = parse_quote!(#chalco::random::Xoroshiro128p { s0: #word, s1: #word });
                Scope { records: &[], generics: &[] }.record(&state, name, &[])
            }
            ("Array" | "ArrayMut", _) => {
                bail!(ty, "an array is passed as `&Array<T, N>` or `&mut Array<T, N>`")
            }
            (text, _) => match PRIMITIVES.iter().find(|(primitive, _)| *primitive == text) {
                Some(&(_, dtype)) => Ok(number(dtype, quote!(::core::primitive::#name))),
                None => bail!(
                    ty,
                    "a kernel can't take `{name}`. Types are known by their spelling, so an alias \
                     doesn't work: write a number, `bool`, `Complex<f32>`, a tuple, `&[T]` or \
                     `&Array<T, N>`. For a struct, list its fields in the attribute: \
                     `records({name} {{ x: f32, … }})`"
                ),
            },
        }
    }

    fn complex(self, part: &Type, outer: &[&Ident]) -> syn::Result<Resolved> {
        let (Resolved { element, meant, .. }, chalco) =
            (self.resolve_within(part, outer)?, runtime());
        match element {
            Element::Number(Dtype::F32) => Ok(number(Dtype::C64, quote!(#chalco::Complex<#meant>))),
            Element::Number(Dtype::F64) => {
                Ok(number(Dtype::C128, quote!(#chalco::Complex<#meant>)))
            }
            _ => bail!(part, "the parts of a `Complex` are `f32` or `f64`"),
        }
    }

    fn record(
        self,
        listed: &RecordDeclaration,
        name: &Ident,
        outer: &[&Ident],
    ) -> syn::Result<Resolved> {
        let path = &listed.path;
        if outer.contains(&name) {
            bail!(path, "the record `{name}` contains itself");
        } else if listed.fields.is_empty() {
            bail!(path, "the record `{name}` needs a field");
        } else if self.records.iter().filter(|other| other.name() == Some(name)).count() > 1 {
            bail!(path, "two records are called `{name}`");
        }
        let mut record = Record { name: name.unraw().to_string(), fields: Vec::new() };
        let (mut fields, mut records) = (Vec::new(), Vec::new());
        for (field, ty) in &listed.fields {
            let (shape, inner) = extents(ty)?;
            let inner = self.resolve_within(inner, &[outer, &[name]].concat())?;
            if shape.iter().fold(inner.element.size(), |n, &m| n.saturating_mul(m)) > RECORD_BYTES {
                bail!(ty, "a field can't be larger than {RECORD_BYTES} bytes");
            }
            let nest = |inner, &extent: &u64| {
                let extent = proc_macro2::Literal::u64_unsuffixed(extent);
                quote!([#inner; #extent])
            };
            fields.push((field.clone(), shape.iter().rfold(inner.meant, nest)));
            let name = field.unraw().to_string();
            record.fields.push(Field { name, element: inner.element, shape });
            records.extend(inner.records);
        }
        records.push(ResolvedRecord { path: path.clone(), record: record.clone(), fields });
        Ok(Resolved { element: Element::Record(record), meant: path.to_token_stream(), records })
    }
}

impl RecordDeclaration {
    fn name(&self) -> Option<&Ident> {
        self.path.segments.last().map(|last| &last.ident)
    }
}

/// The extents of nested arrays, outermost first, and what they hold.
fn extents(mut ty: &Type) -> syn::Result<(Vec<u64>, &Type)> {
    let mut shape = Vec::new();
    while let Type::Array(array) = bare(ty) {
        let Some(extent @ 1..) = count(&array.len) else {
            bail!(&array.len, "write the length as a number above 0: a macro can't see a constant");
        };
        shape.push(extent);
        ty = &array.elem;
    }
    Ok((shape, ty))
}
