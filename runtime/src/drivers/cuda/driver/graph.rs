//! Graphs, built a node at a time. Each node follows the one before it.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem;
use std::ptr::{null, null_mut};

use super::super::commands::Sink;
use super::{Context, Function, Handle, Stream, check, sys};
use crate::Result;
use crate::abi::Geometry;

/// The attribute of a kernel node.
const COOPERATIVE: u32 = 2;

pub(in super::super) struct GraphBuilder {
    context: &'static Context,
    graph: sys::CUgraph,
    last: Cell<Option<sys::CUgraphNode>>,
}

pub(in super::super) struct Executable {
    context: &'static Context,
    handle: Handle<sys::CUgraphExec_st>,
}

impl Context {
    pub fn graph(&'static self) -> Result<GraphBuilder> {
        self.bind()?;
        // SAFETY: it writes only its result.
        let graph = unsafe { get!(cuGraphCreate(0)) }?;
        Ok(GraphBuilder { context: self, graph, last: Cell::new(None) })
    }
}

/// Adds a node after the last, and gives it.
macro_rules! append {
    ($builder:ident, $($name:ident)+($($argument:expr),*)) => {{
        $builder.context.bind()?;
        let last = $builder.last.get();
        let before = last.as_ref().map_or(null(), |node| &raw const *node);
        let node = get!($($name)+($builder.graph, before, last.iter().len(), $($argument),*));
        node.inspect(|&node| $builder.last.set(Some(node)))
    }};
}

impl GraphBuilder {
    pub fn instantiate(self) -> Result<Executable> {
        self.context.bind()?;
        // SAFETY: it writes only its result.
        let handle = unsafe { get!(cuGraphInstantiateWithFlags(self.graph, 0)) }?;
        Ok(Executable { context: self.context, handle: Handle(handle) })
    }
}

impl Sink for GraphBuilder {
    unsafe fn copy(&self, target: u64, source: u64, bytes: usize) -> Result<()> {
        let copy = sys::CUDA_MEMCPY3D {
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcDevice: source,
            dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            dstDevice: target,
            WidthInBytes: bytes,
            Height: 1,
            Depth: 1,
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcHost: null(),
            srcArray: null_mut(),
            srcPitch: 0,
            srcHeight: 0,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstHost: null_mut(),
            dstArray: null_mut(),
            dstPitch: 0,
            dstHeight: 0,
            reserved0: null_mut(),
            reserved1: null_mut(),
        };
        // SAFETY: the caller's promise.
        unsafe { append!(self, cuGraphAddMemcpyNode(&copy, self.context.0.0)) }.map(drop)
    }

    unsafe fn set(&self, target: u64, byte: u8, bytes: usize) -> Result<()> {
        let set = sys::CUDA_MEMSET_NODE_PARAMS {
            dst: target,
            pitch: 0,
            value: byte.into(),
            elementSize: 1,
            width: bytes,
            height: 1,
        };
        // SAFETY: the caller's promise.
        unsafe { append!(self, cuGraphAddMemsetNode(&set, self.context.0.0)) }.map(drop)
    }

    unsafe fn launch(
        &self,
        function: &Function,
        geometry: &Geometry,
        cooperative: bool,
        parameters: &[*const c_void],
    ) -> Result<()> {
        // SAFETY: the caller's promise. Both structs hold only numbers and pointers, and the
        // fields that only one set of bindings has may be zero.
        unsafe {
            let mut launch: sys::CUDA_KERNEL_NODE_PARAMS = mem::zeroed();
            launch.func = function.handle.0;
            [launch.gridDimX, launch.gridDimY, launch.gridDimZ] = geometry.grid;
            [launch.blockDimX, launch.blockDimY, launch.blockDimZ] = geometry.block;
            launch.sharedMemBytes = geometry.shared_bytes;
            launch.kernelParams = parameters.as_ptr().cast_mut().cast();
            let node = append!(self, unbound cuGraphAddKernelNode(&launch))?;
            if cooperative {
                let mut value: sys::CUkernelNodeAttrValue = mem::zeroed();
                value.cooperative = 1;
                call!(unbound cuGraphKernelNodeSetAttribute(node, COOPERATIVE, &value))?;
            }
        }
        Ok(())
    }
}

impl Stream {
    /// One thread at a time may launch a graph.
    pub unsafe fn launch_graph(&self, graph: &Executable) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuGraphLaunch(graph.handle.0, self.bind()?)) }
    }
}

impl Drop for GraphBuilder {
    fn drop(&mut self) {
        // SAFETY: it isn't used again, and an executable doesn't need it.
        let _ = self.context.bind().and_then(|()| unsafe { call!(cuGraphDestroy(self.graph)) });
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        let Executable { context, handle } = self;
        // SAFETY: it isn't used again, and the driver lets a launch that is in flight finish.
        let _ = context.bind().and_then(|()| unsafe { call!(cuGraphExecDestroy(handle.0)) });
    }
}
