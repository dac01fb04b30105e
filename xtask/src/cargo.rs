//! Builds with cargo, and lists what it made.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// A program or shared library.
pub struct Artifact {
    /// Its target's name.
    pub name: String,
    pub is_test: bool,
    pub path: PathBuf,
}

pub fn build(arguments: &str) -> Result<Vec<Artifact>> {
    let capability = env::var("CUDA_COMPUTE_CAP").unwrap_or_else(|_| gpu().replace("sm_", ""));
    let output = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["build", "--message-format=json-render-diagnostics"])
        .args(arguments.split_whitespace())
        // For candle's kernels, which would otherwise be for this machine's GPU.
        .env("CUDA_COMPUTE_CAP", capability)
        .env("PYO3_BUILD_EXTENSION_MODULE", "1")
        .current_dir(crate::workspace())
        .stderr(Stdio::inherit())
        .output()
        .context("can't start cargo")?;
    ensure!(output.status.success(), "`cargo build {arguments}` failed");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let messages: Vec<Value> = messages.collect::<Result<_, _>>()?;
    Ok(messages.iter().filter_map(artifact).collect())
}

/// The GPU that nvcc builds for.
pub fn gpu() -> String {
    env::var("CHALCO_BENCH_ARCH").unwrap_or_else(|_| "sm_90".into())
}

fn artifact(message: &Value) -> Option<Artifact> {
    let files = message["filenames"].as_array()?;
    let library = || files.iter().filter_map(Value::as_str).find(|file| file.ends_with(".so"));
    Some(Artifact {
        name: message["target"]["name"].as_str()?.into(),
        is_test: message["profile"]["test"].as_bool()?,
        path: message["executable"].as_str().or_else(library)?.into(),
    })
}
