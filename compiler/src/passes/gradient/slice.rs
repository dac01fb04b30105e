//! The part of the original computation that a sweep has to do.

use rustc_hash::FxHashSet;

use super::Program;
use super::lockstep::Group;
use super::offsets::iterations_keep_apart;
use super::tree::*;
use crate::diagnostic::Diagnostic;
use crate::ir::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sweep {
    /// Runs the kernel again, to fill the log.
    Record,
    /// Recomputes what adjoints need, with no effect.
    Replay,
    /// Runs the kernel again, with tangents.
    Tangent,
}

pub(super) struct Slice<'a> {
    program: &'a Program,
    pub sweep: Sweep,
    vars: FxHashSet<Var>,
    /// The arrays whose writes are repeated.
    arrays: FxHashSet<ArrayId>,
    /// Whether threads see each other's writes to any of those.
    exchanges: bool,
}

impl<'a> Slice<'a> {
    pub fn of(program: &'a Program, nodes: &[Node], sweep: Sweep) -> Self {
        let logs = program.logs.iter().map(|log| log.array).chain(program.restored.iter().copied());
        let arrays = FxHashSet::from_iter(logs.filter(|_| sweep == Sweep::Record));
        let exchanges = arrays.iter().any(|&it| program.module.interface.array(it).is_shared());
        let mut slice = Self { program, sweep, vars: Default::default(), arrays, exchanges };
        loop {
            let known = slice.vars.len() + slice.arrays.len();
            slice.add(nodes);
            if known == slice.vars.len() + slice.arrays.len() {
                return slice;
            }
        }
    }

    pub fn has(&self, var: Var) -> bool {
        self.vars.contains(&var)
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.vars.iter().copied()
    }

    /// Whether the node's own work is part of the slice.
    pub fn computes(&self, node: &Node) -> bool {
        let (program, replays) = (self.program, self.sweep == Sweep::Replay);
        let is_needed = |inst: &Inst| inst.results.iter().any(|&var| self.has(var));
        match node {
            Node::Inst(inst) if program.is_own_check(inst) => !replays,
            // The launch has passed these, but they tell range analysis what to prove.
            Node::Inst(Inst { op: Op::Check(_), args, .. }) => args[0].is_among(&self.vars),
            Node::Inst(inst) if program.is_repeatable(inst) => is_needed(inst),
            Node::Inst(_) if replays => false,
            Node::Inst(inst) => {
                let writes = inst.op.effect() != Effect::Read;
                is_needed(inst)
                    || writes && inst.op.array().is_some_and(|it| self.arrays.contains(&it))
                    || self.exchanges && program.orders(inst).is_some()
            }
            Node::Recall(inst) => replays && is_needed(inst),
            Node::Assign(pairs) => pairs.iter().any(|pair| self.has(pair.0)),
            Node::Loop(repeat) => self.has(repeat.count),
            Node::Linear(..) | Node::Undo(_) | Node::Reread(_) | Node::If(..) => false,
        }
    }

    /// Refuses an operation that may give another result when the kernel runs again.
    pub fn refuse_chance(&self, nodes: &[Node]) -> Result<(), Diagnostic> {
        let mut found = None;
        each_node(nodes, &mut |node| {
            let Node::Inst(inst) = node else { return };
            let is_by_chance = match inst.op {
                _ if self.program.is_restored(inst.op) => false,
                // Whichever thread comes first or last decides what the element holds.
                Op::Atomic((_, AtomicOp::Exchange | AtomicOp::Store)) | Op::CompareSwap(_) => {
                    self.computes(node)
                }
                Op::Atomic(_) | Op::ActiveMask => self.has(inst.results[0]),
                _ => false,
            };
            found = found.or(is_by_chance.then_some(inst.span));
        });
        let message = "the kernel has no derivative: this result depends on the order of the threads, and decides what happens to floats";
        let help = "store it in an array of integers, and use that in another kernel";
        found.map_or(Ok(()), |span| Err(Diagnostic::at(span, message).help(help)))
    }

    fn need(&mut self, values: impl IntoIterator<Item = Value>) {
        self.vars.extend(values.into_iter().filter_map(Value::as_var));
    }

