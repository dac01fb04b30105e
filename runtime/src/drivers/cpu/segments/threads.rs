//! Sets of a block's threads, and the rows that a segment loops over.

use std::ops::{Deref, DerefMut};

use crate::abi::{MAX_BLOCK_THREADS, WARP_SIZE};
use crate::drivers::cpu::Thread;
use crate::drivers::cpu::warp::WARP;

/// A mask of lanes for each warp of the block.
#[derive(Clone, Copy)]
pub(super) struct Threads {
    masks: [u32; MAX_BLOCK_THREADS as usize / WARP],
    warps: usize,
}

/// Threads that are neighbours along x. The fields are narrow, so that rustc knows that no index wraps.
#[derive(Clone, Copy)]
pub struct Row {
    /// The first thread's index along x.
    pub start: u16,
    /// One more than the last's.
    pub end: u16,
    y: u16,
    z: u16,
    /// The number in the block of the thread at x = 0.
    base: u16,
}

impl Row {
    /// The thread at `x` in the block of `first`, and its number there.
    #[inline]
    pub fn thread<'a>(self, first: Thread<'a>, x: i64) -> (Thread<'a>, i64) {
        let (index, number) = ([x as u32, self.y as u32, self.z as u32], self.base as i64 + x);
        (Thread { index, lane: number as u32 % WARP_SIZE, ..first }, number)
    }
}

impl Threads {
    /// All threads of a block of this size.
    pub fn all(count: usize) -> Self {
        let mut all = Self { masks: [u32::MAX; _], warps: count.div_ceil(WARP) };
        all.masks[all.warps - 1] >>= all.warps * WARP - count;
        all
    }

    pub fn none_of_them(self) -> Self {
        Self { masks: [0; _], ..self }
    }

    pub fn is_none(&self) -> bool {
        self.iter().all(|&lanes| lanes == 0)
    }

    pub fn add(&mut self, others: &Self) {
        self.iter_mut().zip(others.iter()).for_each(|(lanes, more)| *lanes |= more);
    }

    pub fn remove(&mut self, others: &Self) {
        self.iter_mut().zip(others.iter()).for_each(|(lanes, less)| *lanes &= !less);
    }

    pub fn are_among(&self, others: &Self) -> bool {
        self.iter().zip(others.iter()).all(|(lanes, others)| lanes & !others == 0)
    }

    /// Those whose element of `values` is `wanted`.
    pub fn having(mut self, values: &[u32], wanted: u32) -> Self {
        for (lanes, values) in self.iter_mut().zip(values.as_chunks().0) {
            *lanes = lanes_having(*lanes, values, wanted);
        }
        self
    }

    /// Replaces `rows` by those of these threads, in order.
    pub fn list_rows(&self, [width, height, _]: [u32; 3], rows: &mut Vec<Row>) {
        rows.clear();
        for (first, mut lanes) in (0..).step_by(WARP).zip(self.iter().copied()) {
            while lanes != 0 {
                let lane = lanes.trailing_zeros();
                let (row, x) = ((first + lane) / width, (first + lane) % width);
                let length = (lanes >> lane).trailing_ones().min(width - x);
                lanes &= u32::MAX.unbounded_shl(lane + length);
                let [start, end, y, z, base] =
                    [x, x + length, row % height, row / height, row * width].map(|it| it as u16);
                match rows.last_mut() {
                    Some(last) if (last.base, last.end) == (base, start) => last.end = end,
                    _ => rows.push(Row { start, end, y, z, base }),
                }
            }
        }
    }
}

/// Those of `lanes` whose element of `values` is `wanted`.
#[inline(always)]
pub(super) fn lanes_having(lanes: u32, values: &[u32; WARP], wanted: u32) -> u32 {
    if values.iter().fold(0, |differences, value| differences | value ^ wanted) == 0 {
        return lanes;
    }
    lanes & (0..WARP).fold(0, |found, lane| found | u32::from(values[lane] == wanted) << lane)
}

impl Deref for Threads {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.masks[..self.warps]
    }
}

impl DerefMut for Threads {
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.masks[..self.warps]
    }
}
