//! Reads Rust declarations, from the command line or a file, with the macro's own code.

use std::collections::BTreeSet;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use chalco_compiler::Request;
use chalco_declaration::{Attribute, Item, Location, Member, Module, Report, Role};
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

/// A kernel, a map or a `#[gpu_fn]` of a Rust file.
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
/// A signature with a result is a map's.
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
    let mut item: Item = syn::parse2(quote!(fn #function #parameters;)).map_err(|error| {
        let help = "help: write it like this: --signature '(n: i64, x: &mut [f32])'";
        misused(vec![format!("{}\n{help}", texts.render(&error))])
    })?;
    let attribute = quote!(file = #file, name = #name, #options);
    let (role, path_of_attribute) = if matches!(item.signature.output, syn::ReturnType::Default) {
        item.signature.unsafety = Some(Default::default());
        (Role::Kernel, syn::parse_quote!(gpu_kernel))
    } else {
        (Role::Map, syn::parse_quote!(gpu_map))
    };
    let member = Member { role, path: path_of_attribute, attribute, item };
    texts.instances(&Module::default(), &member, path, Path::new(".")).map_err(misused)
}

/// Each kernel in the text of a Rust file, but for those that a macro declares.
pub fn from_rust(path: &Path, text: &str, root: &Path) -> Result<Vec<Found>> {
    let mut texts = Texts::default();
    // As rustc does.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let tokens = texts.tokens(&path.display().to_string(), &text);
    let tokens = tokens.map_err(|message| Failure::Stopped(Status::Failed, vec![message]))?;
    let mut found = Vec::new();
    texts.find(tokens, path, root, &mut found)?;
    found.sort_by_key(|it| it.line);
    Ok(found)
}

fn ends_an_item(token: &TokenTree) -> bool {
    match token {
        TokenTree::Punct(end) => end.as_char() == ';',
        TokenTree::Group(body) => body.delimiter() == Delimiter::Brace,
        _ => false,
    }
}

/// The last name and the arguments, if this is the inside of an attribute.
fn attribute_parts(inside: TokenStream) -> Option<(syn::Path, TokenStream)> {
    match &inside.into_iter().collect::<Vec<_>>()[..] {
        [.., TokenTree::Ident(name)] => Some((name.clone().into(), TokenStream::new())),
        [.., TokenTree::Ident(name), TokenTree::Group(list)] => {
            Some((name.clone().into(), list.stream()))
        }
        _ => None,
    }
}

fn location(path: &Path, span: Span) -> Location {
    Location {
        file: path.display().to_string(),
        on_disk: Some(path.into()),
        line: span.start().line,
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

    fn find(
        &self,
        tokens: TokenStream,
        file: &Path,
        root: &Path,
        all: &mut Vec<Found>,
    ) -> Result<()> {
        let found = |module: &Module, member: &Member| Found {
            name: member.item.signature.ident.unraw().to_string(),
            line: member.item.signature.ident.span().start().line as u32,
            instances: self.instances(module, member, file, root),
        };
        let (tokens, mut next): (Vec<_>, _) = (tokens.into_iter().collect(), 0);
        while let Some(token) = tokens.get(next) {
            let (before, rest) = (&tokens[..next], &tokens[next + 1..]);
            let length = || rest.iter().position(ends_an_item).map_or(0, |last| last + 1);
            let item = || TokenStream::from_iter(rest[..length()].iter().cloned());
            match (before, token) {
                ([.., TokenTree::Ident(name), _, _], _) if name == "macro_rules" => {}
                ([.., TokenTree::Punct(hash)], TokenTree::Group(group))
                    if hash.as_char() == '#'
                        && let Some((path, attribute)) = attribute_parts(group.stream()) =>
                {
                    if let Some(role) = Role::of(&path)
                        && let Ok(item) = syn::parse2::<Item>(item())
                    {
                        all.push(found(
                            &Module::default(),
                            &Member { role, path, attribute, item },
                        ));
                    } else if path.is_ident("gpu_module") {
                        let module = self.module(attribute, item(), file)?;
                        all.extend(module.members.iter().map(|member| found(&module, member)));
                        let others = module.others.iter().map(|(tokens, _)| tokens.clone());
                        self.find(others.collect(), file, root, all)?;
                        next += length();
                    }
                }
                (_, TokenTree::Group(group)) => self.find(group.stream(), file, root, all)?,
                _ => {}
            }
            next += 1;
        }
        Ok(())
    }

    fn module(&self, attribute: TokenStream, item: TokenStream, file: &Path) -> Result<Module> {
        let mut report = Report::default();
        let module = Module::read(attribute, item, &|span| location(file, span), &mut report);
        let errors = Vec::from_iter(report.errors().iter().map(|error| self.render(error)));
        module.filter(|_| errors.is_empty()).ok_or(Failure::Stopped(Status::Failed, errors))
    }

    fn instances(
        &self,
        module: &Module,
        Member { role, attribute, item, .. }: &Member,
        path: &Path,
        root: &Path,
    ) -> std::result::Result<Vec<Instance>, Vec<String>> {
        let (locate, mut report) = (|span| location(path, span), Report::default());
        let declaration = role.read(module, attribute.clone(), item.clone(), &locate, &mut report);
        if report.has_errors() {
            return Err(report.errors().iter().map(|error| self.render(error)).collect());
        }
        let Some((declaration, body)) =
            declaration.as_ref().and_then(|it| Some((it, it.body.as_ref()?)))
        else {
            let name = &item.signature.ident;
            let error = syn::Error::new(name.span(), format!("a helper of `{name}` has errors"));
            return Err(vec![self.render(&error)]);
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
