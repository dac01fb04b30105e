//! Blocks, branches and loops, and the jumps that leave them.

use std::rc::Rc;

use super::frame::Env;
use super::join::{Binding, conflict, hide_from};
use super::value::Val;
use super::{Lowerer, Result, Stop};
use crate::diagnostic::Diagnostic;
use crate::ir::{Counter, Label, Loop, Region, Stepping, Stmt, Value, Values};

/// An open block or loop.
#[derive(Clone, Copy)]
pub(super) struct Target(usize);

/// The jumps to an open block or loop so far.
pub(super) struct Arrivals {
    /// The depth of the frame whose variables they carry.
    frame: usize,
    edges: Vec<Edge>,
}

struct Edge {
    placeholder: Label,
    env: Env,
    value: Binding,
}

impl Lowerer {
    /// Collects what `body` emits instead of appending it.
    fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> (Region, T) {
        let outer = self.build.open();
        let result = body(self);
        (self.build.close(outer), result)
    }

    /// Collects `body` and the jumps that it makes to its own target.
    fn targeted(&mut self, body: impl FnOnce(&mut Self, Target)) -> (Region, Vec<Edge>) {
        self.targets.push(Arrivals { frame: self.frames.len() - 1, edges: Vec::new() });
        let target = Target(self.targets.len() - 1);
        let (region, ()) = self.nested(|this| {
            body(this, target);
            this.leave(target, Binding::Unbound);
        });
        (region, self.targets.pop().map(|arrivals| arrivals.edges).unwrap_or_default())
    }

    pub(super) fn leave(&mut self, target: Target, value: Binding) {
        if self.build.is_reachable() {
            let arrivals = &mut self.targets[target.0];
            let env = self.frames[arrivals.frame].env.clone();
            arrivals.edges.push(Edge { placeholder: self.build.placeholder(), env, value });
        }
    }

    /// Runs `body`, which may leave early, and joins the variables and values that arrive.
    pub(super) fn block(&mut self, body: impl FnOnce(&mut Self, Target)) -> Binding {
        let (first_var, before) = (self.build.ids.var_count(), self.frame().env.clone());
        let (mut region, mut edges) = self.targeted(body);
        let is_tail = |edge: &Edge| matches!(region.last(), Some(Stmt::Jump { label, .. }) if *label == edge.placeholder);
        if !edges.iter().all(is_tail) {
            return self.join(region, &edges, &before, first_var);
        }
        let tail = edges.pop().inspect(|_| drop(region.pop()));
        self.build.extend(region);
        tail.map_or(Binding::Poisoned, |edge| {
            self.frame_mut().env = edge.env;
            edge.value
        })
    }

    fn join(&mut self, body: Region, edges: &[Edge], before: &Env, first_var: usize) -> Binding {
        let seen_outside = |binding: &Binding| binding.map(|val| hide_from(val, first_var));
        let slots = before.changed_slots(edges.iter().map(|edge| &edge.env));
        let merged =
            |&slot: &usize| self.merge(edges.iter().map(|edge| seen_outside(edge.env.get(slot))));
        let phis: Vec<_> = slots.into_iter().map(|slot| (slot, merged(&slot))).collect();
        let failed = edges.iter().any(|edge| edge.value == Binding::Poisoned);
        let value = match self.merge(edges.iter().map(|edge| seen_outside(&edge.value))) {
            Binding::Bound(val, _) if failed && val.is_none() => Binding::Poisoned,
            value => value,
        };

        let label = self.build.ids.label();
        for edge in edges {
            self.complete(edge, label, &phis, &value);
        }
        let mut results = Vec::new();
        self.frame_mut().env = before.clone();
        self.frame_mut().env.raised = edges.iter().all(|edge| edge.env.raised);
        self.bind_phis(&phis, &mut results);
        let value = self.instantiate(&value, None, &mut results);
        self.build.push(Stmt::Block { label, results, body });
        value
    }

    fn bind_phis(&mut self, phis: &[(usize, Binding)], vars: &mut Vec<crate::ir::Var>) {
        let locals = Rc::clone(&self.frame().locals);
        for (slot, phi) in phis {
            let binding = self.instantiate(phi, Some(locals.name(*slot)), vars);
            self.frame_mut().env.set(*slot, binding);
        }
    }

    /// Replaces the edge's placeholder by conversions and a real jump.
    fn complete(&mut self, edge: &Edge, label: Label, phis: &[(usize, Binding)], value: &Binding) {
        let (ending, ()) = self.nested(|this| {
            let mut args = this.arguments(phis, &edge.env);
            this.supply_binding(value, &edge.value, &mut args);
            this.build.push(Stmt::Jump { label, args });
        });
        self.build.patch(edge.placeholder, ending);
    }

    fn arguments(&mut self, phis: &[(usize, Binding)], env: &Env) -> Values {
        let mut args = Values::new();
        for (slot, phi) in phis {
            self.supply_binding(phi, env.get(*slot), &mut args);
        }
        args
    }

    fn supply_binding(&mut self, phi: &Binding, binding: &Binding, args: &mut Values) {
        match (phi, binding) {
            (Binding::Bound(phi, _), Binding::Bound(val, _)) => self.supply(phi, Some(val), args),
            (Binding::Bound(phi, _), _) => self.supply(phi, None, args),
            _ => {}
        }
    }

