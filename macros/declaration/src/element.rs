//! What a type's spelling means. A macro sees no further, so the wrapper asserts that each spelling
//! is the type that it was taken for.

use chalco_compiler::{Dtype, Element, Field, Literal, Record};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{
    Expr, GenericArgument, GenericParam, Generics, ItemStruct, Path, PathArguments, Token, Type,
    braced, parse_quote,
};

use crate::report::bail;
use crate::vector::{self, Library};
use crate::{Module, Setting, layout, runtime};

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
#[derive(Clone)]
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

/// A number, a vector or a record.
#[derive(Clone)]
pub struct Resolved {
    pub element: Element,
    /// The extents of a field that is an array of such elements.
    pub shape: Vec<u64>,
    /// The element's type that the compiled code is right for, by a path that nothing can shadow.
    pub meant: TokenStream,
    pub source: Source,
}

/// Where an element's type is defined.
#[derive(Clone)]
pub enum Source {
    /// A number, or an array of numbers.
    Builtin,
    /// An enum of the module, which can be held in an array only if zero is one of its values.
    Enum { has_zero: bool },
    /// A struct, with the name that messages point at, and its fields.
    Struct { name: Ident, fields: Vec<(Ident, Resolved)> },
    /// A vector or a matrix of another crate, with the type of its numbers.
    Foreign { library: Library, name: Ident, number: TokenStream },
}

/// What names can mean, besides numbers.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub module: &'a Module,
    pub records: &'a [RecordDeclaration],
    pub generics: &'a [(Ident, Setting)],
    /// The records and aliases whose definitions are being read.
    outer: &'a [&'a Ident],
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

/// The type of `core::primitive` that has this name.
pub fn primitive(name: &str) -> Option<(&'static str, Dtype)> {
    PRIMITIVES.into_iter().find(|(primitive, _)| *primitive == name)
}

impl Resolved {
    pub(crate) fn number(dtype: Dtype, meant: TokenStream) -> Self {
        Self { element: Element::Number(dtype), shape: Vec::new(), meant, source: Source::Builtin }
    }

    /// The type of a field.
    pub fn whole(&self) -> TokenStream {
        self.shape.iter().rfold(self.meant.clone(), |inner, &extent| {
            let extent = proc_macro2::Literal::u64_unsuffixed(extent);
            quote!([#inner; #extent])
        })
    }

    /// This and the types of its fields, at any depth.
    pub fn parts(&self) -> Vec<&Self> {
        let fields = match &self.source {
            Source::Struct { fields, .. } => &fields[..],
            _ => &[],
        };
        fields.iter().flat_map(|(_, field)| field.parts()).chain([self]).collect()
    }
}

impl<'a> Scope<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, records: &[], generics: &[], outer: &[] }
    }

    pub fn with(self, records: &'a [RecordDeclaration], generics: &'a [(Ident, Setting)]) -> Self {
        Self { records, generics, ..self }
    }

