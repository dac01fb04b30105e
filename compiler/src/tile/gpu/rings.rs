//! Rings of slots in shared memory, and the asynchronous copies that fill them.
//!
//! A prefetch waits in a queue for the next product, whose work hides that of its addresses. For
//! warpgroups it comes while a product is running, and waits only for its `Commit`.

use chalco_contract::{MAX_INLINE_WORDS, TensorMap};
use rustc_hash::FxHashMap;

use super::access::{Piece, Prepared};
use super::hazards::Place;
use super::layout::{LANE_BITS, Layout};
use super::plan::Plan;
use super::rectangle::Rectangle;
use super::shared::Staged;
use super::transfers::{MOST_SLOTS, Transfer};
use super::{Lowering, Setting};
use crate::ir::{self, Access, Type, Value};
use crate::tile::ir::*;

#[derive(Default)]
pub(super) struct Queue<'a> {
    prefetches: Vec<(&'a Inst, Layout, Staged)>,
    /// Those that have been checked, each with the pieces that are still to be copied.
    checked: Vec<(Prepared, Staged)>,
    pub transfers: Vec<Transfer<'a>>,
    commits: bool,
}

impl Queue<'_> {
    pub fn is_empty(&self) -> bool {
        self.prefetches.is_empty() && self.checked.is_empty()
    }
}

