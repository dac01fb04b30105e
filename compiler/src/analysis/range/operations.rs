//! What each operation says about its result.

use chalco_contract::{MAX_BLOCK_THREADS, WARP_SIZE};
use rustc_hash::FxHashSet;

use super::facts::{Choice, at_most, less};
use super::interval::Interval;
use super::plausible::Hoist;
use super::poly::{Atom, Poly};
use super::{Analysis, Symbolic};
use crate::ir::*;

const LONGEST_VECTOR: i128 = WIDEST_ACCESS as i128;

impl<'a> Analysis<'a> {
    pub(super) fn inst(&mut self, inst: &'a Inst) {
        inst.op.access().inspect(|&access| self.note_owner(access, inst));
        let &[result] = &inst.results[..] else { return };
        let on_integers = inst.args.first().is_some_and(|arg| arg.ty().is_integer());
        match (inst.op, &inst.args[..]) {
            (Op::Eq | Op::Ne | Op::Lt | Op::Le, &[a, b]) if on_integers => {
                self.comparison(inst.op, result, a, b)
            }
            (Op::Lt | Op::Le, &[a, b]) => self.float_comparison(result, a, b),
            (Op::Within, &[position, size]) => self.within(result, position, size),
            (Op::Cast, &[from]) if on_integers && result.ty.is_float() => {
                drop(self.narrowed(result, [from], Hoist::Sizes))
            }
            (op, args) if result.ty.is_integer() => self.integer(op, result, args),
            _ => {}
        }
    }

    fn integer(&mut self, op: Op, result: Var, args: &[Value]) {
        let mut equal_to = |atom: Atom| self.set_form(result, Some(atom.into()), None);
        match (op, args) {
            (Op::Param(word), _) => equal_to(Atom::Uniform(Uniform::Word(word))),
            (Op::BlockDim(axis), _) => equal_to(Atom::Uniform(Uniform::BlockDim(axis))),
            (Op::GridDim(axis), _) => equal_to(Atom::Uniform(Uniform::GridDim(axis))),
            (Op::SharedBytes, _) => equal_to(Atom::Uniform(Uniform::SharedBytes)),
            (Op::ThreadIdx(axis), _) => equal_to(Atom::ThreadIdx(axis)),
            (Op::BlockIdx(axis), _) => equal_to(Atom::BlockIdx(axis)),
            (Op::LaneId, _) => {
                drop(self.set_atom(result, Interval::new(0, (WARP_SIZE - 1).into())))
            }
            (Op::BarrierCount, _) => {
                drop(self.set_atom(result, Interval::new(0, MAX_BLOCK_THREADS.into())))
            }
            (Op::CountOnes | Op::LeadingZeros, _) => {
                drop(self.set_atom(result, Interval::new(0, args[0].ty().bits().into())))
            }
            (Op::Cast, &[from]) if !from.ty().is_float() => self.cast(result, from),
            (Op::Add | Op::Sub, &[a, b]) => self.ring(op, result, a, b),
            (Op::Mul, &[a, b]) => {
                self.assume_small_gain(a, b);
                self.assume_small_gain(b, a);
                self.ring(op, result, a, b);
            }
            (Op::Neg, &[a]) => self.ring(Op::Sub, result, Value::zero(result.ty), a),
            (Op::Not, &[a]) => self.ring(Op::Sub, result, Value::int(result.ty, -1), a),
            (Op::Shl, &[a, count]) => self.shift_left(result, a, count),
            (Op::Shr, &[a, count]) => self.shift_right(result, a, count),
            (Op::Div | Op::Rem, &[a, b]) => self.division(op, result, a, b),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => self.bitwise(op, result, a, b),
            (Op::Min | Op::Max, &[a, b]) => self.extreme(op, result, a, b),
            (Op::Select, &[condition, a, b]) => self.select(result, condition, a, b),
            (Op::Wrap, &[index, size]) => self.wrap(result, index, size),
            _ => {}
        }
    }

    /// The operands' polynomials. Notes it if 32 bits hold them.
    pub(super) fn narrowed<const N: usize>(
        &mut self,
        result: Var,
        operands: [Value; N],
        hoist: Hoist,
    ) -> [Poly; N] {
        if operands[0].ty().bytes() == 8 {
            if let Some(polys) = self.fitting(operands, Type::I32, hoist) {
                self.findings.operand_types.insert(result, Type::I32);
                return polys;
            }
            if let Some(polys) = self.fitting(operands, Type::U32, Hoist::None) {
                self.findings.operand_types.insert(result, Type::U32);
                return polys;
            }
        }
        operands.map(|operand| self.exact(operand))
    }

    /// The same for an operation that has no unsigned form.
    fn narrowed_signed(&mut self, result: Var, operands: [Value; 2]) -> [Poly; 2] {
        let polys = self.narrowed(result, operands, Hoist::Sizes);
        if self.findings.operand_types.get(&result) == Some(&Type::U32) {
            self.findings.operand_types.remove(&result);
        }
        polys
    }

