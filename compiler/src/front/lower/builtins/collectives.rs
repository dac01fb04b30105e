//! Reductions and scans over a warp or a block, which are written in the library.

use super::{Builtin, Call};
use crate::front::consteval::Object;
use crate::front::lower::value::{Num, Val};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Type, Value};
use crate::request::Promotion;

/// The rows of one module. Its functions pass `$whole_block` on to the library.
macro_rules! collectives {
    ($module:literal, $whole_block:expr) => {
        &[
            Builtin(concat!($module, ".sum"), "value dtype?", |this, call| {
                this.collective("reduce", call, &[Val::NONE, call.args[1].clone()], $whole_block)
            }),
            Builtin(concat!($module, ".min .max"), "value", |this, call| {
                let op = Val::object(Object::External(format!("builtins.{}", call.name).into()));
                this.collective("reduce", call, &[op, Val::NONE], $whole_block)
            }),
            Builtin(concat!($module, ".reduce"), "value op dtype?", |this, call| {
                this.collective(call.name, call, &call.args[1..], $whole_block)
            }),
            Builtin(concat!($module, ".inclusive_scan"), "value op? dtype?", |this, call| {
                this.collective(call.name, call, &call.args[1..], $whole_block)
            }),
            Builtin(
                concat!($module, ".exclusive_scan"),
                "value initial op? dtype?",
                |this, call| {
                    this.argument(call, 1, Lowerer::numbers)?;
                    this.collective(call.name, call, &call.args[1..], $whole_block)
                },
            ),
        ]
    };
}

pub(super) const OF_WARPS: &[Builtin] = collectives!("cuda.warp", Value::FALSE);
pub(super) const OF_BLOCKS: &[Builtin] = collectives!("cuda.block", Value::TRUE);

/// What the library needs to keep any value in shared memory, and to call a user's operator.
pub(super) const SUPPORT: &[Builtin] = &[
    Builtin("intrinsics.as_promoted", "value", |this, call| {
        let value = this.numbers(&call.args[0])?;
        Ok(if this.frames[0].mode.promotion == Promotion::Numba { firm(&value) } else { value })
    }),
    Builtin("intrinsics.to_words", "value", |this, call| {
        // For gradients floats must stay floats, and an `F64` holds any word.
        let (mut words, ty) =
            (Vec::new(), if this.is_for_gradients() { Type::F64 } else { Type::U32 });
        this.map_words(&call.args[0], |build, word| {
            words.push(build.cast(word, ty));
            word
        });
        Ok(Val::tuple(words))
    }),
    Builtin("intrinsics.from_words", "like words", |this, call| {
        let mut words = call.args[1].leaves().into_iter();
        Ok(this.map_words(&call.args[0], |build, like| {
            words.next().map_or(like, |word| build.cast(word, like.ty()))
        }))
    }),
];

/// Numba's rules can widen a float unasked, which the library's weak ones must not undo.
fn firm(val: &Val) -> Val {
    val.map_numbers(&|num| Num { kind: num.dtype().into(), ..num })
}

impl Lowerer {
    /// `rest` follows the call's value, and ends with the operator and the type.
    fn collective(
        &mut self,
        function: &str,
        call: &Call,
        rest: &[Val],
        whole_block: Value,
    ) -> Result<Val> {
        let value = self.argument(call, 0, Self::numbers)?;
        let (op, dtype) = (&rest[rest.len() - 2], &rest[rest.len() - 1]);
        let lacks_op = op.is_none() && !value.is_vector() || matches!(call.name, "min" | "max");
        if value.as_tuple().is_some() && lacks_op {
            let error = self.error(format!("`{}` can't combine tuples by itself", call.name));
            return Err(error.help("give `reduce` or a scan an `op` that takes two tuples").into());
        }
        if !dtype.is_none() {
            self.number_type(dtype)?;
        }
        let value = if matches!(call.name, "min" | "max") { value } else { value.widened() };
        if let Val::Num(num) = value
            && self.is_for_gradients()
            && call.name == "sum"
            && num.value.as_var().is_some_and(|var| var.ty.is_float() && num.imag.is_none())
            && (dtype.is_none() || self.number_type(dtype)? == num.dtype())
        {
            return self.linear_sum(num, whole_block);
        }
        let args = [&[value], rest, &[whole_block.into()]].concat();
        self.call_library("collectives", function, args)
    }
}
