//! Runs the example from file to file, on each device.

use std::fs;
use std::io::Cursor;

use anyhow::Result;
use chalco::{Array, Device};
use image::codecs::jpeg::JpegEncoder;
use image::{
    DynamicImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Pixel, Rgb, RgbImage, Rgba,
};

use crate::common::devices;
use crate::{Options, find_edges, mandelbrot, run};

fn edges_of(device: &Device, file: &[u8]) -> Result<RgbImage> {
    let folder = tempfile::tempdir()?;
    let (picture, output) = (folder.path().join("picture"), folder.path().join("edges.png"));
    fs::write(&picture, file)?;
    run(device, &Options { picture: Some(picture), output: output.clone() })?;
    Ok(image::open(output)?.into_rgb8())
}

/// 37 x 21 pixels, of which the first 16 columns are `left`.
fn halves<P: Pixel>(left: P, right: P) -> ImageBuffer<P, Vec<P::Subpixel>> {
    ImageBuffer::from_fn(37, 21, |x, _| if x < 16 { left } else { right })
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    encode(image, ImageFormat::Png)
}

fn jpeg(image: impl Into<DynamicImage>) -> Vec<u8> {
    encode(image, ImageFormat::Jpeg)
}

fn png_with_palette(indices: &[u8], palette: &[u8]) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 37, 21);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette);
    encoder.write_header()?.write_image_data(indices)?;
    Ok(file)
}

fn bright_pixels(drawing: &RgbImage) -> Vec<(u32, u32)> {
    let bright =
        drawing.enumerate_pixels().filter(|(_, _, pixel)| pixel.0.iter().any(|&v| v > 200));
    bright.map(|(x, y, _)| (x, y)).collect()
}

#[test]
fn every_kind_of_picture_gives_a_line_at_its_edge() -> Result<()> {
    let files = [
        ("grey", png(halves(Luma([0u8]), Luma([200])))),
        ("equally light colours", png(halves(Rgb([200u8, 0, 0]), Rgb([0, 60, 0])))),
        ("opacity alone", png(halves(Rgba([0u8, 0, 0, 0]), Rgba([0, 0, 0, 255])))),
        ("the low byte of 16", png(halves(Luma([3u16]), Luma([40])))),
        ("palette", png_with_palette(&halves(Luma([0]), Luma([1])), &[9, 9, 9, 0, 0, 200])?),
        ("JPEG", jpeg(halves(Luma([0u8]), Luma([200])))),
    ];
    let line: Vec<_> = (0..21).flat_map(|y| [(15, y), (16, y)]).collect();
    for device in devices() {
        for (kind, file) in &files {
            assert_eq!(bright_pixels(&edges_of(&device, file)?), line, "{kind} on {device}");
        }
    }
    Ok(())
}

#[test]
fn a_picture_without_visible_edges_is_black() -> Result<()> {
    let hidden = png(halves(Rgba([255u8, 0, 0, 0]), Rgba([0, 255, 0, 0])));
    let one_pixel = png(RgbImage::from_pixel(1, 1, Rgb([9, 99, 199])));
    for device in devices() {
        assert_eq!(edges_of(&device, &hidden)?, RgbImage::new(37, 21));
        assert_eq!(edges_of(&device, &one_pixel)?, RgbImage::new(1, 1));
    }
    Ok(())
}

#[test]
fn a_photograph_is_turned_upright() -> Result<()> {
    // One entry: the orientation (0x112) is a quarter turn clockwise (6).
    let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new(&mut file);
    encoder.set_exif_metadata(exif.to_vec())?;
    halves(Luma([0u8]), Luma([200])).write_with_encoder(encoder)?;

    let line: Vec<_> = [15, 16].into_iter().flat_map(|y| (0..21).map(move |x| (x, y))).collect();
    assert_eq!(bright_pixels(&edges_of(&Device::cpu(), &file)?), line);
    Ok(())
}

#[test]
fn the_mandelbrot_set_has_edges_on_its_rim_and_none_inside() -> Result<()> {
    for device in devices() {
        let drawing = find_edges(&mandelbrot::render(&device, [50, 80])?)?;
        assert_eq!(drawing.row(25)?.row(50)?.to_vec()?, [0, 0, 0]);
        assert!(drawing.row(25)?.slice(58..63)?.to_vec()?.iter().any(|&value| value > 200));
    }
    Ok(())
}

#[test]
fn a_bad_file_is_an_error_that_names_the_cause() {
    let noise = RgbImage::from_fn(64, 64, |x, y| Rgb([(x * x * y) as u8; 3]));
    let cut_short = |file: Vec<u8>| file[..file.len() * 3 / 4].to_vec();
    for (file, cause) in [
        (Vec::new(), "neither a PNG nor a JPEG"),
        (b"GIF89a".to_vec(), "neither a PNG nor a JPEG"),
        (cut_short(png(noise.clone())), "end of file"),
        (cut_short(jpeg(noise)), "cut short"),
    ] {
        let message = format!("{:#}", edges_of(&Device::cpu(), &file).unwrap_err());
        assert!(message.starts_with("can't read") && message.contains(cause), "{message}");
    }
}

#[test]
fn the_picture_is_never_overwritten() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, file) = (folder.path().join("edges.png"), png(RgbImage::new(2, 2)));
    fs::write(&path, &file)?;
    fs::hard_link(&path, folder.path().join("link.png"))?;
    for name in ["./edges.png", "link.png"] {
        let options = Options { picture: Some(path.clone()), output: folder.path().join(name) };
        let message = format!("{:#}", run(&Device::cpu(), &options).unwrap_err());
        assert!(message.contains("overwritten"), "{message}");
    }
    assert_eq!(fs::read(path)?, file);
    Ok(())
}
