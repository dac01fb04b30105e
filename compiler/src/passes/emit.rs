//! Writes new operations, which are simplified later.

use crate::ir::*;
use crate::source::Span;

/// Appends them to a region, or to a list of anything else that can hold one.
pub(crate) struct Writer<'a, S = Stmt> {
    pub ids: &'a mut Ids,
    pub out: &'a mut Vec<S>,
    pub span: Span,
}

impl From<Inst> for Stmt {
    fn from(inst: Inst) -> Self {
        Self::Inst(inst)
    }
}

impl<S: From<Inst>> Emit for Writer<'_, S> {
    fn var(&mut self, ty: Type) -> Var {
        self.ids.var(ty)
    }

    fn push(&mut self, result: Option<Var>, op: Op, args: &[Value]) {
        self.out.push(Inst::new(result, op, args, self.span).into());
    }
}

/// What writes operations.
pub(crate) trait Emit {
    fn var(&mut self, ty: Type) -> Var;

    fn push(&mut self, result: Option<Var>, op: Op, args: &[Value]);

    fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let result = self.var(ty);
        self.push(Some(result), op, args);
        result.into()
    }

    fn unary(&mut self, op: Op, a: Value) -> Value {
        self.emit(op, &[a], a.ty())
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, &[a, b], a.ty())
    }

    fn with(&mut self, op: Op, a: Value, constant: i128) -> Value {
        self.binary(op, a, Value::int(a.ty(), constant))
    }

    fn test(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, &[a, b], Type::Bool)
    }

    fn is_nonzero(&mut self, a: Value) -> Value {
        self.test(Op::Ne, a, Value::zero(a.ty()))
    }

    fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.emit(Op::Select, &[condition, then, otherwise], then.ty())
    }

    fn or_zero(&mut self, condition: Value, then: Value) -> Value {
        self.select(condition, then, Value::zero(then.ty()))
    }

    fn cast(&mut self, a: Value, ty: Type) -> Value {
        if a.ty() == ty { a } else { self.emit(Op::Cast, &[a], ty) }
    }

    /// The same bits, as a number of this type.
    fn convert_bits(&mut self, a: Value, ty: Type) -> Value {
        match a.ty().is_float() == ty.is_float() {
            true => self.cast(a, ty),
            false => self.emit(Op::Bitcast, &[a], ty),
        }
    }

    /// `base + count * step`
    fn advance(&mut self, base: Value, count: i128, step: Value) -> Value {
        let distance = self.with(Op::Mul, step, count);
        self.binary(Op::Add, base, distance)
    }

    /// The index that a counter with these bounds has in an iteration.
    fn index_at(&mut self, [start, _, step]: [Value; 3], iteration: Value) -> Value {
        let steps = self.cast(iteration, step.ty());
        let distance = self.binary(Op::Mul, steps, step);
        self.binary(Op::Add, start, distance)
    }

    fn check(&mut self, ok: Value, cause: u32) {
        self.push(None, Op::Check(cause), &[ok, Value::i64(0), Value::i64(0)]);
    }
}
