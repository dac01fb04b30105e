//! Memory pools, from which streams allocate in their own order.

use std::mem;

use super::{Card, Handle, Stream, check, relaxed, sys};
use crate::Result;

pub(in super::super) struct Pool(Handle<sys::CUmemPoolHandle_st>);

impl Card {
    /// A new pool, which is never destroyed. The default one is other libraries' too.
    pub fn pool(&self) -> Result<Pool> {
        // SAFETY: zero is the default of every field, and the call writes only its result.
        unsafe {
            let mut properties: sys::CUmemPoolProps = mem::zeroed();
            properties.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
            properties.location = self.location();
            get!(cuMemPoolCreate(&properties)).map(|pool| Pool(Handle(pool)))
        }
    }

    #[cfg(feature = "nccl")]
    pub fn can_access(&self, peer: &Card) -> Result<bool> {
        // SAFETY: it writes only its result.
        unsafe { get!(cuDeviceCanAccessPeer(self.0, peer.0)) }.map(|can| can != 0)
    }

    fn location(&self) -> sys::CUmemLocation {
        let kind = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as i32;
        // SAFETY: it is the kind and the device, though the bindings' versions name those differently.
        unsafe { mem::transmute([kind, self.0]) }
    }
}

impl Pool {
    /// At each wait, the driver gives back what it can of the pool beyond so many bytes in all.
    pub fn set_release_threshold(&self, mut bytes: u64) -> Result<()> {
        let attribute = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: the attribute's type is `u64`.
        unsafe { call!(cuMemPoolSetAttribute(self.0.0, attribute, (&raw mut bytes).cast())) }
    }

    #[cfg(all(test, feature = "gpu"))]
    pub fn reserved_bytes(&self) -> Result<usize> {
        let (attribute, mut bytes) =
            (sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, 0u64);
        // SAFETY: the attribute's type is `u64`.
        unsafe { call!(cuMemPoolGetAttribute(self.0.0, attribute, (&raw mut bytes).cast())) }?;
        Ok(bytes as usize)
    }

    /// Gives back what it can of the pool beyond so many bytes in all.
    pub fn trim(&self, bytes: usize) -> Result<()> {
        // SAFETY: it releases only memory that isn't allocated.
        unsafe { call!(cuMemPoolTrimTo(self.0.0, bytes)) }
    }

    /// Lets `peer` read and write all allocations, past and future.
    #[cfg(feature = "nccl")]
    pub fn grant_access(&self, peer: &Card) -> Result<()> {
        let flags = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        let access = sys::CUmemAccessDesc { location: peer.location(), flags };
        // SAFETY: it reads one description.
        unsafe { call!(cuMemPoolSetAccess(self.0.0, &access, 1)) }
    }
}

impl Stream {
    pub fn allocate(&self, pool: &Pool, bytes: usize) -> Result<u64> {
        // SAFETY: it writes only its result.
        unsafe { get!(cuMemAllocFromPoolAsync(bytes, pool.0.0, self.bind()?)) }
    }

    pub unsafe fn free(&self, address: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        relaxed(|| unsafe { call!(cuMemFreeAsync(address, self.bind()?)) })
    }
}
