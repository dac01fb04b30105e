//! Does 64-bit integer work in 32 bits where that gives the same values.
//!
//! Each 64-bit variable gets a twin that holds its low half. Sums, products and the like compute
//! the twin from twins, which is exact whatever the range. Uses that need no more take the twin,
//! and a variable whose range allows it is its twin, extended. What is left unused is removed later.

use rustc_hash::FxHashMap;

use crate::analysis::range::{Findings, Interval};
use crate::ir::*;
use crate::source::Span;

/// If the arguments `are_small`, offsets into them fit 32 bits, as those into other arrays always do.
pub(super) fn narrow(interface: &Interface, body: &mut Body, findings: &Findings, are_small: bool) {
    let (ids, (twins, sums, short_operands, out, span)) = (&mut body.ids, Default::default());
    Narrower { interface, findings, are_small, ids, twins, sums, short_operands, out, span }
        .region(&mut body.statements, &[]);
}

struct Narrower<'a> {
    interface: &'a Interface,
    findings: &'a Findings,
    are_small: bool,
    ids: &'a mut Ids,
    twins: FxHashMap<Var, Value>,
    sums: FxHashMap<Var, Sum>,
    /// The operands of each `Wrap` and `Within` that is computed in `I32`, which fit that where its result is seen.
    short_operands: FxHashMap<Var, Values>,
    out: Region,
    span: Span,
}

/// An `I64` that needs 33 bits, as the two `I32`s that it is the sum of.
#[derive(Clone, Copy)]
struct Sum {
    large: Value,
    little: Value,
    /// The values of `little`.
    range: Interval,
}

const LITTLE: Interval = Interval::new(-(1 << 24), 1 << 24);

fn is_wide(ty: Type) -> bool {
    matches!(ty, Type::I64 | Type::U64)
}

/// A variable of a block or a loop, with the two that carry it: its twin and its full value.
type Carried = (Var, Var, Var);

