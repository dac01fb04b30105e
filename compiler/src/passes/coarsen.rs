//! Thread coarsening, which makes the `merged` version. One real block runs several neighbouring
//! blocks of the launch, so that a light kernel has more loads in flight and fewer blocks to start.
//!
//! Each real thread takes the same thread of each block, a statement at a time. Those threads have
//! no order among them, so any interleaving is right. Where they disagree at one of the kernel's
//! opening guards nothing has been written yet, and they start again one after the other.

use rustc_hash::FxHashSet;

use super::copy::{Copier, Writer};
use crate::analysis::effects::{Effects, exits, size};
use crate::ir::*;
use crate::source::Span;

pub(super) const COARSENING: u32 = 4;
/// A larger kernel has enough work of its own, and would need too many registers.
const MOST_STATEMENTS: usize = 320;
const MOST_LOADS: usize = 16;

/// Returns whether the blocks were merged.
pub(super) fn coarsen_threads(interface: &Interface, body: &mut Body) -> bool {
    if !can_coarsen(interface, &body.statements) {
        return false;
    }
    let Body { statements: original, ids } = body;
    let (done, apart, mut kernel) = (ids.label(), ids.label(), Vec::new());
    let mut start = Writer { ids, out: &mut kernel, span: Span::default() };
    let (real, count) = (
        start.emit(Op::BlockIdx(Axis::X), &[], Type::I32),
        start.emit(Op::GridDim(Axis::X), &[], Type::I32),
    );
    let first = start.advance(Value::zero(Type::I32), COARSENING.into(), real);
    let blocks: Vec<_> = (0..COARSENING)
        .map(|at| start.binary(Op::Add, first, Value::int(Type::I32, at.into())))
        .collect();
    let end = start.binary(Op::Add, first, Value::int(Type::I32, COARSENING.into()));
    let (whole, stop) = (start.test(Op::Le, end, count), start.binary(Op::Min, end, count));
    let back = Value::int(Type::I32, -1);
    let (last, before) = (start.binary(Op::Add, stop, back), start.binary(Op::Add, first, back));

    let index = ids.var(Type::I32);
    each_stmt_mut(original, &mut |stmt| match stmt {
        Stmt::Inst(inst) if inst.op == Op::BlockIdx(Axis::X) => inst.replace_by(index.into()),
        _ => {}
    });
    let copy = |&block: &Value| Copier {
        values: [(index, block)].into_iter().collect(),
        ..Copier::default()
    };
    let (copies, (endings, loaded, effects)) =
        (blocks.iter().map(copy).collect(), Default::default());
    let mut lockstep = Lockstep { ids, copies, apart, endings, loaded, effects };
    let mut together = Vec::new();
    lockstep.require(whole, &mut together);
    lockstep.tail(original, &mut together);
    together.push(jump(done));

    // This loop is rarely run. It counts down, which keeps it from being unrolled.
    let counter =
        Counter { index, start: last, stop: before, step: back, stepping: Stepping::Down };
    let (label, mut iteration) = (ids.label(), std::mem::take(original));

    iteration.push(jump(label));
    let (params, init, span) = Default::default();
    let in_sequence = Stmt::Loop(Box::new(Loop {
        label,
        counter: Some(counter),
        params,
        init,
        body: iteration,
        finite: true,
        most_iterations: COARSENING.into(),
        is_long: false,
        span,
    }));
    kernel.push(block(done, vec![block(apart, together), in_sequence, jump(done)]));
    *original = kernel;
    true
}

fn jump(label: Label) -> Stmt {
    Stmt::Jump { label, args: Values::new() }
}

fn block(label: Label, body: Region) -> Stmt {
    Stmt::Block { label, results: Vec::new(), body }
}

/// The threads must not wait for others, have memory of their own, or be able to fault. Nor may
/// they loop: a warp that had to start again would then finish long after the others.
fn can_coarsen(interface: &Interface, kernel: &[Stmt]) -> bool {
    let mut loads = 0;
    let forbids = |inst: &Inst| match inst.op.array().map(|array| &interface.array(array).space) {
        Some(Space::Global { .. }) => {
            loads += usize::from(inst.op.effect() == Effect::Read);
            false
        }
        Some(Space::Table(_)) => false,
        Some(Space::Shared { .. } | Space::DynamicShared | Space::Local { .. }) => true,
        None => inst.op.effect() != Effect::Pure,
    };
    !any_inst(kernel, forbids)
        && loads <= MOST_LOADS
        && size(kernel) <= MOST_STATEMENTS
        && !any_stmt(kernel, |stmt| matches!(stmt, Stmt::Loop(_)))
        && any_inst(kernel, |inst| inst.op == Op::BlockIdx(Axis::X))
        && !diverges(kernel)
}

