//! Lowers a program to the threads of a block, each of which holds some elements of every tile.

mod access;
mod chains;
mod channels;
mod coalesce;
mod collective;
mod control;
mod dot;
mod hazards;
mod layout;
mod outbox;
mod plan;
mod rectangle;
mod rings;
mod roles;
mod shared;
mod split;
mod transfers;
mod values;
mod warpgroup;

use std::collections::BTreeMap;
use std::ops::Range;

use chalco_contract::TensorMap;
use rustc_hash::{FxHashMap, FxHashSet};

use self::hazards::Hazards;
use self::layout::{Held, Layout, subsets};
use self::plan::Plan;
use self::rings::Queue;
use self::roles::Channels;
pub(super) use self::roles::lower_split;
use self::shared::{Allocator, Staged};
pub(super) use self::split::Split;
use self::transfers::Signals;
use self::values::Copy;
use self::warpgroup::{Invariants, Started};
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
    /// The results of the products that warpgroups make.
    pub grouped: &'a FxHashSet<Tile>,
    /// How many the arguments take.
    pub words: usize,
}

pub(super) struct Lowered {
    pub body: Body,
    pub shared_bytes: u32,
    /// Whether a poll could leave a warpgroup short of threads.
    pub may_end_apart: bool,
    /// The bytes that each argument's address must be a multiple of.
    pub alignments: BTreeMap<ArrayId, u32>,
    pub maps: Vec<TensorMap>,
}

struct Lowering<'a> {
    setting: &'a Setting<'a>,
    plan: &'a Plan<'a>,
    definitions: Vec<Option<&'a Inst>>,
    emit: Emitter,
    thread: Value,
    /// The number of the warp's first thread, if there are products by warpgroups.
    first_lane: Value,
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
    queue: Queue<'a>,
    signals: Option<Signals>,
    channels: Option<Channels>,
    /// Its bytes in shared memory.
    outbox: Range<u32>,
    maps: Vec<TensorMap>,
    started: Option<Started>,
    /// Whether this iteration filled its slots only after the last one's products had ended.
    refills_late: bool,
    /// The results of products that run on into the next iteration.
    running: FxHashSet<Tile>,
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
    let plan = Plan::of(program, setting);
    let mut lowering = Lowering::new(program, setting, &plan);
    let statements = &program.body.statements;
    let last = statements.iter().rposition(|stmt| setting.has_group_product(stmt));
    let (together, apart) = statements.split_at(last.map_or(0, |last| last + 1));
    if last.is_some() {
        lowering.find_first_lane();
    }
    for (statements, ends_together) in [(together, true), (apart, false)] {
        lowering.emit.ends_together = ends_together;
        lowering.statements(statements);
    }
    lowering.finish()
}

/// The layouts in which each tile is computed. One that has none is computed where it is used.
#[cfg(feature = "inspect")]
pub(super) fn describe(program: &Program, setting: &Setting<'_>) -> Vec<Vec<String>> {
    let text =
        |layouts: &plan::Layouts| layouts.iter().map(|it| it.text(setting.thread_bits)).collect();
    Plan::of(program, setting).computed.iter().map(text).collect()
}

impl<'a> Lowering<'a> {
    fn new(program: &'a Program, setting: &'a Setting<'a>, plan: &'a Plan<'a>) -> Self {
        let mut emit = Emitter::new(true);
        let thread = emit.pure(ir::Op::ThreadIdx(Axis::X), &[], Type::I32);
        let mut lowering = Self {
            setting,
            plan,
            definitions: Vec::new(),
            emit,
            thread,
            first_lane: thread,
            copies: Vec::new(),
            trail: Vec::new(),
            deferred: Vec::new(),
            unconverted: Vec::new(),
            bytes_in_flight: 0,
            visited: FxHashSet::default(),
            rings: FxHashMap::default(),
            queue: Queue::default(),
            signals: None,
            channels: None,
            outbox: 0..0,
            maps: Vec::new(),
            started: None,
            refills_late: false,
            running: FxHashSet::default(),
            allocator: Allocator::new(!setting.grouped.is_empty()),
            hazards: Hazards::default(),
            alignments: BTreeMap::new(),
        };
        lowering.begin(program);
        lowering
    }

    /// Forgets all tiles.
    fn begin(&mut self, program: &'a Program) {
        let count = program.tiles as usize;
        (self.definitions, self.trail) = (program.definitions(), Vec::new());
        (self.copies, self.deferred) = (vec![Vec::new(); count], vec![None; count]);
    }

