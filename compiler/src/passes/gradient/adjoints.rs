//! Reverse mode. The kernel runs once to fill its [log](super::log). Then each region is recomputed,
//! and walked backwards.
//!
//! Any thread may have read an element, so adjoints in memory are added atomically. Several may have
//! stored the same value too, so a store takes its adjoint by an exchange. Versions that prove an element
//! to be one thread's own make plain accesses of both.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::lockstep::{ALL_LANES, Group};
use super::slice::{Slice, Sweep};
use super::tree::*;
use super::writer::{Key, Shadow, Writer};
use crate::diagnostic::Diagnostic;
use crate::ir::*;

impl Writer<'_> {
    /// A log of loops holds `capacity` values.
    pub(super) fn adjoint_kernel(&mut self, capacity: u32) -> Result<(), Diagnostic> {
        let (program, nodes) = (self.program, &self.program.nodes);
        let slice = Slice::of(program, nodes, Sweep::Record);
        slice.refuse_chance(nodes)?;
        // What the first store to an element flips must be defined.
        self.between_barriers(&program.restored, |this, id| {
            if this.module.interface.array(id).is_local() {
                this.push(None, Op::Clear(id), &[]);
            }
            this.clear(id, false)
        });
        self.forward_all(nodes, &slice);

        // With a part of the log missing, threads could disagree about a barrier.
        let mut overflows = Value::FALSE;
        for log in program.logs.iter().filter(|log| log.entries > capacity.into()) {
            if let Some(position) = log.position {
                let limit = Value::int(Type::I32, capacity.into());
                let is_past = self.test(Op::Lt, limit, self.value(position.into()));
                overflows = self.binary(Op::Or, overflows, is_past);
            }
        }
        if overflows != Value::FALSE && Group::within(nodes, &program.module.functions).is_some() {
            let count = self.emit(Op::BarrierCount, &[overflows], Type::I32);
            overflows = self.is_nonzero(count);
        }
        // From here on loops only repeat what has ended, whatever faults.
        (self.state.cells, self.loops_end) = (Default::default(), true);
        self.branch(overflows, |this, overflows| {
            if !overflows {
                this.reuse_scratch();
                this.reverse(nodes);
            }
        });
        Ok(())
    }

    /// Shared and local arrays have been logged, so from here on they hold their own adjoints. Only those
    /// that are restored need second ones.
    fn reuse_scratch(&mut self) {
        let program = self.program;
        let all = BTreeSet::from_iter(program.active_scratch().chain(program.restored.clone()));
        self.between_barriers(&Vec::from_iter(all), |this, id| {
            if !program.activity.has_array(id) {
                return;
            }
            this.shadows.insert(id, Shadow { array: id, flag: None, distance: None });
            if program.restored.contains(&id) {
                this.add_twin(id);
            }
            this.clear(id, true);
        });
    }

    /// Calls `write` for each array. The block waits before and after if any is shared.
    fn between_barriers(&mut self, arrays: &[ArrayId], write: impl Fn(&mut Self, ArrayId)) {
        let has_shared = arrays.iter().any(|&id| self.module.interface.array(id).is_shared());
        let wait = |this: &mut Self| has_shared.then(|| this.push(None, Op::Barrier, &[]));
        wait(self);
        arrays.iter().for_each(|&id| write(self, id));
        wait(self);
    }

    /// Fills a shared or local array with zeros, or else its adjoints.
    fn clear(&mut self, id: ArrayId, is_adjoint: bool) {
        let (program, ty) = (self.program, self.program.widest_access(id));
        let (array, int) = (program.module.interface.array(id), |it| Value::int(Type::I32, it));
        let bytes = match array.space {
            Space::Local { bytes } | Space::Shared { bytes } => int(bytes.into()),
            _ => self.emit(Op::SharedBytes, &[], Type::I32),
        };
        let len = self.with(Op::Div, bytes, ty.bytes().into());
        let (mut first, mut step) = (int(0), int(1));
        if array.is_shared() {
            for axis in Axis::ALL {
                let [index, size] = [Op::ThreadIdx(axis), Op::BlockDim(axis)]
                    .map(|op| self.emit(op, &[], Type::I32));
                let before = self.binary(Op::Mul, index, step);
                (first, step) =
                    (self.binary(Op::Add, first, before), self.binary(Op::Mul, step, size));
            }
            if program.shape.is_exact {
                // Only the first thread is sure to be there.
                (first, step) = (self.binary(Op::Mul, first, len), int(1));
            }
        }
        self.repeat(Some(([first, len, step], Stepping::Up)), &[], |this, index| {
            let (mut access, mut offset) = (Access::plain(id), index.expect("it is counted"));
            if is_adjoint {
                (access, offset, _) = this.counterpart(access, [offset, Value::TRUE], ty);
            }
            this.push(None, Op::Store(access), &[offset, Value::TRUE, Value::zero(ty)]);
            Value::FALSE
        });
    }

    /// Turns the adjoints after `nodes` into those before them. Cells are as before them, and stay so.
    pub(super) fn reverse(&mut self, nodes: &[Node]) {
        let program = self.program;
        if let Some(last) = nodes.iter().rposition(|node| program.has_derivatives(node)) {
            let slice = Slice::of(program, nodes, Sweep::Replay);
            self.reverse_around(&nodes[..=last], &slice, None);
        }
    }

    /// Likewise. Between recomputing the nodes and walking back, it calls any `middle` with the cells as
    /// they are after them.
    pub(super) fn reverse_around(
        &mut self,
        nodes: &[Node],
        slice: &Slice<'_>,
        middle: Option<&mut dyn FnMut(&mut Self)>,
    ) {
        let (program, at_first, mut before) = (self.program, self.state.cells.clone(), Vec::new());
        let mut narrowed = None;
        for (at, node) in nodes.iter().enumerate() {
            let (cells, slice) = (self.state.cells.clone(), narrowed.as_ref().unwrap_or(slice));
            let is_counted = matches!(node, Node::Loop(repeat) if slice.has(repeat.count));
            let may_skip = middle.is_none() && !is_counted;
            // What only a loop's own adjoint needs of it, that recomputes for itself.
            let later = (may_skip && node.any(&|it| matches!(it, Node::Loop(_))))
                .then(|| Slice::of(program, &nodes[at + 1..], Sweep::Replay))
                .filter(|it| {
                    !assigned(std::slice::from_ref(node)).into_iter().any(|cell| it.has(cell))
                });
            if !may_skip || later.is_none() && at + 1 < nodes.len() {
                self.forward(node, slice);
            }
            narrowed = later.or(narrowed);
            let count =
                if let Node::Loop(it) = node { Some(self.value(it.count.into())) } else { None };
            before.push((node, cells, count));
        }
        if let Some(middle) = middle {
            self.aside(middle);
        }
        for (node, cells, count) in
            before.into_iter().rev().filter(|it| program.has_derivatives(it.0))
        {
            self.state.cells = cells;
            match node {
                Node::Inst(inst) => self.adjoint_of_inst(inst),
                Node::Assign(pairs) => {
                    let adjoints =
                        Vec::from_iter(pairs.iter().map(|&(cell, it)| (it, self.take(cell))));
                    adjoints.into_iter().for_each(|(value, adjoint)| self.give(value, adjoint));
                }
                Node::Linear(result, terms) => {
                    let adjoint = self.take(*result);
                    for term in terms.iter().filter(|term| program.activity.has(term.operand)) {
                        let key = Key::Derivative(term.operand);
                        let sum = self.add_term(self.get(key), adjoint, term);
                        self.set(key, sum);
                    }
                }
                Node::If(condition, then, otherwise) => self
                    .branch(self.value(*condition), |this, side| {
                        this.reverse(if side { then } else { otherwise })
                    }),
                Node::Loop(repeat) => {
                    self.reverse_loop(repeat, count.filter(|_| repeat.stop != Value::FALSE))
                }
                Node::Reread(inner) => self.reverse(&inner.body),
                Node::Undo(store) => self.undo(store),
                Node::Recall(_) => {}
            }
        }
        self.state.cells = at_first;
    }

    fn undo(&mut self, store: &Inst) {
        self.span = store.span;
        let (access, ty) = (store.op.access().expect("it is a store"), store.args[3].ty());
        let ([offset, guard], flipped) = (self.place(store), self.value(store.args[2]));
        if self.module.interface.array(access.array).is_shared() {
            self.emit(Op::Atomic((access, AtomicOp::Xor)), &[offset, guard, flipped], flipped.ty());
        } else {
            let new = self.emit(Op::Load(access), &[offset, guard], ty);
            let new = self.convert_bits(new, flipped.ty());
            let old = self.binary(Op::Xor, new, flipped);
            let old = self.convert_bits(old, ty);
            self.push(None, store.op, &[offset, guard, old]);
        }
    }

    /// The adjoints that reversing `nodes` may leave changed.
    pub(super) fn adjoints_around(&self, nodes: &[Node]) -> Vec<Key> {
        let (mut used, mut own) = (assigned(nodes), FxHashSet::<Var>::default());
        each_node(nodes, &mut |node| match node {
            Node::Inst(inst) => {
                used.extend(inst.args.iter().filter_map(|arg| arg.as_var()));
                own.extend(&inst.results);
            }
            Node::Assign(pairs) => used.extend(pairs.iter().filter_map(|pair| pair.1.as_var())),
            _ => {}
        });
        used.retain(|&var| self.program.activity.has(var) && own.insert(var));
        used.into_iter().map(Key::Derivative).collect()
    }

    /// The adjoint of a variable at its definition, before which it has none.
    fn take(&mut self, var: Var) -> Value {
        self.state.adjoints.remove(&Key::Derivative(var)).unwrap_or(Value::zero(var.ty))
    }

    fn give(&mut self, operand: Value, adjoint: Value) {
        if let Some(var) = operand.as_var().filter(|&var| self.program.activity.has(var)) {
            let sum = self.add(self.get(Key::Derivative(var)), adjoint);
            self.set(Key::Derivative(var), sum);
        }
    }

    fn adjoint_of_inst(&mut self, inst: &Inst) {
        self.span = inst.span;
        self.order_like(inst);
        let is_local = inst.op.array().is_some_and(|it| self.module.interface.array(it).is_local());
        let result = inst.results.first().copied().filter(|&it| self.program.activity.has(it));
        match (inst.op, result.map(|var| self.take(var))) {
            (Op::Clear(array), _) => self.clear(array, true),
            (Op::Store(_) | Op::Atomic(_), _) => {
                let ((access, offset, guard), ty) = (self.shadow(inst), inst.accessed_type());
                let adjoint = if is_local || matches!(inst.op, Op::Atomic(_)) {
                    self.emit(Op::Load(access), &[offset, guard], ty)
                } else {
                    let (exchange, bits) =
                        (Op::Atomic((access, AtomicOp::Exchange)), ty.unsigned());
                    let old = self.emit(exchange, &[offset, guard, Value::zero(bits)], bits);
                    self.emit(Op::Bitcast, &[old], ty)
                };
                if is_local {
                    self.push(None, Op::Store(access), &[offset, guard, Value::zero(ty)]);
                }
                self.give(inst.args[2], adjoint);
            }
            (_, None) => {}
            (Op::Load(_), Some(adjoint)) if is_local => {
                let (access, offset, guard) = self.shadow(inst);
                let old = self.emit(Op::Load(access), &[offset, guard], adjoint.ty());
                let sum = self.add(old, adjoint);
                self.push(None, Op::Store(access), &[offset, guard, sum]);
            }
            (Op::Load(_), Some(adjoint)) => {
                let (access, offset, guard) = self.shadow(inst);
                self.emit(
                    Op::Atomic((access, AtomicOp::Add)),
                    &[offset, guard, adjoint],
                    adjoint.ty(),
                );
            }
            (Op::Param(word), Some(adjoint)) => self.add_to_scalar(word, adjoint),
            (Op::Shuffle(mode), Some(adjoint)) => {
                let is_regular =
                    mode != ShuffleMode::Index && !self.program.varying.has(inst.args[2]);
                let sum = self.unshuffle(mode, self.value(inst.args[2]), is_regular, adjoint);
                self.give(inst.args[1], sum);
            }
            // Every thread has the sum of all, which is its own transpose.
            (sum, Some(adjoint)) => {
                let total = self.unary(sum, adjoint);
                self.give(inst.args[0], total);
            }
        }
    }

    /// The table has several rows, so that blocks don't all wait for one element.
    fn add_to_scalar(&mut self, word: u32, adjoint: Value) {
        let ((access, column, guard), columns) = (self.scalar(word), self.scalars.1.len());
        let [x, y] = [Axis::X, Axis::Y].map(|axis| self.emit(Op::BlockIdx(axis), &[], Type::I32));
        let row = self.binary(Op::Xor, x, y);
        let row = self.with(Op::And, row, chalco_contract::SCALAR_ROWS as i128 - 1);
        let row = self.cast(row, Type::I64);
        let start = self.with(Op::Mul, row, columns as i128);
        let (offset, adjoint) =
            (self.binary(Op::Add, start, column), self.cast(adjoint, Type::F64));
        self.emit(Op::Atomic((access, AtomicOp::Add)), &[offset, guard, adjoint], Type::F64);
    }

    /// The sum of the adjoints of the lanes that read this one. In a regular shuffle all have one operand.
    fn unshuffle(
        &mut self,
        mode: ShuffleMode,
        operand: Value,
        is_regular: bool,
        adjoint: Value,
    ) -> Value {
        let lane = self.emit(Op::LaneId, &[], Type::I32);
        let lane = self.cast(lane, Type::U32);
        let distance = self.with(Op::And, operand, 31);
        let (there, back) = match mode {
            ShuffleMode::Up => (Op::Sub, Op::Add),
            ShuffleMode::Down => (Op::Add, Op::Sub),
            ShuffleMode::Xor | ShuffleMode::Index => (Op::Xor, Op::Xor),
        };
        let source =
            if mode == ShuffleMode::Index { distance } else { self.binary(there, lane, distance) };
        let is_lane = self.test(Op::Lt, source, Value::int(Type::U32, 32));
        let source = self.select(is_lane, source, lane);
        let reads_itself = self.test(Op::Eq, source, lane);
        let (own, sent) = (
            self.or_zero(reads_itself, adjoint),
            self.select(reads_itself, Value::zero(adjoint.ty()), adjoint),
        );
        let has_any = self.is_nonzero(sent);
        let senders = self.emit(Op::Ballot, &[ALL_LANES, has_any], Type::U32);
        let receive = |this: &mut Self, sum: Value, reader: Value| {
            let [its_source, its_adjoint] = [source, sent].map(|it| {
                this.emit(Op::Shuffle(ShuffleMode::Index), &[ALL_LANES, it, reader], it.ty())
            });
            let is_mine = this.test(Op::Eq, its_source, lane);
            let part = this.or_zero(is_mine, its_adjoint);
            this.add(sum, part)
        };
        if is_regular {
            let reader = self.binary(back, lane, distance);
            let bit = self.binary(Op::Shr, senders, reader);
            let bit = self.with(Op::And, bit, 1);
            let sends = self.is_nonzero(bit);
            let reader = self.select(sends, reader, lane);
            return receive(self, own, reader);
        }
        let (sum, left) = (self.cell(own), self.cell(senders));
        let count = self.emit(Op::CountOnes, &[senders], Type::I32);
        self.count([Value::zero(Type::I32), count], &[sum, left], |this, _| {
            let reader = this.highest_place(this.get(left));
            let bit = this.binary(Op::Shl, Value::int(Type::U32, 1), reader);
            let (total, rest) =
                (receive(this, this.get(sum), reader), this.binary(Op::Xor, this.get(left), bit));
            this.set(sum, total);
            this.set(left, rest);
        });
        self.get(sum)
    }

    /// The place of the highest bit of a `U32`. For 0 it shifts every bit out.
    pub(super) fn highest_place(&mut self, bits: Value) -> Value {
        let zeros = self.emit(Op::LeadingZeros, &[bits], Type::I32);
        let zeros = self.cast(zeros, Type::U32);
        self.binary(Op::Sub, Value::int(Type::U32, 31), zeros)
    }
}
