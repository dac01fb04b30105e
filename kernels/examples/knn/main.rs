//! Finds the nearest neighbours of the vectors in one file among those in another:
//!
//! ```sh
//! cargo run --release --features gpu --example knn -- base.fvecs queries.npy -k 10 -o ids.npy
//! ```
//!
//! Built with feature `mpi` and started by `mpirun`, each rank searches a part of the database.

#[path = "../common/output.rs"]
mod output;
mod ranks;
#[cfg(test)]
mod tests;
mod vectors;

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use chalco::StandardGpuResources;
use chalco::prelude::*;
use chalco_kernels::{KnnSearch, MAX_K, Metric};
use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use self::output::{Draft, Output, say};
use self::ranks::Ranks;
use self::vectors::Vectors;

/// How many numbers are read from a file, or kept as neighbours on the device, at once.
const PIECE: usize = if cfg!(test) { 1 << 8 } else { 1 << 24 };
/// About how many multiply-adds a GPU does between two steps of the progress bar.
const GPU_STEP: usize = 1 << 42;
const CPU_STEP: usize = 1 << 31;

/// Finds the exact nearest neighbours of each query, on the GPU if there is one.
///
/// A file is .fvecs, .bvecs, or .npy with a row of uint8, float16, float32 or float64 for each
/// vector. The search is in float32.
#[derive(Parser)]
struct Options {
    /// The vectors to search among
    base: PathBuf,
    /// The vectors to search for
    queries: PathBuf,
    /// How many neighbours to find
    #[arg(short, default_value_t = 10, value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_K as u64))]
    k: usize,
    /// The .npy file for the neighbours' row numbers, best first. -1 stands for none
    #[arg(short, long, default_value = "ids.npy")]
    output: PathBuf,
    /// A .npy file for their squared distances or inner products
    #[arg(short, long)]
    distances: Option<PathBuf>,
    /// What makes a neighbour near
    #[arg(short, long, default_value = "l2")]
    metric: Nearness,
}

#[derive(Clone, Copy, ValueEnum)]
enum Nearness {
    /// The least Euclidean distance
    L2,
    /// The greatest inner product
    Ip,
}

/// The distances and the ids, a row of `k` for each query.
fn search(
    (device, ranks): (&Device, &Ranks),
    (base, queries): (&Vectors, &Vectors),
    Options { k, metric, .. }: &Options,
) -> Result<(Vec<f32>, Vec<i64>)> {
    let metric = match metric {
        Nearness::L2 => Metric::L2,
        Nearness::Ip => Metric::InnerProduct,
    };
    let (resources, dimension) = (StandardGpuResources::new(), base.dimension);
    let shard = ranks.shard(base.len);
    let step = if device.is_gpu() { GPU_STEP } else { CPU_STEP };
    let progress = progress_bar(ranks, queries.len as u64 * shard.len() as u64);

    let mut found = (Vec::new(), Vec::new());
    for rows in pieces(0..queries.len, PIECE / dimension.max(*k)) {
        let count = rows.len();
        let batch = device.upload(&queries.read(rows)?)?.reshape([count, dimension])?;
        let mut search = KnnSearch::new(&resources, metric, &batch, *k)?;
        for rows in pieces(shard.clone(), PIECE.min(step / count) / dimension) {
            search.add_host(&base.read(rows.clone())?, dimension)?;
            progress.inc(count as u64 * rows.len() as u64);
        }
        let (mut distances, mut ids) = (device.zeros([count, *k])?, device.zeros([count, *k])?);
        ranks.finish(&search, &mut distances, &mut ids)?;
        found.0.extend(distances.to_vec()?);
        found.1.extend(ids.to_vec()?);
    }
    Ok(found)
}

fn pieces(all: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let (end, most) = (all.end, most.max(1));
    all.step_by(most).map(move |start| start..end.min(start + most))
}

/// It shows only on a terminal, and clears itself when it is dropped.
fn progress_bar(ranks: &Ranks, pairs: u64) -> ProgressBar {
    if !ranks.is_first() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("Searching {wide_bar} {percent:>3}%, {eta} left");
    ProgressBar::new(pairs).with_style(style.expect("the template is valid"))
}

fn draft_table<'a, T: AutoSerialize + Copy>(
    output: &'a Output,
    values: &[T],
    shape: [usize; 2],
) -> Result<Draft<'a>> {
    output.draft(|file| {
        let options = WriteOptions::new().default_dtype().shape(&shape.map(|n| n as u64));
        let mut table = options.writer(file).begin_nd()?;
        table.extend(values.iter().copied())?;
        Ok(table.finish()?)
    })
}

/// Gives the summary, on the rank that writes the files.
fn run(device: &Device, ranks: &Ranks, options: &Options) -> Result<Option<String>> {
    let start = Instant::now();
    let (base, queries) = (Vectors::open(&options.base)?, Vectors::open(&options.queries)?);
    ensure!(
        base.dimension == queries.dimension,
        "the vectors of {} have dimension {}, but those of {} have {}",
        base.path.display(),
        base.dimension,
        queries.path.display(),
        queries.dimension
    );
    if !ranks.is_first() {
        return search((device, ranks), (&base, &queries), options).map(|_| None);
    }
    let ids_file = Output::new(&options.output, "npy", &[&base.path, &queries.path])?;
    let taken = [&*base.path, &queries.path, &ids_file.path];
    let distances_file = options.distances.as_ref().map(|path| Output::new(path, "npy", &taken));
    let distances_file = distances_file.transpose()?;
    if base.len < options.k {
        eprintln!("warning: there are only {} vectors, so the other ids are -1", base.len);
    }

    let (distances, ids) = search((device, ranks), (&base, &queries), options)?;
    let shape = [queries.len, options.k];
    // Neither file is replaced until both are whole.
    let ids = draft_table(&ids_file, &ids, shape)?;
    let distances = distances_file.as_ref().map(|file| draft_table(file, &distances, shape));
    [ids].into_iter().chain(distances.transpose()?).try_for_each(Draft::commit)?;
    Ok(Some(format!(
        "Wrote {} x {} neighbours among {} vectors to {}, in {:.2} s\nDevice: {device}{}",
        queries.len,
        options.k,
        base.len,
        ids_file.path.display(),
        start.elapsed().as_secs_f64(),
        if ranks.count() > 1 { format!(" (rank 0 of {})", ranks.count()) } else { String::new() }
    )))
}

fn main() -> ExitCode {
    let options = Options::parse();
    let fail = |error: anyhow::Error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    };
    let ranks = match Ranks::join() {
        Ok(ranks) => ranks,
        Err(error) => return fail(error),
    };
    match ranks.device().and_then(|device| run(&device, &ranks, &options)) {
        Ok(summary) => {
            summary.iter().for_each(|text| say(text));
            ExitCode::SUCCESS
        }
        Err(error) => {
            let code = fail(error);
            ranks.abort_others();
            code
        }
    }
}
