//! What Nsight Compute and compute-sanitizer show. Pass `--include-ignored` where they are installed.

use std::fs;

use chalco::Result;
use chalco::prelude::*;

use super::{double, output, solve};
use crate::child;

const NCU: [&str; 3] = ["ncu", "--clock-control", "none"];

#[gpu_kernel(unchecked)]
unsafe fn store(x: &mut [f32], at: i64) {
    py! {
        value = math.exp(x[0])
        x[at] = value
    }
}
const STORING_LINE: u32 = line!() - 3;

#[test]
#[ignore = "needs Nsight Compute"]
fn ncu_selects_kernels_by_range() -> Result<()> {
    let launches = [("solver@step/", 2), ("outer/", 1), ("chalco@store/", 1), ("request", 1)];
    for (range, expected) in launches {
        let options = ["--metrics", "launch__block_size", "--nvtx", "--nvtx-include", range];
        let test = "profiling::tools::ncu_selects_kernels_by_range";
        let Some(mut child) = child(&[&NCU[..], &options].concat(), test) else {
            let device = Device::cuda(0)?;
            let mut x = device.zeros(32)?;
            // SAFETY: the index is within `x`.
            unsafe { store(device.grid(1, 1), &mut x, 1) }?;
            let outer = chalco::profile::range("outer");
            double(device.grid(1, 32), &mut x)?;
            drop(outer);
            let request = chalco::profile::start("request");
            double(device.grid(1, 32), &mut x)?;
            request.end();
            return solve(&device);
        };
        let (report, _) = output(&mut child);
        let kernel = if range == "chalco@store/" { "store_kernel" } else { "double_kernel" };
        let profiled: Vec<_> = report.lines().filter(|it| it.contains("== Profiling")).collect();
        let is_right = profiled.len() == expected && profiled.iter().all(|it| it.contains(kernel));
        assert!(is_right, "{range}: {report}");
    }
    Ok(())
}

#[test]
#[ignore = "needs Nsight Compute"]
fn ncu_shows_the_python_line() -> Result<()> {
    let options = "--section SourceCounters --page source --print-source cuda,sass --csv";
    let tool: Vec<_> = NCU.into_iter().chain(options.split(' ')).collect();
    let Some(mut child) = child(&tool, "profiling::tools::ncu_shows_the_python_line") else {
        let device = Device::cuda(0)?;
        // SAFETY: the index is within the buffer.
        return unsafe { store(device.grid(1, 1), &mut device.zeros(2)?, 1) };
    };
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join(file!());
    fs::create_dir_all(source.parent().unwrap()).unwrap();
    fs::write(source, include_str!("tools.rs")).unwrap();
    let (report, _) = output(child.current_dir(&folder));
    let (before, _) = report.split_once("STG").expect(&report);
    let (_, line) = before.split_once(&format!("\n\"{STORING_LINE}\",")).expect(&report);
    let is_source = |row: &str| row.split('"').nth(1).is_some_and(|it| it.parse::<u32>().is_ok());
    assert!(line.lines().next().unwrap().contains("x[at] = value"), "{report}");
    assert!(!line.lines().skip(1).any(is_source), "{report}");
    Ok(())
}

#[test]
#[ignore = "needs compute-sanitizer"]
fn compute_sanitizer_shows_the_python_line() -> Result<()> {
    let test = "profiling::tools::compute_sanitizer_shows_the_python_line";
    let Some(mut child) = child(&["compute-sanitizer", "--show-backtrace", "no"], test) else {
        let device = Device::cuda(0)?;
        // SAFETY: none, but the tool stops the store, in a process that does nothing else.
        unsafe { store(device.grid(1, 1), &mut device.zeros(2)?, 1 << 30) }?;
        return device.synchronize();
    };
    let report = String::from_utf8(child.output().unwrap().stdout).unwrap();
    let (_, finding) = report.split_once("Invalid __global__ write of size 4").expect(&report);
    let place = finding.lines().nth(1).unwrap();
    assert!(place.ends_with(&format!("tools.rs:{STORING_LINE}")), "{report}");
    Ok(())
}
