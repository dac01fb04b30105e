//! Finds the loads that a producer can make, and the channels that take them to the consumers.
//!
//! The loads that the same statements use share a *channel*: a ring for each, and the signals of their slots.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Setting;
use super::chains::accumulators;
use super::rectangle::Rectangle;
use super::shared::Bits;
use super::transfers::MOST_SLOTS;
use super::warpgroup::Axes;
use crate::ir::Type;
use crate::tile::ir::*;

/// Rings are numbered through all channels.
#[derive(PartialEq)]
pub(super) struct Channel {
    pub rings: Vec<Ring>,
    pub slots: u32,
}

#[derive(PartialEq)]
pub(super) struct Ring {
    pub ty: Type,
    pub along: Bits,
    pub across: Bits,
}

/// Some loads of one region, with the places there of the statements that use them.
pub(super) struct Group {
    pub loads: Vec<Tile>,
    pub channel: usize,
    pub first_use: usize,
    pub last_use: usize,
    /// Whether its slot is freed in the loop's next iteration, so that the products need never stop.
    pub is_late: bool,
}

pub(super) struct Survey<'a> {
    setting: &'a Setting<'a>,
    definitions: Vec<Option<&'a Inst>>,
    accumulators: FxHashSet<Tile>,
    stages: u32,
    /// By the result of each load that the producer can make.
    pub rectangles: FxHashMap<Tile, Rectangle>,
    pub channels: Vec<Channel>,
    /// The channels of innermost loops. Other such loops can have them too.
    pub streams: Vec<usize>,
    pub groups: Vec<Group>,
    /// Whether a loop with a product has a load that only a ring of its own could start early.
    pub has_other_loads: bool,
    /// The most elements that the products of one loop give.
    pub sums: u32,
}

impl Channel {
    pub fn bytes(&self) -> u32 {
        let bytes = |it: &Ring| it.ty.bytes() << (it.along.len() + it.across.len());
        self.slots * self.rings.iter().map(bytes).sum::<u32>()
    }
}

impl<'a> Survey<'a> {
    pub fn of(program: &'a Program, setting: &'a Setting<'a>) -> Self {
        let mut survey = Self::new(program, setting);
        survey.region(&program.body, None, 1);
        survey
    }

    fn new(program: &'a Program, setting: &'a Setting<'a>) -> Self {
        let (definitions, mut uses) = (program.definitions(), program.uses());
        let mut operands = Vec::new();
        program.body.each_inst(&mut |inst| {
            if let Op::Dot(dot) = inst.op
                && setting.grouped.contains(&inst.results[0])
            {
                operands.extend(inst.args.iter().zip(Axes::of(inst, dot, &definitions)));
            }
        });
        // A use goes if it is a product's, or that of a transpose which has no other left.
        for (mut tile, Axes { source, .. }) in operands.iter().map(|it| (*it.0, &it.1)) {
            uses[tile.index()] -= 1;
            while tile != *source
                && uses[tile.index()] == 0
                && let Some(inst) = definitions[tile.index()]
            {
                tile = inst.args[0];
                uses[tile.index()] -= 1;
            }
        }
        let rectangle = |(_, axes): &(_, Axes)| {
            let load = definitions[axes.source.index()].filter(|_| uses[axes.source.index()] == 0);
            let load = load.filter(|it| matches!(it.op, Op::Load(_)) && setting.may_copy(it))?;
            Some((
                axes.source,
                Rectangle::of(
                    load,
                    load.args[1],
                    axes.lines(axes.source.ty),
                    setting,
                    &definitions,
                )?,
            ))
        };
        let (channels, streams, groups, has_other_loads, sums) = Default::default();
        Self {
            setting,
            rectangles: operands.iter().filter_map(rectangle).collect(),
            definitions,
            accumulators: accumulators(program),
            stages: program.stages,
            channels,
            streams,
            groups,
            has_other_loads,
            sums,
        }
    }

    /// The sources of each product in the statement, with its result.
    fn products(&self, stmt: &Stmt) -> Vec<(Tile, [Tile; 2])> {
        let mut found = Vec::new();
        let mut note = |stmt: &Stmt| {
            if let Stmt::Inst(inst @ Inst { op: Op::Dot(dot), results, .. }) = stmt {
                found.push((
                    results[0],
                    Axes::of(inst, *dot, &self.definitions).map(|it| it.source),
                ));
            }
        };
        note(stmt);
        stmt.regions().iter().for_each(|inner| inner.each_stmt(&mut note));
        found
    }

    /// `innermost` is the loop of which this is the body, if it has products and no other loop with any.
    fn region(&mut self, region: &Region, innermost: Option<&Loop>, slots: u32) {
        let products = Vec::from_iter(region.statements.iter().map(|it| self.products(it)));
        let runs_on = |(result, sources): &(Tile, [Tile; 2])| {
            self.accumulators.contains(result)
                && sources.iter().all(|it| self.rectangles.contains_key(it))
        };
        let is_late = innermost.is_some() && products.iter().flatten().all(runs_on);
        if innermost.is_some() {
            self.sums = self.sums.max(products.iter().flatten().map(|it| 1 << it.0.bits).sum());
        }
        let mut groups = Vec::<Group>::new();
        for (stmt, own) in region.statements.iter().zip(&products) {
            match stmt {
                Stmt::Inst(Inst { op: Op::Load(_), results, .. })
                    if self.rectangles.contains_key(&results[0]) =>
                {
                    let mut uses = (0..products.len())
                        .filter(|&at| products[at].iter().any(|it| it.1.contains(&results[0])));
                    let first_use = uses.next().expect("it is an operand");
                    let last_use = uses.next_back().unwrap_or(first_use);
                    match groups
                        .iter_mut()
                        .find(|it| (it.first_use, it.last_use) == (first_use, last_use))
                    {
                        Some(group) => group.loads.push(results[0]),
                        None => groups.push(Group {
                            loads: results.to_vec(),
                            channel: 0,
                            first_use,
                            last_use,
                            is_late,
                        }),
                    }
                }
                Stmt::Inst(inst @ Inst { op: Op::Load(_), .. }) => {
                    self.has_other_loads |= innermost.is_some() && self.setting.may_copy(inst);
                }
                Stmt::Loop(repeat) if let Control::Counted { stages, .. } = repeat.control => {
                    let is_outer =
                        |it: &Stmt| matches!(it, Stmt::Loop(_)) && !self.products(it).is_empty();
                    let is_innermost = !own.is_empty() && !repeat.body.any_stmt(is_outer);
                    let slots = if is_innermost {
                        stages.unwrap_or(self.stages).clamp(1, MOST_SLOTS)
                    } else {
                        1
                    };
                    self.region(&repeat.body, is_innermost.then_some(repeat), slots);
                }
                _ => stmt.regions().into_iter().for_each(|inner| self.region(inner, None, slots)),
            }
        }
        let mut free = if innermost.is_some() { self.streams.clone() } else { Vec::new() };
        for group in groups {
            let ring = |load: &Tile| {
                let Rectangle { along, across, .. } = self.rectangles[load].clone();
                Ring { ty: load.ty, along, across }
            };
            let wanted = Channel { rings: group.loads.iter().map(ring).collect(), slots };
            let channel = match free.iter().position(|&at| self.channels[at] == wanted) {
                Some(at) => free.remove(at),
                None => {
                    self.streams.extend(innermost.map(|_| self.channels.len()));
                    self.channels.push(wanted);
                    self.channels.len() - 1
                }
            };
            self.groups.push(Group { channel, ..group });
        }
    }
}
