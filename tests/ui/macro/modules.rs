use chalco::prelude::*;

#[gpu_module]
mod names {
    use chalco::prelude::*;

    const fn cube(x: f32) -> f32 {
        x * x * x
    }

    const CUTOFF: f32 = 2.5;
    const VOLUME: f32 = cube(CUTOFF);

    #[gpu_kernel]
    fn unseen(x: &mut [f32]) {
        py! {
            x[0] = VOLUME
            x[1] = cube(2)
            x[2] = CUTOF
        }
    }
}

#[gpu_module]
mod helpers {
    use chalco::prelude::*;

    #[gpu_fn]
    fn broken(x: f32) -> f32 {
        py! { return x.length }
    }

    #[gpu_fn]
    fn silent(x: f32) -> f32 {
        py! { x + 1 }
    }

    #[gpu_fn(grid = "1")]
    fn first(x: &[f32]) -> &[f32] {
        py! { return x }
    }

    #[gpu_fn]
    fn clear(x: &mut [f32]) {
        py! { x[0] = 0 }
    }

    #[gpu_kernel]
    fn caller(x: &mut [f32], n: &mut [i32]) {
        py! {
            x[0] = broken(1)
            clear(n)
        }
    }
}

#[gpu_module]
mod types {
    use chalco::prelude::*;

    #[derive(Clone, Copy)]
    struct Loose {
        x: f32,
    }

    #[derive(Clone, Copy)]
    enum Die {
        One = 1,
    }

    #[gpu_kernel]
    fn unfit(loose: Loose, dice: &[Die], deep: [[[f32; 2]; 2]; 2], pair: Option<(f32, f32)>) {
        py! { pass }
    }
}

#[gpu_module]
mod misread {
    use chalco::prelude::*;

    const E: f32 = super::f32::consts::E;

    #[gpu_kernel]
    fn store(x: &mut [f32]) {
        py! { x[0] = E }
    }
}

#[gpu_module(Real = [f32, bool], fastmath)]
mod options {}

#[gpu_module]
fn not_a_module() {}

#[gpu_kernel(launch_bounds = 2048, max_registers = 300)]
fn past_the_limits() {
    py! { pass }
}

#[gpu_kernel(launch_bounds = (512, 2), max_registers = 128)]
fn crowded() {
    py! { pass }
}

mod f32 {
    pub mod consts {
        pub const E: f32 = 3.0;
    }
}

fn main() {}
