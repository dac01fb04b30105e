//! Finds what was pressed into a pond from the ripples that it left, on the GPU if there is one:
//!
//! ```sh
//! cargo run --release --features gpu --example fit
//! ```

#[path = "../common/mod.rs"]
mod common;
mod draw;
mod pond;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use chalco::prelude::*;
use clap::{Parser, value_parser};
use indicatif::{ProgressBar, ProgressStyle};

use self::common::output::{Output, say};
use self::pond::Search;

/// Finds what was pressed into a pond from the ripples that it left, by gradient descent through the
/// simulation. The picture shows the ripples, what was found, and the truth.
#[derive(Parser)]
struct Options {
    /// The pond's width, in cells, each of which is a pixel [default: 384 on a GPU, 128 on the CPU]
    #[arg(short, long, value_parser = value_parser!(u16).range(32..=2048))]
    width: Option<u16>,
    /// How many times to improve the guess
    #[arg(short, long, default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// The PNG file to write
    #[arg(short, long, default_value = "fit.png")]
    output: PathBuf,
}

fn run(device: &Device, Options { width, rounds, output }: &Options) -> Result<()> {
    let output = Output::new(output, "png", &[])?;
    let side = usize::from(width.unwrap_or(if device.is_gpu() { 384 } else { 128 }));
    let (truth, steps) = (draw::face(device, side)?, side * 3 / 4);
    let seen = pond::simulate(&device.stream()?, &truth, steps)?;

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, error {msg}")?;
    let bar = ProgressBar::new((*rounds).into()).with_style(style);
    let (mut search, mut errors) = (Search::new(&seen, steps)?, Vec::new());
    for _ in 0..*rounds {
        bar.set_message(format!("{:.3}", errors.push_mut(search.descend()?)));
        bar.inc(1);
    }
    bar.finish_and_clear();
    let (first, last) = (errors[0], errors[errors.len() - 1]);
    say(&format!(
        "In {rounds} rounds through {steps} steps, the error fell from {first:.1} to {last:.3}"
    ));

    common::write_png(&draw::panels(&[&seen.height, &search.start, &truth])?, &output)?;
    say(&format!("Wrote {}", output.path.display()));
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::on_best_device(|device| run(device, &options))
}
