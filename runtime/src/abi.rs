//! What compiled kernels and the runtime agree on.
//!
//! A kernel's one parameter is an array of 64-bit words: [`HEADER_WORDS`] for the runtime, then
//! the arguments in order.
//!
//! | argument | words |
//! |---|---|
//! | number | its bits, in the low end |
//! | complex number, tuple, record | its parts in order |
//! | `&[T]` | address, length |
//! | `&Array<T, N>` | address of element zero, `N` extents, `N` signed strides in elements |
//!
//! The last [`Code::surplus_words`] say how many threads of the last block must not run, along x, y
//! and z.
//!
//! The header holds the device address of the launch's *slot*, a nonzero launch number that isn't
//! in the slot yet, and a token that identifies the kernel. A CPU kernel ignores it.
//!
//! A PTX module that starts with [`MERGED_BLOCKS`] and a number does the work of that many blocks
//! along x in each real block. It can't fault, and gets the launch's own count for its token.
//!
//! The slot is [`SLOT_WORDS`] words of device memory: the number of the last launch that faulted,
//! the device address of the launch's *report*, and the grid barrier's counter, which is zero when
//! a cooperative launch starts. The report is [`REPORT_WORDS`] words of mapped host memory: a
//! "full" flag, the token, then a [`RawFault`]. The first thread of a launch to fault fills the
//! report unless it is full, and sets the flag last. The host clears the flag once it has read it.

use std::ops::RangeInclusive;

/// The words before the first argument.
pub const HEADER_WORDS: usize = 3;
/// With more words than this, the parameter is the device address of the words instead.
pub const MAX_INLINE_WORDS: usize = 512;
/// The start of a PTX module whose grid is smaller than the launch's.
pub const MERGED_BLOCKS: &str = "// Merged blocks: ";
/// The size of a slot.
pub const SLOT_WORDS: usize = 3;
/// The size of a report.
pub const REPORT_WORDS: usize = 11;
/// The site that the CPU reports when a launch can never end.
pub(crate) const DEADLOCK_SITE: u64 = u64::MAX;
/// No extent of an argument is greater. The compiler's proofs rely on it.
pub const MAX_EXTENT: u64 = 1 << 48;

/// One instance of a kernel, as the macro describes it.
pub struct Code {
    /// The Rust name, for messages.
    pub name: &'static str,
    /// The entry point's name in each PTX module and in the CUDA C++.
    pub entry: &'static str,
    /// One PTX module for each version.
    pub versions: &'static [&'static str],
    /// The versions that need compute capability 8.0, each with the module for an older GPU.
    pub for_turing: &'static [(usize, &'static str)],
    /// The kernel as CUDA C++, which takes the same words.
    pub cuda: &'static str,
    /// The index of the fastest version whose launch conditions hold.
    pub select: fn(&[u64], &Geometry) -> usize,
    /// Runs every block on the CPU. The words must describe live host memory.
    pub cpu: unsafe fn(&[u64], &Geometry) -> Option<RawFault>,
    /// The places that can fault.
    pub sites: &'static [Site],
    /// The bytes of statically sized shared arrays, padding included.
    pub static_shared_bytes: u32,
    /// The largest block that the kernel accepts.
    pub max_threads: u32,
    /// Whether the kernel synchronises the whole grid, and so needs a cooperative launch.
    pub cooperative: bool,
    /// Whether a launch must give the size of the dynamic shared memory.
    pub has_dynamic_shared: bool,
    /// How many axes a launch of `threads` may have.
    pub axes: RangeInclusive<usize>,
    /// How many words follow the arguments. With none, all threads of each block run.
    pub surplus_words: usize,
}

/// A launch shape that a GPU accepts, with no zero in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// Dynamic shared memory of a block.
    pub shared_bytes: u32,
}

impl Geometry {
    pub(crate) fn blocks(&self) -> u64 {
        self.grid.map(u64::from).iter().product()
    }

    /// The threads of a block.
    #[inline]
    pub(crate) fn threads(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }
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
}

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
#[repr(C)]
pub struct RawFault {
    /// An index into [`Code::sites`].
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
