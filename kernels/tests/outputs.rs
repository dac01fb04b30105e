//! What the examples write their results with. Root may write anything, so no test needs the system to refuse.
#![cfg(unix)]

#[path = "../examples/common/output.rs"]
mod output;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

use anyhow::{Result, bail};
use tempfile::TempDir;

use self::output::{Output, say};

/// A folder with one file, which holds "old".
fn old_file() -> Result<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("old.txt");
    fs::write(&path, "old")?;
    Ok((folder, path))
}

fn write_new(path: &Path, others: &[&Path]) -> Result<()> {
    Output::new(path, "txt", others)?.draft(|file| Ok(file.write_all(b"new")?))?.commit()
}

#[track_caller]
fn assert_refused(outcome: Result<()>, reason: &str) {
    let message = format!("{:#}", outcome.expect_err("it should be refused"));
    assert!(message.starts_with("can't write") && message.contains(reason), "{message}");
}

#[test]
fn a_read_only_file_stays() -> Result<()> {
    let (_folder, path) = old_file()?;
    let (checked, link) = (Output::new(&path, "txt", &[])?, path.with_file_name("link.txt"));
    fs::set_permissions(&path, Permissions::from_mode(0o444))?;
    symlink(&path, &link)?;
    assert_refused(write_new(&path, &[]), "it is read-only");
    assert_refused(write_new(&link, &[]), "it is read-only");
    assert_refused(checked.draft(|_| Ok(())).map(drop), "it is read-only");
    assert_eq!(fs::read(&path)?, b"old");
    Ok(())
}

#[test]
fn a_file_keeps_its_mode_and_owner_and_a_new_one_gets_the_usual() -> Result<()> {
    let (_folder, path) = old_file()?;
    let access = |path: &Path| path.metadata().map(|it| (it.mode(), it.uid(), it.gid()));
    let new = path.with_file_name("new.txt");
    write_new(&new, &[])?;
    assert_eq!(access(&new)?, access(&path)?);
    // Only root can give a file away.
    _ = chown(&path, Some(1234), Some(5678));
    for mode in [0o600, 0o640, 0o777] {
        fs::set_permissions(&path, Permissions::from_mode(mode))?;
        let before = access(&path)?;
        write_new(&path, &[])?;
        assert_eq!((access(&path)?, fs::read(&path)?), (before, b"new".to_vec()));
    }
    Ok(())
}

#[test]
fn an_input_is_refused_under_any_name() -> Result<()> {
    let (folder, path) = old_file()?;
    let at = |name: &str| folder.path().join(name);
    fs::hard_link(&path, at("hard.txt"))?;
    symlink("old.txt", at("soft.txt"))?;
    symlink(".", at("here"))?;
    for name in ["old.txt", "hard.txt", "soft.txt", "here/old.txt"] {
        assert_refused(write_new(&at(name), &[&path]), "would be overwritten");
        assert_refused(write_new(&path, &[&at(name)]), "would be overwritten");
    }
    // Another output, which isn't there yet.
    symlink("later.txt", at("early.txt"))?;
    assert_refused(write_new(&at("early.txt"), &[&at("later.txt")]), "would be overwritten");
    assert_eq!(fs::read(&path)?, b"old");
    Ok(())
}

#[test]
fn links_lose_nothing() -> Result<()> {
    let (folder, path) = old_file()?;
    let at = |name: &str| folder.path().join(name);
    fs::hard_link(&path, at("backup"))?;
    for (link, target) in [("soft.txt", "old.txt"), ("dangling.txt", "missing")] {
        symlink(target, at(link))?;
        write_new(&at(link), &[])?;
        assert!(at(link).is_symlink() && fs::read(at(target))? == b"new");
    }
    assert_eq!(fs::read(at("backup"))?, b"old");
    symlink("circle.txt", at("circle.txt"))?;
    assert_refused(write_new(&at("circle.txt"), &[]), "symbolic links");
    Ok(())
}

#[test]
fn a_failure_half_way_loses_nothing() -> Result<()> {
    let (folder, path) = old_file()?;
    let output = Output::new(&path, "txt", &[])?;
    let failed = output.draft(|file| {
        file.write_all(&[0; 100_000])?;
        bail!("the disk is full")
    });
    assert_refused(failed.map(drop), "the disk is full");
    drop(output.draft(|file| Ok(file.write_all(b"new")?))?);
    assert_eq!((fs::read(&path)?, fs::read_dir(folder.path())?.count()), (b"old".to_vec(), 1));
    Ok(())
}

#[test]
fn a_pipe_is_written_and_not_replaced() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status()?.success());
    let reader = thread::spawn({
        let pipe = pipe.clone();
        move || fs::read(pipe)
    });
    write_new(&pipe, &[])?;
    assert_eq!(reader.join().unwrap()?, b"new");
    assert!(pipe.metadata()?.file_type().is_fifo());
    Ok(())
}

/// Starts itself again, with a pipe and with a file that it appends to as its standard output.
#[test]
fn the_standard_output_gets_the_result_and_no_message() -> Result<()> {
    const IS_CHILD: &str = "CHALCO_TEST_CHILD";
    if env::var_os(IS_CHILD).is_some() {
        write_new(Path::new("/dev/fd/1"), &[])?;
        say("done");
        std::process::exit(0);
    }
    let mut child = Command::new(env::current_exe()?);
    child
        .args(["--exact", "the_standard_output_gets_the_result_and_no_message"])
        .env(IS_CHILD, "1");
    let piped = child.output()?;
    assert!(piped.stdout.ends_with(b"new") && piped.stderr == b"done\n", "{piped:?}");

    let (_folder, path) = old_file()?;
    child.stdout(File::options().append(true).open(&path)?).output()?;
    let log = fs::read_to_string(&path)?;
    assert!(log.starts_with("old") && log.ends_with("new"), "{log}");
    Ok(())
}
