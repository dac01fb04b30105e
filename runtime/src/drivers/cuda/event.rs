//! A GPU's events, as the rest of the runtime sees them.

use super::driver::Event;
use crate::Result;
use crate::drivers::{RawEvent, own_event};

impl RawEvent for Event {
    fn synchronize(&self) -> Result<()> {
        Event::synchronize(self)
    }

    fn has_passed(&self) -> Result<bool> {
        Event::has_passed(self)
    }

    fn seconds_since(&self, earlier: &dyn RawEvent) -> Result<f64> {
        Ok(f64::from(self.milliseconds_since(own_event(earlier))?) / 1e3)
    }
}
