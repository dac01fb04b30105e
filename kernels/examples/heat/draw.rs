//! Colours temperatures from -1 to 1.

use chalco::prelude::*;

use crate::common::Drawing;

/// Fire above zero and ice below, with a line at each tenth and a grain that follows the flow.
#[gpu_kernel]
fn paint(t: &Array<f64, 2>, drawing: &mut Array<u8, 3>) {
    py! {
        def slope(y, x):
            y, x = min(max(y, 1), t.shape[0] - 2), min(max(x, 1), t.shape[1] - 2)
            dy, dx = float32(t[y + 1, x] - t[y - 1, x]), float32(t[y, x + 1] - t[y, x - 1])
            return dy, dx, math.sqrt(dy * dy + dx * dx) + 1e-12

        def noise(y, x):
            n = uint32(y * 0x9E3779B1 ^ x * 0x85EBCA77)
            return uint32((n ^ n >> 15) * 0x2C1B3C6D) / 2**31 - 1

        x, y = cuda.grid(2)
        if y >= t.shape[0] or x >= t.shape[1]:
            return

        # Pixels on one line of flow add up much the same noise, and so draw a streak.
        grain = 0.0
        for side in range(-1, 2, 2):
            v, u = float32(y), float32(x)
            for step in range(16):
                dy, dx, steepness = slope(round(v), round(u))
                v, u = v + side * dy / steepness, u + side * dx / steepness
                grain += noise(round(v), round(u)) * (1 - step / 16)

        warmth = float32(t[y, x])
        pixels_from_line = abs(warmth - round(10 * warmth) / 10) * 2 / slope(y, x)[2]
        line = max(1 - pixels_from_line, 0)
        glow = 1.3 if abs(warmth) == 1 else (0.04 + abs(warmth)) * (1 + 0.07 * grain) + 0.12 * line
        for channel in range(3):
            rank = channel if warmth > 0 else 2 - channel
            light = (2.8, 1.3, 0.45)[rank] * glow * (1, math.sqrt(glow), glow)[rank]
            drawing[y, x, channel] = round(255 * (1 - math.exp(-light - 0.03)))
    }
}

pub fn plate(temperature: &DeviceBuffer<f64, 2>) -> chalco::Result<Drawing> {
    let (device, [height, width]) = (temperature.device(), temperature.shape());
    let mut drawing = device.zeros([height, width, 3])?;
    paint(device.threads([width, height]), temperature, &mut drawing)?;
    Ok(drawing)
}
