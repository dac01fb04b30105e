//! Notices when all that is left of a launch waits for a change that no thread can make, as when a
//! thread holds a lock at a barrier.

use std::sync::Mutex;

use crate::lock;

/// What the workers of a launch know of each other.
#[derive(Default)]
pub(super) struct Tally {
    workers: usize,
    /// It goes up when a worker owns to having changed something.
    round: u64,
    /// The workers that have run all their blocks within this round, to no effect.
    idle: usize,
}

/// One worker's part in a [`Tally`].
pub(super) struct Lookout<'a> {
    tally: &'a Mutex<Tally>,
    /// The round in which its last sweep ended, if that was idle, and whether it is counted there.
    last: Option<(u64, bool)>,
}

impl Tally {
    fn start_round(&mut self) {
        (self.round, self.idle) = (self.round + 1, 0);
    }
}

impl<'a> Lookout<'a> {
    pub fn join(tally: &'a Mutex<Tally>) -> Self {
        lock(tally).workers += 1;
        Lookout { tally, last: None }
    }

    /// To be called after each sweep over the worker's blocks.
    pub fn sees_deadlock(&mut self, was_idle: bool) -> bool {
        if !was_idle {
            self.last = None;
            return false;
        }
        let mut tally = lock(self.tally);
        let is_counted = self.last.is_some_and(|(round, _)| round == tally.round);
        match self.last {
            None => tally.start_round(),
            Some((_, was_counted)) => tally.idle += usize::from(is_counted && !was_counted),
        }
        self.last = Some((tally.round, is_counted));
        tally.idle == tally.workers
    }
}

impl Drop for Lookout<'_> {
    fn drop(&mut self) {
        let mut tally = lock(self.tally);
        tally.workers -= 1;
        tally.start_round();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_worker_must_be_idle_after_the_last_change() {
        let tally = Mutex::default();
        let mut workers = [(); 2].map(|()| Lookout::join(&tally));
        let mut sweep = |worker: usize, was_idle| workers[worker].sees_deadlock(was_idle);
        assert!((0..9).all(|_| !sweep(0, true) && !sweep(1, false)));
        assert!((0..9).all(|_| !sweep(1, true)), "the first has yet to see the last change");
        assert!(!sweep(0, true), "that sweep may have begun before it");
        assert!(sweep(0, true));
    }
}
