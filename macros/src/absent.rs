//! Has cargo rebuild the crate when a file is created where a module was looked for.
//!
//! Cargo compares the times of the paths that rustc has read, and would rebuild for ever if one
//! were missing. But it also walks a folder, and there it passes over a link until that leads
//! somewhere. A stable macro can only make rustc read a file, so rustc reads an empty one in the
//! build folder, which is then replaced by a folder of links.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;
use std::{fs, io};

use chalco_declaration::rustc;
use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{LitStr, Token};

/// The paths that this run of rustc watches already.
static WATCHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Items that make the build depend on `paths`: missing files, and folders whose files were listed.
pub fn watch(mut paths: BTreeSet<PathBuf>) -> io::Result<TokenStream> {
    let Some((home, unit)) = build_folder() else { return Ok(TokenStream::new()) };
    let (mut watched, runtime) = (WATCHED.lock().expect("no panic"), chalco_declaration::runtime());
    // A folder with the build folder in it is changed by every build.
    paths.retain(|path| !home.starts_with(path) && watched.insert(path.clone()));
    let (folders, files): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.is_dir());
    let mut items = TokenStream::new();
    for group in folders.chunks(1).chain([&files[..]]).filter(|group| !group.is_empty()) {
        let name = BuildHasherDefault::<DefaultHasher>::default().hash_one((&unit, group));
        let stand_in = home.join(format!("{name:016x}"));
        fs::create_dir_all(&home)?;
        _ = fs::remove_file(&stand_in).or_else(|_| fs::remove_dir_all(&stand_in));
        fs::File::create_new(&stand_in)?;
        let (stand_in, group) =
            (stand_in.to_string_lossy(), group.iter().map(|it| it.to_string_lossy()));
        // `concat!` expands its arguments in order.
        items.extend(quote! {
            const _: &str = ::core::concat!(
                ::core::include_str!(#stand_in),
                #runtime::__private::link_paths!(#stand_in, #(#group),*)
            );
        });
    }
    Ok(items)
}

/// Replaces the first path, which rustc has read, with links to the others.
pub fn link(paths: &Punctuated<LitStr, Token![,]>) -> TokenStream {
    let paths: Vec<PathBuf> = paths.iter().map(|path| path.value().into()).collect();
    if let [stand_in, targets @ ..] = &paths[..]
        && build_folder().is_some_and(|(home, _)| stand_in.parent() == Some(&home))
        && replace(stand_in, targets).is_err()
    {
        // Windows may allow no links. A missing path always rebuilds the crate, which is safe, but
        // too costly where every import was found and only a new package could take its place.
        _ = fs::remove_dir_all(stand_in);
        if targets.iter().all(|target| target.ends_with("__init__.py")) {
            _ = fs::File::create(stand_in).and_then(|it| it.set_modified(SystemTime::UNIX_EPOCH));
        }
    }
    quote!("")
}

fn replace(stand_in: &Path, targets: &[PathBuf]) -> io::Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::{symlink as link_file, symlink as link_folder};
    #[cfg(windows)]
    use std::os::windows::fs::{symlink_dir as link_folder, symlink_file as link_file};

    fs::remove_file(stand_in)?;
    if let [folder] = targets
        && folder.is_dir()
    {
        return link_folder(folder, stand_in);
    }
    fs::create_dir(stand_in)?;
    for (at, target) in targets.iter().enumerate() {
        link_file(target, stand_in.join(at.to_string()))?;
    }
    // The folder itself must not count as changed since the build began.
    let mut options = fs::File::options();
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(options.write(true), BACKUP_SEMANTICS);
    options.read(true).open(stand_in)?.set_modified(SystemTime::UNIX_EPOCH)
}

/// The flag with which Windows opens a folder.
#[cfg(windows)]
const BACKUP_SEMANTICS: u32 = 0x0200_0000;

/// Where the links go, and what tells this compilation from the others that share that folder.
/// `None` if nothing will read the list of dependencies, as in an editor.
fn build_folder() -> Option<(PathBuf, String)> {
    let emitted = rustc::values("--emit").find(|it| it.contains("dep-info"))?;
    let is_name = |it: &&str| it.starts_with("metadata=") || it.starts_with("extra-filename=");
    let unit = rustc::values("-C").filter(is_name).chain([emitted]).collect();
    Some((rustc::output_folder()?.join("chalco-links"), unit))
}
