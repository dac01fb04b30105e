//! Runs several neighbouring blocks of the launch in one real block, so that a light kernel has
//! more loads in flight and fewer blocks to start.
//!
//! Each real thread takes the same thread of each block, a statement at a time. Those threads have
//! no order among them, so any interleaving is right. Where they disagree at one of the kernel's
//! opening guards nothing has been written yet, and they start again one after the other.

use rustc_hash::FxHashSet;

use super::copy::{Copy, Writer};
use super::effects::{Effects, exits, is_endless, plain_turn, size};
use crate::ir::*;
use crate::source::Span;

pub(super) const MERGED: u32 = 4;
/// A larger kernel has enough work of its own, and would need too many registers.
const MOST_STATEMENTS: usize = 320;
const MOST_LOADS: usize = 16;
const MOST_CARRIED: usize = 8;

/// Returns whether the blocks were merged.
pub(super) fn merge_blocks(interface: &Interface, body: &mut Body) -> bool {
    if !is_mergeable(interface, &body.statements) {
        return false;
    }
    let Body { statements: original, ids } = body;
    let (done, apart, mut kernel) = (ids.label(), ids.label(), Vec::new());
    let mut start = Writer { ids, out: &mut kernel, span: Span::default() };
    let (real, count) = (
        start.emit(Op::BlockIdx(Axis::X), &[], Type::I32),
        start.emit(Op::GridDim(Axis::X), &[], Type::I32),
    );
    let first = start.advance(Value::zero(Type::I32), MERGED.into(), real);
    let blocks: Vec<_> = (0..MERGED)
        .map(|at| start.binary(Op::Add, first, Value::int(Type::I32, at.into())))
        .collect();
    let end = start.binary(Op::Add, first, Value::int(Type::I32, MERGED.into()));
    let (whole, stop) = (start.test(Op::Le, end, count), start.binary(Op::Min, end, count));
    let back = Value::int(Type::I32, -1);
    let (last, before) = (start.binary(Op::Add, stop, back), start.binary(Op::Add, first, back));

    let mut lockstep = Lockstep::new(interface, ids, &blocks, original, apart);
    let mut together = Vec::new();
    lockstep.require(whole, &mut together);
    if lockstep.tail(original, &mut together).is_none() || lockstep.accesses == 0 {
        return false;
    }
    together.push(jump(done));

    // This loop is rarely run. It counts down, which keeps it from being batched.
    let counter = Counter {
        index: ids.var(Type::I32),
        start: last,
        stop: before,
        step: back,
        stepping: Stepping::Down,
    };
    let (label, mut turn) = (ids.label(), std::mem::take(original));
    each_stmt_mut(&mut turn, &mut |stmt| match stmt {
        Stmt::Inst(inst) if inst.op == Op::BlockIdx(Axis::X) => {
            inst.replace_by(counter.index.into())
        }
        _ => {}
    });
    turn.push(jump(label));
    let (params, init, span) = Default::default();
    let in_turn = Stmt::Loop(Box::new(Loop {
        label,
        counter: Some(counter),
        params,
        init,
        body: turn,
        finite: true,
        span,
    }));
    kernel.push(block(done, vec![block(apart, together), in_turn, jump(done)]));
    *original = kernel;
    true
}

fn jump(label: Label) -> Stmt {
    Stmt::Jump { label, args: Values::new() }
}

fn block(label: Label, body: Region) -> Stmt {
    Stmt::Block { label, results: Vec::new(), body }
}

/// The threads must not wait for others, have memory of their own, or be able to fault.
fn is_mergeable(interface: &Interface, kernel: &[Stmt]) -> bool {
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
        && !any_stmt(kernel, is_endless)
        && !diverges(kernel)
}

struct Lockstep<'a> {
    interface: &'a Interface,
    ids: &'a mut Ids,
    copies: Vec<Copy>,
    /// Where to go to start again.
    apart: Label,
    /// The labels whose blocks end the kernel.
    endings: FxHashSet<Label>,
    /// The original's variables that may differ between the blocks, and those that come from memory.
    varying: FxHashSet<Var>,
    loaded: FxHashSet<Var>,
    /// What the threads have done so far.
    effects: Effects,
    accesses: usize,
}

