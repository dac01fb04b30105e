//! Writes the IR of a sweep, with cells and derivatives as SSA values.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use super::slice::{Slice, Sweep};
use super::tree::*;
use crate::ir::*;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Key {
    Value(Var),
    /// The variable's tangent or adjoint.
    Derivative(Var),
}

/// What changes. Anything that is missing is zero.
#[derive(Clone, Default)]
pub(super) struct State {
    pub cells: Rc<BTreeMap<Key, Value>>,
    pub adjoints: BTreeMap<Key, Value>,
}

pub(super) struct Writer<'a> {
    pub program: &'a Program,
    pub module: Module,
    /// Where each array's derivatives are.
    pub shadows: FxHashMap<ArrayId, Shadow>,
    /// The scalars' derivatives, and the words that they are of.
    pub scalars: (Shadow, Vec<u32>),
    /// The word that says where the derivatives start in dynamic shared memory.
    pub distance: u32,
    pub span: Span,
    pub state: State,
    pub is_reverse: bool,
    /// Whether its loops end as the original's did. After a fault of its own, a run of the kernel may not.
    pub loops_end: bool,
    cells: FxHashSet<Var>,
    fixed: FxHashMap<Key, Value>,
}

#[derive(Clone, Copy)]
pub(super) struct Shadow {
    pub array: ArrayId,
    /// The word that says whether the launch has it.
    pub flag: Option<u32>,
    /// The word with its distance in bytes from the array's start.
    pub distance: Option<u32>,
}

impl Key {
    fn ty(self) -> Type {
        let (Self::Value(var) | Self::Derivative(var)) = self;
        var.ty
    }
}

impl Emit for Writer<'_> {
    fn var(&mut self, ty: Type) -> Var {
        self.module.body.ids.var(ty)
    }

    fn push(&mut self, result: Option<Var>, op: Op, args: &[Value]) {
        self.stmt(Stmt::Inst(Inst::new(result, op, args, self.span)));
    }
}

impl<'a> Writer<'a> {
    pub fn new(
        program: &'a Program,
        module: Module,
        scalars: (Shadow, Vec<u32>),
        distance: u32,
        is_reverse: bool,
    ) -> Self {
        let (shadows, span, state, fixed) = Default::default();
        let cells = assigned(&program.nodes).into_iter().collect();
        let is_own = |it: &Node| matches!(it, Node::Inst(inst) if program.is_own_check(inst));
        let loops_end = !program.nodes.iter().any(|node| node.any(&is_own));
        Self {
            program,
            loops_end,
            module,
            shadows,
            scalars,
            distance,
            span,
            state,
            is_reverse,
            cells,
            fixed,
        }
    }

    fn stmt(&mut self, stmt: Stmt) {
        self.module.body.statements.push(stmt);
    }

    pub fn is_cell(&self, var: Var) -> bool {
        self.cells.contains(&var)
    }

    pub fn get(&self, key: Key) -> Value {
        let known =
            [&self.state.adjoints, &self.state.cells].into_iter().find_map(|map| map.get(&key));
        known.or(self.fixed.get(&key)).copied().unwrap_or_else(|| {
            assert!(
                !matches!(key, Key::Value(var) if !self.is_cell(var)),
                "a slice lacks an operand"
            );
            Value::zero(key.ty())
        })
    }

    pub fn set(&mut self, key: Key, value: Value) {
        match key {
            Key::Derivative(_) if self.is_reverse => self.state.adjoints.insert(key, value),
            Key::Value(var) | Key::Derivative(var) if self.is_cell(var) => {
                Rc::make_mut(&mut self.state.cells).insert(key, value)
            }
            _ => self.fixed.insert(key, value),
        };
    }

