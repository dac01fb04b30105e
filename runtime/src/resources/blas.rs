//! cuBLAS, on views and streams.

use std::ffi::c_void;
use std::fmt;
use std::sync::{Arc, Mutex};

use crate::base::require;
use crate::drivers::{Gemm, Matrix, RawBlas};
use crate::memory::Access;
use crate::profiler::Work;
use crate::scheduling::{Mode, Queue};
use crate::{Array, ArrayMut, Device, DeviceBuffer, Error, Result, Stream, View, ViewMut, lock};

/// cuBLAS on one GPU. Clones share their handles, and any number of threads may use them.
///
/// It keeps a handle for each stream, since moving a handle between streams resets its workspace.
///
/// ```no_run
/// use chalco::prelude::*;
///
/// let (resources, device) = (StandardGpuResources::new(), Device::cuda(0)?);
/// let (blas, stream) = (resources.blas_handle(&device)?, resources.default_stream(&device)?);
/// let a = device.upload(&[1.0, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
/// let mut c = device.zeros([2, 2])?;
/// blas.gemm(&stream, 1.0, &a, &a.transpose(), 0.0, &mut c)?;
/// assert_eq!(c.to_vec()?, [5.0, 11.0, 11.0, 25.0]);
/// # Ok::<(), chalco::Error>(())
/// ```
#[derive(Clone)]
pub struct Blas {
    device: Device,
    handles: Arc<Mutex<Vec<Handle>>>,
}

struct Handle {
    raw: Arc<dyn RawBlas>,
    /// The stream that it is set to, which must outlive that setting.
    queue: Option<Arc<Queue>>,
}

impl Blas {
    /// Loads cuBLAS 11, 12 or 13. On the CPU, or without that library, the error is
    /// [`Error::Unsupported`].
    pub fn new(device: &Device) -> Result<Blas> {
        let first = Handle { raw: device.backend().new_blas()?.into(), queue: None };
        Ok(Blas { device: device.clone(), handles: Arc::new(Mutex::new(vec![first])) })
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Starts `c = alpha * a @ b + beta * c` on `stream`, in full `f32` precision.
    ///
    /// The arrays may have any strides. cuBLAS takes transposes and sub-blocks as they are, and the
    /// rest through a copy. If `beta` is zero, what `c` held doesn't matter.
    pub fn gemm(
        &self,
        stream: &Stream,
        alpha: f32,
        a: &impl Array<f32, 2>,
        b: &impl Array<f32, 2>,
        beta: f32,
        c: &mut impl ArrayMut<f32, 2>,
    ) -> Result<()> {
        for (name, device) in [("a", a.device()), ("b", b.device()), ("c", c.device())] {
            self.device.require_own(device, || format!("the matrix '{name}'"))?;
        }
        let (left, right, product) = (a.shape(), b.shape(), c.shape());
        require!(
            left[1] == right[0] && product == [left[0], right[1]],
            "cannot multiply matrices of shapes {left:?} and {right:?} into one of {product:?}"
        );
        if let Some(extent) = [left, right].concat().into_iter().find(|&n| n > i32::MAX as usize) {
            return Err(Error::unsupported(format!("cuBLAS cannot take an extent of {extent}")));
        }
        self.multiply(stream, [alpha, beta], [a.view(), b.view()], c.view_mut())
    }

    fn multiply(
        &self,
        stream: &Stream,
        scales @ [alpha, beta]: [f32; 2],
        [a, b]: [View<'_, f32, 2>; 2],
        mut c: ViewMut<'_, f32, 2>,
    ) -> Result<()> {
        let handle = self.handle(stream)?;
        if c.is_empty() {
            return Ok(());
        }
        let packed = |view: View<'_, f32, 2>| -> Result<DeviceBuffer<f32, 2>> {
            let mut copy = DeviceBuffer::unfilled(&self.device, view.shape())?;
            stream.copy(&mut copy, &view)?;
            Ok(copy)
        };
        let gemm = match [a, b, c.view()].map(|view| describe(&view)) {
            [None, ..] => return self.multiply(stream, scales, [packed(a)?.view(), b], c),
            [_, None, _] => return self.multiply(stream, scales, [a, packed(b)?.view()], c),
            [_, _, None] => {
                let mut copy = packed(c.view())?;
                self.multiply(stream, scales, [a, b], copy.view_mut())?;
                return stream.copy(&mut c, &copy);
            }
            [Some(a), Some(b), Some(c)] => Gemm::new(alpha, a, b, beta, c),
        };

        let (read, written) =
            ([&a, &b].map(|view| Access::new(view, Mode::Read)), Access::new(&c, Mode::Write));
        stream.refuse_on_tape("cuBLAS")?;
        let name = || "the matrix 'c'".to_owned();
        written.require_writable(name)?;
        if read.iter().any(|factor| written.clashes(factor)) {
            return Err(Error::Overlap { written: name(), other: "one of its factors".to_owned() });
        }
        stream.queue().submit([&*read[0], &*read[1], &*written], |_, _| {
            // SAFETY: the accesses are on record and don't clash. The handle is set to this stream,
            // to which one thread at a time adds work.
            stream.queue().observe(Work::Gemm, || unsafe { handle.gemm(&gemm) })
        })
    }

    /// The `cublasHandle_t` that is set to `stream`, for the rest of cuBLAS. This also makes the
    /// device's context current on the calling thread.
    ///
    /// # Safety
    /// The handle may be used only while this `Blas` and `stream` live, and while nothing else uses
    /// it, [`gemm`](Self::gemm) on that stream included. Whatever is changed of its stream, workspace
    /// and modes must be put back. Its work must keep the rules of [`ArrayMut::as_mut_ptr`].
    pub unsafe fn raw_handle(&self, stream: &Stream) -> Result<*mut c_void> {
        self.handle(stream)?.bind()
    }

    fn handle(&self, stream: &Stream) -> Result<Arc<dyn RawBlas>> {
        self.device.require_own(stream.device(), || "the stream".to_owned())?;
        let (queue, mut handles) = (stream.queue(), lock(&self.handles));
        let is_own =
            |handle: &&Handle| handle.queue.as_ref().is_some_and(|own| Arc::ptr_eq(own, queue));
        if let Some(handle) = handles.iter().find(is_own) {
            return Ok(handle.raw.clone());
        }
        // Destroying a handle stalls the whole GPU, so a stream that is gone passes its own on.
        let is_spare = |handle: &Handle| handle.queue.as_ref().is_none_or(|old| old.is_retired());
        let handle = match handles.iter().position(is_spare) {
            Some(index) => &mut handles[index],
            None => handles
                .push_mut(Handle { raw: self.device.backend().new_blas()?.into(), queue: None }),
        };
        // SAFETY: no stream that can still be given work has this handle, and we keep the new one.
        queue.submit([], |raw, _| unsafe { handle.raw.set_stream(raw) })?;
        handle.queue = Some(queue.clone());
        Ok(handle.raw.clone())
    }
}

fn describe(view: &View<'_, f32, 2>) -> Option<Matrix> {
    Matrix::of(Access::new(view, Mode::Read).region)
}

impl fmt::Debug for Blas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blas").field("device", &self.device).finish_non_exhaustive()
    }
}
