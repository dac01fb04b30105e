//! Words each finding of a launch, once for its lines.

use std::sync::Mutex;

use super::Setting;
use super::history::{IN_FLIGHT, Touch};
use super::order::{Group, Who};
use super::strays::Stray;
use super::sync::Spot;
use crate::abi::bytecode::{Access, AccessKind, Line, Space};
use crate::{Finding, Place, lock};

const RACE: &str = "RaceError";
const EQUAL_STORES: &str = "RaceWarning";
const UNWRITTEN: &str = "UnwrittenError";
const FRESH_ZEROS: &str = "UnwrittenWarning";
const UNASSIGNED: &str = "UnboundLocalError";
const BARRIER: &str = "BarrierError";
const WARP: &str = "WarpError";

/// A kind of synchronisation point.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Barrier,
    Warp,
}

/// A thread, the index of its line in the bytecode, and what it does there.
type Deed = (Who, usize, &'static str);

struct Entry {
    finding: Finding,
    /// In order, and twice if there is one.
    lines: [usize; 2],
    /// If another kind of finding names this line, then this one probably follows from that.
    explained_at: Option<usize>,
}

pub(super) struct Findings<'a> {
    setting: &'a Setting<'a>,
    entries: Vec<Entry>,
}

impl<'a> Findings<'a> {
    pub fn new(setting: &'a Setting<'a>) -> Self {
        Findings { setting, entries: Vec::new() }
    }

    pub fn race(&mut self, touches: [&Touch; 2], access: &Access, offset: i64) {
        let [old, new] = touches;
        let deeds = touches.map(|touch| (touch.who, touch.line as usize, deed(touch.kind)));
        let setting = self.setting;
        let element = || setting.element(access.array, offset, access.ty.bytes().into());
        if [old.kind, new.kind] == [AccessKind::Write; 2] && old.bits == new.bits {
            let message = || format!("two threads store the same value in {}", element());
            return self.add_symptom(EQUAL_STORES, &deeds, "let one thread store it", message);
        }
        if old.time == IN_FLIGHT {
            let message = || format!("{} is used before the wait for its copy", element());
            let help = "wait for the copy first, and then put a barrier before other threads' uses";
            self.add(RACE, &deeds, help, message);
            return;
        }
        let help = match old.who.group_with(new.who) {
            Group::Thread | Group::Warp => {
                "even the lanes of a warp don't run in step: put cuda.syncthreads() or \
                 cuda.syncwarp() between the two, or make both atomic"
            }
            Group::Block => "put cuda.syncthreads() between the two, or make both atomic",
            Group::Grid => {
                "blocks run in any order: make both atomic, use two launches, or signal with an \
                 atomic that has a cuda.threadfence() on each side"
            }
        };
        self.add(RACE, &deeds, help, || format!("two threads use {} in no fixed order", element()));
    }

    pub fn unwritten(&mut self, spot: Spot, access: &Access, offset: i64) {
        let setting = self.setting;
        let (exception, help) = match setting.program.arrays[access.array].space {
            Space::Local(_) => {
                (FRESH_ZEROS, "it is zero here, but Numba leaves a fresh local array undefined")
            }
            _ => (
                UNWRITTEN,
                "store to it first; a block's shared memory starts with unspecified contents",
            ),
        };
        self.add_symptom(exception, &[self.deed(spot, deed(access.kind))], help, || {
            let element = setting.element(access.array, offset, access.ty.bytes().into());
            format!("{element} is read before anything has written it")
        });
    }

    pub fn unassigned(&mut self, spot: Spot, name: &str) {
        let message = || format!("'{name}' is read before anything is assigned to it");
        let help = "give it a value on every path that leads here";
        self.add(UNASSIGNED, &[self.deed(spot, "reads it")], help, message);
    }

    pub fn out_of_bounds(&mut self, spot: Spot, array: usize) {
        let name = self.setting.program.arrays[array].name;
        let help = "build the kernel without `unchecked` to see the index";
        let message = || format!("an access is outside the memory of '{name}'");
        self.add("IndexError", &[self.deed(spot, "makes it")], help, message);
    }

    /// Two threads that wait for each other in different places.
    pub fn apart(&mut self, level: Level, first: Spot, other: Spot) {
        let (exception, message, help) = match level {
            Level::Barrier => (
                BARRIER,
                "threads wait at different barriers",
                "all threads that have not returned must come to the same call",
            ),
            Level::Warp => (
                WARP,
                "a mask names a lane that waits for something else",
                "all lanes of a mask must come to the same kind of operation, with that mask",
            ),
        };
        let deeds = [first, other].map(|spot| self.deed(spot, "waits"));
        self.add(exception, &deeds, help, || message.to_owned());
    }

