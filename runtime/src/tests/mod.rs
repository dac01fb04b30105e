//! Tests that need to see inside: the calls that reach a device, and counts that no other test moves.

mod devices;
mod lazy;
mod loans;
mod order;
mod ownership;
mod taint;
mod tape;

use crate::Device;
use crate::drivers::{Host, calls};

/// The CPU and, with feature `gpu`, the GPU. Each has its default stream already.
fn devices() -> Vec<Device> {
    let devices = vec![
        Device::isolated(Host::Plain),
        #[cfg(feature = "gpu")]
        Device::isolated(gpu()),
    ];
    devices.iter().for_each(|device| device.synchronize().unwrap());
    devices
}

#[cfg(feature = "gpu")]
fn gpu() -> crate::drivers::cuda::Gpu {
    crate::drivers::cuda::Gpu::open(0).expect("feature `gpu` is on, so these tests need a GPU")
}
