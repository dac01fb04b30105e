//! Has rustc confirm the values that the macro worked out for a module's constants.

use chalco_declaration::Value;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Index;

use super::wrapper::local;

/// Statements of a constant, which fail unless the constant `name` has this value.
pub fn confirm((name, value): &(Ident, Value)) -> TokenStream {
    let message =
        format!("`#[gpu_module]` has worked out another value for `{name}`: write it more plainly");
    let span = Span::call_site().located_at(name.span());
    compare(
        quote!(self::#name),
        value,
        &|holds| quote_spanned!(span=> ::core::assert!(#holds, #message);),
    )
}

fn compare(
    place: TokenStream,
    value: &Value,
    assert: &dyn Fn(TokenStream) -> TokenStream,
) -> TokenStream {
    match value {
        Value::Bool(_) | Value::Int(..) | Value::Float(..) => {
            assert(same(place, value, literal(value)))
        }
        Value::Variant(name, variant, _) => {
            assert(quote!(::core::matches!(#place, self::#name::#variant)))
        }
        Value::Str(text) => {
            let bytes = Literal::byte_string(text.as_bytes());
            assert(quote!(::core::matches!(#place.as_bytes(), #bytes)))
        }
        Value::Glam(items) => {
            compare(quote!(#place.to_array()), &Value::Array(items.clone()), assert)
        }
        // A table may be long, and a loop costs rustc far less.
        Value::Array(items)
            if let Some(first @ (Value::Bool(_) | Value::Int(..) | Value::Float(..))) =
                items.first() =>
        {
            let ([found, meant, at], count) = (["found", "meant", "at"].map(local), items.len());
            let (items, test) = (
                items.iter().map(literal),
                assert(same(quote!(#found[#at]), first, quote!(#meant[#at]))),
            );
            quote!({
                let (#found, #meant, mut #at): (&[_; #count], _, _) = (&#place, [#(#items),*], 0);
                while #at < #count {
                    #test
                    #at += 1;
                }
            })
        }
        Value::Array(items) => {
            let (count, each) = (items.len(), items.iter().enumerate());
            let each = each.map(|(at, item)| compare(quote!(#place[#at]), item, assert));
            each.chain([assert(quote!(#place.len() == #count))]).collect()
        }
        Value::Tuple(items) => {
            let each = items.iter().enumerate().map(|(at, item)| (Index::from(at), item));
            each.map(|(at, item)| compare(quote!(#place.#at), item, assert)).collect()
        }
        Value::Struct(fields) => fields
            .iter()
            .map(|(name, field)| compare(quote!(#place.#name), field, assert))
            .collect(),
    }
}

/// Whether a number has the type of `model`, and is the one that [`literal`] gave.
fn same(found: TokenStream, model: &Value, meant: TokenStream) -> TokenStream {
    let Value::Float(_, ty) = model else { return quote!(#found == #meant) };
    let ty = format_ident!("{ty}");
    let ty = quote!(::core::primitive::#ty);
    quote!(#ty::to_bits(#found) == #meant || #found.is_nan() && #ty::from_bits(#meant).is_nan())
}

/// A number with its suffix. A float is its bits.
fn literal(number: &Value) -> TokenStream {
    let text = match *number {
        Value::Int(value, ty) => format!("{value}{ty}"),
        Value::Float(value, "f32") => format!("{}u32", (value as f32).to_bits()),
        Value::Float(value, _) => format!("{}u64", value.to_bits()),
        _ => matches!(number, Value::Bool(true)).to_string(),
    };
    text.parse().expect("it is a literal")
}
