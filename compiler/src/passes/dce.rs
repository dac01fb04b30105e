//! Removes what no effect depends on: operations, block results, loop parameters and checks that
//! repeat an earlier one.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::liveness::{is_droppable, live_vars};
use crate::ir::*;

pub(super) fn remove_dead_code(body: &mut Body) {
    remove_repeated_checks(&mut body.statements, &mut FxHashSet::default());
    remove_unused(body);
}

pub(super) fn remove_unused(body: &mut Body) {
    let live = live_vars(&body.statements);
    Sweeper { live, kept: FxHashMap::default() }.sweep(&mut body.statements);
}

/// If such a check fails, the thread has faulted already.
fn remove_repeated_checks(region: &mut Region, checked: &mut FxHashSet<Value>) {
    let mut own = Vec::new();
    region.retain_mut(|stmt| match stmt {
        Stmt::Inst(Inst { op: Op::Check(_), args, .. }) => {
            let first = checked.insert(args[0]);
            own.extend(first.then_some(args[0]));
            first
        }
        Stmt::Inst(Inst { op: Op::StandIn(_), .. }) => {
            checked.clear();
            true
        }
        _ => {
            stmt.regions_mut().for_each(|inner| remove_repeated_checks(inner, checked));
            true
        }
    });
    for condition in own {
        checked.remove(&condition);
    }
}

struct Sweeper {
    live: FxHashSet<Var>,
    /// Which of each label's variables stay.
    kept: FxHashMap<Label, Vec<bool>>,
}

impl Sweeper {
    fn sweep(&mut self, region: &mut Region) {
        region.retain_mut(|stmt| {
            match stmt {
                Stmt::Inst(inst) => {
                    return !is_droppable(inst)
                        || inst.results.iter().any(|var| self.live.contains(var));
                }
                Stmt::Block { label, results, .. } => self.keep_live(*label, results),
                Stmt::Loop(repeat) => {
                    self.keep_live(repeat.label, &mut repeat.params);
                    self.keep_arguments(repeat.label, &mut repeat.init);
                }
                Stmt::Jump { label, args } => self.keep_arguments(*label, args),
                Stmt::If { .. } => {}
            }
            stmt.regions_mut().for_each(|inner| self.sweep(inner));
            !does_nothing(stmt)
        });
    }

    fn keep_live(&mut self, label: Label, vars: &mut Vec<Var>) {
        self.kept.insert(label, vars.iter().map(|var| self.live.contains(var)).collect());
        vars.retain(|var| self.live.contains(var));
    }

    fn keep_arguments(&self, label: Label, args: &mut Values) {
        let mut kept = self.kept[&label].iter();
        args.retain(|_| kept.next() == Some(&true));
    }
}

fn does_nothing(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::If { then, otherwise, .. } => then.is_empty() && otherwise.is_empty(),
        Stmt::Loop(repeat) if repeat.counter.is_some() => {
            matches!(&repeat.body[..], [Stmt::Jump { label, args }] if *label == repeat.label && args.is_empty())
        }
        _ => false,
    }
}
