//! Stores a product's sums through the copy engine, so that the consumers go on at once.
//!
//! The sums are written to the *outbox*, which is shared memory with no other use. Nothing tells when they
//! have reached the argument, so a program may have no other access that would have to come after.

use super::layout::{Held, Layout, mask_of, subsets};
use super::plan::Plan;
use super::rectangle::{Extent, Rectangle};
use super::shared::{BANK_BYTES, Bits, Staged};
use super::transfers::number;
use super::{Lowering, Setting};
use crate::ir::{self, Value};
use crate::tile::ir::*;

/// For less, the barriers would cost more than the store.
const LEAST_BYTES: u32 = 4 << 10;
/// The engine's shortest line, and the lines after which its swizzle repeats.
const LEAST_LINE_BYTES: u32 = 32;
const LEAST_LINES: u32 = 8;

/// A store that the engine can make.
pub(super) struct Sent {
    rectangle: Rectangle,
    /// The place of one part, at byte 0. A tile that is larger than the outbox goes in several.
    staged: Staged,
    /// The bits that choose a part.
    parts: u32,
}

/// The stores that a program makes at most once.
fn single_stores<'a>(region: &'a Region, found: &mut Vec<&'a Inst>) {
    let is_program = |it: &Stmt| matches!(it, Stmt::Inst(Inst { op: Op::Program, .. }));
    for stmt in &region.statements {
        match stmt {
            Stmt::Inst(inst @ Inst { op: Op::Store(_), .. }) => found.push(inst),
            Stmt::Loop(repeat) if !repeat.body.statements.iter().any(is_program) => {}
            _ => stmt.regions().into_iter().for_each(|inner| single_stores(inner, found)),
        }
    }
}

impl Plan<'_> {
    /// The outbox may have `room` bytes, and the stores so many `maps`.
    pub(super) fn find_sent(
        &mut self,
        program: &Program,
        setting: &Setting<'_>,
        room: u32,
        maps: usize,
    ) {
        if program.body.any_inst(|it| matches!(it.op, Op::Atomic(..))) {
            return;
        }
        let (definitions, mut stores, mut accessed) =
            (program.definitions(), Vec::new(), Vec::new());
        single_stores(&program.body, &mut stores);
        program.body.each_inst(&mut |inst| accessed.extend(inst.op.memory().map(|it| it.array)));
        let sent = |store: &Inst| {
            let (array, value) = (store.op.memory()?.array, store.args[2]);
            let (layout, bytes) = (self.homes.get(&value)?, value.ty.bytes());
            let suits = accessed.iter().filter(|&&it| it == array).count() == 1
                && (value.ty, value.bits)
                    == (setting.arrays[array.0 as usize].element, store.args[0].bits)
                && value.ty != ir::Type::Bool
                && bytes << value.bits >= LEAST_BYTES;
            let widths = (1..value.bits).filter(|&bits| {
                suits
                    && bytes << bits >= LEAST_LINE_BYTES
                    && 1 << (value.bits - bits) >= LEAST_LINES
            });
            let orders =
                widths.map(|bits| (Bits::from_iter(0..bits), Bits::from_iter(bits..value.bits)));
            let rectangle = Rectangle::of(store, store.args[1], orders, setting, &definitions)?;
            let (mut along, across) = (&rectangle.along[..], &rectangle.across);
            while bytes << (along.len() + across.len()) > room {
                let (last, rest) = along.split_last()?;
                along = Some(rest).filter(|it| {
                    layout.registers >> last & 1 == 1 && bytes << it.len() >= BANK_BYTES
                })?;
            }
            let parts = mask_of(&rectangle.along[along.len()..]);
            let staged = Staged::in_panels(value.ty, layout, along, across).0;
            Some((std::ptr::from_ref(store), Sent { rectangle, staged, parts }))
        };
        self.sent = stores.into_iter().filter_map(sent).take(maps).collect();
    }
}

impl Lowering<'_> {
    pub(super) fn reserve_outbox(&mut self) {
        if let Some(bytes) = self.plan.sent.values().map(|it| it.staged.bytes()).max() {
            self.allocator.align_for_warpgroups();
            self.outbox = self.allocator.allocate(bytes, false)..self.allocator.top;
        }
    }

    /// `layout` is for the threads, which make the store if the engine can't.
    pub(super) fn send(&mut self, store: &Inst, sent: &Sent, layout: Layout) {
        let extent = self.extent(store, &sent.rectangle, false);
        let before = self.hazards.clone();
        self.only_if(extent.is_usable, |this| this.send_parts(store, sent, &extent));
        self.hazards.merge(&before);
        let by_threads = self.emit.not(extent.is_usable);
        self.rarely(by_threads, |this| {
            this.clear_outbox();
            let top = this.allocator.top;
            this.allocator.top = if top == this.outbox.end { this.outbox.start } else { top };
            this.store(store, layout);
            this.allocator.top = top;
        });
    }

    fn clear_outbox(&mut self) {
        self.emit.perform(ir::Op::WaitSent, &[]);
        self.barrier();
    }

    fn send_parts(&mut self, store: &Inst, sent: &Sent, extent: &Extent) {
        let held = self.get_all(store.args[2], self.plan.homes[&store.args[2]]);
        let (map, panels) = self.panels(store, &sent.rectangle, extent);
        let mut staged = sent.staged.clone();
        staged.start = self.outbox.start;
        let each = panels.len() >> sent.parts.count_ones();
        for (part, panels) in subsets(sent.parts).zip(panels.chunks(each)) {
            let layout = held.layout.fixing(sent.parts, part);
            self.clear_outbox();
            self.write_shared(
                &staged,
                &Held::new(layout, |element| held.at(layout.start | element)),
            );
            self.emit.perform(ir::Op::Publish, &[]);
            self.barrier();
            self.as_leader(Value::TRUE, |this| {
                for &(byte, [x, y, z]) in panels {
                    let from = number(staged.start + byte % staged.bytes());
                    this.emit.perform(ir::Op::Send((this.shared(), map)), &[from, x, y, z]);
                }
            });
        }
    }
}
