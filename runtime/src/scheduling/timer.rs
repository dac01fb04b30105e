//! Times one stream's work with a pair of events for each piece, and never waits for them.
//!
//! Each new piece collects those that have finished. The driver queues only so much work, so the
//! events in use stay few however long the program runs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread;

use crate::drivers::{Backend, RawEvent, RawStream};
use crate::profiler::session::{self, Session, Timer, now};
use crate::profiler::{Row, Work};
use crate::{Result, lock};

type Event = Box<dyn RawEvent>;

pub(crate) struct StreamTimer {
    session: &'static Session,
    backend: &'static dyn Backend,
    /// The device's name.
    device: Arc<str>,
    row: Row,
    state: Mutex<State>,
}

struct State {
    running: VecDeque<Running>,
    spare: Vec<Event>,
    /// The latest event that has been collected, and its time on the host's clock.
    last: (Event, i64),
}

struct Running {
    work: Work,
    issued: i64,
    start: Event,
    end: Event,
}

impl StreamTimer {
    /// `None` unless `CHALCO_PROFILE` is set.
    pub fn new(
        backend: &'static dyn Backend,
        stream: &dyn RawStream,
        is_default: bool,
    ) -> Result<Option<Arc<StreamTimer>>> {
        let Some(session) = session::get() else { return Ok(None) };
        backend.load_support()?;
        let origin = backend.new_event(true)?;
        let time = now();
        stream.record(&*origin)?;
        let state = State { running: VecDeque::new(), spare: Vec::new(), last: (origin, time) };
        let (device, row) = (backend.to_string().into(), Row::stream(backend.properties().ordinal));
        let timer =
            Arc::new(StreamTimer { session, backend, device, row, state: Mutex::new(state) });
        timer.rename(&match thread::current().name() {
            Some(thread) if is_default => format!("default stream of {thread}"),
            None if is_default => "default stream".to_owned(),
            _ => "stream".to_owned(),
        });
        session.follow(&(timer.clone() as _), backend.is_gpu());
        Ok(Some(timer))
    }

    pub fn rename(&self, name: &str) {
        if let Some(trace) = &self.session.trace {
            trace.name_row(self.row, &self.device, name);
        }
    }

    /// Work that fails isn't counted. Work that can't be timed still runs.
    #[cold]
    pub(super) fn time(
        &self,
        stream: &dyn RawStream,
        work: Work,
        issue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (start, end, issued) = (self.event(), self.event(), now());
        let start = start.and_then(|start| stream.record(&*start).map(|()| start));
        issue()?;
        let end = end.and_then(|end| stream.record(&*end).map(|()| end));
        match (start, end) {
            (Ok(start), Ok(end)) => {
                lock(&self.state).running.push_back(Running { work, issued, start, end });
            }
            _ => lock(&self.session.summary).lose(1),
        }
        self.collect();
        Ok(())
    }

    fn event(&self) -> Result<Event> {
        let spare = lock(&self.state).spare.pop();
        spare.map_or_else(|| self.backend.new_event(true), Ok)
    }
}

impl Timer for StreamTimer {
    fn collect(&self) -> usize {
        let mut state = lock(&self.state);
        let is_over = |piece: &mut Running| piece.end.has_passed().unwrap_or(true);
        while let Some(piece) = state.running.pop_front_if(is_over) {
            let Ok((start, duration)) = piece.place(&state.last) else {
                lock(&self.session.summary).lose(1);
                continue;
            };
            lock(&self.session.summary).add(&self.device, &piece.work, duration);
            if let Some(trace) = &self.session.trace {
                trace.work(self.row, &piece.work, start, duration);
            }
            let (earlier, _) = std::mem::replace(&mut state.last, (piece.end, start + duration));
            state.spare.extend([earlier, piece.start]);
        }
        state.running.len()
    }
}

impl Running {
    /// Its start on the host's clock, and its duration.
    ///
    /// The driver gives differences in single precision, so each is taken from the event before.
    /// The two clocks drift apart, so the work is kept between when it was issued and now.
    fn place(&self, (earlier, time): &(Event, i64)) -> Result<(i64, i64)> {
        let nanoseconds = |seconds: f64| (seconds * 1e9).round() as i64;
        let gap = nanoseconds(self.start.seconds_since(&**earlier)?);
        let duration = nanoseconds(self.end.seconds_since(&*self.start)?);
        let earliest = self.issued.max(time + gap.min(0));
        Ok(((time + gap).min(now() - duration).max(earliest), duration))
    }
}

/// Its queue has been waited for.
impl Drop for StreamTimer {
    fn drop(&mut self) {
        let running = self.collect();
        lock(&self.session.summary).lose(running);
    }
}
