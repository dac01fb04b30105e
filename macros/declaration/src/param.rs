//! The function's parameters, as far as they are the same for all instances.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{FnArg, GenericArgument, Index, Pat, Path, PathArguments, Signature, Type};

use super::element::{bare, spelling};
use super::{Attribute, Module};
use crate::report::{Report, bail};

pub struct Param {
    pub name: Ident,
    pub tree: Tree,
}

pub enum Tree {
    Leaf(Box<Leaf>),
    Tuple(Vec<Tree>),
}

/// A parameter, or a part of one, that isn't a tuple.
pub struct Leaf {
    /// Such as `x` or `pair.1`, for messages.
    pub name: String,
    /// The same as an expression.
    pub place: TokenStream,
    pub element: Type,
    pub form: Form,
    /// Whether it is in an `Option`.
    pub is_optional: bool,
}

pub enum Form {
    Value,
    Slice { mutable: bool },
    Array { mutable: bool, rank: Box<GenericArgument>, path: Path },
}

impl Tree {
    pub fn leaves(&self) -> Vec<&Leaf> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            Self::Tuple(parts) => parts.iter().flat_map(Self::leaves).collect(),
        }
    }
}

pub fn read(module: &Module, signature: &Signature, report: &mut Report) -> Vec<Param> {
    let mut params = Vec::new();
    for (at, input) in signature.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else {
            report.error(input, "a kernel is a free function, so it has no `self`");
            continue;
        };
        if let Some(attr) = input.attrs.first() {
            report.error(attr, "a kernel's parameters take no attributes");
        }
        let name = match &*input.pat {
            Pat::Ident(pat) if pat.by_ref.is_none() && pat.subpat.is_none() => pat.ident.clone(),
            pat => {
                report.error(pat, "a kernel's parameter needs a plain name");
                quote::format_ident!("parameter{at}")
            }
        };
        let tree =
            tree(module, signature, &input.ty, name.unraw().to_string(), quote!(#name), report);
        params.push(Param { name, tree });
    }
    params
}

pub fn tree(
    module: &Module,
    signature: &Signature,
    ty: &Type,
    name: String,
    place: TokenStream,
    report: &mut Report,
) -> Tree {
    let is_generic =
        |path: &Path| signature.generics.type_params().any(|it| path.is_ident(&it.ident));
    // An alias of an element stays, for the sake of the function's documentation.
    let opened = |ty: &Type| match (spelling(ty), module.expand(ty)) {
        (Some((path, ..)), _) if is_generic(path) => ty.clone(),
        (_, full) if matches!(bare(&full), Type::Tuple(_)) || optional(&full).is_some() => full,
        _ => ty.clone(),
    };
    let ty = opened(ty);
    // A deeper one is an alias that contains itself.
    if let Type::Tuple(tuple) = bare(&ty)
        && name.matches('.').count() < 16
    {
        let part = |(at, ty)| {
            let index = Index::from(at);
            tree(module, signature, ty, format!("{name}.{at}"), quote!(#place.#index), report)
        };
        return Tree::Tuple(tuple.elems.iter().enumerate().map(part).collect());
    }
    let found = match optional(&ty) {
        Some(inner) if matches!(bare(&opened(inner)), Type::Tuple(_)) => Err(
            syn::Error::new_spanned(inner, "an `Option` holds one value or array, and no tuple"),
        ),
        Some(inner) => form(inner).map(|(element, form)| (element, form, true)),
        None => form(&ty).map(|(element, form)| (element, form, false)),
    };
    // After an error, a type that takes any argument keeps rustc from adding to it.
    let anything = || (syn::parse_quote!(impl ::core::marker::Sized), Form::Value, false);
    let (element, form, is_optional) = report.keep(found).unwrap_or_else(anything);
    Tree::Leaf(Box::new(Leaf { name, place, element, form, is_optional }))
}

/// The `T` of `Option<T>`.
fn optional(ty: &Type) -> Option<&Type> {
    let (_, name, arguments) = spelling(ty)?;
    if let [GenericArgument::Type(inner)] = arguments[..] {
        (name == "Option").then_some(inner)
    } else {
        None
    }
}

fn form(ty: &Type) -> syn::Result<(Type, Form)> {
    refuse_container(ty)?;
    let reference = match bare(ty) {
        Type::Reference(reference) => reference,
        Type::Path(_) if spelling(ty).is_none_or(|(_, name, _)| name != "Array") => {
            return Ok((ty.clone(), Form::Value));
        }
        Type::Array(_) => return Ok((ty.clone(), Form::Value)),
        _ => {
            bail!(ty, "an array is passed as `&[T]` or `&Array<T, N>`, with `mut` if it is written")
        }
    };
    let mutable = reference.mutability.is_some();
    if let Type::Slice(slice) = bare(&reference.elem) {
        return Ok((element_type(&slice.elem)?, Form::Slice { mutable }));
    }
    let Some((path, _, arguments)) = spelling(&reference.elem).filter(|(_, n, _)| *n == "Array")
    else {
        if mutable {
            bail!(
                ty,
                "a `&mut` must be `&mut [T]` or `&mut Array<T, N>`: for a single result, use an \
                 array of one element"
            );
        }
        bail!(ty, "a reference must be `&[T]` or `&Array<T, N>`: pass anything else by value");
    };
    let [GenericArgument::Type(element), rank] = arguments[..] else {
        bail!(path, "`Array` takes an element type and a number of axes, as in `Array<f32, 2>`");
    };
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    Ok((element_type(element)?, Form::Array { mutable, rank: Box::new(rank.clone()), path }))
}

/// Refuses the type that the caller holds, where the type that the kernel sees belongs.
fn refuse_container(ty: &Type) -> syn::Result<()> {
    let held = if let Type::Reference(reference) = bare(ty) { &reference.elem } else { ty };
    if let Some((_, name, arguments)) = spelling(held)
        && !arguments.is_empty()
        && ["Vec", "DeviceBuffer", "View", "ViewMut"].iter().any(|container| name == container)
    {
        bail!(
            ty,
            "a kernel can't declare a `{name}`: write `&[T]` or `&Array<T, N>`, with `mut` if it \
             is written. The caller then passes a buffer, as from `device.upload(..)`"
        );
    }
    Ok(())
}

fn element_type(ty: &Type) -> syn::Result<Type> {
    if spelling(ty).is_none() && !matches!(bare(ty), Type::Array(_)) {
        bail!(
            ty,
            "an array holds numbers, vectors or records: use `Array` for more axes, a record for parts"
        );
    }
    Ok(ty.clone())
}

pub fn check_same(params: &[Param], attribute: &Attribute, report: &mut Report) {
    for (at, (alias, target)) in attribute.same.iter().enumerate() {
        if attribute.same[..at].iter().any(|(earlier, _)| earlier == alias) {
            report.error(alias, format!("`{alias}` is bound twice"));
        } else if params.iter().any(|param| param.name == *alias) {
            report
                .error(alias, format!("`same` binds `{alias}`, so leave it out of the signature"));
        }
        if !params.iter().any(|param| param.name == *target) {
            report.error(target, format!("the function has no parameter `{target}`"));
        }
    }
}
