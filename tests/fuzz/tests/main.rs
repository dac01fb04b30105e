//! The tests of the passes.

mod gradients;
mod hazards;
mod packed;
mod passes;
mod random;
mod tiles;

use chalco_fuzz::Target;

const TARGET: Target = Target::BEST;
