//! Runs a block: each thread in turn until it ends or waits, then what they wait for.

use std::collections::BTreeSet;

use chalco_contract::{Geometry, POLL_INTERVAL, WARP_SIZE};
use rustc_hash::FxHashMap;

use super::bytes::Bytes;
use super::calls::Frame;
use super::code::{Code, Program, Step};
use super::collectives::{is_barrier, is_warp_operation};
use super::memory::{Cell, Cells};
use super::races::{Moment, Races};
use super::{Launch, Run, Stop, hardware};
use crate::ir::*;

pub(super) const WARP: usize = WARP_SIZE as usize;

pub(super) struct Machine<'a> {
    pub interface: &'a Interface,
    pub launch: &'a Launch<'a>,
    words: Vec<u64>,
    /// The launch's, unless the blocks are persistent.
    pub grid: [u32; 3],
    pub global: Cells,
    pub shared: Cells,
    pub races: Option<Races>,
    /// In place of those, for a tile kernel.
    pub bytes: Option<Bytes<'a>>,
    pub owned: &'a [ArrayId],
    /// The block and the thread that first touched each element of those arrays.
    pub owners: FxHashMap<Cell, ([u32; 3], usize)>,
    pub run: Run,
    pub program: &'a Program,
    steps_left: u64,
}

pub(super) struct Thread<'a> {
    pub now: Moment,
    pub local: Cells,
    pub faulted: bool,
    pub side: Option<Side>,
    /// The block and the thread that a fault is reported for.
    reported: ([u32; 3], usize),
    /// The callers of the function that it is in, outermost first.
    pub frames: Vec<Frame<'a>>,
    pub code: &'a Code,
    pub registers: Vec<u64>,
    pub next: usize,
    polled_iterations: u32,
}

impl<'a> Thread<'a> {
    fn new(code: &'a Code, block: [u32; 3], thread: usize) -> Self {
        let (local, faulted, frames, next, polled_iterations) = Default::default();
        let (now, registers) =
            (Moment { block, thread, barriers: 0 }, vec![0; code.register_count]);
        Self {
            now,
            local,
            faulted,
            side: None,
            reported: (block, thread),
            frames,
            code,
            registers,
            next,
            polled_iterations,
        }
    }

    pub fn constant(&self, value: Value) -> Const {
        match value {
            Value::Var(var) => {
                Const { bits: self.registers[self.code.registers[var.index()]], ty: var.ty }
            }
            Value::Const(constant) => constant,
        }
    }

    pub fn value(&self, value: Value) -> Value {
        Value::Const(self.constant(value))
    }

    pub fn values(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub fn int(&self, value: Value) -> i128 {
        self.constant(value).int()
    }

    pub fn set(&mut self, var: Var, value: Value) {
        self.registers[self.code.registers[var.index()]] = self.constant(value).bits;
    }

    fn assign(&mut self, vars: &[Var], values: &[Value]) {
        let values = self.values(values);
        vars.iter().zip(values).for_each(|(&var, value)| self.set(var, value));
    }

    /// Counts iterations of loops that poll. Returns whether a poll may have been made by now.
    pub fn count_polled(&mut self, iterations: u32) -> bool {
        self.polled_iterations += iterations;
        self.polled_iterations >= POLL_INTERVAL
    }

    /// The operation that the thread is at. `None` once it has ended.
    pub fn waiting_at(&self) -> Option<&'a Inst> {
        if let Some(Step::Inst(inst)) = self.code.steps.get(self.next) { Some(inst) } else { None }
    }

    fn direction(&self, counter: &Counter) -> i128 {
        match counter.stepping {
            Stepping::Up => 1,
            Stepping::Down => -1,
            Stepping::Any => self.int(counter.step).signum(),
        }
    }

    fn goes_on(&self, counter: &Counter) -> bool {
        (self.int(counter.stop) - self.int(counter.index.into())) * self.direction(counter) > 0
    }

    fn advance(&mut self, counter: &Counter) -> Result<(), Stop> {
        let (index, step, ty) =
            (self.int(counter.index.into()), self.int(counter.step), counter.index.ty);
        let wraps = !(ty.bounds().0..=ty.bounds().1).contains(&(index + step));
        if counter.stepping != Stepping::Any && (wraps || step.signum() != self.direction(counter))
        {
            let stepping = counter.stepping;
            return Err(Stop::Broke(format!(
                "a counter that goes {stepping:?} adds {step} to {index}"
            )));
        }
        self.set(counter.index, if wraps { counter.stop } else { Value::int(ty, index + step) });
        Ok(())
    }
}