impl Narrower<'_> {
    fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        evaluate(op, args, ty).or_else(|| identity(op, args, ty)).unwrap_or_else(|| {
            let result = self.ids.var(ty);
            self.define(result, op, args);
            result.into()
        })
    }

    fn define(&mut self, result: Var, op: Op, args: &[Value]) {
        self.out.push(Stmt::Inst(Inst::new(Some(result), op, args, self.span)));
    }

    /// The low half of a 64-bit integer, as an `I32`. Any other value as it is.
    fn low(&mut self, value: Value) -> Value {
        match value.as_var().and_then(|var| self.twins.get(&var)) {
            Some(&twin) => twin,
            None if is_wide(value.ty()) => self.emit(Op::Cast, &[value], Type::I32),
            None => value,
        }
    }

    /// Defines `var` from its twin if its range allows, and else by `op`.
    fn widen(&mut self, var: Var, twin: Value, op: Op, args: &[Value]) {
        self.twins.insert(var, twin);
        match [Type::I32, Type::U32]
            .into_iter()
            .find(|&ty| self.findings.interval(var.into()).fits(ty))
        {
            Some(ty) => {
                let short = self.emit(Op::Cast, &[twin], ty);
                self.define(var, Op::Cast, &[short]);
            }
            None => self.define(var, op, args),
        }
    }

    /// Rewrites `region`, which starts by taking `carried` out of its carriers.
    fn region(&mut self, region: &mut Region, carried: &[Carried]) {
        let outer = std::mem::take(&mut self.out);
        self.unpack(carried);
        for stmt in std::mem::take(region) {
            self.stmt(stmt);
        }
        *region = std::mem::replace(&mut self.out, outer);
    }

    fn stmt(&mut self, mut stmt: Stmt) {
        let mut carried = Vec::new();
        match &mut stmt {
            Stmt::Inst(inst) => {
                if self.inst(inst) {
                    return;
                }
            }
            Stmt::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| self.region(arm, &[]))
            }
            Stmt::Block { results, body, .. } => {
                self.region(body, &[]);
                carried = self.carry(results);
            }
            Stmt::Loop(repeat) => carried = self.repeat(repeat),
            Stmt::Jump { args, .. } => self.add_twins(args),
        }
        let continues = !stmt.diverges();
        self.out.push(stmt);
        if continues {
            self.unpack(&carried);
        }
    }

    fn add_twins(&mut self, args: &mut Values) {
        let twins: Values =
            args.iter().filter(|arg| is_wide(arg.ty())).map(|&arg| self.low(arg)).collect();
        args.extend(twins);
    }

    /// Gives each 64-bit variable of a label two carriers in its place.
    fn carry(&mut self, vars: &mut Vec<Var>) -> Vec<Carried> {
        let wide = vars.iter_mut().filter(|var| is_wide(var.ty)).map(|var| {
            let carried =
                (*var, self.ids.var_like(*var, Type::I32), self.ids.var_like(*var, var.ty));
            *var = carried.2;
            carried
        });
        let carried: Vec<_> = wide.collect();
        vars.extend(carried.iter().map(|carried| carried.1));
        carried
    }

    fn unpack(&mut self, carried: &[Carried]) {
        for &(var, twin, whole) in carried {
            self.widen(var, twin.into(), Op::Cast, &[whole.into()]);
        }
    }

    /// Returns the parameters as the code after the loop sees them.
    fn repeat(&mut self, repeat: &mut Loop) -> Vec<Carried> {
        self.span = repeat.span;
        self.add_twins(&mut repeat.init);
        let after = self.carry(&mut repeat.params);
        let mut inside = after.clone();
        if let Some(counter) = &mut repeat.counter
            && is_wide(counter.index.ty)
            && self.findings.operand_types.contains_key(&counter.index)
        {
            let [start, stop, step] = counter.bounds().map(|bound| self.low(bound));
            let index = self.ids.var_like(counter.index, Type::I32);
            inside.push((counter.index, index, index));
            *counter = Counter { index, start, stop, step, ..*counter };
        }
        self.region(&mut repeat.body, &inside);
        // The parameters are defined again after the loop, so the body's need other names.
        let copies = after.iter().map(|&(var, ..)| (var, self.ids.var_like(var, var.ty).into()));
        substitute(&mut repeat.body, &copies.collect());
        after
    }

    /// Returns whether `inst` was replaced. If not, its operands may have changed.
    fn inst(&mut self, inst: &mut Inst) -> bool {
        self.span = inst.span;
        if let Some(access) = inst.op.access() {
            if self.are_small
                || !matches!(self.interface.array(access.array).space, Space::Global { .. })
            {
                inst.args[0] = self.low(inst.args[0]);
            }
            return false;
        }
        if let Op::Check(_) = inst.op {
            self.shorten_report(&mut inst.args);
        }
        let &[result] = &inst.results[..] else { return false };
        let (op, args) = (inst.op, &inst.args[..]);
        let cheaper = self
            .findings
            .operand_types
            .get(&result)
            .filter(|_| !self.findings.equal.contains_key(&result));
        match (op, cheaper) {
            (_, Some(&ty)) => self.in_type(ty, result, op, args),
            (Op::Min | Op::Max, None) if result.ty == Type::I64 => {
                return self.best_sum(op, result, [args[0], args[1]]).is_some();
            }
            (Op::Cast, None) if !args[0].ty().is_float() && result.ty.is_integer() => {
                let low = self.low(args[0]);
                if is_wide(result.ty) {
                    let twin = self.emit(Op::Cast, &[low], Type::I32);
                    self.widen(result, twin, op, args);
                } else {
                    self.define(result, op, &[low]);
                }
            }
            (
                Op::Add
                | Op::Sub
                | Op::Mul
                | Op::Neg
                | Op::And
                | Op::Or
                | Op::Xor
                | Op::Not
                | Op::Shl
                | Op::Select,
                None,
            ) if is_wide(result.ty) => {
                let lows: Values = args.iter().map(|&arg| self.low(arg)).collect();
                let twin = self.emit(op, &lows, Type::I32);
                for (at, other) in [(0, 1), (1, 0)].into_iter().filter(|_| op == Op::Add) {
                    let range = self.findings.interval(args[other]);
                    if self.findings.interval(args[at]).fits(Type::I32)
                        && range.meet(LITTLE) == range
                    {
                        self.sums
                            .insert(result, Sum { large: lows[at], little: lows[other], range });
                    }
                }
                self.widen(result, twin, op, args);
            }
            _ => return false,
        }
        true
    }

    /// A check reports the index and the size that it compared, so it needs no more bits than that did.
    fn shorten_report(&mut self, args: &mut [Value]) {
        let operands = |value: Value| value.as_var().and_then(|var| self.short_operands.get(&var));
        let Some(compared) = operands(args[0]) else { return };
        let wrapped = operands(compared[0]).into_iter().flatten();
        let short: Values = compared.iter().chain(wrapped).copied().collect();
        for arg in args[1..].iter_mut().filter(|arg| arg.ty() == Type::I64 && short.contains(arg)) {
            *arg = self.low(*arg);
        }
    }

    /// `min(x + p, y + q)` is `min(x + (p - q), y) + q`. If `p - q` isn't negative, that first sum can
    /// overflow only where it loses anyway, so it may be capped. Likewise for `max`.
    fn best_sum(&mut self, op: Op, result: Var, operands: [Value; 2]) -> Option<()> {
        let [a, b] =
            operands.map(|value| match value.as_var().and_then(|var| self.sums.get(&var)) {
                Some(&sum) => Some(sum),
                None => self.findings.interval(value).fits(Type::I32).then(|| Sum {
                    large: self.low(value),
                    little: Value::zero(Type::I32),
                    range: Interval::point(0),
                }),
            });
        let (a, b, (least, greatest)) = (a?, b?, Type::I32.bounds());
        let (capped, other) = [(a, b), (b, a)].into_iter().find(|(a, b)| match op {
            Op::Min => a.range.low >= b.range.high,
            _ => a.range.high <= b.range.low,
        })?;
        let mut binary = |op, a, b| self.emit(op, &[a, b], Type::I32);
        let (gap, mut large) = (binary(Op::Sub, capped.little, other.little), capped.large);
        if gap != Value::zero(Type::I32) {
            let end = Value::int(Type::I32, if op == Op::Min { greatest } else { least });
            let cap = binary(Op::Sub, end, gap);
            large = binary(op, large, cap);
            large = binary(Op::Add, large, gap);
        }
        let large = binary(op, large, other.large);
        let twin = binary(Op::Add, large, other.little);
        let parts = [large, other.little].map(|part| self.emit(Op::Cast, &[part], Type::I64));
        self.widen(result, twin, Op::Add, &parts);
        self.sums.insert(result, Sum { large, ..other });
        Some(())
    }

    /// Computes in `ty`, which holds the 64-bit operands, and the result if that is an integer.
    fn in_type(&mut self, ty: Type, result: Var, op: Op, args: &[Value]) {
        if ty == Type::I32 && matches!(op, Op::Wrap | Op::Within) {
            self.short_operands.insert(result, args.into());
        }
        let mut convert = |&arg: &Value| {
            let source = if is_wide(ty) { arg } else { self.low(arg) };
            if is_wide(arg.ty()) { self.emit(Op::Cast, &[source], ty) } else { arg }
        };
        let args: Values = args.iter().map(&mut convert).collect();
        if !is_wide(result.ty) {
            return self.define(result, op, &args);
        }
        let short = self.emit(op, &args, ty);
        let twin = self.emit(Op::Cast, &[short], Type::I32);
        self.twins.insert(result, twin);
        self.define(result, Op::Cast, &[short]);
    }
}
