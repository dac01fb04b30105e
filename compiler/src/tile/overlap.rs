//! Moves the last product of an attention's loop into the next iteration, where it runs during the softmax.
//!
//! The first iteration is peeled, since it has no such product to make, and the last product follows the loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::dce::remove_dead_code;
use super::ir::*;
use super::writer::Writer;
use crate::ir::{self, Type};
use crate::source::Span;

/// The tile that stands for each of the original loop's.
type Copies = FxHashMap<Tile, Tile>;

/// A loop's body, in the order of the new one.
#[derive(Default)]
struct Parts {
    /// Up to the end of the other products.
    first: Vec<Inst>,
    /// The last iteration's product, with its operands from channels.
    start: Vec<Inst>,
    between: Vec<Inst>,
    /// What frees those operands.
    finish: Vec<Inst>,
    /// What needs the product's sums.
    last: Vec<Inst>,
    /// The place of the sums among the carried values.
    sums: usize,
    /// What the product takes from its own iteration.
    operands: Vec<Tile>,
}

struct Rotator<'a> {
    write: Writer<'a>,
    grouped: &'a mut FxHashSet<Tile>,
    uses: Vec<u32>,
}

/// `program` is the consumers' part. The results of its new products are added to `grouped`. Returns
/// whether any loop was changed.
pub(super) fn overlap_products(program: &mut Program, grouped: &mut FxHashSet<Tile>) -> bool {
    let (tiles, uses, mut body) =
        (program.tiles, program.uses(), std::mem::take(&mut program.body));
    Rotator { write: Writer { program, span: Span::default() }, grouped, uses }.region(&mut body);
    program.body = body;
    remove_dead_code(program);
    program.tiles > tiles
}

fn copied(tiles: &[Tile], copies: &Copies) -> Vec<Tile> {
    tiles.iter().map(|tile| *copies.get(tile).unwrap_or(tile)).collect()
}

/// These tiles, and all that the operations compute from them.
fn dependents<'a>(
    insts: impl Iterator<Item = &'a Inst>,
    tiles: impl IntoIterator<Item = Tile>,
) -> FxHashSet<Tile> {
    let mut found = FxHashSet::from_iter(tiles);
    for inst in insts {
        if inst.args.iter().any(|it| found.contains(it)) {
            found.extend(&inst.results);
        }
    }
    found
}

