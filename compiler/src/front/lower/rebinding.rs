//! Catches `y = ..` where `y[i] = ..` was meant.

use rustc_hash::FxHashSet;

use super::Lowerer;
use super::value::Val;
use crate::diagnostic::Diagnostic;
use crate::front::syntax::Node;
use crate::front::syntax::ast::{Expr, ExprKind, Name};
use crate::ir::{self, ArrayId, Effect, Space};

/// An assignment to a variable that held a `&mut` argument, or a part of one.
pub(super) struct Rebinding {
    array: ArrayId,
    /// What to report if nothing writes to the array.
    error: Diagnostic,
}

impl Lowerer {
    /// The variables among `targets` that hold a `&mut` argument, before they are assigned.
    pub(super) fn holders_of_outputs(&self, targets: &[Expr]) -> Vec<(Name, Rebinding)> {
        let mut found = Vec::new();
        for target in targets {
            let name = match &target.kind {
                ExprKind::Name(name) => name,
                ExprKind::Tuple(parts) | ExprKind::List(parts) => {
                    found.extend(self.holders_of_outputs(parts));
                    continue;
                }
                _ => continue,
            };
            let Some(Val::Array(view)) = self.variable(name).and_then(|it| it.value()) else {
                continue;
            };
            for &array in &view.roots {
                let argument = self.interface.array(array);
                if !matches!(argument.space, Space::Global { writable: true, .. }) {
                    continue;
                }
                let index = ["()", "i", "i, j", "i, j, k"].get(view.axes.len()).unwrap_or(&"..");
                let message = format!(
                    "this makes `{name}` stand for something else, and nothing writes to `{}`",
                    argument.name
                );
                let help = format!(
                    "to store an element, write `{name}[{index}] = ..`; if `{}` is only read, declare it with `&`",
                    argument.name
                );
                let error = Diagnostic::at(target.span, message).help(help);
                found.push((name.clone(), Rebinding { array, error }));
            }
        }
        found
    }

    /// Keeps those of `holders` whose assignment of `value` may have been meant as a store.
    pub(super) fn note_rebindings(&mut self, holders: Vec<(Name, Rebinding)>, value: &Expr) {
        for (name, rebinding) in holders {
            let frame = self.frame();
            let is_param = frame.def.params.iter().any(|param| param.name == name);
            let is_deliberate = match self.variable(&name).and_then(|it| it.value()) {
                // After `y = y[1:]` or a swap, some variable still holds it.
                Some(Val::Array(_)) => {
                    let mut held =
                        (0..frame.locals.names.len()).map(|slot| frame.env.get(slot).value());
                    let holds = |val: Option<&Val>| matches!(val, Some(Val::Array(view)) if view.roots.contains(&rebinding.array));
                    !is_param || held.any(holds)
                }
                // A helper's `row = row[0]` only reads what it is given.
                _ => !(is_param && self.frames.len() == 2) && mentions(value, &name),
            };
            if !is_deliberate && !self.evaluator.sources.is_library(frame.def.span) {
                self.rebindings.push(rebinding);
            }
        }
    }

    /// Reports the rebound arguments that the finished kernel never writes.
    pub(super) fn refuse_lost_stores(&mut self) {
        // A statement with an error may have been a store.
        if !self.errors.is_empty() || self.fatal.is_some() {
            return;
        }
        let mut written = FxHashSet::default();
        ir::each_reachable_inst(&self.functions.all, self.build.statements(), |inst| {
            written.extend(inst.op.array().filter(|_| inst.op.effect() != Effect::Read));
        });
        let lost = self.rebindings.drain(..).filter(|it| !written.contains(&it.array));
        self.errors.extend(lost.map(|it| it.error));
    }
}

fn mentions(expr: &Expr, wanted: &Name) -> bool {
    let mut found = false;
    Node::Expr(expr).walk(&mut |node| {
        found |= matches!(node, Node::Expr(Expr { kind: ExprKind::Name(name), .. }) if name == wanted);
    });
    found
}
