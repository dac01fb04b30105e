//! A GPU's pool of device memory, which keeps some of what is freed for the next allocation.
//!
//! To map memory again takes longer than a kernel takes to fill it. So the cache starts small, grows
//! by what the program drops and then allocates again, and shrinks once the program stops doing that.
//!
//! The driver's release threshold counts live memory too, so here it follows the live bytes.

use std::sync::{Mutex, Once};
use std::time::Duration;
use std::{mem, thread};

use super::driver::{self, Card, Context, Stream};
use crate::base::atexit;
use crate::{Result, lock};

const DEFAULT_CACHE_LIMIT: usize = 256 << 20;
/// The cache grows to at most one such part of the card's memory.
const PARTS: usize = 4;
/// What the cache has grown by is kept until a whole such time passes without a use for it.
const PERIOD: Duration = Duration::from_secs(1);
/// The driver grows and shrinks a pool by so many bytes.
const GRANULE: usize = 32 << 20;

pub(super) struct Pool {
    pub driver: driver::Pool,
    levels: Mutex<Levels>,
}

#[derive(Default)]
struct Levels {
    live: usize,
    cache: Cache,
    threshold: usize,
    /// The most that has been live since the pool was last seen to shrink.
    held: usize,
    /// Whether a thread is ending the cache's periods.
    is_timed: bool,
}

/// Decides how much freed memory to keep.
#[derive(Default)]
struct Cache {
    /// The program's own limit.
    chosen: Option<usize>,
    most_growth: usize,
    /// The growth that the last period needed, and that this one has so far.
    needed: [usize; 2],
    /// The bytes that were freed and have not been allocated again.
    dropped: usize,
    /// The live bytes that took the place of dropped ones in this period.
    reused: usize,
}

impl Levels {
    fn live_and(&self, cached: usize) -> usize {
        self.live.next_multiple_of(GRANULE).saturating_add(cached)
    }
}

impl Cache {
    fn least_limit(&self) -> usize {
        self.chosen.unwrap_or(DEFAULT_CACHE_LIMIT)
    }

    fn growth(&self) -> usize {
        if self.chosen.is_some() { 0 } else { self.needed[0].max(self.needed[1]) }
    }

    fn limit(&self) -> usize {
        self.least_limit() + self.growth()
    }

    fn allocated(&mut self, bytes: usize) {
        let reused = bytes.min(self.dropped);
        (self.dropped, self.reused) = (self.dropped - reused, self.reused + reused);
        // The first limit stays as slack, for the gaps between the driver's blocks.
        if self.reused > DEFAULT_CACHE_LIMIT / 2 {
            self.needed[1] = self.needed[1].max(self.reused.min(self.most_growth));
        }
    }

    fn freed(&mut self, bytes: usize) {
        (self.dropped, self.reused) = (self.dropped + bytes, self.reused.saturating_sub(bytes));
    }

    fn end_period(&mut self) {
        (self.needed, self.reused) = ([self.needed[1], 0], 0);
    }

    fn forget(&mut self) {
        (self.needed, self.dropped, self.reused) = ([0; 2], 0, 0);
    }
}

impl Pool {
    pub fn new(card: &Card) -> Result<Pool> {
        let most_growth = (card.memory_bytes()? / PARTS).saturating_sub(DEFAULT_CACHE_LIMIT);
        let pool = Pool { driver: card.pool()?, levels: Mutex::default() };
        pool.update(|levels| levels.cache.most_growth = most_growth)?;
        Ok(pool)
    }

    pub fn cache_limit(&self) -> usize {
        lock(&self.levels).cache.limit()
    }

    pub fn set_cache_limit(&self, bytes: usize) -> Result<()> {
        self.update(|levels| levels.cache.chosen = Some(bytes))
    }

    /// Gives back all that is kept. The frees must have finished.
    pub fn trim(&self) -> Result<()> {
        self.update(|levels| levels.cache.forget())?;
        self.driver.trim(0)
    }

    pub fn allocate(
        &'static self,
        context: &'static Context,
        stream: &Stream,
        bytes: usize,
    ) -> Result<u64> {
        let address = stream.allocate(&self.driver, bytes)?;
        let needs_timing = self.update(|levels| {
            levels.live += bytes;
            levels.cache.allocated(bytes);
            levels.cache.growth() > 0 && !mem::replace(&mut levels.is_timed, true)
        })?;
        let builder = || thread::Builder::new().name("chalco cache".to_owned());
        if needs_timing && builder().spawn(|| self.time_periods(context)).is_err() {
            self.update(|levels| {
                levels.is_timed = false;
                levels.cache.forget();
            })?;
        }
        Ok(address)
    }

