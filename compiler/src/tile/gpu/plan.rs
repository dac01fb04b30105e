//! Chooses the layouts in which each tile is computed.
//!
//! A forward pass gives a *home* to each tile that comes from a load, a product or a reduction. A
//! backward pass collects the layouts that its users ask for, and moves a load or its arithmetic to
//! those where that saves a conversion. A tile with no home is computed wherever it is used.
//!
//! The plan affects only speed: lowering can get any tile in any layout.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::Setting;
use super::chains::{accumulators, find_invariant_a, has_chained_products};
use super::layout::{Fragments, Layout, mask_of};
use super::outbox::Sent;
use super::rectangle::Rectangle;
use super::warpgroup::Axes;
use crate::tile::ir::*;

/// Past this many layouts, converting a tile is better than computing it again.
const MOST_LAYOUTS: usize = 3;

pub(super) type Layouts = SmallVec<[Layout; 1]>;

#[derive(Default)]
pub(super) struct Plan<'a> {
    /// By tile: the layouts to compute it in where it is defined.
    pub computed: Vec<Layouts>,
    /// By tile: those to convert it to there, because a loop uses them.
    pub early: Vec<Layouts>,
    /// By the address of a store, an atomic or another effect.
    pub effects: FxHashMap<*const Inst, Layout>,
    /// By ring: the layout that reads it, and whether that is for a product.
    pub rings: FxHashMap<usize, (Layout, bool)>,
    /// By ring: the first prefetch into it.
    pub prefetches: FxHashMap<usize, &'a Inst>,
    /// By the address of each prefetch that the copy engine can make.
    pub rectangles: FxHashMap<*const Inst, Rectangle>,
    /// By the address of each store that it makes.
    pub sent: FxHashMap<*const Inst, Sent>,
    /// By ring: how a warpgroup reads it.
    pub matrices: FxHashMap<usize, Axes>,
    /// The layout in which a warpgroup's operand, or sums for a store, would be written to shared memory.
    pub homes: FxHashMap<Tile, Layout>,
    /// The results of products that are only the same product's sums in a loop's next iteration.
    pub accumulators: FxHashSet<Tile>,
    /// The results of products whose `a` is the same in each iteration of their loop.
    pub with_invariant_a: FxHashSet<Tile>,
    by_rows: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Home {
    layout: Layout,
    anchor: Anchor,
}

/// Later ones are harder to move.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Anchor {
    /// It is read from shared memory, in any layout.
    Shared,
    /// Only loads, whose elements within a sector differ in these bits.
    Loads(u32),
    Exchange,
    Product,
}

#[derive(Clone, Copy, PartialEq)]
struct Demand {
    layout: Layout,
    purpose: Purpose,
    /// The loops around the use.
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Plain,
    Broadcast,
    Product,
}

struct Planner<'a> {
    setting: &'a Setting<'a>,
    definitions: Vec<Option<&'a Inst>>,
    homes: Vec<Option<Home>>,
    demands: Vec<SmallVec<[Demand; 1]>>,
    depth: usize,
    plan: Plan<'a>,
}

impl<'a> Plan<'a> {
    pub fn of(program: &'a Program, setting: &'a Setting<'a>) -> Self {
        let count = program.tiles as usize;
        let (computed, early) = (vec![Layouts::new(); count], vec![Layouts::new(); count]);
        let (by_rows, accumulators) = (has_chained_products(program), accumulators(program));
        let mut plan = Self { computed, early, by_rows, accumulators, ..Self::default() };
        find_invariant_a(&program.body, 0, &mut vec![0; count], &mut plan.with_invariant_a);
        let mut planner = Planner {
            setting,
            definitions: program.definitions(),
            homes: vec![None; count],
            demands: vec![SmallVec::new(); count],
            depth: 0,
            plan,
        };
        planner.forward(&program.body);
        planner.backward(&program.body);
        let Planner { mut plan, definitions, .. } = planner;
        plan.find_prefetches(program, setting, &definitions);
        plan
    }

    pub fn fragments(&self, setting: &Setting<'_>, inst: &Inst, dot: Dot) -> Fragments {
        let is_grouped = setting.grouped.contains(&inst.results[0]);
        Fragments::of(dot, setting.thread_bits, self.by_rows, is_grouped)
    }
}

