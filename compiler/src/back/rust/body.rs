//! Prints control flow, which Rust's labelled blocks and loops match one for one.

use rustc_hash::FxHashSet;

use super::{Text, operand};
use crate::ir::*;

/// How many turns a loop that may be waiting takes before other threads get theirs.
const TURNS_PER_PAUSE: u32 = 64;
/// How many turns a loop that may not end takes between looks for a fault.
const TURNS_PER_POLL: u32 = 1024;

pub(super) struct Printer<'a> {
    pub text: &'a mut Text,
    pub interface: &'a Interface,
    /// Whether the thread is a future.
    pub waits: bool,
    /// The enclosing loops, with their variables.
    pub targets: Vec<(Label, &'a [Var])>,
    /// How many [`Op::ActiveMask`] have been printed.
    pub places: u32,
}

impl<'a> Printer<'a> {
    pub fn region(&mut self, region: &'a [Stmt]) {
        region.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Inst(inst) => self.inst(inst),
            Stmt::If { condition, then, otherwise, .. } => {
                emit!(self.text, "if {} {{", operand(*condition));
                self.region(then);
                if !otherwise.is_empty() {
                    self.text.line("} else {");
                    self.region(otherwise);
                }
                self.text.line("}");
            }
            Stmt::Block { label, results, body } => {
                emit!(self.text, "{}'l{}: {{", binding(results), label.0);
                self.region(body);
                self.text.line("};");
            }
            Stmt::Loop(repeat) => self.repeat(repeat),
            Stmt::Jump { label, args } => self.jump(*label, args),
        }
    }

    fn repeat(&mut self, repeat: &'a Loop) {
        let label = repeat.label.0;
        for (&param, &init) in repeat.params.iter().zip(&repeat.init) {
            emit!(self.text, "let mut {} = {};", operand(param.into()), operand(init));
        }
        let spins = self.waits && only_waits(repeat);
        if spins {
            emit!(self.text, "let entered{label} = turns;");
        }
        if let Some(Counter { index, start, stop, step, stepping }) = repeat.counter {
            let goes_on = match stepping {
                Stepping::Up => "<",
                Stepping::Down => ">",
                Stepping::Any => unreachable!("a counter's direction is known before printing"),
            };
            let (ty, next) = (index.ty.name(), format!("next{label}"));
            emit!(self.text, "let mut {next} = {};", operand(start));
            emit!(self.text, "'l{label}: while {next} {goes_on} {} {{", operand(stop));
            emit!(self.text, "{}{next};", binding(&[index]));
            emit!(self.text, "{next} = {ty}::wrapping_add({next}, {});", operand(step));
        } else {
            emit!(self.text, "'l{label}: loop {{");
        }
        if !repeat.finite {
            self.poll(spins.then_some(label));
        }
        self.targets.push((repeat.label, &repeat.params));
        self.region(&repeat.body);
        self.targets.pop();
        self.text.line("}");
    }

    /// `spinning` is the label of a loop that only waits.
    fn poll(&mut self, spinning: Option<u32>) {
        self.text.line("turns = u32::wrapping_add(turns, 1);");
        if self.waits {
            let pause = spinning.map_or("pause()".into(), |label| {
                format!("spin(u32::wrapping_sub(turns, entered{label}) > {TURNS_PER_PAUSE})")
            });
            emit!(self.text, "if turns % {TURNS_PER_PAUSE} == 0 {{ seat.{pause}.await; }}");
        }
        let gives_up = format!("turns % {TURNS_PER_POLL} == 0 && thread.grid.has_faulted()");
        emit!(self.text, "if {gives_up} {{ return; }}");
    }

    fn jump(&mut self, label: Label, args: &[Value]) {
        let Some(&(_, params)) = self.targets.iter().rfind(|target| target.0 == label) else {
            let values = tuple(args.iter().map(|&arg| operand(arg)));
            let values = if args.is_empty() { String::new() } else { format!(" {values}") };
            return emit!(self.text, "break 'l{}{values};", label.0);
        };
        let changes = params.iter().zip(args).filter(|&(&param, &arg)| arg != param.into());
        let (to, from): (Vec<_>, Vec<_>) =
            changes.map(|(&param, &arg)| (operand(param.into()), operand(arg))).unzip();
        if !to.is_empty() {
            emit!(self.text, "{} = {};", tuple(to), tuple(from));
        }
        emit!(self.text, "continue 'l{};", label.0);
    }
}

/// Whether a turn of the loop can only repeat the last one, until another thread changes memory.
fn only_waits(repeat: &Loop) -> bool {
    let (mut varying, mut writes) = (FxHashSet::default(), 0);
    let changes = any_stmt(&repeat.body, |stmt| {
        let Stmt::Inst(Inst { op, args, .. }) = stmt else {
            varying.extend(stmt.results());
            return matches!(stmt, Stmt::Loop(_));
        };
        let varies = args.iter().any(|arg| arg.is_among(&varying));
        if varies || op.access().is_some() {
            varying.extend(stmt.results());
        }
        match op {
            Op::Atomic((_, AtomicOp::Load)) | Op::Fence(_) | Op::Sleep | Op::Check(_) => false,
            Op::Atomic((_, AtomicOp::Add | AtomicOp::Or)) => args[2].as_int() != Some(0),
            Op::Atomic((_, AtomicOp::Exchange)) | Op::CompareSwap(_) => {
                writes += 1;
                varies || writes > 1
            }
            _ => !matches!(op.effect(), Effect::Pure | Effect::Read),
        }
    });
    !changes && repeat.counter.is_none() && repeat.params.is_empty()
}

/// The start of a statement that defines `vars`.
pub(super) fn binding(vars: &[Var]) -> String {
    if vars.is_empty() {
        return String::new();
    }
    let names = tuple(vars.iter().map(|&var| operand(var.into())));
    format!("let {names}: {} = ", tuple(vars.iter().map(|var| var.ty.name().into())))
}

/// One item as it is, and any other number as a tuple.
fn tuple(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    if let [only] = items.as_slice() { only.clone() } else { format!("({})", items.join(", ")) }
}
