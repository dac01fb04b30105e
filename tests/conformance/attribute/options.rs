//! What each option changes.

use chalco::Result;
use chalco::prelude::*;

use super::run_on;

#[test]
fn consts_of_every_kind() -> Result<()> {
    #[gpu_kernel(consts(
        LOW = -0x10,
        physics.c = -2.5e3,
        ON = true,
        MODE = "edge",
        SHAPE = (2, (3,), [4, (5)]),
        BYTE = u8,
        AREA = py("6 * 7"),
    ))]
    fn read(x: &mut [f64]) {
        py! {
            import physics
            x[0], x[1], x[2], x[3] = LOW, physics.c, ON, MODE == "edge"
            x[4], x[5], x[6] = SHAPE[0] + SHAPE[1][0] * SHAPE[2][1], BYTE(257), AREA
        }
    }
    assert_eq!(run_on(&[0.0; 7], read)?, [-16.0, -2500.0, 1.0, 1.0, 17.0, 1.0, 42.0]);
    Ok(())
}

#[test]
fn consts_reach_imported_files() -> Result<()> {
    #[gpu_kernel(file = "conformance/attribute/kernels.py", consts(STEP = 10))]
    fn advance(x: &mut [i32]);
    assert_eq!(run_on(&[1], advance)?, [11]);
    Ok(())
}

#[test]
fn same_runs_a_kernel_in_place() -> Result<()> {
    #[gpu_kernel(file = "conformance/attribute/kernels.py", same(out = x))]
    fn add(x: &mut [i32], y: &[i32]);
    assert_eq!(run_on(&[1, 2], |at, x| add(at, x, &at.device().upload(&[10, 20])?))?, [11, 22]);
    Ok(())
}

#[test]
fn promotion_decides_whether_a_literal_widens() -> Result<()> {
    #[gpu_kernel(promotion = "weak")]
    fn weak(a: f32, x: &mut [f64]) {
        py! { x[0] = a * 0.1 }
    }
    #[gpu_kernel(promotion = "numba")]
    fn numba(a: f32, x: &mut [f64]) {
        py! { x[0] = a * 0.1 }
    }
    assert_eq!(run_on(&[0.0], |at, x| weak(at, 3.0, x))?, [f64::from(3.0 * 0.1f32)]);
    assert_eq!(run_on(&[0.0], |at, x| numba(at, 3.0, x))?, [3.0 * 0.1]);
    Ok(())
}

#[test]
fn fma_can_be_turned_off() -> Result<()> {
    #[gpu_kernel]
    fn fused(x: &mut [f64]) {
        py! { x[0] = x[0] * 10.0 - 1.0 }
    }
    #[gpu_kernel(fma = false)]
    fn apart(x: &mut [f64]) {
        py! { x[0] = x[0] * 10.0 - 1.0 }
    }
    assert_eq!(run_on(&[0.1], fused)?, [0.1f64.mul_add(10.0, -1.0)]);
    assert_eq!(run_on(&[0.1], apart)?, [0.0]);
    Ok(())
}

#[test]
fn fastmath_uses_the_approximations() -> Result<()> {
    #[gpu_kernel(fastmath)]
    fn root(x: &mut [f32]) {
        py! { x[cuda.grid(1)] = math.sqrt(x[cuda.grid(1)]) }
    }
    assert!(root::PTX.contains("sqrt.approx"));
    assert_eq!(run_on(&[0.0, 1.0], root)?, [0.0, 1.0]);
    Ok(())
}

#[test]
fn unchecked_leaves_out_the_checks() -> Result<()> {
    #[gpu_kernel(unchecked)]
    unsafe fn follow(x: &mut [u32]) {
        py! { x[0] = x[x[0]] }
    }
    assert!(!follow::CUDA.contains("report_fault"));
    // SAFETY: The one thread reads elements 0 and 1 of two.
    assert_eq!(run_on(&[1, 7], |at, x| unsafe { follow(at.device().grid(1, 1), x) })?, [7, 7]);
    Ok(())
}

#[test]
fn bounds_limit_a_block_on_every_device() {
    #[gpu_kernel(launch_bounds = (96, 2), max_registers = 40)]
    fn bounded(x: &mut [u32]) {
        py! { cuda.atomic.max(x, 0, cuda.blockDim.x) }
    }
    #[gpu_kernel(max_registers = 200)]
    fn hungry(x: &mut [u32]) {
        py! { x[0] = 1 }
    }
    assert!(bounded::PTX.contains(".maxntid 96\n.minnctapersm 2\n.maxnreg 40\n"));
    assert!(hungry::PTX.contains(".maxntid 256\n.maxnreg 200\n"));
    crate::harness::on_each_device(|device| {
        let mut x = device.zeros(1)?;
        bounded(device.threads(1000), &mut x)?;
        assert_eq!(x.get(0)?, 64);
        bounded(device.grid(1, 96), &mut x)?;
        assert_eq!(x.get(0)?, 96);
        hungry(device.threads(1), &mut x)?;
        let error = bounded(device.grid(1, [10, 10]), &mut x).unwrap_err().to_string();
        assert!(
            error.contains("100 threads, and the limit is 96, which the kernel sets"),
            "{error}"
        );
        let error = hungry(device.grid(1, 257), &mut x).unwrap_err().to_string();
        assert!(error.contains("limit is 256") && error.contains("`max_registers`"), "{error}");
        Ok(())
    });
}
