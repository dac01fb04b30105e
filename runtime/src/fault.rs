//! An exception raised inside a kernel, and how it reads.

use std::fmt;

use crate::abi::{Cause, Code, RawFault, Site};

/// An exception raised by one thread of a kernel. The device and its buffers stay usable.
#[derive(Clone, Debug)]
pub struct Fault {
    kernel: &'static str,
    site: &'static Site,
    raw: Box<RawFault>,
}

/// Stands in when a report names no site, which only a stray write through a raw pointer causes.
static UNKNOWN_SITE: Site = Site {
    file: "<unknown>",
    line: 0,
    cause: Cause::Raise { exception: "SystemError", message: "the fault's report is damaged" },
};

impl Fault {
    pub(crate) fn new(code: Option<&'static Code>, raw: RawFault) -> Fault {
        let site = code.and_then(|code| code.sites.get(raw.site as usize));
        Fault {
            kernel: code.map_or("<unknown>", |code| code.name),
            site: site.unwrap_or(&UNKNOWN_SITE),
            raw: Box::new(raw),
        }
    }

    /// The Python exception's class, such as `IndexError`.
    pub fn exception(&self) -> &str {
        match self.site.cause {
            Cause::Index { .. } => "IndexError",
            Cause::Raise { exception, .. } => exception,
        }
    }

    /// What follows the class in the first line. It may be empty.
    pub fn message(&self) -> String {
        match self.site.cause {
            Cause::Index { array, axis, unsigned } => {
                let RawFault { index, size, .. } = *self.raw;
                let index = if unsigned { i128::from(index) } else { i128::from(index as i64) };
                format!(
                    "index {index} is out of bounds for axis {axis} of '{array}' with size {size}"
                )
            }
            Cause::Raise { message, .. } => message.to_owned(),
        }
    }

    /// The kernel's Rust name.
    pub fn kernel(&self) -> &str {
        self.kernel
    }

    /// The file that holds the faulting line.
    pub fn file(&self) -> &str {
        self.site.file
    }

    /// The faulting line, from 1.
    pub fn line(&self) -> u32 {
        self.site.line
    }

    /// The `blockIdx` of the thread that faulted.
    pub fn block(&self) -> [usize; 3] {
        self.raw.block.map(|index| index as usize)
    }

    /// The `threadIdx` of the thread that faulted.
    pub fn thread(&self) -> [usize; 3] {
        self.raw.thread.map(|index| index as usize)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = self.message();
        let colon = if message.is_empty() { "" } else { ": " };
        writeln!(f, "{}{colon}{message}", self.exception())?;
        write!(f, "  in kernel '{}' at {}:{}", self.kernel, self.file(), self.line())?;
        for (name, [x, y, z]) in [("block", self.block()), ("thread", self.thread())] {
            write!(f, ", {name} ({x}, {y}, {z})")?;
        }
        Ok(())
    }
}

impl std::error::Error for Fault {}
