//! Finds the edges in a picture, on the GPU if there is one:
//!
//! ```sh
//! cargo run --release --features gpu --example edges -- photo.jpg
//! ```

#[path = "../common/mod.rs"]
mod common;
mod files;
mod mandelbrot;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use chalco::prelude::*;
use clap::Parser;

use self::common::Drawing;
use self::common::output::{Output, say};

/// Rows, columns, and 16 bits each of red, green, blue and opacity.
type Picture = DeviceBuffer<u16, 3>;

/// A kernel from a Numba file. Rust needs only its types.
#[gpu_kernel(file = "examples/edges/sobel.py")]
fn sobel(
    picture: &Array<u16, 3>,
    strength: &mut Array<f32, 2>,
    angle: &mut Array<f32, 2>,
    strongest: &mut [f32],
);

/// A kernel written in place. It draws each edge as a line of neon, in the hue of its direction.
#[gpu_kernel]
fn draw(strength: &Array<f32, 2>, angle: &Array<f32, 2>, scale: f32, drawing: &mut Array<u8, 3>) {
    py! {
        x, y = cuda.grid(2)
        height, width = strength.shape
        if y >= height or x >= width:
            return

        # The crest of an edge is bright, and its flanks only glow.
        light = 1 - math.exp(-scale * strength[y, x])
        dx, dy = round(math.cos(angle[y, x])), round(math.sin(angle[y, x]))
        for side in (-1, 1):
            row, column = y + side * dy, x + side * dx
            if 0 <= row < height and 0 <= column < width and strength[row, column] > strength[y, x]:
                light *= 0.6

        for channel in range(3):
            hue = 0.6 + 0.4 * math.cos(angle[y, x] - channel * math.tau / 3)
            drawing[y, x, channel] = round(255 * light * (hue + (1 - hue) * 0.5 * light**4))
    }
}

fn find_edges(picture: &Picture) -> chalco::Result<Drawing> {
    let (device, [height, width, _]) = (picture.device(), picture.shape());
    let each_pixel = device.threads([width, height]);

    let mut strength = device.zeros([height, width])?;
    let mut angle = device.zeros([height, width])?;
    let mut strongest = device.zeros(1)?;
    sobel(each_pixel, picture, &mut strength, &mut angle, &mut strongest)?;

    // Edges are measured against the strongest, so that a dim picture shows as many.
    let scale = 5.0 / strongest.get(0)?.max(1.0);
    let mut drawing = device.zeros([height, width, 3])?;
    draw(each_pixel, &strength, &angle, scale, &mut drawing)?;
    Ok(drawing)
}

/// Finds the edges in a picture, on the GPU if there is one.
#[derive(Parser)]
struct Options {
    /// A PNG or JPEG file [default: a view of the Mandelbrot set]
    picture: Option<PathBuf>,
    /// The PNG file to write
    #[arg(short, long, default_value = "edges.png")]
    output: PathBuf,
}

fn run(device: &Device, Options { picture, output }: &Options) -> Result<()> {
    let output = Output::new(output, "png", picture.as_deref().as_slice())?;
    let picture = match picture {
        Some(path) => files::read(device, path)?,
        None => mandelbrot::render(device, [1000, 1600])?,
    };
    common::write_png(&find_edges(&picture)?, &output)?;

    let [height, width, _] = picture.shape();
    say(&format!("Wrote the edges of {width} x {height} pixels to {}", output.path.display()));
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::on_best_device(|device| run(device, &options))
}
