//! Writes the items that replace a kernel's declaration. Nothing here can fail.
//!
//! Tokens of our own have the call site's span, which keeps lints, `unsafe_code` among them, away.

mod assertions;
mod instance;
mod wrapper;

use chalco_compiler::Compiled;
use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub use self::wrapper::local;
use crate::read::Declaration;
use crate::report::Report;

/// The function, the type of its name and the compiled instances. Without those, the function
/// only returns an error.
pub fn items(
    declaration: &Declaration,
    built: Option<&[Compiled]>,
    report: &Report,
) -> TokenStream {
    let function = wrapper::function(declaration, built.is_some(), report.warnings());
    let namesake = wrapper::namesake(declaration, built.is_some());
    let instances = declaration.instances.iter().zip(built.unwrap_or_default());
    let instances = instances.map(|(instance, code)| instance::items(declaration, instance, code));
    let (arrays, report) = (assertions::array_paths(declaration), report.items());
    quote!(#report #function #namesake #arrays #(#instances)*)
}

/// The path of the `chalco` crate, which the user may have renamed.
pub fn runtime() -> TokenStream {
    let name = match crate_name("chalco") {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("chalco"),
    };
    quote!(::#name)
}
