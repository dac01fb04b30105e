//! Continues a text with GPT-2, on the GPU if there is one:
//!
//! ```sh
//! hf download openai-community/gpt2 config.json model.safetensors tokenizer.json --local-dir gpt2
//! cargo run --release --features gpu,gpt2 --example gpt2 -- gpt2 "The lighthouse keeper"
//! ```

mod generate;
mod model;
#[path = "../common/output.rs"]
mod output;
mod weights;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use chalco::prelude::*;
use chalco_kernels::MAX_K;
use clap::Parser;
use clap::builder::RangedU64ValueParser;
use npyz::{WriteOptions, WriterBuilder};
use tokenizers::{DecodeOptions, DecodeStream, EncodeOptions, Tokenizer};

use self::generate::{Sampling, generate};
use self::output::{Output, say};
use self::weights::Weights;

/// Continues a text with GPT-2, on the GPU if there is one.
#[derive(Parser)]
struct Options {
    /// The folder with the model's config.json, model.safetensors and tokenizer.json
    folder: PathBuf,
    /// The text to continue
    #[arg(default_value = "")]
    prompt: String,
    /// The most tokens to add
    #[arg(short = 'n', long, default_value_t = 50, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    tokens: usize,
    /// Draw each token from so many of the likeliest. 1 always takes the likeliest
    #[arg(short = 'k', long, default_value_t = 40, value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_K as u64))]
    top_k: usize,
    /// The seed of the draws
    #[arg(short, long, default_value_t = 0)]
    seed: u64,
    /// A .npy file for the logits from which each token was drawn
    #[arg(short, long)]
    logits: Option<PathBuf>,
}

/// Its message already includes its causes.
fn explained(error: tokenizers::Error) -> anyhow::Error {
    anyhow!("{error}")
}

fn read_tokenizer(path: &Path) -> Result<Tokenizer> {
    tokenizers::from_bytes(fs::read(path)?).map_err(explained)
}

fn run(options: &Options) -> Result<()> {
    let output = options.logits.as_ref().map(|path| Output::new(path, "npy", &[])).transpose()?;
    let path = options.folder.join("tokenizer.json");
    let tokenizer =
        read_tokenizer(&path).with_context(|| format!("can't read {}", path.display()))?;
    let encoded = tokenizer.encode(options.prompt.as_str(), &EncodeOptions::default()).wait();
    let prompt = encoded.map_err(explained)?[0].ids().to_vec();
    let device = Device::best()?;
    let weights = Weights::read(&device, &options.folder)?;

    // The logits may take the standard output. With them the text waits for `say`, which knows.
    let is_live = output.is_none();
    let mut decoder = DecodeStream::new(tokenizer, prompt.clone(), DecodeOptions::default());
    let (mut text, mut kept, mut count) = (options.prompt.clone(), Vec::new(), 0);
    let sampling = Sampling { most: options.tokens, top_k: options.top_k, seed: options.seed };
    let start = Instant::now();
    generate(&weights, &prompt, &sampling, |token, logits| {
        count += 1;
        text.extend(decoder.step(&[token]).map_err(explained)?);
        if is_live {
            io::stdout().write_all(std::mem::take(&mut text).as_bytes())?;
            io::stdout().flush()?;
        } else {
            kept.extend(logits.to_vec()?);
        }
        Ok(())
    })?;
    say(&text);
    eprintln!("{count} tokens after {} in {:.2?}, on {device}", prompt.len(), start.elapsed());

    let Some(output) = output else { return Ok(()) };
    let draft = output.draft(|file| {
        let shape = [count, weights.config.vocab_size as u64];
        let mut npy = WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd()?;
        npy.extend(kept)?;
        Ok(npy.finish()?)
    });
    draft?.commit()
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
