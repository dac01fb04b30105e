//! Chooses among a kernel's configurations: by their heuristics, then by timing.

use std::collections::BTreeMap;
use std::sync::Mutex;

use smallvec::SmallVec;

use super::geometry::Request;
use super::{Arg, Launch, arg, trial};
use crate::abi::Configuration;
use crate::base::require;
use crate::drivers::Kernel;
use crate::memory::fill_on;
use crate::scheduling::capture;
use crate::{Device, Error, Result, lock};

/// With more choices than this, a new key takes the first configuration that fits.
const MOST_CHOICES: usize = 4096;

/// The configurations of one instance of a kernel, and the choices among them.
///
/// A kernel with `tune(…)` or `@triton.autotune` has several. The first launch for a device and a key
/// times them on copies of its `&mut` arguments, and so waits for the device.
///
/// ```
/// use chalco::prelude::*;
///
/// #[gpu_kernel(BLOCK = [256, 1024], tune(BLOCK), grid = "triton.cdiv(len(x), BLOCK)")]
/// fn double<const BLOCK: usize>(x: &mut [f32], n: i32) {
///     py! {
///         at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
///         tl.store(x + at, 2 * tl.load(x + at, mask=at < n), mask=at < n)
///     }
/// }
///
/// let device = Device::best()?;
/// let mut x = device.upload(&[1.0; 3000])?;
/// double(&device, &mut x, 3000)?;
/// assert_eq!(x.to_vec()?, [2.0; 3000]);
/// println!("{}", double::tuner().choices()[0].configuration);
/// double::tuner().pin("BLOCK=1024")?;
/// # Ok::<(), chalco::Error>(())
/// ```
pub struct Tuner {
    all: &'static [Candidate],
    state: Mutex<State>,
}

pub(super) type Candidate = (&'static Kernel, &'static Configuration);

/// The configuration that tuning chose for some launches.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuned {
    /// Where they run.
    pub device: Device,
    /// The integers of `@triton.autotune`'s `key`, or else each array's size, rounded up to a power of two.
    pub key: Vec<i64>,
    /// One of [`Tuner::configurations`].
    pub configuration: &'static str,
}

struct State {
    pinned: Option<String>,
    devices: Vec<Device>,
    /// By the device's place among those, the key, and the configurations that were to choose from.
    chosen: BTreeMap<(usize, Numbers<u64>, Numbers<usize>), usize>,
}

type Numbers<T> = SmallVec<[T; 8]>;

fn has_all(configuration: &str, constants: &str) -> bool {
    constants.split_whitespace().all(|wanted| configuration.split(' ').any(|own| own == wanted))
}

impl Tuner {
    #[doc(hidden)]
    pub const fn new(all: &'static [Candidate]) -> Tuner {
        Tuner {
            all,
            state: Mutex::new(State { pinned: None, devices: Vec::new(), chosen: BTreeMap::new() }),
        }
    }

