//! Failures of the driver itself, and leaks, all made on purpose.

use std::process::{self, Command};
use std::{env, mem};

use chalco::__private::Code;
use chalco::prelude::*;
use chalco::{Error, Result};

use crate::kernels::{leak, probe, probe_code, slow_add};
use crate::{assert_fails, devices};

#[test]
fn a_missing_device_names_what_is_missing() {
    let cause = match Device::cuda(0) {
        Ok(_) => "the driver's count of GPUs is".to_owned(),
        Err(Error::Unavailable { reason, .. }) => reason,
        Err(error) => panic!("{error}"),
    };
    let known = ["count of GPUs", "feature `gpu`", "(libcuda) was not found", "cuInit failed"];
    assert!(known.iter().any(|known| cause.contains(known)), "{cause}");
    assert_fails(Device::cuda(999), &format!("cuda:999 is not available: {cause}"));
}

#[test]
fn running_out_of_memory_loses_nothing() -> Result<()> {
    for device in devices() {
        let kept = device.upload(&[1, 2, 3])?;
        assert_fails(
            device.zeros::<u32>(1 << 48),
            "out of memory: cannot allocate 1125899906842624 bytes of device memory",
        );
        assert_eq!(kept.try_clone()?.to_vec()?, [1, 2, 3]);
    }
    Ok(())
}

#[cfg(feature = "gpu")]
#[test]
fn refused_ptx_comes_with_the_drivers_log() -> Result<()> {
    let device = Device::cuda(0)?;
    let damaged = crate::kernels::probe_module(0).replace("or.b32", "mangle.b32").leak();
    let kernel = leak(Code { versions: vec![&*damaged].leak(), ..probe_code() });
    assert_fails(probe(device.threads(1), kernel), "the driver refused the PTX of kernel 'probe'");
    assert_fails(probe(device.threads(1), kernel), "mangle");
    assert_eq!(probe(device.grid(2, 1), leak(probe_code()))?.grid, [2, 1, 1]);
    Ok(())
}

#[test]
fn a_cooperative_grid_must_fit() -> Result<()> {
    let kernel = leak(Code { cooperative: true, ..probe_code() });
    for device in devices() {
        assert_fails(probe(device.grid(100_000, 256), kernel), "don't fit on the device at once");
        assert_eq!(probe(device.grid(2, 256), kernel)?.grid, [2, 1, 1]);
    }
    Ok(())
}

#[test]
fn a_forgotten_buffer_stays_valid() -> Result<()> {
    for device in devices() {
        let (stream, x, mut y) = (device.stream()?, device.upload(&[1, 2])?, device.zeros(2)?);
        slow_add(stream.threads(2), &x, &mut y)?;
        mem::forget((x, stream));
        assert_eq!(y.to_vec()?, [1, 2]);
    }
    Ok(())
}

#[test]
fn exit_with_work_in_flight_is_clean() -> Result<()> {
    const CHILD: &str = "CHALCO_TEST_EXITS";
    if env::var_os(CHILD).is_some() {
        let device = devices().pop().unwrap();
        let (x, mut y) = (device.pinned(2)?, device.zeros(2)?);
        slow_add(device.threads(2), &x, &mut y)?;
        process::exit(42);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", "provoked::exit_with_work_in_flight_is_clean"]).env(CHILD, "1");
    let output = child.output().unwrap();
    assert_eq!(
        (output.status.code(), String::from_utf8_lossy(&output.stderr)),
        (Some(42), "".into())
    );
    Ok(())
}
