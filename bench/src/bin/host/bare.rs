//! saxpy through nothing but `cuLaunchKernel`, with its arguments prepared in advance.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use chalco::interop::cudarc::driver::sys;
use chalco::prelude::*;

pub const STREAM_NON_BLOCKING: u32 = 1;

/// For one block, with a thread for each element.
const PTX: &CStr = c"
.version 6.3
.target sm_75
.address_size 64

.visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y)
{
    .reg .u32 %i;
    .reg .u64 %x, %y;
    .reg .f32 %a, %xi, %yi;
    ld.param.f32 %a, [a];
    ld.param.u64 %x, [x];
    ld.param.u64 %y, [y];
    mov.u32 %i, %tid.x;
    mad.wide.u32 %x, %i, 4, %x;
    mad.wide.u32 %y, %i, 4, %y;
    ld.f32 %xi, [%x];
    ld.f32 %yi, [%y];
    fma.rn.f32 %yi, %a, %xi, %yi;
    st.f32 [%y], %yi;
    ret;
}
";

/// Its module and stream last until the process ends. Dropping it waits for its launches.
pub struct BareSaxpy<'a> {
    function: sys::CUfunction,
    stream: sys::CUstream,
    threads: u32,
    arguments: (f32, *const f32, *mut f32),
    buffers: PhantomData<&'a mut [f32]>,
}

impl<'a> BareSaxpy<'a> {
    pub fn new(a: f32, x: &'a DeviceBuffer<f32>, y: &'a mut DeviceBuffer<f32>) -> Result<Self> {
        ensure!(x.len() == y.len(), "x and y differ in length");
        let (mut gpu, mut context) = (0, null_mut());
        let (mut module, mut function, mut stream) = (null_mut(), null_mut(), null_mut());
        // SAFETY: each call gets live places for its results, and the handles from those before it.
        // The buffers stay borrowed until the launches have been waited for.
        let arguments = unsafe {
            sys::cuDeviceGet(&mut gpu, 0).result()?;
            sys::cuDevicePrimaryCtxRetain(&mut context, gpu).result()?;
            sys::cuCtxSetCurrent(context).result()?;
            sys::cuModuleLoadData(&mut module, PTX.as_ptr().cast()).result()?;
            sys::cuModuleGetFunction(&mut function, module, c"saxpy".as_ptr()).result()?;
            sys::cuStreamCreate(&mut stream, STREAM_NON_BLOCKING).result()?;
            (a, x.as_ptr()?, y.as_mut_ptr()?)
        };
        Ok(Self { function, stream, threads: x.len().try_into()?, arguments, buffers: PhantomData })
    }

    #[inline]
    pub fn launch(&mut self) -> Result<()> {
        let Self { function, stream, threads, arguments: (a, x, y), .. } = self;
        let mut list: [*mut c_void; 3] =
            [(&raw mut *a).cast(), (&raw mut *x).cast(), (&raw mut *y).cast()];
        let list = list.as_mut_ptr();
        // SAFETY: these are the kernel's parameters, and both buffers have an element for each thread.
        let status = unsafe {
            sys::cuLaunchKernel(*function, 1, 1, 1, *threads, 1, 1, 0, *stream, list, null_mut())
        };
        Ok(status.result()?)
    }
}

impl Drop for BareSaxpy<'_> {
    fn drop(&mut self) {
        // SAFETY: the stream is live.
        let _ = unsafe { sys::cuStreamSynchronize(self.stream) };
    }
}
