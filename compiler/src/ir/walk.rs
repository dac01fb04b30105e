//! Ways to look through a region.

use super::{Inst, Label, Region, Stmt, Value};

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
                let bounds = repeat.counter.iter().flat_map(|c| [c.start, c.stop, c.step]);
                bounds.chain(repeat.init.iter().copied()).for_each(visit);
            }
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

pub(crate) fn any_inst(region: &[Stmt], mut test: impl FnMut(&Inst) -> bool) -> bool {
    let mut found = false;
    each_inst(region, |inst| found |= test(inst));
    found
}

/// How many jumps in `region` go to `target`.
pub(crate) fn jumps_to(region: &[Stmt], target: Label) -> usize {
    let mut count = 0;
    each_stmt(region, &mut |stmt| {
        count += usize::from(matches!(stmt, Stmt::Jump { label, .. } if *label == target));
    });
    count
}
