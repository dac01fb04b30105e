//! Loops. Each variable that one carries keeps its type and shape.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::arithmetic::promoted_integer;
use super::stmt::Flow;
use super::value::{Tensor, Val};
use super::{Result, Translator, memory};
use crate::diagnostic::Diagnostic;
use crate::front::consteval::Object;
use crate::front::syntax::ast::{Expr, ExprKind, Name, Stmt};
use crate::front::syntax::bound_names;
use crate::ir::{self, ArrayId, Type};
use crate::request::Dtype;
use crate::tile::ir::{self as tile, Control, Loop, Op, Region, Tile};

/// The parts of variables that change, each by its name and its place in the tuples there, with the
/// arguments that it may point into.
type Carried = BTreeMap<(Name, Vec<usize>), Rc<[ArrayId]>>;

fn part<'v>(val: &'v Val, path: &[usize]) -> Option<&'v Val> {
    path.iter().try_fold(val, |val, &at| val.parts()?.get(at))
}

fn replace(val: &mut Val, path: &[usize], new: Val) {
    let Some((&at, rest)) = path.split_first() else { return *val = new };
    let mut parts = val.parts().unwrap_or_default().to_vec();
    replace(&mut parts[at], rest, new);
    *val = val.with_parts(parts.into());
}

/// Adds the places at which two values differ.
fn differences(old: &Val, new: &Val, path: &mut Vec<usize>, found: &mut Vec<Vec<usize>>) {
    match old.paired_with(new) {
        Some((old, new)) => {
            for (at, (old, new)) in old.iter().zip(new).enumerate() {
                path.push(at);
                differences(old, new, path, found);
                path.pop();
            }
        }
        None => found.extend((!old.is_same(new)).then(|| path.clone())),
    }
}

