//! Thread coarsening, which makes the `merged` version. One real thread does the work of four of the
//! launch's, so there are fewer blocks to start, more loads in flight, and loads in common.
//!
//! Along x it takes the same thread of four neighbouring blocks, which keeps each warp's accesses
//! together. Along y or z it takes four neighbouring rows, unless threads synchronise. The blocks that are left over from whole
//! groups each get a real block, which runs the kernel as it was.

mod interior;
mod lockstep;
mod profit;

use rustc_hash::{FxHashMap, FxHashSet};

use self::interior::assume_interior;
use self::lockstep::{Lockstep, block, jump};
pub(super) use self::profit::large_launch;
use super::copy::Copier;
use super::dce::remove_dead_code;
use super::simplify::{Effort, simplify};
use super::{Emit, Writer};
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::source::Span;

const FACTOR: u32 = 4;

/// Coarsens `body` along the first axis where that pays, if there is one.
pub(super) fn coarsen_threads(interface: &mut Interface, body: &mut Body) -> Option<Coarsening> {
    let shape = profit::Shape::of(interface, &body.statements)?;
    [Axis::Y, Axis::Z, Axis::X].into_iter().find_map(|axis| {
        any_inst(&body.statements, |inst| inst.op == Op::BlockIdx(axis)).then_some(())?;
        // Threads at the far edge may have to start again, which with a loop takes long.
        let is_reversed = shape.has_loops && !shape.synchronises;
        let coarsening = Coarsening { axis, factor: FACTOR, is_reversed };
        let (mut widened, mut kernel) = (interface.clone(), body.clone());
        let parts = Parts::of(&mut widened, &mut kernel, coarsening, shape.synchronises)?;
        let together = || {
            let mut alone = Body { statements: parts.join(Vec::new()), ids: kernel.ids.clone() };
            simplify(&widened, &mut alone, Effort::Plain);
            remove_dead_code(&mut alone);
            profit::Loads::of(&widened, &alone.statements)
        };
        shape.pays(axis, parts.common_share, together).then_some(())?;
        profit::has_room(interface, &widened).then_some(())?;
        *body = Body { statements: parts.join(kernel.statements), ids: kernel.ids };
        *interface = widened;
        Some(coarsening)
    })
}

/// A coarsened kernel, but for its way of running threads apart.
struct Parts {
    start: Region,
    /// It leaves by one of the two labels.
    together: Region,
    apart: Label,
    done: Label,
    /// The share of a thread's loads that the others need too.
    common_share: f64,
}

/// The indices that a real thread takes along the axis: of blocks or of rows.
struct Share {
    /// Whether there are [`FACTOR`] of them, and if so the first.
    is_whole: Value,
    first_of_whole: Value,
    first: Value,
    count: Value,
}

impl Parts {
    /// Leaves in `kernel` the code that runs the threads apart.
    fn of(
        interface: &mut Interface,
        kernel: &mut Body,
        coarsening: Coarsening,
        synchronises: bool,
    ) -> Option<Self> {
        let (axis, span, mut start) = (coarsening.axis, Span::default(), Vec::new());
        let (index, by_rows) = (kernel.ids.var(Type::I32), axis != Axis::X && !synchronises);
        let mut writer = Writer { ids: &mut kernel.ids, out: &mut start, span };
        let blocks =
            writer.emit(Op::Param(interface.derive(Derived::Blocks(axis))), &[], Type::I32);
        let share = Share::of(coarsening, by_rows, blocks, &mut writer);
        let mut copy = |at: u32| Copier {
            values: [(index, writer.advance(share.first_of_whole, 1, int(at)))]
                .into_iter()
                .collect(),
            ..Copier::default()
        };
        let mut copies: Vec<_> = (0..FACTOR).map(&mut copy).collect();
        use_index(kernel, axis, by_rows, index, blocks)?;
        let mut inside = kernel.statements.clone();
        if by_rows {
            let mut body = assume_interior(kernel, index);
            simplify(interface, &mut body, Effort::Plain);
            remove_dead_code(&mut body);
            (inside, kernel.ids) = (body.statements, body.ids);
        }
        let Body { statements, ids } = kernel;
        let mut stand_in = Vec::new();
        if any_inst(statements, |inst| matches!(inst.op, Op::Check(_))) {
            write_stand_in(
                axis,
                by_rows,
                index.into(),
                &mut Writer { ids, out: &mut stand_in, span },
            );
        }
        // A shared array needs no copies if all the blocks fill it alike. That is guessed, then tested.
        let (apart, done, mut common) = (ids.label(), ids.label(), FxHashSet::default());
        each_inst(statements, |inst| {
            common.extend(inst.op.array().filter(|&id| interface.array(id).is_shared()))
        });
        let (together, common_share) = loop {
            let uniformity = Uniformity::across(index, interface, &common, &inside);
            let mut lockstep =
                Lockstep::new(ids, copies.clone(), &uniformity, &stand_in, [apart, done]);
            let together = lockstep.kernel(share.is_whole, &inside, !synchronises)?;
            let mut apart: Vec<_> =
                common.extract_if(|id| lockstep.written_apart.contains(id)).collect();
            if apart.is_empty() {
                break (together, profit::common_share(&inside, &uniformity));
            }
            apart.sort();
            for id in apart {
                for copy in &mut copies[1..] {
                    copy.arrays.insert(id, interface.add_array(interface.array(id).clone()));
                }
            }
        };
        statements.splice(..0, stand_in);
        *statements = share.in_sequence(index, std::mem::take(statements), ids, synchronises);
        Some(Self { start, together, apart, done, common_share })
    }

