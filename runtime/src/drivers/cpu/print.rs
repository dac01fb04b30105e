//! A kernel's `print`.

use std::cell::RefCell;
use std::fmt::{self, Display, Formatter, Write};

thread_local! {
    static HELD_BACK: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// A piece of a printed line.
#[allow(missing_docs)]
pub enum Piece {
    Text(&'static str),
    Integer(i128),
    Float(f64),
    Bool(bool),
    /// ASCII text, lowest byte first and padded with zeros.
    Characters(u64),
}

impl Display for Piece {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(text) => f.write_str(text),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) if value.is_nan() => f.write_str("nan"),
            Self::Float(value) => write!(f, "{value:.6}"),
            Self::Characters(word) => {
                let mut bytes = word.to_le_bytes().into_iter().take_while(|&byte| byte != 0);
                bytes.try_for_each(|byte| f.write_char(byte.into()))
            }
            Self::Bool(value) => f.write_str(if value { "True" } else { "False" }),
        }
    }
}

/// Prints the pieces with no other thread's in between.
pub fn print(pieces: &[Piece]) {
    let line: String = pieces.iter().map(Piece::to_string).collect();
    let held = HELD_BACK.try_with(|held| held.borrow_mut().as_mut().map(|text| *text += &line));
    if held != Ok(Some(())) {
        write(&line);
    }
}

/// Runs `job`, and returns what it would have printed. Only the thread that launched a kernel can
/// write for it, since that thread may have locked the standard output, or be captured by a test.
pub(super) fn held_back(job: impl FnOnce()) -> String {
    HELD_BACK.set(Some(String::new()));
    job();
    HELD_BACK.take().unwrap_or_default()
}

pub(super) fn write(text: &str) {
    if !text.is_empty() {
        // `print!`, which test harnesses capture, panics on a closed pipe. A kernel goes on.
        let _ = std::panic::catch_unwind(|| print!("{text}"));
    }
}