impl<'a> Plan<'a> {
    pub(super) fn find_prefetches(
        &mut self,
        program: &'a Program,
        setting: &Setting<'_>,
        definitions: &[Option<&Inst>],
    ) {
        let (mut rings, mut prefetches) = (Vec::new(), FxHashMap::<usize, Vec<&Inst>>::default());
        program.body.each_inst(&mut |inst| match inst.op {
            Op::Reserve { ring, slots: ..=MOST_SLOTS, is_for_warpgroups: true } => rings.push(ring),
            Op::Prefetch(_, ring) => prefetches.entry(ring).or_default().push(inst),
            _ => {}
        });
        self.prefetches = prefetches.iter().map(|(&ring, all)| (ring, all[0])).collect();
        // The maps and the words share the room for a kernel's parameters.
        let mut room = if 2 * setting.words < MAX_INLINE_WORDS { TensorMap::MOST } else { 0 };
        for (axes, all) in
            rings.iter().filter_map(|it| self.matrices.get(it).zip(prefetches.get(it)))
        {
            let of = |&inst: &&Inst| {
                // No transfer is made for an iteration that isn't wanted.
                let mask = definitions[inst.args[1].index()]?.args[0];
                Some((
                    std::ptr::from_ref(inst),
                    Rectangle::of(
                        inst,
                        mask,
                        axes.lines(setting.element(inst)),
                        setting,
                        definitions,
                    )?,
                ))
            };
            if let Some(found) = all.iter().map(of).collect::<Option<Vec<_>>>().filter(|_| room > 0)
            {
                self.rectangles.extend(found);
                room -= 1;
            }
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn reserve(&mut self, ring: usize, slots: u32) {
        let ((reader, is_for_product), prefetch) =
            (&self.plan.rings[&ring], self.plan.prefetches[&ring]);
        let (ty, top) = (self.setting.element(prefetch), self.allocator.top);
        let (writer, vector) =
            (self.setting.coalesced(prefetch).0, self.setting.coalesced_vector(prefetch));
        let rectangle = self.plan.rectangles.get(&std::ptr::from_ref(self.plan.prefetches[&ring]));
        if rectangle.is_some() && self.signals.is_none() {
            let warps = 1 << (self.setting.thread_bits - LANE_BITS);
            self.signals = Some(self.create_signals(slots, [1, warps]));
            self.emit.perform(ir::Op::Publish, &[]);
            self.barrier();
        }
        let panels = match rectangle {
            Some(it) => Some(Staged::in_panels(ty, &writer, &it.along, &it.across).0),
            None => {
                self.plan.matrices.get(&ring).and_then(|it| it.arrange(ty, &writer, Some(&vector)))
            }
        };
        let mut staged = match panels {
            Some(staged) => {
                self.allocator.align_for_warpgroups();
                staged
            }
            None => Staged::arrange(ty, &writer, Some(&vector), reader, *is_for_product),
        };
        staged.start = self.allocator.allocate(staged.bytes() * slots, false);
        self.touch(Place::Shared(staged.start, staged.start + staged.bytes() * slots), true);
        self.rings.insert(ring, (staged, top));
    }

    pub(super) fn release(&mut self, first: usize) {
        self.emit.perform(ir::Op::WaitCopies(0), &[]);
        if let Some(signals) = self.signals.take() {
            self.destroy_signals(signals);
        }
        let place = self.allocator.free(self.rings[&first].1);
        self.hazards.note(place, true);
    }

    pub(super) fn slot(&mut self, ring: usize, slot: Tile) -> Staged {
        let mut staged = self.rings[&ring].0.clone();
        staged.slot = Some(self.scalar(slot));
        staged
    }

    pub(super) fn prefetch(&mut self, inst: &'a Inst, layout: Layout, ring: usize) {
        let staged = self.slot(ring, inst.args[2]);
        let prefetch = (inst, layout, staged);
        match self.plan.rectangles.get(&std::ptr::from_ref(inst)) {
            Some(rectangle) => self.queue.transfers.push(Transfer { prefetch, rectangle }),
            None => self.queue.prefetches.push(prefetch),
        }
    }

    pub(super) fn commit(&mut self, args: &[Tile]) {
        if !args.is_empty() {
            self.wait_for_last_iteration();
            self.note_copies(Value::bool(!self.queue.is_empty()));
            // A check has a barrier of its own.
            if self.refills_late && self.setting.is_unchecked && !self.queue.is_empty() {
                self.barrier();
            }
            self.empty_queue();
            let transfers = std::mem::take(&mut self.queue.transfers);
            if let Some(signals) = self.signals {
                self.start_transfers(signals, &transfers, args);
            }
            return self.emit.perform(ir::Op::CommitCopies, &[]);
        }
        self.queue.commits = true;
    }

    pub(super) fn copy_now(&mut self, prefetches: Vec<(&'a Inst, Layout, Staged)>) {
        self.queue.prefetches = prefetches;
        self.empty_queue();
    }

    pub(super) fn await_copies(&mut self, args: &[Tile], pending: u32) {
        if let Some(signals) = self.signals {
            return self.await_transfers(signals, args, pending);
        }
        self.emit.perform(ir::Op::WaitCopies(pending), &[]);
        if self.emit.ends_together {
            self.emit.perform(ir::Op::Publish, &[]);
        }
        self.barrier();
    }

    /// Makes the queue's checks, which branch. Returns how many copies are left.
    pub(super) fn check_queue(&mut self) -> usize {
        let outer = self.emit.span;
        for (inst, layout, staged) in std::mem::take(&mut self.queue.prefetches) {
            self.emit.span = inst.span;
            let prepared = self.prepare(inst, layout);
            if prepared.fallback.is_none() {
                self.check(&prepared, &prepared.pieces, &prepared.vector);
                self.queue.checked.push((prepared, staged));
                continue;
            }
            self.perform(&prepared, Type::Bool, |this, pieces, vector| {
                pieces.iter().for_each(|it| this.copy(&prepared, &staged, it, 1 << vector.len()));
                // Single elements may go by plain stores, and a producer has no `Await` to publish them.
                if this.channels.is_some() && vector.is_empty() {
                    this.emit.perform(ir::Op::Publish, &[]);
                }
                Vec::new()
            });
        }
        self.emit.span = outer;
        self.queue.checked.iter().map(|it| it.0.pieces.len()).sum()
    }

    /// Starts up to so many of the checked copies.
    pub(super) fn start_copies(&mut self, mut count: usize) {
        let mut checked = std::mem::take(&mut self.queue.checked);
        checked.retain_mut(|(prepared, staged)| {
            let taken = Vec::from_iter(prepared.pieces.drain(..count.min(prepared.pieces.len())));
            count -= taken.len();
            taken.iter().for_each(|it| self.copy(prepared, staged, it, 1 << prepared.vector.len()));
            !prepared.pieces.is_empty()
        });
        self.queue.checked = checked;
        if self.queue.is_empty() && std::mem::take(&mut self.queue.commits) {
            self.emit.perform(ir::Op::CommitCopies, &[]);
        }
    }

    pub(super) fn empty_queue(&mut self) {
        let count = self.check_queue();
        self.start_copies(count);
    }

    fn copy(&mut self, prepared: &Prepared, staged: &Staged, piece: &Piece, count: usize) {
        let Prepared { memory, layout, .. } = prepared;
        let (to, place) = self.shared_place(staged, &layout.threads, piece.first, staged.ty);
        let from = Access { displacement: piece.distance as i32, ..Access::plain(memory.array) };
        let (offset, is_owner) = (self.offset(piece, 0), self.is_owner(layout));
        let values = self.emit.effect(ir::Op::Load(from), &[offset, piece.mask], staged.ty, count);
        self.emit.perform(ir::Op::StoreAsync(to), &[&[place, is_owner], &values[..]].concat());
    }
}
