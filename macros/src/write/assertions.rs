//! Has rustc confirm what the macro could only read from spellings. Soundness rests on these.

use std::collections::HashSet;

use chalco_compiler::{Element, ParamType, Vector};
use chalco_declaration::{Declaration, Form, Instance, Library, Resolved, Setting, Source};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use super::wrapper::local;
use super::{constants, runtime};

/// Statements of a constant, which fail unless each type of the instance is the one that was meant.
pub fn types(declaration: &Declaration, instance: &Instance) -> TokenStream {
    let (chalco, mut out) = (runtime(), TokenStream::new());
    let leaves = declaration.params.iter().flat_map(|param| param.tree.leaves());
    for ((leaf, resolved), ty) in leaves.zip(&instance.leaves).zip(instance.leaf_types()) {
        let (written, meant) = (&leaf.element, &resolved.meant);
        out.extend(quote!(#chalco::__private::is::<#written, #meant>();));
        if let (Form::Slice { .. } | Form::Array { .. }, Element::Number(dtype)) =
            (&leaf.form, &resolved.element)
        {
            let bytes = dtype.size() as usize;
            let holds = quote!(::core::mem::size_of::<#meant>() == #bytes);
            out.extend(assertion(
                written,
                holds,
                "an array of `usize` or `isize` needs a 64-bit target",
            ));
        }
        if let (Form::Array { rank: written, .. }, ParamType::Array { rank, .. }) = (&leaf.form, ty)
        {
            let message = format!("the kernel was compiled for {rank} axes");
            out.extend(assertion(written, quote!((#written) == #rank), &message));
        }
    }
    let mut used = Vec::from_iter(&instance.leaves);
    for (_, setting) in &instance.settings {
        if let Setting::Type { written, resolved } = setting {
            let meant = &resolved.meant;
            out.extend(quote!(#chalco::__private::is::<#written, #meant>();));
            used.push(resolved);
        }
    }
    out.extend(layouts(used));
    out
}

/// Confirms the types and constants that the Python code and the attribute take from the module.
pub fn seen(declaration: &Declaration) -> Option<TokenStream> {
    let (chalco, seen) = (runtime(), &declaration.seen);
    let types = seen.types.iter().map(
        |(name, Resolved { meant, .. })| quote!(#chalco::__private::is::<self::#name, #meant>();),
    );
    let values = seen.constants.iter().chain(&declaration.attribute.constants);
    let all: TokenStream = types
        .chain([layouts(seen.types.iter().map(|(_, resolved)| resolved))])
        .chain(values.map(constants::confirm))
        .collect();
    (!all.is_empty()).then(
        || quote!(#[allow(deprecated, clippy::all, clippy::pedantic)] const _: () = { #all };),
    )
}

/// Checks that each path to an `Array` leads to ours, which also counts as a use of its import.
pub fn array_paths(declaration: &Declaration) -> TokenStream {
    let (chalco, array, byte) = (runtime(), local("array"), quote!(::core::primitive::u8));
    let mut seen = HashSet::new();
    let leaves = declaration.params.iter().flat_map(|param| param.tree.leaves());
    let checks = leaves.filter_map(|leaf| {
        let Form::Array { path, .. } = &leaf.form else { return None };
        seen.insert(path.to_token_stream().to_string()).then(|| {
            quote! {
                const _: () = {
                    fn check(#array: impl #path<#byte, 1>) -> impl #chalco::Array<#byte, 1> { #array }
                };
            }
        })
    });
    checks.collect()
}

/// For each struct and foreign vector among these types and their fields, once.
fn layouts<'a>(types: impl IntoIterator<Item = &'a Resolved>) -> TokenStream {
    let mut known = HashSet::new();
    let parts = types.into_iter().flat_map(Resolved::parts);
    let each = parts.filter(|part| known.insert(part.meant.to_string())).map(|part| {
        match (&part.source, &part.element) {
            (Source::Struct { name, fields }, _) => of_struct(part, name, fields),
            (Source::Foreign { library, name, number }, Element::Vector(vector)) => {
                of_vector(&part.meant, name, *library, number, vector)
            }
            _ => TokenStream::new(),
        }
    });
    each.collect()
}

/// glam hides its fields, so there a constant shows where each number lies.
fn of_vector(
    ty: &TokenStream,
    name: &Ident,
    library: Library,
    number: &TokenStream,
    Vector { shape, strides, size, .. }: &Vector,
) -> TokenStream {
    let (chalco, value, size) = (runtime(), local("vector"), *size as usize);
    let span = Span::call_site().located_at(name.span());
    let (rows, columns) = (shape[0] as usize, shape.get(1).map_or(1, |&count| count as usize));
    let whose = if library == Library::Glam { "glam" } else { "nalgebra" };
    let message = format!("`{name}` is not laid out as {whose}'s is");
    let mut out = assertion(name, quote!(::core::mem::size_of::<#ty>() == #size), &message);
    if library != Library::Glam {
        let inside = (library == Library::NalgebraPoint).then(|| quote!(.coords));
        let place = quote_spanned!(span=> &#value #inside.data.0);
        let meant = quote!([[#number; #rows]; #columns]);
        out.extend(
            quote!(let _ = |#value: &#ty| #chalco::__private::field_is::<_, #meant>(#place);),
        );
        return out;
    }
    let numbers = (1..=rows * columns).map(|count| quote!(#count as #number));
    let made = match shape.len() {
        1 => quote_spanned!(span=> <#ty>::from_array([#(#numbers),*])),
        _ => quote_spanned!(span=> <#ty>::from_cols_array(&[#(#numbers),*])),
    };
    let column = strides.get(1).map_or(0, |&stride| stride as usize);
    let each = (0..rows * columns).map(|at| {
        let place = at / rows * column + at % rows;
        let found = quote!(unsafe { (&raw const #value).cast::<#number>().add(#place).read() });
        assertion(name, quote!(#found == (#at + 1) as #number), &message)
    });
    // A read outside the value would fail the build, since this is a constant.
    quote!(#out { let #value: #ty = #made; #(#each)* })
}

fn of_struct(resolved: &Resolved, name: &Ident, fields: &[(Ident, Resolved)]) -> TokenStream {
    let Resolved { element: element @ Element::Record(record), meant: path, .. } = resolved else {
        return TokenStream::new();
    };
    let (chalco, value) = (runtime(), local("record"));
    let advice = "list all its fields in order, and make it `#[repr(C)]`";
    let mut out = TokenStream::new();
    for ((field, meant), (_, offset)) in fields.iter().zip(record.layout()) {
        let meant = meant.whole();
        let (offset, span) = (offset as usize, Span::call_site().located_at(field.span()));
        let place = quote_spanned!(span=> &#value.#field);
        out.extend(
            quote!(let _ = |#value: &#path| #chalco::__private::field_is::<_, #meant>(#place);),
        );
        let holds = quote!(::core::mem::offset_of!(#path, #field) == #offset);
        let message = format!("`{name}::{field}` is not at byte {offset}: {advice}");
        out.extend(assertion(field, holds, &message));
    }
    out.extend(completeness(path, name, fields));
    let (size, alignment) = (element.size() as usize, element.alignment() as usize);
    let holds = quote!(::core::mem::size_of::<#path>() == #size);
    out.extend(assertion(name, holds, &format!("`{name}` is not {size} bytes long: {advice}")));
    let holds = quote!(::core::mem::align_of::<#path>() >= #alignment);
    out.extend(assertion(name, holds, &format!("the record `{name}` can't be packed")));
    out
}

/// Offsets and the size say nothing of a field that lies where the list would have padding.
fn completeness(path: &TokenStream, name: &Ident, fields: &[(Ident, Resolved)]) -> TokenStream {
    let (chalco, span) = (runtime(), Span::call_site().located_at(name.span()));
    let names = fields.iter().map(|(name, _)| name);
    quote_spanned!(span=> const _: () = {
        type __Record = #path;
        let _ = || __Record { #(#names: #chalco::__private::any_value()),* };
    };)
}

fn assertion(about: &impl Spanned, holds: TokenStream, message: &str) -> TokenStream {
    let span = Span::call_site().located_at(about.span());
    quote_spanned!(span=> ::core::assert!(#holds, #message);)
}
