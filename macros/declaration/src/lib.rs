//! Reads a kernel's attribute, item and module, and reports all that is wrong with them.
//!
//! This crate serves chalco's macro and its command, and its interface may change in any release.
#![doc(hidden)]

mod attribute;
mod body;
mod conditions;
mod constant;
mod consts;
mod element;
mod function;
mod instance;
pub mod layout;
mod map;
mod module;
mod names;
mod param;
mod report;
mod request;
pub mod rustc;
mod scalar;
mod tokens;
mod vector;

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{ReturnType, Signature, Token, Visibility};

pub use self::attribute::Attribute;
pub use self::body::{Body, Locate, Location};
pub use self::constant::Value;
pub use self::element::{Resolved, Source};
pub use self::function::Function;
pub use self::instance::{Instance, Setting};
pub use self::map::Map;
pub use self::module::{Member, Module, NumberTrait, Role};
pub use self::names::Seen;
pub use self::param::{Form, Leaf, Param, Tree};
pub use self::report::Report;
pub use self::request::distinct;
pub use self::tokens::with_visible_brackets;
pub use self::vector::Library;

/// A function whose body, if it has one, is left as tokens.
#[derive(Clone)]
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

impl ToTokens for Item {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attrs, visibility, signature, block } = self;
        let end = block.as_ref().map_or(quote!(;), ToTokens::to_token_stream);
        tokens.extend(quote!(#(#attrs)* #visibility #signature #end));
    }
}

/// A kernel as Rust declares it. After an error, parts may be missing.
pub struct Declaration {
    pub item: Item,
    pub attribute: Attribute,
    pub params: Vec<Param>,
    pub instances: Vec<Instance>,
    pub body: Option<Body>,
    /// Present if this is the kernel that calls a `#[gpu_fn]` for the host.
    pub function: Option<Function>,
    pub seen: Seen,
    /// The messages that the module's other kernels have given.
    reported: Rc<RefCell<HashSet<String>>>,
}

impl Declaration {
    /// Reads a kernel that is in no module.
    pub fn read(
        attribute: TokenStream,
        item: Item,
        locate: Locate<'_>,
        report: &mut Report,
    ) -> Self {
        Self::read_in(&Module::default(), attribute, item, locate, report)
    }

    pub fn read_in(
        module: &Module,
        attribute: TokenStream,
        item: Item,
        locate: Locate<'_>,
        report: &mut Report,
    ) -> Self {
        let mut kernel = Self::parse(module, Role::Kernel, attribute, item, locate, report);
        kernel.see(module);
        kernel
    }

    /// Reads a `#[gpu_fn]`, as the kernel that calls it for the host.
    pub fn read_function(
        module: &Module,
        attribute: TokenStream,
        item: Item,
        locate: Locate<'_>,
        report: &mut Report,
    ) -> Self {
        let mut kernel = Self::parse(module, Role::Function, attribute, item, locate, report);
        kernel.see(module);
        kernel.call_itself();
        kernel
    }

    fn parse(
        module: &Module,
        role: Role,
        attribute: TokenStream,
        mut item: Item,
        locate: Locate<'_>,
        report: &mut Report,
    ) -> Self {
        let attribute = Attribute::read_in(module, attribute, &item.signature.generics, report);
        attribute.remove_tuned(&mut item.signature.generics);
        let signature = &item.signature;
        check_signature(signature, role, &attribute, report);
        let mut params = param::read(module, signature, report);
        param::check_same(&params, &attribute, report);
        if let Some(key) = attribute.key("derivative").filter(|_| role != Role::Function) {
            report.error(key, "only a `#[gpu_fn]` has the option `derivative`");
        }
        let function = (role == Role::Function)
            .then(|| Function::read(module, signature, &attribute, &mut params, report));
        let instances = instance::read(module, &signature.generics, &attribute, &params, report);
        let body = report.keep(Body::read(&item, &attribute, locate)).flatten();
        let (seen, reported) = Default::default();
        Self { item, attribute, params, instances, body, function, seen, reported }
    }

    /// Leaves out the messages that another kernel of the module has given, about a helper of both.
    pub fn unreported(&self, mut messages: Vec<([Span; 2], String)>) -> Vec<([Span; 2], String)> {
        let key = |(at, text): &([Span; 2], String)| format!("{at:?}{:?}", text.lines().next());
        let mut reported = self.reported.borrow_mut();
        messages.retain(|message| !reported.contains(&key(message)));
        reported.extend(messages.iter().map(key));
        messages
    }
}

fn check_signature(signature: &Signature, role: Role, attribute: &Attribute, report: &mut Report) {
    let what = if role == Role::Function { "a `#[gpu_fn]`" } else { "a kernel" };
    if let Some(token) = &signature.constness {
        report.error(token, format!("{what} can't be `const`"));
    }
    if let Some(token) = &signature.asyncness {
        let reason = ": its launch on a GPU already doesn't wait";
        let reason = if role == Role::Function { "" } else { reason };
        report.error(token, format!("{what} can't be `async`{reason}"));
    }
    if let Some(abi) = &signature.abi {
        report.error(abi, format!("{what} can't be `extern`"));
    }
    if let Some(dots) = &signature.variadic {
        let message = format!("{what} can't be variadic: list each argument of Python's `*args`");
        report.error(dots, message);
    }
    if role == Role::Function {
        return;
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

/// A name as Python has it.
fn text(name: &Ident) -> String {
    name.unraw().to_string()
}

/// The path of the `chalco` crate, which the user may have renamed.
pub fn runtime() -> TokenStream {
    let name = format_ident!("{}", rustc::runtime_name());
    quote!(::#name)
}
