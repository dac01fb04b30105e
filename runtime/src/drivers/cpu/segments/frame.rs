//! The memory of a block, which a worker reuses for each of its blocks.

use std::mem::MaybeUninit;

use crate::abi::MAX_BLOCK_THREADS;
use crate::drivers::cpu::Exclusive;

const THREADS: usize = MAX_BLOCK_THREADS as usize;

pub(super) struct Memory {
    pub board: Box<Board>,
    pub shared: Vec<u128>,
    /// Only its capacity is used. A slot is written before it is read, and small blocks touch little.
    pub slots: Vec<u128>,
    pub locals: Vec<u128>,
}

/// What the threads and the scheduler tell each other. [`Frame`] describes the fields.
#[repr(C, align(64))]
pub(super) struct Board {
    pub masks: [u32; THREADS],
    pub values: [u32; THREADS],
    pub lanes: [u32; THREADS],
    pub keys: [u64; THREADS],
    pub results: [u32; THREADS],
    pub exits: [u32; THREADS],
    pub faulted: [u8; THREADS],
}

/// What a segment reaches. All but the last two are indexed by a thread's number in its block.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The lanes that a thread's warp operation names, as a `u32`.
    pub masks: Exclusive,
    /// The `u32` that it shuffles, or its vote.
    pub values: Exclusive,
    /// Its shuffle's `lane` operand, as a `u32`.
    pub lanes: Exclusive,
    /// The `u64` that it matches.
    pub keys: Exclusive,
    /// The `u32` that it gets from the operation that it has waited at.
    pub results: Exclusive,
    /// The exit that it takes from a segment that may divide its group, as a `u32`.
    pub exits: Exclusive,
    /// A `u8` that is 1 once it has faulted.
    pub faulted: Exclusive,
    /// The variables that threads keep from one segment to another.
    pub slots: Exclusive,
    /// The local arrays of one thread after another.
    pub locals: Exclusive,
}

impl Memory {
    pub fn new(shared_bytes: usize, slot_bytes: usize, local_bytes: usize) -> Self {
        let words = |bytes: usize| bytes.div_ceil(size_of::<u128>());
        let board = Box::new(Board {
            masks: [0; _],
            values: [0; _],
            lanes: [0; _],
            keys: [0; _],
            results: [0; _],
            exits: [0; _],
            faulted: [0; _],
        });
        let (shared, locals) = (vec![0; words(shared_bytes)], vec![0; words(local_bytes)]);
        Self { board, shared, slots: Vec::with_capacity(words(slot_bytes)), locals }
    }
}

impl Frame {
    #[inline]
    pub(super) fn new(
        board: &mut Board,
        slots: &mut [MaybeUninit<u128>],
        locals: &mut [u128],
    ) -> Self {
        Self {
            masks: Exclusive::new(&raw mut board.masks as *mut u8),
            values: Exclusive::new(&raw mut board.values as *mut u8),
            lanes: Exclusive::new(&raw mut board.lanes as *mut u8),
            keys: Exclusive::new(&raw mut board.keys as *mut u8),
            results: Exclusive::new(&raw mut board.results as *mut u8),
            exits: Exclusive::new(&raw mut board.exits as *mut u8),
            faulted: Exclusive::new(&raw mut board.faulted as *mut u8),
            slots: Exclusive::new(&raw mut *slots as *mut u8),
            locals: Exclusive::new(&raw mut *locals as *mut u8),
        }
    }
}