    /// The driver gives back only what a wait has seen to be free, and the program may never make
    /// another. So this makes one, if memory may have to go back and it would take no time.
    ///
    /// # Safety
    /// The memory must be from `allocate`, and only `stream`'s earlier work may still use it.
    pub unsafe fn free(&self, stream: &Stream, address: u64, bytes: usize) -> Result<()> {
        let is_over = self.update(|levels| {
            levels.live -= bytes;
            levels.cache.freed(bytes);
            levels.held > levels.live_and(levels.cache.least_limit())
        })?;
        let waits = is_over && stream.is_idle();
        // SAFETY: the caller's promise.
        unsafe { stream.free(address) }?;
        if waits {
            stream.synchronize()?;
            self.update(|levels| levels.held = levels.held.min(levels.threshold))?;
        }
        Ok(())
    }

    /// Runs until the cache has shrunk to its first limit, or the process exits.
    fn time_periods(&self, context: &Context) {
        static IS_EXITING: Mutex<bool> = Mutex::new(false);
        static WATCHES_EXIT: Once = Once::new();
        extern "C" fn at_exit() {
            *lock(&IS_EXITING) = true;
        }
        WATCHES_EXIT.call_once(|| _ = atexit(at_exit));
        loop {
            thread::sleep(PERIOD);
            // The lock keeps the driver from shutting down under our calls.
            let is_exiting = lock(&IS_EXITING);
            if *is_exiting || !self.end_period(context).unwrap_or(false) {
                return;
            }
        }
    }

    /// Gives back what the cache no longer needs, and says whether any growth is left.
    fn end_period(&self, context: &Context) -> Result<bool> {
        context.aside(|| {
            let (shrinks, is_timed) = self.update(|levels| {
                let before = levels.cache.growth();
                levels.cache.end_period();
                levels.is_timed = levels.cache.growth() > 0;
                (levels.cache.growth() < before, levels.is_timed)
            })?;
            if shrinks {
                let threshold = lock(&self.levels).threshold;
                self.driver.trim(threshold)?;
            }
            Ok(is_timed)
        })
    }

    fn update<R>(&self, change: impl FnOnce(&mut Levels) -> R) -> Result<R> {
        let mut levels = lock(&self.levels);
        let result = change(&mut levels);
        levels.held = levels.held.max(levels.live);
        let threshold = levels.live_and(levels.cache.limit());
        if threshold != mem::replace(&mut levels.threshold, threshold) {
            self.driver.set_release_threshold(threshold as u64)?;
        }
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::{Cache, DEFAULT_CACHE_LIMIT};

    const GIB: usize = 1 << 30;

    /// The growth after buffers of these sizes have been made and dropped.
    fn round(cache: &mut Cache, sizes: &[usize]) -> usize {
        sizes.iter().for_each(|&bytes| cache.allocated(bytes));
        sizes.iter().for_each(|&bytes| cache.freed(bytes));
        cache.limit() - DEFAULT_CACHE_LIMIT
    }

    #[test]
    fn the_cache_grows_by_what_is_dropped_and_allocated_again() {
        let cache = &mut Cache { most_growth: 4 * GIB, ..Cache::default() };
        assert_eq!(round(cache, &[GIB; 9]), 0, "it was used once");
        assert_eq!([0; 999].map(|_| round(cache, &[1 << 20])), [0; 999], "these fit");
        assert_eq!([0; 3].map(|_| round(cache, &[GIB, GIB])), [2 * GIB; 3]);
        assert_eq!(round(cache, &[GIB; 9]), 4 * GIB);
        cache.forget();
        assert_eq!(round(cache, &[GIB]), 0);

        cache.chosen = Some(DEFAULT_CACHE_LIMIT + 1);
        assert_eq!(round(cache, &[GIB]), 1);
    }

    #[test]
    fn the_cache_shrinks_to_what_the_last_period_needed() {
        let cache = &mut Cache { most_growth: 4 * GIB, ..Cache::default() };
        round(cache, &[GIB; 4]);
        // This one stays, and is no reason to keep more.
        cache.allocated(GIB);
        let periods = [&[GIB; 2][..], &[GIB], &[GIB], &[1 << 20], &[]].map(|sizes| {
            round(cache, sizes);
            cache.end_period();
            cache.growth() / GIB
        });
        assert_eq!(periods, [3, 1, 1, 0, 0]);
    }
}
