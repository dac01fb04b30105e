//! The instructions for each operation.

use std::array::from_fn;

use chalco_contract::bytecode::{
    self, AccessKind, AccessOp, Arithmetic, Exchange, Input, Instruction, MatrixOp, Register,
    SyncPoint,
};

use super::Printer;
use crate::ir::*;

impl Printer<'_, '_> {
    pub(super) fn inst(&mut self, inst: &Inst) {
        let is_used = inst.results.iter().any(|var| self.used.contains(var));
        if inst.op.effect() == Effect::Pure && !is_used {
            return;
        }
        self.locate(inst.span);
        let to = Vec::from_iter(inst.results.iter().map(|&var| self.register(var.into())));
        let args = Vec::from_iter(inst.args.iter().map(|&arg| self.register(arg)));
        let input = |input| Instruction::Input { to: to[0], input };
        let compute = |op| compute(op, inst.args[0].ty(), to[0], &args);
        let warp = |exchange| Instruction::Sync(SyncPoint::Warp { mask: args[0], exchange });
        let matrix = |op| {
            let args = from_fn(|at| args[at % args.len()] as u32);
            Instruction::Sync(SyncPoint::Matrix { op, to: to[0], args })
        };
        let instruction = match inst.op {
            Op::Param(word) => input(Input::Word(HEADER_WORDS + word as usize)),
            Op::ThreadIdx(axis) => input(Input::ThreadIdx(axis)),
            Op::BlockIdx(axis) => input(Input::BlockIdx(axis)),
            Op::BlockDim(axis) => input(Input::BlockDim(axis)),
            Op::GridDim(axis) => input(Input::GridDim(axis)),
            Op::LaneId => input(Input::Lane),
            Op::SharedBytes => input(Input::SharedBytes),

            Op::Add => compute(Arithmetic::Add),
            Op::Sub => compute(Arithmetic::Sub),
            Op::Mul => compute(Arithmetic::Mul),
            Op::Div | Op::QuickDiv => compute(Arithmetic::Div),
            Op::Rem => compute(Arithmetic::Rem),
            Op::MulHigh => compute(Arithmetic::MulHigh),
            Op::Neg => compute(Arithmetic::Neg),
            Op::Min => compute(Arithmetic::Min),
            Op::Max => compute(Arithmetic::Max),
            Op::Abs => compute(Arithmetic::Abs),
            Op::CopySign => compute(Arithmetic::CopySign),
            Op::Fma => compute(Arithmetic::Fma),
            Op::Sqrt | Op::QuickSqrt => compute(Arithmetic::Sqrt),
            Op::And => compute(Arithmetic::And),
            Op::Or | Op::Unlikely => compute(Arithmetic::Or),
            Op::Xor => compute(Arithmetic::Xor),
            Op::Not => compute(Arithmetic::Not),
            Op::Shl => compute(Arithmetic::Shl),
            Op::Shr => compute(Arithmetic::Shr),
            Op::CountOnes => compute(Arithmetic::CountOnes),
            Op::LeadingZeros => compute(Arithmetic::LeadingZeros),
            Op::ReverseBits => compute(Arithmetic::ReverseBits),
            Op::PermuteBytes => compute(Arithmetic::PermuteBytes),
            Op::DotBytes => compute(Arithmetic::DotBytes(inst.args[1].ty())),
            Op::Eq => compute(Arithmetic::Eq),
            Op::Ne => compute(Arithmetic::Ne),
            Op::Lt => compute(Arithmetic::Lt),
            Op::Le => compute(Arithmetic::Le),
            Op::Select => compute(Arithmetic::Select),
            Op::FromHalf => compute(Arithmetic::FromHalf),
            Op::ToHalf => compute(Arithmetic::ToHalf),
            Op::Native(Native::Pair(half)) => compute(Arithmetic::Pair(half)),
            Op::Halves((half, op)) => compute(Arithmetic::Halves { half, op }),
            Op::Wrap => compute(Arithmetic::Wrap),
            Op::Within => compute(Arithmetic::Within),
            Op::Round(rounding) => compute(Arithmetic::Round(rounding)),
            Op::Approximate(function) => compute(Arithmetic::Approximate(function)),
            Op::Cast => compute(Arithmetic::Cast(inst.results[0].ty)),
            Op::Bitcast => compute(Arithmetic::Copy),

            Op::Check(site) => {
                Instruction::Check { ok: args[0], index: args[1], size: args[2], site }
            }
            Op::StandIn(_) => unreachable!("the bytecode is not coarsened"),
            Op::Assigned => {
                let name = inst.args[0].as_var().and_then(|flag| self.ids.name(flag));
                let text = self.shared.text(name.unwrap_or_default());
                Instruction::Assigned { flag: args[0], text }
            }

            Op::Load(access) => return self.load(inst, access.kind, &to),
            Op::Store(_) => return self.store(inst, AccessKind::Write, &args[2..]),
            Op::StoreAsync(_) => return self.store(inst, AccessKind::CopyTo, &args[2..]),
            Op::Atomic((_, op)) => self.atomic(inst, AccessOp::Atomic(op), [args[2]; 2]),
            Op::CompareSwap(_) => self.atomic(inst, AccessOp::CompareSwap, [args[2], args[3]]),
            Op::CommitCopies => Instruction::CommitCopies,
            Op::WaitCopies(pending) => Instruction::WaitCopies { pending: pending as usize },
            Op::Clear(array) => Instruction::Clear { array: array.0 as usize },

            Op::Barrier => Instruction::Sync(SyncPoint::Block { count: None }),
            Op::BarrierCount => {
                Instruction::Sync(SyncPoint::Block { count: Some([to[0], args[0]]) })
            }
            Op::GridBarrier => Instruction::Sync(SyncPoint::Grid),
            Op::Fence(scope) => Instruction::Fence(scope),
            // A loop that waits gives way to other threads at its poll.
            Op::Sleep => return,

            Op::WarpBarrier => warp(Exchange::Nothing),
            Op::Shuffle(mode) => {
                warp(Exchange::Shuffle { mode, to: to[0], value: args[1], lane: args[2] })
            }
            Op::Ballot => warp(Exchange::Ballot { to: to[0], vote: args[1] }),
            Op::Match => warp(Exchange::Match { to: to[0], value: args[1] }),
            Op::ActiveMask => Instruction::Sync(SyncPoint::ActiveMask { to: to[0] }),
            Op::Distribute(_) if inst.args[0].ty() == Type::I8 => matrix(MatrixOp::DistributeBytes),
            Op::Distribute(transposed) => matrix(MatrixOp::Distribute { transposed }),
            Op::Native(_)
            | Op::TileProduct(Factors::Tf32)
            | Op::BeginProducts
            | Op::GroupProduct(_)
            | Op::WaitProducts(_)
            | Op::Publish
            | Op::Elect
            | Op::WaitUnless(_)
            | Op::Side(_)
            | Op::Outlast
            | Op::Program
            | Op::Signal(_)
            | Op::Send(_)
            | Op::WaitSent
            | Op::Transfer(_) => unreachable!("only the GPU's versions have it"),
            Op::TileProduct(Factors::Half(half)) => matrix(MatrixOp::HalfProduct(half)),
            Op::TileProduct(Factors::I8) => matrix(MatrixOp::ByteProduct),

            Op::Call(_) | Op::PureCall(_) | Op::Argument(_) | Op::Return => {
                unreachable!("the unoptimised body has every call inlined")
            }
            Op::Print(format) => {
                self.pieces(format, &args);
                Instruction::Print
            }
        };
        self.emit(instruction);
    }

