//! What names, constants and operators show.

use super::evidence::{Class, Hint, Number, Use};
use super::reader::Reader;
use super::value::{Form, Value, all_as_one};
use crate::front::consteval::Object;
use crate::front::syntax::ast::{BinOp, CmpOp, Expr, ExprKind, UnaryOp};

/// A larger tuple is taken as a whole.
const LARGEST_TUPLE: usize = 256;

impl Reader<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Value {
        self.fuel = self.fuel.saturating_sub(1);
        let mut value = self.evaluate(expr);
        if value.size() > LARGEST_TUPLE {
            value = Value::default().guessed_if(value.guessed);
        }
        if value.guessed {
            self.reach.guessed.insert(expr.span);
        }
        value
    }

    fn evaluate(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::None => Form::None.into(),
            ExprKind::Bool(_) => Class::Bool.into(),
            ExprKind::Int(int) => self.object(Object::Int(*int)),
            ExprKind::Float(_) => Class::Float.into(),
            ExprKind::Imaginary(_) => Class::Complex.into(),
            ExprKind::Str(text) => Form::Text(text.clone()).into(),
            ExprKind::Name(name) => self.variable(name).unwrap_or_else(|| {
                let scope = self.frame().scope.clone();
                let found = self.evaluator.lookup(&scope, name, expr.span).ok().flatten();
                found.map(|object| self.object(object)).unwrap_or_default()
            }),
            ExprKind::Tuple(items) | ExprKind::List(items) => Value::tuple(self.items(items)),
            ExprKind::Attribute { value, name } => {
                let owner = self.expr(value);
                self.attribute(&owner, name, expr.span)
            }
            ExprKind::Subscript { value, index } => {
                let (container, index) = (self.expr(value), self.expr(index));
                self.subscript(&container, &index)
            }
            ExprKind::Slice { start, stop, step } => {
                let bounds = [start, stop, step].map(|it| it.as_ref().map(|it| self.expr(it)));
                bounds.iter().flatten().for_each(|bound| self.require_integer(bound));
                let [start, stop, _] =
                    bounds.map(|it| it.as_ref().and_then(Value::int).unwrap_or(0));
                Form::Slice(start.clamp(0, 32) as isize, -stop.clamp(-32, 0) as isize).into()
            }
            ExprKind::Call { callee, args, keywords } => self.call(callee, args, keywords),
            ExprKind::Unary { op: UnaryOp::Not, operand } => match self.condition(operand).int() {
                Some(int) => Form::Int((int == 0).into()).into(),
                None => Class::Bool.into(),
            },
            ExprKind::Unary { op, operand } => {
                let op = if *op == UnaryOp::Invert { BinOp::Xor } else { BinOp::Sub };
                let operand = self.expr(operand);
                self.binary(op, &Form::Int(0).into(), &operand)
            }
            ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.expr(left), self.expr(right));
                self.binary(*op, &left, &right)
            }
            ExprKind::Compare { first, rest } => {
                let mut left = self.expr(first);
                for (op, right) in rest {
                    let right = self.expr(right);
                    if !matches!(op, CmpOp::Is | CmpOp::IsNot) {
                        self.compare(&left.number(), &right.number());
                    } else if right.only() == Some(&Form::None) {
                        let whole = left.parts().filter(|(place, _)| place.steps.is_empty());
                        whole.for_each(|(place, _)| self.evidence.note(place, Use::Optional));
                    }
                    for (one, other) in [(&left, &right), (&right, &left)] {
                        if let (CmpOp::Eq | CmpOp::Ne, Some(Form::Tuple(items))) = (op, one.only())
                        {
                            self.unpack(other, items.len());
                        }
                    }
                    left = right;
                }
                Class::Bool.into()
            }
            ExprKind::Logical { operands, .. } => {
                operands.iter().map(|operand| self.condition(operand)).collect()
            }
            ExprKind::Conditional { test, then, otherwise } => {
                self.condition(test);
                self.expr(then).or(self.expr(otherwise))
            }
            ExprKind::Named { name, value } => {
                let value = self.expr(value);
                self.frame().variables.insert(name.clone(), value.clone());
                value
            }
            ExprKind::Lambda(def) => self.closure(def),
            _ => Value::default(),
        }
    }

    /// `None` if the name is a global.
    fn variable(&self, name: &str) -> Option<Value> {
        let mut visible =
            std::iter::successors(self.frames.last(), |inner| self.frames.get(inner.enclosing?));
        let frame = visible.find(|frame| frame.locals.contains(name))?;
        Some(frame.variables.get(name).cloned().unwrap_or_default())
    }

    /// The items of a tuple or a call, with each `*tuple` spread out.
    pub fn items(&mut self, exprs: &[Expr]) -> Vec<Value> {
        let mut items = Vec::new();
        for expr in exprs {
            let ExprKind::Starred(inner) = &expr.kind else {
                items.push(self.expr(expr));
                continue;
            };
            let spread = self.expr(inner);
            match spread.only() {
                Some(Form::Tuple(inner)) => items.extend_from_slice(inner),
                _ => items.push(self.item(&spread, None)),
            }
        }
        items
    }

    pub fn object(&mut self, object: Object) -> Value {
        self.object_within(object, &mut (2 * LARGEST_TUPLE))
    }

    /// Tuples that share their parts can hold more items than memory, so only `room` are opened.
    fn object_within(&mut self, object: Object, room: &mut usize) -> Value {
        let mut tuple = |items: &[Object]| {
            let first = &items[..items.len().min(LARGEST_TUPLE / 4)];
            let Some(rest) = room.checked_sub(first.len()) else { return Value::default() };
            *room = rest;
            Value::tuple(first.iter().map(|item| self.object_within(item.clone(), room)).collect())
        };
        match object {
            Object::None => Form::None.into(),
            Object::Bool(value) => Form::Int(value.into()).into(),
            Object::Int(int) => Form::Int(int as i64).into(),
            Object::Float(_) => Class::Float.into(),
            Object::Complex(..) => Class::Complex.into(),
            Object::Typed(dtype, _) => Class::from(dtype).into(),
            Object::Str(text) => Form::Text(text).into(),
            Object::Tuple(items) => tuple(&items),
            // A list may hold itself.
            Object::List(items) => {
                let mut items = items.borrow().clone();
                items.retain(|item| matches!(item, Object::Int(_) | Object::Float(_)));
                tuple(&items)
            }
            Object::Table(table) => Form::Scratch(table.borrow().dtype.into()).into(),
            _ if let Some(table) = object.on_device() => self.object_within(table.clone(), room),
            _ if object.as_slice().is_some() => Form::Slice(0, 0).into(),
            Object::External(path) if is_launch_index(&path) => Class::Integer.into(),
            _ => {
                self.objects.push(object);
                Form::Object(self.objects.len() - 1).into()
            }
        }
    }

    pub fn require_integer(&mut self, value: &Value) {
        let number = value.number();
        if number.class <= Class::Integer {
            self.evidence.hint(&number, Hint::Integer);
        }
    }

    pub fn binary(&mut self, op: BinOp, left: &Value, right: &Value) -> Value {
        let operands = [left.clone(), right.clone()];
        let folded = left.int().zip(right.int()).and_then(|(a, b)| match op {
            BinOp::Add => a.checked_add(b),
            BinOp::Sub => a.checked_sub(b),
            BinOp::Mul => a.checked_mul(b),
            _ => None,
        });
        if let Some(int) = folded {
            return Form::Int(int).into();
        } else if let (Some(Form::Tuple(a)), Some(Form::Tuple(b))) = (left.only(), right.only()) {
            return Value::tuple([&a[..], b].concat());
        }
        let mut number = all_as_one(&operands);
        match op {
            BinOp::Shl | BinOp::Shr | BinOp::And | BinOp::Or | BinOp::Xor => {
                operands.iter().for_each(|operand| self.require_integer(operand));
            }
            BinOp::FloorDiv | BinOp::Mod => self.compare(&left.number(), &right.number()),
            BinOp::Div => number.class = number.class.max(Class::Float),
            _ => {}
        }
        if number.class == Class::Bool || number == Number::default() {
            number.class = if number.places.is_empty() { Class::Integer } else { Class::Open };
        }
        self.calculate(number).guessed_if(left.guessed || right.guessed)
    }

    /// The result of arithmetic whose operands make up `number`.
    pub fn calculate(&mut self, number: Number) -> Value {
        let hint = if number.class >= Class::Float { Hint::Scaled } else { Hint::Numeric };
        self.evidence.hint(&number, hint);
        number.into()
    }

    pub fn compare(&mut self, left: &Number, right: &Number) {
        for (from, other) in [(left, right), (right, left)] {
            if from.class != Class::Bool {
                self.calculate(Number { class: from.class, ..other.clone() });
            }
            // In `i * dt < n`, only the whole of the left side is like `n`.
            if other.class == Class::Open {
                other.places.iter().for_each(|to| self.evidence.flow(from, to, false));
            }
        }
    }
}

fn is_launch_index(path: &str) -> bool {
    let is_axis = path.rsplit_once('.').is_some_and(|(_, last)| matches!(last, "x" | "y" | "z"));
    path.starts_with("cuda.") && is_axis || matches!(path, "cuda.laneid" | "cuda.warpsize")
}
