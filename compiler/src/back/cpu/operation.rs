//! Prints each operation.

use super::body::{Printer, binding, tuple};
use super::split::DEADLOCK;
use super::{literal, operand};
use crate::ir::*;

impl Printer<'_> {
    pub fn inst(&mut self, inst: &Inst) {
        let args: Vec<_> = inst.args.iter().map(|&arg| operand(arg)).collect();
        let [a, b, c] = [0, 1, 2].map(|at| args.get(at).map_or("", String::as_str));
        let from = inst.args.first().map_or(Type::Bool, |arg| arg.ty());
        let to = inst.results.first().map_or(from, |var| var.ty);
        let (float, t) = (from.is_float(), from.name());
        let call = |function: &str| format!("{function}({})", args.join(", "));
        let method = |name: &str| call(&format!("{t}::{name}"));
        let infix = |operator: &str| format!("{a} {operator} {b}");

        let value = match inst.op {
            Op::Param(word) => format!("word{word}"),
            Op::ThreadIdx(axis) => format!("thread.index[{}] as i32", axis as usize),
            Op::BlockIdx(axis) => format!("thread.block[{}] as i32", axis as usize),
            Op::BlockDim(axis) => format!("shape.block[{}] as i32", axis as usize),
            Op::GridDim(axis) => format!("shape.grid[{}] as i32", axis as usize),
            Op::LaneId => "thread.lane as i32".into(),
            Op::SharedBytes => "shape.shared_bytes as i32".into(),

            Op::Add if float => infix("+"),
            Op::Sub if float => infix("-"),
            Op::Mul if float => infix("*"),
            Op::Div if float => infix("/"),
            Op::QuickDiv => infix("/"),
            Op::Neg if float => format!("-({a})"),
            Op::Min if float && !is_ordinary(inst.args[1]) => call("rt::cpu::Float::least"),
            Op::Max if float && !is_ordinary(inst.args[1]) => call("rt::cpu::Float::greatest"),
            Op::Add => method("wrapping_add"),
            Op::Sub => method("wrapping_sub"),
            Op::Mul => method("wrapping_mul"),
            Op::Div => call("rt::cpu::Integer::floor_div"),
            Op::Rem => call("rt::cpu::Integer::floor_rem"),
            Op::MulHigh => call("rt::cpu::Integer::mul_high"),
            Op::Neg => method("wrapping_neg"),
            Op::Min => format!("if {a} < {b} {{ {a} }} else {{ {b} }}"),
            Op::Max => format!("if {a} > {b} {{ {a} }} else {{ {b} }}"),
            Op::Abs => method("abs"),
            Op::CopySign => method("copysign"),
            Op::Fma => method("mul_add"),
            Op::Sqrt | Op::QuickSqrt => method("sqrt"),
            Op::Round(rounding) => method(rounding_method(rounding)),
            Op::Approximate(function) => method(approximation_method(function)),

            Op::And => infix("&"),
            Op::Or => infix("|"),
            Op::Xor => infix("^"),
            Op::Unlikely => a.to_string(),
            Op::Not => format!("!{a}"),
            Op::Shl | Op::Shr if inst.args[1].as_int().is_some_and(|n| n < from.bits().into()) => {
                infix(if inst.op == Op::Shl { "<<" } else { ">>" })
            }
            Op::Shl => method("unbounded_shl"),
            Op::Shr => method("unbounded_shr"),
            Op::CountOnes => method("count_ones") + " as i32",
            Op::LeadingZeros => method("leading_zeros") + " as i32",
            Op::ReverseBits => method("reverse_bits"),
            Op::PermuteBytes => call("rt::cpu::permute_bytes"),
            Op::DotBytes => call("rt::cpu::dot_bytes"),

            Op::Eq => infix("=="),
            Op::Ne => infix("!="),
            Op::Lt => infix("<"),
            Op::Le => infix("<="),
            Op::Select => format!("if {a} {{ {b} }} else {{ {c} }}"),

            Op::Cast if from == Type::Bool => format!("{a} as u8 as {}", to.name()),
            Op::Cast => format!("{a} as {}", to.name()),
            Op::Bitcast if float => format!("{} as {}", method("to_bits"), to.name()),
            Op::Bitcast => format!("{}::from_bits({a} as {})", to.name(), to.unsigned().name()),
            Op::FromHalf => call("rt::cpu::from_half"),
            Op::ToHalf => format!("rt::cpu::to_half({a} as f64)"),
            Op::Native(Native::Pair(half)) => {
                format!("rt::cpu::round_pair(rt::cpu::Half::{half:?}, {a}, {b})")
            }
            Op::Halves((half, op)) => {
                let c = args.last().map_or(b, String::as_str);
                format!(
                    "rt::cpu::Halves::apply(rt::cpu::Half::{half:?}, rt::cpu::HalfOp::{op:?}, [{a}, {b}, {c}])"
                )
            }

            Op::Wrap => format!("if {a} < 0 {{ {} }} else {{ {a} }}", method("wrapping_add")),
            Op::Within => format!("({a} as {0}) < ({b} as {0})", from.unsigned().name()),
            Op::Check(DEADLOCK) => {
                return emit!(self.text, "if !{a} {{ thread.grid.report_deadlock(); }}");
            }
            Op::Check(site) => {
                let fault = format!("thread.fault({site}, {b} as u64, {c} as u64)");
                return emit!(self.text, "if !{a} {{ sound = false; {fault}; }}");
            }

            Op::StandIn(axis) => {
                let [block, index] =
                    ["block", "index"].map(|it| format!("thread.{it}[{}]", axis as usize));
                self.text.line("let mut thread = thread;");
                format!(
                    "({block}, {index}, sound, iterations, counted) = ({a} as u32, {b} as u32, true, 0, 0)"
                )
            }

            Op::Load(access) => return self.load(access, inst),
            Op::Store(access) | Op::StoreAsync(access) => return self.store(access, inst),
            Op::Assigned | Op::CommitCopies | Op::WaitCopies(_) => return,
            Op::Atomic((access, AtomicOp::Add)) if to.is_integer() && self.is_argument(access) => {
                let (array, at) = (access.array.0, offset(access, inst, 0));
                let sum = format!("array{array}.fetch_add({at}, {c})");
                guarded(self.write_guard(access, inst), sum, to)
            }
            Op::Atomic((access, atomic)) => {
                let global = self.is_argument(access);
                self.update(access, inst, &updated(atomic, to, c, global))
            }
            Op::CompareSwap(access) => self.update(access, inst, &swapped(c, &args[3])),
            Op::Clear(array) => {
                let Space::Local { bytes } = self.interface.array(array).space else {
                    unreachable!("only local arrays are cleared")
                };
                format!("array{}.clear({bytes})", array.0)
            }

            Op::Barrier => "seat.barrier(false).await".into(),
            Op::BarrierCount => call("seat.barrier") + ".await as i32",
            Op::GridBarrier => {
                self.text.line("seat.grid_barrier().await;");
                return self.text.line("if thread.grid.has_faulted() { return; }");
            }
            Op::Fence(_) => "rt::cpu::fence()".into(),
            Op::Sleep => "::core::hint::spin_loop()".into(),

            Op::WarpBarrier => call("seat.warp_barrier") + ".await",
            Op::Shuffle(mode) => format!("seat.shuffle({a}, {b}, {}).await", source_lane(mode, c)),
            Op::Ballot => call("seat.ballot") + ".await",
            Op::Match => format!("seat.matching({a}, {b} as u64).await"),
            Op::ActiveMask => {
                self.places += 1;
                format!("seat.active_mask({}).await", self.places)
            }

            Op::Distribute(_) if from == Type::I8 => {
                format!("seat.distribute_bytes(thread.lane, [{}]).await.into()", args.join(", "))
            }
            Op::Distribute(transposed) => {
                format!(
                    "seat.distribute(thread.lane, {transposed}, [{}]).await.into()",
                    args.join(", ")
                )
            }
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
            Op::TileProduct(factors) => {
                let [a, b, c] = [0..4, 4..6, 6..10].map(|part| args[part].join(", "));
                let start = match factors {
                    Factors::Half(half) => format!("half_product(rt::cpu::Half::{half:?}, "),
                    _ => "byte_product(".into(),
                };
                format!("seat.{start}thread.lane, [{a}], [{b}], [{c}]).await.into()")
            }

            Op::Print(format) => print(&self.interface.formats[format as usize], &args),

            Op::Call(callee) => {
                format!("function{}(thread, &seat, shape, {}).await", callee.0, args.join(", "))
            }
            Op::PureCall(callee) => call(&format!("function{}", callee.0)),
            Op::Argument(at) => format!("argument{at}"),
            Op::Return => return self.text.line(&tuple(args)),
        };
        emit!(self.text, "{}{value};", binding(&inst.results));
    }

    fn load(&mut self, access: Access, inst: &Inst) {
        for (neighbour, &var) in (0..).zip(&inst.results) {
            let (array, at) = (access.array.0, offset(access, inst, neighbour));
            let value = if var.ty == Type::Bool {
                format!("array{array}.load::<u8>({at}) != 0")
            } else {
                format!("array{array}.load::<{}>({at})", var.ty.name())
            };
            let guard = (inst.args[1] != Value::TRUE).then(|| operand(inst.args[1]));
            emit!(self.text, "{}{};", binding(&[var]), guarded(guard, value, var.ty));
        }
    }

    fn store(&mut self, access: Access, inst: &Inst) {
        for (neighbour, &value) in (0..).zip(&inst.args[2..]) {
            let (array, at) = (access.array.0, offset(access, inst, neighbour));
            let byte = if value.ty() == Type::Bool { " as u8" } else { "" };
            let store = format!("array{array}.store({at}, {}{byte});", operand(value));
            match self.write_guard(access, inst) {
                Some(guard) => emit!(self.text, "if {guard} {{ {store} }}"),
                None => self.text.line(&store),
            }
        }
    }

    /// An atomic operation that stores `new`, an expression in `old`.
    fn update(&self, access: Access, inst: &Inst, new: &str) -> String {
        let (array, at, ty) = (access.array.0, offset(access, inst, 0), inst.args[2].ty());
        let update = format!("array{array}.update({at}, move |old: {}| {new})", ty.name());
        guarded(self.write_guard(access, inst), update, ty)
    }

    /// For an atomic that has just run, the test of whether it left another value than it found.
    pub fn has_changed(&self, inst: &Inst) -> Option<String> {
        let (old, arg) = (*inst.results.first()?, |at: usize| operand(inst.args[at]));
        let new = match inst.op {
            Op::Atomic((access, atomic)) if atomic != AtomicOp::Load => {
                updated(atomic, old.ty, &arg(2), self.is_argument(access))
            }
            Op::CompareSwap(_) => swapped(&arg(2), &arg(3)),
            _ => return None,
        };
        Some(format!("{{ let old = {}; old != {new} }}", operand(old.into())))
    }

    fn write_guard(&self, access: Access, inst: &Inst) -> Option<String> {
        let own = (inst.args[1] != Value::TRUE).then(|| operand(inst.args[1]));
        let sound = self.is_argument(access).then(|| "sound".to_owned());
        own.into_iter().chain(sound).reduce(|own, sound| format!("{own} && {sound}"))
    }

    fn is_argument(&self, access: Access) -> bool {
        matches!(self.interface.array(access.array).space, Space::Global { .. })
    }
}

