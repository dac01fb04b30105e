//! Whether an offset reaches one of an argument's elements, by [`chalco_contract::view`]'s rule.

use chalco_contract::{ELEMENT_SHIFT, view};

use super::emit::Emitter;
use crate::ir::*;

/// Where a launch describes an argument's elements.
#[derive(Clone, Copy)]
pub(super) enum Bounds {
    /// The word of its length.
    Slice(u32),
    /// The first of its view's words, and its rank.
    View(u32, u32),
}

impl Bounds {
    pub fn of(interface: &mut Interface, array: ArrayId) -> Self {
        match interface.array(array).space {
            Space::Global { word, strided: false, .. } => Self::Slice(word + 1),
            Space::Global { rank, .. } => {
                let first = interface.derive(Derived::View(array, 0));
                for at in 1..view::AXES + view::AXIS_WORDS * rank as usize {
                    interface.derive(Derived::View(array, at));
                }
                Self::View(first, rank)
            }
            _ => unreachable!("a pointer is into an argument"),
        }
    }
}

impl Emitter {
    fn view_word(&mut self, bounds: Bounds, at: usize) -> Value {
        match bounds {
            Bounds::View(first, _) => self.pure(Op::Param(first + at as u32), &[], Type::U64),
            Bounds::Slice(_) if at == view::LOWEST => Value::zero(Type::U64),
            Bounds::Slice(word) => {
                let length = self.pure(Op::Param(word), &[], Type::I64);
                self.cast(length, Type::U64)
            }
        }
    }

    /// Whether `place` and the `more` after it are less than the view's word `limit`.
    fn all_below(&mut self, place: Value, more: Value, bounds: Bounds, limit: usize) -> Value {
        let limit = self.view_word(bounds, limit);
        let is_one = more == Value::zero(Type::U64);
        let limit = if is_one { limit } else { self.binary(Op::Max, limit, more) };
        let limit = self.binary(Op::Sub, limit, more);
        self.test(Op::Lt, place, limit)
    }

    /// A quick test of this offset and the `more` after it, which misses some that do reach elements.
    pub fn surely_reaches(&mut self, bounds: Bounds, offset: Value, more: Value) -> Value {
        let [place, more] = [offset, more].map(|it| self.cast(it, Type::U64));
        self.all_below(place, more, bounds, view::SURE)
    }

    /// The offset's place in its run of adjacent elements, or else a greater number. With it come
    /// each axis's stride, and how many more of those stay in the view.
    fn decompose(&mut self, bounds: Bounds, offset: Value) -> (Value, Vec<[Value; 2]>) {
        let (offset, lowest) = (self.cast(offset, Type::U64), self.view_word(bounds, view::LOWEST));
        let (mut rest, mut axes) = (self.binary(Op::Sub, offset, lowest), Vec::new());
        let Bounds::View(_, rank) = bounds else { return (rest, axes) };
        for axis in 0..rank as usize {
            let [stride, last, multiplier, shift] = [0, 1, 2, 3]
                .map(|at| self.view_word(bounds, view::AXES + axis * view::AXIS_WORDS + at));
            let (doubled, shift) = (self.with(Op::Shl, rest, 1), self.cast(shift, Type::U32));
            let high = self.binary(Op::MulHigh, doubled, multiplier);
            let fit = self.binary(Op::Shr, high, shift);
            let index = self.binary(Op::Min, fit, last);
            let distance = self.binary(Op::Mul, index, stride);
            rest = self.binary(Op::Sub, rest, distance);
            axes.push([stride, self.binary(Op::Sub, last, index)]);
        }
        (rest, axes)
    }

    fn place_in_run(&mut self, bounds: Bounds, offset: Value) -> Value {
        self.decompose(bounds, offset).0
    }

    /// Whether `1 + lines` of `1 + columns` offsets each, from `start`, surely reach elements: all in
    /// one run, or a line in each run along an axis. A quick test misses more.
    pub fn reaches_rectangle(
        &mut self,
        bounds: Bounds,
        start: Value,
        sizes: [Value; 3],
        is_quick: bool,
    ) -> Value {
        let [stride, lines, columns] = sizes.map(|it| self.cast(it, Type::U64));
        let below = self.binary(Op::Mul, lines, stride);
        let more = self.binary(Op::Add, below, columns);
        let is_sure = self.surely_reaches(bounds, start, more);
        if is_quick || matches!(bounds, Bounds::Slice(_)) {
            return is_sure;
        }
        self.open();
        let (place, axes) = self.decompose(bounds, start);
        let [in_one, in_each] =
            [more, columns].map(|it| self.all_below(place, it, bounds, view::RUN));
        let reaches = axes.into_iter().fold(in_one, |reaches, [own, left]| {
            let tests = [self.test(Op::Eq, own, stride), self.test(Op::Le, lines, left)];
            let along = tests.into_iter().fold(in_each, |all, it| self.binary(Op::And, all, it));
            self.binary(Op::Or, reaches, along)
        });
        let arms = [(Vec::new(), vec![Value::TRUE]), (self.close(), vec![reaches])];
        self.branch(is_sure, arms, &[Type::Bool])[0]
    }

    pub fn has_elements(&mut self, bounds: Bounds) -> Value {
        let size = self.view_word(bounds, view::SIZE);
        self.test(Op::Ne, size, Value::zero(Type::U64))
    }

    /// Whether `width` offsets from this one all reach elements.
    pub fn reaches(&mut self, bounds: Bounds, offset: Value, width: u32) -> Value {
        let place = self.place_in_run(bounds, offset);
        self.all_below(place, Value::int(Type::U64, (width - 1).into()), bounds, view::RUN)
    }

    /// How many offsets from this one reach elements.
    pub fn reached(&mut self, bounds: Bounds, offset: Value) -> Value {
        let (place, run) = (self.place_in_run(bounds, offset), self.view_word(bounds, view::RUN));
        let capped = self.binary(Op::Min, place, run);
        let count = self.binary(Op::Sub, run, capped);
        self.cast(count, Type::I64)
    }

    /// Faults unless `ok`, for this element of a tile and, at an access, this offset.
    pub fn report(
        &mut self,
        site: u32,
        ok: Value,
        element: Value,
        access: Option<(Bounds, Value)>,
    ) {
        let element = self.cast(element, Type::U64);
        let mut details = self.with(Op::Shl, element, ELEMENT_SHIFT);
        if let Some((bounds, _)) = access {
            let size = self.view_word(bounds, view::SIZE);
            let size = self.with(Op::Min, size, (1u64 << ELEMENT_SHIFT) - 1);
            details = self.binary(Op::Or, details, size);
        }
        let (offset, details) =
            (access.map_or(Value::i64(0), |it| it.1), self.cast(details, Type::I64));
        self.perform(Op::Check(site), &[ok, offset, details]);
    }
}
