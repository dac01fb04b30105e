//! The examples that define how a module and a map are written.

#![allow(clippy::float_cmp, clippy::wildcard_imports, missing_debug_implementations)]

use chalco::prelude::*;

use crate::harness::also_sanitized;

#[rustfmt::skip]
#[gpu_module]
mod sim {
    use chalco::prelude::*;

    pub type Real = f32;
    pub const CUTOFF: Real = 2.5;

    #[repr(C)]
    #[derive(Clone, Copy)]
    pub struct Params { pub dt: Real, pub gravity: [Real; 3] }

    #[gpu_fn]
    pub fn weight(r: Real) -> Real {
        py! { return max(0, 1 - r / CUTOFF) }
    }

    #[gpu_kernel]
    pub fn advance(p: Params, pos: &mut [[Real; 3]], vel: &mut [[Real; 3]]) {
        py! {
            i = cuda.grid(1)
            vel[i] += p.dt * p.gravity * weight(np.linalg.norm(pos[i]))
            pos[i] += p.dt * vel[i]
        }
    }
}

#[gpu_map]
fn relu(x: f32, bias: f32) -> f32 {
    py! { return max(x + bias, 0) }
}

#[test]
fn a_module_of_kernels() {
    also_sanitized(|device| {
        assert_eq!(sim::weight(1.25)?, 0.5);
        let mut pos = device.upload(&[[0.75, 0.0, 1.0], [3.0, 4.0, 0.0]])?;
        let mut vel = device.upload(&[[1.0, 0.0, 0.0]; 2])?;
        let params = sim::Params { dt: 0.5, gravity: [0.0, -8.0, 2.0] };
        sim::advance(device.threads(2), params, &mut pos, &mut vel)?;
        assert_eq!(vel.to_vec()?, [[1.0, -2.0, 0.5], [1.0, 0.0, 0.0]]);
        assert_eq!(pos.to_vec()?, [[1.25, -1.0, 1.25], [3.5, 4.0, 0.0]]);
        Ok(())
    });
}

#[test]
fn a_map() {
    also_sanitized(|device| {
        let table = device.upload(&[1.0, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
        let row = device.upload(&[-2.0, 1.0])?;
        let y = relu(&table, &row)?;
        assert_eq!(y.to_vec()?, [0.0, 3.0, 1.0, 5.0]);
        Ok(())
    });
}
