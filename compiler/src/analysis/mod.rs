//! Facts about a body, worked out without changing it. Passes and printers ask for what they need.

pub(crate) mod effects;
pub(crate) mod influence;
pub(crate) mod liveness;
pub(crate) mod range;
pub(crate) mod schedule;
pub(crate) mod uniformity;
