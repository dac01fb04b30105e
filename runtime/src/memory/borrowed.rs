//! Memory that another library only lends, and that nothing of ours can keep alive.

use std::marker::PhantomData;
use std::sync::Arc;

use super::array::impl_array;
use super::{Allocation, Layout};
use crate::{Element, Result};

macro_rules! borrowed {
    ($(#[$doc:meta])* $name:ident: $borrow:ty) => {
        $(#[$doc])*
        ///
        /// If it is from `new`, each launch or copy that uses it waits for its stream before it
        /// returns, and returns that stream's fault. If it is from an operation on candle's or
        /// Python's tensors, nothing waits. It has no destructor to skip, and a graph can't
        /// capture it.
        pub struct $name<'a, T, const N: usize = 1> {
            allocation: Arc<Allocation>,
            layout: Layout<N>,
            borrow: PhantomData<$borrow>,
        }

        #[cfg(any(test, feature = "candle", feature = "pyo3"))]
        impl<T, const N: usize> $name<'_, T, N> {
            pub(super) fn new_unchecked(allocation: Arc<Allocation>, layout: Layout<N>) -> Self {
                $name { allocation, layout, borrow: PhantomData }
            }
        }

        #[cfg(feature = "__driver")]
        impl<'a, T: Element> $name<'a, T> {
            /// # Safety
            /// For `'a`, these must be elements on `device` that are borrowed as this type says.
            pub(crate) unsafe fn from_raw_parts(
                device: &crate::Device,
                address: u64,
                len: usize,
            ) -> Result<Self> {
                const { assert!(size_of::<T>() > 0, "an array's elements cannot be zero-sized") };
                let layout = super::foreign::layout::<T, 1>(crate::base::pointer(address), [len], [1])?;
                let terms = super::allocation::Terms { borrowed: true, ..Default::default() };
                let allocation = Arc::new(Allocation::foreign(device, Box::new(()), terms));
                Ok($name { allocation, layout, borrow: PhantomData })
            }
        }
    };
}

borrowed! {
    /// Another library's elements, borrowed for reading.
    Borrowed: &'a T
}

borrowed! {
    /// Another library's elements, borrowed for reading and writing.
    BorrowedMut: &'a mut T
}

#[cfg(any(feature = "candle", feature = "pyo3"))]
impl<T: Element, const N: usize> Borrowed<'static, T, N> {
    /// # Safety
    /// Its elements must never be read.
    pub(crate) unsafe fn alias(array: &impl crate::Array<T, N>) -> Self {
        let (allocation, layout) = array.parts();
        Borrowed::new_unchecked(allocation.clone(), *layout)
    }
}

impl_array!(Borrowed<'_>);
impl_array!(mut BorrowedMut<'_>);
