//! The Rust function of a `#[gpu_fn]`, which runs it on the host.

use chalco_declaration::{Declaration, Form, Function, Leaf, Tree};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ReturnType;

use super::runtime;
use super::wrapper::{bounded, failing, launching, local, param_type};

pub fn function(
    declaration: &Declaration,
    function: &Function,
    is_built: bool,
    warnings: TokenStream,
) -> TokenStream {
    let (item, chalco) = (&declaration.item, runtime());
    let (attrs, visibility, signature) = (&item.attrs, &item.visibility, &item.signature);
    let (name, unsafety, inputs) =
        (&signature.ident, signature.unsafety, &declaration.params[..function.inputs]);
    let params = inputs.iter().map(|param| {
        let (name, ty) = (&param.name, param_type(&param.tree, true));
        quote!(#name: #ty)
    });
    let result = match &signature.output {
        ReturnType::Type(_, ty) => quote!(#ty),
        ReturnType::Default => quote!(()),
    };
    let generics = bounded(declaration, is_built);
    let bounds = &generics.where_clause;
    let body = if is_built { calling(declaration, function) } else { failing(declaration, inputs) };
    quote! {
        #(#attrs)*
        // Its only callers may be Python's.
        #[allow(dead_code, clippy::needless_question_mark)]
        #[allow(clippy::too_many_arguments, clippy::missing_errors_doc, clippy::multiple_bound_locations)]
        #visibility #unsafety fn #name #generics(#(#params),*) -> #chalco::Result<#result> #bounds {
            #warnings
            #body
        }
    }
}

/// The buffer that stands in for an array, or receives a part of the result.
fn buffer(name: &str) -> Ident {
    // Marking the underscores keeps `pair.0` apart from `pair_0`.
    local(&format!("buffer_{}", name.replace('_', "_u").replace('.', "_")))
}

fn calling(declaration: &Declaration, function: &Function) -> TokenStream {
    let (chalco, host, launch) = (runtime(), local("host"), local("launch"));
    let (inputs, outputs) = declaration.params.split_at(function.inputs);
    let [own, copy, returned] = ["own", "copy", "returned"].map(local);
    // All is read before any array is written, since reading an invalid enum fails.
    let (mut before, mut reads, mut after) = (Vec::new(), Vec::new(), Vec::new());
    for Leaf { name, place, form, is_optional, .. } in inputs.iter().flat_map(|it| it.tree.leaves())
    {
        let (there, back, mutable) = match *form {
            Form::Value => continue,
            Form::Slice { mutable } => (quote!(slice), quote!(slice_back), mutable),
            Form::Array { mutable, .. } => (quote!(array), quote!(array_back), mutable),
        };
        let buffer = buffer(name);
        let (there, read, back) = match is_optional {
            true => (
                quote!(#place.as_deref().map(|#own| #host.#there(#own)).transpose()?),
                quote!(#buffer.as_ref().map(#chalco::Array::to_vec).transpose()?),
                quote!(if let ::core::option::Option::Some((#own, #copy)) = #place.zip(#buffer) { #host.#back(#own, &#copy)?; }),
            ),
            false => (
                quote!(#host.#there(&*#place)?),
                quote!(#chalco::Array::to_vec(&#buffer)?),
                quote!(#host.#back(#place, &#buffer)?;),
            ),
        };
        let mutability = mutable.then(|| quote!(mut));
        before.push(quote!(let #mutability #buffer = #there;));
        reads.extend(mutable.then(|| quote!(let #buffer = #read;)));
        after.extend(mutable.then_some(back));
    }
    for Leaf { name, element, .. } in outputs.iter().flat_map(|it| it.tree.leaves()) {
        let buffer = buffer(name);
        before.push(quote!(let mut #buffer = #host.output::<#element>()?;));
    }
    let launching = launching(declaration, |Leaf { name, form, is_optional, .. }| {
        let buffer = buffer(name);
        match (
            is_optional,
            matches!(form, Form::Slice { mutable: true } | Form::Array { mutable: true, .. }),
        ) {
            (true, true) => quote!(#buffer.as_mut()),
            (true, false) => quote!(#buffer.as_ref()),
            (false, true) => quote!(&mut #buffer),
            (false, false) => quote!(&#buffer),
        }
    });
    let result = function.result.as_ref().map_or(quote!(()), result);
    quote! {
        let #host = #chalco::__private::Host::new()?;
        #(#before)*
        let #launch = #host.launch();
        #host.finish({ #launching })?;
        #(#reads)*
        let #returned = ::core::result::Result::Ok(#result);
        #(#after)*
        #returned
    }
}

fn result(tree: &Tree) -> TokenStream {
    let leaf = match tree {
        Tree::Leaf(leaf) => leaf,
        Tree::Tuple(parts) => {
            let parts = parts.iter().map(result);
            return quote!((#(#parts,)*));
        }
    };
    let chalco = runtime();
    let [value, exists] = [leaf.name.clone(), format!("{}_exists", leaf.name)].map(|name| {
        let buffer = buffer(&name);
        quote!(#chalco::Array::get(&#buffer, 0)?)
    });
    if leaf.is_optional { quote!(#exists.then_some(#value)) } else { value }
}
