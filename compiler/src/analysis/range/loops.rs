//! Counters, and induction over a loop's other integers.
//!
//! Each [`Guess`] is taken as true at the top of the loop and tested at every jump back. If one
//! fails, the whole analysis runs again without it, so its last round rests only on invariants.

use super::facts::{at_most, less};
use super::interval::Interval;
use super::poly::{Atom, Poly};
use super::prove::Hoist;
use super::{Analysis, bounded};
use crate::ir::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Guess {
    NeverBelowStart,
    NeverAboveStart,
    NotNegative,
    Fits32Bits,
}

pub(super) struct OpenLoop<'a> {
    repeat: &'a Loop,
    /// With the parameter's position and first value.
    guesses: Vec<(usize, Guess, Poly)>,
    /// The 32-bit parameters that every iteration so far moves in one direction, with its sign.
    progressing: Vec<(usize, i128)>,
}

impl<'a> Analysis<'a> {
    pub(super) fn repeat(&mut self, repeat: &'a Loop) {
        let mut open = OpenLoop { repeat, guesses: Vec::new(), progressing: Vec::new() };
        for (at, &param) in
            repeat.params.iter().enumerate().filter(|(_, param)| param.ty.is_integer())
        {
            self.guess(at, &mut open);
            if !repeat.finite
                && [Type::I32, Type::U32].iter().any(|&ty| self.interval(param.into()).fits(ty))
            {
                open.progressing.extend([(at, 1), (at, -1)]);
            }
        }
        let mark = self.facts.mark();
        if let Some(counter) = repeat.counter {
            self.counter(repeat.label, counter);
        }
        self.loops.insert(repeat.label, open);
        self.region(&repeat.body);
        self.facts.forget(mark);
        if self.loops.remove(&repeat.label).is_some_and(|open| !open.progressing.is_empty()) {
            self.findings.finite.insert(repeat.label);
        }
    }

    fn guess(&mut self, at: usize, open: &mut OpenLoop<'a>) {
        let (param, init) = (open.repeat.params[at], open.repeat.init[at]);
        let (start, starts, all) = (self.exact(init), self.interval(init), Interval::of(param.ty));
        let atom = Poly::from(Atom::Var(param));
        for guess in
            [Guess::NeverBelowStart, Guess::NeverAboveStart, Guess::NotNegative, Guess::Fits32Bits]
        {
            let worthwhile = guess != Guess::Fits32Bits || param.ty.bytes() == 8;
            let allowed =
                self.refuted.as_ref().is_some_and(|refuted| !refuted.contains(&(param, guess)));
            if !(worthwhile && allowed && self.holds(guess, init, &start)) {
                continue;
            }
            let (fact, values) = match guess {
                Guess::NeverBelowStart => {
                    (at_most(&start, &atom), Interval::new(starts.low, all.high))
                }
                Guess::NeverAboveStart => {
                    (at_most(&atom, &start), Interval::new(all.low, starts.high))
                }
                Guess::NotNegative => (None, Interval::new(0, all.high)),
                Guess::Fits32Bits => (None, Interval::of(Type::I32)),
            };
            self.facts.define(fact);
            self.set_atom(param, values);
            open.guesses.push((at, guess, start.clone()));
        }
    }

    fn holds(&mut self, guess: Guess, value: Value, start: &Poly) -> bool {
        let goal = match guess {
            Guess::NeverBelowStart => at_most(start, &self.exact(value)),
            Guess::NeverAboveStart => at_most(&self.exact(value), start),
            Guess::NotNegative if self.interval(value).low >= 0 => return true,
            Guess::NotNegative => Some(self.exact(value)),
            Guess::Fits32Bits => return self.fitting([value], Type::I32, Hoist::Sizes).is_some(),
        };
        self.facts.proves(goal)
    }

    pub(super) fn next_iteration(&mut self, label: Label, args: &[Value]) {
        let Some(mut open) = self.loops.remove(&label) else { return };
        for (at, guess, start) in &open.guesses {
            if !self.holds(*guess, args[*at], start)
                && let Some(refuted) = &mut self.refuted
            {
                refuted.insert((open.repeat.params[*at], *guess));
            }
        }
        open.progressing.retain(|&(at, sign)| {
            let change = self.exact(args[at]).minus(&Atom::Var(open.repeat.params[at]).into());
            self.facts.proves(change.and_then(|change| change.scaled(sign)?.offset(-1)))
        });
        self.loops.insert(label, open);
    }

    fn counter(&mut self, label: Label, counter: Counter) {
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
