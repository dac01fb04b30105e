//! Tells the user what no call can return.

use std::io::{self, Write};
use std::panic;

/// Logs the message, or writes it to standard error if logging is off.
pub(crate) fn tell(level: log::Level, message: &str) {
    if !try_log(level, message) {
        let _ = writeln!(io::stderr(), "chalco: {message}");
    }
}

/// Says whether a logger took the message. It never panics, so a destructor can call it.
pub(crate) fn try_log(level: log::Level, message: &str) -> bool {
    // While a thread exits, a logger may panic because its thread-local state is already gone.
    log::max_level() != log::LevelFilter::Off
        && panic::catch_unwind(|| log::log!(target: "chalco", level, "{message}")).is_ok()
}
