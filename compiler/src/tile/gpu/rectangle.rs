//! Finds the accesses whose elements are a rectangle of their argument, which the copy engine can take.
//!
//! The analysis leaves tests for run time, such as that no index wraps. Where one fails, the threads
//! make the copy. So do they if the rectangle isn't surely inside the argument.

use chalco_contract::TensorMap;

use super::layout::Layout;
use super::shared::{BANK_BYTES, Bits};
use super::{Lowering, Setting};
use crate::ir::{self, Type, Value};
use crate::tile::ir::*;

/// Of a step's coefficient, and of the analysis's depth.
const LARGEST: i64 = 1 << 24;
const MOST_VISITS: usize = 256;

/// A coefficient that is not negative, times the argument in a word if there is one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Step {
    pub coefficient: i64,
    pub word: Option<(u32, Type)>,
}

/// What each bit of an element's number adds.
type Steps = Vec<Step>;

/// Which elements are true.
#[derive(Clone)]
enum Limit {
    /// All or none, as the first is.
    Uniform(Tile),
    /// Those of `value` that are less than `bound`, or at most that. Without one, those that don't wrap.
    Below { value: Tile, steps: Steps, bound: Option<Tile>, is_strict: bool },
    /// All, if this is not negative.
    Natural(Tile),
}

/// Its offsets are the first one plus `line * stride + column`.
#[derive(Clone)]
pub(super) struct Rectangle {
    /// The bits of an element's column, and of its line.
    pub along: Bits,
    pub across: Bits,
    pub stride: Step,
    mask: Vec<Limit>,
    /// These must be true of every element.
    tests: Vec<Limit>,
}

/// A rectangle's numbers at run time. What is past its lines and columns is masked.
pub(super) struct Extent {
    pub start: Value,
    pub stride: Value,
    /// This and the next are `I32`.
    pub lines: Value,
    pub columns: Value,
    /// Whether it is all as the analysis says, aligned, and in bounds.
    pub is_usable: Value,
}

struct Analysis<'a> {
    setting: &'a Setting<'a>,
    definitions: &'a [Option<&'a Inst>],
    tests: Vec<Limit>,
    visits: usize,
}

impl Step {
    fn of(coefficient: i64) -> Self {
        Self { coefficient, word: None }
    }

    fn new(coefficient: i64, a: Self, b: Self) -> Option<Self> {
        let word = a.word.or(b.word).filter(|_| coefficient > 0);
        (0..LARGEST).contains(&coefficient).then_some(Self { coefficient, word })
    }

    fn times(self, other: Self) -> Option<Self> {
        let is_linear = self.word.is_none() || other.word.is_none();
        Self::new(self.coefficient * other.coefficient, self, other).filter(|_| is_linear)
    }

    fn plus(self, other: Self) -> Option<Self> {
        let is_alike = self.word == other.word || self.coefficient.min(other.coefficient) == 0;
        Self::new(self.coefficient + other.coefficient, self, other).filter(|_| is_alike)
    }
}

/// The step from each place on an axis to the next, if that is always the same.
fn step_along(steps: &[Step], axis: &[u8]) -> Option<Step> {
    let first = steps[usize::from(axis[0])];
    let is_even =
        |(at, &bit): (usize, &u8)| first.times(Step::of(1 << at)) == Some(steps[usize::from(bit)]);
    axis.iter().enumerate().all(is_even).then_some(first)
}

fn moved(steps: &[Step], map: &Reindex, bits: u8) -> Steps {
    let step = |bit| steps.get(usize::from(map.source_bit(bit)?)).copied();
    (0..bits).map(|bit| step(bit).unwrap_or_default()).collect()
}

/// Whether a limit with these steps cuts off the end of the axis `at`.
fn cuts(steps: &[Step], axes: [&Bits; 2], at: usize) -> bool {
    [at, 1 - at].map(|at| step_along(steps, axes[at])) == [1, 0].map(|it| Some(Step::of(it)))
}

