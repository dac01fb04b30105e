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
        match CURRENT.try_with(|current| current.borrow().clone()) {
            Ok(Some(device)) => Ok(device),
            _ => Device::best().inspect(Device::make_current),
        }
    }

    /// Makes this the calling thread's [current](Device::current) device.
    pub fn make_current(&self) {
        // A thread that is exiting has nowhere to keep it.
        let _ = CURRENT.try_with(|current| current.replace(Some(self.clone())));
    }
}
