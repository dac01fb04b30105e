//! `while` and `for`, and what `for` can go through.

use super::flow::Target;
use super::join::Binding;
use super::value::{Aggregate, Num, Val};
use super::{Lowerer, Result};
use crate::front::syntax::ast::{BinOp, Expr, ExprKind, Stmt};
use crate::ir::{Op, Type, Value};
use crate::request::Dtype;

impl Lowerer {
    pub(super) fn while_loop(
        &mut self,
        whole: &Stmt,
        test: &Expr,
        body: &[Stmt],
        otherwise: &[Stmt],
    ) {
        self.block(|this, exit| {
            let iterations = |this: &mut Self, finished| {
                this.repeat_statement(whole, None, &|this, _, next| {
                    let going = this.condition_or_unknown(test);
                    let done = this.build.unary(Op::Not, going);
                    this.leave_if(done, |this| this.leave(finished, Binding::Unbound));
                    this.loop_body(body, exit, next);
                });
            };
            if otherwise.is_empty() {
                iterations(this, exit);
            } else {
                this.block(iterations);
                this.statements(otherwise);
            }
        });
    }

    pub(super) fn for_loop(
        &mut self,
        whole: &Stmt,
        target: &Expr,
        iter: &Expr,
        body: &[Stmt],
        otherwise: &[Stmt],
    ) {
        let iterable = self.expr(iter);
        let plan = iterable.and_then(|iterable| self.at(iter.span, |this| this.plan(iterable)));
        let plan = self.report(plan);
        self.block(|this, exit| {
            let iteration = |this: &mut Self, item: Result<Val>, next| {
                let assigned = item.and_then(|item| this.assign(target, item));
                if this.report(assigned).is_none() {
                    this.poison(target);
                }
                this.loop_body(body, exit, next);
            };
            match &plan {
                Some(Plan::Unrolled(iterable, count)) => {
                    let carried = this.carried_slots(whole);
                    for at in 0..*count {
                        for &slot in &carried {
                            let binding =
                                this.frame().env.get(slot).map(|val| this.accumulator(val));
                            this.frame_mut().env.set(slot, binding);
                        }
                        this.block(|this, next| {
                            let item = this.item_at(iterable, Value::i64(at as i64));
                            iteration(this, item, next);
                        });
                    }
                }
                Some(Plan::Range(bounds, dtype)) => {
                    this.repeat_statement(whole, Some(*bounds), &|this, index, next| {
                        let item = index.map(|index| this.convert(Num::of(index), *dtype).into());
                        iteration(this, Ok(item.unwrap_or(Val::NONE)), next);
                    })
                }
                Some(Plan::Counted(iterable, count)) => {
                    let bounds = [Value::i64(0), *count, Value::i64(1)];
                    this.repeat_statement(whole, Some(bounds), &|this, index, next| {
                        let item = this.item_at(iterable, index.unwrap_or(bounds[0]));
                        iteration(this, item, next);
                    });
                }
                None => this.repeat_statement(whole, Some([Value::i64(0); 3]), &|this, _, next| {
                    iteration(this, Err(super::Stop::ALREADY_REPORTED), next);
                }),
            }
            this.statements(otherwise);
        });
    }

    fn loop_body(&mut self, body: &[Stmt], exit: Target, next: Target) {
        self.frame_mut().loops.push((exit, next));
        self.statements(body);
        self.frame_mut().loops.pop();
    }

    fn poison(&mut self, target: &Expr) {
        match &target.kind {
            ExprKind::Name(name) => self.bind(name, Binding::Poisoned),
            ExprKind::Tuple(parts) | ExprKind::List(parts) => {
                parts.iter().for_each(|part| self.poison(part))
            }
            _ => {}
        }
    }

    fn plan(&mut self, iterable: Val) -> Result<Plan> {
        if let Val::Compound(Aggregate::Range(dtype), _) = iterable {
            return Ok(Plan::Range(range_bounds(&iterable), dtype));
        }
        let count = self.length(&iterable)?;
        Ok(match count.as_int() {
            Some(count) if holds_tuple(&iterable) => Plan::Unrolled(iterable, count as usize),
            _ => Plan::Counted(iterable, count),
        })
    }