    /// `if condition: then`, where `then` ends by leaving. A constant condition leaves no trace.
    pub(super) fn leave_if(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        match condition {
            Value::TRUE => then(self),
            Value::FALSE => {}
            _ => {
                let (env, span) = (self.frame().env.clone(), self.build.span);
                self.assume(condition, true);
                let (then, ()) = self.nested(then);
                self.frame_mut().env = env;
                self.assume(condition, false);
                self.build.push(Stmt::If { condition, then, otherwise: Vec::new(), span });
            }
        }
    }

    /// `then if condition else otherwise`, evaluating only one of them.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Result<Val>,
        otherwise: impl FnOnce(&mut Self) -> Result<Val>,
    ) -> Result<Val> {
        let value = self.block(|this, end| {
            this.leave_if(condition, |this| this.leave_with(end, then));
            if this.build.is_reachable() {
                this.leave_with(end, otherwise);
            }
        });
        self.joined_value(value, "this expression")
    }

    pub(super) fn leave_with(
        &mut self,
        target: Target,
        value: impl FnOnce(&mut Self) -> Result<Val>,
    ) {
        let value = value(self);
        let binding = self
            .report(value)
            .map_or(Binding::Poisoned, |val| Binding::Bound(val, self.build.span));
        self.leave(target, binding);
    }

    /// The value that a block's paths brought, or `None` if none did.
    pub(super) fn joined_value(&self, value: Binding, subject: &str) -> Result<Val> {
        match value {
            Binding::Bound(val, _) => Ok(val),
            Binding::Unbound => Ok(Val::NONE),
            Binding::Poisoned => Err(Stop::ALREADY_REPORTED),
            Binding::Conflict(sides) => Err(conflict(subject, &sides, self.build.span).into()),
        }
    }

    /// A loop that carries the variables in `phis`. With a `range`, `body` gets its counter.
    ///
    /// The types at the top depend on those at the bottom, so the body is translated again until
    /// they agree. Only the last attempt's code and errors are kept, and its phi types returned.
    pub(super) fn repeat(
        &mut self,
        mut phis: Vec<(usize, Binding)>,
        range: Option<[Value; 3]>,
        body: &dyn Fn(&mut Self, Option<Value>, Target),
    ) -> Vec<(usize, Binding)> {
        let (entry, span) = (self.frame().env.clone(), self.build.span);
        let mut dropped = Vec::new();
        loop {
            let (checkpoint, first_var) = (self.checkpoint(), self.build.ids.var_count());
            let mut params = Vec::new();
            self.bind_phis(&phis, &mut params);
            let top = self.frame().env.clone();
            let counter = range.map(|[start, stop, step]| {
                let index = self.build.ids.var(start.ty());
                Counter { index, start, stop, step, stepping: Stepping::Any }
            });
            let index = counter.map(|counter| counter.index.into());
            let (body, edges) = self.targeted(|this, next| body(this, index, next));
            self.frame_mut().env = top;

            let widened = |(slot, phi): &(usize, Binding)| {
                let known = [phi.clone(), entry.get(*slot).clone()];
                let iterations = edges
                    .iter()
                    .map(|edge| edge.env.get(*slot).map(|val| hide_from(val, first_var)));
                (
                    *slot,
                    self.merge(known.into_iter().chain(iterations))
                        .map(|val| self.accumulator(val)),
                )
            };
            let next: Vec<_> = phis.iter().map(widened).collect();
            if self.fatal.is_some() {
                self.roll_back(&checkpoint);
                return next;
            }
            if next == phis {
                // A poisoned variable silences the error that poisoned it.
                if self.errors.is_empty() && next.iter().any(|(_, it)| *it == Binding::Poisoned) {
                    self.errors = dropped;
                }
                let label = self.build.ids.label();
                edges.iter().for_each(|edge| self.complete(edge, label, &next, &Binding::Unbound));
                let (init, finite) = (self.arguments(&next, &entry), counter.is_some());
                let repeat =
                    Loop { counter, params, init, body, finite, ..Loop::endless(label, span) };
                self.build.push(Stmt::Loop(Box::new(repeat)));
                return next;
            }
            phis = next;
            dropped.extend(self.roll_back(&checkpoint));
        }
    }

    /// Runs `body` for each position below `count`. It must not assign Python variables.
    pub(super) fn for_each(&mut self, count: Value, body: &dyn Fn(&mut Self, Value) -> Result<()>) {
        self.repeat(Vec::new(), Some([Value::i64(0), count, Value::i64(1)]), &|this, index, _| {
            let done = index.map_or(Ok(()), |index| body(this, index));
            this.report(done);
        });
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        let edges = self.targets.iter().map(|arrivals| arrivals.edges.len()).collect();
        Checkpoint { errors: self.errors.len(), widenings: self.widenings.len(), edges }
    }

    /// Returns the errors that it drops.
    pub(super) fn roll_back(&mut self, checkpoint: &Checkpoint) -> Vec<Diagnostic> {
        self.widenings.truncate(checkpoint.widenings);
        for (arrivals, &count) in self.targets.iter_mut().zip(&checkpoint.edges) {
            arrivals.edges.truncate(count);
        }
        self.errors.split_off(checkpoint.errors)
    }
}

/// How much had been recorded before an attempt at a loop or a function.
pub(super) struct Checkpoint {
    pub errors: usize,
    pub widenings: usize,
    edges: Vec<usize>,
}
