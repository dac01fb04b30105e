//! Reads a `#[gpu_map]`, and declares the kernels that it is made of.

use chalco_compiler::MapKernel;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{FnArg, Pat, ReturnType, Signature, Type, parse_quote};

use crate::element::bare;
use crate::report::{Report, bail};
use crate::{Declaration, Item, Tree, runtime};

/// A kernel's options that are about its launch or its arrays.
const REFUSED: [&str; 8] = [
    "same",
    "grid",
    "tune",
    "num_warps",
    "num_stages",
    "launch_bounds",
    "max_registers",
    "unchecked",
];

/// A function of single values, which is applied to arrays.
pub struct Map {
    pub item: Item,
    pub params: Vec<(Ident, Type)>,
    pub result: Type,
    /// Whether it has the option `reduce`.
    pub reduces: bool,
    /// The options that go to its kernels.
    options: TokenStream,
}

impl Map {
    /// `None` after an error that leaves nothing to declare.
    pub fn read(attribute: TokenStream, item: Item, report: &mut Report) -> Option<Self> {
        let (options, reduce) = options(attribute, report);
        let signature = &item.signature;
        if let Some(token) = &signature.unsafety {
            report.error(token, "a map keeps all its checks, so it is never `unsafe`");
        }
        if signature.inputs.is_empty() {
            report.error(&signature.ident, "a map needs a parameter");
        }
        let params = Vec::from_iter(signature.inputs.iter().map(|it| report.keep(param(it))));
        let result = report.keep(result(signature))?;
        let params = params.into_iter().collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())?;
        let mut map = Self { item, params, result, reduces: false, options };
        if let Some(reduce) = reduce {
            map.reduces = map.params.len() == 2 && (0..2).all(|at| map.has_results_type(at));
            if !map.reduces {
                let message =
                    "`reduce` needs two parameters of the result's type: `(a: T, b: T) -> T`";
                report.error(reduce, message);
            }
        }
        Some(map)
    }

    /// Whether the result can take the place of this parameter.
    pub fn has_results_type(&self, at: usize) -> bool {
        let spelling = |ty| bare(ty).to_token_stream().to_string();
        spelling(&self.params[at].1) == spelling(&self.result)
    }

    /// One of its kernels. `read` takes that kernel's options and item.
    pub fn kernel(
        &self,
        kernel: MapKernel,
        read: impl FnOnce(TokenStream, Item) -> Declaration,
    ) -> Declaration {
        let (Self { item, params, result, .. }, chalco) = (self, runtime());
        let target = quote!(&mut #chalco::Array<#result, 3>);
        let inputs = match kernel {
            MapKernel::Apply => {
                let operands = params.iter().map(|(name, ty)| {
                    quote!(#name: (#ty, &#chalco::Array<#ty, 3>, &#chalco::Array<#ty, 3>))
                });
                let mut out = format_ident!("out");
                while params.iter().any(|(name, _)| name.unraw() == out) {
                    out = format_ident!("{out}_");
                }
                let is_in_place = self.has_results_type(0).then(|| quote!(::core::primitive::bool));
                parse_quote!(#(#operands,)* #out: (#target, #is_in_place))
            }
            MapKernel::Fold => {
                let (x, out) = (&params[0].0, &params[1].0);
                parse_quote!(#x: &#chalco::Array<#result, 4>, #out: #target)
            }
        };
        let signature = Signature {
            inputs,
            output: ReturnType::Default,
            unsafety: None,
            ..item.signature.clone()
        };
        let (visibility, block) = (item.visibility.clone(), item.block.clone());
        let mut declaration =
            read(self.options.clone(), Item { attrs: Vec::new(), visibility, signature, block });
        declaration.attribute.options.map = Some(kernel);
        // Messages name the argument, and not its part.
        for param in &mut declaration.params {
            let Tree::Tuple(parts) = &mut param.tree else { continue };
            for part in parts {
                if let Tree::Leaf(leaf) = part {
                    leaf.name = param.name.unraw().to_string();
                }
            }
        }
        declaration
    }
}

/// The options for the kernels, and the word `reduce` if it is there.
fn options(attribute: TokenStream, report: &mut Report) -> (TokenStream, Option<Ident>) {
    let (tokens, mut kept, mut reduce) = (Vec::from_iter(attribute), TokenStream::new(), None);
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
    for option in tokens.split(is_comma) {
        match option {
            [TokenTree::Ident(key), rest @ ..] if key == "reduce" => {
                if !rest.is_empty() {
                    report.error(key, "`reduce` takes no value");
                } else if reduce.replace(key.clone()).is_some() {
                    report.error(key, "`reduce` is given twice");
                }
            }
            [TokenTree::Ident(key), ..] if REFUSED.iter().any(|refused| key == refused) => {
                report.error(key, format!("`{key}` is an option of kernels, and not of maps"));
            }
            [TokenTree::Ident(key), _, rule]
                if key == "promotion" && rule.to_string() == "\"triton\"" =>
            {
                report.error(rule, "a map's `promotion` is \"weak\" or \"numba\"");
            }
            _ => kept.extend(quote!(#(#option)*,)),
        }
    }
    (kept, reduce)
}

fn param(input: &FnArg) -> syn::Result<(Ident, Type)> {
    let FnArg::Typed(input) = input else {
        bail!(input, "a map is a free function, so it has no `self`");
    };
    if let Some(attr) = input.attrs.first() {
        bail!(attr, "a map's parameters take no attributes");
    }
    let name = match &*input.pat {
        Pat::Ident(pat) if pat.by_ref.is_none() && pat.subpat.is_none() => pat.ident.clone(),
        pat => bail!(pat, "a map's parameter needs a plain name"),
    };
    if !is_element(&input.ty) {
        bail!(
            &input.ty,
            "a map's parameter is one element, such as `f32`. The caller may pass an array for it"
        );
    }
    Ok((name, (*input.ty).clone()))
}

fn result(signature: &Signature) -> syn::Result<Type> {
    match &signature.output {
        ReturnType::Type(_, ty) if is_element(ty) => Ok((**ty).clone()),
        ReturnType::Type(_, ty) => bail!(ty, "a map returns one element, such as `f32`"),
        ReturnType::Default => bail!(&signature.ident, "a map needs a return type, as in `-> f32`"),
    }
}

fn is_element(ty: &Type) -> bool {
    matches!(bare(ty), Type::Path(_) | Type::Array(_))
}
