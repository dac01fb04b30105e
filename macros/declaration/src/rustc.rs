//! What the command line of the running rustc tells the macro. In an editor it tells nothing.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let expand = |argument: String| match argument.strip_prefix('@').map(fs::read_to_string) {
        Some(Ok(listed)) => listed.lines().map(String::from).collect(),
        _ => vec![argument],
    };
    env::args_os().filter_map(|it| it.into_string().ok()).flat_map(expand).collect()
});

/// The values of an option, given as `--option value` or `--option=value`.
pub fn values(option: &'static str) -> impl Iterator<Item = &'static str> {
    let value =
        move |(at, argument): (usize, &'static String)| match argument.strip_prefix(option)? {
            "" => ARGUMENTS.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        };
    ARGUMENTS.iter().enumerate().filter_map(value)
}

/// Where the crate's build products go.
pub fn output_folder() -> Option<PathBuf> {
    fs::canonicalize(values("--out-dir").next()?).ok()
}

/// The name under which the crate sees `chalco`, from `--extern name=folder/libchalco-hash.rlib`.
pub(crate) fn runtime_name() -> &'static str {
    static NAME: LazyLock<&str> = LazyLock::new(|| {
        let name = |value: &'static str| {
            let (name, path) = value.split_once('=')?;
            let library = Path::new(path).file_stem()?.to_str()?.split('-').next()?;
            // Options such as `priv:` may come before the name.
            name.rsplit(':').next().filter(|_| library == "libchalco")
        };
        values("--extern").filter_map(name).min_by_key(|&it| it != "chalco").unwrap_or("chalco")
    });
    &NAME
}
