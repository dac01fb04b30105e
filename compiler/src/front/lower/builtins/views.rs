//! `array.view(type)`. As in NumPy, a type of another size changes the length of the last axis.

use crate::front::lower::value::{Dim, Val, View};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Op, Space, Type, Value};
use crate::request::{Dtype, Element};

impl Lowerer {
    pub(super) fn view_as(&mut self, view: &View, dtype: Dtype) -> Result<Val> {
        let (old, new) = (&view.element, Element::Number(dtype));
        if !matches!(old, Element::Number(old) if old.part() == dtype.part() || old.is_integral() && dtype.is_integral())
        {
            self.note_punning(view);
        }
        let is_number = matches!(old, Element::Number(_));
        if is_number && (old.size(), old.alignment()) == (new.size(), new.alignment()) {
            return Ok(View { element: new, ..view.clone() }.into());
        }
        let Some((last, others)) = view.axes.split_last().filter(|_| is_number) else {
            return self.fail(format!(
                "{} can't be viewed as {}",
                Val::from(view.clone()),
                dtype.name()
            ));
        };
        let units = [old.alignment(), new.alignment()];
        let (offset, mut aligned) = self.rescaled(view.offset, units);
        let mut axes = Vec::new();
        for dim in others {
            let (stride, is_whole) = self.rescaled(dim.stride, units);
            let fine = self.unless_at_most(1, dim.extent, is_whole);
            aligned = self.build.binary(Op::And, aligned, fine);
            axes.push(Dim { extent: dim.extent, stride });
        }
        if new.alignment() > old.alignment() {
            let starts_aligned = self.roots_are_aligned(view, new.alignment());
            aligned = self.build.binary(Op::And, aligned, starts_aligned);
        }
        let (extent, is_whole) = self.rescaled(last.extent, [old.size(), new.size()]);
        axes.push(Dim { extent, stride: Value::i64(new.units() as i64) });
        let dense = self.build.test(Op::Eq, last.stride, Value::i64(old.units() as i64));
        let dense = self.unless_at_most(1, last.extent, dense);
        let fits = self.build.binary(Op::And, dense, is_whole);
        let aligned = self.unless_at_most(0, last.extent, aligned);

        let (name, mut valid) = (dtype.name(), view.valid);
        for (ok, need) in [
            (fits, format!("a contiguous last axis that holds a whole number of {name}")),
            (
                aligned,
                format!("an array and rows that start at multiples of {} bytes", new.alignment()),
            ),
        ] {
            let message = format!("`view` needs {need}");
            if ok == Value::FALSE {
                return self.fail(message);
            }
            self.raise_unless(ok, "ValueError", &message);
            valid = self.build.binary(Op::And, valid, ok);
        }
        self.note_smallest_access(view, dtype.storage());
        Ok(View { element: new, offset, axes, valid, ..view.clone() }.into())
    }

    /// A count of units of `from` bytes as one of `to` bytes, and whether that is exact.
    fn rescaled(&mut self, count: Value, [from, to]: [u64; 2]) -> (Value, Value) {
        if from >= to {
            return (self.build.with(Op::Mul, count, (from / to).into()), Value::TRUE);
        }
        let [quotient, rest] =
            [Op::Div, Op::Rem].map(|op| self.build.with(op, count, (to / from).into()));
        (quotient, self.build.test(Op::Eq, rest, Value::i64(0)))
    }

    /// `ok`, which doesn't matter for an `extent` of at most `few`.
    fn unless_at_most(&mut self, few: i64, extent: Value, ok: Value) -> Value {
        let is_short = self.build.test(Op::Le, extent, Value::i64(few));
        self.build.binary(Op::Or, is_short, ok)
    }

    /// Offsets count from an array's start. Only an argument may start anywhere.
    fn roots_are_aligned(&mut self, view: &View, bytes: u64) -> Value {
        view.roots.iter().fold(Value::TRUE, |all, &root| {
            let Space::Global { word, .. } = self.interface.array(root).space else { return all };
            let build = &mut self.build;
            let address = build.emit(Op::Param(word), &[], Type::U64);
            let rest = build.with(Op::And, address, (bytes - 1).into());
            let aligned = build.test(Op::Eq, rest, Value::zero(Type::U64));
            let elsewhere = build.test(Op::Ne, view.root, Value::int(Type::I32, root.0.into()));
            let fine = build.binary(Op::Or, aligned, elsewhere);
            build.binary(Op::And, all, fine)
        })
    }

    /// Whether an argument's offsets fit in 32 bits depends on the smallest access to it.
    fn note_smallest_access(&mut self, view: &View, ty: Type) {
        for root in &view.roots {
            let array = &mut self.interface.arrays[root.0 as usize];
            if matches!(array.space, Space::Global { .. }) && ty.bytes() < array.element.bytes() {
                array.unit *= array.element.bytes() / ty.bytes();
                array.element = ty;
            }
        }
    }
}
