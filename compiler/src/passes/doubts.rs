//! Why range analysis leaves a check in place, for tools to show.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Effort, Pipeline};
use crate::analysis::range::{Trust, analyse};
use crate::ir::*;

/// What could not be proved about a check.
#[derive(Clone, Copy, Default)]
pub(crate) struct Doubt {
    /// An index may be before the axis's start.
    pub below: bool,
    /// An index may be past the axis's end.
    pub above: bool,
    /// Something that the index is made from, and of which nothing is known.
    pub source: Option<Source>,
    /// The check fails wherever it is reached, as a `raise` does.
    pub always: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Memory(ArrayId),
    Float,
    OtherThread,
}

/// The doubt about each site, given the launch's conditions or without them.
pub(crate) fn doubts(
    interface: &Interface,
    mut body: Body,
    conditions: bool,
) -> FxHashMap<u32, Doubt> {
    let pipeline = Pipeline { interface, functions: &[], mirror: false };
    pipeline.clean(&mut body, Effort::Plain);
    pipeline.clean(&mut body, Effort::Unroll);
    let findings = analyse(interface, &body, if conditions { Trust::Bounds } else { Trust::Sizes });

    let (mut sources, mut definitions) = (sources(&body.statements), FxHashMap::default());
    each_stmt(&body.statements, &mut |stmt| match stmt {
        Stmt::Inst(inst) => definitions.extend(inst.results.iter().map(|&var| (var, inst))),
        Stmt::Loop(repeat) => {
            sources.extend(repeat.counter.map(|it| (it.index, it.bounds().into())))
        }
        _ => {}
    });
    let mut doubts = FxHashMap::<u32, Doubt>::default();
    each_inst(&body.statements, |inst| {
        let Op::Check(site) = inst.op else { return };
        let doubt = doubts.entry(site).or_default();
        doubt.always |= inst.args[0] == Value::FALSE;
        if let Some(&[below, above]) =
            inst.args[0].as_var().and_then(|ok| findings.unproved.get(&ok))
        {
            (doubt.below, doubt.above) = (doubt.below || below, doubt.above || above);
            doubt.source =
                doubt.source.or_else(|| unknown_source(inst.args[1], &sources, &definitions));
        }
    });
    doubts
}

fn unknown_source(
    index: Value,
    sources: &FxHashMap<Var, Values>,
    definitions: &FxHashMap<Var, &Inst>,
) -> Option<Source> {
    let (mut pending, mut seen) = (vec![index], FxHashSet::default());
    while let Some(value) = pending.pop() {
        // A condition only chooses between values.
        let Some(var) = value.as_var().filter(|&var| var.ty != Type::Bool && seen.insert(var))
        else {
            continue;
        };
        match definitions.get(&var).map(|inst| inst.op) {
            _ if var.ty.is_float() => return Some(Source::Float),
            Some(Op::Shuffle(_)) => return Some(Source::OtherThread),
            Some(op) if let Some(array) = op.array() => return Some(Source::Memory(array)),
            _ => pending.extend(sources.get(&var).into_iter().flatten()),
        }
    }
    None
}
