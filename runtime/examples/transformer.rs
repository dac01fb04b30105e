//! A transformer block whose products are candle's and whose other steps are kernels. It is held
//! against the same block in candle alone.
//!
//! On a GPU: `cargo run --example transformer --features gpu,candle,candle-core/cuda`

#![forbid(unsafe_code)]

use candle_core::{D, Device, Result, Tensor, bail};
use chalco::interop::candle;
use chalco::prelude::*;

const HEADS: usize = 4;
const WIDTH: usize = 64;
/// The threads that share a row.
const BLOCK: usize = 32;

#[gpu_kernel]
fn normalise_rows(x: &Array<f32, 2>, weight: &[f32], out: &mut Array<f32, 2>) {
    py! {
        row, width = cuda.blockIdx.x, len(weight)
        squares = 0.0
        for i in range(cuda.threadIdx.x, width, cuda.blockDim.x):
            squares += x[row, i] ** 2
        scale = 1 / math.sqrt(cuda.block.sum(squares) / width + 1e-5)
        for i in range(cuda.threadIdx.x, width, cuda.blockDim.x):
            out[row, i] = x[row, i] * scale * weight[i]
    }
}

#[gpu_kernel]
fn mask_and_softmax(scores: &mut Array<f32, 3>, scale: f32) {
    py! {
        token, head = cuda.blockIdx.x, cuda.blockIdx.y
        row = scores[head, token]
        most = -math.inf
        for i in range(cuda.threadIdx.x, token + 1, cuda.blockDim.x):
            most = max(most, row[i])
        most = cuda.block.max(most)
        total = 0.0
        for i in range(cuda.threadIdx.x, len(row), cuda.blockDim.x):
            row[i] = math.exp((row[i] - most) * scale) if i <= token else 0
            total += row[i]
        total = cuda.block.sum(total)
        for i in range(cuda.threadIdx.x, len(row), cuda.blockDim.x):
            row[i] /= total
    }
}

#[gpu_map]
fn gated(gate: f32, up: f32) -> f32 {
    py! { return gate / (1 + math.exp(-gate)) * up }
}

/// The steps between the products.
trait Steps {
    fn rms_norm(x: &Tensor, weight: &Tensor) -> Result<Tensor>;
    fn causal_softmax(scores: Tensor, scale: f32) -> Result<Tensor>;
    fn swiglu(gate: &Tensor, up: &Tensor) -> Result<Tensor>;
}

struct Kernels;

impl Steps for Kernels {
    fn rms_norm(x: &Tensor, weight: &Tensor) -> Result<Tensor> {
        candle::run(x.device(), |op| {
            let (x, weight) = (op.read(x)?, op.read(weight)?);
            let mut out = op.unfilled(x.shape())?;
            normalise_rows(op.grid(x.shape()[0], BLOCK), &x, &weight, &mut out)?;
            op.finish(out)
        })
    }

    fn causal_softmax(scores: Tensor, scale: f32) -> Result<Tensor> {
        let (heads, tokens, _) = scores.dims3()?;
        candle::run(scores.device(), |op| {
            op.update([&scores], |[mut scores]| {
                mask_and_softmax(op.grid([tokens, heads], BLOCK), &mut scores, scale)
            })
        })?;
        Ok(scores)
    }

    fn swiglu(gate: &Tensor, up: &Tensor) -> Result<Tensor> {
        candle::run(gate.device(), |op| {
            let (gate, up) = (op.read::<_, 2>(gate)?, op.read::<_, 2>(up)?);
            let mut out = op.unfilled(gate.shape())?;
            gated::into_on(op, &mut out, &gate, &up)?;
            op.finish(out)
        })
    }
}

struct CandleAlone;

impl Steps for CandleAlone {
    fn rms_norm(x: &Tensor, weight: &Tensor) -> Result<Tensor> {
        x.broadcast_div(&(x.sqr()?.mean_keepdim(1)? + 1e-5)?.sqrt()?)?.broadcast_mul(weight)
    }

    fn causal_softmax(scores: Tensor, scale: f32) -> Result<Tensor> {
        let mask = Tensor::tril2(scores.dim(1)?, scores.dtype(), scores.device())?.log()?;
        let scores = (scores * f64::from(scale))?.broadcast_add(&mask)?;
        let powers = scores.broadcast_sub(&scores.max_keepdim(D::Minus1)?)?.exp()?;
        powers.broadcast_div(&powers.sum_keepdim(D::Minus1)?)
    }

    fn swiglu(gate: &Tensor, up: &Tensor) -> Result<Tensor> {
        gate.silu()? * up
    }
}

struct Block {
    norms: [Tensor; 2],
    qkv: Tensor,
    mix: Tensor,
    gate_and_up: Tensor,
    down: Tensor,
}

impl Block {
    fn random(device: &Device) -> Result<Block> {
        let matrix = |rows, columns| Tensor::randn(0f32, 0.1, (rows, columns), device);
        let norm = || Tensor::randn(1f32, 0.1, WIDTH, device);
        Ok(Block {
            norms: [norm()?, norm()?],
            qkv: matrix(WIDTH, 3 * WIDTH)?,
            mix: matrix(WIDTH, WIDTH)?,
            gate_and_up: matrix(WIDTH, 8 * WIDTH)?,
            down: matrix(4 * WIDTH, WIDTH)?,
        })
    }

    /// `x` has a row for each token.
    fn forward<S: Steps>(&self, x: &Tensor) -> Result<Tensor> {
        let qkv = S::rms_norm(x, &self.norms[0])?.matmul(&self.qkv)?;
        let qkv =
            qkv.reshape(((), 3, HEADS, WIDTH / HEADS))?.permute((1, 2, 0, 3))?.contiguous()?;
        let scores = qkv.get(0)?.matmul(&qkv.get(1)?.t()?)?;
        let weights = S::causal_softmax(scores, ((WIDTH / HEADS) as f32).sqrt().recip())?;
        let heard = weights.matmul(&qkv.get(2)?)?.transpose(0, 1)?.flatten_from(1)?;
        let x = (x + heard.matmul(&self.mix)?)?;

        let halves = S::rms_norm(&x, &self.norms[1])?.matmul(&self.gate_and_up)?.chunk(2, 1)?;
        &x + S::swiglu(&halves[0], &halves[1])?.matmul(&self.down)?
    }
}

fn main() -> Result<()> {
    let device = Device::cuda_if_available(0)?;
    let (block, x) = (Block::random(&device)?, Tensor::randn(0f32, 1.0, (50, WIDTH), &device)?);
    let ours = block.forward::<Kernels>(&x)?;
    candle::synchronize(&device)?;

    let error = (ours - block.forward::<CandleAlone>(&x)?)?.sqr()?.mean_all()?.sqrt()?;
    match error.to_scalar::<f32>()? {
        error if error < 1e-5 => {
            println!("On {:?} the blocks agree to {error:.1e}", device.location())
        }
        error => bail!("the blocks differ by {error:.1e}"),
    }
    Ok(())
}
