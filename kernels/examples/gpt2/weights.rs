//! Reads a model's folder, as Hugging Face's libraries write it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chalco::prelude::*;
use chalco_kernels::transpose;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Config {
    pub vocab_size: usize,
    pub n_positions: usize,
    pub n_embd: usize,
    pub n_head: usize,
    n_layer: usize,
    n_inner: Option<usize>,
    pub layer_norm_epsilon: f32,
    pub eos_token_id: u32,
}

pub struct Weights {
    pub config: Config,
    /// A column for each token. They embed it, and give its logit.
    pub tokens: DeviceBuffer<f32, 2>,
    /// A row for each position.
    pub positions: DeviceBuffer<f32, 2>,
    pub layers: Vec<Layer>,
    pub last_norm: Affine<1>,
}

pub struct Layer {
    pub attention_norm: Affine<1>,
    /// Gives the queries, the keys and the values, side by side.
    pub attention_in: Affine<2>,
    pub attention_out: Affine<2>,
    pub mlp_norm: Affine<1>,
    pub mlp_in: Affine<2>,
    pub mlp_out: Affine<2>,
}

pub struct Affine<const N: usize> {
    pub weight: DeviceBuffer<f32, N>,
    pub bias: DeviceBuffer<f32>,
}

impl Config {
    fn read(path: &Path) -> Result<Config> {
        let settings: Value = serde_json::from_slice(&fs::read(path)?)?;
        for (name, usual) in [
            ("model_type", json!("gpt2")),
            ("activation_function", json!("gelu_new")),
            ("scale_attn_weights", json!(true)),
            ("scale_attn_by_inverse_layer_idx", json!(false)),
            ("tie_word_embeddings", json!(true)),
        ] {
            let found = settings.get(name).unwrap_or(&usual);
            ensure!(*found == usual, "{name} is {found}, but only {usual} is supported");
        }
        let config @ Config { n_embd, n_head, .. } = serde_json::from_value(settings)?;
        ensure!(
            n_embd > 0 && [64, 128, 256].iter().any(|&dim| n_head.checked_mul(dim) == Some(n_embd)),
            "n_embd is {n_embd} and n_head is {n_head}, but a head must have 64, 128 or 256 elements"
        );
        Ok(config)
    }
}

impl Weights {
    pub fn read(device: &Device, folder: &Path) -> Result<Weights> {
        let failure = |path: &Path| format!("can't read {}", path.display());
        let path = folder.join("config.json");
        let config = Config::read(&path).with_context(|| failure(&path))?;
        let path = folder.join("model.safetensors");
        Self::read_tensors(device, config, &path).with_context(|| failure(&path))
    }

    fn read_tensors(device: &Device, config: Config, path: &Path) -> Result<Weights> {
        let bytes = fs::read(path)?;
        let file = File { device, tensors: SafeTensors::deserialize(&bytes)? };
        let width = config.n_embd;
        let by_rows = file.tensor("wte.weight", [config.vocab_size, width])?;
        let mut tokens = device.zeros([width, config.vocab_size])?;
        transpose(&StandardGpuResources::new(), &by_rows, &mut tokens)?;
        let positions = file.tensor("wpe.weight", [config.n_positions, width])?;

        let inner = config.n_inner.unwrap_or(4 * width);
        let layer = |at| {
            Ok(Layer {
                attention_norm: file.affine(&format!("h.{at}.ln_1"), [width])?,
                attention_in: file.affine(&format!("h.{at}.attn.c_attn"), [width, 3 * width])?,
                attention_out: file.affine(&format!("h.{at}.attn.c_proj"), [width, width])?,
                mlp_norm: file.affine(&format!("h.{at}.ln_2"), [width])?,
                mlp_in: file.affine(&format!("h.{at}.mlp.c_fc"), [width, inner])?,
                mlp_out: file.affine(&format!("h.{at}.mlp.c_proj"), [inner, width])?,
            })
        };
        let layers = (0..config.n_layer).map(layer).collect::<Result<_>>()?;
        Ok(Weights { config, tokens, positions, layers, last_norm: file.affine("ln_f", [width])? })
    }
}

struct File<'a> {
    device: &'a Device,
    tensors: SafeTensors<'a>,
}

impl File<'_> {
    fn tensor<const N: usize>(
        &self,
        name: &str,
        shape: [usize; N],
    ) -> Result<DeviceBuffer<f32, N>> {
        // A model that was saved with its head has this prefix.
        let prefixed = self.tensors.tensor(&format!("transformer.{name}"));
        let tensor = prefixed.or_else(|_| self.tensors.tensor(name))?;
        let (dtype, found) = (tensor.dtype(), tensor.shape());
        ensure!(dtype == Dtype::F32, "{name} is {dtype}, but only F32 is supported");
        ensure!(found == shape, "{name} has shape {found:?}, but config.json calls for {shape:?}");
        // The file is little-endian, as every host with CUDA is, but its numbers may be unaligned.
        let mut numbers = vec![0.0; shape.iter().product()];
        chalco::bytemuck::cast_slice_mut(&mut numbers).copy_from_slice(tensor.data());
        Ok(self.device.upload(&numbers)?.reshape(shape)?)
    }

    fn affine<const N: usize>(&self, name: &str, shape: [usize; N]) -> Result<Affine<N>> {
        let weight = self.tensor(&format!("{name}.weight"), shape)?;
        Ok(Affine { weight, bias: self.tensor(&format!("{name}.bias"), [shape[N - 1]])? })
    }
}
