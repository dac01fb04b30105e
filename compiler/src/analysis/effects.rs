//! What a piece of code may do, for the passes that move other code past it.

use rustc_hash::FxHashSet;

use crate::ir::*;

#[derive(Default)]
pub(crate) struct Effects {
    written: FxHashSet<ArrayId>,
    /// Whether it has a barrier, a fence, an atomic or a warp operation.
    pub syncs: bool,
    pub checks: bool,
    pub prints: bool,
}

impl Effects {
    pub fn of(region: &[Stmt]) -> Self {
        let mut effects = Self::default();
        effects.add(region);
        effects
    }

    pub fn add(&mut self, region: &[Stmt]) {
        each_inst(region, |inst| {
            self.syncs |= inst.op.effect() == Effect::Sync;
            self.checks |= matches!(inst.op, Op::Check(_) | Op::StandIn(_));
            self.prints |= matches!(inst.op, Op::Print(_));
            self.written.extend(inst.op.array().filter(|_| inst.op.effect() != Effect::Read));
        });
    }

    pub fn is_none(&self) -> bool {
        self.can_be_repeated() && !self.checks
    }

    /// Whether running the code twice is like running it once, unless it faults.
    pub fn can_be_repeated(&self) -> bool {
        self.written.is_empty() && !self.syncs && !self.prints
    }

    /// Whether a load from `array` may give another value after this code.
    pub fn may_change(&self, interface: &Interface, array: ArrayId) -> bool {
        self.written.contains(&array) || (self.syncs && interface.array(array).is_writable())
    }
}

/// The labels outside `region` that it jumps to.
pub(crate) fn exits(region: &[Stmt]) -> FxHashSet<Label> {
    let (mut inner, mut outer) = (FxHashSet::default(), FxHashSet::default());
    each_stmt(region, &mut |stmt| match stmt {
        Stmt::Block { label, .. } => _ = inner.insert(*label),
        Stmt::Loop(repeat) => _ = inner.insert(repeat.label),
        Stmt::Jump { label, .. } if !inner.contains(label) => _ = outer.insert(*label),
        _ => {}
    });
    outer
}

/// Whether the statement after `stmt` may not run. A loop that isn't finite may end the thread.
pub(crate) fn may_leave(stmt: &Stmt) -> bool {
    let region = std::slice::from_ref(stmt);
    !matches!(stmt, Stmt::Inst(_)) && (!exits(region).is_empty() || any_stmt(region, is_endless))
}

fn is_endless(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Loop(repeat) if !repeat.finite)
}

/// The body of a counted loop without its last jump, and that jump's arguments, if every iteration runs
/// to that jump, or may be taken to.
pub(crate) fn plain_sequence(repeat: &Loop) -> Option<(&[Stmt], &Values)> {
    match &repeat.body[..] {
        [work @ .., Stmt::Jump { label, args }]
            if *label == repeat.label && repeat.counter.is_some() =>
        {
            (repeat.only_restarts || !work.iter().any(may_leave)).then_some((work, args))
        }
        _ => None,
    }
}

/// The number of statements, at any depth.
pub(crate) fn size(region: &[Stmt]) -> usize {
    let mut count = 0;
    each_stmt(region, &mut |_| count += 1);
    count
}

/// Whether the loop indexes a local array, and has bounds that only a specialised build knows. The
/// assembler can then write it out and keep the array in registers, but only if it is left whole.
pub(crate) fn walks_local_array(interface: &Interface, repeat: &Loop) -> bool {
    let indexes =
        |inst: &Inst| inst.op.access().is_some_and(|it| interface.array(it.array).is_local());
    repeat.counter.is_some_and(|counter| counter.stop.as_var().is_some())
        && any_inst(&repeat.body, indexes)
}
