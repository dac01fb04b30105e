//! What the tape keeps, and what it refuses.

use chalco::interop::dlpack::Tensor;
use chalco::prelude::*;
use chalco::{ForeignBuffer, Tape};

use crate::{assert_close, assert_fails, on_each_device, without_sanitizer};

#[gpu_kernel(differentiable)]
fn scale(by: &Array<f64, 1>, x: &mut Array<f64, 1>) {
    py! {
        i = cuda.grid(1)
        assert by[i] < 1e9
        x[i] *= by[i]
    }
}

#[gpu_kernel(differentiable)]
fn diffuse(rate: f64, old: &[f64], new: &mut [f64]) {
    py! {
        i = cuda.grid(1)
        new[i] = old[i] + rate * (old[i - 1] - old[i]) * old[(i + 1) % len(old)]
    }
}

#[test]
fn buffers_may_be_overwritten_or_dropped() {
    on_each_device(|device| {
        let (mut by, mut x, tape) =
            (device.upload(&[2.0])?, device.upload(&[5.0])?, Tape::new(device));
        scale(tape.threads(1), &by, &mut x)?;
        scale(tape.threads(1), &device.upload(&[7.0])?, &mut x)?;
        scale(tape.threads(1), &by, &mut x)?;
        by.fill(-1.0)?;
        for _ in 0..2 {
            let gradients = tape.backward(&x)?;
            assert_eq!([gradients.of(&by)?.get(0)?, gradients.of(&x)?.get(0)?], [140.0, 28.0]);
        }
        assert_eq!(x.get(0)?, 140.0);
        Ok(())
    });
}

#[test]
fn views_copies_and_fills() {
    on_each_device(|device| {
        for steps in [usize::MAX, 1, 2, 3] {
            let tape = if steps == usize::MAX {
                Tape::new(device)
            } else {
                Tape::new(device).checkpoint_every(steps)?
            };
            let mut table =
                device.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])?.reshape([4, 2])?;
            let mut out = device.zeros(3)?;
            let (left, right) = table.slice_mut(..3)?.transpose().split(0, 1)?;
            scale(tape.threads(3), &left.row(0)?.slice_axis(0, .., -1)?, &mut right.row(0)?)?;
            // The table is now [[1, 10], [3, 12], [5, 6], [7, 8]].
            tape.copy(&mut out, &table.slice(..3)?.transpose().row(1)?)?;
            tape.fill(&mut out.slice_mut(1..2)?, 9.0)?;
            tape.copy(&mut table.row_mut(2)?.slice(..1)?, &[2.0])?;
            scale(tape.threads(3), &table.slice(..3)?.transpose().row(0)?, &mut out)?;
            assert_eq!(out.to_vec()?, [10.0, 27.0, 12.0]);

            let gradients = tape.backward_from(&out, &device.upload(&[1.0, 10.0, 100.0])?)?;
            assert_eq!(
                gradients.of(&table)?.to_vec()?,
                [1210.0, 5.0, 90.0, 0.0, 2.0, 200.0, 0.0, 0.0]
            );
            assert_eq!(gradients.of(&out)?.to_vec()?, [0.0; 3]);
            let direction = device.upload(&[1.0; 8])?.reshape([4, 2])?;
            assert_eq!(tape.forward(&table, &direction)?.of(&out)?.to_vec()?, [17.0, 9.0, 14.0]);
        }
        Ok(())
    });
}

/// The gradients for the start, and then for the rate.
fn simulate(tape: Tape, cells: usize, steps: usize) -> chalco::Result<Vec<f64>> {
    let start = Vec::from_iter((0..cells).map(|at| (at as f64).sin().abs()));
    let (mut old, mut new) = (tape.device().upload(&start)?, tape.device().zeros(cells)?);
    for _ in 0..steps / 2 {
        diffuse(tape.threads(cells), 0.01, &old, &mut new)?;
        diffuse(tape.threads(cells), 0.01, &new, &mut old)?;
    }
    let gradients = tape.backward(&old.slice(..1)?)?;
    Ok([gradients.of(&old)?.to_vec()?, vec![gradients.of_scalar("diffuse", "rate")?]].concat())
}

#[test]
fn checkpoints_change_no_gradient() {
    without_sanitizer(|device| {
        let plain = simulate(Tape::new(device), 50, 100)?;
        assert!(plain[0] > 0.0 && plain[50] != 0.0);
        for steps in [1, 7, 1000] {
            assert_close(&simulate(Tape::new(device).checkpoint_every(steps)?, 50, 100)?, &plain);
        }
        Ok(())
    });
}

