//! Branches and loops, and the tiles that pass through their joins.

use super::Lowering;
use super::layout::{Held, Layout};
use super::shared::moved_as;
use super::values::Copy;
use crate::ir::{Type, Value};
use crate::source::Span;
use crate::tile::ir::*;

impl<'a> Lowering<'a> {
    /// The type and the count of the variables that take a tile through a join. Halves go in pairs.
    fn carried_as(&self, tile: Tile) -> (Type, usize) {
        let count = 1 << self.layout(tile).registers.count_ones();
        if tile.ty.bytes() == 2 { moved_as(tile.ty, count) } else { (tile.ty, count) }
    }

    /// The registers of `given`, in the layouts of `targets`.
    fn flatten(&mut self, given: &[Tile], targets: &[Tile]) -> Vec<Value> {
        let mut values = Vec::new();
        for (&tile, &target) in given.iter().zip(targets) {
            if self.is_too_large() {
                break;
            }
            let own = self.get_all(tile, self.layout(target)).values;
            match self.carried_as(target).0 == target.ty {
                true => values.extend_from_slice(&own),
                false => values.extend(own.chunks(2).map(|pair| self.emit.pack(pair))),
            }
        }
        values
    }

    fn unflatten(&mut self, tiles: &[Tile], mut values: &[Value]) {
        for &tile in tiles {
            let (layout, (ty, count)) = (self.layout(tile), self.carried_as(tile));
            let Some(own) = values.split_off(..count) else { return };
            let values = match ty == tile.ty {
                true => own.into(),
                false => own.iter().flat_map(|&word| self.emit.unpack(word, tile.ty)).collect(),
            };
            self.remember(tile, Copy::Held(Held { layout, values }));
            self.unconverted.push(tile);
        }
    }

    pub(super) fn branch(
        &mut self,
        condition: Tile,
        arms: &'a [Region; 2],
        results: &[Tile],
        span: Span,
    ) {
        let (condition, before) = (self.scalar(condition), self.hazards.clone());
        let mut after = Vec::new();
        let arms = arms.each_ref().map(|arm| {
            let mark = self.trail.len();
            self.emit.open();
            self.statements(&arm.statements);
            let values = self.flatten(&arm.yields, results);
            self.forget(mark);
            after.push(std::mem::replace(&mut self.hazards, before.clone()));
            (self.emit.close(), values)
        });
        self.hazards = after.remove(0);
        self.hazards.merge(&after[0]);
        self.emit.span = span;
        let types = results.iter().map(|&it| self.carried_as(it));
        let types = Vec::from_iter(types.flat_map(|(ty, count)| std::iter::repeat_n(ty, count)));
        let values = self.emit.branch(condition, arms, &types);
        self.unflatten(results, &values);
    }

    pub(super) fn repeat(&mut self, stmt: &'a Stmt, repeat: &'a Loop) {
        let mut init = self.flatten(&repeat.init, &repeat.params);
        let is_commit = |it: &Stmt| matches!(it, Stmt::Inst(Inst { op: Op::Commit, .. }));
        let refills = repeat.body.statements.iter().any(is_commit);
        init.extend(self.signals.filter(|_| refills).map(|it| it.has_copies));
        let count = stmt.operands().get(repeat.init.len()).map(|&count| self.scalar(count));
        let mark = self.trail.len();
        self.emit.span = repeat.span;
        let refills_late = std::mem::take(&mut self.refills_late);
        let (outer, open) = (self.begin_iteration(), self.emit.open_loop(count, &init));
        self.unflatten(&repeat.params, &open.params());
        self.carry_signals(open.params().last().filter(|_| refills));
        match &repeat.control {
            Control::Counted { index, .. } => {
                self.remember(*index, Copy::Held(Held::new(Layout::default(), |_| open.index())))
            }
            Control::While(test) => {
                self.statements(&test.statements);
                if !self.is_too_large() {
                    let goes_on = self.scalar(test.yields[0]);
                    self.emit.leave_unless(&open, goes_on);
                }
            }
        }
        let leaving = self.hazards.clone();
        self.statements(&repeat.body.statements);
        let mut next = self.flatten(&repeat.body.yields, &repeat.params);
        next.extend(self.signals.filter(|_| refills).map(|it| it.has_copies));
        self.end_iteration(outer, &leaving);
        self.forget(mark);
        let (mut results, mut start) = (self.emit.close_loop(open, &next), 0);
        self.refills_late = refills_late;
        self.carry_signals(results.last().filter(|_| refills));
        for (&param, last) in repeat.params.iter().zip(&repeat.body.yields) {
            let own = start..start + self.carried_as(param).1;
            start = own.end;
            if let Some(sums) = results.get_mut(own).filter(|_| self.running.remove(last)) {
                let done = self.wait_for_products(sums);
                sums.copy_from_slice(&done);
            }
        }
        self.unflatten(&repeat.results, &results);
    }
}
