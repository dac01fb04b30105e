//! What an array can hold, and making the bytes from a device valid for it.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::slice;

use bytemuck::{AnyBitPattern, CheckedBitPattern, NoUninit, Zeroable};

use crate::Result;
use crate::base::require;

/// What an array can hold:
///
/// - `bool` and every [`bytemuck::Pod`] type, which includes the numbers, their arrays,
///   [`Complex`](crate::Complex) and [`f16`](struct@crate::f16);
/// - the `Copy` structs and enums of a [`gpu_module`](crate::gpu_module);
/// - any other type that is [`NoUninit`], [`CheckedBitPattern`] and [`Zeroable`], such as `char`.
///
/// Values with invalid bit patterns are checked on their way to the host, where one is an error.
///
/// # Safety
/// Only `#[gpu_module]` may implement it.
#[diagnostic::on_unimplemented(
    message = "a buffer can't hold `{Self}`",
    note = "a struct of a `#[gpu_module]` must be `#[repr(C)]` and `Copy`, and an enum must be `Copy` and have a variant that is 0",
    note = "any other type must be `bytemuck::Pod`: for glam and nalgebra, turn on their feature `bytemuck`"
)]
pub unsafe trait Element: CheckedBitPattern + Zeroable + Send + Sync + 'static {
    /// All the fields of a struct that may have padding. With none, every byte is initialised.
    #[doc(hidden)]
    const FIELDS: &'static [Field] = &[];
}

// SAFETY: the type has no padding.
#[diagnostic::do_not_recommend]
unsafe impl<T: NoUninit + CheckedBitPattern + Zeroable + Send + Sync + 'static> Element for T {}

/// What a struct must be, besides its fields, to be an [`Element`].
pub trait Plain: Copy + Send + Sync + 'static {}

impl<T: Copy + Send + Sync + 'static> Plain for T {}

/// A field of a struct: one element, or an array of them.
pub struct Field {
    offset: usize,
    count: usize,
    /// These are of each element.
    size: usize,
    fields: &'static [Field],
    has_padding: bool,
    is_checked: fn() -> bool,
    is_valid: unsafe fn(*const u8) -> bool,
}

impl Field {
    /// A field of the type `Whole`, which is `T` or an array of `T`s.
    pub const fn new<T: Element, Whole>(offset: usize) -> Self {
        let size = size_of::<T>();
        Self {
            offset,
            count: if let Some(count) = size_of::<Whole>().checked_div(size) { count } else { 0 },
            size,
            fields: T::FIELDS,
            has_padding: has_padding::<T>(),
            is_checked: needs_normalising::<T>,
            is_valid: is_valid::<T>,
        }
    }

    fn offsets(&self) -> impl Iterator<Item = usize> {
        (0..self.count).map(|at| self.offset + at * self.size)
    }
}

/// The bytes of a struct, which may be no value of it. All but its padding are initialised.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bits<T: Copy>(MaybeUninit<T>);

// SAFETY: any bytes are a `MaybeUninit`.
unsafe impl<T: Copy> Zeroable for Bits<T> {}
// SAFETY: likewise. These two traits are the only ways to make one.
unsafe impl<T: Copy + 'static> AnyBitPattern for Bits<T> {}

impl<T: Element> Bits<T> {
    /// Whether each field is valid.
    pub fn is_valid(&self) -> bool {
        let first = self.0.as_ptr().cast::<u8>();
        T::FIELDS.iter().filter(|field| (field.is_checked)()).all(|field| {
            // SAFETY: an element of the field is there, and it is no padding.
            field.offsets().all(|offset| unsafe { (field.is_valid)(first.add(offset)) })
        })
    }
}

/// # Safety
/// `place` must point to the bytes of a `T`, initialised but for its padding.
unsafe fn is_valid<T: Element>(place: *const u8) -> bool {
    // SAFETY: `T::Bits` has the layout of `T`, and takes any such bytes.
    T::is_valid_bit_pattern(&unsafe { place.cast::<T::Bits>().read_unaligned() })
}

/// Whether a `T` has bytes that belong to no number.
pub(crate) const fn has_padding<T: Element>() -> bool {
    let (mut at, mut bytes) = (0, 0);
    while at < T::FIELDS.len() {
        let field = &T::FIELDS[at];
        bytes += if field.has_padding { 0 } else { field.count * field.size };
        at += 1;
    }
    !T::FIELDS.is_empty() && bytes < size_of::<T>()
}

/// The bytes of these values, with zeros for their padding. Devices hold no uninitialised byte,
/// since their memory may later be read as another type.
pub(crate) fn bytes_of<T: Element>(values: &[T]) -> Cow<'_, [u8]> {
    fn spans(fields: &[Field], start: usize, all: &mut Vec<(usize, usize)>) {
        for field in fields {
            match field.has_padding {
                true => field.offsets().for_each(|at| spans(field.fields, start + at, all)),
                false => all.push((start + field.offset, field.count * field.size)),
            }
        }
    }
    let first = values.as_ptr().cast::<u8>();
    if !has_padding::<T>() {
        // SAFETY: every byte is initialised.
        return unsafe { slice::from_raw_parts(first, size_of_val(values)) }.into();
    }
    let (mut bytes, mut filled) = (vec![0; size_of_val(values)], Vec::new());
    spans(T::FIELDS, 0, &mut filled);
    for start in (0..bytes.len()).step_by(size_of::<T>()) {
        for &(offset, len) in &filled {
            // SAFETY: these bytes are a field of one of the values, and have no padding.
            let field = unsafe { slice::from_raw_parts(first.add(start + offset), len) };
            bytes[start + offset..][..len].copy_from_slice(field);
        }
    }
    bytes.into()
}

/// Whether some bit patterns are no value of `T`.
fn needs_normalising<T: Element>() -> bool {
    match T::FIELDS {
        [] => TypeId::of::<T>() != TypeId::of::<T::Bits>(),
        fields => fields.iter().any(|field| (field.is_checked)()),
    }
}

/// Leaves a valid `T` in every place, and writes only where there was none. A nonzero byte is
/// `true`. Other types have no such rule, so their stray bit patterns are zeroed and reported.
///
/// # Safety
/// `first` must point to `len` elements of initialised bytes that nothing else writes meanwhile.
pub(crate) unsafe fn normalise<T: Element>(first: *mut T, len: usize) -> Result<()> {
    if !needs_normalising::<T>() {
        return Ok(());
    }
    let is_bool = TypeId::of::<T>() == TypeId::of::<bool>();
    let mut all_valid = true;
    for index in 0..len {
        // SAFETY: the place is in bounds, and what is written is `true` or a `Zeroable`'s zero.
        unsafe {
            let place = first.add(index);
            if !is_valid::<T>(place.cast()) {
                place.write_bytes(u8::from(is_bool), 1);
                all_valid = false;
            }
        }
    }
    require!(all_valid || is_bool, "the array holds bytes that are no `{}`", type_name::<T>());
    Ok(())
}
