//! Runs the command as a user would.

mod conduct;
mod first_contact;
mod inference;
mod manual;
mod modules;
mod reports;
mod triton;

use std::path::Path;
use std::process::Command;

/// What a run printed, and its exit code.
#[derive(Debug)]
struct Run {
    code: i32,
    out: String,
    err: String,
}

/// The command, with none of the settings that would change its output.
fn command(folder: impl AsRef<Path>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chalco"));
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CHALCO_DEVICE", "CHALCO_TEST_MIRROR"] {
        command.env_remove(name);
    }
    command
}

fn finish(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap(), out, err }
}

/// Runs the command beside the tests' kernels.
fn chalco(arguments: &[&str]) -> Run {
    finish(command("tests/kernels").args(arguments))
}

/// Runs the command in a new folder that has this one file.
fn with_file(name: &str, content: &str, arguments: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    finish(command(&folder).args(arguments).arg(name))
}
