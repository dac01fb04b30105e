//! Every call into the CUDA driver, by its C name, on cudarc or on cust.
//!
//! The current context belongs to the thread, so each function here binds its own first.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{self, null_mut};
use std::sync::Mutex;

#[cfg(not(feature = "cust"))]
use cudarc::driver::sys;
#[cfg(feature = "cust")]
use cust::sys;
pub(super) use sys::{CUdevice_attribute as DeviceAttribute, CUresult as Status};
use sys::{CUfunction_attribute as FunctionAttribute, CUjit_option as JitOption};

use super::commands::Sink;
use crate::abi::Geometry;
use crate::base::pointer;
use crate::{Error, Result};

const STREAM_NON_BLOCKING: u32 = 1;
const HOST_PORTABLE_AND_MAPPED: u32 = 1 | 2;
const MANAGED_FOR_ANY_STREAM: u32 = 1;
const LOG_BYTES: usize = 16 * 1024;

macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        check(stringify!($name), sys::$name($($argument),*) as u32)
    };
    (unbound $name:ident($($argument:expr),* $(,)?)) => {
        check(stringify!($name), (super::unbound::functions().$name)($($argument),*))
    };
}

/// Calls a function whose first parameter receives its result.
macro_rules! get {
    ($($name:ident)+($($argument:expr),* $(,)?)) => {{
        let mut value = std::mem::zeroed();
        call!($($name)+(&mut value, $($argument),*)).map(|()| value)
    }};
}

mod blas;
mod event;
mod foreign;
mod graph;
mod idle;
mod link;
pub(super) mod maps;
mod pool;
mod unbound;

pub(super) use blas::Blas;
pub(super) use event::Event;
use foreign::relaxed;
pub(super) use graph::{Executable, GraphBuilder};
pub(super) use link::Cubin;
pub(super) use pool::Pool;

#[inline]
fn check(call: &'static str, code: u32) -> Result<()> {
    #[cfg(test)]
    crate::drivers::calls::record(call);
    if code == 0 { Ok(()) } else { Err(Error::Driver { call, code, message: describe(code) }) }
}

/// Whether `error` is the driver's `status`.
pub(super) fn is(error: &Error, status: Status) -> bool {
    matches!(error, Error::Driver { code, .. } if *code == status as u32)
}

#[cold]
fn describe(code: u32) -> String {
    let functions = unbound::functions();
    let texts =
        [functions.cuGetErrorName, functions.cuGetErrorString].into_iter().filter_map(|lookup| {
            let mut text = ptr::null();
            // SAFETY: on success the driver gives a static C string.
            unsafe {
                (lookup(code, &mut text) == 0).then(|| CStr::from_ptr(text).to_string_lossy())
            }
        });
    texts.chain([format!("code {code}").into()]).collect::<Vec<_>>().join(", ")
}

fn text(buffer: &[u8]) -> String {
    let bytes = buffer.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(bytes).trim().to_owned()
}

/// A driver handle. Any thread may use one.
struct Handle<T>(*mut T);

// SAFETY: the driver is thread-safe, and nothing here reads through the pointer.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

/// The driver, loaded and initialised.
pub(super) struct Driver(());

impl Driver {
    /// `None` if the library isn't installed.
    pub fn load() -> Result<Option<Driver>> {
        // cudarc would panic on any call if it were missing.
        if !unbound::is_installed() {
            return Ok(None);
        }
        // SAFETY: this may be called at any time, and more than once.
        unsafe { call!(cuInit(0)) }.map(|()| Some(Driver(())))
    }

    /// The major and minor version of CUDA.
    pub fn version(&self) -> Result<(usize, usize)> {
        // SAFETY: it writes only its result.
        let version = unsafe { get!(cuDriverGetVersion()) }? as usize;
        Ok((version / 1000, version % 1000 / 10))
    }

    pub fn device_count(&self) -> Result<usize> {
        // SAFETY: it writes only its result.
        unsafe { get!(cuDeviceGetCount()) }.map(|count| count as usize)
    }

    pub fn device(&self, ordinal: usize) -> Result<Card> {
        // SAFETY: it writes only its result.
        unsafe { get!(cuDeviceGet(ordinal as i32)) }.map(Card)
    }
}

/// A GPU, which needs no context to be asked about.
pub(super) struct Card(sys::CUdevice);

