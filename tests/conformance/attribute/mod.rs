//! The features of the attributes. Strict lints are on, since generated code must pass them.

#![warn(clippy::pedantic, missing_debug_implementations)]

mod bodies;
mod design;
mod functions;
mod launches;
mod modules;
mod optional;
mod options;
mod parameters;
mod scheduling;
mod vectors;

use std::fmt::Debug;

use chalco::Result;
use chalco::prelude::*;

use crate::harness::devices;

/// What a kernel makes of `data`, with a thread for each element. All devices must agree.
#[track_caller]
fn run_on<T: Element + Debug>(
    data: &[T],
    kernel: impl Fn(Launch<'_>, &mut DeviceBuffer<T>) -> Result<()>,
) -> Result<Vec<T>> {
    let run = |device: &Device| {
        let mut buffer = device.upload(data)?;
        kernel(device.grid(1, data.len()), &mut buffer)?;
        buffer.to_vec()
    };
    let outcomes = devices().iter().map(run).reduce(|cpu, gpu| {
        let [first, second] =
            [&cpu, &gpu].map(|outcome| outcome.as_ref().map_err(ToString::to_string));
        assert_eq!(format!("{first:?}"), format!("{second:?}"), "the CPU and the GPU differ");
        gpu
    });
    outcomes.expect("there is a device")
}
