//! What a kernel's Rust text runs on.
//!
//! Blocks are shared out among OS threads, and a block stays on one of them. A kernel whose threads
//! never wait for each other is a closure in a loop ([`Grid::run`]). Otherwise each thread is a
//! future, and a block's scheduler takes turns among them ([`Grid::run_tasks`]).

mod block;
mod conditions;
mod deadlock;
mod grid;
mod matrix;
mod memory;
mod number;
mod print;
mod sanitizer;
mod task;
mod workers;

pub use self::conditions::*;
pub use self::grid::{Grid, Needs, Thread};
pub use self::memory::{Bytes, Exclusive, ReadOnly, Table, Writable, fence};
pub use self::number::*;
pub use self::print::{Piece, print};
pub(crate) use self::sanitizer::sanitize;
pub use self::sanitizer::{Declared, Listing, Space};
pub use self::task::{Seat, Task, task};
pub(crate) use self::workers::share;

/// Whether the copy of a kernel that is compiled for AVX2 and FMA can run.
#[cfg(target_arch = "x86_64")]
#[inline]
fn has_fma() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}
