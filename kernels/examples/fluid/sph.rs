//! Smoothed particle hydrodynamics: a fluid as particles that push on their neighbours.
//!
//! The unit of length is a particle's reach, and the fluid's density at rest is 1. The tank is divided
//! into cells of that size. Particles are kept sorted by cell, so those of a row of cells are adjacent.

pub use self::kernels::*;

#[chalco::gpu_module]
mod kernels {
    use chalco::prelude::*;

    pub type Vector = [f32; 2];

    /// Between particles at rest.
    pub const SPACING: f32 = 0.4;
    pub const MASS: f32 = SPACING * SPACING;
    /// Far above the flow's speed, so that the density changes by only a few per cent.
    pub const SOUND_SPEED: f32 = 10.0;
    pub const STEP: f32 = 0.2 / SOUND_SPEED;
    const VISCOSITY: f32 = 0.03 * SOUND_SPEED;
    const WALL_STIFFNESS: f32 = 4.0 * SOUND_SPEED * SOUND_SPEED;

    #[repr(C)]
    #[derive(Clone, Copy, Debug)]
    pub struct Particle {
        pub position: Vector,
        pub velocity: Vector,
        pub colour: [f32; 3],
    }

    #[repr(C)]
    #[derive(Clone, Copy)]
    pub struct Tank {
        /// Its width and its height, in cells.
        pub size: [i32; 2],
        pub gravity: Vector,
    }

    /// Wendland's kernel: a particle's share in the fluid at this offset. Its integral is 1.
    #[gpu_fn]
    pub fn weight(offset: Vector) -> f32 {
        py! {
            r = np.linalg.norm(offset)
            return 7 / math.pi * max(1 - r, 0) ** 4 * (1 + 4 * r)
        }
    }

    #[gpu_fn]
    pub fn weight_gradient(offset: Vector) -> Vector {
        py! { return -140 / math.pi * max(1 - np.linalg.norm(offset), 0) ** 3 * offset }
    }

    /// The pressure over the square of the density. Water doesn't pull, so it is never negative.
    #[gpu_fn]
    fn stress(density: f32) -> f32 {
        py! { return SOUND_SPEED**2 * max(density - 1, 0) / density**2 }
    }

    /// The column and the row. What has sunk into a wall counts as being in the nearest cell.
    #[gpu_fn]
    fn cell(tank: Tank, position: Vector) -> [i32; 2] {
        py! { return np.clip(int32(position), 0, tank.size - 1) }
    }

    /// Cells are numbered row by row.
    #[gpu_fn]
    fn cell_number(tank: Tank, position: Vector) -> usize {
        py! { return cell(tank, position) @ (1, tank.size[0]) }
    }

    /// Where the particles of the nine cells around `position` are: a first and an end for each row.
    #[gpu_fn]
    fn neighbours(tank: Tank, starts: &[i32], position: Vector) -> [[i32; 2]; 3] {
        py! {
            (x, y), (width, height) = cell(tank, position), tank.size
            spans = np.zeros((3, 2), int32)
            for k in range(3):
                if 0 <= y + k - 1 < height:
                    row = starts[(y + k - 1) * width:]
                    spans[k] = row[max(x - 1, 0)], row[min(x + 2, width)]
            return spans
        }
    }

    /// Counts each cell's particles, and gives each a rank among them.
    #[gpu_kernel]
    pub fn count(tank: Tank, particles: &[Particle], counts: &mut [i32], ranks: &mut [i32]) {
        py! {
            i = cuda.grid(1)
            ranks[i] = cuda.atomic.add(counts, cell_number(tank, particles[i].position), 1)
        }
    }

    #[gpu_kernel]
    pub fn place(
        tank: Tank,
        starts: &[i32],
        particles: &[Particle],
        ranks: &[i32],
        sorted: &mut [Particle],
    ) {
        py! {
            i = cuda.grid(1)
            sorted[starts[cell_number(tank, particles[i].position)] + ranks[i]] = particles[i]
        }
    }

    #[gpu_kernel]
    pub fn find_densities(
        tank: Tank,
        starts: &[i32],
        particles: &[Particle],
        densities: &mut [f32],
    ) {
        py! {
            i = cuda.grid(1)
            here, density = particles[i].position, 0.0
            for first, end in neighbours(tank, starts, here):
                for other in particles[first:end]:
                    density += MASS * weight(here - other.position)
            densities[i] = density
        }
    }

    #[gpu_kernel]
    pub fn advance(
        tank: Tank,
        starts: &[i32],
        particles: &[Particle],
        densities: &[f32],
        next: &mut [Particle],
    ) {
        py! {
            i = cuda.grid(1)
            me = particles[i].copy()
            sunk = me.position - np.clip(me.position, 0, float32(tank.size))
            acceleration = tank.gravity - WALL_STIFFNESS * sunk

            for first, end in neighbours(tank, starts, me.position):
                for j in range(first, end):
                    offset = me.position - particles[j].position
                    closing = max((particles[j].velocity - me.velocity) @ offset, 0)
                    push = stress(densities[i]) + stress(densities[j])
                    drag = VISCOSITY * closing / (offset @ offset + 0.01)
                    acceleration -= MASS * (push + drag) * weight_gradient(offset)

            me.velocity += STEP * acceleration
            me.position += STEP * me.velocity
            next[i] = me
        }
    }

    /// Gives each pixel the mean colour of the particles near it. Fast water turns white.
    #[gpu_kernel]
    pub fn paint(tank: Tank, starts: &[i32], particles: &[Particle], drawing: &mut Array<u8, 3>) {
        py! {
            x, y = cuda.grid(2)
            height, width, _ = drawing.shape
            here = float32((x + 0.5, height - y - 0.5)) / (width, height) * tank.size

            density, colour = 1e-6, np.zeros(3)
            for first, end in neighbours(tank, starts, here):
                for other in particles[first:end]:
                    share = MASS * weight(here - other.position)
                    foam = min(other.velocity @ other.velocity / 6, 1)
                    density += share
                    colour += share * (other.colour + foam * (1 - other.colour))

            cover = np.clip(8 * density - 1, 0, 1)
            air = float32((0.06, 0.07, 0.1))
            drawing[y, x] = np.rint(255 * (air + cover * (colour / density - air)))
        }
    }
}
