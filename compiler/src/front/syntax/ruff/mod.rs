//! Parses with Ruff's parser, which no other module sees, and converts its tree to ours.

mod expression;
mod statement;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as py};
use ruff_python_parser::{Mode, ParseError, ParseErrorType, ParseOptions, parse_unchecked};
use ruff_text_size::Ranged;

use super::ast::{Expr, Name, Stmt};
use crate::diagnostic::{Category, Diagnostic};
use crate::limits;
use crate::source::{FileId, Sources, Span};

type Parsed<T> = Result<T, Vec<Diagnostic>>;

/// Makes an indented body a block, so that its text needs no change.
const BLOCK_HEADER: &str = "if 1:\n";

/// Parses a whole file.
pub(crate) fn parse_module(sources: &Sources, file: FileId) -> Parsed<Vec<Stmt>> {
    let mut converter = Converter::new(sources, file, "");
    let body = converter.parse(Mode::Module)?.module().map(|module| converter.block(&module.body));
    converter.finish(body)
}

/// Parses statements that may all be indented.
pub(crate) fn parse_body(sources: &Sources, file: FileId) -> Parsed<Vec<Stmt>> {
    let is_code = |line: &&str| !matches!(line.trim_start().chars().next(), None | Some('#'));
    let first = sources.file(file).text.lines().find(is_code);
    if !first.is_some_and(|line| line.starts_with([' ', '\t'])) {
        return parse_module(sources, file);
    }
    let mut converter = Converter::new(sources, file, BLOCK_HEADER);
    let module = converter.parse(Mode::Module)?.module();
    let body = module.and_then(|module| {
        let block = module.body.first()?.as_if_stmt()?;
        let clause = block.elif_else_clauses.first().map(Ranged::range);
        if let Some(outside) = clause.or(module.body.get(1).map(Ranged::range)) {
            converter.error(&outside, "this line is indented less than the body's first line");
        }
        Some(converter.block(&block.body))
    });
    converter.finish(body)
}

/// Parses a text that is one expression.
pub(crate) fn parse_expression(sources: &Sources, file: FileId) -> Parsed<Expr> {
    let mut converter = Converter::new(sources, file, "");
    let parsed = converter.parse(Mode::Expression)?.expression();
    let expr = parsed.map(|parsed| converter.expression(&parsed.body));
    converter.finish(expr)
}

struct Converter<'a> {
    file: FileId,
    text: &'a str,
    /// What the parser sees before `text`.
    header: &'static str,
    depth: usize,
    /// The innermost class around the code.
    class: Option<Name>,
    /// What the innermost function has annotated, unless a class is nearer.
    annotated: Option<Vec<Name>>,
    errors: Vec<Diagnostic>,
}

impl<'a> Converter<'a> {
    fn new(sources: &'a Sources, file: FileId, header: &'static str) -> Self {
        Self {
            file,
            text: &sources.file(file).text,
            header,
            depth: 0,
            class: None,
            annotated: None,
            errors: Vec::new(),
        }
    }

    fn parse(&mut self, mode: Mode) -> Parsed<py::Mod> {
        let start = Span { file: self.file, start: 0, end: 0 };
        if self.text.len() > limits::SOURCE_BYTES {
            let limit = limits::SOURCE_BYTES >> 20;
            let message = format!("this code is longer than the limit of {limit} MiB");
            return Err(vec![Diagnostic::at(start, message).because(Category::TooLarge)]);
        }
        let text = [self.header, self.text].concat();
        // The parser counts some levels twice, so the exact limit is left to the conversion.
        let options = ParseOptions::from(mode).with_max_recursion_depth(4 * limits::NESTING as u16);
        let parsed = parse_unchecked(&text, options);
        let is_too_deep = |it: &&ParseError| it.error == ParseErrorType::RecursionLimitExceeded;
        if let Some(error) = parsed.errors().iter().find(is_too_deep) {
            return Err(vec![
                Diagnostic::at(self.span(&error.location), too_deep()).because(Category::TooLarge),
            ]);
        }
        for error in parsed.errors() {
            if let ParseErrorType::DuplicateKeywordArgumentError(name) = &error.error {
                self.error(&error.location, format!("the argument `{name}` is given twice"));
                continue;
            }
            let cause = error.error.to_string();
            let cause: String = cause.chars().map(visible).collect();
            let mut letters = cause.chars();
            let first = letters.next().unwrap_or_default().to_ascii_lowercase();
            self.report(
                &error.location,
                Category::Syntax,
                format!("invalid syntax: {first}{}", letters.as_str()),
            );
        }
        self.finish(Some(parsed.into_syntax()))
    }

