//! The table and the trace of `CHALCO_PROFILE`.

use std::sync::mpsc;
use std::{fs, thread};

use chalco::prelude::*;
use chalco::{Result, StagingBuffer};
use tinyjson::JsonValue;

use super::{double, output, solve};
use crate::{child, devices};

/// The name, count and bytes of each row in a device's table, in the order of the names.
fn table<'a>(report: &'a str, device: &Device) -> Vec<(&'a str, &'a str, &'a str)> {
    let (_, rest) = report.split_once(&format!("chalco: time on {device}\n")).expect(report);
    let row = |line: &'a str| {
        let cells: Vec<_> = line.split("  ").map(str::trim).filter(|it| !it.is_empty()).collect();
        (cells[0], cells[1], cells.get(7).copied().unwrap_or_default())
    };
    let mut rows: Vec<_> =
        rest.lines().skip(1).take_while(|it| it.starts_with(' ')).map(row).collect();
    rows.sort();
    rows
}

#[test]
fn the_table_counts_each_kernel_and_copy() -> Result<()> {
    let Some(mut child) = child(&[], "profiling::own::the_table_counts_each_kernel_and_copy")
    else {
        return devices().iter().try_for_each(solve);
    };
    let (_, report) = output(child.env("CHALCO_PROFILE", "1"));
    for device in devices() {
        let expected = [
            ("[copy]", "1", "256 B"),
            ("[download]", "1", "256 B"),
            ("[fill]", "1", "8 B"),
            ("[upload]", "1", "256 B"),
            ("double", "2", ""),
        ];
        assert_eq!(table(&report, &device), expected, "{report}");
    }
    assert_eq!(report.matches("chalco:").count(), devices().len(), "{report}");

    assert_eq!(output(child.env("CHALCO_PROFILE", "0")).1, "");
    assert_eq!(output(child.env_remove("CHALCO_PROFILE")).1, "");
    let (_, mistake) = output(child.env("CHALCO_PROFILE", "yes"));
    assert_eq!(mistake, "chalco: CHALCO_PROFILE is 'yes', but must be 0, 1 or a .json file\n");
    let (_, report) = output(child.env("CHALCO_PROFILE", "no/such/folder/trace.json"));
    assert!(report.starts_with("chalco: can't write the trace no/such/folder/trace.json: "));
    assert_eq!(table(&report, &Device::cpu()).len(), 5);
    Ok(())
}

#[test]
fn replays_and_copies_in_pieces_count_as_wholes() -> Result<()> {
    let Some(mut child) =
        child(&[], "profiling::own::replays_and_copies_in_pieces_count_as_wholes")
    else {
        return devices().iter().try_for_each(|device| {
            let (stream, staging) = (device.stream()?, StagingBuffer::new(device, 1000)?);
            let (mut x, mut values) = (device.zeros(5000)?, [1.0; 5000]);
            staging.upload(&stream, &mut x, &values)?;
            let mut graph =
                device.capture(|| (0..2).try_for_each(|_| double(device.grid(1, 1), &mut x)))?;
            (0..3).try_for_each(|_| graph.replay(&mut x))?;
            staging.download(&stream, &mut values, &x)?;
            assert_eq!(values[..2], [64.0, 1.0]);
            Ok(())
        });
    };
    let (_, report) = output(child.env("CHALCO_PROFILE", "1"));
    for device in devices() {
        // On a GPU, a capture ends by uploading the graph's own few words.
        let (uploads, bytes) = if device.is_gpu() { ("2", "20.1 kB") } else { ("1", "20.0 kB") };
        let expected =
            [("[download]", "1", "20.0 kB"), ("[replay]", "3", ""), ("[upload]", uploads, bytes)];
        assert_eq!(table(&report, &device), expected, "{report}");
    }
    Ok(())
}

/// It leaks the thread's stream and buffers.
mod provoked {
    use super::*;

    #[test]
    fn work_on_a_thread_that_never_ends_is_counted_at_exit() {
        let test = "profiling::own::provoked::work_on_a_thread_that_never_ends_is_counted_at_exit";
        let Some(mut child) = child(&[], test) else {
            let (done, wait) = mpsc::channel();
            thread::spawn(move || -> Result<()> {
                for device in devices() {
                    let x = Box::leak(Box::new(device.zeros(32)?));
                    (0..3000).try_for_each(|_| double(device.grid(1, 32), x))?;
                    double(device.grid(1, 2048), x).expect_err("the block is too large");
                }
                done.send(()).unwrap();
                loop {
                    thread::park();
                }
            });
            return wait.recv().unwrap();
        };
        let (_, report) = output(child.env("CHALCO_PROFILE", "1"));
        for device in devices() {
            assert_eq!(table(&report, &device), [("double", "3000", "")], "{report}");
        }
    }
}

