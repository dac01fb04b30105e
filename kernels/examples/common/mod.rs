//! What the examples that draw a picture share.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use chalco::prelude::*;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};

/// Rows, columns, and a byte each of red, green and blue.
pub type Drawing = DeviceBuffer<u8, 3>;

/// Runs an example on the best device, and says which that was.
pub fn on_best_device(run: impl FnOnce(&Device) -> Result<()>) -> ExitCode {
    match Device::best().map_err(Into::into).and_then(|device| run(&device).map(|()| device)) {
        Ok(device) => {
            println!("Device: {device}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Finds the usual mistakes in an output's name before the work is done, rather than after.
pub fn check_output(path: &Path) -> Result<()> {
    let name = path.display();
    let is_png = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    ensure!(is_png, "the output is a PNG, so its name must end in .png: {name}");
    ensure!(!path.is_dir(), "can't write {name}: it is a folder");
    ensure!(path.with_file_name(".").is_dir(), "can't write {name}: its folder doesn't exist");
    Ok(())
}

pub fn write_png(drawing: &Drawing, path: &Path) -> Result<()> {
    let [height, width, _] = drawing.shape().map(|extent| extent as u32);
    let mut png = Vec::new();
    PngEncoder::new(&mut png).write_image(
        &drawing.to_vec()?,
        width,
        height,
        ExtendedColorType::Rgb8,
    )?;
    fs::write(path, png).with_context(|| format!("can't write {}", path.display()))
}

#[cfg(test)]
pub fn devices() -> Vec<Device> {
    vec![
        Device::cpu(),
        #[cfg(feature = "gpu")]
        Device::cuda(0).expect("feature `gpu` is on, so these tests need a GPU"),
    ]
}
