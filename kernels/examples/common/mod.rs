//! What the examples that draw a picture share.

pub mod output;

use std::process::ExitCode;

use anyhow::Result;
use chalco::prelude::*;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};

use self::output::{Output, say};

/// Rows, columns, and a byte each of red, green and blue.
pub type Drawing = DeviceBuffer<u8, 3>;

/// Runs an example on the best device, and says which that was.
pub fn on_best_device(run: impl FnOnce(&Device) -> Result<()>) -> ExitCode {
    match Device::best().map_err(Into::into).and_then(|device| run(&device).map(|()| device)) {
        Ok(device) => {
            say(&format!("Device: {device}"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

pub fn write_png(drawing: &Drawing, output: &Output) -> Result<()> {
    let ([height, width, _], pixels) = (drawing.shape().map(|it| it as u32), drawing.to_vec()?);
    let draft = output.draft(|file| {
        Ok(PngEncoder::new(file).write_image(&pixels, width, height, ExtendedColorType::Rgb8)?)
    });
    draft?.commit()
}

#[cfg(test)]
pub fn devices() -> Vec<Device> {
    vec![
        Device::cpu(),
        #[cfg(feature = "gpu")]
        Device::cuda(0).expect("feature `gpu` is on, so these tests need a GPU"),
    ]
}
