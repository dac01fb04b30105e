//! Arguments that may be `None`.

#![allow(clippy::float_cmp, reason = "the values are exact")]

use chalco::prelude::*;

use crate::harness::also_sanitized;

#[gpu_kernel]
fn shift(
    x: &mut [f32],
    bias: Option<&[f32]>,
    rest: (Option<[f32; 2]>, Option<&mut Array<f32, 2>>),
) {
    py! {
        i = cuda.grid(1)
        line, old = rest
        if old is not None:
            old[i, 0] = x[i]
        if line is not None:
            x[i] = line[0] * x[i] + line[1]
        if bias is not None or i == 2:
            x[i] += bias[i]
    }
}

#[test]
fn python_sees_none_or_the_argument() {
    also_sanitized(|device| {
        let (mut x, bias) = (device.upload(&[1.0, 2.0])?, Some(device.upload(&[10f32, 20.0])?));
        let mut old = device.zeros([1, 2])?;
        shift(device.threads(2), &mut x, None, (None, None))?;
        shift(device.threads(2), &mut x, None, (Some([2.0, 1.0]), Some(&mut old.transpose_mut())))?;
        assert_eq!((x.to_vec()?, old.to_vec()?), (vec![3.0, 5.0], vec![1.0, 2.0]));
        shift(
            device.threads(2),
            &mut x,
            bias.as_ref().map(|it| it as _),
            (None, Some(&mut device.zeros([2, 1])?)),
        )?;
        assert_eq!(x.to_vec()?, [13.0, 25.0]);
        Ok(())
    });
}

#[test]
fn none_is_not_an_empty_array() {
    also_sanitized(|device| {
        let mut x = device.zeros(3)?;
        let mut failure = |bias: Option<&DeviceBuffer<f32>>| {
            let launched = shift(device.threads(3), &mut x, bias.map(|it| it as _), (None, None));
            launched.and_then(|()| x.to_vec()).unwrap_err().to_string()
        };
        assert!(
            failure(None)
                .starts_with("TypeError: expected a 1-D array of float32, but this is None")
        );
        assert!(failure(Some(&device.zeros(0)?)).starts_with("IndexError"));
        Ok(())
    });
}
