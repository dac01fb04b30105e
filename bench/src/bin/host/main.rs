//! The benchmarks that time the host: launches, memory and the CPU device. README.md has the method.

#[cfg(feature = "gpu")]
mod bare;
mod cpu;
#[cfg(feature = "gpu")]
mod graph;
#[cfg(feature = "gpu")]
mod launch;
#[cfg(feature = "gpu")]
mod memory;

use std::time::Instant;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, whose times mean little");
    }
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.join(" ").as_str() {
        line if let Some(prefix) = line.strip_prefix("cpu") => cpu::report(prefix.trim()),
        #[cfg(feature = "gpu")]
        "graph" => graph::report(),
        #[cfg(feature = "gpu")]
        "launch" => launch::report_warm(),
        #[cfg(feature = "gpu")]
        "first-launch" => launch::report_first(),
        #[cfg(feature = "gpu")]
        "specialise" => launch::report_specialising(),
        #[cfg(feature = "gpu")]
        "memory" => memory::report(),
        _ => bail!(
            "usage: host cpu [KERNEL]|graph|launch|first-launch|specialise|memory (all but the first need feature `gpu`)"
        ),
    }
}

fn seconds<E>(job: impl FnOnce() -> Result<(), E>) -> Result<f64, E> {
    let start = Instant::now();
    job().map(|()| start.elapsed().as_secs_f64())
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
