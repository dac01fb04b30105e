//! Kernels in a crate of edition 2021 that renames chalco and forbids all that it can.

#![forbid(unsafe_code, missing_docs, missing_debug_implementations, missing_copy_implementations)]
#![deny(warnings, rust_2018_idioms, unreachable_pub, unused_qualifications, unused_results)]
#![deny(clippy::pedantic, clippy::nursery, clippy::undocumented_unsafe_blocks)]

use copper::{gpu_kernel, Array, Complex};

/// Reverses each row, and adds `STEP` and the real part of `z`.
#[gpu_kernel(T = [f32, f64], WIDTH = [2])]
pub fn reverse<T: Copy, const WIDTH: usize>(z: Complex<T>, rows: &mut Array<T, 2>) {
    py! {
        ## A comment that edition 2024 reserves.
        from steps import STEP

        value = rows[cuda.blockIdx.x, WIDTH - 1 - cuda.threadIdx.x]
        cuda.syncthreads()
        rows[cuda.blockIdx.x, cuda.threadIdx.x] = value + STEP + z.real
    }
}

/// Has more and shorter names than clippy likes.
#[gpu_kernel]
pub fn sum(a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, total: &mut [u64]) {
    py! { total[0] = a + b + c + d + e + f + g }
}

/// Widens to `f64` by Numba's rules, so the build fails unless that is warned of.
#[gpu_kernel(file = "steps.py")]
#[expect(deprecated)]
pub fn tenth(x: &mut [f32]);

/// Has a range around each call.
#[copper::annotate(color = copper::profile::Color::RED, payload = count)]
#[must_use]
pub fn padded(count: usize) -> usize {
    const WARP: usize = 32;
    count.next_multiple_of(WARP)
}

#[cfg(test)]
mod tests {
    use copper::prelude::*;

    #[test]
    fn the_kernels_run() -> copper::Result<()> {
        let device = Device::cpu();
        let mut rows = device.upload(&[1.0, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
        super::reverse::<f64, 2>(device.grid(2, 2), Complex::new(0.5, 9.0), &mut rows)?;
        assert_eq!(rows.to_vec()?, [12.5, 11.5, 14.5, 13.5]);

        assert_eq!(super::padded(33), 64);
        let mut total = device.upload(&[0])?;
        super::sum(device.grid(1, 1), 1, 2, 3, 4, 5, 6, 255, &mut total)?;
        assert_eq!(total.to_vec()?, [276]);
        Ok(())
    }

    #[test]
    fn cargo_watches_what_the_kernels_depend_on() -> std::io::Result<()> {
        let dependencies = std::fs::read_to_string(std::env::current_exe()?.with_extension("d"))?;
        assert!(dependencies.contains("steps.py"));
        assert!(dependencies.contains("env-dep:CHALCO_TEST_MIRROR"));
        Ok(())
    }
}
