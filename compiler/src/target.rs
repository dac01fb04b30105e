//! What each generation of GPU has.

/// A generation that PTX is printed for. Later cards run it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target {
    /// The oldest that CUDA 13 still assembles for.
    Turing,
    Ampere,
}

/// Instructions that not every target, or every version of PTX, has. Each needs at least what those
/// before it need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    Base,
    /// `ldmatrix`, and `mma` with a depth of 8.
    Matrices,
    /// `mma` with a depth of 16.
    DeepMatrices,
    /// `cp.async`.
    AsyncCopies,
}

impl Target {
    pub const NEWEST: Self = Self::Ampere;

    pub fn name(self) -> &'static str {
        match self {
            Self::Turing => "sm_75",
            Self::Ampere => "sm_80",
        }
    }

    pub fn has(self, feature: Feature) -> bool {
        self >= feature.first_target()
    }
}

impl Feature {
    pub fn first_target(self) -> Target {
        match self {
            Self::Base | Self::Matrices => Target::Turing,
            Self::DeepMatrices | Self::AsyncCopies => Target::Ampere,
        }
    }

    pub fn first_ptx_version(self) -> &'static str {
        match self {
            Self::Base => "6.3",
            Self::Matrices => "6.5",
            Self::DeepMatrices | Self::AsyncCopies => "7.0",
        }
    }
}
