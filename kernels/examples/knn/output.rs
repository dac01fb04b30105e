//! Writes a table as a `.npy` file, which replaces an older one only once it is whole.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use tempfile::NamedTempFile;

pub struct Output {
    pub path: PathBuf,
}

impl Output {
    /// Finds out, before the search, whether the file can be written and is none of `others`.
    pub fn new(path: &Path, others: &[&Path]) -> Result<Output> {
        let is_npy = path.extension().is_some_and(|name| name.eq_ignore_ascii_case("npy"));
        ensure!(is_npy, "the output is a .npy file, so name it so: {}", path.display());
        let output = Output { path: path.to_owned() };
        output.explain(|| {
            ensure!(!path.is_dir(), "it is a folder");
            let place = resolve(path)?;
            let is_taken = others.iter().any(|other| resolve(other).is_ok_and(|it| it == place));
            ensure!(!is_taken, "it is named twice, and would be overwritten");
            output.draft().map(drop)
        })?;
        Ok(output)
    }

    pub fn write<T: AutoSerialize + Copy>(&self, values: &[T], shape: [usize; 2]) -> Result<()> {
        self.explain(|| {
            let draft = self.draft()?;
            let mut file = BufWriter::new(draft.as_file());
            let options = WriteOptions::new().default_dtype().shape(&shape.map(|n| n as u64));
            let mut table = options.writer(&mut file).begin_nd()?;
            table.extend(values.iter().copied())?;
            table.finish()?;
            file.flush()?;
            drop(file);
            draft.persist(resolve(&self.path)?)?;
            Ok(())
        })
    }

    /// It has the permissions of any new file, where a temporary one would be private.
    fn draft(&self) -> Result<NamedTempFile> {
        let place = resolve(&self.path)?;
        Ok(tempfile::Builder::new()
            .make_in(folder(&place), |path| std::fs::File::create_new(path))?)
    }

    fn explain(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        work().with_context(|| format!("can't write {}", self.path.display()))
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// The real path of a file that may not exist yet.
fn resolve(path: &Path) -> Result<PathBuf> {
    let name = path.file_name().unwrap_or_default();
    Ok(path.canonicalize().or_else(|_| folder(path).canonicalize().map(|it| it.join(name)))?)
}