struct Lockstep<'a> {
    ids: &'a mut Ids,
    copies: Vec<Copier>,
    /// Where to go to start again.
    apart: Label,
    /// The labels whose blocks end the kernel.
    endings: FxHashSet<Label>,
    /// The original's variables that come from memory.
    loaded: FxHashSet<Var>,
    /// What the threads have done so far.
    effects: Effects,
}

impl Lockstep<'_> {
    fn require(&mut self, condition: Value, out: &mut Region) {
        let span = Span::default();
        let fails = Writer { ids: self.ids, out, span }.emit(Op::Not, &[condition], Type::Bool);
        out.push(Stmt::If {
            condition: fails,
            then: vec![jump(self.apart)],
            otherwise: Vec::new(),
            span,
        });
    }

    fn ends(&self, region: &[Stmt]) -> bool {
        match region {
            [] => true,
            [Stmt::Jump { label, .. }] => self.endings.contains(label),
            _ => false,
        }
    }

    /// Writes `region`, with which the kernel ends.
    fn tail(&mut self, region: &[Stmt], out: &mut Region) {
        for (at, stmt) in region.iter().enumerate() {
            let rest = &region[at + 1..];
            match stmt {
                Stmt::Jump { .. } => break,
                Stmt::Block { label, results, body } if results.is_empty() && self.ends(rest) => {
                    self.endings.insert(*label);
                    return self.tail(body, out);
                }
                Stmt::If { condition, then, otherwise, .. }
                    if otherwise.is_empty() && diverges(then) && self.is_guard(*condition) =>
                {
                    match (self.ends(then), self.ends(rest)) {
                        (true, _) => self.guard(*condition, false, out),
                        (false, true) => {
                            self.guard(*condition, true, out);
                            return self.tail(then, out);
                        }
                        (false, false) => return self.one_by_one(&region[at..], out),
                    }
                }
                _ if !exits(std::slice::from_ref(stmt)).is_empty() => {
                    return self.one_by_one(&region[at..], out);
                }
                _ => self.stmt(stmt, out),
            }
        }
    }

    /// A test of indices holds for nearly all threads, but one of data may not.
    fn is_guard(&self, condition: Value) -> bool {
        self.effects.is_none() && !condition.is_among(&self.loaded)
    }

    fn guard(&mut self, condition: Value, wanted: bool, out: &mut Region) {
        let mut writer = Writer { ids: self.ids, out, span: Span::default() };
        let all = self.copies.iter().fold(Value::TRUE, |all, copy| {
            let holds = writer.binary(Op::Xor, copy.value(condition), Value::bool(!wanted));
            writer.binary(Op::And, all, holds)
        });
        self.require(all, out);
    }

    /// Each thread runs the rest of the kernel before the next does.
    fn one_by_one(&mut self, rest: &[Stmt], out: &mut Region) {
        for copy in &mut self.copies {
            let end = self.ids.label();
            copy.labels.extend(self.endings.iter().map(|&label| (label, end)));
            let mut body = copy.region(self.ids, rest);
            body.extend((!diverges(&body)).then(|| jump(end)));
            out.push(block(end, body));
        }
    }

    fn stmt(&mut self, stmt: &Stmt, out: &mut Region) {
        let is_data = match stmt {
            Stmt::Inst(inst) => {
                let from_data = |arg: &Value| arg.is_among(&self.loaded);
                inst.op.array().is_some() || inst.args.iter().any(from_data)
            }
            _ => true,
        };
        self.loaded.extend(stmt.results().iter().filter(|_| is_data));
        self.effects.add(std::slice::from_ref(stmt));
        out.extend(self.copies.iter_mut().map(|copy| copy.stmt(self.ids, stmt)));
    }
}

/// What a launch needs for merging to pay: at least `threads`, and rows of at least `blocks`.
pub(super) fn large_launch(threads: i64, blocks: i64) -> [Condition; 3] {
    let at_least = |least: i64, sign: i64, factors: Vec<Uniform>| {
        Condition::AnyOf(vec![vec![
            Term { coefficient: -least, factors: Vec::new() },
            Term { coefficient: sign, factors },
        ]])
    };
    let (all, row) = (
        Axis::ALL.into_iter().flat_map(|axis| [Uniform::GridDim(axis), Uniform::BlockDim(axis)]),
        vec![Uniform::GridDim(Axis::X)],
    );
    // The last keeps the blocks' numbers from overflowing.
    [
        at_least(threads, 1, all.collect()),
        at_least(blocks, 1, row.clone()),
        at_least(-(1 << 28), -1, row),
    ]
}
