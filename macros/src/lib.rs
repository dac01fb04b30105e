//! The `#[gpu_kernel]` attribute. Use it through the `chalco` crate.
