//! How a launch passes its arguments.

use std::ops::Range;

/// The words before the first argument.
///
/// A kernel's one parameter is an array of 64-bit words: these for the runtime, which a CPU kernel
/// ignores, then the arguments in order.
///
/// | argument | words |
/// |---|---|
/// | number | its bits, in the low end |
/// | complex number, tuple, record | its parts in order |
/// | array | its [`ArrayWords`] |
///
/// After them, the [`Code::surplus_words`](crate::Code::surplus_words) say how many threads of the last
/// block must not run, along x, y and z. [`Code::derive`](crate::Code::derive) fills the rest.
pub const HEADER_WORDS: usize = 3;
/// With more words than this, the parameter is the device address of the words instead.
pub const MAX_INLINE_WORDS: usize = 512;
/// The size of a word.
pub const WORD_BYTES: usize = size_of::<u64>();

/// The place of each word of the header.
pub mod header {
    /// The device address of the launch's [`slot`](crate::slot).
    pub const SLOT: usize = 0;
    /// A number for the launch, which isn't zero and isn't in the slot yet.
    pub const LAUNCH: usize = 1;
    /// What identifies the kernel in a [`report`](crate::report).
    pub const TOKEN: usize = 2;
}

encoded! {
    /// The words of an array: the address of element zero, its extents, then any strides.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ArrayWords {
        /// The first word.
        pub address: usize,
        /// The number of axes.
        pub rank: usize,
        /// False for a slice, whose elements are adjacent.
        pub strided: bool,
    }
}

impl ArrayWords {
    /// The word of each axis's extent.
    #[inline]
    pub fn extents(self) -> Range<usize> {
        self.address + 1..self.address + 1 + self.rank
    }

    /// The word of each axis's stride, which is signed and counts elements. A slice has none.
    #[inline]
    pub fn strides(self) -> Range<usize> {
        let start = self.extents().end;
        start..start + if self.strided { self.rank } else { 0 }
    }
}

/// What a thread of a map takes of a row, if no element is larger than `element_bytes`: how many
/// runs, and how many neighbours in each. A run is one access of up to 16 bytes.
pub const fn map_share(element_bytes: usize) -> (usize, usize) {
    match element_bytes {
        ..=1 => (1, 16),
        2 => (1, 8),
        3..=4 => (2, 4),
        5..=8 => (2, 2),
        _ => (1, 1),
    }
}
