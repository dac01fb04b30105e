//! Making buffers, and moving values in and out of them.

use std::fmt::Debug;

use chalco::prelude::*;
use chalco::{Error, Result};

use crate::kernels::slow_add;
use crate::{assert_fails, devices};

#[test]
fn handles_can_cross_threads() {
    fn shareable<T: Send + Sync + 'static>(value: T) -> T {
        std::thread::spawn(move || value).join().unwrap()
    }
    for device in devices() {
        assert_eq!(shareable(device.clone()), device);
        assert_eq!(shareable(device.stream()).unwrap().device(), &device);
        let buffers = (device.zeros::<u8>(1), device.pinned::<u8>(2), device.managed::<u8>(3));
        let (a, b, c) = shareable(buffers);
        assert_eq!([a.unwrap().len(), b.unwrap().len(), c.unwrap().len()], [1, 2, 3]);
    }
}

fn exercise(mut buffer: impl ArrayMut<i32, 2>) -> Result<()> {
    assert_eq!((buffer.shape(), buffer.strides(), buffer.len()), ([2, 3], [3, 1], 6));
    assert_eq!(buffer.to_vec()?, [0; 6]);
    buffer.fill(-7)?;
    assert_eq!(buffer.to_vec()?, [-7; 6]);
    buffer.copy_from(&[1, 2, 3, 4, 5, 6])?;
    assert_eq!(buffer.get([1, 0])?, 4);

    let copy = buffer.try_clone()?;
    let mut pinned = buffer.device().pinned([2, 3])?;
    buffer.copy_to(&mut pinned)?;
    buffer.fill(0)?;
    assert_eq!(pinned.as_slice()?, [1, 2, 3, 4, 5, 6]);

    buffer.copy_from(&copy)?;
    let mut host = vec![0; 6];
    buffer.copy_to(&mut host)?;
    assert_eq!(host, [1, 2, 3, 4, 5, 6]);
    Ok(())
}

#[test]
fn every_kind_has_the_shared_methods() -> Result<()> {
    for device in devices() {
        exercise(device.zeros([2, 3])?)?;
        exercise(device.pinned([2, 3])?)?;
        exercise(device.managed([2, 3])?)?;
        exercise(device.zeros([3, 2, 3])?.row_mut(1)?)?;
    }
    Ok(())
}

fn round_trip<T: Element + PartialEq + Debug>(device: &Device, a: T, b: T) -> Result<()> {
    let mut buffer = device.upload(&[a; 1001])?;
    buffer.slice_axis_mut(0, 1.., 2)?.fill(b)?;
    buffer.slice_mut(901..)?.fill(b)?;
    let expected: Vec<T> = (0..1001).map(|i| if i % 2 == 1 || i > 900 { b } else { a }).collect();
    assert_eq!(buffer.to_vec()?, expected);
    assert!(buffer.slice_axis(0, .., -1)?.to_vec()?.iter().eq(expected.iter().rev()));
    Ok(())
}

#[test]
fn elements_of_every_size_survive() -> Result<()> {
    for device in devices() {
        round_trip(&device, false, true)?;
        round_trip(&device, 1u8, 2)?;
        round_trip(&device, f16::ONE, f16::PI)?;
        round_trip(&device, bf16::ONE, bf16::PI)?;
        round_trip(&device, [1u8, 2, 3], [4, 5, 6])?;
        round_trip(&device, 1.5f32, -2.5)?;
        round_trip(&device, 1u64, 0x0102_0304_0506_0708)?;
        round_trip(&device, Complex::new(1.0f64, 2.0), Complex::new(3.0, 4.0))?;
        round_trip(&device, [1u32, 2, 3, 4, 5], [6, 7, 8, 9, 10])?;
        round_trip(&device, [1u64, 2, 3, 4], [5, 6, 7, 8])?;
    }
    Ok(())
}

#[test]
fn reused_memory_is_zeroed() -> Result<()> {
    for device in devices() {
        for _ in 0..3 {
            let mut buffer = device.zeros::<u8>(1000)?;
            assert_eq!(buffer.to_vec()?, [0; 1000]);
            buffer.fill(255)?;
        }
    }
    Ok(())
}

#[test]
fn empty_and_scalar_arrays_work() -> Result<()> {
    for device in devices() {
        let mut empty = device.upload::<f32>(&[])?.reshape([3, 0])?;
        empty.fill(1.0)?;
        empty.copy_from(&[])?;
        assert_eq!(empty.transpose().try_clone()?.shape(), [0, 3]);
        assert_eq!(empty.row(2)?.to_vec()?, [0.0; 0]);
        assert_eq!(device.pinned::<f64>(0)?.as_mut_slice()?, [0.0; 0]);

        let mut scalar = device.zeros::<i8>([])?;
        scalar.fill(3)?;
        assert_eq!((scalar.len(), scalar.get([])?), (1, 3));
    }
    Ok(())
}

#[test]
fn host_slices_wait_for_kernels() -> Result<()> {
    for device in devices() {
        let stream = device.stream()?;
        let (mut x, mut y) = (device.pinned::<u32>(4)?, device.managed::<u32>(4)?);
        x.as_mut_slice()?.copy_from_slice(&[1, 2, 3, 4]);
        slow_add(stream.threads(4), &x, &mut y)?;
        x.as_mut_slice()?.fill(10);
        assert_eq!(y.as_slice()?, [1, 2, 3, 4]);

        slow_add(stream.threads(4), &y, &mut x)?;
        assert_eq!(x.as_slice()?, [11, 12, 13, 14]);
    }
    Ok(())
}

#[test]
fn an_overflowing_size_is_refused() {
    for device in devices() {
        assert_fails(device.zeros::<f64>([1 << 40, 1 << 40]), "with 8-byte elements overflows");
        assert!(matches!(device.pinned::<u8>(usize::MAX), Err(Error::SizeOverflow { .. })));
        assert!(matches!(
            device.managed::<u32>([1 << 31, 1 << 30]),
            Err(Error::SizeOverflow { .. })
        ));
        assert!(matches!(device.zeros::<u8>([0, (1 << 48) + 1]), Err(Error::SizeOverflow { .. })));
    }
}

#[test]
fn a_mismatched_copy_changes_nothing() -> Result<()> {
    for device in devices() {
        let mut buffer = device.upload(&[1, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
        assert_fails(buffer.copy_from(&[0; 5]), "cannot copy 5 elements to an array of 6");
        assert_fails(buffer.copy_to(&mut [0; 7]), "cannot copy 6 elements to a slice of 7");
        assert_fails(buffer.copy_from(&device.zeros([3, 2])?), "[3, 2] to one of shape [2, 3]");
        assert_eq!(buffer.to_vec()?, [1, 2, 3, 4, 5, 6]);
    }
    Ok(())
}
