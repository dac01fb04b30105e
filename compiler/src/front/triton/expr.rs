//! Expressions.

use std::rc::Rc;

use super::arithmetic::bit_width;
use super::call::Args;
use super::value::{Shape, Tensor, Val};
use super::{Result, Translator};
use crate::diagnostic::Category;
use crate::front::consteval::Object;
use crate::front::syntax::ast::{
    BinOp, Clause, Expr, ExprKind, F_STRING, LogicalOp, Name, UNPACKED,
};
use crate::request::Dtype::{self, *};

impl Translator<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Val> {
        self.expressions += usize::from(!self.frame().is_library);
        self.at(expr.span, |this| this.spend(1).and_then(|()| this.evaluate(expr)))
    }

    fn evaluate(&mut self, expr: &Expr) -> Result<Val> {
        Ok(match &expr.kind {
            ExprKind::None => Val::NONE,
            ExprKind::Bool(value) => (*value).into(),
            ExprKind::Int(value) => Val::int(*value),
            ExprKind::Float(value) => Val::Const(Object::Float(*value)),
            ExprKind::Str(text) => Val::Const(Object::Str(text.clone())),
            // It can only be a message.
            ExprKind::Unsupported { what: F_STRING, .. } => {
                Val::Const(Object::Str(self.scalars.evaluator().sources.text(expr.span).into()))
            }
            ExprKind::Name(name) => self.name(name)?,
            ExprKind::Tuple(items) | ExprKind::List(items) => Val::tuple(self.items(items)?),
            // A number has a type too, so this mistake shows only at the second step.
            ExprKind::Attribute { value, name }
                if let ExprKind::Attribute { value: inner, name: first } = &value.kind
                    && &**name == "element_ty" =>
            {
                let owner = self.expr(inner)?;
                let ty = self.at(value.span, |this| this.attribute(&owner, first))?;
                self.attribute(&ty, name).map_err(|error| match &owner {
                    Val::Tensor(tensor) => self.blaming(error, tensor),
                    _ => error,
                })?
            }
            ExprKind::Attribute { value, name } => {
                self.expr(value).and_then(|owner| self.attribute(&owner, name))?
            }
            ExprKind::Subscript { value, index } => {
                let (owner, index) = (self.expr(value)?, self.expr(index)?);
                self.subscript(&owner, &index)?
            }
            ExprKind::Slice { start, stop, step } => {
                let [start, stop, step] = [start, stop, step].map(|part| {
                    match part.as_ref().map(|it| self.expr(it)).transpose()? {
                        Some(val) if !val.is_none() => {
                            self.integer(&val, "a slice's bound").map(Some)
                        }
                        _ => Ok(None),
                    }
                });
                Val::Slice([start?, stop?, step?])
            }
            ExprKind::Call { callee, args, keywords } => {
                let (callee, args) = (self.expr(callee)?, self.arguments(args, keywords)?);
                self.call(&callee, args)?
            }
            ExprKind::Unary { op, operand } => {
                self.expr(operand).and_then(|val| self.unary(*op, &val))?
            }
            ExprKind::Binary { op, left, right } => {
                let (a, b) = (self.expr(left)?, self.expr(right)?);
                self.binary(*op, &a, &b)?
            }
            ExprKind::Compare { first, rest } => {
                let (mut left, mut tests) = (self.expr(first)?, Vec::new());
                for (op, right) in rest {
                    let right = self.expr(right)?;
                    tests.push(self.compare(
                        *op,
                        &std::mem::replace(&mut left, right.clone()),
                        &right,
                    )?);
                }
                self.logical(LogicalOp::And, &tests, |_, test| Ok(test.clone()))?
            }
            ExprKind::Logical { op, operands } => self.logical(*op, operands, Self::expr)?,
            ExprKind::Conditional { test, then, otherwise } => match self.condition(test)? {
                Ok(holds) => self.expr(if holds { then } else { otherwise })?,
                Err(condition) => self.choose(condition, |this, holds| {
                    this.expr(if holds { then } else { otherwise })
                })?,
            },
            ExprKind::Comprehension { element, clauses } => {
                let (outer, mut items) = (self.frame().variables.clone(), Vec::new());
                self.comprehend(element, clauses, &mut items)?;
                self.frame_mut().variables = outer;
                Val::tuple(items)
            }
            ExprKind::Unsupported { what, .. } => return Err(self.unsupported(what)),
            _ => return Err(self.unsupported("this kind of expression")),
        })
    }

    pub(super) fn arguments(&mut self, args: &[Expr], keywords: &[(Name, Expr)]) -> Result<Args> {
        let positional = self.items(args)?;
        let keyword = |(name, expr): &(Name, Expr)| match &**name {
            UNPACKED => Err(self.unsupported("passing keywords with `**`")),
            _ => Ok((name.clone(), self.expr(expr)?)),
        };
        Ok(Args { positional, keywords: keywords.iter().map(keyword).collect::<Result<_>>()? })
    }

    fn items(&mut self, exprs: &[Expr]) -> Result<Vec<Val>> {
        let mut items = Vec::new();
        for expr in exprs {
            match &expr.kind {
                ExprKind::Starred(inner) => {
                    items.extend(self.expr(inner).and_then(|val| self.unpacked(&val))?)
                }
                _ => items.push(self.expr(expr)?),
            }
        }
        Ok(items)
    }

    pub(super) fn unpacked(&mut self, val: &Val) -> Result<Vec<Val>> {
        let items = match val {
            Val::Tuple(items, _) => items.to_vec(),
            Val::Const(object) => self
                .scalars
                .evaluator()
                .items(object, self.span)?
                .into_iter()
                .map(|it| self.import(it))
                .collect::<Result<_>>()?,
            _ => return self.fail(format!("expected a tuple, but this is {val}")),
        };
        self.spend(items.len()).map(|()| items)
    }

    fn comprehend(
        &mut self,
        element: &Expr,
        clauses: &[Clause],
        items: &mut Vec<Val>,
    ) -> Result<()> {
        let Some((Clause { target, iter, conditions }, rest)) = clauses.split_first() else {
            return self.expr(element).map(|item| items.push(item));
        };
        'items: for item in self.expr(iter).and_then(|val| self.unpacked(&val))? {
            self.assign(target, item)?;
            for condition in conditions {
                if !self.expr(condition).and_then(|val| self.is_true(&val))? {
                    continue 'items;
                }
            }
            self.comprehend(element, rest, items)?;
        }
        Ok(())
    }

    /// A constant that decides ends it. The tensors before that are all evaluated.
    fn logical<T>(
        &mut self,
        op: LogicalOp,
        operands: &[T],
        value: impl Fn(&mut Self, &T) -> Result<Val>,
    ) -> Result<Val> {
        let (mut joined, mut last) = (None, Val::NONE);
        for operand in operands {
            last = value(self, operand)?;
            match &last {
                Val::Tensor(_) if operands.len() > 1 => {
                    let own = self.numbers(&last).and_then(|it| self.cast(&it, Bool))?.into();
                    joined = Some(match joined {
                        Some(before) => self.binary(
                            if op == LogicalOp::And { BinOp::And } else { BinOp::Or },
                            &before,
                            &own,
                        )?,
                        None => own,
                    });
                }
                _ if operands.len() == 1 || self.is_true(&last)? == (op == LogicalOp::Or) => {
                    return Ok(last);
                }
                _ => {}
            }
        }
        Ok(joined.unwrap_or(last))
    }

    /// Whether a constant is true.
    pub(super) fn is_true(&mut self, val: &Val) -> Result<bool> {
        match val {
            Val::Const(Object::External(path)) if !path.starts_with("triton.language.") => {
                Err(self.unknown(path))
            }
            Val::Const(Object::External(_)) => Ok(true),
            Val::Const(object) => self.scalars.evaluator().is_true(object, self.span),
            Val::Tuple(items, _) => Ok(!items.is_empty()),
            Val::Tensor(_) => Ok(self.integer(val, "this condition")? != 0),
            _ => Ok(true),
        }
    }

    pub(super) fn import(&mut self, object: Object) -> Result<Val> {
        let object = object.known()?.unspelled();
        let fields = match &object {
            Object::NamedTuple(fields, _) => Some(fields.clone()),
            Object::Tuple(_) | Object::List(_) => None,
            Object::External(path) if &**path == "triton.language.pi32_t" => {
                return Ok(Val::of_type(I32, true, &[]));
            }
            _ => return Ok(Val::Const(object)),
        };
        Ok(Val::Tuple(self.unpacked(&Val::Const(object))?.into(), fields))
    }

    fn name(&mut self, name: &Name) -> Result<Val> {
        match self.frame().variables.get(name) {
            Some(Val::Unusable(why)) => {
                return Err(self
                    .error(format!("`{name}` can't be used here"))
                    .note(why.span.unwrap_or(self.span), &why.message));
            }
            Some(val) => return Ok(val.clone()),
            None => {}
        }
        let scope = self.frame().function.scope.clone();
        match self.scalars.evaluator().lookup(&scope, name, self.span)? {
            Some(object) => self.import(object),
            None => {
                let mut names = self.scalars.evaluator().visible_names(&scope);
                names.extend(self.frame().variables.keys().cloned());
                Err(self
                    .error(format!("`{name}` is not defined"))
                    .because(Category::Undefined)
                    .suggest(name, names.iter().map(|it| &**it)))
            }
        }
    }

    pub(super) fn attribute(&mut self, owner: &Val, name: &str) -> Result<Val> {
        let method = || Val::Method(Rc::new(owner.clone()), name.into());
        let extents = |shape: &[u32]| Val::tuple(shape.iter().map(|&extent| Val::int(extent)));
        if let Some((dtype, is_pointer, shape)) = owner.as_type() {
            return Ok(match name {
                "scalar" => Val::of_type(dtype, is_pointer, &[]),
                "element_ty" if is_pointer || !shape.is_empty() => {
                    Val::of_type(dtype, is_pointer && !shape.is_empty(), &[])
                }
                "shape" => extents(shape),
                "value" => owner.clone(),
                "primitive_bitwidth" | "int_bitwidth" if !is_pointer => Val::int(bit_width(dtype)),
                "itemsize" if !is_pointer => Val::int(dtype.size()),
                "fp_mantissa_width"
                    if let Some((_, bits)) =
                        [(F8E5M2, 2), (F8E4M3, 3), (BF16, 7), (F16, 10), (F32, 23), (F64, 52)]
                            .into_iter()
                            .find(|it| it.0 == dtype) =>
                {
                    Val::int(bits)
                }
                "exponent_bias" if !dtype.is_integral() && !is_pointer => {
                    let fraction = self.attribute(owner, "fp_mantissa_width")?;
                    let bits = i128::from(bit_width(dtype)) - self.integer(&fraction, "it")?;
                    Val::int((1 << (bits - 2)) - 1)
                }
                _ if name.starts_with("is_") || name.starts_with("get_int_") => method(),
                _ => return self.fail(format!("{owner} has no attribute `{name}`")),
            });
        }
        Ok(match (owner, name) {
            (Val::Tensor(it), "shape") => extents(&it.shape),
            (Val::Tensor(it), "numel") => Val::int(it.shape.iter().product::<u32>()),
            (Val::Tensor(it), "dtype") => Val::of_type(it.dtype, it.is_pointer(), &[]),
            (Val::Tensor(it), "type") => Val::of_type(it.dtype, it.is_pointer(), &it.shape),
            (Val::Tensor(_), "T") => {
                self.call(&Val::Method(Rc::new(owner.clone()), "trans".into()), Args::default())?
            }
            (Val::Tensor(it), "element_ty") => {
                return Err(
                    self.blaming(self.error(format!("{owner} has no attribute `{name}`")), it)
                );
            }
            (Val::Tuple(items, Some(names)) | Val::Block { names, fields: items, .. }, _)
                if let Some(at) = names.iter().position(|it| &**it == name) =>
            {
                items[at].clone()
            }
            (Val::Block { kind, fields, .. }, "dtype" | "type") => {
                match (&**kind, self.attribute(&fields[0], "dtype")?) {
                    // It points to a whole block.
                    ("block", pointer) if let Some((dtype, ..)) = pointer.as_type() => {
                        let block = Val::of_type(dtype, false, &self.shape(&fields[4])?);
                        Val::Tuple([block].into(), Some(["element_ty".into()].into()))
                    }
                    (_, pointer) => self.attribute(&pointer, "element_ty")?,
                }
            }
            (Val::Tensor(_) | Val::Block { .. }, _) => method(),
            // An integer argument is a constant in Triton if it is 1, and here if `consts` gives it.
            (_, "to") if owner.is_number() => method(),
            (Val::Const(object), _)
                if name != "value"
                    || matches!(owner, Val::Const(Object::Namespace(_) | Object::Member(_))) =>
            {
                let value = self.scalars.evaluator().attribute(object, name, self.span)?;
                self.import(value)?
            }
            (Val::Const(_) | Val::Tuple(..), "value") => owner.clone(),
            _ => return self.fail(format!("{owner} has no attribute `{name}`")),
        })
    }

    pub(super) fn type_method(
        &self,
        dtype: Dtype,
        is_pointer: bool,
        shape: &[u32],
        name: &str,
    ) -> Result<Val> {
        let holds = match name {
            "is_ptr" => return Ok((is_pointer && shape.is_empty()).into()),
            "is_block" => return Ok((!shape.is_empty()).into()),
            "get_int_min_value" if dtype.is_integral() => {
                return Ok(Val::int(dtype.storage().bounds().0));
            }
            "get_int_max_value" if dtype.is_integral() => {
                return Ok(Val::int(dtype.storage().bounds().1));
            }
            "is_floating" => !dtype.is_integral(),
            "is_standard_floating" => !dtype.is_integral() && !dtype.is_float8(),
            "is_int" => dtype.is_integral(),
            "is_int_signed" => dtype.is_signed(),
            "is_int_unsigned" => dtype.is_integral() && !dtype.is_signed(),
            "is_bool" | "is_int1" => dtype == Bool,
            "is_fp8" => dtype.is_float8(),
            "is_fp8e4b15" | "is_fp8e4b8" | "is_fp8e5b16" => false,
            _ => {
                let own = name
                    .trim_start_matches("is_")
                    .replace("fp", "float")
                    .replace("bf16", "bfloat16");
                let all =
                    [I8, I16, I32, I64, U8, U16, U32, U64, F8E4M3, F8E5M2, F16, BF16, F32, F64];
                let named = all.into_iter().find(|it| it.name() == own);
                named.ok_or_else(|| self.error(format!("a type has no method `{name}`")))? == dtype
            }
        };
        Ok((holds && !is_pointer && shape.is_empty()).into())
    }

    fn subscript(&mut self, owner: &Val, index: &Val) -> Result<Val> {
        match (owner, index) {
            (Val::Tensor(tensor), _) => {
                let mut shape: Shape = tensor.shape.clone();
                for (at, part) in index.as_list().iter().enumerate() {
                    match part {
                        Val::Slice([None, None, None]) => {}
                        _ if part.is_none() && shape.is_empty() => shape.push(1),
                        _ if part.is_none() && at > shape.len() => {
                            return self.fail(format!("{owner} has fewer axes than this index"));
                        }
                        _ if part.is_none() => shape.insert(at, 1),
                        _ => return Err(self.error(format!("a tensor can be indexed only with `None` and `:`, not with {part}"))
                            .help("to read memory use `tl.load`, and to take an element use `tl.where` and `tl.sum`")),
                    }
                }
                Ok(Tensor { shape, ..tensor.clone() }.into())
            }
            (Val::Tuple(items, _), &Val::Slice(slice)) => {
                let places = crate::front::consteval::sliced(&slice, items.len())
                    .map_err(|why| self.error(why.message))?;
                Ok(Val::tuple(places.into_iter().map(|at| items[at].clone())))
            }
            (Val::Tuple(items, _), _) => {
                let (at, length) = (self.integer(index, "a tuple's index")?, items.len() as i128);
                let item = (-length..length)
                    .contains(&at)
                    .then(|| items[at.rem_euclid(length) as usize].clone());
                item.ok_or_else(|| self.error(format!("index {at} is out of range for {owner}")))
            }
            (Val::Const(object), _) if let Some(key) = index.to_object() => {
                let item = self.scalars.evaluator().item(object, &key, self.span)?;
                self.import(item)
            }
            _ => self.fail(format!("{owner} can't be indexed with {index}")),
        }
    }
}
