//! Moves bytes between ordinary host memory and a device, in overlapped pieces.
//!
//! One thread can't copy into pinned memory as fast as a GPU reads it. So the memory is divided
//! into staging chunks, and each thread double-buffers with a pair: it works on one chunk while the
//! device works on the other.

use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

use super::Allocation;
use super::buffer::packed;
use crate::base::pointer;
use crate::drivers::{RawEvent, Region, cpu};
use crate::scheduling::{self, Queue};
use crate::{Device, MemoryKind, Result};

/// With smaller chunks or more pairs, the threads mostly wait for the stream's lock.
const CHUNK_BYTES: usize = 1 << 20;
const MAX_PAIRS: usize = 8;

pub(super) struct StagingChunks {
    memory: Allocation,
    bytes: usize,
    chunk_bytes: usize,
    /// No work is in flight in a pair that isn't locked.
    pairs: Vec<Mutex<[Chunk; 2]>>,
}

struct Chunk {
    address: u64,
    /// Passed once the device has finished with this chunk.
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

impl StagingChunks {
    pub fn new(device: &Device, bytes: usize) -> Result<StagingChunks> {
        let (_, size) = packed::<u8, 1>([bytes])?;
        let queue = scheduling::default_queue(device)?;
        let (memory, first) = Allocation::new(device, &queue, MemoryKind::Staging, size, false)?;
        let count = (bytes / 2).div_ceil(CHUNK_BYTES).min(MAX_PAIRS);
        let chunk_bytes = bytes / (2 * count).max(1);
        let chunk = |index: usize| -> Result<Chunk> {
            let address = first + (index * chunk_bytes) as u64;
            Ok(Chunk { address, event: device.backend().new_event(false)? })
        };
        let pairs = (0..count).map(|pair| Ok(Mutex::new([chunk(2 * pair)?, chunk(2 * pair + 1)?])));
        Ok(StagingChunks { memory, bytes, chunk_bytes, pairs: pairs.collect::<Result<_>>()? })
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
        let next_piece = || span.part(taken.fetch_add(self.chunk_bytes, Relaxed), self.chunk_bytes);
        let workers = self.pairs.len().min(span.bytes.div_ceil(self.chunk_bytes.max(1)));
        cpu::share(workers, &|| {
            let Some(pair) = self.pairs.iter().find_map(|pair| pair.try_lock().ok()) else {
                return;
            };
            let pieces = std::iter::from_fn(next_piece).zip(pair.iter().cycle());
            // SAFETY: the caller's promise, and the pair is locked until its work has finished.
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
        // All of it is left if other copies had every pair.
        let rest = span.part(taken.into_inner(), usize::MAX);
        // SAFETY: the caller's promise, and the copy is waited for.
        rest.map_or(Ok(()), |rest| unsafe { rest.start(queue, direction, None) }).and(queue.drain())
    }
}

/// Uploads each piece through its chunk. Unless it fails, they have all arrived when it returns.
///
/// # Safety
/// As for [`StagingChunks::copy`]. Each piece must fit its chunk, and the chunks must be the caller's alone.
unsafe fn send<'a>(
    queue: &Arc<Queue>,
    pieces: impl Iterator<Item = (Span, &'a Chunk)>,
) -> Result<()> {
    let mut last = None;
    for (piece, chunk) in pieces {
        chunk.event.synchronize()?;
        // SAFETY: the piece fits the chunk, which the device has finished with.
        unsafe {
            ptr::copy_nonoverlapping(
                pointer::<u8>(piece.host),
                pointer(chunk.address),
                piece.bytes,
            );
            Span { host: chunk.address, ..piece }.start(
                queue,
                Direction::Up,
                Some(&*chunk.event),
            )?;
        }
        last = Some(chunk);
    }
    last.map_or(Ok(()), |chunk| chunk.event.synchronize())
}

/// Downloads each piece through its chunk.
///
/// # Safety
/// As for [`send`].
unsafe fn receive<'a>(
    queue: &Arc<Queue>,
    pieces: impl Iterator<Item = (Span, &'a Chunk)>,
) -> Result<()> {
    let collect = |(piece, chunk): (Span, &Chunk)| -> Result<()> {
        chunk.event.synchronize()?;
        // SAFETY: the device has finished writing the piece to the chunk.
        unsafe {
            ptr::copy_nonoverlapping(pointer::<u8>(chunk.address), pointer(piece.host), piece.bytes)
        };
        Ok(())
    };
    let mut last = None;
    for (piece, chunk) in pieces {
        // SAFETY: the piece fits the chunk, whose last contents have been collected.
        unsafe {
            Span { host: chunk.address, ..piece }.start(queue, Direction::Down, Some(&*chunk.event))
        }?;
        last.replace((piece, chunk)).map_or(Ok(()), collect)?;
    }
    last.map_or(Ok(()), collect)
}
