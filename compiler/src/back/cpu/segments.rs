//! Prints a body whose thread loop is split: a closure that runs one segment for a group of threads.

use chalco_contract::POLL_INTERVAL;

use super::body::{Mode, Printer, binding, bits, tuple};
use super::split::{Entry, Exit, Segment, Split, split};
use super::version::{owned_arrays, shared_arrays, used_arrays};
use super::{Text, conditions, operand};
use crate::ir::*;

/// Prints the call that runs all blocks.
pub(super) fn print(text: &mut Text, interface: &Interface, version: &Version) {
    let (arrays, mut interface) = (used_arrays(&version.body.statements), interface.clone());
    let (name, space, shape) = ("slots".into(), Space::DynamicShared, Vec::new());
    let slots = interface.add_array(Array { name, space, element: Type::U8, unit: 1, shape });
    let Split { segments, thread, slot_bytes } = split(&interface, &version.body, slots);

    text.line("let entries = &[");
    segments.iter().for_each(|it| emit!(text, "rt::cpu::Entry::{},", entry_name(&it.entry)));
    text.line("];");
    let closure = "#[inline(always)] move |thread, group, frame| unsafe {";
    emit!(text, "grid.run_segments(entries, {slot_bytes}, {closure}");
    shared_arrays(text, &interface, &arrays);
    owned_arrays(text, version, &arrays);
    emit!(text, "let array{} = frame.slots;", slots.0);

    let (mut locals, mut local_bytes) = (Vec::new(), 0);
    for &id in arrays.iter().filter(|&&id| interface.array(id).is_local()) {
        locals.push((id, local_bytes));
        local_bytes += interface.array(id).local_bytes().next_multiple_of(16);
    }
    let can_fault = has_check(&version.body.statements);
    let context = Context { interface: &interface, thread, locals, local_bytes, can_fault };
    text.line("match group.segment {");
    for (number, segment) in segments.iter().enumerate() {
        let is_last = number + 1 == segments.len();
        emit!(text, "{} => {{", if is_last { "_".into() } else { number.to_string() });
        context.segment(text, number, segment);
        text.line("}");
    }
    text.line("}");
    text.line("})");
}

struct Context<'a> {
    interface: &'a Interface,
    thread: Var,
    /// Where each local array starts among a thread's `local_bytes`.
    locals: Vec<(ArrayId, u32)>,
    local_bytes: u32,
    can_fault: bool,
}

