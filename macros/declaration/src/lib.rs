//! Reads a kernel's attribute and item, and reports all that is wrong with them.
//!
//! This crate serves chalco's macro and its command, and its interface may change in any release.
#![doc(hidden)]

mod attribute;
mod body;
mod consts;
mod element;
mod instance;
mod map;
mod param;
mod report;
mod request;
pub mod rustc;
mod tokens;

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{ReturnType, Signature, Token, Visibility};

pub use self::attribute::Attribute;
pub use self::body::{Body, Locate, Location};
pub use self::element::ResolvedRecord;
pub use self::instance::{Instance, Setting};
pub use self::map::Map;
pub use self::param::{Form, Leaf, Param, Tree};
pub use self::report::Report;
pub use self::request::distinct;

/// A function whose body, if it has one, is left as tokens.
pub struct Item {
    pub attrs: Vec<syn::Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    block: Option<TokenTree>,
}

impl Parse for Item {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let attrs = input.call(syn::Attribute::parse_outer)?;
        let (visibility, signature) = (input.parse()?, input.parse()?);
        let has_body = input.parse::<Option<Token![;]>>()?.is_none();
        let block = has_body.then(|| input.parse()).transpose()?;
        Ok(Self { attrs, visibility, signature, block })
    }
}

/// A kernel as Rust declares it. After an error, parts may be missing.
pub struct Declaration {
    pub item: Item,
    pub attribute: Attribute,
    pub params: Vec<Param>,
    pub instances: Vec<Instance>,
    pub body: Option<Body>,
}

impl Declaration {
    pub fn read(
        attribute: TokenStream,
        mut item: Item,
        locate: Locate<'_>,
        report: &mut Report,
    ) -> Self {
        let mut attribute = Attribute::read(attribute, &item.signature.generics, report);
        attribute.take_tuned(&mut item.signature.generics, report);
        check_signature(&item.signature, &attribute, report);
        let params = param::read(&item.signature, report);
        param::check_same(&params, &attribute, report);
        let instances = instance::read(&item.signature.generics, &attribute, &params, report);
        let body = report.keep(Body::read(&item, &attribute, locate)).flatten();
        Self { item, attribute, params, instances, body }
    }
}

fn check_signature(signature: &Signature, attribute: &Attribute, report: &mut Report) {
    if let Some(token) = &signature.constness {
        report.error(token, "a kernel can't be `const`");
    }
    if let Some(token) = &signature.asyncness {
        report.error(token, "a kernel can't be `async`: its launch on a GPU already doesn't wait");
    }
    if let Some(abi) = &signature.abi {
        report.error(abi, "a kernel can't be `extern`");
    }
    if let Some(dots) = &signature.variadic {
        report.error(dots, "a kernel can't be variadic: list each argument of Python's `*args`");
    }
    if let ReturnType::Type(_, ty) = &signature.output {
        let message = "a kernel declares no return type: it writes its results to a `&mut` \
                       argument, and its launch returns `chalco::Result<()>`";
        report.error(ty, message);
    }
    if attribute.options.unchecked && signature.unsafety.is_none() {
        let message = "an `unchecked` kernel can corrupt memory: declare it as `unsafe fn`";
        report.error(&signature.ident, message);
    }
}

/// The path of the `chalco` crate, which the user may have renamed.
pub fn runtime() -> TokenStream {
    let name = format_ident!("{}", rustc::runtime_name());
    quote!(::#name)
}
