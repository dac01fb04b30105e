//! A [`Tensor`] from and to the pointers that cross between libraries.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::slice;
use std::sync::Mutex;

use super::{Tensor, c};
use crate::base::{pointer, require};
use crate::{Error, Result};

impl Tensor {
    /// Takes over a `DLManagedTensorVersioned`. Its deleter is called once, even on an error.
    ///
    /// # Safety
    /// `managed` must be such a struct, whose deleter any thread may call. Until then its elements
    /// must be initialised, and no other use of them may conflict with one of ours. The exception is
    /// work that the importing GPU was given before [`import`](Self::import), which waits for it.
    pub unsafe fn from_raw(managed: NonNull<c_void>) -> Result<Tensor> {
        let fields = managed.cast::<c::Versioned>().as_ptr();
        // SAFETY: the caller's promise. The later fields are read only in the version that we know.
        unsafe {
            let owner = c::Managed(managed, (*fields).deleter);
            let (major, minor) = ((*fields).major, (*fields).minor);
            if major != c::MAJOR_VERSION {
                let reason = format!("the tensor is of DLPack {major}.{minor}, and 1.x is needed");
                return Err(Error::unsupported(reason));
            }
            Tensor::read((*fields).tensor, (*fields).flags & c::READ_ONLY != 0, owner)
        }
    }

    /// Like [`from_raw`](Self::from_raw), for the `DLManagedTensor` of DLPack before 1.0.
    ///
    /// # Safety
    /// The same.
    pub unsafe fn from_raw_legacy(managed: NonNull<c_void>) -> Result<Tensor> {
        // SAFETY: the caller's promise.
        unsafe {
            let c::Legacy { tensor, deleter, .. } = managed.cast().read();
            Tensor::read(tensor, false, c::Managed(managed, deleter))
        }
    }

    unsafe fn read(tensor: c::Tensor, read_only: bool, owner: c::Managed) -> Result<Tensor> {
        let c::Tensor { data, device, ndim, dtype, shape, strides, byte_offset } = tensor;
        require!(ndim >= 0, "the tensor has {ndim} axes");
        require!(ndim == 0 || !shape.is_null(), "the tensor has {ndim} axes, but no shape");
        let list = |first: *const i64| match ndim {
            0 => Vec::new(),
            // SAFETY: the caller vouches for a number for each axis.
            _ => unsafe { slice::from_raw_parts(first, ndim as usize) }.to_vec(),
        };
        let shape = list(shape);
        require!(shape.iter().all(|&extent| extent >= 0), "the tensor's shape is {shape:?}");
        let strides = if strides.is_null() { row_major(&shape) } else { list(strides) };
        let address = (data.expose_provenance() as u64).wrapping_add(byte_offset);
        Ok(Tensor {
            address,
            device,
            dtype,
            shape,
            strides,
            read_only,
            _owner: Mutex::new(Box::new(owner)),
        })
    }

    /// A `DLManagedTensorVersioned` that owns this tensor until its deleter is called.
    ///
    /// For Python, put it in a capsule named `dltensor_versioned`.
    #[must_use = "the tensor is leaked unless its deleter is called"]
    pub fn into_raw(self) -> NonNull<c_void> {
        let flags = if self.read_only { c::READ_ONLY } else { 0 };
        self.hand_over(|tensor, deleter| {
            let (major, context) = (c::MAJOR_VERSION, std::ptr::null_mut());
            c::Versioned { major, minor: 0, context, deleter, flags, tensor }
        })
    }

    /// Like [`into_raw`](Self::into_raw), as a `DLManagedTensor`, whose capsule is named `dltensor`.
    ///
    /// A read-only tensor is an error, since that struct has no way to say so.
    pub fn into_raw_legacy(self) -> Result<NonNull<c_void>> {
        require!(!self.read_only, "a read-only tensor can't be handed to DLPack before 1.0");
        let context = std::ptr::null_mut();
        Ok(self.hand_over(|tensor, deleter| c::Legacy { tensor, context, deleter }))
    }

    fn hand_over<H>(self, header: impl FnOnce(c::Tensor, c::Deleter) -> H) -> NonNull<c_void> {
        /// The consumer's pointer is to the header, and so to all of this.
        #[repr(C)]
        struct Handed<H>(H, Tensor);

        unsafe extern "C" fn delete<H>(handed: *mut c_void) {
            // SAFETY: a consumer calls this once, with the pointer that it was given.
            drop(unsafe { Box::from_raw(handed.cast::<Handed<H>>()) });
        }

        let tensor = c::Tensor {
            data: pointer(if self.shape.contains(&0) { 0 } else { self.address }),
            device: self.device,
            ndim: self.shape.len() as i32,
            dtype: self.dtype,
            shape: self.shape.as_ptr(),
            strides: self.strides.as_ptr(),
            byte_offset: 0,
        };
        NonNull::from(Box::leak(Box::new(Handed(header(tensor, Some(delete::<H>)), self)))).cast()
    }
}

/// A shape that overflows here is refused when it is imported.
fn row_major(shape: &[i64]) -> Vec<i64> {
    let mut strides = vec![1i64; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis].max(1));
    }
    strides
}
