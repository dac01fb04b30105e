//! What the wrapper works out from the arguments, to choose a configuration and its grid.

use std::rc::Rc;

use crate::front::syntax::ast::{BinOp, CmpOp};

/// The parts of a [`chalco_contract::Configuration`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Launcher {
    pub name: String,
    /// All must be true.
    pub tests: Vec<Formula>,
    pub grid: Option<Vec<Formula>>,
    /// The words with the addresses of arrays. These and the next are counted from the header's first.
    pub zeroed: Vec<usize>,
    pub key: Option<Vec<usize>>,
}

/// A Python number. A bool is an integer.
#[derive(Clone, Debug)]
pub(crate) enum Formula {
    Int(i128),
    Float(f64),
    /// An integer's word, or with `true` a float's, counted from the header's first.
    Word(usize, bool),
    /// Of integers, but for `/`. Never `**` or `@`.
    Binary(BinOp, Rc<[Formula; 2]>),
    /// One of the six that order numbers.
    Compare(CmpOp, Rc<[Formula; 2]>),
    If(Rc<[Formula; 3]>),
    /// Of a float, and an integer.
    Ceiling(Rc<Formula>),
    NextPowerOfTwo(Rc<Formula>),
}

impl Formula {
    pub fn is_float(&self) -> bool {
        match self {
            Self::Float(_) | Self::Word(_, true) | Self::Binary(BinOp::Div, _) => true,
            Self::If(parts) => parts[1].is_float() || parts[2].is_float(),
            _ => false,
        }
    }

    /// Whether it can only be 0 or 1.
    pub fn is_bool(&self) -> bool {
        match self {
            Self::Int(0 | 1) | Self::Compare(..) => true,
            Self::If(parts) => parts[1].is_bool() && parts[2].is_bool(),
            Self::Binary(BinOp::And | BinOp::Or, parts) => parts.iter().all(Self::is_bool),
            _ => false,
        }
    }
}
