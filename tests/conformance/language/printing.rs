//! `print`. A GPU writes past the test harness's capture, so each test reads a copy of itself.

use std::process::Command;
use std::{env, thread};

use chalco::prelude::*;

use crate::harness::{also_sanitized, devices};

const IS_COPY: &str = "CHALCO_TEST_PRINTING";

/// Checks what `launch` prints on each device and under the sanitizer.
fn assert_prints(expected: &str, launch: impl Fn(&Device) -> chalco::Result<()>) {
    if env::var_os(IS_COPY).is_some() {
        return also_sanitized(|device| launch(device).and_then(|()| device.synchronize()));
    }
    let (mut copy, test) = (Command::new(env::current_exe().unwrap()), thread::current());
    copy.args([test.name().unwrap(), "--exact", "--nocapture"]).env(IS_COPY, "1");
    let text = String::from_utf8(copy.output().unwrap().stdout).unwrap();
    assert_eq!(text.matches(expected).count(), devices().len() + 1, "{text}");
}

#[gpu_kernel(file = "conformance/language/printing.py", promotion = "numba")]
fn report(n: i8, x: f32);

#[test]
fn a_file_prints_what_numba_prints() {
    let expected = "thread 37 -3 18446744073709551613 0.100000 True (-3, False) 100% \"é\"\n\n\
                    inf 100000000000000000000.000000\n";
    assert_prints(expected, |device| report(device.grid(2, 32), -3, 0.1));
}

#[gpu_kernel]
fn show(x: &[f64], third: f32) {
    py! {
        print(third, float16(third), bfloat16(third), np.eye(2) * third, ("it's", 1, [True]), "end")
        for item in x:
            print(item)
    }
}

#[test]
fn an_inline_body_prints_what_python_prints() {
    let first = "0.33333334 0.3333 0.334 [[0.33333334, 0.0], [0.0, 0.33333334]] \
                 (\"it's\", 1, [True]) end";
    let floats = "1e-09 0.1 0.0001 9.999e-05 -0.0 1.0 120.0 123456.789 1000000000000000.0 1e+16 1e+23 \
                  0.30000000000000004 9007199254740992.0 5e-324 -2.2250738585072014e-308 \
                  1.7976931348623157e+308 -0.00012345678901234567 -inf nan";
    let x = Vec::from_iter(floats.split(' ').map(|text| text.parse::<f64>().unwrap()));
    let expected = format!("{first}\n{}\n", floats.replace(' ', "\n"));
    assert_prints(&expected, |device| show(device.grid(1, 1), &device.upload(&x)?, 1.0 / 3.0));
}
