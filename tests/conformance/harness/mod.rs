//! Runs a test on each device.

mod layout;
mod nvcc;
mod recording;
mod replay;

use chalco::Device;

pub use self::layout::{Layout, Placed};
pub(crate) use self::replay::cases;
pub use self::replay::replay;

/// Runs `test` on the CPU, then on the GPU if the build has that feature. A failed test's output
/// names the device last.
#[track_caller]
pub fn on_each_device(test: impl Fn(&Device) -> chalco::Result<()>) {
    for device in devices() {
        eprintln!("on {device}:");
        if let Err(error) = test(&device) {
            panic!("{error}");
        }
    }
}

/// Like [`on_each_device`], and under the sanitizer first.
#[track_caller]
pub fn also_sanitized(test: impl Fn(&Device) -> chalco::Result<()>) {
    test(&Device::sanitizer()).unwrap();
    on_each_device(test);
}

/// Runs `test` on each device with each layout.
#[track_caller]
pub fn in_each_layout(test: impl Fn(&Device, Layout) -> chalco::Result<()>) {
    in_layouts(&Layout::ALL, test);
}

#[track_caller]
fn in_layouts(layouts: &[Layout], test: impl Fn(&Device, Layout) -> chalco::Result<()>) {
    on_each_device(|device| {
        layouts.iter().try_for_each(|&layout| {
            eprintln!("  with {layout:?} arrays");
            test(device, layout)
        })
    });
}

/// The CPU and, if the build has that feature, the GPU, which must then be there.
pub fn devices() -> Vec<Device> {
    nvcc::substitute_if_asked();
    vec![
        Device::cpu(),
        #[cfg(feature = "gpu")]
        Device::cuda(0).expect("feature `gpu` is on, so these tests need a GPU"),
    ]
}

#[test]
fn every_device_of_the_build_is_tested() {
    assert_eq!(devices().len(), 1 + usize::from(cfg!(feature = "gpu")));
    on_each_device(Device::synchronize);
}
