//! Tiles in shared memory: where they go, and how they are written and read without bank conflicts.

use smallvec::SmallVec;

use super::Lowering;
use super::hazards::Place;
use super::layout::{Held, LANE_BITS, Layout, counting, mask_of, subsets};
use crate::ir::{Access, ArrayId, Op, Type, Value, WIDEST_ACCESS};
use crate::tile::ir::each_bit;

/// The bytes that the banks serve at once.
pub(super) const BANK_BYTES: u32 = 128;
/// Small exchanges take turns in the first bytes, so that few must wait for the one before.
const SMALL_BYTES: u32 = 2048;
/// The longest swizzle of a warpgroup's operand repeats after so many.
const PANEL_ALIGNMENT: u32 = 1024;

pub(super) type Bits = SmallVec<[u8; 16]>;

pub(super) struct Allocator {
    /// The bytes for small exchanges.
    small: u32,
    next_small: u32,
    /// The bytes in use after the small ones.
    pub top: u32,
    /// The most that were ever in use, in all.
    pub most: u32,
}

/// A tile in shared memory, or a part of one.
#[derive(Clone)]
pub(super) struct Staged {
    pub ty: Type,
    /// The elements that are there.
    pub extent: Layout,
    /// The element's bit for each bit of its address.
    order: Bits,
    /// Pairs of an element's bit, and another bit of the address that it inverts.
    swizzle: SmallVec<[(u8, u8); 4]>,
    /// The first byte.
    pub start: u32,
    /// The `I32` slot, if it is in a ring. Its loop then orders the accesses.
    pub slot: Option<Value>,
}

/// How `ldmatrix` would read a layout.
struct Matrices {
    /// The bits along a row of 16 bytes.
    along: Bits,
    /// The bits that choose among 8 rows.
    rows: [u8; 3],
    /// The bits within a register.
    packed: Bits,
    is_transposed: bool,
}

impl Allocator {
    /// Warpgroups' operands often leave no room for small exchanges, if two blocks are to fit.
    pub fn new(has_warpgroups: bool) -> Self {
        Self { small: if has_warpgroups { 0 } else { SMALL_BYTES }, next_small: 0, top: 0, most: 0 }
    }

    /// Puts `top` back, and gives what that frees.
    pub fn free(&mut self, top: u32) -> Place {
        Place::Shared(self.small + top, self.small + std::mem::replace(&mut self.top, top))
    }

    pub fn align_for_warpgroups(&mut self) {
        self.top = self.top.next_multiple_of(PANEL_ALIGNMENT);
    }

    /// The first of so many bytes, which are free again once `top` is put back.
    pub fn allocate(&mut self, bytes: u32, is_brief: bool) -> u32 {
        let bytes = bytes.next_multiple_of(BANK_BYTES);
        let end = if is_brief && bytes <= self.small / 2 {
            self.next_small =
                bytes + if self.next_small + bytes > self.small { 0 } else { self.next_small };
            self.next_small
        } else {
            self.top += bytes;
            self.small + self.top
        };
        self.most = self.most.max(end);
        end - bytes
    }
}

impl Matrices {
    fn options(layout: &Layout, ty: Type) -> SmallVec<[Self; 2]> {
        let mut options = SmallVec::new();
        let [Some(first), Some(second), Some(a), Some(b), Some(c), ..] = layout.threads else {
            return options;
        };
        let Some(lowest) =
            (4 / ty.bytes()).checked_ilog2().and_then(|count| first.checked_sub(count as u8))
        else {
            return options;
        };
        let packed = Bits::from_iter(lowest..first);
        if mask_of(&packed) & !layout.registers == 0 && layout.start & layout.lanes() == 0 {
            let along = (lowest..=first).chain([second]).collect();
            options.push(Self {
                along,
                rows: [a, b, c],
                packed: packed.clone(),
                is_transposed: false,
            });
            if ty.bytes() == 2 {
                options.push(Self {
                    along: [a, b, c][..].into(),
                    rows: [lowest, first, second],
                    packed,
                    is_transposed: true,
                });
            }
        }
        options
    }
}

