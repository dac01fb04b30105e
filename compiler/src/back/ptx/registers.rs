//! Names for values, and PTX's spelling of types.

use rustc_hash::FxHashMap;

use super::{Printer, emit};
use crate::ir::{Type, Value, Var};

/// Each kind of register: its prefix and its type. Short integers are held extended to 32 bits.
const CLASSES: [(&str, &str); 5] =
    [("%p", "pred"), ("%r", "b32"), ("%rd", "b64"), ("%f", "f32"), ("%fd", "f64")];

fn class(ty: Type) -> usize {
    match ty {
        Type::Bool => 0,
        Type::I8 | Type::I16 | Type::I32 | Type::U8 | Type::U16 | Type::U32 => 1,
        Type::I64 | Type::U64 => 2,
        Type::F32 => 3,
        Type::F64 => 4,
    }
}

/// The type of the register that holds a `ty`, as `mov` and `selp` take it.
pub(super) fn held(ty: Type) -> &'static str {
    CLASSES[class(ty)].1
}

/// The type as arithmetic and memory instructions take it.
pub(super) fn exact(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "s8",
        Type::I16 => "s16",
        Type::I32 => "s32",
        Type::I64 => "s64",
        Type::Bool | Type::U8 => "u8",
        Type::U16 | Type::U32 | Type::U64 | Type::F32 | Type::F64 => ty.name(),
    }
}

#[derive(Default)]
pub(super) struct Registers {
    counts: [usize; CLASSES.len()],
    names: FxHashMap<Var, String>,
}

impl Registers {
    pub fn fresh(&mut self, ty: Type) -> String {
        self.counts[class(ty)] += 1;
        format!("{}{}", CLASSES[class(ty)].0, self.counts[class(ty)] - 1)
    }

    pub fn of(&mut self, var: Var) -> String {
        if !self.names.contains_key(&var) {
            let name = self.fresh(var.ty);
            self.names.insert(var, name);
        }
        self.names[&var].clone()
    }

    /// Says that `var`, which is not yet used, is in the register `name`.
    pub fn bind(&mut self, var: Var, name: String) {
        self.names.insert(var, name);
    }

    pub fn declarations(&self) -> String {
        let used = CLASSES.iter().zip(self.counts).filter(|(_, count)| *count > 0);
        used.map(|((prefix, ty), count)| format!("  .reg .{ty} {prefix}<{count}>;\n")).collect()
    }
}

impl Printer<'_> {
    /// A register or an immediate. A predicate can't be an immediate.
    pub(super) fn operand(&mut self, value: Value) -> String {
        match value {
            Value::Var(var) => self.registers.of(var),
            Value::Const(constant) => match constant.ty {
                Type::Bool => self.compute(Type::Bool, "mov.pred", &constant.bits.to_string()),
                Type::F32 => format!("0f{:08X}", constant.bits),
                Type::F64 => format!("0d{:016X}", constant.bits),
                Type::I64 | Type::U64 if constant.bits >> 63 != 0 => {
                    format!("0x{:X}", constant.bits)
                }
                _ => constant.int().to_string(),
            },
        }
    }

    /// `value` for an instruction that takes no immediate there.
    pub(super) fn register(&mut self, value: Value) -> String {
        let operand = self.operand(value);
        if operand.starts_with('%') { operand } else { self.copy(value.ty(), &operand) }
    }

    pub(super) fn copy(&mut self, ty: Type, source: &str) -> String {
        self.compute(ty, &format!("mov.{}", held(ty)), source)
    }

    pub(super) fn assign(&mut self, var: Var, source: &str) {
        let register = self.registers.of(var);
        emit!(self, "mov.{} {register}, {source}", held(var.ty));
    }
}
