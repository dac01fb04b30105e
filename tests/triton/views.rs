//! A pointer starts at a view's first element, and reaches that view's elements alone.

use chalco::prelude::*;

use crate::fault_of;
use crate::harness::{Layout, Placed, in_each_layout, on_each_device};

#[gpu_kernel]
fn transpose(x: &Array<i32, 2>, out: &mut Array<i32, 2>, source: (i32, i32), target: (i32, i32)) {
    py! {
        rows, columns = tl.arange(0, 8)[:, None], tl.program_id(0) * 32 + tl.arange(0, 32)[None, :]
        inside = (rows < 6) & (columns < 48)
        tile = tl.load(x + rows * source[0] + columns * source[1], inside)
        tl.store(out + columns.T * target[0] + rows.T * target[1], tile.T, inside.T)
    }
}

fn strides(view: &ViewMut<'_, i32, 2>) -> (i32, i32) {
    view.strides().map(|stride| stride as i32).into()
}

#[test]
fn views_are_read_and_written_by_their_strides() {
    let expected = Vec::from_iter((0..288).map(|at| at % 6 * 48 + at / 6));
    in_each_layout(|device, layout| {
        for other in [layout, Layout::Misaligned] {
            let mut x = Placed::new(device, layout, [6, 48], &Vec::from_iter(0..288))?;
            let mut out = Placed::new(device, other, [48, 6], &[0; 288])?;
            let (source, target) = (strides(&x.view()), strides(&out.view()));
            transpose(device.programs(2), &x.view(), &mut out.view(), source, target)?;
            assert_eq!(out.into_vec()?, expected);
        }
        Ok(())
    });
}

#[gpu_kernel]
fn probe(x: &Array<i32, 3>, offset: i32, out: &mut [i32]) {
    py! { tl.store(out, tl.load(x + offset)) }
}

#[test]
fn every_offset_is_an_element_of_the_view_or_a_fault() {
    on_each_device(|device| {
        let (numbers, mut out) = (device.upload(&Vec::from_iter(0..24))?, device.zeros(1)?);
        let cube = || numbers.view().reshape([2, 3, 4]);
        let views = [
            cube()?.slice_axis(2, 1..3, 1)?,
            cube()?.slice_axis(2, .., 3)?.slice_axis(1, .., -2)?,
            cube()?.slice_axis(0, .., -1)?.slice_axis(1, 1.., 1)?.permute([2, 0, 1])?,
            cube()?.slice_axis(1, 1..2, 1)?.slice_axis(2, .., -1)?,
            cube()?.slice_axis(1, ..0, 1)?,
        ];
        for view in views {
            // Each element holds its own place in the buffer.
            let elements = view.to_vec()?;
            for offset in -24..25 {
                probe(device.programs(1), &view, offset, &mut out)?;
                match elements.iter().find(|&&it| it == elements[0] + offset) {
                    Some(&element) => assert_eq!(out.to_vec()?, [element]),
                    None => assert_eq!(fault_of(device.synchronize()).exception(), "IndexError"),
                }
            }
        }
        Ok(())
    });
}

#[test]
fn a_tile_that_falls_in_a_gap_writes_nothing_there() {
    on_each_device(|device| {
        let x = device.upload(&[7; 288])?;
        let x = x.view().reshape([6, 48])?;
        let mut out = Placed::new(device, Layout::Strided, [48, 6], &[0; 288])?;
        transpose(device.programs(1), &x, &mut out.view(), (48, 1), (24, 1))?;
        let fault = fault_of(device.synchronize());
        assert_eq!(fault.exception(), "IndexError");
        assert_eq!(fault.element()[1] % 2, 1);
        out.into_vec().map(drop)
    });
}
