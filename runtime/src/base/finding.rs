//! A bug that the sanitizer has found, and how it reads.

use std::fmt;

/// A bug that [`Device::sanitizer`](crate::Device::sanitizer) has found in a kernel.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) kernel: &'static str,
    pub(crate) exception: &'static str,
    pub(crate) message: String,
    pub(crate) places: Vec<Place>,
    /// For each place, what its thread does there, and the text of its line.
    pub(crate) deeds: Vec<(&'static str, &'static str)>,
    pub(crate) help: &'static str,
}

/// A thread at a line of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The Python or Rust file.
    pub file: &'static str,
    /// The line in it, from 1.
    pub line: u32,
    /// The thread's `blockIdx`.
    pub block: [usize; 3],
    /// Its `threadIdx`.
    pub thread: [usize; 3],
}

impl Finding {
    /// The kind of bug, such as `RaceError`.
    pub fn exception(&self) -> &str {
        self.exception
    }

    /// What follows the kind in the first line. It names the array and the index, if there are any.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The kernel's Rust name.
    pub fn kernel(&self) -> &str {
        self.kernel
    }

    /// Where it happened. Most findings have two places, and none has no place.
    pub fn places(&self) -> &[Place] {
        &self.places
    }

    /// Whether both are of one kind, and about the same lines of a kernel.
    pub(crate) fn repeats(&self, other: &Finding) -> bool {
        let key = |finding: &Finding| {
            let mut lines = Vec::from_iter(finding.places.iter().map(|at| (at.file, at.line)));
            lines.sort_unstable();
            (finding.kernel, finding.exception, lines)
        };
        key(self) == key(other)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}\n  in kernel '{}'", self.exception, self.message, self.kernel)?;
        for (at, (place, (deed, text))) in self.places.iter().zip(&self.deeds).enumerate() {
            let joint = if at == 0 { "" } else { "  and" };
            writeln!(f, "{joint} at {place} {deed}:\n    {text}")?;
        }
        write!(f, "  help: {}", self.help)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        for (name, [x, y, z]) in [("block", self.block), ("thread", self.thread)] {
            write!(f, ", {name} ({x}, {y}, {z})")?;
        }
        Ok(())
    }
}
