//! `cuda.atomic`. What the hardware lacks is a loop around its compare-and-swap.

use super::{Builtin, Call};
use crate::front::lower::value::{Num, Val, View};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Access, AtomicOp, Op, Space, Value};
use crate::request::{Dtype, Element};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin(
        "cuda.atomic.add .sub .min .max .nanmin .nanmax .and_ .or_ .xor .exch .inc .dec",
        "ary idx val",
        Lowerer::atomic,
    ),
    Builtin("cuda.atomic.load", "ary idx", |this, call| {
        let cell = this.element_argument(call)?;
        this.on_bits(&cell, |access| Op::Atomic((access, AtomicOp::Load)), &[Val::int(0)])
    }),
    Builtin("cuda.atomic.store", "ary idx val", |this, call| {
        let cell = this.element_argument(call)?;
        this.on_bits(&cell, |access| Op::Atomic((access, AtomicOp::Store)), &call.args[2..])?;
        Ok(Val::NONE)
    }),
    Builtin("cuda.atomic.cas", "ary idx old val", |this, call| {
        let cell = this.element_argument(call)?;
        this.compare_swap(&cell, &call.args[2..])
    }),
    Builtin("cuda.atomic.compare_and_swap", "ary old val", |this, call| {
        let cell = this.element_of(&call.args[0], &Val::int(0), call)?;
        this.compare_swap(&cell, &call.args[1..])
    }),
];

impl Lowerer {
    /// The element that the first two arguments name.
    pub(super) fn element_argument(&mut self, call: &Call) -> Result<View> {
        self.element_of(&call.args[0], &call.args[1], call)
    }

    fn element_of(&mut self, array: &Val, index: &Val, call: &Call) -> Result<View> {
        let Val::Array(view) = array else {
            let error =
                self.error(format!("`{}` needs an array first, but this is {array}", call.name));
            return Err(error
                .help("pass the array and the index apart, as in `(counts, i, 1)`")
                .into());
        };
        let cell = self.index(view, index, call.spans[0])?;
        if !cell.axes.is_empty() {
            return self
                .fail(format!("`{}` needs one integer index for each axis of {array}", call.name));
        }
        Ok(cell)
    }

    pub(super) fn atomic_type(&self, cell: &View) -> Result<Dtype> {
        self.require_writable(cell)?;
        if cell
            .roots
            .iter()
            .any(|&root| matches!(self.interface.array(root).space, Space::Local { .. }))
        {
            return Err(self
                .error("a local array has no atomics")
                .help("only this thread sees it: use `+=`")
                .into());
        }
        match cell.element {
            Element::Number(dtype) if dtype.size() >= 2 && !dtype.is_complex() => Ok(dtype),
            Element::Number(dtype) if dtype.is_complex() => Err(self
                .error("complex numbers have no atomics")
                .help("update the array's `.real` and `.imag`")
                .into()),
            ref other => self.fail(format!(
                "atomics need integers or floats of 16, 32 or 64 bits, not {}",
                other.name()
            )),
        }
    }

    fn atomic(&mut self, call: &Call) -> Result<Val> {
        let cell = self.element_argument(call)?;
        let dtype = self.atomic_type(&cell)?;
        let mut operand = self.argument(call, 2, |this, val| this.coerce(val, dtype))?;
        let float = !dtype.is_integral();
        let op = match call.name {
            "add" | "sub" if dtype.is_half() => {
                if call.name == "sub" {
                    operand.value = self.build.unary(Op::Neg, operand.value);
                }
                let add = AtomicOp::AddHalves(dtype.half());
                return self.on_bits(&cell, |access| Op::Atomic((access, add)), &[operand.into()]);
            }
            "add" | "sub" | "min" | "max" | "nanmin" | "nanmax" | "exch" if dtype.size() == 2 => {
                return self.atomic_loop(call.name, cell, operand);
            }
            "and_" | "or_" | "xor" if dtype.size() == 2 && !float => {
                return self.atomic_loop(call.name, cell, operand);
            }
            "add" => AtomicOp::Add,
            "sub" => {
                operand.value = self.build.unary(Op::Neg, operand.value);
                AtomicOp::Add
            }
            "exch" if float => {
                let exchange = |access| Op::Atomic((access, AtomicOp::Exchange));
                return self.on_bits(&cell, exchange, &[operand.into()]);
            }
            "min" | "max" | "nanmin" | "nanmax" if float => {
                return self.atomic_loop(call.name, cell, operand);
            }
            "inc" | "dec" if dtype == Dtype::U64 => {
                return self.atomic_loop(call.name, cell, operand);
            }
            "min" | "nanmin" => AtomicOp::Min,
            "max" | "nanmax" => AtomicOp::Max,
            "exch" => AtomicOp::Exchange,
            "and_" if !float => AtomicOp::And,
            "or_" if !float => AtomicOp::Or,
            "xor" if !float => AtomicOp::Xor,
            "inc" if dtype == Dtype::U32 => AtomicOp::Increment,
            "dec" if dtype == Dtype::U32 => AtomicOp::Decrement,
            name => {
                let wanted =
                    if matches!(name, "inc" | "dec") { "uint32 or uint64" } else { "integers" };
                return self
                    .fail(format!("`{name}` needs an array of {wanted}, not of {}", dtype.name()));
            }
        };
        let old = self.access(
            &cell,
            |access| Op::Atomic((access, op)),
            &[operand.value],
            dtype.register(),
        );
        Ok(Num::new(dtype, old).into())
    }

    /// The loop keeps the element's bits, which a 16-bit float's value may not give back.
    fn atomic_loop(&mut self, name: &str, cell: View, operand: Num) -> Result<Val> {
        if !operand.dtype().is_integral() {
            self.note_punning(&cell);
        }
        let bits = Num::of(Value::zero(operand.dtype().storage().unsigned())).dtype();
        let cell = View { element: Element::Number(bits), ..cell };
        self.call_library("atomics", &format!("atomic_{name}"), vec![cell.into(), operand.into()])
    }

    fn compare_swap(&mut self, cell: &View, operands: &[Val]) -> Result<Val> {
        if self.atomic_type(cell)?.is_half() {
            let error = self.error("16-bit floats can't be compared and swapped");
            return Err(error.help("swap their bits, in the array's `.view(uint16)`").into());
        }
        self.on_bits(cell, Op::CompareSwap, operands)
    }

    /// An atomic that takes floats and short integers as their bits.
    fn on_bits(&mut self, cell: &View, op: impl Fn(Access) -> Op, operands: &[Val]) -> Result<Val> {
        let dtype = self.atomic_type(cell)?;
        if !dtype.is_integral() {
            self.note_punning(cell);
        }
        let is_plain = dtype.is_integral() && dtype.size() >= 4;
        let bits = if is_plain { dtype.storage() } else { dtype.storage().unsigned() };
        let operand = |val| -> Result<Value> {
            let value = self.coerce(val, dtype)?.value;
            let stored = self.encode(value, dtype);
            Ok(self.build.reinterpret(stored, bits))
        };
        let operands = operands.iter().map(operand).collect::<Result<Vec<_>>>()?;
        let old = self.access(cell, op, &operands, bits);
        let stored = self.build.reinterpret(old, dtype.storage());
        Ok(Num::new(dtype, self.decode(stored, dtype)).into())
    }
}
