//! The routines that most GPU programs need, written with [`chalco`].
//!
//! Each one takes the resources that it works with first, and finds its device from its arrays. It
//! runs on the default stream that the resources have for that device, and takes its scratch space
//! from their temporary memory. It writes array results to `&mut` arguments or to new buffers, without
//! waiting for them.
//!
//! `docs/library.md` in the repository has examples.
#![forbid(unsafe_code)]

/// Returns an [`Error::Invalid`](chalco::Error::Invalid) with a formatted reason unless the
/// condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(chalco::Error::invalid(format!($($reason)+)));
        }
    };
}

mod attention;
mod axis;
mod cast;
mod create;
mod extents;
mod fold;
mod gather;
mod histogram;
mod keys;
mod knn;
mod layout;
mod matmul;
mod number;
mod reduce;
mod rotary;
mod rows;
mod scan;
mod select;
mod sort;
mod top_k;
mod transpose;

pub use attention::{Mask, PagedCache, attention, paged_attention};
pub use axis::{
    argmax_axis, argmin_axis, max_axis, max_axis_into, mean_axis, mean_axis_into, min_axis,
    min_axis_into, sum_axis, sum_axis_into,
};
pub use cast::{Primitive, cast, cast_into};
pub use create::{arange, full};
pub use fold::{reduce, reduce_axis, reduce_axis_into};
pub use gather::{gather, gather_into, nonzero, select};
pub use histogram::histogram;
pub use keys::Order;
pub use knn::{KnnSearch, Metric, knn, knn_f16};
pub use matmul::{
    Factor, HalfFloat, MatrixElement, WeightBits, batched_matmul, matmul, matmul_tf32,
    quantized_matmul, widening_matmul,
};
pub use number::{Float, Number};
pub use reduce::{argmax, argmin, max, max_into, min, min_into, sum, sum_into};
pub use rotary::{Pairs, rotary_embedding};
pub use rows::{layer_norm, layer_norm_half, rms_norm, softmax, softmax_half};
pub use scan::{exclusive_scan, inclusive_scan};
pub use select::MAX_K;
pub use sort::{argsort, sort, sort_into, sort_pairs, sort_pairs_into};
pub use top_k::{Top, top_k};
pub use transpose::transpose;

// Links bring these pages into the package.
#[cfg(doctest)]
#[doc = include_str!("../library.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../search.md")]
struct SearchManual;

#[cfg(doctest)]
#[doc = include_str!("../attention.md")]
struct AttentionManual;
