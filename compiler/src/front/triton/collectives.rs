//! Reductions, scans, products and the other operations that combine a tile's elements.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::builtins::Builtin;
use super::call::Args;
use super::value::{Shape, Tensor, Val, bits_of};
use super::{Result, Translator};
use crate::ir::{self, Factors, Half, Type};
use crate::request::Dtype::{self, *};
use crate::tile::ir::{Combine, Dot, Inst, Op, Stmt, Tile, ones};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("reduce", "input axis combine_fn keep_dims?", |this, _, args| {
        let (inputs, keeps) = (this.of_one_shape(&args[0])?, this.is_true(&args[3])?);
        let whole = &inputs[0].shape;
        let axes = if args[1].is_none() {
            0..whole.len()
        } else {
            this.axis(&args[1], whole.len()).map(|axis| axis..axis + 1)?
        };
        let axis = ones(bits_of(&whole[axes.clone()])) << bits_of(&whole[axes.end..]);
        let kept = whole.iter().enumerate().filter_map(|(at, &extent)| {
            if axes.contains(&at) { keeps.then_some(1) } else { Some(extent) }
        });
        this.combined(&args[0], &inputs, &args[2], axis, &kept.collect(), Op::Reduce)
    }),
    Builtin("associative_scan", "input axis combine_fn reverse?", |this, _, args| {
        let (inputs, is_reversed) = (this.of_one_shape(&args[0])?, this.is_true(&args[3])?);
        let (shape, at) = (&inputs[0].shape, this.axis(&args[1], inputs[0].shape.len())?);
        let axis = (shape[at] - 1) << bits_of(&shape[at + 1..]);
        this.combined(&args[0], &inputs, &args[2], axis, shape, |axis, combine| {
            Op::Scan(axis, is_reversed, combine)
        })
    }),
    Builtin("intrinsics.each_element", "function *args", |this, _, args| {
        let mut inputs =
            args[1].as_list().iter().map(|it| this.tensor(it)).collect::<Result<Vec<_>>>()?;
        this.broadcast_all(&mut inputs)?;
        let (Combine { params, body, .. }, result) = this.trace(&args[0], inputs.iter())?;
        let mut tiles =
            FxHashMap::from_iter(params.into_iter().zip(inputs.iter().map(|it| it.tile)));
        for Inst { results, op, args, .. } in body {
            let args = Vec::from_iter(args.iter().map(|arg| tiles[arg]));
            tiles.insert(results[0], this.each(op, &args, results[0].ty));
        }
        let shape = this.common_shape(&inputs)?;
        let outputs = result.as_list().iter().map(|it| {
            this.tensor(it)
                .map(|it| Tensor { shape: shape.clone(), ..it.with(tiles[&it.tile]) }.into())
        });
        let outputs: Rc<[Val]> = outputs.collect::<Result<_>>()?;
        Ok(if result.parts().is_some() { result.with_parts(outputs) } else { outputs[0].clone() })
    }),
    Builtin(
        "dot",
        "input other acc? input_precision? allow_tf32? max_num_imprecise_acc? out_dtype?",
        |this, _, args| this.dot(args),
    ),
    Builtin("intrinsics.gather", "source numbers", |this, _, args| {
        let (source, numbers) =
            (this.tensor(&args[0])?, this.numbers(&args[1]).and_then(|it| this.cast(&it, I32))?);
        let (operands, shape) = ([source.tile, this.full(&numbers)], numbers.shape);
        let tile = if source.tile.bits == 0 {
            source.tile
        } else {
            this.define(Op::Gather, &operands, source.tile.ty, &shape)
        };
        Ok(Tensor { shape, ..source.with(tile) }.into())
    }),
    Builtin("intrinsics.histogram", "numbers mask bins", |this, _, args| {
        let [numbers, mask] = [(0, I32), (1, Bool)]
            .map(|(at, dtype)| this.numbers(&args[at]).and_then(|it| this.cast(&it, dtype)));
        let ([numbers, mask], shape) = (this.broadcast([numbers?, mask?])?, this.shape(&args[2])?);
        let operands = [this.full(&numbers), mask.tile];
        Ok(Tensor::number(this.define(Op::Histogram, &operands, Type::I32, &shape), &shape, I32)
            .into())
    }),
];