impl Planner<'_> {
    fn strongest<'t>(&self, tiles: impl IntoIterator<Item = &'t Tile>) -> Option<Home> {
        // Among loads, the one with the shortest elements has the most of them side by side.
        let rank = |home: &Home| match home.anchor {
            Anchor::Loads(sector) => Anchor::Loads(sector.count_ones()),
            anchor => anchor,
        };
        let homes = tiles.into_iter().filter_map(|tile| self.homes[tile.index()]);
        homes.reduce(|best, home| if rank(&home) > rank(&best) { home } else { best })
    }

    fn layout_for(&self, tiles: &[Tile], bits: u8) -> Layout {
        let home = self.strongest(tiles.iter().filter(|tile| tile.bits == bits));
        home.map_or_else(|| Layout::plain(bits, self.setting.thread_bits), |home| home.layout)
    }

    /// The home of a value that passes a join, where its layout can't change.
    fn joined(&self, tiles: &[Tile]) -> Option<Home> {
        let fixed = |home: Home| Home {
            anchor: if home.anchor == Anchor::Product { home.anchor } else { Anchor::Exchange },
            ..home
        };
        self.strongest(tiles).map(fixed)
    }

    fn forward(&mut self, region: &Region) {
        for stmt in &region.statements {
            match stmt {
                Stmt::Inst(inst) => {
                    for result in inst.results.iter().filter(|result| result.bits > 0) {
                        self.homes[result.index()] = self.home(inst, result.bits);
                    }
                }
                Stmt::If { arms, results, .. } => {
                    arms.iter().for_each(|arm| self.forward(arm));
                    for (at, result) in results.iter().enumerate() {
                        let given = Vec::from_iter(
                            arms.iter().filter_map(|arm| arm.yields.get(at).copied()),
                        );
                        self.homes[result.index()] = self.joined(&given);
                    }
                }
                Stmt::Loop(repeat) => {
                    repeat.params.iter().for_each(|param| self.homes[param.index()] = None);
                    for _ in 0..3 {
                        stmt.regions().into_iter().for_each(|inner| self.forward(inner));
                        let mut has_changed = false;
                        for (at, param) in repeat.params.iter().enumerate() {
                            let home = self
                                .joined(&[repeat.body.yields[at]])
                                .or(self.joined(&[repeat.init[at]]));
                            has_changed |=
                                std::mem::replace(&mut self.homes[param.index()], home) != home;
                            self.homes[repeat.results[at].index()] = home;
                        }
                        if !has_changed {
                            break;
                        }
                    }
                }
            }
        }
    }

    fn home(&mut self, inst: &Inst, bits: u8) -> Option<Home> {
        let exchange = |layout| Some(Home { layout, anchor: Anchor::Exchange });
        match &inst.op {
            Op::Reindex(_) if inst.is_broadcast() => None,
            Op::Reindex(map) if map.flip != 0 && inst.args[0].bits == bits => {
                exchange(self.layout_for(&inst.args, bits))
            }
            Op::Reindex(map) => {
                let Home { layout, anchor } = self.homes[inst.args[0].index()]?;
                let moved = |sector| {
                    Layout { registers: sector, ..Layout::default() }.pushed_forward(map).registers
                };
                let anchor = if let Anchor::Loads(sector) = anchor {
                    Anchor::Loads(moved(sector))
                } else {
                    anchor
                };
                Some(Home { layout: layout.pushed_forward(map), anchor })
            }
            op if op.is_pure() => self.strongest(&inst.args),
            Op::Load(_) => {
                let (layout, sector) = self.setting.coalesced(inst);
                Some(Home { layout, anchor: Anchor::Loads(sector) })
            }
            Op::Fetched(_) => {
                Some(Home { layout: self.layout_for(&[], bits), anchor: Anchor::Shared })
            }
            Op::Dot(dot) => {
                let layout = self.plan.fragments(self.setting, inst, *dot).sums;
                Some(Home { layout, anchor: Anchor::Product })
            }
            Op::Reduce(axis, _) => {
                exchange(self.layout_for(&inst.args, inst.args[0].bits).reduced(*axis))
            }
            Op::Atomic(..) => exchange(self.for_writing(inst)),
            Op::Gather => exchange(self.layout_for(&inst.args[1..], bits)),
            Op::Histogram => exchange(self.layout_for(&[], bits)),
            _ => exchange(self.layout_for(&inst.args, bits)),
        }
    }

    /// The value's own layout if each instruction then writes whole sectors, or is as wide as any.
    fn for_writing(&self, inst: &Inst) -> Layout {
        let ((own, sector), ty) = (self.setting.coalesced(inst), self.setting.element(inst));
        let Some(Home { layout, .. }) = self.strongest(&inst.args[2..]) else { return own };
        let vector = self.setting.vector(inst, ty);
        let vector =
            &vector[..vector.iter().take_while(|&bit| layout.registers >> bit & 1 == 1).count()];
        let is_widest = ty.bytes() << vector.len() == crate::ir::WIDEST_ACCESS;
        let together = layout.lanes()
            | if is_widest || !self.setting.assumptions.is_aligned {
                layout.registers
            } else {
                mask_of(vector)
            };
        let is_small = usize::from(inst.args[0].bits) <= self.setting.thread_bits;
        if sector & !together == 0
            || is_small
            || matches!(inst.op, Op::Atomic(..))
                && sector & !layout.lanes() & !layout.registers == 0
        {
            layout
        } else {
            own
        }
    }

    fn ask(&mut self, tile: Tile, demand: Demand) {
        let demands = &mut self.demands[tile.index()];
        if tile.bits > 0 && !demands.contains(&demand) {
            demands.push(demand);
        }
    }

    fn ask_all(&mut self, tiles: &[Tile], layout: Layout) {
        let demand = Demand { layout, purpose: Purpose::Plain, depth: self.depth };
        tiles.iter().for_each(|&tile| self.ask(tile, demand));
    }

    /// Fixes the one layout of a tile.
    fn fix(&mut self, tile: Tile, layout: Layout) {
        self.plan.computed[tile.index()] = smallvec![layout];
        let later = self.demands[tile.index()].iter().filter(|demand| demand.depth > self.depth);
        self.plan.early[tile.index()] = later.map(|demand| demand.layout).collect();
    }

    /// The layout of a tile that passes a join, if `users` decide when it has no home.
    fn at_join(&self, tile: Tile, users: &[Tile]) -> Layout {
        let asked = users.iter().find_map(|user| self.demands[user.index()].first());
        let asked = asked.filter(|_| self.homes[tile.index()].is_none());
        asked.map_or_else(
            || self.layout_for(&[tile], tile.bits),
            |demand| demand.layout.completed(tile.bits),
        )
    }

    fn backward(&mut self, region: &Region) {
        for stmt in region.statements.iter().rev() {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If { arms, results, .. } => {
                    for (at, &result) in results.iter().enumerate() {
                        let layout = self.at_join(result, &[result]);
                        self.fix(result, layout);
                        arms.iter().for_each(|arm| {
                            self.ask_all(arm.yields.get(at..=at).unwrap_or_default(), layout)
                        });
                    }
                    arms.iter().for_each(|arm| self.backward(arm));
                }
                Stmt::Loop(repeat) => {
                    self.depth += 1;
                    if repeat
                        .params
                        .iter()
                        .any(|param| param.bits > 0 && self.homes[param.index()].is_none())
                    {
                        stmt.regions().into_iter().rev().for_each(|inner| self.backward(inner));
                    }
                    let pairs = repeat.params.iter().zip(&repeat.results);
                    let layouts = Vec::from_iter(
                        pairs.map(|(&param, &result)| self.at_join(param, &[param, result])),
                    );
                    for (at, &layout) in layouts.iter().enumerate() {
                        self.ask_all(&repeat.body.yields[at..=at], layout);
                    }
                    stmt.regions().into_iter().rev().for_each(|inner| self.backward(inner));
                    repeat
                        .params
                        .iter()
                        .zip(&layouts)
                        .for_each(|(&param, &layout)| self.fix(param, layout));
                    self.depth -= 1;
                    for (at, &layout) in layouts.iter().enumerate() {
                        self.fix(repeat.results[at], layout);
                        self.ask_all(&repeat.init[at..=at], layout);
                    }
                }
            }
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let (args, depth) = (&inst.args[..], self.depth);
        let own = |this: &Self| this.layout_for(&inst.results, inst.results[0].bits);
        let layout = match &inst.op {
            Op::Reindex(map) => {
                let mut demands = self.demands[inst.results[0].index()].clone();
                if inst.results[0].bits == 0 {
                    self.fix(inst.results[0], Layout::default());
                    demands.push(Demand {
                        layout: Layout::default(),
                        purpose: Purpose::Broadcast,
                        depth,
                    });
                }
                for demand in demands {
                    let purpose =
                        if inst.is_broadcast() { Purpose::Broadcast } else { demand.purpose };
                    self.ask(
                        args[0],
                        Demand { layout: demand.layout.pulled_back(map), purpose, ..demand },
                    );
                }
                return;
            }
            op if op.is_pure() || matches!(op, Op::Load(_)) => return self.movable(inst),
            Op::Fetched(ring) => {
                let demands = &self.demands[inst.results[0].index()];
                let demand =
                    demands.iter().find(|it| it.purpose == Purpose::Product).or(demands.first());
                let (layout, purpose) =
                    demand.map_or((own(self), Purpose::Plain), |it| (it.layout, it.purpose));
                self.plan.rings.insert(*ring, (layout, purpose == Purpose::Product));
                return;
            }
            Op::Dot(dot) => {
                let Fragments { a, b, sums, .. } = self.plan.fragments(self.setting, inst, *dot);
                let is_grouped = self.setting.grouped.contains(&inst.results[0]);
                let is_invariant = self.plan.with_invariant_a.contains(&inst.results[0]);
                let operands = Axes::of(inst, *dot, &self.definitions).into_iter().zip([a, b]);
                for (at, (axes, layout)) in operands.enumerate() {
                    let is_shared = is_grouped && (at == 1 || is_invariant);
                    if !is_shared {
                        self.ask(args[at], Demand { layout, purpose: Purpose::Product, depth });
                    }
                    if is_grouped {
                        self.for_warpgroups(axes, is_shared);
                    }
                }
                self.ask_all(&args[2..], sums);
                return self.fix(inst.results[0], sums);
            }
            Op::Prefetch(..) => self.setting.coalesced(inst).0,
            Op::Store(_) | Op::Atomic(..) => {
                if let Some(Home { layout, anchor: Anchor::Product }) = self.homes[args[2].index()]
                {
                    self.plan.homes.insert(args[2], layout);
                }
                self.for_writing(inst)
            }
            Op::Gather => {
                self.ask_all(&args[..1], self.layout_for(&args[..1], args[0].bits));
                self.ask_all(&args[1..], own(self));
                self.plan.effects.insert(inst, self.layout_for(&args[..1], args[0].bits));
                return self.fix(inst.results[0], own(self));
            }
            _ => self.layout_for(args, args.iter().map(|arg| arg.bits).max().unwrap_or(0)),
        };
        self.ask_all(args, layout);
        self.plan.effects.insert(inst, layout);
        inst.results.iter().for_each(|&result| self.fix(result, own(self)));
    }

    fn for_warpgroups(&mut self, axes: Axes, is_shared: bool) {
        let (source, layout) = (axes.source, self.layout_for(&[axes.source], axes.source.bits));
        self.plan.homes.insert(source, layout);
        if is_shared {
            self.ask_all(&[source], layout);
        }
        if let Some(Inst { op: Op::Fetched(ring), .. }) = self.definitions[source.index()] {
            self.plan.matrices.insert(*ring, axes);
        }
    }

    /// A load, or an elementwise operation.
    fn movable(&mut self, inst: &Inst) {
        let (result, is_load) = (inst.results[0], matches!(inst.op, Op::Load(_)));
        let demands = self.demands[result.index()].clone();
        let Some(Home { layout: home, anchor }) = self.homes[result.index()] else {
            if result.bits == 0 {
                self.fix(result, Layout::default());
            }
            return demands
                .into_iter()
                .for_each(|demand| inst.args.iter().for_each(|&arg| self.ask(arg, demand)));
        };
        let suits = |demand: &Demand| match (anchor, demand.purpose) {
            (Anchor::Exchange | Anchor::Product, _) => false,
            _ if demand.layout.start & demand.layout.across_threads() != 0 => false,
            // Other warps would do the same arithmetic again.
            (_, Purpose::Product) => {
                !is_load && demand.layout.copies(self.setting.thread_bits) == 0
            }
            (Anchor::Loads(sector), Purpose::Plain) => {
                sector & !(demand.layout.registers | demand.layout.lanes()) == 0
            }
            _ => true,
        };
        let (mut met, mut rest): (Vec<_>, Vec<_>) = demands.into_iter().partition(suits);
        rest.extend(met.split_off(met.len().min(MOST_LAYOUTS)));
        let at_home = Demand { layout: home, purpose: Purpose::Plain, depth: self.depth };
        let mut computed = Layouts::new();
        for demand in (!rest.is_empty() || met.is_empty()).then_some(at_home).into_iter().chain(met)
        {
            let layout = if is_load { demand.layout.completed(result.bits) } else { demand.layout };
            // A product works out its operands a slice at a time.
            let is_sliced = demand.purpose == Purpose::Product && demand.depth == self.depth;
            if !is_sliced && !computed.contains(&layout) {
                computed.push(layout);
            }
            inst.args
                .iter()
                .for_each(|&arg| self.ask(arg, Demand { layout, depth: self.depth, ..demand }));
        }
        self.plan.computed[result.index()] = computed;
        self.plan.early[result.index()] =
            rest.iter().filter(|it| it.depth > self.depth).map(|it| it.layout).collect();
    }
}
