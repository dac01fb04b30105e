//! One compiled instance: its code, and the packing of its arguments into words.

use chalco_compiler::{
    Argument, ArrayWords, Compiled, Edit, Input, ParamType, Part, PrintedVersion, Replacement,
    Roles, TensorMap,
};
use chalco_declaration::{Declaration, Form, Instance, Library, Resolved, Setting, Source};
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
    let name = declaration.item.signature.ident.unraw().to_string();
    let (first, launcher) = (code(&name, compiled), launcher(declaration, instance, compiled));
    let others = compiled.others.iter().map(|other| code(&name, other));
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
fn code(name: &str, compiled: &Compiled) -> TokenStream {
    let Compiled { entry, cuda, static_shared_bytes, max_threads, cooperative, .. } = compiled;
    let Compiled { has_dynamic_shared, surplus_words, is_tiled, .. } = compiled;
    let (first_surplus, end_of_surplus) = (surplus_words.start, surplus_words.end);
    let (least_axes, most_axes) = compiled.axes.clone().into_inner();
    let versions = compiled.versions.iter().map(version);
    let (chalco, kinds) = (runtime(), ["adjoint", "tangent"].into_iter().zip(&compiled.derived));
    let (modules, derived): (Vec<_>, Vec<_>) = kinds
        .map(|(kind, it)| (format_ident!("{kind}"), code(&format!("{name} ({kind})"), it)))
        .unzip();
    let words = compiled.derived.iter().map(|it| it.words);
    let derivatives = compiled
        .is_differentiable
        .then(|| quote!(.with_derivatives(&DERIVATIVES, &[#((&#modules::KERNEL, #words)),*])));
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
        .with_bytecode(&BYTECODE)
        #derivatives;

        #(mod #modules { #derived })*
        #rust
    }
}

fn launcher(declaration: &Declaration, instance: &Instance, compiled: &Compiled) -> TokenStream {
    let Packing { value_types, words, array_words } = pack(declaration, instance, compiled);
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

#[derive(Default)]
struct Packing {
    /// What the wrapper passes besides arrays: each value, and whether each optional array is there.
    value_types: Vec<TokenStream>,
    /// The words of a launch, with zeros for the runtime to fill.
    words: Vec<TokenStream>,
    /// The first word of each array.
    array_words: Vec<usize>,
}

fn pack(declaration: &Declaration, instance: &Instance, compiled: &Compiled) -> Packing {
    let count = compiled.others.iter().map(|other| other.words).fold(compiled.words, usize::max);
    let mut all = Packing { words: vec![quote!(0); count], ..Packing::default() };
    let (chalco, values, inner) = (runtime(), local("values"), local("inner"));
    let word_of = |place| quote!(#chalco::__private::Word::word(&#place));
    let mut arguments = compiled.arguments.iter();
    let leaves = declaration.params.iter().flat_map(|param| param.tree.leaves());
    for ((leaf, resolved), ty) in leaves.zip(&instance.leaves).zip(instance.leaf_types()) {
        let (index, meant) = (Index::from(all.value_types.len()), &resolved.meant);
        let (value, is_value) = (quote!(#values.#index), matches!(leaf.form, Form::Value));
        all.value_types.extend(match (is_value, leaf.is_optional) {
            (true, false) => Some(meant.clone()),
            (true, true) => Some(quote!(::core::option::Option<#meant>)),
            (false, true) => Some(quote!(::core::primitive::bool)),
            (false, false) => None,
        });
        if leaf.is_optional
            && let Some(Argument::Value(flag)) = arguments.next()
        {
            all.words[flag[0].0] =
                word_of(if is_value { quote!(#value.is_some()) } else { value.clone() });
        }
        match arguments.next().expect("each leaf is an argument") {
            &Argument::Array { word } => {
                all.array_words.push(word);
                // An absent array looks contiguous, so that it rules out no version of the kernel.
                if let (true, &ParamType::Array { rank: rank @ 1.., .. }) = (leaf.is_optional, ty) {
                    let strides = ArrayWords { address: word, rank, strided: true }.strides();
                    all.words[strides.end - 1] = quote!(1);
                }
            }
            Argument::Value(numbers) => {
                for (word, path) in numbers {
                    all.words[*word] = match leaf.is_optional {
                        false => word_of(project(value.clone(), resolved, path)),
                        true => {
                            let word = word_of(project(quote!((*#inner)), resolved, path));
                            quote!(#value.as_ref().map_or(0, |#inner| #word))
                        }
                    };
                }
            }
        }
    }
    all
}

/// The number that `path` leads to from `place`, which has the type `ty`.
fn project(place: TokenStream, ty: &Resolved, path: &[Part]) -> TokenStream {
    let step = |part: &Part| match part {
        Part::Field(name) => {
            let name = Ident::new_raw(name, Span::call_site());
            quote!(.#name)
        }
        Part::Item(at) => quote!([#at]),
        Part::Real => quote!(.re),
        Part::Imag => quote!(.im),
    };
    let follow = |place, parts: &[Part]| {
        let steps = parts.iter().map(step);
        quote!(#place #(#steps)*)
    };
    let (items, path) = path.split_at(ty.shape.len());
    let place = follow(place, items);
    match (&ty.source, path) {
        (Source::Struct { fields, .. }, [first @ Part::Field(name), rest @ ..])
            if let Some((_, field)) = fields.iter().find(|(own, _)| own.unraw() == name) =>
        {
            project(follow(place, std::slice::from_ref(first)), field, rest)
        }
        (Source::Foreign { library, .. }, [Part::Item(row), rest @ ..]) => {
            let (column, rest) = match rest {
                [Part::Item(column), rest @ ..] => (Some(column), rest),
                _ => (None, rest),
            };
            let number = match (library, column) {
                (Library::Glam, None) => quote!(#place.to_array()[#row]),
                (Library::Glam, Some(column)) => quote!(#place.to_cols_array_2d()[#column][#row]),
                (Library::NalgebraPoint, _) => quote!(#place.coords.data.0[0][#row]),
                (Library::Nalgebra, _) => {
                    let column = column.unwrap_or(&0);
                    quote!(#place.data.0[#column][#row])
                }
            };
            follow(number, rest)
        }
        (Source::Enum { .. }, _) => place,
        // The braces make a copy, so that a packed record gets only our own error.
        _ => {
            let number = follow(place, path);
            quote!({ #number })
        }
    }
}

fn version(
    PrintedVersion { coarsening, modules, edits, rereads, shared_bytes, maps, roles, .. }: &PrintedVersion,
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
    let roles = roles.map_or(quote!(None), |Roles { consumers, blocks, is_persistent }| {
        quote!(Some(rt::Roles { consumers: #consumers, blocks: #blocks, is_persistent: #is_persistent }))
    });
    quote! {
        rt::Version {
            coarsening: [#(#coarsening),*], modules: &[#(#modules),*], edits: &[#(#edits),*], rereads: #rereads,
            shared_bytes: #shared_bytes, maps: &[#(#maps),*], roles: #roles,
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
