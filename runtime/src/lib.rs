//! GPU kernels written in Python inside Rust.
//!
//! A [`Device`] is a GPU or the CPU. It makes buffers, whose shared methods are those of [`Array`]
//! and [`ArrayMut`], and the [`Launch`] that a kernel takes as its first argument.
//!
//! ```
//! use chalco::prelude::*;
//!
//! let device = Device::best()?;
//! let mut table = device.upload(&[1, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
//! table.row_mut(0)?.fill(0)?;
//! assert_eq!(table.transpose().to_vec()?, [0, 4, 0, 5, 0, 6]);
//! # Ok::<(), chalco::Error>(())
//! ```
//!
//! # Features
//!
//! With none, the CPU is the only device.
//!
//! | feature | adds |
//! |---|---|
//! | `gpu` | NVIDIA GPUs. It builds with no CUDA installed, and loads the driver at run time |
//! | `cust` | the same through cust, which needs a CUDA toolkit to build and a driver to start |
//! | `candle`, `nccl`, `ndarray`, `pyo3` | those libraries, in [`interop`] |
//! | `npy` | NumPy's `.npy` files. It needs a C compiler to build |
//! | `nvtx` | the annotations of [`profile`]. It needs libclang and a C compiler to build |

// The tape and the unit tests declare kernels.
extern crate self as chalco;

// The layers, from the bottom up. Each imports only from those before it, as tests/layers.rs checks.

// What compiled kernels and the runtime agree on.
mod abi;
// Errors, faults and messages.
mod base;
// Where annotations and timings go.
mod profiler;
// The CPU and CUDA, behind one set of traits.
mod drivers;
// The handle to a device.
mod device;
// Streams, the order of their work, and the faults that each wait returns.
mod scheduling;
// Buffers, views and copies.
mod memory;
// Launches, from a kernel's call to its stream.
mod launch;
// Functions of single values, applied to arrays.
mod map;
// Capture and replay.
mod graph;
// What libraries of kernels share.
mod resources;
// Gradients.
mod tape;

// The public modules, on which nothing else depends.
pub mod interop;
pub mod profile;
pub mod random;

#[cfg(test)]
mod tests;

