//! The poll that ends a faulted launch's loops. It also stops the assembler from deleting a loop that
//! never ends, on which a proof may rest.
//!
//! A loop with a volatile load or an `atom` *yields*: the lanes that have left it run ahead of the rest.
//! ptxas 13.0 sometimes has those overwrite a uniform register that the loop still reads. So only a loop
//! that may spin has a volatile load. Any other has a plain one, and a fence now and then.

use chalco_contract::{POLL_INTERVAL, header, slot};

use super::faults::word_at;
use super::{Printer, emit};
use crate::analysis::influence::may_spin;
use crate::ir::*;

/// What an iteration adds to `%iterations`. The bits below it count the polls.
const STEP: u64 = (1 << u32::BITS) / POLL_INTERVAL as u64;
/// The slot may be stale in the L1 cache. A fence empties that whole cache, so not every poll has one.
const POLLS_PER_FENCE: u32 = 16;

impl Printer<'_> {
    pub(super) fn poll(&mut self, repeat: &Loop) {
        let due = self.count_iteration("lt");
        self.rarely(&due, "poll", |this| this.look_for_fault(repeat));
    }

    /// Goes to `top` where `going` holds, unless a poll is due. Otherwise it polls if one is.
    pub(super) fn poll_or_branch(&mut self, repeat: &Loop, going: &str, top: &str) {
        let later = self.count_iteration("ge");
        let direct = self.compute(Type::Bool, "and.pred", &format!("{going}, {later}"));
        emit!(self, "@{direct} bra {top}");
        self.rarely(&format!("!{later}"), "poll", |this| this.look_for_fault(repeat));
    }

    /// Compares the new count with one step. It is less when it has wrapped.
    fn count_iteration(&mut self, comparison: &str) -> String {
        emit!(self, "add.u32 %iterations, %iterations, {STEP}");
        self.test(comparison, Type::U32, "%iterations", &STEP.to_string())
    }

    fn look_for_fault(&mut self, repeat: &Loop) {
        // The lanes of a tile kernel leave a loop together.
        if self.interface.is_tiled || may_spin(self.interface, repeat) {
            return self.end_if_faulted();
        }
        emit!(self, "add.u32 %iterations, %iterations, 1");
        let polls = format!("%iterations, {}", POLLS_PER_FENCE - 1);
        let polls = self.compute(Type::U32, "and.b32", &polls);
        let due = self.test("eq", Type::U32, &polls, "0");
        // A lane that has failed a check may be waiting for this one, and can't report until it gives way.
        if self.faults.can_fault {
            emit!(self, "@{due} nanosleep.u32 0");
        }
        emit!(self, "@{due} fence.acq_rel.gpu");
        self.end_if_marked("ld.global");
    }

    pub(super) fn end_if_faulted(&mut self) {
        self.end_if_marked("ld.volatile.global");
    }

    /// Ends the thread if `load` finds this launch in the slot.
    fn end_if_marked(&mut self, load: &str) {
        let (slot, launch) = (self.slot(), self.load_word(header::LAUNCH, Type::U64));
        let last = self.load_one(load, &word_at(&slot, slot::FAULTED), Type::U64);
        let faulted = self.test("eq", Type::U64, &last, &launch);
        self.finish_copies();
        emit!(self, "@{faulted} exit");
    }
}
