//! Has rustc confirm what the macro could only read from spellings. Soundness rests on these.

use std::collections::HashSet;

use chalco_compiler::Element;
use chalco_declaration::{Declaration, Form, Instance, ResolvedRecord, Setting};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use super::runtime;
use super::wrapper::local;

/// Statements of a constant, which fail unless each type of the instance is the one that was meant.
pub fn types(declaration: &Declaration, instance: &Instance) -> TokenStream {
    let (chalco, mut out) = (runtime(), TokenStream::new());
    let mut records = HashSet::new();
    let leaves = declaration.params.iter().flat_map(|param| param.tree.leaves());
    for (leaf, resolved) in leaves.zip(&instance.leaves) {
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
        let new = resolved.records.iter().filter(|listed| records.insert(&listed.record.name));
        out.extend(new.map(layout));
    }
    for (_, setting) in &instance.settings {
        if let Setting::Type { written, resolved } = setting {
            let meant = &resolved.meant;
            out.extend(quote!(#chalco::__private::is::<#written, #meant>();));
        }
    }
    out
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

fn layout(ResolvedRecord { path, record, fields }: &ResolvedRecord) -> TokenStream {
    let (chalco, name, value) = (runtime(), &record.name, local("record"));
    let advice = "list all its fields in order, and make it `#[repr(C)]`";
    let mut out = TokenStream::new();
    for ((field, meant), (_, offset)) in fields.iter().zip(record.layout()) {
        let (offset, span) = (offset as usize, Span::call_site().located_at(field.span()));
        let place = quote_spanned!(span=> &#value.#field);
        out.extend(
            quote!(let _ = |#value: &#path| #chalco::__private::field_is::<_, #meant>(#place);),
        );
        let holds = quote!(::core::mem::offset_of!(#path, #field) == #offset);
        let message = format!("`{name}::{field}` is not at byte {offset}: {advice}");
        out.extend(assertion(field, holds, &message));
    }
    out.extend(completeness(path, fields));
    let element = Element::Record(record.clone());
    let (size, alignment) = (element.size() as usize, element.alignment() as usize);
    let holds = quote!(::core::mem::size_of::<#path>() == #size);
    out.extend(assertion(path, holds, &format!("`{name}` is not {size} bytes long: {advice}")));
    let holds = quote!(::core::mem::align_of::<#path>() >= #alignment);
    out.extend(assertion(path, holds, &format!("the record `{name}` can't be packed")));
    out
}

/// Offsets and the size say nothing of a field that lies where the list would have padding.
fn completeness(path: &Path, fields: &[(Ident, TokenStream)]) -> TokenStream {
    let (chalco, span) = (runtime(), Span::call_site().located_at(path.span()));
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
