//! Kernels as operations on candle's tensors, with no copy and no wait for the device.
//!
//! ```
//! use candle_core::{Device, Result, Tensor};
//! use chalco::interop::candle;
//! use chalco::prelude::*;
//!
//! #[gpu_kernel]
//! fn square_each(x: &Array<f32, 1>, out: &mut [f32]) {
//!     py! {
//!         i = cuda.grid(1)
//!         out[i] = x[i] * x[i]
//!     }
//! }
//!
//! fn square(x: &Tensor) -> Result<Tensor> {
//!     candle::run(x.device(), |op| {
//!         let x = op.read(x)?;
//!         let mut out = op.zeros(x.shape())?;
//!         square_each(op.threads(x.len()), &x, &mut out)?;
//!         op.finish(out)
//!     })
//! }
//!
//! let x = Tensor::new(&[1f32, 2.0, 3.0], &Device::Cpu)?;
//! assert_eq!(square(&x)?.to_vec1::<f32>()?, [1.0, 4.0, 9.0]);
//! # Ok::<(), candle_core::Error>(())
//! ```

mod backward;
mod cuda;
mod differentiable;
mod storage;

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::sync::Arc;
use std::{array, fmt};

use candle_core::{DeviceLocation, Layout, Result, Storage, Tensor, bail};

use self::differentiable::Taped;
pub use self::differentiable::run_differentiable;
use self::storage::{Locked, Span};
use super::lending;
use crate::memory::{Borrowed, BorrowedMut, Elements, Loan, Numeric, scalars};
use crate::scheduling::{Mode, Partner};
use crate::{Array, Device, Error, Shape, Stream};

/// Calls `work`, whose kernels run on `device` in order with candle's own.
///
/// On the CPU it returns their faults. On a GPU it doesn't wait, so it returns those that have
/// happened by then, in this call or an earlier one. [`synchronize`] waits for the rest.
pub fn run<R>(device: &candle_core::Device, work: impl FnOnce(&Op) -> Result<R>) -> Result<R> {
    Op::new(device)?.call(work)
}

/// Waits for the kernels that [`run`] has launched on `device`, and returns their faults.
pub fn synchronize(device: &candle_core::Device) -> Result<()> {
    run(device, |op| Ok(op.synchronize()?))
}

/// One operation, from [`run`]. It lends tensors to kernels, and is the [`Stream`] to launch on.
pub struct Op {
    device: candle_core::Device,
    stream: Stream,
    /// That stream, or the tape on it.
    launcher: Stream,
    taped: Option<Taped>,
    /// candle's stream.
    lender: Option<Arc<dyn Partner>>,
    inputs: RefCell<Vec<Loan<Locked>>>,
    outputs: RefCell<Vec<Loan<Storage>>>,
    /// Where each storage is whose lock `inputs` holds.
    locked: RefCell<Vec<usize>>,
    /// An input through which candle would want a gradient.
    tracked: RefCell<Option<Tensor>>,
    is_updating: Cell<bool>,
}

impl Op {
    fn new(theirs: &candle_core::Device) -> crate::Result<Op> {
        let device = match theirs.location() {
            DeviceLocation::Cpu => Device::cpu(),
            DeviceLocation::Cuda { gpu_id } => Device::cuda(gpu_id)?,
            other => return Err(Error::unsupported(format!("kernels can't run on {other:?}"))),
        };
        let (handle, lender) = cuda::stream_of(theirs, &device)?.unzip();
        let stream = lending::stream_beside(&device, handle)?;
        Ok(Op {
            device: theirs.clone(),
            launcher: stream.clone(),
            stream,
            taped: None,
            lender,
            inputs: RefCell::default(),
            outputs: RefCell::default(),
            locked: RefCell::default(),
            tracked: RefCell::default(),
            is_updating: Cell::new(false),
        })
    }

    fn call<R>(self, work: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        let (result, stream) = (work(&self), self.stream.clone());
        drop(self);
        lending::claim_faults(&stream)?;
        result
    }

