//! Expressions.

use super::join::Binding;
use super::value::{Aggregate, Val};
use super::{Lowerer, Result};
use crate::front::consteval::Object;
use crate::front::syntax::ast::{BinOp, CmpOp, Expr, ExprKind, LogicalOp, UnaryOp};
use crate::ir::{Op, Type, Value};

impl Lowerer {
    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Val> {
        let val = self.expr_or_none(expr)?;
        Ok(self.at(expr.span, |this| this.required(val)))
    }

    /// A value that is only passed on or tested, and so may be `None` at run time.
    pub(super) fn expr_or_none(&mut self, expr: &Expr) -> Result<Val> {
        self.at(expr.span, |this| {
            this.spend(1)?;
            let val = match folded_literal(expr) {
                Some(object) => this.import_object(object),
                None => this.evaluate(expr).and_then(|val| this.paid_for(expr, val)),
            };
            Ok(this.mark_literal(expr, this.narrowed(val?)))
        })
    }

    /// A tuple can double in each statement, so making one counts as making all that it holds.
    fn paid_for(&mut self, expr: &Expr, val: Val) -> Result<Val> {
        use ExprKind::{Binary, Call, Comprehension, List, Tuple};
        if matches!(
            expr.kind,
            Tuple(_) | List(_) | Binary { .. } | Call { .. } | Comprehension { .. }
        ) {
            self.spend(val.inner_count())?;
        }
        Ok(val)
    }

    fn evaluate(&mut self, expr: &Expr) -> Result<Val> {
        match &expr.kind {
            ExprKind::None => Ok(Val::NONE),
            ExprKind::Ellipsis => Ok(Val::object(Object::External("builtins.Ellipsis".into()))),
            ExprKind::Bool(value) => Ok(Value::bool(*value).into()),
            ExprKind::Int(value) => self.import_object(Object::Int(*value)),
            ExprKind::Float(value) => self.import_object(Object::Float(*value)),
            ExprKind::Imaginary(value) => self.import_object(Object::Complex(0.0, *value)),
            ExprKind::Str(text) => Ok(Val::object(Object::Str(text.clone()))),
            ExprKind::Name(name) => self.read(name),
            ExprKind::Tuple(items) | ExprKind::List(items) => {
                let form = if matches!(expr.kind, ExprKind::List(_)) {
                    Aggregate::List
                } else {
                    Aggregate::Tuple
                };
                Ok(Val::Compound(
                    form,
                    self.items(items)?.into_iter().map(|(val, _)| val).collect(),
                ))
            }
            ExprKind::Attribute { value, name } => {
                let owner = self.expr(value)?;
                self.attribute(&owner, name)
            }
            ExprKind::Subscript { value, index } => {
                let (container, index) = (self.container(value)?, self.expr(index)?);
                self.subscript(&container, &index, value.span)
            }
            ExprKind::Slice { start, stop, step } => {
                let parts = [start, stop, step].into_iter();
                let parts =
                    parts.map(|part| part.as_ref().map_or(Ok(Val::NONE), |part| self.expr(part)));
                Ok(Val::Compound(Aggregate::Slice, parts.collect::<Result<_>>()?))
            }
            ExprKind::Call { callee, args, keywords } => {
                self.call_expression(callee, args, keywords, true)
            }
            ExprKind::Unary { op: UnaryOp::Not, .. } => self.condition(expr).map(Val::from),
            ExprKind::Unary { op, operand } => {
                let operand = self.expr(operand)?;
                self.unary(*op, &operand)
            }
            ExprKind::Binary { op, left, right } => {
                let total = match &right.kind {
                    ExprKind::Name(name) => self.variable(name).and_then(Binding::value).cloned(),
                    _ => None,
                };
                let left = self.term(left, *op, total.as_ref())?;
                let right = self.term(right, *op, Some(&left))?;
                self.binary(*op, &left, &right)
            }
            ExprKind::Compare { first, rest } => {
                let first = self.expr_or_none(first)?;
                self.comparisons(&first, rest)
            }
            ExprKind::Logical { op, operands } => self.logical(*op, operands, Self::expr_or_none),
            ExprKind::Conditional { test, then, otherwise } => {
                let condition = self.condition(test)?;
                self.branch(
                    condition,
                    |this| this.expr_or_none(then),
                    |this| this.expr_or_none(otherwise),
                )
            }
            ExprKind::Named { name, value } => {
                let val = self.expr_or_none(value)?;
                self.assign_name(name, val.clone());
                Ok(val)
            }
            ExprKind::Lambda(def) => self.closure(def),
            ExprKind::Dict(_) | ExprKind::DictComprehension(_) => self.unsupported("making a dict"),
            ExprKind::Starred(_) => self.fail("`*` can only unpack into a tuple or a call"),
            ExprKind::Comprehension { .. } => self.comprehension(expr),
            ExprKind::Generator { .. } => self.unsupported("a generator expression in this place"),
            ExprKind::Unsupported { what, .. } => self.unsupported(what),
        }
    }

    /// What a subscript applies to. A vector stays in memory, so that only a part of it is loaded.
    fn container(&mut self, expr: &Expr) -> Result<Val> {
        self.at(expr.span, |this| {
            let part = match &expr.kind {
                ExprKind::Subscript { value, index } => {
                    let (container, index) = (this.container(value)?, this.expr(index)?);
                    this.subscript_in_place(&container, &index, value.span)?
                }
                ExprKind::Attribute { value, name } => {
                    let owner = this.expr(value)?;
                    this.attribute_in_place(&owner, name)?
                }
                _ => return this.expr(expr),
            };
            this.spend(1)?;
            Ok(this.required(this.narrowed(part)))
        })
    }

