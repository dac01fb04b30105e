//! Sums and means on a tape.

use chalco::Tape;
use chalco::prelude::*;
use chalco_kernels::{max, mean_axis, sum_axis, sum_into};

use crate::harness::{assert_refused, on_each_device};

#[test]
fn each_element_gets_the_weight_of_its_sum() {
    on_each_device(|device, _| {
        let (rows, columns) = (4096, 3);
        let (x, tape) = (device.zeros::<f64>([rows, columns])?, Tape::new(device));
        let (sums, means) = (sum_axis(&tape, &x, 0)?, mean_axis(&tape, &x.transpose(), 1)?);
        let weights = device.upload(&[1.0, 2.0, 3.0])?;
        let of_sums = tape.backward_from(&sums, &weights.view().reshape([1, columns])?)?.of(&x)?;
        assert_eq!(of_sums.to_vec()?, [1.0, 2.0, 3.0].repeat(rows));
        let of_means =
            tape.backward_from(&means, &weights.view().reshape([columns, 1])?)?.of(&x)?;
        assert_eq!(of_means.to_vec()?, [1.0, 2.0, 3.0].map(|it| it / rows as f64).repeat(rows));

        // Integers go along, with no derivative.
        let (mut total, mut count) = (device.zeros(1)?, device.zeros(1)?);
        sum_into(&tape, &x.slice(1..)?, &mut total)?;
        sum_into(&tape, &device.upload(&[2u32, 3])?, &mut count)?;
        let of_total = tape.backward(&total)?.of(&x)?.to_vec()?;
        assert_eq!(of_total, [vec![0.0; columns], vec![1.0; (rows - 1) * columns]].concat());
        assert_eq!(count.to_vec()?, [5]);
        assert_eq!(tape.forward(&x, &of_sums)?.of(&total)?.get(0)?, 6.0 * (rows - 1) as f64);
        assert_refused(max(&tape, &x), "is not `differentiable`");
        Ok(())
    });
}
