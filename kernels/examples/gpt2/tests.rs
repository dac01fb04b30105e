//! The example's model on small random weights, against a forward pass in `f64`.
//!
//! These are a target of their own, so that they need no tokenizer.

mod generate;
mod model;
mod weights;

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use chalco::prelude::*;
use fastrand::Rng;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tempfile::TempDir;

use self::generate::{Sampling, generate};
use self::weights::Weights;

const TOKENS: usize = 37;
const POSITIONS: usize = 24;
const WIDTH: usize = 128;
const HEAD: usize = 64;
const INNER: usize = 40;
const LAYERS: usize = 2;

struct Tiny {
    config: Value,
    tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
    dtype: Dtype,
    prefix: &'static str,
}

impl Tiny {
    fn new() -> Tiny {
        let config = json!({
            "model_type": "gpt2", "vocab_size": TOKENS, "n_positions": POSITIONS, "n_embd": WIDTH,
            "n_head": WIDTH / HEAD, "n_layer": LAYERS, "n_inner": INNER, "layer_norm_epsilon": 1e-5,
            "eos_token_id": TOKENS - 1,
        });
        let (mut tensors, mut rng) = (BTreeMap::new(), Rng::with_seed(1));
        let mut add = |name: String, shape: &[usize]| {
            let size = if shape.len() == 2 { 0.3 } else { 1.5 };
            let numbers = (0..shape.iter().product()).map(|_| size * (2.0 * rng.f32() - 1.0));
            tensors.insert(name, (shape.to_vec(), numbers.collect()));
        };
        add("wte.weight".into(), &[TOKENS, WIDTH]);
        add("wpe.weight".into(), &[POSITIONS, WIDTH]);
        let parts: [(_, &[_]); 6] = [
            ("ln_1", &[WIDTH]),
            ("attn.c_attn", &[WIDTH, 3 * WIDTH]),
            ("attn.c_proj", &[WIDTH, WIDTH]),
            ("ln_2", &[WIDTH]),
            ("mlp.c_fc", &[WIDTH, INNER]),
            ("mlp.c_proj", &[INNER, WIDTH]),
        ];
        let layers = (0..LAYERS).flat_map(|at| parts.map(|it| (format!("h.{at}.{}", it.0), it.1)));
        for (name, shape) in layers.chain([("ln_f".into(), &[WIDTH][..])]) {
            add(format!("{name}.weight"), shape);
            add(format!("{name}.bias"), &shape[shape.len() - 1..]);
        }
        Tiny { config, tensors, dtype: Dtype::F32, prefix: "" }
    }

    fn write(&self) -> Result<TempDir> {
        let folder = TempDir::new()?;
        fs::write(folder.path().join("config.json"), self.config.to_string())?;
        let tensors = self.tensors.iter().map(|(name, (shape, numbers))| {
            let view =
                TensorView::new(self.dtype, shape.clone(), chalco::bytemuck::cast_slice(numbers));
            (format!("{}{name}", self.prefix), view.unwrap())
        });
        fs::write(folder.path().join("model.safetensors"), safetensors::serialize(tensors, None)?)?;
        Ok(folder)
    }

    fn load(&self, device: &Device) -> Result<Weights> {
        Weights::read(device, self.write()?.path())
    }

    fn numbers(&self, name: &str) -> Vec<f64> {
        self.tensors[name].1.iter().map(|&number| number.into()).collect()
    }

    fn linear(&self, name: &str, x: &[f64]) -> Vec<f64> {
        let mut sums = self.numbers(&format!("{name}.bias"));
        for (x, row) in x.iter().zip(self.tensors[&format!("{name}.weight")].1.chunks(sums.len())) {
            sums.iter_mut().zip(row).for_each(|(sum, &weight)| *sum += x * f64::from(weight));
        }
        sums
    }

