//! What happens to one element, on either device.

use std::f64::consts::LOG2_E;

use smallvec::SmallVec;

use super::emit::{Emitter, Origin};
use super::ir::{self as tile, Combine, Tile, Update};
use crate::ir::*;

impl Emitter {
    pub fn elementwise(&mut self, op: &tile::Op, args: &[Value], ty: Type) -> Value {
        match *op {
            tile::Op::Constant(constant) => Value::Const(constant),
            tile::Op::Scalar(Op::Native(native)) if !self.is_for_gpu => {
                self.without_hardware(native, args)
            }
            tile::Op::Scalar(Op::Select) if let Some(chosen) = self.select_in_word(args) => chosen,
            tile::Op::Scalar(op) => self.pure(op, args, ty),
            tile::Op::Quotient => self.quotient(args[0], args[1]),
            tile::Op::Remainder => {
                let quotient = self.quotient(args[0], args[1]);
                let multiple = self.binary(Op::Mul, quotient, args[1]);
                let rest = self.binary(Op::Sub, args[0], multiple);
                let by_zero = self.test(Op::Eq, args[1], Value::zero(ty));
                self.select(by_zero, Value::zero(ty), rest)
            }
            tile::Op::Widen(half) => self.widen(args[0], half),
            tile::Op::WidenAgain(half, way) => self.widen_again(args[0], half, way),
            tile::Op::Narrow(half) => self.narrow(args[0], half),
            _ => unreachable!("{op:?} is not elementwise"),
        }
    }

    pub fn combine(&mut self, combine: &Combine, first: &[Value], second: &[Value]) -> Values {
        let given = combine.params.iter().copied().zip(first.iter().chain(second).copied());
        let mut values: SmallVec<[(Tile, Value); 8]> = given.collect();
        let value = |values: &[(Tile, Value)], tile: &Tile| {
            values.iter().rfind(|it| it.0 == *tile).expect("it uses only its own tiles").1
        };
        for inst in &combine.body {
            let args: Values = inst.args.iter().map(|arg| value(&values, arg)).collect();
            values.push((inst.results[0], self.elementwise(&inst.op, &args, inst.results[0].ty)));
        }
        combine.results.iter().map(|result| value(&values, result)).collect()
    }

    fn without_hardware(&mut self, native: Native, args: &[Value]) -> Value {
        let (x, number) = (args[0], |value| Value::float(Type::F32, value));
        match native {
            Native::Divide => self.binary(Op::Div, x, args[1]),
            Native::Exp2 => self.pure(Op::Approximate(Approximation::Exp2), &[x], Type::F32),
            Native::Rsqrt => {
                let root = self.pure(Op::Sqrt, &[x], Type::F32);
                self.binary(Op::Div, number(1.0), root)
            }
            Native::Tanh => {
                let scaled = self.binary(Op::Mul, x, number(2.0 * LOG2_E));
                let power = self.without_hardware(Native::Exp2, &[scaled]);
                let sum = self.binary(Op::Add, power, number(1.0));
                let share = self.binary(Op::Div, number(2.0), sum);
                let (far, size) =
                    (self.binary(Op::Sub, number(1.0), share), self.pure(Op::Abs, &[x], Type::F32));
                let is_near = self.test(Op::Lt, size, number(1.0 / 128.0));
                self.select(is_near, x, far)
            }
            Native::Pair(_) => unreachable!("only packing makes pairs"),
        }
    }

    /// Divides the magnitudes.
    fn quotient(&mut self, a: Value, b: Value) -> Value {
        let ty = a.ty();
        let [(top, top_sign), (bottom, bottom_sign)] = [a, b].map(|value| {
            let sign = if ty.is_signed() {
                self.with(Op::Shr, value, ty.bits() - 1)
            } else {
                Value::zero(ty)
            };
            let size = self.with_sign(value, sign);
            (self.cast(size, ty.unsigned()), sign)
        });
        let size = match bottom.as_int().filter(|it| it.count_ones() == 1) {
            Some(power) => self.with(Op::Shr, top, power.ilog2()),
            None => self.binary(Op::Div, top, bottom),
        };
        let (size, sign) = (self.cast(size, ty), self.binary(Op::Xor, top_sign, bottom_sign));
        self.with_sign(size, sign)
    }