    pub fn skipped(&mut self, level: Level, waiting: Spot, last: Spot) {
        let (exception, message, help) = match level {
            Level::Barrier => (
                BARRIER,
                "a thread goes around a barrier that others wait at",
                "move the barrier to where all threads come",
            ),
            Level::Warp => (
                WARP,
                "a lane goes around a warp operation whose mask names it",
                "move the operation to where all lanes come, or get its mask from cuda.ballot_sync",
            ),
        };
        let deeds = [self.deed(waiting, "waits"), self.deed(last, "has gone on")];
        self.add(exception, &deeds, help, || message.to_owned());
    }

    pub fn deadlock(&mut self, spinning: Spot, waiting: Option<Spot>) {
        let waiting = waiting.map(|spot| self.deed(spot, "waits"));
        let deeds = Vec::from_iter([self.deed(spinning, "spins")].into_iter().chain(waiting));
        let message = || "a loop waits for a change that no thread can make".to_owned();
        let help = "send each signal and release each lock, and do so before any barrier";
        self.add("DeadlockError", &deeds, help, message);
    }

    pub fn outside_mask(&mut self, spot: Spot, mask: u32) {
        let message = || format!("lane {} is not in its own mask, {mask:#010x}", spot.who.lane());
        let help = "only the lanes of a mask may come to its operation";
        self.add(WARP, &[self.deed(spot, "passes it")], help, message);
    }

    pub fn partial_warp(&mut self, spot: Spot, present: u32) {
        let message =
            || format!("lane {} is missing from a matrix operation", present.trailing_ones());
        let help = "all 32 lanes must come to it, so none may return before it";
        self.add_symptom(WARP, &[self.deed(spot, "waits")], help, message);
    }

    pub fn stray(&mut self, Stray { shuffle, lane }: Stray, user: Spot) {
        let deeds = [self.deed(shuffle, "reads it"), self.deed(user, "uses it")];
        let message = || format!("a shuffle reads lane {lane}, which takes no part in it");
        let help = "the value is unspecified: ignore it, or keep every lane until the shuffle";
        self.add_symptom(WARP, &deeds, help, message);
    }

    fn deed(&self, spot: Spot, deed: &'static str) -> Deed {
        (spot.who, self.setting.program.steps[spot.step].line, deed)
    }

    /// Adds a finding that another one at its first line would explain.
    fn add_symptom(
        &mut self,
        exception: &'static str,
        deeds: &[Deed],
        help: &'static str,
        message: impl FnOnce() -> String,
    ) {
        if let Some(entry) = self.add(exception, deeds, help, message) {
            entry.explained_at = Some(deeds[0].1);
        }
    }

    /// Returns the entry if it is new.
    fn add(
        &mut self,
        exception: &'static str,
        deeds: &[Deed],
        help: &'static str,
        message: impl FnOnce() -> String,
    ) -> Option<&mut Entry> {
        let (first, last) = (deeds[0].1, deeds[deeds.len() - 1].1);
        let lines = [first.min(last), first.max(last)];
        if self.entries.iter().any(|old| old.lines == lines && old.finding.exception == exception) {
            return None;
        }
        let describe = |&(who, line, deed): &Deed| {
            let Line { file, number: line, text } = self.setting.program.lines[line];
            let [block, thread] = self.setting.indices(who).map(|at| at.map(|at| at as usize));
            (Place { file, line, block, thread }, (deed, text))
        };
        let (kernel, (places, deeds)) =
            (self.setting.code.name, deeds.iter().map(describe).unzip());
        let finding = Finding { kernel, exception, message: message(), places, deeds, help };
        Some(self.entries.push_mut(Entry { finding, lines, explained_at: None }))
    }

    /// Logs the warnings, and returns the errors.
    pub fn finish(mut self) -> Vec<Finding> {
        let causes = self.entries.iter().filter(|entry| entry.explained_at.is_none());
        let blamed = Vec::from_iter(causes.flat_map(|entry| entry.lines));
        self.entries.retain(|entry| entry.explained_at.is_none_or(|line| !blamed.contains(&line)));
        let mut findings = Vec::from_iter(self.entries.into_iter().map(|entry| entry.finding));
        let is_warning =
            |finding: &mut Finding| matches!(finding.exception, EQUAL_STORES | FRESH_ZEROS);
        findings.extract_if(.., is_warning).for_each(warn);
        findings
    }
}

fn deed(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read | AccessKind::AtomicRead => "reads it",
        AccessKind::Write => "writes it",
        AccessKind::Atomic => "updates it atomically",
        AccessKind::CopyFrom => "starts a copy from it",
        AccessKind::CopyTo => "starts a copy into it",
    }
}

fn warn(finding: Finding) {
    static WARNED: Mutex<Vec<Finding>> = Mutex::new(Vec::new());
    {
        let mut warned = lock(&WARNED);
        if warned.iter().any(|old| old.repeats(&finding)) {
            return;
        }
        warned.push(finding.clone());
    }
    crate::base::tell::tell(log::Level::Warn, &finding.to_string());
}