impl Staged {
    /// A place at byte 0 for what `writer` holds. A writer with a `vector` stores just that at once.
    pub fn arrange(
        ty: Type,
        writer: &Layout,
        vector: Option<&[u8]>,
        reader: &Layout,
        is_for_product: bool,
    ) -> Self {
        let (all, most) = (writer.varying(), (WIDEST_ACCESS / ty.bytes()).ilog2() as usize);
        let suits = |matrices: &Matrices| match vector {
            _ if !is_for_product || mask_of(&matrices.along) & !all != 0 => false,
            Some(vector @ [_, ..]) => matrices.along.starts_with(vector),
            _ => {
                writer.registers >> matrices.along[0] & 1 == 1
                    || writer.threads[0] == Some(matrices.along[0])
            }
        };
        let width = |matrices: &Matrices| {
            matrices.along.iter().take_while(|&bit| writer.registers >> bit & 1 == 1).count()
        };
        let matrices = Matrices::options(reader, ty).into_iter().filter(suits).max_by_key(width);
        let mut order = match (&matrices, vector) {
            (Some(matrices), _) => matrices.along.clone(),
            (None, Some(vector)) => vector.into(),
            (None, None) => each_bit(writer.registers & reader.registers).take(most).collect(),
        };
        let lanes = |layout: &Layout| {
            Bits::from_iter(layout.threads[..LANE_BITS].iter().flatten().copied())
        };
        let extend = |order: &mut Bits, bits: &[u8], length: usize| {
            for bit in bits.iter().filter(|&bit| all >> bit & 1 == 1) {
                if order.len() < length && !order.contains(bit) {
                    order.push(*bit);
                }
            }
        };
        // Numbers that share a word can't conflict.
        let within_word = (4 / ty.bytes()).max(1).ilog2() as usize;
        extend(
            &mut order,
            &Bits::from_iter(each_bit(writer.registers).chain(lanes(writer))),
            within_word,
        );
        let (unit, line) = (order.len(), (BANK_BYTES / ty.bytes()).ilog2() as usize);
        let mut reading =
            matrices.map_or_else(|| lanes(reader), |matrices| matrices.rows[..].into());
        reading.retain(|bit| !order.contains(bit) && all >> *bit & 1 == 1);
        reading.truncate(line - unit);
        extend(&mut order, &lanes(writer), line);
        extend(&mut order, &reading, line);
        // Each bit that the reader's lanes differ in must change the bank, in a way of its own.
        let free =
            (unit..order.len()).filter(|&at| !reading.contains(&order[at])).map(|at| at as u8);
        let swizzle =
            reading.iter().copied().filter(|bit| !order.contains(bit)).zip(free).collect();
        extend(&mut order, &Bits::from_iter(each_bit(all)), usize::MAX);
        Self { ty, extent: *writer, order, swizzle, start: 0, slot: None }
    }

    /// With every element at its own number.
    pub fn in_order(ty: Type, writer: &Layout, start: u32) -> Self {
        Self {
            ty,
            extent: *writer,
            order: each_bit(writer.varying()).collect(),
            swizzle: SmallVec::new(),
            start,
            slot: None,
        }
    }

    /// As a [`crate::ir::SharedMatrix`] whose lines go `along`, and the bytes of those.
    pub fn in_panels(ty: Type, writer: &Layout, along: &[u8], across: &[u8]) -> (Self, u8) {
        let [unit, most] = [WIDEST_ACCESS, BANK_BYTES].map(|it| (it / ty.bytes()).ilog2() as usize);
        let (line, rest) = along.split_at(along.len().min(most));
        let order = Bits::from([line, across, rest].concat());
        let swizzle = order[most..].iter().copied().zip(unit as u8..line.len() as u8).collect();
        let staged = Self { ty, extent: *writer, order, swizzle, start: 0, slot: None };
        (staged, (ty.bytes() << line.len()) as u8)
    }

