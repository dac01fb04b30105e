//! A map's function as the operator of a reduction.

use std::fmt;

use super::nest::{self, Axis, Steps};
use super::{Input, Source, Strided};
use crate::base::require;
use crate::{Array, ArrayMut, Element, Launch, LaunchOn, Result, View, ViewMut};

/// The kernel that combines each run along the last axis.
type Fold<T> = fn(Launch<'_>, &View<'_, T, 4>, &mut ViewMut<'_, T, 3>) -> Result<()>;

/// A function from two `T`s to a third, for the reductions of chalco-kernels.
///
/// It is the constant `OPERATOR` of a map that is declared with `#[gpu_map(reduce)]`.
#[derive(Clone, Copy)]
pub struct Operator<T> {
    name: &'static str,
    fold: Fold<T>,
}

/// The operator of the map `name`.
pub const fn operator<T>(name: &'static str, fold: Fold<T>) -> Operator<T> {
    Operator { name, fold }
}

impl<T: Element> Operator<T> {
    /// One step of a reduction: combines each `run` neighbours along an axis of `x`, from left to
    /// right, into an element of `out`. The last run may be shorter.
    ///
    /// `out` has an element for each run along that axis, and otherwise the shape of `x`.
    pub fn fold_runs<const N: usize>(
        &self,
        on: &impl LaunchOn,
        x: &impl Array<T, N>,
        axis: usize,
        run: usize,
        out: &mut impl ArrayMut<T, N>,
    ) -> Result<()> {
        let (on, mut shape) = (crate::launch::on(on), x.shape());
        require!(axis < N, "there is no axis {axis} in an array of shape {shape:?}");
        require!(run > 0, "a run needs an element");
        let (whole, rest) = (shape[axis] / run, shape[axis] % run);
        shape[axis] = shape[axis].div_ceil(run);
        require!(
            out.shape() == shape,
            "the result has shape {shape:?}, but `out` has {:?}",
            out.shape()
        );
        let input = Input { name: "x", source: Source::Array(Strided::of(x)) };
        Strided::of(&*out).check(self.name, "out", &on, &[input])?;

        let (x, last) = x.view().split(axis, whole * run)?;
        let (out, last_out) = out.view_mut().split(axis, whole)?;
        self.launch(on, Strided::of(&x), axis, run, Strided::of(&out))?;
        self.launch(on, Strided::of(&last), axis, rest, Strided::of(&last_out))
    }

    /// `x` has whole runs.
    fn launch(
        &self,
        on: Launch<'_>,
        x: Strided<'_>,
        along: usize,
        run: usize,
        out: Strided<'_>,
    ) -> Result<()> {
        if out.region.is_empty() {
            return Ok(());
        }
        let axes = out.region.shape.iter().enumerate().map(|(axis, &extent)| {
            let step = if axis == along && extent > 1 { run as isize } else { 1 };
            let strides = [x.region.strides[axis] * step, out.region.strides[axis]];
            Axis { extent, strides: Steps::from_slice(&strides) }
        });
        nest::each_part(axes.collect(), 2, 1, &mut |part| {
            let (shape @ [planes, rows, columns], [a, b, c]) = (part.shape(), part.strides(0));
            let strides = [a, b, c, x.region.strides[along]];
            let runs = x.layout::<T, 4>(part.offsets[0], [planes, rows, columns, run], strides);
            let results = out.layout::<T, 3>(part.offsets[1], shape, part.strides(1));
            let (blocks, block) = part.grid();
            (self.fold)(
                on.with_grid(blocks, block),
                &View::new(x.allocation, runs),
                &mut ViewMut::new(out.allocation, results),
            )
        })
    }
}

impl<T> fmt::Debug for Operator<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Operator").field(&self.name).finish()
    }
}
