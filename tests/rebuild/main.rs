//! Cargo rebuilds a crate when a file that an import missed is created, and otherwise leaves it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const MAIN: &str = r#"
use chalco::prelude::*;

#[gpu_kernel(file = "python/m.py")]
fn k(out: &mut [i64]);

fn main() -> chalco::Result<()> {
    let device = Device::cpu();
    let mut out = device.zeros(1)?;
    k(device.threads(1), &mut out)?;
    print!("{}", out.to_vec()?[0]);
    Ok(())
}
"#;

const MODULE: &str = "
import settings
try:
    from .local import N
except ImportError:
    N = 1
try:
    import overrides
except ImportError:
    pass

def k(out):
    out[0] = N + settings.M
";

/// The chalco that this test was built with, which saves building another.
fn library(dependencies: &Path) -> PathBuf {
    let files = fs::read_dir(dependencies).unwrap().map(|entry| entry.unwrap().path());
    let is_chalco = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libchalco-") && name.ends_with(".rlib")
    };
    files.filter(is_chalco).max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

/// Builds the crate. Gives whether it was fresh, and what it prints.
fn build(root: &Path) -> (bool, String) {
    let dependencies = env::current_exe().unwrap().parent().unwrap().to_owned();
    let output = Command::new(env!("CARGO"))
        .args(["rustc", "--verbose", "--offline", "--color=never", "--target-dir=target", "--"])
        .arg(format!("--extern=chalco={}", library(&dependencies).display()))
        .arg(format!("-Ldependency={}", dependencies.display()))
        .current_dir(root)
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    let printed = Command::new(root.join("target/debug/app")).output().unwrap().stdout;
    (log.contains("Fresh app"), String::from_utf8(printed).unwrap())
}

#[test]
fn a_new_file_rebuilds_the_crate_if_an_import_would_find_it() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rebuild");
    _ = fs::remove_dir_all(&root);
    let write = |path: &str, text: &str| {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    };
    write("Cargo.toml", "package = { name = 'app', edition = '2024' }\n[workspace]\n");
    write("src/main.rs", MAIN);
    write("python/__init__.py", "");
    write("python/m.py", MODULE);
    write("settings.py", "M = 10");
    assert_eq!(build(&root), (false, "11".into()));
    assert_eq!(build(&root), (true, "11".into()));

    for (path, text, expected) in [
        ("python/local.py", "N = 2", "12"),
        ("overrides.py", "import settings\nsettings.M += 10", "22"),
        ("settings/__init__.py", "M = 30", "42"),
    ] {
        write(path, text);
        assert_eq!(build(&root), (false, expected.into()), "{path}");
        assert_eq!(build(&root), (true, expected.into()), "{path}");
    }
}
