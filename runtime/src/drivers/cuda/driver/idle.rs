//! Whether a context has any of our work to do. Loading a module waits for all of it.

use std::sync::Mutex;

use super::{Context, Handle, Stream, check, relaxed, sys};
use crate::lock;

/// Those that we hold. One leaves the list before it is destroyed.
#[derive(Default)]
pub(super) struct Streams(Mutex<Vec<Handle<sys::CUstream_st>>>);

impl Context {
    pub fn is_idle(&self) -> bool {
        self.is_idle_but_for(None)
    }

    fn is_idle_but_for(&self, exception: Option<sys::CUstream>) -> bool {
        // SAFETY: it only asks, and the lock keeps the stream alive.
        let is_idle = |stream| relaxed(|| unsafe { call!(cuStreamQuery(stream)) }).is_ok();
        self.bind().is_ok()
            && lock(&self.1.0).iter().all(|stream| Some(stream.0) == exception || is_idle(stream.0))
    }
}

impl Stream {
    pub fn others_are_idle(&self) -> bool {
        self.context.is_idle_but_for(Some(self.handle.0))
    }

    pub(super) fn listed(self) -> Self {
        lock(&self.context.1.0).push(Handle(self.handle.0));
        self
    }

    pub(super) fn unlist(&self) {
        let mut streams = lock(&self.context.1.0);
        if let Some(at) = streams.iter().position(|stream| stream.0 == self.handle.0) {
            streams.swap_remove(at);
        }
    }
}
