//! Other libraries' memory, streams and kernels.
//!
//! `docs/neighbours.md` in the repository says which way suits which library.

pub mod dlpack;
#[cfg(feature = "gpu")]
mod lender;
#[cfg(feature = "nccl")]
pub mod nccl;
mod number;
#[cfg(feature = "gpu")]
mod streams;
#[cfg(feature = "gpu")]
mod with_cudarc;
#[cfg(feature = "cust")]
mod with_cust;
#[cfg(feature = "ndarray")]
mod with_ndarray;

/// The release of cudarc whose types are accepted here.
#[cfg(feature = "gpu")]
pub use cudarc;
#[cfg(feature = "gpu")]
pub use lender::{Lender, LenderMut};
#[cfg(feature = "ndarray")]
pub use with_ndarray::ToNdarray;

#[cfg(feature = "gpu")]
pub use crate::launch::outside::{Arguments, PtxKernel, Signature};
#[cfg(feature = "gpu")]
pub use crate::memory::{Borrowed, BorrowedMut};
