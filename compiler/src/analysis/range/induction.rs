//! Induction over the integers that a loop carries: their bounds, and whether they make it end.
//!
//! Each [`Guess`] is taken as true at the top of the loop and tested at every jump back. If one
//! fails, the whole analysis runs again without it, so its last round rests only on invariants.

use super::Analysis;
use super::facts::at_most;
use super::interval::Interval;
use super::plausible::Hoist;
use super::poly::{Atom, Poly};
use crate::ir::*;

/// A number of up to 65 bits can be halved or doubled no more often, and then the loop is left.
const MOST_HALVINGS: u64 = 66;
/// How many operations deep a loop's test is searched for its variables.
const TEST_DEPTH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Guess {
    NeverBelowStart,
    NeverAboveStart,
    NotNegative,
    Fits32Bits,
    /// For a variable that flips, or goes round a ring.
    AtMost(i128),
    /// It is at most the parameter at this position, plus so much.
    Trails(usize, i128),
}

/// What an iteration may do to a measure. Any of them bounds the iterations.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// These two count only for 32 bits, as a loop over 64 doesn't end in any useful time.
    Rises,
    Falls,
    Doubles,
    Halves,
}

/// The parameter at a position, less the one at another.
type Measure = (usize, Option<usize>);

pub(super) struct OpenLoop<'a> {
    pub repeat: &'a Loop,
    /// With the parameter's position and first value.
    guesses: Vec<(usize, Guess, Poly)>,
    /// What every jump back has done so far.
    progress: Vec<(Measure, Progress)>,
}

impl<'a> Analysis<'a> {
    pub(super) fn repeat(&mut self, repeat: &'a Loop) {
        let mut open = OpenLoop { repeat, guesses: Vec::new(), progress: Vec::new() };
        let integers = (0..repeat.params.len()).filter(|&at| repeat.params[at].ty.is_integer());
        let mut measures: Vec<Measure> = Vec::new();
        for at in integers {
            self.facts.carried.insert(Atom::Var(repeat.params[at]));
            let usual = [Guess::NeverBelowStart, Guess::NeverAboveStart, Guess::NotNegative];
            let short = (repeat.params[at].ty.bytes() == 8).then_some(Guess::Fits32Bits);
            for guess in usual.into_iter().chain(short).chain(self.ring_size(repeat, at)) {
                self.guess(at, guess, &mut open);
            }
            measures.push((at, None));
        }
        for (at, other) in self.tested_pair(repeat).into_iter().flat_map(|[a, b]| [(a, b), (b, a)])
        {
            (0..2).for_each(|slack| self.guess(at, Guess::Trails(other, slack), &mut open));
            measures.push((at, Some(other)));
        }
        for measure @ (at, other) in measures.into_iter().filter(|_| repeat.counter.is_none()) {
            let is_short = |at: usize| {
                [Type::I32, Type::U32]
                    .iter()
                    .any(|&ty| self.interval(repeat.params[at].into()).fits(ty))
            };
            open.progress.extend([(measure, Progress::Doubles), (measure, Progress::Halves)]);
            if is_short(at) && other.is_none_or(is_short) {
                open.progress.extend([(measure, Progress::Rises), (measure, Progress::Falls)]);
            }
        }

        let mark = self.facts.mark();
        if let Some(counter) = repeat.counter {
            self.counter(repeat.label, counter);
        }
        self.loops.insert(repeat.label, open);
        self.region(&repeat.body);
        self.facts.forget(mark);
        for (_, progress) in self.loops.remove(&repeat.label).into_iter().flat_map(|it| it.progress)
        {
            self.findings.finite.insert(repeat.label);
            if matches!(progress, Progress::Doubles | Progress::Halves) {
                self.findings.most_iterations.insert(repeat.label, MOST_HALVINGS);
            }
        }
    }

    /// The guess that suits a parameter whose next value is `c - p`, `p ^ c`, `x & c` or `x % c`.
    fn ring_size(&self, repeat: &Loop, at: usize) -> Option<Guess> {
        let Some(Stmt::Jump { args, .. }) = repeat.body.last() else { return None };
        let next = self.definitions.get(&args.get(at)?.as_var()?)?;
        match (next.op, &next.args[..]) {
            (Op::Sub, &[most, _]) | (Op::Xor | Op::And, &[_, most]) => most.as_int(),
            (Op::Rem, &[_, size]) => Some(size.as_int()? - 1),
            _ => None,
        }
        .map(Guess::AtMost)
    }

