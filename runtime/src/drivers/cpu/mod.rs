//! The CPU device, and what a kernel's Rust text runs on.
//!
//! Blocks are shared out among OS threads, and a block stays on one of them. A kernel whose threads
//! never wait for each other is a closure in a loop ([`Grid::run`]). That loop is split at barriers
//! and warp operations ([`Grid::run_segments`]). Where threads wait in other ways too, each is a
//! future, and a block's scheduler runs each until it waits ([`Grid::run_tasks`]).

mod backend;
mod block;
mod conditions;
mod deadlock;
mod grid;
mod halves;
mod headroom;
mod matrix;
mod memory;
mod number;
mod print;
mod sanitizer;
mod segments;
mod task;
mod warp;
mod workers;

pub(crate) use self::backend::Host;
pub use self::conditions::*;
pub use self::grid::{Grid, Needs, Thread};
pub use self::halves::*;
pub use self::memory::{Bytes, Exclusive, ReadOnly, Table, Writable, fence};
pub use self::number::*;
pub use self::print::{Piece, print};
use self::sanitizer::sanitize;
pub use self::segments::{Entry, Frame, Group, Row};
pub use self::task::{Seat, Task, task};
pub(crate) use self::workers::share;
use crate::abi::{Code, Geometry, OUT_OF_MEMORY_SITE, RawFault};
pub use crate::abi::{Half, HalfOp, ShuffleMode};
use crate::{Fault, Result};

/// Runs the kernel's own code, and returns its fault.
///
/// # Safety
/// The words must describe live host memory, as for [`Code::cpu`].
unsafe fn run(code: &'static Code, words: &[u64], geometry: &Geometry) -> Result<Option<Fault>> {
    // SAFETY: the caller's promise.
    match unsafe { (code.cpu)(words, geometry) } {
        Some(RawFault { site: OUT_OF_MEMORY_SITE, size, .. }) => {
            Err(headroom::out_of_memory(size as usize))
        }
        fault => Ok(fault.map(|raw| Fault::new(Some(code), raw))),
    }
}

/// Runs the body of a function that stays a call. If it is `#[inline(always)]`, it uses AVX2 and FMA
/// where it can.
#[inline(never)]
pub fn outlined<T>(body: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_fma() {
        #[target_feature(enable = "avx2,fma")]
        fn with_fma<T>(body: impl FnOnce() -> T) -> T {
            body()
        }
        // SAFETY: The CPU has the features.
        return unsafe { with_fma(body) };
    }
    body()
}

/// Whether the copy of a kernel that is compiled for AVX2 and FMA can run.
#[cfg(target_arch = "x86_64")]
#[inline]
fn has_fma() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}
