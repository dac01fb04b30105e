//! Prints each operation.

use super::Printer;
use super::syntax::{Expr, Level, Node, comment, escape, type_name};
use crate::ir::*;

impl Printer<'_> {
    pub fn inst(&mut self, inst: &Inst, out: &mut Vec<Node>) {
        let args: Vec<_> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let from = inst.args.first().map_or(Type::Bool, |arg| arg.ty());
        let to = inst.results.first().map_or(from, |var| var.ty);
        let (float, signed, logical) = (from.is_float(), from.is_signed(), from == Type::Bool);
        let constant = inst.args.get(1).and_then(|arg| arg.as_const());
        let below = |limit: u32| constant.is_some_and(|count| count.int() < limit.into());

        let call = |function: &str| Expr::call(function, &args);
        let sized = |narrow: &str, wide: &str| call(if from.bytes() == 8 { wide } else { narrow });
        let math = |function: &str| sized(&format!("{function}f"), function);
        let infix = |operator: &str| args[0].binary(operator, &args[1]);
        let ordered = |operator: &str, opposite: &str| {
            if float { infix(operator) } else { infix(operator).with_opposite(infix(opposite)) }
        };
        let register =
            |name: &str, axis: Axis| Expr::primary(format!("int({name}.{})", axis.name()));

        let value = match inst.op {
            Op::Param(word) => {
                let name = Expr::primary(&self.words[word as usize]);
                let is_pointer =
                    matches!(self.interface.words[word as usize].kind, WordKind::Address(_));
                self.values.insert(inst.results[0], if is_pointer { name.cast(to) } else { name });
                return;
            }
            Op::ThreadIdx(axis) => register("threadIdx", axis),
            Op::BlockIdx(axis) => register("blockIdx", axis),
            Op::BlockDim(axis) => register("blockDim", axis),
            Op::GridDim(axis) => register("gridDim", axis),
            Op::LaneId => call("lane_id"),
            Op::SharedBytes => call("dynamic_shared_bytes"),

            Op::Add if signed => call("add"),
            Op::Sub if signed => call("sub"),
            Op::Mul if signed => call("mul"),
            Op::Neg if signed => call("neg"),
            Op::Mul if float => sized("__fmul_rn", "__dmul_rn"),
            // nvcc may turn these two into products, which it would fuse.
            Op::Add if float && args[0] == args[1] => sized("__fadd_rn", "__dadd_rn"),
            Op::Div if float && constant.is_some() => sized("__fdiv_rn", "__ddiv_rn"),
            Op::Add => infix("+"),
            Op::Sub => infix("-"),
            Op::Mul => infix("*"),
            Op::Neg => args[0].unary("-"),
            Op::Div if float || (!signed && constant.is_some_and(|c| c.bits != 0)) => infix("/"),
            Op::Rem if !signed && constant.is_some_and(|c| c.bits != 0) => infix("%"),
            Op::Div => call("floor_div"),
            Op::Rem => call("floor_rem"),
            Op::MulHigh if signed => sized("__mulhi", "__mul64hi"),
            Op::MulHigh => sized("__umulhi", "__umul64hi"),
            Op::Min if float => math("fmin"),
            Op::Max if float => math("fmax"),
            Op::Min => call("min"),
            Op::Max => call("max"),
            Op::Abs => math("fabs"),
            Op::CopySign => math("copysign"),
            Op::Fma => math("fma"),
            Op::Sqrt | Op::QuickSqrt => math("sqrt"),
            Op::QuickDiv => call("__fdiv_rn"),
            Op::Round(rounding) => math(rounding_function(rounding)),
            Op::Approximate(function) => call(approximate_function(function)),

            Op::And => infix(if logical { "&&" } else { "&" }),
            Op::Or => infix(if logical { "||" } else { "|" }),
            Op::Xor => infix(if logical { "!=" } else { "^" }),
            Op::Unlikely => args[0].clone(),
            Op::Not if logical => args[0].clone().negated(),
            Op::Not => args[0].unary("~"),
            Op::Shl if !signed && below(from.bits()) => infix("<<"),
            Op::Shr if below(from.bits()) => infix(">>"),
            Op::Shl => call("shl"),
            Op::Shr => call("shr"),
            Op::CountOnes => sized("__popc", "__popcll"),
            Op::LeadingZeros => sized("__clz", "__clzll").cast(to),
            Op::ReverseBits if signed => sized("__brev", "__brevll").cast(to),
            Op::ReverseBits => sized("__brev", "__brevll"),
            Op::PermuteBytes => call("__byte_perm"),
            Op::DotBytes => call("dot_bytes"),

            Op::Eq => infix("==").with_opposite(infix("!=")),
            Op::Ne => infix("!=").with_opposite(infix("==")),
            Op::Lt => ordered("<", ">="),
            Op::Le => ordered("<=", ">"),
            Op::Select => args[0].choose(&args[1], &args[2]),

            Op::Cast if float && !to.is_float() => call(&format!("to_{}", type_name(to))),
            Op::Cast => call(type_name(to)),
            Op::Bitcast if to.is_signed() => sized("__float_as_int", "__double_as_longlong"),
            Op::Bitcast if float => sized("__float_as_int", "__double_as_longlong").cast(to),
            Op::Bitcast => sized("__int_as_float", "__longlong_as_double"),
            Op::FromHalf => call("from_half"),
            Op::ToHalf => call("to_half"),
            Op::Native(Native::Pair(half)) => call(&format!("pair_{}", lower_case(half))),
            Op::Halves((half, op)) => {
                call(&format!("{}_{}x2", lower_case(op), lower_case(half))).cast(to)
            }

            Op::Wrap => call("wrap_index"),
            Op::Within => call("in_bounds"),
            Op::Check(site) => return out.push(self.check(site, &args)),

            Op::Load(access) => return self.load(access, inst, &args, out),
            Op::Store(access) | Op::StoreAsync(access) => {
                return self.store(access, inst, &args, out);
            }
            Op::StandIn(_) => unreachable!("the CUDA C++ is not coarsened"),
            Op::Assigned | Op::CommitCopies | Op::WaitCopies(_) => return,
            Op::Atomic((_, atomic)) => {
                return self.atomic(atomic_function(atomic, to), inst, &args, out);
            }
            Op::CompareSwap(_) => return self.atomic("atomicCAS", inst, &args, out),
            Op::Clear(array) => {
                Expr::primary(format!("memset({0}, 0, sizeof {0})", self.arrays[&array].0))
            }

            Op::Barrier => call("__syncthreads"),
            Op::BarrierCount => call("__syncthreads_count"),
            Op::GridBarrier => return out.push(Node::Line("if (!grid.sync()) return;".into())),
            Op::Fence(Scope::Block) => call("__threadfence_block"),
            Op::Fence(Scope::Device) => call("__threadfence"),
            Op::Fence(Scope::System) => call("__threadfence_system"),
            Op::Sleep => call("__nanosleep"),

            Op::WarpBarrier => call("__syncwarp"),
            Op::Shuffle(ShuffleMode::Index) => call("__shfl_sync"),
            Op::Shuffle(ShuffleMode::Up) => call("__shfl_up_sync"),
            Op::Shuffle(ShuffleMode::Down) => call("__shfl_down_sync"),
            Op::Shuffle(ShuffleMode::Xor) => call("__shfl_xor_sync"),
            Op::Ballot => call("__ballot_sync"),
            Op::Match => call("__match_any_sync"),
            Op::ActiveMask => call("__activemask"),

            Op::Distribute(_) if from == Type::I8 => {
                return self.define_items(
                    inst,
                    Expr::call("distribute_bytes", &[fragment(&args)]),
                    out,
                );
            }
            Op::Distribute(transposed) => {
                let args = [Expr::primary(transposed.to_string()), fragment(&args)];
                return self.define_items(inst, Expr::call("distribute", &args), out);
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
                let name =
                    if let Factors::Half(half) = factors { lower_case(half) } else { "i8".into() };
                let args = [0..4, 4..6, 6..10].map(|part| fragment(&args[part]));
                return self.define_items(inst, Expr::call(&format!("product_{name}"), &args), out);
            }

            Op::Print(format) => printf(&self.interface.formats[format as usize], &args),

            Op::Call(callee) | Op::PureCall(callee) if inst.results.len() > 1 => {
                return self.define_parts(
                    inst,
                    self.call(callee, &args),
                    |at| format!("item{at}"),
                    out,
                );
            }
            Op::Call(callee) | Op::PureCall(callee) => self.call(callee, &args),
            Op::Argument(_) => return,
            Op::Return => match &args[..] {
                [] => return,
                [only] => Expr::primary(format!("return {only}")),
                _ => Expr::primary(format!("return {}", fragment(&args))),
            },
        };
        match inst.results.first().filter(|&&var| self.plan.is_used(var)) {
            Some(&var) => self.define(var, value, out),
            None if inst.op.effect() == Effect::Pure => {}
            None => out.push(Node::Line(format!("{value};"))),
        }
    }

    /// Defines the results as the items of a fragment.
    fn define_items(&mut self, inst: &Inst, fragment: Expr, out: &mut Vec<Node>) {
        self.define_parts(inst, fragment, |at| format!("item[{at}]"), out);
    }

    /// Defines each result as a `part` of a struct.
    fn define_parts(
        &mut self,
        inst: &Inst,
        whole: Expr,
        part: fn(usize) -> String,
        out: &mut Vec<Node>,
    ) {
        if !inst.results.iter().any(|&var| self.plan.is_used(var)) {
            return out.push(Node::Line(format!("{whole};")));
        }
        let name = self.namer.temporary();
        out.push(Node::Line(format!("const auto {name} = {whole};")));
        for (at, &var) in inst.results.iter().enumerate() {
            self.values.insert(var, Expr::primary(format!("{name}.{}", part(at))));
        }
    }

    fn check(&self, site: u32, args: &[Expr]) -> Node {
        let Site { file, line, cause, .. } = &self.interface.sites[site as usize];
        let what = match cause {
            Cause::Index { array, axis, .. } => format!("axis {axis} of {array}"),
            Cause::Offset { array } => array.clone(),
            Cause::Raise { exception, .. } => exception.clone(),
        };
        let note = comment(&format!("{what}, {file}:{line}"));
        Node::Line(format!(
            "checks.require({}, {site}, {}, {});  // {note}",
            args[0], args[1], args[2]
        ))
    }
}

