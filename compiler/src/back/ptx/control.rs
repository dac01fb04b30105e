//! Branches, blocks and loops as labels and jumps.

use super::registers::exact;
use super::{NO_UNROLLING_YET, Printer, emit};
use crate::analysis::effects::walks_local_array;
use crate::ir::*;

/// An open block or loop.
#[derive(Clone)]
pub(super) struct JumpTarget<'a> {
    label: String,
    vars: &'a [Var],
}

impl<'a> Printer<'a> {
    pub(super) fn region(&mut self, region: &'a [Stmt]) {
        self.faults.warp_is_whole = false;
        for stmt in region {
            if !matches!(stmt, Stmt::Inst(_)) {
                self.end_run();
            }
            match stmt {
                Stmt::Inst(inst) => self.operation(inst),
                Stmt::If { condition, then, otherwise, span } => {
                    self.locate(*span);
                    self.branch(*condition, then, otherwise)
                }
                Stmt::Block { label, results, body } => self.labelled(*label, "end", results, body),
                Stmt::Loop(repeat) => self.repeat(repeat),
                Stmt::Jump { label, args } => {
                    let JumpTarget { label, vars } = self.targets[label].clone();
                    self.assign_all(vars, args);
                    emit!(self, "bra {label}");
                }
            }
            self.faults.warp_is_whole &= matches!(stmt, Stmt::Inst(_));
        }
        self.end_run();
    }

    fn branch(&mut self, condition: Value, then: &'a [Stmt], otherwise: &'a [Stmt]) {
        let is_rare = self.rare == Some(condition) && otherwise.is_empty();
        let condition = self.operand(condition);
        if is_rare {
            return self
                .out_of_line(&format!("@{condition} bra.uni"), "rare", |it| it.region(then));
        }
        if let ([Stmt::Jump { label, args }], []) = (then, otherwise)
            && args.is_empty()
        {
            return emit!(self, "@{condition} bra {}", self.targets[label].label);
        }
        let mut after = self.new_label("else");
        emit!(self, "@!{condition} bra {after}");
        self.region(then);
        if !otherwise.is_empty() {
            let second = std::mem::replace(&mut after, self.new_label("end"));
            emit!(self, "bra {after}");
            self.place(&second);
            self.region(otherwise);
        }
        self.place(&after);
    }

    /// Prints `body`, then the place where its jumps to `label` land.
    fn labelled(&mut self, label: Label, purpose: &str, vars: &'a [Var], body: &'a [Stmt]) {
        let landing = self.new_label(purpose);
        self.targets.insert(label, JumpTarget { label: landing.clone(), vars });
        self.region(body);
        if let Some(before) = self.code.strip_suffix(&format!("  bra {landing};\n")) {
            self.code.truncate(before.len());
        }
        self.place(&landing);
    }

    /// Sets all of `vars` at once, though some may be among `values`.
    fn assign_all(&mut self, vars: &[Var], values: &[Value]) {
        let moves = || vars.iter().zip(values).filter(|(var, value)| Value::Var(**var) != **value);
        let mut read = |value: Value| {
            let operand = self.operand(value);
            if value.as_var().is_some_and(|var| vars.contains(&var)) {
                self.copy(value.ty(), &operand)
            } else {
                operand
            }
        };
        let sources: Vec<_> = moves().map(|(_, &value)| read(value)).collect();
        for ((&var, _), source) in moves().zip(sources) {
            // A warpgroup's sums are in place, and may be running.
            if self.registers.of(var) != source {
                self.assign(var, &source);
            }
        }
    }

    fn repeat(&mut self, repeat: &'a Loop) {
        self.locate(repeat.span);
        let (top, done) = (self.new_label("loop"), self.new_label("done"));
        self.assign_all(&repeat.params, &repeat.init);
        self.reuse_parameters(repeat);
        if let Some(counter) = repeat.counter {
            self.assign_all(&[counter.index], &[counter.start]);
            let going = self.goes_on(counter);
            emit!(self, "@!{going} bra {done}");
        }
        self.place(&top);
        // The passes have unrolled such a loop if that pays.
        let is_argument = |access: Access| {
            matches!(self.interface.array(access.array).space, Space::Global { .. })
        };
        if let Some(counter) = repeat.counter
            && any_inst(&repeat.body, |inst| inst.op.access().is_some_and(is_argument))
            && !walks_local_array(self.interface, repeat)
        {
            let is_single = counter.step.as_int().is_some_and(|step| step.abs() == 1);
            self.code += if is_single { NO_UNROLLING_YET } else { "  .pragma \"nounroll\";" };
            self.code += "\n";
        }
        // A poll that shares the test at the bottom costs no branch. But the lanes that make it
        // leave the loop meanwhile, so the others must not need them.
        let polls_below = repeat.polls()
            && repeat.counter.is_some()
            && !any_inst(&repeat.body, |inst| inst.op.effect() == Effect::Sync);
        if repeat.polls() && !polls_below {
            self.poll(repeat);
        }
        self.before_first_effect =
            any_inst(&repeat.body, |inst| matches!(inst.op.effect(), Effect::Write | Effect::Sync));
        self.labelled(repeat.label, "next", &repeat.params, &repeat.body);
        self.before_first_effect = false;
        self.locate(repeat.span);
        let Some(counter) = repeat.counter else { return emit!(self, "bra {top}") };
        let (index, step) = (self.registers.of(counter.index), self.operand(counter.step));
        emit!(self, "add.{} {index}, {index}, {step}", exact(counter.index.ty));
        let going = self.goes_on(counter);
        if polls_below {
            self.poll_or_branch(repeat, &going, &top);
        }
        emit!(self, "@{going} bra {top}");
        self.place(&done);
    }

    fn goes_on(&mut self, counter: Counter) -> String {
        let (index, stop) = (self.registers.of(counter.index), self.operand(counter.stop));
        let test = if counter.stepping == Stepping::Down { "gt" } else { "lt" };
        self.test(test, counter.index.ty, &index, &stop)
    }
}
