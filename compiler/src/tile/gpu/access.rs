//! Loads, stores and atomics on arguments, and their checks.
//!
//! A warp first tests only the ends of its runs of offsets, and ignores the mask. If that fails, cold
//! code tests each access, and ends the warp if one misses. So the accesses need only their masks.
//! Where warpgroups still have products to make, the whole block does all this together.

use smallvec::SmallVec;

use super::Lowering;
use super::hazards::Place;
use super::layout::{Held, Layout, counting, mask_of, subsets};
use super::shared::moved_as;
use super::values::Copy;
use crate::ir::{self, Access, ArrayId, Type, Value};
use crate::tile::bounds::Bounds;
use crate::tile::ir::*;

/// A greater distance is added to the offset, and is not the instruction's.
const LARGEST_DISPLACEMENT: u64 = 1 << 20;

/// One instruction of an access. Its offset is `offset + shift + distance`.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// The register bits of its first element.
    pub first: u32,
    offset: Value,
    /// The same for every piece and thread. In a loop it is often all that changes.
    shift: Value,
    pub distance: i64,
    pub mask: Value,
}

/// An access, with its operands in one layout.
pub(super) struct Prepared {
    pub memory: Memory,
    pub layout: Layout,
    pub vector: SmallVec<[u8; 4]>,
    pub pieces: Vec<Piece>,
    /// If the vector is only hoped for: whether it is right for this thread, and else single elements.
    pub fallback: Option<(Value, Vec<Piece>)>,
}

