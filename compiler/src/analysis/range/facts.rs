//! What is known about the unknowns at one point of a kernel. A fact is a polynomial that is not
//! negative, filed under its leading atom.

use std::rc::Rc;

use chalco_contract::{MAX_BLOCK, MAX_EXTENT, MAX_GRID, MAX_SHARED_BYTES};
use rustc_hash::{FxHashMap, FxHashSet};

use super::interval::Interval;
use super::poly::{Atom, Poly};
use crate::ir::*;

/// Of the many facts that a long chain of branches gives about one atom, proofs use this many of
/// the first and of the last, so that each takes a bounded time.
const FACTS_AT_EACH_END: usize = 8;
/// Likewise, the facts that one path brings to a join.
const MOST_BROUGHT: usize = 64;

/// How many definitions deep a fact about a loop's variable is followed.
const CONSEQUENCE_DEPTH: u32 = 3;

pub(super) type Fact = Rc<Poly>;

/// What decides which of its cases a variable equals. Those with the same one take the same case.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Choice {
    Var(Var),
    Join(Label),
}

pub(super) struct Facts<'a> {
    pub interface: &'a Interface,
    /// Whether the version requires [`Condition::Small`] of every argument.
    are_small: bool,
    /// The scalar arguments that count or index something.
    pub sizes: FxHashSet<u32>,
    /// The variables that loops carry, which may stay well within their bounds.
    pub carried: FxHashSet<Atom>,
    /// Definitions that say so little that a launch shouldn't be asked to make up for them.
    rough: FxHashSet<Fact>,
    /// Intervals that are tighter than an atom's type.
    intervals: FxHashMap<Atom, Interval>,
    /// Facts that hold wherever their atom has a value.
    definitions: FxHashMap<Atom, Vec<Fact>>,
    /// For an atom that equals one of several polynomials, those.
    cases: FxHashMap<Atom, (Choice, Vec<Poly>)>,
    /// Facts that hold on the current path, and the order in which they were learnt.
    path: FxHashMap<Atom, Vec<Fact>>,
    trail: Vec<(Atom, Fact)>,
}

impl<'a> Facts<'a> {
    pub fn new(interface: &'a Interface, are_small: bool) -> Self {
        let (sizes, carried, rough, intervals, definitions, cases, path, trail) =
            Default::default();
        let mut facts = Self {
            interface,
            are_small,
            sizes,
            carried,
            rough,
            intervals,
            definitions,
            cases,
            path,
            trail,
        };
        for axis in Axis::ALL {
            for (index, count) in [
                (Atom::ThreadIdx(axis), Uniform::BlockDim(axis)),
                (Atom::BlockIdx(axis), Uniform::GridDim(axis)),
            ] {
                facts.define(less(&index.into(), &Atom::Uniform(count).into()));
            }
        }
        facts
    }

    pub fn interval(&self, atom: Atom) -> Interval {
        if let Some(&known) = self.intervals.get(&atom) {
            return known;
        }
        let most_threads = |axis: Axis| {
            (MAX_BLOCK[axis as usize] as i128)
                .min(self.interface.max_threads.map_or(i128::MAX, i128::from))
        };
        match atom {
            Atom::Var(var) => Interval::of(var.ty),
            Atom::Iterations(_) => Interval::of(Type::U64),
            Atom::ThreadIdx(axis) => {
                Interval::new(0, self.interval(Atom::Uniform(Uniform::BlockDim(axis))).high - 1)
            }
            Atom::BlockIdx(axis) => Interval::new(0, MAX_GRID[axis as usize] as i128 - 1),
            Atom::Uniform(Uniform::BlockDim(axis)) => Interval::new(1, most_threads(axis)),
            Atom::Uniform(Uniform::GridDim(axis)) => {
                Interval::new(1, MAX_GRID[axis as usize] as i128)
            }
            Atom::Uniform(Uniform::SharedBytes) => Interval::new(0, MAX_SHARED_BYTES.into()),
            Atom::Uniform(Uniform::Word(word)) => match self.interface.words[word as usize].kind {
                WordKind::Extent => Interval::new(
                    0,
                    if self.are_small { SMALL_SPAN.into() } else { MAX_EXTENT.into() },
                ),
                _ => Interval::of(self.interface.word_type(word)),
            },
            Atom::Uniform(Uniform::Quotient { word, addend, divisor }) => {
                let Interval { low, high } = self.interval(Atom::Uniform(Uniform::Word(word)));
                let [low, high] = [low, high]
                    .map(|bound| (bound + i128::from(addend)).div_euclid(divisor.into()));
                Interval::new(low, high)
            }
        }
    }

    pub fn interval_of(&self, poly: &Poly) -> Option<Interval> {
        poly.interval(|atom| self.interval(atom))
    }

    pub fn restrict(&mut self, atom: Atom, interval: Interval) {
        self.intervals.insert(atom, interval.meet(self.interval(atom)));
    }

    /// Records a fact that follows from how its leading atom is made.
    pub fn define(&mut self, fact: Option<Poly>) {
        if let Some((atom, fact)) = filed(fact) {
            self.definitions.entry(atom).or_default().push(fact);
        }
    }

