//! Finds the temperatures at which as much heat leaves each cell as enters it.

use std::f64::consts::PI;

use chalco::prelude::*;

/// Reading the residual makes the host wait for the device, so it is done only this often.
const STEPS_PER_REPLAY: usize = 50;
const TOLERANCE: f64 = 1e-6;

/// Moves each cell to the mean of its neighbours in `old`, and beyond it if `weight` is over 1.
#[gpu_kernel]
fn relax(held: &Array<bool, 2>, weight: f64, old: &Array<f64, 2>, new: &mut Array<f64, 2>) {
    py! {
        x, y = cuda.grid(2)
        height, width = new.shape
        if 0 < y < height - 1 and 0 < x < width - 1:
            mean = (old[y - 1, x] + old[y + 1, x] + old[y, x - 1] + old[y, x + 1]) / 4
            new[y, x] += (0.0 if held[y, x] else weight) * (mean - new[y, x])
    }
}

/// Raises `residual` to the greatest difference between a free cell and its neighbours' mean.
#[gpu_kernel]
fn measure(held: &Array<bool, 2>, t: &Array<f64, 2>, residual: &mut [f64]) {
    py! {
        x, y = cuda.grid(2)
        height, width = t.shape
        if 0 < y < height - 1 and 0 < x < width - 1 and not held[y, x]:
            mean = (t[y - 1, x] + t[y + 1, x] + t[y, x - 1] + t[y, x + 1]) / 4
            cuda.atomic.max(residual, 0, abs(mean - t[y, x]))
    }
}

pub struct Plate {
    pub temperature: DeviceBuffer<f64, 2>,
    pub steps: usize,
}

/// `source(y, x)` gives the temperature at which a cell is held, if any. The rest of the rim is at 0.
pub fn steady_state(
    device: &Device,
    [height, width]: [usize; 2],
    source: impl Fn(f64, f64) -> Option<f64>,
) -> chalco::Result<Plate> {
    let cells = (0..height * width).map(|at| source((at / width) as f64, (at % width) as f64));
    let (held, start): (Vec<_>, Vec<_>) = cells.map(|it| (it.is_some(), it.unwrap_or(0.0))).unzip();
    let held = device.upload(&held)?.reshape([height, width])?;
    let mut a = device.upload(&start)?.reshape([height, width])?;
    let (mut b, mut residual) = (a.try_clone()?, device.zeros(1)?);

    // With this overshoot the steps grow with the plate's side, and without it with its area.
    let weight = 2.0 / (1.0 + 2.0 * PI / height.min(width) as f64);
    let each_cell = device.threads([width, height]);
    let mut graph = device.capture(|| {
        for _ in 0..STEPS_PER_REPLAY / 2 {
            relax(each_cell, &held, weight, &a, &mut b)?;
            relax(each_cell, &held, weight, &b, &mut a)?;
        }
        residual.fill(0.0)?;
        measure(each_cell, &held, &a, &mut residual)
    })?;

    let mut steps = 0;
    loop {
        graph.replay((&held, &mut a, &mut b, &mut residual))?;
        steps += STEPS_PER_REPLAY;
        if residual.get(0)? < TOLERANCE {
            return Ok(Plate { temperature: a, steps });
        }
    }
}
