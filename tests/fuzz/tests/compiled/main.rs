//! Some random tile kernels go through the macro and rustc, and run on each real device.
//!
//! `chalco-fuzz tiles write` makes the other two files of this folder.

use chalco::*;
use chalco_fuzz::tiles::{self, Case};

const LAUNCHES: u64 = 12;

/// A launch whose memory is on a device.
struct Placed<'a> {
    device: &'a Device,
    case: &'a Case,
    memory: *mut u8,
}

impl Placed<'_> {
    fn programs(&self) -> Launch<'_> {
        self.device.programs(self.case.grid)
    }

    fn array<T: Element, const N: usize>(&self, at: usize) -> Result<ForeignBuffer<T, N>> {
        let view = &self.case.views[at];
        let (first, shape) = (self.memory.wrapping_add(view.address), view.extents[..].try_into());
        let strides = std::array::from_fn(|axis| view.strides[axis] as isize);
        // SAFETY: the view is inside the memory, which outlives it and is read only after a wait.
        unsafe {
            ForeignBuffer::from_strided_parts(
                self.device,
                first.cast(),
                shape.unwrap(),
                strides,
                (),
            )
        }
    }
}

fn agrees(seed: u64, launch: fn(&Placed) -> Result<()>) -> Result<()> {
    let kernel = tiles::generate(seed);
    let devices = [
        Device::cpu(),
        Device::sanitizer(),
        #[cfg(feature = "gpu")]
        Device::cuda(0)?,
    ];
    let cases = Vec::from_iter((0..LAUNCHES).filter_map(|at| Case::random(&kernel, at, |_| 0)));
    assert!(!cases.is_empty(), "its loops are too long");
    for (device, is_sanitizer) in devices.iter().zip([false, true, false]) {
        // The sanitizer is slow, and faults at a race.
        let chosen = cases.iter().filter(|case| !is_sanitizer || !case.may_race());
        for case in chosen.take(if is_sanitizer { 1 } else { usize::MAX }) {
            let mut memory = device.upload(&case.memory)?;
            // SAFETY: the launch is waited for before `memory` is used again.
            launch(&Placed { device, case, memory: unsafe { memory.as_mut_ptr() }? })?;
            let fault = match device.synchronize() {
                Err(Error::Fault(fault)) => Some(fault),
                other => other.map(|()| None)?,
            };
            if let Err(problem) = case.check(fault.is_some(), &memory.to_vec()?) {
                panic!("on {device:?}, {problem}\n{case}\n{fault:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn the_files_are_what_the_generator_writes() {
    let are_current =
        tiles::sources(SEEDS) == [include_str!("kernels.py"), include_str!("kernels.rs")];
    assert!(are_current, "run `cargo run -p chalco-fuzz -- tiles write`");
}

include!("kernels.rs");
