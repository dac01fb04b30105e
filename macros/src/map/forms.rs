//! The functions of a map. Nothing here can fail.

use chalco_declaration::{Map, runtime};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Generics, ItemFn, parse_quote};

use crate::write::local;

/// Some of a map's parameters, as a form takes them.
struct Operands {
    kinds: Vec<Ident>,
    names: Vec<Ident>,
    declared: Vec<TokenStream>,
    inputs: Vec<TokenStream>,
}

impl Operands {
    fn after(skipped: usize, map: &Map) -> Self {
        let (chalco, params) = (runtime(), &map.params[skipped..]);
        let kinds = Vec::from_iter((0..params.len()).map(|at| format_ident!("__K{at}")));
        let names = Vec::from_iter(params.iter().map(|(name, _)| name.clone()));
        let declared = params.iter().zip(&kinds);
        let declared =
            declared.map(|((name, ty), kind)| quote!(#name: impl #chalco::Operand<#ty, #kind>));
        let inputs = names.iter().map(|name| {
            let text = name.unraw().to_string();
            quote!(#chalco::__private::input(#text, &#name))
        });
        Self { declared: declared.collect(), inputs: inputs.collect(), kinds, names }
    }
}

/// The map's function, and the other forms on its type. `launch` is its kernel's function.
pub fn of_arrays(map: &Map, launch: &ItemFn, leaves_gaps: bool) -> TokenStream {
    let (Map { item, result, .. }, chalco) = (map, runtime());
    let (attrs, visibility, name) = (&item.attrs, &item.visibility, &item.signature.ident);
    let (own, arguments, bounds) = launch.sig.generics.split_for_impl();
    let turbofish = arguments.as_turbofish();
    let Operands { kinds, names, declared, inputs } = Operands::after(0, map);
    let list = kinds.iter().rfold(quote!(()), |rest, kind| quote!((#kind, #rest)));
    let broadcasts = quote!(#list: #chalco::__private::Broadcast<__N>);
    let buffer = quote!(#chalco::Result<#chalco::DeviceBuffer<#result, __N>>);
    let more = quote!(#(#kinds,)* const __N: ::core::primitive::usize);

    let mut all: Generics = parse_quote!(<#more>);
    all.params = launch.sig.generics.params.iter().chain(&all.params).cloned().collect();
    let predicates = bounds.iter().flat_map(|clause| &clause.predicates);
    let (on, out) = (local("on"), local("out"));
    let writing = writing_forms(map, &out, ["into", "into_on"], "to `out`", 0);
    let in_place = map.has_results_type(0).then(|| {
        writing_forms(map, &names[0], ["in_place", "in_place_on"], "over its first argument", 1)
    });
    let description = description(map, launch, leaves_gaps);
    quote! {
        #(#attrs)*
        #[allow(dead_code, clippy::too_many_arguments, clippy::missing_errors_doc, clippy::multiple_bound_locations)]
        #visibility fn #name #all(#(#declared),*) -> #buffer where #(#predicates,)* #broadcasts {
            #name #turbofish::call(#(#names),*)
        }

        #[allow(dead_code, clippy::too_many_arguments, clippy::missing_errors_doc, clippy::multiple_bound_locations)]
        impl #own #name #arguments #bounds {
            #description

            /// The result in a new buffer.
            pub fn call<#more>(#(#declared),*) -> #buffer where #broadcasts {
                Self::__MAP.call(::core::option::Option::None, &[#(#inputs),*])
            }

            /// Like [`Self::call`], on a stream.
            pub fn on<#more>(#on: &impl #chalco::LaunchOn, #(#declared),*) -> #buffer where #broadcasts {
                let #on = ::core::option::Option::Some(#chalco::__private::on(#on));
                Self::__MAP.call(#on, &[#(#inputs),*])
            }

            #writing
            #in_place
        }
    }
}

/// A form that writes to `out`, and its twin on a stream. `out` stands for `skipped` parameters.
fn writing_forms(
    map: &Map,
    out: &Ident,
    forms: [&str; 2],
    place: &str,
    skipped: usize,
) -> TokenStream {
    let (chalco, result, on) = (runtime(), &map.result, local("on"));
    let Operands { kinds, declared, inputs, .. } = Operands::after(skipped, map);
    let targets = map.params[..skipped].iter().map(|(name, _)| name.unraw().to_string());
    let inputs = quote!(&[#(#chalco::__private::MapInput::target(#targets),)* #(#inputs),*]);
    let generics = quote!(<#(#kinds,)* const __N: ::core::primitive::usize>);
    let params = quote!(#out: &mut impl #chalco::ArrayMut<#result, __N>, #(#declared),*);
    let docs = [
        format!("Writes the result {place}."),
        format!("Like [`Self::{}`], on a stream.", forms[0]),
    ];
    let ([plain, on_stream], [plain_doc, stream_doc]) =
        (forms.map(|it| format_ident!("{it}")), docs);
    quote! {
        #[doc = #plain_doc]
        pub fn #plain #generics(#params) -> #chalco::Result<()> {
            Self::__MAP.write(::core::option::Option::None, #out, #inputs)
        }

        #[doc = #stream_doc]
        pub fn #on_stream #generics(#on: &impl #chalco::LaunchOn, #params) -> #chalco::Result<()> {
            let #on = ::core::option::Option::Some(#chalco::__private::on(#on));
            Self::__MAP.write(#on, #out, #inputs)
        }
    }
}

/// What the runtime knows of the map, and the function that gives it the kernel.
fn description(map: &Map, launch: &ItemFn, leaves_gaps: bool) -> TokenStream {
    let (Map { item, params, result, .. }, chalco) = (map, runtime());
    let (name, (_, arguments, _)) = (&launch.sig.ident, launch.sig.generics.split_for_impl());
    let (text, turbofish, piece) =
        (name.unraw().to_string(), arguments.as_turbofish(), local("piece"));
    let types = Vec::from_iter(params.iter().map(|(_, ty)| ty));
    let (places, operands) =
        (0..params.len(), (0..params.len()).map(|at| local(&format!("operand{at}"))));
    let operands = Vec::from_iter(operands);
    let is_in_place = map.has_results_type(0).then(|| quote!(#piece.is_in_place()));
    // The kernel's warnings are raised in its function.
    let allowed = item.attrs.iter().filter(|attr| attr.path().is_ident("allow"));
    quote! {
        const __MAP: #chalco::__private::Map<#result> = #chalco::__private::Map::new(
            #text,
            &[#(::core::mem::size_of::<#types>(),)* ::core::mem::size_of::<#result>()],
            #leaves_gaps,
            Self::__launch,
        );

        #(#allowed)*
        fn __launch(#piece: &#chalco::__private::Piece<'_>) -> #chalco::Result<()> {
            #launch
            #(let #operands = #piece.operand::<#types>(#places);)*
            #name #turbofish(
                #piece.launch(),
                #((#operands.0, &#operands.1, &#operands.2),)*
                (&mut #piece.target::<#result>(), #is_in_place),
            )
        }
    }
}

/// The constant `OPERATOR`. Its kernel has the map's name too, and so a scope of its own.
pub fn operator(map: &Map, launch: &ItemFn, items: &TokenStream) -> TokenStream {
    let (chalco, result, name) = (runtime(), &map.result, &launch.sig.ident);
    let (own, arguments, bounds) = launch.sig.generics.split_for_impl();
    let (text, turbofish) = (name.unraw().to_string(), arguments.as_turbofish());
    let [on, x, out] = ["on", "x", "out"].map(local);
    quote! {
        const _: () = {
            #[allow(type_alias_bounds)]
            type __Map #own = #name #arguments;

            const _: () = {
                #items
                // The map's own kernel has given the warnings.
                #[allow(deprecated)]
                #launch

                #[allow(dead_code, private_bounds)]
                impl #own __Map #arguments #bounds {
                    /// The function as the operator of a reduction.
                    pub const OPERATOR: #chalco::Operator<#result> =
                        #chalco::__private::operator(#text, |#on, #x, #out| #name #turbofish(#on, #x, #out));
                }
            };
        };
    }
}
