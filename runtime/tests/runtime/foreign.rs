//! Memory from other libraries: the only way to overlapping arguments and stray bit patterns.

use std::ptr;
use std::sync::mpsc;

use chalco::Result;
use chalco::prelude::*;

use crate::kernels::{add, slow_add};
use crate::{assert_fails, devices};

/// The tests keep the memory alive themselves, and use it on one stream.
fn alias<T: Element, const N: usize>(
    device: &Device,
    first: *const T,
    shape: [usize; N],
    strides: [isize; N],
) -> Result<ForeignBuffer<T, N>> {
    // SAFETY: see above.
    unsafe { ForeignBuffer::from_strided_parts(device, first.cast_mut(), shape, strides, ()) }
}

#[test]
fn a_written_argument_may_not_overlap_another() -> Result<()> {
    for device in devices() {
        let mut own = device.upload(&[1u32, 2, 3, 4, 5, 6])?;
        let first = own.as_ptr()?;
        let mut tail = alias(&device, first.wrapping_add(2), [4], [1])?;
        let expected = "argument 'y' of kernel 'add' is written, but overlaps argument 'x'";
        assert_fails(add(device.threads(3), &own.slice(..3)?, &mut tail), expected);
        assert_fails(add(device.threads(4), &tail, &mut own), expected);
        assert_fails(tail.copy_from(&own.slice(..4)?), "overlaps its source");

        add(device.threads(2), &own.slice(..2)?, &mut tail)?;
        assert_eq!(tail.to_vec()?, [4, 6, 5, 6]);
    }
    Ok(())
}

#[test]
fn interleaved_arguments_are_accepted() -> Result<()> {
    for device in devices() {
        let own = device.upload(&[1u32, 2, 3, 4])?;
        let mut ends = alias(&device, own.as_ptr()?, [2], [3])?;
        add(device.threads(2), &own.slice(1..3)?, &mut ends)?;
        assert_eq!(ends.to_vec()?, [3, 7]);
    }
    Ok(())
}

#[test]
fn a_broadcast_can_be_read_but_not_written() -> Result<()> {
    for device in devices() {
        let own = device.upload(&[1u32, 2])?;
        let mut rows = alias(&device, own.as_ptr()?, [3, 2], [0, 1])?;
        assert_fails(
            add(device.threads(2), &device.zeros(2)?, &mut rows.row_mut(0)?),
            "overlaps itself",
        );
        assert_fails(rows.fill(0), "overlaps itself");
        // SAFETY: the pointer isn't used.
        assert_fails(unsafe { rows.as_mut_ptr() }, "overlaps itself");
        assert_fails(rows.copy_from(&[0; 6]), "overlaps itself");
        assert_eq!(rows.to_vec()?, [1, 2, 1, 2, 1, 2]);
    }
    Ok(())
}

#[test]
fn impossible_pointers_and_layouts_are_refused() {
    let at = ptr::without_provenance::<u32>;
    for device in devices() {
        assert_fails(alias(&device, at(0), [1], [1]), "pointer is null");
        assert_fails(alias(&device, at(4098), [1], [1]), "isn't aligned to the 4 bytes of `u32`");
        assert_fails(alias(&device, at(4096), [3], [isize::MAX]), "overflows the address space");
        assert_fails(alias(&device, at(4096), [2000], [-1]), "overflows the address space");
        assert_fails(alias(&device, at(4096), [(1 << 48) + 1], [0]), "overflows");
        assert!(alias(&device, at(0), [0], [1]).unwrap().is_empty());
    }
}

#[test]
fn the_owner_outlives_the_work() -> Result<()> {
    /// Reads the memory as it is dropped, with no wait of its own.
    struct Owner(PinnedBuffer<u32>, mpsc::Sender<Vec<u32>>);
    impl Drop for Owner {
        fn drop(&mut self) {
            self.1.send(self.0.as_slice().unwrap().to_vec()).unwrap();
        }
    }
    for device in devices() {
        let (sender, receiver) = mpsc::channel();
        let (x, mut owner) = (device.upload(&[1, 2])?, Owner(device.pinned(2)?, sender));
        let stream = device.stream()?;
        // SAFETY: the owner holds two elements, and reads them only once the buffer is gone.
        let mut y =
            unsafe { ForeignBuffer::from_raw_parts(&device, owner.0.as_mut_ptr()?, 2, owner) }?;
        slow_add(stream.threads(2), &x, &mut y)?;
        assert!(receiver.try_recv().is_err());
        drop(y);
        assert_eq!(receiver.try_recv().unwrap(), [1, 2]);
    }
    Ok(())
}

#[test]
fn the_owner_comes_back_unless_a_graph_needs_it() -> Result<()> {
    for device in devices() {
        let wrap = || {
            let mut owner = device.pinned::<u32>(2)?;
            // SAFETY: the owner holds two elements, and is out of reach until it comes back.
            unsafe { ForeignBuffer::from_raw_parts(&device, owner.as_mut_ptr()?, 2, owner) }
        };
        let (x, mut y) = (device.upload(&[1, 2])?, wrap()?);
        slow_add(device.threads(2), &x, &mut y)?;
        assert_eq!(y.into_owner::<PinnedBuffer<u32>>()?.as_slice()?, [1, 2]);
        assert_fails(wrap()?.into_owner::<u8>(), "the buffer's owner is no `u8`");

        let mut held = wrap()?;
        let mut graph = device.capture(|| held.fill(1))?;
        assert_fails(held.into_owner::<PinnedBuffer<u32>>(), "a graph still holds the buffer");
        graph.replay(())?;
    }
    Ok(())
}

#[test]
fn stray_bit_patterns_never_reach_the_host() -> Result<()> {
    for device in devices() {
        let bytes = device.upload(&[0u8, 1, 2, 255])?;
        let flags = alias(&device, bytes.as_ptr()?.cast::<bool>(), [4], [1])?;
        let bits = |flags: &[bool]| chalco::bytemuck::cast_slice::<bool, u8>(flags).to_vec();
        assert_eq!(bits(&flags.to_vec()?), [0, 1, 1, 1]);
        assert_eq!(bits(&[flags.get(3)?]), [1]);
        let mut pinned = device.pinned(4)?;
        pinned.copy_from(&flags)?;
        assert_eq!(bits(pinned.as_slice()?), [0, 1, 1, 1]);

        let surrogate = device.upload(&[0xD800u32])?;
        let letters = alias(&device, surrogate.as_ptr()?.cast::<char>(), [1], [1])?;
        assert_fails(letters.to_vec(), "holds bytes that are no `char`");
    }
    Ok(())
}
