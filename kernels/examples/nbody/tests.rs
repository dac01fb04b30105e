use std::f32::consts::PI;

use anyhow::Result;
use chalco::prelude::*;

use crate::common::devices;
use crate::galaxies::{self, Star};
use crate::gravity::{SOFTENING, STEP, System};
use crate::{Options, run};

/// The total energy, and the momentum along each axis.
fn totals(system: &System) -> Result<(f64, [f64; 3])> {
    let [bodies, velocities] =
        [system.bodies.to_vec()?.concat(), system.velocities.to_vec()?.concat()]
            .map(|table| table.into_iter().map(f64::from).collect::<Vec<_>>());
    let (mut energy, mut momentum) = (0.0, [0.0; 3]);
    for (i, (body, velocity)) in bodies.chunks(4).zip(velocities.chunks(3)).enumerate() {
        for (total, speed) in momentum.iter_mut().zip(velocity) {
            *total += body[3] * speed;
            energy += body[3] * speed * speed / 2.0;
        }
        for other in bodies.chunks(4).take(i) {
            let square: f64 = (0..3).map(|axis| (body[axis] - other[axis]).powi(2)).sum();
            energy -= body[3] * other[3] / square.sqrt().hypot(SOFTENING.into());
        }
    }
    Ok((energy, momentum))
}

#[test]
fn two_bodies_on_a_circle_swap_places_in_half_a_period() -> Result<()> {
    let speed = PI / (50.0 * STEP);
    let mass = speed * speed * 2.0f32.hypot(SOFTENING).powi(3) / 2.0;
    let pair = [1.0, -1.0].map(|side| Star {
        position: [side, 0.0, 0.0],
        velocity: [0.0, 0.6 * side * speed, 0.8 * side * speed],
        mass,
        colour: [1.0; 3],
    });
    for device in devices() {
        let mut system = System::new(&device, &pair)?;
        system.advance(50)?;
        let exact = [-1.0, 0.0, 0.0, mass, 1.0, 0.0, 0.0, mass];
        let found = system.bodies.to_vec()?.concat();
        assert!(found.iter().zip(exact).all(|(a, b)| (a - b).abs() < 0.01), "{found:?}, {device}");
    }
    Ok(())
}

#[test]
fn energy_and_momentum_are_conserved_over_a_tile_and_a_part() -> Result<()> {
    for (device, steps) in
        devices().into_iter().map(|it| (it, 40)).chain([(Device::sanitizer(), 1)])
    {
        let mut system = System::new(&device, &galaxies::pair(150))?;
        let before = totals(&system)?;
        system.advance(steps)?;
        let after = totals(&system)?;
        let is_conserved = (after.0 / before.0 - 1.0).abs() < 1e-3
            && (0..3).all(|axis| (after.1[axis] - before.1[axis]).abs() < 1e-6);
        assert!(is_conserved, "from {before:?} to {after:?} on {device}");
    }
    Ok(())
}

#[test]
fn the_picture_shows_a_blue_galaxy_and_an_orange_one() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let output = folder.path().join("nbody.png");
    let options = Options { bodies: Some(200), steps: 1, width: 64, output };
    for device in devices() {
        run(&device, &options)?;
        let picture = image::open(&options.output)?.into_rgb8();
        let (blue, orange) = (picture[(53, 20)], picture[(11, 20)]);
        assert!(blue[2] > blue[0] && orange[0] > orange[2], "{blue:?}, {orange:?} on {device}");
        assert_eq!((picture.dimensions(), picture[(0, 0)].0), ((64, 40), [0; 3]));
    }
    Ok(())
}
