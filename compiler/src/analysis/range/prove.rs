//! Shows that a polynomial is not negative, by replacing its atoms with their bounds, the latest
//! first. If only atoms that a launch knows are left, the rest can become a launch condition.

use super::facts::Facts;
use super::interval::Interval;
use super::poly::{Atom, Poly};
use crate::ir::{Array, Axis, HEADER_WORDS, Space, Uniform, WordKind};

/// The polynomials that one proof may look at.
const STEPS: u32 = 96;
const MOST_ALTERNATIVES: usize = 4;
/// A bounds condition with a greater constant comes from the range of a type, not from the kernel.
const LARGEST_PLAUSIBLE_CONSTANT: i128 = 1 << 20;

/// Which conditions a proof may leave to the launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hoist {
    None,
    /// Those that a correct caller is likely to meet, whatever the sizes.
    Bounds,
    /// Those that hold unless the launch is huge.
    Sizes,
}

/// What a proof leaves to the launch: of each list, one polynomial must not be negative.
pub(super) type Needs = Vec<Vec<Poly>>;

struct Search<'a, 'b> {
    facts: &'a Facts<'b>,
    steps: u32,
}

impl Facts<'_> {
    pub fn proves(&self, goal: Option<Poly>) -> bool {
        self.prove([goal], Hoist::None).is_some()
    }

    /// Proves all of `goals`. One that is `None` was too large to state.
    pub fn prove(
        &self,
        goals: impl IntoIterator<Item = Option<Poly>>,
        hoist: Hoist,
    ) -> Option<Needs> {
        let each =
            goals.into_iter().map(|goal| Search { facts: self, steps: STEPS }.show(goal?, hoist));
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    }

    fn is_plausible(&self, condition: &Poly, hoist: Hoist) -> bool {
        condition.to_terms().is_some()
            && match hoist {
                Hoist::None => false,
                Hoist::Bounds => {
                    let values = condition.interval(|atom| self.unless_empty(atom));
                    condition.constant_term().abs() <= LARGEST_PLAUSIBLE_CONSTANT
                        && values.is_none_or(|values| values.high >= 0)
                }
                Hoist::Sizes => condition
                    .interval(|atom| Interval::point(self.typical(atom)))
                    .is_some_and(|value| value.low >= 0),
            }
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

    /// A value from a large launch, but not a huge one.
    fn typical(&self, atom: Atom) -> i128 {
        let is_length = |word: u32| {
            let has_it = |array: &Array| {
                matches!(array.space, Space::Global { rank: 1, .. })
                    && array.words().extents().contains(&(HEADER_WORDS + word as usize))
            };
            self.interface.words[word as usize].kind == WordKind::Extent
                && self.interface.arrays.iter().any(has_it)
        };
        match atom {
            Atom::Uniform(Uniform::GridDim(Axis::X)) => 1 << 12,
            Atom::Uniform(Uniform::BlockDim(Axis::X)) => 1 << 8,
            Atom::Uniform(Uniform::GridDim(_)) => 1 << 6,
            Atom::Uniform(Uniform::BlockDim(_)) => 1 << 3,
            Atom::Uniform(Uniform::Word(word)) if is_length(word) => 1 << 20,
            _ => 1 << 9,
        }
    }
}

impl Search<'_, '_> {
    fn show(&mut self, goal: Poly, hoist: Hoist) -> Option<Needs> {
        self.steps = self.steps.checked_sub(1)?;
        let goal = goal.tightened();
        match self.facts.interval_of(&goal) {
            Some(values) if values.low >= 0 => return Some(Needs::new()),
            Some(values) if values.high < 0 => return None,
            _ => {}
        }
        let atom = goal.leading()?;
        if !matches!(atom, Atom::Uniform(_)) {
            return self.eliminate(&goal, atom, hoist);
        }
        let proof = self.eliminate(&goal, atom, Hoist::None);
        proof.or_else(|| self.facts.is_plausible(&goal, hoist).then(|| vec![vec![goal]]))
    }