impl Card {
    pub fn name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: it writes no more than the length given.
        unsafe { call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, self.0)) }?;
        Ok(text(&name))
    }

    pub fn attribute(&self, attribute: DeviceAttribute) -> Result<usize> {
        // SAFETY: it writes only its result.
        unsafe { get!(cuDeviceGetAttribute(attribute, self.0)) }.map(|value| value as usize)
    }

    pub fn memory_bytes(&self) -> Result<usize> {
        // SAFETY: it writes only its result.
        unsafe { get!(cuDeviceTotalMem_v2(self.0)) }
    }

    /// The context that other libraries share. It is never released, so its handles stay valid.
    pub fn primary_context(&self) -> Result<Context> {
        // SAFETY: it writes only its result.
        unsafe { get!(cuDevicePrimaryCtxRetain(self.0)) }
            .map(|context| Context(Handle(context), Default::default()))
    }
}

pub(super) struct Context(Handle<sys::CUctx_st>, idle::Streams);

impl Context {
    #[inline]
    fn bind(&self) -> Result<()> {
        // SAFETY: the context is retained for good.
        unsafe {
            if get!(cuCtxGetCurrent())? == self.0.0 {
                Ok(())
            } else {
                call!(cuCtxSetCurrent(self.0.0))
            }
        }
    }

    pub fn synchronize(&self) -> Result<()> {
        self.bind()?;
        // SAFETY: it only waits.
        unsafe { call!(cuCtxSynchronize()) }
    }

    pub fn free_bytes(&self) -> Result<usize> {
        self.bind()?;
        // SAFETY: it writes only its results.
        unsafe { get!(cuMemGetInfo_v2(&mut 0)) }
    }

    pub fn allocate(&self, bytes: usize) -> Result<u64> {
        self.bind()?;
        // SAFETY: it writes only its result.
        unsafe { get!(cuMemAlloc_v2(bytes)) }
    }

    pub fn allocate_managed(&self, bytes: usize) -> Result<u64> {
        self.bind()?;
        // SAFETY: it writes only its result.
        unsafe { get!(cuMemAllocManaged(bytes, MANAGED_FOR_ANY_STREAM)) }
    }

    /// With unified addressing, the address is the same on the host and on the device.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        self.bind()?;
        // SAFETY: it writes only its result.
        let first = unsafe { get!(cuMemHostAlloc(bytes, HOST_PORTABLE_AND_MAPPED)) }?;
        Ok(first.expose_provenance() as u64)
    }

    /// Whether the driver knows this host address, and so can copy from it directly.
    pub fn is_registered(&self, address: u64) -> Result<bool> {
        let mut attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
        let mut kind = 0u32;
        let mut place = (&raw mut kind).cast();
        self.bind()?;
        // SAFETY: the attribute's type is `u32`. It stays zero for memory that isn't the driver's.
        unsafe { call!(cuPointerGetAttributes(1, &mut attribute, &mut place, address)) }?;
        Ok(kind != 0)
    }

    /// # Safety
    /// The memory must be from `allocate` or `allocate_managed`, idle, and never used again.
    pub unsafe fn free(&self, address: u64) -> Result<()> {
        self.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFree_v2(address)) }
    }

    /// # Safety
    /// The memory must be from `allocate_pinned`, idle, and never used again.
    pub unsafe fn free_pinned(&self, address: u64) -> Result<()> {
        self.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFreeHost(pointer(address))) }
    }

    pub fn stream(&'static self) -> Result<Stream> {
        let event = self.event(false)?;
        self.bind()?;
        // SAFETY: it writes only its result.
        let handle = Handle(unsafe { get!(cuStreamCreate(STREAM_NON_BLOCKING)) }?);
        Ok(Stream { context: self, handle, event, owner: None }.listed())
    }

    /// Assembles PTX. Its functions stay valid unless the module is unloaded.
    pub fn load(
        &'static self,
        kernel: &str,
        ptx: &str,
        max_registers: Option<usize>,
    ) -> Result<Module> {
        let refused = |log| Error::Ptx { kernel: kernel.into(), log };
        let ptx = CString::new(ptx).map_err(|error| refused(error.to_string()))?;
        let mut log = vec![0u8; LOG_BYTES];
        let mut options = [
            JitOption::CU_JIT_ERROR_LOG_BUFFER,
            JitOption::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            JitOption::CU_JIT_GENERATE_LINE_INFO,
            JitOption::CU_JIT_MAX_REGISTERS,
        ];
        let mut values: [*mut c_void; 4] = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(log.len()),
            ptr::without_provenance_mut(1),
            ptr::without_provenance_mut(max_registers.unwrap_or(0)),
        ];
        let count = if max_registers.is_some() { 4 } else { 3 };
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        self.bind()?;
        // SAFETY: the text ends in a zero, and each option has a value of its type.
        match relaxed(|| unsafe {
            get!(cuModuleLoadDataEx(ptx.as_ptr().cast(), count, options, values))
        }) {
            Ok(module) => Ok(Module { context: self, handle: Handle(module) }),
            Err(error) => Err(refused(format!("{error}\n{}", text(&log)).trim_end().to_owned())),
        }
    }
}

