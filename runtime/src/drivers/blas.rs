//! A matrix product as BLAS describes one: in columns, with 32-bit extents.

#![allow(dead_code, reason = "only a GPU's backend reads the fields")]

use std::ffi::c_void;
use std::panic::RefUnwindSafe;

use super::{RawStream, Region};
use crate::Result;

/// A handle of the device's BLAS library. One thread at a time may use its unsafe methods.
pub(crate) trait RawBlas: Send + Sync + RefUnwindSafe {
    /// Readies the calling thread for the library's own calls, and gives the handle for them.
    fn bind(&self) -> Result<*mut c_void>;

    /// `stream` must be of this device, and must live until the next call of this or the drop.
    unsafe fn set_stream(&self, stream: &dyn RawStream) -> Result<()>;

    /// Needs the same promises as the methods of [`RawStream`].
    unsafe fn gemm(&self, gemm: &Gemm) -> Result<()>;
}

/// A matrix whose columns, or if it is `transposed` whose rows, are adjacent elements.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    pub address: u64,
    pub rows: i32,
    pub columns: i32,
    pub transposed: bool,
    /// The distance from each such run of elements to the next.
    pub leading: i32,
}

impl Matrix {
    /// `None` if BLAS has no way to describe the region.
    pub fn of(region: Region<'_>) -> Option<Matrix> {
        let Region { address, shape, strides, .. } = region;
        let leading = |inner: usize, outer: usize| {
            let run = shape[inner].max(1) as isize;
            let is_adjacent = shape[inner] == 1 || strides[inner] == 1 || region.is_empty();
            let leading = if shape[outer] == 1 || region.is_empty() { run } else { strides[outer] };
            i32::try_from(leading).ok().filter(|_| is_adjacent && leading >= run)
        };
        let (leading, transposed) = match leading(0, 1) {
            Some(leading) => (leading, false),
            None => (leading(1, 0)?, true),
        };
        let (rows, columns) = (shape[0].try_into().ok()?, shape[1].try_into().ok()?);
        Some(Matrix { address, rows, columns, transposed, leading })
    }

    fn transpose(self) -> Matrix {
        Matrix { rows: self.columns, columns: self.rows, transposed: !self.transposed, ..self }
    }
}

/// `c = alpha * a @ b + beta * c`, where `c` is never transposed.
pub(crate) struct Gemm {
    pub alpha: f32,
    pub a: Matrix,
    pub b: Matrix,
    pub beta: f32,
    pub c: Matrix,
}

impl Gemm {
    pub fn new(alpha: f32, a: Matrix, b: Matrix, beta: f32, c: Matrix) -> Gemm {
        let [a, b, c] = if c.transposed { [b, a, c].map(Matrix::transpose) } else { [a, b, c] };
        Gemm { alpha, a, b, beta, c }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_has_its_regions_elements_or_is_refused() {
        let pairs = |range: std::ops::Range<isize>| {
            range.clone().flat_map(move |first| range.clone().map(move |second| [first, second]))
        };
        for (shape, strides) in
            pairs(0..4).flat_map(|shape| pairs(-2..6).map(move |strides| (shape, strides)))
        {
            let extents = shape.map(|extent| extent as usize);
            let region =
                Region { address: 0, element_bytes: 4, shape: &extents, strides: &strides };
            let Some(Matrix { transposed, leading, .. }) = Matrix::of(region) else {
                assert!(!region.is_contiguous(), "{shape:?} {strides:?}");
                continue;
            };
            let (inner, leading) = (usize::from(transposed), leading as isize);
            assert!(leading >= shape[inner].max(1));
            for index in pairs(0..4).filter(|index| index[0] < shape[0] && index[1] < shape[1]) {
                let offset = index[0] * strides[0] + index[1] * strides[1];
                assert_eq!(index[inner] + leading * index[1 - inner], offset);
            }
        }
    }
}
