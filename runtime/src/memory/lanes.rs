//! Moves bytes between ordinary host memory and a device, in overlapped pieces.
//!
//! One thread can't copy into pinned memory as fast as a GPU reads it. So the memory is divided
//! into lanes, one for each thread, and a lane into two halves: the thread works on one while the
//! device works on the other.

use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

use super::buffer::packed;
use super::{Allocation, MemoryKind, Region, pointer};
use crate::backend::RawEvent;
use crate::stream::{self, Queue};
use crate::{Device, Result, cpu};

/// With shorter pieces or more lanes, the threads mostly wait for their turns at the stream.
const PIECE_BYTES: usize = 1 << 20;
const MAX_LANES: usize = 8;

pub(super) struct Lanes {
    memory: Allocation,
    bytes: usize,
    piece_bytes: usize,
    /// No work is in flight in a lane that isn't locked.
    lanes: Vec<Mutex<[Half; 2]>>,
}

struct Half {
    address: u64,
    /// Passed once the device has finished with this half.
    event: Box<dyn RawEvent>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Up,
    Down,
}

impl Direction {
    pub fn target_and_source<P>(self, host: P, device: P) -> (P, P) {
        if self == Direction::Up { (device, host) } else { (host, device) }
    }
}

/// Adjacent bytes on the host, and their place on the device.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub host: u64,
    pub device: u64,
    pub bytes: usize,
}

impl Span {
    /// At most `most` bytes from `start`, if there are any.
    fn part(self, start: usize, most: usize) -> Option<Span> {
        let bytes = self.bytes.saturating_sub(start).min(most);
        let (host, device) = (self.host + start as u64, self.device + start as u64);
        (bytes > 0).then_some(Span { host, device, bytes })
    }

    /// Starts a copy between its two places.
    ///
    /// # Safety
    /// Both must stay valid, and free of conflicting accesses, until the copy has finished.
    unsafe fn start(
        self,
        queue: &Arc<Queue>,
        direction: Direction,
        then: Option<&dyn RawEvent>,
    ) -> Result<()> {
        let [host, device] = [self.host, self.device].map(|address| Region {
            address,
            element_bytes: self.bytes,
            shape: &[],
            strides: &[],
        });
        let (to, from) = direction.target_and_source(host, device);
        queue.issue([], |raw, _| {
            // SAFETY: the caller's promise.
            unsafe { raw.copy(to, from) }?;
            then.map_or(Ok(()), |event| raw.record(event))
        })
    }
}

impl Lanes {
    pub fn new(device: &Device, bytes: usize) -> Result<Lanes> {
        let (_, size) = packed::<u8, 1>([bytes])?;
        let queue = stream::default_queue(device)?;
        let (memory, first) = Allocation::new(device, &queue, MemoryKind::Staging, size, false)?;
        let count = (bytes / 2).div_ceil(PIECE_BYTES).min(MAX_LANES);
        let piece_bytes = bytes / (2 * count).max(1);
        let half = |index: usize| -> Result<Half> {
            let address = first + (index * piece_bytes) as u64;
            Ok(Half { address, event: device.backend().new_event(false)? })
        };
        let lanes = (0..count).map(|lane| Ok(Mutex::new([half(2 * lane)?, half(2 * lane + 1)?])));
        Ok(Lanes { memory, bytes, piece_bytes, lanes: lanes.collect::<Result<_>>()? })
    }

    pub fn device(&self) -> &Device {
        self.memory.device()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Copies `span` on `queue`. Even after an error, nothing is in flight when this returns.
    ///
    /// # Safety
    /// Both places must be valid, and free of conflicting accesses, until then.
    pub unsafe fn copy(&self, queue: &Arc<Queue>, direction: Direction, span: Span) -> Result<()> {
        let (taken, failure) = (AtomicUsize::new(0), OnceLock::new());
        let next_piece = || span.part(taken.fetch_add(self.piece_bytes, Relaxed), self.piece_bytes);
        let workers = self.lanes.len().min(span.bytes.div_ceil(self.piece_bytes.max(1)));
        cpu::share(workers, &|| {
            let Some(lane) = self.lanes.iter().find_map(|lane| lane.try_lock().ok()) else {
                return;
            };
            let pieces = std::iter::from_fn(next_piece).zip(lane.iter().cycle());
            // SAFETY: the caller's promise, and the lane is locked until its work has finished.
            let result = unsafe {
                match direction {
                    Direction::Up => send(queue, pieces),
                    Direction::Down => receive(queue, pieces),
                }
            };
            if let Err(error) = result {
                let _ = (queue.drain(), failure.set(error));
            }
        });
        if let Some(error) = failure.into_inner() {
            return Err(error);
        }
        // All of it is left if other copies had every lane.
        let rest = span.part(taken.into_inner(), usize::MAX);
        // SAFETY: the caller's promise, and the copy is waited for.
        rest.map_or(Ok(()), |rest| unsafe { rest.start(queue, direction, None) }).and(queue.drain())
    }
}

/// Uploads each piece through its half. Unless it fails, they have all arrived when it returns.
///
/// # Safety
/// As for [`Lanes::copy`]. Each piece must fit its half, and the halves must be the caller's alone.
unsafe fn send<'a>(
    queue: &Arc<Queue>,
    pieces: impl Iterator<Item = (Span, &'a Half)>,
) -> Result<()> {
    let mut last = None;
    for (piece, half) in pieces {
        half.event.synchronize()?;
        // SAFETY: the piece fits the half, which the device has finished with.
        unsafe {
            ptr::copy_nonoverlapping(pointer::<u8>(piece.host), pointer(half.address), piece.bytes);
            Span { host: half.address, ..piece }.start(queue, Direction::Up, Some(&*half.event))?;
        }
        last = Some(half);
    }
    last.map_or(Ok(()), |half| half.event.synchronize())
}

/// Downloads each piece through its half.
///
/// # Safety
/// As for [`send`].
unsafe fn receive<'a>(
    queue: &Arc<Queue>,
    pieces: impl Iterator<Item = (Span, &'a Half)>,
) -> Result<()> {
    let collect = |(piece, half): (Span, &Half)| -> Result<()> {
        half.event.synchronize()?;
        // SAFETY: the device has finished writing the piece to the half.
        unsafe {
            ptr::copy_nonoverlapping(pointer::<u8>(half.address), pointer(piece.host), piece.bytes)
        };
        Ok(())
    };
    let mut last = None;
    for (piece, half) in pieces {
        // SAFETY: the piece fits the half, whose last contents have been collected.
        unsafe {
            Span { host: half.address, ..piece }.start(queue, Direction::Down, Some(&*half.event))
        }?;
        last.replace((piece, half)).map_or(Ok(()), collect)?;
    }
    last.map_or(Ok(()), collect)
}
