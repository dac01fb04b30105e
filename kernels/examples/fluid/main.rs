//! Draws a dam that breaks in a tank, at six moments, on the GPU if there is one:
//!
//! ```sh
//! cargo run --release --features gpu --example fluid
//! ```

#[path = "../common/mod.rs"]
mod common;
mod sph;
mod tank;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use chalco::prelude::*;
use clap::{Parser, value_parser};

use self::common::output::{Output, say};
use self::sph::{Particle, SPACING, STEP, Tank};
use self::tank::Fluid;

/// The pictures are in three rows of two.
const PICTURES: usize = 6;
/// The pixels between them.
const GAP: usize = 2;

/// Draws a dam that breaks in a tank, at six moments, on the GPU if there is one.
#[derive(Parser)]
struct Options {
    /// How many particles deep the water starts. It is half as wide [default: 400 on a GPU, 48 on the CPU]
    #[arg(short, long, value_parser = value_parser!(u16).range(4..=4096))]
    depth: Option<u16>,
    /// The time between two pictures. In 1.4 a drop falls from the water's top to the floor
    #[arg(short, long, default_value_t = 1.0, value_parser = time)]
    time: f32,
    /// Each picture's width, in pixels
    #[arg(short, long, default_value_t = 640, value_parser = value_parser!(u16).range(16..=4096))]
    width: u16,
    /// The PNG file to write
    #[arg(short, long, default_value = "fluid.png")]
    output: PathBuf,
}

fn time(text: &str) -> Result<f32, &'static str> {
    let time = text.parse().ok().filter(|time| (0.0..=100.0).contains(time));
    time.ok_or("it must be a number from 0 to 100")
}

/// A block of water in the tank's lower left corner, dyed in layers.
fn water([columns, rows]: [u16; 2]) -> Vec<Particle> {
    const DYES: [[f32; 3]; 2] = [[0.05, 0.3, 0.85], [0.1, 0.75, 0.8]];
    let particle = |column: u16, row: u16| Particle {
        position: [column, row].map(|at| (f32::from(at) + 0.5) * SPACING),
        velocity: [0.0; 2],
        colour: DYES[usize::from(row) * 4 / usize::from(rows) % 2],
    };
    (0..rows).flat_map(|row| (0..columns).map(move |column| particle(column, row))).collect()
}

fn run(device: &Device, options: &Options) -> Result<()> {
    let output = Output::new(&options.output, "png", &[])?;
    let rows = options.depth.unwrap_or(if device.is_gpu() { 400 } else { 48 });
    let (particles, depth) = (water([rows / 2, rows]), f32::from(rows) * SPACING);
    // With this gravity the water flows as fast at any depth, and a unit of time is `depth`.
    let half_height = (0.6 * depth).ceil() as i32;
    let tank = Tank { size: [4 * half_height, 2 * half_height], gravity: [0.0, -1.0 / depth] };
    let steps = (options.time * depth / STEP) as u32;

    let (width, height) = (usize::from(options.width), usize::from(options.width / 2));
    let mut drawing = device.zeros([3 * height + 2 * GAP, 2 * width + GAP, 3])?;
    let (mut fluid, start) = (Fluid::new(device, tank, &particles)?, Instant::now());
    for picture in 0..PICTURES {
        fluid.advance(if picture == 0 { 0 } else { steps })?;
        let (top, left) = (picture / 2 * (height + GAP), picture % 2 * (width + GAP));
        let rows = drawing.slice_mut(top..top + height)?;
        fluid.draw(&mut rows.slice_axis(1, left..left + width, 1)?)?;
    }
    let densest = fluid.densest()?;
    let (count, steps) = (particles.len(), steps * (PICTURES as u32 - 1));
    say(&format!("{count} particles took {steps} steps in {:.2?}", start.elapsed()));
    say(&format!("At the end the greatest density is {densest:.3}"));

    common::write_png(&drawing, &output)?;
    say(&format!("Wrote {}", output.path.display()));
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::on_best_device(|device| run(device, &options))
}
