//! Conversions: between number types, to and from memory's bits, and to and from constants.

use std::rc::Rc;

use super::enums::USE_VALUE;
use super::promotion::NumberType;
use super::value::{Aggregate, Num, Static, Val};
use super::{Lowerer, Result};
use crate::front::consteval::Object;
use crate::ir::{Half, Native, Op, Type, Value};
use crate::request::Dtype;

impl Lowerer {
    /// `num` as another type. A complex number loses its imaginary part to a real type, so where
    /// the user chose the type, call [`Self::coerce`].
    pub(super) fn convert(&mut self, num: Num, kind: impl Into<NumberType>) -> Num {
        let kind = kind.into();
        let (from, to) = (num.dtype().part(), kind.dtype.part());
        let value = self.convert_part(num.value, from, to);
        let imag =
            kind.dtype.is_complex().then(|| self.convert_part(num.imag_part().value, from, to));
        Num { kind, value, imag }
    }

    /// `val` as a number of type `dtype`, as a store or a cast converts it.
    pub(super) fn coerce(&mut self, val: &Val, dtype: Dtype) -> Result<Num> {
        let num = self.number(val)?;
        if dtype == Dtype::Bool {
            return Ok(Num::of(self.truth(val)?));
        }
        if num.dtype().is_complex() && !dtype.is_complex() {
            let error = self.error(format!("{val} can't be converted to {}", dtype.name()));
            return Err(error.help("take its `.real`, its `.imag` or its `abs()`").into());
        }
        Ok(self.convert(num, dtype))
    }

    fn convert_part(&mut self, value: Value, from: Dtype, to: Dtype) -> Value {
        let ty = to.register();
        match to {
            _ if from == to => value,
            Dtype::Bool => self.is_nonzero(value),
            Dtype::F16 | Dtype::BF16 => {
                let float = match to {
                    _ if !from.is_integral() => value,
                    // An integer that `F32` would round is far past the largest `float16`.
                    Dtype::F16 => self.build.cast(value, Type::F32),
                    _ => self.integer_to_odd(value),
                };
                self.round_to(float, to)
            }
            _ if !from.is_integral() && ty.bytes() < 4 => {
                let word =
                    self.build.cast(value, if ty.is_signed() { Type::I32 } else { Type::U32 });
                self.build.cast(word, ty)
            }
            _ => self.build.cast(value, ty),
        }
    }

    /// An integer as an `F32` that rounds to a `bfloat16` as the integer itself would.
    fn integer_to_odd(&mut self, value: Value) -> Value {
        let (build, ty) = (&mut self.build, value.ty());
        let near = build.cast(value, Type::F32);
        if ty.bytes() < 4 {
            return near;
        }
        // Low bits that `F32` may lack only count as zero or not, so they fold into the next one.
        // That leaves from 10 to 24 bits.
        let size = build.unary(Op::Abs, near);
        let mask = (24..ty.bits()).step_by(14).fold(Value::zero(ty), |mask, bits| {
            let is_less = build.test(Op::Lt, size, Value::float(Type::F32, f64::from(bits).exp2()));
            build.select(is_less, mask, Value::int(ty, (1 << (bits - 10)) - 1))
        });
        let (low, kept) = (build.binary(Op::And, value, mask), build.unary(Op::Not, mask));
        let carry = build.binary(Op::Add, low, mask);
        let sticky = build.binary(Op::Or, value, carry);
        let odd = build.binary(Op::And, sticky, kept);
        build.cast(odd, Type::F32)
    }

    /// Rounds a float that was computed for a 16-bit type; leaves any other as it is.
    pub(super) fn round_to(&mut self, value: Value, dtype: Dtype) -> Value {
        let bits = self.encode(value, dtype);
        self.decode(bits, dtype)
    }

    /// What memory holds for one part of a number.
    pub(super) fn encode(&mut self, value: Value, dtype: Dtype) -> Value {
        match dtype {
            Dtype::F16 => self.build.emit(Op::ToHalf, &[value], Type::U16),
            Dtype::BF16 => self.encode_bfloat(value),
            _ => value,
        }
    }

