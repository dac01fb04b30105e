//! Memory that another library only lends. Nothing can keep it alive, so each use of it waits.

use std::marker::PhantomData;
use std::sync::Arc;

use super::allocation::Terms;
use super::array::impl_array;
use super::{Allocation, Layout};
use crate::{Device, Element, Result};

macro_rules! borrowed {
    ($(#[$doc:meta])* $name:ident: $borrow:ty) => {
        $(#[$doc])*
        ///
        /// Each launch or copy that uses it waits for its stream before it returns, and returns that
        /// stream's fault. So it has no destructor to skip, and a graph can't capture it.
        pub struct $name<'a, T, const N: usize = 1> {
            allocation: Arc<Allocation>,
            layout: Layout<N>,
            borrow: PhantomData<$borrow>,
        }

        impl<'a, T: Element> $name<'a, T> {
            /// # Safety
            /// For `'a`, these must be elements on `device` that are borrowed as this type says.
            pub(crate) unsafe fn from_raw_parts(
                device: &Device,
                address: u64,
                len: usize,
            ) -> Result<Self> {
                const { assert!(size_of::<T>() > 0, "an array's elements cannot be zero-sized") };
                let layout = super::foreign::layout::<T, 1>(crate::base::pointer(address), [len], [1])?;
                let terms = Terms { borrowed: true, ..Terms::default() };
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

impl_array!(Borrowed<'_>);
impl_array!(mut BorrowedMut<'_>);
