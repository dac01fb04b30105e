//! Hopper's tensor copy engine, and the signals that tell when its copies have come.

use chalco_contract::TensorMap;

use super::{Printer, emit};
use crate::ir::*;
use crate::target::Feature;

/// The entry point's second parameter.
pub(super) fn parameter(maps: &[TensorMap]) -> String {
    match maps.len() * TensorMap::BYTES {
        0 => String::new(),
        bytes => format!(", .param .align 64 .b8 maps[{bytes}]"),
    }
}

impl Printer<'_> {
    pub(super) fn elect(&mut self) -> String {
        self.require(Feature::Warpgroups);
        let is_elected = self.registers.fresh(Type::Bool);
        emit!(self, "elect.sync _|{is_elected}, -1");
        is_elected
    }

    pub(super) fn signal(&mut self, array: ArrayId, signal: Signal, args: &[Value]) {
        self.require(Feature::Warpgroups);
        let place = self.address(Access::plain(array), args[0], Type::U8);
        let operand = self.operand(args[1]);
        match signal {
            Signal::Create => emit!(self, "mbarrier.init.shared.b64 {place}, {operand}"),
            Signal::Destroy => emit!(self, "mbarrier.inval.shared.b64 {place}"),
            Signal::Arrive if operand == "0" => {
                emit!(self, "mbarrier.arrive.shared.b64 _, {place}")
            }
            Signal::Arrive => {
                emit!(self, "mbarrier.arrive.expect_tx.shared.b64 _, {place}, {operand}")
            }
            Signal::Wait => {
                let top = self.new_label("wait");
                self.place(&top);
                let operands = format!("{place}, {operand}");
                let has_ended =
                    self.compute(Type::Bool, "mbarrier.try_wait.parity.shared.b64", &operands);
                emit!(self, "@!{has_ended} bra {top}");
            }
        }
    }

    pub(super) fn transfer(&mut self, array: ArrayId, map: u8, args: &[Value]) {
        let [to, signal] = [0, 1].map(|at| self.address(Access::plain(array), args[at], Type::U8));
        let [x, y, z] = [2, 3, 4].map(|at| self.register(args[at]));
        let maps = self.copy(Type::U64, "maps");
        let maps = self.compute(Type::U64, "cvta.param.u64", &maps);
        let map = self.binary(
            "add",
            Type::U64,
            &maps,
            &(usize::from(map) * TensorMap::BYTES).to_string(),
        );
        emit!(
            self,
            "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes \
             {to}, [{map}, {{{x}, {y}, {z}}}], {signal}"
        );
    }
}
