//! Reads Rust declarations, from the command line or a file, with the macro's own code.

use std::collections::BTreeSet;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use chalco_compiler::Request;
use chalco_declaration::{Attribute, Declaration, Item, Location, Report};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use crate::output::{Failure, Result, Status, misuse};

/// One combination of a kernel's generic values.
pub struct Instance {
    /// Such as `T = f32`. It is empty if there are no generics.
    pub label: String,
    pub request: Request,
}

/// A `#[gpu_kernel]` item of a Rust file.
pub struct Found {
    pub name: String,
    pub line: u32,
    /// Or what is wrong with the declaration.
    pub instances: std::result::Result<Vec<Instance>, Vec<String>>,
}

/// The texts that tokens were made from.
#[derive(Default)]
struct Texts(Vec<Text>);

struct Text {
    name: String,
    content: String,
    /// What its spans call their file.
    id: Option<String>,
}

/// The instances of the function `name` of a Python module, as `--signature` and `--options` give it.
pub fn from_arguments(
    path: &Path,
    name: &str,
    signature: Option<&str>,
    options: Option<&str>,
) -> Result<Vec<Instance>> {
    let misused = |messages| Failure::Stopped(Status::Misused, messages);
    let file = path.to_str().ok_or_else(|| misuse(format!("{} is not UTF-8", path.display())))?;
    let mut texts = Texts::default();
    let mut read = |name, text| texts.tokens(name, text).map_err(|message| misused(vec![message]));
    let options = read("--options", options.unwrap_or_default())?;
    let parameters = match signature {
        Some(text) if text.trim_start().starts_with(['(', '<']) => read("--signature", text)?,
        Some(text) => read("--signature", text).map(|bare| quote!((#bare)))?,
        // Inference replaces these, which only give `same(…)` something to name.
        None => {
            let given =
                Attribute::read(options.clone(), &Default::default(), &mut Report::default());
            let named: BTreeSet<_> = given.same.into_iter().map(|(_, target)| target).collect();
            quote!((#(#named: &mut [u8]),*))
        }
    };

    let function = format_ident!("{}", crate::rust_types::function_name(name));
    let item = syn::parse2(quote!(unsafe fn #function #parameters;)).map_err(|error| {
        let help = "help: write it like this: --signature '(n: i64, x: &mut [f32])'";
        misused(vec![format!("{}\n{help}", texts.render(&error))])
    })?;
    let attribute = quote!(file = #file, name = #name, #options);
    texts.instances(attribute, item, path, Path::new(".")).map_err(misused)
}

/// Each kernel in the text of a Rust file, but for those that a macro declares.
pub fn from_rust(path: &Path, text: &str, root: &Path) -> Result<Vec<Found>> {
    let mut texts = Texts::default();
    // As rustc does.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let tokens = texts.tokens(&path.display().to_string(), &text);
    let mut items = Vec::new();
    find_items(
        tokens.map_err(|message| Failure::Stopped(Status::Failed, vec![message]))?,
        &mut items,
    );
    let found = |(attribute, item): (_, Item)| Found {
        name: item.signature.ident.unraw().to_string(),
        line: item.signature.ident.span().start().line as u32,
        instances: texts.instances(attribute, item, path, root),
    };
    Ok(items.into_iter().map(found).collect())
}

fn find_items(tokens: TokenStream, found: &mut Vec<(TokenStream, Item)>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        match (&tokens[..at], token) {
            ([.., TokenTree::Ident(name), _, _], _) if name == "macro_rules" => {}
            ([.., TokenTree::Punct(hash)], TokenTree::Group(group))
                if hash.as_char() == '#'
                    && let Some(attribute) = kernel_attribute(group.stream()) =>
            {
                let rest = &tokens[at + 1..];
                let end = rest.iter().position(ends_an_item).map_or(0, |last| last + 1);
                let item = syn::parse2(rest[..end].iter().cloned().collect());
                found.extend(item.map(|item| (attribute, item)));
            }
            (_, TokenTree::Group(group)) => find_items(group.stream(), found),
            _ => {}
        }
    }
}

fn ends_an_item(token: &TokenTree) -> bool {
    match token {
        TokenTree::Punct(end) => end.as_char() == ';',
        TokenTree::Group(body) => body.delimiter() == Delimiter::Brace,
        _ => false,
    }
}

/// The arguments, if this is the inside of `#[gpu_kernel(…)]`.
fn kernel_attribute(inside: TokenStream) -> Option<TokenStream> {
    match &inside.into_iter().collect::<Vec<_>>()[..] {
        [.., TokenTree::Ident(name)] if name == "gpu_kernel" => Some(TokenStream::new()),
        [.., TokenTree::Ident(name), TokenTree::Group(list)] if name == "gpu_kernel" => {
            Some(list.stream())
        }
        _ => None,
    }
}

impl Texts {
    fn tokens(&mut self, name: &str, content: &str) -> std::result::Result<TokenStream, String> {
        let tokens = content.parse::<TokenStream>();
        let first = match &tokens {
            Ok(tokens) => tokens.clone().into_iter().next().map(|token| token.span()),
            Err(error) => Some(error.span()),
        };
        self.0.push(Text {
            name: name.into(),
            content: content.into(),
            id: first.map(|it| it.file()),
        });
        let message = "Rust can't read this: look for an unpaired bracket or quote. If `py!` has \
                       Python such as `x[i // 2]` or `'text'`, make that body a raw string";
        tokens.map_err(|error| self.render(&syn::Error::new(error.span(), message)))
    }

    fn instances(
        &self,
        attribute: TokenStream,
        item: Item,
        path: &Path,
        root: &Path,
    ) -> std::result::Result<Vec<Instance>, Vec<String>> {
        let locate = |span: Span| Location {
            file: path.display().to_string(),
            on_disk: Some(path.into()),
            line: span.start().line,
        };
        let mut report = Report::default();
        let declaration = Declaration::read(attribute, item, &locate, &mut report);
        let Some(body) = declaration.body.as_ref().filter(|_| !report.has_errors()) else {
            return Err(report.errors().iter().map(|error| self.render(error)).collect());
        };
        let instances = declaration.instances.iter().map(|instance| Instance {
            label: instance.to_string(),
            request: declaration.request(body, instance, root),
        });
        Ok(instances.collect())
    }

    fn render(&self, error: &syn::Error) -> String {
        let span = error.span();
        let text = self.0.iter().find(|text| text.id == Some(span.file()));
        // A token that we made is at the very start of no text.
        let snippet = text.filter(|_| span.source_text().is_some()).map(|text| {
            let place = AnnotationKind::Primary.span(span.byte_range());
            Snippet::source(&text.content).path(&text.name).annotation(place)
        });
        let title = Level::ERROR.no_name().secondary_title(error.to_string());
        Renderer::plain().render(&[Group::with_title(title).elements(snippet)])
    }
}
