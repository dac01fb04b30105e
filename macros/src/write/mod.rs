//! Writes the items that replace a kernel's declaration. Nothing here can fail.
//!
//! Tokens of our own have the call site's span, which keeps lints, `unsafe_code` among them, away.

mod assertions;
mod constants;
mod elements;
mod host;
mod instance;
mod wrapper;

use chalco_compiler::Compiled;
use chalco_declaration::{Declaration, Report, runtime};
use proc_macro2::TokenStream;
use quote::quote;

pub use self::elements::{element, number_trait};
pub use self::wrapper::local;

/// The function, the type of its name and the compiled instances. Without those, the function
/// only returns an error.
pub fn items(
    declaration: &Declaration,
    built: Option<&[Compiled]>,
    report: &Report,
) -> TokenStream {
    let (function, rest) = parts(declaration, built, report);
    quote!(#function #rest)
}

/// The function, and all the other items.
pub fn parts(
    declaration: &Declaration,
    built: Option<&[Compiled]>,
    report: &Report,
) -> (TokenStream, TokenStream) {
    let function = match &declaration.function {
        Some(function) => host::function(declaration, function, built.is_some(), report.warnings()),
        None => wrapper::function(declaration, built.is_some(), report.warnings()),
    };
    let namesake = wrapper::namesake(declaration, built.is_some());
    let instances = declaration.instances.iter().zip(built.unwrap_or_default());
    let instances = instances.map(|(instance, code)| instance::items(declaration, instance, code));
    let (arrays, report) = (assertions::array_paths(declaration), report.items());
    let seen = assertions::seen(declaration);
    (function, quote!(#report #namesake #arrays #seen #(#instances)*))
}
