//! Hopper's tensor copy engine, and the signals that tell when its copies have come.

use chalco_contract::{Roles, TensorMap};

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
            Signal::Follow => emit!(self, "cp.async.mbarrier.arrive.shared.b64 {place}"),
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

    pub(super) fn wait_unless(&mut self, array: ArrayId, args: &[Value]) -> String {
        let [own, other] = [0, 2].map(|at| self.address(Access::plain(array), args[at], Type::U8));
        let (parity, gives_up) = (self.operand(args[1]), self.copy(Type::Bool, "0"));
        let try_wait = |this: &mut Self| {
            this.compute(
                Type::Bool,
                "mbarrier.try_wait.parity.shared.b64",
                &format!("{own}, {parity}"),
            )
        };
        let has_ended = try_wait(self);
        self.rarely(&format!("!{has_ended}"), "wait", |this| {
            let top = this.new_label("wait");
            this.place(&top);
            let is_last = this.compute(
                Type::Bool,
                "mbarrier.test_wait.parity.shared.b64",
                &format!("{other}, 0"),
            );
            let has_ended = try_wait(this);
            let leaves = this.compute(Type::Bool, "or.pred", &format!("{has_ended}, {is_last}"));
            emit!(this, "@!{leaves} bra {top}");
            emit!(this, "not.pred {gives_up}, {has_ended}");
        });
        gives_up
    }

    pub(super) fn take_side(&mut self, side: Side) {
        let roles = self.roles.expect("the version has roles");
        let (change, threads) = match side {
            Side::Consumer => ("inc", roles.consumers * Roles::GROUP),
            Side::Producer => ("dec", Roles::GROUP),
        };
        emit!(self, "setmaxnreg.{change}.sync.aligned.u32 {}", roles.registers()[side as usize]);
        self.barrier = format!("{}, {threads}", side as usize + 1);
    }

    /// The operand for the panel at these coordinates.
    fn panel(&mut self, map: u8, place: &[Value]) -> String {
        let [x, y, z] = [0, 1, 2].map(|at| self.register(place[at]));
        let maps = self.copy(Type::U64, "maps");
        let maps = self.compute(Type::U64, "cvta.param.u64", &maps);
        let distance = (usize::from(map) * TensorMap::BYTES).to_string();
        let map = self.binary("add", Type::U64, &maps, &distance);
        format!("[{map}, {{{x}, {y}, {z}}}]")
    }

    pub(super) fn transfer(&mut self, array: ArrayId, map: u8, args: &[Value]) {
        let [to, signal] = [0, 1].map(|at| self.address(Access::plain(array), args[at], Type::U8));
        let panel = self.panel(map, &args[2..]);
        emit!(
            self,
            "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes \
             {to}, {panel}, {signal}"
        );
    }

    pub(super) fn send(&mut self, array: ArrayId, map: u8, args: &[Value]) {
        let from = self.address(Access::plain(array), args[0], Type::U8);
        let panel = self.panel(map, &args[1..]);
        emit!(self, "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group {panel}, {from}");
        emit!(self, "cp.async.bulk.commit_group");
    }
}
