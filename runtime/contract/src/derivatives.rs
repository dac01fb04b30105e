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
}

/// An array argument of the original.
pub struct DerivedArray {
    /// Where it is.
    pub words: ArrayWords,
    /// The offset in bytes and the type of each float in an element.
    pub floats: &'static [(u32, Type)],
    /// Where its derivatives are, unless they have no bearing. They have its shape and its strides. The
    /// word after them is 0 if a launch leaves them out.
    pub shadow: Option<ArrayWords>,
    /// Whether it must hold what it did before the original ran. If not, it is never touched.
    pub is_read: bool,
    /// Whether it is changed too.
    pub is_written: bool,
}

/// The place of each of the last words.
pub mod table {
    /// The address of `f64`s, with a column for each scalar. The tangent has one row, and the adjoint
    /// [`SCALAR_ROWS`](super::SCALAR_ROWS).
    pub const ADDRESS: usize = 0;
    /// How many there are.
    pub const LEN: usize = 1;
    /// 0 if a launch leaves them out.
    pub const IS_GIVEN: usize = 2;
    /// Where the tangents start in dynamic shared memory: the next word, rounded up to 16 bytes. The
    /// tangent is launched with twice as much.
    pub const SHARED_DISTANCE: usize = 3;
    /// The original's dynamic shared memory.
    pub const SHARED_BYTES: usize = 4;
}
