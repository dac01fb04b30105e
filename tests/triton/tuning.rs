//! `tune`, `grid`, and Triton's decorators. A kernel's choices are the process's, so each test has its own.

use chalco::Error;
use chalco::prelude::*;

use crate::fault_of;
use crate::harness::{also_sanitized, on_each_device};

fn choices_on(device: &Device, tuner: &chalco::Tuner) -> Vec<(Vec<i64>, &'static str)> {
    let own = tuner.choices().into_iter().filter(|choice| choice.device == *device);
    own.map(|choice| (choice.key, choice.configuration)).collect()
}

#[test]
fn a_tuned_kernel_works_in_place_once_even_on_a_view() {
    #[gpu_kernel(BLOCK = [16, 64], tune(BLOCK), grid = "triton.cdiv(len(x), BLOCK)")]
    fn increment<const BLOCK: usize>(x: &mut Array<i32, 2>, n: i32, stride: i32) {
        py! {
            at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            tl.store(x + at * stride, tl.load(x + at * stride, mask=at < n) + 1, mask=at < n)
        }
    }
    assert_eq!(increment::tuner().configurations(), ["BLOCK=16", "BLOCK=64"]);
    on_each_device(|device| {
        let mut x = device.upload(&[5; 200])?.reshape([100, 2])?;
        for _ in 0..2 {
            increment(device, &mut x.view_mut().slice_axis(1, 1..2, 1)?, 100, 2)?;
        }
        assert_eq!(x.to_vec()?, [5, 7].repeat(100));
        let keys =
            Vec::from_iter(choices_on(device, increment::tuner()).into_iter().map(|it| it.0));
        assert_eq!(keys, [[128]]);
        Ok(())
    });
}

#[test]
fn a_pin_decides_and_a_configuration_that_faults_is_not_chosen() {
    #[gpu_kernel(BLOCK = [64, 4], tune(BLOCK), grid = "1")]
    fn mark<const BLOCK: usize>(x: &mut [i32]) {
        py! { tl.store(x + tl.arange(0, BLOCK), BLOCK) }
    }
    on_each_device(|device| {
        let mut x = device.zeros(5)?;
        mark::tuner().pin(if *device == Device::sanitizer() { "BLOCK=4" } else { "" })?;
        mark(device, &mut x)?;
        assert_eq!(x.to_vec()?, [4, 4, 4, 4, 0]);
        mark::tuner().pin("BLOCK=64")?;
        mark(device, &mut x)?;
        assert_eq!(fault_of(device.synchronize()).exception(), "IndexError");
        Ok(())
    });
    let error = mark::tuner().pin("BLOCK=6").unwrap_err().to_string();
    assert!(error.contains("they are `BLOCK=64`, `BLOCK=4`"), "{error}");
}

#[test]
fn a_thread_kernel_is_tuned_too() {
    #[gpu_kernel(EACH = [1, 4], tune(EACH), grid = "(len(x) + EACH - 1) // EACH")]
    fn double<const EACH: usize>(x: &mut [i32]) {
        py! {
            first = cuda.grid(1) * EACH
            for at in range(first, min(first + EACH, len(x))):
                x[at] *= 2
        }
    }
    on_each_device(|device| {
        let (mut x, stream) = (device.upload(&[3; 1001])?, device.stream()?);
        double(&stream, &mut x)?;
        assert_eq!(x.to_vec()?, [6; 1001]);
        assert_eq!(choices_on(device, double::tuner()).len(), 1);
        double(device, &mut device.zeros(0)?)
    });
}

#[test]
fn autotune_prunes_and_runs_its_hook_in_graphs_too() {
    #[gpu_kernel(file = "triton/tuning.py", grid = "triton.cdiv(n, BLOCK)")]
    fn add_up(x: &[i32], total: &mut [i32], n: i32);

    assert_eq!(add_up::tuner().configurations().len(), 2, "a static assertion rules one out");
    on_each_device(|device| {
        let (x, mut total) = (device.upload(&[1; 300])?, device.upload(&[9])?);
        for n in [20, 300, 300, 200] {
            add_up(device, &x, &mut total, n)?;
            assert_eq!(total.to_vec()?, [n]);
        }
        let keys = Vec::from_iter(choices_on(device, add_up::tuner()).into_iter().map(|it| it.0));
        assert_eq!(keys, [[200], [300]], "with 20 there is only one to choose from");
        assert!(matches!(add_up(device, &x, &mut total, 8), Err(Error::LaunchShape { .. })));
        assert_eq!(total.to_vec()?, [200]);

        let mut graph = device.capture(|| add_up(device, &x, &mut total, 100))?;
        (0..2).try_for_each(|_| graph.replay((&x, &mut total)))?;
        assert_eq!(total.to_vec()?, [100]);
        Ok(())
    });
}

#[test]
fn pruning_sees_all_the_configurations_at_once() {
    #[gpu_kernel(file = "triton/tuning.py", consts(SIZE = 32))]
    fn pruned_together(out: &mut [i32]);

    assert_eq!(pruned_together::tuner().configurations(), ["BLOCK=32 num_warps=4 num_stages=3"]);
}

#[test]
fn heuristics_are_worked_out_at_the_launch() {
    #[gpu_kernel(file = "triton/tuning.py", BLOCK = [4, 8])]
    fn constants(out: &mut [i32], n: i32);

    also_sanitized(|device| {
        let mut out = device.zeros(2)?;
        for (n, expected) in [(3, [4, 1]), (4, [4, 0]), (5, [8, 1]), (8, [8, 0])] {
            constants(device.programs(1), &mut out, n)?;
            assert_eq!(out.to_vec()?, expected);
        }
        let error = constants(device.programs(1), &mut out, 9).unwrap_err().to_string();
        assert!(error.contains("allow none of its configurations"), "{error}");
        Ok(())
    });
}

#[test]
fn each_kind_of_kernel_refuses_the_others_launch() {
    #[gpu_kernel]
    fn tiled(x: &mut [i32]) {
        py! { tl.store(x, 1) }
    }
    #[gpu_kernel]
    fn threaded(x: &mut [i32]) {
        py! { x[0] = 1 }
    }
    on_each_device(|device| {
        let mut x = device.zeros(1)?;
        let error = tiled(device.threads(1), &mut x).unwrap_err().to_string();
        assert!(error.contains("launch it with just `programs`"), "{error}");
        let error = threaded(device.programs(1), &mut x).unwrap_err().to_string();
        assert!(error.contains("it is not a tile kernel"), "{error}");
        tiled(device.programs([1, 0]), &mut x)?;
        assert_eq!(x.to_vec()?, [0]);
        Ok(())
    });
}

#[cfg(feature = "gpu")]
#[test]
fn a_configuration_that_is_too_large_for_the_card_is_skipped() {
    #[gpu_kernel(SIZE = [131072, 128], tune(SIZE), num_warps = 32, grid = "1")]
    fn last<const SIZE: usize>(x: &[i32], out: &mut [i32]) {
        py! {
            table = tl.load(x + tl.arange(0, SIZE) % 128) + tl.arange(0, SIZE)
            one = tl.arange(0, 1)
            tl.store(out + one, tl.gather(table, tl.load(x + one), 0))
        }
    }
    let device = Device::cuda(0).unwrap();
    let (x, mut out) = (device.upload(&[7; 128]).unwrap(), device.zeros(1).unwrap());
    last(&device, &x, &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), [14]);
    last::tuner().pin("SIZE=131072").unwrap();
    let error = last(&device, &x, &mut out).unwrap_err().to_string();
    assert!(error.contains("out of resource"), "{error}");
}
