//! The first example that users meet, word for word.

use chalco::prelude::*;

#[gpu_kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    py! {
        i = cuda.grid(1)
        if i < len(x):
            y[i] += a * x[i]
    }
}

// The function of this name, from an unchanged Numba or Pyccel module.
#[gpu_kernel(file = "src/stencils.py")]
fn jacobi(src: &Array<f32, 2>, dst: &mut Array<f32, 2>);

fn main() -> chalco::Result<()> {
    let device = Device::best()?;
    let x = device.upload(&[1.0f32; 4096])?;
    let mut y = device.upload(&[0.0f32; 4096])?;
    saxpy(device.threads(4096), 2.0, &x, &mut y)?;

    let (src, mut dst) = (x.reshape([64, 64])?, y.reshape([64, 64])?);
    jacobi(device.grid([2, 8], [32, 8]), &src, &mut dst)?;
    println!("{:?}", dst.to_vec()?);
    Ok(())
}

#[test]
fn the_example_runs() -> chalco::Result<()> {
    main()
}

#[test]
fn its_kernels_are_right() {
    crate::harness::on_each_device(|device| {
        let ramp: Vec<_> = (0..4096u16).map(f32::from).collect();
        let (x, mut y) = (device.upload(&ramp)?, device.upload(&ramp)?);
        saxpy(device.threads(4096), 2.0, &x, &mut y)?;
        let (src, mut dst) = (x.reshape([64, 64])?, y.reshape([64, 64])?);
        jacobi(device.grid([2, 8], [32, 8]), &src, &mut dst)?;

        // The mean of a ramp's neighbours is the ramp, and the border keeps what saxpy left.
        for (at, value) in dst.to_vec()?.into_iter().enumerate() {
            let is_border = [at / 64, at % 64].iter().any(|index| [0, 63].contains(index));
            assert_eq!(value, if is_border { 3.0 * ramp[at] } else { ramp[at] }, "at {at}");
        }
        Ok(())
    });
}
