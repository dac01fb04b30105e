//! Line information, with which profilers and sanitizers show the Python line of an instruction.

use std::fmt::Write;

use super::Printer;
use crate::source::{FileId, Origin, Sources, Span};

/// A file's number in the module, and a line of it.
type Line = (usize, u32);

#[derive(Default)]
pub(super) struct Lines {
    files: Vec<FileId>,
    /// The line that the next instruction is for.
    current: Option<Line>,
    /// The line that is in force at the end of the text being written.
    pub stated: Option<Line>,
}

impl Lines {
    pub fn for_next_function(self) -> Self {
        Self { files: self.files, ..Self::default() }
    }

    /// Files have the names that faults give them, which say nothing of where the crate was built.
    pub fn directives(&self, sources: &Sources) -> String {
        // The assembler takes only ASCII, and knows no escapes.
        let plain = |c| match c {
            '\\' => '/',
            ' '..='~' if c != '"' => c,
            _ => '?',
        };
        let directive = |(number, &file)| {
            let name: String = sources.file(file).name.chars().map(plain).collect();
            format!(".file {number} \"{name}\"\n")
        };
        (1..).zip(&self.files).map(directive).collect()
    }
}

impl Printer<'_> {
    /// Puts the instructions that follow down to `span`. Those that a pass made from nothing, or
    /// that have no file, count for the line before them.
    pub(super) fn locate(&mut self, span: Span) {
        let (sources, files) = (&self.interface.sources, &mut self.lines.files);
        if span == Span::default()
            || !matches!(sources.file(span.file).origin, Origin::Inline | Origin::File(_))
        {
            return;
        }
        let index = files.iter().position(|&file| file == span.file).unwrap_or_else(|| {
            files.push(span.file);
            files.len() - 1
        });
        self.lines.current = Some((index + 1, sources.line(span)));
    }

    pub(super) fn state_line(&mut self) {
        let Lines { current, stated, .. } = &mut self.lines;
        if let Some((file, line)) = current.filter(|_| current != stated) {
            let _ = writeln!(self.code, "  .loc {file} {line} 0");
            *stated = *current;
        }
    }
}
