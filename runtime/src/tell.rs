//! Tells the user what no call can return.

use std::io::{self, Write};
use std::panic;

/// Logs the message, or writes it to standard error if logging is off.
pub(crate) fn tell(level: log::Level, message: &str) {
    // While a thread exits, a logger may panic because its thread-local state is already gone.
    let logged = log::max_level() != log::LevelFilter::Off
        && panic::catch_unwind(|| log::log!(target: "chalco", level, "{message}")).is_ok();
    if !logged {
        let _ = writeln!(io::stderr(), "chalco: {message}");
    }
}