impl<'a> Machine<'a> {
    pub fn new(
        interface: &'a Interface,
        program: &'a Program,
        launch: &'a Launch,
        steps_left: u64,
    ) -> Self {
        let (global, shared, races, bytes, owned, owners, run) = Default::default();
        let words = super::words(interface, launch);
        Self {
            interface,
            launch,
            words,
            grid: launch.geometry.grid,
            global,
            shared,
            races,
            bytes,
            owned,
            owners,
            run,
            program,
            steps_left,
        }
    }

    pub fn watching_for_races(self) -> Self {
        Self { races: Some(Races::default()), ..self }
    }

    pub fn owning(self, owned: &'a [ArrayId]) -> Self {
        Self { owned, ..self }
    }

    pub fn run(mut self, blocks: BTreeSet<[u32; 3]>) -> Result<Run, Stop> {
        blocks.into_iter().try_for_each(|block| self.block(block))?;
        // Once a warp has ended at a fault, the others may go astray.
        if let Some(race) = self.bytes.and_then(|it| it.race).filter(|_| self.run.faults.is_empty())
        {
            return Err(race);
        }
        let written =
            self.global.into_iter().map(|((array, at), bits)| ((array.0 as usize, at), bits));
        Ok(Run { written: written.collect(), ..self.run })
    }

    fn block(&mut self, block: [u32; 3]) -> Result<(), Stop> {
        let size = self.launch.geometry.threads();
        let mut threads: Vec<_> =
            (0..size).map(|at| Thread::new(&self.program.kernel, block, at)).collect();
        for (cell, _) in self.shared.drain() {
            self.races.iter_mut().for_each(|races| races.forget(cell));
        }
        loop {
            threads.iter_mut().try_for_each(|thread| self.resume(thread))?;
            if !self.meet(&mut threads).map_err(Stop::Broke)? {
                return self.bytes.as_mut().map_or(Ok(()), Bytes::end_program).map_err(Stop::Broke);
            }
        }
    }

