//! Arrays to and from PyTorch, CuPy, JAX, NumPy and others, with nothing copied.
//!
//! ```
//! use chalco::interop::dlpack::Tensor;
//! use chalco::prelude::*;
//!
//! let device = Device::best()?;
//! let for_another_library = Tensor::export(device.upload(&[1.0f32, 2.0])?)?.into_raw();
//!
//! // SAFETY: it is a `DLManagedTensorVersioned` that nothing else uses.
//! let tensor = unsafe { Tensor::from_raw(for_another_library) }?;
//! assert_eq!(tensor.import::<f32, 1>(&device)?.to_vec()?, [1.0, 2.0]);
//! # Ok::<(), chalco::Error>(())
//! ```

mod c;
mod raw;

use std::any::type_name;
use std::sync::Mutex;
use std::{array, fmt};

use crate::base::{pointer, require};
use crate::drivers::Storage;
use crate::memory::{Access, Class};
use crate::scheduling::Mode;
use crate::{ArrayMut, Device, Element, Error, ForeignBuffer, Result};

/// An array on its way between libraries. Dropping it releases the memory to whoever owns it.
pub struct Tensor {
    address: u64,
    device: c::Device,
    dtype: c::DataType,
    shape: Vec<i64>,
    strides: Vec<i64>,
    read_only: bool,
    /// The mutex only makes it `Sync`.
    _owner: Mutex<Box<dyn Send>>,
}

/// An exported array. A consumer releases it with its own work still queued, so that is waited for.
struct Exported<A>(Device, Option<A>);

impl<A> Drop for Exported<A> {
    fn drop(&mut self) {
        if self.0.backend().synchronize().is_err() {
            std::mem::forget(self.1.take());
        }
    }
}

impl Tensor {
    /// Takes over a buffer of numbers or `bool`s, after waiting for its uses.
    ///
    /// When the tensor is released, that waits for the device and then drops the buffer.
    pub fn export<T: Element, const N: usize>(
        buffer: impl ArrayMut<T, N> + Send + 'static,
    ) -> Result<Tensor> {
        let Some(dtype) = data_type::<T>() else {
            let reason = format!("DLPack has no type for `{}`", type_name::<T>());
            return Err(Error::unsupported(reason));
        };
        let access = Access::new(&buffer, Mode::Write);
        access.wait_on_host()?;
        let (kind, id) = match (buffer.device().properties().ordinal, access.allocation.storage()) {
            (None, _) => (c::CPU, 0),
            (_, Some(Storage::Pinned)) => (c::CUDA_HOST, 0),
            (_, Some(Storage::Managed)) => (c::CUDA_MANAGED, 0),
            (Some(ordinal), _) => (c::CUDA, ordinal as i32),
        };
        Ok(Tensor {
            address: access.region.address,
            device: c::Device { kind, id },
            dtype,
            shape: buffer.shape().map(|extent| extent as i64).into(),
            strides: buffer.strides().map(|stride| stride as i64).into(),
            read_only: access.allocation.terms().read_only,
            _owner: Mutex::new(Box::new(Exported(buffer.device().clone(), Some(buffer)))),
        })
    }

    /// The tensor as a buffer of `device`, after waiting for all that device's work.
    ///
    /// Another element type, rank or device is an error. So is a later write, if it is read-only.
    pub fn import<T: Element, const N: usize>(
        self,
        device: &Device,
    ) -> Result<ForeignBuffer<T, N>> {
        let wanted = type_name::<T>();
        require!(self.holds::<T>(), "the tensor holds {}, not `{wanted}`", self.dtype);
        require!(self.shape.len() == N, "the tensor has shape {:?}, not {N} axes", self.shape);
        let is_within_reach = match self.device.kind {
            c::CPU => !device.is_gpu(),
            c::CUDA_HOST => true,
            c::CUDA_MANAGED => device.is_gpu(),
            _ => self.device()? == *device,
        };
        if !is_within_reach {
            device.require_own(&self.device()?, || "the tensor".to_owned())?;
        }
        device.backend().synchronize()?;
        let shape = array::from_fn(|axis| self.shape[axis] as usize);
        let strides = array::from_fn(|axis| self.strides[axis] as isize);
        let (first, read_only) = (pointer(self.address), self.read_only);
        // SAFETY: a tensor owns its elements, they are `T`s, and the device can reach them.
        unsafe { ForeignBuffer::wrap(device, first, (shape, strides), self, read_only) }
    }

    /// The device that holds it. Pinned and managed memory count as GPU 0's, but any can reach them.
    pub fn device(&self) -> Result<Device> {
        let c::Device { kind, id } = self.device;
        host_or_gpu(if kind == c::CUDA_HOST { c::CUDA } else { kind }, id)
    }

    /// Whether its elements are `T`s.
    pub fn holds<T: Element>(&self) -> bool {
        data_type::<T>() == Some(self.dtype)
    }

    /// The extent of each axis.
    pub fn shape(&self) -> Vec<usize> {
        self.shape.iter().map(|&extent| extent as usize).collect()
    }

    /// Whether its producer forbids writes.
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }
}

#[cfg(feature = "pyo3")]
impl Tensor {
    pub(super) fn host_or_gpu(&self) -> Result<Device> {
        host_or_gpu(self.device.kind, self.device.id)
    }

    pub(super) fn element(&self) -> impl fmt::Display {
        self.dtype
    }

    /// The address of element zero, and the strides.
    pub(super) fn place(&self) -> (u64, Vec<isize>) {
        (self.address, self.strides.iter().map(|&stride| stride as isize).collect())
    }

    pub(super) fn into_read_only(self) -> Tensor {
        Tensor { read_only: true, ..self }
    }
}

/// The device of this type and number in DLPack. Pinned memory counts as the CPU's.
pub(super) fn host_or_gpu(kind: i32, id: i32) -> Result<Device> {
    match (kind, id) {
        (c::CPU | c::CUDA_HOST, _) => Ok(Device::cpu()),
        (c::CUDA | c::CUDA_MANAGED, 0..) => Device::cuda(id as usize),
        _ => Err(Error::unsupported(format!(
            "the tensor is on device {id} of DLPack's type {kind}, not the CPU or a CUDA GPU"
        ))),
    }
}

fn data_type<T: Element>() -> Option<c::DataType> {
    let bits = (8 * size_of::<T>()) as u8;
    Class::of::<T>().map(|class| c::DataType { code: class as u8, bits, lanes: 1 })
}

impl fmt::Display for c::DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let c::DataType { code, bits, lanes } = *self;
        match Class::ALL.iter().find(|&&class| class as u8 == code) {
            Some(class) => f.write_str(&class.name(bits.into()))?,
            None => write!(f, "{bits}-bit values of DLPack's type {code}")?,
        }
        if lanes == 1 { Ok(()) } else { write!(f, " in vectors of {lanes}") }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tensor")
            .field("element", &format_args!("{}", self.dtype))
            .field("shape", &self.shape)
            .field("strides", &self.strides)
            .finish_non_exhaustive()
    }
}