    /// Adds what `nodes` use, and says whether the sweep has work there.
    fn add(&mut self, nodes: &[Node]) -> bool {
        let (program, mut has_work) = (self.program, false);
        for node in nodes.iter().rev() {
            if let (Node::Reread(inner), Sweep::Replay) = (node, self.sweep) {
                self.vars.extend(&inner.needs);
                has_work |= node.any(&|it| self.computes(it) || program.has_derivative(it));
                continue;
            }
            let is_computed = self.computes(node);
            let is_derived = self.sweep != Sweep::Record && program.has_derivative(node);
            // It will be undone even if it has no derivative, and the log must know what that needs.
            if let Node::Inst(Inst { op: op @ Op::Store(_), args, .. }) = node
                && self.sweep == Sweep::Replay
                && program.is_restored(*op)
            {
                self.need(args[..2].iter().copied());
                has_work = true;
            }
            let is_entered = node.regions().filter(|inner| self.add(inner)).count() > 0;
            has_work |= is_computed || is_derived || is_entered;
            match node {
                Node::Inst(inst) | Node::Recall(inst) if is_computed => {
                    self.need(inst.args.iter().copied());
                    let array = inst.op.array().filter(|_| !program.is_repeatable(inst));
                    if let (Node::Inst(_), Some(array)) = (node, array) {
                        self.arrays.insert(array);
                        self.exchanges |= !program.module.interface.array(array).is_local();
                    }
                }
                Node::Inst(inst) if is_derived => match inst.op {
                    Op::Shuffle(_) if program.activity.has(inst.results[0]) => {
                        self.need([inst.args[2]])
                    }
                    op if op.access().is_some() => self.need(inst.args[..2].iter().copied()),
                    _ => {}
                },
                Node::Undo(inst) if is_derived => self.need(inst.args.iter().copied()),
                Node::Linear(_, terms) if is_derived => {
                    let terms = terms.iter().filter(|term| program.activity.has(term.operand));
                    self.need(terms.flat_map(|term| [term.factor, term.when]));
                }
                Node::Assign(pairs) => {
                    for &(cell, value) in pairs {
                        self.need(self.has(cell).then_some(value));
                    }
                }
                Node::If(condition, ..) if is_entered => self.need([*condition]),
                Node::Loop(repeat) if is_entered || is_computed => {
                    self.need(repeat.counter.iter().flat_map(Counter::bounds).chain([repeat.stop]));
                    if self.sweep == Sweep::Replay
                        && repeat.stop != Value::FALSE
                        && program.has_derivatives(node)
                    {
                        self.vars.insert(repeat.count);
                    }
                }
                _ => {}
            }
        }
        has_work
    }
}

impl Program {
    /// Whether it gives the same result whenever a sweep runs it.
    pub(super) fn is_repeatable(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Load(access) => {
                !self.changing.contains(&access.array) || self.rereads.contains(&inst.results[0])
            }
            op => op.effect() == Effect::Pure,
        }
    }

    /// The threads whose accesses it orders.
    pub(super) fn orders(&self, inst: &Inst) -> Option<Group> {
        Group::of(inst.op, &self.module.functions)
            .filter(|_| !matches!(inst.op, Op::Ballot | Op::Match))
    }

    /// Whether the node's own work has a counterpart for derivatives.
    pub(super) fn has_derivative(&self, node: &Node) -> bool {
        let activity = &self.activity;
        match node {
            Node::Inst(inst) => match inst.op {
                Op::Clear(array) => activity.has_array(array),
                Op::Store(access) | Op::Atomic((access, _)) => {
                    inst.accessed_type().is_float() && activity.has_array(access.array)
                }
                _ if self.exchanges && self.orders(inst).is_some() => true,
                Op::Param(_) | Op::Load(_) | Op::Shuffle(_) | Op::Call(_) => {
                    activity.has(inst.results[0])
                }
                _ => false,
            },
            Node::Linear(result, _) => activity.has(*result),
            Node::Assign(pairs) => pairs.iter().any(|pair| activity.has(pair.0)),
            Node::Undo(_) => true,
            Node::Recall(_) | Node::Reread(_) | Node::If(..) | Node::Loop(_) => false,
        }
    }

    pub(super) fn has_derivatives(&self, node: &Node) -> bool {
        node.any(&|inner| self.has_derivative(inner))
    }
}

/// The arrays from which a load may see a write of the same launch.
pub(super) fn changing_arrays(
    module: &Module,
    nodes: &[Node],
    bounded: &FxHashSet<Var>,
) -> FxHashSet<ArrayId> {
    let (mut written, mut changing) = (FxHashSet::default(), FxHashSet::default());
    let write = |node: &Node| match node {
        Node::Inst(inst) if inst.op.effect() != Effect::Read => inst.op.array(),
        _ => None,
    };
    each_node(nodes, &mut |node| match node {
        Node::Inst(Inst { op: Op::Load(Access { array, .. }), .. }) => {
            let it = module.interface.array(*array);
            changing.extend(
                (written.contains(array) || it.is_shared() || it.is_local()).then_some(*array),
            );
        }
        Node::Loop(repeat) => {
            let mut own = FxHashSet::default();
            each_node(&repeat.body, &mut |inner| own.extend(write(inner)));
            own.retain(|&it| {
                !written.contains(&it) && !iterations_keep_apart(module, nodes, repeat, it, bounded)
            });
            written.extend(own);
        }
        _ => written.extend(write(node)),
    });
    changing
}
