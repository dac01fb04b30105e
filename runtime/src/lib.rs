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

mod abi;
mod backend;
mod cpu;
mod device;
mod element;
mod error;
mod fault;
mod launch;
mod memory;
pub mod random;
mod stream;
#[cfg(test)]
mod tests;

pub use half::{bf16, f16};
pub use num_complex::Complex;

pub use device::Device;
pub use element::Element;
pub use error::{Error, Result};
pub use fault::Fault;
pub use launch::{Dims, Launch};
pub use memory::{
    Allocate, Array, ArrayMut, Destination, DeviceBuffer, ForeignBuffer, ManagedBuffer, Memory,
    PinnedBuffer, Shape, Source, View, ViewMut,
};
pub use stream::Stream;

/// What most programs need.
pub mod prelude {
    pub use crate::{
        Allocate, Array, ArrayMut, Complex, Device, DeviceBuffer, Element, ForeignBuffer, Launch,
        ManagedBuffer, PinnedBuffer, Stream, View, ViewMut, bf16, f16,
    };
}

/// What generated code calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use bytemuck;

    pub use crate::abi::*;

    /// What a kernel runs on when its device is the CPU.
    pub mod cpu {
        pub use crate::cpu::*;
    }

    pub use crate::launch::{Arg, Kernel, launch, not_compiled, set_ptx_source};
}

/// Locks a mutex, even after a panic: none of ours guards a change that is made in steps.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/runtime.md")]
struct Manual;
