//! Which kernels may be coarsened, and for which kernels and launches it pays.

use super::FACTOR;
use crate::analysis::effects::size;
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;

/// A larger kernel has enough work of its own, and would need too many registers.
const MOST_STATEMENTS: usize = 320;
/// The most loads of a real thread, outside loops and in an iteration.
const MOST_LOADS: usize = 64;
const MOST_LOADS_IN_LOOPS: usize = 24;
/// The most values that a loop may carry.
const MOST_CARRIED: usize = 8;
/// A kernel that synchronises is light if it has no more loads, and none in a loop.
const FEW_LOADS: usize = 4;
/// The most shared memory that the copies may add, and that there may be in all.
const MOST_COPIED_BYTES: u32 = 13 << 10;
const MOST_SHARED_BYTES: u32 = 32 << 10;
/// A guess at the iterations of a long loop.
const ITERATIONS: u64 = 16;

pub(super) struct Shape {
    pub synchronises: bool,
    pub has_loops: bool,
    /// Whether it has a loop in which threads don't synchronise.
    computes: bool,
    loads: Loads,
}

/// Counts of the loads from arguments.
#[derive(Clone, Copy)]
pub(super) struct Loads {
    all: usize,
    in_loops: usize,
}

impl Loads {
    pub fn of(interface: &Interface, region: &[Stmt]) -> Self {
        let mut loads = Self { all: 0, in_loops: 0 };
        for stmt in region {
            if let Stmt::Inst(inst) = stmt {
                loads.all += usize::from(is_global(interface, inst) && !inst.results.is_empty());
            }
            for Self { all, in_loops } in stmt.regions().map(|inner| Self::of(interface, inner)) {
                loads.all += all;
                loads.in_loops += if matches!(stmt, Stmt::Loop(_)) { all } else { in_loops };
            }
        }
        loads
    }
}

fn is_global(interface: &Interface, inst: &Inst) -> bool {
    inst.op
        .array()
        .is_some_and(|array| matches!(interface.array(array).space, Space::Global { .. }))
}

impl Shape {
    /// `None` if the threads have local arrays, may wait for other blocks, or are too heavy.
    pub fn of(interface: &Interface, kernel: &[Stmt]) -> Option<Self> {
        let synchronises = any_inst(kernel, |inst| inst.op.is_sync_point());
        let is_barred = |inst: &Inst| match inst.op.array().map(|id| &interface.array(id).space) {
            Some(Space::Global { .. } | Space::Table(_)) => false,
            Some(Space::Shared { .. }) => !synchronises || matches!(inst.op, Op::StoreAsync(_)),
            Some(Space::DynamicShared | Space::Local { .. }) => true,
            None => match inst.op {
                Op::Check(_) => synchronises,
                Op::Barrier | Op::BarrierCount | Op::WarpBarrier | Op::Shuffle(_) | Op::Ballot => {
                    false
                }
                op => op.effect() != Effect::Pure,
            },
        };
        // Four rows that a block streams through, maybe twice, wouldn't stay in the cache as one does.
        let streams = |body: &[Stmt]| {
            let is_shared =
                |inst: &Inst| inst.op.array().is_some_and(|id| interface.array(id).is_shared());
            any_inst(body, |inst| is_global(interface, inst)) && !any_inst(body, is_shared)
        };
        let is_heavy = |repeat: &Loop| {
            !repeat.finite
                || repeat.params.len() > MOST_CARRIED
                || synchronises && streams(&repeat.body)
        };
        let (mut has_loops, mut computes) = (false, false);
        let mut fits = size(kernel) <= MOST_STATEMENTS && !diverges(kernel);
        each_stmt(kernel, &mut |stmt| match stmt {
            Stmt::Inst(inst) => fits &= !is_barred(inst),
            Stmt::Loop(repeat) => {
                (has_loops, fits) = (true, fits && !is_heavy(repeat));
                computes |= !any_inst(&repeat.body, |inst| inst.op.is_sync_point());
            }
            _ => {}
        });
        fits.then(|| Self {
            synchronises,
            has_loops,
            computes,
            loads: Loads::of(interface, kernel),
        })
    }

    /// `together` counts the loads of a real thread. A thread with a loop has enough of them in
    /// flight already, and gains only by those that it shares.
    pub fn pays(&self, axis: Axis, common_share: f64, together: impl FnOnce() -> Loads) -> bool {
        let factor = FACTOR as usize;
        let saves_a_quarter = |new: usize, old: usize| old > 0 && 4 * new <= 3 * factor * old;
        if self.synchronises {
            let is_light =
                self.loads.all <= FEW_LOADS && self.loads.in_loops == 0 && !self.computes;
            return is_light || common_share >= 1.0 / 3.0;
        }
        if axis == Axis::X && !self.has_loops {
            return factor * self.loads.all <= MOST_LOADS;
        }
        let Loads { all, in_loops } = together();
        all <= MOST_LOADS
            && match self.has_loops {
                true => {
                    in_loops <= MOST_LOADS_IN_LOOPS
                        && saves_a_quarter(in_loops, self.loads.in_loops)
                }
                false => saves_a_quarter(all, self.loads.all),
            }
    }
}

/// Whether the `widened` interface's copies of shared arrays leave room for as many blocks as before.
pub(super) fn has_room(old: &Interface, widened: &Interface) -> bool {
    let (before, after) = (old.static_shared_bytes(), widened.static_shared_bytes());
    after - before <= MOST_COPIED_BYTES && after <= MOST_SHARED_BYTES
}

/// A guess at the share of a thread's loads that are uniform, shared memory's included. If it is a
/// third, four threads save a quarter.
pub(super) fn common_share(kernel: &[Stmt], uniformity: &Uniformity) -> f64 {
    fn add(region: &[Stmt], weight: f64, uniformity: &Uniformity, sums: &mut [f64; 2]) {
        for stmt in region {
            let mut inside = weight;
            match stmt {
                Stmt::Inst(Inst { op: Op::Load(_), results, .. }) => {
                    sums[usize::from(uniformity.is_uniform(results[0].into()))] += weight
                }
                Stmt::Loop(repeat) => inside *= repeat.most_iterations.min(ITERATIONS) as f64,
                _ => {}
            }
            stmt.regions().for_each(|inner| add(inner, inside, uniformity, sums));
        }
    }
    let mut sums = [0.0; 2];
    add(kernel, 1.0, uniformity, &mut sums);
    sums[1] / (sums[0] + sums[1]).max(1.0)
}

/// What a launch needs for merging to pay: at least `threads`, and `blocks` along the axis.
pub(crate) fn large_launch(threads: i64, blocks: i64, axis: Axis) -> Vec<Condition> {
    let at_least = |least: i64, sign: i64, factors: Vec<Uniform>| {
        Condition::AnyOf(vec![vec![
            Term { coefficient: -least, factors: Vec::new() },
            Term { coefficient: sign, factors },
        ]])
    };
    let all = Axis::ALL.into_iter().flat_map(|it| [Uniform::GridDim(it), Uniform::BlockDim(it)]);
    vec![at_least(threads, 1, all.collect()), at_least(blocks, 1, vec![Uniform::GridDim(axis)])]
}
