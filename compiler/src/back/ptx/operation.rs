//! One arm for each operation of the IR.

use super::registers::{exact, held};
use super::{Printer, emit};
use crate::ir::*;
use crate::target::Feature;

impl Printer<'_> {
    pub(super) fn operation(&mut self, inst: &Inst) {
        self.locate(inst.span);
        self.before_first_effect &= matches!(inst.op.effect(), Effect::Pure | Effect::Read)
            || matches!(inst.op, Op::Check(_))
            || matches!(inst.op, Op::Store(it) if self.interface.array(it.array).is_shared());
        if let Some(register) = self.instructions(inst) {
            self.registers.bind(inst.results[0], register);
            self.share_addresses(inst.results[0]);
        }
    }

    /// Emits the operation, and returns the new register with its result, if it has just one.
    fn instructions(&mut self, inst: &Inst) -> Option<String> {
        let args = &inst.args[..];
        let result = inst.results.first().map_or(Type::Bool, |var| var.ty);
        let ty = args.first().map_or(result, |arg| arg.ty());
        let (t, bits, rn) = (exact(ty), held(ty), if ty.is_float() { ".rn" } else { "" });
        let mut plain = |mnemonic: String| {
            let operands: Vec<_> = args.iter().map(|&arg| self.operand(arg)).collect();
            self.compute(result, &mnemonic, &operands.join(", "))
        };
        Some(match inst.op {
            Op::Param(word) => self.load_word(HEADER_WORDS + word as usize, result),
            Op::ThreadIdx(axis) => self.copy(result, &format!("%tid.{}", axis.name())),
            Op::BlockIdx(axis) => self.copy(result, &format!("%ctaid.{}", axis.name())),
            Op::BlockDim(axis) => self.copy(result, &format!("%ntid.{}", axis.name())),
            Op::GridDim(axis) => self.copy(result, &format!("%nctaid.{}", axis.name())),
            Op::LaneId => self.copy(result, "%laneid"),
            Op::SharedBytes => self.copy(result, "%dynamic_smem_size"),

            Op::Add => plain(format!("add{rn}.{t}")),
            Op::Sub => plain(format!("sub{rn}.{t}")),
            Op::Mul => plain(format!("mul{}.{t}", if ty.is_float() { rn } else { ".lo" })),
            Op::Div if ty.is_float() => self.float_division(args[0], args[1]),
            Op::Div | Op::Rem => self.floor_division(inst.op, args[0], args[1]),
            Op::MulHigh => plain(format!("mul.hi.{t}")),
            Op::Neg => plain(format!("neg.{}", t.replace('u', "s"))),
            Op::Min => plain(format!("min.{t}")),
            Op::Max => plain(format!("max.{t}")),
            Op::Abs => plain(format!("abs.{t}")),
            Op::CopySign => {
                let (size, sign) = (self.operand(args[0]), self.operand(args[1]));
                self.compute(ty, &format!("copysign.{t}"), &format!("{sign}, {size}"))
            }
            Op::Fma => plain(format!("fma.rn.{t}")),
            Op::Sqrt => plain(format!("sqrt.rn.{t}")),
            Op::QuickDiv => self.quick_quotient(args[0], args[1]),
            Op::QuickSqrt => self.quick_root(args[0]),
            Op::Round(rounding) => plain(format!(
                "cvt.{}.{t}.{t}",
                match rounding {
                    Rounding::Down => "rmi",
                    Rounding::Up => "rpi",
                    Rounding::TowardZero => "rzi",
                    Rounding::NearestEven => "rni",
                }
            )),
            Op::Approximate(function) => plain(format!(
                "{}.approx.ftz.f32",
                match function {
                    Approximation::Reciprocal => "rcp",
                    Approximation::Sqrt => "sqrt",
                    Approximation::Exp2 => "ex2",
                    Approximation::Log2 => "lg2",
                    Approximation::Sin => "sin",
                    Approximation::Cos => "cos",
                }
            )),
            Op::Native(Native::Divide) => plain("div.full.f32".into()),
            Op::Native(Native::Exp2) => plain("ex2.approx.f32".into()),
            Op::Native(Native::Rsqrt) => plain("rsqrt.approx.ftz.f32".into()),
            Op::Native(Native::Tanh) => {
                let tanh = plain("tanh.approx.f32".into());
                self.require(Feature::Tanh);
                tanh
            }
            Op::Native(Native::Pair(half)) => {
                let floats = [0, 1].map(|at| self.register(args[at]));
                self.round_pair(half, &floats)
            }

            Op::And => plain(format!("and.{bits}")),
            Op::Or => plain(format!("or.{bits}")),
            Op::Xor => plain(format!("xor.{bits}")),
            Op::Not => plain(format!("not.{bits}")),
            Op::Shl => plain(format!("shl.{bits}")),
            Op::Shr => plain(format!("shr.{t}")),
            Op::CountOnes => plain(format!("popc.{bits}")),
            Op::LeadingZeros => plain(format!("clz.{bits}")),
            Op::ReverseBits => plain(format!("brev.{bits}")),
            Op::PermuteBytes => self.permute_bytes(args),
            Op::DotBytes => plain(format!("dp4a.{t}.{}", exact(args[1].ty()))),

            // For sm_90 and sm_100, ptxas 12.9 and 13.0 get `max(min(x, c), 0) == c` wrong as `.s32`.
            Op::Eq => plain(format!("setp.eq.{bits}")),
            Op::Ne => plain(format!("setp.{}.{bits}", if ty.is_float() { "neu" } else { "ne" })),
            Op::Lt => plain(format!("setp.lt.{t}")),
            Op::Le => plain(format!("setp.le.{t}")),
            Op::Select if args[0] == Value::TRUE => {
                let value = self.operand(args[1]);
                self.copy(result, &value)
            }
            Op::Select if result.is_integer() && result.bytes() == 8 => self.select_halves(args),
            Op::Select => {
                let [condition, then, otherwise] = [0, 1, 2].map(|at| self.operand(args[at]));
                self.select(result, &condition, &then, &otherwise)
            }
            Op::Unlikely => {
                let condition = plain("mov.pred".into());
                self.rare = Some(inst.results[0].into()).filter(|_| self.interface.is_tiled);
                condition
            }

            Op::Cast => self.cast(args[0], result),
            Op::Bitcast => plain(format!("mov.b{}", ty.bits())),
            Op::FromHalf | Op::ToHalf => {
                let source = self.register(args[0]);
                self.with_half(&source, ty, result)
            }
            Op::Halves((half, op)) => {
                let operands = Vec::from_iter(args.iter().map(|&arg| self.register(arg)));
                self.on_halves(half, op, &operands, ty)
            }

            Op::Wrap => self.wrap(args[0], args[1]),
            Op::Within => plain(format!("setp.lt.{}", exact(ty.unsigned()))),
            Op::Check(site) => {
                return self.effect(|this| this.check(site, [args[0], args[1], args[2]]));
            }

            Op::Load(_) if self.fusions.absorbs(inst) => return None,
            Op::Load(access) => return self.effect(|this| this.load(access, inst)),
            Op::Store(access) => return self.effect(|this| this.store(access, args)),
            Op::StoreAsync(access) => return self.effect(|this| this.store_async(access, inst)),
            Op::StandIn(_) => return self.effect(|this| this.stand_in(args)),
            Op::Assigned => return None,
            Op::CommitCopies | Op::WaitCopies(_) if !self.fusions.copies => return None,
            Op::CommitCopies => return self.effect(|this| emit!(this, "cp.async.commit_group")),
            Op::WaitCopies(pending) => {
                return self.effect(|this| emit!(this, "cp.async.wait_group {pending}"));
            }
            Op::Atomic((access, op)) => self.atomic(access, Some(op), inst),
            Op::CompareSwap(access) => self.atomic(access, None, inst),
            Op::Clear(array) => return self.effect(|this| this.clear(array)),

            Op::Barrier | Op::BarrierCount => return self.barrier(args),
            Op::GridBarrier => return self.effect(Self::grid_barrier),
            Op::Fence(scope) => {
                return self.effect(|this| {
                    emit!(
                        this,
                        "membar.{}",
                        match scope {
                            Scope::Block => "cta",
                            Scope::Device => "gl",
                            Scope::System => "sys",
                        }
                    )
                });
            }
            Op::Sleep => return self.effect(|this| this.wait("nanosleep.u32", args)),

            Op::WarpBarrier => return self.effect(|this| this.wait("bar.warp.sync", args)),
            Op::Shuffle(mode) => self.shuffle(mode, args),
            Op::Ballot => self.among_lanes("vote.sync.ballot.b32", args),
            Op::Match => {
                self.among_lanes(&format!("match.any.sync.b{}", args[1].ty().bits()), args)
            }
            Op::ActiveMask => {
                let lanes = self.registers.fresh(result);
                emit!(self, "activemask.b32 {lanes}");
                lanes
            }

            Op::Distribute(transposed) => {
                return self.effect(|this| this.distribute(transposed, inst));
            }
            Op::TileProduct(factors) => {
                return self.effect(|this| this.tile_product(factors, inst));
            }
            Op::BeginProducts => return self.effect(|this| this.begin_products(inst)),
            Op::GroupProduct(product) => {
                return self.effect(|this| this.group_product(product, inst));
            }
            Op::WaitProducts(pending) => {
                return self.effect(|this| this.wait_products(pending, inst));
            }
            Op::Publish => return self.effect(Self::publish),
            Op::Elect => self.elect(),
            Op::Signal((array, signal)) => return self.effect(|it| it.signal(array, signal, args)),
            Op::Transfer((array, map)) => return self.effect(|it| it.transfer(array, map, args)),
            Op::Send((array, map)) => return self.effect(|it| it.send(array, map, args)),
            Op::WaitSent => return self.effect(|it| emit!(it, "cp.async.bulk.wait_group.read 0")),
            Op::WaitUnless(array) => self.wait_unless(array, args),
            Op::Side(side) => return self.effect(|this| this.take_side(side)),
            Op::Outlast => return self.effect(|this| emit!(this, "bar.sync 0")),
            Op::Program => return self.effect(|this| this.start_program(args)),

            Op::Print(format) => return self.effect(|this| this.print_line(format, args)),

            Op::Call(callee) | Op::PureCall(callee) => {
                return self.effect(|this| this.call(callee, inst));
            }
            Op::Argument(at) => self.receive("arguments", at as usize, result),
            Op::Return => return self.effect(|this| this.pass("results", args)),
        })
    }

    fn permute_bytes(&mut self, args: &[Value]) -> String {
        // A nibble's fourth bit would make `prmt` spread the byte's sign.
        const BYTE_NUMBERS: i128 = 0x7777;
        let [low, high, selector] = [0, 1, 2].map(|at| self.operand(args[at]));
        let selector = match args[2].as_int() {
            Some(constant) => format!("{:#06x}", constant & BYTE_NUMBERS),
            None => self.compute(Type::U32, "and.b32", &format!("{selector}, {BYTE_NUMBERS:#x}")),
        };
        self.compute(Type::U32, "prmt.b32", &format!("{low}, {high}, {selector}"))
    }

    fn effect(&mut self, emit: impl FnOnce(&mut Self)) -> Option<String> {
        emit(self);
        None
    }
}
