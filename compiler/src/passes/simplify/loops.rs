//! Drops the parameters that a loop never changes, and writes out short constant loops.

use super::Simplifier;
use crate::ir::*;

/// The statements that unrolling may add to a kernel. Past it, loops stay loops.
pub(super) const KERNEL_BUDGET: usize = 60_000;
/// The most iterations, and the most work, of an unrolled loop.
const LIMITS: (usize, usize) = (32, 1536);
/// The same where unrolling may put a local array in registers.
const LIMITS_FOR_REGISTERS: (usize, usize) = (256, 4096);

impl Simplifier<'_> {
    pub(super) fn repeat(&mut self, old: &Loop) {
        let counter = old.counter.map(|counter| {
            let [start, stop, step] = counter.bounds().map(|bound| self.value(bound));
            Counter { index: self.rename(counter.index), start, stop, step, ..counter }
        });
        self.counters.extend(counter.and_then(|counter| {
            Some((counter.index, (counter.start.as_int()?, counter.step.as_int()?)))
        }));
        let iterations = counter.and_then(|counter| counter.constant_trip_count());
        let (label, init) = (self.ids.label(), self.operands(&old.init));
        let next = arguments_to(&old.body, old.label);
        let mut params = Vec::new();
        for (at, &param) in old.params.iter().enumerate() {
            params.push(self.rename(param));
            if iterations == Some(0)
                || next.iter().all(|args| args[at] == param.into() || args[at] == old.init[at])
            {
                self.values.insert(param, init[at]);
            }
        }
        if iterations == Some(0) {
            return;
        }
        self.targets.insert(old.label, label);
        self.syncs += 1;
        let body = self.nested(&old.body);
        self.hidden.extend(counter.map(|counter| counter.index));
        let new = Loop { label, counter, params, init, body, ..*old };
        match counter
            .zip(iterations)
            .filter(|&(_, iterations)| self.take_budget(&new.body, iterations))
        {
            Some((counter, iterations)) => {
                self.unroll(&new, counter, iterations);
                for &param in &old.params {
                    self.values.insert(param, self.value(self.value(param.into())));
                }
            }
            None => self.out.push(Stmt::Loop(Box::new(new))),
        }
    }

    /// Whether to unroll. Integer operations aren't counted as work, since most of them fold.
    fn take_budget(&mut self, body: &[Stmt], iterations: usize) -> bool {
        if self.unroll_budget == 0 {
            return false;
        }
        let (mut size, mut work, mut indexes_local) = (0, 0, false);
        each_stmt(body, &mut |stmt| {
            size += 1;
            work += match stmt {
                Stmt::Inst(inst)
                    if inst
                        .op
                        .array()
                        .is_some_and(|array| self.interface.array(array).is_local()) =>
                {
                    indexes_local |=
                        inst.args.first().is_some_and(|offset| offset.as_var().is_some());
                    0
                }
                Stmt::Inst(inst) => usize::from(
                    inst.op.array().is_some()
                        || inst.op.effect() == Effect::Sync
                        || inst.results.iter().any(|var| var.ty.is_float()),
                ),
                Stmt::Loop(_) => 128,
                Stmt::If { .. } => 4,
                Stmt::Block { .. } | Stmt::Jump { .. } => 0,
            };
        });
        let (most_iterations, most_work) =
            if indexes_local { LIMITS_FOR_REGISTERS } else { LIMITS };
        let worthwhile =
            iterations <= most_iterations && iterations * work.max(size / 8) <= most_work;
        let left =
            self.unroll_budget.checked_sub(iterations.saturating_mul(size)).filter(|_| worthwhile);
        left.inspect(|&left| self.unroll_budget = left).is_some()
    }

    /// Each iteration is a block whose results are the next iteration's parameters.
    fn unroll(&mut self, repeat: &Loop, counter: Counter, iterations: usize) {
        self.values.extend(repeat.params.iter().copied().zip(repeat.init.iter().copied()));
        let mut index = counter.start;
        for _ in 0..iterations {
            self.values.insert(counter.index, index);
            self.block(repeat.label, &repeat.params, &repeat.body);
            index = self.emit(Op::Add, &[index, counter.step], index.ty());
        }
    }
}
