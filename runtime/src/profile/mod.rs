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

#![cfg_attr(not(feature = "nvtx"), allow(dead_code, unused_variables))]

mod domain;
mod label;
#[cfg(feature = "nvtx")]
mod nvtx;
mod session;
mod table;
mod trace;
mod track;
mod work;

pub use domain::{Domain, Range, StartedRange};
pub use label::{Category, Color, Label, Payload, RegisteredString};
pub(crate) use track::Track;
pub(crate) use work::{Work, observe};

use crate::Stream;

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
    nvtx::name_stream(stream, name);
    if let Some(track) = stream.queue().track() {
        track.rename(name);
    }
}