    pub fn generic(self, path: &Path) -> Option<&'a Setting> {
        self.generics.iter().find(|(name, _)| path.is_ident(name)).map(|(_, setting)| setting)
    }

    /// A type that is passed, or held in an array.
    pub fn resolve(self, ty: &Type) -> syn::Result<Resolved> {
        let resolved = self.field(ty)?;
        if resolved.shape.is_empty() { Ok(resolved) } else { vector::of_array(ty, &resolved) }
    }

    /// The number type that `ty` spells.
    pub fn dtype(self, ty: &Type) -> Option<Dtype> {
        match self.resolve(ty).ok()?.element {
            Element::Number(dtype) => Some(dtype),
            _ => None,
        }
    }

    /// The same, but arrays stay arrays.
    pub(crate) fn field(self, ty: &Type) -> syn::Result<Resolved> {
        if let Type::Array(array) = bare(ty) {
            let mut resolved = self.field(&array.elem)?;
            let extent = self.count(&array.len)?;
            resolved.shape.insert(0, extent);
            let size = resolved.element.size();
            match resolved.shape.iter().fold(size, |bytes, &extent| bytes.saturating_mul(extent)) {
                0 => bail!(&array.len, "an array's length must be above 0"),
                1..=RECORD_BYTES => return Ok(resolved),
                _ => bail!(ty, "a field can't be larger than {RECORD_BYTES} bytes"),
            }
        }
        let Some((path, name, arguments)) = spelling(ty) else {
            bail!(ty, "expected a number, `bool`, `Complex`, `[T; N]` or a record here");
        };
        if let Some(Setting::Type { resolved, .. }) = self.generic(path) {
            return Ok(resolved.clone());
        }
        let mut records = self.records.iter().filter(|record| record.name() == Some(name));
        if let Some(RecordDeclaration { path, fields }) = records.next() {
            if records.next().is_some() {
                bail!(path, "two records are called `{name}`");
            }
            let name = &path.segments.last().expect("it has a name").ident;
            return self.record(name, path.to_token_stream(), fields);
        }
        match self.module.type_at(path) {
            Some(syn::Item::Type(alias)) => {
                let generics = self.arguments(ty, &alias.generics, &arguments)?;
                self.with(self.records, &generics).within(&alias.ident, |it| it.field(&alias.ty))
            }
            Some(syn::Item::Struct(item)) => self.of_struct(ty, item, &arguments),
            Some(syn::Item::Enum(item)) => {
                let (read, name) = (layout::Enum::read(item, self.module)?, &item.ident);
                let source = Source::Enum { has_zero: read.zero().is_some() };
                Ok(Resolved { source, ..Resolved::number(read.dtype, quote!(self::#name)) })
            }
            _ => self.builtin(ty, path, name, &arguments),
        }
    }

    fn builtin(
        self,
        ty: &Type,
        path: &Path,
        name: &Ident,
        arguments: &[&GenericArgument],
    ) -> syn::Result<Resolved> {
        let (chalco, number) = (runtime(), Resolved::number);
        match (name.to_string().as_str(), arguments) {
            ("f16", []) => Ok(number(Dtype::F16, quote!(#chalco::f16))),
            ("bf16", []) => Ok(number(Dtype::BF16, quote!(#chalco::bf16))),
            ("F8E4M3", []) => Ok(number(Dtype::F8E4M3, quote!(#chalco::F8E4M3))),
            ("F8E5M2", []) => Ok(number(Dtype::F8E5M2, quote!(#chalco::F8E5M2))),
            ("Complex", [GenericArgument::Type(part)]) => self.complex(part),
            ("Complex32", []) => self.complex(&parse_quote!(::core::primitive::f32)),
            ("Complex64", []) => self.complex(&parse_quote!(::core::primitive::f64)),
            ("Xoroshiro128p", []) => {
                let word = quote!(::core::primitive::u64);
                let RecordDeclaration { path, fields } =
                    parse_quote!(#chalco::random::Xoroshiro128p { s0: #word, s1: #word });
                Scope::new(self.module).record(name, path.to_token_stream(), &fields)
            }
            ("Array" | "ArrayMut", _) => {
                bail!(ty, "an array is passed as `&Array<T, N>` or `&mut Array<T, N>`")
            }
            ("Option", [_]) => bail!(ty, "only a parameter or a result can be an `Option`"),
            (text, _) if let Some((_, dtype)) = primitive(text) => {
                Ok(number(dtype, quote!(::core::primitive::#name)))
            }
            _ if let Some(found) = vector::foreign(self, path, name, arguments) => found,
            _ if self.module.is_given() => bail!(
                ty,
                "a kernel can't take `{name}`, which this module doesn't define. Move it here, or \
                 list a struct's fields: `#[gpu_module(records({name} {{ x: f32, … }}))]`"
            ),
            _ => bail!(
                ty,
                "a kernel can't take `{name}`. Alone, it knows types by their spelling: a number, \
                 `bool`, `Complex<f32>`, `[T; N]`, a tuple, `&[T]` or `&Array<T, N>`. For an alias, \
                 a struct or an enum, put it and the kernel in a `#[gpu_module]`, or list a \
                 struct's fields in the attribute: `records({name} {{ x: f32, … }})`"
            ),
        }
    }

    fn complex(self, part: &Type) -> syn::Result<Resolved> {
        let Resolved { element, meant, .. } = self.resolve(part)?;
        let dtype = match element {
            Element::Number(Dtype::F32) => Dtype::C64,
            Element::Number(Dtype::F64) => Dtype::C128,
            _ => bail!(part, "the parts of a `Complex` are `f32` or `f64`"),
        };
        let chalco = runtime();
        Ok(Resolved::number(dtype, quote!(#chalco::Complex<#meant>)))
    }

    /// The value of a length, or of an argument such as the `3` of `Array<f32, 3>`.
    pub fn count(self, count: &impl ToTokens) -> syn::Result<u64> {
        let expr: Expr = syn::parse2(count.to_token_stream())?;
        let value = self.evaluate(&expr, Some(&parse_quote!(usize)))?;
        let number = value.integer().and_then(|number| number.try_into().ok());
        number.ok_or_else(|| syn::Error::new_spanned(count, "expected a count here"))
    }

    /// What the generic parameters of a struct or an alias are in `ty`.
    fn arguments(
        self,
        ty: &Type,
        generics: &Generics,
        arguments: &[&GenericArgument],
    ) -> syn::Result<Vec<(Ident, Setting)>> {
        if generics.params.len() != arguments.len() {
            bail!(ty, "write all the generic arguments of this type");
        }
        let bind = |(param, argument): (&GenericParam, &&GenericArgument)| match (param, argument) {
            (GenericParam::Type(param), GenericArgument::Type(written)) => {
                let (written, resolved) = (written.clone(), self.field(written)?);
                Ok((param.ident.clone(), Setting::Type { written, resolved }))
            }
            (GenericParam::Const(param), _) => {
                let count = self.count(argument)?;
                let written = syn::Lit::new(proc_macro2::Literal::u64_unsuffixed(count));
                let (ty, value) = (param.ty.clone(), Literal::Int(count.into()));
                Ok((param.ident.clone(), Setting::Const { ty, written, value }))
            }
            _ => bail!(argument, "a kernel's types can be generic over types and counts only"),
        };
        generics.params.iter().zip(arguments).map(bind).collect()
    }

    fn of_struct(
        self,
        ty: &Type,
        item: &ItemStruct,
        arguments: &[&GenericArgument],
    ) -> syn::Result<Resolved> {
        let fields = layout::fields(item).map_err(|why| syn::Error::new_spanned(ty, why))?;
        let generics = self.arguments(ty, &item.generics, arguments)?;
        let arguments = generics.iter().map(|(_, setting)| setting.meant());
        let (name, scope) = (&item.ident, self.with(self.records, &generics));
        let arguments = (!generics.is_empty()).then(|| quote!(<#(#arguments),*>));
        scope.record(name, quote!(self::#name #arguments), &fields)
    }

    fn record(
        self,
        name: &Ident,
        meant: TokenStream,
        listed: &[(Ident, Type)],
    ) -> syn::Result<Resolved> {
        if listed.is_empty() {
            bail!(name, "the record `{name}` needs a field");
        }
        let field = |(field, ty): &(Ident, Type)| {
            Ok((field.clone(), self.within(name, |scope| scope.field(ty))?))
        };
        let fields: Vec<(Ident, Resolved)> =
            listed.iter().map(field).collect::<syn::Result<_>>()?;
        let described = fields.iter().map(|(name, Resolved { element, shape, .. })| Field {
            name: name.unraw().to_string(),
            element: element.clone(),
            shape: shape.clone(),
        });
        let record = Record { name: name.unraw().to_string(), fields: described.collect() };
        let source = Source::Struct { name: name.clone(), fields };
        Ok(Resolved { element: Element::Record(record), shape: Vec::new(), meant, source })
    }

    /// Reads a part of the definition of `name`.
    fn within(
        self,
        name: &Ident,
        read: impl FnOnce(Scope<'_>) -> syn::Result<Resolved>,
    ) -> syn::Result<Resolved> {
        if self.outer.contains(&name) {
            bail!(name, "`{name}` contains itself");
        }
        read(Scope { outer: &[self.outer, &[name]].concat(), ..self })
    }
}

impl RecordDeclaration {
    pub(crate) fn name(&self) -> Option<&Ident> {
        self.path.segments.last().map(|last| &last.ident)
    }
}