    /// The same, unless the fact is about something earlier than `first`. That would have a value
    /// where `first` has none, and the fact might not hold there.
    pub fn define_with(&mut self, first: Var, fact: Poly) {
        if matches!(fact.leading(), Some(Atom::Var(var)) if var >= first) {
            self.define(Some(fact));
        }
    }

    pub fn define_roughly(&mut self, fact: Option<Poly>) {
        self.rough.extend(filed(fact.clone()).map(|(_, fact)| fact));
        self.define(fact);
    }

    pub fn is_rough(&self, fact: &Fact) -> bool {
        self.rough.contains(fact)
    }

    pub fn define_cases(&mut self, atom: Atom, choice: Choice, cases: Vec<Poly>) {
        self.cases.insert(atom, (choice, cases));
    }

    /// What `poly` is in each case of `atom`.
    pub fn cases(&self, poly: &Poly, atom: Atom) -> Option<Vec<Poly>> {
        let (choice, own) = self.cases.get(&atom)?;
        let alike = |atom| Some((atom, &self.cases.get(&atom).filter(|it| it.0 == *choice)?.1));
        let case = |at: usize| {
            let mut chosen = poly.atoms().filter_map(alike);
            chosen.try_fold(poly.clone(), |poly, (atom, cases)| poly.with(atom, &cases[at]))
        };
        (0..own.len()).map(case).collect()
    }

    /// `fact`, and what it says of earlier atoms if it is about a loop's variable. A proof that
    /// replaces `gap` by its upper bound would otherwise forget that `thread < gap`.
    pub fn with_consequences(&self, fact: Option<Poly>) -> Vec<Poly> {
        let mut found = Vec::from_iter(fact);
        let is_carried = |fact: &Poly| fact.leading().is_some_and(|it| self.carried.contains(&it));
        let mut done = usize::from(!found.iter().any(is_carried));
        for _ in 0..CONSEQUENCE_DEPTH {
            let more = found.iter().skip(done).flat_map(|fact| self.without_leading(fact));
            let more: Vec<_> = more.collect();
            done = found.len();
            found.extend(more);
        }
        found
    }

    /// `fact` with its leading variable cancelled against each bound that defines it.
    fn without_leading(&self, fact: &Poly) -> impl Iterator<Item = Poly> {
        let atom = fact.leading().filter(|atom| matches!(atom, Atom::Var(_)));
        let bounds = atom.and_then(|atom| self.definitions.get(&atom)).into_iter().flatten();
        let cancelled = bounds.filter_map(move |bound| {
            let (own, other) =
                (fact.split(atom?).0.as_constant()?, bound.split(atom?).0.as_constant()?);
            (own.signum() != other.signum()).then_some(())?;
            fact.scaled(other.abs())?.plus(&bound.scaled(own.abs())?)
        });
        cancelled.filter(|fact| self.interval_of(fact).is_some_and(|values| values.low < 0))
    }

    /// Whether the path has compared a thread's position along the axis with an argument.
    pub fn is_guarded(&self, axis: Axis) -> bool {
        let limits = |fact: &Fact| {
            let slope = self.interval_of(&fact.split(Atom::BlockIdx(axis)).0);
            slope.is_some_and(|slope| slope.high < 0)
                && fact.atoms().any(|atom| matches!(atom, Atom::Uniform(Uniform::Word(_))))
        };
        self.about(Atom::ThreadIdx(axis)).any(limits)
    }

    /// Records a fact of the current path.
    pub fn learn(&mut self, fact: Option<Poly>) {
        if let Some((atom, fact)) = filed(fact) {
            self.path.entry(atom).or_default().push(Rc::clone(&fact));
            self.trail.push((atom, fact));
        }
    }

    /// The facts about `atom`, the most recent first.
    pub fn about(&self, atom: Atom) -> impl Iterator<Item = &Fact> {
        let [path, definitions] = [&self.path, &self.definitions].map(|facts| {
            let all = facts.get(&atom).map_or(&[][..], Vec::as_slice);
            let (first, rest) = all.split_at(all.len().min(FACTS_AT_EACH_END));
            first.iter().chain(&rest[rest.len().saturating_sub(FACTS_AT_EACH_END)..])
        });
        path.rev().chain(definitions)
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn since(&self, mark: usize) -> Vec<Fact> {
        self.trail[mark..].iter().take(MOST_BROUGHT).map(|(_, fact)| Rc::clone(fact)).collect()
    }

    pub fn forget(&mut self, mark: usize) {
        for (atom, _) in self.trail.drain(mark..) {
            self.path.get_mut(&atom).and_then(Vec::pop);
        }
    }
}

fn filed(fact: Option<Poly>) -> Option<(Atom, Fact)> {
    let fact = fact?.tightened();
    Some((fact.leading()?, Rc::new(fact)))
}

/// The fact or goal `a <= b`.
pub(super) fn at_most(a: &Poly, b: &Poly) -> Option<Poly> {
    b.minus(a)
}

/// The fact or goal `a < b`.
pub(super) fn less(a: &Poly, b: &Poly) -> Option<Poly> {
    at_most(a, b)?.offset(-1)
}
