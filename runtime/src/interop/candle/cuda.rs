//! candle's streams and storage on a GPU.

#[cfg(feature = "__driver")]
pub(super) use with_driver::{reading, stream_of, writing};
#[cfg(not(feature = "__driver"))]
pub(super) use without_driver::{reading, stream_of, writing};

/// A stream's handle, and the stream.
type Lender = (usize, std::sync::Arc<dyn crate::scheduling::Partner>);

#[cfg(feature = "__driver")]
mod with_driver {
    use std::sync::Arc;

    use candle_core::backend::BackendStorage;
    use candle_core::{CudaDevice, CudaStorage, DType, Result};
    use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut};

    use super::super::storage::{Span, no_such_type, with_types};
    use super::Lender;
    use crate::Device;
    use crate::interop::with_cudarc::require_own;

    /// No feature of ours can tell whether candle has its feature `cuda`, and turning that on would
    /// need nvcc. With it, candle's own methods of these names take precedence. Without it, there
    /// is no such device or storage to call them on.
    #[allow(dead_code)]
    trait WithoutCuda {
        fn cuda_stream(&self) -> Arc<CudaStream> {
            unreachable!("candle was built without CUDA")
        }

        fn as_cuda_slice<T>(&self) -> Result<&CudaSlice<T>> {
            Err(candle_core::Error::NotCompiledWithCudaSupport)
        }

        fn as_cuda_slice_mut<T>(&mut self) -> Result<&mut CudaSlice<T>> {
            Err(candle_core::Error::NotCompiledWithCudaSupport)
        }
    }

    impl WithoutCuda for CudaDevice {}
    impl WithoutCuda for CudaStorage {}

    pub fn stream_of(theirs: &candle_core::Device, ours: &Device) -> crate::Result<Option<Lender>> {
        let candle_core::Device::Cuda(gpu) = theirs else { return Ok(None) };
        let stream = gpu.cuda_stream();
        require_own(ours, &stream, "candle's stream")?;
        Ok(Some((stream.cu_stream().addr(), stream)))
    }

    macro_rules! span {
        ($storage:ident.$slice:ident().$pointer:ident(); $($name:ident $type:ty),*) => {{
            let (dtype, stream) = ($storage.dtype(), $storage.device().cuda_stream());
            match dtype {
                $(DType::$name => {
                    let slice = $storage.$slice::<$type>()?;
                    // It would be freed on its own stream, which knows nothing of our work.
                    if slice.stream() != &stream {
                        candle_core::bail!("the tensor's memory is of another stream than its device");
                    }
                    let (len, ordinal) = (slice.len(), Some(slice.ordinal()));
                    let address = slice.$pointer(&stream).0;
                    Ok(Span { address, len, dtype, ordinal })
                })*
                _ => Err(no_such_type()),
            }
        }};
    }

    /// To cudarc this is a read on candle's stream, which it orders with other streams' writes.
    pub fn reading(storage: &CudaStorage) -> Result<Span> {
        macro_rules! read {
            ($($types:tt)*) => { span!(storage.as_cuda_slice().device_ptr(); $($types)*) };
        }
        with_types!(read)
    }

    /// And this is a write.
    pub fn writing(storage: &mut CudaStorage) -> Result<Span> {
        macro_rules! write {
            ($($types:tt)*) => { span!(storage.as_cuda_slice_mut().device_ptr_mut(); $($types)*) };
        }
        with_types!(write)
    }
}

/// No operation starts on a GPU, since `Device::cuda` fails.
#[cfg(not(feature = "__driver"))]
mod without_driver {
    use candle_core::{CudaStorage, Result};

    use super::super::storage::Span;
    use super::Lender;

    pub fn stream_of(_: &candle_core::Device, _: &crate::Device) -> crate::Result<Option<Lender>> {
        Ok(None)
    }

    pub fn reading(_: &CudaStorage) -> Result<Span> {
        candle_core::bail!("a tensor on a GPU needs chalco's feature `gpu`")
    }

    pub fn writing(storage: &mut CudaStorage) -> Result<Span> {
        reading(storage)
    }
}
