//! Finds the loops whose adjoints may take the iterations in any order, as a sum's may.
//!
//! Such a loop keeps its own counter. So it needs no checkpoints, and range analysis proves as much
//! of it as of the original.

use rustc_hash::FxHashMap;

use super::Program;
use super::offsets::iterations_keep_apart;
use super::tree::*;
use crate::ir::*;

/// For a variable that depends on a carried cell: that cell, if the variable is what the cell held at
/// the iteration's start plus terms that depend on none.
type Sums = FxHashMap<Var, Option<Var>>;

impl Program {
    pub(super) fn commutes(&self, repeat: &Repeat) -> bool {
        let active = || repeat.carried.iter().copied().filter(|&cell| self.activity.has(cell));
        let mut sums = Sums::from_iter(active().map(|cell| (cell, Some(cell))));
        repeat.stop == Value::FALSE
            && repeat.counter.is_some()
            && self.keeps_apart(repeat)
            && self.follow_sums(&repeat.body, &mut sums).is_some()
            && active().all(|cell| sums.get(&cell) == Some(&Some(cell)))
    }

    /// Fails if the derivative of a carried cell does anything but pass on to the next iteration.
    fn follow_sums(&self, nodes: &[Node], sums: &mut Sums) -> Option<()> {
        for node in nodes {
            let of = |value: Value| value.as_var().and_then(|var| sums.get(&var).copied());
            match node {
                Node::Inst(Inst { op: Op::Select, results, args, .. }) => {
                    let both = of(args[1]).filter(|_| of(args[1]) == of(args[2]));
                    sums.extend(both.map(|sum| (results[0], sum)));
                }
                Node::Inst(inst) if self.has_derivative(node) => {
                    inst.args.iter().all(|&arg| of(arg).is_none()).then_some(())?
                }
                Node::Linear(result, terms)
                    if self.activity.has(*result) && !sums.contains_key(result) =>
                {
                    let is_whole = |it: &Partial| {
                        it.factor == Value::float(it.factor.ty(), 1.0) && it.when == Value::TRUE
                    };
                    match Vec::from_iter(terms.iter().filter(|it| sums.contains_key(&it.operand)))[..]
                    {
                        [] => {}
                        [term] if is_whole(term) => _ = sums.insert(*result, sums[&term.operand]),
                        _ => return None,
                    }
                }
                Node::Assign(pairs) => {
                    let pairs = pairs.iter().filter(|pair| self.activity.has(pair.0));
                    for (cell, sum) in Vec::from_iter(pairs.map(|&(cell, it)| (cell, of(it)))) {
                        sums.remove(&cell);
                        sums.extend(sum.map(|sum| (cell, sum)));
                    }
                }
                Node::If(_, then, otherwise) => {
                    let mut other = sums.clone();
                    self.follow_sums(then, sums).and(self.follow_sums(otherwise, &mut other))?;
                    join(sums, other);
                }
                Node::Loop(inner) => {
                    let before = sums.clone();
                    self.follow_sums(&inner.body, sums)?;
                    inner.carried.iter().all(|it| sums.get(it) == before.get(it)).then_some(())?;
                    join(sums, before);
                }
                Node::Reread(inner) => self.follow_sums(&inner.body, sums)?,
                _ => {}
            }
        }
        Some(())
    }

    /// Whether no iteration sees or overwrites a derivative that another has put in memory.
    fn keeps_apart(&self, repeat: &Repeat) -> bool {
        let (mut ops, mut undoes) = (FxHashMap::<_, Vec<_>>::default(), false);
        each_node(&repeat.body, &mut |node| match node {
            Node::Inst(inst) if self.has_derivative(node) => {
                inst.op.array().inspect(|&array| ops.entry(array).or_default().push(inst.op));
            }
            _ => undoes |= matches!(node, Node::Undo(_)),
        });
        !undoes
            && ops.into_iter().all(|(array, all)| {
                all.iter().all(|op| matches!(op, Op::Load(_)))
                    || all.iter().all(|op| matches!(op, Op::Atomic(_)))
                    || iterations_keep_apart(
                        &self.module,
                        &self.nodes,
                        repeat,
                        array,
                        &self.bounded,
                    )
            })
    }
}

fn join(sums: &mut Sums, other: Sums) {
    sums.iter_mut().filter(|(var, sum)| other.get(var) != Some(sum)).for_each(|it| *it.1 = None);
    other.into_keys().for_each(|var| _ = sums.entry(var).or_insert(None));
}
