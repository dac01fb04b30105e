//! The kernel language, on the CPU and, with feature `gpu` or `cust`, on the GPU too.
//!
//! The binary holds all of its data, so it runs on a host with no Rust and no checkout.
//!
//! | variable | when | effect |
//! |---|---|---|
//! | `CHALCO_TEST_MIRROR=1` | building | the CPU runs the optimised versions that the GPU runs |
//! | `CHALCO_TEST_NVCC=1` | running | the GPU runs what `nvcc` makes of each kernel's CUDA C++ |

mod attribute;
mod harness;
mod idioms;
mod language;
#[cfg(feature = "gpu")]
mod large;
mod library;
mod maps;
mod sanitizer;
