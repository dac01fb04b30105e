//! A kernel's array arguments: their words, and what a launch checks of them.

use smallvec::SmallVec;

use crate::abi::ArrayWords;
use crate::memory::{Access, Parts};
use crate::scheduling::{Mode, Use};
use crate::{Array, ArrayMut, Destination, Device, Element, Error, Result, View, ViewMut};

/// Any [`Array`], as a trait object. A kernel's `Option<&[T]>` takes `None`, or `Some(&array)`.
///
/// From an `Option` that holds a buffer, pass `option.as_ref().map(|it| it as _)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a {N}-dimensional buffer or view of `{T}`"
)]
pub trait AnyArray<T: Element, const N: usize>: Parts<T, N> {
    /// All of it, as a view.
    fn as_view(&self) -> View<'_, T, N>;
}

/// Any [`ArrayMut`], as a trait object, for a kernel's `Option<&mut [T]>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a writable {N}-dimensional buffer or view of `{T}`"
)]
pub trait AnyArrayMut<T: Element, const N: usize>: AnyArray<T, N> + Destination<T, N> {
    /// All of it, as a writable view.
    fn as_view_mut(&mut self) -> ViewMut<'_, T, N>;
}

#[diagnostic::do_not_recommend]
impl<T: Element, const N: usize, A: Array<T, N>> AnyArray<T, N> for A {
    fn as_view(&self) -> View<'_, T, N> {
        self.view()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, const N: usize, A: ArrayMut<T, N>> AnyArrayMut<T, N> for A {
    fn as_view_mut(&mut self) -> ViewMut<'_, T, N> {
        self.view_mut()
    }
}

/// The arguments that are not `None`.
pub fn present<const N: usize>(arrays: [Option<Arg<'_>>; N]) -> SmallVec<[Arg<'_>; 8]> {
    arrays.into_iter().flatten().collect()
}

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
    pub fn slice<T: Element>(
        name: &'static str,
        word: usize,
        array: &'a (impl AnyArray<T, 1> + ?Sized),
    ) -> Self {
        Arg { strided: false, ..Arg::array(name, word, array) }
    }

    /// A `&mut [T]`.
    pub fn slice_mut<T: Element>(
        name: &'static str,
        word: usize,
        array: &'a mut (impl AnyArrayMut<T, 1> + ?Sized),
    ) -> Self {
        Arg { strided: false, ..Arg::array_mut(name, word, array) }
    }

    /// A `&Array<T, N>`.
    pub fn array<T: Element, const N: usize>(
        name: &'static str,
        word: usize,
        array: &'a (impl AnyArray<T, N> + ?Sized),
    ) -> Self {
        Arg { name, word, access: Access::new(array, Mode::Read), strided: true }
    }

    /// A `&mut Array<T, N>`.
    pub fn array_mut<T: Element, const N: usize>(
        name: &'static str,
        word: usize,
        array: &'a mut (impl AnyArrayMut<T, N> + ?Sized),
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