impl Context<'_> {
    fn segment(&self, text: &mut Text, own: usize, segment: &Segment) {
        let Segment { entry, scalars, exits, .. } = segment;
        for (at, &var) in scalars.iter().enumerate() {
            let value = conditions::from_bits(var.ty, format!("group.scalars[{at}]"));
            emit!(text, "let mut {} = {value};", operand(var.into()));
        }
        // A group that comes straight back as a whole has no need of the scheduler.
        let waits = matches!(entry, Entry::Wait(..));
        let Some(back) = exits.iter().position(|exit| exit.target == Some(own) && !waits) else {
            self.threads(text, segment, None);
            return send(text, segment);
        };
        text.line("let mut counted = 0u32;");
        text.line("loop {");
        text.line("let mut again = true;");
        self.threads(text, segment, Some(back));
        text.line("if !again {");
        send(text, segment);
        text.line("return;");
        text.line("}");
        if matches!(entry, Entry::Poll) {
            text.line("counted = u32::wrapping_add(counted, 1);");
            emit!(
                text,
                "if counted % {POLL_INTERVAL} == 0 && thread.grid.has_faulted() {{ return; }}"
            );
        }
        let names = tuple(scalars.iter().map(|&var| operand(var.into())));
        emit!(text, "{names} = {};", tuple(exits[back].scalars.iter().map(|&it| operand(it))));
        text.line("}");
    }

    /// Prints the prologue and the thread loop, which clears `again` unless all take the exit `back`.
    fn threads(&self, text: &mut Text, segment: &Segment, back: Option<usize>) {
        Printer::new(text, self.interface, Mode::Loop).region(&segment.prologue);
        if chooses(segment) {
            text.line("let mut taken = 0;");
        } else if matches!(segment.body[..], [Stmt::Jump { .. }]) {
            return;
        }
        text.line("for &row in group.rows {");
        text.line("let mut x = row.start as i64;");
        text.line("while x < row.end as i64 {");
        self.thread(text, segment);
        if segment.may_divide {
            emit!(text, "frame.exits.store({}, exit);", operand(self.thread.into()));
        } else if chooses(segment) {
            text.line("taken = exit;");
        }
        if let Some(back) = back {
            emit!(text, "again &= exit == {back};");
        }
        text.line("x += 1;");
        text.line("}");
        text.line("}");
    }

    /// Prints what one thread runs, which leaves the number of its exit in `exit`.
    fn thread(&self, text: &mut Text, Segment { entry, body, label, .. }: &Segment) {
        let (at, arrays) = (operand(self.thread.into()), used_arrays(body));
        emit!(text, "let (thread, {at}) = row.thread(thread, x);");
        for (id, start) in self.locals.iter().filter(|(id, _)| arrays.contains(id)) {
            let start = format!("{at} * {} + {start}", self.local_bytes);
            emit!(text, "let array{} = frame.locals.skip({start});", id.0);
        }
        let writes = |inst: &Inst| {
            let space = inst.op.array().map(|array| &self.interface.array(array).space);
            matches!(space, Some(Space::Global { .. })) && inst.op.effect() != Effect::Read
        };
        if self.can_fault && any_inst(body, writes) {
            emit!(text, "let mut sound = frame.faulted.load::<u8>({at}) == 0;");
        } else if has_check(body) || any_inst(body, writes) {
            text.line("let mut sound = true;");
        }
        if any_stmt(body, |stmt| matches!(stmt, Stmt::Loop(repeat) if repeat.polls())) {
            text.line("let (mut iterations, mut counted) = (0u32, 0u32);");
        }
        if let Some(result) = entry.result() {
            emit!(text, "{}frame.results.load({at});", binding(&[result]));
        }
        emit!(text, "let exit: u32 = 'l{}: {{", label.0);
        Printer::new(text, self.interface, Mode::Segment { label: *label, thread: self.thread })
            .region(body);
        text.line("};");
        if has_check(body) {
            emit!(text, "if !sound {{ frame.faulted.store({at}, 1u8); }}");
        }
    }
}

/// Whether the group stays whole, and takes one of several exits.
fn chooses(segment: &Segment) -> bool {
    !segment.may_divide && segment.exits.len() > 1
}

/// Tells the scheduler where the threads go on.
fn send(text: &mut Text, segment: &Segment) {
    for (number, Exit { target, scalars }) in segment.exits.iter().enumerate() {
        let Some(target) = target else { continue };
        let scalars = Vec::from_iter(scalars.iter().map(|&value| bits(value))).join(", ");
        let next = format!("{target}, &[{scalars}]");
        if segment.may_divide {
            emit!(text, "group.send_some({number}, {next});");
        } else if chooses(segment) {
            emit!(text, "if taken == {number} {{ group.send_all({next}); }}");
        } else {
            emit!(text, "group.send_all({next});");
        }
    }
}

impl Printer<'_> {
    /// Leaves the operands of a barrier or a warp operation for the scheduler.
    pub(super) fn arrive(&mut self, inst: &Inst, thread: Var) {
        let arg = |at: usize| operand(inst.args[at]);
        let operands = match inst.op {
            Op::Barrier | Op::ActiveMask => vec![],
            Op::BarrierCount => vec![("values", arg(0) + " as u32")],
            Op::WarpBarrier => vec![("masks", arg(0))],
            Op::Ballot => vec![("masks", arg(0)), ("values", arg(1) + " as u32")],
            Op::Shuffle(_) => {
                vec![("masks", arg(0)), ("values", arg(1)), ("lanes", arg(2))]
            }
            Op::Match => vec![("masks", arg(0)), ("keys", arg(1) + " as u64")],
            op => unreachable!("{op:?} needs a future"),
        };
        for (field, value) in operands {
            emit!(self.text, "frame.{field}.store({}, {value});", operand(thread.into()));
        }
    }
}

/// The runtime's variants are named after these, and after the operations.
fn entry_name(entry: &Entry) -> String {
    match entry {
        Entry::Nothing => "Nothing".into(),
        Entry::Poll => "Poll".into(),
        Entry::Wait(Op::Shuffle(mode), _) => format!("Shuffle(rt::cpu::ShuffleMode::{mode:?})"),
        Entry::Wait(op, _) => format!("{op:?}"),
    }
}

fn has_check(region: &[Stmt]) -> bool {
    any_inst(region, |inst| matches!(inst.op, Op::Check(_)))
}