    /// The values of `operand` here, given its polynomial and any narrowing of `result`.
    pub(super) fn operand_interval(&self, result: Var, operand: Value, poly: &Poly) -> Interval {
        let narrow = self.findings.operand_types.get(&result).map(|&ty| Interval::of(ty));
        let mut values = narrow
            .into_iter()
            .chain(self.facts.interval_of(poly))
            .fold(self.interval(operand), Interval::meet);
        values.low = [1, 0]
            .into_iter()
            .find(|&low| values.low < low && self.facts.proves(poly.offset(-low)))
            .unwrap_or(values.low);
        values
    }

    fn set_equal(&mut self, result: Var, value: Value, poly: Poly, values: Interval) {
        self.findings.equal.insert(result, value);
        self.set_form(result, Some(poly), Some(values));
    }

    fn cast(&mut self, result: Var, from: Value) {
        let widens = result.ty.bytes() > from.ty().bytes() || from.ty() == Type::Bool;
        let Symbolic { poly, exact } =
            if widens { Symbolic { poly: self.exact(from), exact: true } } else { self.form(from) };
        self.set_form(result, Some(poly), exact.then(|| self.interval(from)));
    }

    fn ring(&mut self, op: Op, result: Var, a: Value, b: Value) {
        // As a term or a factor, a constant with its top bit set is best read as negative.
        let read = |value: Value| match value.as_int() {
            Some(constant) => {
                let unused = 128 - value.ty().bits();
                let signed = constant << unused >> unused;
                (signed.into(), Some(Interval::point(signed)))
            }
            None => {
                let Symbolic { poly, exact } = self.form(value);
                (poly, exact.then(|| self.interval(value)))
            }
        };
        let ((x, xs), (y, ys)): ((Poly, _), (Poly, _)) = (read(a), read(b));
        let (poly, apply): (_, fn(i128, i128) -> Option<i128>) = match op {
            Op::Add => (x.plus(&y), i128::checked_add),
            Op::Sub => (x.minus(&y), i128::checked_sub),
            _ => (x.times(&y), i128::checked_mul),
        };
        self.set_form(result, poly, xs.zip(ys).and_then(|(xs, ys)| xs.corners(ys, apply)));
    }

    fn shift_left(&mut self, result: Var, a: Value, count: Value) {
        let counts = self.interval(count);
        if counts.low < 0
            || counts.high >= i128::from(result.ty.bits()) - 1
            || counts.low > counts.high
        {
            return;
        }
        if counts.low == counts.high {
            return self.ring(Op::Mul, result, a, Value::int(result.ty, 1 << counts.low));
        }
        let scales = Interval::new(1 << counts.low, 1 << counts.high);
        self.set_form(result, None, self.interval(a).times(scales));
    }

    fn bitwise(&mut self, op: Op, result: Var, a: Value, b: Value) {
        let (xs, ys) = (self.interval(a), self.interval(b));
        if op == Op::And {
            for (operand, values) in
                [(a, xs), (b, ys)].into_iter().filter(|(_, values)| values.low >= 0)
            {
                let atom = self.set_atom(result, Interval::new(0, values.high));
                self.facts.define(at_most(&atom, &self.exact(operand)));
            }
        } else if xs.low >= 0 && ys.low >= 0 {
            self.set_atom(result, xs.hull(ys).bit_cover());
        }
        if xs.hull(ys).fits(Type::I32) {
            self.set_atom(result, Interval::of(Type::I32));
        }
    }

    fn extreme(&mut self, op: Op, result: Var, a: Value, b: Value) {
        let [x, y] = self.narrowed(result, [a, b], Hoist::Sizes);
        let (xs, ys) = (self.operand_interval(result, a, &x), self.operand_interval(result, b, &y));
        let beats = |winner: &Poly, loser: &Poly| {
            if op == Op::Min { at_most(winner, loser) } else { at_most(loser, winner) }
        };
        if self.facts.proves(beats(&x, &y)) {
            return self.set_equal(result, a, x, xs);
        }
        if self.facts.proves(beats(&y, &x)) {
            return self.set_equal(result, b, y, ys);
        }
        self.set_form(
            result,
            None,
            xs.corners(
                ys,
                if op == Op::Min { |a, b| Some(a.min(b)) } else { |a, b| Some(a.max(b)) },
            ),
        );
        let atom = Atom::Var(result);
        self.facts.define(beats(&atom.into(), &x));
        self.facts.define(beats(&atom.into(), &y));
        self.facts.define_cases(atom, Choice::Var(result), vec![x, y]);
    }

