//! Triton's promotion, conversions and operators.

use super::value::{Tensor, Val};
use super::{Result, Translator};
use crate::front::consteval::Object;
use crate::front::syntax::ast::{BinOp, CmpOp, UnaryOp};
use crate::ir::{self, Half, Native, Type, Value};
use crate::request::Dtype::{self, *};
use crate::tile::ir::{Op, Tile};

fn half(dtype: Dtype) -> Option<Half> {
    [(F16, Half::F16), (BF16, Half::BF16)].into_iter().find(|it| it.0 == dtype).map(|it| it.1)
}

pub(super) fn bit_width(dtype: Dtype) -> u64 {
    if dtype == Bool { 1 } else { 8 * dtype.size() }
}

/// The type that holds numbers of this one while they are worked on.
fn working(dtype: Dtype) -> Dtype {
    match dtype {
        I8 | I16 => I32,
        Bool | U8 | U16 => U32,
        F16 | BF16 | F8E4M3 | F8E5M2 => F32,
        _ => dtype,
    }
}

pub(super) fn promoted_integer(a: Dtype, b: Dtype) -> Dtype {
    let rank = |dtype: Dtype| (bit_width(dtype), !dtype.is_signed());
    if rank(a) > rank(b) { a } else { b }
}

impl Translator<'_> {
    pub(super) fn cast(&mut self, tensor: &Tensor, to: Dtype) -> Result<Tensor> {
        let (from, tile) = (tensor.dtype, tensor.tile);
        if tensor.is_pointer() {
            let error = self.unsupported("converting a pointer to a number");
            return Err(self
                .blaming(error, tensor)
                .help("a pointer is an argument and an offset here, and has no address"));
        }
        let by_library = |this: &mut Self, name: &str| {
            let result = this.library("formats", name, vec![tensor.clone().into(), to.into()])?;
            this.tensor(&result)
        };
        let tile = match (from, to) {
            _ if from == to => tile,
            _ if from.is_float8() => return by_library(self, "from_float8"),
            _ if to.is_float8() => return by_library(self, "to_float8"),
            (I32 | U32 | I64 | U64 | F64, BF16) => return by_library(self, "to_bfloat16"),
            (F64, F16) => self.scalar(ir::Op::ToHalf, &[tile], Type::U16),
            _ if let Some(half) = half(from) => {
                let wide = match self.exact.get(&tile).filter(|it| it.1 == half) {
                    Some(&(wide, _)) => wide,
                    None => self.each(Op::Widen(half), &[tile], Type::F32),
                };
                return self.cast(&Tensor { dtype: F32, ..tensor.with(wide) }, to);
            }
            _ if let Some(half) = half(to) => {
                let wide = self.convert(tile, Type::F32);
                let short = self.each(Op::Narrow(half), &[wide], Type::U16);
                self.exact.extend((from.size() == 1).then_some((short, (wide, half))));
                short
            }
            (_, Bool) => {
                let wide = self.convert(tile, working(from).storage());
                self.with_int(ir::Op::Ne, wide, 0, Type::Bool)
            }
            _ if !from.is_integral() && to.size() < 4 => {
                let mut whole = self.convert(tile, working(to).storage());
                if to.size() == 2 {
                    let (least, greatest) = to.storage().bounds();
                    whole = self.with_int(ir::Op::Max, whole, least, whole.ty);
                    whole = self.with_int(ir::Op::Min, whole, greatest, whole.ty);
                }
                self.convert(whole, to.storage())
            }
            _ => self.convert(tile, to.storage()),
        };
        Ok(Tensor { dtype: to, ..tensor.with(tile) })
    }

    pub(super) fn bitcast(&mut self, tensor: &Tensor, to: Dtype) -> Result<Tensor> {
        let [from_bits, to_bits] = [tensor.dtype, to].map(bit_width);
        if tensor.is_pointer() {
            return self.cast(tensor, to);
        } else if from_bits != to_bits {
            return self
                .fail(format!("cannot bitcast a type of {from_bits} bits to one of {to_bits}"));
        }
        // The result may be the same tile, which is then no product.
        self.products.remove(&tensor.tile);
        let op = if tensor.tile.ty.is_float() == to.storage().is_float() {
            ir::Op::Cast
        } else {
            ir::Op::Bitcast
        };
        Ok(Tensor { dtype: to, ..tensor.with(self.scalar(op, &[tensor.tile], to.storage())) })
    }

    /// The type that an operation works in. A Python number gives way to a tensor of its kind.
    fn common_type(
        &self,
        [(a, a_is_weak), (b, b_is_weak)]: [(Dtype, bool); 2],
        divides: bool,
    ) -> Result<Dtype> {
        let kind = |dtype: Dtype| u8::from(dtype != Bool) + u8::from(!dtype.is_integral());
        let (weak, strong) = if a_is_weak { (a, b) } else { (b, a) };
        let has = |dtype| a == dtype || b == dtype;
        let common = match () {
            () if a_is_weak != b_is_weak && kind(weak) <= kind(strong) => strong,
            () if has(F64) => F64,
            () if has(F32) => F32,
            () if has(F16) => F16,
            () if has(BF16) && a != b => F32,
            () if a == b => a,
            () if a.is_float8() && b.is_float8() => F16,
            () if !a.is_integral() || !b.is_integral() => {
                return self.fail(format!("{} and {} have no common type", a.name(), b.name()));
            }
            () if divides && a.is_signed() != b.is_signed() => {
                let message = format!(
                    "cannot use /, // or % with {} and {}, which differ in signedness",
                    a.name(),
                    b.name()
                );
                return Err(self.error(message).help("cast one of them with `.to(..)`"));
            }
            () => promoted_integer(a, b),
        };
        Ok(if divides && common.is_half() { F32 } else { common })
    }

    /// Both in their common type and shape.
    pub(super) fn unify(&mut self, vals: [&Val; 2], divides: bool) -> Result<[Tensor; 2]> {
        let mut types = [(F32, false); 2];
        for (ty, val) in types.iter_mut().zip(vals) {
            *ty = match val {
                Val::Const(object) if val.is_number() => (self.natural_type(object)?, true),
                _ => (self.numbers(val)?.dtype, false),
            };
        }
        let dtype = self.common_type(types, divides)?;
        let [a, b] = vals.map(|val| match val {
            Val::Const(object) => {
                match (object.plain(), dtype.storage().is_integer() && dtype.is_integral()) {
                    (Object::Int(value), true)
                        if !(dtype.storage().bounds().0..=dtype.storage().bounds().1)
                            .contains(value) =>
                    {
                        self.fail(format!(
                            "the scalar {value} is out of range for type {}",
                            dtype.name()
                        ))
                    }
                    _ => self.literal(object, dtype),
                }
            }
            _ => self.tensor(val).and_then(|tensor| self.cast(&tensor, dtype)),
        });
        self.broadcast([a?, b?])
    }

    pub(super) fn widened(&mut self, tensor: &Tensor) -> Result<Tile> {
        Ok(self.cast(tensor, working(tensor.dtype))?.tile)
    }

    /// A result in the working type of `like`, as a tensor like that.
    pub(super) fn narrowed(&mut self, mut tile: Tile, like: &Tensor) -> Result<Tensor> {
        if like.dtype == Bool {
            tile = self.with_int(ir::Op::And, tile, 1, tile.ty);
        }
        self.cast(&Tensor { dtype: working(like.dtype), ..like.with(tile) }, like.dtype)
    }

    pub(super) fn binary(&mut self, op: BinOp, a: &Val, b: &Val) -> Result<Val> {
        let is_pointer = |val: &Val| matches!(val, Val::Tensor(it) if it.is_pointer());
        match (op, a, b) {
            (BinOp::Add, Val::Tuple(a, _), Val::Tuple(b, _)) => {
                return Ok(Val::tuple([&**a, &**b].concat()));
            }
            (BinOp::Mul, Val::Tuple(items, _), count)
            | (BinOp::Mul, count, Val::Tuple(items, _)) => {
                let count =
                    self.integer(count, "a tuple's factor")?.clamp(0, i32::MAX.into()) as usize;
                self.spend(count.saturating_mul(items.len()))?;
                return Ok(Val::tuple(items.iter().cycle().take(count * items.len()).cloned()));
            }
            (_, Val::Const(a), Val::Const(b)) => {
                let value = self.scalars.evaluator().operate(op, a, b, self.span)?;
                return self.import(value);
            }
            (BinOp::Add | BinOp::Sub, Val::Tensor(pointers), _) if pointers.is_pointer() => {
                return Ok(self.advance(pointers, b, op == BinOp::Sub)?.into());
            }
            (BinOp::Add, ..) if is_pointer(b) => return self.binary(op, b, a),
            (BinOp::Pow | BinOp::MatMul, ..) => {
                let help = if op == BinOp::Pow {
                    "multiply, or call `libdevice.pow`"
                } else {
                    "call `tl.dot`"
                };
                return Err(self.unsupported(&format!("`{}` on tensors", op.symbol())).help(help));
            }
            _ => {}
        }
        let [x, y] = self.unify([a, b], matches!(op, BinOp::Div | BinOp::FloorDiv | BinOp::Mod))?;
        let origin = x
            .origin
            .or(y.origin)
            .filter(|_| op == BinOp::Add)
            .or([&x, &y].into_iter().find_map(|it| it.origin.filter(|it| it.1)));
        let (mut x, mut y) = (Tensor { origin, ..x }, y);
        let is_float = !x.dtype.is_integral();
        let bitwise =
            [(BinOp::And, ir::Op::And), (BinOp::Or, ir::Op::Or), (BinOp::Xor, ir::Op::Xor)]
                .into_iter()
                .find(|it| it.0 == op);
        match (op, bitwise) {
            (BinOp::FloorDiv | BinOp::Shl | BinOp::Shr, _) | (_, Some(_)) if is_float => {
                return Err(self.blaming(
                    self.error(format!(
                        "`{}` needs integers, but these are {}",
                        op.symbol(),
                        x.dtype.name()
                    )),
                    &x,
                ));
            }
            (_, Some((_, op))) if x.dtype == Bool => {
                return Ok(x.with(self.binary_op(op, x.tile, y.tile)).into());
            }
            (BinOp::Div, _) if !is_float => (x, y) = (self.cast(&x, F32)?, self.cast(&y, F32)?),
            // The first tensor's own type says whether the sign is shifted in.
            (BinOp::Shr, _)
                if [a, b].iter().find_map(|it| {
                    if let Val::Tensor(it) = it { Some(it.dtype.is_signed()) } else { None }
                }) != Some(x.dtype.is_signed())
                    && x.dtype != Bool =>
            {
                let other = [I8, I16, I32, I64, U8, U16, U32, U64]
                    .into_iter()
                    .find(|it| it.size() == x.dtype.size() && *it != x.dtype)
                    .unwrap_or(x.dtype);
                let [a, b] = [&x, &y].map(|it| self.cast(it, other).map(Val::from));
                let shifted = self.binary(op, &a?, &b?)?;
                return self.tensor(&shifted).and_then(|it| self.cast(&it, x.dtype)).map(Val::from);
            }
            _ => {}
        }
        let (a, b) = (self.widened(&x)?, self.widened(&y)?);
        let may_fuse = !x.dtype.is_integral() && !x.dtype.is_float8() && !self.options.no_fma;
        let tile = match (op, bitwise) {
            (_, Some((_, op))) => self.binary_op(op, a, b),
            (BinOp::Add | BinOp::Sub, _) if may_fuse => {
                self.fused_sum(op == BinOp::Sub, [x.tile, y.tile], a, b)
            }
            (BinOp::Add, _) => self.binary_op(ir::Op::Add, a, b),
            (BinOp::Sub, _) => self.binary_op(ir::Op::Sub, a, b),
            (BinOp::Mul, _) => {
                let product = self.binary_op(ir::Op::Mul, a, b);
                let rounded = self.narrowed(product, &x)?;
                let is_new = product != a && product != b && self.known(product).is_none();
                self.products.extend((may_fuse && is_new).then_some((rounded.tile, [a, b])));
                return Ok(rounded.into());
            }
            (BinOp::Div, _) if a.ty == Type::F64 || self.known(a).and(self.known(b)).is_some() => {
                self.binary_op(ir::Op::Div, a, b)
            }
            (BinOp::Div, _) => self.binary_op(ir::Op::Native(Native::Divide), a, b),
            (BinOp::Mod, _) if a.ty.is_float() => {
                let wide = [a, b].map(|it| Tensor { dtype: working(x.dtype), ..x.with(it) }.into());
                let rest = self.library("elementwise", "remainder", wide.into())?;
                let rest = self.tensor(&rest)?.tile;
                // LLVM keeps the sign of a zero where the divisor is a constant whole power of two.
                let is_power = |it: ir::Const| {
                    it.float().abs() >= 1.0 && it.float().abs().log2().fract() == 0.0
                };
                if self.known(b).is_some_and(is_power) {
                    self.binary_op(ir::Op::CopySign, rest, a)
                } else {
                    rest
                }
            }
            (BinOp::FloorDiv | BinOp::Mod, _) => {
                match self.known(a).zip(self.known(b).filter(|b| b.int() != 0)) {
                    Some((a, b)) => self.constant(Value::int(
                        a.ty,
                        if op == BinOp::Mod { a.int() % b.int() } else { a.int() / b.int() },
                    )),
                    None => self.each(
                        if op == BinOp::Mod { Op::Remainder } else { Op::Quotient },
                        &[a, b],
                        a.ty,
                    ),
                }
            }
            _ => {
                let count = self.convert(b, Type::U32);
                self.binary_op(if op == BinOp::Shl { ir::Op::Shl } else { ir::Op::Shr }, a, count)
            }
        };
        Ok(self.narrowed(tile, &x)?.into())
    }

    /// One `Fma` if either is a product. Deciding here gives every device the same roundings.
    /// `a` and `b` are the terms in their working type.
    fn fused_sum(&mut self, subtracts: bool, terms: [Tile; 2], a: Tile, b: Tile) -> Tile {
        let [first, second] = terms.map(|term| self.products.get(&term).copied());
        let mut signed =
            |tile: Tile| if subtracts { self.scalar(ir::Op::Neg, &[tile], tile.ty) } else { tile };
        let args = match (first, second) {
            (Some([x, y]), _) if a.bits >= b.bits => [x, y, signed(b)],
            (_, Some([x, y])) if b.bits >= a.bits => [signed(x), y, a],
            _ => return self.binary_op(if subtracts { ir::Op::Sub } else { ir::Op::Add }, a, b),
        };
        self.scalar(ir::Op::Fma, &args, a.ty)
    }

    fn advance(&mut self, pointers: &Tensor, by: &Val, subtracts: bool) -> Result<Tensor> {
        let mut by = self.numbers(by)?;
        if !by.dtype.is_integral() {
            return Err(self.blaming(
                self.error(format!(
                    "a pointer's offset must be an integer, but it is {}",
                    by.type_name()
                )),
                &by,
            ));
        } else if subtracts {
            by = self.unary(UnaryOp::Minus, &by.into()).and_then(|it| self.tensor(&it))?;
        }
        let by = self.cast(&by, I64)?;
        let [pointers, by] = self.broadcast([pointers.clone(), by])?;
        Ok(pointers.with(self.offset_sum(pointers.tile, by.tile)))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, val: &Val) -> Result<Val> {
        match (op, val) {
            (UnaryOp::Not, Val::Const(_) | Val::Tuple(..)) => {
                return Ok((!self.is_true(val)?).into());
            }
            (_, Val::Const(object)) => {
                return self.scalars.evaluator().operate_on(op, object, self.span).map(Val::Const);
            }
            _ => {}
        }
        let x = self.numbers(val)?;
        let x = match op {
            UnaryOp::Plus => return Ok(x.into()),
            // So the negation of 0.0 is 0.0.
            UnaryOp::Minus => {
                let zero = self.literal(&Object::Int(0), x.dtype)?;
                let (zero, value) = (self.widened(&zero)?, self.widened(&x)?);
                let negated = self.binary_op(ir::Op::Sub, zero, value);
                return Ok(self.narrowed(negated, &x)?.into());
            }
            UnaryOp::Not => self.cast(&x, Bool)?,
            UnaryOp::Invert if x.dtype.is_integral() => x,
            UnaryOp::Invert => {
                return Err(
                    self.blaming(self.error(format!("`~` needs integers, but this is {val}")), &x)
                );
            }
        };
        if x.dtype == Bool {
            return Ok(x.with(self.scalar(ir::Op::Not, &[x.tile], Type::Bool)).into());
        }
        let wide = self.widened(&x)?;
        let inverted = self.scalar(ir::Op::Not, &[wide], wide.ty);
        Ok(self.narrowed(inverted, &x)?.into())
    }

    pub(super) fn compare(&mut self, op: CmpOp, a: &Val, b: &Val) -> Result<Val> {
        let is_tensor = |val: &Val| matches!(val, Val::Tensor(_));
        let is_equality = matches!(op, CmpOp::Eq | CmpOp::Ne);
        if matches!(op, CmpOp::Is | CmpOp::IsNot)
            || is_equality && (a.as_type().or(b.as_type()).is_some() || a.is_none() || b.is_none())
        {
            if let Some(Val::Const(Object::External(path))) =
                [a, b].into_iter().find(|it| matches!(it, Val::Const(Object::External(_))))
            {
                return Err(self.unknown(path));
            }
            return Ok((a.is_same(b) == matches!(op, CmpOp::Is | CmpOp::Eq)).into());
        } else if let Some((a, b)) = a.to_object().zip(b.to_object()) {
            return self.scalars.evaluator().holds(op, &a, &b, self.span).map(Val::from);
        } else if matches!(op, CmpOp::In | CmpOp::NotIn) || !is_tensor(a) && !is_tensor(b) {
            return self.fail(format!("{a} and {b} can't be compared like this"));
        }
        let [a, b] = [a, b].map(|val| self.numbers(val).map(Val::from));
        let [x, y] = self.unify([&a?, &b?], false)?;
        let (a, b) = (self.widened(&x)?, self.widened(&y)?);
        let (op, args) = match op {
            CmpOp::Eq => (ir::Op::Eq, [a, b]),
            CmpOp::Ne => (ir::Op::Ne, [a, b]),
            CmpOp::Lt => (ir::Op::Lt, [a, b]),
            CmpOp::Le => (ir::Op::Le, [a, b]),
            CmpOp::Gt => (ir::Op::Lt, [b, a]),
            _ => (ir::Op::Le, [b, a]),
        };
        Ok(Tensor::number(self.scalar(op, &args, Type::Bool), &x.shape, Bool).into())
    }

    pub(super) fn select(
        &mut self,
        condition: &Val,
        then: &Val,
        otherwise: &Val,
    ) -> Result<Tensor> {
        let condition = self.numbers(condition).and_then(|it| self.cast(&it, Bool))?;
        let [a, b] = match (then, otherwise) {
            (Val::Tensor(a), Val::Tensor(b))
                if a.is_pointer() && b.is_pointer() && a.dtype == b.dtype =>
            {
                let arrays = super::memory::union(a, b);
                [a, b].map(|it| self.among(it, &arrays))
            }
            _ => self.unify([then, otherwise], false)?,
        };
        let [condition, a, b] = self.broadcast([condition, a, b])?;
        let tile = self.scalar(ir::Op::Select, &[condition.tile, a.tile, b.tile], a.tile.ty);
        Ok(Tensor { origin: a.origin.or(b.origin), ..a.with(tile) })
    }
}
