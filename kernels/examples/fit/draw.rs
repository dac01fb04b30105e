//! The shape to be found, and the picture of the search.

use chalco::Result;
use chalco::prelude::*;

use crate::common::Drawing;
use crate::pond::Surface;

#[gpu_kernel]
fn press(height: &mut Array<f32, 2>) {
    py! {
        x, y = cuda.grid(2)
        at = np.array([x, y], float32) / len(height) - 0.5

        def ridge(distance):
            return math.exp(-((distance / 0.03) ** 2))

        eyes = ridge(math.hypot(abs(at[0]) - 0.11, at[1] + 0.09) / 1.5)
        mouth = ridge(np.linalg.norm(at) - 0.18) * ridge(min(at[1] - 0.08, 0))
        height[y, x] = eyes + mouth - ridge(np.linalg.norm(at) - 0.33)
    }
}

/// Crests are orange and troughs blue, and the slopes catch the light.
#[gpu_kernel]
fn paint(height: &Array<f32, 2>, drawing: &mut Array<u8, 3>) {
    py! {
        x, y = cuda.grid(2)
        level = math.tanh(2 * height[y, x])
        shine = 0.03 * len(height) * (height[y, x] - height[y - 1, x - 1])
        tint = np.array([0.95, 0.55, 0.1]) if level > 0 else np.array([0.1, 0.5, 0.9])
        colour = np.array([0.04, 0.06, 0.1]) + abs(level) * tint + 0.15 * shine
        for channel in range(3):
            drawing[y, x, channel] = round(255 * min(max(colour[channel], 0), 1))
    }
}

/// A face, pressed into a square pond.
pub fn face(device: &Device, side: usize) -> Result<Surface> {
    let mut height = device.zeros([side, side])?;
    press(device.threads([side, side]), &mut height)?;
    Ok(height)
}

/// The surfaces side by side.
pub fn panels(surfaces: &[&Surface]) -> Result<Drawing> {
    let (device, [side, _]) = (surfaces[0].device(), surfaces[0].shape());
    let mut drawing = device.zeros([side, surfaces.len() * side, 3])?;
    for (at, &surface) in surfaces.iter().enumerate() {
        let mut panel = drawing.slice_axis_mut(1, at * side..(at + 1) * side, 1)?;
        paint(device.threads([side, side]), surface, &mut panel)?;
    }
    Ok(drawing)
}
