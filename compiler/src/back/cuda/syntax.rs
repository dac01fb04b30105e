//! C++ expressions and statements, and their layout.

use std::fmt::{self, Display, Formatter, Write};

use crate::ir::{Const, Type};

/// How loosely an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Primary,
    Unary,
    Product,
    Sum,
    Comparison,
    /// Shifts too. Their operands get brackets even where C++ needs none.
    Bitwise,
    And,
    Or,
    Choice,
}

#[derive(Clone, PartialEq)]
pub(super) struct Expr {
    pub text: String,
    level: Level,
    /// A better way to negate it than `!`.
    opposite: Option<Box<Expr>>,
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Expr {
    fn new(level: Level, text: String) -> Self {
        Self { text, level, opposite: None }
    }

    pub fn primary(text: impl Into<String>) -> Self {
        Self::new(Level::Primary, text.into())
    }

    pub fn call(function: &str, args: &[Self]) -> Self {
        let args: Vec<_> = args.iter().map(|arg| arg.text.as_str()).collect();
        Self::primary(format!("{function}({})", args.join(", ")))
    }

    /// A constant of exactly its type, so that overloads and templates choose rightly.
    pub fn literal(constant: Const) -> Self {
        let Const { bits, ty } = constant;
        let text = match ty {
            Type::F32 if !constant.float().is_finite() => format!("__uint_as_float({bits:#x}u)"),
            Type::F64 if !constant.float().is_finite() => {
                format!("__longlong_as_double({bits:#x}ull)")
            }
            Type::I32 | Type::I64 if constant.int() == ty.bounds().0 => {
                format!("({} - 1)", Self::literal(Const::from_bits(ty, bits + 1)))
            }
            Type::I8 | Type::I16 | Type::U8 | Type::U16 => format!("{}({constant})", type_name(ty)),
            Type::U32 if bits > 0xffff => format!("{bits:#x}u"),
            Type::U64 if bits > 0xffff => format!("{bits:#x}ull"),
            Type::Bool | Type::I32 | Type::F64 => constant.to_string(),
            Type::I64 => format!("{constant}ll"),
            Type::U32 => format!("{constant}u"),
            Type::U64 => format!("{constant}ull"),
            Type::F32 => format!("{constant}f"),
        };
        Self::new(if text.starts_with('-') { Level::Unary } else { Level::Primary }, text)
    }

    /// The text, in brackets if it binds more loosely than `level`.
    pub fn within(&self, level: Level) -> String {
        if self.level > level { format!("({})", self.text) } else { self.text.clone() }
    }

    pub fn unary(&self, operator: &str) -> Self {
        Self::new(Level::Unary, format!("{operator}{}", self.within(Level::Primary)))
    }

    pub fn binary(&self, operator: &str, right: &Self) -> Self {
        use Level::*;
        let (level, left_limit, right_limit) = match operator {
            "*" | "/" | "%" => (Product, Product, Unary),
            "+" | "-" => (Sum, Sum, Product),
            "==" | "!=" | "<" | "<=" | ">" | ">=" => (Comparison, Sum, Sum),
            "&&" => (And, And, And),
            "||" => (Or, Comparison, Comparison),
            _ => (Bitwise, Unary, Unary),
        };
        let (left, right) = (self.within(left_limit), right.within(right_limit));
        Self::new(level, format!("{left} {operator} {right}"))
    }

    pub fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        let [test, then, otherwise] = [self, then, otherwise].map(|part| part.within(Level::Or));
        Self::new(Level::Choice, format!("{test} ? {then} : {otherwise}"))
    }

    pub fn cast(self, ty: Type) -> Self {
        Self::call(type_name(ty), &[self])
    }

    pub fn with_opposite(self, opposite: Self) -> Self {
        Self { opposite: Some(Box::new(opposite)), ..self }
    }

    pub fn negated(mut self) -> Self {
        let opposite = self.opposite.take().map_or_else(|| self.unary("!"), |opposite| *opposite);
        opposite.with_opposite(self)
    }
}

pub(super) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::I32 => "int",
        Type::F32 => "float",
        Type::F64 => "double",
        Type::I8 | Type::I16 | Type::I64 | Type::U8 | Type::U16 | Type::U32 | Type::U64 => {
            ty.name()
        }
        Type::Bool => "bool",
    }
}

/// A statement.
#[derive(PartialEq)]
pub(super) enum Node {
    Line(String),
    Break,
    If(Expr, Vec<Node>, Vec<Node>),
    /// Statements in braces, after a head that may be empty.
    Scope(String, Vec<Node>),
}

pub(super) fn render(nodes: &[Node], depth: usize, out: &mut String) {
    let indent = "    ".repeat(depth);
    for node in nodes {
        out.push_str(&indent);
        render_node(node, depth, out);
        out.push('\n');
    }
}

fn render_node(node: &Node, depth: usize, out: &mut String) {
    match node {
        Node::Line(line) => out.push_str(line),
        Node::Break => out.push_str("break;"),
        Node::If(condition, then, otherwise) => {
            let _ = write!(out, "if ({condition}) ");
            if let ([only @ (Node::Line(_) | Node::Break)], []) = (&then[..], &otherwise[..]) {
                return render_node(only, depth, out);
            }
            render_braces(then, depth, out);
            if let [nested @ Node::If(..)] = &otherwise[..] {
                out.push_str(" else ");
                render_node(nested, depth, out);
            } else if !otherwise.is_empty() {
                out.push_str(" else ");
                render_braces(otherwise, depth, out);
            }
        }
        Node::Scope(head, body) => {
            out.push_str(head);
            render_braces(body, depth, out);
        }
    }
}

fn render_braces(nodes: &[Node], depth: usize, out: &mut String) {
    out.push_str("{\n");
    render(nodes, depth + 1, out);
    let _ = write!(out, "{}}}", "    ".repeat(depth));
}

/// The words of `code` outside its comments.
pub(super) fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    let lines = code.lines().filter_map(|line| line.split("//").next());
    lines.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
}

/// `text` as it can stand in a `//` comment, where a backslash could take in the next line.
pub(super) fn comment(text: &str) -> String {
    let plain = |c| match c {
        '\\' => '/',
        ' '..='~' => c,
        _ => '?',
    };
    text.chars().map(plain).collect()
}

/// `text` as the inside of a string literal that holds no `//` and no trigraph.
pub(super) fn escape(text: &str) -> String {
    let mut out = String::new();
    for byte in text.bytes() {
        let _ = match byte {
            b'\n' => write!(out, "\\n"),
            b'"' | b'\\' | b'?' => write!(out, "\\{}", char::from(byte)),
            b' '..=b'~' if !(byte == b'/' && out.ends_with('/')) => out.write_char(byte.into()),
            _ => write!(out, "\\{byte:03o}"),
        };
    }
    out
}
