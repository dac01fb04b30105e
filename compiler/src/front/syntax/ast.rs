//! Python's syntax, reduced to what kernels and their constants can use.
//!
//! Everything else parses to `Unsupported`, which is an error only if a kernel depends on it.

use std::rc::Rc;

use crate::source::Span;

pub(crate) type Name = Rc<str>;

/// The keyword of a `**mapping` argument.
pub(crate) const UNPACKED: &str = "**";
/// The `what` of a `with` statement.
pub(crate) const WITH: &str = "a `with` statement";
/// The `what` of an f-string.
pub(crate) const F_STRING: &str = "an f-string";
/// The `what` of a generator expression that assigns.
pub(crate) const ASSIGNING_GENERATOR: &str = "`:=` in a generator";
/// The `what` of a `yield` expression.
pub(crate) const YIELD: &str = "`yield`";

#[derive(Debug)]
pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum StmtKind {
    Expr(Expr),
    /// `a = b = value`. An annotation is dropped, and one without a value is `Pass`.
    Assign {
        targets: Vec<Expr>,
        value: Expr,
    },
    AugAssign {
        target: Expr,
        op: BinOp,
        value: Expr,
    },
    /// The `if` and each `elif`, then the `else`.
    If {
        arms: Vec<(Expr, Vec<Stmt>)>,
        otherwise: Vec<Stmt>,
    },
    While {
        test: Expr,
        body: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    For {
        target: Expr,
        iter: Expr,
        body: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    Break,
    Continue,
    Pass,
    Return(Option<Expr>),
    Assert {
        test: Expr,
        message: Option<Expr>,
    },
    Raise(Option<Expr>),
    Def(Rc<Def>),
    Class(ClassDef),
    Import(Vec<Import>),
    Try {
        body: Vec<Stmt>,
        handlers: Vec<Handler>,
        otherwise: Vec<Stmt>,
        finally: Vec<Stmt>,
    },
    Global(Vec<Name>),
    Nonlocal(Vec<Name>),
    Delete(Vec<Expr>),
    /// `what` reads like "a `with` statement".
    Unsupported {
        what: &'static str,
        /// The expressions in its header.
        parts: Vec<Expr>,
        /// What it may assign their values, or parts of those, to.
        targets: Vec<Expr>,
        /// The statements inside it, which may run any number of times.
        body: Vec<Stmt>,
    },
}

#[derive(Debug)]
pub(crate) struct ClassDef {
    pub name: Name,
    pub bases: Vec<Expr>,
    /// Such as `metaclass`.
    pub keywords: Vec<Expr>,
    pub decorators: Vec<Expr>,
    pub body: Vec<Stmt>,
    /// The names that the body annotates.
    pub fields: Vec<Name>,
}

/// `except types as target: body`
#[derive(Debug)]
pub(crate) struct Handler {
    pub types: Option<Expr>,
    pub target: Option<Name>,
    pub body: Vec<Stmt>,
}

/// A `def`, or a `lambda` whose body is one `return`.
#[derive(Debug)]
pub(crate) struct Def {
    pub name: Name,
    pub params: Vec<Param>,
    pub body: Vec<Stmt>,
    pub decorators: Vec<Expr>,
    /// The names that the body annotates, which makes them its variables.
    pub annotated: Vec<Name>,
    /// The name, or the whole lambda.
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Param {
    pub name: Name,
    pub kind: ParamKind,
    /// Whether it comes before a `/`.
    pub is_positional_only: bool,
    pub default: Option<Expr>,
    pub annotation: Option<Span>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ParamKind {
    Positional,
    KeywordOnly,
    /// `*args`
    Rest,
    /// `**kwargs`
    RestKeywords,
}

/// One name of an `import` or `from .. import` statement.
#[derive(Clone, Debug)]
pub(crate) struct Import {
    /// The leading dots.
    pub level: u32,
    /// The dotted path after them, which may be empty.
    pub module: Name,
    /// What `from` takes out of the module, which may be `*`.
    pub member: Option<Name>,
    pub alias: Option<Name>,
    pub span: Span,
}

impl Import {
    /// The name that this import binds, or `*`.
    pub fn binds(&self) -> Name {
        let top = || self.module.split('.').next().unwrap_or_default().into();
        self.alias.clone().or_else(|| self.member.clone()).unwrap_or_else(top)
    }
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    None,
    Ellipsis,
    Bool(bool),
    Int(i128),
    Float(f64),
    Imaginary(f64),
    Str(Name),
    Name(Name),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Starred(Box<Expr>),
    Attribute {
        value: Box<Expr>,
        name: Name,
    },
    Subscript {
        value: Box<Expr>,
        index: Box<Expr>,
    },
    Slice {
        start: Option<Box<Expr>>,
        stop: Option<Box<Expr>>,
        step: Option<Box<Expr>>,
    },
    Call {
        callee: Box<Expr>,
        args: Vec<Expr>,
        /// `**mapping` has the name [`UNPACKED`].
        keywords: Vec<(Name, Expr)>,
    },
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Compare {
        first: Box<Expr>,
        rest: Vec<(CmpOp, Expr)>,
    },
    Logical {
        op: LogicalOp,
        operands: Vec<Expr>,
    },
    Conditional {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// `name := value`
    Named {
        name: Name,
        value: Box<Expr>,
    },
    Lambda(Rc<Def>),
    /// A list comprehension.
    Comprehension {
        element: Box<Expr>,
        clauses: Vec<Clause>,
    },
    /// `{key: value for ..}`, as the [`Comprehension`](Self::Comprehension) of its pairs.
    DictComprehension(Box<Expr>),
    /// A generator expression: the iterable that is evaluated at once, and a function of it that
    /// returns the items in a list.
    Generator {
        first: Box<Expr>,
        rest: Rc<Def>,
    },
    /// `what` reads like "an f-string".
    Unsupported {
        what: &'static str,
        /// The expressions inside it.
        parts: Vec<Expr>,
    },
}

/// `for target in iter if condition ..` in a comprehension.
#[derive(Debug)]
pub(crate) struct Clause {
    pub target: Expr,
    pub iter: Expr,
    pub conditions: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Plus,
    Minus,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinOp {
    Add,
    Sub,
    Mul,
    MatMul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    Shl,
    Shr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CmpOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Is,
    IsNot,
    In,
    NotIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LogicalOp {
    And,
    Or,
}

impl BinOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::MatMul => "@",
            Self::Div => "/",
            Self::FloorDiv => "//",
            Self::Mod => "%",
            Self::Pow => "**",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
        }
    }
}
