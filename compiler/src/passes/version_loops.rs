//! Loop versioning, for the checks that the launch can't settle.
//!
//! An index that is linear in the counter is in bounds throughout if it is at both ends. A thread
//! tests that before the loop. It then runs a copy without those checks, or else the loop as it was.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::Copier;
use super::{Emit, Writer};
use crate::analysis::effects::size;
use crate::ir::*;

const MOST_STATEMENTS: usize = 200;

pub(super) fn version_loops(region: &mut Region, ids: &mut Ids) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| version_loops(inner, ids));
        if let Stmt::Loop(repeat) = &mut stmt
            && let Some(linear) = Linear::of(repeat)
        {
            linear.write_fast_copy(repeat, &mut Writer { ids, out: region, span: repeat.span });
        }
        region.push(stmt);
    }
}

struct Linear {
    counter: Counter,
    /// The operations that are linear in the counter modulo 2^32, or don't depend on it. A `Wrap`
    /// is taken to do nothing.
    code: Region,
    /// The `Within`s among them that every iteration checks.
    tests: Vec<Inst>,
    /// The `Wrap`s that those rest on.
    wraps: FxHashMap<Var, Value>,
}

impl Linear {
    fn of(repeat: &Loop) -> Option<Self> {
        let counter =
            repeat.counter.filter(|it| it.stepping == Stepping::Up && it.index.ty == Type::I32)?;
        // Threads that synchronise must stay in one loop.
        let is_barred = |stmt: &Stmt| match stmt {
            Stmt::Inst(inst) => inst.op.is_sync_point(),
            _ => matches!(stmt, Stmt::Loop(_)),
        };
        (size(&repeat.body) <= MOST_STATEMENTS && !any_stmt(&repeat.body, is_barred))
            .then_some(())?;

        let mut variant: FxHashSet<_> = repeat.params.iter().copied().collect();
        let mut linear = FxHashSet::from_iter([counter.index]);
        let (mut code, mut tests) = (Vec::new(), Vec::new());
        let (mut withins, mut wrapped) = (FxHashMap::default(), FxHashMap::default());
        variant.insert(counter.index);
        for stmt in &repeat.body {
            let Stmt::Inst(inst @ Inst { op, args, results, .. }) = stmt else {
                variant.extend(stmt.results());
                continue;
            };
            let is_fixed = |arg: &Value| !arg.is_among(&variant);
            let is_linear = |arg: &Value| is_fixed(arg) || arg.is_among(&linear);
            let source = |arg: Value| *arg.as_var().and_then(|it| wrapped.get(&it)).unwrap_or(&arg);
            let is_on_fixed_size =
                || args[0].ty() == Type::I32 && is_linear(&source(args[0])) && is_fixed(&args[1]);
            match op {
                Op::Check(_) => tests.extend(args[0].as_var().and_then(|it| withins.remove(&it))),
                Op::Within if is_on_fixed_size() => _ = withins.insert(results[0], inst.clone()),
                Op::Wrap if is_on_fixed_size() && is_linear(&args[0]) => {
                    wrapped.insert(results[0], args[0]);
                }
                _ => {}
            }
            let stays_linear = match op {
                Op::Add | Op::Sub | Op::Neg => args.iter().all(is_linear),
                Op::Mul => args.iter().all(is_linear) && args.iter().any(is_fixed),
                Op::Shl => is_linear(&args[0]) && is_fixed(&args[1]),
                _ => false,
            };
            if op.effect() == Effect::Pure && args.iter().all(is_fixed) {
                code.push(stmt.clone());
                continue;
            }
            variant.extend(results);
            if stays_linear {
                linear.extend(results);
                code.push(stmt.clone());
            }
        }
        let mut wraps = FxHashMap::default();
        for test in &mut tests {
            if let Some((&var, &index)) =
                test.args[0].as_var().and_then(|it| wrapped.get_key_value(&it))
            {
                wraps.insert(var, index);
                test.args[0] = index;
            }
        }
        let gains = tests.iter().any(|test| test.args[0].is_among(&linear));
        gains.then_some(Self { counter, code, tests, wraps })
    }

    fn write_fast_copy(&self, repeat: &mut Loop, before: &mut Writer) {
        let Counter { start, stop, .. } = self.counter;
        let is_safe = self.holds_at_both_ends(before);
        let middle = before.emit(Op::Select, &[is_safe, stop, start], Type::I32);
        let mut fast = repeat.clone();
        fast.counter = Some(Counter { stop: middle, ..self.counter });
        for stmt in &mut fast.body {
            if let Stmt::Inst(inst) = stmt
                && let [result] = inst.results[..]
            {
                let is_tested = self.tests.iter().any(|test| test.results[0] == result);
                let known = self.wraps.get(&result).copied().or(is_tested.then_some(Value::TRUE));
                known.inspect(|&value| inst.replace_by(value));
            }
        }
        let fast = Copier::default().stmt(before.ids, &Stmt::Loop(Box::new(fast)));
        repeat.init = fast.results().iter().map(|&param| param.into()).collect();
        repeat.counter = Some(Counter { start: middle, ..self.counter });
        before.out.push(fast);
    }

    /// The last position is worked out in 64 bits, so none between the two has wrapped.
    fn holds_at_both_ends(&self, writer: &mut Writer) -> Value {
        let (Counter { index, start, stop, step, .. }, one) =
            (self.counter, Value::int(Type::I32, 1));
        let second = writer.binary(Op::Add, start, one);
        let [first, second] = [start, second].map(|at| {
            let mut copy =
                Copier { values: [(index, at)].into_iter().collect(), ..Copier::default() };
            let code = copy.region(writer.ids, &self.code);
            writer.out.extend(code);
            copy
        });
        let length = writer.binary(Op::Sub, stop, start);
        let distance = writer.binary(Op::Sub, length, one);
        let mut distance = writer.emit(Op::Cast, &[distance], Type::U32);
        if let Some(step) = step.as_int() {
            let beyond = writer.binary(Op::Rem, distance, Value::int(Type::U32, step));
            distance = writer.binary(Op::Sub, distance, beyond);
        }
        let mut holds = Value::TRUE;
        for test in &self.tests {
            let [position, size] = [0, 1].map(|at| first.value(test.args[at]));
            let slope = writer.binary(Op::Sub, second.value(test.args[0]), position);
            let [wide, wide_size, slope, distance] =
                [position, size, slope, distance].map(|it| writer.emit(Op::Cast, &[it], Type::I64));
            let way = writer.binary(Op::Mul, slope, distance);
            let last = writer.binary(Op::Add, wide, way);
            for (position, size) in [(position, size), (last, wide_size)] {
                let is_inside = writer.test(Op::Within, position, size);
                holds = writer.binary(Op::And, holds, is_inside);
            }
        }
        holds
    }
}
