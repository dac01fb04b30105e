//! Reads PNG and JPEG files onto a device.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use chalco::prelude::*;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use crate::Picture;

/// A damaged header can claim any size, and running out of memory would end the program.
const MAX_PIXELS: u64 = 1 << 30;

const START_OF_IMAGE: u8 = 0xD8;
const START_OF_SCAN: u8 = 0xDA;
const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];

pub fn read(device: &Device, path: &Path) -> Result<Picture> {
    let image = decode(path).with_context(|| format!("can't read {}", path.display()))?;
    let shape = [image.height() as usize, image.width() as usize, 4];
    Ok(device.upload(&image.into_rgba16())?.reshape(shape)?)
}

/// Goes by the contents, whatever the name, and turns the picture upright.
fn decode(path: &Path) -> Result<DynamicImage> {
    let bytes = fs::read(path)?;
    let format = match image::guess_format(&bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => format,
        _ => bail!("it is neither a PNG nor a JPEG"),
    };
    ensure!(
        format != ImageFormat::Jpeg || is_whole_jpeg(&bytes),
        "the JPEG is damaged or cut short"
    );
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    ensure!(pixels <= MAX_PIXELS, "{width} x {height} pixels are over the limit of {MAX_PIXELS}");

    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Whether an end marker follows the headers. The decoder would make up the missing pixels.
fn is_whole_jpeg(mut bytes: &[u8]) -> bool {
    loop {
        bytes = match *bytes {
            [0xFF, START_OF_IMAGE, ..] => &bytes[2..],
            [0xFF, START_OF_SCAN, ..] => return bytes.windows(2).any(|pair| pair == END_OF_IMAGE),
            // A header is skipped whole, as it may hold a thumbnail with its own markers.
            [0xFF, 0xC0..=0xFE, high, low, ..] => {
                bytes.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            [_, ..] => &bytes[1..],
            [] => return false,
        }
    }
}
