//! A fixed sample of the random kernels.

use chalco_fuzz::{campaign, check_seed, generate};

use crate::TARGET;

const SEEDS: u64 = 200;

#[test]
fn random_kernels_agree_before_and_after_the_passes() {
    let (tally, failures) = campaign(0..SEEDS, |seed| check_seed(seed, TARGET));
    if let Some((seed, failure)) = failures.first() {
        panic!("{} kernels failed. Seed {seed}: {failure}\n{}", failures.len(), generate(*seed));
    }

    let versions = [
        "merged",
        "aligned",
        "proved",
        "strided",
        "small",
        "general",
        "CPU's proved",
        "CPU's general",
    ];
    let passes = [
        "scalar replacement",
        "range analysis",
        "dividing by multiplying",
        "narrowing",
        "computing trip counts",
        "loop-invariant code motion",
        "coarsening",
        "vectorising",
        "unrolling",
        "versioning loops",
        "peeling",
        "prefetching",
        "speculating",
    ];
    let versions = versions.map(|name| format!("runs of the {name} version"));
    let passes = passes.map(|name| format!("kernels changed by {name}"));
    let launches = ["that write", "that fault", "so large that only some blocks ran"];
    let calls = ["calls that stay", "recursion"].map(|kind| format!("kernels with {kind}"));
    let merged = ["along x", "along rows", "with loops", "with checks", "with barriers"];
    let merged = merged.map(|kind| format!("kernels merged {kind}"));
    for what in versions
        .iter()
        .chain(&passes)
        .chain(&calls)
        .chain(&merged)
        .chain(&launches.map(|kind| format!("launches {kind}")))
    {
        assert!(tally.count(what) >= 5, "the sample has too few {what}:\n{tally}");
    }
}
