//! 16-bit floats under weak promotion: what is wider, and that results are rounded once.

use chalco::prelude::*;

use crate::harness::on_each_device;

#[gpu_kernel(T = [f16, bf16])]
fn totals<T>(ones: &[T], large: &[T], out: &mut [f32]) {
    py! {
        from_float, from_int, typed, first, pair = 0.0, 0, T(0), ones[0], (0.0, T(0))
        for one in ones:
            from_float += one
            from_int = from_int + one
            typed += one
            first += one
            pair = pair[0] + one, pair[1] + one
        out[:6] = from_float, from_int, typed, first, pair[0], pair[1]
        out[6:9] = ones.sum(), sum(ones), np.sum(ones)

        products, mirrored, squares = 0.0, 0, 0.0
        for j in range(len(large)):
            products += large[j] * large[j]
            mirrored = large[j] * large[j] + mirrored
            squares += (large[j] + ones[j]) ** 2
            out[9] += large[j] * large[j]
        out[10:13] = products, mirrored, squares

        big, one = large[1] * 8, ones[0]
        straight, unrolled = 0.0, big
        straight += big
        straight += one
        for item in (one, one, one):
            unrolled += item
        out[13:] = straight, unrolled, sum((big, one))
    }
}

#[test]
fn accumulators_and_sums_are_float32() {
    let (products, squares) = (300.0 * 300.0 + 256.0 * 256.0, 301.0 * 301.0 + 257.0 * 257.0);
    let mut expected = vec![4096.0, 4096.0, 4096.0, 4097.0, 4096.0, 4096.0, 4096.0, 4096.0, 4096.0];
    expected.extend([products, products, products, squares, 2049.0, 2051.0, 2049.0]);
    on_each_device(|device| {
        let (mut of_f16, mut of_bf16) = (device.zeros(16)?, device.zeros(16)?);
        let (ones, large) = ([f16::ONE; 4096], [300.0, 256.0].map(f16::from_f32));
        totals::<f16>(
            device.grid(1, 1),
            &device.upload(&ones)?,
            &device.upload(&large)?,
            &mut of_f16,
        )?;
        let (ones, large) = ([bf16::ONE; 4096], [300.0, 256.0].map(bf16::from_f32));
        totals::<bf16>(
            device.grid(1, 1),
            &device.upload(&ones)?,
            &device.upload(&large)?,
            &mut of_bf16,
        )?;
        assert_eq!([of_f16.to_vec()?, of_bf16.to_vec()?], [&expected[..]; 2]);
        Ok(())
    });
}

#[test]
fn warps_and_blocks_add_in_float32_unless_told_otherwise() {
    #[gpu_kernel]
    fn together(h: f16, out: &mut [f32]) {
        py! {
            before, total = cuda.warp.exclusive_scan(h, 0)
            sums = cuda.block.sum(h), cuda.warp.sum(h * h), cuda.warp.inclusive_scan(h), before, total
            narrow = cuda.warp.sum(h, dtype=float16)
            if cuda.threadIdx.x == 63:
                out[:] = sums + (narrow,)
        }
    }
    on_each_device(|device| {
        let mut out = device.zeros(6)?;
        together(device.grid(1, 64), f16::from_f32(4096.0), &mut out)?;
        let sums = [64.0, 32.0 * 4096.0, 32.0, 31.0, 32.0, f32::INFINITY];
        assert_eq!(out.to_vec()?, sums.map(|count| count * 4096.0));
        Ok(())
    });
}

#[test]
fn only_literals_within_its_range_take_the_type_of_a_float16() {
    #[gpu_kernel]
    fn mixed(h: f16, n: i64, out: &mut [f32]) {
        py! {
            third, tenth = 1 / 3, 0.1
            out[:5] = h / n, h * (1000 / n), h * n, max(h, n), h ** (n - 128254)
            out[5:9] = h / 128256, h * 1e-9, h * third, h < n - 127255
            out[9:] = h / 3, h * -(1 / 3), h * h, float16(0.1) == tenth
        }
    }
    on_each_device(|device| {
        let mut out = device.zeros(13)?;
        mixed(device.grid(1, 1), f16::from_f32(1000.0), 128_256, &mut out)?;
        let (h, n) = (1000f32, 128_256f32);
        let with_integers = [h / n, h * (1000.0 / f64::from(n)) as f32, h * n, n, 1e6];
        let with_other_numbers = [h / n, h * 1e-9, h * (1.0 / 3.0), 1.0];
        let narrow = [333.25, -333.25, f32::INFINITY, 1.0];
        assert_eq!(out.to_vec()?, [&with_integers[..], &with_other_numbers, &narrow].concat());
        Ok(())
    });
}

#[test]
fn results_are_rounded_once() {
    #[gpu_kernel]
    fn once(x: &[f64], n: i64, out: &mut Array<f64, 2>) {
        py! {
            def results(three, tiny, n):
                hfma, h, b = cuda.fp16.hfma, float16(three), bfloat16(three)
                halves = hfma(h, 683, 2**-14), hfma(h, -683, -(2**-14)), hfma(h, 685, -(2**-14)), hfma(h, 683, 0)
                brains = cuda.fma(b, bfloat16(87), bfloat16(tiny)), math.fma(b, bfloat16(89), bfloat16(-tiny))
                wide = 0.5 + hfma(h, 683, 2**-14), float32(0) + hfma(h, 683, 2**-14), hfma(h, 60000, 1)
                converted = bfloat16(n), bfloat16(-n), bfloat16(uint64(n - 1)), float16(2049 + three * 2**-40)
                steps = math.nextafter(h, float16(9)), math.nextafter(b, -b), math.nextafter(h - h, -h)
                return halves + brains + wide + converted + steps

            out[0, :] = results(x[0], x[1], n)
            out[1, :] = results(3.0, 2.0**-100, 2**62 + 2**54 + 1)
        }
    }
    let two = |power| 2f64.powi(power);
    let above = two(62) + two(55);
    let fused = [2050.0, -2050.0, 2054.0, 2048.0, 262.0, 266.0, 2050.0, 2050.0, f64::INFINITY];
    let others = [above, -above, two(62), 2050.0, 3.0 + two(-9), 3.0 - two(-6), -two(-24)];
    let check = |device: &Device| {
        let (x, mut out) = (device.upload(&[3.0, two(-100)])?, device.zeros([2, 16])?);
        once(device.grid(1, 1), &x, (1 << 62) + (1 << 54) + 1, &mut out)?;
        assert_eq!(out.to_vec()?, [&fused[..], &others].concat().repeat(2));
        Ok(())
    };
    check(&Device::sanitizer()).unwrap();
    on_each_device(check);
}
