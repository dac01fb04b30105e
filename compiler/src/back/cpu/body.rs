//! Prints control flow, which Rust's labelled blocks and loops match one for one.

use chalco_contract::POLL_INTERVAL;

use super::{Text, operand};
use crate::analysis::influence;
use crate::ir::*;

/// How many iterations a loop that may be waiting takes before other threads get theirs.
const ITERATIONS_PER_PAUSE: u32 = 64;

/// What the code of a thread is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// A closure or a function that never waits.
    Loop,
    /// The segment that a jump to `label` leaves, where `thread` is its number in its block.
    Segment {
        label: Label,
        thread: Var,
    },
    Future,
}

pub(super) struct Printer<'a> {
    pub text: &'a mut Text,
    pub interface: &'a Interface,
    pub mode: Mode,
    /// The enclosing loops, with their variables.
    targets: Vec<(Label, &'a [Var])>,
    /// How many [`Op::ActiveMask`] have been printed.
    pub places: u32,
    /// The enclosing loop that may be waiting, unless this iteration is already known to do more.
    idle: Option<Label>,
}

impl<'a> Printer<'a> {
    pub fn new(text: &'a mut Text, interface: &'a Interface, mode: Mode) -> Self {
        Self { text, interface, mode, targets: Vec::new(), places: 0, idle: None }
    }

    pub fn region(&mut self, region: &'a [Stmt]) {
        let idle = self.idle;
        for stmt in region {
            if let Some(label) = self.idle.take_if(|_| is_work(stmt)) {
                self.text.line(&forget_last_pause(label));
            }
            self.stmt(stmt);
            if let (Some(label), Stmt::Inst(inst)) = (self.idle, stmt)
                && let Some(changed) = self.has_changed(inst)
            {
                emit!(self.text, "if {changed} {{ {} }}", forget_last_pause(label));
            }
        }
        self.idle = idle;
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Inst(inst) => match self.mode {
                Mode::Segment { thread, .. } if inst.op.is_collective() => {
                    self.arrive(inst, thread)
                }
                _ => self.inst(inst),
            },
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
        let idle = (self.mode == Mode::Future && !repeat.finite).then_some(repeat.label);
        if idle.is_some() {
            emit!(self.text, "let mut {}", forget_last_pause(repeat.label));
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
        if repeat.polls() {
            self.poll(repeat);
        }
        self.targets.push((repeat.label, &repeat.params));
        let outer = std::mem::replace(&mut self.idle, idle);
        self.region(&repeat.body);
        self.idle = outer;
        self.targets.pop();
        self.text.line("}");
    }

    fn poll(&mut self, repeat: &Loop) {
        // A loop that ends never pauses, so it must not count the iterations of one that does.
        let count = if repeat.finite { "counted" } else { "iterations" };
        emit!(self.text, "{count} = u32::wrapping_add({count}, 1);");
        if self.mode == Mode::Future && !repeat.finite {
            let state =
                Vec::from_iter(influence::steering(repeat).into_iter().map(|it| bits(it.into())));
            let pause =
                format!("seat.pause_at([{}], &mut last{})", state.join(", "), repeat.label.0);
            emit!(self.text, "if iterations % {ITERATIONS_PER_PAUSE} == 0 {{ {pause}.await; }}");
        }
        let gives_up = format!("{count} % {POLL_INTERVAL} == 0 && thread.grid.has_faulted()");
        let end = match self.mode {
            // No exit has this number.
            Mode::Segment { label, .. } => format!("break 'l{} u32::MAX", label.0),
            Mode::Loop | Mode::Future => "return".into(),
        };
        emit!(self.text, "if {gives_up} {{ {end}; }}");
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

/// Whether a loop that comes to this statement does more than wait. An atomic tells for itself.
fn is_work(stmt: &Stmt) -> bool {
    let stores = |op: Op| op.effect() == Effect::Write && !matches!(op, Op::Check(_));
    match stmt {
        Stmt::Inst(inst) => stores(inst.op) || matches!(inst.op, Op::GridBarrier | Op::Call(_)),
        Stmt::Loop(_) => any_stmt(std::slice::from_ref(stmt), |inner| match inner {
            Stmt::Inst(Inst { op: Op::Atomic((_, atomic)), .. }) => *atomic != AtomicOp::Load,
            Stmt::Inst(inst) => is_work(inner) || matches!(inst.op, Op::CompareSwap(_)),
            // Memory may change while it pauses, unseen by the rest of the outer iteration.
            Stmt::Loop(repeat) => !repeat.finite,
            Stmt::If { .. } | Stmt::Block { .. } | Stmt::Jump { .. } => false,
        }),
        Stmt::If { .. } | Stmt::Block { .. } | Stmt::Jump { .. } => false,
    }
}

fn forget_last_pause(label: Label) -> String {
    format!("last{} = ::core::option::Option::None;", label.0)
}

/// The value as a `u64`.
pub(super) fn bits(value: Value) -> String {
    let name = operand(value);
    if value.ty().is_float() {
        format!("{}::to_bits({name}) as u64", value.ty().name())
    } else {
        format!("{name} as u64")
    }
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
pub(super) fn tuple(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    if let [only] = items.as_slice() { only.clone() } else { format!("({})", items.join(", ")) }
}
