//! What `CHALCO_PROFILE` asks for, from its first use to the end of the process.

use std::sync::{Arc, Mutex, Once, OnceLock, Weak};
use std::time::{Duration, Instant};
use std::{env, fmt, process, thread};

use super::summary::Summary;
use super::trace::Trace;
use crate::base::{EXIT_PATIENCE, atexit, tell};
use crate::lock;

pub(crate) struct Session {
    pub summary: Mutex<Summary>,
    pub trace: Option<Trace>,
    timers: Mutex<Vec<Weak<dyn Timer>>>,
}

/// Times work that may still be running, and adds it to the session once it has finished.
pub(crate) trait Timer: Send + Sync + 'static {
    /// Adds the work that has finished, and returns how much hasn't.
    fn collect(&self) -> usize;
}

#[inline]
pub(crate) fn get() -> Option<&'static Session> {
    static SESSION: OnceLock<Option<Session>> = OnceLock::new();
    SESSION.get_or_init(Session::from_environment).as_ref()
}

/// The nanoseconds since the first call, which is the clock of the trace.
pub(crate) fn now() -> i64 {
    static START: OnceLock<Instant> = OnceLock::new();
    START.get_or_init(Instant::now).elapsed().as_nanos() as i64
}

fn say(message: impl fmt::Display) {
    tell::write(&message.to_string());
}

impl Session {
    fn from_environment() -> Option<Session> {
        let setting = env::var_os("CHALCO_PROFILE").unwrap_or_default();
        let trace = match setting.to_str().map(str::trim) {
            Some("" | "0") => return None,
            Some("1") => None,
            Some(path) if path.ends_with(".json") => {
                Trace::create(path.replace("%p", &process::id().to_string())).map_err(say).ok()
            }
            _ => {
                let setting = setting.display();
                say(format!("CHALCO_PROFILE is '{setting}', but must be 0, 1 or a .json file"));
                return None;
            }
        };
        atexit(finish);
        Some(Session { summary: Mutex::default(), trace, timers: Mutex::default() })
    }

    /// Has the timer's last work counted at exit, if the timer is still there.
    pub fn follow(&self, timer: &Arc<dyn Timer>, is_gpu: bool) {
        // Handlers run in reverse order, so one that is added after the driver's finds it alive.
        static AFTER_THE_DRIVERS: Once = Once::new();
        if is_gpu {
            AFTER_THE_DRIVERS.call_once(|| _ = atexit(finish));
        }
        let mut timers = lock(&self.timers);
        timers.retain(|timer| timer.strong_count() > 0);
        timers.push(Arc::downgrade(timer));
    }

    fn report(&self) {
        let timers: Vec<_> = lock(&self.timers).iter().filter_map(Weak::upgrade).collect();
        let running = || timers.iter().map(|timer| timer.collect()).sum::<usize>();
        let start = Instant::now();
        while running() > 0 && start.elapsed() < EXIT_PATIENCE {
            thread::sleep(Duration::from_millis(1));
        }
        let running = running();
        let tables = lock(&self.summary).finish(running);
        tables.into_iter().for_each(say);
        match self.trace.as_ref().map(Trace::finish) {
            Some(Ok(path)) => say(format!("wrote {path}, which https://ui.perfetto.dev opens")),
            Some(Err(problem)) => say(problem),
            None => {}
        }
    }
}

extern "C" fn finish() {
    static FINISHED: Once = Once::new();
    FINISHED.call_once(|| get().map_or((), Session::report));
}
