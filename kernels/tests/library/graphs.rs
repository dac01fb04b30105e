//! Routines keep no state on the host, so a graph can replay them on new values.

use chalco::prelude::*;
use chalco_kernels::{Order, inclusive_scan, sort, sum_into};
use fastrand::Rng;

use crate::harness::on_each_device;

#[test]
fn a_pipeline_of_routines_can_be_replayed() {
    const LEN: usize = 10_000;
    on_each_device(|device, resources| {
        let (mut keys, mut running) = (device.zeros::<u32>(LEN)?, device.zeros(LEN)?);
        let mut total = device.zeros(1)?;
        let mut graph = device.capture(|| {
            sort(resources, Order::Ascending, &mut keys)?;
            inclusive_scan(resources, &keys, &mut running)?;
            sum_into(resources, &keys, &mut total)
        })?;
        for seed in 0..2 {
            let mut rng = Rng::with_seed(seed);
            let mut expected = Vec::from_iter((0..LEN).map(|_| rng.u32(..100_000)));
            keys.copy_from(&expected)?;
            graph.replay((&mut keys, &mut running, &mut total))?;
            expected.sort_unstable();
            (1..LEN).for_each(|i| expected[i] += expected[i - 1]);
            assert_eq!(total.get(0)?, expected[LEN - 1]);
            assert_eq!(running.to_vec()?, expected);
        }
        Ok(())
    });
}