impl Rectangle {
    /// `orders` are the bits that may be along a line, each with those across.
    pub fn of(
        access: &Inst,
        mask: Tile,
        orders: impl Iterator<Item = (Bits, Bits)>,
        setting: &Setting<'_>,
        definitions: &[Option<&Inst>],
    ) -> Option<Self> {
        let mut analysis = Analysis { setting, definitions, tests: Vec::new(), visits: 0 };
        let offsets = access.args[0];
        let (steps, mask) = (analysis.steps(offsets, offsets.bits)?, analysis.limits(mask)?);
        let with_stride = |(along, across): (Bits, Bits)| {
            let stride = step_along(&steps, &across).filter(|it| it.coefficient > 0)?;
            let is_adjacent = step_along(&steps, &along) == Some(Step::of(1));
            (is_adjacent && 1 << across.len() <= TensorMap::MOST_LINES)
                .then_some((along, across, stride))
        };
        let uncut = |(along, across, _): &(Bits, Bits, Step)| {
            let is_cut = |limit: &&Limit| matches!(limit, Limit::Below { steps, .. } if (0..2).any(|at| cuts(steps, [across, along], at)));
            mask.len() - mask.iter().filter(is_cut).count()
        };
        let (along, across, stride) = orders.filter_map(with_stride).min_by_key(uncut)?;
        Some(Self { along, across, stride, mask, tests: analysis.tests })
    }
}

impl<'a> Analysis<'a> {
    fn is_uniform(&self, tile: Tile) -> bool {
        ones(tile.bits) & !self.setting.sure[tile].constant_bits() == 0
    }

    fn definition(&mut self, tile: Tile) -> Option<&'a Inst> {
        self.visits += 1;
        self.definitions[tile.index()].filter(|_| self.visits < MOST_VISITS)
    }

    /// The value of a uniform tile, if the launch knows it.
    fn factor(&mut self, tile: Tile) -> Option<Step> {
        let Inst { op, args, .. } = self.definition(tile)?;
        match op {
            _ if !matches!(tile.ty, Type::I32 | Type::I64) => None,
            Op::Constant(number) => {
                Step::of(1).times(Step::of(i32::try_from(number.int()).ok()?.into()))
            }
            Op::Scalar(ir::Op::Param(word)) if self.setting.assumptions.units.contains(word) => {
                Some(Step::of(1))
            }
            Op::Scalar(ir::Op::Param(word)) => {
                Some(Step { coefficient: 1, word: Some((*word, tile.ty)) })
            }
            Op::Scalar(ir::Op::Cast) | Op::Reindex(_) => self.factor(args[0]),
            Op::Scalar(ir::Op::Mul) => self.factor(args[0])?.times(self.factor(args[1])?),
            _ => None,
        }
    }

    /// Each element is the first plus these, wrapped to the tile's type.
    fn steps(&mut self, tile: Tile, bits: u8) -> Option<Steps> {
        if self.is_uniform(tile) {
            return Some(vec![Step::default(); bits.into()]);
        }
        let is_index = matches!(tile.ty, Type::I32 | Type::I64);
        let Inst { op, args, .. } = self.definition(tile).filter(|_| is_index)?;
        match op {
            Op::Iota => Some((0..bits).map(|bit| Step::of(1 << bit)).collect()),
            Op::Reindex(map) if map.flip == 0 => {
                Some(moved(&self.steps(args[0], args[0].bits)?, map, bits))
            }
            Op::Scalar(ir::Op::Add) => {
                let (a, b) = (self.steps(args[0], bits)?, self.steps(args[1], bits)?);
                a.into_iter().zip(b).map(|(a, b)| a.plus(b)).collect()
            }
            Op::Scalar(ir::Op::Sub) if self.is_uniform(args[1]) => self.steps(args[0], bits),
            Op::Scalar(ir::Op::Mul) => {
                let at = args.iter().position(|&it| self.is_uniform(it))?;
                let factor = self.factor(args[at])?;
                self.steps(args[1 - at], bits)?.into_iter().map(|it| it.times(factor)).collect()
            }
            Op::Scalar(ir::Op::Cast) => self.exact(args[0]),
            // Kernels keep the last tiles' indices in range in these two ways.
            Op::Remainder if self.is_uniform(args[1]) => {
                let (value, steps, bound) = (args[0], self.exact(args[0])?, Some(args[1]));
                let below = Limit::Below { value, steps: steps.clone(), bound, is_strict: true };
                self.tests.extend([Limit::Natural(value), below]);
                Some(steps)
            }
            Op::Scalar(ir::Op::Select) => {
                let limits = self.limits(args[0])?;
                self.tests.extend(limits);
                self.steps(args[1], bits)
            }
            _ => None,
        }
    }

    /// The same, with nothing wrapped.
    fn exact(&mut self, value: Tile) -> Option<Steps> {
        let steps = self.steps(value, value.bits)?;
        self.tests.push(Limit::Below {
            value,
            steps: steps.clone(),
            bound: None,
            is_strict: false,
        });
        Some(steps)
    }

    /// An element of the mask is true if all these are.
    fn limits(&mut self, mask: Tile) -> Option<Vec<Limit>> {
        if self.is_uniform(mask) {
            return Some(vec![Limit::Uniform(mask)]);
        }
        let Inst { op, args, .. } = self.definition(mask)?;
        match op {
            Op::Scalar(ir::Op::And) => {
                Some([self.limits(args[0])?, self.limits(args[1])?].concat())
            }
            Op::Reindex(map) if map.flip == 0 => {
                let mut limits = self.limits(args[0])?;
                for limit in &mut limits {
                    if let Limit::Below { steps, .. } = limit {
                        *steps = moved(steps, map, mask.bits);
                    }
                }
                Some(limits)
            }
            Op::Scalar(op @ (ir::Op::Lt | ir::Op::Le)) if self.is_uniform(args[1]) => {
                let (value, bound, is_strict) = (args[0], Some(args[1]), *op == ir::Op::Lt);
                Some(vec![Limit::Below { value, steps: self.exact(value)?, bound, is_strict }])
            }
            // It holds of all if it does of the first.
            Op::Scalar(ir::Op::Lt | ir::Op::Le) if self.is_uniform(args[0]) => {
                self.exact(args[1])?;
                self.tests.push(Limit::Uniform(mask));
                Some(Vec::new())
            }
            _ => None,
        }
    }
}

