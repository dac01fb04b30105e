//! Which conditions are worth leaving to a launch. One that real launches miss would cost them the
//! whole version, where a failed proof costs one check.

use super::facts::Facts;
use super::interval::Interval;
use super::poly::{Atom, Poly};
use crate::ir::{Axis, Term, Uniform, WordKind};

/// A bounds condition with a greater constant comes from the range of a type, not from the kernel.
const LARGEST_PLAUSIBLE_CONSTANT: i128 = 1 << 20;
/// The sizes of a large launch, but not a huge one: of an array's only axis, of one axis among
/// others, and of any product of those.
const LENGTH: i128 = 1 << 20;
const SIDE: i128 = 1 << 9;
const VOLUME: i128 = 1 << 27;
/// A 64-bit scalar that is no size may be a seed or a key.
const SEED: i128 = 1 << 40;

/// Which conditions a proof may leave to the launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hoist {
    None,
    /// Those that a correct caller is likely to meet, whatever the sizes.
    Bounds,
    /// The same, but for a limit on the block.
    Extents,
    /// Those that hold unless the launch is huge.
    Sizes,
}

impl Hoist {
    /// What is left if bounds may be hoisted only as `most` says.
    pub fn at_most(self, most: Self) -> Self {
        if matches!(self, Self::Bounds | Self::Extents) { most } else { self }
    }
}

impl Facts<'_> {
    pub fn is_plausible(&self, condition: &Poly, hoist: Hoist) -> bool {
        let Some(terms) = condition.to_terms() else { return false };
        let is_block = |atom| matches!(atom, Atom::Uniform(Uniform::BlockDim(_)));
        match hoist {
            Hoist::None => false,
            Hoist::Extents if condition.atoms().all(is_block) => false,
            Hoist::Bounds | Hoist::Extents => {
                let values = condition.interval(|atom| self.unless_empty(atom));
                condition.constant_term().abs() <= LARGEST_PLAUSIBLE_CONSTANT
                    && values.is_none_or(|values| values.high >= 0)
            }
            Hoist::Sizes => {
                terms.iter().map(|term| self.typical(term)).fold(0, i128::saturating_add) >= 0
            }
        }
    }

    /// Whether `condition` limits the threads of a kernel that tests its index. Such a kernel is
    /// launched with threads to spare.
    pub fn undercuts_guard(&self, condition: &Poly) -> bool {
        Axis::ALL.into_iter().any(|axis| {
            let per_block = condition.split(Atom::Uniform(Uniform::GridDim(axis))).0;
            per_block.atoms().any(|atom| atom == Atom::Uniform(Uniform::BlockDim(axis)))
                && self.is_guarded(axis)
        })
    }

    /// The values of `atom` in a launch with no empty array.
    fn unless_empty(&self, atom: Atom) -> Interval {
        let values = self.interval(atom);
        match atom {
            Atom::Uniform(Uniform::Word(word))
                if self.interface.words[word as usize].kind == WordKind::Extent =>
            {
                Interval::new(values.low.max(1), values.high)
            }
            _ => values,
        }
    }

    fn typical(&self, term: &Term) -> i128 {
        let (mut sides, mut rest) = (1, i128::from(term.coefficient));
        for factor in &term.factors {
            rest = rest.saturating_mul(match *factor {
                Uniform::GridDim(Axis::X) => 1 << 12,
                Uniform::BlockDim(Axis::X) => 1 << 8,
                Uniform::GridDim(_) => 1 << 6,
                Uniform::BlockDim(_) => 1 << 3,
                Uniform::Word(word) if self.is_length(word) => LENGTH,
                Uniform::Word(word) if self.may_be_seed(word) => SEED,
                Uniform::Word(_) | Uniform::SharedBytes | Uniform::Quotient { .. } => {
                    sides = VOLUME.min(sides * SIDE);
                    1
                }
            });
        }
        rest.saturating_mul(sides)
    }

    fn is_length(&self, word: u32) -> bool {
        self.interface.array_of(word).is_some_and(|(array, at)| (array.words().rank, at) == (1, 1))
    }

    fn may_be_seed(&self, word: u32) -> bool {
        matches!(self.interface.words[word as usize].kind, WordKind::Scalar(ty) if ty.bytes() == 8)
            && !self.sizes.contains(&word)
    }
}
