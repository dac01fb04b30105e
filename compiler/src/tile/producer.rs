//! Makes the hopper version in which a warpgroup of its own, the producer, loads for the products.

use chalco_contract::Roles;

use super::gpu::{self, Split};
use super::ir::Program;
use super::{Prepared, overlap, persistent};
use crate::ir::{Axis, Derived, Version};

/// A multiprocessor's shared memory, and what a block takes of it beyond what it asks for.
const SHARED_BYTES: u32 = 228 << 10;
const RESERVED_BYTES: u32 = 1 << 10;
/// About what the signals of all channels take.
const SIGNAL_BYTES: u32 = 2 << 10;
/// About what a consumer needs beside its sums.
const OTHER_REGISTERS: u32 = 56;

/// How many blocks a multiprocessor has the shared memory for.
fn fit(bytes: u32) -> u32 {
    SHARED_BYTES / (bytes + RESERVED_BYTES)
}

impl Prepared {
    /// `None` if the kernel can't have a producer, or unless it `is_forced`, would be no faster.
    pub(super) fn with_producer(&mut self, is_forced: bool) -> Option<Version> {
        let (mut program, interface) = (self.tiled.program.clone(), &self.tiled.module.interface);
        let consumers = program.warps / 4;
        if consumers > 2 || interface.max_registers.is_some() {
            return None;
        }
        let mut split = self.split(&program)?;
        let is_persistent =
            persistent::is_possible(&program) && persistent::is_even(&split.producer);
        let most = Roles { consumers, blocks: 2 / consumers, is_persistent };
        // A producer's registers cost nothing where shared memory already limits the blocks.
        let has_room = fit(split.bytes()) <= most.blocks
            && split.sums + OTHER_REGISTERS <= most.registers()[0];
        let mut grouped = self.grouped.clone();
        let overlaps = overlap::overlap_products(&mut split.consumer, &mut grouped);
        // Two blocks of plain products hide each other's loads as well as producers would.
        if !(is_forced || has_room && (consumers == 2 || overlaps)) {
            return None;
        }
        if is_persistent {
            let interface = &mut self.tiled.module.interface;
            let words = Axis::ALL.map(|axis| interface.derive(Derived::Blocks(axis)));
            persistent::loop_over_programs(&mut program, words);
            (split, grouped) = (self.split(&program)?, self.grouped.clone());
            overlap::overlap_products(&mut split.consumer, &mut grouped);
        }
        self.grouped = grouped;

        let lower = |room| {
            self.with_setting(&split.producer, &self.assumptions, |producer| {
                self.with_setting(&split.consumer, &self.assumptions, |consumer| {
                    gpu::lower_split(&split, [producer, consumer], room)
                })
            })
        };
        let taken = split.bytes() + SIGNAL_BYTES;
        let wanted = fit(taken).clamp(1, most.blocks);
        let room = (SHARED_BYTES / wanted).saturating_sub(RESERVED_BYTES + taken);
        let with_outbox = lower(room).filter(|it| fit(it.shared_bytes) >= wanted);
        let lowered = with_outbox.or_else(|| lower(0))?;
        let blocks = Some(fit(lowered.shared_bytes).min(most.blocks)).filter(|&it| it > 0)?;
        let mut version = self.conditioned("hopper", lowered, &self.assumptions, true)?;
        version.conditions.extend(is_persistent.then(persistent::condition));
        Some(Version { roles: Some(Roles { blocks, ..most }), ..version })
    }

    fn split(&self, program: &Program) -> Option<Split> {
        self.with_setting(program, &self.assumptions, |setting| Split::of(program, setting))
    }
}
