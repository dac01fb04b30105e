//! Writes the statements that a rewrite of a tile program adds.

use super::ir::*;
use crate::ir::{self, Const, Type};
use crate::source::Span;

pub(super) struct Writer<'a> {
    pub program: &'a mut Program,
    pub span: Span,
}

impl Writer<'_> {
    pub fn perform(&self, out: &mut Vec<Stmt>, op: Op, args: &[Tile]) {
        out.push(Stmt::Inst(Inst::new(None, op, args, self.span)));
    }

    /// An operation that gives a scalar.
    pub fn define(&mut self, out: &mut Vec<Stmt>, op: Op, args: &[Tile], ty: Type) -> Tile {
        let result = self.program.tile(ty, 0, 0);
        out.push(Stmt::Inst(Inst::new(Some(result), op, args, self.span)));
        result
    }

    pub fn scalar(&mut self, out: &mut Vec<Stmt>, op: ir::Op, args: &[Tile], ty: Type) -> Tile {
        self.define(out, Op::Scalar(op), args, ty)
    }

    pub fn constant(&mut self, out: &mut Vec<Stmt>, ty: Type, value: u32) -> Tile {
        self.define(out, Op::Constant(Const::from_bits(ty, value.into())), &[], ty)
    }

    /// The slot after this one in a ring of so many, and the parity of its round.
    pub fn advance(
        &mut self,
        out: &mut Vec<Stmt>,
        [slot, round]: [Tile; 2],
        slots: u32,
    ) -> [Tile; 2] {
        let [zero, one, last] = [0, 1, slots - 1].map(|it| self.constant(out, Type::I32, it));
        let ends = self.scalar(out, ir::Op::Eq, &[slot, last], Type::Bool);
        let following = self.scalar(out, ir::Op::Add, &[slot, one], Type::I32);
        let other = self.scalar(out, ir::Op::Xor, &[round, one], Type::I32);
        [[ends, zero, following], [ends, other, round]]
            .map(|args| self.scalar(out, ir::Op::Select, &args, Type::I32))
    }
}
