//! `print`. A GPU writes past the test harness's capture, so the test reads a copy of itself.

use std::env;
use std::process::Command;

use chalco::prelude::*;

use crate::harness::{devices, on_each_device};

const IS_COPY: &str = "CHALCO_TEST_PRINTING";

#[gpu_kernel]
fn report(n: i8, x: f32) {
    py! {
        if cuda.grid(1) == 37:
            print("thread", cuda.grid(1), n, uint64(n), x, n < 0, (n, n > 0), "100% \"é\"")
            print()
            print(x / 0, 1e20)
    }
}

#[test]
fn print_writes_what_numba_writes() {
    if env::var_os(IS_COPY).is_some() {
        return on_each_device(|device| {
            report(device.grid(2, 32), -3, 0.1)?;
            device.synchronize()
        });
    }
    let mut copy = Command::new(env::current_exe().unwrap());
    let output = copy.args(["printing::", "--nocapture"]).env(IS_COPY, "1").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let expected = "thread 37 -3 18446744073709551613 0.100000 True (-3, False) 100% \"é\"\n\n\
                    inf 100000000000000000000.000000\n";
    assert_eq!(text.matches(expected).count(), devices().len(), "{text}");
}