    pub(super) fn decode(&mut self, stored: Value, dtype: Dtype) -> Value {
        match dtype {
            Dtype::F16 => self.build.emit(Op::FromHalf, &[stored], Type::F32),
            Dtype::BF16 => {
                let word = self.build.cast(stored, Type::U32);
                let bits = self.build.with(Op::Shl, word, 16);
                self.build.reinterpret(bits, Type::F32)
            }
            _ => stored,
        }
    }

    fn encode_bfloat(&mut self, value: Value) -> Value {
        let build = &mut self.build;
        let mut single = build.cast(value, Type::F32);
        if value.ty() == Type::F64 {
            // Truncate and set the last bit if anything was lost, so as to round only once.
            let back = build.cast(single, Type::F64);
            let (size, rounded_size) = (build.unary(Op::Abs, value), build.unary(Op::Abs, back));
            let (grew, lost) =
                (build.test(Op::Lt, size, rounded_size), build.test(Op::Ne, value, back));
            let (grew, lost) = (build.cast(grew, Type::U32), build.cast(lost, Type::U32));
            let bits = build.reinterpret(single, Type::U32);
            let truncated = build.binary(Op::Sub, bits, grew);
            let odd = build.binary(Op::Or, truncated, lost);
            single = build.reinterpret(odd, Type::F32);
        }
        let round = Op::Native(Native::Pair(Half::BF16));
        let word = build.emit(round, &[single, Value::zero(Type::F32)], Type::U32);
        build.cast(word, Type::U16)
    }

    fn is_nonzero(&mut self, value: Value) -> Value {
        let wide = match value.ty() {
            Type::Bool => return value,
            ty if ty.is_integer() && ty != Type::U64 => self.build.cast(value, Type::I64),
            _ => value,
        };
        self.build.test(Op::Ne, wide, Value::zero(wide.ty()))
    }

    /// Python's `bool(val)`.
    pub(super) fn truth(&mut self, val: &Val) -> Result<Value> {
        Ok(match val {
            Val::Num(num) => {
                let real = self.is_nonzero(num.value);
                let imag = num.imag.map_or(Value::FALSE, |imag| self.is_nonzero(imag));
                self.build.binary(Op::Or, real, imag)
            }
            _ if let Some((_, items)) = val.as_sequence() => Value::bool(!items.is_empty()),
            Val::Compound(Aggregate::Member(class), value) => {
                self.member_truth(*class, &value[0])?
            }
            Val::Compound(Aggregate::Optional, parts) => {
                let holds = self.truth(&parts[1])?;
                self.build.binary(Op::And, val.presence().0, holds)
            }
            Val::Static(Static(Object::None)) => Value::FALSE,
            Val::Static(Static(Object::Str(text))) => Value::bool(!text.is_empty()),
            Val::Static(Static(Object::Function(_) | Object::Type(_))) => Value::TRUE,
            _ if val.is_instance() => self.instance_truth(val)?,
            _ if val.is_vector() => {
                let error = self.error(format!("{val} is neither true nor false"));
                return Err(error.help("use its `.any()` or `.all()`").into());
            }
            Val::Array(view) if !view.axes.is_empty() => {
                let error = self.error(format!("{val} is neither true nor false"));
                return Err(error.help("test one element, or its `len()`").into());
            }
            _ => return Err(self.unusable(val, "is neither true nor false")),
        })
    }

    pub(super) fn number(&self, val: &Val) -> Result<Num> {
        match val {
            Val::Num(num) => Ok(*num),
            _ if val.is_array_like() => {
                let error = self.error(format!("expected a number, but this is {val}"));
                Err(error.help("index it to get one element").into())
            }
            Val::Static(Static(Object::External(path))) => Err(self.unknown_external(path).into()),
            Val::Compound(Aggregate::Member(_), _) => Err(self
                .error(format!("expected a number, but this is {val}"))
                .help(USE_VALUE)
                .into()),
            _ if val.is_none() => {
                let error = self.error("expected a number, but this is `None`");
                Err(error.help("if it is a helper's result, the helper needs a `return`").into())
            }
            _ => self.fail(format!("expected a number, but this is {val}")),
        }
    }