impl Rotator<'_> {
    fn region(&mut self, region: &mut Region) {
        for mut stmt in std::mem::take(&mut region.statements) {
            if let Stmt::Loop(repeat) = &stmt
                && let Control::Counted { index, count, .. } = repeat.control
                && let Some(parts) = self.parts(repeat)
            {
                self.rotate(&mut region.statements, repeat, [index, count], &parts);
            } else {
                stmt.regions_mut().into_iter().for_each(|inner| self.region(inner));
                region.statements.push(stmt);
            }
        }
    }

    /// `None` unless a reduction lies between two products, and the second only gives the next sums.
    fn parts(&self, repeat: &Loop) -> Option<Parts> {
        let as_inst = |stmt: &Stmt| if let Stmt::Inst(it) = stmt { Some(it.clone()) } else { None };
        let mut before: Vec<_> =
            repeat.body.statements.iter().map(as_inst).collect::<Option<_>>()?;
        let is_product = |it: &Inst| matches!(it.op, Op::Dot(_));
        let after = before.split_off(before.iter().rposition(is_product)? + 1);
        let product = before.pop().filter(|it| self.grouped.contains(&it.results[0]))?;
        let result = Some(product.results[0]).filter(|it| self.uses[it.index()] == 1)?;
        let sums = repeat.body.yields.iter().position(|&it| it == result)?;
        let takes =
            before.split_off(before.iter().rposition(|it| !matches!(it.op, Op::Take(_)))? + 1);
        let (finish, after): (Vec<_>, Vec<_>) =
            after.into_iter().partition(|it| matches!(it.op, Op::Free { .. }));
        let is_pending = |it: &Inst| is_product(it) || matches!(it.op, Op::Free { .. });
        let rest = [before.split_off(before.iter().rposition(is_pending)? + 1), after].concat();

        let all = || before.iter().chain(&rest);
        let needing_sums = dependents(all(), [repeat.params[sums]]);
        let needs_sums = |inst: &Inst| inst.args.iter().any(|it| needing_sums.contains(it));
        let scores = before.iter().filter(|it| is_product(it)).map(|it| it.results[0]);
        let is_chained = dependents(all(), scores).contains(&product.args[0]);
        let (last, between): (Vec<_>, Vec<_>) = rest.into_iter().partition(needs_sums);
        let pays = !takes.is_empty() && between.iter().any(|it| matches!(it.op, Op::Reduce(..)));
        if !(is_chained && pays)
            || before.iter().any(needs_sums)
            || !last.iter().all(|it| it.op.is_pure())
        {
            return None;
        }

        // What is in a channel can't be carried, so it is fetched again.
        let mut start = Vec::new();
        for inst in before.iter().chain(&between) {
            let is_fetched = |arg: &Tile| start.iter().any(|it: &Inst| it.results[0] == *arg);
            if matches!(inst.op, Op::Fetched(_))
                || matches!(inst.op, Op::Reindex(_)) && is_fetched(&inst.args[0])
            {
                start.push(inst.clone());
            }
        }
        start.extend(takes.into_iter().chain([product]));
        let mut operands = Vec::new();
        for &arg in start.iter().chain(&finish).flat_map(|it| &it.args) {
            let is_known =
                operands.contains(&arg) || start.iter().any(|it| it.results[..] == [arg]);
            operands.extend((!is_known).then_some(arg));
        }
        Some(Parts { first: before, start, between, finish, last, sums, operands })
    }

    fn copy(&mut self, out: &mut Vec<Stmt>, insts: &[Inst], copies: &mut Copies) {
        for inst in insts {
            let args = copied(&inst.args, copies).into();
            for &old in &inst.results {
                let new = self.write.program.like(old);
                copies.insert(old, new);
                self.grouped.extend(self.grouped.contains(&old).then_some(new));
            }
            let results = copied(&inst.results, copies).into();
            out.push(Stmt::Inst(Inst { results, args, ..inst.clone() }));
        }
    }

    fn rotate(
        &mut self,
        out: &mut Vec<Stmt>,
        repeat: &Loop,
        [index, count]: [Tile; 2],
        parts: &Parts,
    ) {
        let Parts { first, start, between, finish, last, sums, operands } = parts;
        let (span, result) = (repeat.span, repeat.body.yields[*sums]);
        self.write.span = span;
        let [zero, one] = [0, 1].map(|it| self.write.constant(out, index.ty, it));
        // The new loop carries the old one's values, of which the sums are dead, and then the operands.
        let state = [&repeat.body.yields[..], operands].concat();
        let own = |values: &[Tile], at| {
            Copies::from_iter(
                repeat.params.iter().copied().zip(values.iter().copied()).chain([(index, at)]),
            )
        };
        let pending = |values: &[Tile]| {
            Copies::from_iter(
                operands.iter().copied().zip(values[repeat.params.len()..].iter().copied()),
            )
        };

        let (mut statements, mut copies) = (Vec::new(), own(&repeat.init, zero));
        [first, between, last]
            .into_iter()
            .for_each(|it| self.copy(&mut statements, it, &mut copies));
        copies.insert(result, repeat.init[*sums]);
        let init = copied(&state, &copies);

        let [params, results] =
            [(); 2].map(|()| Vec::from_iter(state.iter().map(|&it| self.write.program.like(it))));
        let (mut body, passed) = (Region::default(), self.write.program.like(index));
        let at = self.write.scalar(&mut body.statements, ir::Op::Add, &[passed, one], index.ty);
        let (mut copies, mut earlier) = (own(&params, at), pending(&params));
        self.copy(&mut body.statements, first, &mut copies);
        self.copy(&mut body.statements, start, &mut earlier);
        self.copy(&mut body.statements, between, &mut copies);
        self.copy(&mut body.statements, finish, &mut earlier);
        copies.extend([(repeat.params[*sums], earlier[&result]), (result, params[*sums])]);
        self.copy(&mut body.statements, last, &mut copies);
        body.yields = copied(&state, &copies);
        let left = self.write.scalar(&mut statements, ir::Op::Sub, &[count, one], index.ty);
        let control = Control::Counted { index: passed, count: left, stages: None };
        let (mut earlier, mut yields) =
            (pending(&results), results[..repeat.params.len()].to_vec());
        statements.push(Stmt::Loop(Box::new(Loop { control, params, init, body, results, span })));

        [start, finish].into_iter().for_each(|it| self.copy(&mut statements, it, &mut earlier));
        yields[*sums] = earlier[&result];
        let condition = self.write.scalar(out, ir::Op::Ne, &[count, zero], Type::Bool);
        let arms = [
            Region { statements, yields },
            Region { statements: Vec::new(), yields: repeat.init.clone() },
        ];
        out.push(Stmt::If { condition, arms, results: repeat.results.clone(), span });
    }
}
