//! The conformance suite of tile kernels, on the CPU and, with feature `gpu` or `cust`, on the GPU too.
//!
//! It takes the same variables as that of thread kernels.

mod faults;
#[path = "../conformance/harness/mod.rs"]
mod harness;
mod products;
mod races;
mod recorded;
mod tuning;
mod unrecorded;
mod views;

use chalco::{Error, Fault, Result};

#[track_caller]
fn fault_of(result: Result<()>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, but found {other:?}"),
    }
}
