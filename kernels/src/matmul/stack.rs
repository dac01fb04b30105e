//! Brings stacks of matrices into the layout that suits the kernels, and multiplies them.

use chalco::prelude::*;
use chalco::{Result, TempMemory};

use super::kernels::{Kernels, Operands};
use super::plan::Plan;

/// With every extent at least this, a copy that makes a matrix suit the kernels pays for itself.
const WORTH_COPYING: usize = 128;
/// So does one of matrices that are this many times smaller than the rest, if those aren't small.
const MINOR: usize = 4;
/// With every extent at least this, so does converting factors of 8 bits once and for all.
const WORTH_WIDENING: usize = 256;
/// The offsets of contiguous kernels stay within an `i32`, with room for a tile past the end.
const MOST_OFFSET: usize = (1 << 31) - (1 << 16);

/// Matrices that lie one under another.
pub(super) struct Stack<V> {
    pub rows: V,
    /// How many they are, and the rows and columns of each.
    pub shape: [usize; 3],
}

impl<V> Stack<V> {
    pub fn single<T: Element>(rows: V) -> Self
    where
        V: Array<T, 2>,
    {
        let [height, width] = rows.shape();
        Stack { rows, shape: [1, height, width] }
    }

    /// As in products.py. A single matrix serves every index, and an axis of one element takes the
    /// stride that it would have in a contiguous one.
    pub fn layout<T: Element>(&self) -> [i64; 5]
    where
        V: Array<T, 2>,
    {
        let ([count, height, width], [down, across]) =
            (self.shape.map(|it| it as i64), self.rows.strides().map(|it| it as i64));
        let down = if count * height == 1 { width } else { down };
        let (step, across) =
            (if count == 1 { 0 } else { height * down }, if width == 1 { 1 } else { across });
        [height, width, step, down, across]
    }

    /// The shape of a copy that suits the kernels, if this doesn't.
    fn stand_in<T: Element>(&self, grain: usize) -> Option<[usize; 2]>
    where
        V: Array<T, 2>,
    {
        let ([_, width, _, down, across], [rows, columns]) = (self.layout(), self.rows.shape());
        let suits = across == 1 && (width | down) % grain as i64 == 0;
        (!suits).then_some([rows, columns.next_multiple_of(grain)])
    }

    fn is_narrow<T: Element>(&self) -> bool
    where
        V: Array<T, 2>,
    {
        let axes = self.rows.shape().into_iter().zip(self.rows.strides());
        axes.map(|(extent, stride)| extent * stride.unsigned_abs().max(1))
            .all(|it| it < MOST_OFFSET)
    }

    /// The same matrices in other `rows`, which may be longer.
    fn moved_to<T: Element, W: Array<T, 2>>(&self, rows: W) -> Stack<W> {
        Stack { shape: [self.shape[0], self.shape[1], rows.shape()[1]], rows }
    }
}

pub(super) fn is_by_columns<T: Element>(matrix: &impl Array<T, 2>) -> bool {
    matches!(matrix.strides(), [1, across] if across != 1)
}

/// The bytes that it can give without passing its limit.
fn room(temp: &TempMemory) -> usize {
    let usage = temp.usage();
    // A block may be larger than its buffer.
    usage.limit.saturating_sub(usage.live_bytes) / 2
}

