//! What a Python tensor is asked: DLPack's protocol, and what that leaves to each library.

use std::ffi::CStr;
use std::sync::Arc;

use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyTuple};
use pyo3::{ffi, intern};

use crate::interop::dlpack;
use crate::scheduling::Partner;
use crate::{Device, Stream};

/// Tells a producer to leave the ordering of streams to us.
const NO_STREAM: isize = -1;

pub(super) struct Producer<'py> {
    pub tensor: Bound<'py, PyAny>,
    pub device: Device,
    /// The handle of its library's current stream, if it is on a GPU and that is known.
    pub stream: Option<usize>,
    /// The module, if the tensor is PyTorch's.
    torch: Option<Bound<'py, PyAny>>,
}

impl<'py> Producer<'py> {
    pub fn new(tensor: &Bound<'py, PyAny>) -> PyResult<Self> {
        let py = tensor.py();
        let Some(place) = tensor.getattr_opt(intern!(py, "__dlpack_device__"))? else {
            let found = tensor.get_type().name()?;
            return Err(PyTypeError::new_err(format!("expected a tensor, but got a '{found}'")));
        };
        let (kind, id) = place.call0()?.extract()?;
        let modules = py.import(intern!(py, "sys"))?.getattr(intern!(py, "modules"))?;
        let is_maker = |torch: &Bound<'py, PyAny>| {
            let class = torch.getattr(intern!(py, "Tensor"));
            class.and_then(|class| tensor.is_instance(&class)).unwrap_or(false)
        };
        let torch = modules.get_item(intern!(py, "torch")).ok().filter(is_maker);
        let (tensor, device) = (tensor.clone(), dlpack::host_or_gpu(kind, id)?);
        let mut producer = Producer { tensor, device, stream: None, torch };
        if producer.device.is_gpu() {
            producer.stream = producer.current_stream(id)?;
        }
        Ok(producer)
    }

    /// DLPack orders our work after the producer's, but has no way to order theirs after ours.
    fn current_stream(&self, gpu: i32) -> PyResult<Option<usize>> {
        let py = self.tensor.py();
        if let Some(torch) = &self.torch {
            let cuda = torch.getattr(intern!(py, "cuda"))?;
            let stream = cuda.call_method1(intern!(py, "current_stream"), (gpu,))?;
            return stream.getattr(intern!(py, "cuda_stream"))?.extract().map(Some);
        }
        let interface = self.tensor.getattr(intern!(py, "__cuda_array_interface__"));
        let stream = interface.and_then(|interface| interface.get_item(intern!(py, "stream")));
        Ok(stream.and_then(|stream| stream.extract()).ok())
    }

    pub fn lender(&self) -> Option<Arc<dyn Partner>> {
        #[cfg(feature = "__driver")]
        if let Some(handle) = self.stream {
            return Some(Arc::new(super::stream::Lender(handle)));
        }
        None
    }

    /// The tensor's own memory. Unless there is a lender, its producer orders `ours` after it.
    pub fn export(&self, ours: &Stream) -> PyResult<dlpack::Tensor> {
        let (py, tensor) = (self.tensor.py(), self.exportable()?);
        let options = PyDict::new(py);
        if self.stream.is_some() {
            options.set_item(intern!(py, "stream"), NO_STREAM)?;
        } else if let Some(handle) = handle(ours)? {
            options.set_item(intern!(py, "stream"), handle)?;
        }
        let (newer, method) = (options.copy()?, intern!(py, "__dlpack__"));
        newer.set_item(intern!(py, "max_version"), (1, 0))?;
        newer.set_item(intern!(py, "copy"), false)?;
        let capsule = match tensor.call_method(method, (), Some(&newer)) {
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {
                tensor.call_method(method, (), Some(&options))
            }
            result => result,
        }?;
        self.take(&capsule.cast_into()?)
    }

    /// DLPack knows nothing of PyTorch's gradients, or of the negation that it may have put off.
    fn exportable(&self) -> PyResult<Bound<'py, PyAny>> {
        let (py, tensor) = (self.tensor.py(), &self.tensor);
        if self.torch.is_none() {
            return Ok(tensor.clone());
        }
        if tensor.call_method0(intern!(py, "is_neg"))?.is_truthy()? {
            return Err(PyValueError::new_err(
                "the tensor's negation is still to be done: call `resolve_neg` first",
            ));
        }
        if self.needs_gradient()? {
            return Err(PyRuntimeError::new_err(
                "the tensor requires a gradient, which this function doesn't give: call it in a \
                 `torch.autograd.Function` or under `torch.no_grad()`, or `detach` the tensor",
            ));
        }
        tensor.call_method0(intern!(py, "detach"))
    }

    pub fn needs_gradient(&self) -> PyResult<bool> {
        let (py, Some(torch)) = (self.tensor.py(), &self.torch) else { return Ok(false) };
        Ok(self.tensor.getattr(intern!(py, "requires_grad"))?.is_truthy()?
            && torch.call_method0(intern!(py, "is_grad_enabled"))?.is_truthy()?)
    }

    fn take(&self, capsule: &Bound<'py, PyCapsule>) -> PyResult<dlpack::Tensor> {
        let is_legacy = capsule.is_valid_checked(Some(c"dltensor"));
        let (name, used): (_, &'static CStr) = match is_legacy {
            true => (c"dltensor", c"used_dltensor"),
            false => (c"dltensor_versioned", c"used_dltensor_versioned"),
        };
        let managed = capsule.pointer_checked(Some(name))?;
        // SAFETY: a capsule of that name holds that struct, which is ours once it is renamed.
        unsafe {
            if ffi::PyCapsule_SetName(capsule.as_ptr(), used.as_ptr()) != 0 {
                return Err(PyErr::fetch(capsule.py()));
            }
            Ok(match is_legacy {
                false => dlpack::Tensor::from_raw(managed)?,
                true if self.torch.is_some() => dlpack::Tensor::from_raw_legacy(managed)?,
                // That struct can't say that it is immutable, as JAX's arrays are.
                true => dlpack::Tensor::from_raw_legacy(managed)?.into_read_only(),
            })
        }
    }

    /// Lets PyTorch notice that a tensor which it saved for a gradient has changed.
    pub fn note_write(&self) -> PyResult<()> {
        let Some(torch) = &self.torch else { return Ok(()) };
        let graph = torch.getattr("autograd")?.getattr("graph")?;
        graph.call_method1("increment_version", (&self.tensor,)).map(drop)
    }

    /// A contiguous tensor of the same library and device. NumPy passes the call on to CuPy and
    /// the others that have `__array_function__`.
    pub fn allocate(
        &self,
        shape: &[usize],
        dtype: &str,
        zeroed: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = self.tensor.py();
        let (shape, options) = (PyTuple::new(py, shape)?, PyDict::new(py));
        if let Some(torch) = &self.torch {
            options.set_item(intern!(py, "dtype"), torch.getattr(dtype)?)?;
            let method = if zeroed { intern!(py, "new_zeros") } else { intern!(py, "new_empty") };
            return self.tensor.call_method(method, (shape,), Some(&options));
        }
        if !self.tensor.hasattr(intern!(py, "__array_function__"))? {
            let found = self.tensor.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "no result can be made like a '{found}': convert it with the `from_dlpack` of \
                 PyTorch, NumPy or CuPy"
            )));
        }
        options.set_item("dtype", dtype)?;
        options.set_item("shape", shape)?;
        options.set_item("order", "C")?;
        let function = if zeroed { "zeros_like" } else { "empty_like" };
        py.import("numpy")?.call_method(function, (&self.tensor,), Some(&options))
    }
}

/// The `CUstream` of a GPU's stream.
fn handle(_stream: &Stream) -> crate::Result<Option<usize>> {
    #[cfg(feature = "__driver")]
    if _stream.device().is_gpu() {
        return _stream.as_raw().map(|handle| Some(handle.expose_provenance()));
    }
    Ok(None)
}
