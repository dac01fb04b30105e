//! Where an array's elements are, and the arithmetic of slicing.
//!
//! Every operation picks distinct elements of the layout that it starts from. So a view stays in
//! bounds, and the parts of a mutable one never overlap.

use std::array;
use std::ops::{Bound, RangeBounds};

use crate::abi::MAX_EXTENT;
use crate::base::require;
use crate::drivers::Region;
use crate::{Error, Result};

/// A shape or an index with `N` axes: a `[usize; N]`, or a `usize` for one axis.
#[diagnostic::on_unimplemented(note = "use a `[usize; N]`, or a `usize` for one axis")]
pub trait Shape<const N: usize>: sealed::Shape<N> + Send + Sync {}

impl Shape<1> for usize {}
impl<const N: usize> Shape<N> for [usize; N] {}

mod sealed {
    pub trait Shape<const N: usize> {
        #[doc(hidden)]
        fn axes(self) -> [usize; N];
    }

    impl Shape<1> for usize {
        fn axes(self) -> [usize; 1] {
            [self]
        }
    }

    impl<const N: usize> Shape<N> for [usize; N] {
        fn axes(self) -> [usize; N] {
            self
        }
    }
}

/// With [`OneMoreThan`], says `N == M + 1` in a way from which the compiler infers `M`.
pub struct Rank<const N: usize>;

/// See [`Rank`].
pub trait OneMoreThan<const M: usize> {}

macro_rules! ranks {
    ($($rank:literal)*) => {$(impl OneMoreThan<$rank> for Rank<{ $rank + 1 }> {})*};
}
ranks!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

/// A [`Region`] whose rank is known.
#[derive(Clone, Copy)]
pub struct Layout<const N: usize> {
    pub(crate) address: u64,
    pub(crate) element_bytes: usize,
    pub(crate) shape: [usize; N],
    pub(crate) strides: [isize; N],
}

impl<const N: usize> Layout<N> {
    /// A row-major layout. Its size in bytes fits an `isize`, even with its empty axes left out.
    pub(crate) fn contiguous(
        address: u64,
        element_bytes: usize,
        shape: [usize; N],
    ) -> Result<Self> {
        let mut strides = [0; N];
        let mut count = 1usize;
        for axis in (0..N).rev() {
            strides[axis] = count as isize;
            count = count.saturating_mul(shape[axis].max(1));
        }
        let too_long = shape.iter().any(|&extent| extent as u64 > MAX_EXTENT);
        if too_long || count.saturating_mul(element_bytes) > isize::MAX as usize {
            return Err(Error::SizeOverflow { shape: shape.to_vec(), element_bytes });
        }
        Ok(Layout { address, element_bytes, shape, strides })
    }

