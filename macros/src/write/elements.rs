//! Makes a module's structs and enums elements of buffers, and writes its traits.

use chalco_compiler::Dtype;
use chalco_declaration::{Module, NumberTrait, layout};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::{Item, ItemEnum, ItemStruct, parse_quote};

use super::runtime;
use super::wrapper::local;

/// With one of these, a type is an element by its author's own means.
const BYTEMUCK: [&str; 4] = ["Pod", "NoUninit", "AnyBitPattern", "CheckedBitPattern"];

/// The item as it is `written`, with what kernels and buffers need of it.
pub fn element(module: &Module, item: &Item, written: &TokenStream) -> TokenStream {
    match item {
        Item::Struct(item) => {
            let added = of_struct(module, item);
            quote!(#written #added)
        }
        Item::Enum(item) if let Ok(read) = layout::Enum::read(item, module) => {
            let (repr, added) = (&read.repr, of_enum(module, item, &read));
            let repr = read.lacks_repr.then(|| quote!(#[repr(#repr)]));
            quote!(#repr #written #added)
        }
        _ => written.clone(),
    }
}

/// These rest on rustc's own offsets, and apply only if the struct is `Copy` and holds elements.
fn of_struct(module: &Module, item: &ItemStruct) -> Option<TokenStream> {
    let (fields, name) = (layout::fields(item).ok()?, &item.ident);
    if fields.is_empty() || module.implements(name, &item.attrs, &BYTEMUCK) {
        return None;
    }
    let (chalco, value) = (runtime(), local("record"));
    let rt = quote!(#chalco::__private);
    let names = Vec::from_iter(fields.iter().map(|(name, _)| name));
    let (inner, whole): (Vec<_>, Vec<_>) =
        fields.iter().map(|(_, ty)| module.innermost(ty)).unzip();

    let mut generics = item.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    // Without `for`, a bound that fails would be an error.
    bounds.push(parse_quote!(for<'__any> Self: #rt::Plain));
    bounds.extend(
        inner
            .iter()
            .map(|ty| -> syn::WherePredicate { parse_quote!(for<'__any> #ty: #chalco::Element) }),
    );
    let (params, arguments, bounds) = generics.split_for_impl();
    let own_bounds = &item.generics.where_clause;
    let zeroable = (!module.implements(name, &item.attrs, &["Zeroable"])).then(
        || quote!(unsafe impl #params #rt::bytemuck::Zeroable for #name #arguments #bounds {}),
    );
    Some(quote! {
        const _: () = {
            #[allow(dead_code, deprecated, clippy::all, clippy::pedantic)]
            fn has_just_these_fields #params(#value: &#name #arguments) #own_bounds {
                let #name { #(#names: _),* } = #value;
                #(#rt::field_is::<_, #whole>(&#value.#names);)*
            }
        };
        #zeroable
        unsafe impl #params #rt::bytemuck::CheckedBitPattern for #name #arguments #bounds {
            type Bits = #rt::Bits<Self>;

            fn is_valid_bit_pattern(bits: &Self::Bits) -> ::core::primitive::bool {
                bits.is_valid()
            }
        }
        unsafe impl #params #chalco::Element for #name #arguments #bounds {
            const FIELDS: &'static [#rt::Field] =
                &[#(#rt::Field::new::<#inner, #whole>(::core::mem::offset_of!(Self, #names))),*];
        }
    })
}

fn of_enum(module: &Module, item: &ItemEnum, read: &layout::Enum) -> TokenStream {
    let (chalco, name, repr) = (runtime(), &item.ident, &read.repr);
    let (rt, integer) = (quote!(#chalco::__private), quote!(::core::primitive::#repr));
    let variants = Vec::from_iter(read.variants.iter().map(|(variant, _)| variant));
    let values = Vec::from_iter(read.variants.iter().map(|(_, it)| Literal::i128_unsuffixed(*it)));
    let message = format!("`#[gpu_module]` has misread the values or the size of `{name}`");
    let lacks = |traits| !module.implements(name, &item.attrs, traits);
    let is_copy = quote!(where for<'__any> Self: #rt::Plain);
    let zeroable = (read.zero().is_some() && lacks(&["Zeroable"]))
        .then(|| quote!(unsafe impl #rt::bytemuck::Zeroable for #name {}));
    let checked = lacks(&BYTEMUCK).then(|| {
        quote! {
            unsafe impl #rt::bytemuck::NoUninit for #name #is_copy {}
            unsafe impl #rt::bytemuck::CheckedBitPattern for #name #is_copy {
                type Bits = #integer;

                fn is_valid_bit_pattern(bits: &#integer) -> ::core::primitive::bool {
                    ::core::matches!(*bits, #(#values)|*)
                }
            }
        }
    });
    quote! {
        #[allow(deprecated, clippy::all, clippy::pedantic)]
        const _: () = {
            ::core::assert!(::core::mem::size_of::<#name>() == ::core::mem::size_of::<#integer>(), #message);
            #(::core::assert!(#name::#variants as ::core::primitive::i128 == #values, #message);)*

            impl #rt::Word for #name {
                #[inline]
                fn word(&self) -> ::core::primitive::u64 {
                    <#integer as #rt::Word>::word(match self { #(Self::#variants => &#values),* })
                }
            }
            #zeroable
            #checked
        };
    }
}

/// The trait is `unsafe`, since the module's kernels have instances for just these types.
pub fn number_trait(NumberTrait { name, supertraits, types, .. }: &NumberTrait) -> TokenStream {
    let (chalco, ops, value) = (runtime(), quote!(::core::ops), local("value"));
    let all = |test: fn(Dtype) -> bool| types.iter().all(|(dtype, _)| test(*dtype));
    let order = all(|it| !matches!(it, Dtype::C64 | Dtype::C128))
        .then(|| quote!(+ ::core::cmp::PartialOrd));
    let is_signed = all(|it| !matches!(it, Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64))
        && types.iter().all(|(_, meant)| !meant.to_string().ends_with("usize"));
    let sign = is_signed.then(|| quote!(+ #ops::Neg<Output = Self>));
    let impls = types.iter().map(|(dtype, meant)| {
        let converted = match dtype {
            Dtype::F16 | Dtype::BF16 => quote!(Self::from_f64(#value)),
            Dtype::C64 | Dtype::C128 => quote!(Self::new(#value as _, 0.0)),
            _ => quote!(#value as Self),
        };
        quote! {
            #[allow(trivial_numeric_casts, clippy::all, clippy::pedantic)]
            unsafe impl #name for #meant {
                fn from_f64(#value: ::core::primitive::f64) -> Self { #converted }
            }
        }
    });
    let supertraits = supertraits.iter();
    quote! {
        /// A number type that this module's kernels are compiled for.
        ///
        /// # Safety
        /// Only `#[gpu_module]` may implement it.
        #[allow(clippy::missing_safety_doc)]
        pub unsafe trait #name:
            #chalco::Element + #chalco::bytemuck::Pod + ::core::default::Default
            + ::core::fmt::Debug + ::core::fmt::Display + ::core::cmp::PartialEq #order #sign
            + #ops::Add<Output = Self> + #ops::Sub<Output = Self>
            + #ops::Mul<Output = Self> + #ops::Div<Output = Self>
            + #ops::AddAssign + #ops::SubAssign + #ops::MulAssign + #ops::DivAssign
            + ::core::iter::Sum #(+ #supertraits)*
        {
            /// The number as this type, as `as` converts it.
            #[must_use]
            fn from_f64(#value: ::core::primitive::f64) -> Self;
        }
        #(#impls)*
    }
}