    fn finish(self) -> Option<Lowered> {
        let is_too_large = self.is_too_large();
        let Self { emit, allocator, alignments, maps, .. } = self;
        let (shared_bytes, may_end_apart) = (allocator.most, emit.may_end_apart);
        (!is_too_large).then(|| Lowered {
            body: emit.finish(),
            shared_bytes,
            may_end_apart,
            alignments,
            maps,
        })
    }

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

    fn statements(&mut self, statements: &'a [Stmt]) {
        let mut invariants = Invariants::above(self.allocator.top);
        for (at, stmt) in statements.iter().enumerate() {
            let overlaps = |started: &Started| {
                matches!(stmt, Stmt::Inst(Inst { op, args, .. }) if !args.contains(&started.result)
                    && (op.is_pure() || matches!(op, Op::Load(_) | Op::Reduce(..) | Op::Prefetch(..) | Op::Commit | Op::Free { is_late: true, .. })))
            };
            if !self.started.as_ref().is_some_and(overlaps) {
                self.finish_product();
            }
            match stmt {
                Stmt::Inst(inst) if inst.op.is_pure() => {
                    self.deferred[inst.results[0].index()] = Some(inst);
                    self.unconverted.push(inst.results[0]);
                    continue;
                }
                Stmt::Inst(Inst { op: Op::Load(_), .. })
                    if self.bytes_in_flight < MOST_IN_FLIGHT => {}
                Stmt::Inst(Inst {
                    op: Op::Load(_) | Op::Prefetch(..) | Op::Commit | Op::Fetched(_) | Op::Dot(_),
                    ..
                }) => self.catch_up(),
                _ => {
                    self.empty_queue();
                    self.catch_up();
                }
            }
            if self.is_too_large() {
                return;
            }
            self.update_invariants(&mut invariants, &statements[at..]);
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If { condition, arms, results, span } => {
                    self.branch(*condition, arms, results, *span)
                }
                Stmt::Loop(repeat) => self.repeat(stmt, repeat),
            }
        }
        self.finish_product();
        self.empty_queue();
        self.catch_up();
        self.update_invariants(&mut invariants, &[]);
    }

    fn layout(&self, tile: Tile) -> Layout {
        self.plan.computed[tile.index()][0]
    }

    fn inst(&mut self, inst: &'a Inst) {
        self.emit.span = inst.span;
        let layout = self.plan.effects.get(&std::ptr::from_ref(inst)).copied().unwrap_or_default();
        match &inst.op {
            Op::Load(_) => self.load(inst),
            Op::Store(_) => match self.plan.sent.get(&std::ptr::from_ref(inst)) {
                Some(sent) => self.send(inst, sent, layout),
                None => self.store(inst, layout),
            },
            Op::Atomic(_, update, ordering) => self.atomic(inst, layout, *update, *ordering),
            Op::Assert(site) => self.assert(*site, inst.args[0], layout),
            Op::Print(format) => self.print(*format, &inst.args, layout),
            Op::Exit => {
                self.drain();
                self.emit.exit()
            }
            Op::Reduce(axis, combine) => self.reduce(inst, layout, *axis, combine),
            Op::Scan(axis, is_reversed, combine) => {
                self.scan(inst, layout, *axis, *is_reversed, combine)
            }
            Op::Dot(dot) if self.setting.grouped.contains(&inst.results[0]) => {
                self.group_dot(inst, *dot)
            }
            Op::Dot(dot) => self.dot(inst, *dot),
            Op::Gather => self.gather(inst, layout),
            Op::Histogram => self.histogram(inst, layout),
            Op::Reserve { ring, slots, .. } => self.reserve(*ring, *slots),
            Op::Prefetch(_, ring) => self.prefetch(inst, layout, *ring),
            Op::Fetched(ring) => {
                let staged = self.slot(*ring, inst.args[0]);
                self.remember(inst.results[0], Copy::Staged(staged));
            }
            Op::Commit => self.commit(&inst.args),
            Op::Await(pending) => self.await_copies(&inst.args, *pending),
            Op::Release(first) => self.release(*first),
            Op::Fill(channel) => self.fill(*channel, &inst.args),
            Op::Take(channel) => self.take(*channel, &inst.args),
            Op::Free { channel, is_late } => self.free(*channel, *is_late, &inst.args),
            Op::Program => {
                let place = [0, 1, 2].map(|at| self.scalar(inst.args[at]));
                self.emit.perform(ir::Op::Program, &place)
            }
            op => unreachable!("{op:?} is pure"),
        }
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
