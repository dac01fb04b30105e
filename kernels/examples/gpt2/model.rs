//! GPT-2's forward pass. Queries, keys and values are `f16`, and all else is `f32`.

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{Mask, PagedCache, attention, layer_norm, matmul, paged_attention};

use crate::weights::{Affine, Layer, Weights};

const PAGE: usize = 16;
/// With fewer rows than this, most of `matmul`'s work would be on padding.
const MANY_ROWS: usize = 16;

type Matrix = DeviceBuffer<f32, 2>;

#[gpu_kernel]
fn embed(ids: &[u32], tokens: &Array<f32, 2>, positions: &Array<f32, 2>, x: &mut Array<f32, 2>) {
    py! {
        j, i = cuda.grid(2)
        x[i, j] = tokens[j, ids[i]] + positions[i, j]
    }
}

#[gpu_kernel(consts(DOWN = 256, ACROSS = 32), grid = "triton.cdiv(width, ACROSS), out.shape[0]")]
fn multiply_rows(
    x: &Array<f32, 2>,
    weight: &Array<f32, 2>,
    out: &mut Array<f32, 2>,
    depth: i32,
    width: i32,
) {
    py! {
        row, columns = tl.program_id(1), tl.program_id(0) * ACROSS + tl.arange(0, ACROSS)
        sums = tl.zeros((ACROSS,), tl.float32)
        for first in range(0, depth, DOWN):
            inner = first + tl.arange(0, DOWN)[:, None]
            factors = tl.load(x + row * depth + inner, mask=inner < depth)
            inside = (inner < depth) & (columns[None, :] < width)
            sums += tl.sum(factors * tl.load(weight + inner * width + columns[None, :], mask=inside), 0)
        tl.store(out + row * width + columns, sums, mask=columns < width)
    }
}

#[gpu_kernel]
fn split_in_three(
    x: &Array<f32, 2>,
    bias: &[f32],
    q: &mut Array<f16, 2>,
    k: &mut Array<f16, 2>,
    v: &mut Array<f16, 2>,
) {
    py! {
        j, i = cuda.grid(2)
        width = q.shape[1]
        q[i, j] = x[i, j] + bias[j]
        k[i, j] = x[i, width + j] + bias[width + j]
        v[i, j] = x[i, 2 * width + j] + bias[2 * width + j]
    }
}

#[gpu_kernel]
fn widen(x: &Array<f16, 2>, out: &mut Array<f32, 2>) {
    py! {
        j, i = cuda.grid(2)
        out[i, j] = x[i, j]
    }
}

#[gpu_kernel]
fn gelu(bias: &[f32], x: &mut Array<f32, 2>) {
    py! {
        j, i = cuda.grid(2)
        u = x[i, j] + bias[j]
        x[i, j] = 0.5 * u * (1 + math.tanh((2 / math.pi) ** 0.5 * (u + 0.044715 * u * u * u)))
    }
}

#[gpu_kernel]
fn add_residual(change: &Array<f32, 2>, bias: &[f32], x: &mut Array<f32, 2>) {
    py! {
        j, i = cuda.grid(2)
        x[i, j] += change[i, j] + bias[j]
    }
}

/// A text that the model is reading.
pub struct Reader<'a> {
    weights: &'a Weights,
    resources: &'a dyn GpuResources,
    stream: Stream,
    /// Each layer's keys and values, with a row for each token. Its pages are in order.
    caches: Vec<[DeviceBuffer<f16, 2>; 2]>,
    table: DeviceBuffer<i32, 2>,
    length: usize,
}

impl<'a> Reader<'a> {
    /// A reader of up to `capacity` tokens.
    pub fn new(
        weights: &'a Weights,
        resources: &'a dyn GpuResources,
        capacity: usize,
    ) -> Result<Self> {
        let (device, pages) = (weights.tokens.device(), capacity.div_ceil(PAGE));
        let cache = || device.zeros([pages * PAGE, weights.config.n_embd]);
        let caches =
            weights.layers.iter().map(|_| Ok([cache()?, cache()?])).collect::<Result<_>>()?;
        let table = device.upload(&Vec::from_iter(0..pages as i32))?.reshape([1, pages])?;
        let stream = resources.default_stream(device)?;
        Ok(Self { weights, resources, stream, caches, table, length: 0 })
    }

