//! Which accesses are sure to come before which, on any GPU.
//!
//! Each access is marked with the launch's time. A thread's [`Clock`] says, of other threads, up
//! to what time their accesses come before its own next one.

use std::collections::HashMap;
use std::rc::Rc;

use crate::abi::{MAX_BLOCK_THREADS, WARP_SIZE};

const WARP: u64 = WARP_SIZE as u64;
const BLOCK: u64 = MAX_BLOCK_THREADS as u64;
const WARP_BITS: u32 = WARP.ilog2();
const BLOCK_BITS: u32 = BLOCK.ilog2();

/// A thread of the launch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Who(u64);

/// The groups that a thread belongs to, smallest first.
#[derive(Clone, Copy)]
pub(super) enum Group {
    Thread,
    Warp,
    Block,
    Grid,
}

impl Who {
    pub fn new(block: u64, thread: usize) -> Who {
        Who(block << BLOCK_BITS | thread as u64)
    }

    pub fn block(self) -> u64 {
        self.0 >> BLOCK_BITS
    }

    /// Its number in its block.
    #[inline(always)]
    pub fn thread(self) -> usize {
        (self.0 & (BLOCK - 1)) as usize
    }

    pub fn lane(self) -> u32 {
        (self.0 & (WARP - 1)) as u32
    }

    /// The smallest group that holds both.
    #[inline(always)]
    pub fn group_with(self, other: Who) -> Group {
        match self.0 ^ other.0 {
            0 => Group::Thread,
            1..WARP => Group::Warp,
            WARP..BLOCK => Group::Block,
            _ => Group::Grid,
        }
    }

    /// A number for its thread, its warp or its block, which no other of these has.
    fn key(self, group: Group) -> u64 {
        let bits = match group {
            Group::Thread => 0,
            Group::Warp => WARP_BITS,
            Group::Block | Group::Grid => BLOCK_BITS,
        };
        (self.0 >> bits) << 2 | group as u64
    }
}

/// A time for each of some threads, warps and blocks.
///
/// It is a trie whose copies share their nodes, since a chain of locks or flags hands on a clock
/// that grows with each link.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

#[derive(Clone, Default)]
struct Node {
    time: u64,
    /// By the key's lowest two bits. A key ends at the node where the rest of it is zero.
    children: [Clock; 4],
}

impl Clock {
    /// Whether the access that `who` made at `time` is known.
    pub fn covers(&self, who: Who, time: u64) -> bool {
        self.0.is_some()
            && (time < self.get(who.key(Group::Block))
                || time < self.get(who.key(Group::Warp))
                || time < self.get(who.key(Group::Thread)))
    }

    fn get(&self, mut key: u64) -> u64 {
        let mut clock = self;
        while let Some(node) = &clock.0 {
            if key == 0 {
                return node.time;
            }
            (clock, key) = (&node.children[key as usize & 3], key >> 2);
        }
        0
    }

    /// Takes in all that the group of `who` has done before `time`.
    pub fn learn(&mut self, who: Who, group: Group, time: u64) {
        let (mut node, mut key) = (Rc::make_mut(self.0.get_or_insert_default()), who.key(group));
        while key != 0 {
            node = Rc::make_mut(node.children[key as usize & 3].0.get_or_insert_default());
            key >>= 2;
        }
        node.time = time;
    }

    fn is(&self, other: &Clock) -> bool {
        match (&self.0, &other.0) {
            (Some(own), Some(theirs)) => Rc::ptr_eq(own, theirs),
            (own, theirs) => own.is_none() && theirs.is_none(),
        }
    }

    /// Takes in all that `other` knows. A part that one of them knows in full stays shared.
    pub fn join(&mut self, other: &Clock) {
        let Some(theirs) = other.0.as_ref().filter(|_| !self.is(other)) else { return };
        let Some(own) = &self.0 else { return self.clone_from(other) };
        let mut joined = Node { time: own.time.max(theirs.time), children: own.children.clone() };
        joined.children.iter_mut().zip(&theirs.children).for_each(|(own, theirs)| own.join(theirs));
        let equals = |node: &Node| {
            node.time == joined.time && (0..4).all(|at| node.children[at].is(&joined.children[at]))
        };
        if equals(theirs) {
            self.clone_from(other);
        } else if !equals(own) {
            self.0 = Some(Rc::new(joined));
        }
    }
}

/// What a thread knows of the others. The pairs are for its block, and for the whole device.
#[derive(Clone, Default)]
pub(super) struct Knowledge {
    /// What comes before its next access.
    pub known: Clock,
    /// What came before its last fence, and what its atomics hand on.
    released: [Clock; 2],
    /// What its atomics have been handed, and what it will know after its next fence.
    observed: [Clock; 2],
}

/// What has been handed to each element, by its array and the offset of its first byte.
pub(super) type Releases = HashMap<(usize, i64), Clock>;

impl Knowledge {
    /// A barrier passes on all three kinds, so one thread may signal, or listen, for its block.
    pub fn join(&mut self, other: &Knowledge) {
        self.known.join(&other.known);
        for scope in 0..2 {
            self.released[scope].join(&other.released[scope]);
            self.observed[scope].join(&other.observed[scope]);
        }
    }

    pub fn fence(&mut self, who: Who, whole_device: bool, time: u64) {
        let scopes = 1 + usize::from(whole_device);
        self.observed[..scopes].iter_mut().for_each(|seen| self.known.join(&std::mem::take(seen)));
        let mut released = self.known.clone();
        released.learn(who, Group::Thread, time);
        self.released[..scopes].fill(released);
    }

    /// The thread has seen the value of an element.
    pub fn observe(&mut self, element: (usize, i64), scopes: &[&mut Releases]) {
        for (observed, releases) in self.observed.iter_mut().zip(scopes) {
            if let Some(clock) = releases.get(&element) {
                observed.join(clock);
            }
        }
    }

    /// The thread has changed an element with an atomic.
    pub fn release(&self, element: (usize, i64), scopes: &mut [&mut Releases]) {
        for (released, releases) in self.released.iter().zip(scopes) {
            if released.0.is_some() {
                releases.entry(element).or_default().join(released);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joined_clock_knows_the_later_time_of_each_group() {
        let (mut first, mut second) = (Clock::default(), Clock::default());
        first.learn(Who::new(0, 0), Group::Thread, 9);
        first.learn(Who::new(7, 40), Group::Warp, 3);
        second.learn(Who::new(0, 0), Group::Thread, 5);
        second.learn(Who::new(1 << 30, 1023), Group::Block, 4);
        let before = first.clone();
        first.join(&second);
        let latest = |clock: &Clock, block, thread| {
            (0..20).filter(|&time| clock.covers(Who::new(block, thread), time)).count()
        };
        let threads = [(0, 0), (0, 1), (7, 63), (7, 64), (1 << 30, 0)];
        assert_eq!(threads.map(|(block, at)| latest(&first, block, at)), [9, 0, 3, 0, 4]);
        assert_eq!(threads.map(|(block, at)| latest(&before, block, at)), [9, 0, 3, 0, 0]);

        second.join(&first);
        assert!(second.is(&first), "a clock that learns all of another shares it");
    }
}
