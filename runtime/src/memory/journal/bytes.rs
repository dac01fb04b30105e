//! A tape's own memory: copies of arrays, and stand-ins for whole buffers.

use std::alloc;
use std::ops::Range;
use std::sync::Arc;

use super::CopyOnWrite;
use crate::drivers::{Region, SavedRegion};
use crate::memory::transfer::{copy_on, fill_on};
use crate::memory::{Access, Allocation, MAX_ALIGNMENT};
use crate::scheduling::Mode;
use crate::{Error, MemoryKind, Result, Stream};

/// Memory in which each address of some other memory has a counterpart.
pub(crate) struct Mirror {
    allocation: Arc<Allocation>,
    pub span: Range<u64>,
    /// The counterpart of the span's start. It is aligned alike, so a launch gets the same version.
    start: u64,
}

impl Mirror {
    pub fn new(stream: &Stream, span: Range<u64>, zeroed: bool) -> Result<Mirror> {
        let lead = span.start % MAX_ALIGNMENT as u64;
        let bytes = (lead + span.end - span.start) as usize;
        let size = alloc::Layout::from_size_align(bytes, MAX_ALIGNMENT)
            .map_err(|_| Error::OutOfMemory { bytes, memory: "device" })?;
        let (allocation, address) =
            Allocation::new(stream.device(), stream.queue(), MemoryKind::Device, size, zeroed)?;
        Ok(Mirror { allocation: Arc::new(allocation), span, start: address + lead })
    }

    /// The memory of a contiguous array, as the counterpart of the addresses from `first`.
    pub(super) fn over(array: Access<'_>, first: u64) -> Mirror {
        let (allocation, bytes) = (array.allocation.clone(), array.region.bytes() as u64);
        Mirror { allocation, span: first..first + bytes, start: array.region.address }
    }

    /// A copy whose span holds this one's, with zeros in the rest.
    pub fn copied(&self, stream: &Stream, span: Range<u64>) -> Result<Mirror> {
        let (address, bytes) = (self.span.start, (self.span.end - self.span.start) as usize);
        let all = Region { address, element_bytes: 1, shape: &[bytes], strides: &[1] };
        let copy = Mirror::new(stream, span.clone(), span != self.span)?;
        let to = copy.access(all, Mode::Write).overwriting();
        copy_on(stream.queue(), to, self.access(all, Mode::Read)).map(|()| copy)
    }

    /// The counterpart of a nonempty region.
    pub fn access<'a>(&'a self, region: Region<'a>, mode: Mode) -> Access<'a> {
        let span = region.span();
        assert!(
            self.span.start <= span.start && span.end <= self.span.end,
            "a mirror is too small"
        );
        let address = self.start + (region.address - self.span.start);
        Access::of(&self.allocation, Region { address, ..region }, mode)
    }
}

/// An array's elements at one time, in row-major order. One that is broadcast is there once.
pub(crate) struct Snapshot {
    memory: Arc<CopyOnWrite>,
    /// Where they came from.
    source: SavedRegion,
    packed: SavedRegion,
}

impl Snapshot {
    /// Copies `from`, which is `source` or its counterpart.
    pub fn new(stream: &Stream, source: Region<'_>, from: Access<'_>) -> Result<Snapshot> {
        let (source, packed) = (source.distinct(), source.distinct().region().packed());
        let memory = Mirror::new(stream, packed.region().span(), false)?;
        let distinct = Region { address: from.region.address, ..source.region() };
        let to = memory.access(packed.region(), Mode::Write).overwriting();
        copy_on(stream.queue(), to, Access::of(from.allocation, distinct, Mode::Read))?;
        Ok(Snapshot { memory: CopyOnWrite::new(stream, memory), source, packed })
    }

    /// One that copies `from` only when that is about to be written, if it can be had.
    pub fn shared(stream: &Stream, from: Access<'_>) -> Option<Snapshot> {
        let memory = CopyOnWrite::share(stream, from, 0)?;
        Some(Snapshot { memory, source: from.region.into(), packed: from.region.packed() })
    }

    /// Its memory, and the region whose counterpart there has the elements.
    pub fn pin(&self) -> Result<(Arc<Mirror>, Region<'_>)> {
        Ok((self.memory.pin()?, self.packed.region()))
    }

    /// Whether the source's own strides find its elements.
    pub fn keeps_strides(&self) -> bool {
        self.source.region().is_contiguous()
    }

    /// Copies it back to the source's counterpart.
    pub fn restore(&self, stream: &Stream, mirror: &Mirror) -> Result<()> {
        let to = mirror.access(self.source.region(), Mode::Write).overwriting();
        let (memory, packed) = self.pin()?;
        copy_on(stream.queue(), to, memory.access(packed, Mode::Read))
    }
}

pub(crate) fn fill_with_zeros(stream: &Stream, to: Access<'_>) -> Result<()> {
    fill_on(stream.queue(), to.overwriting(), &vec![0; to.region.element_bytes])
}