    fn norm(&self, name: &str, x: &[f64]) -> Vec<f64> {
        let [weight, bias] = ["weight", "bias"].map(|part| self.numbers(&format!("{name}.{part}")));
        let mean = x.iter().sum::<f64>() / WIDTH as f64;
        let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / WIDTH as f64;
        (0..WIDTH).map(|i| (x[i] - mean) / (variance + 1e-5).sqrt() * weight[i] + bias[i]).collect()
    }

    /// The logits after each token.
    fn logits(&self, ids: &[u32]) -> Vec<Vec<f64>> {
        let (tokens, positions) = (self.numbers("wte.weight"), self.numbers("wpe.weight"));
        let mut seen = vec![Vec::new(); LAYERS];
        let next = |(&id, position): (&u32, &[f64])| {
            let mut x = plus(&tokens[id as usize * WIDTH..][..WIDTH], position);
            for (at, seen) in seen.iter_mut().enumerate() {
                let linear = |name, x: &[f64]| self.linear(&format!("h.{at}.{name}"), x);
                seen.push(linear("attn.c_attn", &self.norm(&format!("h.{at}.ln_1"), &x)));
                x = plus(&x, &linear("attn.c_proj", &attend(seen)));
                let inner = linear("mlp.c_fc", &self.norm(&format!("h.{at}.ln_2"), &x));
                x = plus(&x, &linear("mlp.c_proj", &Vec::from_iter(inner.into_iter().map(gelu))));
            }
            let x = self.norm("ln_f", &x);
            tokens.chunks(WIDTH).map(|token| dot(token, &x)).collect()
        };
        ids.iter().zip(positions.chunks(WIDTH)).map(next).collect()
    }
}

fn plus(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn gelu(x: f64) -> f64 {
    x / (1.0 + (-(8.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3))).exp())
}

/// What the last token gathers. Each has its query, key and value side by side.
fn attend(seen: &[Vec<f64>]) -> Vec<f64> {
    let head = |first: usize| {
        let query = &seen[seen.len() - 1][first..][..HEAD];
        let weight = |token: &Vec<f64>| (dot(query, &token[WIDTH + first..]) / 8.0).exp();
        let weights = Vec::from_iter(seen.iter().map(weight));
        (first..first + HEAD).map(move |at| {
            let values = Vec::from_iter(seen.iter().map(|token| token[2 * WIDTH + at]));
            dot(&weights, &values) / weights.iter().sum::<f64>()
        })
    };
    (0..WIDTH).step_by(HEAD).flat_map(head).collect()
}

fn devices() -> Vec<Device> {
    vec![
        Device::cpu(),
        #[cfg(feature = "gpu")]
        Device::cuda(0).expect("feature `gpu` is on, so these tests need a GPU"),
    ]
}

/// Each new token, and its logits.
fn continued(
    weights: &Weights,
    prompt: &[u32],
    most: usize,
    top_k: usize,
) -> Result<Vec<(u32, Vec<f32>)>> {
    let mut steps = Vec::new();
    generate(weights, prompt, &Sampling { most, top_k, seed: 1 }, |token, logits| {
        steps.push((token, logits.to_vec()?));
        Ok(())
    })?;
    Ok(steps)
}

fn rank(token: u32, logits: &[f32]) -> usize {
    logits.iter().filter(|&&other| other > logits[token as usize]).count()
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, reason: &str) {
    let message = format!("{:#}", outcome.err().expect("it should fail"));
    assert!(message.contains(reason), "{message}");
}

