//! Checks and times the routines of chalco-kernels: `library [JOB...]`.
//!
//! It prints each job's name and microseconds, which library.py sets beside those of the peers.

mod arrays;
mod bench;
mod matmul;
mod primitives;
mod search;
mod transformer;

use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::bench::Bench;

/// A name, and what checks a routine's result and gives its time in microseconds.
type Job = (&'static str, fn(&Bench) -> Result<f64>);

const JOBS: &[&[Job]] =
    &[primitives::JOBS, arrays::JOBS, search::JOBS, matmul::JOBS, transformer::JOBS];

fn main() -> Result<ExitCode> {
    let (jobs, picked) = (JOBS.concat(), Vec::from_iter(std::env::args().skip(1)));
    let known: Vec<_> = jobs.iter().map(|job| job.0).collect();
    for name in &picked {
        ensure!(known.contains(&&**name), "{name} is none of: {}", known.join(", "));
    }
    let (bench, mut status) = (Bench::new()?, ExitCode::SUCCESS);
    eprintln!("{}", bench.device);
    for (name, job) in jobs {
        if picked.is_empty() || picked.iter().any(|it| it == name) {
            match job(&bench) {
                Ok(microseconds) => println!("{name} {microseconds:.1}"),
                Err(error) => {
                    eprintln!("{name} FAILED: {error:#}");
                    status = ExitCode::FAILURE;
                }
            }
        }
    }
    Ok(status)
}
