//! One compiled instance: its code, and the packing of its arguments into words.

use chalco_compiler::{Compiled, Dtype, Element, ParamType};
use chalco_declaration::{Declaration, Form, Instance, Setting};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::Index;
use syn::ext::IdentExt;

use super::wrapper::{instance_type, local};
use super::{assertions, runtime};

/// The words that the runtime keeps before the first argument.
const HEADER_WORDS: usize = 3;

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
    let (code, launcher) = (code(declaration, compiled), launcher(declaration, instance, compiled));
    quote! {
        const _: () = {
            #(#settings)*
            #assertions
            #launcher

            #[allow(unreachable_code, clippy::all, clippy::pedantic, clippy::nursery)]
            mod __chalco { #code }
        };
    }
}

/// The items of a module, which none of the user's names reach into.
fn code(declaration: &Declaration, compiled: &Compiled) -> TokenStream {
    let Compiled { entry, ptx, cuda, static_shared_bytes, max_threads, cooperative, .. } = compiled;
    let Compiled { has_dynamic_shared, surplus_words, .. } = compiled;
    let (least_axes, most_axes) = compiled.axes.clone().into_inner();
    let for_turing = compiled.turing_ptx.iter().enumerate();
    let for_turing = for_turing.filter_map(|(at, ptx)| ptx.as_ref().map(|ptx| quote!((#at, #ptx))));
    let (name, chalco) = (declaration.item.signature.ident.unraw().to_string(), runtime());
    // proc_macro2's `parse` would read the text twice.
    let rust = [&*compiled.rust, &compiled.listing].concat();
    let rust = rust.parse::<proc_macro::TokenStream>().expect("the compiler prints Rust");
    let rust = TokenStream::from(rust);
    quote! {
        use #chalco::__private as rt;

        pub const VERSIONS: &[&str] = &[#(#ptx),*];
        pub const CUDA: &str = #cuda;
        pub static KERNEL: rt::Kernel = rt::Kernel::new(rt::Code {
            name: #name,
            entry: #entry,
            versions: VERSIONS,
            for_turing: &[#(#for_turing),*],
            cuda: CUDA,
            select,
            cpu,
            sites: SITES,
            static_shared_bytes: #static_shared_bytes,
            max_threads: #max_threads,
            cooperative: #cooperative,
            has_dynamic_shared: #has_dynamic_shared,
            axes: #least_axes..=#most_axes,
            surplus_words: #surplus_words,
        })
        .with_listing(&LISTING);

        #rust
    }
}

fn launcher(declaration: &Declaration, instance: &Instance, compiled: &Compiled) -> TokenStream {
    let mut layout = Layout::new();
    instance.params.iter().for_each(|param| layout.add(&param.ty));
    let Layout { mut words, array_words, .. } = layout;
    words.extend(vec![quote!(0); compiled.surplus_words]);

    let leaves = declaration.params.iter().flat_map(|param| param.tree.leaves());
    let by_value =
        leaves.zip(&instance.leaves).filter(|(leaf, _)| matches!(leaf.form, Form::Value));
    let value_types = by_value.map(|(_, resolved)| &resolved.meant);
    let (chalco, ty) = (runtime(), instance_type(declaration));
    let [launch, values, arrays, buffer] = ["launch", "values", "arrays", "words"].map(local);
    quote! {
        // SAFETY: The words are laid out as the compiler expects.
        unsafe impl #chalco::Instance for #ty {
            const PTX: &'static ::core::primitive::str = __chalco::VERSIONS[0];
            const CUDA: &'static ::core::primitive::str = __chalco::CUDA;
            const ARRAY_WORDS: &'static [::core::primitive::usize] = &[#(#array_words),*];

            fn kernel() -> &'static #chalco::__private::Kernel {
                &__chalco::KERNEL
            }

            #[inline]
            unsafe fn launch(
                #launch: #chalco::Launch<'_>,
                #values: &dyn ::core::any::Any,
                #arrays: &[#chalco::__private::Arg<'_>],
            ) -> #chalco::Result<()> {
                let #values: &(#(#value_types,)*) = #chalco::__private::values(#values);
                let mut #buffer = [#(#words),*];
                unsafe { #chalco::__private::launch(#launch, &__chalco::KERNEL, &mut #buffer, #arrays) }
            }
        }
    }
}

/// The words of a launch. Those of the header and of arrays are for the runtime to fill.
struct Layout {
    words: Vec<TokenStream>,
    array_words: Vec<usize>,
    values: usize,
}

impl Layout {
    fn new() -> Self {
        Self { words: vec![quote!(0); HEADER_WORDS], array_words: Vec::new(), values: 0 }
    }

    fn add(&mut self, ty: &ParamType) {
        match ty {
            ParamType::Value(element) => {
                let (values, index) = (local("values"), Index::from(self.values));
                self.values += 1;
                self.add_value(element, &[], quote!(#values.#index));
            }
            ParamType::Tuple(parts) => parts.iter().for_each(|part| self.add(part)),
            ParamType::Slice { .. } => self.add_array(2),
            ParamType::Array { rank, .. } => self.add_array(1 + 2 * rank),
        }
    }

    fn add_array(&mut self, words: usize) {
        self.array_words.push(self.words.len());
        self.words.extend(vec![quote!(0); words]);
    }

    fn add_value(&mut self, element: &Element, shape: &[u64], place: TokenStream) {
        if let [extent, inner @ ..] = shape {
            return (0..*extent as usize)
                .for_each(|at| self.add_value(element, inner, quote!(#place[#at])));
        }
        match element {
            Element::Number(Dtype::C64 | Dtype::C128) => {
                self.add_number(quote!(#place.re));
                self.add_number(quote!(#place.im));
            }
            Element::Number(_) => self.add_number(place),
            Element::Record(record) => {
                for field in &record.fields {
                    let name = Ident::new_raw(&field.name, Span::call_site());
                    self.add_value(&field.element, &field.shape, quote!(#place.#name));
                }
            }
        }
    }

    fn add_number(&mut self, place: TokenStream) {
        let chalco = runtime();
        self.words.push(quote!(#chalco::__private::Word::word(#place)));
    }
}
