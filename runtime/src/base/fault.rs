//! An exception raised inside a kernel, and how it reads.

use std::fmt;

use crate::abi::{Cause, Code, DEADLOCK_SITE, ELEMENT_SHIFT, RawFault, Site};
use crate::{Finding, Place};

/// An exception raised by one thread of a kernel, or what the sanitizer has found. The device and
/// its buffers stay usable.
#[derive(Clone, Debug)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kernel: &'static str,
    exception: &'static str,
    message: String,
    place: Place,
    calls: &'static [(&'static str, u32)],
    /// In a tile kernel: the index of the tile's element, which is empty for a scalar.
    element: Option<Vec<usize>>,
    findings: Vec<Finding>,
    others: u64,
}

/// Stands in when a report names no site, which only a stray write through a raw pointer causes.
const UNKNOWN_SITE: Site = Site {
    file: "<unknown>",
    line: 0,
    calls: &[],
    tile: None,
    cause: Cause::Raise { exception: "SystemError", message: "the fault's report is damaged" },
};

const DEADLOCK: Site = Site {
    cause: Cause::Raise {
        exception: "DeadlockError",
        message: "threads wait for a change that none can make; CHALCO_SANITIZE=1 shows where",
    },
    ..UNKNOWN_SITE
};

impl Fault {
    pub(crate) fn new(code: Option<&'static Code>, raw: RawFault) -> Fault {
        let site = code.and_then(|code| code.sites.get(raw.site as usize));
        let site =
            site.unwrap_or(if raw.site == DEADLOCK_SITE { &DEADLOCK } else { &UNKNOWN_SITE });
        let (exception, message) = match site.cause {
            Cause::Index { array, arguments, axis, unsigned } => {
                let RawFault { index, size, .. } = raw;
                let index = if unsigned { i128::from(index) } else { i128::from(index as i64) };
                let origin = match arguments {
                    [] => String::new(),
                    names => format!(" (from argument '{}')", names.join("' or '")),
                };
                let axis = format!("axis {axis} of '{array}'{origin} with size {size}");
                ("IndexError", format!("index {index} is out of bounds for {axis}"))
            }
            Cause::Offset { array } => {
                let (offset, size) = (raw.index as i64, raw.size % (1 << ELEMENT_SHIFT));
                (
                    "IndexError",
                    format!("offset {offset} is not one of the {size} elements of '{array}'"),
                )
            }
            Cause::Raise { exception, message } => (exception, message.to_owned()),
        };
        let [block, thread] = [raw.block, raw.thread].map(|index| index.map(|at| at as usize));
        let element = site.tile.map(|shape| {
            let number = (raw.size >> ELEMENT_SHIFT) as usize;
            let after = |axis: usize| shape[axis + 1..].iter().product::<u32>() as usize;
            Vec::from_iter((0..shape.len()).map(|axis| number / after(axis) % shape[axis] as usize))
        });
        let thread = if element.is_some() { [0; 3] } else { thread };
        let place = Place { file: site.file, line: site.line, block, thread };
        let kernel = code.map_or("<unknown>", |code| code.name);
        let (calls, findings, others) = (site.calls, Vec::new(), 0);
        Fault(Box::new(Details {
            kernel,
            exception,
            message,
            place,
            calls,
            element,
            findings,
            others,
        }))
    }

    pub(crate) fn of_findings(findings: Vec<Finding>) -> Option<Fault> {
        let Finding { kernel, exception, message, places, .. } = findings.first()?.clone();
        let (place, calls, others) = (places[0], &[], 0);
        Some(Fault(Box::new(Details {
            kernel,
            exception,
            message,
            place,
            calls,
            element: None,
            findings,
            others,
        })))
    }

    /// Counts a later fault. If both are the sanitizer's, takes over its new findings instead.
    pub(crate) fn absorb(&mut self, later: Fault) {
        let is_listed = !self.findings().is_empty() && !later.findings().is_empty();
        self.count_others(later.others() + u64::from(!is_listed));
        let known = &mut self.0.findings;
        for finding in later.0.findings {
            if is_listed && !known.iter().any(|old| old.repeats(&finding)) {
                known.push(finding);
            }
        }
    }

    pub(crate) fn count_others(&mut self, count: u64) {
        self.0.others += count;
    }

    /// How many other launches' faults the same wait has taken. Only this one's is described.
    pub fn others(&self) -> u64 {
        self.0.others
    }

    /// The Python exception's class, such as `IndexError`.
    pub fn exception(&self) -> &str {
        self.0.exception
    }

    /// What follows the class in the first line. It may be empty.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The kernel's Rust name.
    pub fn kernel(&self) -> &str {
        self.0.kernel
    }

    /// The file that holds the faulting line.
    pub fn file(&self) -> &str {
        self.0.place.file
    }

    /// The faulting line, from 1.
    pub fn line(&self) -> u32 {
        self.0.place.line
    }

    /// If that line is in a helper, the file and line of each call that led to it. The last is in
    /// the kernel itself.
    pub fn calls(&self) -> &[(&str, u32)] {
        self.0.calls
    }

    /// The `blockIdx` of the thread that faulted, or in a tile kernel its `program_id`.
    pub fn block(&self) -> [usize; 3] {
        self.0.place.block
    }

    /// The `threadIdx` of the thread that faulted.
    pub fn thread(&self) -> [usize; 3] {
        self.0.place.thread
    }

    /// In a tile kernel, the index of the tile's element that faulted. It is empty for a scalar.
    pub fn element(&self) -> &[usize] {
        self.0.element.as_deref().unwrap_or_default()
    }

    /// All that [`Device::sanitizer`](crate::Device::sanitizer) has found on the stream since the
    /// last wait. The other methods describe the first. It is empty if the kernel itself raised.
    pub fn findings(&self) -> &[Finding] {
        &self.0.findings
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(f)?;
        match self.others() {
            0 => Ok(()),
            1 => f.write_str("\n  and 1 other launch faulted"),
            count => write!(f, "\n  and {count} other launches faulted"),
        }
    }
}

impl Fault {
    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kernel, exception, message, place, calls, element, findings, .. } = &*self.0;
        if !findings.is_empty() {
            return f
                .write_str(&Vec::from_iter(findings.iter().map(Finding::to_string)).join("\n"));
        }
        let colon = if message.is_empty() { "" } else { ": " };
        write!(f, "{exception}{colon}{message}\n  in kernel '{kernel}'")?;
        if let Some(element) = element {
            let [x, y, z] = place.block;
            write!(f, " at {}:{}, program ({x}, {y}, {z})", place.file, place.line)?;
            if !element.is_empty() {
                write!(f, ", element {element:?} of the tile")?;
            }
        } else if place.line != 0 {
            write!(f, " at {place}")?;
        }
        calls.iter().try_for_each(|(file, line)| write!(f, "\n  called from {file}:{line}"))
    }
}

impl std::error::Error for Fault {}
