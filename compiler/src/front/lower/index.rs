//! Subscripts: indices and slices of arrays and tuples.

use std::rc::Rc;

use super::value::{Aggregate, Dim, Static, Val, View};
use super::{Lowerer, Result};
use crate::diagnostic::Category;
use crate::front::consteval::Object;
use crate::ir::{ArrayId, Cause, Op, Space, Type, Value};
use crate::request::{Dtype, Element};
use crate::source::Span;

/// A longer tuple of constants is indexed through a table in memory.
const LONGEST_SELECT_CHAIN: usize = 4;

impl Lowerer {
    /// `container[index]`, where `written` is the container's text.
    pub(super) fn subscript(&mut self, container: &Val, index: &Val, written: Span) -> Result<Val> {
        self.subscript_in_place(container, index, written).map(|part| self.loaded(part))
    }

    /// As [`Self::subscript`], but a vector in memory is not loaded.
    pub(super) fn subscript_in_place(
        &mut self,
        container: &Val,
        index: &Val,
        written: Span,
    ) -> Result<Val> {
        match container {
            Val::Array(view) => {
                let part = self.index(view, index, written)?;
                Ok(self.load_number(part))
            }
            _ if container.is_instance()
                && let Some(item) = self.special(container, "getitem", &[index])? =>
            {
                Ok(item)
            }
            _ if container.is_vector() => self.component(container, index, written),
            Val::Compound(Aggregate::Named(_) | Aggregate::Record(_), _)
                if let Some(name) = index.as_str() =>
            {
                self.attribute(container, name)
            }
            Val::Compound(form, items) if container.as_tuple().is_some() => {
                self.index_tuple(form, items, index, written)
            }
            Val::Static(Static(dict @ Object::Dict(_))) => {
                let Some(key) = index.to_object().or_else(|| self.member_key(dict, index)) else {
                    let error = self.error("a dict's key must be a constant");
                    return Err(error
                        .help("to look up a run-time value, index a tuple or an `np.array`")
                        .into());
                };
                let item = self.evaluator.item(dict, &key, self.build.span)?;
                self.import_object(item)
            }
            Val::Static(Static(class @ Object::Namespace(scope))) if scope.is_enum() => {
                self.find_member(class, index, false)
            }
            Val::Static(Static(Object::Function(_))) => {
                let error =
                    self.error("a kernel can't launch another").because(Category::Unsupported);
                Err(error.help("call it as a helper, without the brackets").into())
            }
            _ => Err(self.unusable(container, "can't be indexed")),
        }
    }

    /// The part of `view` that `index` names, with each integer checked against its axis.
    pub(super) fn index(&mut self, view: &View, index: &Val, written: Span) -> Result<View> {
        if let Some(name) = index.as_str() {
            return self.field(view, name);
        }
        let (indices, used) = index.as_indices();
        match &view.element {
            Element::Record(record) if view.axes.is_empty() && matches!(index, Val::Num(_)) => {
                let (name, whole) = (self.written_name(view, written), Val::from(view.clone()));
                let at = self.position_among(index, record.fields.len(), &whole, &name, 0)?;
                let Some(at) = at.as_int() else {
                    return self.fail("a record's field must be chosen by a constant");
                };
                return self.field(view, &record.fields[at as usize].name);
            }
            Element::Vector(_)
                if used > view.axes.len() || indices.iter().rev().skip(1).any(Val::is_ellipsis) =>
            {
                let numbers = self.components(view);
                let part = self.index(&numbers, index, written)?;
                let is_in_one =
                    indices.iter().take(view.axes.len()).all(|it| matches!(it, Val::Num(_)));
                return Ok(part.as_vector().filter(|_| is_in_one).unwrap_or(part));
            }
            _ => {}
        }
        let Some(mut spare) = view.axes.len().checked_sub(used) else {
            let (name, array) = (self.written_name(view, written), Val::from(view.clone()));
            return self
                .fail(format!("too many indices: `{name}` is {array}, but {used} are given"));
        };
        let mut part = View { axes: Vec::new(), ..view.clone() };
        let mut axes = view.axes.iter().copied().enumerate();
        for index in indices {
            if index.is_none() {
                part.axes.push(Dim { extent: Value::i64(1), stride: Value::i64(0) });
            } else if index.is_ellipsis() {
                part.axes
                    .extend(axes.by_ref().take(std::mem::take(&mut spare)).map(|(_, dim)| dim));
            } else if let Some((axis, dim)) = axes.next() {
                let position = if let Val::Compound(Aggregate::Slice, bounds) = index {
                    let (start, extent, step) = self.slice(bounds, dim.extent)?;
                    part.axes
                        .push(Dim { extent, stride: self.build.binary(Op::Mul, dim.stride, step) });
                    start
                } else {
                    let name = self.written_name(view, written);
                    let (position, ok) =
                        self.checked_position(index, dim.extent, name, &view.roots, axis)?;
                    part.valid = self.build.binary(Op::And, part.valid, ok);
                    position
                };
                part.offset = self.advance(part.offset, position, dim.stride);
            }
        }
        part.axes.extend(axes.map(|(_, dim)| dim));
        Ok(part)
    }