impl<'a> Lockstep<'a> {
    fn new(
        interface: &'a Interface,
        ids: &'a mut Ids,
        blocks: &[Value],
        kernel: &[Stmt],
        apart: Label,
    ) -> Self {
        let mut varying = FxHashSet::default();
        each_inst(kernel, |inst| {
            varying.extend(inst.results.iter().filter(|_| inst.op == Op::BlockIdx(Axis::X)))
        });
        let copy = |&block: &Value| Copy {
            values: varying.iter().map(|&var| (var, block)).collect(),
            ..Copy::default()
        };
        let (copies, (endings, loaded, effects, accesses)) =
            (blocks.iter().map(copy).collect(), Default::default());
        Self { interface, ids, copies, apart, endings, varying, loaded, effects, accesses }
    }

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

    /// Writes `region`, with which the kernel ends. `None` if merging is not worth it.
    fn tail(&mut self, region: &[Stmt], out: &mut Region) -> Option<()> {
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
                _ => self.stmt(stmt, out)?,
            }
        }
        Some(())
    }

    /// A test of indices holds for nearly all threads, but one of data may not.
    fn is_guard(&self, condition: Value) -> bool {
        self.effects.is_none() && condition.as_var().is_none_or(|var| !self.loaded.contains(&var))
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
    fn one_by_one(&mut self, rest: &[Stmt], out: &mut Region) -> Option<()> {
        for copy in &mut self.copies {
            let end = self.ids.label();
            copy.labels.extend(self.endings.iter().map(|&label| (label, end)));
            let mut body = copy.region(self.ids, rest);
            body.extend((!diverges(&body)).then(|| jump(end)));
            out.push(block(end, body));
        }
        is_simple(rest).then_some(())
    }

    fn stmt(&mut self, stmt: &Stmt, out: &mut Region) -> Option<()> {
        let among = |vars: &FxHashSet<Var>, args: &[Value]| {
            args.iter().any(|arg| arg.as_var().is_some_and(|var| vars.contains(&var)))
        };
        let (varies, is_data) = match stmt {
            Stmt::Inst(inst) if inst.op == Op::BlockIdx(Axis::X) => return Some(()),
            Stmt::Inst(inst) => {
                let array = inst.op.array().map(|array| self.interface.array(array));
                let varies =
                    among(&self.varying, &inst.args) || array.is_some_and(Array::is_writable);
                self.accesses += usize::from(array.is_some() && varies);
                (varies, array.is_some() || among(&self.loaded, &inst.args))
            }
            Stmt::Loop(repeat) if !among(&self.varying, &repeat.counter?.bounds()) => {
                return self.shared_loop(repeat, out);
            }
            _ => is_simple(std::slice::from_ref(stmt)).then_some((true, true))?,
        };
        self.varying.extend(stmt.results().iter().filter(|_| varies));
        self.loaded.extend(stmt.results().iter().filter(|_| is_data));
        self.effects.add(std::slice::from_ref(stmt));
        out.extend(self.copies.iter_mut().map(|copy| copy.stmt(self.ids, stmt)));
        Some(())
    }

    /// One loop for all the threads, whose bounds are the same.
    fn shared_loop(&mut self, repeat: &Loop, out: &mut Region) -> Option<()> {
        let (work, next) = plain_turn(repeat).filter(|_| repeat.params.len() <= MOST_CARRIED)?;
        let (old, label) = (repeat.counter?, self.ids.label());
        let counter = self.copies[0].counter(self.ids, old);
        let (mut params, mut init, mut body) = (Vec::new(), Values::new(), Vec::new());
        for copy in &mut self.copies {
            init.extend(copy.operands(&repeat.init));
            params.extend(copy.rename_all(self.ids, &repeat.params));
            copy.values.insert(old.index, counter.index.into());
        }
        self.varying.extend(&repeat.params);
        self.loaded.extend(&repeat.params);
        work.iter().try_for_each(|stmt| self.stmt(stmt, &mut body))?;
        body.push(Stmt::Jump {
            label,
            args: self.copies.iter().flat_map(|copy| copy.operands(next)).collect(),
        });
        out.push(Stmt::Loop(Box::new(Loop {
            label,
            counter: Some(counter),
            params,
            init,
            body,
            ..*repeat
        })));
        Some(())
    }
}

/// Whether it is quick enough to run once for each thread in turn. The copies already have their
/// blocks' numbers, and must not read the real one.
fn is_simple(region: &[Stmt]) -> bool {
    !any_stmt(region, |stmt| {
        matches!(stmt, Stmt::Loop(_) | Stmt::Inst(Inst { op: Op::BlockIdx(Axis::X), .. }))
    })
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
