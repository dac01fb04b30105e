//! Other libraries' memory, streams and kernels.
//!
//! [`dlpack`] needs no feature. NCCL, ndarray and cust need the features of their names, and the
//! rest needs `gpu`. `docs/neighbours.md` in the repository says which way suits which library.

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
/// The release of cust whose types are accepted here.
#[cfg(feature = "cust")]
pub use cust;
#[cfg(feature = "__driver")]
pub use lender::{Lender, LenderMut};
/// The release of ndarray whose types are accepted here.
#[cfg(feature = "ndarray")]
pub use ndarray;
#[cfg(feature = "ndarray")]
pub use with_ndarray::ToNdarray;

#[cfg(feature = "__driver")]
pub use crate::launch::external::{Arguments, PtxKernel, Signature};
#[cfg(feature = "__driver")]
pub use crate::memory::{Borrowed, BorrowedMut};
