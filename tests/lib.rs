//! chalco's tests that need the macro, the compiler and the runtime together.
//!
//! The library is empty: it is here so that the examples of the manual run as doctests.

#[cfg(doctest)]
#[doc = include_str!("../docs/math.md")]
mod math {}

#[cfg(doctest)]
#[doc = include_str!("../docs/language.md")]
mod language {}

#[cfg(doctest)]
#[doc = include_str!("../docs/sanitizer.md")]
mod sanitizer {}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../docs/macro.md")]
mod attribute {}

#[cfg(doctest)]
#[doc = include_str!("../docs/runtime.md")]
mod runtime {}

#[cfg(doctest)]
#[doc = include_str!("../docs/memory.md")]
mod memory {}

#[cfg(doctest)]
#[doc = include_str!("../docs/profiling.md")]
mod profiling {}

#[cfg(doctest)]
#[doc = include_str!("../docs/graphs.md")]
mod graphs {}

#[cfg(doctest)]
#[doc = include_str!("../docs/tutorial.md")]
mod tutorial {}

#[cfg(doctest)]
#[doc = include_str!("../docs/numba.md")]
mod numba {}

#[cfg(doctest)]
#[doc = include_str!("../docs/modules.md")]
mod modules {}

#[cfg(doctest)]
#[doc = include_str!("../docs/triton.md")]
mod triton {}

#[cfg(doctest)]
#[doc = include_str!("../docs/tiles.md")]
mod tiles {}

#[cfg(doctest)]
#[doc = include_str!("../docs/maps.md")]
mod maps {}

#[cfg(doctest)]
#[doc = include_str!("../docs/gradients.md")]
mod gradients {}

#[cfg(doctest)]
#[doc = include_str!("../docs/vectors.md")]
mod vectors {}