/// Whether it is a constant other than zero and NaN, so that one comparison finds an extreme with it.
fn is_ordinary(float: Value) -> bool {
    float.as_const().is_some_and(|constant| constant.float().abs() > 0.0)
}

fn offset(access: Access, inst: &Inst, neighbour: i64) -> String {
    let widen = if inst.args[0].ty() == Type::I64 { "" } else { " as i64" };
    let offset = operand(inst.args[0]) + widen;
    match i64::from(access.displacement) + neighbour {
        0 => offset,
        displacement => format!("i64::wrapping_add({offset}, {displacement})"),
    }
}

fn guarded(guard: Option<String>, value: String, ty: Type) -> String {
    let Some(guard) = guard else { return value };
    format!("if {guard} {{ {value} }} else {{ {} }}", literal(Const::from_bits(ty, 0)))
}

/// What an atomic operation makes of `old`.
fn updated(atomic: AtomicOp, ty: Type, operand: &str, global: bool) -> String {
    match atomic {
        AtomicOp::Add if ty == Type::F32 && global => {
            format!("rt::cpu::flushed_sum(old, {operand})")
        }
        AtomicOp::Add if ty.is_float() => format!("old + {operand}"),
        AtomicOp::Add => format!("old.wrapping_add({operand})"),
        AtomicOp::AddHalves(half) => {
            format!("rt::cpu::Halves::sum(rt::cpu::Half::{half:?}, old, {operand})")
        }
        AtomicOp::Min => format!("if old < {operand} {{ old }} else {{ {operand} }}"),
        AtomicOp::Max => format!("if old > {operand} {{ old }} else {{ {operand} }}"),
        AtomicOp::And => format!("old & {operand}"),
        AtomicOp::Or => format!("old | {operand}"),
        AtomicOp::Xor => format!("old ^ {operand}"),
        AtomicOp::Load => "old".into(),
        AtomicOp::Exchange | AtomicOp::Store => operand.into(),
        AtomicOp::Increment => format!("if old >= {operand} {{ 0 }} else {{ old + 1 }}"),
        AtomicOp::Decrement => {
            format!("if old == 0 || old > {operand} {{ {operand} }} else {{ old - 1 }}")
        }
    }
}

