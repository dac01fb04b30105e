//! The places where a kernel can fault, and why.

use super::Module;
use crate::limits::RECURSION_DEPTH;
use crate::source::{Sources, Span};

/// A place that can fault, for [`Op::Check`](super::Op::Check).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub file: String,
    pub line: u32,
    /// In a helper: the file and line of each call that led there, innermost first.
    pub calls: Vec<(String, u32)>,
    pub cause: Cause,
    /// In a tile kernel: the shape of the tile.
    pub tile: Option<Vec<u32>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// `arguments` are the kernel's that a helper's `array` may be part of.
    Index {
        array: String,
        arguments: Vec<String>,
        axis: u32,
        unsigned: bool,
    },
    /// A tile kernel's pointer into this argument.
    Offset {
        array: String,
    },
    Raise {
        exception: String,
        message: String,
    },
}

impl Site {
    /// The site at `span`, inside `calls` of the user's functions, outermost first.
    pub fn new(sources: &Sources, cause: &Cause, span: Span, calls: &[Span]) -> Self {
        let place = |span: &Span| (sources.file(span.file).name.clone(), sources.line(*span));
        let ((file, line), calls) = (place(&span), calls.iter().rev().map(place).collect());
        Self { file, line, calls, cause: cause.clone(), tile: None }
    }
}

impl Module {
    /// The number for a new check.
    pub fn add_cause(&mut self, cause: Cause) -> u32 {
        self.causes.push(cause);
        self.causes.len() as u32 - 1
    }
}

impl Cause {
    /// In a map, whether it is an index into one of the kernel's arguments.
    pub fn is_of_argument(&self) -> bool {
        matches!(self, Self::Index { arguments, .. } if !arguments.is_empty())
    }

    pub fn recursion() -> Self {
        let message = format!("the recursion is past the limit of {RECURSION_DEPTH} nested calls");
        Self::Raise { exception: "RecursionError".into(), message }
    }
}
