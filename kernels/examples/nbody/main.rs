//! Draws two galaxies that collide, on the GPU if there is one:
//!
//! ```sh
//! cargo run --release --features gpu --example nbody
//! ```

#[path = "../common/mod.rs"]
mod common;
mod draw;
mod galaxies;
mod gravity;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use chalco::prelude::*;
use clap::{Parser, value_parser};

use self::common::output::{Output, say};
use self::gravity::System;

/// Draws two galaxies that collide, on the GPU if there is one. Every body pulls on every other.
#[derive(Parser)]
struct Options {
    /// How many bodies there are in all [default: 65536 on a GPU, 3072 on the CPU]
    #[arg(short, long, value_parser = value_parser!(u32).range(2..=1 << 22))]
    bodies: Option<u32>,
    /// How many steps to take. The galaxies are closest after about 65
    #[arg(short, long, default_value_t = 100)]
    steps: u32,
    /// The picture's width, in pixels
    #[arg(short, long, default_value_t = 1280, value_parser = value_parser!(u16).range(64..=8192))]
    width: u16,
    /// The PNG file to write
    #[arg(short, long, default_value = "nbody.png")]
    output: PathBuf,
}

fn run(device: &Device, Options { bodies, steps, width, output }: &Options) -> Result<()> {
    let output = Output::new(output, "png", &[])?;
    let count = bodies.unwrap_or(if device.is_gpu() { 65536 } else { 3072 });
    let stars = galaxies::pair(count as usize);
    let mut system = System::new(device, &stars)?;

    let start = Instant::now();
    system.advance(*steps)?;
    device.synchronize()?;
    say(&format!("{count} bodies took {steps} steps in {:.2?}", start.elapsed()));

    let width = usize::from(*width);
    common::write_png(&draw::sky(&system.bodies, &stars, [width * 5 / 8, width])?, &output)?;
    say(&format!("Wrote {}", output.path.display()));
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::on_best_device(|device| run(device, &options))
}
