//! What a kernel can say about its own derivative.

use super::Builtin;
use crate::front::lower::value::Val;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("cuda.stop_gradient", "x", |this, call| {
        let value = this.argument(call, 0, |this, val| match val {
            Val::Array(_) => this.copied(val),
            _ => this.numbers(val),
        })?;
        Ok(this.detached(&value))
    }),
    Builtin("cuda.with_derivative", "*", |this, call| {
        let [function, derivative, args @ ..] = &call.args[..] else {
            return this
                .fail("`with_derivative` needs a function, its derivative and their arguments");
        };
        this.with_derivative(derivative, args, args, |this, args| {
            this.call(function, this.plain_args(args.to_vec()), true)
        })
    }),
];
