//! How each tile's value changes from one element to another: what Triton calls its contiguity,
//! constancy and divisibility.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ir::*;
use crate::ir::{self, Const, Type};

/// More trailing zeros than this make no difference.
const MOST_ZEROS: u32 = 40;

/// An element is a base plus the step of each set bit of its number, wrapped to its type.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Form {
    /// The base depends on the bits that have none. Only an integer has another step than 0.
    steps: SmallVec<[Option<i64>; 16]>,
    /// The trailing zeros of the base.
    zeros: u32,
    /// The base, if it is a constant.
    base: Option<i64>,
    /// The bit that is likely to have a step of 1.
    pub fastest: Option<u8>,
}

/// What a version takes for granted about its integer arguments, by their words.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Assumptions {
    pub units: Vec<u32>,
    /// Arguments that may be 1. This only decides which threads hold which elements.
    pub likely_units: Vec<u32>,
    pub zeros: FxHashMap<u32, u32>,
    /// Whether arrays start at multiples of 16 bytes.
    pub is_aligned: bool,
}

pub(super) struct Forms(Vec<Form>);

impl std::ops::Index<Tile> for Forms {
    type Output = Form;

    fn index(&self, tile: Tile) -> &Form {
        &self.0[tile.index()]
    }
}

fn zeros_of(number: i64) -> u32 {
    number.trailing_zeros().min(MOST_ZEROS)
}

impl Form {
    pub fn step(&self, bit: u8) -> Option<i64> {
        self.steps.get(usize::from(bit)).copied().unwrap_or(Some(0))
    }

    fn bits_where(&self, test: impl Fn(Option<i64>) -> bool) -> u32 {
        self.steps.iter().enumerate().map(|(bit, &step)| u32::from(test(step)) << bit).sum()
    }

    /// The bits that the value doesn't depend on. Those past the tile's own are among them.
    pub fn constant_bits(&self) -> u32 {
        !self.bits_where(|step| step != Some(0))
    }

    /// The bits with a known step that isn't 0.
    pub fn linear_bits(&self) -> u32 {
        self.bits_where(|step| step.is_some_and(|step| step != 0))
    }

    /// The sum of the steps of these bits, which must have them.
    pub fn distance(&self, bits: u32) -> i64 {
        each_bit(bits).filter_map(|bit| self.step(bit)).fold(0, i64::wrapping_add)
    }

    /// The trailing zeros of the elements in which the bits of `apart` are clear.
    pub fn zeros_without(&self, apart: u32) -> u32 {
        let steps = each_bit(self.linear_bits() & !apart).filter_map(|bit| self.step(bit));
        steps.map(zeros_of).fold(self.zeros, u32::min)
    }

    fn constant(&self) -> Option<i64> {
        self.base.filter(|_| self.linear_bits() == 0)
    }

    /// With only the steps of `kept`, and those that are 0.
    fn keeping(&self, kept: u32) -> Self {
        let (mut form, lost) = (self.clone(), self.linear_bits() & !kept);
        each_bit(lost).for_each(|bit| form.steps[usize::from(bit)] = None);
        Self { zeros: self.zeros_without(kept), base: self.base.filter(|_| lost == 0), ..form }
    }

    /// The bits whose steps only fill low bits that are otherwise zero, of which at most `most`.
    fn carry_free(&self, most: u32) -> u32 {
        let mut rising =
            Vec::from_iter(each_bit(self.linear_bits()).filter(|&it| self.step(it) > Some(0)));
        rising.sort_by_key(|&bit| self.step(bit));
        let mut sets =
            (1..=rising.len()).rev().map(|count| rising[..count].iter().map(|bit| 1 << bit).sum());
        sets.find(|&bits| self.distance(bits) < 1 << self.zeros_without(bits).min(most))
            .unwrap_or(0)
    }

    /// The least and the greatest element before wrapping, if all are known.
    fn range(&self) -> Option<(i128, i128)> {
        let base = i128::from(self.base?);
        let add = |(low, high), step: &Option<i64>| {
            step.map(i128::from).map(|step| (low + step.min(0), high + step.max(0)))
        };
        self.steps.iter().try_fold((base, base), add)
    }

