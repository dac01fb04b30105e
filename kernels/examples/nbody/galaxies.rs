//! Two discs of stars, each around a heavy core, on course for a close pass.

use std::array;
use std::f32::consts::TAU;

use fastrand::Rng;

use crate::gravity::SOFTENING;

/// The stars' share of a galaxy's mass, which is 1.
const DISC_MASS: f32 = 0.1;
const DISC_RADIUS: f32 = 1.1;

pub struct Star {
    pub position: [f32; 3],
    pub velocity: [f32; 3],
    pub mass: f32,
    pub colour: [f32; 3],
}

pub fn pair(count: usize) -> Vec<Star> {
    let mut rng = Rng::with_seed(1);
    let core = |side: f32, colour| Star {
        position: [2.0 * side, 0.0, 0.0],
        velocity: [-0.36 * side, 0.25 * side, 0.0],
        mass: 1.0 - DISC_MASS,
        colour,
    };
    let mut stars = galaxy(core(1.0, [0.25, 0.5, 1.0]), 0.2, count / 2, &mut rng);
    stars.extend(galaxy(core(-1.0, [1.0, 0.45, 0.2]), 0.6, count - count / 2, &mut rng));
    stars
}

/// The stars start on circular orbits, in a plane that is tilted about the y axis.
fn galaxy(core: Star, tilt: f32, count: usize, rng: &mut Rng) -> Vec<Star> {
    let tilted = |x: f32, y: f32| [x * tilt.cos(), y, x * tilt.sin()];
    let star = |_| {
        let share_within = rng.f32();
        let radius = DISC_RADIUS * share_within;
        let mass_within = core.mass + DISC_MASS * share_within;
        let speed = radius * (mass_within / radius.hypot(SOFTENING).powi(3)).sqrt();
        let (sin, cos) = (TAU * rng.f32()).sin_cos();
        let (outwards, onwards) = (tilted(cos, sin), tilted(-sin, cos));
        Star {
            position: array::from_fn(|axis| core.position[axis] + radius * outwards[axis]),
            velocity: array::from_fn(|axis| core.velocity[axis] + speed * onwards[axis]),
            mass: DISC_MASS / (count - 1) as f32,
            colour: core.colour,
        }
    };
    let mut stars: Vec<_> = (1..count).map(star).collect();
    stars.push(core);
    stars
}
