//! Exit codes, colours and the look of messages.

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use chalco_compiler::Message;

pub const BOLD: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
pub const MARGIN: Style = AnsiColor::BrightBlue.on_default().bold();
pub const ASIDE: Style = AnsiColor::Cyan.on_default();

pub type Result<T> = std::result::Result<T, Failure>;

/// How a command went. The worst of several is the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine,
    Undecided,
    Failed,
    Misused,
}

/// Why a command could not go on.
pub enum Failure {
    Output(io::Error),
    Stopped(Status, Vec<String>),
}

#[derive(Clone, Copy)]
pub enum Level {
    Error,
    Warning,
    Undecided,
    Note,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Fine => 0,
            Status::Failed => 1,
            Status::Misused => 2,
            Status::Undecided => 3,
        })
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// The compiler's errors.
impl From<Vec<Message>> for Failure {
    fn from(errors: Vec<Message>) -> Self {
        Self::Stopped(Status::Failed, texts(errors))
    }
}

pub fn misuse(message: impl Into<String>) -> Failure {
    Failure::Stopped(Status::Misused, vec![message.into()])
}

pub fn texts(messages: Vec<Message>) -> Vec<String> {
    messages.into_iter().map(|message| message.full).collect()
}

/// Everything is written with colours, which the streams remove where they aren't wanted.
pub fn choose_colour(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
}

/// Writes to standard error, where a failure has nowhere to be reported.
pub fn remark(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// A message as rustc would show it.
pub fn diagnostic(level: Level, message: &str) -> String {
    let (label, style) = match level {
        Level::Error => ("error", BAD),
        Level::Warning => ("warning", UNSURE),
        Level::Undecided => ("undecided", UNSURE),
        Level::Note => ("note", BOLD),
    };
    let mut lines = message.lines();
    let title = lines.next().unwrap_or_default();
    let mut text = format!("{style}{label}{style:#}: {BOLD}{title}{BOLD:#}");
    for line in lines {
        let rest = line.trim_start_matches(|letter: char| letter == ' ' || letter.is_ascii_digit());
        let rest = rest.strip_prefix("-->").or_else(|| rest.strip_prefix('|')).unwrap_or(line);
        let margin = &line[..line.len() - rest.len()];
        let style =
            if rest.trim().chars().all(|letter| letter == '^') { style } else { Style::new() };
        text += &format!("\n{MARGIN}{margin}{MARGIN:#}{style}{rest}{style:#}");
    }
    text
}

/// Such as "1 kernel" and "2 kernels".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
