//! The elements that a copy or a fill reaches.

use std::mem;

/// The address of element zero, the extents, and the strides in elements.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub address: u64,
    pub element_bytes: usize,
    pub shape: &'a [usize],
    pub strides: &'a [isize],
}

impl Region<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The size of its elements together.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.len() * self.element_bytes
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Whether the elements are adjacent and in row-major order.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        self.is_empty()
            || self.shape.iter().zip(self.strides).rev().all(|(&extent, &stride)| {
                let next = expected * extent as isize;
                mem::replace(&mut expected, next) == stride || extent == 1
            })
    }
}

/// A [`Region`] that outlives its array.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct SavedRegion {
    address: u64,
    element_bytes: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl From<Region<'_>> for SavedRegion {
    fn from(Region { address, element_bytes, shape, strides }: Region<'_>) -> SavedRegion {
        SavedRegion { address, element_bytes, shape: shape.into(), strides: strides.into() }
    }
}

impl SavedRegion {
    pub fn region(&self) -> Region<'_> {
        let SavedRegion { address, element_bytes, ref shape, ref strides } = *self;
        Region { address, element_bytes, shape, strides }
    }
}
