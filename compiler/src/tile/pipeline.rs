//! Starts a loop's loads some iterations early, into rings in shared memory. That pays if the loop has
//! a `dot`, or a load that waits for another. Any loop can ask for it with `num_stages`.
//!
//! A load qualifies if nothing writes its array, and its offsets and mask follow from the index, from
//! such arrays, and from carried values that do so too. A short loop before this one fills the first slots.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ir::*;
use super::writer::Writer;
use crate::ir::{self, Type};
use crate::source::Span;

/// With more than this in its rings, a loop gets fewer stages. Hopper gives a block 227 KiB.
pub(super) const MOST_BYTES: u32 = 200 << 10;
/// Without a `dot`, larger rings for each thread would leave too few threads on a multiprocessor.
const THREAD_BYTES: u32 = 768;

/// `may_copy` says whether a load can be asynchronous, and `grouped` which products warpgroups make.
pub(super) fn pipeline_loops(
    program: &mut Program,
    arrays: &[ir::Array],
    grouped: &FxHashSet<Tile>,
    is_unchecked: bool,
    may_copy: &dyn Fn(&Inst) -> bool,
) {
    let (mut body, span) = (std::mem::take(&mut program.body), Span::default());
    Pipeliner {
        write: Writer { program, span },
        arrays,
        grouped,
        is_unchecked,
        may_copy,
        rings: 0,
    }
    .region(&mut body);
    program.body = body;
}

struct Pipeliner<'a> {
    write: Writer<'a>,
    arrays: &'a [ir::Array],
    grouped: &'a FxHashSet<Tile>,
    is_unchecked: bool,
    may_copy: &'a dyn Fn(&Inst) -> bool,
    rings: usize,
}

/// The part of a loop that runs ahead.
struct Ahead {
    insts: Vec<Inst>,
    /// The places of the carried values that it has copies of.
    carried: Vec<usize>,
    loads: Vec<Inst>,
}

