//! Each thread's current device.
//!
//! It is kept apart from the driver's current context, which any call or destructor may change.

use std::cell::RefCell;

use crate::{Device, Result};

thread_local! {
    static CURRENT: RefCell<Option<Device>> = const { RefCell::new(None) };
}

impl Device {
    /// The device that the calling thread last made current, or else [`Device::best`].
    ///
    /// Only the `_current_device` methods of [`GpuResources`](crate::GpuResources) depend on it.
    pub fn current() -> Result<Device> {
        Device::chosen().map_or_else(|| Device::best().inspect(Device::make_current), Ok)
    }

    /// The current device, if the calling thread has one yet.
    pub(crate) fn chosen() -> Option<Device> {
        CURRENT.try_with(|current| current.borrow().clone()).ok().flatten()
    }

    /// Makes this the calling thread's [current](Device::current) device.
    pub fn make_current(&self) {
        // A thread that is exiting has nowhere to keep it.
        let _ = CURRENT.try_with(|current| current.replace(Some(self.clone())));
    }
}
