//! Barriers and warp operations, once their threads have come to them.

use super::block::{Machine, Thread, WARP};
use super::hardware;
use crate::ir::*;

pub(super) fn is_barrier(op: Op) -> bool {
    matches!(op, Op::Barrier | Op::BarrierCount)
}

pub(super) fn is_warp_operation(op: Op) -> bool {
    matches!(op, Op::WarpBarrier | Op::Shuffle(_) | Op::Ballot | Op::Match | Op::ActiveMask)
        || matches!(op, Op::GroupProduct(_) | Op::WaitProducts(_))
        || op.needs_whole_warp()
}

/// What the lanes that do one warp operation together have in common, after the number of its lanes.
fn party(thread: &Thread) -> Option<(u32, i128)> {
    let inst = thread.waiting_at().filter(|inst| is_warp_operation(inst.op))?;
    let mask = inst.args.first().map(|&mask| thread.int(mask));
    Some(mask.map_or((0, thread.next as i128), |mask| (mask.count_ones(), mask)))
}

fn are_together(threads: &[Thread]) -> bool {
    threads.iter().all(|thread| thread.next == threads[0].next)
}

fn any_waits(threads: &[Thread], test: fn(Op) -> bool) -> bool {
    threads.iter().filter_map(Thread::waiting_at).any(|inst| test(inst.op))
}

impl Machine<'_> {
    /// Does what the block's threads wait for. Returns whether any did, or else the rule they broke.
    pub(super) fn meet(&mut self, threads: &mut [Thread]) -> Result<bool, String> {
        let is_short = |group: &[Thread]| {
            any_waits(&group[..1], |op| matches!(op, Op::GroupProduct(_)))
                && group.iter().any(|thread| thread.waiting_at().is_none())
        };
        let is_signal = |op| matches!(op, Op::Signal(_) | Op::WaitUnless(_));
        let is_ready =
            |warp: &[Thread]| any_waits(warp, is_warp_operation) && !any_waits(warp, is_signal);
        let is_at_barrier =
            |side: &&mut [Thread]| any_waits(side, is_barrier) && !any_waits(side, is_signal);
        let was_signalled = |it: &Thread| {
            it.waiting_at().is_some_and(|at| is_signal(at.op)) && !self.is_blocked(it)
        };
        if threads.iter().any(was_signalled) {
            return Ok(true);
        } else if threads.chunks(4 * WARP).any(is_short) {
            return Err("a warpgroup waits for a thread that has ended".into());
        } else if threads.chunks(WARP).any(is_ready) {
            let mut ready = threads.chunks_mut(WARP).filter(|warp| is_ready(warp));
            ready.try_for_each(|warp| self.warp_operation(warp))?;
        } else if let Some(side) = threads.chunk_by_mut(|a, b| a.side == b.side).find(is_at_barrier)
        {
            if let Some(bytes) = &mut self.bytes {
                if side[0].side != Some(Side::Producer) {
                    bytes.pass_barrier();
                }
                // A side's barrier has a count, so it would wait for those that have ended too.
                if (self.run.faults.is_empty() || side[0].side.is_some()) && !are_together(side) {
                    return Err("only some threads come to a barrier".into());
                }
            }
            self.synchronise(side, |thread| {
                thread.waiting_at().is_some_and(|it| is_barrier(it.op))
            });
            side.iter_mut().for_each(|thread| thread.now.barriers += 1);
        } else if any_waits(threads, is_signal) {
            return Err("a thread waits for a signal that never comes".into());
        } else if any_waits(threads, |op| op == Op::Outlast) {
            threads.iter_mut().filter(|it| it.waiting_at().is_some()).for_each(|it| it.next += 1);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn warp_operation(&mut self, warp: &mut [Thread]) -> Result<(), String> {
        let inst = warp.iter().filter_map(Thread::waiting_at).find(|it| is_warp_operation(it.op));
        let Some(inst) = inst else { return Ok(()) };
        if (self.interface.is_tiled || inst.op.needs_whole_warp()) && !are_together(warp) {
            return Err(format!("only some lanes come to {:?}", inst.op));
        }
        match (inst.op, &mut self.bytes) {
            (Op::Distribute(is_transposed), _) => hardware::distribute(warp, inst, is_transposed),
            (Op::TileProduct(factors), _) => hardware::multiply(warp, inst, factors),
            (Op::GroupProduct(product), Some(bytes)) => bytes.group_product(warp, inst, product)?,
            (Op::WaitProducts(pending), Some(bytes)) => {
                bytes.wait_for_products(warp, inst, pending as usize)?
            }
            _ => {
                // The fewest lanes go first, since the others may be waiting for them.
                let first = warp.iter().filter_map(party).min();
                self.synchronise(warp, |thread| party(thread) == first);
                return Ok(());
            }
        }
        warp.iter_mut().for_each(|thread| thread.next += 1);
        Ok(())
    }

    /// Completes the operation for those of `group` that take part.
    fn synchronise(&mut self, group: &mut [Thread], takes_part: impl Fn(&Thread) -> bool) {
        self.run.entangled = true;
        let operands = |thread: &Thread| {
            let inst = thread.waiting_at().filter(|_| takes_part(thread))?;
            Some(inst.args.iter().map(|&arg| thread.int(arg)).collect())
        };
        let all: Vec<Option<Vec<i128>>> = group.iter().map(operands).collect();
        let mut count = None;
        for (lane, thread) in group.iter_mut().enumerate().filter(|(lane, _)| all[*lane].is_some())
        {
            if let Some(Inst { op, results, .. }) = thread.waiting_at()
                && let Some(&result) = results.first()
            {
                let value = match op {
                    Op::BarrierCount => {
                        Some(*count.get_or_insert_with(|| all.iter().flatten().flatten().sum()))
                    }
                    _ => exchanged(*op, lane, &all),
                };
                self.run.unspecified |= value.is_none();
                thread.set(result, Value::int(result.ty, value.unwrap_or(0)));
            }
            thread.next += 1;
        }
    }
}

/// What `lane` gets from the operands of `all` that take part. `None` if that is unspecified.
fn exchanged(op: Op, lane: usize, all: &[Option<Vec<i128>>]) -> Option<i128> {
    let own = all[lane].as_ref()?;
    let lanes_where = |test: &dyn Fn(i128) -> bool| {
        let passes = |at: &usize| all[*at].as_ref().is_some_and(|operands| test(operands[1]));
        (0..all.len()).filter(passes).map(|at| 1 << at).sum()
    };
    match op {
        Op::Shuffle(mode) => {
            let operand = own[2] as usize % WARP;
            let source = match mode {
                ShuffleMode::Index => Some(operand),
                ShuffleMode::Up => lane.checked_sub(operand),
                ShuffleMode::Down => Some(lane + operand).filter(|&source| source < WARP),
                ShuffleMode::Xor => Some(lane ^ operand),
            };
            Some(all.get(source.unwrap_or(lane))?.as_ref()?[1])
        }
        Op::Ballot => Some(lanes_where(&|vote| vote != 0)),
        Op::ActiveMask => {
            Some((0..all.len()).filter(|&at| all[at].is_some()).map(|at| 1 << at).sum())
        }
        Op::Match => Some(lanes_where(&|value| value == own[1])),
        _ => unreachable!("the interpreter has no result for {op:?}"),
    }
}
