//! Lowers a program to the threads of a block, each of which holds some elements of every tile.

mod access;
mod collective;
mod dot;
mod hazards;
mod layout;
mod plan;
mod shared;
mod values;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use self::hazards::Hazards;
use self::layout::{Held, Layout, subsets};
use self::plan::Plan;
use self::shared::{Allocator, Staged};
use self::values::Copy;
use super::bounds::Bounds;
use super::emit::Emitter;
use super::forms::{Assumptions, Forms};
use super::ir::*;
use crate::ir::{self, Array, ArrayId, Axis, Body, Type, Value};
use crate::limits::TILE_INSTRUCTIONS;

/// Arithmetic waits until after the loads that follow it, while a thread has fewer bytes on their way.
const MOST_IN_FLIGHT: u32 = 256;

/// What is known before lowering a version.
pub(super) struct Setting<'a> {
    pub arrays: &'a [Array],
    pub bounds: &'a FxHashMap<ArrayId, Bounds>,
    pub shared: ArrayId,
    pub assumptions: &'a Assumptions,
    pub sure: &'a Forms,
    pub hoped: &'a Forms,
    pub thread_bits: usize,
    pub is_unchecked: bool,
    /// The writable arguments that are accessed, and whether otherwise than by atomics.
    pub written: BTreeMap<ArrayId, bool>,
}

pub(super) struct Lowered {
    pub body: Body,
    pub shared_bytes: u32,
    /// The bytes that each argument's address must be a multiple of.
    pub alignments: BTreeMap<ArrayId, u32>,
}

struct Lowering<'a> {
    setting: &'a Setting<'a>,
    plan: &'a Plan,
    definitions: Vec<Option<&'a Inst>>,
    emit: Emitter,
    thread: Value,
    /// By tile.
    copies: Vec<Vec<Copy>>,
    /// The tile of each copy, oldest first.
    trail: Vec<Tile>,
    /// By tile: its operation, if that has been put off.
    deferred: Vec<Option<&'a Inst>>,
    /// Those tiles in order, and the loads among them.
    unconverted: Vec<Tile>,
    bytes_in_flight: u32,
    /// What the present product has looked into.
    visited: FxHashSet<(Tile, Layout)>,
    /// Each ring, and the allocator's top before it.
    rings: FxHashMap<usize, (Staged, u32)>,
    allocator: Allocator,
    hazards: Hazards,
    alignments: BTreeMap<ArrayId, u32>,
}

impl Setting<'_> {
    /// The type that an access moves.
    fn element(&self, inst: &Inst) -> Type {
        let own = self.arrays[inst.op.memory().expect("it is an access").array.0 as usize].element;
        match inst.op {
            Op::Load(_) => inst.results[0].ty,
            Op::Store(_) | Op::Atomic(..) => inst.args[2].ty,
            _ => own,
        }
    }

    /// Whether an atomic on `array` has anything to order.
    fn has_other_writable_accesses(&self, array: ArrayId) -> bool {
        self.written.iter().any(|(&other, &is_plain)| is_plain || other != array)
    }
}

/// `None` if it is past the limit on instructions.
pub(super) fn lower(program: &Program, setting: &Setting<'_>) -> Option<Lowered> {
    let (plan, mut emit, count) =
        (Plan::of(program, setting), Emitter::new(true), program.tiles as usize);
    let thread = emit.pure(ir::Op::ThreadIdx(Axis::X), &[], Type::I32);
    let (trail, unconverted, bytes_in_flight, visited, rings, allocator, hazards, alignments) =
        Default::default();
    let (definitions, copies, deferred) =
        (program.definitions(), vec![Vec::new(); count], vec![None; count]);
    let mut lowering = Lowering {
        setting,
        plan: &plan,
        definitions,
        emit,
        thread,
        copies,
        trail,
        deferred,
        unconverted,
        bytes_in_flight,
        visited,
        rings,
        allocator,
        hazards,
        alignments,
    };
    lowering.region(&program.body);
    let is_too_large = lowering.is_too_large();
    let Lowering { emit, allocator, alignments, .. } = lowering;
    (!is_too_large).then(|| Lowered {
        body: emit.finish(),
        shared_bytes: allocator.most,
        alignments,
    })
}

