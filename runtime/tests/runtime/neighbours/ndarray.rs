//! ndarray's arrays to and from buffers.

use chalco::Result;
use chalco::prelude::*;
use ndarray::{Array2, arr0, array, s};

use crate::{assert_fails, devices};

#[test]
fn any_strides_go_both_ways() -> Result<()> {
    let table = array![[1, 2, 3], [4, 5, 6]];
    for device in devices() {
        for view in
            [table.view(), table.t(), table.slice(s![..;-1, ..;2]), table.slice(s![..0, ..])]
        {
            let buffer = device.upload_ndarray(&view)?;
            assert_eq!(buffer.to_vec()?, Vec::from_iter(view.iter().copied()));
            assert_eq!(buffer.transpose().to_ndarray()?, view.t());
        }
        assert_eq!(device.upload_ndarray(&arr0(true))?.to_ndarray()?, arr0(true));

        let (mut buffer, mut wide) = (device.zeros([3, 2])?, Array2::zeros((2, 4)));
        buffer.transpose_mut().copy_from(&table)?;
        buffer.copy_to(&mut wide.slice_mut(s![.., 1..]).reversed_axes())?;
        assert_eq!(wide, array![[0, 1, 2, 3], [0, 4, 5, 6]]);
    }
    Ok(())
}

#[test]
fn shapes_must_agree_and_not_just_lengths() -> Result<()> {
    for device in devices() {
        let (mut buffer, mut table) = (device.zeros::<u8>([3, 2])?, Array2::ones((2, 3)));
        assert_fails(buffer.copy_from(&table), "of shape [2, 3] to one of shape [3, 2]");
        assert_fails(buffer.copy_to(&mut table), "of shape [3, 2] to one of shape [2, 3]");
        assert_eq!((buffer.to_vec()?, table.sum()), (vec![0; 6], 6));
    }
    Ok(())
}