    pub fn is_panels_like(&self, other: &Self) -> bool {
        (&self.order, &self.swizzle) == (&other.order, &other.swizzle)
            && self.start.is_multiple_of(PANEL_ALIGNMENT)
    }

    /// How far an element is from the first before swizzling, in units of 16 bytes.
    pub fn units(&self, element: u32) -> u32 {
        let places = (0..).zip(&self.order).map(|(at, bit)| (element >> bit & 1) << at);
        places.sum::<u32>() * self.ty.bytes() / WIDEST_ACCESS
    }

    pub fn bytes(&self) -> u32 {
        (self.ty.bytes() << self.order.len()).next_multiple_of(BANK_BYTES)
    }

    pub fn place(&self) -> Place {
        Place::Shared(self.start, self.start + self.bytes())
    }

    /// The address of an element, in elements.
    fn image(&self, element: u32) -> u32 {
        let places =
            (0..).zip(&self.order).map(|(at, &bit)| (bit, at)).chain(self.swizzle.iter().copied());
        places.fold(0, |address, (bit, at)| address ^ (element >> bit & 1) << at)
    }

    /// The bits that a thread can move at once.
    pub fn vector(&self, layout: &Layout) -> &[u8] {
        let first_swizzled = self.swizzle.iter().map(|&(_, at)| usize::from(at)).min();
        let most = ((WIDEST_ACCESS / self.ty.bytes()).ilog2() as usize)
            .min(first_swizzled.unwrap_or(usize::MAX));
        &self.order[..self
            .order
            .iter()
            .take(most)
            .take_while(|&bit| layout.registers >> bit & 1 == 1)
            .count()]
    }
}

/// The type that moves `count` numbers of type `ty`, and how many of it do.
pub(super) fn moved_as(ty: Type, count: usize) -> (Type, usize) {
    let bytes = ty.bytes() as usize * count;
    if ty.bytes() < 4 && bytes >= 4 { (Type::U32, bytes / 4) } else { (ty, count) }
}

