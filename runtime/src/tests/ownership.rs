//! Each kind of buffer makes its own call, once, however it goes away.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::devices;
use crate::drivers::calls::{during, frees_during};
use crate::prelude::*;
use crate::{MemoryKind, Result, StagingBuffer, TempMemory};

/// The ways for a value to go, each of which must make exactly the `expected` frees.
fn assert_frees<B>(expected: &[&str], make: impl Fn() -> B) {
    let buffer = make();
    assert_eq!(frees_during(|| drop(buffer)), expected, "on drop");

    let (mut buffer, next) = (make(), make());
    assert_eq!(frees_during(|| buffer = next), expected, "on reassignment");
    assert_eq!(frees_during(|| drop(buffer)), expected, "after reassignment");

    let returns_early = || -> Result<B> {
        let buffer = make();
        Device::cpu().zeros::<u64>(usize::MAX)?;
        Ok(buffer)
    };
    assert_eq!(frees_during(|| assert!(returns_early().is_err())), expected, "on early return");

    let panics = AssertUnwindSafe(|| {
        let _buffer = make();
        panic::resume_unwind(Box::new("on purpose"))
    });
    assert_eq!(
        frees_during(|| assert!(panic::catch_unwind(panics).is_err())),
        expected,
        "on panic"
    );
}

#[test]
fn a_device_buffer_is_freed_in_stream_order() {
    for device in devices() {
        let calls: &[_] = match (device.is_gpu(), device.cache_limit() > 0) {
            (false, _) => &["hostFreeDevice"],
            (true, true) => &["cuMemFreeAsync"],
            (true, false) => &["cuStreamSynchronize", "cuMemFree_v2"],
        };
        let free = &calls[calls.len() - 1..];
        assert_frees(free, || device.zeros::<f32>(8).unwrap());
        assert_frees(free, || device.upload(&[1u8; 6]).unwrap().reshape([2, 3]).unwrap());
        let buffer = device.zeros::<f32>(8).unwrap();
        assert_eq!(during(|| drop(buffer)), calls, "with a pool, it neither waits nor records");
        assert_eq!(device.memory().live_bytes(), 0);
    }
}

#[test]
fn a_pinned_buffer_is_freed_as_host_memory() {
    for device in devices() {
        let call = if device.is_gpu() { "cuMemFreeHost" } else { "hostFreePinned" };
        assert_frees(&[call], || device.pinned::<f32>(8).unwrap());
        assert_eq!(device.memory().live_bytes(), 0);
    }
}

fn managed_free(device: &Device) -> &'static str {
    match (device.is_gpu(), device.backend().has_managed_memory()) {
        (false, _) => "hostFreeManaged",
        (true, true) => "cuMemFree_v2",
        (true, false) => "cuMemFreeHost",
    }
}

#[test]
fn a_managed_buffer_is_freed_plainly() {
    for device in devices() {
        let call = managed_free(&device);
        assert_frees(&[call], || device.managed::<f32>(8).unwrap());
        assert_eq!(device.memory().live_bytes(), 0);
    }
}

#[cfg(feature = "gpu")]
#[test]
fn other_frees_wait_first() {
    let device = Device::isolated(super::gpu().without_pool());
    device.synchronize().unwrap();
    assert_frees(&["cuMemFree_v2"], || device.zeros::<f32>(8).unwrap());

    let plain = device.zeros::<f32>(8).unwrap();
    assert_eq!(during(|| drop(plain)), ["cuStreamSynchronize", "cuMemFree_v2"]);
    let managed = device.managed::<f32>(8).unwrap();
    assert_eq!(during(|| drop(managed)), ["cuStreamSynchronize", managed_free(&device)]);
    let pinned = device.pinned::<f32>(8).unwrap();
    assert_eq!(during(|| drop(pinned)), ["cuStreamSynchronize", "cuMemFreeHost"]);
}

