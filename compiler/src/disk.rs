//! The compiler's only way to its inputs on disk. It can record each query with its answer, so
//! that the [cache](crate::cache) can tell whether a compilation would still see the same.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::limits;

/// A question about a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Query {
    FileType,
    Canonical,
    Entries,
    Contents,
}

impl Query {
    pub const ALL: [Self; 4] = [Self::FileType, Self::Canonical, Self::Entries, Self::Contents];
}

/// A query, and a hash of its answer. That a path leads nowhere is an answer too.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Observation {
    pub query: Query,
    /// Not a `PathBuf`, which takes `a.py/` and `a.py` for equal.
    pub path: OsString,
    pub answer: u64,
}

thread_local!(static RECORD: RefCell<Option<BTreeSet<Observation>>> = const { RefCell::new(None) });

/// Does `work`, and gives all that it has seen of the disk on this thread.
pub(crate) fn recording<T>(work: impl FnOnce() -> T) -> (T, Vec<Observation>) {
    RECORD.set(Some(BTreeSet::new()));
    let result = work();
    (result, RECORD.take().into_iter().flatten().collect())
}

/// Whether each query of a [`recording`] still has its answer.
pub(crate) fn is_unchanged(observations: &[Observation]) -> bool {
    let ask = |Observation { query, path, .. }: &Observation| match query {
        Query::FileType => _ = file_type(path.as_ref()),
        Query::Canonical => _ = canonical(path.as_ref()),
        Query::Entries => _ = entries(path.as_ref()),
        Query::Contents => _ = contents(path.as_ref()),
    };
    recording(|| observations.iter().for_each(ask)).1 == observations
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn record(query: Query, path: &Path, answer: impl Hash) {
    RECORD.with_borrow_mut(|record| {
        if let Some(record) = record {
            record.insert(Observation { query, path: path.into(), answer: hash(answer) });
        }
    });
}

#[derive(Clone, Copy, PartialEq, Hash)]
enum FileType {
    File,
    Folder,
    Other,
}

fn file_type(path: &Path) -> Option<FileType> {
    let answer = fs::metadata(path).ok().map(|it| match (it.is_file(), it.is_dir()) {
        (true, _) => FileType::File,
        (_, true) => FileType::Folder,
        _ => FileType::Other,
    });
    record(Query::FileType, path, answer);
    answer
}

pub(crate) fn exists(path: &Path) -> bool {
    file_type(path).is_some()
}

pub(crate) fn is_file(path: &Path) -> bool {
    file_type(path) == Some(FileType::File)
}

pub(crate) fn is_folder(path: &Path) -> bool {
    file_type(path) == Some(FileType::Folder)
}

/// The absolute path without links.
pub(crate) fn canonical(path: &Path) -> Result<PathBuf, String> {
    let answer = fs::canonicalize(path).map_err(|error| error.to_string());
    record(Query::Canonical, path, &answer);
    answer
}

/// A file, folder or link in a folder.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Entry {
    pub name: OsString,
    /// False for a link to a folder.
    pub is_folder: bool,
}

/// In order of name. What can't be listed has none.
pub(crate) fn entries(folder: &Path) -> Vec<Entry> {
    let entry = |it: fs::DirEntry| Entry {
        name: it.file_name(),
        is_folder: it.file_type().is_ok_and(|it| it.is_dir()),
    };
    let mut answer: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(entry).collect();
    answer.sort();
    record(Query::Entries, folder, &answer);
    answer
}

/// The bytes of a source file, or why it can't be one.
pub(crate) fn contents(path: &Path) -> io::Result<Vec<u8>> {
    let answer = read(path, limits::SOURCE_BYTES as u64);
    record(Query::Contents, path, answer.as_ref().map_err(io::Error::to_string));
    answer
}

/// The bytes of a regular file that has at most `limit`. This is not recorded.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // To open a pipe would wait for a writer.
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file);
    let length = metadata.ok_or_else(|| io::Error::other("it is not a regular file"))?.len();
    let mut bytes = Vec::with_capacity(length.min(limit + 1) as usize);
    fs::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let message = format!("it is longer than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}
