//! Other libraries' memory, streams and kernels.
//!
//! `docs/neighbours.md` in the repository says which way suits which library.

pub mod dlpack;
#[cfg(feature = "__driver")]
mod lender;
#[cfg(feature = "nccl")]
pub mod nccl;
mod number;
#[cfg(feature = "__driver")]
mod streams;
#[cfg(feature = "__driver")]
mod with_cudarc;
#[cfg(feature = "cust")]
mod with_cust;
#[cfg(feature = "ndarray")]
mod with_ndarray;

/// The release of cudarc whose types are accepted here.
#[cfg(feature = "__driver")]
pub use cudarc;
#[cfg(feature = "__driver")]
pub use lender::{Lender, LenderMut};
#[cfg(feature = "ndarray")]
pub use with_ndarray::ToNdarray;

#[cfg(feature = "__driver")]
pub use crate::launch::outside::{Arguments, PtxKernel, Signature};
#[cfg(feature = "__driver")]
pub use crate::memory::{Borrowed, BorrowedMut};
