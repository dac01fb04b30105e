//! Where an example writes its result, without ever losing what was there.
//!
//! A file is written beside the old one, and takes its place, owner and permissions once it is whole.
//! A symbolic link is followed and stays. Other hard links to the old file keep the old contents.
//! The standard output, a pipe or a device such as `/dev/null` is written as it is.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

static STDOUT_IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Prints a line where it can't get into a result. That nobody reads it is no failure.
pub fn say(line: &str) {
    _ = match STDOUT_IS_TAKEN.load(Ordering::Relaxed) {
        true => writeln!(io::stderr(), "{line}"),
        false => writeln!(io::stdout(), "{line}"),
    };
}

pub struct Output {
    pub path: PathBuf,
}

/// A result that is whole, but has not yet replaced anything. Dropping it leaves no trace.
#[must_use]
pub struct Draft<'a> {
    output: &'a Output,
    /// The new file and its place. A stream has none.
    file: Option<(NamedTempFile, PathBuf)>,
}

enum Target {
    Stdout(File),
    Stream,
    File,
}

impl Output {
    /// Finds out, before the work is done, whether `path` can be written and is none of `others`.
    pub fn new(path: &Path, extension: &str, others: &[&Path]) -> Result<Output> {
        let output = Output { path: path.to_owned() };
        output.explain(|| {
            if let Some(other) = others.iter().find(|other| is_same(path, other)) {
                bail!("{} is the same file, and would be overwritten", other.display());
            }
            match output.target()? {
                Target::Stdout(_) => STDOUT_IS_TAKEN.store(true, Ordering::Relaxed),
                Target::Stream => {}
                Target::File => {
                    let is_named =
                        path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
                    ensure!(
                        is_named,
                        "the output is a .{extension} file, so its name must end in .{extension}"
                    );
                    successor(&resolve(path)?)?;
                }
            }
            Ok(())
        })?;
        Ok(output)
    }

    pub fn draft(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Draft<'_>> {
        let fill = |file: &File| -> Result<()> {
            let mut buffered = BufWriter::new(file);
            write(&mut buffered)?;
            Ok(buffered.flush()?)
        };
        let file = self.explain(|| match self.target()? {
            Target::Stdout(stdout) => fill(&stdout).map(|()| None),
            Target::Stream => fill(&File::options().write(true).open(&self.path)?).map(|()| None),
            Target::File => {
                let place = resolve(&self.path)?;
                let file = successor(&place)?;
                fill(file.as_file())?;
                // A full disk may show only now.
                file.as_file().sync_all()?;
                Ok(Some((file, place)))
            }
        })?;
        Ok(Draft { output: self, file })
    }

    fn target(&self) -> Result<Target> {
        let Some(found) = metadata(&self.path)? else { return Ok(Target::File) };
        if let Some(stdout) = system::stdout_if_it_is(&found) {
            return Ok(Target::Stdout(stdout));
        }
        ensure!(!found.is_dir(), "it is a folder");
        ensure!(found.is_file() || system::is_stream(&found), "it is neither a file nor a stream");
        // The system lets anyone replace a read-only file in their own folder, and lets root write it.
        ensure!(!found.permissions().readonly(), "it is read-only");
        Ok(if found.is_file() { Target::File } else { Target::Stream })
    }

    fn explain<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        work().with_context(|| format!("can't write {}", self.path.display()))
    }
}

impl Draft<'_> {
    pub fn commit(self) -> Result<()> {
        let Some((file, place)) = self.file else { return Ok(()) };
        self.output
            .explain(|| Ok(file.persist(place).map(drop).map_err(|failure| failure.error)?))
    }
}

