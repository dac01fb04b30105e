//! How the two kernels that are derived from a `differentiable` one take their arguments.

use crate::{ArrayWords, Type};

/// The rows of the table that the adjoints of scalars are added to. It is a power of two.
pub const SCALAR_ROWS: usize = 256;

/// The adjoint and the tangent take the same words, and are launched in the original's shape.
pub struct Derivatives {
    /// The header and the original's arguments come first, in this many words.
    pub argument_words: usize,
    /// The original's arrays.
    pub arrays: &'static [DerivedArray],
    /// The floats that the original takes by value, such as `dt` or `p.gravity[1]`.
    pub scalars: &'static [&'static str],
    /// The first word of the [`table`].
    pub first_table_word: usize,
    /// Whether another run of the original may give other values, beyond the rounding of sums.
    pub depends_on_order: bool,
    /// Whether either may fault although the original didn't, as at the limit of a loop.
    pub may_fault: bool,
    /// Whether the adjoint has derivatives beside the values in dynamic shared memory, as the tangent does.
    pub doubles_shared_bytes: bool,
}

/// An array argument of the original.
pub struct DerivedArray {
    /// Where it is.
    pub words: ArrayWords,
    /// The offset in bytes and the type of each float in an element.
    pub floats: &'static [(u32, Type)],
    /// Where its derivatives are, unless they have no bearing. They have its shape and its strides. Their
    /// [`flags`] follow.
    pub shadow: Option<ArrayWords>,
    /// Whether it must hold what it did before the original ran. If not, it is never touched.
    pub is_read: bool,
    /// Whether it is changed too.
    pub is_written: bool,
    /// The names of the adjoint's versions that heed [`flags::IS_KEPT`], or never change its derivatives.
    pub kept_by: &'static [&'static str],
}

/// The place of each word after a shadow's strides.
pub mod flags {
    /// 0 if a launch leaves the derivatives out.
    pub const IS_GIVEN: usize = 0;
    /// 1 if they are all zero at first, so that the kernel needn't load them.
    pub const IS_ZERO: usize = 1;
    /// 1 if the adjoint should only read them, and not clear those of the elements that were stored.
    pub const IS_KEPT: usize = 2;
}

/// The place of each of the last words.
pub mod table {
    /// The address of `f64`s, with a column for each scalar. The tangent has one row, and the adjoint
    /// [`SCALAR_ROWS`](super::SCALAR_ROWS).
    pub const ADDRESS: usize = 0;
    /// How many there are.
    pub const LEN: usize = 1;
    /// The first of their [`flags`](super::flags).
    pub const FLAGS: usize = 2;
    /// Where the derivatives start in dynamic shared memory: the next word, rounded up to 16 bytes. A
    /// kernel that has any there is launched with twice as much.
    pub const SHARED_DISTANCE: usize = 5;
    /// The original's dynamic shared memory.
    pub const SHARED_BYTES: usize = 6;
}