    fn fits(&self, (least, most): (i128, i128)) -> bool {
        self.range().is_some_and(|(low, high)| least <= low && high <= most)
    }

    /// A function of `args`, and nothing more is known.
    fn opaque(bits: u8, args: &[&Self]) -> Self {
        let constant = args.iter().fold(u32::MAX, |all, arg| all & arg.constant_bits());
        Self::constant_along(bits, constant)
    }

    fn constant_along(bits: u8, constant: u32) -> Self {
        Self {
            steps: (0..bits).map(|bit| (constant >> bit & 1 == 1).then_some(0)).collect(),
            ..Self::default()
        }
    }

    fn number(bits: u8, number: i64) -> Self {
        Self { zeros: zeros_of(number), base: Some(number), ..Self::constant_along(bits, u32::MAX) }
    }

    fn sum(bits: u8, a: &Self, b: &Self) -> Self {
        let steps = (0..bits).map(|bit| {
            a.step(bit)?.checked_add(b.step(bit)?).filter(|it| it.abs() < 1 << MOST_ZEROS)
        });
        let mut sum = Self { steps: steps.collect(), ..Self::default() };
        let kept = sum.bits_where(|step| step.is_some());
        let (a, b) = (a.keeping(kept), b.keeping(kept));
        sum.base = a.base.zip(b.base).and_then(|(a, b)| a.checked_add(b));
        sum.zeros = sum.base.map_or(a.zeros.min(b.zeros), zeros_of);
        Self { fastest: a.fastest.into_iter().chain(b.fastest).min(), ..sum }
    }

    fn product(bits: u8, a: &Self, b: &Self) -> Self {
        let (a, b) = if a.constant().is_some() { (b, a) } else { (a, b) };
        let times =
            |x: i64, y: i64| x.checked_mul(y).filter(|it| it.unsigned_abs() < 1 << MOST_ZEROS);
        if let Some(factor) = b.constant()
            && let Some(steps) = (0..bits)
                .map(|bit| a.step(bit).map_or(Some(None), |step| times(step, factor).map(Some)))
                .collect()
        {
            let (zeros, base) = (
                (a.zeros + zeros_of(factor)).min(MOST_ZEROS),
                a.base.and_then(|it| times(it, factor)),
            );
            return Self {
                steps,
                zeros,
                base,
                fastest: a.fastest.filter(|_| factor.unsigned_abs() <= 2),
            };
        }
        let zeros = (a.zeros_without(0) + b.zeros_without(0)).min(MOST_ZEROS);
        Self { zeros, ..Self::opaque(bits, &[a, b]) }
    }

    /// One of two values, the same one for all elements.
    fn either(a: &Self, b: &Self) -> Self {
        let bits = a.steps.len().max(b.steps.len()) as u8;
        let steps = (0..bits).map(|bit| a.step(bit).filter(|_| a.step(bit) == b.step(bit)));
        let form = Self { steps: steps.collect(), ..Self::default() };
        let kept = form.bits_where(|step| step.is_some());
        let (a, b) = (a.keeping(kept), b.keeping(kept));
        Self {
            zeros: a.zeros.min(b.zeros),
            base: a.base.filter(|_| a.base == b.base),
            fastest: a.fastest.or(b.fastest),
            ..form
        }
    }

    /// The quotient and the remainder of rounding down, by a multiple of `2^zeros` that is the same
    /// along the bits of `constant`.
    fn divided(&self, bits: u8, zeros: u32, constant: u32) -> [Self; 2] {
        let within = self.keeping(constant).carry_free(zeros);
        let mut remainder = Self::constant_along(bits, constant & self.constant_bits());
        each_bit(within).for_each(|bit| remainder.steps[usize::from(bit)] = self.step(bit));
        (remainder.zeros, remainder.fastest) =
            (self.zeros_without(within).min(zeros), self.fastest);
        [Self::constant_along(bits, constant & self.constant_bits() | within), remainder]
    }
}

struct Analysis<'a> {
    forms: Forms,
    assumptions: &'a Assumptions,
    is_hopeful: bool,
    /// The tiles that are likely to be 1.
    likely_units: Vec<Tile>,
}

impl Forms {
    pub fn sure(program: &Program, assumptions: &Assumptions) -> Self {
        Self::of(program, assumptions, false)
    }