    /// `value`, negated if `sign` is all ones.
    fn with_sign(&mut self, value: Value, sign: Value) -> Value {
        let flipped = self.binary(Op::Xor, value, sign);
        self.binary(Op::Sub, flipped, sign)
    }

    pub fn widen(&mut self, bits: Value, half: Half) -> Value {
        let word = match (half, self.origin(bits)) {
            (Half::F16, _) => return self.pure(Op::FromHalf, &[bits], Type::F32),
            (_, Some(Origin::Part(word, 0))) => self.with(Op::Shl, word, 16),
            (_, Some(Origin::Part(word, _))) => self.with(Op::And, word, 0xFFFF_0000u32),
            _ => {
                let word = self.cast(bits, Type::U32);
                self.with(Op::Shl, word, 16)
            }
        };
        self.pure(Op::Bitcast, &[word], Type::F32)
    }

    fn widen_again(&mut self, bits: Value, half: Half, way: u32) -> Value {
        let (Some(Origin::Part(word, at)), true) = (self.origin(bits), self.is_for_gpu) else {
            return self.widen(bits, half);
        };
        // Any two of the bytes from 4 to 7 are zeros.
        let (own, zeros) = (0x10 + 0x22 * at, 0x44 + way % 4 + way / 4 % 4 * 0x10);
        let order = if half == Half::F16 { zeros << 8 | own } else { own << 8 | zeros };
        let args = [word, Value::zero(Type::U32), Value::int(Type::U32, order.into())];
        let moved = self.pure(Op::PermuteBytes, &args, Type::U32);
        if half == Half::BF16 {
            return self.pure(Op::Bitcast, &[moved], Type::F32);
        }
        let bits = self.cast(moved, Type::U16);
        self.widen(bits, half)
    }

    fn narrow(&mut self, value: Value, half: Half) -> Value {
        let bits = if half == Half::F16 {
            self.pure(Op::ToHalf, &[value], Type::U16)
        } else if self.is_for_gpu && value.as_const().is_none() {
            let pair = self.pure(
                Op::Native(Native::Pair(half)),
                &[value, Value::zero(Type::F32)],
                Type::U32,
            );
            self.cast(pair, Type::U16)
        } else {
            let word = self.pure(Op::Bitcast, &[value], Type::U32);
            let upper = self.with(Op::Shr, word, 16);
            let odd = self.with(Op::And, upper, 1);
            let bias = self.with(Op::Add, odd, 0x7FFF);
            let biased = self.binary(Op::Add, word, bias);
            let (rounded, is_nan) =
                (self.with(Op::Shr, biased, 16), self.test(Op::Ne, value, value));
            let word = self.select(is_nan, Value::int(Type::U32, 0x7FFF), rounded);
            self.cast(word, Type::U16)
        };
        self.with_origin(bits, Origin::Rounded(value, half))
    }

    /// A factor of a product as the sums' type has it, and as the tensor cores would read it.
    pub fn factor(&mut self, value: Value, factors: Option<Factors>) -> Value {
        match factors {
            None => value,
            Some(Factors::Half(half)) => self.widen(value, half),
            Some(Factors::I8) => self.cast(value, Type::I32),
            Some(Factors::Tf32) => {
                let word = self.pure(Op::Bitcast, &[value], Type::U32);
                let cut = self.with(Op::And, word, 0xFFFF_E000u32);
                self.pure(Op::Bitcast, &[cut], Type::F32)
            }
        }
    }

