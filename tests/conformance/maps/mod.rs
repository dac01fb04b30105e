//! `#[gpu_map]`. Strict lints are on, since generated code must pass them.

#![warn(clippy::pedantic, missing_debug_implementations)]
#![allow(clippy::from_iter_instead_of_collect)]

mod elements;
mod forms;
mod functions;
mod layouts;

use chalco::prelude::*;

#[gpu_map]
fn relu(x: f32, bias: f32) -> f32 {
    py! { return max(x + bias, 0) }
}

/// Tells its arguments apart, while each is below 1,000.
#[gpu_map(reduce)]
fn join(high: i32, low: i32) -> i32 {
    py! {
        assert low >= 0, "negative"
        return 1000 * high + low
    }
}

#[track_caller]
fn refusal<T>(outcome: chalco::Result<T>) -> String {
    outcome.err().expect("the call should be refused").to_string()
}