    /// What holds if no dividend is negative. Whatever relies on that must test it.
    pub fn hoped(program: &Program, assumptions: &Assumptions) -> Self {
        Self::of(program, assumptions, true)
    }

    fn of(program: &Program, assumptions: &Assumptions, is_hopeful: bool) -> Self {
        let forms = Self(vec![Form::default(); program.tiles as usize]);
        let mut analysis = Analysis { forms, assumptions, is_hopeful, likely_units: Vec::new() };
        analysis.region(&program.body);
        analysis.forms
    }

    /// The bits along which an access moves neighbouring elements at once, lowest step first.
    pub fn vector(&self, sure: &Self, offsets: Tile, mask: Tile, ty: Type) -> SmallVec<[u8; 4]> {
        let (form, mut vector) = (&self[offsets], SmallVec::<[u8; 4]>::new());
        while ty.bytes() << vector.len() < ir::WIDEST_ACCESS {
            let is_next = |&bit: &u8| form.step(bit) == Some(1 << vector.len());
            let Some(bit) = each_bit(sure[mask].constant_bits() & ones(offsets.bits)).find(is_next)
            else {
                break;
            };
            vector.push(bit);
        }
        while form.zeros_without(vector.iter().map(|bit| 1u32 << bit).sum()) < vector.len() as u32 {
            vector.pop();
        }
        vector
    }
}

