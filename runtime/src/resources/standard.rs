//! The resources that most programs use.

use std::fmt;
use std::sync::Mutex;

use crate::{
    Blas, Device, Error, GpuResources, Overflow, Result, StagingBuffer, Stream, TempMemory, lock,
};

/// The settings of a [`StandardGpuResources`], for each of its devices. None is adjusted or clamped.
///
/// ```
/// use chalco::{ResourceOptions, StandardGpuResources};
///
/// let mut options = ResourceOptions::default();
/// options.temp_limit = 256 << 20;
/// let resources = StandardGpuResources::with_options(options);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ResourceOptions {
    /// The bytes to which temporary memory may grow. The default is 1 GiB.
    pub temp_limit: usize,
    /// What happens to a request past that limit.
    pub temp_overflow: Overflow,
    /// The size of the pinned buffer. The default is 16 MiB.
    pub pinned_bytes: usize,
    /// The number of alternate streams. The default is 2.
    pub alternate_streams: usize,
}

impl Default for ResourceOptions {
    fn default() -> Self {
        ResourceOptions {
            temp_limit: TempMemory::DEFAULT_LIMIT,
            temp_overflow: Overflow::default(),
            pinned_bytes: StagingBuffer::DEFAULT_BYTES,
            alternate_streams: 2,
        }
    }
}

/// [`GpuResources`] that make each part at its first use, and that any number of threads may share.
///
/// What it has handed out stays valid after it is dropped.
#[derive(Default)]
pub struct StandardGpuResources {
    options: ResourceOptions,
    devices: Mutex<Vec<Parts>>,
}

/// What has been made for one device.
#[derive(Clone)]
struct Parts {
    device: Device,
    default_stream: Option<Stream>,
    alternate_streams: Option<Vec<Stream>>,
    copy_stream: Option<Stream>,
    temp_memory: Option<TempMemory>,
    pinned_buffer: Option<StagingBuffer>,
    blas: Option<Blas>,
}

fn get_or_make<T: Clone>(place: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    match place {
        Some(part) => Ok(part.clone()),
        None => Ok(place.insert(make()?).clone()),
    }
}

impl Parts {
    fn new(device: &Device) -> Parts {
        Parts {
            device: device.clone(),
            default_stream: None,
            alternate_streams: None,
            copy_stream: None,
            temp_memory: None,
            pinned_buffer: None,
            blas: None,
        }
    }

    fn default_stream(&mut self) -> Result<Stream> {
        get_or_make(&mut self.default_stream, || self.device.stream())
    }

    fn alternate_streams(&mut self, options: &ResourceOptions) -> Result<Vec<Stream>> {
        let make = || (0..options.alternate_streams).map(|_| self.device.stream()).collect();
        get_or_make(&mut self.alternate_streams, make)
    }

    fn copy_stream(&mut self) -> Result<Stream> {
        get_or_make(&mut self.copy_stream, || self.device.stream())
    }

    fn temp_memory(&mut self, options: &ResourceOptions) -> Result<TempMemory> {
        get_or_make(&mut self.temp_memory, || {
            let temp = TempMemory::new(&self.device);
            temp.set_limit(options.temp_limit);
            temp.set_overflow(options.temp_overflow);
            Ok(temp)
        })
    }

    fn pinned_buffer(&mut self, options: &ResourceOptions) -> Result<StagingBuffer> {
        get_or_make(&mut self.pinned_buffer, || {
            StagingBuffer::new(&self.device, options.pinned_bytes)
        })
    }

    fn blas(&mut self) -> Result<Blas> {
        get_or_make(&mut self.blas, || Blas::new(&self.device))
    }

    fn completed(mut self, options: &ResourceOptions) -> Result<Parts> {
        self.default_stream()?;
        self.alternate_streams(options)?;
        self.copy_stream()?;
        self.temp_memory(options)?;
        self.pinned_buffer(options)?;
        match self.blas() {
            Ok(_) | Err(Error::Unsupported { .. }) => Ok(self),
            Err(error) => Err(error),
        }
    }
}

impl StandardGpuResources {
    /// Resources with the default options. Nothing is allocated yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Resources with these options. Nothing is allocated yet.
    pub fn with_options(options: ResourceOptions) -> Self {
        StandardGpuResources { options, devices: Mutex::default() }
    }

    fn with_parts<R>(&self, device: &Device, action: impl FnOnce(&mut Parts) -> R) -> R {
        let mut devices = lock(&self.devices);
        match devices.iter().position(|parts| parts.device == *device) {
            Some(index) => action(&mut devices[index]),
            None => action(devices.push_mut(Parts::new(device))),
        }
    }
}

impl GpuResources for StandardGpuResources {
    fn initialize_for_device(&self, device: &Device) -> Result<()> {
        self.with_parts(device, |parts| {
            *parts = parts.clone().completed(&self.options)?;
            Ok(())
        })
    }

    fn blas_handle(&self, device: &Device) -> Result<Blas> {
        self.with_parts(device, Parts::blas)
    }

    fn default_stream(&self, device: &Device) -> Result<Stream> {
        self.with_parts(device, Parts::default_stream)
    }

    fn set_default_stream(&self, device: &Device, stream: Stream) -> Result<()> {
        device.require_own(stream.device(), || "the stream".to_owned())?;
        // Dropping the old stream may wait for it, so that happens outside the lock.
        let _old = self.with_parts(device, |parts| parts.default_stream.replace(stream));
        Ok(())
    }

    fn alternate_streams(&self, device: &Device) -> Result<Vec<Stream>> {
        self.with_parts(device, |parts| parts.alternate_streams(&self.options))
    }

    fn async_copy_stream(&self, device: &Device) -> Result<Stream> {
        self.with_parts(device, Parts::copy_stream)
    }

    fn temp_memory(&self, device: &Device) -> Result<TempMemory> {
        self.with_parts(device, |parts| parts.temp_memory(&self.options))
    }

    fn pinned_buffer(&self, device: &Device) -> Result<StagingBuffer> {
        self.with_parts(device, |parts| parts.pinned_buffer(&self.options))
    }
}

impl fmt::Debug for StandardGpuResources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StandardGpuResources")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_initialisation_leaves_the_parts_as_they_were() {
        let options = ResourceOptions { pinned_bytes: usize::MAX, ..Default::default() };
        let (resources, device) = (StandardGpuResources::with_options(options), Device::cpu());
        resources.temp_memory(&device).unwrap().set_limit(7);
        assert!(matches!(
            resources.initialize_for_device(&device),
            Err(Error::SizeOverflow { .. })
        ));
        resources.with_parts(&device, |parts| {
            assert!(parts.default_stream.is_none() && parts.alternate_streams.is_none());
            assert!(parts.copy_stream.is_none() && parts.pinned_buffer.is_none());
        });
        assert_eq!(resources.temp_memory(&device).unwrap().usage().limit, 7);
    }
}
