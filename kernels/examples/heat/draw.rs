//! Colours temperatures from -1 to 1.

use chalco::prelude::*;

use crate::common::Drawing;

/// Fire above zero and ice below, with a line at each tenth and a grain that follows the flow.
#[gpu_kernel]
fn paint(t: &Array<f64, 2>, drawing: &mut Array<u8, 3>) {
    py! {
        def slope(y, x):
            """How fast the temperature rises along each axis, and straight uphill."""
            y, x = min(max(y, 1), t.shape[0] - 2), min(max(x, 1), t.shape[1] - 2)
            dy = float32(t[y + 1, x] - t[y - 1, x]) / 2
            dx = float32(t[y, x + 1] - t[y, x - 1]) / 2
            return dy, dx, math.sqrt(dy * dy + dx * dx)

        def noise(y, x):
            n = uint32(y * 0x9E3779B1 ^ x * 0x85EBCA77)
            return uint32((n ^ n >> 15) * 0x2C1B3C6D) / 2**31 - 1

        def streak(y, x, direction):
            """Adds up the noise along the flow. Pixels on one line of it get much the same sum."""
            total = 0.0
            for step in range(16):
                dy, dx, steepness = slope(round(y), round(x))
                if steepness < 1e-9:
                    break
                y, x = y + direction * dy / steepness, x + direction * dx / steepness
                total += noise(round(y), round(x)) * (1 - step / 16)
            return total

        def line(warmth, steepness):
            """Is 1 where the temperature is a whole number of tenths, and 0 a pixel away."""
            pixels_away = abs(warmth - round(10 * warmth) / 10) / max(steepness, 1e-9)
            return max(1 - pixels_away, 0)

        x, y = cuda.grid(2)
        if y >= t.shape[0] or x >= t.shape[1]:
            return

        warmth = float32(t[y, x])
        _, _, steepness = slope(y, x)
        texture = 1.1 + 0.07 * (streak(y, x, -1) + streak(y, x, 1)) + 0.5 * line(warmth, steepness)
        is_pipe = abs(warmth) == 1
        glow = 2.0 if is_pipe else abs(warmth) * max(texture, 0)

        # Fire goes from red through yellow to white as it brightens, and ice likewise from blue.
        early, middle, late = 2.8 * glow, 1.3 * glow * math.sqrt(glow), 0.45 * glow * glow
        colour = (early, middle, late) if warmth > 0 else (late, middle, early)
        for channel, light in enumerate(colour):
            drawing[y, x, channel] = round(255 * (1 - math.exp(-light - 0.04)))
    }
}

pub fn plate(temperature: &DeviceBuffer<f64, 2>) -> chalco::Result<Drawing> {
    let (device, [height, width]) = (temperature.device(), temperature.shape());
    let mut drawing = device.zeros([height, width, 3])?;
    paint(device.threads([width, height]), temperature, &mut drawing)?;
    Ok(drawing)
}