impl Pipeliner<'_> {
    fn region(&mut self, region: &mut Region) {
        for mut stmt in std::mem::take(&mut region.statements) {
            let first = self.rings;
            stmt.regions_mut().into_iter().for_each(|inner| self.region(inner));
            let is_innermost = self.rings == first;
            if let Stmt::Loop(repeat) = &mut stmt
                && is_innermost
            {
                self.repeat(repeat, &mut region.statements);
            }
            region.statements.push(stmt);
            if is_innermost && self.rings > first {
                self.write.perform(&mut region.statements, Op::Release(first), &[]);
            }
        }
    }

    fn repeat(&mut self, repeat: &mut Loop, before: &mut Vec<Stmt>) {
        let Control::Counted { index, count, stages } = repeat.control else { return };
        let ahead = self.ahead(repeat);
        let bytes = ahead
            .loads
            .iter()
            .map(|it| it.results[0].ty.bytes() << it.results[0].bits)
            .sum::<u32>();
        let is_dot = |stmt: &Stmt| matches!(stmt, Stmt::Inst(Inst { op: Op::Dot(_), .. }));
        let is_indirect = ahead.insts.iter().any(|inst| matches!(inst.op, Op::Load(_)));
        let room = match stages.is_some() || repeat.body.statements.iter().any(is_dot) {
            true => MOST_BYTES,
            false if is_indirect => MOST_BYTES.min(THREAD_BYTES * 32 * self.write.program.warps),
            false => return,
        };
        let slots =
            stages.unwrap_or(self.write.program.stages).min(room.checked_div(bytes).unwrap_or(0));
        // The iterations after a `return` must not load, since they might fault. Nor must those after an
        // `assert` that fails, unless their loads are checked.
        let exits = repeat.body.any_inst(|inst| {
            matches!(inst.op, Op::Exit) || self.is_unchecked && matches!(inst.op, Op::Assert(_))
        });
        if slots < 2 || exits {
            return;
        }
        self.write.span = repeat.span;
        let first = self.rings;
        self.rings += ahead.loads.len();
        let is_grouped = |stmt: &Stmt| stmt.results().iter().any(|it| self.grouped.contains(it));
        let product = repeat.body.statements.iter().position(is_grouped);
        let is_for_warpgroups = product.is_some();
        for ring in first..self.rings {
            self.write.perform(before, Op::Reserve { ring, slots, is_for_warpgroups }, &[]);
        }
        let if_grouped = |args: &[Tile]| Vec::from(if is_for_warpgroups { args } else { &[] });
        let [zero, one, last] =
            [0, 1, slots - 1].map(|it| self.write.constant(before, Type::I32, it));
        let copies = |this: &mut Self| {
            Vec::from_iter(
                ahead.carried.iter().map(|&at| this.write.program.like(repeat.params[at])),
            )
        };
        let (early, params, results) = (self.write.program.like(index), copies(self), copies(self));
        let (later_params, later_results) = (copies(self), copies(self));

        let lead = self.write.constant(before, index.ty, slots - 1);
        let mut statements = Vec::new();
        let slot = self.write.scalar(&mut statements, ir::Op::Cast, &[early], Type::I32);
        let wanted = self.write.scalar(&mut statements, ir::Op::Lt, &[early, count], Type::Bool);
        let yields =
            self.prefetch(&mut statements, repeat, &ahead, (early, &params), [wanted, slot], first);
        self.write.perform(&mut statements, Op::Commit, &if_grouped(&[wanted, slot, zero]));
        before.push(Stmt::Loop(Box::new(Loop {
            control: Control::Counted { index: early, count: lead, stages: None },
            init: ahead.carried.iter().map(|&at| repeat.init[at]).collect(),
            body: Region { statements, yields },
            results: results.clone(),
            params,
            span: self.write.span,
        })));

        // The slot that the last iteration read is the one to fill.
        let state @ [read, filled, round] =
            [(); 3].map(|()| self.write.program.tile(Type::I32, 0, 0));
        let (mut top, mut refill) = (Vec::new(), Vec::new());
        self.write.perform(&mut top, Op::Await(slots - 2), &if_grouped(&[read, round]));
        let out = &mut refill;
        let left = self.write.scalar(out, ir::Op::Sub, &[count, index], index.ty);
        let wanted = self.write.scalar(out, ir::Op::Lt, &[lead, left], Type::Bool);
        let later = self.write.scalar(out, ir::Op::Add, &[index, lead], index.ty);
        let yields =
            self.prefetch(out, repeat, &ahead, (later, &later_params), [wanted, filled], first);
        let starts = self.write.scalar(out, ir::Op::Eq, &[read, zero], Type::Bool);
        let other = self.write.scalar(out, ir::Op::Xor, &[round, one], Type::I32);
        let its_round = self.write.scalar(out, ir::Op::Select, &[starts, round, other], Type::I32);
        self.write.perform(out, Op::Commit, &if_grouped(&[wanted, filled, its_round, round]));
        let [next, next_round] = self.write.advance(out, [read, round], slots);
        for stmt in &mut repeat.body.statements {
            if let Stmt::Inst(inst) = stmt
                && let Some(at) = ahead.loads.iter().position(|load| load.results == inst.results)
            {
                (inst.op, inst.args) = (Op::Fetched(first + at), [read].into_iter().collect());
            }
        }
        let place = product.map_or(0, |at| at + 1);
        repeat.body.statements.splice(place..place, refill);
        repeat.body.statements.splice(..0, top);
        repeat.params.extend(later_params.into_iter().chain(state));
        repeat.init.extend(results.into_iter().chain([zero, last, zero]));
        repeat.body.yields.extend(yields.into_iter().chain([next, read, next_round]));
        repeat
            .results
            .extend(later_results.into_iter().chain(state.map(|it| self.write.program.like(it))));
    }

    fn is_constant_load(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Load(memory) if !self.arrays[memory.array.0 as usize].is_writable())
    }

    fn ahead(&self, repeat: &Loop) -> Ahead {
        let defined = repeat
            .body
            .statements
            .iter()
            .flat_map(|stmt| stmt.results().iter().map(move |&it| (it, stmt)));
        let defined = FxHashMap::from_iter(defined);
        let needs = |load: &Inst| {
            let (mut needed, mut open) = (FxHashSet::default(), load.args.to_vec());
            while let Some(tile) = open.pop() {
                match defined.get(&tile) {
                    _ if !needed.insert(tile) => {}
                    Some(Stmt::Inst(inst)) if inst.op.is_pure() || self.is_constant_load(inst) => {
                        open.extend(&inst.args)
                    }
                    Some(_) => return None,
                    None => open.extend(
                        repeat
                            .params
                            .iter()
                            .position(|&it| it == tile)
                            .map(|at| repeat.body.yields[at]),
                    ),
                }
            }
            Some(needed)
        };
        let insts = || {
            repeat
                .body
                .statements
                .iter()
                .filter_map(|stmt| if let Stmt::Inst(it) = stmt { Some(it) } else { None })
        };
        let (mut needed, mut loads) = (FxHashSet::default(), Vec::new());
        for load in insts().filter(|inst| matches!(inst.op, Op::Load(_)) && (self.may_copy)(inst)) {
            if let Some(own) = needs(load) {
                needed.extend(own);
                loads.push(load.clone());
            }
        }
        // One that gives another's offsets is made early, but at once.
        loads.retain(|load| !needed.contains(&load.results[0]));
        Ahead {
            insts: insts()
                .filter(|inst| inst.results.iter().any(|it| needed.contains(it)))
                .cloned()
                .collect(),
            carried: (0..repeat.params.len())
                .filter(|&at| needed.contains(&repeat.params[at]))
                .collect(),
            loads,
        }
    }

    /// Starts the loads of the iteration with this index and these carried values, and returns the
    /// carried values of the next.
    fn prefetch(
        &mut self,
        out: &mut Vec<Stmt>,
        repeat: &Loop,
        ahead: &Ahead,
        (index, carried): (Tile, &[Tile]),
        [wanted, slot]: [Tile; 2],
        first_ring: usize,
    ) -> Vec<Tile> {
        let mut copies = FxHashMap::from_iter(
            ahead.carried.iter().map(|&at| repeat.params[at]).zip(carried.iter().copied()),
        );
        if let Control::Counted { index: own, .. } = repeat.control {
            copies.insert(own, index);
        }
        for inst in &ahead.insts {
            let mut args: Tiles =
                inst.args.iter().map(|it| *copies.get(it).unwrap_or(it)).collect();
            if matches!(inst.op, Op::Load(_)) {
                args[1] = self.narrowed(out, args[1], wanted);
            }
            let result = self.write.program.like(inst.results[0]);
            copies.insert(inst.results[0], result);
            out.push(Stmt::Inst(Inst { results: [result].into(), args, ..inst.clone() }));
        }
        let copy = |tile: Tile| *copies.get(&tile).unwrap_or(&tile);
        for (ring, load) in (first_ring..).zip(&ahead.loads) {
            let (Op::Load(memory), own) = (&load.op, copy(load.args[1])) else { continue };
            let mask = self.narrowed(out, own, wanted);
            out.push(Stmt::Inst(Inst::new(
                None,
                Op::Prefetch(*memory, ring),
                &[copy(load.args[0]), mask, slot],
                load.span,
            )));
        }
        ahead.carried.iter().map(|&at| copy(repeat.body.yields[at])).collect()
    }

    fn narrowed(&mut self, out: &mut Vec<Stmt>, mask: Tile, wanted: Tile) -> Tile {
        let (both, op) = (self.write.program.like(mask), Op::Scalar(ir::Op::And));
        out.push(Stmt::Inst(Inst::new(Some(both), op, &[mask, wanted], self.write.span)));
        both
    }
}
