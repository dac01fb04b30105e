use std::fs;

use anyhow::Result;
use chalco::prelude::*;

use crate::common::devices;
use crate::{Options, run, solve};

/// Between a pipe and a sleeve around it, the temperature falls as the logarithm of the distance.
#[test]
fn the_plate_settles_to_the_analytic_solution() -> Result<()> {
    let distance = |y: f64, x: f64| (y - 16.0).hypot(x - 20.0).max(1.0);
    let exact = |y, x| (15.0 / distance(y, x)).ln() / (15.0f64 / 5.0).ln();
    for device in devices() {
        let plate = solve::steady_state(&device, [33, 41], |y, x| {
            (!(5.0..15.0).contains(&distance(y, x))).then(|| exact(y, x))
        })?;
        for (at, found) in plate.temperature.to_vec()?.into_iter().enumerate() {
            let (y, x) = ((at / 41) as f64, (at % 41) as f64);
            assert!((found - exact(y, x)).abs() < 3e-3, "{found} at ({y}, {x}) on {device}");
        }
    }
    Ok(())
}

#[test]
fn a_hot_pipe_is_red_and_a_cold_one_blue() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let options = Options { width: 64, pipes: 2, output: folder.path().join("heat.png") };
    for device in devices() {
        run(&device, &options)?;
        let picture = image::open(&options.output)?.into_rgb8();
        let (hot, cold) = (picture[(35, 20)], picture[(15, 28)]);
        assert_eq!(picture.dimensions(), (64, 40));
        assert!(hot[0] > hot[2] && cold[2] > cold[0], "{hot:?} and {cold:?} on {device}");
    }
    Ok(())
}

#[test]
fn a_bad_output_is_an_error_that_names_the_cause() -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join("folder.png"))?;
    for (name, cause) in [
        ("heat.jpg", "must end in .png"),
        ("folder.png", "it is a folder"),
        ("missing/heat.png", "its folder doesn't exist"),
    ] {
        let options = Options { width: 64, pipes: 1, output: folder.path().join(name) };
        let message = format!("{:#}", run(&Device::cpu(), &options).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
    Ok(())
}