#[cfg(feature = "gpu")]
#[test]
fn dropped_memory_goes_back_but_for_the_cache() -> Result<()> {
    const MIB: usize = 1 << 20;
    let device = Device::isolated(super::gpu());
    let gpu = crate::drivers::cuda::Gpu::of(device.backend())?;
    // Without a pool, nothing is kept and each of these is 0.
    let if_pooled = |mib: usize| if device.cache_limit() > 0 { mib * MIB } else { 0 };
    // The pool grows in steps, and a stream has a few bytes in it.
    let assert_holds = |expected: usize, when: &str| {
        let held = gpu.reserved_bytes().unwrap();
        assert!(held.abs_diff(expected) <= 64 * MIB, "{when}, it holds {} MiB", held / MIB);
    };
    let gibibyte = || (0..4).map(|_| device.zeros::<u8>(256 * MIB)).collect::<Result<Vec<_>>>();

    let (kept, dropped) = (device.zeros::<u8>(512 * MIB)?, gibibyte()?);
    assert_holds(if_pooled(1536), "at first");
    drop(dropped);
    device.synchronize()?;
    assert_holds(if_pooled(512 + 256), "after a wait");
    drop(kept);
    assert_holds(if_pooled(256), "after a drop that no work is waiting for");

    drop(gibibyte()?);
    device.synchronize()?;
    assert_holds(if_pooled(1024), "while it is allocated again");
    drop(gibibyte().and_then(|buffers| device.synchronize().map(|()| buffers))?);
    let has_shrunk = |_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        gpu.reserved_bytes().unwrap() <= 320 * MIB
    };
    assert!((0..300).any(has_shrunk), "it goes back with no further call");

    device.set_cache_limit(2048 * MIB)?;
    drop(gibibyte()?);
    device.synchronize()?;
    assert_holds(if_pooled(1024), "with a higher limit");
    let temp = TempMemory::new(&device);
    drop(temp.zeros::<u8, 1>(&device.stream()?, 256 * MIB)?);
    device.empty_cache()?;
    assert_holds(0, "when emptied");
    assert_eq!(device.memory().live_bytes(), 0);
    Ok(())
}

#[test]
fn a_view_makes_no_call() {
    for device in devices() {
        let mut buffer = device.upload(&[1, 2, 3, 4]).unwrap();
        assert_frees(&[], || buffer.slice(1..).unwrap());
        let calls = during(|| assert_eq!(buffer.split_at_mut(1).unwrap().1.len(), 3));
        assert_eq!(calls, [""; 0]);
        assert_eq!(buffer.to_vec().unwrap(), [1, 2, 3, 4]);
    }
}

#[test]
fn a_foreign_buffer_drops_only_its_owner() {
    for device in devices() {
        let owner = Arc::new(device.upload(&[1, 2, 3, 4]).unwrap());
        let first = owner.as_ptr().unwrap().cast_mut();
        // SAFETY: the owner holds four elements, and nothing writes them.
        let wrap = || unsafe { ForeignBuffer::from_raw_parts(&device, first, 4, owner.clone()) };
        assert_frees(&[], || wrap().unwrap());
        assert_eq!(Arc::strong_count(&owner), 1);
        assert_eq!(wrap().unwrap().to_vec().unwrap(), [1, 2, 3, 4]);
        assert_eq!(device.memory().live_bytes(), 16);
    }
}

#[test]
fn an_empty_buffer_makes_no_call() {
    for device in devices() {
        assert_eq!(during(|| drop(device.zeros::<f32>([4, 0]).unwrap())), [""; 0]);
    }
}

#[test]
fn live_bytes_counts_every_owned_kind() {
    for device in devices() {
        let buffers =
            (device.zeros::<u8>(1), device.pinned::<u16>(10), device.managed::<u32>([10, 10]));
        assert_eq!(device.memory().live_bytes(), 421);
        drop(buffers);
        assert_eq!(device.memory().live_bytes(), 0);
    }
}

#[test]
fn memory_is_counted_by_kind() {
    use MemoryKind::{Managed, Pinned, Staging, Temporary};
    for device in devices() {
        let (temp, stream) = (TempMemory::new(&device), device.stream().unwrap());
        let kept = (device.zeros::<u8>(1), StagingBuffer::new(&device, 20_000));
        drop((device.pinned::<u8>(20), device.managed::<u8>(300)));
        drop(temp.zeros::<u8, 1>(&stream, 100));
        let (memory, kinds) =
            (device.memory(), [MemoryKind::Device, Pinned, Managed, Temporary, Staging]);
        assert_eq!(kinds.map(|kind| memory.live_bytes_of(kind)), [1, 0, 0, 100, 20_000]);
        assert_eq!(kinds.map(|kind| memory.peak_bytes_of(kind)), [1, 20, 300, 100, 20_000]);
        assert_eq!((memory.live_bytes(), memory.peak_bytes()), (101, 321));
        drop((kept, temp));
        assert_eq!(kinds.map(|kind| device.memory().live_bytes_of(kind)), [0; 5]);
    }
}

#[test]
fn a_warm_temporary_buffer_makes_no_call() {
    for device in devices() {
        let (temp, stream) = (TempMemory::new(&device), device.stream().unwrap());
        drop(temp.zeros::<f32, 1>(&stream, 8));
        assert_eq!(during(|| drop(temp.unfilled::<f32, 1>(&stream, 8).unwrap())), [""; 0]);
        assert_eq!(frees_during(|| drop(temp)).len(), 1);
    }
}
