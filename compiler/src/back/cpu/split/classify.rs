//! Which variables are the same in all threads of a group, and which are cheap to recompute.
//!
//! Only data flow matters. Threads that give a piece different uniform arguments take different
//! exits, and so are no longer one group. No loaded value is uniform, since threads may race.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cut::Piece;
use crate::ir::*;

/// The most operations that recomputing a variable may take.
const CHEAP: u32 = 12;

pub(super) struct Classes {
    varying: FxHashSet<Var>,
    /// The operation that defines each cheap variable, and the cost of it with its operands.
    cheap: FxHashMap<Var, (Inst, u32)>,
}

impl Classes {
    pub fn of(pieces: &[Piece]) -> Self {
        let mut classes = Self { varying: varying(pieces), cheap: FxHashMap::default() };
        for piece in pieces {
            each_inst(&piece.body, |inst| {
                if let Some(cost) = classes.cost(inst).filter(|&cost| cost <= CHEAP) {
                    classes.cheap.insert(inst.results[0], (inst.clone(), cost));
                }
            });
        }
        classes
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !value.is_among(&self.varying)
    }

    /// The operation that recomputes `var`, from cheap variables and uniform ones.
    pub fn recipe(&self, var: Var) -> Option<&Inst> {
        self.cheap.get(&var).map(|(inst, _)| inst)
    }

    fn cost(&self, inst: &Inst) -> Option<u32> {
        let operand = |&arg: &Value| match arg.as_var().and_then(|var| self.cheap.get(&var)) {
            Some(&(_, cost)) => Some(cost),
            None => self.is_uniform(arg).then_some(0),
        };
        let is_quick = inst.op.effect() == Effect::Pure && !inst.op.is_slow();
        let own = is_quick.then_some(u32::from(!inst.args.is_empty()));
        inst.args.iter().map(operand).chain([own]).sum()
    }
}

fn varying(pieces: &[Piece]) -> FxHashSet<Var> {
    let params = FxHashMap::from_iter(pieces.iter().map(|piece| (piece.label, &piece.params)));
    let mut pending = Vec::from_iter(pieces.iter().filter_map(|piece| piece.entry.result()));
    let mut users = FxHashMap::<Value, Vec<Var>>::default();
    for piece in pieces {
        // Threads that have left a loop one by one would otherwise stay in as many groups.
        pending.extend(piece.params.iter().filter(|_| !piece.is_header));
        each_stmt(&piece.body, &mut |stmt| match stmt {
            Stmt::Inst(inst) if depends_only_on_operands(inst.op) => {
                inst.args
                    .iter()
                    .for_each(|&arg| users.entry(arg).or_default().extend(&inst.results));
            }
            Stmt::Jump { label, args } if let Some(params) = params.get(label) => {
                for (&param, &arg) in params.iter().zip(args) {
                    users.entry(arg).or_default().push(param);
                }
            }
            Stmt::Loop(repeat) => {
                pending
                    .extend(repeat.params.iter().copied().chain(repeat.counter.map(|it| it.index)));
            }
            _ => pending.extend(stmt.results()),
        });
    }
    let mut varying = FxHashSet::default();
    while let Some(var) = pending.pop() {
        if varying.insert(var) {
            pending.extend(users.get(&var.into()).into_iter().flatten());
        }
    }
    varying
}

/// Within one block. Calls are left out, because a uniform operation runs even if no thread needs it.
fn depends_only_on_operands(op: Op) -> bool {
    op.effect() == Effect::Pure && !matches!(op, Op::ThreadIdx(_) | Op::LaneId | Op::PureCall(_))
}
