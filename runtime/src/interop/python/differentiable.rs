//! Operations of PyTorch whose gradients come from a tape.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCFunction, PyDict, PyTuple};

use super::producer::Producer;
use super::{Op, run};
use crate::Gradients;
use crate::interop::taped::{self, Key};
use crate::memory::{Borrowed, BorrowedMut, Class, Numeric, scalars};

pub(super) type Taped<'py> = taped::Taped<Bound<'py, PyAny>, Gradient>;
pub(super) type Gradient =
    dyn for<'py> Fn(&Op<'py>, &Gradients) -> PyResult<Bound<'py, PyAny>> + Send + Sync;

/// Joins a finished result to PyTorch's graph. In a tuple, it doesn't count as an input.
const FUNCTION: &std::ffi::CStr = cr#"
import torch

class Kernel(torch.autograd.Function):
    @staticmethod
    def forward(ctx, parts, *inputs):
        result, ctx.gradients = parts
        return result

    @staticmethod
    def backward(ctx, seed):
        if torch.is_grad_enabled():
            raise RuntimeError("a kernel has no second derivative, so `create_graph` can't be used")
        return None, *ctx.gradients(seed.resolve_conj().resolve_neg().contiguous())
"#;

/// Like [`run`], for `differentiable` kernels. In PyTorch, each result gets a backward.
///
/// If any of `inputs` requires a gradient, `op` is a [`Tape`](crate::Tape), which keeps copies of
/// the values that it needs. Otherwise this costs no more than `run` with the first of them.
pub fn run_differentiable<'py, R, const K: usize>(
    inputs: [&Bound<'py, PyAny>; K],
    work: impl FnOnce(&Op<'py>) -> PyResult<R>,
) -> PyResult<R> {
    let missing = || PyValueError::new_err("a differentiable operation needs an input");
    let mut op = Op::new(inputs.first().ok_or_else(missing)?)?;
    for input in inputs {
        if op.taped.is_none() && Producer::new(input)?.needs_gradient()? {
            // Only a tensor of PyTorch's can have a backward.
            op = Op::new(input)?;
            let taped = op.taped.insert(Taped::on(&op.stream)?);
            op.launcher = taped.tape.stream()?.clone();
        }
    }
    op.call(work)
}

impl<'py> Op<'py> {
    pub(super) fn read_on<T: Numeric, const N: usize>(
        &self,
        taped: &Taped<'py>,
        tensor: &Bound<'py, PyAny>,
    ) -> PyResult<Borrowed<'_, T, N>> {
        let producer = Producer::new(tensor)?;
        if !producer.needs_gradient()? {
            let array = self.read_plainly(&producer)?;
            taped.tape.freeze(&array)?;
            return Ok(array);
        }
        let array = self.read_plainly(&Producer::new(&tensor.call_method0("detach")?)?)?;
        if taped::is_broadcast(&array) {
            return self.read_on(taped, &tensor.call_method0("contiguous")?);
        }
        taped.track(&array, tensor.clone(), |key: Key<T, N>| {
            Arc::new(move |op, gradients| op.to_tensor(&key.gradient(gradients)?))
        })?;
        Ok(array)
    }

    pub(super) fn finish_on<T: Numeric, const N: usize>(
        &self,
        taped: &Taped<'py>,
        out: BorrowedMut<'_, T, N>,
    ) -> PyResult<Bound<'py, PyAny>> {
        static KERNEL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (key, tape) = (taped.result(&out)?, taped.tape.clone());
        let (inputs, makers): (Vec<_>, Vec<_>) = taped.inputs.borrow().iter().cloned().unzip();
        let result = self.close(out)?;
        if matches!(scalars::kind::<T>().0, Class::Int | Class::UInt | Class::Bool) {
            return Ok(result);
        }
        let backward = move |arguments: &Bound<'_, PyTuple>, _: Option<&Bound<'_, PyDict>>| {
            let seed = arguments.get_item(0)?;
            run(&seed, |op| {
                let gradients = key.backward(&tape, &op.read(&seed)?)?;
                let made = makers.iter().map(|make| Ok(make(op, &gradients)?.unbind()));
                made.collect::<PyResult<Vec<_>>>()
            })
        };
        let py = result.py();
        let kernel = KERNEL.get_or_try_init(py, || {
            let module = PyModule::from_code(py, FUNCTION, c"<chalco>", c"_chalco_autograd")?;
            module.getattr("Kernel").map(Bound::unbind)
        })?;
        let backward = PyCFunction::new_closure(py, None, None, backward)?.into_any();
        let arguments =
            [PyTuple::new(py, [result, backward])?.into_any()].into_iter().chain(inputs);
        kernel.bind(py).call_method1("apply", PyTuple::new(py, Vec::from_iter(arguments))?)
    }
}
