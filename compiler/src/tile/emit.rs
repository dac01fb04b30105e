//! Writes the scalar IR for a tile kernel.
//!
//! A tile becomes thousands of operations, too many to clean up afterwards in a debug build. So each
//! is folded, shared with an equal one and moved out of loops as it is written.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::source::Span;

pub(super) struct Emitter {
    pub ids: Ids,
    pub span: Span,
    pub is_for_gpu: bool,
    /// Whether a fault must end all the block's warps at once, since some would wait for the others.
    pub ends_together: bool,
    /// Whether a poll could end some threads all the same.
    pub may_end_apart: bool,
    /// The block whose end is the program's.
    exit: Label,
    levels: Vec<Level>,
    known: FxHashMap<Computation, Value>,
    vars: Vec<Facts>,
}

type Computation = (Op, Values, Type);

/// An open region.
#[derive(Default)]
struct Level {
    out: Region,
    /// The outermost level that its operations may move to.
    floor: usize,
    /// The level of a loop around it, which its operations may leave if they don't need that.
    escapes: Option<usize>,
    computed: Vec<Computation>,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    level: usize,
    /// Whether another warp's fault could give it any value.
    is_doubtful: bool,
    origin: Option<Origin>,
}

/// How a short number was made, which tells how best to put it in a word.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// It is this part of a word, counted from the low end.
    Part(Value, u32),
    Rounded(Value, Half),
}

/// A loop whose body is being written.
pub(super) struct OpenLoop {
    pub repeat: Loop,
    /// The block that a loop without a counter leaves.
    done: Label,
}

impl Emitter {
    pub fn new(is_for_gpu: bool) -> Self {
        let mut ids = Ids::default();
        let (exit, levels) = (ids.label(), vec![Level::default()]);
        let (span, ends_together, may_end_apart, known, vars) = Default::default();
        Self { ids, span, is_for_gpu, ends_together, may_end_apart, exit, levels, known, vars }
    }

    pub fn finish(mut self) -> Body {
        self.exit();
        let block = Stmt::Block { label: self.exit, results: Vec::new(), body: self.close() };
        Body { statements: vec![block], ids: self.ids }
    }

    /// The variables so far, as a measure of the code.
    pub fn size(&self) -> usize {
        self.vars.len()
    }

    fn facts(&self, value: Value) -> Facts {
        value.as_var().map_or_else(Facts::default, |var| self.vars[var.index()])
    }

    pub fn is_doubtful(&self, value: Value) -> bool {
        self.facts(value).is_doubtful
    }

    /// Whether what is computed from `value` leaves the loop that is being written.
    pub fn is_invariant(&self, value: Value) -> bool {
        let last = self.levels.len() - 1;
        self.facts(value).level.max(self.levels[last].floor) < last
    }

    pub fn origin(&self, value: Value) -> Option<Origin> {
        self.facts(value).origin
    }

    pub fn with_origin(&mut self, value: Value, origin: Origin) -> Value {
        value.as_var().inspect(|var| self.vars[var.index()].origin = Some(origin));
        value
    }

    fn var(&mut self, ty: Type, is_doubtful: bool) -> Var {
        self.vars.push(Facts { level: self.levels.len() - 1, is_doubtful, origin: None });
        self.ids.var(ty)
    }

    fn push(&mut self, stmt: Stmt) {
        let out = &mut self.levels.last_mut().expect("a region is open").out;
        if !diverges(out) {
            out.push(stmt);
        }
    }

    pub fn pure(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let mut args = Values::from(args);
        if op.is_commutative() && args[0] > args[1] {
            args.swap(0, 1);
        }
        let is_foldable = op.callee().is_none();
        if is_foldable
            && let Some(known) = evaluate(op, &args, ty).or_else(|| identity(op, &args, ty))
        {
            return known;
        }
        let computation = (op, args, ty);
        if let Some(&known) = self.known.get(&computation) {
            return known;
        }
        let mut facts = Facts::default();
        for arg in computation.1.iter().map(|&arg| self.facts(arg)) {
            (facts.level, facts.is_doubtful) =
                (facts.level.max(arg.level), facts.is_doubtful | arg.is_doubtful);
        }
        let own = &self.levels[self.levels.len() - 1];
        let floor =
            own.escapes.filter(|&repeat| facts.level < repeat).map(|it| self.levels[it].floor);
        facts.level = facts.level.max(floor.unwrap_or(own.floor));
        let (result, level) = (self.ids.var(ty), &mut self.levels[facts.level]);
        self.vars.push(facts);
        level.out.push(Stmt::Inst(Inst::new(Some(result), op, &computation.1, self.span)));
        level.computed.push(computation.clone());
        self.known.insert(computation, result.into());
        result.into()
    }

    /// An operation that stays where it is, with so many results of type `ty`.
    pub fn effect(&mut self, op: Op, args: &[Value], ty: Type, count: usize) -> Vec<Value> {
        let mut inst = Inst::new(None, op, args, self.span);
        inst.results.extend((0..count).map(|_| self.var(ty, true)));
        let results = inst.results.iter().map(|&var| var.into()).collect();
        self.push(Stmt::Inst(inst));
        results
    }

    pub fn perform(&mut self, op: Op, args: &[Value]) {
        self.effect(op, args, Type::Bool, 0);
    }

    /// Says that `value` is as sure as `sources` are.
    pub fn derives(&mut self, value: Value, sources: &[Value]) {
        let is_doubtful = sources.iter().any(|&source| self.is_doubtful(source));
        value.as_var().inspect(|var| self.vars[var.index()].is_doubtful = is_doubtful);
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.pure(op, &[a, b], a.ty())
    }