impl Analysis<'_> {
    fn set(&mut self, tile: Tile, form: Form) {
        self.forms.0[tile.index()] = form;
    }

    fn region(&mut self, region: &Region) {
        for stmt in &region.statements {
            match stmt {
                Stmt::Inst(inst) => {
                    for &result in &inst.results {
                        let form = self.inst(inst, result);
                        self.set(result, form);
                    }
                }
                Stmt::If { arms, results, .. } => {
                    arms.iter().for_each(|arm| self.region(arm));
                    for (at, &result) in results.iter().enumerate() {
                        let given = arms.iter().filter_map(|arm| arm.yields.get(at));
                        let form = given
                            .map(|&it| self.forms[it].clone())
                            .reduce(|a, b| Form::either(&a, &b));
                        self.set(result, form.unwrap_or_default());
                    }
                }
                Stmt::Loop(repeat) => self.repeat(stmt, repeat),
            }
        }
    }

    fn repeat(&mut self, stmt: &Stmt, repeat: &Loop) {
        let mut forms = Vec::from_iter(repeat.init.iter().map(|&it| self.forms[it].clone()));
        loop {
            for (tiles, form) in repeat.params.iter().zip(&repeat.results).zip(&forms) {
                [tiles.0, tiles.1].into_iter().for_each(|&tile| self.set(tile, form.clone()));
            }
            stmt.regions().into_iter().for_each(|region| self.region(region));
            let next = forms.iter().zip(&repeat.body.yields);
            let next = Vec::from_iter(next.map(|(old, &new)| Form::either(old, &self.forms[new])));
            if std::mem::replace(&mut forms, next) == forms {
                return;
            }
        }
    }

    fn inst(&mut self, inst: &Inst, result: Tile) -> Form {
        if matches!(inst.op, Op::Scalar(ir::Op::Param(word)) if self.assumptions.likely_units.contains(&word))
            || matches!(inst.op, Op::Scalar(ir::Op::Cast))
                && self.likely_units.contains(&inst.args[0])
        {
            self.likely_units.push(result);
        }
        let args: SmallVec<[&Form; 3]> = inst.args.iter().map(|&arg| &self.forms[arg]).collect();
        let bits = result.bits;
        match &inst.op {
            Op::Constant(constant) if constant.ty.is_integer() => {
                Form::number(0, constant.int() as i64)
            }
            Op::Iota => Form {
                steps: (0..bits).map(|bit| Some(1 << bit)).collect(),
                fastest: Some(0),
                ..Form::number(0, 0)
            },
            Op::Reindex(map) => {
                let source = args[0].keeping(!map.flip);
                let steps = (0..bits)
                    .map(|bit| map.source_bit(bit).map_or(Some(0), |from| source.step(from)));
                let fastest = source.fastest.and_then(|bit| map.from[usize::from(bit)]);
                Form { steps: steps.collect(), fastest, ..source }
            }
            Op::Scalar(op) if let Some(form) = self.scalar(*op, inst, &args) => form,
            Op::Quotient
                if let Some(divisor) =
                    args[1].constant().filter(|it| *it > 0 && it & (it - 1) == 0)
                    && let Some(zeros) =
                        args[0].zeros.min(result.ty.bits() - 1).checked_sub(zeros_of(divisor))
                    && bits == 0 =>
            {
                Form { zeros, ..Form::default() }
            }
            Op::Quotient | Op::Remainder
                if self.is_hopeful
                    || args[1].constant() > Some(0)
                        && (result.ty.is_unsigned() || args[0].fits((0, result.ty.bounds().1))) =>
            {
                let zeros = args[1].zeros_without(0).min(result.ty.bits() - 1);
                let [quotient, remainder] = args[0].divided(bits, zeros, args[1].constant_bits());
                if matches!(inst.op, Op::Quotient) { quotient } else { remainder }
            }
            Op::Remainder => Form { fastest: args[0].fastest, ..Form::opaque(bits, &args) },
            Op::Load(_) => Form::opaque(bits, &args),
            op if op.is_elementwise() => Form::opaque(bits, &args),
            _ => Form::constant_along(bits, 0),
        }
    }

    fn scalar(&self, op: ir::Op, inst: &Inst, args: &[&Form]) -> Option<Form> {
        use ir::Op::*;
        let (Tile { bits, ty: to, .. }, from) =
            (inst.results[0], inst.args.last().map(|arg| arg.ty));
        let ty = Some(from.unwrap_or(to)).filter(|ty| ty.is_integer())?;
        let negated = |form| Form::product(bits, form, &Form::number(0, -1));
        let count =
            || args[1].constant().filter(|count| (0..i64::from(to.bits() - 1)).contains(count));
        let form = match op {
            Param(word) if self.assumptions.units.contains(&word) => Form::number(0, 1),
            Param(word) => Form { zeros: *self.assumptions.zeros.get(&word)?, ..Form::default() },
            Add => Form::sum(bits, args[0], args[1]),
            Sub => Form::sum(bits, args[0], &negated(args[1])),
            Mul => {
                let other = (0..2).find(|&at| self.likely_units.contains(&inst.args[1 - at]));
                let product = Form::product(bits, args[0], args[1]);
                Form { fastest: other.map_or(product.fastest, |at| args[at].fastest), ..product }
            }
            Shl => Form::product(bits, args[0], &Form::number(0, 1 << count()?)),
            Shr => args[0].divided(bits, count()? as u32, u32::MAX)[0].clone(),
            And => {
                let mask = args[1]
                    .constant()
                    .filter(|mask| *mask >= 0 && (*mask as u64 + 1).is_power_of_two())?;
                args[0].divided(bits, mask.count_ones().min(to.bits() - 1), u32::MAX)[1].clone()
            }
            Cast if !to.is_integer() => return None,
            Cast if to.bytes() <= ty.bytes() || args[0].fits(ty.bounds()) => args[0].clone(),
            Cast => Form { base: None, ..args[0].keeping(args[0].carry_free(ty.bits() - 1)) },
            Min | Max | Select => {
                let [a, b] = [args[args.len() - 2], args[args.len() - 1]];
                let (zeros, fastest) =
                    (a.zeros_without(0).min(b.zeros_without(0)), a.fastest.or(b.fastest));
                match op == Select && inst.args[0].bits == 0 {
                    true => Form::either(a, b),
                    false => Form { zeros, fastest, ..Form::opaque(bits, args) },
                }
            }
            Lt | Le => {
                // `x < y` and `y <= x` are the same for all of a block of `x` that `y` isn't inside.
                let (x, y) = if op == Lt { (args[0], args[1]) } else { (args[1], args[0]) };
                x.divided(bits, y.zeros_without(0).min(ty.bits() - 1), y.constant_bits())[0].clone()
            }
            _ => return None,
        };
        // A constant is kept as its type reads it.
        Some(match form.constant() {
            Some(number) if to.is_integer() => {
                Form::number(bits, Const::from_bits(to, number as u64).int() as i64)
            }
            _ => form,
        })
    }
}
