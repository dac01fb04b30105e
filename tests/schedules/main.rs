//! Random kernels give the same values whether the CPU splits their thread loop or runs futures.
//!
//! `FUTURES` adds a loop that may wait, which only futures can run. The kernels do what a GPU leaves
//! undefined, such as barriers that only some threads come to, so they run on the CPU alone.

use chalco::prelude::*;
use chalco::{Error, Launch, Result};

const BLOCKS: [[usize; 3]; 6] =
    [[1, 1, 1], [32, 1, 1], [70, 1, 1], [5, 7, 3], [16, 4, 1], [40, 1, 2]];

type Kernel = fn(Launch, i64, &DeviceBuffer<i64>, &mut DeviceBuffer<i64, 3>) -> Result<()>;

/// Whether the launch faults, and what it writes.
fn run(kernel: Kernel, block: [usize; 3], n: i64) -> Result<(bool, Vec<i64>)> {
    let cpu = Device::cpu();
    let x = cpu.upload(&Vec::from_iter((n..n + 1000).map(|at| at * at * 7919 % 1009)))?;
    let mut out = cpu.zeros([2, block.iter().product(), 2])?;
    kernel(cpu.grid(2, block), n, &x, &mut out)?;
    let faults = match cpu.synchronize() {
        Err(Error::Fault(fault)) if fault.exception() == "AssertionError" => true,
        other => other.map(|()| false)?,
    };
    Ok((faults, out.to_vec()?))
}

fn compare(split: Kernel, futures: Kernel) -> Result<()> {
    for (block, n) in BLOCKS.into_iter().flat_map(|block| (0..8).map(move |n| (block, n))) {
        assert_eq!(run(split, block, n)?, run(futures, block, n)?, "in {block:?} with n = {n}");
    }
    Ok(())
}

macro_rules! kernels {
    ($($name:ident)*) => {$(
        mod $name {
            use super::*;

            mod with_futures {
                use super::*;

                #[gpu_kernel(file = "schedules/kernels.py", promotion = "weak", consts(FUTURES = 1))]
                pub fn $name(n: i64, x: &[i64], out: &mut Array<i64, 3>);
            }

            #[gpu_kernel(file = "schedules/kernels.py", promotion = "weak")]
            fn $name(n: i64, x: &[i64], out: &mut Array<i64, 3>);

            #[test]
            fn both_schedulers_agree() -> Result<()> {
                compare(
                    |launch, n, x, out| $name(launch, n, x, out),
                    |launch, n, x, out| with_futures::$name(launch, n, x, out),
                )
            }
        }
    )*};
}

kernels!(k0 k1 k2 k3 k4 k5);
