//! Assembles a version again for a launch that keeps recurring, with its integers as constants.
//!
//! Another thread does that, and launches take the ordinary build meanwhile. To load the result makes
//! the driver wait for the GPU, so a launch does it that finds the GPU idle. Nothing is ever unloaded,
//! so a graph can hold a specialised build, and the limits below bound the memory.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Condvar, LazyLock, Mutex, Once, OnceLock};
use std::{env, thread};

use super::Gpu;
use super::driver::Cubin;
use super::loaded::Build;
use super::occupancy::{blocks_for_one_wave, is_no_worse, register_limit};
use super::report::RING_LEN;
use crate::abi::{Code, Geometry, Version, inputs, specialised};
use crate::base::{EXIT_PATIENCE, atexit};
use crate::lock;

/// A launch of fewer real threads gains too little to be worth an assembly.
const FEWEST_THREADS: u64 = 1 << 15;
const RECURRENCES: u32 = 16;
/// A stream that is never idle in so many launches is made to wait for its work anyway, or has little.
const PATIENCE: usize = RING_LEN;
const MOST_CANDIDATES: usize = 8;
const MOST_FOR_A_VERSION: usize = 8;
const MOST_IN_ALL: usize = 256;

/// Which launches are specialised.
#[derive(Clone, Copy, PartialEq)]
pub enum Specialising {
    /// None.
    Never,
    /// Large ones that recur.
    Recurring,
    /// Any, before it starts, while its version has room. This is for tests.
    AtOnce,
}

static MODE: LazyLock<AtomicUsize> = LazyLock::new(|| {
    let is = |name, value| env::var_os(name).is_some_and(|set| set == value);
    AtomicUsize::new(match (is("CHALCO_SPECIALISE", "0"), is("CHALCO_TEST_SPECIALISE", "1")) {
        (true, _) => Specialising::Never,
        (false, false) => Specialising::Recurring,
        (false, true) => Specialising::AtOnce,
    } as usize)
});

/// How many assemblies have been asked for, and how many of those have not ended.
static ASKED: AtomicUsize = AtomicUsize::new(0);
static PENDING: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Overrides the environment, for all threads.
pub fn set_specialising(mode: Specialising) {
    MODE.store(mode as usize, Relaxed);
}

/// Waits for the assemblies that have been asked for.
pub fn finish_specialising() {
    drop(PENDING.1.wait_while(lock(&PENDING.0), |pending| *pending > 0));
}

fn is_mode(mode: Specialising) -> bool {
    MODE.load(Relaxed) == mode as usize
}

/// Those of one build.
#[derive(Default)]
pub(super) struct Specialisations {
    /// They are taken in order.
    slots: [OnceLock<Slot>; MOST_FOR_A_VERSION],
    /// Hashes of recent launches' inputs, with their counts.
    candidates: Mutex<[(u64, u32); MOST_CANDIDATES]>,
}

#[derive(Default)]
struct Slot {
    values: Box<[u64]>,
    /// It stays empty if the assembly fails.
    cubin: OnceLock<Cubin>,
    /// How many launches have found the GPU too busy to load that.
    waits: AtomicUsize,
    /// `None` if it can't be loaded, or needs too many registers.
    build: OnceLock<Option<Build>>,
}

/// What a specialised build fixes of a launch with this real grid.
fn values(
    gpu: &Gpu,
    version: &Version,
    words: &[u64],
    real: &Geometry,
) -> impl Iterator<Item = u64> + Clone {
    let shape =
        [real.threads() as u64, real.shared_bytes.into(), blocks_for_one_wave(gpu, real) as u64];
    inputs(version.edits).map(move |input| input.value(words, real)).chain(shape)
}

/// Counts a launch, and gives the build to run: a specialisation of `plain`, or else that.
#[inline]
pub(super) fn best(
    gpu: &'static Gpu,
    code: &Code,
    plain: &'static Build,
    words: &[u64],
    real: &Geometry,
    is_alone: impl FnOnce() -> bool,
) -> &'static Build {
    let Build { version, specialisations, .. } = plain;
    if version.edits.is_empty() {
        return plain;
    }
    let is_large = real.blocks().saturating_mul(real.threads() as u64) >= FEWEST_THREADS;
    if (is_mode(Specialising::AtOnce) || is_large && is_mode(Specialising::Recurring))
        && specialisations.slot(values(gpu, version, words, real)).is_none()
        && let Some(slot) = specialisations.count(values(gpu, version, words, real))
    {
        slot.assemble(gpu, *version, register_limit(gpu, plain, real).unwrap_or(None));
    }
    ready(gpu, code, plain, words, real, is_alone).unwrap_or(plain)
}

