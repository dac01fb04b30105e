//! Results that people expect to be exact, and the operators that no table of cases covers.

use chalco::prelude::*;

use crate::harness::on_each_device;

#[test]
fn whole_results_are_exact() {
    #[gpu_kernel]
    fn whole(x: &[f64], out: &mut Array<f64, 2>) {
        py! {
            i = cuda.grid(1)
            n = x[i]
            out[i, 0] = math.gamma(n)
            out[i, 1] = math.pow(3.0, n)
            out[i, 2] = math.log2(math.exp2(n))
            out[i, 3] = math.log10(cuda.libdevice.exp10(n))
            out[i, 4] = cuda.cbrt(n * n * n)
        }
    }
    on_each_device(|device| {
        let x: Vec<f64> = (1..=22).map(f64::from).collect();
        let mut out = device.zeros([x.len(), 5])?;
        whole(device.grid(1, x.len()), &device.upload(&x)?, &mut out)?;
        for (n, row) in (1..).zip(out.to_vec()?.chunks(5)) {
            let factorial = (1..n).map(f64::from).product();
            assert_eq!(row, [factorial, 3u64.pow(n) as f64, n.into(), n.into(), n.into()]);
        }
        Ok(())
    });
}

#[test]
fn lgamma_keeps_a_small_absolute_error_among_its_negative_zeros() {
    #[gpu_kernel]
    fn both(x: &[f64], logarithm: &mut [f64], gamma: &mut [f64]) {
        py! {
            i = cuda.grid(1)
            logarithm[i], gamma[i] = math.lgamma(x[i]), math.gamma(x[i])
        }
    }
    on_each_device(|device| {
        let x: Vec<f64> = (0..256).map(|i| -2.2637 - 0.0811 * f64::from(i)).collect();
        let (mut logarithm, mut gamma) = (device.zeros(x.len())?, device.zeros(x.len())?);
        both(device.grid(1, x.len()), &device.upload(&x)?, &mut logarithm, &mut gamma)?;
        for (found, gamma) in logarithm.to_vec()?.into_iter().zip(gamma.to_vec()?) {
            assert!((found - gamma.abs().ln()).abs() < 2e-14, "{found} for a gamma of {gamma}");
        }
        Ok(())
    });
}

#[test]
fn integer_exponents_known_only_at_run_time() {
    #[gpu_kernel]
    fn powers(base: i64, n: i64, whole: &mut [i64], real: &mut [f32]) {
        py! {
            whole[0] = base**n
            real[0] = float32(base) ** n
        }
    }
    let cases = [
        (3, 5, 243, 243.0),
        (-2, 63, i64::MIN, -9.223372e18),
        (0, 0, 1, 1.0),
        (2, -3, 0, 0.125),
        (-1, -3, -1, -1.0),
        (-1, 0x100_0001, -1, -1.0),
        (2, 200, 0, f32::INFINITY),
        (1, i64::MIN, 1, 1.0),
    ];
    on_each_device(|device| {
        let (mut whole, mut real) = (device.zeros(1)?, device.zeros(1)?);
        for (base, n, expected_whole, expected_real) in cases {
            powers(device.grid(1, 1), base, n, &mut whole, &mut real)?;
            let found = (whole.to_vec()?[0], real.to_vec()?[0]);
            assert_eq!(found, (expected_whole, expected_real), "{base} ** {n}");
        }
        powers(device.grid(1, 1), 0, -1, &mut whole, &mut real)?;
        assert!(device.synchronize().unwrap_err().to_string().starts_with("ZeroDivisionError"));
        Ok(())
    });
}

#[gpu_kernel]
fn complex_operators(a: Complex<f64>, b: Complex<f64>, n: i64, out: &mut [Complex<f64>]) {
    py! {
        out[0], out[1], out[2], out[3] = a / b, a**b, a**n, abs(a)
    }
}

#[test]
fn complex_quotients_and_powers() {
    let cases = [
        (Complex::new(3.0, 4.0), Complex::new(1.0, -2.0), 5),
        (Complex::new(-0.5, 2.0), Complex::new(2.5, 0.0), -3),
        (Complex::new(0.0, 1.0), Complex::new(0.0, 1.0), 0),
    ];
    on_each_device(|device| {
        let mut out = device.zeros(4)?;
        for (a, b, n) in cases {
            complex_operators(device.grid(1, 1), a, b, n.into(), &mut out)?;
            let expected = [a / b, a.powc(b), a.powi(n), a.norm().into()];
            for (found, expected) in out.to_vec()?.into_iter().zip(expected) {
                assert!((found / expected - 1.0).norm() < 1e-14, "{found}, not {expected}");
            }
        }
        Ok(())
    });
}

#[test]
fn complex_division_by_zero_is_a_fault() {
    on_each_device(|device| {
        let mut out = device.zeros(4)?;
        complex_operators(device.grid(1, 1), Complex::ONE, Complex::ZERO, 1, &mut out)?;
        let message = device.synchronize().unwrap_err().to_string();
        assert!(message.starts_with("ZeroDivisionError"), "{message}");
        Ok(())
    });
}

#[test]
fn classes_of_real_and_complex_numbers() {
    #[gpu_kernel]
    fn classify(x: f32, out: &mut [bool]) {
        py! {
            z = complex(1, x)
            out[0], out[1], out[2] = math.isfinite(x), math.isinf(x), math.isnan(x)
            out[3], out[4], out[5] = cmath.isfinite(z), cmath.isinf(z), cmath.isnan(z)
        }
    }
    on_each_device(|device| {
        let mut out = device.zeros(6)?;
        for x in [-0.0, 1e-45, f32::MAX, f32::NEG_INFINITY, f32::NAN] {
            classify(device.grid(1, 1), x, &mut out)?;
            assert_eq!(out.to_vec()?, [x.is_finite(), x.is_infinite(), x.is_nan()].repeat(2));
        }
        Ok(())
    });
}
