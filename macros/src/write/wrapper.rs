//! The function that launches a kernel, and the type of the same name.

use std::collections::HashSet;

use chalco_declaration::{Declaration, Form, Leaf, Param, Tree, layout};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericParam, Generics, parse_quote};

use super::runtime;

pub fn function(declaration: &Declaration, is_built: bool, warnings: TokenStream) -> TokenStream {
    let (item, chalco) = (&declaration.item, runtime());
    let (attrs, visibility, signature) = (&item.attrs, &item.visibility, &item.signature);
    let (name, unsafety) = (&signature.ident, signature.unsafety);
    let launch = local("launch");
    let params = declaration.params.iter().map(|param| {
        let (name, ty) = (&param.name, param_type(&param.tree, false));
        quote!(#name: #ty)
    });

    let generics = bounded(declaration, is_built);
    let bounds = &generics.where_clause;
    let body = if is_built {
        launching(declaration, |leaf| leaf.place.clone())
    } else {
        let failing = failing(declaration, &declaration.params);
        quote!(let _ = #launch; #failing)
    };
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
    let hidden = declaration.function.as_ref().map(|_| quote!(#[doc(hidden)]));
    let bounds = is_built.then(|| quote!(where Self: #chalco::Instance));
    let tuner = if is_built {
        quote!(<Self as #chalco::Instance>::tuner())
    } else {
        quote!(::core::unreachable!("the kernel was not compiled"))
    };
    quote! {
        #[doc = #doc]
        #[allow(non_camel_case_types)]
        #hidden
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

/// The namesake for each choice of the parameters that have a module's trait, with the test for it.
/// The trait stands for the bounds that these would need, so callers name no kernel.
fn alternatives(declaration: &Declaration) -> Vec<(TokenStream, TokenStream)> {
    let (name, by_trait) = (type_name(declaration), &declaration.attribute.by_trait);
    if by_trait.is_empty() {
        return vec![(quote!(true), instance_type(declaration))];
    }
    let (id, mut seen) = (quote!(::core::any::TypeId::of), HashSet::new());
    let each = declaration.instances.iter().map(|instance| {
        let (mut tests, mut arguments) = (Vec::new(), Vec::new());
        for (param, setting) in &instance.settings {
            let meant = if by_trait.contains(param) { setting.meant() } else { quote!(#param) };
            tests.extend(
                by_trait.contains(param).then(|| quote!(#id::<#param>() == #id::<#meant>())),
            );
            arguments.push(meant);
        }
        (quote!(#(#tests)&&*), quote!(#name<#(#arguments),*>))
    });
    each.filter(|(test, _)| seen.insert(test.to_string())).collect()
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
pub fn bounded(declaration: &Declaration, is_built: bool) -> Generics {
    let (mut generics, chalco) = (declaration.item.signature.generics.clone(), runtime());
    let types: Vec<_> = generics.type_params().map(|param| param.ident.clone()).collect();
    let names = generics.const_params().map(|param| param.ident.clone()).chain(types);
    let names = Vec::from_iter(names);
    let is_generic =
        |element: &TokenStream| layout::words(element.clone()).iter().any(|it| names.contains(it));
    let leaves = declaration.params.iter().flat_map(|param| param.tree.leaves());
    let elements = leaves.map(|leaf| (leaf.element.to_token_stream(), &leaf.form));
    let bound = |(element, form): (TokenStream, &Form)| match form {
        Form::Value => quote!(#element: 'static),
        Form::Slice { .. } | Form::Array { .. } => quote!(#element: #chalco::Element),
    };
    let mut bounds: Vec<_> =
        elements.filter(|(element, _)| is_generic(element)).map(bound).collect();
    if is_built && generics.params.len() > declaration.attribute.by_trait.len() {
        let instances = alternatives(declaration).into_iter();
        bounds.extend(instances.map(|(_, instance)| quote!(#instance: #chalco::Instance)));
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

/// A function that runs `on_host` takes Rust's own slices.
pub fn param_type(tree: &Tree, on_host: bool) -> TokenStream {
    let Leaf { element, form, is_optional, .. } = match tree {
        Tree::Leaf(leaf) => &**leaf,
        Tree::Tuple(parts) => {
            let parts = parts.iter().map(|part| param_type(part, on_host));
            return quote!((#(#parts,)*));
        }
    };
    // If no buffer can hold the element, rustc points at the trait's path.
    let span = Span::call_site().located_at(element.span());
    let chalco = runtime().into_iter().map(|mut token| {
        token.set_span(span);
        token
    });
    let chalco: TokenStream = chalco.collect();
    // `None` names no type of array, so an optional one is `dyn`.
    let array = |mutable, rank| match (is_optional, mutable) {
        (false, false) => quote_spanned!(span=> &impl #chalco::Array<#element, #rank>),
        (false, true) => quote_spanned!(span=> &mut impl #chalco::ArrayMut<#element, #rank>),
        (true, false) => quote_spanned!(span=> &dyn #chalco::AnyArray<#element, #rank>),
        (true, true) => quote_spanned!(span=> &mut dyn #chalco::AnyArrayMut<#element, #rank>),
    };
    let ty = match form {
        Form::Value => element.to_token_stream(),
        Form::Slice { mutable: false } if on_host => quote!(&[#element]),
        Form::Slice { mutable: true } if on_host => quote!(&mut [#element]),
        Form::Slice { mutable } => array(*mutable, quote!(1)),
        Form::Array { mutable, rank, .. } => array(*mutable, rank.to_token_stream()),
    };
    if *is_optional { quote!(::core::option::Option<#ty>) } else { ty }
}

/// Statements that launch the kernel, with `array` as the expression for each of its arrays.
pub fn launching(declaration: &Declaration, array: impl Fn(&Leaf) -> TokenStream) -> TokenStream {
    let chalco = runtime();
    let [launch, all_values, all_arrays, words, start, inner] =
        ["launch", "values", "arrays", "words", "start", "inner"].map(local);
    let leaves = Vec::from_iter(declaration.params.iter().flat_map(|param| param.tree.leaves()));
    let has_optional = leaves.iter().any(|it| it.is_optional && !matches!(it.form, Form::Value));
    let (mut values, mut arrays) = (Vec::new(), Vec::new());
    for leaf @ Leaf { name, place, form, is_optional, .. } in leaves {
        let constructor = match form {
            Form::Value => {
                values.push(place.clone());
                continue;
            }
            Form::Slice { mutable: false } => quote!(slice),
            Form::Slice { mutable: true } => quote!(slice_mut),
            Form::Array { mutable: false, .. } => quote!(array),
            Form::Array { mutable: true, .. } => quote!(array_mut),
        };
        let (number, place) = (arrays.len(), array(leaf));
        let made =
            |array| quote!(#chalco::__private::Arg::#constructor(#name, #words[#number], #array));
        values.extend(is_optional.then(|| quote!(#place.is_some())));
        arrays.push(match (is_optional, made(place.clone()), made(quote!(#inner))) {
            (true, _, made) => quote!(#place.map(|#inner| #made)),
            (false, made, _) if has_optional => quote!(::core::option::Option::Some(#made)),
            (false, made, _) => made,
        });
    }
    let arrays = quote!([#(#arrays),*]);
    let arrays = if has_optional { quote!(#chalco::__private::present(#arrays)) } else { arrays };
    let chosen =
        alternatives(declaration).into_iter().rev().fold(None, |others, (test, instance)| {
            let own = quote!({ #chalco::__private::entry::<#instance>() });
            Some(
                others
                    .map_or(own.clone(), |others: TokenStream| quote!(if #test #own else #others)),
            )
        });
    quote! {
        let (#words, #start) = #chosen;
        let #all_values = (#(#values,)*);
        let #all_arrays = #arrays;
        // SAFETY: The instance asserts that these are the types that it was compiled for.
        unsafe { #start(#launch, &#all_values, &#all_arrays) }
    }
}

pub fn failing(declaration: &Declaration, params: &[Param]) -> TokenStream {
    let (name, chalco) = (declaration.item.signature.ident.unraw().to_string(), runtime());
    let params = params.iter().map(|param| &param.name);
    quote! {
        let _ = (#(#params,)*);
        ::core::result::Result::Err(#chalco::__private::not_compiled(#name))
    }
}