/// The launch's specialisation, if that is loaded or can be now. `is_alone` says whether only the
/// launch's own stream has work to do.
pub(super) fn ready(
    gpu: &'static Gpu,
    code: &Code,
    plain: &'static Build,
    words: &[u64],
    real: &Geometry,
    is_alone: impl FnOnce() -> bool,
) -> Option<&'static Build> {
    let slot = plain.specialisations.slot(values(gpu, &plain.version, words, real));
    let slot = slot.filter(|_| !is_mode(Specialising::Never))?;
    if let Some(build) = slot.build.get() {
        return build.as_ref();
    }
    let (cubin, is_overdue) = (slot.cubin.get()?, slot.waits.fetch_add(1, Relaxed) >= PATIENCE);
    let load = || {
        let build = Build::new(&gpu.context.load_cubin(cubin).ok()?, code, plain.version).ok()?;
        build.allow_shared_bytes(real.shared_bytes as usize, gpu).ok()?;
        let is_wanted =
            is_mode(Specialising::AtOnce) || is_no_worse(gpu, &build, plain, real).ok()?;
        (is_wanted && build.max_threads >= real.threads()).then_some(build)
    };
    let may_load =
        is_mode(Specialising::AtOnce) || gpu.context.is_idle() || is_overdue && is_alone();
    may_load.then(|| slot.build.get_or_init(load).as_ref())?
}

impl Specialisations {
    fn slot(&self, values: impl Iterator<Item = u64> + Clone) -> Option<&Slot> {
        let mut taken = self.slots.iter().map_while(OnceLock::get);
        taken.find(|slot| slot.values.iter().copied().eq(values.clone()))
    }

    /// Gives the launch a slot, if it has now recurred enough. A launch that is no candidate takes
    /// one from every count, so those that stay are the frequent ones.
    fn count(&self, values: impl Iterator<Item = u64> + Clone) -> Option<&Slot> {
        let mut candidates = self.candidates.try_lock().ok()?;
        let free = self.slots.iter().find(|slot| slot.get().is_none())?;
        if !is_mode(Specialising::AtOnce) {
            let mix = |hash: u64, value: u64| {
                (hash.rotate_left(23) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15)
            };
            let hash = values.clone().fold(0, mix);
            let known = candidates.iter().position(|&(other, _)| other == hash);
            let Some(at) = known.or_else(|| candidates.iter().position(|&(_, count)| count == 0))
            else {
                candidates.iter_mut().for_each(|(_, count)| *count -= 1);
                return None;
            };
            candidates[at] = (hash, (candidates[at].1 + 1) % RECURRENCES);
            (candidates[at].1 == 0 && ASKED.fetch_add(1, Relaxed) < MOST_IN_ALL).then_some(())?;
        }
        Some(free.get_or_init(|| Slot { values: values.collect(), ..Slot::default() }))
    }
}

impl Slot {
    #[cold]
    fn assemble(&'static self, gpu: &'static Gpu, version: Version, max_registers: Option<usize>) {
        let assemble = move || {
            let ptx = specialised(version.modules[0].1, version.edits, &self.values);
            match gpu.context.assemble(&ptx, max_registers) {
                Ok(cubin) => _ = self.cubin.set(cubin),
                Err(error) => assert!(!is_mode(Specialising::AtOnce), "{error}"),
            }
        };
        if is_mode(Specialising::AtOnce) { assemble() } else { in_background(assemble) }
    }
}

/// One assembly runs at a time, and none while the driver shuts down.
fn in_background(assemble: impl FnOnce() + Send + 'static) {
    static RUNNING: Mutex<()> = Mutex::new(());
    static WATCHES_EXIT: Once = Once::new();
    extern "C" fn at_exit() {
        IS_EXITING.store(true, Relaxed);
        drop(PENDING.1.wait_timeout_while(lock(&PENDING.0), EXIT_PATIENCE, |pending| *pending > 0));
    }
    let end = || {
        *lock(&PENDING.0) -= 1;
        PENDING.1.notify_all();
    };
    let run = move || {
        let _alone = lock(&RUNNING);
        if !IS_EXITING.load(Relaxed) {
            assemble();
        }
        end();
    };
    WATCHES_EXIT.call_once(|| _ = atexit(at_exit));
    *lock(&PENDING.0) += 1;
    if thread::Builder::new().name("chalco assembler".to_owned()).spawn(run).is_err() {
        end();
    }
}
