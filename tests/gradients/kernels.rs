//! One thread's control flow and memory. The first four are kinds that other systems have got wrong.

use chalco::prelude::*;

use crate::{assert_close, assert_fails, gradient_of_sum, on_each_device, without_sanitizer};

#[test]
fn a_product_over_a_loop_of_run_time_length() {
    #[gpu_kernel(differentiable)]
    fn power(count: i64, x: &[f64], y: &mut [f64]) {
        py! {
            i = cuda.grid(1)
            product = 1.0
            for _ in range(count + i, 0, -1):
                product *= x[i]
            y[i] = product
        }
    }
    let check = |device: &Device, count: i32| {
        let x = [0.9999, 1.00001, -1.0];
        let found = gradient_of_sum(device, &x, 3, |tape, x, y| {
            power(tape.threads(3), count.into(), x, y)
        })?;
        assert_close(
            &found,
            &[0, 1, 2].map(|i| f64::from(count + i) * x[i as usize].powi(count + i - 1)),
        );
        Ok(())
    };
    on_each_device(|device| [0, 1, 5].into_iter().try_for_each(|count| check(device, count)));
    // At these counts the checkpoints, which are eight iterations apart, change their radix.
    let counts = [1023, 2047, 16_383, 65_535, 98_303, 300_000];
    without_sanitizer(|device| counts.into_iter().try_for_each(|count| check(device, count)));
}

#[test]
fn an_element_that_is_multiplied_in_place() {
    #[gpu_kernel(differentiable)]
    fn multiply(x: &[f64], y: &mut [f64]) {
        py! {
            y[0] = 1
            for item in x:
                y[0] *= item
        }
    }
    on_each_device(|device| {
        let run =
            |x: &[f64]| gradient_of_sum(device, x, 1, |tape, x, y| multiply(tape.threads(1), x, y));
        assert_eq!(run(&[2.0, 3.0, 5.0])?, [15.0, 10.0, 6.0]);
        assert_eq!(run(&[2.0, 0.0, 5.0])?, [0.0, 10.0, 0.0]);
        Ok(())
    });
}

#[test]
fn continue_and_break() {
    #[gpu_kernel(differentiable)]
    fn horner(x: &[f64], y: &mut [f64]) {
        py! {
            total = 0.0
            for item in x:
                if item < 0:
                    continue
                if item > 100:
                    break
                total = total * item + 1
            y[0] = total
        }
    }
    on_each_device(|device| {
        let x = [7.0, -1.0, 2.0, -4.0, 3.0, 200.0, 5.0];
        let found = gradient_of_sum(device, &x, 1, |tape, x, y| horner(tape.threads(1), x, y))?;
        assert_eq!(found, [0.0, 0.0, 3.0, 0.0, 3.0, 0.0, 0.0]);
        Ok(())
    });
}

#[test]
fn elements_that_are_overwritten() {
    #[gpu_kernel(differentiable)]
    fn overwrite(x: &[f64], y: &mut [f64]) {
        py! {
            y[0] = 100 * x[0]
            y[1] = x[0] * x[1]
            y[0] = y[1] * y[1]
            y[1] = 7
            # Each of these indices wraps round to 2.
            for k in range(0, (1 << 62) + len(x), 1 << 61):
                y[uint64(k * 8 + 2)] = x[k >> 62] * 1000
        }
    }
    on_each_device(|device| {
        let found =
            gradient_of_sum(device, &[2.0, 3.0], 3, |tape, x, y| overwrite(tape.threads(1), x, y))?;
        assert_eq!(found, [36.0, 1024.0]);
        Ok(())
    });
}

