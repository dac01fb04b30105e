//! What `CHALCO_PROFILE` asks for, from its first use to the end of the process.

use std::sync::{Arc, Mutex, Once, OnceLock, Weak};
use std::time::{Duration, Instant};
use std::{env, fmt, process, thread};

use super::Track;
use super::table::Table;
use super::trace::Trace;
use crate::stream::{EXIT_PATIENCE, atexit};
use crate::{lock, tell};

pub(super) struct Session {
    pub table: Mutex<Table>,
    pub trace: Option<Trace>,
    tracks: Mutex<Vec<Weak<Track>>>,
}

#[inline]
pub(super) fn get() -> Option<&'static Session> {
    static SESSION: OnceLock<Option<Session>> = OnceLock::new();
    SESSION.get_or_init(Session::from_environment).as_ref()
}

/// The nanoseconds since the first call, which is the clock of the trace.
pub(super) fn now() -> i64 {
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
        Some(Session { table: Mutex::default(), trace, tracks: Mutex::default() })
    }

    /// Has the track's last work counted at exit, if the track is still there.
    pub fn follow(&self, track: &Arc<Track>, is_gpu: bool) {
        // Handlers run in reverse order, so one that is added after the driver's finds it alive.
        static AFTER_THE_DRIVERS: Once = Once::new();
        if is_gpu {
            AFTER_THE_DRIVERS.call_once(|| _ = atexit(finish));
        }
        let mut tracks = lock(&self.tracks);
        tracks.retain(|track| track.strong_count() > 0);
        tracks.push(Arc::downgrade(track));
    }

    fn report(&self) {
        let tracks: Vec<_> = lock(&self.tracks).iter().filter_map(Weak::upgrade).collect();
        let running = || tracks.iter().map(|track| track.collect()).sum::<usize>();
        let start = Instant::now();
        while running() > 0 && start.elapsed() < EXIT_PATIENCE {
            thread::sleep(Duration::from_millis(1));
        }
        let running = running();
        let tables = lock(&self.table).finish(running);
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
