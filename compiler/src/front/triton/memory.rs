//! Loads, stores and atomics through pointers.
//!
//! A pointer that may be into any of several arguments has the argument's number in the high bits of
//! its offset. An access is then one for each, under a mask.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::builtins::Builtin;
use super::value::{Tensor, Val};
use super::{Result, Translator};
use crate::diagnostic::Category;
use crate::front::syntax::ast::BinOp;
use crate::ir::{self, ArrayId, AtomicOp, Cause, Half, Scope, Type, Value};
use crate::request::Dtype;
use crate::tile::ir::{Memory, Op, Ordering, Tile, Update};

/// The first bit of the argument's number.
const TAG_SHIFT: u32 = 52;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin(
        "load",
        "pointer mask? other? boundary_check? padding_option? cache_modifier? eviction_policy? volatile?",
        |this, _, args| {
            if let Val::Block { .. } = args[0] {
                return this.library("blocks", "load_block", args[..5].into());
            }
            this.refuse_boundary_check(&args[3])?;
            if args[1].is_none() && !args[2].is_none() {
                return this.fail("`other` cannot be provided without `mask`");
            }
            let is_volatile = this.is_true(&args[7])?;
            this.load(&args[0], &args[1], &args[2], is_volatile).map(Val::from)
        },
    ),
    Builtin(
        "store",
        "pointer value mask? boundary_check? cache_modifier? eviction_policy?",
        |this, _, args| {
            if let Val::Block { .. } = args[0] {
                return this.library("blocks", "store_block", args[..4].into());
            }
            this.refuse_boundary_check(&args[3])?;
            let (pointers, [mask, value]) = this.for_writing(&args[0], &args[2], &args[1])?;
            this.each_argument(&pointers, mask, true, |this, memory, [offsets, mask]| {
                this.perform(Op::Store(memory), &[offsets, mask, value], &[]);
                None
            })?;
            Ok(Val::NONE)
        },
    ),
    Builtin(
        "atomic_add atomic_max atomic_min atomic_and atomic_or atomic_xor atomic_xchg",
        "pointer val mask? sem? scope?",
        |this, name, args| {
            this.atomic(&name["atomic_".len()..], &args[0], &args[2], &args[1..2], &args[3..])
        },
    ),
    Builtin("atomic_cas", "pointer cmp val sem? scope?", |this, _, args| {
        this.atomic("cas", &args[0], &Val::NONE, &args[1..3], &args[3..])
    }),
    Builtin("intrinsics.compare_swap", "pointer cmp val mask", |this, _, args| {
        this.atomic("cas", &args[0], &args[3], &args[1..3], &[Val::NONE, Val::NONE])
    }),
];

pub(super) fn union(a: &Tensor, b: &Tensor) -> Rc<[ArrayId]> {
    BTreeSet::from_iter(
        [a, b].into_iter().flat_map(|it| it.arrays.iter().flat_map(|it| it.iter().copied())),
    )
    .into_iter()
    .collect()
}

fn tag(array: ArrayId) -> i128 {
    i128::from(array.0) << TAG_SHIFT
}