    pub fn multiply_add(&mut self, a: Value, b: Value, sum: Value) -> Value {
        if sum.ty().is_float() {
            return self.pure(Op::Fma, &[a, b, sum], sum.ty());
        }
        let product = self.binary(Op::Mul, a, b);
        self.binary(Op::Add, product, sum)
    }

    /// The numbers of type `ty`, of at most 32 bits, that a word holds.
    pub fn unpack(&mut self, word: Value, ty: Type) -> Values {
        let part = |at: u32| {
            let shifted = self.with(Op::Shr, word, at * ty.bits());
            let part = match ty {
                Type::Bool => {
                    let byte = self.with(Op::And, shifted, 0xFF);
                    return self.test(Op::Ne, byte, Value::zero(Type::U32));
                }
                Type::F32 => return self.pure(Op::Bitcast, &[word], ty),
                _ if ty.bytes() == 4 => return self.cast(word, ty),
                _ => self.cast(shifted, ty),
            };
            self.with_origin(part, Origin::Part(word, at))
        };
        (0..4 / ty.bytes()).map(part).collect()
    }

    /// The word that holds `parts`. With too few, the rest of it is zero.
    pub fn pack(&mut self, parts: &[Value]) -> Value {
        let ty = parts[0].ty();
        let origins: SmallVec<[_; 4]> = parts.iter().map(|&part| self.origin(part)).collect();
        match origins[..] {
            _ if ty == Type::F32 => self.pure(Op::Bitcast, parts, Type::U32),
            [Some(Origin::Part(word, _)), _, ..]
                if parts.len() as u32 * ty.bytes() == 4
                    && (0..).zip(&origins).all(|(at, it)| *it == Some(Origin::Part(word, at))) =>
            {
                word
            }
            [Some(Origin::Rounded(low, half)), Some(Origin::Rounded(high, other))]
                if half == other && low.ty() == high.ty() && low.ty() == Type::F32 =>
            {
                self.pure(Op::Native(Native::Pair(half)), &[low, high], Type::U32)
            }
            _ => (0..).zip(parts).fold(Value::zero(Type::U32), |word, (at, &part)| {
                let part = self.cast(part, ty.unsigned());
                let part = self.cast(part, Type::U32);
                let shifted = self.with(Op::Shl, part, at * ty.bits());
                self.binary(Op::Or, word, shifted)
            }),
        }
    }

    /// Chooses between a part of a word and a constant in the whole word, for all its parts at once.
    fn select_in_word(&mut self, args: &[Value]) -> Option<Value> {
        let (Origin::Part(word, at), other) = (self.origin(args[1])?, args[2]) else { return None };
        let ty = other.as_const()?.ty;
        let others = self.pack(&[other; 4][..4 / ty.bytes() as usize]);
        let chosen = self.select(args[0], word, others);
        Some(self.unpack(chosen, ty)[at as usize])
    }

    /// `args` are an offset, a guard and the operands.
    pub fn atomic(&mut self, array: ArrayId, update: Update, args: &[Value]) -> Value {
        let (access, ty) = (Access::plain(array), args[2].ty());
        let half = match update {
            Update::Plain(op) => return self.effect(Op::Atomic((access, op)), args, ty, 1)[0],
            Update::CompareSwap => return self.effect(Op::CompareSwap(access), args, ty, 1)[0],
            Update::AddHalf(half) => half,
        };
        // Where the guard is false the swap gives zero, which is the first guess.
        let open = self.open_loop(None, &[Value::zero(ty)]);
        let expected = open.params()[0];
        let (old, addend) = (self.widen(expected, half), self.widen(args[2], half));
        let sum = self.binary(Op::Add, old, addend);
        let new = self.narrow(sum, half);
        let seen =
            self.effect(Op::CompareSwap(access), &[args[0], args[1], expected, new], ty, 1)[0];
        let [a, b] = [seen, expected].map(|bits| self.cast(bits, Type::U32));
        let differs = self.test(Op::Ne, a, b);
        self.leave_unless(&open, differs);
        self.close_loop(open, &[seen])[0]
    }
}