impl<T: Element, P: Element> Kernels<T, P> {
    /// `c = a @ b`, or `a @ b.T` if `transposed`.
    pub fn multiply(
        &self,
        resources: &dyn GpuResources,
        [a, b]: [Stack<View<'_, T, 2>>; 2],
        transposed: bool,
        mut c: Stack<ViewMut<'_, P, 2>>,
    ) -> Result<()> {
        let device = a.rows.device();
        let (stream, temp) = (resources.default_stream(device)?, resources.temp_memory(device)?);

        // The kernels store no more than 16 bytes at once.
        let of_c = c.stand_in(self.grain.min(16 / size_of::<P>()));
        let shapes = [a.stand_in(self.grain), b.stand_in(self.grain), of_c];
        let copied: usize = shapes.iter().flatten().map(|[rows, columns]| rows * columns).sum();
        let all = a.rows.len() + b.rows.len() + c.rows.len();
        let is_large = a.shape[2].min(c.shape[1]).min(c.shape[2]) >= WORTH_COPYING;
        let is_minor = all > (MINOR * copied).max(WORTH_COPYING.pow(2))
            && copied * size_of::<P>() <= room(&temp);
        let [of_a, of_b, of_c] = shapes.map(|shape| shape.filter(|_| is_large || is_minor));

        let copy = |factor: View<'_, T, 2>, shape: [usize; 2]| -> Result<_> {
            let width = factor.shape()[1];
            let mut copy = match shape[1] == width {
                true => temp.unfilled(&stream, shape)?,
                false => temp.zeros(&stream, shape)?,
            };
            let within = &mut copy.slice_axis_mut(1, ..width, 1)?;
            match is_by_columns(&factor) {
                true => crate::transpose(resources, &factor.transpose(), within)?,
                false => stream.copy(within, &factor)?,
            }
            Ok(copy)
        };
        let copy_of_a = of_a.map(|shape| copy(a.rows, shape)).transpose()?;
        let copy_of_b = of_b.map(|shape| copy(b.rows, shape)).transpose()?;
        let factors = [(&a, &copy_of_a), (&b, &copy_of_b)]
            .map(|(factor, copy)| factor.moved_to(copy.as_ref().map_or(factor.rows, Array::view)));

        let Some(shape) = of_c else { return self.run(&stream, &temp, factors, transposed, c) };
        let mut sums = temp.unfilled(&stream, shape)?;
        self.run(&stream, &temp, factors, transposed, c.moved_to(sums.view_mut()))?;
        stream.copy(&mut c.rows, &sums.slice_axis(1, ..c.shape[2], 1)?)
    }

    fn run(
        &self,
        stream: &Stream,
        temp: &TempMemory,
        factors: [Stack<View<'_, T, 2>>; 2],
        transposed: bool,
        Stack { mut rows, shape }: Stack<ViewMut<'_, P, 2>>,
    ) -> Result<()> {
        let c = Stack { rows: ArrayMut::view_mut(&mut rows), shape };
        let is_plain = factors.iter().all(|it| it.rows.is_contiguous() && it.is_narrow())
            && c.layout()[4] == 1
            && c.is_narrow();
        let extent = factors[0].shape[2].min(shape[1]).min(shape[2]);
        let bytes = size_of::<f16>() * (factors[0].rows.len() + factors[1].rows.len());
        if let Some((widen, kernels)) = self.widened
            && is_plain
            && extent >= WORTH_WIDENING
            && bytes <= room(temp)
        {
            let [a, b] = factors.each_ref().map(|Stack { rows, .. }| -> Result<_> {
                let mut copy = temp.unfilled(stream, rows.shape())?;
                widen(stream, rows.reshape(rows.len())?, copy.view_mut().reshape(rows.len())?)?;
                Ok(copy)
            });
            let copies = [a?, b?];
            let factors = [0, 1].map(|at| factors[at].moved_to(copies[at].view()));
            return kernels.run(stream, temp, factors, transposed, c);
        }
        let tiles = self.tiles.iter().copied().filter(|tile| is_plain || tile.is_strided());
        let (device, room) =
            (stream.device().properties(), self.add_parts.map_or(0, |_| room(temp)));
        let plan = Plan::choose(device, tiles, (shape, factors[0].shape[2]), room);

        let (add_parts, [count, height, width]) =
            (self.add_parts.filter(|_| plan.shares > 1), shape);
        let len = add_parts.map_or(0, |_| plan.shares * c.rows.len());
        let mut parts = temp.unfilled(stream, len)?;
        (self.launch)(stream, plan, Operands { factors, transposed, c, parts: parts.view_mut() })?;
        add_parts.map_or(Ok(()), |add| {
            add(stream, parts.view().reshape([count, plan.shares, height, width])?, rows)
        })
    }
}
