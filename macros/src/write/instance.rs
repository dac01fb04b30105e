//! One compiled instance: its code, and the packing of its arguments into words.

use chalco_compiler::{
    Argument, Compiled, Edit, Input, Part, PrintedVersion, Replacement, TensorMap,
};
use chalco_declaration::{Declaration, Form, Instance, Setting};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Index;
use syn::ext::IdentExt;

use super::wrapper::{instance_type, local};
use super::{assertions, runtime};

/// A scope in which the generic parameters are this instance's types and constants.
pub fn items(declaration: &Declaration, instance: &Instance, compiled: &Compiled) -> TokenStream {
    let settings = instance.settings.iter().map(|(name, setting)| {
        let mut name = name.clone();
        name.set_span(Span::call_site());
        match setting {
            Setting::Type { written, .. } => quote!(type #name = #written;),
            Setting::Const { ty, written, .. } => quote!(const #name: #ty = #written;),
        }
    });
    let assertions = assertions::types(declaration, instance);
    let (first, launcher) =
        (code(declaration, compiled), launcher(declaration, instance, compiled));
    let others = compiled.others.iter().map(|other| code(declaration, other));
    let names = Vec::from_iter((0..compiled.others.len()).map(|at| format_ident!("other{at}")));
    quote! {
        const _: () = {
            #(#settings)*
            #assertions
            #launcher

            #[allow(unreachable_code, clippy::all, clippy::pedantic, clippy::nursery)]
            mod __chalco {
                #first
                #(mod #names { #others })*

                pub static TUNER: rt::Tuner =
                    rt::Tuner::new(&[(&KERNEL, &CONFIGURATION), #((&#names::KERNEL, &#names::CONFIGURATION)),*]);
            }
        };
    }
}

/// The items of a module, which none of the user's names reach into.
fn code(declaration: &Declaration, compiled: &Compiled) -> TokenStream {
    let Compiled { entry, cuda, static_shared_bytes, max_threads, cooperative, .. } = compiled;
    let Compiled { has_dynamic_shared, surplus_words, is_tiled, .. } = compiled;
    let (first_surplus, end_of_surplus) = (surplus_words.start, surplus_words.end);
    let (least_axes, most_axes) = compiled.axes.clone().into_inner();
    let versions = compiled.versions.iter().map(version);
    let (name, chalco) = (declaration.item.signature.ident.unraw().to_string(), runtime());
    // proc_macro2's `parse` would read the text twice.
    let rust = [&*compiled.rust, &compiled.bytecode].concat();
    let rust = rust.parse::<proc_macro::TokenStream>().expect("the compiler prints Rust");
    let rust = TokenStream::from(rust);
    quote! {
        use ::core::prelude::rust_2021::*;
        use #chalco::__private as rt;

        pub const VERSIONS: &[rt::Version] = &[#(#versions),*];
        pub const CUDA: &str = #cuda;
        pub static KERNEL: rt::Kernel = rt::Kernel::new(rt::Code {
            name: #name,
            entry: #entry,
            versions: VERSIONS,
            cuda: CUDA,
            select,
            select_for_cpu,
            derive,
            cpu,
            sites: SITES,
            static_shared_bytes: #static_shared_bytes,
            max_threads: #max_threads,
            cooperative: #cooperative,
            has_dynamic_shared: #has_dynamic_shared,
            axes: #least_axes..=#most_axes,
            surplus_words: #first_surplus..#end_of_surplus,
            is_tiled: #is_tiled,
        })
        .with_bytecode(&BYTECODE);

        #rust
    }
}

fn launcher(declaration: &Declaration, instance: &Instance, compiled: &Compiled) -> TokenStream {
    let (words, array_words) = words(compiled);
    let leaves = declaration.params.iter().flat_map(|param| param.tree.leaves());
    let by_value =
        leaves.zip(&instance.leaves).filter(|(leaf, _)| matches!(leaf.form, Form::Value));
    let value_types = by_value.map(|(_, resolved)| &resolved.meant);
    let (chalco, ty) = (runtime(), instance_type(declaration));
    let [launch, values, arrays, buffer] = ["launch", "values", "arrays", "words"].map(local);
    let has_grid = declaration.attribute.options.grid.is_some();
    let start = if has_grid || !compiled.others.is_empty() || compiled.is_tiled {
        quote!(#chalco::__private::launch_configured(#launch, &__chalco::TUNER, #has_grid, &mut #buffer, #arrays))
    } else {
        quote!(#chalco::__private::launch(#launch, &__chalco::KERNEL, &mut #buffer, #arrays))
    };
    quote! {
        // SAFETY: The words are laid out as the compiler expects.
        unsafe impl #chalco::Instance for #ty {
            const PTX: &'static ::core::primitive::str = __chalco::VERSIONS[0].modules[0].1;
            const CUDA: &'static ::core::primitive::str = __chalco::CUDA;
            const ARRAY_WORDS: &'static [::core::primitive::usize] = &[#(#array_words),*];

            fn kernel() -> &'static #chalco::__private::Kernel {
                &__chalco::KERNEL
            }

            fn tuner() -> &'static #chalco::Tuner {
                &__chalco::TUNER
            }

            #[inline]
            unsafe fn launch(
                #launch: #chalco::Launch<'_>,
                #values: &dyn ::core::any::Any,
                #arrays: &[#chalco::__private::Arg<'_>],
            ) -> #chalco::Result<()> {
                let #values: &(#(#value_types,)*) = #chalco::__private::values(#values);
                let mut #buffer = [#(#words),*];
                unsafe { #start }
            }
        }
    }
}

/// The words of a launch, with zeros for the runtime to fill, and the first word of each array.
fn words(compiled: &Compiled) -> (Vec<TokenStream>, Vec<usize>) {
    let count = compiled.others.iter().map(|other| other.words).fold(compiled.words, usize::max);
    let (mut words, mut array_words) = (vec![quote!(0); count], Vec::new());
    let (chalco, values) = (runtime(), local("values"));
    for (at, argument) in compiled.arguments.iter().enumerate() {
        match argument {
            Argument::Array { word } => array_words.push(*word),
            Argument::Value(numbers) => {
                let index = Index::from(at - array_words.len());
                for (word, path) in numbers {
                    let path = path.iter().map(projection);
                    words[*word] = quote!(#chalco::__private::Word::word(#values.#index #(#path)*));
                }
            }
        }
    }
    (words, array_words)
}

fn projection(part: &Part) -> TokenStream {
    match part {
        Part::Field(name) => {
            let name = Ident::new_raw(name, Span::call_site());
            quote!(.#name)
        }
        Part::Item(at) => quote!([#at]),
        Part::Real => quote!(.re),
        Part::Imag => quote!(.im),
    }
}

fn version(
    PrintedVersion { coarsening, modules, edits, rereads, shared_bytes, maps, .. }: &PrintedVersion,
) -> TokenStream {
    let modules = modules.iter().map(|(target, ptx)| {
        let target = *target as usize;
        quote!((rt::Target::ALL[#target], #ptx))
    });
    let edits = edits.iter().map(edit);
    let maps = maps.iter().map(|TensorMap { address, stride, factor, line_bytes, lines }| {
        let factor = factor.map_or(quote!(None), |word| quote!(Some(#word)));
        quote!(rt::TensorMap { address: #address, stride: #stride, factor: #factor, line_bytes: #line_bytes, lines: #lines })
    });
    quote! {
        rt::Version {
            coarsening: [#(#coarsening),*], modules: &[#(#modules),*], edits: &[#(#edits),*], rereads: #rereads,
            shared_bytes: #shared_bytes, maps: &[#(#maps),*],
        }
    }
}

fn edit(&Edit { start, len, new }: &Edit) -> TokenStream {
    let input = |variant, axis| quote!(Value(rt::Input::#variant(rt::Axis::ALL[#axis])));
    let new = match new {
        Replacement::Nothing => quote!(Nothing),
        Replacement::Move => quote!(Move),
        Replacement::Value(Input::Word(index)) => quote!(Value(rt::Input::Word(#index))),
        Replacement::Value(Input::BlockDim(axis)) => input(quote!(BlockDim), axis as usize),
        Replacement::Value(Input::GridDim(axis)) => input(quote!(GridDim), axis as usize),
    };
    quote!(rt::Edit { start: #start, len: #len, new: rt::Replacement::#new })
}
