//! Finds the tokens of a `py!` body in its source text.
//!
//! Under another macro the two can differ, and the text is then not the code that was meant.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::Expr;

/// A token, and its bytes in the text.
pub type Located = (Range<usize>, Span);

/// Where each token is, or `None` if `text` is not these tokens.
pub fn locate(tokens: TokenStream, text: &str) -> Option<Vec<Located>> {
    let mut cursor = Cursor { text, rest: text, found: Vec::new() };
    cursor.stream(tokens)?;
    skip_blanks(cursor.rest).is_empty().then_some(cursor.found)
}

/// The first string that has a line break and is not a statement of its own, as a docstring is.
pub fn value_with_line_break(tokens: &[Located], text: &str) -> Option<Span> {
    let mut depth = 0;
    tokens.iter().find_map(|(bytes, span)| {
        let token = &text[bytes.clone()];
        depth += i32::from(matches!(token, "(" | "[" | "{"))
            - i32::from(matches!(token, ")" | "]" | "}"));
        // Rust reads triple quotes as a string between two empty ones.
        let around = [text[..bytes.start].rsplit('\n').next(), text[bytes.end..].lines().next()];
        let stands_alone =
            depth == 0 && around.map(|rest| rest.map(str::trim)) == [Some("\"\""); 2];
        (token.contains('\n') && !stands_alone).then_some(*span)
    })
}

/// Puts real brackets around each operation that `macro_rules!` has put in. rustc ignores the
/// invisible ones that a macro gives back, which would change what `$sum * 2` means.
pub fn with_visible_brackets(tokens: TokenStream) -> TokenStream {
    fn has_invisible(token: &TokenTree) -> bool {
        matches!(token, TokenTree::Group(group)
            if group.delimiter() == Delimiter::None || group.stream().into_iter().any(|it| has_invisible(&it)))
    }
    let each = tokens.into_iter().map(|token| match &token {
        TokenTree::Group(group) if has_invisible(&token) => {
            let inside = with_visible_brackets(group.stream());
            let is_operation = group.delimiter() == Delimiter::None
                && matches!(
                    syn::parse2(group.stream()),
                    Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Unary(_) | Expr::Range(_))
                );
            if is_operation {
                return Group::new(Delimiter::Parenthesis, inside).into();
            }
            let mut same = Group::new(group.delimiter(), inside);
            same.set_span(group.span());
            same.into()
        }
        _ => token,
    });
    each.collect()
}

struct Cursor<'a> {
    text: &'a str,
    rest: &'a str,
    found: Vec<Located>,
}

impl Cursor<'_> {
    fn stream(&mut self, tokens: TokenStream) -> Option<()> {
        for token in tokens {
            let source = token.span().source_text().unwrap_or_default();
            if source.starts_with("//") || source.starts_with("/*") {
                // rustc has made an attribute of what looked like a doc comment.
                continue;
            }
            match token {
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Parenthesis => ("(", ")"),
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::None => ("", ""),
                    };
                    self.expect(open, group.span_open())?;
                    self.stream(group.stream())?;
                    self.expect(close, group.span_close())?;
                }
                // rustc normalises the Unicode of a name.
                TokenTree::Ident(name) if !source.is_ascii() => {
                    self.expect(&source, name.span())?
                }
                token => self.expect(&token.to_string(), token.span())?,
            }
        }
        Some(())
    }

    fn expect(&mut self, token: &str, span: Span) -> Option<()> {
        self.rest = skip_blanks(self.rest).strip_prefix(token)?;
        let end = self.text.len() - self.rest.len();
        self.found.push((end - token.len()..end, span));
        Some(())
    }
}

/// Skips white space and what Rust takes for comments.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        if text.starts_with("//") {
            text = text.trim_start_matches(|c| c != '\n');
        } else if text.starts_with("/*") {
            text = skip_block_comment(text);
        } else {
            return text;
        }
    }
}

fn skip_block_comment(text: &str) -> &str {
    let (mut depth, mut at) = (0, 0);
    while let Some(pair) = text.as_bytes().get(at..at + 2) {
        let change = i32::from(pair == b"/*") - i32::from(pair == b"*/");
        depth += change;
        at += if change == 0 { 1 } else { 2 };
        if depth == 0 {
            return &text[at..];
        }
    }
    ""
}
