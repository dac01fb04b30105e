//! Threads that work together.

use chalco::prelude::*;

use crate::{assert_close, assert_fails, gradient_of_sum, on_each_device};

fn ramp(len: usize) -> Vec<f64> {
    (0..len).map(|at| 1.0 + at as f64 / 8.0).collect()
}

#[test]
fn a_tree_in_shared_memory_that_threads_leave() {
    #[gpu_kernel(differentiable)]
    fn product(x: &[f64], y: &mut [f64]) {
        py! {
            cells, t = cuda.shared.array(0, float64), cuda.threadIdx.x
            cells[t] = x[cuda.grid(1)]
            half = cuda.blockDim.x // 2
            while half > 0:
                cuda.syncthreads()
                if t >= half:
                    return
                cells[t] *= cells[t + half]
                half //= 2
            y[cuda.blockIdx.x] = cells[0]
        }
    }
    on_each_device(|device| {
        let x = ramp(128);
        let found = gradient_of_sum(device, &x, 2, |tape, x, y| {
            product(tape.grid(2, 64).shared_bytes(512), x, y)
        })?;
        let expected = x
            .chunks(64)
            .flat_map(|block| block.iter().map(|own| block.iter().product::<f64>() / own));
        assert_close(&found, &Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn block_reductions_that_every_thread_uses() {
    #[gpu_kernel(differentiable)]
    fn spread(x: &[f64], y: &mut [f64]) {
        py! {
            i = cuda.grid(1)
            if i >= len(x):
                return
            y[i] = x[i] * cuda.block.sum(x[i]) + cuda.block.max(x[i])
        }
    }
    on_each_device(|device| {
        let x = ramp(70);
        let found = gradient_of_sum(device, &x, 70, |tape, x, y| spread(tape.grid(1, 128), x, y))?;
        let mut expected = vec![2.0 * x.iter().sum::<f64>(); 70];
        expected[69] += 70.0;
        assert_close(&found, &expected);
        Ok(())
    });
}

#[test]
fn threads_that_meet_at_different_places_have_no_gradient() {
    #[gpu_kernel(differentiable)]
    fn swap(x: &[f64], y: &mut [f64]) {
        py! {
            i = cuda.grid(1)
            if i % 2 == 0:
                y[i] = cuda.shfl_xor_sync(0xffffffff, x[i], 1)
            else:
                y[i] = 2 * cuda.shfl_xor_sync(0xffffffff, x[i] * x[i], 1)
        }
    }
    crate::without_sanitizer(|device| {
        let result =
            gradient_of_sum(device, &ramp(32), 32, |tape, x, y| swap(tape.grid(1, 32), x, y));
        assert_fails(result, "wait for each other at different places");
        Ok(())
    });
}

#[test]
fn barriers_that_order_only_writes_and_threads_that_go_round_them() {
    #[gpu_kernel(differentiable)]
    fn mirror(last: i64, x: &[f64], y: &mut [f64]) {
        py! {
            t = cuda.threadIdx.x
            y[t] = x[t]
            if t <= last:
                cuda.syncthreads()
            y[3 - t] = 10 * (t + 1) * x[t]
        }
    }
    crate::without_sanitizer(|device| {
        let run = |last| {
            gradient_of_sum(device, &ramp(4), 4, |tape, x, y| mirror(tape.grid(1, 4), last, x, y))
        };
        assert_eq!(run(3)?, [10.0, 20.0, 30.0, 40.0]);
        assert_fails(run(2), "goes round a barrier");
        Ok(())
    });
}

#[test]
fn gathers_scatters_and_stores_of_one_value_by_all() {
    #[gpu_kernel(differentiable)]
    fn scatter(x: &[f64], y: &mut [f64]) {
        py! {
            i = cuda.grid(1)
            cuda.atomic.add(y, i % 2, x[i % 3] * x[3])
            y[2] = 5 * x[0]
        }
    }
    // The sanitizer takes those stores for a race.
    crate::without_sanitizer(|device| {
        let found = gradient_of_sum(device, &[1.0, 2.0, 3.0, 4.0], 3, |tape, x, y| {
            scatter(tape.threads(3000), x, y)
        })?;
        assert_eq!(found, [4005.0, 4000.0, 4000.0, 6000.0]);
        Ok(())
    });
}
