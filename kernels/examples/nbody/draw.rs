//! Photographs the bodies from along the z axis.

use chalco::prelude::*;

use crate::common::Drawing;
use crate::galaxies::Star;

/// The width of the sky that the picture shows.
const SPAN: f32 = 9.0;

/// Adds each body's light to the pixels around it: a sharp point in a wide haze.
#[gpu_kernel]
fn shine(bodies: &[[f32; 4]], colours: &[[f32; 3]], scale: f32, light: &mut Array<[f32; 3], 2>) {
    py! {
        i = cuda.grid(1)
        if i >= len(bodies):
            return

        height, width = light.shape
        u, v = width / 2 + scale * bodies[i, 0], height / 2 - scale * bodies[i, 1]
        reach = 0.25 * scale
        for y in range(max(round(v - reach), 0), min(round(v + reach) + 1, height)):
            for x in range(max(round(u - reach), 0), min(round(u + reach) + 1, width)):
                square = (x - u) ** 2 + (y - v) ** 2
                point = 70 / math.sqrt(len(bodies)) * max(1 - square / 2, 0) ** 2
                haze = 110 / len(bodies) * max(1 - square / reach**2, 0) ** 4
                cuda.atomic.add(light, (y, x), (point + haze) * colours[i])
    }
}

/// Like film, it shows faint light well, and bright light turns white.
#[gpu_kernel]
fn expose(light: &Array<[f32; 3], 2>, drawing: &mut Array<u8, 3>) {
    py! {
        x, y = cuda.grid(2)
        if y < light.shape[0] and x < light.shape[1]:
            drawing[y, x] = np.rint(255 * (1 - np.exp(-light[y, x])) ** 0.75)
    }
}

pub fn sky(
    bodies: &DeviceBuffer<[f32; 4]>,
    stars: &[Star],
    [height, width]: [usize; 2],
) -> chalco::Result<Drawing> {
    let device = bodies.device();
    let colours = device.upload(&Vec::from_iter(stars.iter().map(|star| star.colour)))?;

    let mut light = device.zeros([height, width])?;
    shine(device.threads(stars.len()), bodies, &colours, width as f32 / SPAN, &mut light)?;
    let mut drawing = device.zeros([height, width, 3])?;
    expose(device.threads([width, height]), &light, &mut drawing)?;
    Ok(drawing)
}
