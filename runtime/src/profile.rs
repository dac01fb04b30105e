//! Annotations for NVIDIA's profilers, which also appear in chalco's own trace.
//!
//! They need feature `nvtx`. Without it the same code compiles to nothing. Launches and copies
//! annotate themselves, in the domain `chalco`.
//!
//! ```
//! use chalco::profile::{self, Color, Domain, Label};
//!
//! static SOLVER: Domain = Domain::new("solver");
//!
//! let _setup = profile::range("setup");
//! for step in 0..3 {
//!     let _step = SOLVER.range(Label::new("step").color(Color::GREEN).payload(step));
//! }
//! profile::mark("converged");
//! ```
//!
//! With or without the feature, running a program with `CHALCO_PROFILE=1` prints a table of its
//! kernels and copies at exit, and `CHALCO_PROFILE=trace.json` also writes a trace for Perfetto.
//! `docs/profiling.md` in the repository has the details.

#![cfg_attr(not(feature = "nvtx"), allow(unused_variables))]

use crate::Stream;
#[cfg(feature = "nvtx")]
use crate::profiler::nvtx;
pub use crate::profiler::{
    Category, Color, Domain, Label, Payload, Range, RegisteredString, StartedRange,
};

/// [`Domain::range`], in the global domain.
#[inline]
pub fn range<'a>(label: impl Into<Label<'a>>) -> Range {
    Domain::global().range(label)
}

/// [`Domain::start`], in the global domain.
#[inline]
pub fn start<'a>(label: impl Into<Label<'a>>) -> StartedRange {
    Domain::global().start(label)
}

/// [`Domain::mark`], in the global domain.
#[inline]
pub fn mark<'a>(label: impl Into<Label<'a>>) {
    Domain::global().mark(label);
}

/// Names the calling thread's row in a timeline.
#[inline]
pub fn name_thread(name: &str) {
    #[cfg(feature = "nvtx")]
    nvtx::name_thread(name);
}

/// Names a stream's row in a timeline. chalco's own trace shows the name without feature `nvtx` too.
#[inline]
pub fn name_stream(stream: &Stream, name: &str) {
    #[cfg(all(feature = "nvtx", feature = "__driver"))]
    if stream.device().is_gpu()
        && let Ok(handle) = crate::drivers::cuda::stream_handle(stream.queue().raw())
    {
        // SAFETY: the stream is alive.
        unsafe { nvtx::name_stream(handle, name) };
    }
    if let Some(timer) = stream.queue().timer() {
        timer.rename(name);
    }
}
