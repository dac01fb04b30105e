//! The calls that reach an NVTX tool: `recorder.c`, built on NVIDIA's headers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use chalco::Result;

use super::{output, solve};
use crate::{child, devices};

/// The headers in NVIDIA's crate or, on a host without cargo, those of the CUDA toolkit.
fn headers() -> PathBuf {
    let Some(cargo) = env::var_os("CARGO") else { return "/usr/local/cuda/include".into() };
    let arguments = "metadata --format-version 1 --features nvtx --filter-platform host-tuple";
    let (metadata, _) = output(Command::new(cargo).args(arguments.split(' ')));
    let is_manifest = |text: &&str| text.contains("nvtx-sys") && text.ends_with("Cargo.toml");
    Path::new(metadata.split('"').find(is_manifest).unwrap()).with_file_name("c/include")
}

const CALLS: &str = "\
this thread is 'driver'
a stream is 'steps'
global: category 'setup'
global: push 'whole' in setup
global: register 'prepare'
global: push &'prepare'
chalco: create
chalco: register 'upload'
chalco: category 'memory'
chalco: push &'upload' in memory #ff1f77b4 u64 256
chalco: pop
global: pop
solver: create
solver: register 'step'
solver: push &'step' #ff2ca02c i64 -1
chalco: register 'double'
chalco: category 'kernel'
chalco: push &'double' in kernel #ff2ca02c
chalco: pop
solver: pop
solver: push &'step' #ff2ca02c i64 0
chalco: push &'double' in kernel #ff2ca02c
chalco: pop
solver: pop
solver: register 'check'
solver: category 'setup'
solver: push &'check' in setup #ff010203 u64 64
solver: pop
chalco: register 'copy'
chalco: push &'copy' in memory #ff1f77b4 u64 256
chalco: pop
chalco: register 'fill'
chalco: push &'fill' in memory #ff1f77b4 u64 8
chalco: pop
chalco: register 'download'
chalco: push &'download' in memory #ff1f77b4 u64 256
chalco: pop
global: pop
solver: start 'request 7'
solver: register 'pause'
solver: start &'pause'
solver: end 'request 7' on another thread
solver: end 'pause' on another thread
global: register 'step'
global: mark &'step' f32 0.5
solver: mark '\"é\\ \t' f64 inf
";

#[test]
fn a_tool_hears_of_each_annotation() -> Result<()> {
    let device = devices().pop().unwrap();
    let Some(mut child) = child(&[], "profiling::emitted::a_tool_hears_of_each_annotation") else {
        return solve(&device);
    };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("recorder.c"), include_str!("recorder.c")).unwrap();
    let arguments = "-Wall -Werror -shared -fPIC recorder.c -o recorder.so -isystem";
    output(Command::new("cc").args(arguments.split(' ')).arg(headers()).current_dir(&folder));

    let (_, calls) = output(child.env("NVTX_INJECTION64_PATH", folder.path().join("recorder.so")));
    // A CPU stream has no handle to name.
    let expected = CALLS.lines().filter(|call| device.is_gpu() || !call.starts_with("a stream"));
    assert!(calls.lines().eq(expected), "{calls}");
    Ok(())
}