    /// A tensor as an argument that is only read. It may have any strides, and may broadcast.
    ///
    /// Its storage is locked for reading until the operation ends, as in candle's own operations.
    pub fn read<T: Numeric, const N: usize>(&self, tensor: &Tensor) -> Result<Borrowed<'_, T, N>> {
        match &self.taped {
            Some(taped) => self.read_on(taped, tensor),
            None => self.read_plainly(tensor),
        }
    }

    fn read_plainly<T: Numeric, const N: usize>(
        &self,
        tensor: &Tensor,
    ) -> Result<Borrowed<'_, T, N>> {
        self.require_lockable(tensor)?;
        let locked = Locked::new(tensor);
        let (key, span) = (locked.key(), locked.span()?);
        // SAFETY: the lock keeps the storage alive, and candle's writes out.
        let (loan, elements) = unsafe { self.lend(span, tensor.layout(), Mode::Read, locked) }?;
        self.inputs.borrow_mut().push(loan);
        self.locked.borrow_mut().push(key);
        if tensor.track_op() {
            self.tracked.borrow_mut().get_or_insert_with(|| tensor.clone());
        }
        // SAFETY: the loan stays open for as long as `self` lives.
        Ok(unsafe { elements.for_reading() })
    }

    /// Zeros in candle's memory, for a result.
    pub fn zeros<T: Numeric, const N: usize>(
        &self,
        shape: impl Shape<N>,
    ) -> Result<BorrowedMut<'_, T, N>> {
        self.allocate(shape.axes(), true)
    }

    /// Like [`zeros`](Self::zeros) with unspecified contents, which saves a GPU one pass.
    pub fn unfilled<T: Numeric, const N: usize>(
        &self,
        shape: impl Shape<N>,
    ) -> Result<BorrowedMut<'_, T, N>> {
        self.allocate(shape.axes(), false)
    }

    /// A result of [`zeros`](Self::zeros) or [`unfilled`](Self::unfilled), as a tensor.
    ///
    /// Only under [`run_differentiable`] has it a gradient. Otherwise, if an input needs one,
    /// candle's `backward` fails when it gets here.
    pub fn finish<T: Numeric, const N: usize>(&self, out: BorrowedMut<'_, T, N>) -> Result<Tensor> {
        match &self.taped {
            Some(taped) => self.finish_on(taped, out),
            None => backward::refuse(self.close(out)?, self.tracked.borrow().as_ref()),
        }
    }

    /// Like [`finish`](Self::finish), with a gradient of your own.
    ///
    /// candle gives `backward` the result's gradient, and gets those of `inputs`, in their shapes.
    pub fn finish_with<T: Numeric, const N: usize, const K: usize>(
        &self,
        out: BorrowedMut<'_, T, N>,
        inputs: [&Tensor; K],
        backward: impl Fn(&Tensor) -> Result<[Tensor; K]> + Send + Sync + 'static,
    ) -> Result<Tensor> {
        backward::attach(self.close(out)?, &inputs, move |seed| backward(seed).map(Vec::from))
    }

    /// A copy of one of our own arrays as a tensor, made without waiting.
    pub fn to_tensor<T: Numeric, const N: usize>(
        &self,
        array: &impl Array<T, N>,
    ) -> Result<Tensor> {
        let mut out = self.unfilled(array.shape())?;
        self.launcher.copy(&mut out, array)?;
        self.finish(out)
    }

    /// Calls `work` with tensors as arguments that are written in place. Every tensor that shares
    /// their storage sees the change. No gradient can flow through that, so it is an error if an
    /// input needs one, or if one of these does and is no `Var`.
    ///
    /// Their storage is locked meanwhile, so each needs one of its own, which no input of this
    /// operation shares. Take the inputs with [`read`](Self::read) first.
    pub fn update<T: Numeric, const N: usize, const K: usize>(
        &self,
        tensors: [&Tensor; K],
        work: impl FnOnce([BorrowedMut<'_, T, N>; K]) -> crate::Result<()>,
    ) -> Result<()> {
        let is_derived = |tensor: &&Tensor| tensor.track_op() && !tensor.is_variable();
        if self.taped.is_some() || self.tracked.borrow().is_some() || tensors.iter().any(is_derived)
        {
            bail!("no gradient can flow through `update`: `detach` the tensors that track one");
        }
        let mut keys = self.locked.borrow().clone();
        for tensor in tensors {
            self.require_lockable(tensor)?;
            let key = Locked::new(tensor).key();
            if keys.contains(&key) {
                let written = "a tensor".to_owned();
                let other = "the storage of another that this operation uses".to_owned();
                return Err(Error::Overlap { written, other }.into());
            }
            keys.push(key);
        }
        self.is_updating.set(true);
        let result = storage::write_locked(&tensors, |spans| {
            let (mut loans, mut arrays) = (Vec::new(), Vec::new());
            for (&span, tensor) in spans.iter().zip(tensors) {
                // SAFETY: the locks keep the storage alive, and all of candle's uses out.
                let (loan, elements) =
                    unsafe { self.lend(span, tensor.layout(), Mode::Write, ()) }?;
                loans.push(loan);
                // SAFETY: `work` can't let it out, and the loan outlasts that call.
                arrays.push(unsafe { elements.for_writing() });
            }
            let mut arrays = arrays.into_iter();
            Ok(work(array::from_fn(|_| arrays.next().expect("there is one for each tensor")))?)
        });
        self.is_updating.set(false);
        result
    }

    fn require_lockable(&self, tensor: &Tensor) -> crate::Result<()> {
        if self.is_updating.get() {
            return Err(Error::invalid(
                "no tensor can be taken within `update`: read it first, or update them together",
            ));
        }
        if !tensor.device().same_device(&self.device) {
            let [found, expected] = [tensor.device(), &self.device].map(|it| format!("{it:?}"));
            return Err(Error::WrongDevice { buffer: "the tensor".to_owned(), found, expected });
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Loan::open`], of the whole span.
    unsafe fn lend<T: Numeric, const N: usize, O>(
        &self,
        span: Span,
        layout: &Layout,
        mode: Mode,
        owner: O,
    ) -> crate::Result<(Loan<O>, Elements<T, N>)> {
        let lent = span.elements::<T, N>(layout, self.stream.device())?;
        // SAFETY: the caller's promise, and these are `T`s within the span.
        unsafe { Loan::open(&self.stream, self.lender.clone(), lent, mode, owner) }
    }

    fn allocate<T: Numeric, const N: usize>(
        &self,
        shape: [usize; N],
        zeroed: bool,
    ) -> Result<BorrowedMut<'_, T, N>> {
        let mut new = storage::allocate::<T, N>(&self.device, shape, zeroed)?;
        let (span, layout) = (Span::writing(&mut new)?, scalars::shape_of::<T>(&shape));
        // SAFETY: the storage is new, and moving it leaves its elements in place.
        let (loan, elements) =
            unsafe { self.lend(span, &Layout::contiguous(layout), Mode::Write, new) }?;
        self.outputs.borrow_mut().push(loan);
        // SAFETY: the loan stays open for as long as `self` lives, or until this is given up.
        Ok(unsafe { elements.for_writing() })
    }

    fn close<T: Numeric, const N: usize>(
        &self,
        out: BorrowedMut<'_, T, N>,
    ) -> Result<(Storage, candle_core::Shape)> {
        let mut storage = lending::close_result(&mut self.outputs.borrow_mut(), &out)?;
        // This records our writes in cudarc's events, for candle's other streams.
        Span::writing(&mut storage)?;
        Ok((storage, scalars::shape_of::<T>(&out.shape()).into()))
    }
}

impl Deref for Op {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.launcher
    }
}

impl crate::LaunchOn for Op {
    fn without_shape(&self) -> crate::Launch<'_> {
        self.launcher.without_shape()
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Op").field("device", self.stream.device()).finish_non_exhaustive()
    }
}

/// So `?` serves both libraries in an operation.
impl From<Error> for candle_core::Error {
    fn from(error: Error) -> candle_core::Error {
        candle_core::Error::wrap(error)
    }
}
