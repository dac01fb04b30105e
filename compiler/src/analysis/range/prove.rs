//! Shows that a polynomial is not negative, by replacing its atoms with their bounds, the latest
//! first. If only atoms that a launch knows are left, the rest can become a launch condition.

use super::facts::Facts;
use super::plausible::Hoist;
use super::poly::{Atom, Poly};
use crate::ir::Uniform;

/// The polynomials that one proof may look at.
const STEPS: u32 = 96;
const MOST_ALTERNATIVES: usize = 4;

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
        let needs = each.collect::<Option<Vec<_>>>()?.concat();
        let is_futile = |clause: &Vec<Poly>| clause.iter().all(|it| self.undercuts_guard(it));
        (hoist == Hoist::Sizes || !needs.iter().any(is_futile)).then_some(needs)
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
        if let Some(simpler) = goal.atoms().find_map(|factor| self.divided(&goal, factor)) {
            return self.show(simpler, hoist);
        }
        let proof = self.eliminate(&goal, atom, Hoist::None);
        proof.or_else(|| self.facts.is_plausible(&goal, hoist).then(|| vec![vec![goal]]))
    }

    /// An equivalent of `goal` without a positive `factor` that all its terms have.
    fn divided(&self, goal: &Poly, factor: Atom) -> Option<Poly> {
        let (slope, rest) = goal.split(factor);
        let constant = rest.as_constant().filter(|constant| (-1..=0).contains(constant))?;
        (self.facts.interval(factor).low > 0).then(|| slope.offset(constant))?
    }

    /// Tries each bound of `atom`. Where several need a condition, any of them will do.
    fn eliminate(&mut self, goal: &Poly, atom: Atom, hoist: Hoist) -> Option<Needs> {
        let hoist =
            if self.facts.carried.contains(&atom) { hoist.at_most(Hoist::Extents) } else { hoist };
        let mut best: Option<Needs> = None;
        for (goals, hoist) in self.premises(goal, atom, hoist) {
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

    /// Lists of goals without `atom`, any of which implies `goal`, and what each may hoist.
    fn premises(&self, goal: &Poly, atom: Atom, hoist: Hoist) -> Vec<(Vec<Poly>, Hoist)> {
        let (slope, rest) = goal.split(atom);
        let at = |value: &Poly| slope.times(value)?.plus(&rest);
        let (cases, values) = (self.facts.cases(goal, atom), self.facts.interval(atom));
        let (cases, single) = (cases.map(|all| (all, hoist)), |goal| (vec![goal], hoist));
        let (sign, extreme) = match self.facts.interval_of(&slope) {
            Some(slopes) if slopes.low >= 0 => (1, values.low),
            Some(slopes) if slopes.high <= 0 => (-1, values.high),
            _ => return cases.into_iter().collect(),
        };
        let mut goals = Vec::new();
        for fact in self.facts.about(atom) {
            // The fact is `scale * sign * atom + bound >= 0`.
            let (scale, bound) = fact.split(atom);
            let is_positive = |it: &Poly| self.facts.interval_of(it).is_some_and(|it| it.low > 0);
            let Some(scale) = scale.scaled(sign).filter(is_positive) else { continue };
            // The goal is an integer, so it is enough that it be above -1.
            let premise = || {
                let above = rest.offset(1)?.times(&scale)?.offset(-1)?;
                slope.times(&bound.scaled(-sign)?)?.plus(&above)
            };
            let most = if self.facts.is_rough(fact) { hoist.at_most(Hoist::None) } else { hoist };
            goals.extend(premise().map(|goal| (vec![goal], most)));
            if let Some(scale @ 2..) = scale.as_constant()
                && matches!(hoist, Hoist::Bounds | Hoist::Extents)
                && sign < 0
            {
                goals.extend(quotient(&bound, scale).and_then(|most| at(&most)).map(single));
            }
        }
        // An index's own interval says less than its dimension does.
        let by_interval = at(&extreme.into())
            .filter(|_| sign > 0 || !matches!(atom, Atom::ThreadIdx(_) | Atom::BlockIdx(_)));
        goals.into_iter().chain(cases).chain(by_interval.map(single)).collect()
    }
}

/// `dividend // divisor` as an atom of the launch, if it is an argument plus a constant. This
/// keeps what eliminating forgets: that a loop's last tile ends with the array if its size divides.
pub(super) fn quotient(dividend: &Poly, divisor: i128) -> Option<Poly> {
    let atom @ Atom::Uniform(Uniform::Word(word)) = dividend.leading()? else { return None };
    let addend = i32::try_from(dividend.minus(&atom.into())?.as_constant()?).ok()?;
    Some(
        Atom::Uniform(Uniform::Quotient { word, addend, divisor: u32::try_from(divisor).ok()? })
            .into(),
    )
}