    pub(super) fn real(&self, val: &Val) -> Result<Num> {
        match self.number(val)? {
            num if num.dtype().is_complex() => {
                let error = self.error(format!("expected a real number, but this is {val}"));
                Err(error.help("`cmath` has the functions of complex numbers").into())
            }
            num => Ok(num),
        }
    }

    pub(super) fn integer(&self, val: &Val) -> Result<Num> {
        match self.number(val)? {
            num if num.dtype().is_integral() => Ok(num),
            _ => {
                let error = self.error(format!("expected an integer, but this is {val}"));
                Err(self.not_an_integer(error, val).into())
            }
        }
    }

    /// An integer operand as the IR type `ty`, wrapped if need be.
    pub(super) fn integer_as(&mut self, val: &Val, ty: Type) -> Result<Value> {
        let num = self.integer(val)?;
        Ok(self.build.cast(num.value, ty))
    }

    /// A build-time object as a kernel sees it.
    pub(super) fn import_object(&mut self, object: Object) -> Result<Val> {
        Ok(match object {
            Object::Bool(value) => Value::bool(value).into(),
            Object::Int(value) => self.python_int(value)?.into(),
            Object::Float(value) => Num::python_float(value).into(),
            Object::Complex(real, imag) => {
                let [real, imag] = [real, imag].map(|part| Value::float(Type::F64, part));
                Num::complex(NumberType::PYTHON_FLOAT.complex(), real, imag).into()
            }
            Object::Typed(dtype, value) => {
                let plain = self.import_object(Object::clone(&value))?;
                self.coerce(&plain, dtype)?.into()
            }
            Object::Tuple(items) => self.import_items(Aggregate::Tuple, &items)?,
            Object::List(items) => self.import_items(Aggregate::List, &items.borrow())?,
            Object::NamedTuple(names, items) => {
                self.import_items(self.named_form(&names), &items)?
            }
            Object::Table(table) => self.import_table(&table)?,
            Object::External(path) => self.external(path),
            Object::Member(member) => self.import_member(&member)?,
            Object::Opaque(_) if let Some(element) = self.evaluator.element(&object) => {
                Val::object(Object::Type(element))
            }
            Object::Opaque(_) => self.import_opaque(&object)?,
            _ => Val::object(object),
        })
    }

    fn import_items(&mut self, form: Aggregate, items: &[Object]) -> Result<Val> {
        self.spend(items.len())?;
        let items = items.iter().map(|item| self.import_object(item.clone()));
        Ok(Val::Compound(form, items.collect::<Result<_>>()?))
    }

    fn python_int(&self, value: i128) -> Result<Value> {
        let holds = |ty: &Type| (ty.bounds().0..=ty.bounds().1).contains(&value);
        match [Type::I64, Type::U64].into_iter().find(holds) {
            Some(ty) => Ok(Value::int(ty, value)),
            None => self.fail(format!("the integer {value} does not fit in 64 bits")),
        }
    }
}

impl Val {
    /// The build-time object, if no part of the value is left to run time.
    pub(super) fn to_object(&self) -> Option<Object> {
        Some(match self {
            Self::Num(num) => {
                let plain = match (num.value.as_const()?, num.imag) {
                    (real, Some(imag)) => Object::Complex(real.float(), imag.as_const()?.float()),
                    (value, None) if value.ty == Type::Bool => Object::Bool(value.bits != 0),
                    (value, None) if value.ty.is_float() => Object::Float(value.float()),
                    (value, None) => Object::Int(value.int()),
                };
                match num.dtype() {
                    Dtype::Bool | Dtype::I64 | Dtype::F64 | Dtype::C128 => plain,
                    dtype => Object::Typed(dtype, Rc::new(plain)),
                }
            }
            Self::Static(Static(object)) => object.clone(),
            _ => {
                let items = self.as_tuple()?.iter().map(Self::to_object);
                Object::Tuple(items.collect::<Option<Rc<_>>>()?)
            }
        })
    }
}
