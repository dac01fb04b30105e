//! Where annotations and timings go: to NVTX, and to the summary and trace of `CHALCO_PROFILE`.
//!
//! It knows no device. Streams time their own work, and [`profile`](crate::profiler) is the public part.

#![cfg_attr(not(feature = "nvtx"), allow(dead_code, unused_variables))]

mod domain;
mod label;
#[cfg(feature = "nvtx")]
pub(crate) mod nvtx;
pub(crate) mod session;
mod summary;
mod trace;
mod work;

pub use domain::{Domain, Range, StartedRange};
pub use label::{Category, Color, Label, Payload, RegisteredString};
pub(crate) use trace::Row;
pub(crate) use work::{Ran, Work};
