//! Appends operations on tiles, folding constants on the way, and changes their shapes.

use super::value::{Shape, Tensor, Val, bits_of};
use super::{Result, Translator};
use crate::diagnostic::Category;
use crate::front::consteval::Object;
use crate::ir::{self, Const, Type, Value, Var};
use crate::limits::{ELEMENTS_PER_THREAD, TILE_ELEMENTS};
use crate::request::Dtype;
use crate::tile::ir::{Inst, Op, Reindex, Stmt, Tile};

impl Translator<'_> {
    pub(super) fn new_tile(&mut self, ty: Type, shape: &[u32]) -> Tile {
        let row = shape.iter().rfind(|&&extent| extent > 1).map_or(0, |extent| extent.ilog2());
        self.program.tile(ty, bits_of(shape), row as u8)
    }

    pub(super) fn perform(&mut self, op: Op, args: &[Tile], results: &[Tile]) {
        self.out.push(Stmt::Inst(Inst {
            results: results.into(),
            op,
            args: args.into(),
            span: self.span,
        }));
    }

    pub(super) fn define(&mut self, op: Op, args: &[Tile], ty: Type, shape: &[u32]) -> Tile {
        let result = self.new_tile(ty, shape);
        self.perform(op, args, &[result]);
        result
    }

    pub(super) fn constant(&mut self, value: Value) -> Tile {
        let constant = value.as_const().expect("it is a constant");
        let tile = self.define(Op::Constant(constant), &[], constant.ty, &[]);
        self.constants.insert(tile, constant);
        tile
    }

    pub(super) fn known(&self, tile: Tile) -> Option<Const> {
        self.constants.get(&tile).copied()
    }

    /// An elementwise operation on tiles of one size, and scalars.
    pub(super) fn each(&mut self, op: Op, args: &[Tile], ty: Type) -> Tile {
        let widest =
            args.iter().max_by_key(|arg| arg.bits).map_or((0, 0), |arg| (arg.bits, arg.row));
        if let Op::Scalar(op) = op
            && op.callee().is_none()
        {
            let value = |&tile: &Tile| {
                self.known(tile).map_or(Var { id: tile.id, ty: tile.ty }.into(), Value::Const)
            };
            let values = Vec::from_iter(args.iter().map(value));
            match ir::evaluate(op, &values, ty).or_else(|| ir::identity(op, &values, ty)) {
                Some(Value::Var(var)) => {
                    return *args.iter().find(|arg| arg.id == var.id).expect("it is an operand");
                }
                Some(constant) => return self.constant(constant),
                None => {}
            }
        }
        let result = self.program.tile(ty, widest.0, widest.1);
        self.perform(op, args, &[result]);
        result
    }

    pub(super) fn scalar(&mut self, op: ir::Op, args: &[Tile], ty: Type) -> Tile {
        self.each(Op::Scalar(op), args, ty)
    }

    pub(super) fn binary_op(&mut self, op: ir::Op, a: Tile, b: Tile) -> Tile {
        self.scalar(op, &[a, b], a.ty)
    }

    pub(super) fn with_int(&mut self, op: ir::Op, a: Tile, number: i128, ty: Type) -> Tile {
        let b = self.constant(Value::int(a.ty, number));
        self.scalar(op, &[a, b], ty)
    }

    pub(super) fn convert(&mut self, tile: Tile, ty: Type) -> Tile {
        self.scalar(ir::Op::Cast, &[tile], ty)
    }

    /// The tile, with all the bits of the tensor's shape.
    pub(super) fn full(&mut self, tensor: &Tensor) -> Tile {
        if tensor.tile.bits == bits_of(&tensor.shape) {
            return tensor.tile;
        }
        let splat = Reindex { from: Default::default(), flip: 0 };
        self.define(Op::Reindex(splat), &[tensor.tile], tensor.tile.ty, &tensor.shape)
    }

    pub(super) fn check_shape(&self, shape: &[u32]) -> Result<()> {
        let count = shape.iter().fold(1u64, |count, &extent| count.saturating_mul(extent.into()));
        let threads = u64::from(32 * self.program.warps);
        if count > TILE_ELEMENTS {
            return self.fail(format!(
                "a tensor of shape {shape:?} has {count} elements, and the limit is {TILE_ELEMENTS}"
            ));
        }
        if count > ELEMENTS_PER_THREAD * threads {
            let message = format!(
                "a tensor of shape {shape:?} is too large for {threads} threads: each may hold {ELEMENTS_PER_THREAD} elements"
            );
            return Err(self
                .error(message)
                .because(Category::Infeasible)
                .help("use smaller blocks, or raise `num_warps`"));
        }
        Ok(())
    }

    /// A `constexpr` integer.
    pub(super) fn integer(&self, val: &Val, what: &str) -> Result<i128> {
        match val {
            Val::Const(object) if let Object::Int(value) = object.plain() => Ok(*value),
            Val::Const(object) if let Object::Bool(value) = object.plain() => Ok((*value).into()),
            Val::Tensor(it)
                if let Some(known) = self.known(it.tile)
                    && it.shape.is_empty()
                    && it.dtype.is_integral()
                    && !it.is_pointer() =>
            {
                Ok(known.int())
            }
            Val::Tensor(it) => {
                let error = self.error(format!("{what} must be a `tl.constexpr`, but it is {val}"));
                Err(self.blaming(error, it).help("annotate the parameter with `tl.constexpr`, and give its value in `consts(..)`"))
            }
            _ => self.fail(format!("{what} must be an integer, but it is {val}")),
        }
    }

    pub(super) fn shape(&self, val: &Val) -> Result<Shape> {
        let extent = |(at, item): (usize, &Val)| {
            let extent = self.integer(item, &format!("shape element {at}"))?;
            match u32::try_from(extent) {
                Ok(extent) if extent.is_power_of_two() => Ok(extent),
                _ => self
                    .fail(format!("shape element {at} must be a power of 2, but it is {extent}")),
            }
        };
        // `x.reshape(a, b)` and `x.reshape((a, b))` are the same.
        let items = if let [only] = val.as_list() { only.as_list() } else { val.as_list() };
        let shape: Shape = items.iter().enumerate().map(extent).collect::<Result<_>>()?;
        self.check_shape(&shape).map(|()| shape)
    }

    pub(super) fn axis(&self, val: &Val, rank: usize) -> Result<usize> {
        let (axis, rank) = (self.integer(val, "an axis")?, rank as i128);
        if !(-rank..rank).contains(&axis) {
            return self.fail(format!("invalid axis {axis}: expected {} <= axis < {rank}", -rank));
        }
        Ok(axis.rem_euclid(rank) as usize)
    }

    /// A tensor of this shape. `axes` has for each of the source's the result's axis that it is, whose
    /// index is then inverted in the bits given. Where that axis is shorter, the rest is left out.
    pub(super) fn reindex(
        &mut self,
        tensor: &Tensor,
        shape: &[u32],
        axes: &[(usize, u32)],
    ) -> Tensor {
        let mut map = Reindex { from: Default::default(), flip: 0 };
        for (&extent, &(axis, flip)) in tensor.shape.iter().zip(axes).rev() {
            let (first, count) = (bits_of(&shape[axis + 1..]), shape[axis].ilog2() as u8);
            map.flip |= flip << map.from.len();
            map.from
                .extend((0..extent.ilog2() as u8).map(|bit| (bit < count).then_some(first + bit)));
        }
        let is_same = map.flip == 0 && map.from.iter().copied().eq((0..bits_of(shape)).map(Some));
        let tile = match self.sums.get(&tensor.tile).copied() {
            _ if is_same || tensor.tile.bits == 0 => tensor.tile,
            Some([rest, scalar]) => {
                let rest = self.define(Op::Reindex(map), &[rest], rest.ty, shape);
                self.offset_sum(rest, scalar)
            }
            None => self.define(Op::Reindex(map), &[tensor.tile], tensor.tile.ty, shape),
        };
        Tensor { shape: shape.into(), ..tensor.with(tile) }
    }

    pub(super) fn broadcast_to(&mut self, tensor: &Tensor, shape: &[u32]) -> Result<Tensor> {
        let added = shape.len().checked_sub(tensor.shape.len());
        let fits = |added: &usize| {
            tensor.shape.iter().zip(&shape[*added..]).all(|(&own, &new)| own == 1 || own == new)
        };
        let Some(added) = added.filter(fits) else {
            return self.fail(format!("cannot broadcast shape {:?} to {shape:?}", tensor.shape));
        };
        Ok(self.reindex(tensor, shape, &Vec::from_iter((added..shape.len()).map(|axis| (axis, 0)))))
    }

    pub(super) fn common_shape<'t>(
        &self,
        tensors: impl IntoIterator<Item = &'t Tensor>,
    ) -> Result<Shape> {
        let mut shape = Shape::new();
        for Tensor { shape: own, .. } in tensors {
            let mut joined = if own.len() > shape.len() { own.clone() } else { shape.clone() };
            for (at, (&a, &b)) in
                (0..joined.len()).rev().zip(shape.iter().rev().zip(own.iter().rev()))
            {
                if a != b && a != 1 && b != 1 {
                    return self.fail(format!("shapes {shape:?} and {own:?} don't broadcast: incompatible dimensions at index {at}: {a} and {b}"));
                }
                joined[at] = a.max(b);
            }
            shape = joined;
        }
        self.check_shape(&shape).map(|()| shape)
    }

    pub(super) fn broadcast<const N: usize>(
        &mut self,
        mut tensors: [Tensor; N],
    ) -> Result<[Tensor; N]> {
        self.broadcast_all(&mut tensors).map(|()| tensors)
    }

    pub(super) fn broadcast_all(&mut self, tensors: &mut [Tensor]) -> Result<()> {
        let shape = self.common_shape(&*tensors)?;
        tensors
            .iter_mut()
            .try_for_each(|tensor| self.broadcast_to(tensor, &shape).map(|it| *tensor = it))
    }

    /// The sum of offsets, with their scalar parts added last. A loop can then keep the rest.
    pub(super) fn offset_sum(&mut self, a: Tile, b: Tile) -> Tile {
        let mut parts = [None, None];
        for part in [a, b]
            .into_iter()
            .flat_map(|tile| self.sums.get(&tile).map_or(vec![tile], |parts| parts.to_vec()))
            .collect::<Vec<_>>()
        {
            let total: &mut Option<Tile> = &mut parts[usize::from(part.bits == 0)];
            *total = Some(total.map_or(part, |total| self.binary_op(ir::Op::Add, total, part)));
        }
        let [Some(rest), Some(scalar)] = parts else {
            return parts[0].or(parts[1]).expect("there were two");
        };
        let sum = self.binary_op(ir::Op::Add, rest, scalar);
        if sum != rest {
            self.sums.insert(sum, [rest, scalar]);
        }
        sum
    }

    /// A Python number as a scalar of this type.
    pub(super) fn literal(&mut self, object: &Object, dtype: Dtype) -> Result<Tensor> {
        let (whole, real) = match *object.plain() {
            Object::Bool(value) => (value.into(), f64::from(u8::from(value))),
            Object::Int(value) => (value, value as f64),
            // Triton has no literal for -0.0.
            Object::Float(value) => (value as i128, value + 0.0),
            _ => {
                return self.fail(format!(
                    "expected a number or a tensor, but this is {}",
                    Val::Const(object.clone())
                ));
            }
        };
        let (value, own) = match dtype {
            Dtype::Bool => (Value::bool(real != 0.0), dtype),
            Dtype::F64 => (Value::float(Type::F64, real), dtype),
            _ if dtype.is_integral() => (Value::int(dtype.storage(), whole), dtype),
            _ => (Value::float(Type::F32, real), Dtype::F32),
        };
        let tensor = Tensor::number(self.constant(value), &[], own);
        self.cast(&tensor, dtype)
    }

    /// The type that a Python number has on its own.
    pub(super) fn natural_type(&self, object: &Object) -> Result<Dtype> {
        Ok(match *object.plain() {
            Object::Bool(_) => Dtype::Bool,
            Object::Int(value) => {
                let holds = |dtype: &Dtype| {
                    (dtype.storage().bounds().0..=dtype.storage().bounds().1).contains(&value)
                };
                let found =
                    [Dtype::I32, Dtype::U32, Dtype::I64, Dtype::U64].into_iter().find(holds);
                found.ok_or_else(|| self.error(format!("no integer type can hold {value}")))?
            }
            Object::Float(value)
                if value.is_finite()
                    && value != 0.0
                    && !(f64::from(f32::MIN_POSITIVE)..=f32::MAX.into()).contains(&value.abs()) =>
            {
                Dtype::F64
            }
            _ => Dtype::F32,
        })
    }

    pub(super) fn tensor(&mut self, val: &Val) -> Result<Tensor> {
        match val {
            Val::Tensor(tensor) => Ok(tensor.clone()),
            Val::Const(Object::External(path)) => Err(self.unknown(path)),
            Val::Const(object) => self.literal(object, self.natural_type(object)?),
            _ => self.fail(format!("expected a number or a tensor, but this is {val}")),
        }
    }

    /// A tensor that is not of pointers.
    pub(super) fn numbers(&mut self, val: &Val) -> Result<Tensor> {
        let tensor = self.tensor(val)?;
        if tensor.is_pointer() {
            return Err(
                self.blaming(self.error(format!("expected numbers, but this is {val}")), &tensor)
            );
        }
        Ok(tensor)
    }
}
