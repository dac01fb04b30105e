//! What a kernel can say about its own derivative.

use super::Builtin;
use crate::front::lower::Lowerer;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("cuda.stop_gradient", "x", |this, call| {
        let value = this.argument(call, 0, Lowerer::numbers)?;
        Ok(this.detached(&value))
    }),
    Builtin("cuda.with_derivative", "*", |this, call| {
        let [function, derivative, args @ ..] = &call.args[..] else {
            return this
                .fail("`with_derivative` needs a function, its derivative and their arguments");
        };
        this.with_derivative(derivative, args, |this, args| {
            this.call(function, this.plain_args(args.to_vec()), true)
        })
    }),
];
