//! Keeps compiled kernels in a folder, from one build to the next.
//!
//! A compilation depends on the compiler, the request and what it sees of the disk. The first two
//! are an entry's key. The entry lists the rest, which is asked again before each use. Whatever is
//! wrong with the folder or an entry, the kernel is just compiled.

mod encoding;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;
use std::{fs, io};

use self::encoding::Encode;
use crate::disk::{self, Observation};
use crate::{Outcome, Request, limits};

/// What a file takes on disk is a multiple of this.
const BLOCK_BYTES: u64 = 4096;

/// A folder of compiled kernels, which any number of processes and compilers may share.
#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    compiler: &'static str,
    capacity: u64,
    /// The bytes that this has stored.
    written: AtomicU64,
}

struct Entry {
    key: String,
    observations: Vec<Observation>,
    outcome: Outcome,
}

impl Cache {
    /// `compiler` must differ between any two builds of this crate that may behave differently.
    pub fn new(folder: PathBuf, compiler: &'static str) -> Self {
        Self { folder, compiler, capacity: limits::CACHE_BYTES, written: AtomicU64::new(0) }
    }

    /// Gives what [`compile`](crate::compile) would.
    pub fn compile(&self, request: &Request) -> Outcome {
        self.load(request).unwrap_or_else(|| {
            match crate::guarded(|| disk::recording(|| crate::run(request))) {
                // A failure is not kept, since it may be the machine's.
                Ok((outcome, _)) if outcome.kernel.is_none() => outcome,
                Ok((outcome, observations)) => {
                    let entry = Entry { key: self.key(request), observations, outcome };
                    _ = self.store(&entry);
                    entry.outcome
                }
                Err(errors) => Outcome { errors, ..Outcome::default() },
            }
        })
    }

    /// The derived `Debug` spells out every field, floats included, and is never parsed.
    fn key(&self, request: &Request) -> String {
        format!("{} {:?} {request:?}", self.compiler, std::path::absolute(&request.root).ok())
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{:016x}", disk::hash(key)))
    }

    /// Both the largest entry, and how much is stored between two evictions.
    fn slack(&self) -> u64 {
        self.capacity / 4
    }

    fn load(&self, request: &Request) -> Option<Outcome> {
        let key = self.key(request);
        let path = self.path(&key);
        let bytes = disk::read(&path, self.slack()).ok()?;
        let (mut body, checksum) = bytes.split_last_chunk()?;
        if u64::from_le_bytes(*checksum) != disk::hash(body) {
            return None;
        }
        let entry = Entry::decode(&mut body)?;
        if entry.key != key || !disk::is_unchanged(&entry.observations) {
            return None;
        }
        let file = fs::File::options().write(true).open(&path);
        _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        Some(entry.outcome)
    }

    fn store(&self, entry: &Entry) -> io::Result<()> {
        let mut bytes = Vec::new();
        entry.encode(&mut bytes);
        bytes.extend(disk::hash(&bytes[..]).to_le_bytes());
        let size = (bytes.len() as u64).next_multiple_of(BLOCK_BYTES);
        if size > self.slack() {
            return Ok(());
        }
        fs::create_dir_all(&self.folder)?;
        let before = self.written.fetch_add(size, Relaxed);
        if before == 0 || before / self.slack() != (before + size) / self.slack() {
            evict(&self.folder, self.capacity - 2 * self.slack())?;
        }
        // A reader sees the old entry or the new one, and an old link is not written through.
        let path = self.path(&entry.key);
        let draft = path.with_extension(format!("{}-{before}", std::process::id()));
        let stored = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path));
        stored.inspect_err(|_| _ = fs::remove_file(&draft))
    }
}

/// Removes the least recently used entries, until they take at most `room` bytes.
fn evict(folder: &Path, room: u64) -> io::Result<()> {
    let describe = |file: fs::DirEntry| {
        // If the folder is a link, other files may be there.
        let path = file.path();
        let stem = path.file_stem()?.as_encoded_bytes();
        let is_ours = stem.len() == 16 && stem.iter().all(u8::is_ascii_hexdigit);
        let metadata = file.metadata().ok().filter(|_| is_ours)?;
        Some((metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK_BYTES), path))
    };
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(describe).collect();
    files.sort();
    let mut total = 0;
    for (_, size, path) in files.into_iter().rev() {
        total += size;
        if total > room {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}
