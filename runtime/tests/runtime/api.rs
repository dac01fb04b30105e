//! The traits that users may count on, which a private field could take away unnoticed.

use std::fmt::Debug;
use std::hash::{BuildHasher, RandomState};

use chalco::interop::dlpack::Tensor;
use chalco::prelude::*;
use chalco::profile::{Category, Domain, Label, RegisteredString, StartedRange};
use chalco::{
    Blas, Error, Event, Fault, Finding, Graph, Memory, Occupancy, Pager, Properties,
    ResourceOptions, Result, StagingBuffer, TempMemory, TempUsage,
};

const fn is_shared<T: Debug + Send + Sync + Unpin + 'static>() {}

const _: () = {
    is_shared::<(Device, Stream, Event, Graph, Launch<'_>, Error, Fault, Finding)>();
    is_shared::<(DeviceBuffer<u8>, PinnedBuffer<u8>, ManagedBuffer<u8>, ForeignBuffer<u8>)>();
    is_shared::<(TempBuffer<u8>, View<'_, u8>, ViewMut<'_, u8>, Tensor)>();
    is_shared::<(StandardGpuResources, ResourceOptions, TempMemory, StagingBuffer, Pager, Blas)>();
    is_shared::<(Memory, TempUsage, Properties, Occupancy)>();
    is_shared::<(Domain, Category, RegisteredString, Label<'_>, StartedRange)>();
};

#[cfg(feature = "gpu")]
const _: () = {
    use chalco::interop::{Borrowed, BorrowedMut, PtxKernel};
    is_shared::<(Borrowed<'_, u8>, BorrowedMut<'_, u8>, PtxKernel<(*mut u8,)>)>();
};

#[cfg(feature = "nccl")]
const _: () = is_shared::<chalco::interop::nccl::Communicator>();

#[test]
fn all_handles_to_a_device_are_one_key() -> Result<()> {
    let (best, hasher) = (Device::best()?, RandomState::new());
    let same = if best.is_gpu() {
        Device::cuda(best.properties().ordinal.unwrap())?
    } else {
        Device::cpu()
    };
    assert_eq!((&best, hasher.hash_one(&best)), (&same, hasher.hash_one(&same)));
    Ok(())
}
