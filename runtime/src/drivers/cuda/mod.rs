//! NVIDIA GPUs.

mod blas;
mod commands;
mod driver;
pub(crate) mod dynamic;
mod event;
mod external;
mod foreign;
mod graph;
mod loaded;
mod occupancy;
mod pool;
mod report;
mod specialise;
mod stand_in;
mod stream;
mod support;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Mutex;

use driver::{Card, DeviceAttribute, Driver};
pub(crate) use external::{ExternalKernel, Parameters};
pub(crate) use foreign::{follow_foreign, lead_foreign, require_shared, stream_handle};
pub(crate) use graph::GpuGraph;
pub(crate) use loaded::Loaded;
pub use specialise::{Specialising, finish_specialising, set_specialising};

use super::{Backend, Kernel, RawBlas, RawEvent, RawStream};
use crate::abi::Geometry;
use crate::{Error, Properties, Result, lock};

/// CUDA 11.2, the first with every function that we call.
const MIN_DRIVER_VERSION: (usize, usize) = (11, 2);
const MIN_COMPUTE_CAPABILITY: (usize, usize) = (7, 5);

pub(crate) struct Gpu {
    ordinal: usize,
    device_count: usize,
    properties: Properties,
    context: driver::Context,
    pool: Option<pool::Pool>,
    /// Whether the host may touch managed memory while unrelated kernels run.
    shares_managed_memory: bool,
    stand_in: Option<stand_in::StandIn>,
    reports: report::Recycler,
    support: support::Support,
}

static OPEN: Mutex<BTreeMap<usize, &'static Gpu>> = Mutex::new(BTreeMap::new());

/// The GPU with this number, opened on first use, or the reason that it can't be.
pub(crate) fn open_gpu(ordinal: usize) -> Result<&'static dyn Backend, String> {
    let mut open = lock(&OPEN);
    if let Some(&gpu) = open.get(&ordinal) {
        return Ok(gpu);
    }
    let gpu = Gpu::open(ordinal).map_err(|error| error.to_string())?;
    Ok(*open.entry(ordinal).or_insert(Box::leak(Box::new(gpu))))
}

pub(crate) fn gpu_count() -> usize {
    let driver = Driver::load().ok().flatten();
    driver.and_then(|driver| driver.device_count().ok()).unwrap_or(0)
}

fn unsupported<T>(reason: String) -> Result<T> {
    Err(Error::Unsupported { reason })
}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<Gpu> {
        let Some(driver) = Driver::load()? else {
            return unsupported("the NVIDIA driver's library (libcuda) was not found".to_owned());
        };
        let version = driver.version()?;
        if version < MIN_DRIVER_VERSION {
            let (major, minor) = version;
            return unsupported(format!("the driver has CUDA {major}.{minor}, and 11.2 is needed"));
        }
        let device_count = driver.device_count()?;
        if ordinal >= device_count {
            return unsupported(format!("the driver's count of GPUs is {device_count}"));
        }
        let card = driver.device(ordinal)?;
        let capability = require_capable(&card)?;

        let has = |attribute| card.attribute(attribute).map(|value| value != 0);
        let has_pools = has(DeviceAttribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)?;
        let [l2_cache_bytes, multiprocessors, max_threads, max_shared_bytes] = [
            DeviceAttribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
            DeviceAttribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
            DeviceAttribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
            DeviceAttribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        ]
        .map(|attribute| card.attribute(attribute));
        let gpu = Gpu {
            ordinal,
            device_count,
            properties: Properties {
                name: card.name()?,
                ordinal: Some(ordinal),
                compute_capability: Some(capability),
                driver_version: Some(version),
                memory_bytes: Some(card.memory_bytes()?),
                l2_cache_bytes: Some(l2_cache_bytes?),
                multiprocessors: multiprocessors?,
                max_threads_per_multiprocessor: max_threads?,
                max_shared_bytes: max_shared_bytes?,
            },
            context: card.primary_context()?,
            pool: has_pools.then(|| pool::Pool::new(&card)).transpose()?,
            shares_managed_memory: has(
                DeviceAttribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
            )?,
            stand_in: None,
            reports: report::Recycler::default(),
            support: support::Support::default(),
        };
        gpu.standing_in()
    }

    /// Lets this process's other GPUs reach our buffers, where the hardware can. Enabling peer access
    /// for a context leaves out the memory of pools.
    #[cfg(feature = "nccl")]
    pub fn grant_peer_access(&self) -> Result<()> {
        let (Some(pool), Some(driver)) = (&self.pool, Driver::load()?) else { return Ok(()) };
        let own = driver.device(self.ordinal)?;
        for &ordinal in lock(&OPEN).keys().filter(|&&ordinal| ordinal != self.ordinal) {
            let peer = driver.device(ordinal)?;
            if peer.can_access(&own)? {
                pool.driver.grant_access(&peer)?;
            }
        }
        Ok(())
    }

    /// What its pool has taken from the system.
    #[cfg(all(test, feature = "gpu"))]
    pub fn reserved_bytes(&self) -> Result<usize> {
        self.pool.as_ref().map_or(Ok(0), |pool| pool.driver.reserved_bytes())
    }

    #[cfg(all(test, feature = "gpu"))]
    pub fn without_pool(self) -> Gpu {
        Gpu { pool: None, ..self }
    }
}