    pub(crate) fn region(&self) -> Region<'_> {
        let Layout { address, element_bytes, ref shape, ref strides } = *self;
        Region { address, element_bytes, shape, strides }
    }

    fn extent(&self, axis: usize) -> Result<usize> {
        require!(axis < N, "there is no axis {axis} in an array of shape {:?}", self.shape);
        Ok(self.shape[axis])
    }

    /// Moves element zero along an axis. An empty layout stays put, so never leaves its allocation.
    fn advance(&mut self, axis: usize, by: usize) {
        if !self.region().is_empty() {
            let bytes = by as isize * self.strides[axis] * self.element_bytes as isize;
            self.address = self.address.wrapping_add_signed(bytes as i64);
        }
    }

    fn select(&mut self, axis: usize, index: usize) -> Result<()> {
        let size = self.extent(axis)?;
        require!(index < size, "index {index} is out of bounds for axis {axis} with size {size}");
        self.advance(axis, index);
        self.shape[axis] = 1;
        Ok(())
    }

    pub(crate) fn element(mut self, index: [usize; N]) -> Result<Self> {
        for (axis, index) in index.into_iter().enumerate() {
            self.select(axis, index)?;
        }
        Ok(self)
    }

    pub(crate) fn row<const M: usize>(mut self, index: usize) -> Result<Layout<M>>
    where
        Rank<N>: OneMoreThan<M>,
    {
        self.select(0, index)?;
        Ok(self.with_axes(array::from_fn(|axis| axis + 1)))
    }

    pub(crate) fn slice(
        mut self,
        axis: usize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<Self> {
        let size = self.extent(axis)?;
        let (start, end) = ends(range, size);
        require!(start <= end, "range {start}..{end} starts after it ends");
        require!(
            end <= size,
            "range {start}..{end} is out of bounds for axis {axis} with size {size}"
        );
        require!(step != 0, "a slice's step cannot be zero");

        self.shape[axis] = (end - start).div_ceil(step.unsigned_abs());
        self.advance(axis, if step > 0 { start } else { end.saturating_sub(1) });
        if self.shape[axis] > 1 {
            self.strides[axis] *= step;
        }
        Ok(self)
    }

    pub(crate) fn transpose(self) -> Self {
        self.with_axes(array::from_fn(|axis| N - 1 - axis))
    }

    pub(crate) fn permute(self, axes: [usize; N]) -> Result<Self> {
        let names_each = (0..N).all(|axis| axes.contains(&axis));
        require!(names_each, "{axes:?} doesn't name each of the {N} axes once");
        Ok(self.with_axes(axes))
    }

    fn with_axes<const M: usize>(self, axes: [usize; M]) -> Layout<M> {
        Layout {
            address: self.address,
            element_bytes: self.element_bytes,
            shape: axes.map(|axis| self.shape[axis]),
            strides: axes.map(|axis| self.strides[axis]),
        }
    }

    pub(crate) fn reshape<const M: usize>(self, shape: [usize; M]) -> Result<Layout<M>> {
        let reshaped = Layout::contiguous(self.address, self.element_bytes, shape)?;
        let (old, new) = (self.region().len(), reshaped.region().len());
        require!(old == new, "cannot reshape {old} elements to {shape:?}, which has {new}");
        if self.region().is_contiguous() {
            return Ok(reshaped);
        }
        let strides = self.strides_for(shape).ok_or_else(|| {
            Error::invalid(format!(
                "cannot reshape an array of shape {:?} with strides {:?} to {shape:?}, as it isn't \
                 contiguous along the axes that would merge: reshape a copy from `try_clone`",
                self.shape, self.strides
            ))
        })?;
        Ok(Layout { strides, ..reshaped })
    }

    /// The strides with which `shape` passes over the same elements, of which there are some.
    fn strides_for<const M: usize>(&self, shape: [usize; M]) -> Option<[isize; M]> {
        let mut own = self.shape.iter().zip(self.strides).rev().filter(|(extent, _)| **extent > 1);
        // The evenly spaced elements that no new axis has taken yet.
        let (mut strides, mut count, mut step) = ([0; M], 1usize, 1isize);
        for axis in (0..M).rev() {
            while !count.is_multiple_of(shape[axis]) {
                let (extent, stride) = own.next()?;
                if count == 1 {
                    step = stride;
                } else if step.checked_mul(count as isize) != Some(stride) {
                    return None;
                }
                count *= extent;
            }
            (strides[axis], count) = (step, count / shape[axis]);
            step = if count > 1 { step * shape[axis] as isize } else { 1 };
        }
        Some(strides)
    }

    /// The same bytes, with the last axis cut into elements of another size.
    pub(crate) fn recut(self, element_bytes: usize) -> Option<Self> {
        let (old, new) = (self.element_bytes as isize, element_bytes as isize);
        let rescaled = |count: isize| {
            let bytes = count.checked_mul(old)?;
            (bytes.checked_rem(new)? == 0).then(|| bytes / new)
        };
        let (mut cut, last) = (Layout { element_bytes, ..self }, N.checked_sub(1)?);
        (self.shape[last] <= 1 || self.strides[last] == 1).then_some(())?;
        for axis in 0..last {
            cut.strides[axis] =
                if self.shape[axis] > 1 { rescaled(self.strides[axis])? } else { 0 };
        }
        (cut.shape[last], cut.strides[last]) = (rescaled(self.shape[last] as isize)? as usize, 1);
        (cut.shape[last] as u64 <= MAX_EXTENT).then_some(cut)
    }
}

fn ends(range: impl RangeBounds<usize>, size: usize) -> (usize, usize) {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => size,
    };
    (start, end)
}