    /// `op` with a constant of `a`'s integer type.
    pub fn with(&mut self, op: Op, a: Value, constant: impl Into<i128>) -> Value {
        let ty = if matches!(op, Op::Shl | Op::Shr) { Type::U32 } else { a.ty() };
        self.binary(op, a, Value::int(ty, constant.into()))
    }

    pub fn test(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.pure(op, &[a, b], Type::Bool)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.pure(Op::Not, &[a], Type::Bool)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.pure(Op::Select, &[condition, then, otherwise], then.ty())
    }

    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        self.pure(Op::Cast, &[value], ty)
    }

    /// Opens an arm of a branch.
    pub fn open(&mut self) {
        self.levels.push(Level { floor: self.levels.len(), ..Level::default() });
    }

    /// The same, for an arm that most iterations of a loop take.
    pub fn open_usual(&mut self) {
        let last = self.levels.len() - 1;
        let escapes =
            self.levels[last].escapes.or((self.levels[last].floor < last).then_some(last));
        self.levels.push(Level { floor: last + 1, escapes, ..Level::default() });
    }

    pub fn close(&mut self) -> Region {
        let level = self.levels.pop().expect("a region is open");
        level.computed.iter().for_each(|computation| _ = self.known.remove(computation));
        level.out
    }

    /// Closes an arm that runs if `condition` holds, which it rarely does.
    pub fn close_rare(&mut self, condition: Value) {
        let then = self.close();
        if condition != Value::FALSE {
            let condition = self.pure(Op::Unlikely, &[condition], Type::Bool);
            self.push(Stmt::If { condition, then, otherwise: Vec::new(), span: self.span });
        }
    }

    /// The same, and gives whether the arm ran and its `result` is true.
    pub fn close_rare_with(&mut self, condition: Value, result: Value) -> Value {
        let label = self.ids.label();
        let jump = |value| Stmt::Jump { label, args: Values::from_slice(&[value]) };
        self.push(jump(result));
        let (then, result) = (self.close(), self.var(Type::Bool, true));
        let condition = self.pure(Op::Unlikely, &[condition], Type::Bool);
        let arm = Stmt::If { condition, then, otherwise: Vec::new(), span: self.span };
        self.push(Stmt::Block {
            label,
            results: vec![result],
            body: vec![arm, jump(Value::FALSE)],
        });
        result.into()
    }

    /// Runs one of two closed arms, and gives the values that it ends with unless it exits.
    pub fn branch(
        &mut self,
        condition: Value,
        arms: [(Region, Vec<Value>); 2],
        types: &[Type],
    ) -> Vec<Value> {
        let label = self.ids.label();
        let [then, otherwise] = arms.map(|(mut arm, values)| {
            arm.extend((!diverges(&arm)).then(|| Stmt::Jump { label, args: values.into() }));
            arm
        });
        let results = Vec::from_iter(types.iter().map(|&ty| self.var(ty, true)));
        let values = results.iter().map(|&var| var.into()).collect();
        let body = vec![Stmt::If { condition, then, otherwise, span: self.span }];
        self.push(Stmt::Block { label, results, body });
        values
    }

    pub fn exit(&mut self) {
        self.push(Stmt::Jump { label: self.exit, args: Values::new() });
    }

    /// Opens a loop that carries values from `init`. With a count, its index goes from 0 up to that.
    pub fn open_loop(&mut self, count: Option<Value>, init: &[Value]) -> OpenLoop {
        self.levels
            .push(Level { floor: self.levels[self.levels.len() - 1].floor, ..Level::default() });
        let ends_apart = self.is_for_gpu && !self.ends_together;
        let is_long = ends_apart && count.is_some_and(|count| self.is_doubtful(count));
        self.may_end_apart |= self.ends_together && count.is_none();
        let counter = count.map(|stop| {
            let [start, step] = [0, 1].map(|it| Value::int(stop.ty(), it));
            Counter {
                index: self.var(stop.ty(), is_long),
                start,
                stop,
                step,
                stepping: Stepping::Up,
            }
        });
        let params = init.iter().map(|value| self.var(value.ty(), true)).collect();
        let endless = Loop::endless(self.ids.label(), self.span);
        let repeat = Loop {
            counter,
            params,
            init: init.into(),
            finite: count.is_some(),
            is_long,
            ..endless
        };
        OpenLoop { repeat, done: self.ids.label() }
    }

    /// Leaves a loop that has no counter, with its carried values as they were at its top.
    pub fn leave_unless(&mut self, open: &OpenLoop, goes_on: Value) {
        let (condition, args) = (self.not(goes_on), open.params().into());
        let then = vec![Stmt::Jump { label: open.done, args }];
        self.push(Stmt::If { condition, then, otherwise: Vec::new(), span: self.span });
    }

    /// Gives the carried values after the loop.
    pub fn close_loop(&mut self, open: OpenLoop, next: &[Value]) -> Vec<Value> {
        let OpenLoop { mut repeat, done } = open;
        self.push(Stmt::Jump { label: repeat.label, args: next.into() });
        repeat.body = self.close();
        let mut results = repeat.params.clone();
        if repeat.counter.is_some() {
            results.iter().for_each(|var| self.vars[var.index()].level = self.levels.len() - 1);
            self.push(Stmt::Loop(Box::new(repeat)));
        } else {
            results = results.iter().map(|var| self.var(var.ty, true)).collect();
            let body = vec![Stmt::Loop(Box::new(repeat))];
            self.push(Stmt::Block { label: done, results: results.clone(), body });
        }
        results.into_iter().map(Value::from).collect()
    }
}

impl OpenLoop {
    pub fn index(&self) -> Value {
        self.repeat.counter.expect("the loop has a counter").index.into()
    }

    pub fn params(&self) -> Vec<Value> {
        self.repeat.params.iter().map(|&var| var.into()).collect()
    }
}
