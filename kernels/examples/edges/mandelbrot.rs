//! A picture for when none is given.

use chalco::prelude::*;

use crate::Picture;

/// Shades each point by the steps that its orbit takes to escape, so that the bands have edges.
#[gpu_kernel]
fn mandelbrot(centre: Complex<f64>, span: f64, picture: &mut Array<u16, 3>) {
    py! {
        x, y = cuda.grid(2)
        height, width, _ = picture.shape
        if y < height and x < width:
            c = centre + complex(x - width / 2, y - height / 2) * (span / width)
            z, steps = c, 1
            while steps < 200 and z.real**2 + z.imag**2 < 4:
                z, steps = z * z + c, steps + 1
            for channel in range(3):
                picture[y, x, channel] = 32767 * (1 + math.cos(3 * math.log(steps) + 2 * channel))
            picture[y, x, 3] = 65535
    }
}

pub fn render(device: &Device, [height, width]: [usize; 2]) -> chalco::Result<Picture> {
    let mut picture = device.zeros([height, width, 4])?;
    mandelbrot(device.threads([width, height]), Complex::new(-0.7, 0.0), 3.9, &mut picture)?;
    Ok(picture)
}
