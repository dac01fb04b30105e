//! Memory that another library lends for one call, during which the host waits for nothing.
//!
//! Our uses come after the lender's stream as it was when the loan opened, and that stream comes
//! after them once the loan has closed. So to the lender they are like work of its own on that
//! stream, after which it may write or free the memory.

use std::mem;
use std::sync::{Arc, Mutex};

use super::allocation::Terms;
use super::{Allocation, Borrowed, BorrowedMut, Layout, foreign};
use crate::base::pointer;
use crate::drivers::SavedRegion;
use crate::scheduling::footprint::{self, Footprint};
use crate::scheduling::{History, Mode, Partner, Use};
use crate::{Element, Error, Result, Stream, lock};

/// The open loans of all threads, by the addresses of their allocations. Each has a history of its
/// own, so nothing else would order two that conflict.
static OPEN: Mutex<Vec<(usize, Footprint, Mode)>> = Mutex::new(Vec::new());

/// Where a lender says that its elements are.
#[derive(Clone, Copy)]
pub(crate) struct Lent<const N: usize> {
    pub address: u64,
    pub shape: [usize; N],
    /// In elements.
    pub strides: [isize; N],
}

/// An open loan. Dropping it closes it, and then drops the owner.
pub(crate) struct Loan<O> {
    allocation: Arc<Allocation>,
    region: SavedRegion,
    stream: Stream,
    /// On a GPU without one, the host waits as the loan closes.
    lender: Option<Arc<dyn Partner>>,
    /// `None` once it has closed.
    owner: Option<O>,
}

/// A loan's elements, which have yet to be given a lifetime.
pub(crate) struct Elements<T, const N: usize>(Arc<Allocation>, Layout<N>, [T; 0]);

impl<T: Element, const N: usize> Elements<T, N> {
    /// # Safety
    /// The loan must stay open while the result is usable.
    pub unsafe fn for_reading<'a>(self) -> Borrowed<'a, T, N> {
        Borrowed::new_unchecked(self.0, self.1)
    }

    /// # Safety
    /// The same, and it must have been opened for writing.
    pub unsafe fn for_writing<'a>(self) -> BorrowedMut<'a, T, N> {
        BorrowedMut::new_unchecked(self.0, self.1)
    }
}

impl<O> Loan<O> {
    /// # Safety
    /// These must be `T`s on the stream's device, which `owner` keeps there. Only other loans, and
    /// work that the stream or `lender` has been given, may conflict with `mode` meanwhile.
    pub unsafe fn open<T: Element, const N: usize>(
        stream: &Stream,
        lender: Option<Arc<dyn Partner>>,
        lent: Lent<N>,
        mode: Mode,
        owner: O,
    ) -> Result<(Loan<O>, Elements<T, N>)> {
        const { assert!(size_of::<T>() > 0, "an array's elements cannot be zero-sized") };
        let layout = foreign::layout::<T, N>(pointer(lent.address), lent.shape, lent.strides)?;
        let terms = Terms {
            overlaps_itself: footprint::overlaps_itself(layout.region()),
            read_only: mode == Mode::Read,
            borrowed: true,
            on_loan: true,
        };
        let allocation = Arc::new(Allocation::foreign(stream.device(), Box::new(()), terms));
        register(&allocation, Footprint::of(layout.region()), mode)?;
        let (region, stream) = (layout.region().into(), stream.clone());
        let mut loan = Loan { allocation, region, stream, lender: None, owner: Some(owner) };
        // As a write, so that a use on any other stream follows the lender too.
        loan.stream.queue().submit([&loan.whole()], |raw, _| {
            lender.as_ref().map_or(Ok(()), |lender| lender.lead(raw))
        })?;
        loan.lender = lender;
        let elements = Elements(loan.allocation.clone(), layout, []);
        Ok((loan, elements))
    }

    fn whole(&self) -> Use<'_> {
        self.allocation.use_of(self.region.region(), Mode::Write)
    }

    /// Whether these are its elements.
    pub fn is_of<T: Element, const N: usize>(&self, array: &BorrowedMut<'_, T, N>) -> bool {
        Arc::ptr_eq(&self.allocation, super::array::Parts::parts(array).0)
    }

    /// Closes it, and gives back the owner. The faults of its writers pass to the stream.
    pub fn close(mut self) -> Result<O> {
        self.end().map(|owner| owner.expect("only this closes it"))
    }

    fn end(&mut self) -> Result<Option<O>> {
        let Some(owner) = self.owner.take() else { return Ok(None) };
        let (queue, backend) = (self.stream.queue(), self.stream.device().backend());
        let writes = self.allocation.history().writes;
        let ordered = queue.issue([&self.whole()], |raw, _| match &self.lender {
            Some(lender) => lender.follow(raw),
            None => raw.synchronize(),
        });
        let ended = ordered.or_else(|_| backend.synchronize());
        // A tape may still ask whether the contents have changed, and closing is no change.
        let mut closed = History::new(true);
        closed.writes = writes;
        *self.allocation.history() = closed;
        lock(&OPEN).retain(|open| open.0 != Arc::as_ptr(&self.allocation).addr());
        if let Err(error) = ended {
            // Work may still be running, so the owner must not free the memory.
            mem::forget(owner);
            return Err(error);
        }
        Ok(Some(owner))
    }
}

impl<O> Drop for Loan<O> {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn register(allocation: &Arc<Allocation>, footprint: Footprint, mode: Mode) -> Result<()> {
    let mut open = lock(&OPEN);
    let may_write = |other: Mode| mode == Mode::Write || other == Mode::Write;
    if open.iter().any(|(_, other, its_mode)| may_write(*its_mode) && footprint.overlaps(other)) {
        let (written, other) = ("a tensor".to_owned(), "another that is in use".to_owned());
        return Err(Error::Overlap { written, other });
    }
    open.push((Arc::as_ptr(allocation).addr(), footprint, mode));
    Ok(())
}
