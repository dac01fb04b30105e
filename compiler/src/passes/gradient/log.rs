//! Saves the values that the reverse sweep needs and can't recompute: loads from memory that the kernel
//! has written, and the results of other threads. For a [restored](super::restore) array it saves what each
//! store changes, and what the code that reads it gives.
//!
//! Each goes to a local array of its type. Outside loops its place is a constant, so it can stay in a
//! register. In loops the place is a cell, which is recomputed like any other.

use rustc_hash::FxHashSet;

use super::Program;
use super::slice::{Slice, Sweep};
use super::tree::*;
use crate::ir::*;
use crate::source::Span;

pub(super) struct Log {
    pub array: ArrayId,
    ty: Type,
    /// The next entry, for a log of loops. After an overflow it is past `capacity`.
    pub position: Option<Var>,
    /// The most entries that a thread would write.
    pub entries: u64,
}

/// A log of loops holds at most `capacity` values.
pub(super) fn add_logs(program: &mut Program, capacity: u32) {
    let (slice, mut saved) =
        (Slice::of(program, &program.nodes, Sweep::Replay), FxHashSet::default());
    each_node(&program.nodes, &mut |node| match node {
        Node::Inst(inst) if !program.is_repeatable(inst) => {
            saved.extend(inst.results.iter().filter(|&&var| slice.has(var)));
        }
        Node::Reread(inner) => saved.extend(results(&inner.body).filter(|&var| slice.has(var))),
        _ => {}
    });
    let message = format!(
        "the gradient of this loop needs more than {capacity} saved values of one type in a thread: \
         keep its state in variables, or raise the limit with `differentiable(saved_values = ..)`"
    );
    let cause = program.module.add_cause(Cause::Raise { exception: "MemoryError".into(), message });
    let mut nodes = std::mem::take(&mut program.nodes);
    Logger { program, saved, capacity: capacity.into(), cause }.region(&mut nodes, None);
    program.nodes = nodes;
    for log in &program.logs {
        let entries = log.position.map_or(log.entries, |_| log.entries.min(capacity.into()));
        let bytes = u32::try_from(entries.max(1) * u64::from(log.ty.bytes())).unwrap_or(u32::MAX);
        program.module.interface.arrays[log.array.0 as usize].space = Space::Local { bytes };
    }
}

/// The variables and cells that later code may take from `nodes`.
fn results(nodes: &[Node]) -> impl Iterator<Item = Var> {
    let own = nodes.iter().flat_map(|node| match node {
        Node::Inst(inst) => &inst.results[..],
        _ => &[],
    });
    own.copied().chain(assigned(nodes))
}

/// A local array for values that only the gradient has.
pub(super) fn local_array(interface: &mut Interface, name: &str, ty: Type, len: u32) -> ArrayId {
    let (name, space) = (name.into(), Space::Local { bytes: len * ty.bytes() });
    interface.add_array(Array { name, space, element: ty, unit: 1, shape: Vec::new() })
}

struct Logger<'a> {
    program: &'a mut Program,
    saved: FxHashSet<Var>,
    capacity: u64,
    cause: u32,
}

