//! A kernel's array arguments: their words, and what a launch checks of them.

use crate::abi::ArrayWords;
use crate::memory::Access;
use crate::scheduling::{Mode, Use};
use crate::{Array, ArrayMut, Device, Element, Error, Result};

/// An array argument. Each constructor takes its name and the index of its first word.
pub struct Arg<'a> {
    name: &'static str,
    pub(super) word: usize,
    pub(super) access: Access<'a>,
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

    #[inline]
    pub(super) fn used(&self) -> &Use<'a> {
        &self.access
    }

    #[inline]
    pub(super) fn write_words(&self, words: &mut [u64]) {
        let region = self.access.region;
        let layout =
            ArrayWords { address: self.word, rank: region.shape.len(), strided: self.strided };
        words[layout.address] = region.address;
        for (word, &extent) in layout.extents().zip(region.shape) {
            words[word] = extent as u64;
        }
        for (word, &stride) in layout.strides().zip(region.strides) {
            words[word] = stride as u64;
        }
    }

    pub(super) fn describe(&self, kernel: &str) -> String {
        format!("argument '{}' of kernel '{kernel}'", self.name)
    }
}

/// Each array's access, and what messages call it.
pub(super) fn named<'a>(
    arrays: &'a [Arg<'a>],
    kernel: &str,
) -> impl Iterator<Item = (&'a Access<'a>, String)> {
    arrays.iter().map(move |array| (&array.access, array.describe(kernel)))
}

/// Extents and alignment need no check here: no array is made unless they are in order.
#[inline]
pub(super) fn check(arrays: &[Arg<'_>], kernel: &str, device: &Device) -> Result<()> {
    for array in arrays {
        let allocation = array.access.allocation;
        device.require_own(allocation.device(), || array.describe(kernel))?;
        if !array.strided && !array.access.is_contiguous() {
            return Err(not_a_slice(array, kernel));
        }
        if allocation.is_foreign() {
            check_overlaps(array, arrays, kernel)?;
        }
    }
    Ok(())
}

#[cold]
fn not_a_slice(array: &Arg<'_>, kernel: &str) -> Error {
    let reason = format!(
        "{} is a slice, but was given a view with stride {}: declare it as `&Array<T, 1>`, or pass \
         a copy from `try_clone`",
        array.describe(kernel),
        array.access.region.strides[0]
    );
    Error::Invalid { reason }
}

#[inline(never)]
fn check_overlaps(foreign: &Arg<'_>, arrays: &[Arg<'_>], kernel: &str) -> Result<()> {
    foreign.access.require_writable(|| foreign.describe(kernel))?;
    let Some(other) = arrays.iter().find(|other| foreign.access.clashes(&other.access)) else {
        return Ok(());
    };
    let (written, other) = match foreign.access.mode {
        Mode::Write => (foreign, other),
        Mode::Read => (other, foreign),
    };
    let other = format!("argument '{}'", other.name);
    Err(Error::Overlap { written: written.describe(kernel), other })
}
