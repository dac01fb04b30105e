//! Attention, and the routines that go with it, on normal numbers. Plain kernels check the results.

use anyhow::Result;
use chalco::prelude::*;
use chalco_kernels::{self as kernels, Mask, PagedCache, Pairs};

use crate::Job;
use crate::bench::Bench;

pub const JOBS: &[Job] = &[
    ("attention_64", |bench| attention(bench, Mask::Causal, [128, 128, 4096, 64])),
    ("attention_128", |bench| attention(bench, Mask::Causal, [64, 64, 4096, 128])),
    ("attention_256", |bench| attention(bench, Mask::Causal, [32, 32, 4096, 256])),
    ("attention_all", |bench| attention(bench, Mask::None, [64, 8, 3000, 128])),
    ("decode", |bench| decode(bench, 64, 4096)),
    ("decode_one", |bench| decode(bench, 1, 65_536)),
    ("softmax_f16", |bench| rows(bench, Rewrite::Softmax)),
    ("layer_norm_f16", |bench| rows(bench, Rewrite::LayerNorm)),
    ("rms_norm", |bench| rows(bench, Rewrite::RmsNorm)),
    ("rotary", rotary),
];

/// One query in so many is checked.
const SAMPLED: usize = 37;
const PAGE: usize = 16;
const EPSILON: f32 = 1e-5;

#[gpu_kernel]
fn make_normal(u: &[f32], v: &[f32], x: &mut [f16]) {
    py! {
        i = cuda.grid(1)
        x[i] = math.sqrt(-2 * math.log(1 - u[i])) * math.cos(math.tau * v[i])
    }
}

/// Query `i` sees the first `i + lead` tokens. The scores are small, so nothing overflows.
#[gpu_kernel]
fn check_attention(
    q: &Array<f16, 4>,
    cache: (&Array<f16, 4>, &Array<f16, 4>, &Array<i32, 2>),
    lead: usize,
    step: usize,
    out: &Array<f16, 4>,
) {
    py! {
        sample, head, sequence = cuda.grid(3)
        (k, v, table), i, dim = cache, sample * step, q.shape[3]
        shared, size = head * k.shape[1] / q.shape[1], k.shape[2]
        total, sums = 0.0, cuda.local.array(256, float32)
        sums[:] = 0
        for token in range(min(i + lead, table.shape[1] * size)):
            page, slot = divmod(token, size)
            at, score = (table[sequence, page], int(shared), slot), 0.0
            for a, b in zip(q[sequence, head, i], k[at]):
                score += float32(a) * float32(b)
            weight = math.exp(score / math.sqrt(dim))
            total += weight
            for j in range(dim):
                sums[j] += weight * v[at][j]
        errors, squares = 0.0, 0.0
        for j in range(dim):
            errors += (float32(out[sequence, head, i, j]) - sums[j] / total) ** 2
            squares += (sums[j] / total) ** 2
        assert errors <= 1e-6 * squares
    }
}

#[gpu_kernel(consts(EPSILON = 1e-5))]
fn check_rows(x: &Array<f16, 2>, is_softmax: bool, is_centred: bool, out: &Array<f16, 2>) {
    py! {
        i, n = cuda.grid(1), x.shape[1]
        total, squares, powers = float64(0), float64(0), float64(0)
        for item in x[i]:
            wide = float64(item)
            total, squares, powers = total + wide, squares + wide**2, powers + math.exp(wide)
        mean = total / n if is_centred else 0
        for j in range(n):
            item, bias = float64(x[i, j]), float64(x[1, j]) if is_centred else 0
            normal = (item - mean) / math.sqrt(squares / n - mean**2 + EPSILON) * x[0, j] + bias
            exact = math.exp(item) / powers if is_softmax else normal
            assert abs(out[i, j] - exact) <= 5e-4 * abs(exact) + (1e-7 if is_softmax else 1e-5)
    }
}

#[gpu_kernel]
fn check_rotary(x: &Array<f16, 3>, cos: &Array<f32, 2>, sin: &Array<f32, 2>, out: &Array<f16, 3>) {
    py! {
        j, head, i = cuda.grid(3)
        c, s, other = float64(cos[i, j]), float64(sin[i, j]), j + cos.shape[1]
        a, b = x[i, head, j], x[i, head, other]
        for at, exact in ((j, a * c - b * s), (other, b * c + a * s)):
            assert abs(out[i, head, at] - exact) <= 5e-4 * abs(exact) + 1e-6
    }
}

fn normal<const N: usize>(
    bench: &Bench,
    seed: u32,
    shape: [usize; N],
) -> Result<DeviceBuffer<f16, N>> {
    let len: usize = shape.iter().product();
    let (u, v) = (bench.uniform(2 * seed, len)?, bench.uniform(2 * seed + 1, len)?);
    let mut x = bench.device.zeros(len)?;
    make_normal(bench.device.threads(len), &u, &v, &mut x)?;
    Ok(x.reshape(shape)?)
}

