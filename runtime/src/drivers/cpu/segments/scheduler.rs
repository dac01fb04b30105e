//! Runs the groups of one block until all wait, then ends the waits that are over.

use std::ops::Range;

use smallvec::SmallVec;

use super::frame::Memory;
use super::threads::{Row, Threads};
use super::{Entry, Run, waits};
use crate::abi::POLL_INTERVAL;
use crate::drivers::cpu::{Thread, outlined};

/// A group as its segment sees it.
pub struct Group<'a> {
    /// The number of the segment.
    pub segment: usize,
    /// The bits of the uniform variables that the segment is given.
    pub scalars: &'a [u64],
    /// Its threads, of which there is at least one.
    pub rows: &'a [Row],
    sent: &'a mut Sent,
}

/// Where the last segment has sent its threads.
#[derive(Default)]
struct Sent {
    /// The exit that they have taken, unless it is all of them; their next segment; and its `scalars`.
    exits: Vec<(Option<u32>, usize, Range<usize>)>,
    scalars: Vec<u64>,
}

impl Group<'_> {
    /// Has all its threads go on at `segment`. Threads that are sent nowhere have ended.
    pub fn send_all(&mut self, segment: usize, scalars: &[u64]) {
        self.sent.push(None, segment, scalars);
    }

    /// Likewise for those that have taken this exit.
    pub fn send_some(&mut self, exit: u32, segment: usize, scalars: &[u64]) {
        self.sent.push(Some(exit), segment, scalars);
    }
}

impl Sent {
    fn push(&mut self, exit: Option<u32>, segment: usize, scalars: &[u64]) {
        let start = self.scalars.len();
        self.scalars.extend_from_slice(scalars);
        self.exits.push((exit, segment, start..self.scalars.len()));
    }
}

/// A group as the scheduler keeps it. It has at least one thread.
#[derive(Clone)]
pub(super) struct Record {
    pub threads: Threads,
    pub segment: usize,
    scalars: SmallVec<[u64; 8]>,
    /// Whether it has yet to get past the segment's entry.
    waits: bool,
    /// How many times each of its threads has come to a loop that polls, at least.
    polls: u32,
}

pub(super) struct Scheduler<'a> {
    entries: &'a [Entry],
    shape: [u32; 3],
    memory: Memory,
    groups: Vec<Record>,
    /// The rows of the threads that ran last, and those threads.
    rows: Vec<Row>,
    listed: Threads,
    sent: Sent,
}

impl<'a> Scheduler<'a> {
    pub fn new(entries: &'a [Entry], shape: [u32; 3], memory: Memory) -> Self {
        let (groups, rows, sent) = Default::default();
        let listed = Threads::all(count(shape)).none_of_them();
        Self { entries, shape, memory, groups, rows, listed, sent }
    }

    pub fn run_block<'g>(&mut self, first: Thread<'g>, run: Run<'_, 'g>) {
        self.memory.board.faulted[..count(self.shape)].fill(0);
        let threads = Threads::all(count(self.shape));
        self.groups.push(Record {
            threads,
            segment: 0,
            scalars: SmallVec::new(),
            waits: false,
            polls: 0,
        });
        while !self.groups.is_empty() {
            // The earliest group goes first, so that it may catch up with the others and join them.
            let ready = self.groups.iter_mut().enumerate().filter(|(_, group)| !group.waits);
            let Some((at, group)) = ready.min_by_key(|(_, group)| group.segment) else {
                self.release();
                continue;
            };
            let polls = self.entries[group.segment] == Entry::Poll;
            group.polls = group.polls.saturating_add(polls.into());
            if polls && group.polls >= POLL_INTERVAL && first.grid.has_faulted() {
                self.groups.swap_remove(at);
            } else {
                self.run_group(at, first, run);
                self.move_on(at);
            }
        }
    }

    fn run_group<'g>(&mut self, at: usize, first: Thread<'g>, run: Run<'_, 'g>) {
        let Record { threads, segment, scalars, .. } = &self.groups[at];
        if **threads != *self.listed {
            threads.list_rows(self.shape, &mut self.rows);
            self.listed = *threads;
        }
        self.sent.exits.clear();
        self.sent.scalars.clear();
        let mut group =
            Group { segment: *segment, scalars, rows: &self.rows, sent: &mut self.sent };
        run(first, &mut group, &mut self.memory);
    }

    /// Takes the threads of the group that has just run to where they were sent.
    fn move_on(&mut self, at: usize) {
        let Self { entries, memory, groups, sent, .. } = self;
        for (exit, segment, scalars) in sent.exits.iter().cloned() {
            let some = exit.map(|exit| groups[at].threads.having(&memory.board.exits, exit));
            let moved = match &some {
                Some(threads) if threads.is_none() => continue,
                Some(threads) if !groups[at].threads.are_among(threads) => {
                    groups.push(Record { threads: *threads, ..groups[at].clone() });
                    groups.len() - 1
                }
                _ => at,
            };
            let group = &mut groups[moved];
            group.segment = segment;
            group.waits = !matches!(entries[segment], Entry::Nothing | Entry::Poll);
            group.scalars.clear();
            group.scalars.extend(sent.scalars[scalars].iter().copied());
            join(groups, moved, at);
            if moved == at {
                return;
            }
        }
        groups.swap_remove(at);
    }

    /// Lets some of the groups go on, all of which wait.
    fn release(&mut self) {
        let over = outlined(
            #[inline(always)]
            || waits::complete(self.entries, &self.groups, &mut self.memory.board),
        );
        for at in 0..self.groups.len() {
            let group = &mut self.groups[at];
            if group.threads.are_among(&over) {
                group.waits = false;
                continue;
            }
            let mut released = group.threads;
            group.threads.remove(&over);
            released.remove(&group.threads);
            if !released.is_none() {
                let released = Record { threads: released, waits: false, ..group.clone() };
                self.groups.push(released);
            }
        }
    }
}

/// Merges the group `moved` into any other that is at its place, but not into `old`, which it has left.
fn join(groups: &mut Vec<Record>, moved: usize, old: usize) {
    fn place(group: &Record) -> (usize, bool, &[u64]) {
        (group.segment, group.waits, &group.scalars)
    }
    let is_there =
        |&at: &usize| at != moved && at != old && place(&groups[at]) == place(&groups[moved]);
    if let Some(other) = (0..groups.len()).find(is_there) {
        let Record { threads, polls, .. } = groups[moved];
        groups[other].polls = groups[other].polls.min(polls);
        groups[other].threads.add(&threads);
        groups.swap_remove(moved);
    }
}

fn count([width, height, depth]: [u32; 3]) -> usize {
    (width * height * depth) as usize
}
