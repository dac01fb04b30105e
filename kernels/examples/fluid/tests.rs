use anyhow::Result;
use chalco::prelude::*;
use fastrand::Rng;

use crate::common::devices;
use crate::sph::{self, MASS, Particle, Tank};
use crate::tank::Fluid;
use crate::{Options, run, water};

const WEIGHTLESS: Tank = Tank { size: [5, 4], gravity: [0.0; 2] };

/// Particles anywhere from `low` to `high`, at small speeds.
fn scattered(count: usize, low: f32, high: [f32; 2]) -> Vec<Particle> {
    let mut rng = Rng::with_seed(1);
    let particle = |_| Particle {
        position: high.map(|high| low + (high - low) * rng.f32()),
        velocity: [rng.f32() - 0.5, rng.f32() - 0.5],
        colour: [0.0; 3],
    };
    (0..count).map(particle).collect()
}

#[test]
fn water_at_rest_has_a_density_of_one_and_the_gradient_is_the_weights() -> Result<()> {
    let block = water([5, 5]);
    let [x, y] = block[12].position;
    let weights = block.iter().map(|it| sph::weight([it.position[0] - x, it.position[1] - y]));
    let density = MASS * weights.sum::<chalco::Result<f32>>()?;
    assert!((density - 1.0).abs() < 0.02, "{density}");

    let slope = (sph::weight([0.301, 0.4])? - sph::weight([0.299, 0.4])?) / 0.002;
    assert!((sph::weight_gradient([0.3, 0.4])?[0] - slope).abs() < 1e-3, "{slope}");
    Ok(())
}

#[test]
fn the_cell_list_finds_every_neighbour_even_inside_the_walls() -> Result<()> {
    for device in devices() {
        let fluid = Fluid::new(&device, WEIGHTLESS, &scattered(120, -0.5, [5.5, 4.5]))?;
        let particles = fluid.particles.to_vec()?;
        for (one, found) in particles.iter().zip(fluid.densities()?.to_vec()?) {
            let share = |other: &Particle| {
                let [x, y] = [0, 1].map(|axis| one.position[axis] - other.position[axis]);
                let r = x.hypot(y).min(1.0);
                MASS * 7.0 / std::f32::consts::PI * (1.0 - r).powi(4) * (1.0 + 4.0 * r)
            };
            let exact: f32 = particles.iter().map(share).sum();
            assert!((found - exact).abs() < 1e-5, "{found}, {exact} for {one:?} on {device}");
        }
    }
    Ok(())
}

#[test]
fn a_squeezed_drop_spreads_and_keeps_its_momentum() -> Result<()> {
    let total = |all: &[Particle], of: &dyn Fn(&Particle) -> f32| all.iter().map(of).sum::<f32>();
    let spread = |it: &Particle| (it.position[0] - 2.0).hypot(it.position[1] - 2.0);
    let before = scattered(20, 1.5, [2.5, 2.5]);
    for (device, steps) in devices().into_iter().map(|it| (it, 4)).chain([(Device::sanitizer(), 2)])
    {
        let mut fluid = Fluid::new(&device, WEIGHTLESS, &before)?;
        fluid.advance(steps)?;
        let after = fluid.particles.to_vec()?;
        assert!(total(&after, &spread) > 1.05 * total(&before, &spread), "on {device}");
        for axis in 0..2 {
            let [old, new] = [&before, &after].map(|all| total(all, &|it| it.velocity[axis]));
            assert!((new - old).abs() < 1e-4, "from {old} to {new} on {device}");
        }
    }
    Ok(())
}

#[test]
fn the_pictures_show_the_water_fall_and_spread() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let output = folder.path().join("fluid.png");
    let options = Options { depth: Some(8), time: 0.4, width: 16, output };
    for device in devices() {
        run(&device, &options)?;
        let picture = image::open(&options.output)?.into_rgb8();
        let is_wet = |(left, top): (u32, u32), (x, y)| picture[(left + x, top + y)][2] > 128;
        let (first, last, high, far) = ((0, 0), (18, 20), (1, 2), (7, 7));
        assert_eq!(picture.dimensions(), (34, 28));
        assert!(is_wet(first, high) && !is_wet(first, far), "on {device}");
        assert!(!is_wet(last, high) && is_wet(last, far), "on {device}");
    }
    Ok(())
}
