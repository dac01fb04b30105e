//! How the runtime writes a launch's integers into a module, as constants.

use std::fmt::Write;

use crate::{Axis, Geometry};

/// A piece of a module's text, and what takes its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    /// Its first byte.
    pub start: u32,
    /// Its bytes.
    pub len: u8,
    /// What takes its place.
    pub new: Replacement,
}

/// The text that an [`Edit`] puts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replacement {
    /// No text.
    Nothing,
    /// The instruction that copies a constant.
    Move,
    /// A constant, of which an instruction takes the low bits.
    Value(Input),
}

/// An integer that a kernel reads from its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The word of this index, counted from the header's first.
    Word(u16),
    /// The threads of a block.
    BlockDim(Axis),
    /// The real blocks.
    GridDim(Axis),
}

impl Input {
    /// Its bits in a launch whose real grid is that of `geometry`.
    #[inline]
    pub fn value(self, words: &[u64], geometry: &Geometry) -> u64 {
        match self {
            Self::Word(index) => words[usize::from(index)],
            Self::BlockDim(axis) => geometry.block[axis as usize].into(),
            Self::GridDim(axis) => geometry.grid[axis as usize].into(),
        }
    }
}

/// The input of each edit that has one.
#[inline]
pub fn inputs(edits: &[Edit]) -> impl Iterator<Item = Input> + Clone {
    edits.iter().filter_map(|edit| match edit.new {
        Replacement::Value(input) => Some(input),
        Replacement::Nothing | Replacement::Move => None,
    })
}

/// The module for launches whose [`inputs`] have these `values`.
pub fn specialised(ptx: &str, edits: &[Edit], values: &[u64]) -> String {
    let (mut text, mut copied, mut values) = (String::new(), 0, values.iter());
    for &Edit { start, len, new } in edits {
        text += &ptx[copied..start as usize];
        copied = start as usize + usize::from(len);
        match new {
            Replacement::Nothing => {}
            Replacement::Move => text += "mov",
            Replacement::Value(_) => {
                _ = write!(text, "{:#x}", values.next().expect("each input has a value"))
            }
        }
    }
    text + &ptx[copied..]
}
