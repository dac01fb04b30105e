//! Draws one token after another.

use anyhow::{Result, ensure};
use chalco::prelude::*;
use chalco_kernels::{Top, softmax, top_k};
use fastrand::Rng;

use crate::model::Reader;
use crate::weights::{Config, Weights};

pub struct Sampling {
    /// The most tokens to draw.
    pub most: usize,
    /// Each is drawn from so many of the likeliest.
    pub top_k: usize,
    pub seed: u64,
}

/// Calls `take` with each new token and the logits that it was drawn from, up to one that ends a text.
pub fn generate(
    weights: &Weights,
    prompt: &[u32],
    sampling: &Sampling,
    mut take: impl FnMut(u32, &DeviceBuffer<f32, 2>) -> Result<()>,
) -> Result<()> {
    let Config { vocab_size, n_positions, eos_token_id, .. } = weights.config;
    // In training, each text followed the end of another.
    let mut unread = if prompt.is_empty() { vec![eos_token_id] } else { prompt.to_vec() };
    let (given, most) = (unread.len(), sampling.most);
    ensure!(
        given.saturating_add(most) <= n_positions,
        "the prompt has {given} tokens and {most} more are wanted, but the model has room for {n_positions}"
    );
    for &token in &unread {
        ensure!(
            (token as usize) < vocab_size,
            "the model lacks token {token}: it has {vocab_size}"
        );
    }

    let (resources, mut rng) = (StandardGpuResources::new(), Rng::with_seed(sampling.seed));
    let mut reader = Reader::new(weights, &resources, given + most)?;
    for _ in 0..most {
        let logits = reader.read(&unread)?;
        let token = draw(&resources, &logits, sampling.top_k.min(vocab_size), &mut rng)?;
        take(token, &logits)?;
        if token == eos_token_id {
            break;
        }
        unread = vec![token];
    }
    Ok(())
}

fn draw(
    resources: &dyn GpuResources,
    logits: &DeviceBuffer<f32, 2>,
    k: usize,
    rng: &mut Rng,
) -> Result<u32> {
    let device = logits.device();
    let (mut best, mut tokens) = (device.zeros([1, k])?, device.zeros([1, k])?);
    let mut chances = device.zeros([1, k])?;
    top_k(resources, Top::Largest, logits, &mut best, &mut tokens)?;
    softmax(resources, &best, &mut chances)?;
    let (chances, mut left) = (chances.to_vec()?, rng.f32());
    ensure!(!chances[0].is_nan(), "the logits aren't finite: the weights may be damaged");
    let drawn = chances.iter().position(|chance| {
        left -= chance;
        left < 0.0
    });
    Ok(tokens.get([0, drawn.unwrap_or(0)])? as u32)
}
