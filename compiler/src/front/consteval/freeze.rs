//! The moment at which Numba fixes a compiled function's globals: at once if it has a signature,
//! else at its first call with each set of types.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::scope::{Binding, Kind};
use super::speculation::either;
use super::value::Time;
use super::{Evaluator, Function, Object, Result, Scope, Table};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Expr, ExprKind, Name};
use crate::front::syntax::{Node, free_names, walk_deeply};
use crate::source::Span;

/// What functions that may have been compiled saw, apart from their own globals.
#[derive(Default)]
pub(super) struct Compilations {
    /// The attributes of modules and classes.
    attributes: FxHashMap<(Time, Name), (Object, Span)>,
    /// The lists, dicts and tables, and whether each has changed since.
    contents: FxHashMap<Time, (Span, bool)>,
}

fn changed_since(span: Span) -> Diagnostic {
    Diagnostic::at(span, "it changes after Numba may have compiled a function here")
}

impl Compilations {
    pub fn note_change(&mut self, memory: Time) {
        self.contents.entry(memory).and_modify(|(_, has_changed)| *has_changed = true);
    }

    pub fn check_unchanged(&self, memory: Time) -> Result<()> {
        match self.contents.get(&memory) {
            Some(&(span, true)) => Err(changed_since(span)),
            _ => Ok(()),
        }
    }
}

impl Evaluator {
    /// Fails if a function may have been compiled with another value of this attribute.
    pub(super) fn check_as_compiled(
        &mut self,
        owner: &Scope,
        name: &str,
        value: &Object,
    ) -> Result<()> {
        match self.compilations.attributes.get(&(owner.born(), name.into())).cloned() {
            Some((seen, span))
                if !seen.is_same(value)
                    && value.doubt().is_none()
                    && self.const_in(owner, name)?.is_none() =>
            {
                Err(changed_since(span))
            }
            _ => Ok(()),
        }
    }

    /// Keeps the present values of the globals of a function and its helpers.
    pub(super) fn freeze(&mut self, function: &Function, span: Span) {
        for helper in self.fix_globals(
            function,
            span,
            self.speculation.check_certain(function.scope.born()).is_ok(),
        ) {
            self.freeze(&helper, span);
        }
    }

    /// Keeps the present values of a function's globals as ones that it may have.
    pub(super) fn freeze_perhaps(&mut self, function: &Function, span: Span) {
        self.fix_globals(function, span, false);
    }

    /// Gives the functions among the globals that were not fixed yet.
    fn fix_globals(
        &mut self,
        function: &Function,
        span: Span,
        is_certain: bool,
    ) -> Vec<Rc<Function>> {
        let (frozen, why) = (&function.scope, Rc::new(changed_since(span)));
        let mut helpers = Vec::new();
        for name in
            free_names(&function.def).iter().filter(|_| matches!(frozen.kind(), Kind::Frozen))
        {
            let earlier = frozen.get(name);
            let present = frozen.chain().skip(1).find_map(|scope| scope.value(name));
            let Some(mut value) = present.filter(|_| !matches!(earlier, Some(Binding::Value(_))))
            else {
                continue;
            };
            match (&earlier, &value) {
                (Some(Binding::Maybe(earlier, _)), _) => value = either(earlier, &value, &why),
                (_, Object::Function(helper)) => helpers.push(helper.clone()),
                (_, Object::Table(table)) if is_certain => {
                    let copy = Table::new(
                        table.borrow().dtype,
                        table.borrow().shape.clone(),
                        table.borrow().items.clone(),
                    );
                    value = copy.into();
                }
                _ => {}
            }
            self.fix_contents(&value, span);
            frozen.put(
                name,
                Some(if is_certain {
                    Binding::Value(value)
                } else {
                    Binding::Maybe(value, why.clone())
                }),
            );
        }
        walk_deeply(&function.def.body, &mut |node| {
            let Node::Expr(Expr { kind: ExprKind::Attribute { value: owner, name }, .. }) = node
            else {
                return;
            };
            let Some(Object::Namespace(owner)) = peek(owner, frozen) else { return };
            let Some(value) = owner.ancestry().find_map(|scope| scope.value(name)) else { return };
            self.fix_contents(&value, span);
            let seen = self.compilations.attributes.entry((owner.born(), name.clone()));
            seen.and_modify(|(seen, _)| *seen = either(seen, &value, &why))
                .or_insert((value, span));
        });
        helpers
    }

    fn fix_contents(&mut self, value: &Object, span: Span) {
        for part in value.reachable(|_| true) {
            if let Some(memory) = self.memory_of(&part) {
                self.compilations.contents.entry(memory).or_insert((span, false));
            }
        }
    }
}

/// The value of `a.b.c`.
fn peek(expr: &Expr, scope: &Scope) -> Option<Object> {
    match &expr.kind {
        ExprKind::Name(name) => scope.chain().find_map(|scope| scope.value(name)),
        ExprKind::Attribute { value, name } => match peek(value, scope)? {
            Object::Namespace(owner) => owner.ancestry().find_map(|scope| scope.value(name)),
            _ => None,
        },
        _ => None,
    }
}