    /// Each one's constants, such as `BLOCK=256 num_warps=4`.
    pub fn configurations(&self) -> Vec<&'static str> {
        self.all.iter().map(|(_, configuration)| configuration.name).collect()
    }

    /// What has been chosen so far.
    pub fn choices(&self) -> Vec<Tuned> {
        let state = lock(&self.state);
        let choice = |((device, key, _), &at): (&(usize, Numbers<u64>, _), &usize)| Tuned {
            device: state.devices[*device].clone(),
            key: key.iter().map(|word| word.cast_signed()).collect(),
            configuration: self.all[at].1.name,
        };
        state.chosen.iter().map(choice).collect()
    }

    /// From now on, uses only the configurations with these constants, such as `BLOCK=256`. If that
    /// leaves one, nothing is timed. An empty text allows them all again.
    pub fn pin(&self, constants: &str) -> Result<()> {
        let names = self.configurations();
        require!(
            names.iter().any(|name| has_all(name, constants)),
            "no configuration of kernel '{}' has `{constants}`: they are `{}`",
            self.all[0].0.code.name,
            names.join("`, `")
        );
        lock(&self.state).pinned = Some(constants.into());
        Ok(())
    }

    fn refuse(&self, reason: String) -> Error {
        Error::LaunchShape { kernel: self.all[0].0.code.name.into(), reason }
    }

    /// The launch, with the shape that the configuration's `grid` gives it.
    pub(super) fn shaped<'a>(
        &self,
        launch: Launch<'a>,
        at: usize,
        has_grid: bool,
        words: &[u64],
    ) -> Result<Launch<'a>> {
        if !has_grid {
            return Ok(launch);
        }
        let (kernel, configuration) = self.all[at];
        let counts = (configuration.grid)(words)
            .ok_or_else(|| self.refuse("its `grid` divides by zero or overflows".into()))?;
        let [Ok(x), Ok(y), Ok(z)] = counts.map(usize::try_from) else {
            return Err(self.refuse(format!("its `grid` gives {counts:?}")));
        };
        let request = if kernel.code.is_tiled {
            Request::Programs([x, y, z])
        } else {
            Request::Threads { threads: [x, y, z], axes: 3 }
        };
        Ok(Launch { request, ..launch })
    }

    unsafe fn choose(
        &self,
        launch: Launch<'_>,
        has_grid: bool,
        words: &[u64],
        arrays: &[Arg<'_>],
    ) -> Result<usize> {
        let mut open: Numbers<usize> = (0..self.all.len())
            .filter(|&at| (self.all[at].1.applies)(words) == Some(true))
            .collect();
        if self.all.len() == 1 && open.len() == 1 {
            return Ok(0);
        }
        let mut state = lock(&self.state);
        open.retain(|at| {
            state.pinned.as_ref().is_none_or(|pinned| has_all(self.all[*at].1.name, pinned))
        });
        let (first, device) = match open[..] {
            [] => {
                let names = self.configurations().join("`, `");
                return Err(self.refuse(format!("its heuristics, pruning or pin allow none of its configurations for these arguments: `{names}`")));
            }
            [only] => return Ok(only),
            [first, ..] => (first, launch.device()),
        };
        let key = match self.all[first].1.key {
            Some(key) => key.iter().map(|&word| words[word]).collect(),
            None => arrays
                .iter()
                .map(|array| array.access.region.len().next_power_of_two() as u64)
                .collect(),
        };
        let place = state.devices.iter().position(|known| known == device).unwrap_or_else(|| {
            state.devices.push(device.clone());
            state.devices.len() - 1
        });
        let entry = (place, key, open);
        if let Some(&known) = state.chosen.get(&entry) {
            return Ok(known);
        }
        let may_time = !capture::is_active() && state.chosen.len() < MOST_CHOICES;
        drop(state);

        let fitting = entry.2.iter().filter_map(|&at| {
            let (launch, (kernel, configuration)) =
                (self.shaped(launch, at, has_grid, words).ok()?, self.all[at]);
            let mut words = words[..configuration.words].to_vec();
            let launch = Some(launch).filter(|launch| !launch.request.is_empty())?;
            let geometry = launch.complete(&kernel.code, &mut words).ok()?;
            Some((at, trial::Trial { candidate: self.all[at], words, geometry }))
        });
        let (places, trials): (Vec<_>, Vec<_>) = fitting.unzip();
        // With none, the launch itself says why the first doesn't fit.
        let Some(&usual) = places.first().filter(|_| may_time) else {
            return Ok(*places.first().unwrap_or(&first));
        };
        // SAFETY: the caller's promise, which holds for every configuration.
        let best =
            unsafe { trial::fastest(device, trials, arrays) }?.map_or(usual, |at| places[at]);
        Ok(*lock(&self.state).chosen.entry(entry).or_insert(best))
    }
}

impl std::fmt::Debug for Tuner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tuner")
            .field("configurations", &self.configurations())
            .field("choices", &self.choices())
            .finish()
    }
}

/// Like [`launch`](super::launch), for a kernel with configurations or a `grid`.
///
/// # Safety
/// As for that, with `words` as long as any configuration expects.
pub unsafe fn launch_configured(
    launch: Launch<'_>,
    tuner: &Tuner,
    has_grid: bool,
    words: &mut [u64],
    arrays: &[Arg<'_>],
) -> Result<()> {
    arg::check(arrays, tuner.all[0].0.code.name, launch.device())?;
    if launch.tape().is_some() {
        super::derivatives_of(tuner.all[0].0)?;
    }
    if !has_grid && launch.request.is_empty() {
        return Ok(());
    }
    arrays.iter().for_each(|array| array.write_words(words));
    // SAFETY: the caller's promise.
    let at = unsafe { tuner.choose(launch, has_grid, words, arrays) }?;
    let (launch, (kernel, configuration)) =
        (tuner.shaped(launch, at, has_grid, words)?, tuner.all[at]);
    let words = &mut words[..configuration.words];
    for array in arrays.iter().filter(|array| configuration.zeroed.contains(&array.word)) {
        // Nothing may be lost to a launch that is then refused.
        if !launch.request.is_empty() {
            launch.complete(&kernel.code, words)?;
        }
        // The compiler has seen to it that the array is `&mut`.
        let (to, zero) = (array.access, vec![0; array.access.region.element_bytes]);
        if !to.region.is_empty() {
            launch.with_queue(|queue| fill_on(queue, to, &zero))?;
        }
    }
    // SAFETY: the caller's promise.
    unsafe { super::launch(launch, kernel, words, arrays) }
}