impl Translator<'_> {
    pub(super) fn for_loop(&mut self, target: &Expr, iter: &Expr, body: &[Stmt]) -> Result<Flow> {
        let (callee, args) = match &iter.kind {
            ExprKind::Call { callee, args, keywords } => {
                (self.expr(callee)?, self.at(iter.span, |this| this.arguments(args, keywords))?)
            }
            _ => return self.expr(iter).and_then(|val| self.unroll(target, &val, body)),
        };
        let name = if let Val::Const(Object::External(path)) = &callee {
            super::call::shown(path)
        } else {
            String::new()
        };
        if !matches!(&*name, "range" | "tl.range" | "tl.static_range") {
            return self.call(&callee, args).and_then(|val| self.unroll(target, &val, body));
        }
        let keyword = |name: &str| {
            args.keywords.iter().find(|it| &*it.0 == name && !it.1.is_none()).map(|it| it.1.clone())
        };
        let [first, second, step] = [(0, "arg1"), (1, "arg2"), (2, "step")]
            .map(|(at, name)| args.positional.get(at).cloned().or_else(|| keyword(name)));
        let bounds = match (first, second) {
            (Some(start), Some(stop)) => [start, stop, step.unwrap_or(Val::int(1))],
            (Some(stop), None) => [Val::int(0), stop, step.unwrap_or(Val::int(1))],
            _ => return self.fail(format!("`{name}` needs an argument")),
        };
        if name == "tl.static_range" {
            let bounds = bounds.iter().map(|it| {
                self.at(iter.span, |this| this.integer(it, "each argument of `static_range`"))
                    .map(Val::int)
            });
            let args = super::call::Args::of(bounds.collect::<Result<_>>()?);
            return self
                .call_at_build_time(&Object::External("builtins.range".into()), args)
                .and_then(|val| self.unroll(target, &val, body));
        }
        let stages = keyword("num_stages")
            .map(|it| self.integer(&it, "`num_stages`"))
            .transpose()?
            .map(|it| it.clamp(1, 16) as u32);
        let (count, start, step) = self.at(iter.span, |this| this.trip_count(&bounds))?;
        self.repeat(body, Some(target), |this, region| {
            let index = this.program.like(count);
            this.inside(region, |this| {
                let steps = this.convert(index, step.ty);
                let distance = this.binary_op(ir::Op::Mul, steps, step);
                let value = this.binary_op(ir::Op::Add, start.tile, distance);
                this.assign(target, start.with(value).into())
            })?;
            Ok(Control::Counted { index, count, stages })
        })?;
        Ok(Flow::Next)
    }

    fn unroll(&mut self, target: &Expr, items: &Val, body: &[Stmt]) -> Result<Flow> {
        for item in self.unpacked(items)? {
            self.assign(target, item)?;
            if let flow @ Flow::Returned(_) = self.statements(body, None)? {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// The count of iterations, the first index and the step. Only a constant step can go down.
    fn trip_count(&mut self, bounds: &[Val; 3]) -> Result<(Tile, Tensor, Tile)> {
        let goes_down = bounds[2].is_number() && self.integer(&bounds[2], "the step")? < 0;
        let tensors = bounds.iter().map(|it| self.numbers(it)).collect::<Result<Vec<_>>>()?;
        if let Some(odd) =
            tensors.iter().find(|it| !it.dtype.is_integral() || it.shape.iter().any(|&it| it > 1))
        {
            return Err(self.blaming(
                self.error(format!(
                    "a loop's bounds and step must be integer scalars, but one is {}",
                    odd.type_name()
                )),
                odd,
            ));
        }
        let dtype = tensors.iter().map(|it| it.dtype).fold(Dtype::I32, promoted_integer);
        let [start, stop, step] =
            [0, 1, 2].map(|at| self.cast(&tensors[at], dtype).map(|it| it.tile));
        let (start, stop, step, ty) = (start?, stop?, step?, dtype.storage());
        let (low, high, pace) = if goes_down {
            (stop, start, self.scalar(ir::Op::Neg, &[step], ty))
        } else {
            (start, stop, step)
        };
        let (is_open, stands) = (
            self.scalar(ir::Op::Lt, &[low, high], Type::Bool),
            self.with_int(ir::Op::Le, pace, 0, Type::Bool),
        );
        let distance = self.binary_op(ir::Op::Sub, high, low);
        let [distance, pace] = [distance, pace].map(|it| self.convert(it, ty.unsigned()));
        let before_last = self.with_int(ir::Op::Sub, distance, 1, distance.ty);
        let steps = self.each(Op::Quotient, &[before_last, pace], distance.ty);
        let (count, none) = (
            self.with_int(ir::Op::Add, steps, 1, steps.ty),
            self.constant(ir::Value::zero(steps.ty)),
        );
        let count = self.scalar(ir::Op::Select, &[is_open, count, none], none.ty);
        Ok((
            self.scalar(ir::Op::Select, &[stands, none, count], none.ty),
            Tensor::number(start, &[], dtype),
            step,
        ))
    }

    pub(super) fn while_loop(&mut self, test: &Expr, body: &[Stmt]) -> Result<()> {
        self.repeat(body, None, |this, _| {
            let mut region = Region::default();
            let holds = this.inside(&mut region, |this| {
                Ok(this
                    .condition(test)?
                    .map_or_else(|tile| tile, |known| this.constant(ir::Value::bool(known))))
            })?;
            region.yields.push(holds);
            Ok(Control::While(region))
        })
    }

    /// Translates the loop until it is known what it carries. `begin` starts an iteration.
    fn repeat(
        &mut self,
        body: &[Stmt],
        target: Option<&Expr>,
        begin: impl Fn(&mut Self, &mut Region) -> Result<Control>,
    ) -> Result<()> {
        let (span, mut before) = (self.span, self.frame().variables.clone());
        let unusable = |why: &str| Val::Unusable(Rc::new(Diagnostic::at(span, why)));
        if let Some(Expr { kind: ExprKind::Name(name), .. }) = target {
            before.insert(name.clone(), unusable("it is the index of this loop, and ends with it"));
        }
        let guess = |name: Name| match before.get(&name)? {
            Val::Tensor(tensor) => Some(((name, Vec::new()), memory::union(tensor, tensor))),
            _ => None,
        };
        let (mut carried, mut is_first): (Carried, _) =
            (bound_names(body).into_iter().filter_map(guess).collect(), true);
        loop {
            let (mark, mut top) = (self.out.len(), before.clone());
            let (mut init, mut params) = (Vec::new(), Vec::new());
            for ((name, path), arrays) in &carried {
                let first = self.tensor(part(&before[name], path).expect("it was found there"))?;
                let first = self.among(&first, arrays);
                init.push(self.full(&first));
                params.push(first.with(self.new_tile(first.tile.ty, &first.shape)));
                replace(
                    top.get_mut(name).expect("it is a variable"),
                    path,
                    params[params.len() - 1].clone().into(),
                );
            }
            self.frame_mut().variables = top.clone();
            let mut region = Region::default();
            let control = begin(self, &mut region)?;
            if let Flow::Returned(_) =
                self.inside(&mut region, |this| this.statements(body, None))?
            {
                return Err(self.unsupported("a `return` that every iteration of a loop comes to"));
            }
            let after = std::mem::take(&mut self.frame_mut().variables);
            let mut changed = if is_first { Carried::new() } else { carried.clone() };
            for (name, old) in top.iter().filter(|(_, val)| !matches!(val, Val::Unusable(_))) {
                let mut paths = Vec::new();
                differences(old, &after[name], &mut Vec::new(), &mut paths);
                for path in paths {
                    let [old, new] = [old, &after[name]]
                        .map(|val| part(val, &path).expect("it was found there"));
                    let [old, new] = self.inside(&mut Region::default(), |this| {
                        this.of_one_type(name, [old, new])
                    })?;
                    changed.insert((name.clone(), path), memory::union(&old, &new));
                }
            }
            is_first = false;
            if std::mem::replace(&mut carried, changed) != carried {
                self.out.truncate(mark);
                continue;
            }
            let results = Vec::from_iter(params.iter().map(|param| self.program.like(param.tile)));
            for (((name, path), arrays), (param, &result)) in
                carried.iter().zip(params.iter().zip(&results))
            {
                let next = self.inside(&mut region, |this| {
                    let next =
                        this.tensor(part(&after[name], path).expect("it has the same form"))?;
                    let next = this.among(&next, arrays);
                    Ok(this.full(&next))
                })?;
                region.yields.push(next);
                replace(
                    top.get_mut(name).expect("it is a variable"),
                    path,
                    param.with(result).into(),
                );
            }
            for name in after.into_keys() {
                top.entry(name).or_insert_with(|| {
                    unusable("it is first assigned in this loop, and ends with it")
                });
            }
            self.frame_mut().variables = top;
            let params = params.into_iter().map(|param| param.tile).collect();
            self.out.push(tile::Stmt::Loop(Box::new(Loop {
                control,
                params,
                init,
                body: region,
                results,
                span,
            })));
            return Ok(());
        }
    }

    fn of_one_type(&mut self, name: &str, [old, new]: [&Val; 2]) -> Result<[Tensor; 2]> {
        if let Val::Unusable(why) = new {
            return Err(self
                .error(format!("this loop can't carry `{name}`"))
                .note(why.span.unwrap_or(self.span), &why.message));
        }
        let error = self.error(format!(
            "the loop-carried variable `{name}` starts as {old}, but the loop makes it {new}"
        ));
        let error = error.help("keep its type and shape, as with `.to(..)` or `tl.zeros`");
        match (self.tensor(old), self.tensor(new)) {
            (Ok(old), Ok(new)) if old.type_name() == new.type_name() => Ok([old, new]),
            (Ok(old), Ok(new)) => {
                Err(self.blaming(error, if new.origin.is_some() { &new } else { &old }))
            }
            _ => Err(error),
        }
    }
}
