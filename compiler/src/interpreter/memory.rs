//! Loads, stores and atomics on sparse arrays, each checked against the array's true elements.

use rustc_hash::FxHashMap;

use super::Stop;
use super::block::{Machine, Thread};
use super::races::Moment;
use crate::ir::*;

/// An array, and an offset in it in bytes.
pub(super) type Cell = (ArrayId, i64);
/// The elements that have been written.
pub(super) type Cells = FxHashMap<Cell, u64>;

/// Whether an element is at `offset`. Each stride must exceed the reach of the shorter ones.
fn is_element(mut axes: Vec<(i128, i128)>, offset: i128) -> bool {
    let lowest: i128 = axes.iter().map(|(extent, stride)| ((extent - 1) * stride).min(0)).sum();
    axes.sort_by_key(|axis| -axis.1.abs());
    let rest = axes.iter().fold(offset - lowest, |rest, &(extent, stride)| {
        rest - rest.checked_div(stride.abs()).unwrap_or(0).min(extent - 1) * stride.abs()
    });
    offset >= lowest && rest == 0 && axes.iter().all(|axis| axis.0 > 0)
}

impl Machine<'_> {
    pub(super) fn access(
        &mut self,
        thread: &mut Thread,
        inst: &Inst,
        access: Access,
    ) -> Result<(), Stop> {
        let operands: Values = inst.args.iter().map(|&arg| thread.value(arg)).collect();
        let (array, stored) = (self.interface.array(access.array), &operands[2..]);
        let dropped = thread.faulted
            && inst.op.effect() != Effect::Read
            && matches!(array.space, Space::Global { .. });
        if operands[1] == Value::FALSE || dropped {
            inst.results.iter().for_each(|&var| thread.set(var, Value::zero(var.ty)));
            return Ok(());
        }
        let first = thread.int(operands[0]) + i128::from(access.displacement);
        let width = if inst.results.is_empty() { stored.len() } else { inst.results.len() };
        let size = inst.accessed_type().bytes();
        let first = first * i128::from(size);
        self.check_address(array, first, width as i128, size.into())?;
        for at in 0..width {
            let cell = (access.array, first as i64 + at as i64 * i64::from(size));
            self.note_touch(cell, inst, thread.now)?;
            let new = match inst.results.get(at) {
                Some(&result) => {
                    let old = self.read(thread, cell, result.ty);
                    thread.set(result, old);
                    updated(inst.op, old, stored)
                }
                None => Some(stored[at]),
            };
            if let Some(new) = new.and_then(Value::as_const) {
                self.cells(thread, access.array).insert(cell, new.bits);
            }
        }
        Ok(())
    }

    fn note_touch(&mut self, cell: Cell, inst: &Inst, now: Moment) -> Result<(), Stop> {
        let (array, thread) = (self.interface.array(cell.0), (now.block, now.thread));
        if let Some(races) = &mut self.races
            && array.is_writable()
            && !array.is_local()
        {
            self.run.unspecified |=
                races.touch(cell, inst.op, inst.accessed_type().is_float(), now);
        }
        if self.owned.contains(&cell.0) && *self.owners.entry(cell).or_insert(thread) != thread {
            return Err(Stop::Broke(format!(
                "two threads touch the owned `{}` at {}",
                array.name, cell.1
            )));
        }
        Ok(())
    }

    /// For `width` values of `size` bytes each, from the byte `first`.
    fn check_address(
        &self,
        array: &Array,
        first: i128,
        width: i128,
        size: i128,
    ) -> Result<(), Stop> {
        let exists = |byte: i128| match &array.space {
            Space::Global { .. } => {
                let element = byte.div_euclid((array.unit * array.element.bytes()).into());
                is_element(self.launch.of(self.interface).axes(array), element)
            }
            Space::Shared { bytes } | Space::Local { bytes } => {
                (0..i128::from(*bytes)).contains(&byte)
            }
            Space::Table(data) => (0..data.len() as i128).contains(&byte),
            Space::DynamicShared => {
                (0..i128::from(self.launch.geometry.shared_bytes)).contains(&byte)
            }
        };
        let base = match array.space {
            Space::Global { word, .. } => self.launch.words[word as usize].into(),
            _ => 0,
        };
        let problem = if !(0..width)
            .flat_map(|at| [at * size, (at + 1) * size - 1])
            .all(|at| exists(first + at))
        {
            "outside its elements"
        } else if (base + first) % (width * size) != 0 {
            "misaligned"
        } else {
            return Ok(());
        };
        Err(Stop::Broke(format!(
            "an access of {width} at byte {first} in `{}` is {problem}",
            array.name
        )))
    }

    fn cells<'t>(&'t mut self, thread: &'t mut Thread, array: ArrayId) -> &'t mut Cells {
        match self.interface.array(array).space {
            Space::Global { .. } | Space::Table(_) => &mut self.global,
            Space::Shared { .. } | Space::DynamicShared => &mut self.shared,
            Space::Local { .. } => &mut thread.local,
        }
    }

    fn read(&mut self, thread: &mut Thread, cell @ (array, offset): Cell, ty: Type) -> Value {
        let written = self.cells(thread, array).get(&cell).copied();
        let bits = written.unwrap_or_else(|| match &self.interface.array(array).space {
            Space::Global { .. } => (self.launch.contents)((array.0 as usize, offset)),
            Space::Table(data) => {
                let bytes = &data[offset as usize..][..ty.bytes() as usize];
                bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
            }
            Space::Shared { .. } | Space::DynamicShared => {
                self.run.unspecified = true;
                0
            }
            Space::Local { .. } => 0,
        });
        Value::Const(Const::from_bits(ty, bits))
    }
}

/// What an atomic leaves in an element that held `old`. `None` for a load.
pub(super) fn updated(op: Op, old: Value, operands: &[Value]) -> Option<Value> {
    let (operand, ty) = (*operands.first()?, old.ty());
    let apply = |op| evaluate(op, &[old, operand], ty);
    let Op::Atomic((_, atomic)) = op else {
        return Some(if old == operand { operands[1] } else { old });
    };
    match (atomic, old.as_int().zip(operand.as_int())) {
        (AtomicOp::Add, _) => apply(Op::Add),
        (AtomicOp::AddHalves(half), _) => {
            evaluate(Op::Halves((half, HalfOp::Fma)), &[old, ones(half, ty), operand], ty)
        }
        (AtomicOp::Min, _) => apply(Op::Min),
        (AtomicOp::Max, _) => apply(Op::Max),
        (AtomicOp::And, _) => apply(Op::And),
        (AtomicOp::Or, _) => apply(Op::Or),
        (AtomicOp::Xor, _) => apply(Op::Xor),
        (AtomicOp::Increment, Some((old, most))) => {
            Some(Value::int(ty, if old >= most { 0 } else { old + 1 }))
        }
        (AtomicOp::Decrement, Some((old @ 1.., most))) if old <= most => {
            Some(Value::int(ty, old - 1))
        }
        (AtomicOp::Load, _) => None,
        (AtomicOp::Exchange | AtomicOp::Store, _) => Some(operand),
        (AtomicOp::Increment | AtomicOp::Decrement, _) => Some(operand),
    }
}
