//! How findings read, when they arrive, and how the sanitizer is switched on.

use std::env;
use std::process::Command;

use chalco::prelude::*;
use chalco::{Error, Result};

use super::findings;

const IS_COPY: &str = "CHALCO_TEST_SANITIZING";
const FIRST_LINE: u32 = line!();

#[gpu_kernel]
fn shift(table: &mut Array<i32, 2>) {
    py! {
        i, j = cuda.grid(2)
        value = table[i, j + 1]
        table[i, j] = value
    }
}

#[gpu_kernel]
fn mark(value: i32, found: &mut [i32]) {
    py! { found[0] = value * cuda.grid(1) + 1 }
}

#[gpu_kernel(unchecked)]
unsafe fn overrun(x: &mut [i32]) {
    py! { x[cuda.grid(1)] = 1 }
}

#[test]
fn a_race_names_its_element_lines_and_threads() -> Result<()> {
    let device = Device::sanitizer();
    let mut table = device.zeros::<i32>([6, 2])?;
    let mut view = table.view_mut().slice_axis(0, .., -2)?.transpose();
    shift(device.grid([1, 2], [2, 1]), &mut view)?;
    let Err(Error::Fault(fault)) = device.synchronize() else { panic!("nothing was found") };

    let (file, read, write) = (fault.file(), FIRST_LINE + 6, FIRST_LINE + 7);
    assert!(file.ends_with("reports.rs"));
    let expected = format!(
        "RaceError: two threads use table[0, 1] in no fixed order
  in kernel 'shift' at {file}:{read}, block (0, 0, 0), thread (0, 0, 0) reads it:
    value = table[i, j + 1]
  and at {file}:{write}, block (0, 1, 0), thread (0, 0, 0) writes it:
    table[i, j] = value
  help: blocks run in any order: make both atomic, use two launches, or signal with an atomic \
         that has a cuda.threadfence() on each side"
    );
    assert_eq!(fault.to_string(), expected);
    assert_eq!((fault.exception(), fault.kernel(), fault.line()), ("RaceError", "shift", read));
    assert_eq!(fault.findings()[0].places()[1].block, [0, 1, 0]);
    Ok(())
}

#[test]
fn a_wait_returns_each_pair_of_lines_once() -> Result<()> {
    let device = Device::sanitizer();
    let (stream, mut table, mut found) =
        (device.stream()?, device.zeros([9, 9])?, device.zeros(1)?);
    for _ in 0..2 {
        for _ in 0..3 {
            shift(stream.grid(1, [9, 8]), &mut table)?;
            mark(stream.grid(2, 32), 1, &mut found)?;
        }
        device.synchronize()?;
        let found = findings(stream.synchronize());
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.kernel())), ["shift", "mark"]);
        stream.synchronize()?;
    }
    Ok(())
}

#[test]
fn a_kernels_own_fault_comes_before_findings() -> Result<()> {
    let device = Device::sanitizer();
    shift(device.grid(1, [3, 3]), &mut device.zeros([3, 3])?)?;
    let Err(Error::Fault(fault)) = device.synchronize() else { panic!("nothing was raised") };
    assert_eq!(fault.message(), "index 3 is out of bounds for axis 1 of 'table' with size 3");
    assert!(fault.findings().is_empty());
    Ok(())
}

#[test]
fn an_unchecked_kernel_stays_in_its_memory() -> Result<()> {
    let device = Device::sanitizer();
    let mut x = device.zeros(4)?;
    // SAFETY: The sanitizer makes no access past the view, and the buffer goes on anyway.
    unsafe { overrun(device.grid(1, 4), &mut x.slice_mut(..3)?)? };
    assert_eq!(findings(x.to_vec())[0].message(), "an access is outside the memory of 'x'");
    assert_eq!(x.to_vec()?, [1, 1, 1, 0]);
    Ok(())
}

/// The variable is read once and a warning goes to standard error, so the test reads a copy of itself.
#[test]
fn the_variable_switches_it_on_and_equal_stores_only_warn() -> Result<()> {
    if env::var_os(IS_COPY).is_some() {
        let device = Device::best()?;
        assert_eq!(device, Device::cpu());
        let mut found = device.zeros(1)?;
        (0..2).try_for_each(|_| mark(device.grid(2, 32), 0, &mut found))?;
        eprintln!("{device}: {:?}", found.to_vec()?);
        return Ok(());
    }
    let errors = |sanitize, device| {
        let mut copy = Command::new(env::current_exe().unwrap());
        copy.args(["equal_stores_only_warn", "--nocapture"]).env(IS_COPY, "1");
        let output = copy.env("CHALCO_SANITIZE", sanitize).env("CHALCO_DEVICE", device).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    let on = errors("1", "");
    let warning = "chalco: RaceWarning: two threads store the same value in found[0]\n";
    assert_eq!(on.matches(warning).count(), 1, "{on}");
    assert!(on.ends_with("cpu with the sanitizer, because CHALCO_SANITIZE is set: [1]\n"), "{on}");
    assert_eq!(errors("0", "cpu"), "cpu, because CHALCO_DEVICE is cpu: [1]\n");
    let refusal = "CHALCO_DEVICE is cuda:0, but CHALCO_SANITIZE is set, which needs the CPU";
    assert!(errors("1", "cuda:0").contains(refusal));
    Ok(())
}

#[test]
fn the_zeros_of_a_local_array_only_warn() -> Result<()> {
    #[gpu_kernel]
    fn fresh(out: &mut [i32]) {
        py! {
            sums = cuda.local.array((2, 3), int32)
            sums[0, :] = 1
            sums[1, 2] += 7
            for k in range(2):
                kept = cuda.local.array(1, int32)
                if k == 0:
                    kept[0] = 5
                out[0] += kept[0] + sums[k, 2]
        }
    }
    if env::var_os(IS_COPY).is_some() {
        let device = Device::sanitizer();
        let mut out = device.zeros(1)?;
        fresh(device.grid(1, 1), &mut out)?;
        assert_eq!(out.to_vec()?, [13]);
        return Ok(());
    }
    let mut copy = Command::new(env::current_exe().unwrap());
    let output =
        copy.args(["local_array_only_warn", "--nocapture"]).env(IS_COPY, "1").output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{errors}");
    let warnings =
        errors.lines().filter_map(|line| line.strip_prefix("chalco: UnwrittenWarning: "));
    let expected =
        ["sums[1, 2]", "kept[0]"].map(|it| format!("{it} is read before anything has written it"));
    assert_eq!(Vec::from_iter(warnings), expected);
    Ok(())
}