    fn finish<T>(&mut self, result: Option<T>) -> Parsed<T> {
        let start = Span { file: self.file, start: 0, end: 0 };
        match result {
            _ if !self.errors.is_empty() => Err(std::mem::take(&mut self.errors)),
            Some(result) => Ok(result),
            None => Err(vec![Diagnostic::at(start, "invalid syntax").because(Category::Syntax)]),
        }
    }

    fn error(&mut self, node: &impl Ranged, message: impl Into<String>) {
        self.report(node, Category::Other, message.into());
    }

    /// Keeps the first error of a line, as the others mostly follow from it.
    fn report(&mut self, node: &impl Ranged, category: Category, message: String) {
        if self.errors.len() > limits::SYNTAX_ERRORS {
            return;
        }
        let span = self.span(node);
        let previous = self.errors.last().and_then(|error| error.span);
        let follows = previous.is_some_and(|previous| {
            let (from, to) = (previous.start.min(span.start), previous.start.max(span.start));
            !self.text.as_bytes()[from as usize..to as usize].contains(&b'\n')
        });
        let limit = limits::SYNTAX_ERRORS;
        if !follows {
            let last = || format!("the rest is past the limit of {limit} syntax errors");
            self.errors.push(if self.errors.len() < limit {
                Diagnostic::at(span, message).because(category)
            } else {
                Diagnostic::at(span, last())
            });
        }
    }

    /// Within a class `A`, Python reads `__name` as `_A__name`.
    fn private(&self, name: &str) -> Name {
        match self.class.as_ref().map(|class| class.trim_start_matches('_')) {
            Some(class) if !class.is_empty() && name.starts_with("__") && !name.ends_with("__") => {
                format!("_{class}{name}").into()
            }
            _ => name.into(),
        }
    }

    fn span(&self, node: &impl Ranged) -> Span {
        let place = |at: u32| at.saturating_sub(self.header.len() as u32);
        Span { file: self.file, start: place(node.start().into()), end: place(node.end().into()) }
    }

    /// Converts one level deeper, unless that is past the limit.
    fn nested<T>(&mut self, node: &impl Ranged, convert: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == limits::NESTING {
            if self.errors.is_empty() {
                self.report(node, Category::TooLarge, too_deep());
            }
            return None;
        }
        self.depth += 1;
        let result = convert(self);
        self.depth -= 1;
        Some(result)
    }
}

/// Code pasted from a web page or a terminal has characters that look like a space, or nothing.
fn visible(letter: char) -> String {
    let is_invisible =
        letter.is_control() || letter.is_whitespace() || letter.escape_debug().len() > 2;
    if is_invisible && letter != ' ' {
        format!("U+{:04X}, an invisible character", u32::from(letter))
    } else {
        letter.into()
    }
}

fn too_deep() -> String {
    format!("this code is nested more deeply than the limit of {} levels", limits::NESTING)
}

/// The outermost expressions in a construct that our tree has no form for, and the names that its
/// patterns capture.
#[derive(Default)]
struct Parts<'a> {
    exprs: Vec<&'a py::Expr>,
    captured: Vec<&'a py::Identifier>,
}

impl<'a> Visitor<'a> for Parts<'a> {
    fn visit_expr(&mut self, expr: &'a py::Expr) {
        self.exprs.push(expr);
    }

    fn visit_pattern(&mut self, pattern: &'a py::Pattern) {
        self.captured.extend(match pattern {
            py::Pattern::MatchAs(pattern) => pattern.name.as_ref(),
            py::Pattern::MatchStar(pattern) => pattern.name.as_ref(),
            py::Pattern::MatchMapping(pattern) => pattern.rest.as_ref(),
            _ => None,
        });
        visitor::walk_pattern(self, pattern);
    }
}

fn name(identifier: &py::Identifier) -> Name {
    identifier.as_str().into()
}
