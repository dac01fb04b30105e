//! The pinned memory through which large copies to and from ordinary host memory pass.

use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};

use super::chunks::StagingChunks;
use super::{Access, transfer};
use crate::scheduling::{DroppedElsewhere, Mode};
use crate::{Array, ArrayMut, Device, Element, Result, Stream, lock};

/// A smaller copy has too few pieces to gain much.
const MIN_STAGED_BYTES: usize = 8 << 20;

/// Pinned memory that speeds up copies between slices and arrays. Clones are the same memory.
///
/// Several of rayon's threads each fill one chunk of it while the device takes another. Copies may
/// share it, and one that finds it all in use goes the ordinary way instead of waiting.
///
/// Every large copy between a slice and a GPU does this already, through memory of its own.
#[derive(Clone)]
pub struct StagingBuffer(Arc<StagingChunks>);

impl StagingBuffer {
    pub(crate) const DEFAULT_BYTES: usize = 16 << 20;

    /// Allocates this much pinned memory for copies to and from `device`.
    pub fn new(device: &Device, bytes: usize) -> Result<StagingBuffer> {
        Ok(StagingBuffer(Arc::new(StagingChunks::new(device, bytes)?)))
    }

    /// The one that plain copies use, if a copy of `array` gains from it.
    ///
    /// It is freed with the last thread that has used it, so a leak check at exit finds nothing.
    pub(super) fn for_plain_copy<T: Element, const N: usize>(
        array: &impl Array<T, N>,
    ) -> Option<StagingBuffer> {
        static SHARED: Mutex<Vec<Weak<StagingChunks>>> = Mutex::new(Vec::new());
        thread_local! {
            static KEPT: RefCell<Vec<DroppedElsewhere<StagingBuffer>>> = const { RefCell::new(Vec::new()) };
        }
        let device = array.device();
        if !device.is_gpu() || array.len() * size_of::<T>() < MIN_STAGED_BYTES {
            return None;
        }
        let is_own = |buffer: &StagingBuffer| buffer.device() == device;
        let find_or_make = || {
            let mut shared = lock(&SHARED);
            shared.retain(|chunks| chunks.strong_count() > 0);
            let found = shared.iter().filter_map(Weak::upgrade).map(StagingBuffer).find(is_own);
            found.or_else(|| {
                // With no room to pin, the copy is only slower.
                let made = StagingBuffer::new(device, Self::DEFAULT_BYTES).ok()?;
                shared.push(Arc::downgrade(&made.0));
                Some(made)
            })
        };
        let kept = KEPT.try_with(|kept| {
            let found = kept.borrow().iter().map(|kept| &**kept).find(|it| is_own(it)).cloned();
            let keep = |new: &StagingBuffer| {
                kept.borrow_mut().push(DroppedElsewhere::new(device, new.clone()));
            };
            found.or_else(|| find_or_make().inspect(keep))
        });
        kept.ok().flatten()
    }

    /// The device that it serves.
    pub fn device(&self) -> &Device {
        self.0.device()
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    /// Copies `source` to an array of the same length on `stream`, and waits for that.
    pub fn upload<T: Element, const N: usize>(
        &self,
        stream: &Stream,
        target: &mut impl ArrayMut<T, N>,
        source: &[T],
    ) -> Result<()> {
        self.require_own(stream, target.device())?;
        transfer::upload(stream, Some(self), target.view_mut(), source)
    }

    /// Copies an array to a slice of the same length on `stream`, and waits for that.
    ///
    /// Like [`Array::copy_to`], it returns the faults on which the array depends.
    pub fn download<T: Element, const N: usize>(
        &self,
        stream: &Stream,
        target: &mut [T],
        source: &impl Array<T, N>,
    ) -> Result<()> {
        self.require_own(stream, source.device())?;
        transfer::require_room(target, source)?;
        Access::new(source, Mode::Read).wait_on_host()?;
        transfer::fetch(stream.queue(), Some(self), target, source.view())
    }

    fn require_own(&self, stream: &Stream, array: &Device) -> Result<()> {
        self.device().require_own(stream.device(), || "the stream".to_owned())?;
        self.device().require_own(array, || "the array".to_owned())
    }

    pub(super) fn chunks(&self) -> &StagingChunks {
        &self.0
    }
}

impl fmt::Debug for StagingBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StagingBuffer")
            .field("device", self.device())
            .field("bytes", &self.bytes())
            .finish()
    }
}
