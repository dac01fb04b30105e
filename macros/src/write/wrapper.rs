//! The function that launches a kernel, and the type of the same name.

use std::collections::HashSet;

use chalco_declaration::{Declaration, Form, Leaf, Tree};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{GenericParam, Generics, parse_quote};

use super::runtime;

pub fn function(declaration: &Declaration, is_built: bool, warnings: TokenStream) -> TokenStream {
    let (item, chalco) = (&declaration.item, runtime());
    let (attrs, visibility, signature) = (&item.attrs, &item.visibility, &item.signature);
    let (name, unsafety) = (&signature.ident, signature.unsafety);
    let launch = local("launch");
    let params = declaration.params.iter().map(|param| {
        let (name, ty) = (&param.name, param_type(&param.tree));
        quote!(#name: #ty)
    });

    let (generics, instance) = (bounded(declaration, is_built), instance_type(declaration));
    let bounds = &generics.where_clause;
    let body = if is_built { launching(declaration, &instance) } else { failing(declaration) };
    let (first, placing) = match declaration.attribute.options.grid {
        Some(_) => (
            quote!(&impl #chalco::LaunchOn),
            quote!(let #launch = #chalco::__private::on(#launch);),
        ),
        None => (quote!(#chalco::Launch<'_>), quote!()),
    };
    quote! {
        #(#attrs)*
        #[allow(clippy::too_many_arguments, clippy::missing_errors_doc, clippy::multiple_bound_locations)]
        #visibility #unsafety fn #name #generics(#launch: #first, #(#params),*)
            -> #chalco::Result<()> #bounds
        {
            #warnings
            #placing
            #body
        }
    }
}

/// The type that has the kernel's name, and its `PTX` and `CUDA`.
pub fn namesake(declaration: &Declaration, is_built: bool) -> TokenStream {
    let (item, chalco) = (&declaration.item, runtime());
    let (visibility, name) = (&item.visibility, type_name(declaration));
    let generics = unbounded(&item.signature.generics);
    let types = generics.type_params().map(|param| &param.ident);
    let instance = instance_type(declaration);
    let doc = format!("The code of the kernel `{}`.", name.unraw());
    let text =
        |which| if is_built { quote!(<Self as #chalco::Instance>::#which) } else { quote!("") };
    let (ptx, cuda) = (text(quote!(PTX)), text(quote!(CUDA)));
    let bounds = is_built.then(|| quote!(where Self: #chalco::Instance));
    let tuner = if is_built {
        quote!(<Self as #chalco::Instance>::tuner())
    } else {
        quote!(::core::unreachable!("the kernel was not compiled"))
    };
    quote! {
        #[doc = #doc]
        #[allow(non_camel_case_types)]
        #visibility struct #name #generics {
            instance: ::core::marker::PhantomData<(#(#types,)*)>,
        }

        impl #generics #instance #bounds {
            /// The PTX of the kernel's fastest version.
            pub const PTX: &'static ::core::primitive::str = #ptx;
            /// The kernel as CUDA C++.
            pub const CUDA: &'static ::core::primitive::str = #cuda;

            /// The kernel's configurations, and the choices among them.
            pub fn tuner() -> &'static #chalco::Tuner {
                #tuner
            }
        }
    }
}

/// The namesake with the function's generic parameters as its arguments.
pub fn instance_type(declaration: &Declaration) -> TokenStream {
    let generics = unbounded(&declaration.item.signature.generics);
    let (name, (_, arguments, _)) = (type_name(declaration), generics.split_for_impl());
    quote!(#name #arguments)
}

/// A variable that no name of the user's can clash with.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

fn type_name(declaration: &Declaration) -> Ident {
    let mut name = declaration.item.signature.ident.clone();
    name.set_span(Span::call_site().located_at(name.span()));
    name
}

/// The function's generics, with the bounds that a launch needs.
fn bounded(declaration: &Declaration, is_built: bool) -> Generics {
    let (mut generics, chalco) = (declaration.item.signature.generics.clone(), runtime());
    let types: Vec<_> = generics.type_params().map(|param| param.ident.clone()).collect();
    let is_generic = |element: &TokenStream| {
        let text = element.to_string();
        text.split([' ', '<', '>']).any(|word| types.iter().any(|name| name == word))
    };
    let leaves = declaration.params.iter().flat_map(|param| param.tree.leaves());
    let elements = leaves.map(|leaf| (leaf.element.to_token_stream(), &leaf.form));
    let bound = |(element, form): (TokenStream, &Form)| match form {
        Form::Value => quote!(#element: 'static),
        Form::Slice { .. } | Form::Array { .. } => quote!(#element: #chalco::Element),
    };
    let mut bounds: Vec<_> =
        elements.filter(|(element, _)| is_generic(element)).map(bound).collect();
    if is_built && !generics.params.is_empty() {
        let instance = instance_type(declaration);
        bounds.push(quote!(#instance: #chalco::Instance));
    }
    let mut seen = HashSet::new();
    for bound in bounds.into_iter().filter(|bound| seen.insert(bound.to_string())) {
        generics.make_where_clause().predicates.push(parse_quote!(#bound));
    }
    generics
}

fn unbounded(generics: &Generics) -> Generics {
    let params = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(param.ident.to_token_stream()),
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => Some(quote!(const #ident: #ty)),
        GenericParam::Lifetime(_) => None,
    });
    parse_quote!(<#(#params),*>)
}

fn param_type(tree: &Tree) -> TokenStream {
    let Leaf { element, form, .. } = match tree {
        Tree::Leaf(leaf) => &**leaf,
        Tree::Tuple(parts) => {
            let parts = parts.iter().map(param_type);
            return quote!((#(#parts,)*));
        }
    };
    let (mutable, rank) = match form {
        Form::Value => return element.to_token_stream(),
        Form::Slice { mutable } => (*mutable, quote!(1)),
        Form::Array { mutable, rank, .. } => (*mutable, rank.to_token_stream()),
    };
    let chalco = runtime();
    if mutable {
        quote!(&mut impl #chalco::ArrayMut<#element, #rank>)
    } else {
        quote!(&impl #chalco::Array<#element, #rank>)
    }
}

fn launching(declaration: &Declaration, instance: &TokenStream) -> TokenStream {
    let chalco = runtime();
    let instance = quote!(<#instance as #chalco::Instance>);
    let (mut values, mut arrays) = (Vec::new(), Vec::new());
    for Leaf { name, place, form, .. } in declaration.params.iter().flat_map(|p| p.tree.leaves()) {
        let constructor = match form {
            Form::Value => {
                values.push(place);
                continue;
            }
            Form::Slice { mutable: false } => quote!(slice),
            Form::Slice { mutable: true } => quote!(slice_mut),
            Form::Array { mutable: false, .. } => quote!(array),
            Form::Array { mutable: true, .. } => quote!(array_mut),
        };
        let number = arrays.len();
        let word = quote!(#instance::ARRAY_WORDS[#number]);
        arrays.push(quote!(#chalco::__private::Arg::#constructor(#name, #word, #place)));
    }
    let (launch, all_values, all_arrays) = (local("launch"), local("values"), local("arrays"));
    quote! {
        let #all_values = (#(#values,)*);
        let #all_arrays = [#(#arrays),*];
        // SAFETY: The instance asserts that these are the types that it was compiled for.
        unsafe { #instance::launch(#launch, &#all_values, &#all_arrays) }
    }
}

fn failing(declaration: &Declaration) -> TokenStream {
    let (name, chalco) = (declaration.item.signature.ident.unraw().to_string(), runtime());
    let (launch, params) = (local("launch"), declaration.params.iter().map(|param| &param.name));
    quote! {
        let _ = (#launch, #(#params),*);
        ::core::result::Result::Err(#chalco::__private::not_compiled(#name))
    }
}
