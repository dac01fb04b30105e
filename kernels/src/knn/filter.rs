//! Chooses candidates from a tile of inner products, and never leaves out a true neighbour.
//!
//! Each pair gets a lower and an upper bound on its true score. A pair is left out only if its lower
//! bound is above a score, or an upper bound, that `k` other vectors are within.
//!
//! # The bounds
//!
//! Let u = 2⁻²⁴, γ(n) = nu / (1 − nu), and Q and B be the squared norms of `q` and `b`, which have d
//! elements. The products must be summed in `f32`, in any order, fused or not.
//!
//! 1. Such a sum is within γ(d) Σ|qᵢbᵢ| ≤ γ(d) √(QB) ≤ γ(d) (Q + B) / 2 of q·b, and a computed squared
//!    norm is within γ(d) of its own size.
//! 2. So the computed Q + B − 2 q·b is within 2γ(d) (Q + B) of the squared distance. Forming a bound
//!    in `f32`, and the true distance in `f64`, adds less than 16u (Q + B), which 2γ(d + 8) covers. For
//!    the inner product that is less than 6u √(QB), and γ(d + 8) covers it.
//! 3. The computed norms stand in for the true ones, which are at most 1 / (1 − γ(d + 8)) times as
//!    large. With g = (d + 8) u, the factor becomes g / (1 − 2g), and twice that for L2.
//! 4. Underflow costs each of a sum's 2d operations at most 2⁻¹²⁶, and flushing its subnormal inputs at
//!    most 2⁻¹²⁶ √d (√Q + √B) in all. With t = (d + 1) 2⁻¹⁰⁰, these are far below both t + u (Q + B) and
//!    u √((Q + t)(B + t)). So L2 widens its bounds by t, and the inner product adds t to Q and B.
//! 5. Nothing overflows while Q and B are at most 2¹²⁰. Past that, with a NaN or an infinity, or if
//!    g > 1/16, the bounds are NaN, which rules nothing out.
//!
//! A cutoff is a true score rounded to `f32`. Rounding is monotonic, so an `f32` that is above the
//! cutoff is above that score too.

use chalco::prelude::*;
use chalco::{Result, TempMemory};

use super::Metric;
use super::ranking::Candidates;
use crate::rows::by_rows;
use crate::select::with_pools;

#[gpu_kernel(file = "src/knn/filter.py", promotion = "weak")]
fn measure_rows(x: &Array<f32, 2>, is_l2: bool, underflow: f32, sizes: &mut [f32]);

#[gpu_kernel(file = "src/knn/filter.py", promotion = "weak")]
fn mark_candidates(
    products: &Array<f32, 2>,
    query_sizes: &[f32],
    vector_sizes: &[f32],
    model: (bool, f32, f32),
    k: u16,
    cutoffs: &[f32],
    marks: &mut Array<u8, 2>,
);

/// How far a score that comes from an inner product can be from the true one.
pub(super) struct Filter {
    temp: TempMemory,
    k: usize,
    is_l2: bool,
    /// The factor of step 3.
    rounding: f32,
    /// The t of step 4.
    underflow: f32,
}

impl Filter {
    pub fn new(temp: &TempMemory, metric: Metric, dimension: usize, k: usize) -> Self {
        let is_l2 = metric == Metric::L2;
        let g = (dimension + 8) as f64 * f64::from(f32::EPSILON / 2.0);
        let factor = if g <= 1.0 / 16.0 { g / (1.0 - 2.0 * g) } else { f64::NAN };
        Filter {
            temp: temp.clone(),
            k,
            is_l2,
            rounding: (if is_l2 { 2.0 * factor } else { factor } as f32).next_up(),
            underflow: (dimension + 1) as f32 / (1u128 << 100) as f32,
        }
    }

    /// What the bounds need to know of each row of `vectors`.
    pub fn sizes(&self, stream: &Stream, vectors: View<'_, f32, 2>) -> Result<TempBuffer<f32>> {
        let mut sizes = self.temp.unfilled(stream, vectors.shape()[0])?;
        let launch = by_rows(stream, vectors.shape());
        measure_rows(launch, &vectors, self.is_l2, self.underflow, &mut sizes)?;
        Ok(sizes)
    }

    /// The pairs whose scores may be within the `cutoffs` of their rows, and among the `k` lowest.
    /// So many `parts` share each row.
    pub fn candidates(
        &self,
        stream: &Stream,
        products: View<'_, f32, 2>,
        [of_rows, of_columns]: [View<'_, f32>; 2],
        cutoffs: View<'_, f32>,
        parts: usize,
    ) -> Result<Candidates> {
        let [rows, columns] = products.shape();
        let mut found = Candidates::unfilled(&self.temp, stream, [rows, columns])?;
        let launch = with_pools(stream, [rows, parts], columns / parts, self.k);
        let (model, k) = ((self.is_l2, self.rounding, self.underflow), self.k as u16);
        let marks = &mut found.marks;
        mark_candidates(launch, &products, &of_rows, &of_columns, model, k, &cutoffs, marks)?;
        Ok(found)
    }
}
