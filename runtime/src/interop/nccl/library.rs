//! Every call into NCCL. It is opened here, so that no build needs it or has its version chosen.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use crate::base::pointer;
use crate::drivers::cuda::dynamic::functions;
use crate::{Error, Result};

type Raw = *mut c_void;

#[repr(C)]
pub(super) struct Id([u8; 128]);

#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum DataType {
    Int8,
    Uint8,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Float16,
    Float32,
    Float64,
    Bfloat16,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Operator {
    Sum,
    Prod,
    Max,
    Min,
    Avg,
}

// The last to arrive, in 2.13, was `ncclGetLastError`.
functions! {
    ncclGetErrorString(u32) -> *const c_char;
    ncclGetLastError(Raw) -> *const c_char;
    ncclGetUniqueId(*mut Id) -> u32;
    ncclCommInitRank(*mut Raw, i32, Id, i32) -> u32;
    ncclCommDestroy(Raw) -> u32;
    ncclGroupStart() -> u32;
    ncclGroupEnd() -> u32;
    ncclAllReduce(Raw, Raw, usize, DataType, Operator, Raw, Raw) -> u32;
    ncclReduce(Raw, Raw, usize, DataType, Operator, i32, Raw, Raw) -> u32;
    ncclReduceScatter(Raw, Raw, usize, DataType, Operator, Raw, Raw) -> u32;
    ncclAllGather(Raw, Raw, usize, DataType, Raw, Raw) -> u32;
    ncclBroadcast(Raw, Raw, usize, DataType, i32, Raw, Raw) -> u32;
    ncclSend(Raw, usize, DataType, i32, Raw, Raw) -> u32;
    ncclRecv(Raw, usize, DataType, i32, Raw, Raw) -> u32;
}

macro_rules! call {
    ($name:ident($($argument:expr),*)) => {
        load().and_then(|nccl| check(nccl, stringify!($name), (nccl.$name)($($argument),*)))
    };
}

fn check(nccl: &Functions, call: &'static str, code: u32) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    // SAFETY: both give C strings, and the second ignores its argument.
    let texts = unsafe {
        [(nccl.ncclGetErrorString)(code), (nccl.ncclGetLastError)(null_mut())]
            .map(|text| CStr::from_ptr(text).to_string_lossy())
    };
    let message = texts.join(": ").trim_end_matches([':', ' ', '\n']).to_owned();
    Err(Error::Driver { call, code, message })
}

fn load() -> Result<&'static Functions> {
    static NCCL: LazyLock<Option<Functions>> =
        LazyLock::new(|| Functions::open("libnccl.so.2").ok());
    let missing = "NCCL's library was not found: libnccl.so.2, of version 2.13 or later, must be on \
                   the library path";
    NCCL.as_ref().ok_or_else(|| Error::unsupported(missing.to_owned()))
}

pub(super) fn unique_id() -> Result<[u8; 128]> {
    let mut id = Id([0; 128]);
    // SAFETY: it writes only its result.
    unsafe { call!(ncclGetUniqueId(&mut id)) }.map(|()| id.0)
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

pub(super) struct Comm(Raw);

// SAFETY: any thread may use a communicator, one at a time.
unsafe impl Send for Comm {}
// SAFETY: the methods that take `&self` are unsafe, and ask for that.
unsafe impl Sync for Comm {}

impl Comm {
    /// Joins on the GPU whose context is current.
    pub fn new(id: [u8; 128], rank: i32, ranks: i32) -> Result<Comm> {
        let mut comm = null_mut();
        // SAFETY: it writes only its result.
        unsafe { call!(ncclCommInitRank(&mut comm, ranks, Id(id), rank)) }.map(|()| Comm(comm))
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
            let started = calls.iter().try_for_each(|call| self.start(*call, stream));
            started.and(call!(ncclGroupEnd()))
        }
    }

    unsafe fn start(&self, call: Call, on: Raw) -> Result<()> {
        let (source, target) = (pointer::<c_void>(call.source), pointer(call.target));
        let (count, byte, comm) = (call.count, DataType::Uint8, self.0);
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
