//! The launch's indices, memory, barriers and vector types.

use super::{Builtin, Call};
use crate::front::consteval::Object;
use crate::front::lower::arguments::Args;
use crate::front::lower::value::{Aggregate, Static, Val};
use crate::front::lower::{Lowerer, Result};
use crate::front::syntax::ast::Name;
use crate::ir::{Axis, LoadKind, Op, Scope, Type, Value};
use crate::request::{Dtype, Element};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("cuda.grid .gridsize", "ndim", |this, call| this.grid(call, 1)),
    Builtin("pyccel.cuda.grid .gridsize", "axis", |this, call| this.grid(call, 0)),
    Builtin("pyccel.cuda.threadIdx .blockIdx .blockDim .gridDim", "axis", |this, call| {
        let axis = Axis::ALL[this.axis_argument(call, 0)?];
        Ok(this.launch_index(call.name, axis).map_or(Val::NONE, Val::from))
    }),
    Builtin("cuda.shared.array", "shape dtype alignment?", |this, call| {
        let (shape, element) = this.allocation(call)?;
        this.shared_array(&shape, element).map(Val::from)
    }),
    Builtin("cuda.local.array", "shape dtype alignment?", |this, call| {
        let (shape, element) = this.allocation(call)?;
        this.local_array(&shape, element).map(Val::from)
    }),
    Builtin("cuda.const.array_like", "ndarray", |this, call| {
        this.constant_array(&call.args[0], None)
    }),
    Builtin("cuda.syncthreads", "", |this, _| this.nothing(Op::Barrier, &[])),
    Builtin(
        "cuda.syncthreads_count .syncthreads_and .syncthreads_or",
        "predicate",
        Lowerer::counting_barrier,
    ),
    Builtin("cuda.cg.this_grid", "", |_, _| {
        Ok(Val::object(Object::External("cuda.cg.grid".into())))
    }),
    Builtin("cuda.cg.grid.sync", "", |this, _| this.nothing(Op::GridBarrier, &[])),
    Builtin("cuda.threadfence", "", |this, _| this.nothing(Op::Fence(Scope::Device), &[])),
    Builtin("cuda.threadfence_block", "", |this, _| this.nothing(Op::Fence(Scope::Block), &[])),
    Builtin("cuda.threadfence_system", "", |this, _| this.nothing(Op::Fence(Scope::System), &[])),
    Builtin("cuda.nanosleep", "ns", |this, call| {
        let time = this.integer_as(&call.args[0], Type::U32)?;
        this.nothing(Op::Sleep, &[time])
    }),
    // Hints about caching don't change what is read or written.
    Builtin("cuda.ldca .ldcs .ldlu", "array i", |this, call| {
        let cell = this.element_argument(call)?;
        Ok(this.load(cell))
    }),
    // These see what other blocks have stored, as any load does after a fence. Nothing can have
    // been stored in a read-only array.
    Builtin("cuda.ldcg .ldcv", "array i", |this, call| {
        let cell = this.element_argument(call)?;
        if cell.roots.iter().any(|&root| this.interface.array(root).is_writable()) {
            let scope = if call.name == "ldcv" { Scope::System } else { Scope::Device };
            this.build.perform(Op::Fence(scope), &[]);
            return Ok(this.load_as(cell, LoadKind::Coherent));
        }
        Ok(this.load(cell))
    }),
    Builtin("cuda.stcg .stcs .stwb .stwt", "array i value", |this, call| {
        let cell = this.element_argument(call)?;
        this.store(&cell, &call.args[2]).map(|()| Val::NONE)
    }),
];

impl Lowerer {
    /// What a path into a built-in module stands for: a few are values, such as `cuda.blockDim.x`.
    pub(in crate::front::lower) fn external(&mut self, path: Name) -> Val {
        let inside = path.trim_start_matches("pyccel.").strip_prefix("cuda.").unwrap_or_default();
        let value = match inside.split_once('.') {
            None if inside == "laneid" => Some(self.build.emit(Op::LaneId, &[], Type::I32)),
            None if inside == "warpsize" => Some(Value::int(Type::I32, 32)),
            None => None,
            Some((name, axis)) => {
                let axis = Axis::ALL.into_iter().find(|known| known.name() == axis);
                axis.and_then(|axis| self.launch_index(name, axis))
            }
        };
        value.map_or_else(|| Val::object(Object::External(path)), Val::from)
    }

    fn launch_index(&mut self, name: &str, axis: Axis) -> Option<Value> {
        let op = match name {
            "threadIdx" => Op::ThreadIdx(axis),
            "blockIdx" => Op::BlockIdx(axis),
            "blockDim" => Op::BlockDim(axis),
            "gridDim" => Op::GridDim(axis),
            _ => return None,
        };
        Some(self.read_launch(op))
    }

    /// One of the launch's indices or sizes. It notes the axes that the user's code is indexed by.
    fn read_launch(&mut self, op: Op) -> Value {
        if let Op::ThreadIdx(axis) | Op::BlockIdx(axis) = op
            && !self.evaluator.sources.is_library(self.frame().def.span)
        {
            let most = &mut self.interface.shape.most_axes;
            *most = (axis as usize + 1).max(*most);
        }
        self.build.emit(op, &[], Type::I32)
    }

