//! A guard against miscompiles: random kernels, each run before and after the passes.
//!
//! `generate` writes a kernel from a seed, `launches` finds launches for it, and `compare` holds
//! each version that a launch admits against the front end's body, in the compiler's interpreter
//! and, with feature `gpu`, on the GPU. `tiles` does the like for tile kernels, and `gradients` for
//! derivatives.

mod compare;
mod generate;
#[cfg(feature = "gpu")]
mod gpu;
pub mod gradients;
mod launches;
mod numbers;
mod program;
mod tally;
pub mod tiles;

use std::sync::Mutex;

pub use self::compare::check;
pub use self::generate::generate;
pub use self::program::Program;
pub use self::tally::Tally;

/// The compiler recurses, and its frames are large in a debug build.
const STACK_BYTES: usize = 64 << 20;
const LAUNCHES: usize = 6;

/// Where the optimised versions run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// In the interpreter.
    Interpreter,
    /// On the GPU. A thread kernel runs in the interpreter first.
    #[cfg(feature = "gpu")]
    Gpu,
}

impl Target {
    const ALL: &[Self] = &[
        Self::Interpreter,
        #[cfg(feature = "gpu")]
        Self::Gpu,
    ];
    /// The GPU, if the build has that feature.
    pub const BEST: Self = Self::ALL[Self::ALL.len() - 1];
}

/// Checks the thread kernel of this seed.
///
/// # Errors
/// As for [`check`].
pub fn check_seed(seed: u64, target: Target) -> Result<Tally, String> {
    check(&generate(seed), seed, LAUNCHES, target)
}

/// Checks each seed, on all cores. Returns what ran, and the failures by seed.
pub fn campaign(
    seeds: impl Iterator<Item = u64> + Send,
    check: impl Fn(u64) -> Result<Tally, String> + Sync,
) -> (Tally, Vec<(u64, String)>) {
    let (seeds, results) = (Mutex::new(seeds), Mutex::new((Tally::default(), Vec::new())));
    let next = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next() {
            let result = check(seed);
            let (tally, failures) = &mut *results.lock().unwrap();
            match result {
                Ok(more) => tally.absorb(more),
                Err(failure) => failures.push((seed, failure)),
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap();
        }
    });
    results.into_inner().unwrap()
}