    /// Tries each bound of `atom`. Where several need a condition, any of them will do.
    fn eliminate(&mut self, goal: &Poly, atom: Atom, hoist: Hoist) -> Option<Needs> {
        let (slope, rest) = goal.split(atom);
        let mut best: Option<Needs> = None;
        for goals in self.consequences(&slope, &rest, atom, hoist) {
            let each = goals.into_iter().map(|goal| self.show(goal, hoist));
            let Some(needs) = each.collect::<Option<Vec<_>>>().map(|needs| needs.concat()) else {
                continue;
            };
            match (best.as_deref_mut(), &needs[..]) {
                (_, []) => return Some(needs),
                (None, _) => best = Some(needs),
                (Some([known]), [more]) => {
                    more.iter().for_each(|poly| self.add_alternative(known, poly))
                }
                (Some(_), _) => {}
            }
        }
        best
    }

    /// Keeps the weakest conditions, and of too many, those that a typical launch meets.
    fn add_alternative(&self, known: &mut Vec<Poly>, new: &Poly) {
        let implies = |a: &Poly, b: &Poly| self.facts.proves(b.minus(a));
        if !known.iter().any(|old| implies(new, old)) {
            known.retain(|old| !implies(old, new));
            known.push(new.clone());
            known.sort_by_key(|condition| !self.facts.is_plausible(condition, Hoist::Sizes));
            known.truncate(MOST_ALTERNATIVES);
        }
    }

    /// Lists of goals without `atom`, any of which implies `slope * atom + rest >= 0`.
    fn consequences(&self, slope: &Poly, rest: &Poly, atom: Atom, hoist: Hoist) -> Vec<Vec<Poly>> {
        let at = |value: &Poly| slope.times(value)?.plus(rest);
        let cases = self.facts.cases(atom).and_then(|cases| cases.iter().map(at).collect());
        let values = self.facts.interval(atom);
        let (sign, extreme) = match self.facts.interval_of(slope) {
            Some(slopes) if slopes.low >= 0 => (1, values.low),
            Some(slopes) if slopes.high <= 0 => (-1, values.high),
            _ => return cases.into_iter().collect(),
        };
        let mut goals = Vec::new();
        for fact in self.facts.about(atom) {
            // The fact is `scale * sign * atom + bound >= 0`.
            let (scale, bound) = fact.split(atom);
            let Some(scale) =
                scale.as_constant().map(|scale| scale * sign).filter(|&scale| scale > 0)
            else {
                continue;
            };
            let limit = bound.scaled(-sign);
            // The goal is an integer, so it is enough that it be above -1.
            goals.extend((|| {
                slope.times(limit.as_ref()?)?.plus(&rest.scaled(scale)?)?.offset(scale - 1)
            })());
            if hoist == Hoist::Bounds && sign < 0 && scale > 1 {
                goals.extend(quotient(&bound, scale).and_then(|most| at(&most)));
            }
        }
        let single = |goal| vec![goal];
        // An index's own interval says less than its dimension does.
        let by_interval = at(&extreme.into())
            .filter(|_| sign > 0 || !matches!(atom, Atom::ThreadIdx(_) | Atom::BlockIdx(_)));
        goals.into_iter().map(single).chain(cases).chain(by_interval.map(single)).collect()
    }
}

/// `dividend // divisor` as an atom of the launch, if it is an argument plus a constant. This
/// keeps what eliminating forgets: that a loop's last tile ends with the array if its size divides.
fn quotient(dividend: &Poly, divisor: i128) -> Option<Poly> {
    let atom @ Atom::Uniform(Uniform::Word(word)) = dividend.leading()? else { return None };
    let addend = i32::try_from(dividend.minus(&atom.into())?.as_constant()?).ok()?;
    Some(
        Atom::Uniform(Uniform::Quotient { word, addend, divisor: u32::try_from(divisor).ok()? })
            .into(),
    )
}
