//! Domains, and the ranges that are open in them.

use std::marker::PhantomData;
use std::sync::OnceLock;

use super::Label;
#[cfg(feature = "nvtx")]
use super::nvtx;

/// A namespace for ranges and marks, with rows of its own in a timeline. Keep it in a `static`.
///
/// A library should have one, so that its users can filter its annotations in or out. Domains of
/// one name are one domain.
#[derive(Debug)]
pub struct Domain {
    /// `None` for the global domain.
    pub(super) name: Option<&'static str>,
    pub(super) handle: OnceLock<usize>,
}

impl Domain {
    /// The domain of this name. A profiler hears of it on first use.
    pub const fn new(name: &'static str) -> Domain {
        Domain { name: Some(name), handle: OnceLock::new() }
    }

    /// The domain without a name, which the whole process shares.
    #[inline]
    pub fn global() -> &'static Domain {
        static GLOBAL: Domain = Domain { name: None, handle: OnceLock::new() };
        &GLOBAL
    }

    /// A range on the calling thread, which lasts until the result is dropped.
    ///
    /// A thread's ranges nest: dropping one ends the latest in its domain. For ranges that
    /// overlap, or that last across an `await`, use [`start`](Domain::start).
    #[inline]
    pub fn range<'a>(&self, label: impl Into<Label<'a>>) -> Range {
        Range {
            #[cfg(feature = "nvtx")]
            domain: nvtx::push(self, &label.into()),
            thread: PhantomData,
        }
    }

    /// A range that may overlap others, and that any thread may end.
    #[inline]
    pub fn start<'a>(&self, label: impl Into<Label<'a>>) -> StartedRange {
        StartedRange {
            #[cfg(feature = "nvtx")]
            started: nvtx::start(self, &label.into()),
        }
    }

    /// Marks this instant.
    #[inline]
    pub fn mark<'a>(&self, label: impl Into<Label<'a>>) {
        #[cfg(feature = "nvtx")]
        nvtx::mark(self, &label.into());
    }
}

/// A range from [`Domain::range`]. Dropping it ends it, so it can't leave its thread:
///
/// ```compile_fail,E0277
/// let range = chalco::profile::range("work");
/// std::thread::spawn(move || drop(range));
/// ```
#[derive(Debug)]
#[must_use = "the range ends when this is dropped: write `let _range = …`"]
pub struct Range {
    #[cfg(feature = "nvtx")]
    domain: usize,
    thread: PhantomData<*const ()>,
}

impl Drop for Range {
    #[inline]
    fn drop(&mut self) {
        #[cfg(feature = "nvtx")]
        nvtx::pop(self.domain);
    }
}

/// A range from [`Domain::start`]. Dropping it ends it, on any thread.
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
#[non_exhaustive]
pub struct StartedRange {
    #[cfg(feature = "nvtx")]
    started: nvtx::Started,
}

impl StartedRange {
    /// Ends it.
    #[inline]
    pub fn end(self) {}
}

impl Drop for StartedRange {
    #[inline]
    fn drop(&mut self) {
        #[cfg(feature = "nvtx")]
        nvtx::end(&self.started);
    }
}
