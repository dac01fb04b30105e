//! Chooses the shared and local arrays whose values the reverse sweep reads again, such as tiles.
//!
//! Where a loop loads far more than it stores, the [log](super::log) takes the stores instead, and the
//! reverse sweep undoes them. A run of code between two stores then finds the array as it first did.

use chalco_contract::MAX_STATIC_SHARED_BYTES;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use super::lockstep::Group;
use super::slice::{Slice, Sweep};
use super::tree::*;
use crate::ir::*;
use crate::limits::LOCAL_BYTES;

/// Guesses at the iterations of a long loop, and of one that the threads share out.
const ITERATIONS: u64 = 64;
const SHARED_OUT: u64 = 4;

/// What a kernel does with one array.
#[derive(Default)]
struct Traffic {
    /// The loads that could be made again, with a guess at how often each runs.
    loads: FxHashMap<Var, u64>,
    /// Those that may follow a store with no barrier between, which another thread may undo too soon.
    unsettled: FxHashSet<Var>,
    stores: u64,
    is_touched: bool,
    /// Whether it has a write that can't be undone.
    is_unfit: bool,
}

/// A test build restores every array that it can.
pub(super) fn choose_restored_arrays(program: &mut Program, is_eager: bool) {
    let (mut all, slice) =
        (FxHashMap::default(), Slice::of(program, &program.nodes, Sweep::Replay));
    program.note_traffic(&program.nodes, 1, &mut FxHashSet::default(), &mut all);
    let (mut all, interface) = (Vec::from_iter(all), &program.module.interface);
    all.sort_by_key(|it| it.0);
    let local_bytes: u64 = interface.arrays.iter().map(|it| u64::from(it.local_bytes())).sum();
    let (mut shared_bytes, mut chosen) = (interface.static_shared_bytes(), Vec::new());
    for (id, mut traffic) in all {
        traffic.loads.retain(|var, _| !traffic.unsettled.contains(var));
        // Outside loops the log is in registers.
        let needed = traffic.loads.iter().filter(|it| slice.has(*it.0) && (*it.1 > 1 || is_eager));
        let loads = needed.fold(0, |sum: u64, it| sum.saturating_add(*it.1));
        let pays = loads > 0 && (loads / 2 >= traffic.stores || is_eager);
        // Its adjoints will need an array of their own.
        let (more, has_room) = match interface.array(id).space {
            Space::Shared { bytes } if program.activity.has_array(id) => {
                let more = bytes.next_multiple_of(16);
                (more, shared_bytes + more <= MAX_STATIC_SHARED_BYTES)
            }
            Space::Local { .. } => (0, local_bytes <= LOCAL_BYTES / 4),
            _ => (0, true),
        };
        if pays && has_room && !traffic.is_unfit {
            shared_bytes += more;
            chosen.push((id, traffic.loads));
        }
    }
    for (id, loads) in chosen {
        program.exchanges |= program.module.interface.array(id).is_shared();
        program.restored.push(id);
        program.rereads.extend(loads.into_keys());
    }
    if !program.restored.is_empty() {
        let (mut nodes, mut assignments) = (program.nodes.clone(), FxHashMap::default());
        each_assigned(&nodes, &mut |cell| *assignments.entry(cell).or_default() += 1);
        program.gather_rereads(&mut nodes, &assignments);
        program.nodes = nodes;
    }
}

