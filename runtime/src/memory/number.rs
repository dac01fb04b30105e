//! The element types that other libraries have names for.

use std::any::TypeId;

use crate::{Complex, Element, F8E4M3, F8E5M2, bf16, f16};

/// With its size, this says which number an element is. The values are DLPack's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Int = 0,
    UInt = 1,
    Float = 2,
    BFloat = 4,
    Complex = 5,
    Bool = 6,
    E4M3 = 10,
    E5M2 = 12,
}

/// A number, a `bool`, or a vector or matrix of them such as `[f32; 3]`.
///
/// In a file or another library's tensor, a vector's axes come after those of the array. So `n`
/// elements of `[f32; 3]` are float32 of shape `[n, 3]` there.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number, or a vector or matrix of numbers",
    note = "`reinterpret` gives a view of a record as a vector of the same size"
)]
pub trait Numeric: Element + Lanes {}

/// Seals [`Numeric`]. An element is its scalars in row-major order.
pub trait Lanes {
    #[doc(hidden)]
    type Scalar: Element;

    /// Appends the axes of one element.
    #[doc(hidden)]
    fn add_axes(_shape: &mut Vec<usize>) {}
}

impl<T: Numeric, const LEN: usize> Numeric for [T; LEN] where [T; LEN]: Element {}

impl<T: Numeric, const LEN: usize> Lanes for [T; LEN] {
    type Scalar = T::Scalar;

    fn add_axes(shape: &mut Vec<usize>) {
        shape.push(LEN);
        T::add_axes(shape);
    }
}

macro_rules! numbers {
    ($($class:ident: $($type:ty),*;)*) => {
        impl Class {
            pub const ALL: &[Class] = &[$(Class::$class),*];

            pub fn of<T: 'static>() -> Option<Class> {
                $(if [$(TypeId::of::<$type>()),*].contains(&TypeId::of::<T>()) {
                    return Some(Class::$class);
                })*
                None
            }
        }

        $($(
            impl Numeric for $type {}

            impl Lanes for $type {
                type Scalar = $type;
            }
        )*)*
    };
}

numbers! {
    Int: i8, i16, i32, i64, isize;
    UInt: u8, u16, u32, u64, usize;
    Float: f16, f32, f64;
    BFloat: bf16;
    Complex: Complex<f16>, Complex<f32>, Complex<f64>;
    Bool: bool;
    E4M3: F8E4M3;
    E5M2: F8E5M2;
}

impl Class {
    /// What NumPy and PyTorch call such a number of this size.
    pub fn name(self, bits: usize) -> String {
        match self {
            Class::Bool if bits == 8 => "bool".to_owned(),
            Class::E4M3 => format!("float{bits}_e4m3fn"),
            Class::E5M2 => format!("float{bits}_e5m2"),
            _ => format!("{self:?}{bits}").to_lowercase(),
        }
    }
}

#[cfg(any(feature = "candle", feature = "npy", feature = "pyo3"))]
pub(crate) mod scalars {
    //! An array of vectors as an array of their scalars, and back.

    use std::any::type_name;

    use super::{Class, Numeric};
    use crate::Result;
    use crate::base::require;

    /// The class of a `T`'s scalars, and their size in bytes.
    pub fn kind<T: Numeric>() -> (Class, usize) {
        (Class::of::<T::Scalar>().expect("it is a number"), size_of::<T::Scalar>())
    }

    pub fn shape_of<T: Numeric>(shape: &[usize]) -> Vec<usize> {
        let mut shape = shape.to_vec();
        T::add_axes(&mut shape);
        shape
    }

    /// The shape in `T`s of `what`, whose shape in scalars is given.
    pub fn group<T: Numeric, const N: usize>(what: &str, shape: &[usize]) -> Result<[usize; N]> {
        let (inner, element) = (shape_of::<T>(&[]), type_name::<T>());
        let needed = || {
            let outer = std::iter::repeat_n("_".to_owned(), N);
            Vec::from_iter(outer.chain(inner.iter().map(usize::to_string))).join(", ")
        };
        require!(
            shape.len() == N + inner.len() && shape[N..] == inner,
            "{what} has shape {shape:?}, but a {N}-dimensional array of `{element}` needs [{}]",
            needed()
        );
        Ok(std::array::from_fn(|axis| shape[axis]))
    }
}
