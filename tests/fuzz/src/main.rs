//! Checks many random kernels, or shows one.

use std::process::ExitCode;
use std::time::Instant;

use chalco_fuzz::{Target, campaign, generate};

const USAGE: &str = "\
usage: chalco-fuzz check FIRST_SEED SECONDS   compare the versions in the interpreter
       chalco-fuzz gpu FIRST_SEED SECONDS     and on the GPU too (needs feature `gpu`)
       chalco-fuzz python|ir|ptx SEED         show one kernel";

fn main() -> ExitCode {
    run(&std::env::args().skip(1).collect::<Vec<_>>()).map_or_else(
        |problem| {
            eprintln!("{problem}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(args: &[String]) -> Result<(), String> {
    let (command, numbers) = args.split_first().ok_or(USAGE)?;
    let numbers: Vec<u64> =
        numbers.iter().map(|arg| arg.parse().map_err(|_| USAGE)).collect::<Result<_, _>>()?;
    match (command.as_str(), &numbers[..]) {
        ("check", &[first, seconds]) => return check(first, seconds, Target::Interpreter),
        #[cfg(feature = "gpu")]
        ("gpu", &[first, seconds]) => return check(first, seconds, Target::Gpu),
        ("python", &[seed]) => println!("{}", generate(seed)),
        ("ir", &[seed]) => println!("{}", generate(seed).build()?.print().ir),
        ("ptx", &[seed]) => println!("{}", generate(seed).build()?.print().ptx().join("\n")),
        _ => return Err(USAGE.into()),
    }
    Ok(())
}

fn check(first: u64, seconds: u64, target: Target) -> Result<(), String> {
    let start = Instant::now();
    let seeds = (first..u64::MAX).take_while(|_| start.elapsed().as_secs() < seconds);
    let (tally, failures) = campaign(seeds, target);
    failures.iter().for_each(|(seed, failure)| println!("seed {seed}: {failure}\n"));
    print!("{tally}");
    if failures.is_empty() { Ok(()) } else { Err(format!("{} kernels failed", failures.len())) }
}