    /// The last axis that the argument names. Numba counts axes from 1, and Pyccel from 0.
    fn axis_argument(&mut self, call: &Call, first: i128) -> Result<usize> {
        self.argument(call, 0, |this, val| {
            match this.constant(val, &format!("the argument of `{}`", call.name))? - first {
                axis @ 0..3 => Ok(axis as usize),
                _ => this.fail(format!(
                    "the argument of `{}` must be {first}, {} or {}",
                    call.name,
                    first + 1,
                    first + 2
                )),
            }
        })
    }

    fn grid(&mut self, call: &Call, first: i128) -> Result<Val> {
        let last = self.axis_argument(call, first)?;
        let along = Axis::ALL[..=last].iter().map(|&axis| {
            let mut read = |op| {
                let value = self.read_launch(op);
                self.build.cast(value, Type::I64)
            };
            let (blocks, threads) = match call.name {
                "grid" => (read(Op::BlockIdx(axis)), read(Op::ThreadIdx(axis))),
                _ => (read(Op::GridDim(axis)), Value::i64(0)),
            };
            let size = read(Op::BlockDim(axis));
            let before = self.build.binary(Op::Mul, blocks, size);
            self.build.binary(Op::Add, before, threads)
        });
        let along: Vec<_> = along.collect();
        Ok(if last == 0 { along[0].into() } else { Val::tuple(along) })
    }

    pub(super) fn nothing(&mut self, op: Op, args: &[Value]) -> Result<Val> {
        self.build.perform(op, args);
        Ok(Val::NONE)
    }

    fn counting_barrier(&mut self, call: &Call) -> Result<Val> {
        let mut counted = self.truth(&call.args[0])?;
        if call.name == "syncthreads_and" {
            counted = self.build.unary(Op::Not, counted);
        }
        let count = self.build.emit(Op::BarrierCount, &[counted], Type::I32);
        let op = match call.name {
            "syncthreads_and" => Op::Eq,
            "syncthreads_or" => Op::Ne,
            _ => return Ok(count.into()),
        };
        let holds = self.build.test(op, count, Value::zero(Type::I32));
        Ok(self.build.cast(holds, Type::I32).into())
    }

    fn allocation(&mut self, call: &Call) -> Result<(Vec<u64>, Element)> {
        let shape = self.argument(call, 0, |this, shape| {
            let extents = shape.as_list().iter().map(|extent| {
                let extent = this.constant(extent, "an array's shape")?;
                u64::try_from(extent)
                    .or_else(|_| this.fail(format!("an array's extent can't be {extent}")))
            });
            extents.collect::<Result<Vec<_>>>()
        })?;
        Ok((shape, self.argument(call, 1, Self::element_type)?))
    }

    pub(super) fn element_type(&mut self, val: &Val) -> Result<Element> {
        let element = if let Val::Static(Static(object)) = val {
            self.evaluator.element(object)
        } else {
            None
        };
        element.ok_or_else(|| self.unusable(val, "is not a type such as `float32`"))
    }

    pub(super) fn number_type(&mut self, val: &Val) -> Result<Dtype> {
        match self.element_type(val)? {
            Element::Number(dtype) => Ok(dtype),
            other => self.fail(format!("{} is not a number type", other.name())),
        }
    }

    /// `cuda.float32x4(..)`, `cuda.float4(..)` and their kin, or `None` if `path` is not one of them.
    pub(super) fn vector(&mut self, path: &str, args: &Args) -> Option<Result<Val>> {
        use Dtype::*;
        const IN_C: [(&str, Dtype); 12] = [
            ("char", I8),
            ("short", I16),
            ("int", I32),
            ("long", I64),
            ("longlong", I64),
            ("uchar", U8),
            ("ushort", U16),
            ("uint", U32),
            ("ulong", U64),
            ("ulonglong", U64),
            ("float", F32),
            ("double", F64),
        ];
        let (name, count) = path
            .strip_prefix("cuda.")?
            .split_at_checked(path.len().checked_sub("cuda.1".len())?)?;
        let is_it = |&(own, dtype): &(&str, Dtype)| {
            own == name || Some(dtype.name()) == name.strip_suffix('x')
        };
        let (_, dtype) = IN_C.into_iter().find(is_it)?;
        let fields = ["x", "y", "z", "w"].get(..count.parse().ok().filter(|&count| count > 0)?)?;
        let parts = args.positional.iter().flat_map(|(val, _)| match val {
            Val::Compound(Aggregate::Vector(_), items) => items,
            _ => val.as_list(),
        });
        let parts: Vec<_> = parts.collect();
        if parts.len() != fields.len() || !args.keywords.is_empty() {
            return Some(self.fail(format!("`{path}` takes {count} numbers")));
        }
        let parts = parts.into_iter().map(|part| self.coerce(part, dtype).map(Val::from));
        let form = Aggregate::Vector(fields.iter().map(|&field| field.into()).collect());
        Some(parts.collect::<Result<_>>().map(|parts| Val::Compound(form, parts)))
    }
}
