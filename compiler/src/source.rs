//! The Python texts of one compilation, and places in them.

use std::rc::Rc;

/// A text in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FileId(u32);

/// A range of bytes in one text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

/// Where a text came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The body of the Rust item.
    Inline,
    /// A user's file, which the build depends on.
    File(std::path::PathBuf),
    /// The compiler's own library.
    Library,
    /// A Python expression in the Rust attribute.
    Attribute,
}

#[derive(Debug)]
pub(crate) struct File {
    /// The name that messages show.
    pub name: String,
    pub text: String,
    pub origin: Origin,
    /// The line of the named file on which `text` starts.
    pub first_line: u32,
    line_starts: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    files: Vec<Rc<File>>,
}

impl Sources {
    pub fn add(&mut self, name: String, text: String, origin: Origin, first_line: u32) -> FileId {
        let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        self.files.push(Rc::new(File { name, text, origin, first_line, line_starts }));
        FileId(self.files.len() as u32 - 1)
    }

    /// Forgets the attribute's texts that no other follows. No span may lie in them.
    pub fn drop_last_attributes(&mut self) {
        while self.files.pop_if(|file| file.origin == Origin::Attribute).is_some() {}
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().map(Rc::as_ref)
    }

    pub fn with_ids(&self) -> impl Iterator<Item = (FileId, &File)> {
        (0..).map(FileId).zip(self.files())
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.start as usize..span.end as usize]
    }

    /// The line on which `span` starts, as an editor counts them.
    pub fn line(&self, span: Span) -> u32 {
        let file = self.file(span.file);
        file.first_line + file.line_starts.partition_point(|&start| start <= span.start) as u32 - 1
    }

    /// The text of that line, without its indentation.
    pub fn line_text(&self, span: Span) -> &str {
        let file = self.file(span.file);
        let start = file.line_starts[(self.line(span) - file.first_line) as usize];
        file.text[start as usize..].lines().next().unwrap_or_default().trim()
    }

    pub fn is_library(&self, span: Span) -> bool {
        self.file(span.file).origin == Origin::Library
    }
}
