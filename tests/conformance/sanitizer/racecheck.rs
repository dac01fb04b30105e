//! Holds the planted races on shared memory against NVIDIA's racecheck. `bundle/run racecheck` runs it.

use std::collections::BTreeSet;
use std::env;
use std::process::Command;

use chalco::Device;

use super::findings;
use super::planted::lines_of;
use super::planted::shared_races::ALL;

/// Set in the copy of this program that racecheck watches: whether it runs the mended kernels.
const MENDED: &str = "CHALCO_TEST_MENDED";

/// Races that racecheck misses, in plain CUDA C++ too. In the first, the writer reads the element just
/// before it writes. In the others, one side is atomic.
const MISSED: [&str; 3] = ["scan_in_place", "total_read_too_early", "zeroed_too_late"];

fn racecheck(mended: bool) -> String {
    let output = Command::new("compute-sanitizer")
        .args(["--tool", "racecheck", "--print-limit", "0"])
        .arg(env::current_exe().unwrap())
        .args(["--ignored", "racecheck::"])
        .env(MENDED, mended.to_string())
        .output()
        .expect("compute-sanitizer should be installed");
    let report = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(report.contains("1 passed") && report.contains("RACECHECK SUMMARY"), "{report}");
    report
}

/// The lines that a report blames in a kernel: `… access at name_kernel+0x90 in file.py:12 […]`.
fn blamed_lines(report: &str, kernel: &str) -> BTreeSet<u32> {
    let accesses = report.lines().filter(|line| line.contains(&format!(" at {kernel}_kernel")));
    let number = |line: &str| line.split_once(".py:")?.1.split(' ').next()?.parse().ok();
    accesses.map(|line| number(line).unwrap_or_else(|| panic!("no line in: {line}"))).collect()
}

#[test]
#[ignore = "needs compute-sanitizer"]
fn both_blame_the_same_lines() {
    if let Ok(mended) = env::var(MENDED) {
        let gpu = Device::cuda(0).unwrap();
        return ALL.iter().for_each(|bug| _ = bug.run(&gpu, mended == "true").unwrap());
    }
    let mut differing = Vec::new();
    for mended in [false, true] {
        let report = racecheck(mended);
        for bug in ALL {
            let own = lines_of(&findings(bug.run(&Device::sanitizer(), mended)));
            let theirs = blamed_lines(&report, bug.name);
            let name = format!("{}{}", bug.name, if mended { ", mended" } else { "" });
            println!("{name:<32} sanitizer {:<12} racecheck {theirs:?}", format!("{own:?}"));
            let is_missed = !mended && MISSED.contains(&bug.name) && theirs.is_empty();
            differing.extend((own != theirs && !is_missed).then_some(name));
        }
    }
    assert!(differing.is_empty(), "they differ on {differing:?}");
}
