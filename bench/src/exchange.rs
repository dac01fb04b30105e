//! The C functions through which `exchange.py` swaps DLPack tensors and a stream with PyTorch.
//!
//! A tensor is a `DLManagedTensor` if `legacy`, and otherwise a `DLManagedTensorVersioned`. On an
//! error, each function prints it and gives null.

use std::ffi::c_void;
use std::ptr::NonNull;

use anyhow::{Result, bail};
use chalco::interop::dlpack::Tensor;
use chalco::prelude::*;

use crate::suite::transpose;

type Managed = NonNull<c_void>;

fn device(on_gpu: bool) -> chalco::Result<Device> {
    if on_gpu { Device::cuda(0) } else { Ok(Device::cpu()) }
}

unsafe fn take(managed: Managed, legacy: bool) -> chalco::Result<Tensor> {
    // SAFETY: the caller's promise.
    unsafe { if legacy { Tensor::from_raw_legacy(managed) } else { Tensor::from_raw(managed) } }
}

fn give(legacy: bool, make: impl FnOnce() -> Result<Tensor>) -> Option<Managed> {
    let managed = make()
        .and_then(|tensor| Ok(if legacy { tensor.into_raw_legacy()? } else { tensor.into_raw() }));
    managed.inspect_err(|error| eprintln!("error: {error:#}")).ok()
}

/// Gives the transpose of a square `f32` matrix in a new buffer, and zeroes the matrix's first row.
/// On a GPU, the kernel runs on `stream`.
///
/// # Safety
/// As for `Tensor::from_raw` and `Stream::from_raw`. The stream must never be destroyed.
#[unsafe(no_mangle)]
unsafe extern "C" fn chalco_bench_transpose(
    managed: Managed,
    legacy: bool,
    stream: *mut c_void,
) -> Option<Managed> {
    give(legacy, || {
        // SAFETY: the caller's promise.
        let tensor = unsafe { take(managed, legacy) }?;
        let device = tensor.device()?;
        let stream = match device.is_gpu() {
            // SAFETY: the caller's promise.
            true => unsafe { Stream::from_raw(&device, stream, ()) },
            false => device.stream(),
        }?;
        let mut matrix = tensor.import::<f32, 2>(&device)?;
        let (mut turned, tiles) = (device.zeros(matrix.shape())?, matrix.shape()[0].div_ceil(32));
        transpose(stream.grid([tiles, tiles], [32, 8]), &matrix, &mut turned)?;
        matrix.row_mut(0)?.fill(0.0)?;
        Ok(Tensor::export(turned)?)
    })
}

/// Gives a copy of a vector of any type that PyTorch and chalco share.
///
/// # Safety
/// As for `Tensor::from_raw`.
#[unsafe(no_mangle)]
unsafe extern "C" fn chalco_bench_clone(managed: Managed, legacy: bool) -> Option<Managed> {
    give(legacy, || {
        // SAFETY: the caller's promise.
        let tensor = unsafe { take(managed, legacy) }?;
        let device = tensor.device()?;
        macro_rules! clone_as {
            ($($type:ty),*) => {$(if tensor.holds::<$type>() {
                return Ok(Tensor::export(tensor.import::<$type, 1>(&device)?.try_clone()?)?);
            })*};
        }
        clone_as!(bool, u8, i8, i16, i32, i64, f16, bf16, f32, f64, Complex<f32>, Complex<f64>);
        bail!("no type suits {tensor:?}")
    })
}

#[unsafe(no_mangle)]
extern "C" fn chalco_bench_live_bytes(on_gpu: bool) -> usize {
    device(on_gpu).map_or(0, |device| device.memory().live_bytes())
}
