//! Tells the user what no call can return.

use std::io::{self, Write};
use std::panic;

/// Logs the message, or writes it to standard error if no logger takes it.
pub(crate) fn tell(level: log::Level, message: &str) {
    if !try_log(level, message) {
        write(message);
    }
}

/// Logs an error, and writes it to standard error too: a logger may drop what it says it takes.
pub(crate) fn alert(message: &str) {
    write(message);
    try_log(log::Level::Error, message);
}

pub(crate) fn write(message: &str) {
    let _ = io::stderr().write_all(format!("chalco: {message}\n").as_bytes());
}

/// Says whether a logger took the message. It never panics, so a destructor can call it.
pub(crate) fn try_log(level: log::Level, message: &str) -> bool {
    // While a thread exits, a logger may panic because its thread-local state is already gone.
    let logged = panic::catch_unwind(|| {
        log::log!(target: "chalco", level, "{message}");
        log::log_enabled!(target: "chalco", level)
    });
    logged.unwrap_or(false)
}