    /// `expr`, or the items of a generator expression, which the caller uses up at once.
    pub(super) fn consumed(&mut self, expr: &Expr) -> Result<Val> {
        match expr.kind {
            ExprKind::Generator { .. } => self.at(expr.span, |this| this.comprehension(expr)),
            _ => self.expr_or_none(expr),
        }
    }

    /// The items of a tuple or a call, with each `*tuple` spread out.
    pub(super) fn items(&mut self, exprs: &[Expr]) -> Result<Vec<(Val, crate::source::Span)>> {
        let mut items = Vec::new();
        for expr in exprs {
            let ExprKind::Starred(inner) = &expr.kind else {
                items.push((self.expr_or_none(expr)?, expr.span));
                continue;
            };
            let val = match self.consumed(inner).map(|val| self.required(val))? {
                Val::Array(view) if view.vector_shape().is_some() => {
                    self.copied(&Val::Array(view))?
                }
                val => val,
            };
            let Some(spread) = val.as_tuple() else {
                return self.at(expr.span, |this| {
                    this.fail(format!("`*` needs a tuple, but this is {val}"))
                });
            };
            self.spend(spread.len())?;
            items.extend(spread.iter().map(|item| (item.clone(), expr.span)));
        }
        Ok(items)
    }

    /// Whether `expr` is true. The operands of `and` and `or` need no common type here.
    pub(super) fn condition(&mut self, expr: &Expr) -> Result<Value> {
        self.at(expr.span, |this| {
            let operand = |this: &mut Self, expr: &Expr| this.condition(expr).map(Val::from);
            let val = match &expr.kind {
                ExprKind::Logical { op, operands } => this.logical(*op, operands, operand)?,
                ExprKind::Unary { op: UnaryOp::Not, operand } => {
                    let holds = this.condition(operand)?;
                    this.build.unary(Op::Not, holds).into()
                }
                _ => this.expr_or_none(expr)?,
            };
            this.truth(&val)
        })
    }

    /// After an error in the condition, both outcomes are still searched for more.
    pub(super) fn condition_or_unknown(&mut self, expr: &Expr) -> Value {
        let condition = self.condition(expr);
        self.report(condition).unwrap_or_else(|| self.build.ids.var(Type::Bool).into())
    }

    fn logical(
        &mut self,
        op: LogicalOp,
        operands: &[Expr],
        operand: fn(&mut Self, &Expr) -> Result<Val>,
    ) -> Result<Val> {
        let mut result = operand(self, &operands[0])?;
        for next in &operands[1..] {
            let truth = self.truth(&result)?;
            // Where a bool decides the result its value is known, which later passes make use of.
            let is_bool = result == Val::from(truth);
            let decided = if is_bool { Value::bool(op == LogicalOp::Or).into() } else { result };
            let (decided, undecided) =
                (|_: &mut Self| Ok(decided), |this: &mut Self| operand(this, next));
            result = match op {
                LogicalOp::And => self.branch(truth, undecided, decided)?,
                LogicalOp::Or => self.branch(truth, decided, undecided)?,
            };
        }
        Ok(result)
    }

    fn comparisons(&mut self, left: &Val, rest: &[(CmpOp, Expr)]) -> Result<Val> {
        let (op, right) = (rest[0].0, self.expr_or_none(&rest[0].1)?);
        let result = self.comparison(op, left, &right)?;
        if rest.len() == 1 {
            return Ok(result);
        }
        let holds = self.truth(&result)?;
        self.branch(holds, |this| this.comparisons(&right, &rest[1..]), |_| Ok(Value::FALSE.into()))
    }
}

/// CPython folds operators on integer literals before Numba sees them, so `2**64 - 1` doesn't
/// wrap and `10**-3` is a float.
fn folded_literal(expr: &Expr) -> Option<Object> {
    match &expr.kind {
        ExprKind::Binary { op: BinOp::Pow, left, right } if exact_integer(right)? < 0 => {
            let (base, exponent) =
                (exact_integer(left).filter(|&base| base != 0)?, exact_integer(right)?);
            Some(Object::Float((base as f64).powf(exponent as f64)))
        }
        ExprKind::Unary { .. } | ExprKind::Binary { .. } => exact_integer(expr).map(Object::Int),
        _ => None,
    }
}

fn exact_integer(expr: &Expr) -> Option<i128> {
    match &expr.kind {
        ExprKind::Int(value) => Some(*value),
        ExprKind::Unary { op: UnaryOp::Minus, operand } => exact_integer(operand)?.checked_neg(),
        ExprKind::Unary { op: UnaryOp::Invert, operand } => Some(!exact_integer(operand)?),
        ExprKind::Binary { op, left, right } => {
            let (b, a) = (exact_integer(right)?, exact_integer(left)?);
            let count = || u32::try_from(b).ok();
            match op {
                BinOp::Add => a.checked_add(b),
                BinOp::Sub => a.checked_sub(b),
                BinOp::Mul => a.checked_mul(b),
                BinOp::FloorDiv if b > 0 => Some(a.div_euclid(b)),
                BinOp::Mod if b > 0 => Some(a.rem_euclid(b)),
                BinOp::Pow => a.checked_pow(count()?),
                BinOp::Shl => a.checked_mul(2i128.checked_pow(count()?)?),
                BinOp::Shr => a.checked_shr(count()?),
                BinOp::And => Some(a & b),
                BinOp::Or => Some(a | b),
                BinOp::Xor => Some(a ^ b),
                BinOp::FloorDiv | BinOp::Mod | BinOp::Div | BinOp::MatMul => None,
            }
        }
        _ => None,
    }
}
