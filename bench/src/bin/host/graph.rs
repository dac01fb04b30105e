//! A chain of small kernels, replayed as a graph and launched one by one.

use anyhow::{Result, ensure};
use chalco::prelude::*;
use chalco_bench::suite::saxpy;

use crate::{median, seconds};

const THREADS: usize = 256;
const KERNELS: usize = 100;
const BATCHES: usize = 201;

pub fn report() -> Result<()> {
    let device = Device::cuda(0)?;
    let (x, mut y) = (device.upload(&[1.0; THREADS])?, device.zeros(THREADS)?);
    let launch_all = |y: &mut DeviceBuffer<f32>| {
        (0..KERNELS).try_for_each(|_| saxpy(device.grid(1, THREADS), 2.0, &x, y))
    };
    let mut graph = device.capture(|| launch_all(&mut y))?;

    // For launches and then for replays: the host's part, and the whole.
    let mut times: [[Vec<f64>; 2]; 2] = Default::default();
    for _ in 0..BATCHES {
        for (replays, [host, whole]) in [false, true].into_iter().zip(&mut times) {
            let asking =
                seconds(|| if replays { graph.replay((&x, &mut y)) } else { launch_all(&mut y) })?;
            whole.push(asking + seconds(|| device.synchronize())?);
            host.push(asking);
        }
    }
    let expected = [2.0 * (2 * BATCHES * KERNELS) as f32; THREADS];
    ensure!(y.to_vec()? == expected, "saxpy's result is wrong");

    println!("{device}\n\n{KERNELS} kernels (us)   launched  replayed  speed-up");
    let [launched, replayed] = times.map(|parts| parts.map(|times| median(times) * 1e6));
    for (part, name) in ["the host's part", "until finished"].into_iter().enumerate() {
        let (launched, replayed) = (launched[part], replayed[part]);
        println!("{name:17} {launched:9.1} {replayed:9.1} {:9.2}", launched / replayed);
    }
    Ok(())
}
