//! Hopper's asynchronous products by four warps. They add to their sums in place.

use rustc_hash::FxHashMap;

use super::matrix::list;
use super::{Printer, emit};
use crate::ir::*;
use crate::target::Feature;

impl Printer<'_> {
    /// Keeps sums that the loop will carry in the registers of its parameters, if those are dead by
    /// then. The assembler would otherwise copy them all in each iteration.
    pub(super) fn reuse_parameters(&mut self, repeat: &Loop) {
        let is_begin = |it: &Stmt| matches!(it, Stmt::Inst(Inst { op: Op::BeginProducts, .. }));
        let Some(Stmt::Jump { label, args }) = repeat.body.last() else { return };
        if *label != repeat.label || !repeat.body.iter().any(is_begin) {
            return;
        }
        // By variable: its last use, and the copy and the statement that its sums began with.
        let (mut last_uses, mut origins) = (FxHashMap::default(), FxHashMap::default());
        for (at, stmt) in repeat.body.iter().enumerate() {
            each_stmt(std::slice::from_ref(stmt), &mut |inner| {
                inner.each_operand(|value| _ = last_uses.insert(value, at));
            });
            let Stmt::Inst(Inst { op, args, results, .. }) = stmt else { continue };
            for (&result, sum) in results.iter().rev().zip(args.iter().rev()) {
                let origin = match op {
                    Op::BeginProducts => Some((result, at)),
                    Op::GroupProduct(_) | Op::WaitProducts(_) => origins.get(sum).copied(),
                    _ => None,
                };
                origins.extend(origin.map(|origin| (Value::Var(result), origin)));
            }
        }
        for (&param, next) in repeat.params.iter().zip(args) {
            if let Some(&(copy, at)) = origins.get(next)
                && last_uses.get(&param.into()).is_none_or(|&last| last < at)
            {
                let register = self.registers.of(param);
                self.registers.bind(copy, register);
            }
        }
    }

    pub(super) fn begin_products(&mut self, inst: &Inst) {
        self.require(Feature::Warpgroups);
        for (&result, &sum) in inst.results.iter().zip(&inst.args) {
            let sum = self.operand(sum);
            self.assign(result, &sum);
        }
        emit!(self, "wgmma.fence.sync.aligned");
    }

    /// The registers of the last operands, which are the results' too.
    fn in_place(&mut self, inst: &Inst) -> Vec<String> {
        let sums = &inst.args[inst.args.len() - inst.results.len()..];
        let bind = |(&result, &sum): (&Var, &Value)| {
            let register = self.register(sum);
            self.registers.bind(result, register.clone());
            register
        };
        inst.results.iter().zip(sums).map(bind).collect()
    }

    /// Distances are in units of 16 bytes: to the next panel, and to the eighth line.
    fn descriptor(&mut self, array: ArrayId, matrix: SharedMatrix, start: Value) -> String {
        let (base, line) = (self.base(array), u32::from(matrix.line_bytes) / 16);
        let panel = if matrix.is_transposed { line << matrix.panel_bits } else { 1 };
        let first = self.compute(Type::U32, "bfe.u32", &format!("{base}, 4, 14"));
        let first = self.binary("add", Type::U32, &first, &((panel & 0x3FFF) << 16).to_string());
        let start = self.operand(start);
        let low = self.binary("add", Type::U32, &first, &start);
        let high = self.copy(Type::U32, &((4 - line.ilog2()) << 30 | (8 * line)).to_string());
        self.compute(Type::U64, "mov.b64", &list(&[low, high]))
    }

    pub(super) fn group_product(&mut self, product: GroupProduct, inst: &Inst) {
        let GroupProduct { factors, array, a, b, commits } = product;
        let right = self.descriptor(array, b, inst.args[0]);
        let left = match a {
            Some(a) => self.descriptor(array, a, inst.args[1]),
            None => list(&Vec::from_iter(inst.args[1..5].iter().map(|&it| self.register(it)))),
        };
        let orders = a.iter().chain([&b]).map(|it| format!(", {}", u8::from(it.is_transposed)));
        let signs_and_orders = ", 1, 1".to_owned() + &String::from_iter(orders);
        let (form, rest) = match factors {
            Factors::Half(Half::F16) => ("16.f32.f16.f16", &*signs_and_orders),
            Factors::Half(Half::BF16) => ("16.f32.bf16.bf16", &*signs_and_orders),
            Factors::Tf32 => ("8.f32.tf32.tf32", ", 1, 1"),
            Factors::I8 => ("32.s32.s8.s8", ""),
        };
        let (sums, columns) = (list(&self.in_place(inst)), 2 * inst.results.len());
        emit!(
            self,
            "wgmma.mma_async.sync.aligned.m64n{columns}k{form} {sums}, {left}, {right}, 1{rest}"
        );
        if commits {
            emit!(self, "wgmma.commit_group.sync.aligned");
        }
    }

    pub(super) fn wait_products(&mut self, pending: u32, inst: &Inst) {
        self.require(Feature::Warpgroups);
        self.in_place(inst);
        emit!(self, "wgmma.wait_group.sync.aligned {pending}");
    }

    pub(super) fn publish(&mut self) {
        self.require(Feature::Warpgroups);
        emit!(self, "fence.proxy.async.shared::cta");
    }
}
