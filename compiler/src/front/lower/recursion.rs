//! Recursion whose depth is known only at run time.
//!
//! A function is first specialised for its constants, which ends much recursion at build time. If
//! that passes a limit, the translation unwinds to the outermost call and *generalises* the
//! function: its keys then keep only types, so one soon comes round again. Its result gets a phi
//! type, which is iterated to a fixpoint as a loop's variables are.

use std::rc::Rc;

use super::flow::Checkpoint;
use super::join::{Binding, fill, hide_from, loosen};
use super::specialise::Returned;
use super::value::Val;
use super::{Lowerer, Result, Stop};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::syntax::ast::Def;
use crate::ir::{self, FunctionId, Op, Value, Values, Var};
use crate::limits;

/// The most work that may be discarded for one kernel, past which a limit is an error at once.
const MOST_DISCARDED: usize = 8 * limits::EXPRESSIONS;

/// The state before an attempt at a function.
pub(super) struct Attempt {
    pub checkpoint: Checkpoint,
    pub work: usize,
    functions: usize,
    arrays: usize,
}

impl Lowerer {
    pub(super) fn attempt(&self) -> Attempt {
        let (functions, arrays) = (self.functions.all.len(), self.interface.arrays.len());
        Attempt { checkpoint: self.checkpoint(), work: self.work, functions, arrays }
    }

    /// The user's helper to generalise now that a limit is passed: the one that is open most often.
    pub(super) fn most_repeated(&self) -> Option<Rc<Def>> {
        let open = || self.functions.open.iter().map(|open| &open.key.def);
        let may_generalise = |def: &&Rc<Def>| {
            let mut exempt = self.functions.generalised.iter().chain([&self.frames[0].def]);
            !self.evaluator.sources.is_library(def.span)
                && !exempt.any(|other| Rc::ptr_eq(def, other))
        };
        let counted = open().rev().filter(may_generalise);
        let counted =
            counted.map(|def| (open().filter(|other| Rc::ptr_eq(def, other)).count(), def));
        let (count, def) = counted.max_by_key(|&(count, _)| count)?;
        (count > 1 && self.functions.discarded < MOST_DISCARDED).then(|| Rc::clone(def))
    }

    /// Whether this call of `def` must start again, generalised. If so, its attempt is undone.
    pub(super) fn unwinds_to(&mut self, def: &Rc<Def>, start: &Attempt) -> bool {
        let is_outermost = !self.functions.open.iter().any(|open| Rc::ptr_eq(&open.key.def, def));
        if self.functions.recursing.take_if(|it| is_outermost && Rc::ptr_eq(it, def)).is_none() {
            return false;
        }
        self.functions.discarded += (self.work - start.work).min(limits::EXPRESSIONS);
        (self.fatal, self.work) = (None, start.work);
        self.undo(start);
        true
    }

    /// The attempt's own function is the first that it began, and is not yet shared.
    fn undo(&mut self, start: &Attempt) {
        self.roll_back(&start.checkpoint);
        self.functions.forget_after(FunctionId(start.functions as u32));
        self.release_local_arrays(start.arrays);
        self.fixpoints.clear();
    }

    /// Calls the open function at this depth. Until a path has returned from it, the call doesn't.
    pub(super) fn call_recursively(&mut self, depth: usize, operands: &[Value]) -> Result<Val> {
        let callee = &mut self.functions.open[depth];
        callee.is_recursive = true;
        let (id, Some(phi)) = (callee.id, callee.result.value().cloned()) else {
            return Err(self.never_returns());
        };
        let mut types = Vec::new();
        fill(&phi, &mut |ty| Value::zero(*types.push_mut(ty)));
        let mut results = self.build.results_of(Op::Call(id), operands, &types).into_iter();
        Ok(fill(&phi, &mut |ty| results.next().unwrap_or(Value::zero(ty))))
    }

    /// The innermost open function's `value`, or `None` if it must be translated again, since its
    /// recursive calls took the result for a narrower type.
    pub(super) fn at_result_fixpoint(
        &mut self,
        value: Binding,
        start: &Attempt,
    ) -> Option<Binding> {
        let depth = self.functions.open.len() - 1;
        let open = &self.functions.open[depth];
        if !open.is_recursive {
            return Some(value);
        }
        let (id, assumed) = (open.id, open.result.clone());
        let both = [assumed.clone(), value.map(|val| hide_from(val, 0))];
        let phi = match self.merge(both.into_iter()) {
            // A path that raises returns too.
            Binding::Unbound if self.build.is_reachable() => {
                Binding::Bound(Val::NONE, self.build.span)
            }
            merged => merged.map(loosen),
        };
        match phi {
            wider @ Binding::Bound(..) if wider != assumed && self.fatal.is_none() => {
                self.functions.open[depth].result = wider;
                self.undo(start);
                None
            }
            phi => {
                // So no other call enters the cycle in its middle.
                self.functions.forget_after(id);
                Some(if matches!(phi, Binding::Conflict(_)) { phi } else { value })
            }
        }
    }

    /// Ends a recursive function, which has `params` operands, with `val` in the type `phi`.
    pub(super) fn return_as(&mut self, phi: &Val, val: &Val, params: usize) -> Returned {
        let (mut results, mut places) = (Values::new(), params as u32..);
        self.supply(phi, Some(val), &mut results);
        self.build.perform(Op::Return, &results);
        let val = fill(phi, &mut |ty| Var { id: places.next().unwrap_or_default(), ty }.into());
        Returned { val, products: Vec::new() }
    }

    pub(super) fn endless_recursion(&mut self, def: &Def) -> Stop {
        self.never_returns();
        let error = Diagnostic::at(def.span, format!("`{}` calls itself on every path", def.name));
        error.help("give it a case that returns without the call").into()
    }

    /// Reports what the finished kernel's recursive functions have, and can't.
    pub(super) fn check_recursive_functions(&mut self) {
        if !self.errors.is_empty() || self.fatal.is_some() {
            return;
        }
        let functions = &self.functions.all;
        for cycle in ir::cycles(functions, self.build.statements()) {
            let entry = &functions[cycle[0].index()];
            let mut refuse = |span, what, help| {
                let message =
                    format!("`{}` calls itself at run time, so it can't {what}", entry.name);
                self.errors.push(
                    Diagnostic::at(span, message)
                        .because(Category::Unsupported)
                        .note(entry.span, "it is defined here")
                        .help(help),
                );
            };
            if let Some(&span) = cycle.iter().find_map(|id| self.functions.local_arrays.get(id)) {
                refuse(span, "have a local array", "make the array in the kernel, and pass it in");
            }
            if let Some(span) =
                ir::first_span(functions, &entry.body.statements, Op::waits_by_itself)
            {
                let what = "use a barrier, or an operation of a warp or a block";
                refuse(span, what, "do that in the caller, or write the recursion as a loop");
            }
        }
    }
}