impl Lowering<'_> {
    /// `access` and `offset` count the type that [`moved_as`] gives.
    pub(super) fn load_vector(
        &mut self,
        access: Access,
        [offset, guard]: [Value; 2],
        ty: Type,
        count: usize,
    ) -> Vec<Value> {
        let (moved, parts) = moved_as(ty, count);
        let loaded = self.emit.effect(Op::Load(access), &[offset, guard], moved, parts);
        if !self.setting.arrays[access.array.0 as usize].is_writable() {
            loaded.iter().for_each(|&value| self.emit.derives(value, &[offset, guard]));
        }
        if moved == ty {
            loaded
        } else {
            loaded.into_iter().flat_map(|word| self.emit.unpack(word, ty)).collect()
        }
    }

    pub(super) fn store_vector(&mut self, access: Access, place: [Value; 2], values: &[Value]) {
        let (moved, parts) = moved_as(values[0].ty(), values.len());
        let mut args = Vec::from(place);
        for part in values.chunks(values.len() / parts) {
            args.push(match part[0].ty() {
                ty if ty != moved => self.emit.pack(part),
                Type::Bool => self.emit.cast(part[0], Type::U8),
                _ => part[0],
            });
        }
        self.emit.perform(Op::Store(access), &args);
    }

    pub(super) fn shared(&self) -> ArrayId {
        self.setting.shared
    }

    /// The access of type `unit` to an element, which is `element` but for the bits of `threads`.
    pub(super) fn shared_place(
        &mut self,
        staged: &Staged,
        threads: &[Option<u8>],
        element: u32,
        unit: Type,
    ) -> (Access, Value) {
        let scaled = |address: u32| address * staged.ty.bytes() / unit.bytes();
        let images = SmallVec::<[u32; 10]>::from_iter(
            threads.iter().map(|bit| bit.map_or(0, |bit| scaled(staged.image(1 << bit)))),
        );
        let (own, fixed) =
            (images.iter().fold(0, |all, image| all | image), scaled(staged.image(element)));
        let spread = self.spread(&images);
        let mut offset = self.emit.with(Op::Xor, spread, fixed & own);
        if let Some(slot) = staged.slot {
            let distance = self.emit.with(Op::Mul, slot, staged.bytes() / unit.bytes());
            offset = self.emit.binary(Op::Add, offset, distance);
        }
        let displacement = (staged.start / unit.bytes() + (fixed & !own)) as i32;
        (Access { displacement, ..Access::plain(self.shared()) }, offset)
    }

    /// Writes what the threads hold, one of each set of copies.
    pub(super) fn write_shared(&mut self, staged: &Staged, held: &Held) {
        self.touch(staged.place(), true);
        let (layout, guard) = (&held.layout, self.is_owner(&held.layout));
        let vector = staged.vector(layout);
        for first in subsets(layout.registers & !mask_of(vector)) {
            let values = Vec::from_iter(counting(vector).map(|next| held.at(first | next)));
            let unit = moved_as(staged.ty, values.len()).0;
            let (access, offset) =
                self.shared_place(staged, &layout.threads, layout.start | first, unit);
            self.store_vector(access, [offset, guard], &values);
        }
    }

    /// Puts `held` in new memory, for `reader`.
    pub(super) fn stage(&mut self, held: &Held, reader: &Layout, is_for_product: bool) -> Staged {
        let mut staged =
            Staged::arrange(held.values[0].ty(), &held.layout, None, reader, is_for_product);
        staged.start = self.allocator.allocate(staged.bytes(), !is_for_product);
        self.write_shared(&staged, held);
        staged
    }

    pub(super) fn read_shared(&mut self, staged: &Staged, layout: Layout) -> Held {
        if staged.slot.is_none() {
            self.touch(staged.place(), false);
        }
        let is_laid_out = |matrices: &Matrices| {
            staged.order.starts_with(&matrices.along)
                && staged.swizzle.iter().all(|&(_, at)| usize::from(at) >= matrices.along.len())
        };
        let mut found = Vec::with_capacity(1 << layout.registers.count_ones());
        if let Some(matrices) = Matrices::options(&layout, staged.ty).into_iter().find(is_laid_out)
        {
            self.read_matrices(staged, layout, &matrices, &mut found);
        } else {
            let vector = staged.vector(&layout);
            for first in subsets(layout.registers & !mask_of(vector)) {
                let unit = moved_as(staged.ty, 1 << vector.len()).0;
                let (access, offset) =
                    self.shared_place(staged, &layout.threads, layout.start | first, unit);
                let values =
                    self.load_vector(access, [offset, Value::TRUE], staged.ty, 1 << vector.len());
                found.extend(counting(vector).map(|next| first | next).zip(values));
            }
        }
        found.sort_unstable_by_key(|&(element, _)| element);
        Held { layout, values: found.into_iter().map(|(_, value)| value).collect() }
    }

    fn read_matrices(
        &mut self,
        staged: &Staged,
        layout: Layout,
        matrices: &Matrices,
        found: &mut Vec<(u32, Value)>,
    ) {
        let others = layout.registers & !mask_of(&matrices.packed);
        let quarters = Bits::from_iter(each_bit(others).take(2));
        let mut threads = layout.threads;
        threads[..3].copy_from_slice(&matrices.rows.map(Some));
        [threads[3], threads[4]] = [0, 1].map(|at| quarters.get(at).copied());
        for first in subsets(others & !mask_of(&quarters)) {
            let (access, offset) =
                self.shared_place(staged, &threads, layout.start | first, Type::U16);
            let row = self.emit.effect(Op::Load(access), &[offset, Value::TRUE], Type::U16, 8);
            let words =
                self.emit.effect(Op::Distribute(matrices.is_transposed), &row, Type::U32, 4);
            for (quarter, word) in counting(&quarters).zip(words) {
                let elements = counting(&matrices.packed).map(|part| first | quarter | part);
                found.extend(elements.zip(self.emit.unpack(word, staged.ty)));
            }
        }
    }
}
