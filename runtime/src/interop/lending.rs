//! What the operations on candle's and Python's tensors share.

use std::any::type_name;
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use crate::base::require;
use crate::memory::{BorrowedMut, Lent, Loan, Numeric, scalars};
use crate::{Device, Error, Result, Stream, lock};

/// PyTorch has about this many streams for a GPU.
const MAX_STREAMS: usize = 64;
/// The handle that stands for a different stream in each thread.
const PER_THREAD_STREAM: usize = 2;

/// Our stream for the work that is ordered with another library's, whose `CUstream` is given.
///
/// Each of theirs gets its own, so that they still overlap, and without one each thread does. The
/// handle is only a key, which is harmless once that stream is gone.
pub(super) fn stream_beside(device: &Device, handle: Option<usize>) -> Result<Stream> {
    static STREAMS: Mutex<Vec<(Result<usize, ThreadId>, Stream)>> = Mutex::new(Vec::new());
    let key = handle.filter(|&it| it != PER_THREAD_STREAM).ok_or_else(|| thread::current().id());
    let mut streams = lock(&STREAMS);
    let known = streams.iter().position(|(its, ours)| *its == key && ours.device() == device);
    let stream = known.map_or_else(|| device.stream(), |index| Ok(streams.remove(index).1))?;
    streams.push((key, stream.clone()));
    let oldest = (streams.len() > MAX_STREAMS).then(|| streams.remove(0));
    // Dropping a stream waits for it.
    drop((streams, oldest));
    Ok(stream)
}

/// Returns the faults that the stream's work, or what it has read, has had so far. It doesn't wait.
pub(super) fn claim_faults(stream: &Stream) -> Result<()> {
    stream.queue().taint_up_to(u64::MAX).claim()
}

/// A tensor's scalars, as `T`s. Its strides are counted in scalars.
pub(super) fn grouped<T: Numeric, const N: usize>(
    address: u64,
    shape: &[usize],
    strides: &[isize],
) -> Result<Lent<N>> {
    let outer = scalars::group::<T, N>("the tensor", shape)?;
    let lanes = (size_of::<T>() / size_of::<T::Scalar>()) as isize;
    let suits = |axis: usize| match axis < N {
        true => strides[axis] % lanes == 0,
        false => strides[axis] == shape[axis + 1..].iter().product::<usize>() as isize,
    };
    require!(
        shape.contains(&0) || (0..shape.len()).all(|axis| shape[axis] == 1 || suits(axis)),
        "the tensor of shape {shape:?} has strides {strides:?}, so isn't made of whole `{}`s: pass \
         a contiguous copy",
        type_name::<T>()
    );
    Ok(Lent { address, shape: outer, strides: std::array::from_fn(|axis| strides[axis] / lanes) })
}

/// Closes the loan of a result that its operation allocated, and gives the owner.
pub(super) fn close_result<O, T: Numeric, const N: usize>(
    results: &mut Vec<Loan<O>>,
    array: &BorrowedMut<'_, T, N>,
) -> Result<O> {
    match results.iter().position(|loan| loan.is_of(array)) {
        Some(index) => results.remove(index).close(),
        None => Err(Error::invalid("only this operation's `zeros` or `unfilled` can be finished")),
    }
}
