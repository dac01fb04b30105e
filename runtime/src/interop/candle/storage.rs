//! Where the elements of candle's tensors are, and the locks that guard them.

use std::any::type_name;
use std::cell::Cell;
use std::{mem, ptr};

use candle_core::backend::BackendDevice;
use candle_core::{
    CpuStorage, CudaStorage, DType, InplaceOp1, Layout, Result, Storage, StorageRef, Tensor,
};

use super::cuda;
use crate::base::require;
use crate::interop::lending;
use crate::memory::{Class, Lent, Numeric, scalars};
use crate::{Device, Error};

/// Calls a macro with candle's name and Rust's for each type that both libraries have.
macro_rules! with_types {
    ($then:ident) => {
        $then! {
            U8 u8, U32 u32, I16 i16, I32 i32, I64 i64, F32 f32, F64 f64,
            F16 crate::f16, BF16 crate::bf16, F8E4M3 crate::F8E4M3
        }
    };
}
#[cfg(feature = "__driver")]
pub(super) use with_types;

pub(super) fn dtype_of<T: Numeric>() -> crate::Result<DType> {
    macro_rules! find {
        ($($name:ident $type:ty),*) => {
            [$((DType::$name, Class::of::<$type>(), size_of::<$type>())),*]
        };
    }
    let (class, bytes) = scalars::kind::<T>();
    let found = with_types!(find).into_iter().find(|it| (it.1, it.2) == (Some(class), bytes));
    let missing = || Error::unsupported(format!("candle has no type for `{}`", type_name::<T>()));
    found.map(|it| it.0).ok_or_else(missing)
}

pub(super) fn no_such_type() -> candle_core::Error {
    Error::unsupported("kernels have no type for the tensor's elements").into()
}

/// All the scalars of a storage.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub address: u64,
    pub len: usize,
    pub dtype: DType,
    /// The number of its GPU.
    pub ordinal: Option<usize>,
}

impl Span {
    fn reading(storage: &Storage) -> Result<Span> {
        macro_rules! span {
            ($($name:ident $type:ty),*) => {
                match storage {
                    $(Storage::Cpu(CpuStorage::$name(all)) => {
                        Ok(Span::on_cpu(all.as_ptr(), all.len(), DType::$name))
                    })*
                    Storage::Cuda(storage) => cuda::reading(storage),
                    _ => Err(no_such_type()),
                }
            };
        }
        with_types!(span)
    }

    pub fn writing(storage: &mut Storage) -> Result<Span> {
        match storage {
            Storage::Cpu(storage) => Span::writing_cpu(storage),
            Storage::Cuda(storage) => cuda::writing(storage),
            Storage::Metal(_) => Err(no_such_type()),
        }
    }

    fn writing_cpu(storage: &mut CpuStorage) -> Result<Span> {
        macro_rules! span {
            ($($name:ident $type:ty),*) => {
                match storage {
                    $(CpuStorage::$name(all) => {
                        Ok(Span::on_cpu(all.as_mut_ptr(), all.len(), DType::$name))
                    })*
                    _ => Err(no_such_type()),
                }
            };
        }
        with_types!(span)
    }

    fn on_cpu<T>(first: *const T, len: usize, dtype: DType) -> Span {
        Span { address: first.expose_provenance() as u64, len, dtype, ordinal: None }
    }

    /// The elements that a layout picks. Safe code can give a tensor a layout, type or device that
    /// its storage doesn't have, so all are checked.
    pub fn elements<T: Numeric, const N: usize>(
        self,
        layout: &Layout,
        device: &Device,
    ) -> crate::Result<Lent<N>> {
        let Span { address, len, dtype, ordinal } = self;
        let (shape, start, wanted) = (layout.dims(), layout.start_offset(), type_name::<T>());
        require!(ordinal == device.properties().ordinal, "the tensor's storage isn't on {device}");
        require!(dtype == dtype_of::<T>()?, "the tensor holds {}, not `{wanted}`", dtype.as_str());
        let reach = |last: usize, (&extent, &stride): (&usize, &usize)| {
            last.checked_add((extent - 1).checked_mul(stride)?)
        };
        let last = || shape.iter().zip(layout.stride()).try_fold(start, reach);
        require!(
            shape.contains(&0) || last().is_some_and(|last| last < len),
            "the tensor's shape {shape:?} reaches past the {len} elements of its storage"
        );
        let first = address.wrapping_add(start.wrapping_mul(dtype.size_in_bytes()) as u64);
        let strides = Vec::from_iter(layout.stride().iter().map(|&stride| stride as isize));
        lending::grouped::<T, N>(first, shape, &strides)
    }
}

