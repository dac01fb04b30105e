//! Loads each version of a kernel on each GPU, when it is first needed.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, OnceLock};

use super::driver::{Function, Module};
use super::specialise::Specialisations;
use super::{Gpu, report};
use crate::abi::{Code, Geometry, MAX_STATIC_SHARED_BYTES, Version};
use crate::drivers::Kernel;
use crate::{Error, Result, lock};

/// A block's warps are dealt to four schedulers, each with this many registers for each lane.
const REGISTERS_PER_LANE: usize = 512;
const THREADS_PER_ROUND: usize = 4 * 32;
const MAX_ROUNDS: usize = 8;

/// A version as the assembler likes it, then squeezed to fit a block of 1 to 8 rounds of warps.
type Builds = [OnceLock<Build>; 1 + MAX_ROUNDS];

/// What has been loaded of one kernel.
pub(crate) struct Loaded {
    cache: OnceLock<BuildCache>,
    loading: Mutex<()>,
}

struct BuildCache {
    id: u64,
    /// By GPU, then by version.
    builds: Box<[Builds]>,
}

pub(super) struct Build {
    pub function: Function,
    pub version: Version,
    pub specialisations: Box<Specialisations>,
    pub max_threads: usize,
    pub static_shared_bytes: usize,
    has_large_shared: AtomicBool,
}

impl Loaded {
    pub const fn new() -> Loaded {
        Loaded { cache: OnceLock::new(), loading: Mutex::new(()) }
    }
}

/// The build that can run this launch, and the kernel's id for fault reports.
#[inline]
pub(super) fn select(
    gpu: &'static Gpu,
    kernel: &'static Kernel,
    words: &[u64],
    geometry: &Geometry,
) -> Result<(&'static Build, u64)> {
    build(gpu, kernel, (kernel.code.select)(words, geometry).version, geometry)
}

/// The same, for a given version.
#[inline]
pub(super) fn build(
    gpu: &'static Gpu,
    kernel: &'static Kernel,
    version: usize,
    geometry: &Geometry,
) -> Result<(&'static Build, u64)> {
    let code = &kernel.code;
    let cache = kernel.loaded.cache.get_or_init(|| BuildCache {
        id: report::register(code),
        builds: (0..gpu.device_count * code.versions.len()).map(|_| Builds::default()).collect(),
    });
    let builds = &cache.builds[gpu.ordinal * code.versions.len()..][..code.versions.len()][version];
    let get = |rounds: usize| match builds[rounds].get() {
        Some(build) => Ok(build),
        None => load(gpu, kernel, version, rounds, &builds[rounds]),
    };

    let threads = geometry.threads();
    let mut build = get(0)?;
    if threads > build.max_threads {
        build = get(threads.div_ceil(THREADS_PER_ROUND))?;
    }
    if threads > build.max_threads {
        let limit = build.max_threads;
        let reason = format!("a block has {threads} threads, and its registers allow only {limit}");
        return Err(Error::LaunchShape { kernel: code.name.into(), reason });
    }
    build.allow_shared_bytes(geometry.shared_bytes as usize, gpu)?;
    Ok((build, cache.id))
}

#[cold]
fn load(
    gpu: &'static Gpu,
    kernel: &Kernel,
    version: usize,
    rounds: usize,
    place: &'static OnceLock<Build>,
) -> Result<&'static Build> {
    let _guard = lock(&kernel.loaded.loading);
    if let Some(build) = place.get() {
        return Ok(build);
    }
    let max_registers = (rounds > 0).then(|| registers_for(rounds * THREADS_PER_ROUND));
    let (ptx, version) = kernel.ptx(version, gpu.properties.compute_capability.unwrap_or_default());
    let module = gpu.context.load(kernel.code.name, &ptx, max_registers)?;
    let build = Build::new(&module, &kernel.code, version)?;
    Ok(place.get_or_init(|| build))
}

/// The most that each thread may have if so many are to share a multiprocessor. They come in eights.
pub(super) fn registers_for(threads: usize) -> usize {
    REGISTERS_PER_LANE / threads.div_ceil(THREADS_PER_ROUND) / 8 * 8
}

impl Build {
    pub fn new(module: &Module, code: &Code, version: Version) -> Result<Build> {
        let function = module.function(code.entry)?;
        if let Some(roles) = version.roles
            && function.registers()? < roles.first_registers() as usize
        {
            let reason = "the driver's assembler gave it fewer registers than it shares out".into();
            return Err(Error::LaunchShape { kernel: code.name.into(), reason });
        }
        Ok(Build {
            max_threads: function.max_threads()?,
            static_shared_bytes: function.static_shared_bytes()?,
            has_large_shared: AtomicBool::new(false),
            specialisations: Box::default(),
            function,
            version,
        })
    }

    pub fn blocks_per_multiprocessor(&self, geometry: &Geometry, gpu: &Gpu) -> Result<usize> {
        let own = self.function.blocks_per_multiprocessor(geometry)?;
        let older = gpu.stand_in.iter();
        let older =
            older.map(|it| it.blocks_per_multiprocessor(geometry, self.static_shared_bytes));
        Ok(older.fold(own, usize::min))
    }

    /// Asks for all there is, so that launches with different sizes can't undo each other's limit.
    #[inline]
    pub fn allow_shared_bytes(&self, dynamic: usize, gpu: &Gpu) -> Result<()> {
        let is_large = self.static_shared_bytes + dynamic > MAX_STATIC_SHARED_BYTES as usize;
        if is_large && !self.has_large_shared.load(Acquire) {
            let most = gpu.properties.max_shared_bytes.saturating_sub(self.static_shared_bytes);
            self.function.allow_dynamic_shared_bytes(most)?;
            self.has_large_shared.store(true, Release);
        }
        Ok(())
    }
}
