//! Chores of this workspace, run with `cargo xtask`.

mod bundle;
mod cargo;

use std::env;
use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo xtask bundle [PART...]

Packs these parts, or all of them, into bundle/ for a GPU host without Rust. Start bundle/run there.
The bundle is compressed if it needs that to stay under 50 MiB.

  tests       the tests, with feature `gpu`
  cust        the same with feature `cust`, which needs a CUDA toolkit or CUDA_LIBRARY_PATH
  profiling   the tests of feature `nvtx`, which needs clang or LIBCLANG_PATH
  mpi         the tests of feature `mpi`, which needs that too, and the GPU host's kind of MPI
  candle      the tests and the example of feature `candle`, which need nvcc and CUDA's libraries
  python      the example extension of feature `pyo3`, and its tests
  examples    the examples that draw, and the search
  gpt2        that example, as examples/gpt2. Bring its model, and start it yourself
  doctor      the `chalco` command
  benchmarks  the kernels' benchmarks, and the check of DLPack against PyTorch
  library     the benchmark of chalco-kernels
  host        the benchmarks of launches, memory, graphs, gradients and the CPU device, as a release build";

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    if arguments.iter().any(|argument| argument == "-h" || argument == "--help") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let parts = match arguments.split_first() {
        Some((task, names)) if task == "bundle" => names.iter().map(|name| name.parse()).collect(),
        _ => Err("the only task is `bundle`".to_owned()),
    };
    match parts.map(bundle::pack) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        Err(mistake) => {
            eprintln!("error: {mistake}\n\n{USAGE}");
            ExitCode::from(2)
        }
    }
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}
