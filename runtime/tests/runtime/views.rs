//! Slicing, and strided copies and fills.

use chalco::Result;
use chalco::prelude::*;

use crate::{assert_fails, devices};

fn counting<const N: usize>(device: &Device, shape: [usize; N]) -> Result<DeviceBuffer<u32, N>> {
    let values: Vec<u32> = (0..).take(shape.iter().product()).collect();
    device.upload(&values)?.reshape(shape)
}

#[test]
fn views_pick_the_right_elements() -> Result<()> {
    for device in devices() {
        let table = counting(&device, [3, 4])?;
        assert_eq!(table.slice(1..=1)?.reshape([2, 2])?.transpose().to_vec()?, [4, 6, 5, 7]);
        assert_eq!(table.row(2)?.to_vec()?, [8, 9, 10, 11]);
        assert_eq!(table.transpose().row(1)?.to_vec()?, [1, 5, 9]);
        assert_eq!(table.slice_axis(1, .., 3)?.to_vec()?, [0, 3, 4, 7, 8, 11]);
        assert_eq!(table.slice_axis(1, 1..3, -1)?.slice_axis(0, .., -2)?.to_vec()?, [10, 9, 2, 1]);
        assert_eq!(table.slice_axis(0, 1.., isize::MAX)?.to_vec()?, [4, 5, 6, 7]);
        assert_eq!(table.slice_axis(0, .., isize::MIN)?.to_vec()?, [8, 9, 10, 11]);
        assert_eq!(table.slice(3..)?.shape(), [0, 4]);
        assert_eq!(table.transpose().get([3, 1])?, 7);
    }
    Ok(())
}

#[test]
fn a_view_with_gaps_is_reshaped_where_its_axes_allow() -> Result<()> {
    let cube = counting(&Device::cpu(), [4, 3, 6])?;
    let view = cube.slice_axis(0, .., -2)?.slice_axis(2, .., 2)?;
    assert_eq!(view.reshape([2, 9])?.to_vec()?, view.to_vec()?);
    assert_eq!(view.reshape([1, 2, 3, 1, 3, 1])?.to_vec()?, view.to_vec()?);
    assert_fails(view.reshape([6, 3]), "isn't contiguous along the axes that would merge");
    assert_fails(view.reshape([3, 6]), "isn't contiguous");
    Ok(())
}

#[test]
fn rows_are_cut_into_elements_of_another_size() -> Result<()> {
    let table = counting(&Device::cpu(), [2, 4])?;
    let right = table.slice_axis(1, 2.., 1)?.slice_axis(0, .., -1)?;
    assert_eq!(right.reinterpret_rows::<u64>()?.to_vec()?, [7 << 32 | 6, 3 << 32 | 2]);
    assert_eq!(right.reinterpret_rows::<u16>()?.to_vec()?, [6, 0, 7, 0, 2, 0, 3, 0]);
    let odd_rows = table.view().reshape(8)?.slice(..6)?.reshape([2, 3])?.slice_axis(1, ..2, 1)?;
    let (short, misaligned) = (table.slice_axis(1, ..3, 1)?, table.slice_axis(1, 1..3, 1)?);
    for view in [odd_rows, short, misaligned, table.transpose()] {
        assert_fails(view.reinterpret_rows::<u64>(), "not whole, aligned and adjacent `u64`s");
    }
    Ok(())
}

#[test]
fn bad_indices_name_their_cause() -> Result<()> {
    let mut table = counting(&Device::cpu(), [3, 4])?;
    assert_fails(table.get([0, 4]), "index 4 is out of bounds for axis 1 with size 4");
    assert_fails(table.row(3), "index 3 is out of bounds for axis 0 with size 3");
    assert_fails(table.slice(1..4), "range 1..4 is out of bounds for axis 0 with size 3");
    assert_fails(table.slice(..=usize::MAX), "is out of bounds");
    assert_fails(table.slice(4..), "range 4..3 starts after it ends");
    assert_fails(table.slice_axis(2, .., 1), "there is no axis 2");
    assert_fails(table.slice_axis(0, .., 0), "step cannot be zero");
    assert_fails(table.split_at_mut(4), "range 0..4 is out of bounds");
    assert_fails(table.view().permute([1, 1]), "doesn't name each of the 2 axes once");
    assert_fails(table.transpose().reshape(12), "isn't contiguous");
    assert_fails(table.view().reshape([4, 1 << 62]), "overflows");
    assert_fails(table.reshape([5, 2]), "cannot reshape 12 elements to [5, 2], which has 10");
    Ok(())
}