    /// `view[position]`, for a position that is known to be in bounds.
    pub(super) fn step_into(&mut self, view: &View, position: Value) -> View {
        let offset = self.advance(view.offset, position, view.axes[0].stride);
        View { offset, axes: view.axes[1..].to_vec(), ..view.clone() }
    }

    fn advance(&mut self, offset: Value, steps: Value, stride: Value) -> Value {
        let distance = self.build.binary(Op::Mul, steps, stride);
        self.build.binary(Op::Add, offset, distance)
    }

    /// What messages call the array: the user's own words, even from inside the library.
    fn written_name(&self, view: &View, written: Span) -> String {
        if self.evaluator.sources.is_library(written) {
            self.interface.array(view.roots[0]).name.clone()
        } else {
            self.evaluator.sources.text(written).to_owned()
        }
    }

    /// The kernel's arguments among `roots`, if a helper knows them by another name, or it is a map.
    fn arguments_behind(&self, name: &str, roots: &[ArrayId]) -> Vec<String> {
        let arrays = roots.iter().map(|&root| self.interface.array(root));
        let arguments = arrays.filter(|array| matches!(array.space, Space::Global { .. }));
        let names: Vec<_> = arguments.map(|array| array.name.clone()).collect();
        let is_renamed = self.helper_frames().next().is_some() && names != [name];
        if is_renamed || self.interface.is_map { names } else { Vec::new() }
    }

    /// The position that `index` names on an axis, and whether it is in bounds.
    fn checked_position(
        &mut self,
        index: &Val,
        extent: Value,
        array: String,
        roots: &[ArrayId],
        axis: usize,
    ) -> Result<(Value, Value)> {
        let num = match index {
            Val::Num(num) if num.dtype().is_integral() && num.dtype() != Dtype::Bool => *num,
            _ => {
                let error = self.error(format!("an index must be an integer, but this is {index}"));
                return Err(match index {
                    Val::Num(num) if num.dtype() == Dtype::Bool => {
                        error.help("convert it with `int()`")
                    }
                    Val::Num(_) => self.not_an_integer(error, index),
                    _ if index.is_vector() => {
                        error.help("for one index along each axis, use `tuple(..)` of it")
                    }
                    Val::Static(Static(Object::External(path))) => self.unknown_external(path),
                    _ => error,
                }
                .into());
            }
        };
        let (index, unsigned) = (self.build.cast(num.value, Type::I64), num.dtype().is_unsigned());
        let position = if unsigned { index } else { self.build.binary(Op::Wrap, index, extent) };
        if self.options.unchecked {
            return Ok((position, Value::TRUE));
        }
        let ok = self.build.test(Op::Within, position, extent);
        if ok != Value::TRUE {
            // Narrower unsigned indices read the same as signed ones.
            let unsigned = num.dtype() == Dtype::U64;
            let arguments = self.arguments_behind(&array, roots);
            let site = self.site(Cause::Index { array, arguments, axis: axis as u32, unsigned });
            self.build.perform(Op::Check(site), &[ok, index, extent]);
        }
        Ok((position, ok))
    }

