//! Evaluates expressions.

use super::scope::{Binding, Kind};
use super::value::{self, Arguments, Opaque};
use super::{Host, Object, Result, Scope, names, refuse};
use crate::front::syntax::Node;
use crate::front::syntax::ast::{Clause, CmpOp, Expr, ExprKind, LogicalOp, Name, UNPACKED};

impl Host {
    /// A value that is not unknown, though things inside it may be.
    pub(super) fn eval(&mut self, expr: &Expr, scope: &Scope) -> Result<Object> {
        self.evaluate(expr, scope).and_then(Object::known).map_err(|why| why.or_at(expr.span))
    }

    /// Gives an unknown value for what can't be evaluated, where it may never be needed.
    pub(super) fn eval_leniently(&mut self, expr: &Expr, scope: &Scope) -> Result<Object> {
        match self.evaluate(expr, scope).map_err(|why| why.or_at(expr.span)) {
            Err(why) if self.state.fuel > 0 => Ok(self.give_up(Node::Expr(expr), scope, why)),
            other => other,
        }
    }

    pub(super) fn test(&mut self, expr: &Expr, scope: &Scope) -> Result<bool> {
        match &expr.kind {
            ExprKind::Logical { op, operands } => self.test_all(*op, operands, scope),
            _ => self.eval(expr, scope)?.truth().map_err(|why| why.or_at(expr.span)),
        }
    }

    /// `unknown and False` is false.
    fn test_all(&mut self, op: LogicalOp, operands: &[Expr], scope: &Scope) -> Result<bool> {
        let decisive = op == LogicalOp::Or;
        let mut outcome = Ok(!decisive);
        for operand in operands {
            if let Err(why) = &outcome {
                self.give_up(Node::Expr(operand), scope, Clone::clone(why));
            }
            match self.test(operand, scope) {
                Ok(value) if value == decisive => return Ok(decisive),
                Err(why) if outcome.is_ok() => {
                    self.give_up(Node::Expr(operand), scope, why.clone());
                    outcome = Err(why);
                }
                _ => {}
            }
        }
        outcome
    }