impl Translator<'_> {
    fn of_one_shape(&mut self, given: &Val) -> Result<Vec<Tensor>> {
        let inputs =
            given.as_list().iter().map(|it| self.numbers(it)).collect::<Result<Vec<_>>>()?;
        match inputs.iter().find(|it| it.shape != inputs[0].shape) {
            Some(odd) => self.fail(format!(
                "all inputs must have one shape, but these have {:?} and {:?}",
                inputs[0].shape, odd.shape
            )),
            None if inputs.is_empty() => self.fail("there is nothing to combine"),
            None => Ok(inputs),
        }
    }

    /// What `function` does with scalars like these, and its result.
    fn trace<'t>(
        &mut self,
        function: &Val,
        like: impl Iterator<Item = &'t Tensor>,
    ) -> Result<(Combine, Val)> {
        let params =
            Vec::from_iter(like.map(|it| Tensor {
                shape: Shape::new(),
                ..it.with(self.new_tile(it.tile.ty, &[]))
            }));
        let outer = std::mem::take(&mut self.out);
        let result = self
            .call(function, Args::of(params.iter().cloned().map(Val::from).collect()))
            .and_then(|it| self.decayed(&it));
        let (statements, result, mut body) =
            (std::mem::replace(&mut self.out, outer), result?, Vec::new());
        self.straighten(statements, &mut body)?;
        let results = result
            .as_list()
            .iter()
            .map(|it| self.tensor(it).map(|it| it.tile))
            .collect::<Result<_>>()?;
        Ok((Combine { params: params.iter().map(|it| it.tile).collect(), body, results }, result))
    }

    /// Runs both arms of each branch.
    fn straighten(&self, statements: Vec<Stmt>, body: &mut Vec<Inst>) -> Result<()> {
        for stmt in statements {
            match stmt {
                Stmt::Inst(inst) if inst.op.is_elementwise() => body.push(inst),
                Stmt::If { condition, arms: [then, otherwise], results, span } => {
                    [then.statements, otherwise.statements]
                        .into_iter()
                        .try_for_each(|arm| self.straighten(arm, body))?;
                    for (result, (a, b)) in
                        results.into_iter().zip(then.yields.into_iter().zip(otherwise.yields))
                    {
                        body.push(Inst::new(
                            Some(result),
                            Op::Scalar(ir::Op::Select),
                            &[condition, a, b],
                            span,
                        ));
                    }
                }
                _ => {
                    return Err(self.unsupported(
                        "a function of elements that does more than arithmetic and `if`",
                    ));
                }
            }
        }
        Ok(())
    }

    fn combined(
        &mut self,
        given: &Val,
        inputs: &[Tensor],
        function: &Val,
        axis: u32,
        shape: &Shape,
        op: impl Fn(u32, Rc<Combine>) -> Op,
    ) -> Result<Val> {
        let (combine, result) = self.trace(function, inputs.iter().chain(inputs))?;
        let is_like = |(val, input): (&Val, &Tensor)| matches!(val, Val::Tensor(it) if it.dtype == input.dtype && it.shape.is_empty());
        if result.as_list().len() != inputs.len()
            || !result.as_list().iter().zip(inputs).all(is_like)
        {
            return self.fail(format!(
                "`combine_fn` must return a scalar of each input's type, but it returns {result}"
            ));
        }
        let mut tiles = Vec::from_iter(inputs.iter().map(|it| self.full(it)));
        if axis != 0 {
            let results = Vec::from_iter(tiles.iter().map(|it| self.new_tile(it.ty, shape)));
            self.perform(
                op(axis, Rc::new(combine)),
                &std::mem::replace(&mut tiles, results.clone()),
                &results,
            );
        }
        let mut outputs = inputs
            .iter()
            .zip(tiles)
            .map(|(input, tile)| Val::from(Tensor { shape: shape.clone(), ..input.with(tile) }));
        Ok(if given.parts().is_some() {
            Val::tuple(outputs)
        } else {
            outputs.next().expect("there is an input")
        })
    }

    fn dot(&mut self, args: &[Val]) -> Result<Val> {
        let (mut a, mut b) = (self.numbers(&args[0])?, self.numbers(&args[1])?);
        let ([batch @ .., m, k], [theirs @ .., depth, n]) =
            (&a.shape.clone()[..], &b.shape.clone()[..])
        else {
            return self.fail(format!(
                "`dot` needs two axes or more, but the shapes are {:?} and {:?}",
                a.shape, b.shape
            ));
        };
        if batch != theirs || k != depth {
            return self.fail(format!(
                "shapes {:?} and {:?} are not compatible for `dot`",
                a.shape, b.shape
            ));
        } else if a.dtype.is_float8() && b.dtype.is_float8() {
            (a, b) = (self.cast(&a, F16)?, self.cast(&b, F16)?);
        } else if a.dtype != b.dtype {
            let error = self.error(format!(
                "both operands of `dot` must have one type, but they are {} and {}",
                a.dtype.name(),
                b.dtype.name()
            ));
            return Err(self.blaming(error, if a.dtype == F32 { &a } else { &b }));
        }
        let is_rough = match args[3].as_str().map(|it| it.to_lowercase()).as_deref() {
            Some("tf32") => true,
            Some("ieee" | "tf32x3" | "bf16x3" | "bf16x6") => false,
            Some(other) => {
                return self.fail(format!(
                    "`input_precision` is \"tf32\", \"tf32x3\" or \"ieee\", not \"{other}\""
                ));
            }
            None => args[4].is_none() || self.is_true(&args[4])?,
        };
        let (factors, sums) = match a.dtype {
            F16 => (Some(Factors::Half(Half::F16)), F32),
            BF16 => (Some(Factors::Half(Half::BF16)), F32),
            F32 => (is_rough.then_some(Factors::Tf32), F32),
            I8 => (Some(Factors::I8), I32),
            F64 => (None, F64),
            other => {
                return Err(self
                    .blaming(self.error(format!("`dot` does not support {}", other.name())), &a));
            }
        };
        let wanted: Option<Dtype> = args[6].as_type().map(|it| it.0);
        let (dtype, shape) = (
            wanted.filter(|&it| it == F16 && a.dtype == F16).unwrap_or(sums),
            Shape::from_iter(batch.iter().copied().chain([*m, *n])),
        );
        if wanted == Some(BF16) {
            return Err(self
                .error("`out_dtype` can't be bfloat16")
                .help("cast the result with `.to(tl.bfloat16)`"));
        }
        self.check_shape(&shape)?;
        let first =
            self.numbers(&if args[2].is_none() { false.into() } else { args[2].clone() })?;
        if !args[2].is_none() && (first.shape != shape || first.dtype != dtype) {
            return self.fail(format!(
                "the accumulator must be {}{shape:?}, but it is {}",
                dtype.name(),
                first.type_name()
            ));
        }
        let operands: [Tile; 3] = [self.full(&a), self.full(&b), self.cast(&first, sums)?.tile];
        let [batch, m, n, k] = [batch, &[*m], &[*n], &[*k]].map(bits_of);
        let tile = self.define(
            Op::Dot(Dot { factors, batch, m, n, k }),
            &operands,
            sums.storage(),
            &shape,
        );
        self.cast(&Tensor::number(tile, &shape, sums), dtype).map(Val::from)
    }
}