impl Lowering<'_> {
    /// Offsets as a tile and the sum of the scalars that were added to it, if those are aligned.
    fn split(&mut self, mut offsets: Tile, zeros: usize) -> (Tile, Value) {
        let mut shift = Value::i64(0);
        while let Some(Inst { op: Op::Scalar(ir::Op::Add), args, .. }) =
            self.definitions[offsets.index()]
            && let Some(at) = args.iter().rposition(|it| it.bits == 0).filter(|_| offsets.bits > 0)
            && args[1 - at].bits == offsets.bits
            && self.setting.sure[args[at]].zeros_without(0) >= zeros as u32
            && self.plan.computed[offsets.index()].is_empty()
        {
            let addend = self.scalar(args[at]);
            (offsets, shift) = (args[1 - at], self.emit.binary(ir::Op::Add, shift, addend));
        }
        (offsets, shift)
    }

    fn pieces(
        &mut self,
        (offsets, shift): (Tile, Value),
        mask: Tile,
        layout: Layout,
        vector: &[u8],
    ) -> Vec<Piece> {
        let (form, firsts) = (&self.setting.sure[offsets], layout.registers & !mask_of(vector));
        let is_near = |&bit: &u8| {
            form.step(bit).is_some_and(|step| step.unsigned_abs() <= LARGEST_DISPLACEMENT)
        };
        let near: u32 = each_bit(firsts).filter(is_near).map(|bit| 1 << bit).sum();
        let offsets = self.get(offsets, Layout { registers: firsts & !near, ..layout });
        let masks = self.get(mask, Layout { registers: firsts, ..layout });
        let piece = |first| {
            // An offset from a warp that has ended may be anything, and a misaligned one is fatal.
            let [offset, shift] = [offsets.at(first), shift].map(|term| {
                let is_doubtful = self.emit.is_doubtful(term) && !self.emit.ends_together;
                self.emit.with(ir::Op::And, term, if is_doubtful { -1 << vector.len() } else { -1 })
            });
            let distance = form.distance(first & near);
            Piece { first, offset, shift, distance, mask: masks.at(first) }
        };
        subsets(firsts).map(piece).collect()
    }

    pub(super) fn prepare(&mut self, inst: &Inst, layout: Layout) -> Prepared {
        let (memory, ty) = (inst.op.memory().expect("it is an access"), self.setting.element(inst));
        let mut vector = self.setting.vector(inst, ty);
        vector.truncate(vector.iter().take_while(|&bit| layout.registers >> bit & 1 == 1).count());
        if !vector.is_empty() {
            let bytes = self.alignments.entry(memory.array).or_default();
            *bytes = (*bytes).max(ty.bytes() << vector.len());
        }
        let (offsets, mask) = (self.split(inst.args[0], vector.len()), inst.args[1]);
        let (pieces, sure) = (self.pieces(offsets, mask, layout, &vector), self.setting.sure);
        let is_sure = sure.vector(sure, inst.args[0], mask, ty).starts_with(&vector);
        let fallback = (!is_sure).then(|| {
            (self.verify(offsets.0, layout, &vector), self.pieces(offsets, mask, layout, &[]))
        });
        Prepared { memory, layout, vector, pieces, fallback }
    }

    /// A piece's offset without its distance, in units of `2^zeros` elements.
    pub(super) fn offset(&mut self, piece: &Piece, zeros: u32) -> Value {
        let [a, b] = [piece.offset, piece.shift].map(|it| self.emit.with(ir::Op::Shr, it, zeros));
        self.emit.binary(ir::Op::Add, a, b)
    }

    fn whole_offset(&mut self, piece: &Piece) -> Value {
        let offset = self.offset(piece, 0);
        self.emit.with(ir::Op::Add, offset, piece.distance)
    }

    /// Whether the thread's offsets are aligned and adjacent along `vector`.
    fn verify(&mut self, offsets: Tile, layout: Layout, vector: &[u8]) -> Value {
        let (held, mut wrong) = (self.get(offsets, layout), Value::i64(0));
        for first in subsets(layout.registers & !mask_of(vector)) {
            let start = self.emit.with(ir::Op::And, held.at(first), -1 << vector.len());
            for (at, next) in (0..).zip(counting(vector)) {
                let expected = self.emit.with(ir::Op::Add, start, at);
                let difference = self.emit.binary(ir::Op::Xor, expected, held.at(first | next));
                wrong = self.emit.binary(ir::Op::Or, wrong, difference);
            }
        }
        self.emit.test(ir::Op::Eq, wrong, Value::i64(0))
    }

    /// Checks the access, and does `work` with its pieces. It gives so many values of type `ty`.
    pub(super) fn perform(
        &mut self,
        prepared: &Prepared,
        ty: Type,
        work: impl Fn(&mut Self, &[Piece], &[u8]) -> Vec<Value>,
    ) -> Vec<Value> {
        let run = |this: &mut Self, pieces: &[Piece], vector: &[u8]| {
            this.check(prepared, pieces, vector);
            work(this, pieces, vector)
        };
        let Some((holds, singles)) = &prepared.fallback else {
            return run(self, &prepared.pieces, &prepared.vector);
        };
        let fails = self.any_fails(*holds);
        let arms =
            [(singles, &[][..]), (&prepared.pieces, &prepared.vector)].map(|(pieces, vector)| {
                self.emit.open();
                let values = run(self, pieces, vector);
                (self.emit.close(), values)
            });
        let types = vec![ty; arms[0].1.len()];
        self.emit.branch(fails, arms, &types)
    }

    /// Whether `ok` is false in some thread of the warp, or of the block if that ends together.
    fn any_fails(&mut self, ok: Value) -> Value {
        let mut fails = self.emit.not(ok);
        if fails.as_const().is_some() {
            return fails;
        } else if self.emit.ends_together {
            let count = self.emit.effect(ir::Op::BarrierCount, &[fails], Type::I32, 1)[0];
            fails = self.emit.test(ir::Op::Ne, count, Value::zero(Type::I32));
        }
        // Only a vote tells the assembler that the warp agrees, so that it can use uniform registers.
        let lanes =
            self.emit.effect(ir::Op::Ballot, &[Value::int(Type::U32, -1), fails], Type::U32, 1)[0];
        self.emit.test(ir::Op::Ne, lanes, Value::zero(Type::U32))
    }

    /// Whether all the pieces reach elements, whatever their masks. It may be false even so.
    fn quick_test(&mut self, bounds: Bounds, pieces: &[Piece], width: u32) -> Value {
        let mut ends = rustc_hash::FxHashMap::<Value, (i64, i64)>::default();
        for Piece { offset, distance, .. } in pieces {
            let (low, high) = ends.entry(*offset).or_insert((*distance, *distance));
            (*low, *high) = (*distance.min(low), *distance.max(high));
        }
        let mut runs = Vec::new();
        for (offset, (low, high)) in pieces.iter().filter_map(|it| ends.remove_entry(&it.offset)) {
            let first = self.emit.with(ir::Op::Add, offset, low);
            runs.push((first, Value::i64(high - low + i64::from(width) - 1)));
        }
        // Before the loop, they can all be made one.
        if runs.len() > 1 && runs.iter().all(|run| self.emit.is_invariant(run.0)) {
            let (mut least, mut most) = (runs[0].0, runs[0].0);
            for (first, more) in runs {
                for end in [first, self.emit.binary(ir::Op::Add, first, more)] {
                    least = self.emit.binary(ir::Op::Min, least, end);
                    most = self.emit.binary(ir::Op::Max, most, end);
                }
            }
            runs = vec![(least, self.emit.binary(ir::Op::Sub, most, least))];
        }
        runs.into_iter().fold(Value::TRUE, |all, (first, more)| {
            let first = self.emit.binary(ir::Op::Add, first, pieces[0].shift);
            let reaches = self.emit.surely_reaches(bounds, first, more);
            self.emit.binary(ir::Op::And, all, reaches)
        })
    }

    pub(super) fn check(&mut self, prepared: &Prepared, pieces: &[Piece], vector: &[u8]) {
        let Prepared { memory, layout, .. } = prepared;
        let (bounds, width) = (self.setting.bounds[&memory.array], 1 << vector.len());
        if self.setting.is_unchecked {
            return;
        }
        let all = self.quick_test(bounds, pieces, width);
        let is_doubted = self.any_fails(all);
        self.emit.open();
        let (mut first, mut offset) = (Value::int(Type::I32, -1), Value::i64(0));
        for piece in pieces.iter().rev() {
            let own = self.whole_offset(piece);
            let reaches = self.emit.reaches(bounds, own, width);
            let misses = self.emit.not(reaches);
            let misses = self.emit.binary(ir::Op::And, misses, piece.mask);
            first = self.emit.select(misses, Value::int(Type::I32, piece.first.into()), first);
            offset = self.emit.select(misses, own, offset);
        }
        self.fault(memory.site, layout, first, Some((bounds, offset, vector)));
        self.emit.close_rare(is_doubted);
    }

    /// Ends the warp if any thread has a `first` that isn't -1: the register bits of an element that
    /// faults. At an access, that is the first of a vector from this offset.
    fn fault(
        &mut self,
        site: u32,
        layout: &Layout,
        first: Value,
        access: Option<(Bounds, Value, &[u8])>,
    ) {
        let ok = self.emit.test(ir::Op::Lt, first, Value::zero(Type::I32));
        let fails = self.any_fails(ok);
        self.emit.open();
        let start = self.number(layout, 0);
        let mut element = self.emit.binary(ir::Op::Add, start, first);
        let access = access.map(|(bounds, offset, vector)| {
            let reached = self.emit.reached(bounds, offset);
            for (at, &bit) in (0..).zip(vector) {
                let set = self.emit.with(ir::Op::Shr, reached, at);
                let set = self.emit.with(ir::Op::And, set, 1);
                let set = self.emit.cast(set, Type::I32);
                let step = self.emit.with(ir::Op::Shl, set, bit);
                element = self.emit.binary(ir::Op::Add, element, step);
            }
            (bounds, self.emit.binary(ir::Op::Add, offset, reached))
        });
        // Once the block has ended, its shared memory may be another's.
        if self.channels.is_some() {
            self.stop();
        } else {
            self.emit.perform(ir::Op::CommitCopies, &[]);
            self.emit.perform(ir::Op::WaitCopies(0), &[]);
            if self.emit.ends_together {
                self.emit.perform(ir::Op::WaitProducts(0), &[]);
                self.signals.into_iter().for_each(|signals| self.finish_transfers(signals));
            }
        }
        self.emit.report(site, ok, element, access);
        self.emit.exit();
        self.emit.close_rare(fails);
    }

    pub(super) fn assert(&mut self, site: u32, holds: Tile, layout: Layout) {
        let holds = self.get(holds, layout);
        let elements = Vec::from_iter(subsets(holds.layout.registers));
        let first = elements.into_iter().rfold(Value::int(Type::I32, -1), |first, element| {
            self.emit.select(holds.at(element), first, Value::int(Type::I32, element.into()))
        });
        self.fault(site, &layout, first, None);
    }

    /// The access and the offset that count the type in which `count` elements move.
    fn global_place(
        &mut self,
        array: ArrayId,
        piece: &Piece,
        ty: Type,
        count: usize,
    ) -> (Access, Value) {
        let shift = (moved_as(ty, count).0.bytes() / ty.bytes()).ilog2();
        let access =
            Access { displacement: (piece.distance >> shift) as i32, ..Access::plain(array) };
        (access, self.offset(piece, shift))
    }

    fn touch_argument(&mut self, array: ArrayId, writes: bool) {
        if self.setting.arrays[array.0 as usize].is_writable() {
            self.touch(Place::Argument(array), writes);
        }
    }

    pub(super) fn load(&mut self, inst: &Inst) {
        let result = inst.results[0];
        for &layout in &self.plan.computed[result.index()] {
            let constant = self.setting.sure[result].constant_bits();
            let core = Layout { registers: layout.registers & !constant, ..layout };
            let prepared = self.prepare(inst, core);
            self.touch_argument(prepared.memory.array, false);
            let values = self.perform(&prepared, result.ty, |this, pieces, vector| {
                let mut found = Vec::new();
                for piece in pieces {
                    let (access, offset) = this.global_place(
                        prepared.memory.array,
                        piece,
                        result.ty,
                        1 << vector.len(),
                    );
                    let values = this.load_vector(
                        access,
                        [offset, piece.mask],
                        result.ty,
                        1 << vector.len(),
                    );
                    found.extend(counting(vector).map(|next| piece.first | next).zip(values));
                }
                found.sort_unstable_by_key(|&(element, _)| element);
                found.into_iter().map(|(_, value)| value).collect()
            });
            self.bytes_in_flight += result.ty.bytes() << core.registers.count_ones();
            self.remember(
                result,
                Copy::Held(self.filled(&Held { layout: core, values: values.into() }, layout)),
            );
        }
        self.unconverted.push(result);
    }

    pub(super) fn store(&mut self, inst: &Inst, layout: Layout) {
        let (held, prepared) = (self.get(inst.args[2], layout), self.prepare(inst, layout));
        let is_owner = self.is_owner(&layout);
        self.touch_argument(prepared.memory.array, true);
        self.perform(&prepared, Type::Bool, |this, pieces, vector| {
            for piece in pieces {
                let values =
                    Vec::from_iter(counting(vector).map(|next| held.at(piece.first | next)));
                let (access, offset) =
                    this.global_place(prepared.memory.array, piece, values[0].ty(), values.len());
                let guard = this.emit.binary(ir::Op::And, piece.mask, is_owner);
                this.store_vector(access, [offset, guard], &values);
            }
            Vec::new()
        });
    }

    pub(super) fn atomic(
        &mut self,
        inst: &Inst,
        layout: Layout,
        update: Update,
        ordering: Ordering,
    ) {
        let operands = Vec::from_iter(inst.args[2..].iter().map(|&arg| self.get(arg, layout)));
        let (prepared, is_owner) = (self.prepare(inst, layout), self.is_owner(&layout));
        let array = prepared.memory.array;
        if ordering.releases && self.setting.has_other_writable_accesses(array) {
            self.barrier();
            self.emit.perform(ir::Op::Fence(ordering.scope), &[]);
        }
        self.touch_argument(array, true);
        let values = self.perform(&prepared, Type::Bool, |this, pieces, _| {
            let apply = |piece: &Piece| {
                let offset = this.whole_offset(piece);
                let guard = this.emit.binary(ir::Op::And, piece.mask, is_owner);
                let args = Vec::from_iter(
                    [offset, guard].into_iter().chain(operands.iter().map(|it| it.at(piece.first))),
                );
                this.emit.atomic(array, update, &args)
            };
            pieces.iter().map(apply).collect()
        });
        let Some(&result) = inst.results.first() else { return };
        let (mut held, has_copies) =
            (Held { layout, values: values.into() }, layout.copies(self.setting.thread_bits) != 0);
        if ordering.acquires {
            self.emit.perform(ir::Op::Fence(ordering.scope), &[]);
        }
        if has_copies {
            let top = self.allocator.top;
            let staged = self.stage(&held, &layout, false);
            (held, self.allocator.top) = (self.read_shared(&staged, layout), top);
        } else if ordering.acquires {
            self.barrier();
        }
        self.define(result, held);
    }
}
