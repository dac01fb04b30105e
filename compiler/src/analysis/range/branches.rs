//! What a branch teaches, and what is still known where paths meet.

use super::Analysis;
use super::facts::{Choice, Fact, at_most, less};
use super::interval::Interval;
use super::launch::flag_is;
use super::poly::{Atom, Poly};
use crate::ir::*;

/// A variable with more possible values is known only by its interval.
const MOST_CASES: usize = 4;
/// How deep into `and`, `or` and `not` a condition is read.
const CONDITION_DEPTH: u32 = 16;

/// What holds if a block's `Bool` result is false, and what holds if it is true. This is how
/// `i < n and x[i] > 0` proves something about `i`.
pub(super) type Implications = [Vec<Fact>; 2];

/// An open block.
pub(super) struct Join {
    mark: usize,
    /// What every path so far has learnt since the block began.
    shared: Option<Vec<Fact>>,
    results: Vec<Arrived>,
}

/// What the paths so far bring for one result.
#[derive(Clone, Default)]
struct Arrived {
    interval: Option<Interval>,
    cases: Vec<Poly>,
    implied: [Option<Vec<Fact>>; 2],
}

fn keep_common(known: &mut Option<Vec<Fact>>, facts: Vec<Fact>) {
    match known {
        Some(known) => known.retain(|fact| facts.contains(fact)),
        None => *known = Some(facts),
    }
}

impl<'a> Analysis<'a> {
    pub(super) fn branch(&mut self, condition: Value, then: &'a [Stmt], otherwise: &'a [Stmt]) {
        for (holds, arm) in
            [(true, then), (false, otherwise)].into_iter().filter(|(_, arm)| !arm.is_empty())
        {
            let mark = self.facts.mark();
            self.assume(condition, holds, CONDITION_DEPTH);
            self.region(arm);
            self.facts.forget(mark);
        }
        if diverges(then) != diverges(otherwise) {
            self.assume(condition, diverges(otherwise), CONDITION_DEPTH);
        }
    }

    /// Learns what follows from `condition == holds`.
    fn assume(&mut self, condition: Value, holds: bool, depth: u32) {
        let (Some(var), Some(depth)) = (condition.as_var(), depth.checked_sub(1)) else { return };
        for fact in
            self.implications.get(&var).into_iter().flat_map(|both| &both[usize::from(holds)])
        {
            self.facts.learn(Some(Poly::clone(fact)));
        }
        let Some(&inst) = self.definitions.get(&var) else { return };
        match (inst.op, holds, self.compared.get(&var)) {
            (Op::Not, ..) => self.assume(inst.args[0], !holds, depth),
            (Op::Param(word), ..) => self.facts.learn(flag_is(word, holds)),
            (Op::And, true, _) | (Op::Or, false, _) => {
                inst.args.iter().for_each(|&part| self.assume(part, holds, depth))
            }
            // One part must be the cause, and it isn't the one that is decided otherwise.
            (Op::And | Op::Or, ..) => {
                let decided = |part: &Value| self.findings.equal.get(&part.as_var()?).copied();
                let innocent = |part: &Value| decided(part) == Some(Value::bool(!holds));
                if let Some(at) = inst.args.iter().position(innocent) {
                    self.assume(inst.args[1 - at], holds, depth);
                }
            }
            (Op::Lt, true, Some((a, b))) | (Op::Le, false, Some((b, a))) => self.learn(less(a, b)),
            (Op::Le, true, Some((a, b))) | (Op::Lt, false, Some((b, a))) => {
                self.learn(at_most(a, b))
            }
            (Op::Eq, true, Some((a, b))) | (Op::Ne, false, Some((a, b))) => {
                self.facts.learn(at_most(a, b));
                self.facts.learn(at_most(b, a));
            }
            (Op::Eq | Op::Ne, _, Some((a, b))) => {
                let ordered = [(a, b), (b, a)]
                    .into_iter()
                    .find(|(low, high)| self.facts.proves(at_most(low, high)));
                self.facts.learn(ordered.and_then(|(low, high)| less(low, high)));
            }
            _ => {}
        }
    }

    fn learn(&mut self, fact: Option<Poly>) {
        self.facts
            .with_consequences(fact)
            .into_iter()
            .for_each(|fact| self.facts.learn(Some(fact)));
    }

    pub(super) fn block(&mut self, label: Label, results: &[Var], body: &'a [Stmt]) {
        let mark = self.facts.mark();
        self.joins.insert(
            label,
            Join { mark, shared: None, results: vec![Arrived::default(); results.len()] },
        );
        self.region(body);
        self.facts.forget(mark);
        let Some(join) = self.joins.remove(&label) else { return };
        for fact in join.shared.into_iter().flatten() {
            self.facts.learn(Some(Poly::clone(&fact)));
        }
        for (&result, arrived) in results.iter().zip(join.results) {
            if let Some(interval) = arrived.interval {
                self.set_atom(result, interval);
                if arrived.cases.len() <= MOST_CASES {
                    self.facts.define_cases(Atom::Var(result), Choice::Join(label), arrived.cases);
                }
            } else if result.ty == Type::Bool {
                self.implications.insert(result, arrived.implied.map(Option::unwrap_or_default));
            }
        }
    }

    pub(super) fn arrive(&mut self, label: Label, args: &[Value]) {
        let Some(mut join) = self.joins.remove(&label) else { return };
        keep_common(&mut join.shared, self.facts.since(join.mark));
        for (arrived, &arg) in join.results.iter_mut().zip(args) {
            if arg.ty().is_integer() {
                let interval = self.interval(arg);
                arrived.interval =
                    Some(arrived.interval.map_or(interval, |so_far| so_far.hull(interval)));
                arrived.cases.push(self.exact(arg));
            }
            for holds in [false, true]
                .into_iter()
                .filter(|holds| arg.ty() == Type::Bool && arg != Value::bool(!holds))
            {
                let mark = self.facts.mark();
                self.assume(arg, holds, CONDITION_DEPTH);
                keep_common(&mut arrived.implied[usize::from(holds)], self.facts.since(join.mark));
                self.facts.forget(mark);
            }
        }
        self.joins.insert(label, join);
    }
}
