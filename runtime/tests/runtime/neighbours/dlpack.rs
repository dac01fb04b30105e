//! DLPack, against a producer and a consumer that know only the offsets in its structs.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use chalco::Result;
use chalco::interop::dlpack::Tensor;
use chalco::prelude::*;

use crate::kernels::{add, slow_add};
use crate::{assert_fails, devices};

const fn pair(low: u64, high: u64) -> u64 {
    low | high << 32
}

/// `DLDataType`: the code, the bits and the lanes.
const U32: u64 = 1 | 32 << 8 | 1 << 16;

/// A `DLManagedTensorVersioned`, as 64-bit words, of `[[1, 2], [3, 4]]` on the CPU.
#[repr(C)]
struct Produced {
    version: u64,
    context: u64,
    deleter: unsafe extern "C" fn(*mut Produced),
    flags: u64,
    data: *mut u32,
    device: u64,
    rank_and_type: u64,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
    elements: [u32; 5],
    releases: &'static AtomicUsize,
}

fn produce(releases: &'static AtomicUsize, change: impl FnOnce(&mut Produced)) -> Result<Tensor> {
    unsafe extern "C" fn delete(produced: *mut Produced) {
        // SAFETY: it is the box from below.
        unsafe { Box::from_raw(produced) }.releases.fetch_add(1, Relaxed);
    }
    let produced = Box::into_raw(Box::new(Produced {
        version: pair(1, 7),
        context: 0,
        deleter: delete,
        flags: 0,
        data: std::ptr::null_mut(),
        device: pair(1, 0),
        rank_and_type: pair(2, U32),
        shape: [2, 2].as_ptr(),
        strides: std::ptr::null(),
        byte_offset: 4,
        elements: [0, 1, 2, 3, 4],
        releases,
    }));
    // SAFETY: the struct is ours, and describes its own elements.
    unsafe {
        change(&mut *produced);
        (*produced).data = (&raw mut (*produced).elements).cast();
        Tensor::from_raw(NonNull::new(produced.cast()).unwrap())
    }
}

#[test]
fn an_import_honours_offset_and_strides_and_is_released_once() -> Result<()> {
    static RELEASES: AtomicUsize = AtomicUsize::new(0);
    let cpu = Device::cpu();
    let tensor = produce(&RELEASES, |_| ())?;
    assert!(tensor.holds::<u32>() && !tensor.holds::<i32>() && !tensor.is_read_only());
    assert_eq!((tensor.shape(), tensor.device()?), (vec![2, 2], cpu.clone()));
    let mut table = tensor.import::<u32, 2>(&cpu)?;
    add(cpu.threads(2), &cpu.upload(&[10, 20])?, &mut table.row_mut(1)?)?;
    assert_eq!((table.to_vec()?, RELEASES.load(Relaxed)), (vec![1, 2, 13, 24], 0));
    drop(table);
    assert_eq!(RELEASES.load(Relaxed), 1);

    let turned = produce(&RELEASES, |t| (t.strides, t.byte_offset) = ([-1, 2].as_ptr(), 8))?;
    assert_eq!(turned.import::<u32, 2>(&cpu)?.to_vec()?, [2, 4, 1, 3]);
    let scalar =
        produce(&RELEASES, |t| (t.rank_and_type, t.shape) = (pair(0, U32), std::ptr::null()))?;
    assert_eq!(scalar.import::<u32, 0>(&cpu)?.get([])?, 1);
    Ok(())
}

#[test]
fn an_unsuitable_tensor_is_refused_and_released() {
    static RELEASES: AtomicUsize = AtomicUsize::new(0);
    type Change = fn(&mut Produced);
    let cases: [(Change, &str); 9] = [
        (|t| t.version = pair(2, 0), "is of DLPack 2.0, and 1.x is needed"),
        (|t| t.device = pair(10, 3), "is on device 3 of DLPack's type 10"),
        (|t| t.rank_and_type = pair(2, U32 + 1), "holds float32, not `u32`"),
        (|t| t.rank_and_type = pair(2, U32 + (3 << 16)), "holds uint32 in vectors of 4"),
        (|t| t.rank_and_type = pair(2, U32 + 99), "32-bit values of DLPack's type 100"),
        (|t| t.rank_and_type = pair(1, U32), "has shape [2], not 2 axes"),
        (|t| t.shape = [2, -1].as_ptr(), "shape is [2, -1]"),
        (|t| t.shape = [i64::MAX, i64::MAX].as_ptr(), "overflows"),
        (|t| t.byte_offset = 1, "isn't aligned"),
    ];
    for (done, (change, expected)) in cases.into_iter().enumerate() {
        let tensor = produce(&RELEASES, change);
        assert_fails(tensor.and_then(|tensor| tensor.import::<u32, 2>(&Device::cpu())), expected);
        assert_eq!(RELEASES.load(Relaxed), done + 1);
    }
    let records = Device::cpu().zeros::<[u8; 3]>(1).unwrap();
    assert_fails(Tensor::export(records), "DLPack has no type for `[u8; 3]`");
}

