//! The elements that a copy or a fill reaches.

use std::mem;
use std::ops::Range;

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

    /// The addresses from its lowest byte to its highest. It must not be empty.
    pub fn span(&self) -> Range<u64> {
        let (mut low, mut high) = (self.address, self.address + self.element_bytes as u64);
        for (&extent, &stride) in self.shape.iter().zip(self.strides) {
            let reach = ((extent - 1) * stride.unsigned_abs() * self.element_bytes) as u64;
            if stride < 0 { low -= reach } else { high += reach }
        }
        low..high
    }

    /// With one element along each axis that is broadcast.
    pub fn distinct(&self) -> SavedRegion {
        let extents = self.shape.iter().zip(self.strides);
        let shape =
            extents.map(|(&extent, &stride)| if stride == 0 { extent.min(1) } else { extent });
        SavedRegion { shape: shape.collect(), ..(*self).into() }
    }

    /// The same shape in row-major order, at address zero.
    pub fn packed(&self) -> SavedRegion {
        let stride = |axis: usize| self.shape[axis + 1..].iter().product::<usize>() as isize;
        SavedRegion {
            address: 0,
            strides: (0..self.shape.len()).map(stride).collect(),
            ..(*self).into()
        }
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
#[derive(Clone, PartialEq, Eq, Hash)]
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
