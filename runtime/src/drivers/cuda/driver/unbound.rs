//! The driver's functions that we can't take from the bindings.
//!
//! Another crate may choose cudarc's CUDA version, and each version hides some of these, though every
//! driver has them. The first two take an enum there, which can't hold the codes of a newer driver.

use std::ffi::c_char;
use std::sync::LazyLock;

use super::sys;
use crate::drivers::cuda::dynamic::functions;

functions! {
    cuGetErrorName(u32, *mut *const c_char) -> u32;
    cuGetErrorString(u32, *mut *const c_char) -> u32;
    cuEventElapsedTime(*mut f32, sys::CUevent, sys::CUevent) -> u32;
    // It reads only the first version's fields, with which the later structs begin.
    cuGraphAddKernelNode(
        *mut sys::CUgraphNode, sys::CUgraph, *const sys::CUgraphNode, usize,
        *const sys::CUDA_KERNEL_NODE_PARAMS
    ) -> u32;
    cuGraphKernelNodeSetAttribute(sys::CUgraphNode, u32, *const sys::CUkernelNodeAttrValue) -> u32;
}

pub(super) const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

static FUNCTIONS: LazyLock<Option<Functions>> = LazyLock::new(|| Functions::open(LIBRARY).ok());

pub(super) fn is_installed() -> bool {
    FUNCTIONS.is_some()
}

pub(super) fn functions() -> &'static Functions {
    FUNCTIONS.as_ref().expect("no call is made without the driver")
}
