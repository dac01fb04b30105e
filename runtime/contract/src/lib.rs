//! What chalco's compiler and runtime agree on. Both take it from here, and neither has a copy.
//!
//! | module | states |
//! |---|---|
//! | `kernel` | what the runtime is told of a kernel: its versions, their targets and shapes |
//! | `arguments` | how a launch passes its arguments |
//! | `derivatives` | how a kernel's adjoint and tangent take their arguments |
//! | `division` | how a launch lets its kernel divide by multiplying |
//! | `specialise` | how a launch's integers are written into a module |
//! | `views` | how a tile kernel finds which offsets reach an array's elements |
//! | `maps` | how a tile kernel addresses an argument through the tensor copy engine |
//! | `roles` | how a tile kernel's block is divided into a producer and its consumers |
//! | `limits` | what the compiler assumes of a launch, and the runtime ensures |
//! | `faults` | how a thread reports a fault |
//! | `scalar` | the scalar types, and the variants of operations |
//! | [`bytecode`] | the form of a kernel that the sanitizer interprets |
//!
//! This crate serves chalco's other crates, and its interface may change in any release.

#[macro_use]
mod codec;

mod arguments;
pub mod bytecode;
mod derivatives;
mod division;
mod faults;
mod kernel;
mod limits;
mod maps;
mod roles;
mod scalar;
mod specialise;
mod views;

pub use self::arguments::*;
pub use self::derivatives::*;
pub use self::division::*;
pub use self::faults::*;
pub use self::kernel::*;
pub use self::limits::*;
pub use self::maps::*;
pub use self::roles::*;
pub use self::scalar::*;
pub use self::specialise::*;
pub use self::views::*;