/// The release of bytemuck whose traits make a type an [`Element`].
pub use bytemuck;
/// Puts each call of a function in a [range](profile), which has the function's name.
///
/// ```
/// use chalco::profile::{Color, Domain};
///
/// static SOLVER: Domain = Domain::new("solver");
///
/// #[chalco::annotate]
/// fn assemble() {}
///
/// #[chalco::annotate("sweep", domain = SOLVER, color = Color::ORANGE, payload = rows)]
/// fn relax(rows: usize) {}
/// ```
///
/// | option | value |
/// |---|---|
/// | `"…"` or `name = …` | a constant string |
/// | `domain = …` | a `static` [`Domain`](profile::Domain); the global one if left out |
/// | `category = …` | a `static` [`Category`](profile::Category) |
/// | `color = …` | a [`Color`](profile::Color) |
/// | `payload = …` | a number, which may be worked out from the arguments |
///
/// An `async fn` gets a [`StartedRange`](profile::StartedRange), from its first poll to its end.
pub use chalco_macros::annotate;
/// Compiles a Python function that kernels call, and that Rust can call on the host.
///
/// ```
/// use chalco::prelude::*;
///
/// #[gpu_fn]
/// fn smoothstep(x: f32) -> f32 {
///     py! { return x * x * (3 - 2 * x) }
/// }
///
/// assert_eq!(smoothstep(0.5)?, 0.5);
/// # Ok::<(), chalco::Error>(())
/// ```
///
/// The kernels, maps and functions of its [`gpu_module`] call it by name. Its arguments and its
/// result are converted to the declared types.
///
/// The Rust function returns a [`Result`], whose error is any exception that the code raises. It
/// takes Rust's own slices. The body, the parameters and the generics are those of [`gpu_kernel`],
/// and the options are `file`, `name`, `records`, `promotion`, `fastmath`, `fma`, `lazy_imports`
/// and `derivative`.
pub use chalco_macros::gpu_fn;
/// Compiles a Python kernel, at build time, into a Rust function that launches it.
///
/// ```
/// use chalco::prelude::*;
///
/// #[gpu_kernel]
/// fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
///     py! {
///         i = cuda.grid(1)
///         if i < len(x):
///             y[i] += a * x[i]
///     }
/// }
///
/// let device = Device::best()?;
/// let x = device.upload(&[1.0, 2.0, 3.0])?;
/// let mut y = device.upload(&[10.0; 3])?;
/// saxpy(device.threads(3), 2.0, &x, &mut y)?;
/// assert_eq!(y.to_vec()?, [12.0, 14.0, 16.0]);
/// # Ok::<(), chalco::Error>(())
/// ```
///
/// The function keeps its name, visibility and attributes. It takes a [`Launch`] first, and returns
/// [`Result<()>`](Result). Its name is also a type with the same generics, whose constants `PTX`
/// and `CUDA` are the printed code.
///
/// # Body
///
/// - `py! { … }`, if Rust can tokenise the code. It can't take `//` before a closing bracket,
///   single-quoted strings, backslash continuations, or comments with apostrophes, backticks or
///   unpaired brackets.
/// - One raw string, `r#"…"#`, which takes any Python.
/// - None, with `file = "…"`: the function of the same name in a Numba, Pyccel or Triton module.
///
/// A body that uses `tl`, or a function with `@triton.jit`, is a tile kernel. Launch it with
/// [`Device::programs`].
///
/// # Parameters
///
/// Types are known by their spelling. Aliases, structs and constants need a [`gpu_module`].
///
/// | declared | passed |
/// |---|---|
/// | a number, `bool`, [`f16`](struct@f16), [`bf16`], [`Complex`], a record | the value; `usize` is seen as int64 |
/// | `[T; N]`, `[[T; M]; N]`, a vector or matrix of glam or nalgebra | the value |
/// | `&[T]`, `&mut [T]` | a buffer or view with one axis and adjacent elements |
/// | `&Array<T, N>`, `&mut Array<T, N>` | any [`Array`] or [`ArrayMut`] with `N` axes |
/// | an `Option` of one of these | `None`, or `Some` of that; see [`AnyArray`] |
/// | a tuple of these | a tuple |
///
/// # Options
///
/// | option | meaning |
/// |---|---|
/// | `file = "src/k.py"` | the Python module, from the folder of Cargo.toml |
/// | `name = "k"` | the name in it, where that differs, or a call such as `"make(32)"` |
/// | `T = [f32, f64]`, `TILE = [16, 32]` | the instances of a generic parameter; see [`Instance`] |
/// | `consts(N = 128, physics.c = 3e8)` | values for Python names, in imported files too |
/// | `same(out = x)` | binds the Python parameter `out` to the `&mut` argument `x` too |
/// | `records(Point { x: f32, v: [f32; 3] })` | the fields of `#[repr(C)]` structs |
/// | `promotion = "weak"` or `"numba"` | whether Python's numbers leave an `f32` as it is, or widen it |
/// | `num_warps = 8`, `num_stages = 4` | a tile kernel's warps for each program, and iterations whose loads overlap |
/// | `BLOCK = [256, 1024], tune(BLOCK)` | values to time at the first launch; see [`Tuner`] |
/// | `grid = "triton.cdiv(n, BLOCK)"` | the programs or threads, so that the function takes a [`LaunchOn`] first |
/// | `launch_bounds = 256` or `(256, 2)` | a block's most threads, and the blocks that a multiprocessor should hold |
/// | `max_registers = 64` | a thread's most registers |
/// | `differentiable` | lets it be launched on a [`Tape`], for gradients |
/// | `fastmath` | allows approximate `f32` division, roots and elementary functions |
/// | `fma = false` | keeps multiplications and additions apart |
/// | `unchecked` | leaves out the bounds checks; needs `unsafe fn` |
///
/// `docs/macro.md` in the repository has the details.
pub use chalco_macros::gpu_kernel;
/// Compiles a Python function of single values into a Rust function of arrays.
///
/// ```
/// use chalco::prelude::*;
///
/// #[gpu_map]
/// fn relu(x: f32, bias: f32) -> f32 {
///     py! { return max(x + bias, 0) }
/// }
///
/// let device = Device::best()?;
/// let table = device.upload(&[1.0, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
/// let mut y = relu(&table, &device.upload(&[-2.0, 1.0])?)?;
/// relu::in_place(&mut y, -1.0)?;
/// assert_eq!(y.to_vec()?, [0.0, 2.0, 0.0, 4.0]);
/// # Ok::<(), chalco::Error>(())
/// ```
///
/// Each argument is an [`Operand`]: a value, or an array that broadcasts as in NumPy. The body, the
/// generics and most options are those of [`gpu_kernel`].
///
/// | form | on a stream | writes to |
/// |---|---|---|
/// | `relu(x, bias)`, `relu::call(x, bias)` | `relu::on(&stream, x, bias)` | a new buffer |
/// | `relu::into(&mut out, x, bias)` | `relu::into_on(&stream, &mut out, x, bias)` | `out` |
/// | `relu::in_place(&mut x, bias)` | `relu::in_place_on(&stream, &mut x, bias)` | `x`, if it has the result's type |
///
/// With the option `reduce`, `relu::OPERATOR` is an [`Operator`]. `docs/maps.md` in the repository
/// has the details.
pub use chalco_macros::gpu_map;
/// Lets the kernels in a module see its types, constants and [`gpu_fn`] helpers.
///
/// ```
/// #[chalco::gpu_module]
/// mod springs {
///     use chalco::prelude::*;
///
///     pub const REST: f32 = 1.0;
///
///     #[repr(C)]
///     #[derive(Clone, Copy)]
///     pub struct Spring { pub length: f32, pub is_cut: bool }
///
///     #[gpu_fn]
///     pub fn tension(spring: Spring) -> f32 {
///         py! { return 0 if spring.is_cut else spring.length - REST }
///     }
///
///     #[gpu_kernel]
///     pub fn relax(all: &mut [Spring]) {
///         py! { all[cuda.grid(1)].length -= tension(all[cuda.grid(1)]) / 2 }
///     }
/// }
///
/// use chalco::prelude::*;
///
/// let device = Device::best()?;
/// let mut all = device.upload(&[springs::Spring { length: 3.0, is_cut: false }])?;
/// springs::relax(device.threads(1), &mut all)?;
/// assert_eq!(all.get(0)?.length, 2.0);
/// # Ok::<(), chalco::Error>(())
/// ```
///
/// Its `#[repr(C)]` structs and fieldless enums that are `Copy` become [`Element`]s.
///
/// | option | meaning |
/// |---|---|
/// | `Real = [f32, f64]` | declares a trait. A kernel with `T: Real` is compiled for each type, and callers need no other bound |
/// | `records(other::Point { x: f32 })` | the fields of structs from elsewhere |
///
/// `docs/macro.md` in the repository has the details.
pub use chalco_macros::gpu_module;
pub use float8::{F8E4M3, F8E5M2};
pub use half::{bf16, f16};
pub use num_complex::Complex;

