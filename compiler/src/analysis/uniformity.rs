//! Which values are the same in all threads of a block, and whether those come to each barrier
//! together.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

pub(crate) struct Uniformity {
    varying: FxHashSet<Var>,
    /// Whether no barrier is under a condition that depends on the thread, but for one that ends it.
    pub barriers_are_aligned: bool,
}

impl Uniformity {
    pub fn of(interface: &Interface, body: &[Stmt]) -> Self {
        // All threads read the same from one address, unless they race.
        Self::solve(body, FxHashSet::default(), &|op| match op {
            Op::BarrierCount => Some(false),
            Op::Param(_) | Op::BlockIdx(_) | Op::BlockDim(_) | Op::GridDim(_) | Op::SharedBytes => {
                Some(false)
            }
            op if op.row().args.is_empty() => Some(true),
            Op::Load(access) if interface.array(access.array).is_local() => Some(true),
            op => (op.effect() == Effect::Sync).then_some(true),
        })
    }

    /// The same among threads that differ only in `index`, and in what they write to arrays other
    /// than the `common` ones.
    pub fn across(
        index: Var,
        interface: &Interface,
        common: &FxHashSet<ArrayId>,
        body: &[Stmt],
    ) -> Self {
        Self::solve(body, FxHashSet::from_iter([index]), &|op| {
            let differs = |array| interface.array(array).is_writable() && !common.contains(&array);
            (op.array().is_some_and(differs) || op.effect() == Effect::Sync).then_some(true)
        })
    }

    fn solve<'a>(body: &'a [Stmt], varying: FxHashSet<Var>, verdict: Verdict<'a>) -> Self {
        let (uneven, given, open) = Default::default();
        let mut flow = Flow { verdict, varying, uneven, given, open, aligned: true };
        loop {
            let known = flow.varying.len() + flow.uneven.len();
            flow.region(body, true);
            if known == flow.varying.len() + flow.uneven.len() {
                return Self { varying: flow.varying, barriers_are_aligned: flow.aligned };
            }
        }
    }

    /// `value` must be of the body that was analysed.
    pub fn is_uniform(&self, value: Value) -> bool {
        !value.is_among(&self.varying)
    }
}

fn is_barrier(op: Op) -> bool {
    matches!(op, Op::Barrier | Op::BarrierCount | Op::Call(_))
}

/// Whether an operation's results vary, unless that depends on its operands.
type Verdict<'a> = &'a dyn Fn(Op) -> Option<bool>;

struct Flow<'a> {
    verdict: Verdict<'a>,
    /// The variables that may differ between threads.
    varying: FxHashSet<Var>,
    /// The loops that threads may leave at different iterations.
    uneven: FxHashSet<Label>,
    /// The arguments of the first jump to each label.
    given: FxHashMap<Label, &'a Values>,
    open: Vec<Open<'a>>,
    aligned: bool,
}

/// An enclosing statement.
struct Open<'a> {
    stmt: &'a Stmt,
    /// Whether some of the threads that entered it are elsewhere by now.
    parted: bool,
    /// Whether the thread ends after it.
    is_last: bool,
}

impl<'a> Flow<'a> {
    fn varies(&self, value: Value) -> bool {
        value.is_among(&self.varying)
    }

    fn region(&mut self, region: &'a [Stmt], is_last: bool) {
        for (at, stmt) in region.iter().enumerate() {
            let is_last = self.only_ends(&region[at + 1..], is_last);
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If { condition, then, otherwise, .. } => {
                    let ends = |arm: &Region| self.only_ends(arm, is_last);
                    let parted = self.varies(*condition) && !ends(then) && !ends(otherwise);
                    self.inside(Open { stmt, parted, is_last });
                }
                Stmt::Block { .. } => self.inside(Open { stmt, parted: false, is_last }),
                Stmt::Loop(repeat) => {
                    let parted = self.enter_loop(repeat);
                    self.inside(Open { stmt, parted, is_last: false });
                }
                Stmt::Jump { label, args } => self.jump(*label, args),
            }
        }
    }

    fn inside(&mut self, open: Open<'a>) {
        let Open { stmt, is_last, .. } = open;
        self.open.push(open);
        stmt.regions().for_each(|region| self.region(region, is_last));
        self.open.pop();
    }

    /// Whether `rest` does nothing but end the thread.
    fn only_ends(&self, rest: &[Stmt], is_last: bool) -> bool {
        match rest {
            [] => is_last,
            [Stmt::Jump { label, .. }] => self.open[self.depth_of(*label)].is_last,
            _ => false,
        }
    }

    fn depth_of(&self, target: Label) -> usize {
        let is_target = |open: &Open| match open.stmt {
            Stmt::Block { label, .. } => *label == target,
            Stmt::Loop(repeat) => repeat.label == target,
            _ => false,
        };
        self.open.iter().rposition(is_target).unwrap_or_default()
    }

    fn inst(&mut self, inst: &Inst) {
        self.aligned &= !is_barrier(inst.op) || self.open.iter().all(|open| !open.parted);
        let varies = (self.verdict)(inst.op)
            .unwrap_or_else(|| inst.args.iter().any(|&arg| self.varies(arg)));
        self.varying.extend(inst.results.iter().filter(|_| varies));
    }

    /// Whether the loop is uneven.
    fn enter_loop(&mut self, repeat: &Loop) -> bool {
        let mut bounds = repeat.counter.iter().flat_map(Counter::bounds);
        let uneven = self.uneven.contains(&repeat.label) || bounds.any(|bound| self.varies(bound));
        self.varying.extend(repeat.counter.filter(|_| uneven).map(|counter| counter.index));
        for (&param, &init) in repeat.params.iter().zip(&repeat.init) {
            if uneven || self.varies(init) {
                self.varying.insert(param);
            }
        }
        uneven
    }

    fn jump(&mut self, label: Label, args: &'a Values) {
        let depth = self.depth_of(label);
        if self.open[depth].is_last {
            return;
        }
        let parted = self.open[depth..].iter().any(|open| open.parted);
        self.open[depth].parted = parted;
        for open in self.open[depth + 1..].iter().filter(|_| parted) {
            if let Stmt::Loop(left) = open.stmt {
                self.uneven.insert(left.label);
            }
        }
        let first = *self.given.entry(label).or_insert(args);
        for ((&result, &arg), &other) in self.open[depth].stmt.results().iter().zip(args).zip(first)
        {
            if self.varies(arg) || (parted && arg != other) {
                self.varying.insert(result);
            }
        }
    }
}