fn attention(bench: &Bench, mask: Mask, [heads, shared, length, dim]: [usize; 4]) -> Result<f64> {
    let Bench { device, resources } = bench;
    let [heads, shared, length] = bench.size([heads, shared, length], [heads / shared, 1, 70]);
    let (q, of_k) = (normal(bench, 0, [1, heads, length, dim])?, [1, shared, length, dim]);
    let (k, v, mut out) =
        (normal(bench, 1, of_k)?, normal(bench, 2, of_k)?, device.zeros(q.shape())?);
    let scale = (dim as f32).powf(-0.5);
    let time =
        bench.microseconds(|| kernels::attention(resources, mask, &q, &k, &v, scale, &mut out))?;
    let (one_page, lead) = (device.zeros([1, 1])?, if mask == Mask::Causal { 1 } else { length });
    let launch = device.threads([length.div_ceil(SAMPLED), heads, 1]);
    check_attention(launch, &q, (&k, &v, &one_page), lead, SAMPLED, &out)?;
    device.synchronize()?;
    Ok(time)
}

/// 32 heads of 128 share 8 of keys, in shuffled pages.
fn decode(bench: &Bench, sequences: usize, length: usize) -> Result<f64> {
    let Bench { device, resources } = bench;
    let [sequences, length] = bench.size([sequences, length], [1, 2 * PAGE]);
    let (pages, of_q) = (sequences * length / PAGE, [sequences, 32, 128]);
    let (q, mut out) = (normal(bench, 0, of_q)?, device.zeros(of_q)?);
    let (k, v) =
        (normal(bench, 1, [pages, 8, PAGE, 128])?, normal(bench, 2, [pages, 8, PAGE, 128])?);
    let mut table = Vec::from_iter(0..pages as i32);
    fastrand::Rng::with_seed(0).shuffle(&mut table);
    let table = device.upload(&table)?.reshape([sequences, length / PAGE])?;
    let lengths = device.upload(&vec![length as i32; sequences])?;
    let (keys, values, scale) = (k.view(), v.view(), 128f32.powf(-0.5));
    let cache = PagedCache { keys, values, table: table.view(), lengths: lengths.view() };
    let time =
        bench.microseconds(|| kernels::paged_attention(resources, &q, cache, scale, &mut out))?;
    let (q, out) = (q.reshape([sequences, 32, 1, 128])?, out.reshape([sequences, 32, 1, 128])?);
    check_attention(device.threads([1, 32, sequences]), &q, (&k, &v, &table), length, 1, &out)?;
    device.synchronize()?;
    Ok(time)
}

#[derive(Clone, Copy, PartialEq)]
enum Rewrite {
    Softmax,
    LayerNorm,
    RmsNorm,
}

/// The first two rows serve as the weight and the bias.
fn rows(bench: &Bench, rewrite: Rewrite) -> Result<f64> {
    let (Bench { device, resources }, shape) = (bench, [bench.size(32_768, 3), 4096]);
    let (x, mut out) = (normal(bench, 0, shape)?, device.zeros(shape)?);
    let (weight, bias) = (Some(x.row(0)?), Some(x.row(1)?));
    let time = bench.microseconds(|| match rewrite {
        Rewrite::Softmax => kernels::softmax_half(resources, &x, &mut out),
        Rewrite::LayerNorm => {
            kernels::layer_norm_half(resources, &x, weight, bias, EPSILON, &mut out)
        }
        Rewrite::RmsNorm => kernels::rms_norm(resources, &x, weight, EPSILON, &mut out),
    })?;
    let (is_softmax, is_centred) = (rewrite == Rewrite::Softmax, rewrite == Rewrite::LayerNorm);
    check_rows(device.threads(shape[0]), &x, is_softmax, is_centred, &out)?;
    device.synchronize()?;
    Ok(time)
}

fn rotary(bench: &Bench) -> Result<f64> {
    let (Bench { device, resources }, tokens) = (bench, bench.size(32_768, 3));
    let table = |of: fn(f32) -> f32| {
        let host = Vec::from_iter((0..tokens * 64).map(|angle| of(angle as f32)));
        device.upload(&host)?.reshape([tokens, 64])
    };
    let (cos, sin, x) = (table(f32::cos)?, table(f32::sin)?, normal(bench, 0, [tokens, 32, 128])?);
    let (positions, mut out) = (device.upload(&Vec::from_iter(0..tokens as i32))?, x.try_clone()?);
    let turn = |x: &mut DeviceBuffer<f16, 3>| {
        kernels::rotary_embedding(resources, Pairs::Halves, &cos, &sin, &positions, x)
    };
    let time = bench.microseconds(|| turn(&mut out))?;
    out.copy_from(&x)?;
    turn(&mut out)?;
    check_rotary(device.threads([64, 32, tokens]), &x, &cos, &sin, &out)?;
    device.synchronize()?;
    Ok(time)
}
