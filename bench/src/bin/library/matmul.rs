//! Matrix products of normal numbers, as the peers have them. A plain kernel checks the results.

use anyhow::Result;
use chalco::prelude::*;
use chalco::{F8E4M3, Instance};
use chalco_kernels::{
    Factor, WeightBits, batched_matmul, matmul_tf32, quantized_matmul, widening_matmul,
};

use crate::Job;
use crate::bench::Bench;

/// The matrices, and the rows, depth and columns of each product. library_torch.py has the same.
type Sizes = [usize; 4];

const CUBE: Sizes = [1, 4096, 4096, 4096];
const FEW_ROWS: Sizes = [1, 16, 8192, 28_672];

pub const JOBS: &[Job] = &[
    ("matmul_f32", |bench| multiply::<f32>(bench, CUBE, false)),
    ("matmul_f16", |bench| multiply::<f16>(bench, CUBE, false)),
    ("matmul_bf16", |bench| multiply::<bf16>(bench, CUBE, false)),
    ("matmul_ragged", |bench| multiply::<bf16>(bench, [1, 3000, 4112, 11_008], false)),
    ("matmul_odd", |bench| multiply::<f16>(bench, [1, 4095, 4097, 4099], false)),
    ("matmul_skinny", |bench| multiply::<f16>(bench, FEW_ROWS, true)),
    ("matmul_deep", |bench| multiply::<bf16>(bench, [1, 256, 65_536, 256], false)),
    ("matmul_batched", |bench| multiply::<f16>(bench, [64, 1024, 1024, 1024], false)),
    ("matmul_i8", |bench| multiply::<i8>(bench, CUBE, true)),
    ("matmul_fp8", |bench| multiply::<F8E4M3>(bench, CUBE, true)),
    ("matmul_f64", |bench| multiply::<f64>(bench, CUBE, false)),
    ("matmul_tf32", tf32),
    ("matmul_w4", |bench| quantized(bench, WeightBits::Four, 4)),
    ("matmul_w8", |bench| quantized(bench, WeightBits::Eight, 8)),
];

#[gpu_kernel]
fn make_normal(u: &[f32], deviation: f32, x: &mut [f32]) {
    py! {
        if (i := cuda.grid(1)) < len(x):
            x[i] = deviation * math.sqrt(-2 * math.log(1 - u[i])) * math.cos(math.tau * x[i])
    }
}

/// Leaves in `x` what `out` then holds.
#[gpu_kernel(T = [f16, bf16, f32, f64, i8, F8E4M3], grid = "triton.cdiv(n, 1024)")]
fn round_to<T>(x: &mut [f32], out: &mut [T], n: i64) {
    py! {
        at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
        rounded = tl.load(x + at, mask=at < n).to(out.dtype.element_ty)
        tl.store(out + at, rounded, mask=at < n)
        tl.store(x + at, rounded.to(tl.float32), mask=at < n)
    }
}

/// Near the middle, as weights are, so that no sum passes the range of `f16`.
#[gpu_kernel]
fn make_levels(words: &Array<u32, 2>, bytes: &mut Array<u8, 2>) {
    py! {
        i, j = divmod(cuda.grid(1), bytes.shape[1])
        if i < len(bytes):
            bytes[i, j] = uint8(64 + words[i, j] % 64 + (words[i, j] >> 6) % 64)
    }
}

#[gpu_kernel]
fn unpack(bytes: &[u8], bits: usize, scales: &[f32], w: &mut [f32]) {
    py! {
        if (i := cuda.grid(1)) < len(w):
            level = int64(bytes[i * bits >> 3]) >> (i * bits % 8) & ((1 << bits) - 1)
            w[i] = float16(float32(level - (1 << (bits - 1))) * scales[i >> 7])
    }
}

/// The errors of the sums are a small part of the terms' sizes. Storing rounds once more.
#[gpu_kernel(P = [f16, bf16, f32, f64, i32])]
fn check_product<P>(a: &Array<f32, 3>, b: &Array<f32, 3>, c: &Array<P, 3>, errors: (f64, f64)) {
    py! {
        j, i, matrix = cuda.grid(3)
        if matrix < len(c) and i < c.shape[1] and j < c.shape[2]:
            exact = size = float64(0)
            for x, y in zip(a[matrix, i], b[matrix, :, j]):
                term = float64(x) * float64(y)
                exact, size = exact + term, size + abs(term)
            assert abs(c[matrix, i, j] - exact) <= errors[0] * size + errors[1] * abs(exact)
    }
}

/// How large a type's numbers are, and the errors of its sums and of its products' last rounding.
trait Timed: Factor {
    const DEVIATION: f32 = 1.0;
    const ERRORS: (f64, f64) = (1e-5, f32::EPSILON as f64);
}

impl Timed for f32 {}
impl Timed for F8E4M3 {}