impl Lowering<'_> {
    fn require(&mut self, all: &mut Value, holds: Value) {
        *all = self.emit.binary(ir::Op::And, *all, holds);
    }

    /// Requires `0 <= value < bound`.
    fn require_below(&mut self, all: &mut Value, value: Value, bound: u64) {
        let value = self.emit.cast(value, Type::U64);
        let holds = self.emit.test(ir::Op::Lt, value, Value::int(Type::U64, bound.into()));
        self.require(all, holds);
    }

    /// The first element as an `I64`, so far from that type's ends that nothing here overflows.
    fn first_of(&mut self, tile: Tile, all: &mut Value) -> Value {
        let first = self.get(tile, Layout::default()).values[0];
        if tile.ty == Type::I64 {
            let shifted = self.emit.with(ir::Op::Add, first, 1i64 << 60);
            self.require_below(all, shifted, 1 << 61);
        }
        self.emit.cast(first, Type::I64)
    }

    /// It is below 2^31, so no product of its factors has wrapped.
    fn step_value(&mut self, step: Step, all: &mut Value) -> Value {
        let Some((word, ty)) = step.word else { return Value::i64(step.coefficient) };
        let factor = self.emit.pure(ir::Op::Param(word), &[], ty);
        let factor = self.emit.cast(factor, Type::I64);
        let value = self.emit.with(ir::Op::Mul, factor, step.coefficient);
        [factor, value].into_iter().for_each(|it| self.require_below(all, it, 1 << 31));
        value
    }

    /// What an element's steps must add up to less than.
    fn room(
        &mut self,
        value: Tile,
        bound: Option<Tile>,
        is_strict: bool,
        all: &mut Value,
    ) -> Value {
        let most = Value::i64(if value.ty == Type::I32 { i32::MAX.into() } else { 1 << 62 });
        let (first, bound) =
            (self.first_of(value, all), bound.map_or(most, |it| self.first_of(it, all)));
        let room = self.emit.binary(ir::Op::Sub, bound, first);
        self.emit.with(ir::Op::Add, room, !is_strict)
    }

    fn require_of_all(&mut self, limit: &Limit, all: &mut Value) {
        let holds = match *limit {
            Limit::Uniform(mask) => self.get(mask, Layout::default()).values[0],
            Limit::Natural(value) => {
                let first = self.first_of(value, all);
                self.emit.test(ir::Op::Le, Value::i64(0), first)
            }
            Limit::Below { value, ref steps, bound, is_strict } => {
                let (mut sums, room) =
                    (Vec::<Step>::new(), self.room(value, bound, is_strict, all));
                for step in steps {
                    match sums.iter_mut().find(|it| it.word == step.word) {
                        Some(sum) => sum.coefficient += step.coefficient,
                        None => sums.push(*step),
                    }
                }
                let span = sums.into_iter().fold(Value::i64(0), |span, sum| {
                    let value = self.step_value(sum, all);
                    self.emit.binary(ir::Op::Add, span, value)
                });
                self.emit.test(ir::Op::Lt, span, room)
            }
        };
        self.require(all, holds);
    }

    /// A quick one is usable only if the masks that change in the loop cut nothing off, and the
    /// argument has no gaps. Most of its arithmetic then leaves the loop.
    pub(super) fn extent(
        &mut self,
        access: &Inst,
        rectangle: &Rectangle,
        is_quick: bool,
    ) -> Extent {
        let Rectangle { along, across, stride, mask, tests } = rectangle;
        let (all, bytes) = (&mut { Value::TRUE }, u64::from(self.setting.element(access).bytes()));
        let stride = self.step_value(*stride, all);
        let less = self.emit.with(ir::Op::Sub, stride, 1);
        self.require_below(all, less, u64::from(TensorMap::LONGEST_STRIDE) / bytes - 1);
        tests.iter().for_each(|test| self.require_of_all(test, all));
        let (axes, mut is_on) = ([across, along], Value::TRUE);
        let mut counts = axes.map(|axis| Value::int(Type::I32, 1 << axis.len()));
        for limit in mask {
            match *limit {
                Limit::Uniform(_) => {
                    let mut holds = Value::TRUE;
                    self.require_of_all(limit, &mut holds);
                    let changes = is_quick && !self.emit.is_invariant(holds);
                    self.require(if changes { &mut *all } else { &mut is_on }, holds);
                }
                Limit::Below { value, ref steps, bound, is_strict }
                    if let Some(at) = (0..2).find(|&at| cuts(steps, axes, at)) =>
                {
                    let room = self.room(value, bound, is_strict, all);
                    if is_quick && !self.emit.is_invariant(room) {
                        self.require_of_all(limit, all);
                        continue;
                    }
                    let room = self.emit.with(ir::Op::Max, room, 0);
                    let room = self.emit.with(ir::Op::Min, room, 1i64 << axes[at].len());
                    let room = self.emit.cast(room, Type::I32);
                    counts[at] = self.emit.binary(ir::Op::Min, counts[at], room);
                }
                _ => self.require_of_all(limit, all),
            }
        }
        let (lines, columns) =
            (self.emit.select(is_on, counts[0], Value::zero(Type::I32)), counts[1]);
        let start = self.get(access.args[0], Layout::default()).values[0];
        let unit = u64::from(TensorMap::UNIT) / bytes;
        let (sure, ty) = (self.setting.sure, self.setting.element(access));
        let vector = sure.vector(sure, access.args[0], access.args[1], ty);
        let is_aligned = 1 << vector.len() == unit && along.starts_with(&vector);
        for length in [stride, columns, start].into_iter().filter(|_| !is_aligned) {
            let rest = self.emit.with(ir::Op::And, length, unit - 1);
            self.require_below(all, rest, 1);
        }
        let [more_lines, more_columns] = counts.map(|count| self.emit.with(ir::Op::Sub, count, 1));
        let bounds = self.setting.bounds[&access.op.memory().expect("it is an access").array];
        let mut is_inside = self.emit.reaches_rectangle(
            bounds,
            start,
            [stride, more_lines, more_columns],
            is_quick,
        );
        // The first panel's coordinates are as if it had its masked part before it.
        let line = (1 << along.len()).min(u64::from(BANK_BYTES) / bytes);
        let [left, above] =
            [(line, columns), (1 << across.len(), counts[0])].map(|(whole, count)| {
                let missing =
                    self.emit.binary(ir::Op::Sub, Value::int(Type::I32, whole.into()), count);
                let missing = self.emit.with(ir::Op::Max, missing, 0);
                self.emit.cast(missing, Type::I64)
            });
        let above = self.emit.binary(ir::Op::Mul, above, stride);
        let before = self.emit.binary(ir::Op::Add, above, left);
        let corner = self.emit.binary(ir::Op::Sub, start, before);
        self.require_below(&mut is_inside, corner, TensorMap::UNITS / 2 * unit);
        let least = self.emit.binary(ir::Op::Min, lines, columns);
        let mut is_empty = self.emit.test(ir::Op::Eq, least, Value::zero(Type::I32));
        let is_safe = if matches!(access.op, Op::Store(_)) {
            let has_any = self.emit.not(is_empty);
            self.emit.binary(ir::Op::And, has_any, is_inside)
        } else {
            let has_memory = self.emit.has_elements(bounds);
            self.require(&mut is_empty, has_memory);
            self.emit.binary(ir::Op::Or, is_empty, is_inside)
        };
        self.require(all, is_safe);
        Extent { start, stride, lines, columns, is_usable: *all }
    }
}
