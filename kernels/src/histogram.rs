//! Counts elements in bins of equal width.

use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use chalco::prelude::*;
use chalco::{Error, Properties, Result};

use crate::number::{Family, Number, with_bits};

/// Few large blocks have the fewest counts to merge.
const THREADS: usize = 1024;
/// The most bins that a block keeps in shared memory.
const MOST_SHARED: usize = 12 * 1024;
/// The most bins that `f32` arithmetic can tell apart. More outgrow the cache, and wait for memory anyway.
const MOST_ESTIMATED: usize = (1 << 22) - 2;

#[gpu_kernel(file = "src/histogram.py", promotion = "weak", T = [u32, u64])]
fn count_integers<T>(
    x: &Array<T, 1>,
    first: u64,
    span: u64,
    scale: (u64, u64, u64),
    counts: &mut Array<u64, 1>,
);

#[gpu_kernel(file = "src/histogram.py", promotion = "weak", T = [f32, f64])]
fn count_floats<T>(
    x: &Array<T, 1>,
    first: f64,
    last: f64,
    low: f64,
    scale: f64,
    counts: &mut Array<u64, 1>,
);

#[gpu_kernel(file = "src/histogram.py", promotion = "weak")]
fn find_edges(
    first: f32,
    last: f32,
    low: f64,
    scale: f64,
    edges: &mut [f32],
    counts: &mut Array<u64, 1>,
);

#[gpu_kernel(file = "src/histogram.py", promotion = "weak")]
fn count_by_edges(
    x: &Array<f32, 1>,
    estimate: (f32, f32, f32, f32, u32),
    edges: &[f32],
    counts: &mut Array<u64, 1>,
);

/// Divides `range` into as many equal bins as `counts` has elements, and writes how many elements of
/// `x` are in each. Those outside the range, and NaNs, are left out.
///
/// A value on the edge between two bins is in the upper one, and the end of `low..=high` is in the
/// last. Integers are binned exactly, and floats to the precision of an `f64`. It is an error if
/// there are no bins, or if the range is empty or, for floats, has no finite width.
pub fn histogram<T: Number>(
    resources: &dyn GpuResources,
    x: &impl Array<T, 1>,
    range: impl RangeBounds<T>,
    counts: &mut impl ArrayMut<u64, 1>,
) -> Result<()> {
    let bins = counts.len();
    require!((1..=u32::MAX as usize).contains(&bins), "a histogram can't have {bins} bins");
    let (x, stream) = (x.view(), resources.default_stream(x.device())?);
    let shared = if bins <= MOST_SHARED { bins + 1 } else { 0 };
    let blocks = counting_blocks(x.device(), x.len(), THREADS);
    let launch = stream.grid(blocks, THREADS).shared_bytes(shared * size_of::<u32>());

    if T::FAMILY == Family::Float {
        let division @ FloatBins { first, last, low, scale } = FloatBins::new(range, bins)?;
        if size_of::<T>() == 4 && bins <= MOST_ESTIMATED {
            // Most GPUs are slow at `f64`, so it is used for each bin rather than for each element.
            let mut edges = resources.temp_memory(x.device())?.unfilled(&stream, bins + 1)?;
            let (first, last) = (first as f32, last as f32);
            find_edges(stream.threads(bins + 1), first, last, low, scale, &mut edges, counts)?;
            return count_by_edges(
                launch,
                &x.reinterpret()?,
                division.estimate(bins),
                &edges,
                counts,
            );
        }
        stream.fill(counts, 0)?;
        return match size_of::<T>() {
            4 => count_floats::<f32>(launch, &x.reinterpret()?, first, last, low, scale, counts),
            _ => count_floats::<f64>(launch, &x.reinterpret()?, first, last, low, scale, counts),
        };
    }
    let IntegerBins { first, span, scale } = IntegerBins::new(range, bins)?;
    stream.fill(counts, 0)?;
    with_bits!(T as K, count_integers::<K>(launch, &x.reinterpret()?, first, span, scale, counts))
}