    fn evaluate(&mut self, expr: &Expr, scope: &Scope) -> Result<Object> {
        self.spend(1)?;
        Ok(match &expr.kind {
            ExprKind::None => Object::None,
            ExprKind::Bool(value) => Object::Bool(*value),
            ExprKind::Int(value) => Object::Int(*value),
            ExprKind::Float(value) => Object::Float(*value),
            ExprKind::Imaginary(value) => Object::Complex(0.0, *value),
            ExprKind::Str(text) => Object::Str(text.clone()),
            ExprKind::Name(name) => self.read(scope, name, expr.span)?,
            ExprKind::Tuple(items) => Object::tuple(self.eval_items(items, scope)?),
            ExprKind::List(items) => Object::list(self.eval_items(items, scope)?),
            ExprKind::Dict(pairs) => {
                let pair = |(key, value): &_| {
                    Ok((self.eval(key, scope)?, self.eval_leniently(value, scope)?))
                };
                let pairs = pairs.iter().map(pair).collect::<Result<_>>()?;
                self.dict(pairs)?
            }
            ExprKind::DictComprehension(pairs) => {
                let pairs = self.eval(pairs, scope)?;
                self.dict_of(Arguments::of([pairs]))?
            }
            ExprKind::Attribute { value, name } => match self.eval(value, scope)? {
                ref owner @ Object::Namespace(ref of) => {
                    match names::constant(self.member(owner, name)?, &of.qualify(name), expr.span)?
                    {
                        Object::Function(method) if self.functions.class_of(&method).is_some() => {
                            Opaque::Partial(
                                Object::Function(method),
                                Arguments::of([owner.clone()]),
                            )
                            .into()
                        }
                        member => member,
                    }
                }
                owner => self.get_attribute(&owner, name)?,
            },
            ExprKind::Subscript { value, index } => {
                let (owner, key) = (self.eval(value, scope)?, self.eval(index, scope)?);
                self.get_item(&owner, &key)?
            }
            ExprKind::Slice { start, stop, step } => {
                let mut part =
                    |part: &Option<Box<Expr>>| match part.as_ref().map(|it| self.eval(it, scope)) {
                        None | Some(Ok(Object::None)) => Ok(None),
                        Some(value) => value?.integer().map(Some),
                    };
                Opaque::Slice([part(start)?, part(stop)?, part(step)?]).into()
            }
            ExprKind::Call { callee, args, keywords } => {
                let callee = self.eval(callee, scope)?;
                let arguments = self.eval_arguments(args, keywords, scope)?;
                self.apply(&callee, arguments, expr.span)?
            }
            ExprKind::Unary { op, operand } => {
                let operand = self.eval(operand, scope)?;
                self.unary(*op, &operand)?
            }
            ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.eval(left, scope)?, self.eval(right, scope)?);
                self.binary(*op, &left, &right)?
            }
            ExprKind::Compare { first, rest } => self.eval_comparison(first, rest, scope)?,
            ExprKind::Logical { op, operands } => self.eval_logical(*op, operands, scope)?,
            ExprKind::Conditional { test, then, otherwise } => {
                let chosen = if self.test(test, scope)? { then } else { otherwise };
                self.eval(chosen, scope)?
            }
            ExprKind::Named { name, value } => {
                let value = self.eval(value, scope)?;
                let outer = scope.chain().find(|it| !matches!(it.kind(), Kind::Comprehension));
                self.bind(outer.unwrap_or(scope), name, Some(Binding::Value(value.clone())))?;
                value
            }
            ExprKind::Lambda(def) => self.define(def, scope)?,
            ExprKind::Comprehension { element, clauses } => {
                let mut items = Vec::new();
                self.comprehend(
                    element,
                    clauses,
                    &Scope::inside(scope, Kind::Comprehension),
                    &mut items,
                )?;
                Object::list(items)
            }
            ExprKind::Ellipsis => return refuse("`...` has no value at build time"),
            ExprKind::Starred(_) => return refuse("`*` can't be used here"),
            ExprKind::Unsupported { what, .. } => {
                return refuse(format!("{what} can't be worked out at build time"));
            }
        })
    }

    fn eval_items(&mut self, items: &[Expr], scope: &Scope) -> Result<Vec<Object>> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            if let ExprKind::Starred(inner) = &item.kind {
                let inner = self.eval(inner, scope)?;
                values.extend(self.iterate(&inner)?);
            } else {
                values.push(self.eval_leniently(item, scope)?);
            }
        }
        Ok(values)
    }

    fn eval_arguments(
        &mut self,
        args: &[Expr],
        keywords: &[(Name, Expr)],
        scope: &Scope,
    ) -> Result<Arguments> {
        let mut arguments = Arguments::of(self.eval_items(args, scope)?);
        for (name, value) in keywords {
            match (&**name, self.eval_leniently(value, scope)?) {
                (UNPACKED, Object::Dict(dict)) => {
                    for (key, value) in value::pairs(&dict)?.iter() {
                        arguments.keywords.push((key.string()?.clone(), value.clone()));
                    }
                }
                (UNPACKED, other) => return other.is_not("a dict"),
                (_, value) => arguments.keywords.push((name.clone(), value)),
            }
        }
        Ok(arguments)
    }

    fn eval_comparison(
        &mut self,
        first: &Expr,
        rest: &[(CmpOp, Expr)],
        scope: &Scope,
    ) -> Result<Object> {
        let (mut left, mut result) = (self.eval(first, scope)?, Object::Bool(true));
        for (op, right) in rest {
            if !result.truth()? {
                break;
            }
            let right = self.eval(right, scope)?;
            result = self.compare(*op, &left, &right)?;
            left = right;
        }
        Ok(result)
    }

    fn eval_logical(&mut self, op: LogicalOp, operands: &[Expr], scope: &Scope) -> Result<Object> {
        let mut value = Object::Bool(op == LogicalOp::And);
        for operand in operands {
            if value.truth()? == (op == LogicalOp::Or) {
                break;
            }
            value = self.eval(operand, scope)?;
        }
        Ok(value)
    }

    fn comprehend(
        &mut self,
        element: &Expr,
        clauses: &[Clause],
        scope: &Scope,
        into: &mut Vec<Object>,
    ) -> Result<()> {
        let Some((clause, rest)) = clauses.split_first() else {
            into.push(self.eval(element, scope)?);
            return Ok(());
        };
        let items = self.eval(&clause.iter, scope)?;
        'items: for item in self.iterate(&items)? {
            self.assign(&clause.target, item, scope)?;
            for condition in &clause.conditions {
                if !self.test(condition, scope)? {
                    continue 'items;
                }
            }
            self.comprehend(element, rest, scope, into)?;
        }
        Ok(())
    }
}
