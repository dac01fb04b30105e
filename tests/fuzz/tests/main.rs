//! The tests of the passes.

mod gradients;
mod hazards;
mod packed;
mod passes;
mod random;
mod tiles;

use chalco_fuzz::Target;

#[cfg(not(feature = "gpu"))]
const TARGET: Target = Target::Interpreter;
#[cfg(feature = "gpu")]
const TARGET: Target = Target::Gpu;
