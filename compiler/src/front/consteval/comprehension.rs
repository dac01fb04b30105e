//! Evaluates list comprehensions.

use super::effects::Aliases;
use super::scope::Kind;
use super::speculation::condition;
use super::{Evaluator, Object, Scope};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Clause, Expr};
use crate::front::syntax::target_names;

impl Evaluator {
    pub(super) fn eval_comprehension(
        &mut self,
        element: &Expr,
        clauses: &[Clause],
        outer: &Scope,
    ) -> Object {
        let mut targets = Vec::new();
        clauses.iter().for_each(|clause| target_names(&clause.target, &mut targets));
        let scope = Scope::inside(&outer.enclosing(), Kind::Comprehension(targets));
        let (mut items, mut failure) = (Vec::new(), None);
        self.comprehend(element, clauses, [outer, &scope], &mut items, &mut failure);
        match failure {
            Some(why) => Object::aliasing(why, Aliases::of(&items).contained()),
            None => Object::list(items),
        }
    }

    /// The first iterable is evaluated in the first of `scopes`.
    fn comprehend(
        &mut self,
        element: &Expr,
        clauses: &[Clause],
        [outer, scope]: [&Scope; 2],
        into: &mut Vec<Object>,
        failure: &mut Option<Diagnostic>,
    ) {
        let Some((clause, rest)) = clauses.split_first() else {
            return into.push(self.eval(element, scope));
        };
        let iterable = self.eval(&clause.iter, outer);
        let outcome = self.cursor(&iterable).and_then(|mut cursor| {
            'items: while let Some(item) = self.advance(&mut cursor)? {
                self.assign(&clause.target, item, scope);
                for test in &clause.conditions {
                    if !self.test(test, scope).map_err(|why| condition(test.span, why))? {
                        continue 'items;
                    }
                }
                self.comprehend(element, rest, [scope, scope], into, failure);
            }
            Ok(())
        });
        if let Err(why) = outcome {
            let why = failure.get_or_insert(why.or_at(clause.iter.span)).clone();
            into.push(self.give_up(scope, why, |analysis| {
                let items = analysis.inside(&Aliases::of([&iterable]), 1);
                analysis.assign(&clause.target, &items);
                analysis.all(&clause.conditions);
                analysis.comprehension(element, rest)
            }));
        }
    }
}
