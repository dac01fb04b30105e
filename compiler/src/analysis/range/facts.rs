//! What is known about the unknowns at one point of a kernel. A fact is a polynomial that is not
//! negative, filed under its leading atom.

use std::rc::Rc;

use chalco_contract::{MAX_BLOCK, MAX_EXTENT, MAX_GRID, MAX_SHARED_BYTES};
use rustc_hash::FxHashMap;

use super::interval::Interval;
use super::poly::{Atom, Poly};
use crate::ir::*;

/// Of the many facts that a long chain of branches gives about one atom, proofs use this many of
/// the first and of the last, so that each takes a bounded time.
const FACTS_AT_EACH_END: usize = 8;
/// Likewise, the facts that one path brings to a join.
const MOST_BROUGHT: usize = 64;

pub(super) type Fact = Rc<Poly>;

pub(super) struct Facts<'a> {
    pub interface: &'a Interface,
    /// Whether the version requires [`Condition::Compact`] of every argument.
    compact: bool,
    /// Intervals that are tighter than an atom's type.
    intervals: FxHashMap<Atom, Interval>,
    /// Facts that hold wherever their atom has a value.
    definitions: FxHashMap<Atom, Vec<Fact>>,
    /// For an atom that equals one of several polynomials, those.
    cases: FxHashMap<Atom, Vec<Poly>>,
    /// Facts that hold on the current path, and the order in which they were learnt.
    path: FxHashMap<Atom, Vec<Fact>>,
    trail: Vec<(Atom, Fact)>,
}

impl<'a> Facts<'a> {
    pub fn new(interface: &'a Interface, compact: bool) -> Self {
        let (intervals, definitions, cases, path, trail) = Default::default();
        let mut facts = Self { interface, compact, intervals, definitions, cases, path, trail };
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
                    if self.compact { COMPACT_SPAN.into() } else { MAX_EXTENT.into() },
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

    pub fn define_cases(&mut self, atom: Atom, cases: Vec<Poly>) {
        self.cases.insert(atom, cases);
    }

    pub fn cases(&self, atom: Atom) -> Option<&[Poly]> {
        self.cases.get(&atom).map(Vec::as_slice)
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
