//! Makes a load, a store or an atomic, and checks it.

use std::collections::VecDeque;

use super::history::{self, IN_FLIGHT, Touch, Viewpoint};
use super::order::Who;
use super::program::Step;
use super::thread::Thread;
use super::{Launch, Team};
use crate::abi::bytecode::{Access, AccessKind, Space};

/// The array and the cell of each asynchronous copy that a thread has yet to wait for.
#[derive(Default)]
pub(super) struct Copies {
    open: Vec<(usize, usize)>,
    groups: VecDeque<Vec<(usize, usize)>>,
}

impl Copies {
    pub fn commit(&mut self) {
        self.groups.push_back(std::mem::take(&mut self.open));
    }

    /// Makes all but the latest `pending` groups count as done now.
    pub fn wait(&mut self, pending: usize, who: Who, team: &mut Team, launch: &mut Launch) {
        let done = self.groups.len().saturating_sub(pending);
        for (array, cell) in self.groups.drain(..done).flatten() {
            let is_shared = launch.setting.program.arrays[array].space.is_shared();
            let arrays = if is_shared { &mut team.arrays } else { &mut launch.arrays };
            let history = arrays[array].history(cell, &mut launch.pages);
            let own = history.into_iter().flatten().filter(|touch| touch.who == who);
            own.for_each(|touch| touch.time = touch.time.min(launch.time));
        }
    }
}

impl Thread<'_> {
    /// Returns what the access gives.
    pub(super) fn access(&mut self, access: &Access, team: &mut Team, launch: &mut Launch) -> u64 {
        let &Access { kind, array, ty, operands, .. } = access;
        let (spot, space) = (self.spot(), self.setting.program.arrays[array].space);
        let &Step { line, function, .. } = &self.setting.program.steps[spot.step];
        let (line, bytes) = (line as u32, ty.bytes() as i64);
        // Only memory that several threads can change has a history.
        let (memory, settled) = match space {
            Space::Argument { .. } if kind.writes() && self.has_faulted => return 0,
            Space::Argument { writable: true, .. } => {
                (&mut launch.arrays[array], Some(launch.last_barrier))
            }
            Space::Shared(_) | Space::DynamicShared => {
                (&mut team.arrays[array], Some(team.last_barrier))
            }
            Space::Argument { .. } | Space::Table(_) | Space::Unused => {
                (&mut launch.arrays[array], None)
            }
            Space::Local(_) => (&mut self.locals[array], None),
        };
        let registers = &*self.registers;
        let offset = (registers[access.offset] as i64).wrapping_add(access.neighbour as i64);
        let Some(cells) = memory.cells(offset, bytes) else {
            launch.findings.out_of_bounds(spot, array);
            return 0;
        };

        // SAFETY: It has cells, the launch keeps its arguments alive, and the compiler refuses a
        // store to what isn't writable.
        let (old, bits) = unsafe {
            let old = memory.load(offset, bytes);
            let bits = function(old, registers[operands[0]], registers[operands[1]]);
            if kind.writes() {
                memory.store(offset, bytes, bits);
            }
            (old, bits)
        };

        if kind.writes() && bits != old {
            self.last_pause = None;
        }

        let member = &mut team.members[spot.who.thread()];
        let mut new = Touch { kind, who: spot.who, line, time: launch.time, bits };
        if matches!(kind, AccessKind::CopyFrom | AccessKind::CopyTo) && settled.is_some() {
            new.time = IN_FLIGHT;
            self.copies.open.extend(cells.clone().map(|cell| (array, cell)));
        }
        for cell in cells {
            if let Some(written) = memory.written.get_mut(cell) {
                if !*written && access.reads() {
                    launch.findings.unwritten(spot, access, offset);
                }
                *written |= kind.writes();
            }
            if let Some(settled) = settled
                && let Some(touches) = memory.history(cell, &mut launch.pages)
            {
                let (known, barrier) = (&member.knowledge.known, team.last_barrier);
                let view = Viewpoint { known, barrier, settled, counts: access.counts };
                history::record(touches, new, &view, |old| {
                    launch.findings.race([old, &new], access, offset);
                });
                member.last_access = Some(spot);
            }
        }

        if kind.is_atomic() {
            let (element, mut scopes) =
                ((array, offset * bytes), [&mut team.releases, &mut launch.releases]);
            let scopes = &mut scopes[..if space.is_shared() { 1 } else { 2 }];
            if access.to.is_some() {
                member.knowledge.observe(element, scopes);
            }
            if kind.writes() {
                member.knowledge.release(element, scopes);
            }
        }
        if kind.writes() { old } else { bits }
    }
}