fn fragment(items: &[Expr]) -> Expr {
    let items: Vec<_> = items.iter().map(Expr::to_string).collect();
    Expr::primary(format!("{{{}}}", items.join(", ")))
}

fn rounding_function(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::Down => "floor",
        Rounding::Up => "ceil",
        Rounding::TowardZero => "trunc",
        Rounding::NearestEven => "rint",
    }
}

fn approximate_function(function: Approximation) -> &'static str {
    match function {
        Approximation::Reciprocal => "rough_rcp",
        Approximation::Sqrt => "rough_sqrt",
        Approximation::Exp2 => "rough_exp2",
        Approximation::Log2 => "rough_log2",
        Approximation::Sin => "rough_sin",
        Approximation::Cos => "rough_cos",
    }
}

fn lower_case(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn atomic_function(atomic: AtomicOp, ty: Type) -> &'static str {
    match atomic {
        AtomicOp::Load if ty == Type::U16 => "atomic_load_u16",
        AtomicOp::Store if ty == Type::U16 => "atomic_store_u16",
        AtomicOp::AddHalves(Half::F16) => "atomic_add_f16",
        AtomicOp::AddHalves(Half::BF16) => "atomic_add_bf16",
        AtomicOp::Add => "atomicAdd",
        AtomicOp::Min => "atomicMin",
        AtomicOp::Max => "atomicMax",
        AtomicOp::And => "atomicAnd",
        AtomicOp::Or | AtomicOp::Load => "atomicOr",
        AtomicOp::Xor => "atomicXor",
        AtomicOp::Exchange | AtomicOp::Store => "atomicExch",
        AtomicOp::Increment => "atomicInc",
        AtomicOp::Decrement => "atomicDec",
    }
}

fn printf(pieces: &[Piece], args: &[Expr]) -> Expr {
    let (mut format, mut operands, mut args) = (String::new(), String::new(), args.iter());
    for piece in pieces {
        let ty = match piece {
            Piece::Text(text) => {
                format += &text.replace('%', "%%");
                continue;
            }
            Piece::Characters => {
                let words = Vec::from_iter(args.by_ref().take(3).map(Expr::to_string));
                format += "%s";
                operands += &format!(", Characters({}).text()", words.join(", "));
                continue;
            }
            Piece::Operand(ty) => *ty,
        };
        let arg = args.next().expect("a print has an operand for each piece");
        let (conversion, operand) = if ty == Type::Bool {
            ("%s", format!("{} ? \"True\" : \"False\"", arg.within(Level::Or)))
        } else if ty.is_float() {
            ("%f", arg.to_string())
        } else {
            (if ty.is_signed() { "%lld" } else { "%llu" }, arg.to_string())
        };
        format += conversion;
        operands += &format!(", {operand}");
    }
    Expr::primary(format!("printf(\"{}\"{operands})", escape(&format)))
}
