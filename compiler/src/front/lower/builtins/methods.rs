//! Methods of numbers and arrays.

use super::{Builtin, Call};
use crate::front::lower::arguments::Args;
use crate::front::lower::value::{Dim, Val, View};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Op, Value};

const METHODS: &[Builtin] = &[
    Builtin("number.conjugate", "self", |this, call| this.conjugate(&call.args[0])),
    Builtin("number.bit_count", "self", |this, call| {
        let size = this.abs(&this.integer(&call.args[0])?.into())?;
        Ok(this.bit_function("popc", this.integer(&size)?.value).into())
    }),
    Builtin("number.view array.view", "self dtype", |this, call| {
        let dtype = this.number_type(&call.args[1])?;
        match &call.args[0] {
            Val::Array(view) => this.view_as(view, dtype),
            number => this.bit_cast(this.number(number)?, dtype),
        }
    }),
    Builtin(
        "array.sum .prod .min .max .argmin .argmax .mean .var .std .any .all",
        "self",
        |this, call| this.reduce_array(call.name, &call.args[0]),
    ),
    Builtin("array.fill", "self value", |this, call| {
        let value = if call.args[1].is_vector() {
            call.args[1].clone()
        } else {
            this.number(&call.args[1])?.into()
        };
        this.store(&this.array_operand(&call.args[0])?, &value).map(|()| Val::NONE)
    }),
    Builtin("array.copy vector.copy record.copy", "self", |this, call| this.copied(&call.args[0])),
    Builtin("array.astype vector.astype", "self dtype", |this, call| {
        let (all, dtype) = (this.dense(&call.args[0])?, this.number_type(&call.args[1])?);
        Ok(this.as_type(all, dtype)?.value())
    }),
    Builtin("vector.conj .conjugate", "self", |this, call| {
        this.elementwise(&call.args, &|this, it| this.conjugate(&it[0]))
    }),
    Builtin("array.reshape", "*", Lowerer::reshape),
];

/// The methods that `owner` has, by name. An array that can stand for a vector has a vector's too.
fn methods_of(owner: &Val) -> impl Iterator<Item = (&'static str, &'static Builtin)> + use<> {
    let classes: &[&str] = match owner {
        Val::Num(_) => &["number"],
        _ if owner.is_record() => &["record"],
        Val::Array(view) if view.vector_shape().is_some() => &["array", "vector"],
        Val::Array(_) => &["array"],
        _ if owner.is_vector() => &["vector"],
        _ => &[],
    };
    classes.iter().flat_map(|class| {
        let paths = |it: &'static Builtin| it.paths().map(move |path| (path, it));
        let all = METHODS.iter().chain(super::builtins()).flat_map(paths);
        all.filter(move |(path, _)| path.0 == *class).map(|(path, method)| (path.1, method))
    })
}

/// The names of the methods that `owner` has.
pub(in crate::front::lower) fn methods(owner: &Val) -> impl Iterator<Item = &'static str> + use<> {
    methods_of(owner).map(|(name, _)| name)
}

impl Lowerer {
    pub(in crate::front::lower) fn call_method(
        &mut self,
        receiver: &Val,
        name: &str,
        mut args: Args,
    ) -> Result<Val> {
        args.positional.insert(0, (receiver.clone(), self.build.span));
        let named = methods_of(receiver).filter(|method| method.0 == name);
        match named.min_by_key(|method| !method.1.is_given_axis(&args)) {
            Some((_, method)) => self.apply(method, "", name, args),
            None => self.fail(format!("{receiver} has no method `{name}`")),
        }
    }

    fn array_operand(&self, val: &Val) -> Result<View> {
        match val {
            Val::Array(view) => Ok(View::clone(view)),
            _ => self.fail(format!("expected an array, but this is {val}")),
        }
    }

    pub(super) fn is_table(&self, view: &View) -> bool {
        view.roots.iter().all(|&root| self.interface.array(root).is_table())
    }

    /// Reshapes an array whose elements are in C order without gaps, which is checked.
    fn reshape(&mut self, call: &Call) -> Result<Val> {
        let mut view = self.array_operand(&call.args[0])?;
        let shape = call.args[1..].iter().flat_map(Val::as_list);
        let extents = shape
            .map(|extent| self.integer_as(extent, crate::ir::Type::I64))
            .collect::<Result<Vec<_>>>()?;
        let (build, unit) = (&mut self.build, Value::i64(view.element.units() as i64));
        let (mut ok, mut left) = (Value::TRUE, Value::i64(1));
        for dim in view.axes.iter().rev() {
            let dense_stride = build.binary(Op::Mul, left, unit);
            let (dense, single) = (
                build.test(Op::Eq, dim.stride, dense_stride),
                build.test(Op::Le, dim.extent, Value::i64(1)),
            );
            let fine = build.binary(Op::Or, dense, single);
            (ok, left) = (build.binary(Op::And, ok, fine), build.binary(Op::Mul, left, dim.extent));
        }
        let inferred = extents.iter().position(|&extent| extent == Value::i64(-1));
        let times = |size: i64, extent: &Value| {
            size.checked_mul(extent.as_int().filter(|&extent| extent > 0)? as i64)
        };
        let constant_size = extents.iter().try_fold(1, times).map(Value::i64);
        // Dividing the size by each extent, rather than multiplying them, can't overflow.
        let divides = |(at, _): &(usize, _)| constant_size.is_none() && Some(*at) != inferred;
        for (_, &extent) in extents.iter().enumerate().filter(divides) {
            let (positive, rest) =
                (build.test(Op::Lt, Value::i64(0), extent), build.binary(Op::Rem, left, extent));
            let divides = build.test(Op::Eq, rest, Value::i64(0));
            let fine = build.binary(Op::And, positive, divides);
            (ok, left) = (build.binary(Op::And, ok, fine), build.binary(Op::Div, left, extent));
        }
        if inferred.is_none() {
            let used_up = build.test(Op::Eq, left, constant_size.unwrap_or(Value::i64(1)));
            ok = build.binary(Op::And, ok, used_up);
        }
        let mut stride = unit;
        view.axes.clear();
        for (at, &given) in extents.iter().enumerate().rev() {
            let given = if Some(at) == inferred { left } else { given };
            // A constant shape stays one, as for a tile in dynamic shared memory.
            let extent = if constant_size.is_some() {
                given
            } else {
                build.select(ok, given, Value::i64(0))
            };
            view.axes.insert(0, Dim { extent, stride });
            stride = build.binary(Op::Mul, stride, extent);
        }
        view.valid = build.binary(Op::And, view.valid, ok);
        let message = "`reshape` needs a contiguous array, not empty, of the same size";
        if ok == Value::FALSE {
            return self.fail(message);
        }
        self.raise_unless(ok, "ValueError", message);
        Ok(view.into())
    }
}