#[test]
fn a_table_of_indices_that_says_where_it_changes() {
    #[gpu_kernel(differentiable)]
    fn shuffle(count: i64, x: &[f64], y: &mut [f64]) {
        py! {
            order = cuda.local.array(4, int64)
            for at in range(4):
                order[at] = 3 - at
            total = 0.0
            for step in range(count):
                for at in range(count):
                    total += (at + 1) * x[order[at % 4]]
                slot = order[step % 4]
                order[slot] = (slot + step) % 4
            y[0] = total
        }
    }
    let (mut order, mut expected) = ([3, 2, 1, 0], [0.0; 4]);
    for step in 0..7 {
        (0..7).for_each(|at| expected[order[at % 4]] += (at + 1) as f64);
        let slot = order[step % 4];
        order[slot] = (slot + step) % 4;
    }
    on_each_device(|device| {
        let found =
            gradient_of_sum(device, &[1.0; 4], 1, |tape, x, y| shuffle(tape.threads(1), 7, x, y))?;
        assert_eq!(found, expected);
        Ok(())
    });
}

#[test]
fn a_loop_that_outgrows_its_log_is_named() {
    #[gpu_kernel(differentiable(saved_values = 16))]
    fn churn(count: i64, x: &[f64], y: &mut [f64]) {
        py! {
            cells = cuda.local.array(2, float64)
            cells[0] = cells[1] = 1.0
            for step in range(count):
                cells[step % 2] *= x[0]
            y[0] = cells[0] * cells[1]
        }
    }
    let line = line!() - 5;
    on_each_device(|device| {
        let run = |count| {
            gradient_of_sum(device, &[2.0], 1, |tape, x, y| churn(tape.threads(1), count, x, y))
        };
        assert_eq!(run(16)?, [16.0 * 32768.0]);
        assert_fails(run(17), "more than 16 saved values");
        assert_fails(run(17), &format!("kernels.rs:{line}"));

        // Forward mode has no such limit, and the tape is none the worse.
        let (x, mut y, tape) =
            (device.upload(&[1.0])?, device.zeros(1)?, chalco::Tape::new(device));
        churn(tape.threads(1), 17, &x, &mut y)?;
        assert!(tape.backward(&y).is_err());
        assert_eq!(tape.forward(&x, &x)?.of(&y)?.get(0)?, 17.0);
        Ok(())
    });
}

#[test]
fn kinks_and_branches_that_are_not_taken() {
    #[gpu_kernel(differentiable)]
    fn kinks(x: &[f64], y: &mut [f64]) {
        py! {
            root = math.sqrt(x[4])
            y[0] = abs(x[0]) + max(x[1], x[2]) + np.linalg.norm(np.array([x[3], x[3]]))
            y[1] = (1 / root if root > 0 else 0) + math.sqrt(max(x[5], 0)) + x[6] ** x[7]
        }
    }
    on_each_device(|device| {
        let x = [0.0, 1.0, 1.0, 0.0, 0.0, -1.0, 0.0, 2.0];
        let found = gradient_of_sum(device, &x, 2, |tape, x, y| kinks(tape.threads(1), x, y))?;
        assert_eq!(found, [0.0, 0.5, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0]);
        Ok(())
    });
}

#[test]
fn a_singular_matrix_and_an_overflow_have_slopes() {
    #[gpu_kernel(differentiable, fastmath)]
    fn edges(x: &[f64], y: &mut [f64]) {
        py! {
            y[0] = np.linalg.det(np.array([[x[0], x[1], 0, 0], [2, 4, 0, 0], [0, 0, 3, 1], [0, 0, 1, 2]]))
            y[1] = 1 / (1 + math.exp(-x[2])) + float32(x[3]) ** float32(x[0])
            y[1] += 10 * cuda.libdevice.fast_powf(x[3], x[0])
        }
    }
    on_each_device(|device| {
        let found = gradient_of_sum(device, &[1.0, 2.0, -1000.0, 0.0], 2, |tape, x, y| {
            edges(tape.threads(1), x, y)
        })?;
        assert_eq!(found, [20.0, -10.0, 0.0, 11.0]);
        Ok(())
    });
}

