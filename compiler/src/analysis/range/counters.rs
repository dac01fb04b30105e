//! The index of a counted loop.

use super::facts::{at_most, less};
use super::interval::Interval;
use super::plausible::Hoist;
use super::poly::Atom;
use super::{Analysis, bounded};
use crate::ir::*;

impl Analysis<'_> {
    pub(super) fn counter(&mut self, label: Label, counter: Counter) {
        let (index, bounds) = (counter.index, counter.bounds());
        let small = self.fitting(bounds, Type::I32, Hoist::Sizes);
        let limits = Interval::of(if small.is_some() { Type::I32 } else { index.ty });
        let [start, stop, step] =
            small.clone().unwrap_or_else(|| bounds.map(|bound| self.exact(bound)));
        let (starts, stops) =
            (self.interval(counter.start).meet(limits), self.interval(counter.stop).meet(limits));
        let (stepping, sign, values) = if self.facts.proves(step.offset(-1)) {
            (Stepping::Up, 1, Interval::new(starts.low, stops.high - 1))
        } else if self.facts.proves(step.negated().offset(-1)) {
            (Stepping::Down, -1, Interval::new(stops.low + 1, starts.high))
        } else {
            self.set_atom(index, starts.hull(stops));
            return;
        };

        let beyond = stop.plus(&step).and_then(|sum| sum.offset(-sign));
        let stays = |ty| {
            beyond
                .as_ref()
                .map(|beyond| bounded(beyond, ty)[usize::from(sign < 0)].clone())
                .unwrap_or_default()
        };
        let narrow = small.is_some() && self.establish([stays(Type::I32)], Hoist::Sizes);
        if narrow {
            self.findings.operand_types.insert(index, Type::I32);
        }
        if narrow || self.facts.proves(stays(index.ty)) {
            self.findings.steppings.insert(label, stepping);
        }

        self.note_stride(index, &start, &step);

        // A constant step's multiples are kept apart, so that tiles can be proved to fit.
        let iterations = Atom::Iterations(index);
        let strided = step
            .as_constant()
            .filter(|step| step.abs() > 1)
            .and_then(|_| step.times(&iterations.into())?.plus(&start));
        let poly = strided.unwrap_or_else(|| Atom::Var(index).into());
        let last = (values.high - values.low).max(0) / step.as_constant().map_or(1, i128::abs);
        self.facts.restrict(iterations, Interval::new(0, last));
        self.findings.most_iterations.insert(label, u64::try_from(last + 1).unwrap_or(u64::MAX));
        self.set_form(index, Some(poly.clone()), Some(values));
        let oriented = |low, high| if sign > 0 { (low, high) } else { (high, low) };
        let ((first, current), (later, end)) = (oriented(&start, &poly), oriented(&poly, &stop));
        self.facts.learn(at_most(first, current));
        self.facts.learn(less(later, end));
        // The loop has an iteration, which says something about its bounds.
        let (low, high) = oriented(&start, &stop);
        self.facts.learn(less(low, high));
    }
}
