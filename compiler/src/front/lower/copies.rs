//! Assignment of one array to another. As in NumPy, the result is as if the source were read first.

use super::value::{Dim, Val, View};
use super::{Lowerer, Result};
use crate::ir::{LoadKind, Op, Value};

impl View {
    pub(super) fn may_overlap(&self, other: &Self) -> bool {
        self.roots.iter().any(|root| other.roots.contains(root))
    }
}

impl Lowerer {
    /// `to[...] = from`, where both have axes.
    pub(super) fn copy_array(&mut self, to: &View, from: &View) -> Result<()> {
        let mut to = self.components(to);
        let mut from = self.stretched(from, &mut to)?;
        if let Some(shape) = from.vector_shape() {
            let numbers = self.gather(&from, &shape, LoadKind::Plain);
            return self.scatter(&to, numbers);
        }
        if to.may_overlap(&from) {
            self.order_copy(&mut to, &mut [&mut from])?;
        }
        self.copy_elements(&to, &from)
    }

    /// `from` broadcast to the shape of `to`. If that fails at run time, neither view is touched.
    pub(super) fn stretched(&mut self, from: &View, to: &mut View) -> Result<View> {
        let from = self.components(from);
        let Some(extra) = to.axes.len().checked_sub(from.axes.len()) else {
            let (from, to) = (Val::from(from), Val::from(to.clone()));
            return self.fail(format!("{from} can't be assigned to {to}"));
        };
        let once = Dim { extent: Value::i64(1), stride: Value::i64(0) };
        let (mut fits, mut axes) = (Value::TRUE, Vec::new());
        for (at, dim) in to.axes.iter_mut().enumerate() {
            let own = at.checked_sub(extra).map_or(once, |at| from.axes[at]);
            let same = self.build.test(Op::Eq, own.extent, dim.extent);
            let single = self.build.test(Op::Eq, own.extent, once.extent);
            let fine = self.build.binary(Op::Or, same, single);
            fits = self.build.binary(Op::And, fits, fine);
            let mut stride = self.build.select(single, once.stride, own.stride);
            if own.extent == dim.extent || single == Value::FALSE {
                (dim.extent, stride) = (own.extent, own.stride);
            }
            axes.push(Dim { extent: dim.extent, stride });
        }
        let message = "the array's shape doesn't fit this slice";
        if fits == Value::FALSE {
            return self.fail(message);
        }
        self.raise_unless(fits, "ValueError", message);
        let mut from = View { axes, ..from };
        self.guard([to, &mut from], fits);
        Ok(from)
    }

    fn guard<'a>(&mut self, views: impl IntoIterator<Item = &'a mut View>, ok: Value) {
        for view in views {
            view.valid = self.build.binary(Op::And, view.valid, ok);
        }
    }

    fn copy_elements(&mut self, to: &View, from: &View) -> Result<()> {
        let Some(dim) = to.axes.first() else {
            let item = self.load(from.clone());
            return self.store(to, &item);
        };
        self.for_each(dim.extent, &|this, at| {
            let (to, from) = (this.step_into(to, at), this.step_into(from, at));
            this.copy_elements(&to, &from)
        });
        Ok(())
    }

    /// Rearranges views of one shape, which may share memory, so that a copy in C order reads
    /// each element before it is overwritten. There may be no such order, as for a transpose, and no
    /// room for a temporary: that is a fault.
    pub(super) fn order_copy(&mut self, to: &mut View, sources: &mut [&mut View]) -> Result<()> {
        let layout = |view: &View| {
            let (unit, size) = (view.element.alignment(), view.element.size());
            let strides = view.axes.iter().map(|dim| Val::from(dim.stride));
            let [unit, size] = [unit, size].map(|bytes| Value::i64(bytes as i64));
            let parts = [view.root, view.offset, unit, size].map(Val::from);
            Val::tuple(parts.into_iter().chain([Val::tuple(strides)]))
        };
        self.sort_axes(to, sources);
        let shape = Val::tuple(to.axes.iter().map(|dim| dim.extent));
        let layouts = Val::tuple(sources.iter().map(|it| layout(it)));
        let plan = self.call_library("copies", "common_order", vec![shape, layout(to), layouts])?;
        let plan = plan.leaves();
        let message = "these arrays overlap in a way that needs a temporary copy";
        self.raise_unless(plan[0], "ValueError", message);
        for view in sources.iter_mut().map(|it| &mut **it).chain([to]) {
            self.guard([&mut *view], plan[0]);
            for (dim, &is_reversed) in view.axes.iter_mut().zip(&plan[1..]) {
                let last = self.build.with(Op::Sub, dim.extent, 1);
                let start = self.build.select(is_reversed, last, Value::i64(0));
                let distance = self.build.binary(Op::Mul, start, dim.stride);
                view.offset = self.build.binary(Op::Add, view.offset, distance);
                let backward = self.build.unary(Op::Neg, dim.stride);
                dim.stride = self.build.select(is_reversed, backward, dim.stride);
            }
        }
        Ok(())
    }

    /// Puts the axes along which `to` has the longest strides first.
    fn sort_axes(&mut self, to: &mut View, sources: &mut [&mut View]) {
        let rank = to.axes.len();
        for at in (1..rank).rev().flat_map(|end| 0..end) {
            let [outer, inner] = [at, at + 1].map(|at| {
                let backward = self.build.unary(Op::Neg, to.axes[at].stride);
                self.build.binary(Op::Max, to.axes[at].stride, backward)
            });
            let swaps = self.build.test(Op::Lt, outer, inner);
            for axes in sources.iter_mut().map(|it| &mut it.axes).chain([&mut to.axes]) {
                let mut either = |a: Dim, b: Dim| Dim {
                    extent: self.build.select(swaps, b.extent, a.extent),
                    stride: self.build.select(swaps, b.stride, a.stride),
                };
                (axes[at], axes[at + 1]) =
                    (either(axes[at], axes[at + 1]), either(axes[at + 1], axes[at]));
            }
        }
    }
}
