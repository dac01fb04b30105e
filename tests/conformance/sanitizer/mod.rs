//! The sanitizer.

mod planted;
#[cfg(feature = "gpu")]
mod racecheck;
mod reports;
mod sound;

use chalco::{Error, Finding};

/// What the sanitizer has found, if a wait ended like this.
#[track_caller]
fn findings<T>(outcome: chalco::Result<T>) -> Vec<Finding> {
    match outcome {
        Ok(_) => Vec::new(),
        Err(Error::Fault(fault)) if !fault.findings().is_empty() => fault.findings().to_vec(),
        Err(other) => panic!("{other}"),
    }
}
