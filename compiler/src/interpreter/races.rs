//! Notices when two threads touch an element in an order that nothing decides.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::Cell;
use crate::ir::{AtomicOp, Op};

/// A thread, and how many barriers it has passed.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub block: [u32; 3],
    pub thread: usize,
    pub barriers: u32,
}

/// Who has applied one operation to an element. `None` stands for several.
struct Touch {
    op: Op,
    block: Option<[u32; 3]>,
    /// Only the threads since the block's latest barrier matter.
    thread: Option<usize>,
    barriers: u32,
}

#[derive(Default)]
pub(super) struct Races(FxHashMap<Cell, SmallVec<[Touch; 2]>>);

impl Races {
    /// Starts afresh, as each block does with shared memory.
    pub fn forget(&mut self, cell: Cell) {
        self.0.remove(&cell);
    }

    /// Records an access, and returns whether it races with an earlier one.
    pub fn touch(&mut self, cell: Cell, op: Op, is_float: bool, now: Moment) -> bool {
        let touches = self.0.entry(cell).or_default();
        let is_earlier = |touch: &Touch| {
            touch.block == Some(now.block)
                && (touch.barriers < now.barriers || touch.thread == Some(now.thread))
        };
        let races = touches
            .iter()
            .any(|touch| !(is_earlier(touch) || touch.op == op && commutes(op, is_float)));
        let (block, thread, barriers) = (Some(now.block), Some(now.thread), now.barriers);
        match touches.iter_mut().find(|touch| touch.op == op) {
            Some(touch) if is_earlier(touch) => *touch = Touch { op, block, thread, barriers },
            Some(touch) => {
                let block = block.filter(|_| touch.block == block);
                *touch = Touch { op, block, thread: None, barriers };
            }
            None => touches.push(Touch { op, block, thread, barriers }),
        }
        races
    }
}

/// Whether the element ends up the same in any order. An atomic's own result does not.
fn commutes(op: Op, is_float: bool) -> bool {
    use AtomicOp::*;
    match op {
        Op::Atomic((_, Add | Min | Max | And | Or | Xor)) => !is_float,
        _ => matches!(op, Op::Load(_)),
    }
}