impl Timed for f16 {
    const ERRORS: (f64, f64) = (1e-5, 1.0 / 1024.0);
}

impl Timed for bf16 {
    const ERRORS: (f64, f64) = (1e-5, 1.0 / 128.0);
}

impl Timed for f64 {
    const ERRORS: (f64, f64) = (1e-14, 0.0);
}

impl Timed for i8 {
    const DEVIATION: f32 = 20.0;
    const ERRORS: (f64, f64) = (0.0, 0.0);
}

/// The same numbers in both types.
fn normal<T: Timed>(
    bench: &Bench,
    seed: u32,
    shape: [usize; 3],
) -> Result<(DeviceBuffer<T, 3>, DeviceBuffer<f32, 3>)>
where
    round_to<T>: Instance,
{
    let (device, len) = (&bench.device, shape.iter().product::<usize>());
    let (mut x, mut rounded) = (bench.uniform(seed + 1, len)?, device.zeros(len)?);
    make_normal(device.threads(len), &bench.uniform(seed, len)?, T::DEVIATION, &mut x)?;
    round_to::<T>(device, &mut x, &mut rounded, len as i64)?;
    Ok((rounded.reshape(shape)?, x.reshape(shape)?))
}

fn check<P: Element>(
    [a, b]: [View<'_, f32, 3>; 2],
    c: &DeviceBuffer<P, 3>,
    errors: (f64, f64),
) -> Result<()>
where
    check_product<P>: Instance,
{
    let (device, [count, m, n]) = (c.device(), c.shape());
    check_product::<P>(device.threads([n, m, count]), &a, &b, c, errors)?;
    Ok(device.synchronize()?)
}

fn time<T: Timed>(
    bench: &Bench,
    (sizes, by_columns): (Sizes, bool),
    errors: (f64, f64),
    routine: impl Fn([View<'_, T, 3>; 2], ViewMut<'_, T::Product, 3>) -> chalco::Result<()>,
) -> Result<f64>
where
    round_to<T>: Instance,
    check_product<T::Product>: Instance,
{
    let [count, m, k, n] = bench.size(sizes, sizes.map(|size| size.div_ceil(57).min(72)));
    let axes = if by_columns { [0, 2, 1] } else { [0, 1, 2] };
    let (a, wide_a) = normal::<T>(bench, 0, [count, m, k])?;
    let (b, wide_b) = normal::<T>(bench, 2, axes.map(|axis| [count, k, n][axis]))?;
    let (factors, mut c) =
        ([a.view(), b.view().permute(axes)?], bench.device.zeros([count, m, n])?);
    let time = bench.microseconds(|| routine(factors, c.view_mut()))?;
    check([wide_a.view(), wide_b.view().permute(axes)?], &c, errors).map(|()| time)
}

fn multiply<T: Timed>(bench: &Bench, sizes: Sizes, by_columns: bool) -> Result<f64>
where
    round_to<T>: Instance,
    check_product<T::Product>: Instance,
{
    time::<T>(bench, (sizes, by_columns), T::ERRORS, |[a, b], mut c| match sizes[0] {
        1 => widening_matmul(&bench.resources, &a.row(0)?, &b.row(0)?, &mut c.row(0)?),
        _ => batched_matmul(&bench.resources, &a, &b, &mut c),
    })
}

fn tf32(bench: &Bench) -> Result<f64> {
    time::<f32>(bench, (CUBE, true), (2e-3, 0.0), |[a, b], c| {
        matmul_tf32(&bench.resources, &a.row(0)?, &b.row(0)?, &mut c.row(0)?)
    })
}

fn quantized(bench: &Bench, bits: WeightBits, width: usize) -> Result<f64> {
    let (Bench { device, resources }, [_, m, k, n]) = (bench, bench.size(FEW_ROWS, [1, 2, 256, 9]));
    let (a, wide_a) = normal::<f16>(bench, 0, [1, m, k])?;
    let (scales, wide_scales) = normal::<f16>(bench, 2, [1, n, k / 128])?;
    let (mut bytes, mut c) = (device.zeros([n, k * width / 8])?, device.zeros([1, m, n])?);
    make_levels(device.threads(bytes.len()), &bench.words(4, bytes.shape())?, &mut bytes)?;
    let time = bench.microseconds(|| {
        quantized_matmul(resources, bits, &a.row(0)?, &bytes, &scales.row(0)?, &mut c.row_mut(0)?)
    })?;
    let (mut w, scales) = (device.zeros(n * k)?, wide_scales.reshape(n * k / 128)?);
    unpack(device.threads(n * k), &bytes.reshape(n * k * width / 8)?, width, &scales, &mut w)?;
    let w = w.view().reshape([1, n, k])?.permute([0, 2, 1])?;
    check([wide_a.view(), w], &c, f16::ERRORS).map(|()| time)
}