/// Gives the compute capability of a GPU that can run our kernels.
fn require_capable(card: &Card) -> Result<(usize, usize)> {
    let major = card.attribute(DeviceAttribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = card.attribute(DeviceAttribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    if (major, minor) < MIN_COMPUTE_CAPABILITY {
        return unsupported(format!(
            "it has compute capability {major}.{minor}, and 7.5 is needed"
        ));
    }
    if card.attribute(DeviceAttribute::CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING)? == 0 {
        return unsupported("it doesn't share an address space with the host".to_owned());
    }
    Ok((major, minor))
}

impl Backend for Gpu {
    fn target(&self) -> crate::abi::Target {
        use crate::abi::Target;
        match Target::of(self.properties.compute_capability.unwrap_or_default()) {
            Target::Hopper if !driver::maps::has_maps() => Target::Ampere,
            target => target,
        }
    }

    fn is_gpu(&self) -> bool {
        true
    }

    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_bytes(&self) -> Result<Option<usize>> {
        self.context.free_bytes().map(Some)
    }

    fn blocks_per_multiprocessor(
        &'static self,
        kernel: &'static Kernel,
        geometry: &Geometry,
    ) -> Result<usize> {
        (0..kernel.code.versions.len()).try_fold(usize::MAX, |least, version| {
            let (build, _) = loaded::build(self, kernel, version, geometry)?;
            Ok(least.min(build.blocks_per_multiprocessor(geometry, self)?))
        })
    }

    fn is_resident(
        &'static self,
        kernel: &'static Kernel,
        words: &[u64],
        geometry: &Geometry,
    ) -> Result<bool> {
        let (build, _) = loaded::select(self, kernel, words, geometry)?;
        let each = build.blocks_per_multiprocessor(geometry, self)?;
        Ok(geometry.blocks() <= (each * self.properties.multiprocessors) as u64)
    }

    fn new_event(&'static self, timed: bool) -> Result<Box<dyn RawEvent>> {
        Ok(Box::new(self.context.event(timed)?))
    }

    fn new_stream(&'static self) -> Result<Box<dyn RawStream>> {
        Ok(Box::new(stream::GpuStream::new(self)?))
    }

    fn synchronize(&self) -> Result<()> {
        self.context.synchronize()
    }

    fn is_pageable(&self, address: u64) -> Result<bool> {
        self.context.is_registered(address).map(|is_registered| !is_registered)
    }

    fn new_blas(&'static self) -> Result<Box<dyn RawBlas>> {
        let (driver, _) = self.properties.driver_version.unwrap_or(MIN_DRIVER_VERSION);
        Ok(Box::new(self.context.blas(driver)?))
    }

    fn load_support(&'static self) -> Result<()> {
        self.support_kernels().map(drop)
    }

    fn trim(&self) -> Result<()> {
        // Frees may still be queued.
        self.context.synchronize()?;
        self.pool.iter().try_for_each(pool::Pool::trim)
    }

    fn cache_limit(&self) -> usize {
        self.pool.as_ref().map_or(0, pool::Pool::cache_limit)
    }

    fn set_cache_limit(&self, bytes: usize) -> Result<()> {
        self.pool.iter().try_for_each(|pool| pool.set_cache_limit(bytes))
    }

    fn has_managed_memory(&self) -> bool {
        self.shares_managed_memory
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cuda:{} ({})", self.ordinal, self.properties.name)
    }
}
