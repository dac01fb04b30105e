//! chalco's attributes, such as `#[gpu_kernel]`. The `chalco` crate exports and documents them.
//!
//! chalco-declaration takes the Rust item apart, `build` compiles each instance, and `write` makes
//! the wrapper.

mod absent;
mod annotate;
mod build;
mod map;
mod module;
mod write;

use chalco_declaration::{Declaration, Item, Location, Module, Report};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;

#[allow(missing_docs, reason = "rustdoc would append them to those of the re-export")]
#[proc_macro_attribute]
pub fn gpu_kernel(
    attribute: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    guarded(attribute, item, |attribute, item| kernel(attribute, item, &Module::default()))
}

#[allow(missing_docs, reason = "rustdoc would append them to those of the re-export")]
#[proc_macro_attribute]
pub fn gpu_fn(
    attribute: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    guarded(attribute, item, |attribute, item| function(attribute, item, &Module::default()))
}

#[allow(missing_docs, reason = "rustdoc would append them to those of the re-export")]
#[proc_macro_attribute]
pub fn gpu_map(
    attribute: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    guarded(attribute, item, |attribute, item| map::expand(attribute, item, &Module::default()))
}

#[allow(missing_docs, reason = "rustdoc would append them to those of the re-export")]
#[proc_macro_attribute]
pub fn gpu_module(
    attribute: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    guarded(attribute, item, module::expand)
}

#[allow(missing_docs, reason = "rustdoc would append them to those of the re-export")]
#[proc_macro_attribute]
pub fn annotate(
    attribute: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    annotate::expand(attribute.into(), item.into()).into()
}

/// A part of what `#[gpu_kernel]` expands to.
#[doc(hidden)]
#[proc_macro]
pub fn link_paths(paths: proc_macro::TokenStream) -> proc_macro::TokenStream {
    absent::link(&syn::parse_macro_input!(paths with Punctuated::parse_terminated)).into()
}

/// Expands an attribute, unless its module has, and makes an error of a panic.
fn guarded(
    attribute: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
    expand: fn(TokenStream, TokenStream) -> TokenStream,
) -> proc_macro::TokenStream {
    if attribute.to_string() == module::EXPANDED {
        return proc_macro::TokenStream::new();
    }
    let outcome = std::panic::catch_unwind(|| expand(attribute.into(), item.into()));
    let bug = |panic: Box<dyn std::any::Any + Send>| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or_else(|| panic.downcast_ref().copied()).unwrap_or("unknown cause");
        let message = format!("internal error in chalco's macro, please report it: {cause}");
        syn::Error::new(Span::call_site(), message).into_compile_error()
    };
    outcome.unwrap_or_else(bug).into()
}

fn kernel(attribute: TokenStream, tokens: TokenStream, module: &Module) -> TokenStream {
    compile("gpu_kernel", tokens, |item, report| {
        Declaration::read_in(module, attribute, item, &locate, report)
    })
}

fn function(attribute: TokenStream, tokens: TokenStream, module: &Module) -> TokenStream {
    compile("gpu_fn", tokens, |item, report| {
        Declaration::read_function(module, attribute, item, &locate, report)
    })
}

/// Expands the function under the attribute called `name`.
fn compile(
    name: &str,
    tokens: TokenStream,
    read: impl FnOnce(Item, &mut Report) -> Declaration,
) -> TokenStream {
    let mut item: Item = match syn::parse2(tokens.clone()) {
        Ok(item) => item,
        Err(error) => {
            let error = syn::Error::new(error.span(), format!("`#[{name}]` goes on a function"));
            let error = error.into_compile_error();
            return quote!(#error #tokens);
        }
    };
    let mut report = Report::default();
    annotate::refuse_on_kernel(&mut item, &mut report);
    let declaration = read(item, &mut report);
    let built = build::build(&declaration, &mut report);
    write::items(&declaration, built.as_deref(), &report)
}

fn locate(span: Span) -> Location {
    let span = span.unwrap();
    Location { file: span.file(), on_disk: span.local_file(), line: span.line() }
}
