//! Functions of single numbers, applied to each number of a vector or of an array.

use super::{Builtin, Call};
use crate::front::lower::arguments::Args;
use crate::front::lower::value::{Val, View};
use crate::front::lower::vectors::{Dense, indices};
use crate::front::lower::{Lowerer, Result};
use crate::ir::Op;
use crate::request::Element;

impl Builtin {
    /// How many operands it has, if it is one of NumPy's universal functions.
    fn ufunc_operands(&self, module: &str) -> Option<usize> {
        (module == "numpy" && matches!(self.1, "x" | "x1 x2")).then(|| self.1.split(' ').count())
    }

    fn is_elementwise(&self, module: &str, name: &str) -> bool {
        self.ufunc_operands(module).is_some()
            || matches!(module, "math" | "cmath" | "cuda.libdevice")
            || matches!(name, "abs" | "isclose" | "clip" | "where" | "round" | "around")
    }
}

fn arrays_among(operands: &mut [Val]) -> impl Iterator<Item = &mut View> {
    operands.iter_mut().filter_map(|operand| match operand {
        Val::Array(view) => Some(std::rc::Rc::make_mut(view)),
        _ => None,
    })
}

impl Lowerer {
    /// Calls a builtin of `module`, for each number if it is given vectors.
    pub(super) fn apply(
        &mut self,
        builtin: &Builtin,
        module: &str,
        name: &str,
        mut args: Args,
    ) -> Result<Val> {
        let out = builtin.ufunc_operands(module).and_then(|count| {
            let keyword = args.keywords.iter().position(|(name, ..)| &**name == "out");
            match keyword {
                Some(at) => Some(args.keywords.remove(at).1),
                None if args.positional.len() == count + 1 => args.positional.pop().map(|it| it.0),
                None => None,
            }
        });
        let call = self.bind_builtin(builtin, name, args)?;
        let given = Vec::from_iter(call.args.iter().filter(|arg| !arg.is_none()).cloned());
        let on_numbers = |this: &mut Self, numbers: Vec<Val>| {
            let mut numbers = numbers.into_iter();
            let next = |arg: &Val| if arg.is_none() { None } else { numbers.next() };
            let args = call.args.iter().map(next).map(|it| it.unwrap_or(Val::NONE)).collect();
            (builtin.2)(this, &Call { name, args, spans: call.spans.clone() })
        };
        match out.filter(|out| !out.is_none()) {
            Some(Val::Array(out)) if !out.axes.is_empty() => {
                let out = self.components(&out);
                let (mut to, mut operands) = self.stretched_operands(&given, &out)?;
                let overlaps =
                    arrays_among(&mut operands).any(|it| it.may_overlap(&to) && *it != to);
                if overlaps && to.vector_shape().is_some() {
                    let results = self.elementwise(&operands, &on_numbers)?;
                    return self.store(&to, &results).map(|()| out.into());
                }
                if overlaps {
                    self.order_copy(&mut to, &mut Vec::from_iter(arrays_among(&mut operands)))?;
                }
                self.fill_with(&to, &operands, &on_numbers)?;
                Ok(out.into())
            }
            Some(out) => self.fail(format!("the output of `{name}` must be an array, not {out}")),
            None if builtin.is_elementwise(module, name)
                && given.iter().any(Val::is_array_like) =>
            {
                self.elementwise(&given, &on_numbers)
            }
            None if module == "cuda.atomic" && builtin.1 == "ary idx val" => {
                self.atomics(builtin, &call)
            }
            None => (builtin.2)(self, &call),
        }
    }

    /// `out` and the operands, with each array among them broadcast to its shape.
    fn stretched_operands(&mut self, given: &[Val], out: &View) -> Result<(View, Vec<Val>)> {
        let mut out = out.clone();
        let operands = given.iter().map(|operand| match operand {
            Val::Array(view) if !view.axes.is_empty() => {
                self.stretched(view, &mut out).map(Val::from)
            }
            _ => self.number(operand).map(Val::from),
        });
        let mut operands = operands.collect::<Result<Vec<_>>>()?;
        for view in arrays_among(&mut operands) {
            // Each may be read only if all fit, since a later one may have set the shape.
            view.valid = self.build.binary(Op::And, view.valid, out.valid);
            view.axes.iter_mut().zip(&out.axes).for_each(|(own, dim)| own.extent = dim.extent);
        }
        Ok((out, operands))
    }

    /// Stores `function` of the operands' elements in each element of `out`, in C order.
    fn fill_with(
        &mut self,
        out: &View,
        operands: &[Val],
        function: &dyn Fn(&mut Self, Vec<Val>) -> Result<Val>,
    ) -> Result<()> {
        let Some(dim) = out.axes.first() else {
            let result = function(self, operands.to_vec())?;
            return self.store(out, &result);
        };
        self.for_each(dim.extent, &|this, at| {
            let item = |operand: &Val| match operand {
                Val::Array(_) => this.item_at(operand, at),
                _ => Ok(operand.clone()),
            };
            let operands = operands.iter().map(item).collect::<Result<Vec<_>>>()?;
            let part = this.step_into(out, at);
            this.fill_with(&part, &operands, function)
        });
        Ok(())
    }

    /// An atomic update, which for a vector is one for each of its numbers.
    fn atomics(&mut self, builtin: &Builtin, call: &Call) -> Result<Val> {
        let (Val::Array(array), value) = (&call.args[0], &call.args[2]) else {
            return (builtin.2)(self, call);
        };
        if !matches!(array.element, Element::Vector(_)) && !value.is_array_like() {
            return (builtin.2)(self, call);
        }
        let target = self.index(array, &call.args[1], call.spans[0])?;
        let target = match value.vector_type() {
            Some((shape, _)) => self.sized_like(&target, &shape),
            None => self.components(&target),
        };
        let Some(shape) = target.vector_shape() else {
            let (name, target) = (call.name, Val::from(target));
            return self
                .fail(format!("`{name}` updates a number or a vector, but this is {target}"));
        };
        let operands = self.argument(call, 2, |this, value| this.broadcast_to(value, &shape))?;
        let items = indices(&shape).zip(operands.items).map(|(index, operand)| {
            let args = vec![
                self.element_at(&target, &index).into(),
                Val::tuple::<Val>([]),
                operand.into(),
            ];
            let old = (builtin.2)(self, &Call { args, spans: call.spans.clone(), ..*call })?;
            self.number(&old)
        });
        let items = items.collect::<Result<_>>()?;
        Ok(Dense { shape, items }.value())
    }
}
