//! Tells when something that a piece of code has read or written has changed since.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::value::{Time, now};
use super::{Evaluator, Object, Scope};
use crate::front::syntax::ast::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Watcher(usize);

/// A variable, or with [`ALL`] the whole of a scope or a mutable object.
type Key = (Time, Name);
const ALL: &str = "*";

#[derive(Default)]
pub(super) struct Watches {
    by_key: FxHashMap<Key, Vec<Watcher>>,
    is_outdated: Vec<bool>,
    /// The watchers that have become outdated and have not been handed out.
    queue: VecDeque<Watcher>,
    /// Those whose code is running, each with the time from which calls are its own.
    active: Vec<(Watcher, Time)>,
}

impl Watches {
    pub fn watcher(&mut self) -> Watcher {
        self.is_outdated.push(false);
        Watcher(self.is_outdated.len() - 1)
    }

    pub fn outdated_watcher(&mut self) -> Watcher {
        let watcher = self.watcher();
        self.queue.push_back(watcher);
        watcher
    }

    pub fn is_outdated(&self, watcher: Watcher) -> bool {
        self.is_outdated[watcher.0]
    }

    /// Hands out an outdated watcher, which is taken to be renewed by [`Evaluator::watching`].
    pub fn next_outdated(&mut self) -> Option<Watcher> {
        self.queue.pop_front()
    }

    /// Tells whether the variable is new to some watcher.
    pub fn read(&mut self, scope: &Scope, name: &str) -> bool {
        // A scope's own code is all that can reach it while it runs.
        let is_private = scope.is_call() || scope.is_running();
        let owners_since = if is_private { scope.born() } else { 0 };
        !scope.is_library() && self.register(scope.born(), name, owners_since)
    }

    pub fn read_all(&mut self, scope: &Scope) {
        self.read(scope, ALL);
    }

    pub fn read_contents(&mut self, memory: Time) {
        self.register(memory, ALL, 0);
    }

    /// The set of all modules or classes is read.
    pub fn read_set(&mut self, set: &str) {
        self.register(0, set, 0);
    }

    /// The watchers that started before `owners_since` are left out.
    fn register(&mut self, object: Time, name: &str, owners_since: Time) -> bool {
        let mut is_new = false;
        for &(watcher, _) in self.active.iter().filter(|&&(_, start)| start > owners_since) {
            let watchers = self.by_key.entry((object, name.into())).or_default();
            if !watchers.iter().rev().take(self.active.len() + 8).any(|&it| it == watcher) {
                watchers.push(watcher);
                is_new = true;
            }
        }
        is_new
    }

    pub fn changed(&mut self, scope: &Scope, name: &Name) {
        if !self.by_key.is_empty() {
            self.notify((scope.born(), name.clone()), false);
            self.notify((scope.born(), ALL.into()), false);
        }
        self.read(scope, name);
    }

    pub fn changed_contents(&mut self, memory: Time) {
        if !self.by_key.is_empty() {
            self.notify((memory, ALL.into()), false);
        }
        self.read_contents(memory);
    }

    pub fn changed_set(&mut self, set: &str) {
        self.notify((0, set.into()), true);
    }

    fn notify(&mut self, key: Key, includes_own: bool) {
        let Some(watchers) = self.by_key.get_mut(&key) else { return };
        watchers.retain(|&watcher| {
            let is_own = !includes_own && self.active.iter().any(|&(it, _)| it == watcher);
            if !is_own && !std::mem::replace(&mut self.is_outdated[watcher.0], true) {
                self.queue.push_back(watcher);
            }
            is_own
        });
    }
}

impl Evaluator {
    /// Does `work` as a part of what is running, and gives a watcher of what it touches.
    pub(super) fn watched<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Watcher) {
        self.watched_since(now(), work)
    }

    /// Like [`watched`](Self::watched), for work that owns the scopes made from `start` on.
    pub(super) fn watched_since<T>(
        &mut self,
        start: Time,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Watcher) {
        let watcher = self.watches.watcher();
        self.watches.active.push((watcher, start));
        let result = work(self);
        self.watches.active.pop();
        (result, watcher)
    }

    /// Does `work` for `watcher` alone.
    pub(super) fn watching(&mut self, watcher: Watcher, work: impl FnOnce(&mut Self)) {
        self.watches.is_outdated[watcher.0] = false;
        let outer = std::mem::replace(&mut self.watches.active, vec![(watcher, Time::MAX)]);
        work(self);
        self.watches.active = outer;
    }

    /// Notes that any list, dict or table within `object` may be read.
    pub(super) fn watch_contents(&mut self, object: &Object) {
        for part in object.reachable(|_| true) {
            if let Some(memory) = self.memory_of(&part) {
                self.watches.read_contents(memory);
            }
        }
    }
}
