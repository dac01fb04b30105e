//! What the tests of all routines share.

use chalco::{Device, GpuResources, Overflow, ResourceOptions, Result, StandardGpuResources};
use fastrand::Rng;

/// Runs `test` on the CPU, then on the GPU if the build has that feature. A failed test's output
/// names the device last.
#[track_caller]
pub fn on_each_device(test: impl Fn(&Device, &dyn GpuResources) -> Result<()>) {
    let devices = [
        Device::cpu(),
        #[cfg(feature = "gpu")]
        Device::cuda(0).expect("feature `gpu` is on, so these tests need a GPU"),
    ];
    for device in devices {
        eprintln!("on {device}:");
        let resources = StandardGpuResources::new();
        let outcome = test(&device, &resources);
        if let Err(error) = outcome.and_then(|()| resources.sync_default_stream(&device)) {
            panic!("{error}");
        }
    }
}

/// Resources that refuse to hold more than `limit` bytes of temporary memory.
pub fn limited(limit: usize, alternate_streams: usize) -> StandardGpuResources {
    let mut options = ResourceOptions::default();
    (options.temp_limit, options.temp_overflow) = (limit, Overflow::Refuse);
    options.alternate_streams = alternate_streams;
    StandardGpuResources::with_options(options)
}

/// The sizes at which work of `tile` elements a block goes wrong, then `count` random ones up to
/// `most`, with small ones as likely as large ones.
pub fn sizes(rng: &mut Rng, tile: usize, count: usize, most: usize) -> Vec<usize> {
    let random = (0..count).map(|_| (most as f64).powf(rng.f64()) as usize);
    [0, 1, 2, 31, 33, tile - 1, tile, tile + 1, most].into_iter().chain(random).collect()
}

/// Asserts that a call was refused with a message that contains `reason`.
#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, reason: &str) {
    let message = outcome.err().expect("the call should be refused").to_string();
    assert!(message.contains(reason), "{message}");
}
