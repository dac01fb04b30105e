//! Every call into NCCL, through cudarc's bindings.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use cudarc::nccl::sys;
pub(super) use cudarc::nccl::sys::{ncclDataType_t as DataType, ncclRedOp_t as Operator};

use crate::memory::pointer;
use crate::{Error, Result};

/// 2.13, the first with every function that we call.
const MIN_VERSION: i32 = 21_300;

macro_rules! call {
    ($name:ident($($argument:expr),*)) => {
        check(stringify!($name), sys::$name($($argument),*))
    };
}

fn check(call: &'static str, status: sys::ncclResult_t) -> Result<()> {
    if status == sys::ncclResult_t::ncclSuccess {
        return Ok(());
    }
    // SAFETY: both give C strings, and the second ignores its argument.
    let texts = unsafe {
        [sys::ncclGetErrorString(status), sys::ncclGetLastError(null_mut())]
            .map(|text| CStr::from_ptr(text).to_string_lossy())
    };
    let message = texts.join(": ").trim_end_matches([':', ' ', '\n']).to_owned();
    Err(Error::Driver { call, code: status as u32, message })
}

/// cudarc would panic on any call if the library, or the function, were missing.
fn load() -> Result<()> {
    static LOADED: LazyLock<Result<(), String>> = LazyLock::new(|| {
        let mut version = 0;
        // SAFETY: this loads NVIDIA's library, and the second call writes only its result.
        unsafe {
            if !sys::is_culib_present() {
                return Err("NCCL's library was not found. It must be on the library path as \
                            libnccl.so: if you have only libnccl.so.2, link that name to it"
                    .to_owned());
            }
            sys::ncclGetVersion(&mut version);
        }
        match version {
            MIN_VERSION.. => Ok(()),
            _ => Err(format!("NCCL's version code is {version}, and 2.13 is needed")),
        }
    });
    LOADED.clone().map_err(Error::unsupported)
}

pub(super) fn unique_id() -> Result<[u8; 128]> {
    load()?;
    let mut id = sys::ncclUniqueId { internal: [0; 128] };
    // SAFETY: it writes only its result.
    unsafe { call!(ncclGetUniqueId(&mut id)) }.map(|()| bytemuck::cast(id.internal))
}

/// One operation. Counts are in values of `kind`, and for each rank where the arrays differ.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    AllReduce { kind: DataType, operator: Operator },
    Reduce { kind: DataType, operator: Operator, root: i32 },
    ReduceScatter { kind: DataType, operator: Operator },
    AllGather,
    Broadcast { root: i32 },
    Send { to: i32 },
    Receive { from: i32 },
}

/// An operation with its addresses. Those that don't reduce count bytes.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub operation: Operation,
    pub source: u64,
    pub target: u64,
    pub count: usize,
}

pub(super) struct Comm(sys::ncclComm_t);

// SAFETY: any thread may use a communicator, one at a time.
unsafe impl Send for Comm {}
// SAFETY: the methods that take `&self` are unsafe, and ask for that.
unsafe impl Sync for Comm {}

impl Comm {
    /// Joins on the GPU whose context is current.
    pub fn new(id: [u8; 128], rank: i32, ranks: i32) -> Result<Comm> {
        load()?;
        let (mut comm, id) = (null_mut(), sys::ncclUniqueId { internal: bytemuck::cast(id) });
        // SAFETY: it writes only its result.
        unsafe { call!(ncclCommInitRank(&mut comm, ranks, id, rank)) }.map(|()| Comm(comm))
    }

    /// Starts the calls together, so that none waits for a later one.
    ///
    /// # Safety
    /// The memory must be valid and free of conflicting accesses until they finish, the other ranks
    /// must make matching calls, and no other thread may be using the communicator.
    pub unsafe fn run(&self, calls: &[Call], stream: *mut c_void) -> Result<()> {
        // SAFETY: the caller's promise. The group is ended whatever happens in it.
        unsafe {
            call!(ncclGroupStart())?;
            let started = calls.iter().try_for_each(|call| self.start(*call, stream.cast()));
            started.and(call!(ncclGroupEnd()))
        }
    }

    unsafe fn start(&self, call: Call, on: sys::cudaStream_t) -> Result<()> {
        let (source, target) = (pointer::<c_void>(call.source), pointer(call.target));
        let (count, byte, comm) = (call.count, DataType::ncclUint8, self.0);
        // SAFETY: the caller's promise.
        unsafe {
            match call.operation {
                Operation::AllReduce { kind, operator } => {
                    call!(ncclAllReduce(source, target, count, kind, operator, comm, on))
                }
                Operation::Reduce { kind, operator, root } => {
                    call!(ncclReduce(source, target, count, kind, operator, root, comm, on))
                }
                Operation::ReduceScatter { kind, operator } => {
                    call!(ncclReduceScatter(source, target, count, kind, operator, comm, on))
                }
                Operation::AllGather => call!(ncclAllGather(source, target, count, byte, comm, on)),
                Operation::Broadcast { root } => {
                    call!(ncclBroadcast(source, target, count, byte, root, comm, on))
                }
                Operation::Send { to } => call!(ncclSend(source, count, byte, to, comm, on)),
                Operation::Receive { from } => call!(ncclRecv(target, count, byte, from, comm, on)),
            }
        }
    }
}

impl Drop for Comm {
    fn drop(&mut self) {
        // SAFETY: it isn't used again, and NCCL first waits for its operations.
        let _ = unsafe { call!(ncclCommDestroy(self.0)) };
    }
}
