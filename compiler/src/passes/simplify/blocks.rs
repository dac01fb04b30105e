//! Makes each block as small as it can be, and turns short branches into selects.

use super::{Effort, Simplifier};
use crate::ir::*;

/// The most operations that are computed on both ways of a branch so as to do without it.
const SPECULATED: usize = 12;
/// Each check allows this many more, as it would need a branch of its own.
const FOR_A_CHECK: usize = 5;

impl Simplifier<'_> {
    pub(super) fn block(&mut self, old: Label, results: &[Var], body: &[Stmt]) {
        let (label, start) = (self.ids.label(), self.out.len());
        self.targets.insert(old, label);
        self.copy(body);
        while self.merge_last_branch(label, start) {}

        // What comes before the first jump needs no block around it.
        let leaves = |stmt: &Stmt| jumps_to(std::slice::from_ref(stmt), label) > 0;
        let Some(first) = self.out[start..].iter().position(leaves) else { return };
        let body = self.out.split_off(start + first);
        if let [Stmt::Jump { args, .. }] = &body[..] {
            return self.values.extend(results.iter().copied().zip(args.iter().copied()));
        }
        self.hide(&body);
        let arriving = arguments_to(&body, label);
        let mut new = Vec::new();
        for (at, &result) in results.iter().enumerate() {
            new.push(self.rename(result));
            let value = arriving[0][at];
            if self.is_visible(value) && arriving.iter().all(|args| args[at] == value) {
                self.values.insert(result, value);
            }
        }
        self.out.push(Stmt::Block { label, results: new, body });
    }

    /// Turns `if c { ..; jump label }; ..; jump label` at the end into selects and one jump.
    fn merge_last_branch(&mut self, label: Label, start: usize) -> bool {
        let Some(tail) = self.cheap_ending(&self.out[start..], label) else { return false };
        let Some(at) = (self.out.len() - tail).checked_sub(2).filter(|&at| at >= start) else {
            return false;
        };
        let Stmt::If { condition, then, otherwise, span } = &self.out[at] else { return false };
        let checks = then.iter().chain(&self.out[at + 1..]).filter(|stmt| is_check(stmt)).count();
        let most = SPECULATED + FOR_A_CHECK * checks.min(4);
        let is_all_cheap = |count: usize| count + 1 == then.len() && count + tail <= most;
        if !otherwise.is_empty() || !self.cheap_ending(then, label).is_some_and(is_all_cheap) {
            return false;
        }
        let (condition, mut then) = (*condition, then.clone());
        self.span = *span;
        let (Some(Stmt::Jump { args: taken, .. }), Some(Stmt::Jump { args: passed, .. })) =
            (then.pop(), self.out.pop())
        else {
            unreachable!("both ways end in a jump");
        };
        let passed_by = self.out.split_off(at + 1);
        self.hide(&passed_by);
        self.out.pop();
        self.guarded(then, condition, true);
        self.guarded(passed_by, condition, false);
        let args = taken
            .into_iter()
            .zip(passed)
            .map(|(a, b)| self.emit(Op::Select, &[condition, a, b], a.ty()));
        let args = args.collect();
        self.out.push(Stmt::Jump { label, args });
        true
    }

    /// Appends one way of a branch, whose loads and checks now happen only where `condition == holds`.
    fn guarded(&mut self, way: Region, condition: Value, holds: bool) {
        for mut stmt in way {
            if let Stmt::Inst(inst) = &mut stmt
                && inst.op.effect() == Effect::Read
                && !self.is_always_in_bounds(inst)
            {
                // It stays hidden, as it no longer gives what the same load would give elsewhere.
                let taken = self.emit(Op::Xor, &[condition, Value::bool(!holds)], Type::Bool);
                inst.args[1] = self.emit(Op::And, &[inst.args[1], taken], Type::Bool);
            } else if let Stmt::Inst(Inst { op: Op::Check(_), args, .. }) = &mut stmt {
                let passed_by = self.emit(Op::Xor, &[condition, Value::bool(holds)], Type::Bool);
                args[0] = self.emit(Op::Or, &[args[0], passed_by], Type::Bool);
            } else {
                for var in stmt.results() {
                    self.hidden.remove(var);
                }
            }
            self.out.push(stmt);
        }
    }

    fn is_always_in_bounds(&self, load: &Inst) -> bool {
        let (Some(access), Some(offset)) = (load.op.access(), load.args[0].as_int()) else {
            return false;
        };
        let (first, size) =
            (offset + i128::from(access.displacement), i128::from(load.results[0].ty.bytes()));
        let end = (first + load.results.len() as i128) * size;
        matches!(self.interface.array(access.array).space, Space::Shared { bytes } if first >= 0 && end <= bytes.into())
    }

    /// If `region` ends in a jump to `target`, how many cheap operations come just before.
    fn cheap_ending(&self, region: &[Stmt], target: Label) -> Option<usize> {
        let is_cheap = |stmt: &&Stmt| match stmt {
            _ if is_check(stmt) => self.effort == Effort::Predicate,
            Stmt::Inst(inst) => {
                matches!(inst.op.effect(), Effect::Pure | Effect::Read) && !inst.op.is_slow()
            }
            _ => false,
        };
        match region {
            [before @ .., Stmt::Jump { label, .. }] if *label == target => {
                Some(before.iter().rev().take_while(is_cheap).count())
            }
            _ => None,
        }
    }
}

fn is_check(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Inst(Inst { op: Op::Check(_), .. }))
}
