//! Takes the iterations of a loop in reverse, each with the cells that it started from.
//!
//! Those come from a stack of fixed size. Write an iteration's number in some radix: the stack holds the
//! state at each count that leads up to it, digit by digit. For 312 those are 0, 100, 200, 300, 310, 311 and
//! 312. So a loop whose count has `d` digits is recomputed `d` times. The radix is the largest power of two
//! with which the stack can't overflow.
//!
//! A light loop is taken in *runs* of several iterations. The stack then counts runs, and the states
//! within one are in registers.

use super::lockstep::Group;
use super::log::local_array;
use super::slice::{Slice, Sweep};
use super::tree::*;
use super::writer::{Key, Writer};
use crate::analysis::effects::size;
use crate::ir::*;

/// The stack's size, where that gives a number of states in [`STATES`].
const STACK_BYTES: u32 = 1024;
/// With the fewest, binary still reaches [`MOST_ITERATIONS`].
const STATES: [u32; 2] = [32, 128];
const MOST_ITERATIONS: u64 = i32::MAX as u64;
/// The most iterations of a run, and the most statements.
const LONGEST_RUN: usize = 8;
const RUN_STATEMENTS: usize = 800;

impl Writer<'_> {
    /// `count` is the number of iterations, for a loop that may stop early.
    pub(super) fn reverse_loop(&mut self, repeat: &Repeat, count: Option<Value>) {
        self.span = repeat.span;
        let slice = Slice::of(self.program, &repeat.body, Sweep::Replay);
        let saved = Vec::from_iter(repeat.carried.iter().copied().filter(|&it| slice.has(it)));
        let adjoints = self.adjoints_around(&repeat.body);
        let bounds = repeat.counter.map(|it| it.bounds().map(|bound| self.value(bound)));
        if self.program.commutes(repeat) {
            let counter = bounds.zip(repeat.counter.map(|it| it.stepping));
            let keys = Vec::from_iter(saved.iter().map(|&it| Key::Value(it)).chain(adjoints));
            return self.repeat(counter, &keys, |this, index| {
                let mut after = this.state.cells.clone();
                this.set_index(repeat, index);
                if saved.is_empty() {
                    this.reverse(&repeat.body);
                } else {
                    let mut note = |this: &mut Self| after = this.state.cells.clone();
                    this.reverse_around(&repeat.body, &slice, Some(&mut note));
                }
                this.state.cells = after;
                Value::FALSE
            });
        }
        if let (Some([start, stop, step]), None, []) = (bounds, count, &saved[..])
            && step.as_int() == Some(1)
        {
            // In this form range analysis bounds the index.
            return self.count([start, stop], &adjoints, |this, upward| {
                let done = this.binary(Op::Sub, upward, start);
                let last = this.with(Op::Sub, stop, 1);
                let index = this.binary(Op::Sub, last, done);
                this.set_index(repeat, Some(index));
                this.reverse(&repeat.body);
            });
        }
        let count = count
            .or_else(|| bounds.map(|it| trip_count(it, |op, args, ty| self.emit(op, args, ty))))
            .unwrap_or(Value::zero(Type::U64));
        if !saved.is_empty() {
            return self.with_checkpoints(repeat, &slice, &saved, count, adjoints);
        }
        self.count([Value::zero(Type::U64), count], &adjoints, |this, done| {
            let left = this.binary(Op::Sub, count, done);
            let iteration = this.with(Op::Sub, left, 1);
            let index = bounds.map(|it| this.index_at(it, iteration));
            this.set_index(repeat, index);
            this.reverse(&repeat.body);
        });
    }

    fn with_checkpoints(
        &mut self,
        repeat: &Repeat,
        slice: &Slice<'_>,
        saved: &[Var],
        count: Value,
        mut keys: Vec<Key>,
    ) {
        let bounds = repeat.counter.map(|it| it.bounds().map(|bound| self.value(bound)));
        let message =
            format!("the gradient of this loop is past the limit of {MOST_ITERATIONS} iterations");
        let cause =
            self.module.add_cause(Cause::Raise { exception: "MemoryError".into(), message });
        let fits = self.test(Op::Le, count, Value::int(Type::U64, MOST_ITERATIONS.into()));
        self.check(fits, cause);
        let count = self.or_zero(fits, count);
        let (iterations, run) = (self.cast(count, Type::U32), self.run_length(repeat));
        let (rounded_up, most) = (
            self.with(Op::Add, iterations, i128::from(run) - 1),
            repeat.most_iterations().div_ceil(run.into()),
        );
        let count = self.with(Op::Div, rounded_up, run.into());

        let state_bytes: u32 = saved.iter().map(|cell| cell.ty.bytes()).sum();
        let states = (STACK_BYTES / state_bytes).clamp(STATES[0], STATES[1]);
        let states = most.clamp(1, states.into()) as u32;
        let units = self.digit_units(count, states, most);
        let stack = |cell: &Var| {
            (*cell, local_array(&mut self.module.interface, "checkpoints", cell.ty, states))
        };
        let stack = Stack { arrays: saved.iter().map(stack).collect(), states };

        // The height of the stack's top, and the run whose start it holds.
        let (top, held) = (self.cell(Value::zero(Type::I32)), self.cell(Value::zero(Type::U32)));
        stack.store(self, top);
        keys.extend([top, held]);
        self.count([Value::zero(Type::U32), count], &keys, |this, done| {
            let left = this.binary(Op::Sub, count, done);
            let (wanted, from) = (this.with(Op::Sub, left, 1), this.get(held));
            let after = |this: &mut Self, at: Value| {
                let differing = this.binary(Op::Xor, at, wanted);
                let unit = this.unit_of_first_digit(differing, units);
                this.binary(Op::Add, at, unit)
            };
            stack.load(this, top);
            let next = after(this, from);
            let next = this.cell(next);
            let moving = Vec::from_iter(saved.iter().map(|&it| Key::Value(it)).chain([top, next]));
            this.count([from, wanted], &moving, |this, number| {
                let first = this.with(Op::Mul, number, run.into());
                let ends = [0, run].map(|it| Value::int(Type::U32, it.into()));
                this.count(ends, &moving[..saved.len()], |this, done| {
                    let iteration = this.binary(Op::Add, first, done);
                    let index = bounds.map(|it| this.index_at(it, iteration));
                    this.iteration(repeat, index, slice);
                });
                let reached = this.with(Op::Add, number, 1);
                let is_kept = this.test(Op::Eq, reached, this.get(next));
                this.branch(is_kept, |this, is_kept| {
                    if is_kept {
                        let (higher, later) =
                            (this.with(Op::Add, this.get(top), 1), after(this, reached));
                        this.set(top, higher);
                        this.set(next, later);
                        stack.store(this, top);
                    }
                });
            });
            let first = this.with(Op::Mul, wanted, run.into());
            this.reverse_run(repeat, slice, bounds, [first, iterations], run);

            let negated = this.unary(Op::Neg, wanted);
            let lowest_bit = this.binary(Op::And, wanted, negated);
            let unit = this.unit_of_first_digit(lowest_bit, units);
            let (lower, earlier) =
                (this.with(Op::Sub, this.get(top), 1), this.binary(Op::Sub, wanted, unit));
            this.set(top, lower);
            this.set(held, earlier);
        });
    }

    fn run_length(&self, repeat: &Repeat) -> u32 {
        let (functions, mut statements) = (&self.module.functions, 0);
        each_node(&repeat.body, &mut |node| {
            statements += match node {
                Node::Inst(Inst { op: Op::PureCall(callee), .. }) => {
                    size(&functions[callee.index()].body.statements)
                }
                Node::Loop(_) => RUN_STATEMENTS,
                _ => 1,
            }
        });
        let most = if Group::within(&repeat.body, functions).is_some() { 1 } else { LONGEST_RUN };
        1 << (RUN_STATEMENTS / statements.max(1)).clamp(1, most).ilog2()
    }

    /// Reverses `length` iterations from `first`, or those of them before `end`.
    fn reverse_run(
        &mut self,
        repeat: &Repeat,
        slice: &Slice<'_>,
        bounds: Option<[Value; 3]>,
        [first, end]: [Value; 2],
        length: u32,
    ) {
        let index = bounds.map(|it| self.index_at(it, first));
        self.set_index(repeat, index);
        if length == 1 {
            return self.reverse(&repeat.body);
        }
        let mut rest = |this: &mut Self| {
            let next = this.with(Op::Add, first, 1);
            let has_more = this.test(Op::Lt, next, end);
            this.branch(has_more, |this, has_more| {
                if has_more {
                    this.reverse_run(repeat, slice, bounds, [next, end], length - 1);
                }
            });
        };
        self.reverse_around(&repeat.body, slice, Some(&mut rest));
    }

    /// A bit for each power of the radix.
    fn digit_units(&mut self, count: Value, states: u32, most: u64) -> Value {
        let int = |it: u64| Value::int(Type::U32, it.min(MOST_ITERATIONS).into());
        if most <= states.into() {
            return int(1);
        }
        let mut units = int(u64::MAX);
        for bits in 2..=states.ilog2() {
            let (steps, largest_digit) = (u64::from(states) - 1, (1 << bits) - 1);
            let places = (steps / largest_digit * u64::from(bits)).min(31);
            let suits = self.test(Op::Le, count, int((steps % largest_digit + 1) << places));
            let own = (0..31).step_by(bits as usize).map(|place| 1 << place).sum();
            units = self.select(suits, int(own), units);
        }
        let is_short = self.test(Op::Le, count, int(states.into()));
        self.select(is_short, int(1), units)
    }

    fn unit_of_first_digit(&mut self, number: Value, units: Value) -> Value {
        let zeros = self.emit(Op::LeadingZeros, &[number], Type::I32);
        let zeros = self.cast(zeros, Type::U32);
        let up_to_it = self.binary(Op::Shr, Value::int(Type::U32, -1), zeros);
        let units = self.binary(Op::And, units, up_to_it);
        let place = self.highest_place(units);
        self.binary(Op::Shl, Value::int(Type::U32, 1), place)
    }
}

/// An array for each cell of the state.
struct Stack {
    arrays: Vec<(Var, ArrayId)>,
    states: u32,
}

impl Stack {
    fn place(&self, writer: &mut Writer<'_>, top: Key) -> [Value; 2] {
        let top = writer.get(top);
        [top, writer.test(Op::Within, top, Value::int(Type::I32, self.states.into()))]
    }

    fn store(&self, writer: &mut Writer<'_>, top: Key) {
        let [offset, guard] = self.place(writer, top);
        for &(cell, array) in &self.arrays {
            writer.push(
                None,
                Op::Store(Access::plain(array)),
                &[offset, guard, writer.value(cell.into())],
            );
        }
    }

    fn load(&self, writer: &mut Writer<'_>, top: Key) {
        let place = self.place(writer, top);
        for &(cell, array) in &self.arrays {
            let value = writer.emit(Op::Load(Access::plain(array)), &place, cell.ty);
            writer.set(Key::Value(cell), value);
        }
    }
}
