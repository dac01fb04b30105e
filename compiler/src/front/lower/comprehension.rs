//! Comprehensions and generator expressions of constant length, which are written out.

use super::join::Binding;
use super::value::{Aggregate, Static, Val};
use super::{Lowerer, Result};
use crate::front::consteval::Object;
use crate::front::syntax::ast::{Clause, Expr, ExprKind, Name, StmtKind};
use crate::front::syntax::{Node, free_names, target_names};
use crate::ir::{Op, Value};

type Visit<'a> = &'a mut dyn FnMut(&mut Lowerer, &Expr) -> Result<()>;

/// The functions that use up a generator at once, so that a list of its items will do.
const CONSUMERS: [&str; 4] = ["builtins.sum", "builtins.min", "builtins.max", "builtins.tuple"];

impl Lowerer {
    /// The items of a comprehension or a generator expression.
    pub(super) fn comprehension(&mut self, expr: &Expr) -> Result<Val> {
        let mut items = Vec::new();
        self.each_element(expr, &mut |this, element| {
            items.push(this.expr_or_none(element)?.held());
            Ok(())
        })?;
        Ok(Val::Compound(Aggregate::List, items.into()))
    }

    /// The argument that stands for a generator expression in a call of `callee`.
    pub(super) fn generator_argument(&mut self, callee: &Val, generator: &Expr) -> Result<Val> {
        match callee {
            Val::Static(Static(Object::External(path))) if CONSUMERS.contains(&&**path) => {
                self.comprehension(generator)
            }
            Val::Static(Static(Object::External(path)))
                if matches!(&**path, "builtins.any" | "builtins.all") =>
            {
                self.search(generator, &**path == "builtins.any").map(|found| Val::tuple([found]))
            }
            _ => self.expr(generator),
        }
    }

    /// `any` or `all`, which stop at the first item whose truth is `wanted`.
    fn search(&mut self, generator: &Expr, wanted: bool) -> Result<Val> {
        let found = self.block(|this, end| {
            let searched = this.each_element(generator, &mut |this, element| {
                if this.build.is_reachable() {
                    let holds = this.condition(element)?;
                    let stops = if wanted { holds } else { this.build.unary(Op::Not, holds) };
                    let result = |_: &mut Self| Ok(Value::bool(wanted).into());
                    this.leave_if(stops, |this| this.leave_with(end, result));
                }
                Ok(())
            });
            this.leave_with(end, |_| searched.map(|()| Value::bool(!wanted).into()));
        });
        self.joined_value(found, "this expression")
    }

    /// Calls `visit` with the element's expression, for each value of the variables.
    fn each_element(&mut self, expr: &Expr, visit: Visit<'_>) -> Result<()> {
        let outer = self.frame().comprehended.len();
        let done = match &expr.kind {
            ExprKind::Comprehension { element, clauses } => {
                self.refuse_capture(expr, clauses)?;
                self.run_clauses(clauses, element, visit)
            }
            ExprKind::Generator { first, rest }
                if let StmtKind::Return(Some(list)) = &rest.body[0].kind =>
            {
                let iterable = self.expr(first)?;
                self.comprehend(&rest.params[0].name, iterable);
                self.each_element(list, visit)
            }
            _ => self.unsupported("this comprehension"),
        };
        self.frame_mut().comprehended.truncate(outer);
        done
    }

    fn run_clauses(&mut self, clauses: &[Clause], element: &Expr, visit: Visit<'_>) -> Result<()> {
        let Some((clause, inner)) = clauses.split_first() else { return visit(self, element) };
        // A generator's first iterable is in a variable that the user can't name.
        let iterable = match &clause.iter.kind {
            ExprKind::Name(name) if name.starts_with('.') => {
                self.variable(name).and_then(Binding::value).cloned().unwrap_or(Val::NONE)
            }
            _ => self.expr(&clause.iter)?,
        };
        let count = self.at(clause.iter.span, |this| match this.length(&iterable)?.as_int() {
            Some(count) => Ok(count),
            None => this.unsupported("a comprehension whose length is not constant"),
        })?;
        let outer = self.frame().comprehended.len();
        'items: for at in 0..count {
            self.spend(1)?;
            self.frame_mut().comprehended.truncate(outer);
            let item = self.item_at(&iterable, Value::i64(at as i64))?;
            self.at(clause.target.span, |this| this.bind_target(&clause.target, item))?;
            for condition in &clause.conditions {
                match self.condition(condition)? {
                    Value::TRUE => {}
                    Value::FALSE => continue 'items,
                    _ => {
                        let what = "a comprehension whose `if` is not constant";
                        return self.at(condition.span, |this| this.unsupported(what));
                    }
                }
            }
            self.run_clauses(inner, element, visit)?;
        }
        self.frame_mut().comprehended.truncate(outer);
        Ok(())
    }

    fn bind_target(&mut self, target: &Expr, item: Val) -> Result<()> {
        match &target.kind {
            ExprKind::Name(name) => self.comprehend(name, item),
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let item = self.required(item);
                self.unpack(targets, &item, Self::bind_target)?;
            }
            _ => return self.fail("a comprehension can only assign to names"),
        }
        Ok(())
    }

    fn comprehend(&mut self, name: &Name, val: Val) {
        let binding = Binding::Bound(val.held(), self.build.span);
        self.frame_mut().comprehended.push((name.clone(), binding));
    }

    /// A closure sees only its function's own variables.
    fn refuse_capture(&self, expr: &Expr, clauses: &[Clause]) -> Result<()> {
        let (mut names, mut captured) = (Vec::new(), None);
        clauses.iter().for_each(|clause| target_names(&clause.target, &mut names));
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            Node::Expr(expr).walk(&mut |node| match node {
                Node::Expr(Expr { kind: ExprKind::Lambda(def), .. }) => {
                    captured = captured
                        .take()
                        .or(free_names(def).into_iter().find(|it| names.contains(it)));
                }
                Node::Expr(Expr { kind: ExprKind::Generator { rest, .. }, .. })
                    if let StmtKind::Return(Some(list)) = &rest.body[0].kind =>
                {
                    pending.push(list)
                }
                _ => {}
            });
        }
        captured.map_or(Ok(()), |name| {
            let error = self.error(format!("a `lambda` can't read `{name}` of a comprehension"));
            Err(error.help(format!("pass it as a default: `lambda {name}={name}: ..`")).into())
        })
    }
}
