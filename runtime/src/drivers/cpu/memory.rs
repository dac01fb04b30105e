//! A kernel's arrays. Offsets count elements of the type that is accessed.
//!
//! # Safety
//!
//! Every access must be aligned, and inside memory that outlives it. The compiler checks or proves
//! the bounds, and a launch keeps its arguments alive.

#![allow(clippy::missing_safety_doc, reason = "all accesses have the module's one obligation")]

use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{self, AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// Memory that nobody writes during the launch.
#[derive(Clone, Copy)]
pub struct ReadOnly(*const u8);

/// An argument that all threads may write. Every access is atomic, so a race is harmless.
#[derive(Clone, Copy)]
pub struct Writable(*mut u8);

/// A shared or local array, or a thread's part of an argument: only one OS thread at a time
/// reaches it.
#[derive(Clone, Copy)]
pub struct Exclusive(*mut u8);

// SAFETY: The memory is only read.
unsafe impl Sync for ReadOnly {}
// SAFETY: The memory is only accessed atomically.
unsafe impl Sync for Writable {}

/// The bytes of a constant table.
#[repr(C, align(16))]
pub struct Table<const BYTES: usize>(pub [u8; BYTES]);

/// Zeroed memory on the heap.
pub struct Bytes(Vec<Cell<u128>>);

/// A number that can be accessed atomically.
pub trait Scalar: Copy {
    unsafe fn load(at: *mut Self) -> Self;
    unsafe fn store(at: *mut Self, value: Self);
    /// Compares bits, and returns the value that it found if that is not `old`.
    unsafe fn replace(at: *mut Self, old: Self, new: Self) -> Result<(), Self>;
}

macro_rules! scalars {
    ($($ty:ty: $atomic:ty, $to_bits:expr, $from_bits:expr;)*) => {$(
        impl Scalar for $ty {
            #[inline]
            unsafe fn load(at: *mut Self) -> Self {
                // SAFETY: The caller vouches for the address, and the types have one size.
                $from_bits(unsafe { &*(at as *const $atomic) }.load(Relaxed))
            }

            #[inline]
            unsafe fn store(at: *mut Self, value: Self) {
                // SAFETY: As in `load`.
                unsafe { &*(at as *const $atomic) }.store($to_bits(value), Relaxed);
            }

            #[inline]
            unsafe fn replace(at: *mut Self, old: Self, new: Self) -> Result<(), Self> {
                // SAFETY: As in `load`.
                let cell = unsafe { &*(at as *const $atomic) };
                let outcome = cell.compare_exchange($to_bits(old), $to_bits(new), Relaxed, Relaxed);
                outcome.map(drop).map_err($from_bits)
            }
        }
    )*};
}

scalars! {
    u8: AtomicU8, u8::from, u8::from;
    u16: AtomicU16, u16::from, u16::from;
    u32: AtomicU32, u32::from, u32::from;
    u64: AtomicU64, u64::from, u64::from;
    i8: AtomicU8, i8::cast_unsigned, u8::cast_signed;
    i16: AtomicU16, i16::cast_unsigned, u16::cast_signed;
    i32: AtomicU32, i32::cast_unsigned, u32::cast_signed;
    i64: AtomicU64, i64::cast_unsigned, u64::cast_signed;
    f32: AtomicU32, f32::to_bits, f32::from_bits;
    f64: AtomicU64, f64::to_bits, f64::from_bits;
}

/// An integer that the hardware adds to atomically, which never has to try again.
pub trait Counter: Scalar {
    unsafe fn fetch_add(at: *mut Self, value: Self) -> Self;
}

macro_rules! counters {
    ($($ty:ty: $atomic:ty),*) => {$(
        impl Counter for $ty {
            #[inline]
            unsafe fn fetch_add(at: *mut Self, value: Self) -> Self {
                // SAFETY: As in `Scalar::load`.
                unsafe { &*(at as *const $atomic) }.fetch_add(value as _, Relaxed) as Self
            }
        }
    )*};
}

counters!(u32: AtomicU32, i32: AtomicU32, u64: AtomicU64, i64: AtomicU64);

impl ReadOnly {
    /// The argument at this address.
    pub fn new(address: u64) -> Self {
        Self(std::ptr::with_exposed_provenance(address as usize))
    }

    /// A constant table.
    pub fn table(bytes: &'static [u8]) -> Self {
        Self(bytes.as_ptr())
    }

    /// Reads an element.
    #[inline]
    pub unsafe fn load<T: Scalar>(self, offset: i64) -> T {
        // SAFETY: The caller vouches for the address.
        unsafe { *(self.0 as *const T).wrapping_offset(offset as isize) }
    }
}

impl Writable {
    /// The argument at this address.
    pub fn new(address: u64) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(address as usize))
    }

    /// The array without atomics, for a thread that touches only elements that no other does.
    #[inline]
    pub unsafe fn exclusive(self) -> Exclusive {
        Exclusive(self.0)
    }

    #[inline(always)]
    fn at<T>(self, offset: i64) -> *mut T {
        (self.0 as *mut T).wrapping_offset(offset as isize)
    }

    /// Reads an element.
    #[inline]
    pub unsafe fn load<T: Scalar>(self, offset: i64) -> T {
        // SAFETY: The caller vouches for the address.
        unsafe { T::load(self.at(offset)) }
    }

    /// Writes an element.
    #[inline]
    pub unsafe fn store<T: Scalar>(self, offset: i64, value: T) {
        // SAFETY: The caller vouches for the address.
        unsafe { T::store(self.at(offset), value) }
    }

    /// Adds to an element at once, and returns what it was.
    #[inline]
    pub unsafe fn fetch_add<T: Counter>(self, offset: i64, value: T) -> T {
        // SAFETY: The caller vouches for the address.
        unsafe { T::fetch_add(self.at(offset), value) }
    }

    /// Replaces an element by `change` of it, at once, and returns what it was.
    #[inline]
    pub unsafe fn update<T: Scalar>(self, offset: i64, change: impl Fn(T) -> T) -> T {
        // SAFETY: The caller vouches for the address.
        unsafe {
            let mut old = self.load(offset);
            while let Err(found) = T::replace(self.at(offset), old, change(old)) {
                old = found;
            }
            old
        }
    }
}