impl Program {
    /// The nodes run about so many `times`, which is 0 if only `written` is wanted. That has the shared arrays
    /// that were stored to since the last barrier.
    fn note_traffic(
        &self,
        nodes: &[Node],
        times: u64,
        written: &mut FxHashSet<ArrayId>,
        all: &mut FxHashMap<ArrayId, Traffic>,
    ) {
        for node in nodes {
            match node {
                Node::Inst(inst) if self.orders(inst) == Some(Group::Block) => written.clear(),
                Node::Inst(inst) if let Some(id) = inst.op.array() => {
                    let (array, traffic) =
                        (self.module.interface.array(id), all.entry(id).or_default());
                    let is_first = !std::mem::replace(&mut traffic.is_touched, true);
                    traffic.is_unfit |= !array.is_shared() && !array.is_local();
                    match inst.op {
                        Op::Load(_) => {
                            traffic.loads.insert(inst.results[0], times);
                            traffic.unsettled.extend(written.get(&id).map(|_| inst.results[0]));
                        }
                        Op::Store(_) if inst.accessed_type().bytes() >= 4 => {
                            traffic.stores = traffic.stores.saturating_add(times);
                            written.extend(array.is_shared().then_some(id));
                        }
                        Op::Clear(_) if is_first && times == 1 => {}
                        _ => traffic.is_unfit = true,
                    }
                }
                Node::If(_, then, otherwise) => {
                    let mut other = written.clone();
                    self.note_traffic(then, times, written, all);
                    self.note_traffic(otherwise, times, &mut other, all);
                    written.extend(other);
                }
                Node::Loop(repeat) => {
                    let is_shared_out = repeat.counter.is_some_and(|it| self.varying.has(it.start));
                    let guess = if is_shared_out { SHARED_OUT } else { ITERATIONS };
                    let times = times.saturating_mul(repeat.most_iterations().clamp(2, guess));
                    // An iteration may follow any store of the one before, and there may be none.
                    let mut before = written.clone();
                    if times > 0 {
                        self.note_traffic(&repeat.body, 0, written, &mut FxHashMap::default());
                        before.extend(written.iter());
                        written.clone_from(&before);
                    }
                    self.note_traffic(&repeat.body, times, written, all);
                    written.extend(before);
                }
                _ => {}
            }
        }
    }

    /// Makes a [`Node::Reread`] of each run that reads restored arrays, and has nothing for the log.
    /// `assignments` counts those of each cell in the whole kernel.
    fn gather_rereads(&self, nodes: &mut Nodes, assignments: &FxHashMap<Var, usize>) {
        let ends_run = |node: &Node| match node {
            Node::Inst(inst) => match inst.op {
                Op::Load(_) => !self.is_repeatable(inst),
                Op::Store(_) | Op::Clear(_) => self.is_restored(inst.op),
                op => op.is_sync_point(),
            },
            _ => false,
        };
        let mut run = Vec::new();
        for mut node in std::mem::take(nodes) {
            if node.any(&ends_run) {
                self.end_run(std::mem::take(&mut run), assignments, nodes);
                node.regions_mut().for_each(|inner| self.gather_rereads(inner, assignments));
                nodes.push(node);
            } else {
                run.push(node);
            }
        }
        self.end_run(run, assignments, nodes);
    }

    fn end_run(&self, mut run: Nodes, assignments: &FxHashMap<Var, usize>, out: &mut Nodes) {
        let rereads = |node: &Node| matches!(node, Node::Inst(inst) if inst.results.iter().any(|it| self.rereads.contains(it)));
        let Some(first) = run.iter().position(|node| node.any(&rereads)) else {
            return out.extend(run);
        };
        // A loop's cells get their first values just before it.
        let start = run[..first].iter().rposition(|node| !matches!(node, Node::Assign(_)));
        let body = run.split_off(start.map_or(0, |at| at + 1));
        let mut inside = FxHashMap::<Var, usize>::default();
        each_assigned(&body, &mut |cell| *inside.entry(cell).or_default() += 1);
        let own = inside.into_iter().filter(|(cell, count)| assignments[cell] == *count);
        let mut own = FxHashSet::from_iter(own.map(|it| it.0));
        each_node(&body, &mut |node| match node {
            Node::Inst(inst) => own.extend(&inst.results),
            Node::Loop(repeat) => own.extend(repeat.counter.map(|it| it.index)),
            _ => {}
        });
        let slice = Slice::of(self, &body, Sweep::Replay);
        let needs = slice.vars().filter(|var| !own.contains(var)).collect();
        out.extend(run.into_iter().chain([Node::Reread(Box::new(Reread { body, needs }))]));
    }

    pub(super) fn is_restored(&self, op: Op) -> bool {
        op.array().is_some_and(|array| self.restored.contains(&array))
    }
}
