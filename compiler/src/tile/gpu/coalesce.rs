//! The vector and the layout in which an access is best made.

use smallvec::SmallVec;

use super::Setting;
use super::layout::Layout;
use crate::ir::Type;
use crate::tile::ir::*;

/// The bytes that memory moves at once.
const SECTOR: u32 = 32;

impl Setting<'_> {
    pub(super) fn vector(&self, inst: &Inst, ty: Type) -> SmallVec<[u8; 4]> {
        let mut vector = self.hoped.vector(self.sure, inst.args[0], inst.args[1], ty);
        vector.truncate(if self.assumptions.is_aligned && !matches!(inst.op, Op::Atomic(..)) {
            4
        } else {
            0
        });
        vector
    }

    /// What a thread moves at once when an access is coalesced.
    pub(super) fn coalesced_vector(&self, inst: &Inst) -> SmallVec<[u8; 4]> {
        let mut vector = self.vector(inst, self.element(inst));
        vector.truncate(usize::from(inst.args[0].bits).saturating_sub(self.thread_bits));
        vector
    }

    /// Whether a load can be an asynchronous copy.
    pub fn may_copy(&self, load: &Inst) -> bool {
        let (Some(memory), result) = (load.op.memory(), load.results[0]) else { return false };
        let array = &self.arrays[memory.array.0 as usize];
        !array.is_writable()
            && array.element == result.ty
            && result.bits > 0
            && result.ty.bytes() << self.coalesced_vector(load).len() >= 4
    }

    /// The layout in which an access is coalesced, and the bits that stay within a sector.
    pub(super) fn coalesced(&self, inst: &Inst) -> (Layout, u32) {
        let (offsets, ty, vector) = (inst.args[0], self.element(inst), self.coalesced_vector(inst));
        let fastest = vector.first().copied().or(self.hoped[offsets].fastest);
        let order = (fastest.unwrap_or(0)..offsets.bits).chain(0..fastest.unwrap_or(0));
        let sector =
            order.clone().take(fastest.map_or(0, |_| (SECTOR / ty.bytes()).ilog2() as usize));
        (Layout::blocked(order, &vector, self.thread_bits), sector.map(|bit| 1 << bit).sum())
    }
}
