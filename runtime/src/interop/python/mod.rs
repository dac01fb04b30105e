//! Kernels as functions of a Python extension, on the tensors of PyTorch, NumPy, CuPy and any other
//! library that has DLPack, with no copy and no wait for the device.
//!
//! ```no_run
//! use chalco::interop::python;
//! use chalco::prelude::*;
//! use pyo3::prelude::*;
//!
//! #[gpu_kernel]
//! fn square_each(x: &Array<f32, 1>, out: &mut [f32]) {
//!     py! {
//!         i = cuda.grid(1)
//!         out[i] = x[i] * x[i]
//!     }
//! }
//!
//! #[pyfunction]
//! fn square<'py>(x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
//!     python::run(x, |op| {
//!         let x = op.read(x)?;
//!         let mut out = op.zeros(x.shape())?;
//!         square_each(op.threads(x.len()), &x, &mut out)?;
//!         op.finish(out)
//!     })
//! }
//! ```

mod differentiable;
mod errors;
mod producer;
#[cfg(feature = "__driver")]
mod stream;

use std::any::type_name;
use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use self::differentiable::Taped;
pub use self::differentiable::run_differentiable;
use self::producer::Producer;
use super::{dlpack, lending};
use crate::memory::{Borrowed, BorrowedMut, Elements, Loan, Numeric, scalars};
use crate::scheduling::Mode;
use crate::{Array, Shape, Stream};

/// Calls `work`, whose kernels run on the device of the tensor `like`, in order with the current
/// stream of its library.
///
/// On the CPU it raises their faults. On a GPU it doesn't wait, so it raises those that have
/// happened by then, in this call or an earlier one. [`synchronize`] waits for the rest.
pub fn run<'py, R>(
    like: &Bound<'py, PyAny>,
    work: impl FnOnce(&Op<'py>) -> PyResult<R>,
) -> PyResult<R> {
    Op::new(like)?.call(work)
}

/// Waits for the kernels that [`run`] has launched for tensors like this one, and raises their
/// faults. An extension can export it as it is.
#[pyfunction]
pub fn synchronize(like: &Bound<'_, PyAny>) -> PyResult<()> {
    let stream = run(like, |op| Ok(op.stream.clone()))?;
    Ok(like.py().detach(|| stream.synchronize())?)
}

type Owner<'py> = (dlpack::Tensor, Bound<'py, PyAny>);

/// One operation, from [`run`]. It lends tensors to kernels, and is the [`Stream`] to launch on.
pub struct Op<'py> {
    like: Producer<'py>,
    stream: Stream,
    /// That stream, or the tape on it.
    launcher: Stream,
    taped: Option<Taped<'py>>,
    arguments: RefCell<Vec<Loan<Owner<'py>>>>,
    results: RefCell<Vec<Loan<Owner<'py>>>>,
}

impl<'py> Op<'py> {
    fn new(like: &Bound<'py, PyAny>) -> PyResult<Self> {
        let like = Producer::new(like)?;
        let stream = lending::stream_beside(&like.device, like.stream)?;
        let (taped, arguments, results) = Default::default();
        Ok(Op { like, launcher: stream.clone(), stream, taped, arguments, results })
    }

    fn call<R>(self, work: impl FnOnce(&Self) -> PyResult<R>) -> PyResult<R> {
        let (result, stream) = (work(&self), self.stream.clone());
        drop(self);
        lending::claim_faults(&stream)?;
        result
    }

