//! Times five kernels with and without their gradients, and measures a long simulation's memory.
//!
//! For each it prints the name, the microseconds of both, and a checksum of the gradient. gradients.py
//! sets those beside PyTorch's.

use std::time::Instant;

use chalco::prelude::*;
use chalco::{Result, Shape, Tape};

#[gpu_kernel(file = "src/bin/gradients/kernels.py", promotion = "weak", differentiable)]
fn stencil(u: &Array<f32, 2>, out: &mut Array<f32, 2>);

#[gpu_kernel(file = "src/bin/gradients/kernels.py", promotion = "weak", differentiable)]
fn nbody(positions: &[[f32; 3]], pulls: &mut [[f32; 3]]);

#[gpu_kernel(file = "src/bin/gradients/kernels.py", promotion = "weak", differentiable)]
fn particles_to_grid(particles: &[[f32; 3]], grid: &mut Array<f32, 2>);

#[gpu_kernel(file = "src/bin/gradients/kernels.py", promotion = "weak", differentiable)]
fn pendulum(steps: i32, start: &[f32], end: &mut [f32]);

#[gpu_kernel(file = "src/bin/gradients/kernels.py", promotion = "weak", differentiable)]
fn row_norm(x: &Array<f32, 2>, out: &mut Array<f32, 2>);

/// Numbers from 0 to below 1, as gradients.py makes them.
fn numbers<T: Element + bytemuck::Pod, const N: usize>(
    device: &Device,
    first: u64,
    shape: impl Shape<N>,
) -> Result<DeviceBuffer<T, N>> {
    let mut out = device.zeros::<T>(shape)?;
    let number = |at: u64| (at * at % 65_521 * at % 65_521 + at / 65_521 * 7919) % 65_521;
    let all =
        (0..(out.len() * size_of::<T>() / 4) as u64).map(|at| number(first + at) as f32 / 65_536.0);
    out.copy_from(bytemuck::cast_slice(&Vec::from_iter(all)))?;
    Ok(out)
}

/// The median of 7 batches, by the host's clock.
fn microseconds(stream: &Stream, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let (batches, calls) = if stream.device().is_gpu() { (7, 10) } else { (1, 1) };
    work().and_then(|()| stream.synchronize())?;
    let batch = |_| {
        let start = Instant::now();
        (0..calls).try_for_each(|_| work()).and_then(|()| stream.synchronize())?;
        Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(calls))
    };
    let mut times = (0..batches).map(batch).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[batches / 2])
}

/// The second time has everything that a user's call does, from the new tape to the gradient's buffer.
fn job<T: Element + bytemuck::Pod, U: Element + bytemuck::Pod, const N: usize, const M: usize>(
    name: &str,
    device: &Device,
    shapes: ([usize; N], [usize; M]),
    launch: impl Fn(&Stream, &DeviceBuffer<T, N>, &mut DeviceBuffer<U, M>) -> Result<()>,
) -> Result<()> {
    let (x, seed, stream) =
        (numbers(device, 0, shapes.0)?, numbers(device, 1000, shapes.1)?, device.stream()?);
    let (mut y, mut gradient) = (device.zeros(shapes.1)?, None);
    let forward = microseconds(&stream, || launch(&stream, &x, &mut y))?;
    let both = microseconds(&stream, || {
        let tape = Tape::on(&stream);
        launch(tape.stream()?, &x, &mut y)?;
        gradient = Some(tape.backward_from(&y, &seed)?.of(&x)?);
        Ok(())
    })?;
    let gradient = gradient.expect("it has run").to_vec()?;
    let sizes = bytemuck::cast_slice::<T, f32>(&gradient).iter().map(|it| f64::from(it.abs()));
    println!("{name} {forward:.1} {both:.1} {:e}", sizes.sum::<f64>());
    Ok(())
}

/// The most memory that 1,000 steps and their gradient take, in states.
fn states_held(device: &Device, side: usize) -> Result<f64> {
    let (mut old, mut new) = (numbers(device, 0, [side, side])?, numbers(device, 0, [side, side])?);
    let tape = Tape::new(device).checkpoint_every(44)?;
    for _ in 0..1000 {
        stencil(tape.threads([side, side]), &old, &mut new)?;
        std::mem::swap(&mut old, &mut new);
    }
    tape.backward(&old.row(side / 2)?.slice(side / 2..=side / 2)?)?.of(&old)?.to_vec()?;
    Ok(device.memory().peak_bytes() as f64 / (4 * side * side) as f64)
}

fn main() -> Result<()> {
    let device = &Device::best()?;
    eprintln!("{device}");
    // The CPU only tries the jobs out, at small sizes.
    let size = |full: usize| if device.is_gpu() { full } else { full / 64 };
    println!("states {:.1}", states_held(device, size(1024).max(64))?);

    let (side, bodies, many, grid) = (size(8192), size(16_384), size(1 << 22), size(1024));
    job("stencil", device, ([side; 2], [side; 2]), |on, u, out| {
        stencil(on.threads([side; 2]), u, out)
    })?;
    job("nbody", device, ([bodies], [bodies]), |on, x, pulls| nbody(on.threads(bodies), x, pulls))?;
    job("particles_to_grid", device, ([many], [grid; 2]), |on, x, grid| {
        particles_to_grid(on.threads(many), x, grid)
    })?;
    job("pendulum", device, ([many / 4], [many / 4]), |on, x, end| {
        pendulum(on.threads(many / 4), 500, x, end)
    })?;
    job("row_norm", device, ([bodies, side / 2], [bodies, side / 2]), |on, x, out| {
        row_norm(on.grid(bodies, 256), x, out)
    })
}
