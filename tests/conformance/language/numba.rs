//! NumPy's reductions, `cuda.bf16`, and the constants that Numba's users have.

use std::cmp::Ordering;

use chalco::prelude::*;

use crate::harness::on_each_device;

#[gpu_kernel(file = "conformance/language/numba.py", promotion = "numba")]
fn constants(at: i64, out: &mut [f64]);

#[test]
fn tables_slices_and_enums_come_from_the_module() {
    let expected = [
        13.0,
        28.5,
        4.0,
        2.5,
        2.0,
        4.0,
        2.0,
        2.0,
        9.0,
        2.0,
        1.0,
        1.0,
        0.1f32.into(),
        2f64.powi(40),
    ];
    on_each_device(|device| {
        let mut out = device.zeros(14)?;
        constants(device.grid(1, 1), 1, &mut out)?;
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[gpu_kernel(promotion = "numba")]
fn reductions(x: &Array<f64, 2>, n: &[i8], out: &mut [f64]) {
    py! {
        row = x[0]
        out[:6] = row.mean(), row.var(), np.std(row), row.prod(), np.ptp(row), row.argmax()
        out[6:12] = np.nanmean(x), np.nanvar(x), np.nansum(x), np.nanprod(x), np.nanmin(x), np.nanmax(x)
        out[12:17] = x.argmin(), x.T.argmax(), np.count_nonzero(x), x.all(), math.isnan(x.mean())
        out[17:23] = n.mean(), n[:2].prod(), any(n[2:3]), all(n[:2]), np.any(n), n.argmin()
        out[23:26] = np.searchsorted(row, 3), np.searchsorted(row, 3, side="right"), np.searchsorted(x[1], 9)
        out[26:30] = np.add(n[0], n[1]), np.mod(n[3], n[0]), np.floor_divide(n[3], n[0]), math.gcd(n[3], 12)
        out[30:] = np.isclose(row[0], 1.000001), np.isclose(row[0], 1.1), cuda.libdevice.sad(n[3], n[0], 1)
    }
}

#[test]
fn reductions_have_numpys_values() {
    let expected = [
        &[3.0, 2.0, 2f64.sqrt(), 45.0, 4.0, 3.0][..],
        &[2.0, 50.0 / 7.0, 14.0, -0.0, -3.0, 5.0],
        &[7.0, 7.0, 7.0, 0.0, 1.0],
        &[18.0, 10000.0, 0.0, 1.0, 1.0, 3.0],
        &[1.0, 3.0, 3.0],
        &[-56.0, 72.0, -2.0, 4.0],
        &[1.0, 0.0, 229.0],
    ];
    on_each_device(|device| {
        let x = device.upload(&[1.0, 3.0, 3.0, 5.0, -3.0, 0.0, 5.0, f64::NAN])?.reshape([2, 4])?;
        let mut out = device.zeros(33)?;
        reductions(device.grid(1, 1), &x, &device.upload(&[100, 100, 0, -128])?, &mut out)?;
        assert_eq!(out.to_vec()?, expected.concat());
        Ok(())
    });
}

#[gpu_kernel]
fn to_bfloat(floats: &[f32], integers: &[i64], out: &mut Array<bf16, 2>) {
    py! {
        i, b = cuda.grid(1), cuda.bf16
        x, n = floats[i], integers[i]
        out[i, :4] = b.float2bfloat16_rn(x), b.float2bfloat16_rz(x), b.float2bfloat16_rd(x), b.float32_to_bfloat16_ru(x)
        out[i, 4:8] = b.ll2bfloat16_rn(n), b.ll2bfloat16_rz(n), b.int64_to_bfloat16_rd(n), b.ll2bfloat16_ru(n)
        out[i, 8:] = b.ushort2bfloat16_rz(n), b.uint2bfloat16_rd(n), b.ull2bfloat16_rd(n), b.short2bfloat16_ru(n)
    }
}

/// The next `bf16` toward zero, the next down and the next up, found among all of them.
fn roundings(compare: impl Fn(f64) -> Ordering) -> [f64; 3] {
    let all = (0..=u16::MAX).map(|bits| bf16::from_bits(bits).to_f64()).filter(|it| !it.is_nan());
    let down = all.clone().filter(|&it| compare(it).is_le()).fold(f64::NEG_INFINITY, f64::max);
    let up = all.filter(|&it| compare(it).is_ge()).fold(f64::INFINITY, f64::min);
    [if down >= 0.0 { down } else { up }, down, up]
}

#[test]
fn conversions_to_bfloat16_round_as_their_names_say() {
    let floats = [0.1, -0.1, 1.0, f32::MAX, f32::MIN, 1e-45, -1e-45, f32::INFINITY];
    let integers = [257, -257, 0, i64::MAX, i64::MIN + 1, -1, (1 << 60) + 1, 32767];
    let of_integer = |n: i128| {
        roundings(|it| {
            (it as i128).cmp(&n).then(it.fract().partial_cmp(&0.0).unwrap_or(Ordering::Equal))
        })
    };
    let expected = Vec::from_iter(floats.into_iter().zip(integers).flat_map(|(x, n)| {
        let [zero, down, up] = roundings(|it| it.partial_cmp(&x.into()).unwrap());
        let [near, n_near] = [bf16::from_f32(x), bf16::from_f64(n as f64)].map(bf16::to_f64);
        let [n_zero, n_down, n_up] = of_integer(n.into());
        let [a, b, c, d] =
            [(n as u16).into(), (n as u32).into(), (n as u64).into(), (n as i16).into()]
                .map(of_integer);
        [near, zero, down, up, n_near, n_zero, n_down, n_up, a[0], b[1], c[1], d[2]]
    }));
    on_each_device(|device| {
        let mut out = device.zeros([8, 12])?;
        to_bfloat(
            device.threads(8),
            &device.upload(&floats)?,
            &device.upload(&integers)?,
            &mut out,
        )?;
        assert_eq!(Vec::from_iter(out.to_vec()?.into_iter().map(bf16::to_f64)), expected);
        Ok(())
    });
}

#[gpu_kernel]
fn from_bfloat(x: &[bf16], out: &mut Array<i64, 2>) {
    py! {
        i, b = cuda.grid(1), cuda.bf16
        h = x[i]
        out[i, :4] = b.bfloat162int_rn(h), b.bfloat162short_rd(h), b.bfloat16_to_uint8_rz(h), b.bfloat162ll_ru(h)
        out[i, 4:9] = b.hisinf(h), b.hisnan(h), b.hne(h, 2.5), b.hneu(h, 2.5), b.hltu(h, 0)
        relu, most = b.hfma_relu(h, 2, 1), b.hmax_nan(h, 0)
        out[i, 9:] = b.hmul_sat(h, 0.25) * 8, -1 if relu != relu else relu, most != most
    }
}

#[test]
fn bfloat16_saturates_and_compares_as_in_cuda() {
    let x = [2.5, -2.5, 65536.0, f32::NEG_INFINITY, f32::NAN].map(bf16::from_f32);
    let expected = [
        [2, 2, 2, 3, 0, 0, 0, 0, 0, 5, 6, 0],
        [-2, -3, 0, -2, 0, 0, 1, 1, 1, 0, 0, 0],
        [65536, 32767, 255, 65536, 0, 0, 1, 1, 0, 8, 131072, 0],
        [i32::MIN.into(), -32768, 0, i64::MIN, -1, 0, 1, 1, 1, 0, 0, 0],
        [0, 0, 0, i64::MIN, 0, 1, 0, 1, 1, 0, -1, 1],
    ];
    on_each_device(|device| {
        let mut out = device.zeros([5, 12])?;
        from_bfloat(device.threads(5), &device.upload(&x)?, &mut out)?;
        assert_eq!(out.to_vec()?, expected.concat());
        Ok(())
    });
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
struct Tally {
    total: f32,
    counts: [i32; 2],
}

#[gpu_kernel(records(Tally { total: f32, counts: [i32; 2] }))]
fn tally(gain: &Array<f32, 0>, tally: &mut Array<Tally, 0>, out: &mut Array<f32, 0>) {
    py! {
        tally.total += gain[()]
        tally["counts"][1] = 7
        out[()] = tally.total + out.size + out.ndim
        cuda.atomic.add(out, (), 10)
    }
}

#[test]
fn an_array_with_no_axes_is_one_element_that_a_kernel_can_write() {
    on_each_device(|device| {
        let mut tallies = device.upload(&[Tally { total: 1.0, counts: [2, 3] }; 2])?;
        let (gain, mut out) = (device.upload(&[0.5])?.reshape([])?, device.zeros([])?);
        tally(device.grid(1, 1), &gain, &mut tallies.slice_mut(1..)?.reshape([])?, &mut out)?;
        assert_eq!(tallies.get(1)?, Tally { total: 1.5, counts: [2, 7] });
        assert_eq!((tallies.get(0)?.total, out.get([])?), (1.0, 12.5));
        Ok(())
    });
}