pub(super) fn allocate<T: Numeric, const N: usize>(
    device: &candle_core::Device,
    shape: [usize; N],
    zeroed: bool,
) -> Result<Storage> {
    let layout = crate::memory::Layout::contiguous(0, size_of::<T>(), shape)?;
    let (dtype, bytes) = (dtype_of::<T>()?, layout.region().bytes());
    let len = bytes / dtype.size_in_bytes();
    let candle_core::Device::Cuda(gpu) = device else {
        macro_rules! zeros {
            ($($name:ident $type:ty),*) => {
                match dtype {
                    $(DType::$name => bytemuck::try_zeroed_vec(len).map(CpuStorage::$name),)*
                    _ => return Err(no_such_type()),
                }
            };
        }
        let zeros = with_types!(zeros).map_err(|()| Error::OutOfMemory { bytes, memory: "host" });
        return Ok(Storage::Cpu(zeros?));
    };
    Ok(Storage::Cuda(match zeroed {
        true => gpu.zeros_impl(&len.into(), dtype)?,
        // SAFETY: any bytes on a GPU are numbers.
        false => unsafe { gpu.alloc_uninit(&len.into(), dtype) }?,
    }))
}

/// A tensor whose storage is locked for reading.
pub(super) struct Locked {
    /// It is dropped before the tensor that it borrows from.
    storage: StorageRef<'static>,
    _tensor: Tensor,
}

impl Locked {
    pub fn new(tensor: &Tensor) -> Locked {
        let (storage, _) = tensor.storage_and_layout();
        // SAFETY: the lock is behind an `Arc`, which the clone keeps alive.
        let storage = unsafe { mem::transmute::<StorageRef<'_>, StorageRef<'static>>(storage) };
        Locked { storage, _tensor: tensor.clone() }
    }

    /// The same for all tensors that share the storage.
    pub fn key(&self) -> usize {
        ptr::from_ref::<Storage>(&self.storage).addr()
    }

    pub fn span(&self) -> Result<Span> {
        Span::reading(&self.storage)
    }
}

impl Drop for Locked {
    /// This records our reads in cudarc's events, for candle's other streams.
    fn drop(&mut self) {
        let _ = self.span();
    }
}

/// Calls `work` while the storage of each tensor is locked for writing. No two may share one.
pub(super) fn write_locked(
    tensors: &[&Tensor],
    work: impl FnOnce(Vec<Span>) -> Result<()>,
) -> Result<()> {
    lock_rest(tensors, Vec::new(), Box::new(work))
}

type Work<'a, A> = Box<dyn FnOnce(A) -> Result<()> + 'a>;

/// candle gives out its lock only to an operation in place, so they nest.
fn lock_rest(tensors: &[&Tensor], mut spans: Vec<Span>, work: Work<'_, Vec<Span>>) -> Result<()> {
    let Some((first, rest)) = tensors.split_first() else { return work(spans) };
    first.inplace_op1(&InPlace(Cell::new(Some(Box::new(|span| {
        spans.push(span);
        lock_rest(rest, spans, work)
    })))))
}

struct InPlace<'a>(Cell<Option<Work<'a, Span>>>);

impl InPlace<'_> {
    fn call(&self, span: Span) -> Result<()> {
        self.0.take().expect("candle calls an operation once")(span)
    }
}

impl InplaceOp1 for InPlace<'_> {
    fn name(&self) -> &'static str {
        "update"
    }

    fn cpu_fwd(&self, storage: &mut CpuStorage, _: &Layout) -> Result<()> {
        self.call(Span::writing_cpu(storage)?)
    }

    fn cuda_fwd(&self, storage: &mut CudaStorage, _: &Layout) -> Result<()> {
        let result = self.call(cuda::writing(storage)?);
        // This records our writes in cudarc's events, for candle's other streams.
        cuda::writing(storage).and(result)
    }
}
