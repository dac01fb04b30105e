//! Remembers the type fixpoints of loops.
//!
//! A loop is translated until its types reach a fixpoint, and so is each loop inside it on each attempt.
//! Starting from the earlier answer keeps deep nests from taking exponential time.

use super::Lowerer;
use super::flow::Target;
use super::join::{Binding, hide_from, loosen};
use super::value::{Aggregate, Val};
use crate::front::consteval::Scope;
use crate::front::syntax::Node;
use crate::front::syntax::ast::{Expr, ExprKind, Stmt};
use crate::ir::Value;

/// How many answers are kept for one loop.
const MOST_KEPT: usize = 8;

/// The phi types of a loop's variables, and all that they depend on.
pub(super) struct Fixpoint {
    scope: Scope,
    inputs: Vec<Binding>,
    phis: Vec<(usize, Binding)>,
}

impl Lowerer {
    /// [`Self::repeat`] for the `for` or `while` statement `whole`.
    pub(super) fn repeat_statement(
        &mut self,
        whole: &Stmt,
        range: Option<[Value; 3]>,
        body: &dyn Fn(&mut Self, Option<Value>, Target),
    ) {
        let (scope, inputs) = (self.frame().scope.clone(), self.loop_inputs(whole));
        let mut earlier = self.fixpoints.get(&whole.span).into_iter().flatten();
        let found = earlier.find(|it| it.scope.same(&scope) && Some(&it.inputs) == inputs.as_ref());
        if let Some(phis) = found.map(|it| it.phis.clone()) {
            self.repeat(phis, range, body);
            return;
        }
        let phis = self.repeat(self.carried(whole), range, body);
        let is_general =
            |(_, it): &(usize, Binding)| *it != Binding::Poisoned && *it == outline(it);
        if let Some(inputs) = inputs.filter(|_| phis.iter().all(is_general)) {
            let kept = self.fixpoints.entry(whole.span).or_default();
            kept.truncate(MOST_KEPT - 1);
            kept.insert(0, Fixpoint { scope, inputs, phis });
        }
    }

    /// The slots of the variables that pass from one iteration to the next.
    pub(super) fn carried_slots(&self, whole: &Stmt) -> Vec<usize> {
        let (frame, mut names) = (self.frame(), Node::Stmt(whole).bound_names());
        Node::Stmt(whole).walk(&mut |node| {
            for (name, _) in node.changed_in_place() {
                let held = self.variable(name).and_then(|it| it.value()?.presence().1);
                let changes = |val: &Val| {
                    self.is_changed_by_value(val)
                        && (!val.is_instance() || self.initialised() == Some(name))
                };
                if held.is_some_and(changes) && !names.contains(name) {
                    names.push(name.clone());
                }
            }
        });
        let live = names.iter().filter(|name| frame.locals.live.at_top_of(whole, name));
        let slots = live.filter_map(|name| frame.locals.slot(name));
        slots.flat_map(|slot| std::iter::once(slot).chain(frame.locals.flag(slot))).collect()
    }

    /// The first guess for each of those variables.
    fn carried(&self, whole: &Stmt) -> Vec<(usize, Binding)> {
        let slots = self.carried_slots(whole).into_iter();
        slots.map(|slot| (slot, self.frame().env.get(slot).map(loosen))).collect()
    }

    /// The outline of each variable that the loop may read, unless a closure may read others.
    fn loop_inputs(&self, whole: &Stmt) -> Option<Vec<Binding>> {
        let frame = self.frame();
        let (mut slots, mut open_ended) = (Vec::new(), frame.enclosing.is_some());
        Node::Stmt(whole).walk(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Name(name), .. }) => {
                let is_read = frame.locals.live.at_top_of(whole, name);
                slots.extend(frame.locals.slot(name).filter(|_| is_read));
            }
            _ => open_ended |= node.def().is_some(),
        });
        slots.sort_unstable();
        slots.dedup();
        let inputs: Vec<_> = slots.into_iter().map(|slot| outline(frame.env.get(slot))).collect();
        let is_closure = |it: &Binding| matches!(it, Binding::Bound(val, _) if holds_closure(val));
        (!open_ended && !inputs.iter().any(is_closure)).then_some(inputs)
    }
}

/// Its types and constants.
fn outline(binding: &Binding) -> Binding {
    binding.map(|val| hide_from(val, 0))
}

fn holds_closure(val: &Val) -> bool {
    match val {
        Val::Compound(form, items) => {
            matches!(form, Aggregate::Closure(_)) || items.iter().any(holds_closure)
        }
        _ => false,
    }
}