#[test]
fn a_change_off_the_tape_is_an_error_unless_the_array_is_frozen() {
    on_each_device(|device| {
        let (mut by, mut x, tape) = (device.managed(1)?, device.upload(&[5.0])?, Tape::new(device));
        by.fill(2.0)?;
        scale(tape.threads(1), &by, &mut x)?;
        by.as_mut_slice()?[0] = 3.0;
        assert_fails(
            scale(tape.threads(1), &by, &mut x),
            "argument 'by' of kernel 'scale' was changed off the tape",
        );
        tape.freeze(&by)?;
        scale(tape.threads(1), &by, &mut x)?;
        let gradients = tape.backward(&x)?;
        assert_eq!(gradients.of(&x)?.get(0)?, 6.0);
        assert_fails(gradients.of(&by), "is frozen");
        assert_fails(tape.fill(&mut by, 1.0), "was changed off the tape");

        scale(device.threads(1), &by, &mut x)?;
        assert_fails(
            scale(tape.threads(1), &by, &mut x),
            "argument 'x' of kernel 'scale' was changed off the tape",
        );
        assert_fails(tape.backward(&x), "the output was changed off the tape");
        Ok(())
    });
}

#[test]
fn a_buffer_that_comes_back_from_another_library_is_no_new_input() {
    without_sanitizer(|device| {
        let (by, mut x, tape) = (device.upload(&[2.0])?, device.upload(&[5.0])?, Tape::new(device));
        scale(tape.threads(1), &by, &mut x)?;
        let mut same: ForeignBuffer<f64> = Tensor::export(x)?.import(device)?;
        assert_fails(scale(tape.threads(1), &by, &mut same), "has met as another buffer");
        Ok(())
    });
}

#[test]
fn a_tape_does_not_keep_a_foreign_buffer_from_its_owner() {
    without_sanitizer(|device| {
        let by: ForeignBuffer<f64> = Tensor::export(device.upload(&[2.0])?)?.import(device)?;
        let (mut x, tape) = (device.upload(&[5.0])?, Tape::new(device));
        scale(tape.threads(1), &by, &mut x)?;
        by.into_owner::<Tensor>()?;
        assert_eq!(tape.backward(&x)?.of(&x)?.get(0)?, 2.0);
        Ok(())
    });
}

#[test]
fn a_fault_leaves_no_gradient_even_if_it_was_taken() {
    on_each_device(|device| {
        let (by, mut x, tape) =
            (device.upload(&[1e10])?, device.upload(&[5.0])?, Tape::new(device));
        assert_fails(scale(tape.threads(1), &by, &mut x).and_then(|()| x.get(0)), "AssertionError");
        assert!(tape.backward(&x).is_err() && tape.forward(&by, &by).is_err());
        Ok(())
    });
}

#[test]
fn what_a_tape_cannot_follow_is_refused() {
    #[gpu_kernel]
    fn plain(x: &mut [f64]) {
        py! { x[0] = 0 }
    }
    #[gpu_kernel(differentiable)]
    fn count(x: &mut [u64]) {
        py! { x[0] += 1 }
    }
    without_sanitizer(|device| {
        let (by, mut x, tape) =
            (device.upload(&[2.0; 2])?, device.upload(&[5.0; 2])?, Tape::new(device));
        assert_fails(tape.backward(&x.slice(..1)?), "the tape has not met the output");
        scale(tape.threads(2), &by, &mut x)?;
        assert_fails(plain(tape.threads(1), &mut x), "kernel 'plain' is not `differentiable`");
        assert_fails(count(tape.threads(1), &mut x.view_mut().reinterpret()?), "with another type");
        let mut graph = device.capture(|| plain(device.threads(1), &mut x))?;
        assert_fails(graph.replay_on(tape.stream()?, &mut x), "a graph has no derivative");
        assert_fails(tape.backward(&x), "an output of 1 element, not 2");
        assert_fails(
            tape.backward_from(&x, &by.slice(..1)?),
            "the output has shape [2], but its seed has [1]",
        );

        let gradients = tape.backward_from(&x, &by)?;
        assert_eq!((x.to_vec()?, gradients.of(&by)?.to_vec()?), (vec![10.0; 2], vec![10.0; 2]));
        assert_fails(gradients.of(&by.try_clone()?), "the tape has not met this array");
        Ok(())
    });
}
