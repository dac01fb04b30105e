//! Shows that neighbouring accesses have the same guard.
//!
//! Item `k` of a vector is guarded by `k < room`. If `room` is a multiple of the vector's width,
//! those tests agree.

use super::multiples::{Definitions, Needs};
use crate::ir::*;

/// The most tests that a guard is taken apart into.
const MOST_TESTS: usize = 16;

/// A guard as the tests that must all hold, in order. Each is a `Bool`, or a room with its `k`.
pub(super) struct Guard(Vec<(Value, Option<i128>)>);

impl Guard {
    pub fn of(guard: Value, definitions: &Definitions) -> Self {
        let (mut tests, mut pending) = (Vec::new(), vec![guard]);
        while let Some(test) = pending.pop() {
            match definitions.made_by(test) {
                Some((Op::And, parts)) if tests.len() + pending.len() < MOST_TESTS => {
                    pending.extend(parts)
                }
                Some((Op::Lt, &[k, room])) if k.as_int().is_some() => {
                    tests.push((room, k.as_int()))
                }
                _ => tests.push((test, None)),
            }
        }
        tests.sort();
        Self(tests)
    }

    /// What guards that may agree have in common.
    pub fn shape(&self) -> Vec<Value> {
        self.0.iter().map(|test| test.0).collect()
    }

    /// What makes it agree with `other`, which has the same shape, in a vector of `width`.
    pub fn agrees(&self, other: &Self, width: u32, definitions: &Definitions) -> Option<Needs> {
        let mut needs = Needs::new();
        for (&(room, k), &(_, other)) in self.0.iter().zip(&other.0).filter(|(a, b)| a != b) {
            (k?.div_euclid(width.into()) == other?.div_euclid(width.into())).then_some(())?;
            needs.extend(definitions.multiple_of(room, width)?);
        }
        Some(needs)
    }
}