impl Translator<'_> {
    /// The same pointers, as ones that may be into any of `arrays`.
    pub(super) fn among(&mut self, pointers: &Tensor, arrays: &Rc<[ArrayId]>) -> Tensor {
        let tile = match pointers.arrays.as_deref() {
            Some(&[only]) if arrays.len() > 1 => {
                let tag = self.constant(Value::int(Type::I64, tag(only)));
                self.offset_sum(pointers.tile, tag)
            }
            _ => pointers.tile,
        };
        Tensor { arrays: pointers.arrays.as_ref().map(|_| arrays.clone()), ..pointers.with(tile) }
    }

    fn pointers(&mut self, val: &Val) -> Result<Tensor> {
        match val {
            Val::Tensor(tensor) if tensor.is_pointer() => Ok(tensor.clone()),
            Val::Tensor(tensor) => Err(self
                .blaming(self.error(format!("expected pointers, but this is {val}")), tensor)
                .help("a pointer's parameter is a slice or an array in Rust")),
            _ => self.fail(format!("expected pointers, but this is {val}")),
        }
    }

    fn mask(&mut self, val: &Val) -> Result<Tensor> {
        let mask = self.numbers(&if val.is_none() { true.into() } else { val.clone() })?;
        if mask.dtype != Dtype::Bool {
            return Err(self
                .blaming(self.error(format!("a mask must be boolean, but this is {val}")), &mask));
        }
        Ok(mask)
    }

    fn refuse_boundary_check(&mut self, given: &Val) -> Result<()> {
        if given.is_none() || given.as_list().is_empty() {
            return Ok(());
        }
        Err(self.error("only a block pointer has a `boundary_check`").help("give a `mask`"))
    }

    /// Calls `access` with the offsets and the mask for each argument, and joins what it gives.
    fn each_argument(
        &mut self,
        pointers: &Tensor,
        mask: Tile,
        writes: bool,
        access: impl Fn(&mut Self, Memory, [Tile; 2]) -> Option<Tile>,
    ) -> Result<Option<Tile>> {
        let (arrays, all, mut joined) =
            (pointers.arrays.clone().unwrap_or_default(), self.full(pointers), None);
        for (at, &array) in arrays.iter().enumerate() {
            let ir::Array { name, element, .. } = self.scalars.interface().array(array).clone();
            if writes && !self.scalars.interface().array(array).is_writable() {
                let error = self
                    .error(format!("this writes to `{name}`, which is not `&mut`"))
                    .because(Category::Immutable);
                self.blamed.set(self.parameters.get(&array).map(|&param| (param, true)));
                return Err(error);
            } else if writes && element == Type::Bool && pointers.dtype != Dtype::Bool {
                return Err(
                    self.unsupported(&format!("writing numbers to `{name}`, which holds bools,"))
                );
            }
            let (mut offsets, mut own) = (all, self.constant(Value::TRUE));
            if arrays.len() > 1 {
                offsets = self.with_int(ir::Op::Sub, all, tag(array), Type::I64);
                // The first and the last take every offset beyond them, so that each is checked.
                let middle = |next: usize| (tag(arrays[next - 1]) + tag(arrays[next])) / 2;
                if at > 0 {
                    let is_below = self.with_int(ir::Op::Lt, all, middle(at), Type::Bool);
                    own = self.scalar(ir::Op::Not, &[is_below], Type::Bool);
                }
                if at + 1 < arrays.len() {
                    let is_below = self.with_int(ir::Op::Lt, all, middle(at + 1), Type::Bool);
                    own = self.binary_op(ir::Op::And, own, is_below);
                }
            }
            let (site, mask) = (
                self.site(Cause::Offset { array: name }, &pointers.shape),
                self.binary_op(ir::Op::And, mask, own),
            );
            let value = access(self, Memory { array, site }, [offsets, mask]);
            joined = value.map(|new| {
                joined.map_or(new, |old| self.scalar(ir::Op::Select, &[own, new, old], new.ty))
            });
        }
        Ok(joined)
    }

    fn load(
        &mut self,
        pointers: &Val,
        mask: &Val,
        other: &Val,
        is_volatile: bool,
    ) -> Result<Tensor> {
        let (pointers, mask) = (self.pointers(pointers)?, self.mask(mask)?);
        let other = self.numbers(&if other.is_none() { false.into() } else { other.clone() })?;
        let is_zero = self.known(other.tile).is_some_and(|known| known.bits == 0);
        let other = self.cast(&other, pointers.dtype)?;
        let [pointers, mask, other] = self.broadcast([pointers, mask, other])?;
        let ty = pointers.dtype.storage();
        let loaded = self.each_argument(&pointers, mask.tile, false, |this, memory, args| {
            if !is_volatile
                || !this.scalars.interface().array(memory.array).is_writable()
                || ty.bytes() < 4
            {
                return Some(this.define(Op::Load(memory), &args, ty, &pointers.shape));
            }
            let (zero, ordering) = (
                this.constant(Value::zero(ty.unsigned())),
                Ordering { releases: false, acquires: true, scope: Scope::Device },
            );
            let op = Op::Atomic(memory, Update::Plain(AtomicOp::Load), ordering);
            let bits = this.define(op, &[args[0], args[1], zero], zero.ty, &pointers.shape);
            Some(this.scalar(
                if ty.is_float() { ir::Op::Bitcast } else { ir::Op::Cast },
                &[bits],
                ty,
            ))
        })?;
        let mut tile = loaded.expect("a pointer has an argument");
        if !is_zero {
            tile = self.scalar(ir::Op::Select, &[mask.tile, tile, other.tile], ty);
        }
        let origin = pointers
            .arrays
            .as_ref()
            .and_then(|it| self.parameters.get(&it[0]))
            .map(|&param| (param, true));
        Ok(Tensor { origin, ..Tensor::number(tile, &pointers.shape, pointers.dtype) })
    }

    fn for_writing(
        &mut self,
        pointers: &Val,
        mask: &Val,
        value: &Val,
    ) -> Result<(Tensor, [Tile; 2])> {
        let (pointers, mask, mut value) =
            (self.pointers(pointers)?, self.mask(mask)?, self.numbers(value)?);
        if pointers.dtype == Dtype::Bool && value.dtype != Dtype::Bool {
            value = self.cast(&value, Dtype::I8)?;
        }
        let value = self.cast(&value, pointers.dtype)?;
        let [mask, value] = [mask, value].map(|tensor| self.broadcast_to(&tensor, &pointers.shape));
        Ok((pointers, [mask?.tile, value?.tile]))
    }

    fn ordering(&self, options: &[Val]) -> Result<Ordering> {
        let [sem, scope] = [(0, "acq_rel"), (1, "gpu")]
            .map(|(at, usual)| options[at].as_str().map_or(usual, |it| &**it));
        let (releases, acquires) =
            match sem {
                "acq_rel" | "release" | "acquire" | "relaxed" => {
                    (sem == "acq_rel" || sem == "release", sem.starts_with("acq"))
                }
                _ => return self.fail(format!(
                    "`sem` is \"acq_rel\", \"acquire\", \"release\" or \"relaxed\", not \"{sem}\""
                )),
            };
        let scope = match scope {
            "cta" | "gpu" => Scope::Device,
            "sys" => Scope::System,
            _ => {
                return self
                    .fail(format!("`scope` is \"gpu\", \"cta\" or \"sys\", not \"{scope}\""));
            }
        };
        Ok(Ordering { releases, acquires, scope })
    }

    fn atomic(
        &mut self,
        name: &str,
        pointers: &Val,
        mask: &Val,
        operands: &[Val],
        options: &[Val],
    ) -> Result<Val> {
        let (ordering, original) = (self.ordering(options)?, self.pointers(pointers)?);
        let (dtype, is_float) = (original.dtype, !original.dtype.is_integral());
        let update = match (name, dtype) {
            ("add", Dtype::F16) => Update::AddHalf(Half::F16),
            ("add", Dtype::BF16) => Update::AddHalf(Half::BF16),
            ("cas", _) if dtype.size() >= 2 => Update::CompareSwap,
            _ if dtype.size() < 4 || is_float && matches!(name, "and" | "or" | "xor") => {
                let error =
                    self.error(format!("`atomic_{name}` does not support {}", dtype.name()));
                return Err(self.blaming(
                    error,
                    &Tensor { origin: original.origin.map(|it| (it.0, true)), ..original },
                ));
            }
            ("max" | "min", _) if is_float => {
                let args =
                    [(name == "max").into(), pointers.clone(), operands[0].clone(), mask.clone()];
                return self.library("elementwise", "atomic_extreme", [&args, options].concat());
            }
            ("add", _) => Update::Plain(AtomicOp::Add),
            ("max", _) => Update::Plain(AtomicOp::Max),
            ("min", _) => Update::Plain(AtomicOp::Min),
            ("and", _) => Update::Plain(AtomicOp::And),
            ("or", _) => Update::Plain(AtomicOp::Or),
            ("xor", _) => Update::Plain(AtomicOp::Xor),
            _ => Update::Plain(AtomicOp::Exchange),
        };
        let moves_bits = matches!(update, Update::CompareSwap | Update::Plain(AtomicOp::Exchange));
        let moved = [Dtype::U16, Dtype::U32, Dtype::U64]
            .into_iter()
            .find(|it| moves_bits && it.size() == dtype.size())
            .unwrap_or(dtype);
        let (mut tiles, mut guard) = (Vec::new(), original.tile);
        for operand in operands {
            let (_, [mask, value]) = self.for_writing(pointers, mask, operand)?;
            guard = mask;
            tiles.push(self.bitcast(&Tensor::number(value, &original.shape, dtype), moved)?.tile);
        }
        let old = self.each_argument(&original, guard, true, |this, memory, place| {
            Some(this.define(
                Op::Atomic(memory, update, ordering),
                &[&place, &tiles[..]].concat(),
                moved.storage(),
                &original.shape,
            ))
        })?;
        let old = Tensor::number(old.expect("a pointer has an argument"), &original.shape, moved);
        self.bitcast(&old, dtype).map(Val::from)
    }

    /// `x.to(type)`, where either is a pointer.
    pub(super) fn cast_pointers(&mut self, tensor: &Tensor, to: Dtype) -> Result<Tensor> {
        if !tensor.is_pointer() {
            let error = self.unsupported("casting an integer to a pointer");
            return Err(error.help("its accesses could not be checked: pass the array as an argument, and add an offset to it"));
        } else if to.size() != tensor.dtype.size() {
            let error =
                self.unsupported("casting a pointer to one whose elements have another size");
            return Err(
                error.help("pass the array with that type, or load it and take the bits apart")
            );
        }
        Ok(Tensor { dtype: to, ..tensor.clone() })
    }

    /// Faults unless `holds` wherever `mask` does.
    pub(super) fn assert(&mut self, holds: &Val, mask: &Val, cause: Cause) -> Result<()> {
        let holds = self.numbers(holds).and_then(|it| self.cast(&it, Dtype::Bool))?;
        let mask = self.mask(mask)?;
        let skipped = mask.with(self.scalar(ir::Op::Not, &[mask.tile], Type::Bool));
        let ok = self
            .binary(BinOp::Or, &holds.into(), &skipped.into())
            .and_then(|it| self.tensor(&it))?;
        if self.known(ok.tile).is_none_or(|known| known.bits == 0) {
            let (site, ok) = (self.site(cause, &ok.shape), self.full(&ok));
            self.perform(Op::Assert(site), &[ok], &[]);
        }
        Ok(())
    }
}
