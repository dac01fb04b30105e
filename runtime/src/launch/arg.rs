//! A kernel's array arguments: their words, and what a launch checks of them.

use crate::error::require;
use crate::memory::{Access, Mode};
use crate::{Array, ArrayMut, Device, Element, Error, Result};

/// An array argument. Each constructor takes its name and the index of its first word.
pub struct Arg<'a> {
    name: &'static str,
    word: usize,
    access: Access<'a>,
    /// Whether the kernel takes strides, or else needs adjacent elements.
    strided: bool,
}

impl<'a> Arg<'a> {
    /// A `&[T]`.
    pub fn slice<T: Element>(name: &'static str, word: usize, array: &'a impl Array<T, 1>) -> Self {
        Arg { strided: false, ..Arg::array(name, word, array) }
    }

    /// A `&mut [T]`.
    pub fn slice_mut<T: Element>(
        name: &'static str,
        word: usize,
        array: &'a mut impl ArrayMut<T, 1>,
    ) -> Self {
        Arg { strided: false, ..Arg::array_mut(name, word, array) }
    }

    /// A `&Array<T, N>`.
    pub fn array<T: Element, const N: usize>(
        name: &'static str,
        word: usize,
        array: &'a impl Array<T, N>,
    ) -> Self {
        Arg { name, word, access: Access::new(array, Mode::Read), strided: true }
    }

    /// A `&mut Array<T, N>`.
    pub fn array_mut<T: Element, const N: usize>(
        name: &'static str,
        word: usize,
        array: &'a mut impl ArrayMut<T, N>,
    ) -> Self {
        Arg { name, word, access: Access::new(&*array, Mode::Write), strided: true }
    }

    pub(super) fn access(&self) -> Access<'a> {
        self.access
    }

    pub(super) fn write_words(&self, words: &mut [u64]) {
        let region = self.access.region;
        let rank = region.shape.len();
        words[self.word] = region.address;
        for axis in 0..rank {
            words[self.word + 1 + axis] = region.shape[axis] as u64;
            if self.strided {
                words[self.word + 1 + rank + axis] = region.strides[axis] as u64;
            }
        }
    }

    fn describe(&self, kernel: &str) -> String {
        format!("argument '{}' of kernel '{kernel}'", self.name)
    }
}

/// Extents and alignment need no check here: no array is made unless they are in order.
pub(super) fn check(arrays: &[Arg<'_>], kernel: &str, device: &Device) -> Result<()> {
    for array in arrays {
        let Access { allocation, region, .. } = array.access;
        device.require_own(allocation.device(), || array.describe(kernel))?;
        require!(
            array.strided || region.is_contiguous(),
            "{} is a slice, but was given a view with stride {}: declare it as `&Array<T, 1>`, \
             or pass a copy from `try_clone`",
            array.describe(kernel),
            region.strides[0]
        );
        array.access.require_distinct_elements(|| array.describe(kernel))?;
    }
    for foreign in arrays.iter().filter(|array| array.access.allocation.is_foreign()) {
        if let Some(other) = arrays.iter().find(|other| foreign.access.clashes(&other.access)) {
            let (written, other) = match foreign.access.mode {
                Mode::Write => (foreign, other),
                Mode::Read => (other, foreign),
            };
            let other = format!("argument '{}'", other.name);
            return Err(Error::Overlap { written: written.describe(kernel), other });
        }
    }
    Ok(())
}
