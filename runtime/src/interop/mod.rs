//! Other libraries' memory, streams and kernels.
//!
//! [`dlpack`] needs no feature. candle, NCCL, ndarray and cust need the features of their names,
//! `python` needs `pyo3`, and the rest needs `gpu`. `docs/neighbours.md` in the repository says which way suits which library.

#[cfg(feature = "candle")]
pub mod candle;
pub mod dlpack;
#[cfg(feature = "__driver")]
mod lender;
#[cfg(any(feature = "candle", feature = "pyo3"))]
mod lending;
#[cfg(feature = "nccl")]
pub mod nccl;
#[cfg(feature = "pyo3")]
pub mod python;
#[cfg(feature = "__driver")]
mod streams;
#[cfg(any(feature = "candle", feature = "pyo3"))]
mod taped;
#[cfg(feature = "__driver")]
mod with_cudarc;
#[cfg(feature = "cust")]
mod with_cust;
#[cfg(feature = "ndarray")]
mod with_ndarray;

/// The release of candle whose tensors are accepted here.
#[cfg(feature = "candle")]
pub use candle_core;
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
/// The release of PyO3 whose objects are accepted here.
#[cfg(feature = "pyo3")]
pub use pyo3;
#[cfg(feature = "ndarray")]
pub use with_ndarray::ToNdarray;

#[cfg(feature = "__driver")]
pub use crate::launch::external::{Arguments, PtxKernel, Signature};
pub use crate::memory::{Borrowed, BorrowedMut, Numeric};
