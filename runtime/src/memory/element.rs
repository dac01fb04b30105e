//! What an array can hold, and making the bytes from a device valid for it.

use std::any::{TypeId, type_name};

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use crate::Result;
use crate::base::require;

/// What an array can hold: `bool` and every [`bytemuck::Pod`] type, which includes the numbers,
/// [`Complex`](crate::Complex), [`f16`](struct@crate::f16) and records without padding.
///
/// A type with invalid bit patterns, such as `char`, can be held too if it has these bounds. Its
/// values are checked on their way to the host, and an invalid one is an error.
pub trait Element: NoUninit + CheckedBitPattern + Zeroable + Send + Sync + 'static {}

impl<T: NoUninit + CheckedBitPattern + Zeroable + Send + Sync + 'static> Element for T {}

/// Whether some bit patterns are no value of `T`.
fn needs_normalising<T: Element>() -> bool {
    TypeId::of::<T>() != TypeId::of::<T::Bits>()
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
        // SAFETY: the place is in bounds, `T::Bits` has the layout of `T` and takes any bytes, and
        // what is written is `true` or a `Zeroable`'s zero.
        unsafe {
            let place = first.add(index);
            if !T::is_valid_bit_pattern(&place.cast::<T::Bits>().read_unaligned()) {
                place.write_bytes(u8::from(is_bool), 1);
                all_valid = false;
            }
        }
    }
    require!(all_valid || is_bool, "the array holds bytes that are no `{}`", type_name::<T>());
    Ok(())
}