/// How many blocks should count `len` elements: no more than fill the device, unless one of their
/// 32-bit counters could overflow.
pub(crate) fn counting_blocks(device: &Device, len: usize, threads: usize) -> usize {
    let Properties { multiprocessors, max_threads_per_multiprocessor, .. } = device.properties();
    let filling = multiprocessors * (max_threads_per_multiprocessor / threads);
    len.div_ceil(16 * threads).min(filling).max(len.div_ceil(1 << 31))
}

/// The values from `first` to `first + span`, and the bins to a value in fixed point.
struct IntegerBins {
    first: u64,
    span: u64,
    scale: (u64, u64, u64),
}

impl IntegerBins {
    fn new<T: Number>(range: impl RangeBounds<T>, bins: usize) -> Result<Self> {
        let values = 1i128 << (8 * size_of::<T>());
        let least = if T::FAMILY == Family::Signed { -values / 2 } else { 0 };
        let first = match range.start_bound() {
            Included(low) => low.to_i128(),
            Excluded(low) => low.to_i128() + 1,
            Unbounded => least,
        };
        let end = match range.end_bound() {
            Included(high) => high.to_i128() + 1,
            Excluded(high) => high.to_i128(),
            Unbounded => least + values,
        };
        require!(first < end, "a histogram's range can't be empty");
        // Rounded up at twice a value's bits, the scale is too close to carry any over an edge.
        let (bins, width) = (bins as u128, (end - first) as u128);
        let rest = (bins % width) << 64;
        let (upper, lower) = match size_of::<T>() {
            4 => (rest.div_ceil(width), 0),
            _ => (rest / width, ((rest % width) << 64).div_ceil(width)),
        };
        let scale = ((bins / width) as u64, upper as u64, lower as u64);
        Ok(Self { first: first as u64, span: (width - 1) as u64, scale })
    }
}

/// The values from `first` to `last`, of which `x` is in bin `(x - low) * scale`.
#[derive(Clone, Copy)]
struct FloatBins {
    first: f64,
    last: f64,
    low: f64,
    scale: f64,
}

impl FloatBins {
    fn new<T: Number>(range: impl RangeBounds<T>, bins: usize) -> Result<Self> {
        let (start, end) = (range.start_bound(), range.end_bound());
        let (Included(low) | Excluded(low), Included(high) | Excluded(high)) = (start, end) else {
            return Err(Error::invalid("a histogram of floats needs both ends of its range"));
        };
        let (low, high, bins) = (low.to_f64(), high.to_f64(), bins as f64);
        let (width, scale) = (high - low, bins / (high - low));
        require!(
            scale > 0.0 && scale.is_finite(),
            "the range from {low:?} to {high:?} can't be divided into {bins} bins"
        );
        let below = |x: f64| match size_of::<T>() {
            4 => (x as f32).next_down().into(),
            _ => x.next_down(),
        };
        Ok(Self {
            first: if matches!(start, Included(_)) { low } else { -below(-low) },
            last: if matches!(end, Included(_)) { high } else { below(high) },
            low,
            // Rounded down, it would put a value that is on an edge in the lower bin.
            scale: if scale.mul_add(width, -bins) < 0.0 { scale.next_up() } else { scale },
        })
    }

    /// `(unit, low, scale, rounder, fraction_bits)`, which give a position among the bins in `f32`.
    ///
    /// `unit` is a power of two that keeps `(x * unit - low) * scale` in range. Adding `rounder` leaves
    /// it in the sum's low bits, in fixed point. Each of its factors is off by at most 2⁻²⁴, so with so
    /// few `fraction_bits`, the product is off by less than half of the last. Unless it rounds to a
    /// whole number, then, it is in the right bin.
    fn estimate(self, bins: usize) -> (f32, f32, f32, f32, u32) {
        let exponent = (self.scale / bins as f64).log2().clamp(-126.0, 126.0) as i32;
        let unit = f64::from(f32::from_bits(((127 + exponent) as u32) << 23));
        let fraction_bits = 21 - (bins + 1).ilog2();
        let rounder = (3 << (22 - fraction_bits)) as f32;
        (unit as f32, (self.low * unit) as f32, (self.scale / unit) as f32, rounder, fraction_bits)
    }
}
