//! External PTX, from other compilers, behind a typed launch.

mod arguments;
mod entry;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use arguments::Collected;
pub use arguments::{Arguments, Signature};

use super::{Launch, arg};
use crate::base::require;
use crate::drivers::Step;
use crate::drivers::cuda::{ExternalKernel, Gpu};
use crate::memory::Recording;
use crate::profiler::{RegisteredString, Work};
use crate::scheduling::capture;
use crate::{Device, Result};

/// A kernel that nvcc or another compiler made, loaded on one GPU.
///
/// `S` lists its parameters in a tuple: numbers and `#[repr(C)]` records by their types, and arrays
/// as `*const T` or, if they are written, `*mut T`. Dropping it waits for the device.
///
/// ```no_run
/// use chalco::interop::PtxKernel;
/// use chalco::prelude::*;
///
/// # fn run(ptx: &str) -> chalco::Result<()> {
/// let device = Device::cuda(0)?;
/// let saxpy = PtxKernel::<(u32, f32, *const f32, *mut f32)>::load(&device, ptx, "saxpy")?;
/// let (x, mut y) = (device.upload(&[1.0; 100])?, device.zeros(100)?);
/// // SAFETY: the kernel touches only the first `n` elements of each array.
/// unsafe { saxpy.launch(device.threads(100), (100, 2.0, &x, &mut y)) }
/// # }
/// ```
pub struct PtxKernel<S> {
    device: Device,
    name: String,
    label: &'static RegisteredString,
    loaded: Arc<ExternalKernel>,
    signature: PhantomData<fn(S)>,
}

impl<S: Signature> PtxKernel<S> {
    /// Assembles `ptx`, and takes the `.entry` called `name`.
    ///
    /// It is an error if the number or the sizes of its parameters aren't those of `S`.
    pub fn load(device: &Device, ptx: &str, name: &str) -> Result<Self> {
        let (declared, given) = (entry::parameter_sizes(ptx, name)?, S::SIZES);
        require!(
            declared == given,
            "the parameters of kernel '{name}' have {declared:?} bytes, but those of `{}` have \
             {given:?}",
            std::any::type_name::<S>()
        );
        let loaded = Arc::new(ExternalKernel::load(Gpu::of(device.backend())?, ptx, name)?);
        let label = RegisteredString::shared(name);
        Ok(PtxKernel {
            device: device.clone(),
            name: name.into(),
            label,
            loaded,
            signature: PhantomData,
        })
    }

    /// Starts the kernel. Its arrays must be contiguous, and are ordered and kept alive like those
    /// of any launch.
    ///
    /// # Safety
    /// The kernel must access only the elements of the arrays that it is given, and write only
    /// those given by `&mut`. Nothing checks its indices, and a trap or a stray access ends the
    /// process's use of the GPU. `threads` gives it whole blocks, so it must test its index.
    pub unsafe fn launch<M>(
        &self,
        launch: Launch<'_>,
        mut arguments: impl Arguments<S, M>,
    ) -> Result<()> {
        let PtxKernel { device, name, loaded, .. } = self;
        device.require_own(launch.device(), || format!("the launch of kernel '{name}'"))?;
        let mut collected = Collected::default();
        arguments.collect(&mut collected);
        let Collected { parameters, arrays } = collected;
        for array in &arrays {
            require!(array.used().is_contiguous(), "{} isn't contiguous", array.describe(name));
        }
        arg::check(&arrays, name, device)?;
        if launch.request.is_empty() {
            return Ok(());
        }
        let geometry = launch.fitted(name, loaded.max_threads, loaded.static_shared_bytes)?;

        if capture::is_active() {
            let step = Step::External { kernel: loaded.clone(), parameters, geometry };
            // SAFETY: the caller's promise.
            return unsafe { Recording::add(device, step, arg::named(&arrays, name)) };
        }
        launch.tape().map_or(Ok(()), |stream| stream.refuse_on_tape("external PTX"))?;
        let queue = launch.with_queue(|queue| Ok(queue.clone()))?;
        queue.submit(arrays.iter().map(arg::Arg::used), |stream, _| {
            // SAFETY: the accesses are on record, and the caller vouches that they are all.
            let issue = || unsafe { loaded.launch(stream, &parameters, &geometry) };
            queue.observe(Work::Launch(self.label, geometry, None), issue)
        })
    }
}

impl<S> fmt::Debug for PtxKernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PtxKernel").field("name", &self.name).field("device", &self.device).finish()
    }
}