/// An empty file beside `place`, with the owner and the permissions of what is there now.
fn successor(place: &Path) -> Result<NamedTempFile> {
    let (mut builder, folder) = (tempfile::Builder::new(), folder(place));
    let no_room = || format!("can't make a file in {}", folder.display());
    builder.prefix(".draft");
    if metadata(place)?.is_none() {
        // It gets the permissions of any new file, where a temporary one would be private.
        return builder.make_in(folder, |path| File::create_new(path)).with_context(no_room);
    }
    // Opening it changes nothing, but shows that we may write it.
    let old = File::options().write(true).open(place)?;
    let new = builder.tempfile_in(folder).with_context(no_room)?;
    system::copy_access(&old, new.as_file()).context("its owner and permissions can't be kept")?;
    Ok(new)
}

fn metadata(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

fn is_same(a: &Path, b: &Path) -> bool {
    matches!((a.metadata(), b.metadata()), (Ok(a), Ok(b)) if system::is_same(&a, &b))
        || matches!((resolve(a), resolve(b)), (Ok(a), Ok(b)) if a == b)
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// The real path of a file that may not exist yet, even at the end of a link.
fn resolve(path: &Path) -> Result<PathBuf> {
    // This fails if links go round in a circle.
    if metadata(path)?.is_some() {
        return Ok(path.canonicalize()?);
    }
    if let Ok(target) = path.read_link() {
        return resolve(&folder(path).join(target));
    }
    let folder = folder(path).canonicalize().context("its folder doesn't exist")?;
    Ok(folder.join(path.file_name().unwrap_or_default()))
}

#[cfg(unix)]
mod system {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::fd::AsFd;
    use std::os::unix::fs::{FileTypeExt, MetadataExt, fchown};

    pub fn is_same(a: &Metadata, b: &Metadata) -> bool {
        (a.dev(), a.ino()) == (b.dev(), b.ino())
    }

    pub fn is_stream(file: &Metadata) -> bool {
        file.file_type().is_fifo() || file.file_type().is_char_device()
    }

    /// To open it again by name would start from its beginning, even under `>>`.
    pub fn stdout_if_it_is(file: &Metadata) -> Option<File> {
        let stdout = File::from(io::stdout().as_fd().try_clone_to_owned().ok()?);
        is_same(file, &stdout.metadata().ok()?).then_some(stdout)
    }

    pub fn copy_access(old: &File, new: &File) -> io::Result<()> {
        let (wanted, given) = (old.metadata()?, new.metadata()?);
        if (wanted.uid(), wanted.gid()) != (given.uid(), given.gid()) {
            fchown(new, Some(wanted.uid()), Some(wanted.gid()))?;
        }
        #[cfg(target_os = "linux")]
        copy_access_list(old, new)?;
        new.set_permissions(wanted.permissions())
    }

    /// Under an access control list the group's bits are only a mask, so alone they would grant more.
    #[cfg(target_os = "linux")]
    fn copy_access_list(old: &File, new: &File) -> io::Result<()> {
        use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr};
        use rustix::io::Errno;

        const NAME: &str = "system.posix_acl_access";
        let mut list = vec![0; 1 << 16];
        let copied = match fgetxattr(old, NAME, &mut list[..]) {
            Ok(len) => fsetxattr(new, NAME, &list[..len], XattrFlags::empty()),
            // The new file may have inherited one from its folder.
            Err(Errno::NODATA) => fremovexattr(new, NAME),
            Err(other) => Err(other),
        };
        match copied {
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
            other => Ok(other?),
        }
    }
}

/// Files are told apart by their paths alone. One with another name is safe, as none is written in place.
#[cfg(not(unix))]
mod system {
    use std::fs::{File, Metadata};

    pub fn is_same(_: &Metadata, _: &Metadata) -> bool {
        false
    }

    pub fn is_stream(_: &Metadata) -> bool {
        false
    }

    pub fn stdout_if_it_is(_: &Metadata) -> Option<File> {
        None
    }

    pub fn copy_access(old: &File, new: &File) -> std::io::Result<()> {
        new.set_permissions(old.metadata()?.permissions())
    }
}