/// Where each element of a view lies in its buffer, in the view's row-major order.
fn positions(view: &impl Array<u32, 3>, base: *const u32) -> Result<Vec<usize>> {
    let first = (view.as_ptr()?.addr() - base.addr()) as isize / 4;
    let ([_, rows, columns], [a, b, c]) = (view.shape(), view.strides());
    let index =
        |n: usize| [n / columns / rows, n / columns % rows, n % columns].map(|i| i as isize);
    Ok((0..view.len())
        .map(index)
        .map(|[i, j, k]| (first + i * a + j * b + k * c) as usize)
        .collect())
}

#[test]
fn strided_transfers_touch_exactly_their_elements() -> Result<()> {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let slices = [(0, 1), (1, 1), (0, 2), (0, -1), (2, -3)];
    for device in devices() {
        for order in orders {
            for (axis, (start, step)) in (0..3).flat_map(|axis| slices.map(|slice| (axis, slice))) {
                let mut cube = counting(&device, [5, 6, 8])?;
                let (base, mut expected) = (cube.as_ptr()?, cube.to_vec()?);
                let mut view = cube.view_mut().permute(order)?.slice_axis(axis, start.., step)?;
                let places = positions(&view, base)?;
                assert!(
                    view.to_vec()?.iter().map(|&value| value as usize).eq(places.iter().copied())
                );

                view.fill(1000)?;
                assert_eq!(view.try_clone()?.to_vec()?, vec![1000; places.len()]);
                let values: Vec<u32> = (2000..).take(places.len()).collect();
                view.copy_from(&values)?;
                places.iter().zip(values).for_each(|(&place, value)| expected[place] = value);
                assert_eq!(
                    cube.to_vec()?,
                    expected,
                    "{order:?}, axis {axis} from {start} by {step}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn one_half_of_a_buffer_copies_to_the_other() -> Result<()> {
    for device in devices() {
        let mut table = counting(&device, [2, 4])?;
        let (mut left, right) = table.view_mut().split(1, 2)?;
        left.copy_from(&right.transpose())?;
        assert_eq!(table.to_vec()?, [2, 6, 2, 3, 3, 7, 6, 7]);
    }
    Ok(())
}

#[test]
fn a_transpose_larger_than_the_copy_grid_is_complete() -> Result<()> {
    let (rows, columns) = (1500, 1401);
    for device in devices() {
        let transposed = counting(&device, [rows, columns])?.transpose().to_vec()?;
        let expected = (0..rows * columns).map(|n| (n % rows * columns + n / rows) as u32);
        assert!(transposed.into_iter().eq(expected));
    }
    Ok(())
}

#[test]
fn a_view_can_take_its_bits_for_another_type_of_that_size_and_alignment() -> Result<()> {
    for device in devices() {
        let mut x = device.upload(&[1.0f32, 2.0, 3.0])?;
        x.slice_axis_mut(0, .., -2)?.reinterpret()?.fill(0.5f32.to_bits())?;
        assert_eq!(x.to_vec()?, [0.5, 2.0, 0.5]);
        assert_fails(x.view().reinterpret::<u64>(), "`f32` and `u64` differ in size");

        let bytes = device.upload(&[0u8, 2, 0])?;
        assert_eq!(bytes.view().reinterpret::<bool>()?.to_vec()?, [false, true, false]);
        let odd = bytes.slice(1..)?.as_ptr()?.cast::<[u8; 2]>().cast_mut();
        // SAFETY: these are two bytes of `bytes`, which outlives the pair and is only read.
        let pair = unsafe { ForeignBuffer::from_raw_parts(&device, odd, 1, ()) }?;
        assert_fails(
            pair.view().reinterpret::<u16>(),
            "this view of `[u8; 2]` is not aligned for `u16`",
        );
    }
    Ok(())
}