pub(super) struct Module {
    context: &'static Context,
    handle: Handle<sys::CUmod_st>,
}

impl Module {
    pub fn function(&self, entry: &str) -> Result<Function> {
        let Module { context, handle } = self;
        let entry = format!("{entry}\0");
        context.bind()?;
        // SAFETY: the name ends in a zero.
        let function = unsafe { get!(cuModuleGetFunction(handle.0, entry.as_ptr().cast())) }?;
        Ok(Function { context, handle: Handle(function) })
    }
}

pub(super) struct Function {
    context: &'static Context,
    handle: Handle<sys::CUfunc_st>,
}

impl Function {
    /// The largest block that its registers allow.
    pub fn max_threads(&self) -> Result<usize> {
        self.attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    }

    pub fn static_shared_bytes(&self) -> Result<usize> {
        self.attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
    }

    pub fn registers(&self) -> Result<usize> {
        self.attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_NUM_REGS)
    }

    pub fn local_bytes(&self) -> Result<usize> {
        self.attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
    }

    pub fn blocks_per_multiprocessor(&self, geometry: &Geometry) -> Result<usize> {
        let (threads, shared) = (geometry.threads() as i32, geometry.shared_bytes as usize);
        self.context.bind()?;
        // SAFETY: it writes only its result.
        unsafe { get!(cuOccupancyMaxActiveBlocksPerMultiprocessor(self.handle.0, threads, shared)) }
            .map(|blocks| blocks as usize)
    }

    fn attribute(&self, attribute: FunctionAttribute) -> Result<usize> {
        self.context.bind()?;
        // SAFETY: it writes only its result.
        unsafe { get!(cuFuncGetAttribute(attribute, self.handle.0)) }.map(|value| value as usize)
    }

    pub fn allow_dynamic_shared_bytes(&self, bytes: usize) -> Result<()> {
        let attribute = FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        self.context.bind()?;
        // SAFETY: it only raises a limit.
        unsafe { call!(cuFuncSetAttribute(self.handle.0, attribute, bytes as i32)) }
    }
}

/// A non-blocking stream. Its unsafe methods need the memory that they name to stay valid, and free
/// of conflicting accesses, until the work has finished.
pub(super) struct Stream {
    context: &'static Context,
    handle: Handle<sys::CUstream_st>,
    event: Event,
    /// Keeps another library's stream alive. The mutex only makes it `Sync`.
    owner: Option<Mutex<Box<dyn Send>>>,
}

impl Stream {
    #[inline]
    fn bind(&self) -> Result<sys::CUstream> {
        self.context.bind().map(|()| self.handle.0)
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: it only waits.
        relaxed(|| unsafe { call!(cuStreamSynchronize(self.bind()?)) })
    }

    pub fn is_idle(&self) -> bool {
        // SAFETY: it only asks.
        relaxed(|| unsafe { call!(cuStreamQuery(self.bind()?)) }).is_ok()
    }

    /// One event serves every call, since a wait is for the event as last recorded.
    pub fn follow(&self, other: &Stream) -> Result<()> {
        other.record(&self.event)?;
        self.wait(&self.event)
    }
}

impl Sink for Stream {
    fn is_alone(&self) -> bool {
        self.others_are_idle()
    }

    unsafe fn copy(&self, target: u64, source: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemcpyAsync(target, source, bytes, self.bind()?)) }
    }

    unsafe fn set(&self, target: u64, byte: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemsetD8Async(target, byte, bytes, self.bind()?)) }
    }

    #[inline]
    unsafe fn launch(
        &self,
        function: &Function,
        geometry: &Geometry,
        cooperative: bool,
        parameters: &[*const c_void],
    ) -> Result<()> {
        let Geometry { grid: [gx, gy, gz], block: [x, y, z], shared_bytes: shared, .. } = *geometry;
        let (f, stream) = (function.handle.0, self.bind()?);
        let list = parameters.as_ptr().cast_mut().cast();
        // SAFETY: the caller's promise.
        unsafe {
            if cooperative {
                call!(cuLaunchCooperativeKernel(f, gx, gy, gz, x, y, z, shared, stream, list))
            } else {
                call!(cuLaunchKernel(f, gx, gy, gz, x, y, z, shared, stream, list, null_mut()))
            }
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.unlist();
        if self.owner.is_some() {
            return;
        }
        // SAFETY: it isn't used again, and the driver lets its pending work finish.
        let _ = self.bind().and_then(|stream| unsafe { call!(cuStreamDestroy_v2(stream)) });
    }
}
