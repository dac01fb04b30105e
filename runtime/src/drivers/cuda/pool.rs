//! A GPU's pool of device memory, which keeps a little of what is freed for the next allocation.
//!
//! The driver's release threshold counts live memory too, so here it follows the live bytes.

use std::sync::Mutex;

use super::driver::{self, Card, Stream};
use crate::{Result, lock};

const DEFAULT_CACHE_LIMIT: usize = 256 << 20;
/// The driver grows and shrinks a pool by so many bytes.
const GRANULE: usize = 32 << 20;

pub(super) struct Pool {
    pub driver: driver::Pool,
    levels: Mutex<Levels>,
}

#[derive(Default)]
struct Levels {
    live: usize,
    cache_limit: usize,
    threshold: usize,
    /// The most that has been live since the pool was last seen to shrink.
    held: usize,
}

impl Pool {
    pub fn new(card: &Card) -> Result<Pool> {
        let pool = Pool { driver: card.pool()?, levels: Mutex::default() };
        pool.set_cache_limit(DEFAULT_CACHE_LIMIT)?;
        Ok(pool)
    }

    pub fn cache_limit(&self) -> usize {
        lock(&self.levels).cache_limit
    }

    pub fn set_cache_limit(&self, bytes: usize) -> Result<()> {
        self.update(|levels| levels.cache_limit = bytes).map(drop)
    }

    pub fn allocate(&self, stream: &Stream, bytes: usize) -> Result<u64> {
        let address = stream.allocate(&self.driver, bytes)?;
        self.update(|levels| levels.live += bytes).map(|_| address)
    }

    /// The driver shrinks a pool only in a wait, and the program may never make another. So this
    /// makes one, if that would give memory back and take no time.
    ///
    /// # Safety
    /// The memory must be from `allocate`, and only `stream`'s earlier work may still use it.
    pub unsafe fn free(&self, stream: &Stream, address: u64, bytes: usize) -> Result<()> {
        let shrinks = self.update(|levels| levels.live -= bytes)? && stream.is_idle();
        // SAFETY: the caller's promise.
        unsafe { stream.free(address) }?;
        if shrinks {
            stream.synchronize()?;
            self.update(|levels| levels.held = levels.threshold)?;
        }
        Ok(())
    }

    /// Returns whether the pool may now hold more than it should.
    fn update(&self, change: impl FnOnce(&mut Levels)) -> Result<bool> {
        let mut levels = lock(&self.levels);
        change(&mut levels);
        levels.held = levels.held.max(levels.live);
        let threshold = levels.live.next_multiple_of(GRANULE).saturating_add(levels.cache_limit);
        if threshold != levels.threshold {
            self.driver.set_release_threshold(threshold as u64)?;
            levels.threshold = threshold;
        }
        Ok(levels.held > threshold)
    }
}
