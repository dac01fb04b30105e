//! The routines that most GPU programs need, written with [`chalco`].
//!
//! Each one takes the resources that it works with first, and finds its device from its arrays. It
//! runs on the default stream that the resources have for that device, and takes its scratch space
//! from their temporary memory. It writes array results to `&mut` arguments without waiting for them.
//!
//! `docs/library.md` in the repository has examples.
#![forbid(unsafe_code)]

/// Returns an [`Error::Invalid`](chalco::Error::Invalid) with a formatted reason unless the
/// condition holds.
#[allow(unused_macros)]
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err(chalco::Error::invalid(format!($($reason)+)));
        }
    };
}
