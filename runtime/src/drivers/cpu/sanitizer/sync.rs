//! Checks who has come to a barrier or a warp operation, and shares out what they know.

use std::cell::{Ref, RefMut};
use std::mem::discriminant;

use super::findings::Level;
use super::order::{Group, Knowledge, Who};
use super::strays::Stray;
use super::{Launch, Team};
use crate::abi::WARP_SIZE;
use crate::abi::bytecode::{Exchange, Instruction, SyncPoint};

const WARP: usize = WARP_SIZE as usize;

/// A thread at a step. Later steps sort last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spot {
    pub step: usize,
    pub who: Who,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    Running,
    /// It waits at this step, a synchronisation point that has yet to be checked.
    At(usize),
    Ended,
}

/// What the rest of its block can see of a thread.
pub(super) struct Member {
    pub who: Who,
    pub state: State,
    pub knowledge: Knowledge,
    /// Its latest access to memory that other threads can change too.
    pub last_access: Option<Spot>,
    /// Whether the value that it brings to a shuffle is unspecified.
    pub offer: Option<Stray>,
}

impl Member {
    pub fn new(who: Who) -> Member {
        let (knowledge, last_access, offer) = Default::default();
        Member { who, state: State::Running, knowledge, last_access, offer }
    }

    fn waiting(&self) -> Option<Spot> {
        if let State::At(step) = self.state { Some(Spot { step, who: self.who }) } else { None }
    }
}

/// Gives each of `members` all that any of them knows, and `more`.
fn share<'m>(members: impl Iterator<Item = &'m mut Member>, more: impl FnOnce(&mut Knowledge)) {
    let (members, mut all) = (Vec::from_iter(members), Knowledge::default());
    members.iter().for_each(|member| all.join(&member.knowledge));
    more(&mut all);
    members.into_iter().for_each(|member| member.knowledge = all.clone());
}

impl Team {
    pub fn end(&mut self, who: Who, launch: &mut Launch) {
        let member = &mut self.members[who.thread()];
        member.state = State::Ended;
        self.furthest = self.furthest.max(member.last_access);
        launch.furthest = launch.furthest.max(member.last_access);
    }

    pub fn pass_barrier(&mut self, first: Spot, launch: &mut Launch) {
        if self.members[first.who.thread()].waiting().is_none() {
            return;
        }
        launch.check_past(Level::Barrier, first, self.furthest);
        for member in &mut self.members {
            let Some(other) = member.waiting() else { continue };
            if other.step != first.step {
                launch.findings.apart(Level::Barrier, first, other);
            }
            if !matches!(launch.instruction(other), Instruction::Sync(SyncPoint::Grid)) {
                member.state = State::Running;
            }
        }
        let now = launch.tick();
        self.last_barrier = now;
        share(self.members.iter_mut(), |all| all.known.learn(first.who, Group::Block, now));
    }

    /// `present` are the lanes that have come with this `mask`.
    pub fn pass_in_warp(&mut self, first: Spot, mask: u32, present: u32, launch: &mut Launch) {
        if mask >> first.who.lane() & 1 == 0 {
            launch.findings.outside_mask(first, mask);
        }
        if self.members[first.who.thread()].waiting().is_none() {
            return;
        }
        let is_matrix =
            matches!(launch.instruction(first), Instruction::Sync(SyncPoint::Matrix { .. }));
        if is_matrix && present != u32::MAX {
            launch.findings.partial_warp(first, present);
        }
        let start = first.who.thread() / WARP * WARP;
        let end = self.members.len().min(start + WARP);
        let warp = &mut self.members[start..end];
        let is_in = |lanes: u32, member: &Member| lanes >> member.who.lane() & 1 == 1;
        for member in warp.iter_mut().filter(|member| is_in(mask | present, member)) {
            match member.waiting() {
                None => launch.check_past(Level::Warp, first, member.last_access),
                Some(other) if !is_in(present, member) => {
                    launch.findings.apart(Level::Warp, first, other);
                }
                Some(other) => {
                    if other.step != first.step && !launch.are_alike(first, other) {
                        launch.findings.apart(Level::Warp, first, other);
                    }
                    member.state = State::Running;
                }
            }
        }

        // Shuffles and votes order no memory.
        if let Instruction::Sync(SyncPoint::Warp { exchange: Exchange::Nothing, .. }) =
            launch.instruction(first)
        {
            let (now, lanes) = (launch.tick(), warp.len());
            let named = Vec::from_iter(warp.iter().filter(|it| is_in(mask, it)).map(|it| it.who));
            share(warp.iter_mut().filter(|member| is_in(mask, member)), |all| {
                if named.len() == lanes {
                    return all.known.learn(first.who, Group::Warp, now);
                }
                named.iter().for_each(|&who| all.known.learn(who, Group::Thread, now));
            });
        }
    }

    /// Whether what a shuffle among the `present` lanes reads from the lane `source` is unspecified.
    pub fn stray_from(&self, source: u32, present: u32, shuffle: Spot) -> Option<Stray> {
        let own = shuffle.who.thread();
        match present.checked_shr(source) {
            None => self.members[own].offer,
            Some(lanes) if lanes & 1 == 0 => Some(Stray { shuffle, lane: source }),
            Some(_) => self.members[own / WARP * WARP + source as usize].offer,
        }
    }
}

impl Launch<'_> {
    fn instruction(&self, spot: Spot) -> Instruction {
        self.setting.program.steps[spot.step].instruction
    }

    /// Whether lanes at these two places can exchange with each other.
    fn are_alike(&self, one: Spot, other: Spot) -> bool {
        let kind = |spot| match self.instruction(spot) {
            Instruction::Sync(SyncPoint::Warp { exchange, .. }) => Some(match exchange {
                Exchange::Shuffle { mode, .. } => (discriminant(&exchange), Some(mode)),
                _ => (discriminant(&exchange), None),
            }),
            _ => None,
        };
        kind(one).is_some_and(|one| Some(one) == kind(other))
    }

    /// A thread that has ended counts as arrived, unless it went around the wait and worked on.
    fn check_past(&mut self, level: Level, waiting: Spot, last_access: Option<Spot>) {
        let program = &self.setting.program;
        if let Some(last) = last_access.filter(|last| program.is_past(last.step, waiting.step)) {
            self.findings.skipped(level, waiting, last);
        }
    }

    pub fn report_deadlock<'t>(&mut self, teams: impl Iterator<Item = Ref<'t, Team>>) {
        let (mut spinning, mut waiting) = (None, None);
        for team in teams {
            let is_running =
                |spot: &Spot| matches!(team.members[spot.who.thread()].state, State::Running);
            spinning = spinning.or(team.spinning.filter(is_running));
            waiting = waiting.or(team.members.iter().find_map(Member::waiting));
        }
        self.findings
            .deadlock(spinning.expect("only a loop keeps a block from its barriers"), waiting);
    }

    pub fn pass_grid_barrier<'t>(&mut self, teams: impl Iterator<Item = RefMut<'t, Team>>) {
        let mut first = None;
        self.last_barrier = self.tick();
        for mut team in teams {
            team.last_barrier = self.last_barrier;
            for member in &mut team.members {
                let Some(other) = member.waiting() else { continue };
                let first = *first.get_or_insert(other);
                if other.step != first.step {
                    self.findings.apart(Level::Barrier, first, other);
                }
                member.state = State::Running;
            }
        }
        first.inspect(|&first| self.check_past(Level::Barrier, first, self.furthest));
    }
}