    fn join(&self, apart: Region) -> Region {
        let ways = [vec![block(self.apart, self.together.clone())], apart, vec![jump(self.done)]];
        [self.start.clone(), vec![block(self.done, ways.concat())]].concat()
    }
}

fn int(value: impl Into<i128>) -> Value {
    Value::int(Type::I32, value.into())
}

impl Share {
    fn of(coarsening: Coarsening, by_rows: bool, blocks: Value, w: &mut Writer) -> Self {
        let Coarsening { axis, is_reversed, .. } = coarsening;
        let groups = w.binary(Op::Div, blocks, int(FACTOR));
        // A block that is left over comes this much later in the launch than in the real grid.
        let saved = w.binary(Op::Mul, groups, int(FACTOR - 1));
        let (real_blocks, mut real) =
            (w.binary(Op::Sub, blocks, saved), w.emit(Op::BlockIdx(axis), &[], Type::I32));
        if is_reversed {
            let last = w.binary(Op::Sub, real_blocks, int(1));
            real = w.binary(Op::Sub, last, real);
        }
        let [is_whole, is_needed] = [groups, real_blocks].map(|end| w.test(Op::Within, real, end));
        let left_over = w.binary(Op::Add, real, saved);
        let [unit, single] = [real, left_over].map(|block| {
            if !by_rows {
                return block;
            }
            let [size, thread] =
                [Op::BlockDim(axis), Op::ThreadIdx(axis)].map(|op| w.emit(op, &[], Type::I32));
            let before = w.binary(Op::Mul, block, size);
            w.binary(Op::Add, before, thread)
        });
        let first_of_whole = w.binary(Op::Mul, unit, int(FACTOR));
        let first = w.emit(Op::Select, &[is_whole, first_of_whole, single], Type::I32);
        let one = w.emit(Op::Cast, &[is_needed], Type::I32);
        let count = w.emit(Op::Select, &[is_whole, int(FACTOR), one], Type::I32);
        Self { is_whole, first_of_whole, first, count }
    }

    /// Runs `kernel` for each `index` of the share. Threads that synchronise never start again, and
    /// so have one at most.
    fn in_sequence(
        &self,
        index: Var,
        mut kernel: Region,
        ids: &mut Ids,
        is_single: bool,
    ) -> Region {
        let (mut out, span, label) = (Vec::new(), Span::default(), ids.label());
        let mut writer = Writer { ids, out: &mut out, span };
        if is_single {
            let condition = writer.test(Op::Ne, self.count, int(0));
            substitute(&mut kernel, &[(index, self.first)].into_iter().collect());
            out.push(Stmt::If { condition, then: kernel, otherwise: Vec::new(), span });
            return out;
        }
        // This loop is rarely run. It counts down, which keeps it from being unrolled.
        let stop = writer.binary(Op::Sub, self.first, int(1));
        let start = writer.binary(Op::Add, stop, self.count);
        kernel.push(jump(label));
        out.push(Stmt::Loop(Box::new(Loop {
            counter: Some(Counter { index, start, stop, step: int(-1), stepping: Stepping::Down }),
            body: kernel,
            finite: true,
            most_iterations: FACTOR.into(),
            ..Loop::endless(label, span)
        })));
        out
    }
}

/// Makes the kernel read `index` for its place along the axis. Fails if it needs more than that.
fn use_index(
    kernel: &mut Body,
    axis: Axis,
    by_rows: bool,
    index: Var,
    blocks: Value,
) -> Option<()> {
    let (block, thread, size) = (Op::BlockIdx(axis), Op::ThreadIdx(axis), Op::BlockDim(axis));
    // `Mul` stands for the product of the first and the last of those.
    let mut parts = FxHashMap::<Value, Op>::default();
    each_stmt_mut(&mut kernel.statements, &mut |stmt| {
        let Stmt::Inst(inst) = stmt else { return };
        let has = |part| inst.args.iter().any(|arg| parts.get(arg) == Some(&part));
        match inst.op {
            op if op == Op::GridDim(axis) => inst.replace_by(blocks),
            op if op == block && !by_rows => inst.replace_by(index.into()),
            op if [block, thread, size].contains(&op)
                || op == Op::Mul && has(block) && has(size) =>
            {
                parts.insert(inst.results[0].into(), op);
            }
            Op::Add if has(Op::Mul) && has(thread) => inst.replace_by(index.into()),
            _ => {}
        }
    });
    remove_dead_code(kernel);
    let is_own = |inst: &Inst| [block, thread, Op::LaneId].contains(&inst.op);
    (!by_rows || !any_inst(&kernel.statements, is_own)).then_some(())
}

fn write_stand_in(axis: Axis, by_rows: bool, index: Value, writer: &mut Writer) {
    let place = if !by_rows {
        [index, writer.emit(Op::ThreadIdx(axis), &[], Type::I32)]
    } else {
        let size = writer.emit(Op::BlockDim(axis), &[], Type::I32);
        let [row, size] = [index, size].map(|it| writer.emit(Op::Cast, &[it], Type::U32));
        [Op::Div, Op::Rem].map(|op| {
            let part = writer.binary(op, row, size);
            writer.emit(Op::Cast, &[part], Type::I32)
        })
    };
    writer.out.push(Stmt::Inst(Inst::new(None, Op::StandIn(axis), &place, writer.span)));
}