    /// How many items `iterable` has, as an `I64`.
    pub(super) fn length(&mut self, iterable: &Val) -> Result<Value> {
        match iterable {
            Val::Array(view) if !view.axes.is_empty() => Ok(view.axes[0].extent),
            _ if let Some(items) = iterable.as_tuple() => Ok(Value::i64(items.len() as i64)),
            Val::Compound(Aggregate::Range(_), _) => Ok(self.range_length(range_bounds(iterable))),
            Val::Compound(Aggregate::Enumerate | Aggregate::Reversed, parts) => {
                self.length(&parts[0])
            }
            Val::Compound(Aggregate::Zip, parts) => {
                let lengths =
                    parts.iter().map(|part| self.length(part)).collect::<Result<Vec<_>>>()?;
                let shortest = lengths.into_iter().reduce(|a, b| self.build.binary(Op::Min, a, b));
                Ok(shortest.unwrap_or(Value::i64(0)))
            }
            Val::Num(_) => {
                let error = self.error(format!("{iterable} has no items"));
                Err(error.help("to count up to a number, use `range()`").into())
            }
            _ => self.fail(format!("{iterable} has no items")),
        }
    }

    fn range_length(&mut self, bounds: [Value; 3]) -> Value {
        let count = crate::ir::trip_count(bounds, |op, args, ty| self.build.emit(op, args, ty));
        let count = self.build.with(Op::Min, count, i64::MAX.into());
        self.build.cast(count, Type::I64)
    }

    /// The item at `position`, which is below the length.
    pub(super) fn item_at(&mut self, iterable: &Val, position: Value) -> Result<Val> {
        match iterable {
            Val::Array(view) => {
                let item = self.step_into(view, position);
                Ok(self.load(item))
            }
            Val::Compound(Aggregate::Range(dtype), _) => {
                let [start, _, step] = range_bounds(iterable);
                let steps = self.build.cast(position, step.ty());
                let distance = self.build.binary(Op::Mul, steps, step);
                let item = self.build.binary(Op::Add, start, distance);
                Ok(self.convert(Num::of(item), *dtype).into())
            }
            Val::Compound(Aggregate::Enumerate, parts) => {
                let count = self.binary(BinOp::Add, &parts[1], &position.into())?;
                Ok(Val::tuple([count, self.item_at(&parts[0], position)?]))
            }
            Val::Compound(Aggregate::Zip, parts) => {
                let items = parts.iter().map(|part| self.item_at(part, position));
                Ok(Val::tuple(items.collect::<Result<Vec<_>>>()?))
            }
            Val::Compound(Aggregate::Reversed, parts) => {
                let length = self.length(&parts[0])?;
                let last = self.build.with(Op::Sub, length, 1);
                let mirrored = self.build.binary(Op::Sub, last, position);
                self.item_at(&parts[0], mirrored)
            }
            _ => self.tuple_item(iterable.as_list(), position),
        }
    }

    /// The items of `val`. If their number is not constant, it is checked to be `expected`.
    pub(super) fn unpacked(&mut self, val: &Val, expected: usize) -> Result<Vec<Val>> {
        if let Some(items) = val.as_tuple() {
            return Ok(items.to_vec());
        }
        if matches!(val, Val::Num(_)) {
            return self.fail(format!("{val} can't be unpacked"));
        }
        let length = self.length(val)?;
        let mut val = val.clone();
        if length.as_const().is_none() {
            let Val::Array(view) = &mut val else {
                return self.fail(format!("{val} can't be unpacked"));
            };
            let right = self.build.test(Op::Eq, length, Value::i64(expected as i64));
            self.raise_unless(
                right,
                "ValueError",
                &format!("expected {expected} values to unpack"),
            );
            let view = std::rc::Rc::make_mut(view);
            view.valid = self.build.binary(Op::And, view.valid, right);
        }
        let count = length.as_int().map_or(expected, |count| count as usize);
        self.spend(count)?;
        (0..count).map(|at| self.item_at(&val, Value::i64(at as i64))).collect()
    }
}

/// How a `for` statement goes through its iterable.
enum Plan {
    /// Once for each item of a tuple, whose types may differ.
    Unrolled(Val, usize),
    Range([Value; 3], Dtype),
    /// By position, up to a length.
    Counted(Val, Value),
}

fn range_bounds(range: &Val) -> [Value; 3] {
    let leaves = range.leaves();
    [leaves[0], leaves[1], leaves[2]]
}

fn holds_tuple(iterable: &Val) -> bool {
    match iterable {
        Val::Compound(Aggregate::Enumerate | Aggregate::Zip | Aggregate::Reversed, parts) => {
            parts.iter().any(holds_tuple)
        }
        _ => iterable.as_tuple().is_some(),
    }
}
