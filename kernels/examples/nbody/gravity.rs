//! Moves bodies under each other's gravity, in units where its constant is 1.

use chalco::prelude::*;

pub use self::kernels::{SOFTENING, STEP};
use self::kernels::{TILE, drift, kick};
use crate::galaxies::Star;

#[gpu_module]
mod kernels {
    use chalco::prelude::*;

    /// Closer than this, the pull fades, as no step would be short enough for a near miss.
    pub const SOFTENING: f32 = 0.2;
    pub const STEP: f32 = 0.06;
    pub const TILE: usize = 128;

    /// Each thread adds up the pull on one body. Its block fetches the others a tile at a time, so
    /// that a body is read from global memory once for each block, not once for each thread.
    #[gpu_kernel(fastmath)]
    pub fn kick(bodies: &[[f32; 4]], velocities: &mut [[f32; 3]]) {
        py! {
            tile = cuda.shared.array(TILE, bodies.dtype)
            t, i, count = cuda.threadIdx.x, cuda.grid(1), len(bodies)

            # Threads past the last body stay, as they fetch their share of each tile.
            position = bodies[min(i, count - 1)][:3]
            acceleration = np.zeros(3)
            for first in range(0, count, TILE):
                tile[t] = bodies[first + t] if first + t < count else np.zeros(4)
                cuda.syncthreads()
                for other in tile:
                    offset, mass = other[:3] - position, other[3]
                    square = offset @ offset + SOFTENING**2
                    acceleration += mass / (square * math.sqrt(square)) * offset
                cuda.syncthreads()

            if i < count:
                velocities[i] += STEP * acceleration
        }
    }

    #[gpu_kernel]
    pub fn drift(velocities: &[[f32; 3]], time: f32, bodies: &mut [[f32; 4]]) {
        py! {
            i = cuda.grid(1)
            if i < len(bodies):
                bodies[i][:3] += time * velocities[i]
        }
    }
}

pub struct System {
    /// Each body's x, y, z and mass.
    pub bodies: DeviceBuffer<[f32; 4]>,
    pub velocities: DeviceBuffer<[f32; 3]>,
}

impl System {
    pub fn new(device: &Device, stars: &[Star]) -> chalco::Result<System> {
        let body = |&Star { position: [x, y, z], mass, .. }: &Star| [x, y, z, mass];
        Ok(System {
            bodies: device.upload(&Vec::from_iter(stars.iter().map(body)))?,
            velocities: device.upload(&Vec::from_iter(stars.iter().map(|star| star.velocity)))?,
        })
    }

    /// Takes leapfrog steps, whose errors in the energy don't add up.
    pub fn advance(&mut self, steps: u32) -> chalco::Result<()> {
        let System { bodies, velocities } = self;
        let device = bodies.device().clone();
        let each_body = device.grid(bodies.len().div_ceil(TILE), TILE);
        for _ in 0..steps {
            drift(each_body, velocities, STEP / 2.0, bodies)?;
            kick(each_body, bodies, velocities)?;
            drift(each_body, velocities, STEP / 2.0, bodies)?;
        }
        Ok(())
    }
}
