//! The `#[gpu_module]` attribute, which expands the kernels in a module with its items in view.

use chalco_declaration::{Member, Module, Report, Role, runtime, with_visible_brackets};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::write;

/// The argument with which a member's attribute expands to nothing.
pub const EXPANDED: &str = "__expanded";

pub fn expand(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let mut report = Report::default();
    let module = Module::read(attribute.clone(), item.clone(), &crate::locate, &mut report);
    let errors = report.errors().iter().map(syn::Error::to_compile_error);
    let Some(module @ Module { head: Some((head, inner)), .. }) = &module else {
        return quote!(#(#errors)* #item);
    };
    if let Some(predicate) = &module.conditions.undecided {
        let (chalco, item) = (runtime(), with_visible_brackets(item));
        return quote! {
            #[cfg(#predicate)]
            #[#chalco::gpu_module(#attribute, __cfg(#predicate))]
            #item
            #[cfg(not(#predicate))]
            #[#chalco::gpu_module(#attribute, __not_cfg(#predicate))]
            #item
        };
    }
    let traits = module.traits.iter().map(write::number_trait);
    let others = module.others.iter().map(|(tokens, at)| match at {
        Some(at) => write::element(module, &module.items[*at], tokens),
        None => tokens.clone(),
    });
    let members = module.members.iter().map(|Member { role, path, attribute, item }| {
        let expand = match role {
            Role::Function => crate::function,
            Role::Kernel => crate::kernel,
            Role::Map => crate::map::expand,
        };
        let items = expand(attribute.clone(), item.to_token_stream(), module);
        // The attribute must still be in scope, and its import counts as used.
        let marker = quote::format_ident!("{EXPANDED}");
        quote!(#[#path(#marker)] const _: () = (); #items)
    });
    quote!(#head { #inner #(#errors)* #(#others)* #(#traits)* #(#members)* })
}
