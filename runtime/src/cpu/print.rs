//! A kernel's `print`.

use std::fmt::{self, Display, Formatter};

/// A piece of a printed line.
#[allow(missing_docs)]
pub enum Piece {
    Text(&'static str),
    Integer(i128),
    Float(f64),
    Bool(bool),
}

impl Display for Piece {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(text) => f.write_str(text),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) if value.is_nan() => f.write_str("nan"),
            Self::Float(value) => write!(f, "{value:.6}"),
            Self::Bool(value) => f.write_str(if value { "True" } else { "False" }),
        }
    }
}

/// Prints the pieces with no other thread's in between.
pub fn print(pieces: &[Piece]) {
    let line: String = pieces.iter().map(Piece::to_string).collect();
    // `print!`, which test harnesses capture, panics on a closed pipe. A kernel goes on regardless.
    let _ = std::panic::catch_unwind(|| print!("{line}"));
}
