//! Moves bodies under each other's gravity, in units where its constant is 1.

use chalco::prelude::*;

use crate::galaxies::Star;

/// Closer than this, the pull fades, as no step would be short enough for a near miss.
pub const SOFTENING: f32 = 0.2;
pub const STEP: f32 = 0.06;
const TILE: usize = 128;

/// Each thread adds up the pull on one body. Its block fetches the others a tile at a time, so that
/// a body is read from global memory once for each block, not once for each thread.
#[gpu_kernel(TILE = [128], fastmath)]
fn kick<const TILE: usize>(
    bodies: &Array<f32, 2>,
    softening: f32,
    time: f32,
    velocities: &mut Array<f32, 2>,
) {
    py! {
        tile = cuda.shared.array((TILE, 4), float32)
        t, i, count = cuda.threadIdx.x, cuda.grid(1), len(bodies)

        # Threads past the last body stay, as they fetch their share of each tile.
        x, y, z = bodies[min(i, count - 1), :3]
        ax = ay = az = 0.0
        for first in range(0, count, TILE):
            for column in range(4):
                tile[t, column] = bodies[first + t, column] if first + t < count else 0
            cuda.syncthreads()
            for j in range(TILE):
                dx, dy, dz = tile[j, 0] - x, tile[j, 1] - y, tile[j, 2] - z
                square = dx * dx + dy * dy + dz * dz + softening * softening
                pull = tile[j, 3] / (square * math.sqrt(square))
                ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
            cuda.syncthreads()

        if i < count:
            for axis, acceleration in enumerate((ax, ay, az)):
                velocities[i, axis] += time * acceleration
    }
}

#[gpu_kernel]
fn drift(velocities: &Array<f32, 2>, time: f32, bodies: &mut Array<f32, 2>) {
    py! {
        i = cuda.grid(1)
        if i < len(bodies):
            for axis in range(3):
                bodies[i, axis] += time * velocities[i, axis]
    }
}

pub struct System {
    /// A row of x, y, z and mass for each body.
    pub bodies: DeviceBuffer<f32, 2>,
    pub velocities: DeviceBuffer<f32, 2>,
}

impl System {
    pub fn new(device: &Device, stars: &[Star]) -> chalco::Result<System> {
        let row = |&Star { position: [x, y, z], mass, .. }: &Star| [x, y, z, mass];
        let bodies: Vec<_> = stars.iter().flat_map(row).collect();
        let velocities: Vec<_> = stars.iter().flat_map(|star| star.velocity).collect();
        Ok(System {
            bodies: device.upload(&bodies)?.reshape([stars.len(), 4])?,
            velocities: device.upload(&velocities)?.reshape([stars.len(), 3])?,
        })
    }

    /// Takes leapfrog steps, whose errors in the energy don't add up.
    pub fn advance(&mut self, steps: u32) -> chalco::Result<()> {
        let System { bodies, velocities } = self;
        let (device, [count, _]) = (bodies.device().clone(), bodies.shape());
        let each_body = device.grid(count.div_ceil(TILE), TILE);
        for _ in 0..steps {
            drift(each_body, velocities, STEP / 2.0, bodies)?;
            kick::<TILE>(each_body, bodies, SOFTENING, STEP, velocities)?;
            drift(each_body, velocities, STEP / 2.0, bodies)?;
        }
        Ok(())
    }
}
