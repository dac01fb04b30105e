//! What the attributes of a module's structs and enums say about their layout.

use chalco_compiler::Dtype;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::format_ident;
use syn::{Attribute, Expr, Fields, ItemEnum, ItemStruct, Type, parse_quote};

use crate::Module;
use crate::element::{Scope, primitive};
use crate::report::bail;

/// A fieldless enum, which is an integer.
pub struct Enum {
    /// The integer's type.
    pub repr: Ident,
    pub dtype: Dtype,
    /// Whether the enum has no `#[repr]`, so that the macro must add it.
    pub lacks_repr: bool,
    pub variants: Vec<(Ident, i128)>,
}

/// The names among these tokens, at any depth.
pub fn words(tokens: TokenStream) -> Vec<Ident> {
    let each = |token| match token {
        TokenTree::Ident(word) => vec![word],
        TokenTree::Group(group) => words(group.stream()),
        TokenTree::Punct(_) | TokenTree::Literal(_) => Vec::new(),
    };
    tokens.into_iter().flat_map(each).collect()
}

/// The words inside each `#[name(…)]`.
pub(crate) fn listed(attrs: &[Attribute], name: &str) -> Vec<Ident> {
    let lists = attrs.iter().filter_map(|attr| attr.meta.require_list().ok());
    let named = lists.filter(|list| list.path.is_ident(name));
    named.flat_map(|list| words(list.tokens.clone())).collect()
}

/// A struct's fields, or why it is no record.
pub fn fields(item: &ItemStruct) -> Result<Vec<(Ident, Type)>, String> {
    let (name, repr) = (&item.ident, listed(&item.attrs, "repr"));
    if let Some(word) = repr.iter().find(|word| *word != "C") {
        return Err(format!("a kernel can't take `{name}`, which is `#[repr({word})]`"));
    }
    let Fields::Named(fields) = &item.fields else {
        return Err(format!("a kernel can't take `{name}`, whose fields have no names"));
    };
    if repr.is_empty() {
        return Err(format!("a kernel can take `{name}` only if it is `#[repr(C)]`"));
    }
    Ok(fields.named.iter().filter_map(|it| Some((it.ident.clone()?, it.ty.clone()))).collect())
}

impl Enum {
    pub fn read(item: &ItemEnum, module: &Module) -> syn::Result<Self> {
        let name = &item.ident;
        if item.variants.is_empty() || !item.generics.params.is_empty() {
            bail!(name, "a kernel's enum needs variants, and no generics");
        }
        let written = listed(&item.attrs, "repr");
        let given = match &written[..] {
            [] => None,
            [only] if only == "C" => Some(format_ident!("i32")),
            [only] if primitive(&only.to_string()).is_some() => Some(only.clone()),
            [.., last] => {
                bail!(last, "a kernel's enum has one integer as its `repr`, such as `u8`")
            }
        };
        let discriminant: Type = match &written[..] {
            [only] if only != "C" => parse_quote!(#only),
            _ => parse_quote!(isize),
        };
        let mut variants: Vec<(Ident, i128)> = Vec::new();
        for variant in &item.variants {
            if !matches!(variant.fields, Fields::Unit) {
                bail!(variant, "a kernel can't take `{name}`, since this variant has fields");
            }
            let value = match &variant.discriminant {
                Some((_, expr)) => module.once(name, || {
                    let value = Scope::new(module).evaluate(expr, Some(&discriminant))?.integer();
                    value.ok_or_else(|| syn::Error::new_spanned(expr, "expected an integer"))
                })?,
                None => variants.last().map_or(0, |(_, before)| before + 1),
            };
            variants.push((variant.ident.clone(), value));
        }
        let lacks_repr = given.is_none();
        let repr = given.unwrap_or_else(|| format_ident!("{}", smallest(item, &variants)));
        let (_, dtype) = primitive(&repr.to_string()).expect("it is an integer");
        Ok(Self { repr, dtype, lacks_repr, variants })
    }

    /// The variant that zeroed memory holds.
    pub fn zero(&self) -> Option<&Ident> {
        self.variants.iter().find(|(_, value)| *value == 0).map(|(name, _)| name)
    }
}

/// The integer that rustc would choose, unless a discriminant needs to stay an `isize`.
fn smallest(item: &ItemEnum, variants: &[(Ident, i128)]) -> &'static str {
    fn is_literal(expr: &Expr) -> bool {
        match expr {
            Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => is_literal(expr),
            Expr::Lit(syn::ExprLit { lit, .. }) => lit.suffix().is_empty(),
            _ => false,
        }
    }
    let mut written = item.variants.iter().filter_map(|variant| variant.discriminant.as_ref());
    let is_free = written.all(|(_, expr)| is_literal(expr));
    let holds = |name: &&str| {
        let range = crate::constant::range(name);
        is_free && variants.iter().all(|(_, value)| range.contains(value))
    };
    ["u8", "i8", "u16", "i16", "u32", "i32"].into_iter().find(holds).unwrap_or("isize")
}
