//! The totals of each kernel and each kind of copy, and their table.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use super::{Ran, Work};

const HEADINGS: [&str; 9] =
    ["", "count", "total", "share", "mean", "least", "most", "bytes", "rate"];

#[derive(Default)]
pub(crate) struct Summary {
    /// By device, then by name and by whether that is ours, since a kernel may be called `copy`.
    devices: BTreeMap<Arc<str>, BTreeMap<(&'static str, bool), Totals>>,
    lost: usize,
}

/// Times are in nanoseconds.
struct Totals {
    count: u64,
    time: i64,
    least: i64,
    most: i64,
    bytes: u64,
    /// How many of the launches ran each version.
    versions: BTreeMap<Ran, u64>,
}

impl Summary {
    pub fn add(&mut self, device: &Arc<str>, work: &Work, time: i64) {
        let rows = self.devices.entry(device.clone()).or_default();
        let none = Totals {
            count: 0,
            time: 0,
            least: time,
            most: time,
            bytes: 0,
            versions: BTreeMap::new(),
        };
        let is_ours = !matches!(work, Work::Launch(..));
        let totals = rows.entry((work.label().text, is_ours)).or_insert(none);
        totals.count += 1;
        totals.time += time;
        (totals.least, totals.most) = (totals.least.min(time), totals.most.max(time));
        totals.bytes += work.bytes().unwrap_or(0) as u64;
        if let Work::Launch(_, _, Some(ran)) = work {
            *totals.versions.entry(*ran).or_default() += 1;
        }
    }

    /// Notes work that couldn't be timed.
    pub fn lose(&mut self, count: usize) {
        self.lost += count;
    }

    /// A message for each device, and one for whatever is missing.
    pub fn finish(&self, running: usize) -> Vec<String> {
        let table = |(device, rows)| {
            format!("time on {device}{}{}", align(&cells(rows), 1), versions(rows))
        };
        let mut messages: Vec<_> = self.devices.iter().map(table).collect();
        match self.lost + running {
            0 if messages.is_empty() => messages.push("no kernel or copy ran".to_owned()),
            0 => {}
            lost => messages.push(format!("{lost} more failed or didn't finish, and have no time")),
        }
        messages
    }
}

/// The headings, then the rows with the longest time first.
fn cells(rows: &BTreeMap<(&str, bool), Totals>) -> Vec<[String; 9]> {
    let whole: i64 = rows.values().map(|totals| totals.time).sum();
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|(_, totals)| Reverse(totals.time));
    let row = |(&(name, is_ours), totals): (&(&str, bool), &Totals)| {
        let Totals { count, time, least, most, bytes, .. } = *totals;
        let duration = |nanoseconds| scaled(nanoseconds as f64, &["ns", "us", "ms", "s"]);
        let size = |bytes| scaled(bytes, &["B", "kB", "MB", "GB", "TB"]);
        let rate = size(bytes as f64 * 1e9 / time.max(1) as f64) + "/s";
        [
            if is_ours { format!("[{name}]") } else { name.to_owned() },
            count.to_string(),
            duration(time),
            format!("{:.1}%", 100.0 * time as f64 / whole.max(1) as f64),
            duration(time / count as i64),
            duration(least),
            duration(most),
            if bytes > 0 { size(bytes as f64) } else { String::new() },
            if bytes > 0 { rate } else { String::new() },
        ]
    };
    [HEADINGS.map(String::from)].into_iter().chain(rows.into_iter().map(row)).collect()
}

/// A second table, after an empty line, if any kernel ran.
fn versions(rows: &BTreeMap<(&str, bool), Totals>) -> String {
    let mut cells = vec![["", "version", "count", "a faster one needs"].map(String::from)];
    for (&(name, _), totals) in rows {
        let row = |(ran, count): (&Ran, &u64)| {
            [name.to_owned(), ran.version(), count.to_string(), ran.choice.missed.to_owned()]
        };
        cells.extend(totals.versions.iter().map(row));
    }
    if cells.len() > 1 { format!("\n{}", align(&cells, 4)) } else { String::new() }
}

/// Three significant digits, in the unit that suits. Each unit is a thousand of the one before.
fn scaled(value: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if value >= 999.5 && !larger.is_empty() => scaled(value / 1e3, larger),
        _ => {
            let is_whole = matches!(units[0], "ns" | "B");
            let decimals = [99.95, 9.995].iter().filter(|&&limit| value < limit && !is_whole);
            format!("{value:.*} {}", decimals.count(), units[0])
        }
    }
}

/// Each row on a new line, with so many cells set to the left and the rest to the right.
fn align<const N: usize>(rows: &[[String; N]], left: usize) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..N).filter_map(width).collect();
    let mut text = String::new();
    for row in rows {
        text.push('\n');
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let _ = match column < left {
                true => write!(text, "  {cell:<width$}"),
                false => write!(text, "  {cell:>width$}"),
            };
        }
        text.truncate(text.trim_end().len());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_the_longest_time_first() {
        let (mut summary, device) = (Summary::default(), "cpu".into());
        assert_eq!(summary.finish(0), ["no kernel or copy ran"]);
        summary.add(&device, &Work::Fill(16), 500);
        summary.add(&device, &Work::Upload(3_000_000), 999_600);
        summary.add(&device, &Work::Upload(1_000_000), 9_996);
        summary.lose(1);
        let expected = "time on cpu
            count    total   share    mean    least     most    bytes       rate
  [upload]      2  1.01 ms  100.0%  505 us  10.0 us  1.00 ms  4.00 MB  3.96 GB/s
  [fill]        1   500 ns    0.0%  500 ns   500 ns   500 ns     16 B  32.0 MB/s";
        assert_eq!(
            summary.finish(2),
            [expected, "3 more failed or didn't finish, and have no time"]
        );
    }
}