    fn resume(&mut self, thread: &mut Thread<'a>) -> Result<(), Stop> {
        loop {
            let (steps, registers) = (&thread.code.steps[..], &mut thread.registers[..]);
            while thread.next < steps.len()
                && let Step::Quick(quick) = &steps[thread.next]
            {
                quick.run(registers);
                thread.next += 1;
                self.steps_left -= (self.steps_left > 0) as u64;
            }
            let Some(step) = steps.get(thread.next) else { break };
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Stop::TooLong)?;
            let mut next = thread.next + 1;
            match step {
                Step::Inst(inst) if is_barrier(inst.op) || is_warp_operation(inst.op) => break,
                Step::Inst(inst) if inst.op == Op::Outlast || self.is_blocked(thread) => break,
                Step::Inst(inst) if let Some(callee) = inst.op.callee() => {
                    thread.next = next;
                    self.call(thread, inst, callee);
                    continue;
                }
                Step::Inst(Inst { op: Op::Return, args, .. }) => {
                    thread.leave(Some(thread.values(args)));
                    continue;
                }
                Step::Inst(inst) => self.inst(thread, inst)?,
                Step::Unless(condition, to) if thread.int(*condition) == 0 => next = *to,
                Step::Test(counter, to) if !thread.goes_on(counter) => next = *to,
                Step::Unless(..) | Step::Test(..) => {}
                Step::Quick(_) => unreachable!("those have been run"),
                Step::Goto(to) => next = *to,
                Step::Jump(label, args) => {
                    let (vars, to) = &thread.code.targets[label];
                    thread.assign(vars, args);
                    next = *to;
                }
                Step::Assign(vars, values) => thread.assign(vars, values),
                Step::Advance(counter) => thread.advance(counter)?,
                Step::Poll => self.run.entangled |= thread.count_polled(1),
            }
            thread.next = next;
        }
        Ok(())
    }

    fn inst(&mut self, thread: &mut Thread, inst: &Inst) -> Result<(), Stop> {
        match inst.op {
            op if let Some(access) = op.access() => {
                return match &mut self.bytes {
                    Some(bytes) => bytes.access(thread, inst, access).map_err(Stop::Broke),
                    None => self.access(thread, inst, access),
                };
            }
            Op::CommitCopies if let Some(bytes) = &mut self.bytes => {
                bytes.commit_copies(thread.now.thread)
            }
            Op::Publish if let Some(bytes) = &mut self.bytes => {
                bytes.products.publish(thread.now.thread)
            }
            Op::Elect => {
                thread.set(inst.results[0], Value::bool(thread.now.thread.is_multiple_of(WARP)))
            }
            Op::Signal((array, signal)) if let Some(bytes) = &mut self.bytes => {
                bytes.signal(thread, inst, array, signal).map_err(Stop::Broke)?
            }
            Op::Transfer((array, map)) if let Some(bytes) = &mut self.bytes => {
                bytes.transfer(thread, inst, array, map).map_err(Stop::Broke)?
            }
            Op::Send((array, map)) if let Some(bytes) = &mut self.bytes => {
                bytes.send(thread, inst, array, map).map_err(Stop::Broke)?
            }
            Op::WaitSent if let Some(bytes) = &mut self.bytes => {
                bytes.wait_for_sent(thread.now.thread)
            }
            Op::WaitUnless(array) if let Some(bytes) = &mut self.bytes => {
                let gave_up = bytes.engine.goes_on(thread, inst);
                if !gave_up {
                    bytes.signal(thread, inst, array, Signal::Wait).map_err(Stop::Broke)?;
                }
                thread.set(inst.results[0], Value::bool(gave_up));
            }
            Op::Program => thread.reported.0 = [0, 1, 2].map(|at| thread.int(inst.args[at]) as u32),
            Op::Side(side) => thread.side = Some(side),
            Op::BeginProducts => thread.assign(&inst.results, &inst.args),
            Op::WaitCopies(pending) if let Some(bytes) = &mut self.bytes => {
                bytes.wait_for_copies(thread.now.thread, pending as usize);
            }
            Op::Check(_) if thread.int(inst.args[0]) != 0 => {}
            Op::Check(number) => {
                let site = self.site_of_check(thread, number, inst.span);
                self.fault(thread, [site, thread.int(inst.args[1]), thread.int(inst.args[2])]);
            }
            Op::StandIn(axis) => {
                let (Moment { mut block, thread: real, .. }, at) = (thread.now, axis as usize);
                let sizes = self.launch.geometry.block.map(|size| size as usize);
                let faster: usize = sizes[..at].iter().product();
                let [wanted, own] = [thread.int(inst.args[1]) as usize, real / faster % sizes[at]];
                block[at] = thread.int(inst.args[0]) as u32;
                (thread.reported, thread.faulted) =
                    ((block, real + wanted * faster - own * faster), false);
            }
            Op::Argument(at) => {
                let caller = thread.frames.last().expect("a function has a caller");
                thread.set(inst.results[0], caller.args[at as usize]);
            }
            Op::Clear(array) => thread.local.retain(|cell, _| cell.0 != array),
            Op::Assigned | Op::Fence(_) | Op::Sleep | Op::CommitCopies | Op::WaitCopies(_) => {}
            op => {
                let unknown = || Stop::Broke(format!("the interpreter can't run {op:?}"));
                let result = *inst.results.first().ok_or_else(unknown)?;
                let args = thread.values(&inst.args);
                let value = evaluate(op, &args, result.ty)
                    .or_else(|| hardware::native(op, &args))
                    .or_else(|| Some(Value::int(result.ty, self.given(op, thread.now)?.into())));
                thread.set(result, value.ok_or_else(unknown)?);
            }
        }
        Ok(())
    }

    pub fn is_blocked(&self, thread: &Thread) -> bool {
        self.bytes.as_ref().is_some_and(|bytes| bytes.engine.blocks(thread))
    }

    pub fn fault(&mut self, thread: &mut Thread, fault: [i128; 3]) {
        if !std::mem::replace(&mut thread.faulted, true) {
            self.run.faults.insert(thread.reported, fault);
        }
    }

    /// The bits of what the launch gives a thread.
    fn given(&self, op: Op, Moment { block, thread, .. }: Moment) -> Option<u64> {
        let Geometry { block: sizes, shared_bytes, .. } = self.launch.geometry;
        Some(match op {
            Op::Param(word) => self.words[word as usize],
            Op::ThreadIdx(axis) => {
                let faster: u32 = sizes[..axis as usize].iter().product();
                (thread as u32 / faster % sizes[axis as usize]).into()
            }
            Op::BlockIdx(axis) => block[axis as usize].into(),
            Op::BlockDim(axis) => sizes[axis as usize].into(),
            Op::GridDim(axis) => self.grid[axis as usize].into(),
            Op::LaneId => (thread % WARP) as u64,
            Op::SharedBytes => shared_bytes.into(),
            _ => return None,
        })
    }
}