    /// The first position, the length and the step of a slice of `extent` items.
    fn slice(&mut self, bounds: &[Val], extent: Value) -> Result<(Value, Value, Value)> {
        let step = if bounds[2].is_none() { Value::i64(1) } else { self.slice_bound(&bounds[2])? };
        let moves = self.build.test(Op::Ne, step, Value::i64(0));
        self.raise_unless(moves, "ValueError", "slice step cannot be zero");
        let down = self.build.test(Op::Lt, step, Value::i64(0));
        let last = self.build.with(Op::Sub, extent, 1);
        let lowest = self.build.select(down, Value::i64(-1), Value::i64(0));
        let highest = self.build.select(down, last, extent);
        // A forward slice that starts past the end is empty. Left unclipped, its start stays a sum
        // of terms, whose alignment and neighbours the passes can see.
        let highest_start = Some(highest).filter(|_| down != Value::FALSE);
        let mut clipped = |bound: &Val, if_down, if_up, limit: Option<Value>| -> Result<Value> {
            if bound.is_none() {
                return Ok(self.build.select(down, if_down, if_up));
            }
            let index = self.slice_bound(bound)?;
            let position = self.build.binary(Op::Wrap, index, extent);
            let raised = self.build.binary(Op::Max, position, lowest);
            Ok(limit.map_or(raised, |limit| self.build.binary(Op::Min, raised, limit)))
        };
        let start = clipped(&bounds[0], highest, lowest, highest_start)?;
        let stop = clipped(&bounds[1], lowest, highest, Some(highest))?;
        let length = if step == Value::i64(1) {
            self.build.binary(Op::Sub, stop, start)
        } else {
            let backward = self.build.binary(Op::Sub, start, stop);
            let steps = self.build.binary(Op::Div, backward, step);
            self.build.unary(Op::Neg, steps)
        };
        Ok((start, self.build.with(Op::Max, length, 0), step))
    }

    fn slice_bound(&mut self, bound: &Val) -> Result<Value> {
        let mut value = self.integer(bound)?.value;
        if value.ty() == Type::U64 {
            value = self.build.with(Op::Min, value, i64::MAX.into());
        }
        Ok(self.build.cast(value, Type::I64))
    }

    fn index_tuple(
        &mut self,
        form: &Aggregate,
        items: &Rc<[Val]>,
        index: &Val,
        written: Span,
    ) -> Result<Val> {
        if let Val::Compound(Aggregate::Slice, bounds) = index {
            let chosen = self.constant_slice(bounds, items.len(), "tuple")?;
            return Ok(Val::Compound(
                form.sliced(),
                chosen.iter().map(|&at| items[at].clone()).collect(),
            ));
        }
        let (name, whole) = (
            self.evaluator.sources.text(written).to_owned(),
            Val::Compound(form.clone(), items.clone()),
        );
        let position = self.position_among(index, items.len(), &whole, &name, 0)?;
        self.tuple_item(items, position)
    }

    /// The positions that a slice takes among the `count` items of a tuple or a vector.
    pub(super) fn constant_slice(
        &mut self,
        bounds: &[Val],
        count: usize,
        what: &str,
    ) -> Result<Vec<usize>> {
        let (start, count, step) = self.slice(bounds, Value::i64(count as i64))?;
        match (start.as_int(), count.as_int(), step.as_int()) {
            (Some(start), Some(count), Some(step)) => {
                Ok((0..count).map(|at| (start + at * step) as usize).collect())
            }
            _ => self.fail(format!("the bounds of a {what}'s slice must be constants")),
        }
    }

    /// The checked position that `index` names among the `count` items on an axis of `whole`.
    pub(super) fn position_among(
        &mut self,
        index: &Val,
        count: usize,
        whole: &Val,
        name: &str,
        axis: usize,
    ) -> Result<Value> {
        if let Some(at) =
            index.as_int().filter(|at| !(-(count as i128)..count as i128).contains(at))
        {
            return self.fail(format!("index {at} is out of range for `{name}`, {whole}"));
        }
        let length = Value::i64(count as i64);
        Ok(self.checked_position(index, length, name.to_owned(), &[], axis)?.0)
    }

    /// `items[position]`, or zeros if that is out of bounds.
    pub(super) fn tuple_item(&mut self, items: &[Val], position: Value) -> Result<Val> {
        if let Some(item) = position.as_int().and_then(|at| items.get(usize::try_from(at).ok()?)) {
            return Ok(item.clone());
        }
        self.spend(items.len() / 8)?;
        if items.len() > LONGEST_SELECT_CHAIN
            && let Some((table, kind)) = self.tabulate(items)?
        {
            let valid = self.build.test(Op::Within, position, table.axes[0].extent);
            let item = View { valid, ..self.step_into(&table, position) };
            let item = self.load(item);
            return Ok(self.convert(self.number(&item)?, kind).into());
        }
        self.choose(items, position).ok_or_else(|| {
            let error = self
                .error("this tuple's items have no common type, so its index must be a constant");
            error.help("a `for` loop over the tuple gives each item with its own type").into()
        })
    }
}