impl Exclusive {
    /// The array that starts at this address.
    #[inline]
    pub fn new(start: *mut u8) -> Self {
        Self(start)
    }

    #[inline(always)]
    fn at<T>(self, offset: i64) -> *mut T {
        (self.0 as *mut T).wrapping_offset(offset as isize)
    }

    /// The array that starts so many bytes further on.
    #[inline]
    pub fn skip(self, bytes: i64) -> Self {
        Self(self.at(bytes))
    }

    /// Reads an element.
    #[inline]
    pub unsafe fn load<T: Scalar>(self, offset: i64) -> T {
        // SAFETY: The caller vouches for the address.
        unsafe { *self.at(offset) }
    }

    /// Writes an element.
    #[inline]
    pub unsafe fn store<T: Scalar>(self, offset: i64, value: T) {
        // SAFETY: The caller vouches for the address.
        unsafe { *self.at(offset) = value }
    }

    /// Replaces an element by `change` of it, and returns what it was.
    #[inline]
    pub unsafe fn update<T: Scalar>(self, offset: i64, change: impl Fn(T) -> T) -> T {
        // SAFETY: The caller vouches for the address.
        unsafe {
            let old = self.load(offset);
            self.store(offset, change(old));
            old
        }
    }

    /// Writes zeros over the first `bytes`.
    #[inline]
    pub unsafe fn clear(self, bytes: usize) {
        // SAFETY: The caller vouches for the size.
        unsafe { self.0.write_bytes(0, bytes) }
    }
}

impl Bytes {
    /// At least so many bytes.
    pub fn zeroed(bytes: usize) -> Self {
        Self(vec![Cell::new(0); bytes.div_ceil(size_of::<u128>())])
    }

    /// The bytes as an array.
    #[inline]
    pub fn array(&self) -> Exclusive {
        Exclusive(self.0.as_ptr() as *mut u8)
    }
}

/// Orders this thread's accesses as all other threads see them.
#[inline]
pub fn fence() {
    atomic::fence(SeqCst);
}
