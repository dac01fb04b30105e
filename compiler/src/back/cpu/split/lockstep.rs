//! Chooses the loops that are cut although they never wait. The threads then take each iteration
//! together, which is loop interchange: the thread loop becomes the inner one.
//!
//! Any choice is correct. It pays where neighbouring threads touch neighbouring elements, and a
//! thread alone would stride through memory or wait for its own sum.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::influence;
use crate::ir::*;

/// rustc unrolls a loop of up to so many iterations, and can then vectorise the thread loop around it.
const SHORT_LOOP: usize = 32;

pub(super) fn lockstep_loops(interface: &Interface, body: &[Stmt]) -> FxHashSet<Label> {
    let (strides, found) = Default::default();
    let mut finder = Finder { interface, used: influence::used(body), strides, found };
    finder.region(body);
    finder.found
}

/// How a value changes from a thread to its neighbour along x, within a warp.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stride {
    Zero,
    One,
}

struct Finder<'a> {
    interface: &'a Interface,
    used: FxHashSet<Var>,
    strides: FxHashMap<Var, Stride>,
    found: FxHashSet<Label>,
}

impl Finder<'_> {
    fn stride(&self, value: Value) -> Option<Stride> {
        value.as_var().map_or(Some(Stride::Zero), |var| self.strides.get(&var).copied())
    }

    fn region(&mut self, region: &[Stmt]) {
        for stmt in region {
            match stmt {
                Stmt::Inst(inst) => {
                    if let Some(stride) = self.stride_of_result(inst) {
                        self.strides.extend(inst.results.iter().map(|&var| (var, stride)));
                    }
                }
                Stmt::Loop(repeat) => self.repeat(repeat),
                _ => stmt.regions().for_each(|inner| self.region(inner)),
            }
        }
    }

    fn stride_of_result(&self, inst: &Inst) -> Option<Stride> {
        use Stride::*;
        let operands: Option<Vec<_>> = inst.args.iter().map(|&arg| self.stride(arg)).collect();
        let constant = inst.args.last().and_then(|arg| arg.as_int());
        match (inst.op, &operands?[..]) {
            (Op::ThreadIdx(Axis::X) | Op::LaneId, _) => Some(One),
            (Op::And, [One, Zero]) if constant.is_some_and(|mask| mask & 31 == 31) => Some(One),
            (Op::Shr, [One, Zero]) if constant.is_some_and(|count| count >= 5) => Some(Zero),
            (Op::Cast, [One])
            | (Op::Add | Op::Sub | Op::Wrap, [One, Zero])
            | (Op::Add, [Zero, One]) => Some(One),
            (op, operands) => {
                let is_common = op.effect() == Effect::Pure || self.is_common(inst);
                (is_common && !operands.contains(&One)).then_some(Zero)
            }
        }
    }

    /// Whether it loads or stores memory that is not the thread's own.
    fn is_common(&self, inst: &Inst) -> bool {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return false };
        !self.interface.array(access.array).is_local()
    }

    /// To cut a loop is to cut those around it, so it looks only inside those that keep threads together.
    fn repeat(&mut self, repeat: &Loop) {
        let Some(counter) = repeat.counter else {
            if any_inst(&repeat.body, |inst| inst.op.is_collective()) {
                self.region(&repeat.body);
            }
            return;
        };
        let [Some(start), Some(Stride::Zero), Some(Stride::Zero)] =
            counter.bounds().map(|it| self.stride(it))
        else {
            return;
        };
        self.strides.insert(counter.index, start);
        self.region(&repeat.body);

        let is_long = counter.constant_trip_count().is_none_or(|count| count > SHORT_LOOP);
        let gains = if start == Stride::One {
            !any_stmt(&repeat.body, |stmt| !self.suits_the_cache(stmt))
        } else {
            repeat.params.iter().any(|param| param.ty.is_float())
                && !any_stmt(&repeat.body, |stmt| !self.suits_vectors(stmt))
        };
        if is_long && gains {
            self.found.insert(repeat.label);
        }
    }

    fn suits_vectors(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Inst(inst) if self.is_common(inst) => self.stride(inst.args[0]).is_some(),
            Stmt::Inst(inst) => inst.op.effect() == Effect::Pure && inst.op.callee().is_none(),
            Stmt::Loop(_) => false,
            Stmt::If { .. } | Stmt::Block { .. } | Stmt::Jump { .. } => true,
        }
    }

    /// An atomic whose outcome depends on the order of the threads keeps that order.
    fn suits_the_cache(&self, stmt: &Stmt) -> bool {
        use AtomicOp::*;
        let Stmt::Inst(inst) = stmt else { return self.suits_vectors(stmt) };
        match inst.op {
            Op::Check(_) | Op::PureCall(_) => true,
            Op::Load(access) if self.interface.array(access.array).is_shared() => true,
            Op::Atomic((_, Add | Min | Max | And | Or | Xor)) => {
                inst.results.iter().all(|old| old.ty.is_integer() && !self.used.contains(old))
            }
            _ => self.suits_vectors(stmt),
        }
    }
}