use base::lock;
pub use base::{Error, Fault, Finding, Place, Result};
pub use device::{Device, Memory, MemoryKind};
pub use drivers::{Occupancy, Properties};
pub use graph::{Arrays, Graph};
pub use launch::{AnyArray, AnyArrayMut, Dims, Instance, Launch, LaunchOn, Tuned, Tuner};
pub use map::{Operand, Operator};
pub use memory::{
    Allocate, Array, ArrayMut, Destination, DeviceBuffer, Element, ForeignBuffer, ManagedBuffer,
    Overflow, PinnedBuffer, Shape, Source, StagingBuffer, TempBuffer, TempMemory, TempUsage, View,
    ViewMut,
};
pub use resources::{Blas, GpuResources, Pager, ResourceOptions, StandardGpuResources};
pub use scheduling::{Event, Stream};
pub use tape::{Gradients, Tangents, Tape, check_gradients};

/// What most programs need.
pub mod prelude {
    #[cfg(feature = "ndarray")]
    pub use crate::interop::ToNdarray;
    pub use crate::{
        Allocate, Array, ArrayMut, Complex, Device, DeviceBuffer, Element, ForeignBuffer,
        GpuResources, Launch, ManagedBuffer, PinnedBuffer, StandardGpuResources, Stream,
        TempBuffer, View, ViewMut, bf16, f16, gpu_fn, gpu_kernel, gpu_map, gpu_module,
    };
}

/// What generated code calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use bytemuck;
    pub use chalco_macros::link_paths;

    pub use crate::abi::*;

    /// What a kernel runs on when its device is the CPU.
    pub mod cpu {
        pub use crate::drivers::cpu::*;
    }

    #[cfg(feature = "__driver")]
    pub use crate::drivers::cuda::{Specialising, finish_specialising, set_specialising};
    pub use crate::drivers::{Kernel, not_compiled, set_ptx_source};
    pub use crate::launch::{
        Arg, Host, Is, Tuner, Word, any_value, entry, field_is, geometry, is, launch,
        launch_configured, on, present, values,
    };
    pub use crate::map::{Broadcast, Input as MapInput, Map, Piece, input, operator};
    pub use crate::memory::{Bits, Field, Plain};
}

// This page needs the crate's optional dependencies. A link brings it into the package.
#[cfg(all(doctest, feature = "cust", feature = "nccl", feature = "ndarray"))]
#[cfg(all(feature = "candle", feature = "npy", feature = "pyo3"))]
#[doc = include_str!("../neighbours.md")]
struct NeighbourManual;
