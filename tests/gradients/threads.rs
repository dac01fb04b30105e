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
            y[i] += cuda.block.sum(x[i] * x[0])
        }
    }
    on_each_device(|device| {
        let x = ramp(70);
        let found = gradient_of_sum(device, &x, 70, |tape, x, y| spread(tape.grid(1, 128), x, y))?;
        let total = x.iter().sum::<f64>();
        let mut expected = vec![2.0 * total + 70.0 * x[0]; 70];
        expected[0] += 70.0 * total;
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

#[test]
fn a_tiled_product_saves_what_it_stores_and_not_what_it_loads() {
    #[gpu_kernel(differentiable(saved_values = 64))]
    fn rectified_square(x: &[f64], y: &mut [f64]) {
        py! {
            rows, columns = cuda.shared.array((4, 16), float64), cuda.shared.array(0, float64)
            across, down, depth = cuda.threadIdx.x, cuda.threadIdx.y, len(x) // 4
            total = 0.0
            for start in range(0, depth, 16):
                for k in range(across, 16, 4):
                    rows[down, k] = x[down * depth + start + k]
                    columns[4 * k + down] = x[down * depth + start + k]
                cuda.syncthreads()
                for k in range(16):
                    total += rows[down, k] * columns[4 * k + across]
                cuda.syncthreads()
            y[4 * down + across] = total if total > 0 else 0
        }
    }
    on_each_device(|device| {
        // Each thread loads 192 floats. The last row's products with the others are negative.
        let depth = 96;
        let signed = |(at, it): (usize, f64)| if at < 3 * depth { it } else { -it };
        let x = Vec::from_iter(ramp(4 * depth).into_iter().enumerate().map(signed));
        let found = gradient_of_sum(device, &x, 16, |tape, x, y| {
            rectified_square(tape.grid(1, [4, 4]).shared_bytes(512), x, y)
        })?;
        let expected = (0..x.len()).map(|at| match at / depth {
            3 => 2.0 * x[at],
            _ => 2.0 * x[at % depth..].iter().step_by(depth).take(3).sum::<f64>(),
        });
        assert_close(&found, &Vec::from_iter(expected));
        Ok(())
    });
}
