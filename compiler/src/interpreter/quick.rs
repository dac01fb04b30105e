//! The commonest operations on integers, decoded beforehand. They are most of a tile kernel's steps.

use crate::ir::*;

/// A register's bits or'ed with a constant's. Register 0 is always zero.
#[derive(Clone, Copy, Default)]
struct Operand {
    register: usize,
    bits: u64,
}

pub(super) struct Quick {
    op: Op,
    operands: [Operand; 3],
    result: usize,
    /// The sign bit of the first operand's type, or zero.
    sign: u64,
    /// The bits of the result's type.
    mask: u64,
}

impl Quick {
    pub fn of(Inst { op, args, results, .. }: &Inst, registers: &[usize]) -> Option<Self> {
        use Op::*;
        let (ty, result) = (args.first()?.ty(), results.first()?);
        let is_integral = !ty.is_float() && !result.ty.is_float();
        let applies = match op {
            Select | Bitcast => true,
            Add | Sub | Mul | And | Or | Xor | Shl | Shr | Eq | Ne | Lt | Le | Cast => is_integral,
            _ => false,
        };
        let operand = |at: usize| match args.get(at) {
            Some(Value::Var(var)) => Operand { register: registers[var.index()], bits: 0 },
            Some(Value::Const(constant)) => Operand { register: 0, bits: constant.bits },
            None => Operand::default(),
        };
        applies.then(|| Self {
            op: *op,
            operands: [0, 1, 2].map(operand),
            result: registers[result.index()],
            sign: u64::from(ty.is_signed()) << (ty.bits() - 1),
            mask: Const::from_bits(result.ty, u64::MAX).bits,
        })
    }

    pub fn run(&self, registers: &mut [u64]) {
        let ([first, second, third], sign) = (&self.operands, self.sign);
        let a = registers[first.register] | first.bits;
        let b = registers[second.register] | second.bits;
        let extended = (a ^ sign) as i128 - sign as i128;
        let result = match self.op {
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl if b >= 64 => 0,
            Op::Shl => a << b,
            Op::Shr => (extended >> if b < 64 { b } else { 64 }) as u64,
            Op::Eq => (a == b) as u64,
            Op::Ne => (a != b) as u64,
            Op::Lt => (a ^ sign < b ^ sign) as u64,
            Op::Le => (a ^ sign <= b ^ sign) as u64,
            Op::Select if a == 0 => registers[third.register] | third.bits,
            Op::Select => b,
            _ => extended as u64,
        };
        registers[self.result] = result & self.mask;
    }
}
