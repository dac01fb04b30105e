//! Each function in both widths against a more precise reference, and with the same bits on every
//! device. With `--nocapture`, each test prints its row of the manual's table.

use chalco::prelude::*;

use super::cases::{self, Case, Float, Miss};
use crate::harness::devices;

/// Launches one of the kernels in `functions.py`.
type Kernel<T> = fn(Launch, [&DeviceBuffer<T>; 2], [&mut DeviceBuffer<T>; 2]) -> chalco::Result<()>;

macro_rules! accuracy_tests {
    ($($function:ident: $single:literal, $double:literal;)*) => {$(
        #[test]
        fn $function() -> chalco::Result<()> {
            #[gpu_kernel(file = "conformance/library/functions.py", T = [f32, f64])]
            fn $function<T>(x: &[T], y: &[T], first: &mut [T], second: &mut [T]);

            let name = stringify!($function);
            let single = check::<f32>(name, $single, |on, [x, y], [a, b]| $function(on, x, y, a, b))?;
            let double = check::<f64>(name, $double, |on, [x, y], [a, b]| $function(on, x, y, a, b))?;
            println!("| `{name}` | {single:.2} | {} | {double:.2} | {} |", $single, $double);
            Ok(())
        }
    )*};
}

// The most steps from the correctly rounded result in f32 and in f64, as CUDA documents them.
accuracy_tests! {
    acos: 2, 2;
    acosh: 4, 3;
    asin: 2, 2;
    asinh: 3, 3;
    atan: 2, 2;
    atan2: 3, 2;
    atanh: 3, 2;
    cbrt: 1, 1;
    cos: 2, 2;
    cosh: 2, 1;
    cospi: 1, 2;
    erf: 2, 2;
    erfc: 4, 5;
    erfcinv: 4, 6;
    erfcx: 4, 4;
    erfinv: 2, 5;
    exp: 2, 1;
    exp10: 2, 1;
    exp2: 2, 1;
    expm1: 1, 1;
    fdim: 0, 0;
    fmod: 0, 0;
    frexp: 0, 0;
    gamma: 5, 10;
    hypot: 3, 2;
    ldexp: 0, 0;
    lgamma: 6, 4;
    log: 1, 1;
    log10: 2, 1;
    log1p: 1, 1;
    log2: 1, 1;
    modf: 0, 0;
    normcdf: 5, 5;
    normcdfinv: 5, 8;
    pow: 4, 2;
    remainder: 0, 0;
    round_away: 0, 0;
    rsqrt: 2, 1;
    sin: 2, 2;
    sincos: 2, 2;
    sinh: 3, 2;
    sinpi: 1, 2;
    tan: 4, 2;
    tanh: 2, 1;
}

// CUDA states no bound for these. A complex function's holds for each part.
accuracy_tests! {
    degrees: 1, 1;
    radians: 1, 1;
    nextafter: 0, 0;
    floordiv: 0, 0;
    modulo: 0, 0;
    round_digits: 0, 0;
    complex_acos: 5, 5;
    complex_acosh: 5, 5;
    complex_asin: 5, 5;
    complex_asinh: 5, 5;
    complex_atan: 5, 5;
    complex_atanh: 5, 5;
    complex_cos: 5, 5;
    complex_cosh: 5, 5;
    complex_exp: 5, 5;
    complex_log: 5, 5;
    complex_log10: 5, 5;
    complex_sin: 5, 5;
    complex_sinh: 5, 5;
    complex_sqrt: 3, 3;
    complex_tan: 8, 8;
    complex_tanh: 8, 8;
    polar: 3, 2;
    rect: 3, 3;
}

/// Holds every device to the bound, and returns their largest error in ulps.
fn check<T: Float>(name: &str, bound: u128, kernel: Kernel<T>) -> chalco::Result<f64> {
    let cases = cases::of::<T>(name);
    let mut largest = 0.0;
    let mut first_device = None;
    for device in devices() {
        let results = evaluate(&device, cases, kernel)?;
        let first_results = first_device.get_or_insert_with(|| results.clone());
        for ((case, found), first) in cases.iter().zip(results).zip(first_results) {
            let call = || format!("{name}{:?} in {} on {device}", case.arguments, T::NAME);
            assert_eq!(format!("{found:?}"), format!("{first:?}"), "{} is not the CPU's", call());
            for (expected, found) in case.results.iter().zip(found) {
                match expected.miss(found) {
                    Some(Miss { steps, ulps }) if steps <= bound => largest = ulps.max(largest),
                    _ => panic!("{} gave {found:?}, not {:?}", call(), T::narrow(expected.value)),
                }
            }
        }
    }
    Ok(largest)
}

fn evaluate<T: Float>(
    device: &Device,
    cases: &[Case],
    kernel: Kernel<T>,
) -> chalco::Result<Vec<[T; 2]>> {
    let column = |index: usize| {
        let argument = |case: &Case| T::narrow(case.arguments.get(index).copied().unwrap_or(0.0));
        device.upload(&cases.iter().map(argument).collect::<Vec<_>>())
    };
    let (mut first, mut second) = (device.zeros(cases.len())?, device.zeros(cases.len())?);
    kernel(device.threads(cases.len()), [&column(0)?, &column(1)?], [&mut first, &mut second])?;
    Ok(first.to_vec()?.into_iter().zip(second.to_vec()?).map(<[T; 2]>::from).collect())
}