    fn select(&mut self, result: Var, condition: Value, a: Value, b: Value) {
        let decided = condition.as_var().and_then(|var| self.findings.equal.get(&var));
        if let Some(&decided) = decided {
            let chosen = if decided == Value::TRUE { a } else { b };
            return self.set_equal(result, chosen, self.exact(chosen), self.interval(chosen));
        }
        self.set_atom(result, self.interval(a).hull(self.interval(b)));
        let choice = Choice::Var(condition.as_var().unwrap_or(result));
        self.facts.define_cases(Atom::Var(result), choice, vec![self.exact(a), self.exact(b)]);
    }

    fn wrap(&mut self, result: Var, index: Value, size: Value) {
        let [x, y] = self.narrowed_signed(result, [index, size]);
        let (xs, ys) =
            (self.operand_interval(result, index, &x), self.operand_interval(result, size, &y));
        if !self.facts.interface.keeps_checks
            && (xs.low >= 0 || self.establish([Some(x.clone())], Hoist::Bounds))
        {
            return self.set_equal(result, index, x, Interval::new(xs.low.max(0), xs.high));
        }
        self.set_atom(result, Interval::new(xs.low, xs.high.max(ys.high)));
        self.compared.insert(result, (x, y));
    }

    fn within(&mut self, result: Var, position: Value, size: Value) {
        let [x, y] = self.narrowed_signed(result, [position, size]);
        let wrapped = position
            .as_var()
            .and_then(|var| self.compared.get(&var))
            .filter(|(_, extent)| *extent == y);
        let goals = match wrapped {
            Some((index, _)) => [index.plus(&y), less(index, &y)],
            None => [Some(x.clone()), less(&x, &y)],
        };
        #[cfg(feature = "inspect")]
        self.findings.unproved.insert(
            result,
            goals
                .clone()
                .map(|goal| self.facts.prove([goal], self.allowed(Hoist::Bounds)).is_none()),
        );
        let known = self.needs.len();
        if !self.facts.interface.keeps_checks && self.establish(goals, Hoist::Bounds) {
            self.excuse_other_paths(known);
            self.findings.equal.insert(result, Value::TRUE);
        }
    }

    /// Leaves in the tests `k < room` of a vector's first items, if those of later ones stay.
    /// Its accesses can be joined only if their guards are alike.
    pub(super) fn keep_vector_guards(&mut self) {
        let tests = self.definitions.iter().filter_map(|(var, inst)| match inst.args[..] {
            [k, room] if inst.op == Op::Lt => Some((var, (room, k.as_int()? / LONGEST_VECTOR))),
            _ => None,
        });
        let equal = &mut self.findings.equal;
        let open = tests.clone().filter(|(var, _)| !equal.contains_key(var));
        let open: FxHashSet<_> = open.map(|(_, vector)| vector).collect();
        for (var, _) in tests.filter(|(_, vector)| open.contains(vector)) {
            if !self.checked.contains(&Value::Var(*var)) {
                equal.remove(var);
            }
        }
    }

    /// Numba compares a signed integer with a `uint64` as floats, which keep their order if one is
    /// short enough.
    fn float_comparison(&mut self, result: Var, a: Value, b: Value) {
        let integer = |float: Value| {
            let cast = self.definitions.get(&float.as_var()?).filter(|inst| inst.op == Op::Cast)?;
            (float.ty() == Type::F64 && cast.args[0].ty().is_integer()).then_some(cast.args[0])
        };
        let exact = Interval::new(-(1 << 52), 1 << 52);
        let is_short = |value| self.interval(value).meet(exact) == self.interval(value);
        if let Some((a, b)) =
            integer(a).zip(integer(b)).filter(|&(a, b)| is_short(a) || is_short(b))
        {
            self.compared.insert(result, (self.exact(a), self.exact(b)));
        }
    }

    fn comparison(&mut self, op: Op, result: Var, a: Value, b: Value) {
        let ordered = matches!(op, Op::Lt | Op::Le);
        let [x, y] =
            self.narrowed(result, [a, b], if ordered { Hoist::Sizes } else { Hoist::None });
        // A correct caller meets a checked equality, such as the length of what is unpacked.
        let hoist = if self.checked.contains(&result.into()) { Hoist::Bounds } else { Hoist::None };
        let same = op == Op::Eq && self.establish([at_most(&x, &y), at_most(&y, &x)], hoist);
        let proves = |goal| self.facts.proves(goal);
        let decided = match op {
            Op::Eq if same => Some(true),
            Op::Lt if proves(less(&x, &y)) => Some(true),
            Op::Lt if proves(at_most(&y, &x)) => Some(false),
            Op::Le if proves(at_most(&x, &y)) => Some(true),
            Op::Le if proves(less(&y, &x)) => Some(false),
            Op::Eq | Op::Ne if proves(less(&x, &y)) || proves(less(&y, &x)) => Some(op == Op::Ne),
            _ => None,
        };
        self.findings.equal.extend(decided.map(|holds| (result, Value::bool(holds))));
        self.compared.insert(result, (x, y));
    }
}