    /// A tensor as an argument that is only read. It may have any strides, and may broadcast.
    pub fn read<T: Numeric, const N: usize>(
        &self,
        tensor: &Bound<'py, PyAny>,
    ) -> PyResult<Borrowed<'_, T, N>> {
        match &self.taped {
            Some(taped) => self.read_on(taped, tensor),
            None => self.read_plainly(&Producer::new(tensor)?),
        }
    }

    fn read_plainly<T: Numeric, const N: usize>(
        &self,
        producer: &Producer<'py>,
    ) -> PyResult<Borrowed<'_, T, N>> {
        let elements = self.lend(producer, Mode::Read, &self.arguments)?;
        // SAFETY: the loan stays open for as long as `self` lives.
        Ok(unsafe { elements.for_reading() })
    }

    /// A tensor as an argument that is written in place.
    ///
    /// It is an error if it is read-only, or overlaps another tensor of any operation under way.
    pub fn write<T: Numeric, const N: usize>(
        &self,
        tensor: &Bound<'py, PyAny>,
    ) -> PyResult<BorrowedMut<'_, T, N>> {
        if self.taped.is_some() {
            return Err(PyValueError::new_err("no gradient can flow through a write in place"));
        }
        let producer = Producer::new(tensor)?;
        let elements = self.lend(&producer, Mode::Write, &self.arguments)?;
        producer.note_write()?;
        // SAFETY: as above.
        Ok(unsafe { elements.for_writing() })
    }

    /// Zeros for a result, made by the library of the tensor that [`run`] was given.
    pub fn zeros<T: Numeric, const N: usize>(
        &self,
        shape: impl Shape<N>,
    ) -> PyResult<BorrowedMut<'_, T, N>> {
        self.allocate(shape.axes(), true)
    }

    /// Like [`zeros`](Self::zeros) with unspecified contents, which saves a GPU one pass.
    pub fn unfilled<T: Numeric, const N: usize>(
        &self,
        shape: impl Shape<N>,
    ) -> PyResult<BorrowedMut<'_, T, N>> {
        // On the CPU, reading memory that was never written is undefined.
        self.allocate(shape.axes(), !self.stream.device().is_gpu())
    }

    /// A result of [`zeros`](Self::zeros) or [`unfilled`](Self::unfilled), as a tensor.
    pub fn finish<T: Numeric, const N: usize>(
        &self,
        out: BorrowedMut<'_, T, N>,
    ) -> PyResult<Bound<'py, PyAny>> {
        match &self.taped {
            Some(taped) => self.finish_on(taped, out),
            None => self.close(out),
        }
    }

    fn close<T: Numeric, const N: usize>(
        &self,
        out: BorrowedMut<'_, T, N>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (_, tensor) = lending::close_result(&mut self.results.borrow_mut(), &out)?;
        Ok(tensor)
    }

    /// A copy of one of our own arrays as a tensor, made without waiting.
    pub fn to_tensor<T: Numeric, const N: usize>(
        &self,
        array: &impl Array<T, N>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut out = self.unfilled(array.shape())?;
        self.launcher.copy(&mut out, array)?;
        self.finish(out)
    }

    fn allocate<T: Numeric, const N: usize>(
        &self,
        shape: [usize; N],
        zeroed: bool,
    ) -> PyResult<BorrowedMut<'_, T, N>> {
        let (class, bytes) = scalars::kind::<T>();
        let (shape, dtype) = (scalars::shape_of::<T>(&shape), class.name(8 * bytes));
        let new = Producer::new(&self.like.allocate(&shape, &dtype, zeroed)?)?;
        let elements = self.lend(&new, Mode::Write, &self.results)?;
        // SAFETY: the loan stays open for as long as `self` lives, or until this is given up.
        Ok(unsafe { elements.for_writing() })
    }

    fn lend<T: Numeric, const N: usize>(
        &self,
        producer: &Producer<'py>,
        mode: Mode,
        loans: &RefCell<Vec<Loan<Owner<'py>>>>,
    ) -> PyResult<Elements<T, N>> {
        let require_here =
            |device| self.stream.device().require_own(device, || "the tensor".into());
        require_here(&producer.device)?;
        let tensor = producer.export(&self.stream)?;
        let holder = tensor.host_or_gpu()?;
        require_here(&holder)?;
        if !tensor.holds::<T::Scalar>() {
            let (held, wanted) = (tensor.element(), type_name::<T>());
            return Err(PyTypeError::new_err(format!("the tensor holds {held}, not `{wanted}`")));
        }
        if mode == Mode::Write && tensor.is_read_only() {
            return Err(PyValueError::new_err("the tensor is written, but is read-only"));
        }
        let (address, strides) = tensor.place();
        let lent = lending::grouped::<T, N>(address, &tensor.shape(), &strides)?;
        let (lender, owner) = (producer.lender(), (tensor, producer.tensor.clone()));
        // SAFETY: the DLPack tensor keeps these `T`s on the device. Its producer's work is on the
        // lender's stream, or else the export has put it before ours.
        let (loan, elements) = unsafe { Loan::open(&self.stream, lender, lent, mode, owner) }?;
        loans.borrow_mut().push(loan);
        Ok(elements)
    }
}

impl Deref for Op<'_> {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.launcher
    }
}

impl crate::LaunchOn for Op<'_> {
    fn without_shape(&self) -> crate::Launch<'_> {
        self.launcher.without_shape()
    }
}

impl fmt::Debug for Op<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Op").field("device", self.stream.device()).finish_non_exhaustive()
    }
}
