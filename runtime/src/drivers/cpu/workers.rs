//! Spreads a launch, or a large copy, over rayon's threads.

use std::mem;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use super::print;
use crate::lock;

type Job<'a> = &'a (dyn Fn() + Sync);

/// Where one launching thread posts its jobs.
#[derive(Default)]
struct Board {
    job: RwLock<Option<Job<'static>>>,
    /// The helpers that rayon has yet to start. They join whichever job is posted by then, so a
    /// pool that stays busy doesn't gather more with each launch.
    called: AtomicUsize,
    printed: Mutex<String>,
}

thread_local! {
    static BOARD: Arc<Board> = Arc::default();
}

impl Board {
    /// Waits for the helpers of the old job.
    fn post(&self, job: Option<Job<'static>>) {
        *self.job.write().unwrap_or_else(PoisonError::into_inner) = job;
    }

    fn help(&self) {
        self.called.fetch_sub(1, SeqCst);
        if let Ok(Some(job)) = self.job.try_read().as_deref() {
            let printed = print::held_back(job);
            lock(&self.printed).push_str(&printed);
        }
    }
}

/// A job that helpers may join until this is dropped, which waits for those that have.
struct Offer(Arc<Board>);

impl Drop for Offer {
    fn drop(&mut self) {
        self.0.post(None);
        let printed = mem::take(&mut *lock(&self.0.printed));
        print::write(&printed);
    }
}

/// Runs `job` here, and meanwhile on about `workers - 1` of rayon's threads.
///
/// A `rayon::scope` would wait for helpers that have yet to wake, and inside a user's parallel
/// iterator it would run unrelated work in the middle of a launch.
pub(crate) fn share(workers: usize, job: Job<'_>) {
    if workers <= 1 {
        return job();
    }
    let offer = Offer(BOARD.try_with(Arc::clone).unwrap_or_default());
    // SAFETY: Helpers use the job only while they hold the lock, and `offer` takes it out of the
    // lock before this function returns or unwinds.
    offer.0.post(Some(unsafe { mem::transmute::<Job<'_>, Job<'static>>(job) }));
    for _ in offer.0.called.fetch_max(workers - 1, SeqCst)..workers - 1 {
        let board = Arc::clone(&offer.0);
        rayon_core::spawn(move || board.help());
    }
    job();
}

#[cfg(test)]
mod tests {
    use rayon_core::{ThreadPoolBuilder, Yield};

    #[test]
    fn calls_for_help_do_not_pile_up_in_a_busy_pool() {
        let queued = ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
            (0..100).for_each(|_| super::share(3, &|| ()));
            (0..).take_while(|_| rayon_core::yield_now() == Some(Yield::Executed)).count()
        });
        assert_eq!(queued, 2);
    }
}
