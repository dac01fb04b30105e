//! A kernel as the compiler describes it to the sanitizer.

/// A kernel as its user wrote it, before any pass.
pub struct Listing {
    /// The arrays that steps name by number.
    pub arrays: &'static [Declared],
    /// The file, the number and the text of each source line.
    pub lines: &'static [(&'static str, u32, &'static str)],
    /// What `print` writes between its operands, and the names of variables.
    pub texts: &'static [&'static str],
    /// The bits in a thread's first registers.
    pub constants: &'static [u64],
    /// How many registers a thread has. Each holds a number's bits, with zeros above them.
    pub registers: usize,
    /// One step to a line: its name, a type, an index into `lines`, then its own numbers. Those of
    /// an operation are the registers of its results and of its operands, then any details.
    pub steps: &'static str,
}

/// An array of a [`Listing`].
pub struct Declared {
    /// The parameter's name, or that of the first variable that holds it.
    pub name: &'static str,
    /// The size of an element.
    pub item_bytes: usize,
    /// The extents, where they are fixed.
    pub shape: &'static [u64],
    /// Where it is.
    pub space: Space,
}

/// Where an array is.
#[derive(Clone, Copy)]
pub enum Space {
    /// Where the launch's words say.
    Argument {
        /// The word that holds its address.
        word: usize,
        /// How many extents follow that.
        rank: usize,
        /// Whether as many strides follow those.
        strided: bool,
        /// Whether it is `&mut`.
        writable: bool,
    },
    /// In so many bytes of each block.
    Shared(usize),
    /// In the bytes that the launch gives each block.
    DynamicShared,
    /// In so many bytes of each thread.
    Local(usize),
    /// In these bytes, which are only read.
    Table(&'static [u8]),
}

impl Space {
    pub(super) fn is_shared(self) -> bool {
        matches!(self, Space::Shared(_) | Space::DynamicShared)
    }
}
