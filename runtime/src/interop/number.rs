//! The element types that other libraries have names for.

use std::any::TypeId;

use crate::{Complex, bf16, f16};

/// With its size, this says which number an element is. The values are DLPack's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Int = 0,
    UInt = 1,
    Float = 2,
    BFloat = 4,
    Complex = 5,
    Bool = 6,
}

impl Class {
    pub const ALL: [Class; 6] =
        [Class::Int, Class::UInt, Class::Float, Class::BFloat, Class::Complex, Class::Bool];

    pub fn of<T: 'static>() -> Option<Class> {
        macro_rules! is_any {
            ($($type:ty),*) => { [$(TypeId::of::<$type>()),*].contains(&TypeId::of::<T>()) };
        }
        Class::ALL.into_iter().find(|class| match class {
            Class::Int => is_any!(i8, i16, i32, i64, isize),
            Class::UInt => is_any!(u8, u16, u32, u64, usize),
            Class::Float => is_any!(f16, f32, f64),
            Class::BFloat => is_any!(bf16),
            Class::Complex => is_any!(Complex<f16>, Complex<f32>, Complex<f64>),
            Class::Bool => is_any!(bool),
        })
    }
}
