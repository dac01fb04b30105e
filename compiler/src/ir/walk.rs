//! Ways to look through a region.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Inst, Label, Region, Stmt, Value, Values, Var};
use crate::source::Span;

impl Stmt {
    /// The regions directly inside.
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        let (first, second) = match self {
            Self::If { then, otherwise, .. } => (Some(then), Some(otherwise)),
            Self::Block { body, .. } => (Some(body), None),
            Self::Loop(repeat) => (Some(&repeat.body), None),
            Self::Inst(_) | Self::Jump { .. } => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub fn regions_mut(&mut self) -> impl Iterator<Item = &mut Region> {
        let (first, second) = match self {
            Self::If { then, otherwise, .. } => (Some(then), Some(otherwise)),
            Self::Block { body, .. } => (Some(body), None),
            Self::Loop(repeat) => (Some(&mut repeat.body), None),
            Self::Inst(_) | Self::Jump { .. } => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// Calls `visit` on the statement's own operands, not those of its regions.
    pub fn each_operand(&self, mut visit: impl FnMut(Value)) {
        match self {
            Self::Inst(Inst { args, .. }) | Self::Jump { args, .. } => {
                args.iter().copied().for_each(visit);
            }
            Self::If { condition, .. } => visit(*condition),
            Self::Block { .. } => {}
            Self::Loop(repeat) => {
                let bounds = repeat.counter.iter().flat_map(|counter| counter.bounds());
                bounds.chain(repeat.init.iter().copied()).for_each(visit);
            }
        }
    }

    pub fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Inst(Inst { args, .. }) | Self::Jump { args, .. } => {
                args.iter_mut().for_each(visit)
            }
            Self::If { condition, .. } => visit(condition),
            Self::Block { .. } => {}
            Self::Loop(repeat) => {
                let counter = repeat.counter.iter_mut();
                let bounds = counter.flat_map(|it| [&mut it.start, &mut it.stop, &mut it.step]);
                bounds.chain(&mut repeat.init).for_each(visit);
            }
        }
    }

    pub fn span_mut(&mut self) -> Option<&mut Span> {
        match self {
            Self::Inst(Inst { span, .. }) | Self::If { span, .. } => Some(span),
            Self::Loop(repeat) => Some(&mut repeat.span),
            Self::Block { .. } | Self::Jump { .. } => None,
        }
    }

    /// The variables that the statement defines for the rest of its region.
    pub fn results(&self) -> &[Var] {
        match self {
            Self::Inst(inst) => &inst.results,
            Self::Block { results, .. } => results,
            Self::Loop(repeat) => &repeat.params,
            Self::If { .. } | Self::Jump { .. } => &[],
        }
    }

    /// Whether the statement after this one can't be reached.
    pub fn diverges(&self) -> bool {
        match self {
            Self::Jump { .. } => true,
            Self::If { then, otherwise, .. } => diverges(then) && diverges(otherwise),
            Self::Loop(repeat) => repeat.counter.is_none(),
            Self::Inst(_) | Self::Block { .. } => false,
        }
    }
}

/// Whether control never runs off the end of `region`.
pub(crate) fn diverges(region: &[Stmt]) -> bool {
    region.last().is_some_and(Stmt::diverges)
}

/// Calls `visit` on every statement, outer ones first.
pub(crate) fn each_stmt<'a>(region: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in region {
        visit(stmt);
        stmt.regions().for_each(|inner| each_stmt(inner, visit));
    }
}

/// Calls `visit` on every statement, outer ones first.
pub(crate) fn each_stmt_mut(region: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in region {
        visit(stmt);
        stmt.regions_mut().for_each(|inner| each_stmt_mut(inner, visit));
    }
}

/// Calls `visit` on every operation, in order.
pub(crate) fn each_inst<'a>(region: &'a [Stmt], mut visit: impl FnMut(&'a Inst)) {
    each_stmt(region, &mut |stmt| {
        if let Stmt::Inst(inst) = stmt {
            visit(inst);
        }
    });
}

pub(crate) fn any_stmt(region: &[Stmt], mut test: impl FnMut(&Stmt) -> bool) -> bool {
    let mut found = false;
    each_stmt(region, &mut |stmt| found |= test(stmt));
    found
}

pub(crate) fn any_inst(region: &[Stmt], mut test: impl FnMut(&Inst) -> bool) -> bool {
    let mut found = false;
    each_inst(region, |inst| found |= test(inst));
    found
}

/// The arguments of each jump in `region` that goes to `target`.
pub(crate) fn arguments_to(region: &[Stmt], target: Label) -> Vec<&Values> {
    let mut found = Vec::new();
    each_stmt(region, &mut |stmt| match stmt {
        Stmt::Jump { label, args } if *label == target => found.push(args),
        _ => {}
    });
    found
}

/// How many jumps in `region` go to `target`.
pub(crate) fn jumps_to(region: &[Stmt], target: Label) -> usize {
    arguments_to(region, target).len()
}

/// The values that each variable is made from: an operation's operands, or all that a label is given.
pub(crate) fn sources(region: &[Stmt]) -> FxHashMap<Var, Values> {
    let (mut sources, mut carried) = (FxHashMap::<Var, Values>::default(), FxHashMap::default());
    each_stmt(region, &mut |stmt| {
        let (label, args) = match stmt {
            Stmt::Inst(inst) => {
                return sources.extend(inst.results.iter().map(|&var| (var, inst.args.clone())));
            }
            Stmt::If { .. } => return,
            Stmt::Block { label, .. } => (*label, &[][..]),
            Stmt::Loop(repeat) => (repeat.label, &repeat.init[..]),
            Stmt::Jump { label, args } => (*label, &args[..]),
        };
        for (&var, &arg) in carried.entry(label).or_insert(stmt.results()).iter().zip(args) {
            sources.entry(var).or_default().push(arg);
        }
    });
    sources
}

/// Replaces variables where they are used, and where an operation defines them.
pub(crate) fn substitute(region: &mut [Stmt], replacements: &FxHashMap<Var, Value>) {
    let replace = |value: &mut Value| {
        *value = value.as_var().and_then(|var| replacements.get(&var).copied()).unwrap_or(*value);
    };
    each_stmt_mut(region, &mut |stmt| {
        stmt.each_operand_mut(replace);
        if let Stmt::Inst(inst) = stmt {
            for result in &mut inst.results {
                *result = replacements.get(result).and_then(|new| new.as_var()).unwrap_or(*result);
            }
        }
    });
}

/// The variables that `region` uses and doesn't define, in the order of their first uses.
pub(crate) fn free_variables(region: &[Stmt]) -> Vec<Var> {
    let (mut free, mut known) = (Vec::new(), FxHashSet::default());
    each_stmt(region, &mut |stmt| {
        stmt.each_operand(|value| free.extend(value.as_var().filter(|&var| known.insert(var))));
        known.extend(stmt.results());
        if let Stmt::Loop(repeat) = stmt {
            known.extend(repeat.counter.map(|counter| counter.index));
        }
    });
    free
}
