//! Replaces a local array by variables, where every access to it has a constant offset.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// A thread has no more registers.
const MOST_CELLS: usize = 255;

/// An element of an array, by its offset in bytes.
type Cell = (ArrayId, i128);

/// Returns whether any array was replaced.
pub(super) fn replace_with_scalars(interface: &Interface, body: &mut Body) -> bool {
    let mut arrays: FxHashMap<ArrayId, Option<BTreeMap<i128, Type>>> = FxHashMap::default();
    each_inst(&body.statements, |inst| {
        let Some(array) = inst.op.array().filter(|&array| interface.array(array).is_local()) else {
            return;
        };
        let cells = arrays.entry(array).or_insert_with(|| Some(BTreeMap::new()));
        let mut consistent = || {
            let ((_, at), ty) = cell(inst)?;
            (*cells.as_mut()?.entry(at).or_insert(ty) == ty).then_some(())
        };
        if inst.op.access().is_some() && consistent().is_none() {
            *cells = None;
        }
    });
    let mut promoter = Promoter {
        ids: &mut body.ids,
        arrays: Default::default(),
        state: BTreeMap::new(),
        carried: Default::default(),
    };
    for (array, cells) in arrays.into_iter().filter_map(|(array, cells)| Some((array, cells?))) {
        let apart = cells
            .iter()
            .zip(cells.keys().skip(1))
            .all(|((at, ty), next)| at + i128::from(ty.bytes()) <= *next);
        if apart && cells.len() <= MOST_CELLS {
            promoter.arrays.insert(array);
            promoter.state.extend(cells.into_iter().map(|(at, ty)| ((array, at), Value::zero(ty))));
        }
    }
    let any = !promoter.arrays.is_empty();
    if any {
        promoter.region(&mut body.statements);
    }
    any
}

/// The one element that a load or a store touches, if that is constant.
fn cell(inst: &Inst) -> Option<(Cell, Type)> {
    let ty = match (&inst.results[..], &inst.args[..]) {
        ([result], [_, _]) => result.ty,
        ([], [_, _, value]) => value.ty(),
        _ => return None,
    };
    let access = inst.op.access()?;
    let position = inst.args[0].as_int()? + i128::from(access.displacement);
    Some(((access.array, position * i128::from(ty.bytes())), ty))
}

struct Promoter<'a> {
    ids: &'a mut Ids,
    arrays: FxHashSet<ArrayId>,
    /// What each cell holds at this point.
    state: BTreeMap<Cell, Value>,
    /// The cells that jumps to each label carry.
    carried: FxHashMap<Label, BTreeSet<Cell>>,
}

impl Promoter<'_> {
    fn region(&mut self, region: &mut Region) {
        for mut stmt in std::mem::take(region) {
            match &mut stmt {
                Stmt::Inst(inst)
                    if inst.op.array().is_some_and(|array| self.arrays.contains(&array)) =>
                {
                    region.extend(self.access(inst).map(Stmt::Inst));
                    continue;
                }
                Stmt::Inst(_) => {}
                Stmt::If { then, otherwise, .. } => {
                    for arm in [then, otherwise] {
                        assert!(
                            diverges(arm) || self.written(arm).is_empty(),
                            "an arm that stores ends in a jump"
                        );
                        self.preserving_state(arm);
                    }
                }
                Stmt::Block { label, results, body } => {
                    self.carried.insert(*label, self.written(body));
                    self.preserving_state(body);
                    self.renew(*label, results);
                }
                Stmt::Loop(repeat) => {
                    self.carried.insert(repeat.label, self.written(&repeat.body));
                    repeat.init.extend(self.current(repeat.label));
                    self.renew(repeat.label, &mut repeat.params);
                    self.preserving_state(&mut repeat.body);
                }
                Stmt::Jump { label, args } => args.extend(self.current(*label)),
            }
            region.push(stmt);
        }
    }

    fn preserving_state(&mut self, region: &mut Region) {
        let before = self.state.clone();
        self.region(region);
        self.state = before;
    }

    fn current(&self, label: Label) -> impl Iterator<Item = Value> {
        self.carried[&label].iter().map(|cell| self.state[cell])
    }

    /// Gives each cell that `label` carries a new variable.
    fn renew(&mut self, label: Label, vars: &mut Vec<Var>) {
        for cell in &self.carried[&label] {
            let var = self.ids.var(self.state[cell].ty());
            self.state.insert(*cell, var.into());
            vars.push(var);
        }
    }

    fn written(&self, region: &[Stmt]) -> BTreeSet<Cell> {
        let mut cells = BTreeSet::new();
        each_inst(region, |inst| match inst.op {
            Op::Clear(array) => cells.extend(self.state.keys().filter(|cell| cell.0 == array)),
            Op::Store(access) if self.arrays.contains(&access.array) => {
                cells.extend(cell(inst).map(|found| found.0))
            }
            _ => {}
        });
        cells
    }

    /// The select, if any, that takes the place of a load, a store or a clear.
    fn access(&mut self, inst: &Inst) -> Option<Inst> {
        if let Op::Clear(array) = inst.op {
            let values = self.state.iter_mut().filter(|(cell, _)| cell.0 == array);
            values.for_each(|(_, value)| *value = Value::zero(value.ty()));
            return None;
        }
        let (cell, ty) = cell(inst)?;
        let (guard, held) = (inst.args[1], self.state[&cell]);
        Some(match inst.results.first() {
            Some(&loaded) => {
                Inst::new(Some(loaded), Op::Select, &[guard, held, Value::zero(ty)], inst.span)
            }
            None => {
                let stored = self.ids.var(ty);
                self.state.insert(cell, stored.into());
                Inst::new(Some(stored), Op::Select, &[guard, inst.args[2], held], inst.span)
            }
        })
    }
}
