//! Reading and replacing the components of a vector or a matrix.

use super::value::{Aggregate, Num, Val};
use super::vectors::{Dense, indices};
use super::{Lowerer, Result};
use crate::ir::{Op, Value};
use crate::source::Span;

/// What one index of a subscript takes.
enum Pick {
    /// A position, which has been checked but may be outside the axis.
    One(Value),
    Slice(Vec<usize>),
    NewAxis,
}

impl Lowerer {
    /// `vector[index]`, where `written` is the vector's text.
    pub(super) fn component(&mut self, vector: &Val, index: &Val, written: Span) -> Result<Val> {
        let picks = self.picks(vector, index, written)?;
        self.picked(vector, &picks)
    }

    fn picks(&mut self, vector: &Val, index: &Val, written: Span) -> Result<Vec<Pick>> {
        let shape = vector.vector_type().map(|(shape, _)| shape).unwrap_or_default();
        let name = self.evaluator.sources.text(written).to_owned();
        let (indices, used) = index.as_indices();
        let Some(mut spare) = shape.len().checked_sub(used) else {
            return self
                .fail(format!("too many indices: `{name}` is {vector}, but {used} are given"));
        };
        let whole = |(_, &extent): (usize, &usize)| Pick::Slice((0..extent).collect());
        let (mut picks, mut axes) = (Vec::new(), shape.iter().enumerate());
        for index in indices {
            if index.is_none() {
                picks.push(Pick::NewAxis);
            } else if index.is_ellipsis() {
                picks.extend(axes.by_ref().take(std::mem::take(&mut spare)).map(whole));
            } else if let Some((axis, &extent)) = axes.next() {
                picks.push(match index {
                    Val::Compound(Aggregate::Slice, bounds) => {
                        Pick::Slice(self.constant_slice(bounds, extent, "vector")?)
                    }
                    _ => Pick::One(self.position_among(index, extent, vector, &name, axis)?),
                });
            }
        }
        picks.extend(axes.map(whole));
        Ok(picks)
    }

    fn picked(&mut self, val: &Val, picks: &[Pick]) -> Result<Val> {
        let Some((pick, rest)) = picks.split_first() else { return Ok(val.clone()) };
        let rows = match pick {
            Pick::One(position) => {
                let row = self.tuple_item(val.as_list(), *position)?;
                return self.picked(&row, rest);
            }
            Pick::Slice(chosen) => chosen.iter().map(|&at| &val.as_list()[at]).collect(),
            Pick::NewAxis => vec![val],
        };
        // An empty one is only a sequence, since it has no type.
        let form = |rows: &[Val]| match rows.first() {
            Some(Val::Compound(Aggregate::Subarray, _)) | None => Aggregate::Subarray,
            _ => Aggregate::Ndarray,
        };
        let rows = rows.into_iter().map(|row| self.picked(row, rest));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        Ok(Val::Compound(form(&rows), rows.into()))
    }

    /// What `vector` is after `vector[index] = new`.
    pub(super) fn with_component(
        &mut self,
        vector: &Val,
        index: &Val,
        written: Span,
        new: &Val,
    ) -> Result<Val> {
        let picks = self.picks(vector, index, written)?;
        let extents = picks.iter().filter_map(|pick| match pick {
            Pick::One(_) => None,
            Pick::Slice(chosen) => Some(chosen.len()),
            Pick::NewAxis => Some(1),
        });
        let mut new = self.broadcast_to(new, &Vec::from_iter(extents))?;
        let mut old = self.dense(vector)?;
        let is_real = |it: &Dense| it.items.iter().all(|num| !num.dtype().is_complex());
        let kind = if old.kind().is_open() && (is_real(&new) || !is_real(&old)) {
            // Python's floats take the type of what joins them, as a variable does.
            let join = |kind, num: &Num| self.promotion().join(kind, num.kind);
            new.items.iter().try_fold(old.kind(), join).unwrap_or(old.kind()).adopted()
        } else {
            new = self.as_type(new, old.kind().dtype)?;
            old.kind()
        };
        self.spend(old.items.len())?;
        for (index, item) in indices(&old.shape).zip(&mut old.items) {
            *item = self.convert(*item, kind);
            let Some((here, source)) = self.covers(&picks, &index) else { continue };
            let replacement = self.convert(new.at(&source), kind);
            item.value = self.build.select(here, replacement.value, item.value);
            item.imag = replacement.imag.zip(item.imag).map(|(a, b)| self.build.select(here, a, b));
        }
        Ok(old.value())
    }

    /// Whether `picks` take the component at `index`, and its index among those that they take.
    fn covers(&mut self, picks: &[Pick], index: &[usize]) -> Option<(Value, Vec<usize>)> {
        let (mut here, mut source, mut index) = (Value::TRUE, Vec::new(), index.iter());
        for pick in picks {
            match pick {
                Pick::One(position) => {
                    let is_at =
                        self.build.test(Op::Eq, *position, Value::i64(*index.next()? as i64));
                    here = self.build.binary(Op::And, here, is_at);
                }
                Pick::Slice(chosen) => {
                    let at = index.next()?;
                    source.push(chosen.iter().position(|it| it == at)?);
                }
                Pick::NewAxis => source.push(0),
            }
        }
        Some((here, source))
    }
}
