//! The `chalco` command. `docs/cli.md` describes it.

mod arguments;
mod bind;
mod check;
mod declared;
mod doctor;
mod emit;
mod explain;
mod kernel;
mod options;
mod output;
mod rust_types;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use chalco_compiler::inspect;
use clap::Parser;

use crate::arguments::{Arguments, Command};
use crate::output::{Failure, Level, Result, Status, diagnostic};

/// What a shell reports for a program that wrote to a closed pipe.
const BROKEN_PIPE: u8 = 141;

fn run(command: &Command, out: &mut dyn Write) -> Result<Status> {
    let status = match command {
        Command::Check(arguments) => check::run(arguments, out),
        Command::Bind(arguments) => bind::run(arguments, out),
        Command::Emit(arguments) => emit::run(arguments, out),
        Command::Explain(arguments) => explain::run(arguments, out),
        Command::Doctor => doctor::run(out),
    }?;
    out.flush()?;
    Ok(status)
}

fn main() -> ExitCode {
    let Arguments { command, color } = Arguments::parse();
    output::choose_colour(color);
    let outcome = inspect::sharing_modules(|| run(&command, &mut anstream::stdout()));
    let (status, messages) = match outcome.unwrap_or_else(|errors| Err(errors.into())) {
        Ok(status) => (status, Vec::new()),
        Err(Failure::Stopped(status, messages)) => (status, messages),
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => {
            return BROKEN_PIPE.into();
        }
        Err(Failure::Output(error)) => {
            (Status::Misused, vec![format!("can't write the output: {error}")])
        }
    };
    let level = if status == Status::Undecided { Level::Undecided } else { Level::Error };
    messages.iter().for_each(|message| output::remark(&diagnostic(level, message)));
    status.into()
}