fn swapped(expected: &str, new: &str) -> String {
    format!("if old == {expected} {{ {new} }} else {{ old }}")
}

/// The lane to read, which is past 31 where a lane keeps its own value.
fn source_lane(mode: ShuffleMode, lane: &str) -> String {
    match mode {
        ShuffleMode::Index => format!("{lane} & 31"),
        ShuffleMode::Up => format!("u32::wrapping_sub(thread.lane, {lane} & 31)"),
        ShuffleMode::Down => format!("thread.lane + ({lane} & 31)"),
        ShuffleMode::Xor => format!("thread.lane ^ ({lane} & 31)"),
    }
}

fn rounding_method(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::Down => "floor",
        Rounding::Up => "ceil",
        Rounding::TowardZero => "trunc",
        Rounding::NearestEven => "round_ties_even",
    }
}

fn approximation_method(function: Approximation) -> &'static str {
    match function {
        Approximation::Reciprocal => "recip",
        Approximation::Sqrt => "sqrt",
        Approximation::Exp2 => "exp2",
        Approximation::Log2 => "log2",
        Approximation::Sin => "sin",
        Approximation::Cos => "cos",
    }
}

fn print(format: &[Piece], args: &[String]) -> String {
    let mut args = args.iter();
    let piece = |piece: &Piece| {
        let mut next = || args.next().expect("a print has an operand for each piece");
        match piece {
            Piece::Text(text) => format!("rt::cpu::Piece::Text({text:?})"),
            Piece::Characters => {
                [(); 3].map(|()| format!("rt::cpu::Piece::Characters({})", next())).join(", ")
            }
            Piece::Operand(Type::Bool) => format!("rt::cpu::Piece::Bool({})", next()),
            Piece::Operand(ty) if ty.is_float() => format!("rt::cpu::Piece::Float({})", next()),
            Piece::Operand(_) => format!("rt::cpu::Piece::Integer({} as i128)", next()),
        }
    };
    format!("rt::cpu::print(&[{}])", format.iter().map(piece).collect::<Vec<_>>().join(", "))
}
