//! Draws how heat flows between hot and cold pipes through a metal plate, on the GPU if there is one:
//!
//! ```sh
//! cargo run --release --features gpu --example heat
//! ```

#[path = "../common/mod.rs"]
mod common;
mod draw;
mod solve;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use chalco::prelude::*;
use clap::{Parser, value_parser};

use self::common::output::{Output, say};

/// Draws how heat flows between hot and cold pipes through a metal plate, on the GPU if there is one.
#[derive(Parser)]
struct Options {
    /// The plate's width, in cells, each of which is a pixel
    #[arg(short, long, default_value_t = 960, value_parser = value_parser!(u16).range(64..=8192))]
    width: u16,
    /// How many pipes cross the plate
    #[arg(short, long, default_value_t = 12, value_parser = value_parser!(u8).range(1..=40))]
    pipes: u8,
    /// The PNG file to write
    #[arg(short, long, default_value = "heat.png")]
    output: PathBuf,
}

struct Pipe {
    x: f64,
    y: f64,
    radius: f64,
    temperature: f64,
}

/// Hot and cold in turn, and spread like the seeds of a sunflower.
fn pipes(count: u8, [height, width]: [f64; 2]) -> Vec<Pipe> {
    const GOLDEN_ANGLE: f64 = 2.399_963;
    let pipe = |n: u8| {
        let distance = 0.41 * (f64::from(n) / f64::from(count)).sqrt();
        let (sin, cos) = (f64::from(n) * GOLDEN_ANGLE).sin_cos();
        Pipe {
            x: width * (0.5 + distance * cos),
            y: height * (0.5 + distance * sin),
            radius: height * (0.04 - 0.04 * distance),
            temperature: if n.is_multiple_of(2) { 1.0 } else { -1.0 },
        }
    };
    (0..count).map(pipe).collect()
}

fn run(device: &Device, options: &Options) -> Result<()> {
    let output = Output::new(&options.output, "png", &[])?;
    let width = usize::from(options.width);
    let height = width * 5 / 8;
    let pipes = pipes(options.pipes, [height as f64, width as f64]);

    let start = Instant::now();
    let plate = solve::steady_state(device, [height, width], |y, x| {
        let covers = |it: &&Pipe| (x - it.x).powi(2) + (y - it.y).powi(2) <= it.radius.powi(2);
        pipes.iter().find(covers).map(|pipe| pipe.temperature)
    })?;
    let (steps, time) = (plate.steps, start.elapsed());
    say(&format!("{width} x {height} cells settled in {steps} steps, {time:.2?}"));

    common::write_png(&draw::plate(&plate.temperature)?, &output)?;
    say(&format!("Wrote {}", output.path.display()));
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::on_best_device(|device| run(device, &options))
}
