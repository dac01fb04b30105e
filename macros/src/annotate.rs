//! The `#[annotate]` attribute, which puts a function's body in a range.

use chalco_declaration::{Item, Report, bail, runtime};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, ItemFn, LitStr, Stmt, Token, parse_quote};

use crate::write::local;

const OPTIONS: [&str; 5] = ["name", "domain", "category", "color", "payload"];
const NOT_ON_KERNELS: &str = "a kernel can't be annotated: each launch already has a range with the \
                              kernel's name. For more, annotate the function that launches it";

/// The value of each of [`OPTIONS`].
type Values = [Option<Expr>; OPTIONS.len()];

/// After an error the item stays as it is, so that its callers still compile.
pub fn expand(attribute: TokenStream, item: TokenStream) -> TokenStream {
    annotated(attribute, item.clone()).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #item)
    })
}

/// Whether this is the attribute called `name`, by any path.
fn is_attribute(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

/// Takes the attribute off a kernel that has it below `#[gpu_kernel]`.
pub fn refuse_on_kernel(item: &mut Item, report: &mut Report) {
    for attribute in item.attrs.extract_if(.., |it| is_attribute(it, "annotate")) {
        report.error(attribute, NOT_ON_KERNELS);
    }
}

fn annotated(attribute: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let refuse = |message| Err(syn::Error::new(Span::call_site(), message));
    let is_kernel = |item: Item| item.attrs.iter().any(|it| is_attribute(it, "gpu_kernel"));
    if syn::parse2(item.clone()).is_ok_and(is_kernel) {
        return refuse(NOT_ON_KERNELS);
    }
    let Ok(mut function) = syn::parse2::<ItemFn>(item) else {
        return refuse("`#[annotate]` goes on a function with a body");
    };
    if let Some(token) = function.sig.constness {
        bail!(token, "a `const fn` can't be annotated");
    }
    let [name, domain, category, color, payload] = options.parse2(attribute)?;

    let (chalco, range) = (runtime(), local("_range"));
    let own_name = function.sig.ident.unraw().to_string();
    let name = name.map_or_else(|| quote!(#own_name), Expr::into_token_stream);
    let domain = domain.unwrap_or_else(|| parse_quote!(#chalco::profile::Domain::global()));
    let [category, color, payload] = [category, color, payload].map(Option::into_iter);
    // A task may be set aside or moved at each `await`, so its range can't be a thread's.
    let open = if function.sig.asyncness.is_some() { quote!(start) } else { quote!(range) };
    let statement = parse_quote! {
        let #range = #chalco::profile::Domain::#open(
            &#domain,
            #chalco::profile::Label::new({
                static __CHALCO_NAME: #chalco::profile::RegisteredString =
                    #chalco::profile::RegisteredString::new(#name);
                &__CHALCO_NAME
            })
            #(.category(&#category))* #(.color(#color))* #(.payload(#payload))*,
        );
    };
    // Clippy objects to an item after a statement.
    let body = &mut function.block.stmts;
    body.insert(body.iter().take_while(|it| matches!(it, Stmt::Item(_))).count(), statement);
    Ok(function.into_token_stream())
}

/// Reads `option = value` pairs. A string on its own is the name.
fn options(input: ParseStream<'_>) -> syn::Result<Values> {
    let mut values = Values::default();
    while !input.is_empty() {
        let option =
            if input.peek(LitStr) { Ident::new("name", input.span()) } else { input.parse()? };
        let Some(index) = OPTIONS.iter().position(|known| option == known) else {
            bail!(&option, "`#[annotate]` has no option `{option}`: it has {}", OPTIONS.join(", "));
        };
        if values[index].is_some() {
            bail!(&option, "`{option}` is given twice");
        }
        if index > 0 || !input.peek(LitStr) {
            input.parse::<Token![=]>()?;
        }
        values[index] = Some(input.parse()?);
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(values)
}
