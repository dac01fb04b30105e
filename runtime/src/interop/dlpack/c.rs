//! The structs of `dlpack.h`. Its enums are plain numbers here, as a producer may know newer values.

use std::ffi::c_void;
use std::ptr::NonNull;

pub const MAJOR_VERSION: u32 = 1;
pub const READ_ONLY: u64 = 1;

pub const CPU: i32 = 1;
pub const CUDA: i32 = 2;
pub const CUDA_HOST: i32 = 3;
pub const CUDA_MANAGED: i32 = 13;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Device {
    pub kind: i32,
    pub id: i32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct DataType {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tensor {
    pub data: *mut c_void,
    pub device: Device,
    pub ndim: i32,
    pub dtype: DataType,
    pub shape: *const i64,
    /// In elements. Null stands for row-major order.
    pub strides: *const i64,
    pub byte_offset: u64,
}

pub type Deleter = Option<unsafe extern "C" fn(*mut c_void)>;

/// `DLManagedTensor`.
#[repr(C)]
pub struct Legacy {
    pub tensor: Tensor,
    pub context: *mut c_void,
    pub deleter: Deleter,
}

/// `DLManagedTensorVersioned`. Another major version shares only the fields before `flags`.
#[repr(C)]
pub struct Versioned {
    pub major: u32,
    pub minor: u32,
    pub context: *mut c_void,
    pub deleter: Deleter,
    pub flags: u64,
    pub tensor: Tensor,
}

/// A producer's struct, whose deleter is called when this is dropped.
pub struct Managed(pub NonNull<c_void>, pub Deleter);

// SAFETY: whoever handed it over promised that any thread may call the deleter.
unsafe impl Send for Managed {}

impl Drop for Managed {
    fn drop(&mut self) {
        if let Managed(managed, Some(deleter)) = *self {
            // SAFETY: we own the struct, and don't use it again.
            unsafe { deleter(managed.as_ptr()) }
        }
    }
}
