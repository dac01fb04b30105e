//! How a thread reports a fault.

/// The size of a [`slot`].
pub const SLOT_WORDS: usize = 3;
/// The size of a [`report`].
pub const REPORT_WORDS: usize = report::THREAD + 3;

/// The place of each word of a *slot*: device memory that only work in one order uses.
pub mod slot {
    /// The number of the last launch that faulted.
    pub const FAULTED: usize = 0;
    /// The device address of the [`report`](super::report).
    pub const REPORT: usize = 1;
    /// The grid [`barrier`](super::barrier)'s counter, which is zero when a cooperative launch starts.
    pub const BARRIER: usize = 2;
}

/// The units of the grid barrier's counter, which holds three numbers.
pub mod barrier {
    /// A thread that waits.
    pub const WAITING: u64 = 1;
    /// A thread that has ended.
    pub const ENDED: u64 = 1 << 28;
    /// A barrier that all have passed.
    pub const ROUND: u64 = 1 << 56;
}

/// The place of each word of a *report*: mapped host memory that holds a [`RawFault`].
///
/// The first thread of a launch to fault fills the report unless it is full, and sets the flag last.
/// The host clears the flag once it has read the rest.
pub mod report {
    /// The flag, which is 1 while the report is full, and otherwise 0.
    pub const FULL: usize = 0;
    /// The launch's [`header::TOKEN`](crate::header::TOKEN).
    pub const TOKEN: usize = 1;
    /// The fault's site. All words from here on are the fault's.
    pub const SITE: usize = 2;
    /// Its index.
    pub const INDEX: usize = 3;
    /// Its size.
    pub const SIZE: usize = 4;
    /// The first of three for its block.
    pub const BLOCK: usize = 5;
    /// The first of three for its thread.
    pub const THREAD: usize = BLOCK + 3;
}

/// A place in a kernel that can fault.
#[derive(Debug)]
pub struct Site {
    /// The Python or Rust file.
    pub file: &'static str,
    /// The line in it, from 1.
    pub line: u32,
    /// In a helper: the file and line of each call that led there, innermost first.
    pub calls: &'static [(&'static str, u32)],
    /// What went wrong there.
    pub cause: Cause,
    /// In a tile kernel: the shape of the tile, which is empty for a scalar.
    pub tile: Option<&'static [u32]>,
}

/// In a tile kernel, [`RawFault::size`] has the number of the tile's element from this bit up.
pub const ELEMENT_SHIFT: u32 = 44;

/// What a [`Site`] reports.
#[derive(Debug)]
pub enum Cause {
    /// An `IndexError`.
    Index {
        /// The indexed expression as written.
        array: &'static str,
        /// In a helper that has another name for it: the kernel's arguments that it may be part of.
        arguments: &'static [&'static str],
        /// The axis, from 0.
        axis: u32,
        /// Whether [`RawFault::index`] is a `u64` rather than an `i64`.
        unsigned: bool,
    },
    /// The `IndexError` of a tile kernel's pointer.
    Offset {
        /// The argument that it points into.
        array: &'static str,
    },
    /// Any other Python exception.
    Raise {
        /// Its class, such as `AssertionError`.
        exception: &'static str,
        /// Its message, which may be empty.
        message: &'static str,
    },
}

/// The first fault of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawFault {
    /// An index into [`Code::sites`](crate::Code::sites).
    pub site: u64,
    /// The bits of the index as written, before a negative one wraps.
    pub index: u64,
    /// The size of the indexed axis.
    pub size: u64,
    /// The block's index.
    pub block: [u64; 3],
    /// The thread's index in its block.
    pub thread: [u64; 3],
}

impl RawFault {
    /// The fault in a full [`report`].
    pub fn read(words: &[u64; REPORT_WORDS]) -> Self {
        let [block, thread] =
            [report::BLOCK, report::THREAD].map(|at| std::array::from_fn(|axis| words[at + axis]));
        let [site, index, size] = [report::SITE, report::INDEX, report::SIZE].map(|at| words[at]);
        Self { site, index, size, block, thread }
    }
}
