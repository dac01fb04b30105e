//! Waves on a pond, and the search for the shape that they started from.

use chalco::prelude::*;
use chalco::{Result, Tape};
use chalco_kernels::sum_into;

pub type Surface = DeviceBuffer<f32, 2>;

/// The water's height, and how fast that changes.
pub struct Pond {
    pub height: Surface,
    pub speed: Surface,
}

#[gpu_module]
mod waves {
    use chalco::prelude::*;

    pub const STEP: f32 = 0.5;

    /// A high wave is pulled back harder. The pond wraps round at its edges.
    #[gpu_kernel(differentiable)]
    pub fn accelerate(height: &Array<f32, 2>, speed: &mut Array<f32, 2>) {
        py! {
            x, y = cuda.grid(2)
            rows, columns = height.shape
            here = height[y, x]
            around = height[y - 1, x] + height[(y + 1) % rows, x] + height[y, x - 1] + height[y, (x + 1) % columns]
            speed[y, x] += STEP * (around - 4 * here - 0.002 * here**3)
        }
    }

    #[gpu_kernel(differentiable)]
    pub fn rise(speed: &Array<f32, 2>, height: &mut Array<f32, 2>) {
        py! {
            x, y = cuda.grid(2)
            height[y, x] += STEP * speed[y, x]
        }
    }
}

#[gpu_map(differentiable)]
fn half_square_gap(a: f32, b: f32) -> f32 {
    py! { return (a - b) ** 2 / 2 }
}

#[gpu_map]
fn add_scaled(x: f32, scale: f32, y: f32) -> f32 {
    py! { return x + scale * y }
}

/// The pond some steps after it was let go from `start`.
pub fn simulate(stream: &Stream, start: &Surface, steps: usize) -> Result<Pond> {
    let (device, [rows, columns]) = (start.device(), start.shape());
    let (mut height, mut speed) = (device.zeros([rows, columns])?, device.zeros([rows, columns])?);
    stream.copy(&mut height, start)?;
    for _ in 0..steps {
        waves::accelerate(stream.threads([columns, rows]), &height, &mut speed)?;
        waves::rise(stream.threads([columns, rows]), &speed, &mut height)?;
    }
    Ok(Pond { height, speed })
}

/// Gradient descent with momentum, towards a start that ends as `seen`.
pub struct Search<'a> {
    seen: &'a Pond,
    steps: usize,
    pub start: Surface,
    momentum: Surface,
}

impl<'a> Search<'a> {
    pub fn new(seen: &'a Pond, steps: usize) -> Result<Self> {
        let flat = || seen.height.device().zeros(seen.height.shape());
        Ok(Self { seen, steps, start: flat()?, momentum: flat()? })
    }

    /// Improves the start, and returns how far off its last frame was before that.
    pub fn descend(&mut self) -> Result<f32> {
        let (device, seen) = (self.start.device(), self.seen);
        let tape = Tape::new(device).checkpoint_every((2 * self.steps).isqrt().max(1))?;
        tape.freeze(&seen.height)?;
        tape.freeze(&seen.speed)?;
        let end = simulate(tape.stream()?, &self.start, self.steps)?;
        let of_height = half_square_gap::on(&tape, &end.height, &seen.height)?;
        let of_speed = half_square_gap::on(&tape, &end.speed, &seen.speed)?;
        let mut parts = device.zeros(2)?;
        sum_into(&tape, &of_height, &mut parts.slice_mut(..1)?)?;
        sum_into(&tape, &of_speed, &mut parts.slice_mut(1..)?)?;

        let slope = tape.backward_from(&parts, &device.upload(&[1.0; 2])?)?.of(&self.start)?;
        self.momentum = add_scaled(&slope, 0.85, &self.momentum)?;
        add_scaled::in_place(&mut self.start, -0.12, &self.momentum)?;
        Ok(parts.to_vec()?.iter().sum())
    }
}