#[test]
fn a_read_only_tensor_stays_so() -> Result<()> {
    static RELEASES: AtomicUsize = AtomicUsize::new(0);
    let cpu = Device::cpu();
    let mut table = produce(&RELEASES, |t| t.flags = 1)?.import::<u32, 2>(&cpu)?;
    assert_fails(table.fill(0), "the target is read-only");
    // SAFETY: the pointer isn't used.
    assert_fails(unsafe { table.as_mut_ptr() }, "the array is read-only");
    let refused = add(cpu.threads(2), &cpu.zeros(2)?, &mut table.row_mut(0)?);
    assert_fails(refused, "argument 'y' of kernel 'add' is read-only");
    assert_eq!(table.to_vec()?, [1, 2, 3, 4]);

    // SAFETY: it is a fresh export.
    let again = unsafe { Tensor::from_raw(Tensor::export(table)?.into_raw()) }?;
    assert!(again.is_read_only());
    assert_fails(again.into_raw_legacy(), "a read-only tensor can't be handed");
    assert_eq!(RELEASES.load(Relaxed), 1);
    Ok(())
}

#[test]
fn an_export_has_the_layout_of_the_header_and_finished_values() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1, 2, 3, 4, 5, 6])?, device.pinned(6)?);
        slow_add(device.threads(6), &x, &mut y)?;
        let managed = Tensor::export(y.reshape([2, 3])?)?.into_raw_legacy()?;
        let at = |address: u64| std::ptr::with_exposed_provenance::<c_void>(address as usize);
        // SAFETY: these are the words of a `DLManagedTensor`, whose elements are on the host.
        unsafe {
            let [data, place, rank_and_type, shape, strides, offset, _, _] =
                managed.cast::<[u64; 8]>().read();
            let kind = if device.is_gpu() { 3 } else { 1 };
            assert_eq!([place, rank_and_type, offset], [pair(kind, 0), pair(2, U32), 0]);
            assert_eq!([shape, strides].map(|list| *at(list).cast::<[i64; 2]>()), [[2, 3], [3, 1]]);
            assert_eq!(*at(data).cast::<[u32; 6]>(), [1, 2, 3, 4, 5, 6]);
            managed.cast::<unsafe extern "C" fn(NonNull<c_void>)>().add(7).read()(managed);
        }
    }
    Ok(())
}

#[test]
fn a_round_trip_copies_nothing() -> Result<()> {
    for device in devices().into_iter().chain([Device::sanitizer()]) {
        let values = [Complex::new(1.0f32, -1.0), Complex::new(2.0, 0.5)];
        let buffer = device.upload(&values)?;
        let first = buffer.as_ptr()?;
        // SAFETY: each is a fresh export.
        let tensor = unsafe {
            let tensor = Tensor::from_raw(Tensor::export(buffer)?.into_raw())?;
            Tensor::from_raw_legacy(tensor.into_raw_legacy()?)?
        };
        let back = tensor.import::<Complex<f32>, 1>(&device)?;
        assert_eq!((back.as_ptr()?, back.to_vec()?), (first, values.into()));

        let empty = Tensor::export(device.zeros::<bool>([3, 0])?)?;
        assert_eq!(empty.import::<bool, 2>(&device)?.shape(), [3, 0]);
        if device.is_gpu() {
            let elsewhere = Tensor::export(back)?.import::<Complex<f32>, 1>(&Device::cpu());
            assert_fails(elsewhere, "the tensor is on cuda:0");
        }
    }
    Ok(())
}