    /// The positions of the two parameters that a `while` compares, as in `low < high`.
    fn tested_pair(&self, repeat: &Loop) -> Option<[usize; 2]> {
        let first = repeat.body.iter().find(|stmt| !matches!(stmt, Stmt::Inst(_)));
        let Some(&Stmt::If { condition, .. }) = first.filter(|_| repeat.counter.is_none()) else {
            return None;
        };
        let (mut values, mut found) = (vec![condition], Vec::new());
        for _ in 0..TEST_DEPTH {
            let made = values.iter().filter_map(|value| self.definitions.get(&value.as_var()?));
            values = made.flat_map(|inst| inst.args.iter().copied()).collect();
            let integers = values.iter().filter(|value| value.ty().is_integer());
            found.extend(
                integers.filter_map(|&it| repeat.params.iter().position(|&p| it == p.into())),
            );
        }
        found.sort_unstable();
        found.dedup();
        found.try_into().ok()
    }

    fn guess(&mut self, at: usize, guess: Guess, open: &mut OpenLoop<'a>) {
        let Loop { params, init, .. } = open.repeat;
        let (param, start) = (params[at], self.exact(init[at]));
        let allowed = self.refuted.as_ref().is_some_and(|all| !all.contains(&(param, guess)));
        if !(allowed && self.holds(guess, init, at, &start)) {
            return;
        }
        let (atom, starts, all) =
            (Poly::from(Atom::Var(param)), self.interval(init[at]), Interval::of(param.ty));
        let (fact, values) = match guess {
            Guess::NeverBelowStart => (at_most(&start, &atom), Interval::new(starts.low, all.high)),
            Guess::NeverAboveStart => (at_most(&atom, &start), Interval::new(all.low, starts.high)),
            Guess::NotNegative => (None, Interval::new(0, all.high)),
            Guess::Fits32Bits => (None, Interval::of(Type::I32)),
            Guess::AtMost(most) => (None, Interval::new(all.low, most)),
            Guess::Trails(other, slack) => {
                let fact = at_most(&atom, &Atom::Var(params[other]).into());
                for fact in self.facts.with_consequences(fact.and_then(|it| it.offset(slack))) {
                    self.facts.define_with(params[at].min(params[other]), fact);
                }
                (None, all)
            }
        };
        self.facts.define(fact);
        self.set_atom(param, values);
        open.guesses.push((at, guess, start));
    }

    /// Whether `guess` is true of the parameter at this position, when they all have these `values`.
    fn holds(&mut self, guess: Guess, values: &[Value], at: usize, start: &Poly) -> bool {
        let value = values[at];
        let goal = match guess {
            Guess::NeverBelowStart => at_most(start, &self.exact(value)),
            Guess::NeverAboveStart => at_most(&self.exact(value), start),
            Guess::NotNegative if self.interval(value).low >= 0 => return true,
            Guess::NotNegative => Some(self.exact(value)),
            Guess::Fits32Bits => return self.fitting([value], Type::I32, Hoist::Sizes).is_some(),
            Guess::AtMost(most) => return self.interval(value).high <= most,
            Guess::Trails(other, slack) => {
                self.measure(values, (other, Some(at))).and_then(|lead| lead.offset(slack))
            }
        };
        self.facts.proves(goal)
    }

    fn measure(&self, values: &[Value], (at, other): Measure) -> Option<Poly> {
        self.exact(values[at]).minus(&other.map_or_else(Poly::default, |at| self.exact(values[at])))
    }

    pub(super) fn next_iteration(&mut self, label: Label, args: &[Value]) {
        let Some(mut open) = self.loops.remove(&label) else { return };
        for (at, guess, start) in &open.guesses {
            if !self.holds(*guess, args, *at, start)
                && let Some(refuted) = &mut self.refuted
            {
                refuted.insert((open.repeat.params[*at], *guess));
            }
        }
        let params: Values = open.repeat.params.iter().map(|&param| param.into()).collect();
        open.progress.retain(|&(measure, progress)| {
            let goals = || {
                let (old, new) = (self.measure(&params, measure)?, self.measure(args, measure)?);
                Some(match progress {
                    Progress::Rises => vec![at_most(&old.offset(1)?, &new)],
                    Progress::Falls => vec![at_most(&new.offset(1)?, &old)],
                    Progress::Doubles => vec![old.offset(-1), at_most(&old.scaled(2)?, &new)],
                    Progress::Halves => vec![old.offset(-1), at_most(&new.scaled(2)?, &old)],
                })
            };
            goals().is_some_and(|goals| self.facts.prove(goals, Hoist::None).is_some())
        });
        self.loops.insert(label, open);
    }
}