#[test]
fn the_logits_are_the_references_on_each_device() -> Result<()> {
    let tiny = Tiny::new();
    // The first takes `matmul` and fills the model. The second goes on to another page.
    for (given, most) in [(21, 3), (15, 3), (1, 2)] {
        let prompt = Vec::from_iter((0..given).map(|at| at * at % 31));
        let mut on_cpu = None;
        for device in devices() {
            let (tokens, found): (Vec<_>, Vec<_>) =
                continued(&tiny.load(&device)?, &prompt, most, 1)?.into_iter().unzip();
            assert_eq!(tokens.len(), most);
            assert!(tokens.iter().zip(&found).all(|(&token, logits)| rank(token, logits) == 0));
            let expected = tiny.logits(&[&prompt[..], &tokens].concat());
            let (found, expected) = (found.concat(), expected[prompt.len() - 1..].concat());
            let on_cpu = on_cpu.get_or_insert(found.clone());
            for ((&found, expected), on_cpu) in found.iter().zip(expected).zip(on_cpu) {
                assert!(
                    (f64::from(found) - expected).abs() < 0.02,
                    "{device}: {found} is not {expected}"
                );
                assert!(
                    (found - *on_cpu).abs() < 0.02,
                    "{device}: {found} is not the CPU's {on_cpu}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn draws_are_among_the_likeliest_and_stop_at_the_end_of_a_text() -> Result<()> {
    let (mut tiny, device) = (Tiny { prefix: "transformer.", ..Tiny::new() }, Device::cpu());
    let steps = continued(&tiny.load(&device)?, &[5], 8, 3)?;
    assert_eq!(steps.iter().map(|(token, logits)| rank(*token, logits).min(1)).max(), Some(1));
    assert!(steps.iter().all(|(token, logits)| rank(*token, logits) < 3));

    tiny.config["eos_token_id"] = json!(steps[0].0);
    let weights = tiny.load(&device)?;
    assert_eq!(continued(&weights, &[5], 8, 3)?, steps[..1]);
    assert_eq!(continued(&weights, &[], 1, 100)?, continued(&weights, &[steps[0].0], 1, 100)?);
    Ok(())
}

#[test]
fn bad_prompts_are_refused() -> Result<()> {
    let weights = Tiny::new().load(&Device::cpu())?;
    let reason = "the prompt has 20 tokens and 5 more are wanted, but the model has room for 24";
    assert_fails(continued(&weights, &[0; 20], 5, 1), reason);
    assert_fails(continued(&weights, &[0], usize::MAX, 1), "has room for 24");
    assert_fails(continued(&weights, &[1, 37], 1, 1), "the model lacks token 37");
    Ok(())
}

#[test]
fn bad_files_are_refused() -> Result<()> {
    let device = Device::cpu();
    for (name, value, reason) in [
        ("model_type", json!("llama"), r#"model_type is "llama", but only "gpt2""#),
        ("activation_function", json!("relu"), r#"only "gelu_new" is supported"#),
        ("n_head", json!(4), "a head must have 64, 128 or 256 elements"),
        ("n_embd", json!("wide"), "config.json: invalid type"),
        ("n_layer", json!(3), "`h.2.ln_1.weight` not found"),
        ("vocab_size", json!(1u64 << 60), "wte.weight has shape [37, 128], but config.json calls"),
    ] {
        let mut tiny = Tiny::new();
        tiny.config[name] = value;
        assert_fails(tiny.load(&device), reason);
    }
    assert_fails(Tiny { dtype: Dtype::I32, ..Tiny::new() }.load(&device), "is I32, but only F32");

    let mut tiny = Tiny::new();
    tiny.tensors.get_mut("ln_f.bias").unwrap().1[0] = f32::NAN;
    assert_fails(continued(&tiny.load(&device)?, &[1], 1, 1), "the logits aren't finite");

    let folder = tiny.write()?;
    let path = folder.path().join("model.safetensors");
    let bytes = fs::read(&path)?;
    for damaged in [&bytes[..bytes.len() - 1], &bytes[..20], b"version https://git-lfs", b""] {
        fs::write(&path, damaged)?;
        assert_fails(Weights::read(&device, folder.path()), "model.safetensors: ");
    }
    assert_fails(Weights::read(&device, &folder.path().join("absent")), "config.json: ");
    Ok(())
}
