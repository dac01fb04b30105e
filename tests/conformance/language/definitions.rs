//! Values that chalco defines where Numba and Python have none to record.

use chalco::prelude::*;

use crate::harness::{Placed, in_each_layout, on_each_device};

#[test]
fn unassigned_variables_and_fresh_local_arrays_are_zero() {
    #[gpu_kernel]
    fn fresh(n: usize, out: &mut [f64]) {
        py! {
            if n > 5:
                maybe, pair = 2.5, (n, 1j)
            for never in range(n - 3):
                pass
            out[0], out[1], out[2] = maybe, pair[0] + pair[1].imag, never
            for k in range(n):
                small, large = cuda.local.array(3, float32), cuda.local.array(500, int8)
                out[3] += small[k] + small[0] + large[k * 100] + large[0]
                small[:], large[:] = 1, 1
        }
    }
    on_each_device(|device| {
        let mut out = device.upload(&[9.0; 4])?;
        fresh(device.grid(1, 1), 3, &mut out)?;
        assert_eq!(out.to_vec()?, [0.0, 0.0, 0.0, 9.0]);
        Ok(())
    });
}

#[test]
fn floats_saturate_to_integers_and_nan_gives_zero() {
    #[gpu_kernel(T = [f32, f64])]
    fn convert<T>(x: &[T], out: &mut Array<i64, 2>) {
        py! {
            v = x[cuda.grid(1)]
            out[cuda.grid(1), :] = (int(v), round(v), int32(v), uint32(v), int64(uint64(v)))
        }
    }
    let values = [f32::NAN, f32::INFINITY, -1e30, 3e9, -1.0];
    let row = |v: f32| [v as i64, v as i64, (v as i32).into(), (v as u32).into(), v as u64 as i64];
    on_each_device(|device| {
        let mut out = device.zeros([5, 5])?;
        convert(device.grid(1, 5), &device.upload(&values)?, &mut out)?;
        assert_eq!(out.to_vec()?, values.map(row).as_flattened());
        convert(device.grid(1, 5), &device.upload(&values.map(f64::from))?, &mut out)?;
        assert_eq!(out.to_vec()?, values.map(row).as_flattened());
        Ok(())
    });
}

#[test]
fn extremes_ignore_nan_beside_any_operands() {
    #[gpu_kernel(promotion = "numba")]
    fn extremes(nan: f64, out: &mut [f64]) {
        py! { out[:] = (max(nan, 0), min(nan, 2.0, 1.0), max((3.0, nan))) }
    }
    on_each_device(|device| {
        let mut out = device.zeros(3)?;
        extremes(device.grid(1, 1), f64::NAN, &mut out)?;
        assert_eq!(out.to_vec()?, [0.0, 1.0, 3.0]);
        Ok(())
    });
}

#[test]
fn a_range_may_end_at_the_largest_integer() {
    #[gpu_kernel]
    fn count_iterations(start: i64, stop: i64, step: i64, out: &mut [i64]) {
        py! {
            for k in range(start, stop, step):
                out[0] += 1
                out[1] = k
        }
    }
    let (min, max) = (i64::MIN, i64::MAX);
    on_each_device(|device| {
        for (start, stop, step, expected) in [
            (max - 5, max, 4, [2, max - 1]),
            (min + 5, min, -4, [2, min + 1]),
            (min, max, max, [3, max - 1]),
            (max, min, min, [2, -1]),
        ] {
            let mut out = device.zeros(2)?;
            count_iterations(device.grid(1, 1), start, stop, step, &mut out)?;
            assert_eq!(out.to_vec()?, expected, "range({start}, {stop}, {step})");
        }
        Ok(())
    });
}

#[test]
fn bfloat_arrays_round_as_the_half_crate_does() {
    #[gpu_kernel]
    fn scale(factor: bf16, x: &[f32], y: &mut [bf16]) {
        py! {
            i = cuda.grid(1)
            y[i] = x[i]
            y[i] *= factor
        }
    }
    let (x, factor) = ([0.1, -257.0, 259.0, 3.3e38, 1e-40], bf16::from_f32(1.3));
    on_each_device(|device| {
        let mut y = device.zeros(5)?;
        scale(device.grid(1, 5), factor, &device.upload(&x)?, &mut y)?;
        assert_eq!(y.to_vec()?, x.map(|x| bf16::from_f32(x) * factor));
        Ok(())
    });
}

#[test]
fn generics_and_consts_are_python_constants() {
    #[gpu_kernel(T = [u8, f32], TILE = [2, 8], consts(OFFSET = 250))]
    fn reverse_tiles<T, const TILE: usize>(x: &mut Array<T, 1>) {
        py! {
            tile, t = cuda.shared.array(TILE, T), cuda.threadIdx.x
            tile[t] = x[cuda.grid(1)] + T(OFFSET)
            cuda.syncthreads()
            x[cuda.grid(1)] = tile[TILE - 1 - t]
        }
    }
    in_each_layout(|device, layout| {
        let mut bytes = Placed::new(device, layout, [4], &[4, 5, 6, 7])?;
        reverse_tiles::<u8, 2>(device.grid(2, 2), &mut bytes.view())?;
        assert_eq!(bytes.into_vec()?, [255, 254, 1, 0]);
        let mut floats =
            Placed::new(device, layout, [8], &[0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 7.0])?;
        reverse_tiles::<f32, 8>(device.grid(1, 8), &mut floats.view())?;
        assert_eq!(floats.into_vec()?, [257.0, 250.0, 250.0, 250.0, 250.0, 250.0, 250.0, 250.5]);
        Ok(())
    });
}

#[test]
fn parameters_bound_by_same_see_each_others_stores() {
    #[gpu_kernel(same(out = x))]
    fn running_sum(x: &mut Array<i64, 1>) {
        py! {
            for k in range(1, len(x)):
                out[k] = x[k - 1] + x[k]
        }
    }
    in_each_layout(|device, layout| {
        let mut x = Placed::new(device, layout, [40], &[1; 40])?;
        running_sum(device.grid(1, 1), &mut x.view())?;
        assert_eq!(x.into_vec()?, (1..=40).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn a_helper_has_one_shared_array_for_each_list_of_types() {
    #[gpu_kernel]
    fn remember(x: f32, n: i32, out: &mut [f32]) {
        py! {
            def swap(new):
                cell = cuda.shared.array(1, float32)
                old = cell[0]
                cell[0] = new
                return old

            swap(x)
            swap(n)
            out[0], out[1] = swap(x), swap(n)
        }
    }
    on_each_device(|device| {
        let mut out = device.zeros(2)?;
        remember(device.grid(1, 1), 0.5, 7, &mut out)?;
        assert_eq!(out.to_vec()?, [0.5, 7.0]);
        Ok(())
    });
}

#[test]
fn a_choice_between_small_64_bit_integers_keeps_both_halves() {
    #[gpu_kernel]
    fn below_both(most: u64, w: &[f32], y: &mut [i64]) {
        py! {
            i, size = cuda.grid(1), len(w)
            if i < len(y):
                clamped = i if size < i else int64(most) if size > int64(most) else size
                y[i] = clamped > i
        }
    }
    on_each_device(|device| {
        let mut y = device.zeros(12)?;
        below_both(device.grid(1, 12), 7, &device.zeros(9)?, &mut y)?;
        assert_eq!(y.to_vec()?, [1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0]);
        Ok(())
    });
}
