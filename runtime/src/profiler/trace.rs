//! Writes a trace as it happens, in the JSON of Chrome's Trace Event Format.
//!
//! The host and each device are shown as a process, and each stream as a thread of its device.

use std::cell::Cell;
use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::label::Number;
use super::session::now;
use super::{Domain, Label, Work};
use crate::abi::Geometry;
use crate::lock;

const HOST: usize = 1;
const CPU: usize = 2;
const FIRST_GPU: usize = 3;
/// Perfetto takes a thread with the id of a process for that process's main one.
static NEXT_ID: AtomicUsize = AtomicUsize::new(1000);

pub(crate) struct Trace {
    path: String,
    /// The first error ends the writing.
    file: Mutex<io::Result<BufWriter<File>>>,
}

/// A row of the timeline.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    process: usize,
    thread: usize,
}

/// What ties the end of a range that isn't nested to its start.
#[derive(Debug)]
pub(super) struct Overlapping(String);

impl Row {
    fn new(process: usize) -> Row {
        Row { process, thread: NEXT_ID.fetch_add(1, Ordering::Relaxed) }
    }

    pub fn stream(gpu: Option<usize>) -> Row {
        Row::new(gpu.map_or(CPU, |ordinal| FIRST_GPU + ordinal))
    }
}

impl Trace {
    pub fn create(path: String) -> Result<Trace, String> {
        let start = |file| {
            let mut file = BufWriter::new(file);
            file.write_all(b"[\n").map(|()| file)
        };
        let file = File::create(&path).and_then(start).map_err(|error| failure(&path, &error))?;
        Ok(Trace { path, file: Mutex::new(Ok(file)) })
    }

    /// Returns the file's path. Later events are dropped.
    pub fn finish(&self) -> Result<&str, String> {
        let closed = Err(io::ErrorKind::BrokenPipe.into());
        let end = |mut file: BufWriter<File>| {
            // No comma may follow the last event.
            let name = r#""name":"process_name","args":{"name":"host"}"#;
            writeln!(file, "{{\"ph\":\"M\",\"pid\":{HOST},{name}}}\n]").and_then(|()| file.flush())
        };
        let file = std::mem::replace(&mut *lock(&self.file), closed);
        file.and_then(end).map(|()| &*self.path).map_err(|error| failure(&self.path, &error))
    }

    /// Each event is written in one piece, so a process that is killed leaves whole lines.
    fn event(&self, phase: char, Row { process, thread }: Row, time: i64, fields: &str) {
        let time = Microseconds(time);
        let line = format!(
            "{{\"ph\":\"{phase}\",\"pid\":{process},\"tid\":{thread},\"ts\":{time}{fields}}},\n"
        );
        let mut file = lock(&self.file);
        if let Ok(Err(error)) = file.as_mut().map(|file| file.write_all(line.as_bytes())) {
            *file = Err(error);
        }
    }

    pub fn name_row(&self, row: Row, process: &str, thread: &str) {
        for (kind, name) in [("process", Quoted(process)), ("thread", Quoted(thread))] {
            self.event('M', row, 0, &format!(r#","name":"{kind}_name","args":{{"name":{name}}}"#));
        }
    }

    pub fn work(&self, row: Row, work: &Work, start: i64, duration: i64) {
        let args = match work {
            Work::Launch(_, Geometry { grid, block, shared_bytes, .. }, ran) => {
                let version = ran.map(|ran| {
                    let (version, missed) = (ran.version(), Quoted(ran.choice.missed));
                    format!(r#","version":{},"missed":{missed}"#, Quoted(&version))
                });
                format!(r#""grid":"{grid:?}","block":"{block:?}","shared_bytes":{shared_bytes}"#)
                    + &version.unwrap_or_default()
            }
            _ => work.bytes().map(|bytes| format!(r#""bytes":{bytes}"#)).unwrap_or_default(),
        };
        let (name, duration) = (Quoted(work.label().text), Microseconds(duration));
        self.event(
            'X',
            row,
            start,
            &format!(r#","dur":{duration},"name":{name},"args":{{{args}}}"#),
        );
    }
}

/// The annotations.
impl Trace {
    fn this_thread(&self) -> Row {
        thread_local!(static ROW: Cell<Option<Row>> = const { Cell::new(None) });
        ROW.get().unwrap_or_else(|| {
            let row = Row::new(HOST);
            self.name_row(row, "host", thread::current().name().unwrap_or("thread"));
            ROW.set(Some(row));
            row
        })
    }

    fn here(&self, phase: char, fields: &str) {
        self.event(phase, self.this_thread(), now(), fields);
    }

    pub fn name_thread(&self, name: &str) {
        self.name_row(self.this_thread(), "host", name);
    }

    pub fn mark(&self, domain: &Domain, label: &Label<'_>) {
        self.here('i', &(identity(domain, label) + &details(label)));
    }

    pub fn push(&self, domain: &Domain, label: &Label<'_>) {
        self.here('B', &(identity(domain, label) + &details(label)));
    }

    pub fn pop(&self) {
        self.here('E', "");
    }

    pub(super) fn start(&self, domain: &Domain, label: &Label<'_>) -> Overlapping {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let fields = format!(r#"{},"id2":{{"local":"{id}"}}"#, identity(domain, label));
        self.here('b', &(fields.clone() + &details(label)));
        Overlapping(fields)
    }

    pub(super) fn end(&self, Overlapping(fields): &Overlapping) {
        self.here('e', fields);
    }
}

fn failure(path: &str, error: &io::Error) -> String {
    format!("can't write the trace {path}: {error}")
}

fn identity(domain: &Domain, label: &Label<'_>) -> String {
    format!(r#","name":{},"cat":{}"#, Quoted(label.text), Quoted(domain.name.unwrap_or("global")))
}

fn details(label: &Label<'_>) -> String {
    // JSON has no infinity and no NaN.
    let float =
        |number: f64, text: String| if number.is_finite() { text } else { format!("\"{text}\"") };
    let payload = label.payload.map(|number| match number {
        Number::Signed(number) => number.to_string(),
        Number::Unsigned(number) => number.to_string(),
        Number::Single(number) => float(number.into(), format!("{number:?}")),
        Number::Double(number) => float(number, format!("{number:?}")),
    });
    let category = label.category.map(|name| format!(r#""category":{}"#, Quoted(name.text)));
    let args = category.into_iter().chain(payload.map(|text| format!(r#""payload":{text}"#)));
    format!(r#","args":{{{}}}"#, args.collect::<Vec<_>>().join(","))
}

/// Shows nanoseconds, which aren't negative, without rounding.
struct Microseconds(i64);

impl fmt::Display for Microseconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// Shows a text as a JSON string.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' | ..' ' => write!(f, "\\u{:04x}", c as u32),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    }
}