#[test]
fn the_trace_has_the_work_in_order_on_its_streams() -> Result<()> {
    let test = "profiling::own::the_trace_has_the_work_in_order_on_its_streams";
    let device = devices().pop().unwrap();
    let Some(mut child) = child(&[], test) else { return solve(&device) };
    let folder = tempfile::tempdir().unwrap();
    let (_, report) = output(child.env("CHALCO_PROFILE", folder.path().join("%p.json")));
    let path = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    assert!(path.file_stem().unwrap().to_str().unwrap().parse::<u32>().is_ok());
    assert!(report.contains(&format!("chalco: wrote {}", path.display())), "{report}");

    let trace =
        Trace(fs::read_to_string(path).unwrap().parse::<JsonValue>().unwrap().try_into().unwrap());
    let (steps, default) = (trace.row("steps"), trace.row("default stream"));
    let shape = r#""grid": "[2, 1, 1]", "block": "[32, 1, 1]", "shared_bytes": 0"#;
    let large =
        "1048576 <= gridDim.x * blockDim.x * gridDim.y * blockDim.y * gridDim.z * blockDim.z";
    let missed = if device.is_gpu() { large } else { "" };
    let launch = format!(r#"{{{shape}, "version": "proved", "missed": "{missed}"}}"#);
    assert_shows(&steps, &[("double", &*launch); 2]);
    let (all, two) = (r#"{"bytes": 256}"#, r#"{"bytes": 8}"#);
    assert_shows(&default, &[("upload", all), ("copy", all), ("fill", two), ("download", all)]);
    assert_eq!(trace.name("process_name", "pid", steps[0]), device.to_string());
    let time =
        |event: &JsonValue, key: &str| (event[key].get::<f64>().unwrap() * 1e3).round() as u64;
    for row in [&steps, &default] {
        assert!(row.iter().all(|event| time(event, "dur") > 0));
        assert!(row.is_sorted_by(|a, b| time(a, "ts") + time(a, "dur") <= time(b, "ts")));
    }
    assert!(time(default[0], "ts") < time(steps[0], "ts"));

    let host = trace.row("driver");
    let phases: String = host.iter().map(|event| text(&event["ph"])).collect();
    if cfg!(feature = "nvtx") {
        assert_eq!(phases, "BBBEEBBEEBBEEBEBEBEBEEbbii");
        assert_shows(&host[..1], &[("whole", r#"{"category": "setup"}"#)]);
        let marks = [("step", r#"{"payload": 0.5}"#), ("\"é\\\0\t", r#"{"payload": "inf"}"#)];
        assert_shows(&host[host.len() - 2..], &marks);
        let ids =
            |phase| trace.0.iter().filter(move |it| text(&it["ph"]) == phase).map(|it| &it["id2"]);
        assert!(ids("b").eq(ids("e")));
    } else {
        assert_eq!(phases, "");
    }
    Ok(())
}

struct Trace(Vec<JsonValue>);

impl Trace {
    /// The last name that the event's process or thread was given.
    fn name(&self, kind: &str, id: &str, event: &JsonValue) -> &str {
        let names_it = |it: &&JsonValue| {
            text(&it["ph"]) == "M" && text(&it["name"]) == kind && it[id] == event[id]
        };
        text(&self.0.iter().rfind(names_it).unwrap()["args"]["name"])
    }

    fn row(&self, name: &str) -> Vec<&JsonValue> {
        let events = self.0.iter().filter(|event| text(&event["ph"]) != "M");
        events.filter(|event| self.name("thread_name", "tid", event).starts_with(name)).collect()
    }
}

fn text(value: &JsonValue) -> &str {
    value.get::<String>().unwrap()
}

/// Compares the events' names and arguments.
#[track_caller]
fn assert_shows(events: &[&JsonValue], expected: &[(&str, &str)]) {
    let found: Vec<_> = events.iter().map(|it| (text(&it["name"]), it["args"].clone())).collect();
    let expected: Vec<_> =
        expected.iter().map(|(name, args)| (*name, args.parse().unwrap())).collect();
    assert_eq!(found, expected);
}
