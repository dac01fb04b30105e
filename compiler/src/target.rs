//! What each generation of GPU has.

use chalco_contract::Target;

/// Instructions that not every target, or every version of PTX, has. Each needs at least what those
/// before it need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    Base,
    /// `ldmatrix`, and `mma` with a depth of 8.
    Matrices,
    Tanh,
    /// `mma` with a depth of 16 or of other types, rounding two numbers to 16 bits at once, their
    /// minimum and maximum, and arithmetic in bfloat16.
    DeepMatrices,
    /// `cp.async`.
    AsyncCopies,
    BfloatAtomics,
    /// `wgmma`, and the tensor copy engine.
    Warpgroups,
}

/// The name in PTX, such as `sm_75`.
pub(crate) fn name(target: Target) -> &'static str {
    match target {
        Target::Turing => "sm_75",
        Target::Ampere => "sm_80",
        Target::Hopper => "sm_90a",
    }
}

impl Feature {
    pub fn is_on(self, target: Target) -> bool {
        target >= self.first_target()
    }

    pub fn first_target(self) -> Target {
        match self {
            Self::Base | Self::Matrices | Self::Tanh => Target::Turing,
            Self::DeepMatrices | Self::AsyncCopies => Target::Ampere,
            Self::BfloatAtomics | Self::Warpgroups => Target::Hopper,
        }
    }

    pub fn first_ptx_version(self) -> &'static str {
        match self {
            Self::Base => "6.3",
            Self::Matrices => "6.5",
            Self::Tanh | Self::DeepMatrices | Self::AsyncCopies => "7.0",
            Self::BfloatAtomics | Self::Warpgroups => "8.0",
        }
    }
}