impl Logger<'_> {
    /// `around` is the longest of the loops around the nodes, and how often they may run.
    fn region(&mut self, nodes: &mut Nodes, around: Option<(Span, u64)>) {
        for mut node in std::mem::take(nodes) {
            let mut given = Vec::new();
            match &mut node {
                Node::Inst(inst @ Inst { op: Op::Store(_), .. })
                    if self.program.is_restored(inst.op) =>
                {
                    self.save_change(inst, around, nodes)
                }
                // The adjoint starts with these, so that the sanitizer takes its own zeros as written.
                Node::Inst(Inst { op: op @ Op::Clear(_), .. }) if self.program.is_restored(*op) => {
                    continue;
                }
                Node::Inst(inst) => given.extend(&inst.results),
                Node::Reread(inner) => given.extend(results(&inner.body)),
                Node::Loop(repeat) => {
                    let (most, (outer, times)) =
                        (repeat.most_iterations(), around.unwrap_or((repeat.span, 1)));
                    let span = if most > times { repeat.span } else { outer };
                    self.region(&mut repeat.body, Some((span, times.saturating_mul(most))));
                    let positions = self.program.logs.iter().filter_map(|log| log.position);
                    let assigned = assigned(&repeat.body);
                    repeat.carried.extend(positions.filter(|it| assigned.contains(it)));
                }
                other => other.regions_mut().for_each(|inner| self.region(inner, around)),
            }
            nodes.push(node);
            given.retain(|var| self.saved.contains(var));
            given.into_iter().for_each(|var| self.save(var.into(), var, around, nodes));
        }
    }

    /// Goes before `store`. Of several threads that store one value, only the first flips any bit.
    fn save_change(&mut self, store: &Inst, around: Option<(Span, u64)>, out: &mut Nodes) {
        let Module { interface, body: Body { ids, .. }, .. } = &mut self.program.module;
        let (Op::Store(access), &[offset, guard, value]) = (store.op, &store.args[..]) else {
            unreachable!("no store is vectorised yet")
        };
        let (mut to, ty) = (Appender { ids, out, span: store.span }, value.ty().unsigned());
        let new = to.convert_bits(value, ty);
        let old = if interface.array(access.array).is_local() {
            let old = to.emit(Op::Load(access), &[offset, guard], value.ty());
            to.convert_bits(old, ty)
        } else {
            to.emit(Op::Atomic((access, AtomicOp::Exchange)), &[offset, guard, new], ty)
        };
        let (flipped, recalled) = (to.binary(Op::Xor, old, new), to.var(ty));
        self.save(flipped, recalled, around, out);
        let args = [offset, guard, recalled.into(), Value::zero(value.ty())];
        out.push(Node::Undo(Inst::new(None, store.op, &args, store.span)));
    }

    /// Logs `value`, which a replay then has as `var`.
    fn save(&mut self, value: Value, var: Var, around: Option<(Span, u64)>, out: &mut Nodes) {
        if var.ty == Type::Bool {
            let (ids, span) = (&mut self.program.module.body.ids, Span::default());
            let mut to = Appender { ids, out, span };
            let (word, recalled) = (to.cast(value, Type::U32), to.var(Type::U32));
            self.save(word, recalled, around, out);
            let args = [recalled.into(), Value::zero(Type::U32)];
            return out.push(Node::Recall(Inst::new(Some(var), Op::Ne, &args, span)));
        }
        let Program { module: Module { interface, body: Body { ids, .. }, .. }, logs, .. } =
            self.program;
        let is_it = |log: &Log| log.ty == var.ty && log.position.is_some() == around.is_some();
        let at = logs.iter().position(is_it).unwrap_or_else(|| {
            let (array, position) =
                (local_array(interface, "log", var.ty, 0), around.map(|_| ids.var(Type::I32)));
            logs.push(Log { array, ty: var.ty, position, entries: 0 });
            logs.len() - 1
        });
        let (log, (span, times)) = (&mut logs[at], around.unwrap_or((Span::default(), 1)));
        let (mut to, access) = (Appender { ids, out, span }, Access::plain(log.array));
        let offset = log.position.map_or(Value::int(Type::I32, log.entries.into()), Value::from);
        log.entries = log.entries.saturating_add(times);

        let (capacity, mut fits) = (Value::int(Type::I32, self.capacity.into()), Value::TRUE);
        if log.position.is_some() {
            fits = to.test(Op::Within, offset, capacity);
            to.check(fits, self.cause);
        }
        to.push(None, Op::Store(access), &[offset, fits, value]);
        to.out.push(Node::Recall(Inst::new(Some(var), Op::Load(access), &[offset, fits], span)));
        if let Some(position) = log.position {
            let bounded = to.binary(Op::Min, offset, capacity);
            let next = to.with(Op::Add, bounded, 1);
            to.assign(position, next);
        }
    }
}
