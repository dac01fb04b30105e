//! A fixed sample of the random differentiable kernels.

use chalco_fuzz::{campaign, gradients};

use crate::TARGET;

const SEEDS: u64 = 12;

#[test]
fn both_modes_agree_with_differences() {
    let (tally, failures) =
        campaign(0..SEEDS, |seed| gradients::check(seed, gradients::Versions::All(TARGET)));
    if let Some((seed, failure)) = failures.first() {
        let program = gradients::generate(*seed).program;
        panic!("{} kernels failed. Seed {seed}: {failure}\n{program}", failures.len());
    }
    assert_eq!(tally.count("kernels that agree"), SEEDS);
    let loops = ["for loops", "while loops", "loops over rows", "loops over tiles"];
    for what in loops.into_iter().chain(["uses of continue", "sums", "shared stores"]) {
        assert!(tally.count(what) > 0, "the sample has no {what}:\n{tally}");
    }
}