/// The layouts in which each tile is computed. One that has none is computed where it is used.
#[cfg(feature = "inspect")]
pub(super) fn describe(program: &Program, setting: &Setting<'_>) -> Vec<Vec<String>> {
    let text =
        |layouts: &plan::Layouts| layouts.iter().map(|it| it.text(setting.thread_bits)).collect();
    Plan::of(program, setting).computed.iter().map(text).collect()
}

impl<'a> Lowering<'a> {
    fn is_too_large(&self) -> bool {
        self.emit.size() > TILE_INSTRUCTIONS
    }

    fn define(&mut self, tile: Tile, held: Held) {
        self.remember(tile, Copy::Held(held));
        self.convert_early(tile);
    }

    /// Does all that was put off.
    fn catch_up(&mut self) {
        for tile in std::mem::take(&mut self.unconverted) {
            if !self.is_too_large() {
                self.force(tile);
                self.convert_early(tile);
            }
        }
        self.bytes_in_flight = 0;
    }

    fn region(&mut self, region: &'a Region) {
        for stmt in &region.statements {
            match stmt {
                Stmt::Inst(inst) if inst.op.is_pure() => {
                    self.deferred[inst.results[0].index()] = Some(inst);
                    self.unconverted.push(inst.results[0]);
                    continue;
                }
                Stmt::Inst(Inst { op: Op::Load(_), .. })
                    if self.bytes_in_flight < MOST_IN_FLIGHT => {}
                _ => self.catch_up(),
            }
            if self.is_too_large() {
                return;
            }
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If { condition, arms, results, span } => {
                    let (condition, before) = (self.scalar(*condition), self.hazards.clone());
                    let mut after = Vec::new();
                    let arms = arms.each_ref().map(|arm| {
                        let mark = self.trail.len();
                        self.emit.open();
                        self.region(arm);
                        let values = self.flatten(&arm.yields, results);
                        self.forget(mark);
                        after.push(std::mem::replace(&mut self.hazards, before.clone()));
                        (self.emit.close(), values)
                    });
                    self.hazards = after.remove(0);
                    self.hazards.merge(&after[0]);
                    self.emit.span = *span;
                    let types = Vec::from_iter(
                        results
                            .iter()
                            .flat_map(|it| subsets(self.layout(*it).registers).map(|_| it.ty)),
                    );
                    let values = self.emit.branch(condition, arms, &types);
                    self.unflatten(results, &values);
                }
                Stmt::Loop(repeat) => self.repeat(stmt, repeat),
            }
        }
        self.catch_up();
    }

    fn layout(&self, tile: Tile) -> Layout {
        self.plan.computed[tile.index()][0]
    }

    /// The registers of `given`, in the layouts of `targets`.
    fn flatten(&mut self, given: &[Tile], targets: &[Tile]) -> Vec<Value> {
        let mut values = Vec::new();
        for (&tile, &target) in given.iter().zip(targets) {
            if !self.is_too_large() {
                values.extend_from_slice(&self.get_all(tile, self.layout(target)).values);
            }
        }
        values
    }

    fn unflatten(&mut self, tiles: &[Tile], mut values: &[Value]) {
        for &tile in tiles {
            let layout = self.layout(tile);
            let Some(own) = values.split_off(..1 << layout.registers.count_ones()) else { return };
            self.remember(tile, Copy::Held(Held { layout, values: own.into() }));
            self.unconverted.push(tile);
        }
    }

    fn repeat(&mut self, stmt: &'a Stmt, repeat: &'a Loop) {
        let init = self.flatten(&repeat.init, &repeat.params);
        let count = stmt.operands().get(repeat.init.len()).map(|&count| self.scalar(count));
        self.emit.span = repeat.span;
        let (mark, outer, open) =
            (self.trail.len(), self.begin_iteration(), self.emit.open_loop(count, &init));
        self.unflatten(&repeat.params, &open.params());
        match &repeat.control {
            Control::Counted { index, .. } => {
                self.remember(*index, Copy::Held(Held::new(Layout::default(), |_| open.index())))
            }
            Control::While(test) => {
                self.region(test);
                if !self.is_too_large() {
                    let goes_on = self.scalar(test.yields[0]);
                    self.emit.leave_unless(&open, goes_on);
                }
            }
        }
        let leaving = self.hazards.clone();
        self.region(&repeat.body);
        let next = self.flatten(&repeat.body.yields, &repeat.params);
        self.end_iteration(outer, &leaving);
        self.forget(mark);
        let results = self.emit.close_loop(open, &next);
        self.unflatten(&repeat.results, &results);
    }

    fn inst(&mut self, inst: &'a Inst) {
        self.emit.span = inst.span;
        let layout = self.plan.effects.get(&std::ptr::from_ref(inst)).copied().unwrap_or_default();
        match &inst.op {
            Op::Load(_) => self.load(inst),
            Op::Store(_) => self.store(inst, layout),
            Op::Atomic(_, update, ordering) => self.atomic(inst, layout, *update, *ordering),
            Op::Assert(site) => self.assert(*site, inst.args[0], layout),
            Op::Print(format) => self.print(*format, &inst.args, layout),
            Op::Exit => self.emit.exit(),
            Op::Reduce(axis, combine) => self.reduce(inst, layout, *axis, combine),
            Op::Scan(axis, is_reversed, combine) => {
                self.scan(inst, layout, *axis, *is_reversed, combine)
            }
            Op::Dot(dot) => self.dot(inst, *dot),
            Op::Gather => self.gather(inst, layout),
            Op::Histogram => self.histogram(inst, layout),
            Op::Reserve { ring, slots } => self.reserve(*ring, *slots),
            Op::Prefetch(_, ring) => {
                let staged = self.slot(*ring, inst.args[2]);
                self.prefetch(inst, layout, &staged);
            }
            Op::Fetched(ring) => {
                let staged = self.slot(*ring, inst.args[0]);
                self.remember(inst.results[0], Copy::Staged(staged));
            }
            Op::Commit => self.emit.perform(ir::Op::CommitCopies, &[]),
            Op::Await(pending) => {
                self.emit.perform(ir::Op::WaitCopies(*pending), &[]);
                self.barrier();
            }
            Op::Release(first) => {
                self.emit.perform(ir::Op::WaitCopies(0), &[]);
                let (staged, top) = &self.rings[first];
                let end = staged.start + self.allocator.top - top;
                self.hazards.note(hazards::Place::Shared(staged.start, end), true);
                self.allocator.top = *top;
            }
            op => unreachable!("{op:?} is pure"),
        }
    }

    fn slot(&mut self, ring: usize, slot: Tile) -> Staged {
        let mut staged = self.rings[&ring].0.clone();
        staged.slot = Some(self.scalar(slot));
        staged
    }

    fn reserve(&mut self, ring: usize, slots: u32) {
        let (prefetch, reader, is_for_product) = &self.plan.rings[&ring];
        let prefetch = prefetch.as_ref().expect("a ring is filled");
        let (ty, writer, top) = (
            self.setting.element(prefetch),
            self.setting.coalesced(prefetch).0,
            self.allocator.top,
        );
        let vector = self.setting.coalesced_vector(prefetch);
        let mut staged = Staged::arrange(ty, &writer, Some(&vector), reader, *is_for_product);
        staged.start = self.allocator.allocate(staged.bytes() * slots, false);
        self.touch(
            hazards::Place::Shared(staged.start, staged.start + staged.bytes() * slots),
            true,
        );
        self.rings.insert(ring, (staged, top));
    }

    fn print(&mut self, format: u32, args: &[Tile], layout: Layout) {
        let (args, is_owner) =
            (Vec::from_iter(args.iter().map(|&arg| self.get(arg, layout))), self.is_owner(&layout));
        self.emit.open();
        for element in subsets(layout.registers) {
            self.emit.perform(
                ir::Op::Print(format),
                &Vec::from_iter(args.iter().map(|arg| arg.at(element))),
            );
        }
        let arms = [(self.emit.close(), Vec::new()), Default::default()];
        self.emit.branch(is_owner, arms, &[]);
    }
}
