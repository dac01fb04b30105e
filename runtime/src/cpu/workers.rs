//! Spreads a launch over rayon's threads.

use std::sync::{Arc, PoisonError, RwLock};

type Job<'a> = &'a (dyn Fn() + Sync);

/// A job that helpers may join until this is dropped, which waits for those that have.
struct Offer(Arc<RwLock<Option<Job<'static>>>>);

impl Drop for Offer {
    fn drop(&mut self) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Runs `job` here, and meanwhile on up to `workers - 1` of rayon's threads.
///
/// A `rayon::scope` would wait for helpers that have yet to wake, and inside a user's parallel
/// iterator it would run unrelated work in the middle of a launch.
pub(super) fn share(workers: usize, job: Job<'_>) {
    if workers <= 1 {
        return job();
    }
    // SAFETY: Helpers use the job only while they hold the lock, and `offer` takes it out of the
    // lock before this function returns or unwinds.
    let lent = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) };
    let offer = Offer(Arc::new(RwLock::new(Some(lent))));
    for _ in 1..workers {
        let offered = Arc::clone(&offer.0);
        rayon::spawn(move || {
            if let Ok(Some(job)) = offered.try_read().as_deref() {
                job();
            }
        });
    }
    job();
}