#[test]
fn a_complex_number_to_a_negative_power() {
    #[gpu_kernel(differentiable)]
    fn invert(x: &[f64], y: &mut [f64]) {
        py! { y[0] = (complex(x[0], x[1]) ** -2).real }
    }
    on_each_device(|device| {
        // The derivative is -2 / (1 + i)^3, or (1 + i) / 2.
        let found =
            gradient_of_sum(device, &[1.0, 1.0], 1, |tape, x, y| invert(tape.threads(1), x, y))?;
        assert_close(&found, &[0.5, -0.5]);
        Ok(())
    });
}

#[gpu_module]
mod rounding {
    use chalco::prelude::*;

    /// Rounds, but passes gradients through as if it multiplied.
    #[gpu_fn(derivative = slopes)]
    fn rounded_product(a: f64, b: f64) -> f64 {
        py! { return math.floor(a * b) }
    }

    #[gpu_fn]
    fn slopes(a: f64, b: f64) -> (f64, f64) {
        py! {
            assert a != 7, "no slope here"
            return b, a
        }
    }

    #[gpu_kernel(differentiable)]
    pub fn apply(x: &[f64], y: &mut [f64]) {
        py! { y[0] = rounded_product(x[0], x[1]) * cuda.stop_gradient(x[0]) }
    }

    #[gpu_fn(derivative = optional_slopes)]
    fn rounded(by: Option<f64>, a: f64) -> f64 {
        py! { return math.floor(a if by is None else a * by) }
    }

    #[gpu_fn]
    fn optional_slopes(by: Option<f64>, a: f64) -> (f64, f64) {
        py! { return a, 1 if by is None else by }
    }

    #[gpu_kernel(differentiable)]
    pub fn in_other_forms(by: (Option<f64>, [f64; 2]), x: &[f64], y: &mut [f64]) {
        py! {
            y[0] = rounded(None, x[0]) + rounded(by[0], x[1])
            y[0] += cuda.with_derivative(lambda it: 0.0, lambda it: 5, by[0])
            pair = cuda.local.array(2, float64)
            pair[:] = x[0]
            y[0] = cuda.ldcg(y, 0) * cuda.stop_gradient(pair)[1] * by[1][1]
        }
    }
}

#[test]
fn a_helper_can_have_its_own_derivative() {
    on_each_device(|device| {
        let found = gradient_of_sum(device, &[2.0, 3.25], 1, |tape, x, y| {
            rounding::apply(tape.threads(1), x, y)
        })?;
        assert_eq!(found, [6.5, 4.0]);

        // The launch doesn't run the derivative, so its faults come later.
        let (x, mut y, tape) =
            (device.upload(&[7.0, 1.0])?, device.zeros(1)?, chalco::Tape::new(device));
        rounding::apply(tape.threads(1), &x, &mut y)?;
        assert_eq!(y.get(0)?, 49.0);
        assert_fails(tape.backward(&y), "no slope here");
        assert_fails(tape.forward(&x, &x), "no slope here");
        Ok(())
    });
}

#[test]
fn options_tuples_views_and_coherent_loads_have_derivatives() {
    on_each_device(|device| {
        for (first, of_x, of_by) in
            [(None, [6.0, 6.0], [0.0, 10.0]), (Some(4.0), [6.0, 24.0], [49.5, 30.0])]
        {
            let (x, mut y, tape) =
                (device.upload(&[2.0, 3.25])?, device.zeros(1)?, chalco::Tape::new(device));
            rounding::in_other_forms(tape.threads(1), (first, [0.0, 3.0]), &x, &mut y)?;
            let gradients = tape.backward(&y)?;
            let of = |name| gradients.of_scalar("in_other_forms", name);
            assert_eq!(gradients.of(&x)?.to_vec()?, of_x);
            assert_eq!([of("by[0]")?, of("by[1][1]")?], of_by);
        }
        Ok(())
    });
}
