//! Software pipelining of the loop that loads a tile, waits at a barrier and computes with it.
//! Each iteration makes the next one's loads before that barrier, so they are in flight meanwhile.

use rustc_hash::FxHashSet;

use super::copy::Copier;
use super::unroll::early_depths;
use super::{Emit, Writer};
use crate::analysis::effects::{plain_sequence, size};
use crate::ir::*;

/// The most bytes that the loads may hold in registers.
const MOST_BYTES: u32 = 48;
/// With less to compute, there is too little to hide the loads behind.
const FEWEST_STATEMENTS: usize = 64;

pub(super) fn prefetch_tiles(interface: &Interface, region: &mut Region, ids: &mut Ids) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| prefetch_tiles(interface, inner, ids));
        if let Stmt::Loop(repeat) = &mut stmt
            && let Some(tile) = Tile::of(interface, repeat)
        {
            tile.prefetch(repeat, &mut Writer { ids, out: region, span: repeat.span });
        }
        region.push(stmt);
    }
}

struct Tile {
    counter: Counter,
    /// The loads, and the operations that they need.
    code: Region,
    loaded: Vec<Var>,
    /// The place of the body's first barrier.
    barrier: usize,
}

fn is_load(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Inst(Inst { op: Op::Load(_), .. }))
}

impl Tile {
    fn of(interface: &Interface, repeat: &Loop) -> Option<Self> {
        let barrier = repeat
            .body
            .iter()
            .position(|it| matches!(it, Stmt::Inst(Inst { op: Op::Barrier, .. })))?;
        let counter = repeat.counter.filter(|counter| counter.stepping == Stepping::Up)?;
        let (work, _) = plain_sequence(repeat)?;
        let depths = early_depths(interface, repeat, counter, work);
        let is_early = |stmt: &&Stmt| stmt.results().iter().any(|var| depths.get(var) == Some(&0));
        let code: Region = work[..barrier].iter().filter(is_early).cloned().collect();
        let loaded: Vec<_> =
            code.iter().filter(|it| is_load(it)).flat_map(Stmt::results).copied().collect();

        let rest = &repeat.body[barrier..];
        let used_later: FxHashSet<_> = free_variables(rest).into_iter().collect();
        let is_long =
            size(rest) >= FEWEST_STATEMENTS || any_stmt(rest, |it| matches!(it, Stmt::Loop(_)));
        // Loads that are used later are in flight already, as are those of asynchronous copies.
        let pays = is_long
            && (1..=MOST_BYTES).contains(&loaded.iter().map(|var| var.ty.bytes().max(4)).sum())
            && !loaded.iter().any(|var| used_later.contains(var))
            && !rest.iter().any(|stmt| is_early(&stmt))
            && !any_inst(work, |inst| matches!(inst.op, Op::StoreAsync(_)));
        pays.then_some(Self { counter, code, loaded, barrier })
    }

    fn prefetch(&self, repeat: &mut Loop, before: &mut Writer) {
        let Counter { index, start, stop, step, .. } = self.counter;
        let entered = before.test(Op::Lt, start, stop);
        repeat.init.extend(self.load(start, entered, before));

        let mut ahead = Vec::new();
        let mut inside = Writer { ids: before.ids, out: &mut ahead, span: before.span };
        // The last iteration loads its own tile again, which needs no guard.
        let next = inside.binary(Op::Add, index.into(), step);
        let goes_on = inside.test(Op::Lt, next, stop);
        let next = inside.emit(Op::Select, &[goes_on, next, index.into()], index.ty);
        let values = self.load(next, Value::TRUE, &mut inside);
        if let Some(Stmt::Jump { args, .. }) = repeat.body.last_mut() {
            args.extend(values);
        }
        repeat.body.splice(self.barrier..self.barrier, ahead);
        repeat.body.retain(|stmt| !stmt.results().iter().any(|var| self.loaded.contains(var)));
        repeat.params.extend(&self.loaded);
    }

    /// Writes the loads of the iteration `index`, for where `guard` holds.
    fn load(&self, index: Value, guard: Value, writer: &mut Writer) -> Values {
        let values = [(self.counter.index, index)].into_iter().collect();
        let mut copy = Copier { values, ..Copier::default() };
        for mut stmt in copy.region(writer.ids, &self.code) {
            if let Stmt::Inst(Inst { op: Op::Load(_), args, .. }) = &mut stmt {
                args[1] = writer.binary(Op::And, args[1], guard);
            }
            writer.out.push(stmt);
        }
        self.loaded.iter().map(|&var| copy.value(var.into())).collect()
    }
}
