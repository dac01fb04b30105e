//! Flattens structured statements into steps and jumps, and allocates registers as a stack.

use chalco_contract::bytecode::{Arithmetic, Instruction, Register};

use super::Printer;
use super::operation::compute;
use crate::analysis::influence;
use crate::ir::*;

impl<'a> Printer<'a, '_> {
    pub(super) fn register(&self, value: Value) -> Register {
        match value {
            Value::Var(var) => self.registers[var.index()],
            Value::Const(constant) => {
                self.function.constants.partition_point(|&bits| bits < constant.bits)
            }
        }
    }

    fn new_register(&mut self) -> Register {
        self.next_register += 1;
        self.function.registers = self.function.registers.max(self.next_register);
        self.next_register - 1
    }

    fn declare(&mut self, vars: &[Var]) {
        vars.iter().for_each(|var| self.registers[var.index()] = self.new_register());
    }

    fn new_label(&mut self) -> usize {
        self.labels.push(0);
        self.labels.len() - 1
    }

    fn place(&mut self, label: usize) {
        self.labels[label] = self.function.steps.len();
    }

    pub(super) fn region(&mut self, region: &'a [Stmt]) {
        let first_register = self.next_register;
        for stmt in region {
            if !matches!(stmt, Stmt::Loop(_)) {
                self.declare(stmt.results());
            }
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If { condition, then, otherwise, span } => {
                    let (second, end) = (self.new_label(), self.new_label());
                    self.locate(*span);
                    let condition = self.register(*condition);
                    self.emit(Instruction::Unless { condition, step: second });
                    self.region(then);
                    if !diverges(then) {
                        self.emit(Instruction::Goto { step: end });
                    }
                    self.place(second);
                    self.region(otherwise);
                    self.place(end);
                }
                Stmt::Block { label, results, body } => self.labelled(*label, results, body),
                Stmt::Loop(repeat) => self.repeat(repeat),
                Stmt::Jump { label, args } => {
                    let (target, vars) = self.targets[label];
                    self.assign(vars, args);
                    self.emit(Instruction::Goto { step: target });
                }
            }
        }
        self.next_register = first_register;
    }

    fn labelled(&mut self, label: Label, vars: &'a [Var], body: &'a [Stmt]) {
        let end = self.new_label();
        self.targets.insert(label, (end, vars));
        self.region(body);
        self.place(end);
    }

    fn repeat(&mut self, repeat: &'a Loop) {
        let (top, end) = (self.new_label(), self.new_label());
        let steering = if repeat.finite { Vec::new() } else { influence::steering(repeat) };
        self.declare(&steering);
        let deciding = self.next_register;
        for param in repeat.params.iter().filter(|param| !steering.contains(param)) {
            self.declare(&[*param]);
        }
        self.locate(repeat.span);
        self.assign(&repeat.params, &repeat.init);
        if let Some(Counter { index, start, .. }) = repeat.counter {
            self.declare(&[index]);
            self.assign(&[index], &[start]);
        }
        self.place(top);
        if let Some(Counter { index, stop, stepping, .. }) = repeat.counter {
            assert_eq!(stepping, Stepping::Up, "the loops of the bytecode count their iterations");
            let (condition, args) = (self.new_register(), [index.into(), stop]);
            self.emit(compute(
                Arithmetic::Lt,
                index.ty,
                condition,
                &args.map(|it| self.register(it)),
            ));
            self.emit(Instruction::Unless { condition, step: end });
        }
        if !repeat.finite {
            self.emit(Instruction::Poll { deciding });
        } else if repeat.polls() {
            self.emit(Instruction::PollCounted);
        }
        self.labelled(repeat.label, &repeat.params, &repeat.body);
        if let Some(Counter { index, step, .. }) = repeat.counter {
            let args = [index.into(), step].map(|it| self.register(it));
            self.emit(compute(Arithmetic::Add, index.ty, args[0], &args));
        }
        self.emit(Instruction::Goto { step: top });
        self.place(end);
    }

    /// Sets all of `vars` at once.
    fn assign(&mut self, vars: &[Var], values: &[Value]) {
        let pair = |(&var, &value): (&Var, &Value)| [var.into(), value].map(|it| self.register(it));
        let mut moves: Vec<_> =
            vars.iter().zip(values).map(pair).filter(|[to, from]| to != from).collect();
        let first_register = self.next_register;
        for at in 0..moves.len() {
            let from = moves[at][1];
            if moves[..at].iter().any(|earlier| earlier[0] == from) {
                moves[at][1] = self.new_register();
                self.copy(moves[at][1], from);
            }
        }
        moves.into_iter().for_each(|[to, from]| self.copy(to, from));
        self.next_register = first_register;
    }

    fn copy(&mut self, to: Register, from: Register) {
        self.emit(compute(Arithmetic::Copy, Type::U64, to, &[from]));
    }
}
