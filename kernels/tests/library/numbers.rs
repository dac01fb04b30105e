//! Random numbers of each type, and what the plain references need to know about them.

use std::cmp::Ordering;
use std::fmt::Debug;

use chalco_kernels::Number;
use fastrand::Rng;

pub trait Sample: Number + Debug + PartialOrd + Default {
    /// Any bits, with many repeats and edge cases among them.
    fn wild(rng: &mut Rng) -> Self;
    /// One whose sums don't depend on their order: integers wrap, and floats are small whole ones.
    fn addend(rng: &mut Rng) -> Self;
    fn plus(self, other: Self) -> Self;
    fn bits(self) -> u64;
    /// For floats, an order of all bit patterns.
    fn compare(&self, other: &Self) -> Ordering;

    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }
}

macro_rules! integers {
    ($($T:ident)*) => {$(
        impl Sample for $T {
            fn wild(rng: &mut Rng) -> Self {
                let edges = [0, 1, !0, $T::MIN, $T::MAX, rng.$T(..) >> rng.u32(..$T::BITS)];
                edges.get(rng.usize(..3 * edges.len())).copied().unwrap_or(rng.$T(..))
            }

            fn addend(rng: &mut Rng) -> Self {
                rng.$T(..)
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn bits(self) -> u64 {
                self as u64
            }

            fn compare(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }
        }
    )*};
}
integers!(u32 i32 u64 i64);

macro_rules! floats {
    ($($T:ident $Bits:ident),*) => {$(
        impl Sample for $T {
            fn wild(rng: &mut Rng) -> Self {
                let edge = [0.0, $T::MAX, $T::INFINITY, $T::NAN].get(rng.usize(..16)).copied();
                let bits = edge.map_or($Bits::wild(rng), |edge| edge.to_bits() + rng.$Bits(..2));
                if rng.bool() { $T::from_bits(bits) } else { -$T::from_bits(bits) }
            }

            fn addend(rng: &mut Rng) -> Self {
                rng.i8(-8..=8).into()
            }

            fn plus(self, other: Self) -> Self {
                self + other
            }

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn compare(&self, other: &Self) -> Ordering {
                self.total_cmp(other)
            }
        }
    )*};
}
floats!(f32 u32, f64 u64);

pub fn draw<T>(rng: &mut Rng, len: usize, one: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..len).map(|_| one(rng)).collect()
}

/// Compares bits, and shows only the first difference.
#[track_caller]
pub fn assert_same<T: Sample>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    if let Some(at) = found.iter().zip(expected).position(|(a, b)| a.bits() != b.bits()) {
        panic!("element {at} of {} is {:?}, not {:?}", found.len(), found[at], expected[at]);
    }
}

/// Makes a module of tests, one for each type, from the generic function of that name.
macro_rules! for_each_type {
    ($test:ident) => {
        for_each_type!($test: u32 i32 f32 u64 i64 f64);
    };
    ($test:ident: $($T:ident)*) => {
        mod $test {$(
            #[test]
            fn $T() {
                let seed = stringify!($T).bytes().fold(0, |seed, byte| seed << 8 | u64::from(byte));
                crate::harness::on_each_device(|device, resources| {
                    super::$test::<$T>(device, resources, &mut fastrand::Rng::with_seed(seed))
                });
            }
        )*}
    };
}
pub(crate) use for_each_type;
