//! Finds a kernel's Python code: in `py! { … }`, in a raw string or in a file.

use std::path::{Path, PathBuf};

use chalco_compiler::{Body as Code, Inline, Message};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use syn::LitStr;
use syn::ext::IdentExt;

use super::tokens::{Located, locate, value_with_line_break};
use super::{Attribute, Item};
use crate::report::bail;

const FORMS: &str = "a kernel's body is `py! { … }` or one raw string; or it has none, and the \
                     attribute names a Python file: `#[gpu_kernel(file = \"…\")]`";

/// A line of a Rust file.
pub struct Location {
    /// The name that messages show.
    pub file: String,
    pub on_disk: Option<PathBuf>,
    pub line: usize,
}

/// Says where a token is. A macro asks rustc, and a tool knows which file it read.
pub type Locate<'a> = &'a dyn Fn(Span) -> Location;

#[derive(Clone)]
pub struct Body {
    pub code: Code,
    /// Those of the `#[gpu_fn]`s that it may call.
    pub(crate) helpers: Vec<Body>,
    /// Where messages point if no token of the code fits.
    anchor: Span,
    tokens: Vec<Located>,
}

impl Body {
    fn new(code: Code, anchor: Span, tokens: Vec<Located>) -> Self {
        Self { code, helpers: Vec::new(), anchor, tokens }
    }

    /// A body of ours, which has this one as a helper.
    pub(crate) fn called_by(mut self, code: Code) -> Self {
        let (anchor, mut helpers) = (self.anchor, std::mem::take(&mut self.helpers));
        helpers.push(self);
        Self { helpers, ..Self::new(code, anchor, Vec::new()) }
    }

    /// `None` if there is no source text, as in an editor, or after an error in the attribute.
    pub fn read(
        item: &Item,
        attribute: &Attribute,
        place: Locate<'_>,
    ) -> syn::Result<Option<Self>> {
        let name = &item.signature.ident;
        match (&item.block, &attribute.file, &attribute.name) {
            (None, Some(file), python_name) => {
                let name =
                    python_name.as_ref().map_or_else(|| name.unraw().to_string(), LitStr::value);
                let code = Code::File { path: file.value().into(), name };
                Ok(Some(Self::new(code, file.span(), Vec::new())))
            }
            (None, None, _) if attribute.has("file") => Ok(None),
            (None, None, _) => bail!(name, "{FORMS}"),
            (Some(_), Some(file), _) => {
                bail!(file, "a kernel from a file has no body: end it with `;`")
            }
            (Some(_), None, Some(name)) => bail!(name, "`name` picks a function of a `file`"),
            (Some(block), None, None) => Self::inline(block, name, place),
        }
    }

    fn inline(block: &TokenTree, name: &Ident, place: Locate<'_>) -> syn::Result<Option<Self>> {
        let mut tokens = flatten(block.clone().into());
        if let [TokenTree::Group(braces)] = &tokens[..] {
            tokens = flatten(braces.stream());
        }
        tokens.pop_if(|last| matches!(last, TokenTree::Punct(end) if end.as_char() == ';'));
        match &tokens[..] {
            [TokenTree::Ident(py), TokenTree::Punct(bang), TokenTree::Group(group)]
                if py == "py" && bang.as_char() == '!' =>
            {
                Self::from_tokens(py, group, name, place)
            }
            [TokenTree::Literal(raw)] if raw.to_string().starts_with('r') => {
                let text = syn::parse2::<LitStr>(tokens[0].clone().into())?.value();
                let code = inline_code(text, place(raw.span()));
                Ok(Some(Self::new(code, name.span(), Vec::new())))
            }
            _ => bail!(name, "{FORMS}"),
        }
    }

    fn from_tokens(
        py: &Ident,
        group: &Group,
        name: &Ident,
        place: Locate<'_>,
    ) -> syn::Result<Option<Self>> {
        if group.delimiter() != Delimiter::Brace {
            bail!(
                py,
                "write `py! {{ … }}` with braces, or rustfmt could change what the code means"
            );
        }
        let Some(source) = group.span().source_text() else { return Ok(None) };
        let text = source.strip_prefix('{').and_then(|text| text.strip_suffix('}'));
        let Some((text, tokens)) =
            text.and_then(|text| Some((text, locate(group.stream(), text)?)))
        else {
            bail!(
                py,
                "another macro has changed this Python code, whose line breaks and indentation \
                 are then lost. Keep `$` out of `py! {{ … }}`: pass it whole as a `tt`, and \
                 pass values through `consts(…)`"
            );
        };
        if text.split_once('\n').is_some_and(|(first, _)| !first.trim().is_empty()) {
            bail!(
                py,
                "start the code on the line after `{{`, or rustfmt could change its indentation"
            );
        }
        if let Some(string) = value_with_line_break(&tokens, text) {
            let message =
                "write `\\n` for a line break in a string, or rustfmt could change its text";
            return Err(syn::Error::new(string, message));
        }
        let indented_with = |blank| {
            let mut lines = text.lines().skip(1).filter(|line| !line.trim().is_empty());
            lines.any(|line| line[..line.len() - line.trim_start().len()].contains(blank))
        };
        if indented_with('\t') && indented_with(' ') {
            bail!(
                py,
                "indent with spaces or with tabs, not both, or rustfmt could change the nesting"
            );
        }
        let code = inline_code(text.into(), place(group.span_open()));
        Ok(Some(Self::new(code, name.span(), tokens)))
    }

    /// The first and last token that a message is about, and its text for that place.
    pub fn place(&self, message: &Message) -> ([Span; 2], String) {
        let Some(Inline { code, line, bytes, text }) = &message.inline else {
            return ([self.anchor; 2], message.full.clone());
        };
        let is_it = |body: &&Self| matches!(&body.code, Code::Inline { text, line: first, .. } if (text, first) == (code, line));
        let helper = self.helpers.iter().find(is_it);
        let Self { anchor, tokens, .. } = helper.unwrap_or(self);
        // It is about the helper as a whole.
        if helper.is_some() && bytes.end == 0 {
            return ([*anchor; 2], text.clone());
        }
        let at_tokens = || {
            let first = tokens.iter().find(|(token, _)| token.contains(&bytes.start))?;
            let last =
                tokens.iter().rfind(|(token, _)| token.start < bytes.end.max(first.0.end))?;
            Some(([first.1, last.1], text.clone()))
        };
        at_tokens().unwrap_or_else(|| ([*anchor; 2], message.full.clone()))
    }
}

/// The tokens without the invisible brackets that `macro_rules!` puts around a fragment.
fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => flatten(group.stream()),
        token => vec![token],
    };
    tokens.into_iter().flat_map(open).collect()
}

/// The code `text`, which starts at this place.
fn inline_code(text: String, Location { file, on_disk, line }: Location) -> Code {
    let on_disk = on_disk.and_then(|file| std::path::absolute(file).ok());
    let folder = on_disk.as_deref().and_then(Path::parent).map_or_else(PathBuf::new, PathBuf::from);
    Code::Inline { text, file, folder, line: line.max(1) as u32 }
}