    /// An access to the place that `inst` names, with no operands and no result yet.
    fn access(&self, inst: &Inst, op: AccessOp, kind: AccessKind) -> bytecode::Access {
        let access = inst.op.access().expect("the operation addresses memory");
        assert_eq!(access.displacement, 0, "only passes displace an access");
        let guard = self.register(inst.args[1]);
        bytecode::Access {
            op,
            kind,
            ty: inst.accessed_type(),
            array: access.array.0 as usize,
            offset: self.register(inst.args[0]),
            neighbour: 0,
            guard,
            operands: [guard; 2],
            to: None,
            counts: false,
        }
    }

    fn load(&mut self, inst: &Inst, kind: LoadKind, results: &[Register]) {
        let kind = match kind {
            LoadKind::Plain => AccessKind::Read,
            LoadKind::Coherent => AccessKind::AtomicRead,
            LoadKind::Async => AccessKind::CopyFrom,
        };
        let (first, counts) = (self.access(inst, AccessOp::Load, kind), kind.is_atomic());
        for (neighbour, &to) in (0..).zip(results) {
            let part = bytecode::Access { neighbour, to: Some(to), counts, ..first };
            self.emit(Instruction::Access(part));
        }
    }

    fn store(&mut self, inst: &Inst, kind: AccessKind, values: &[Register]) {
        let first = self.access(inst, AccessOp::Store, kind);
        for (neighbour, &value) in (0..).zip(values) {
            let part = bytecode::Access { neighbour, operands: [value; 2], ..first };
            self.emit(Instruction::Access(part));
        }
    }

    fn atomic(&self, inst: &Inst, op: AccessOp, operands: [Register; 2]) -> Instruction {
        let is_load = op == AccessOp::Atomic(AtomicOp::Load);
        let kind = if is_load { AccessKind::AtomicRead } else { AccessKind::Atomic };
        let old = inst.results[0];
        Instruction::Access(bytecode::Access {
            operands,
            to: self.used.contains(&old).then(|| self.register(old.into())),
            counts: self.compared.contains(&old),
            ..self.access(inst, op, kind)
        })
    }

    fn pieces(&mut self, format: u32, operands: &[Register]) {
        let (interface, mut operands) = (self.shared.interface, operands.iter());
        for piece in &interface.formats[format as usize] {
            let mut next = || *operands.next().expect("a print has an operand for each piece");
            let instructions = match piece {
                Piece::Text(text) => vec![Instruction::Text { text: self.shared.text(text) }],
                &Piece::Operand(ty) => vec![Instruction::Show { ty, value: next() }],
                Piece::Characters => {
                    (0..3).map(|_| Instruction::Characters { value: next() }).collect()
                }
            };
            for instruction in instructions {
                self.emit(instruction);
            }
        }
    }
}

pub(super) fn compute(op: Arithmetic, ty: Type, to: Register, args: &[Register]) -> Instruction {
    Instruction::Compute { op, ty, to, args: from_fn(|at| *args.get(at).unwrap_or(&args[0])) }
}