    /// Reads one more token or several, and gives a row of logits for the next.
    pub fn read(&mut self, ids: &[u32]) -> Result<Matrix> {
        let (Weights { config, tokens, positions, layers, last_norm }, count) =
            (self.weights, ids.len());
        let (device, end) = (tokens.device(), self.length + count);
        let (ids, length) = (device.upload(ids)?, device.upload(&[end as i32])?);
        let mut x = device.zeros([count, config.n_embd])?;
        embed(self.each_of(&x), &ids, tokens, &positions.slice(self.length..end)?, &mut x)?;
        for (at, layer) in layers.iter().enumerate() {
            let mixed = self.attend(at, &x, length.view())?;
            self.add(&mixed, &layer.attention_out, &mut x)?;
            self.feed_forward(layer, &mut x)?;
        }
        self.length = end;
        self.product(&self.normalised(&x.slice(count - 1..)?, last_norm)?, tokens)
    }

    /// Puts the new tokens in a layer's cache, and gives what they gather from all of it.
    fn attend(&mut self, at: usize, x: &Matrix, lengths: View<'_, i32>) -> Result<Matrix> {
        let (layer, heads) = (&self.weights.layers[at], self.weights.config.n_head);
        let ([count, width], device) = (x.shape(), x.device());
        let Affine { weight, bias } = &layer.attention_in;
        let all = self.product(&self.normalised(x, &layer.attention_norm)?, weight)?;
        let (mut q, mut means) = (device.zeros(x.shape())?, device.zeros(x.shape())?);
        let ([k, v], new) = (&mut self.caches[at], self.length..self.length + count);
        let (new_k, new_v) = (&mut k.slice_mut(new.clone())?, &mut v.slice_mut(new.clone())?);
        split_in_three(self.stream.threads([width, count]), &all, bias, &mut q, new_k, new_v)?;

        let (dim, scale) = (width / heads, ((width / heads) as f32).powf(-0.5));
        if count == 1 {
            let (keys, values) = (by_head(k.view(), PAGE, dim)?, by_head(v.view(), PAGE, dim)?);
            let cache = PagedCache { keys, values, table: self.table.view(), lengths };
            let mut out = means.view_mut().reshape([1, heads, dim])?;
            paged_attention(self.resources, &q.reshape([1, heads, dim])?, cache, scale, &mut out)?;
        } else {
            let [k, v] = [k, v].map(|all| by_head(Array::slice(all, ..new.end)?, new.end, dim));
            let q = by_head(q.view(), count, dim)?;
            let mut out =
                means.view_mut().reshape([1, count, heads, dim])?.permute([0, 2, 1, 3])?;
            attention(self.resources, Mask::Causal, &q, &k?, &v?, scale, &mut out)?;
        }
        let mut wide = device.zeros(x.shape())?;
        widen(self.each_of(x), &means, &mut wide).map(|()| wide)
    }

    fn feed_forward(&self, layer: &Layer, x: &mut Matrix) -> Result<()> {
        let mut inner =
            self.product(&self.normalised(x, &layer.mlp_norm)?, &layer.mlp_in.weight)?;
        gelu(self.each_of(&inner), &layer.mlp_in.bias, &mut inner)?;
        self.add(&inner, &layer.mlp_out, x)
    }

    fn add(
        &self,
        input: &Matrix,
        Affine { weight, bias }: &Affine<2>,
        x: &mut Matrix,
    ) -> Result<()> {
        add_residual(self.each_of(x), &self.product(input, weight)?, bias, x)
    }

    fn normalised(&self, x: &impl Array<f32, 2>, norm: &Affine<1>) -> Result<Matrix> {
        let (weight, bias) = (Some(norm.weight.view()), Some(norm.bias.view()));
        let (epsilon, mut out) =
            (self.weights.config.layer_norm_epsilon, x.device().zeros(x.shape())?);
        layer_norm(self.resources, x, weight, bias, epsilon, &mut out).map(|()| out)
    }

    fn product(&self, x: &Matrix, weight: &Matrix) -> Result<Matrix> {
        let ([rows, depth], [_, width]) = (x.shape(), weight.shape());
        let mut out = x.device().zeros([rows, width])?;
        if rows < MANY_ROWS {
            multiply_rows(&self.stream, x, weight, &mut out, depth as i32, width as i32)?;
        } else {
            matmul(self.resources, x, weight, &mut out)?;
        }
        Ok(out)
    }

    fn each_of(&self, x: &Matrix) -> Launch<'_> {
        self.stream.threads(x.transpose().shape())
    }
}

/// Runs of so many tokens, with the axes run, head, token and element.
fn by_head(x: View<'_, f16, 2>, tokens: usize, dim: usize) -> Result<View<'_, f16, 4>> {
    let [rows, width] = x.shape();
    x.reshape([rows / tokens, tokens, width / dim, dim])?.permute([0, 2, 1, 3])
}