    /// Calls `write`, and then forgets the variables that it has defined again.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self)) {
        let fixed = self.fixed.clone();
        write(self);
        self.fixed = fixed;
    }

    /// Gives a shared or local array a second one for its derivatives.
    pub fn add_twin(&mut self, id: ArrayId) {
        let mut shadow = Shadow { array: id, flag: None, distance: Some(self.distance) };
        let array = self.module.interface.array(id).clone();
        if array.space != Space::DynamicShared {
            (shadow.array, shadow.distance) = (self.module.interface.add_array(array), None);
        }
        self.shadows.insert(id, shadow);
    }

    /// What an operand of the tree is now.
    pub fn value(&self, operand: Value) -> Value {
        operand.as_var().map_or(operand, |var| self.get(Key::Value(var)))
    }

    /// The offset and the guard of an access.
    pub fn place(&self, inst: &Inst) -> [Value; 2] {
        [self.value(inst.args[0]), self.value(inst.args[1])]
    }

    /// The counterpart of an access, with its offset and its guard.
    pub fn shadow(&mut self, inst: &Inst) -> (Access, Value, Value) {
        let access = inst.op.access().expect("only an access has a shadow");
        self.counterpart(access, self.place(inst), inst.accessed_type())
    }

    pub fn counterpart(
        &mut self,
        access: Access,
        [mut offset, mut guard]: [Value; 2],
        ty: Type,
    ) -> (Access, Value, Value) {
        let shadow = self.shadows[&access.array];
        if let Some(word) = shadow.flag {
            let is_wanted = self.emit(Op::Param(word), &[], Type::Bool);
            guard = self.binary(Op::And, guard, is_wanted);
        }
        if let Some(word) = shadow.distance {
            let bytes = self.emit(Op::Param(word), &[], Type::I32);
            let bytes = self.cast(bytes, offset.ty());
            let elements = self.with(Op::Div, bytes, ty.bytes().into());
            offset = self.binary(Op::Add, offset, elements);
        }
        (Access { array: shadow.array, ..access }, offset, guard)
    }

    /// The table of the scalars' derivatives, the number of this word's, and whether there is a table.
    pub fn scalar(&mut self, word: u32) -> (Access, Value, Value) {
        let (Shadow { array, flag, .. }, words) = &self.scalars;
        let at = words.iter().position(|&known| known == word).expect("every float is listed");
        let (access, flag) = (Access::plain(*array), flag.expect("the table is optional"));
        (access, Value::i64(at as i64), self.emit(Op::Param(flag), &[], Type::Bool))
    }

    /// `sum` plus the term's part of `derivative`. A zero on either side of that product adds nothing, even
    /// where the other is infinite or NaN: the one value then had no bearing on the other.
    pub fn add_term(&mut self, sum: Value, derivative: Value, term: &Partial) -> Value {
        if derivative == Value::zero(derivative.ty()) {
            return sum;
        }
        let (factor, mut when) = (self.value(term.factor), self.value(term.when));
        let derivative = self.cast(derivative, factor.ty());
        if factor.as_const().is_none_or(|it| !it.float().is_finite()) {
            let matters = self.is_nonzero(derivative);
            when = self.binary(Op::And, when, matters);
        }
        let matters = self.is_nonzero(factor);
        when = self.binary(Op::And, when, matters);
        let total = if factor == Value::float(factor.ty(), 1.0) {
            self.add(sum, derivative)
        } else if sum.ty() == factor.ty() && sum.as_var().is_some() {
            self.emit(Op::Fma, &[derivative, factor, sum], sum.ty())
        } else {
            let product = self.binary(Op::Mul, derivative, factor);
            self.add(sum, product)
        };
        self.select(when, total, sum)
    }

    /// The sum of two derivatives, in the type of the first.
    pub fn add(&mut self, sum: Value, more: Value) -> Value {
        if more == Value::zero(more.ty()) {
            return sum;
        }
        let more = self.cast(more, sum.ty());
        if sum == Value::zero(sum.ty()) { more } else { self.binary(Op::Add, sum, more) }
    }

    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Region, T) {
        let outer = std::mem::take(&mut self.module.body.statements);
        let result = write(self);
        (std::mem::replace(&mut self.module.body.statements, outer), result)
    }

    /// Writes both arms of a branch, and joins what they change.
    pub fn branch(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool)) {
        let before = self.state.clone();
        let [(mut then, first), (mut otherwise, second)] = [true, false].map(|side| {
            self.nested(|this| {
                arm(this, side);
                std::mem::replace(&mut this.state, before.clone())
            })
        });
        let maps = [&first.cells, &first.adjoints, &second.cells, &second.adjoints];
        let keys = BTreeSet::from_iter(maps.into_iter().flat_map(BTreeMap::keys).copied());
        let of = |state: &State, key: Key| {
            state
                .cells
                .get(&key)
                .or(state.adjoints.get(&key))
                .copied()
                .unwrap_or(Value::zero(key.ty()))
        };
        let keys =
            Vec::from_iter(keys.into_iter().filter(|&key| of(&first, key) != of(&second, key)));
        let label = self.module.body.ids.label();
        for (arm, state) in [(&mut then, &first), (&mut otherwise, &second)] {
            arm.push(Stmt::Jump { label, args: keys.iter().map(|&key| of(state, key)).collect() });
        }
        self.state = first;
        let results = self.renew(&keys);
        let body = vec![Stmt::If { condition, then, otherwise, span: self.span }];
        self.stmt(Stmt::Block { label, results, body });
    }

    /// Gives each key a new variable.
    fn renew(&mut self, keys: &[Key]) -> Vec<Var> {
        let vars = Vec::from_iter(keys.iter().map(|key| self.var(key.ty())));
        keys.iter().zip(&vars).for_each(|(&key, &var)| self.set(key, var.into()));
        vars
    }

    /// A cell of the writer's own.
    pub fn cell(&mut self, value: Value) -> Key {
        let var = self.var(value.ty());
        self.cells.insert(var);
        self.set(Key::Value(var), value);
        Key::Value(var)
    }

    /// Writes a loop that changes only `keys`. Its body gets the index, and says whether to stop.
    pub fn repeat(
        &mut self,
        counter: Option<([Value; 3], Stepping)>,
        keys: &[Key],
        body: impl FnOnce(&mut Self, Option<Value>) -> Value,
    ) {
        let current = |this: &Self| Values::from_iter(keys.iter().map(|&key| this.get(key)));
        let (init, before, span) = (current(self), self.state.clone(), self.span);
        let (label, exit, params) =
            (self.module.body.ids.label(), self.module.body.ids.label(), self.renew(keys));
        let counter = counter.map(|([start, stop, step], stepping)| Counter {
            index: self.var(step.ty()),
            start,
            stop,
            step,
            stepping,
        });
        let (mut body, condition) =
            self.nested(|this| body(this, counter.map(|it| it.index.into())));
        let then = vec![Stmt::Jump { label: exit, args: current(self) }];
        body.push(Stmt::If { condition, then, otherwise: Vec::new(), span });
        body.push(Stmt::Jump { label, args: current(self) });

        let end = Stmt::Jump { label: exit, args: params.iter().map(|&it| it.into()).collect() };
        let (end, finite) = (counter.map(|_| end), counter.is_some() || self.loops_end);
        let repeat = Loop { counter, params, init, body, finite, ..Loop::endless(label, span) };
        let body = [Stmt::Loop(Box::new(repeat))].into_iter().chain(end).collect();
        self.state = before;
        let results = self.renew(keys);
        self.stmt(Stmt::Block { label: exit, results, body });
    }

    /// `for index in range(start, stop)`
    pub fn count(
        &mut self,
        [start, stop]: [Value; 2],
        keys: &[Key],
        body: impl FnOnce(&mut Self, Value),
    ) {
        let bounds = [start, stop, Value::int(start.ty(), 1)];
        self.repeat(Some((bounds, Stepping::Up)), keys, |this, index| {
            body(this, index.expect("it is counted"));
            Value::FALSE
        });
    }

    /// Does the slice's part of a node, and in that sweep the tangents'.
    pub fn forward(&mut self, node: &Node, slice: &Slice<'_>) {
        let program = self.program;
        let is_derived =
            |node: &Node| slice.sweep == Sweep::Tangent && program.has_derivative(node);
        if !node.any(&|inner| slice.computes(inner) || is_derived(inner)) {
            return;
        }
        if is_derived(node) {
            self.tangent(node, slice.computes(node));
        }
        match node {
            Node::Inst(inst) | Node::Recall(inst) if slice.computes(node) => self.inst(inst),
            Node::Assign(pairs) => {
                let pairs = pairs.iter().filter(|pair| slice.has(pair.0));
                let values = Vec::from_iter(pairs.map(|&(cell, value)| (cell, self.value(value))));
                values.into_iter().for_each(|(cell, value)| self.set(Key::Value(cell), value));
            }
            Node::If(condition, then, otherwise) => self
                .branch(self.value(*condition), |this, side| {
                    this.forward_all(if side { then } else { otherwise }, slice)
                }),
            Node::Loop(repeat) => self.forward_loop(repeat, slice),
            Node::Reread(inner) if slice.sweep != Sweep::Replay => {
                self.forward_all(&inner.body, slice)
            }
            _ => {}
        }
    }

    /// A replay leaves out the checks here, which would keep alive a copy that has no other use.
    pub fn forward_all(&mut self, nodes: &[Node], slice: &Slice<'_>) {
        let is_check = |node: &Node| matches!(node, Node::Inst(Inst { op: Op::Check(_), .. }));
        let nodes = nodes.iter().filter(|node| slice.sweep != Sweep::Replay || !is_check(node));
        nodes.for_each(|node| self.forward(node, slice));
    }

    fn inst(&mut self, inst: &Inst) {
        let args = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let results = inst.results.iter().map(|&old| {
            let new = self.module.body.ids.var_like(old, old.ty);
            self.set(Key::Value(old), new.into());
            new
        });
        let results = results.collect();
        self.span = inst.span;
        self.stmt(Stmt::Inst(Inst { results, op: inst.op, args, span: inst.span }));
    }

    fn forward_loop(&mut self, repeat: &Repeat, slice: &Slice<'_>) {
        let (cells, count) = (assigned(&repeat.body), Key::Value(repeat.count));
        let has_tangent =
            |cell: &&Var| slice.sweep == Sweep::Tangent && self.program.activity.has(**cell);
        let mut keys =
            Vec::from_iter(cells.iter().filter(has_tangent).map(|&it| Key::Derivative(it)));
        keys.extend(
            cells.iter().filter(|&&it| slice.has(it)).map(|&it| Key::Value(it)).chain([count]),
        );
        self.set(count, Value::zero(Type::U64));
        let counter =
            repeat.counter.map(|it| (it.bounds().map(|bound| self.value(bound)), it.stepping));
        self.span = repeat.span;
        self.repeat(counter, &keys, |this, index| {
            this.iteration(repeat, index, slice);
            let next = this.with(Op::Add, this.get(count), 1);
            this.set(count, next);
            this.value(repeat.stop)
        });
    }

    pub fn iteration(&mut self, repeat: &Repeat, index: Option<Value>, slice: &Slice<'_>) {
        self.set_index(repeat, index);
        self.forward_all(&repeat.body, slice);
    }

    pub fn set_index(&mut self, repeat: &Repeat, index: Option<Value>) {
        if let Some((counter, index)) = repeat.counter.zip(index) {
            self.set(Key::Value(counter.index), index);
        }
    }

    /// Orders the accesses that `inst` does, if it is a barrier or the like.
    pub fn order_like(&mut self, inst: &Inst) {
        match self.program.orders(inst).filter(|_| self.program.exchanges) {
            Some(super::lockstep::Group::Block) => self.push(None, Op::Barrier, &[]),
            Some(_) => self.push(None, Op::WarpBarrier, &[super::lockstep::ALL_LANES]),
            None => {}
        }
    }
}
