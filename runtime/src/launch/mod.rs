//! From a kernel's call to its device: the shape, the arguments and their checks.

mod arg;
#[cfg(feature = "__driver")]
pub(crate) mod external;
mod geometry;
mod host;
mod instance;
mod trial;
mod tuner;

use std::sync::Arc;

pub use arg::{AnyArray, AnyArrayMut, Arg, present};
pub use geometry::Dims;
use geometry::Request;
pub use host::Host;
pub use instance::{Instance, Is, Word, any_value, entry, field_is, is, values};
pub use tuner::{Tuned, Tuner, launch_configured};

use crate::abi::{self, Code, Derivatives, Geometry};
use crate::base::require;
use crate::drivers::{Kernel, Step};
use crate::memory::Recording;
use crate::memory::journal::Action;
use crate::profiler::Work;
use crate::scheduling::{self, Queue, Use, capture};
use crate::{Device, DeviceBuffer, Element, Error, Occupancy, Result, Stream};

/// Where a kernel runs and with how many threads: the first argument of every kernel.
///
/// Made by `threads`, `grid` or `programs` on a [`Device`] or a [`Stream`]. It is checked when it is used.
#[derive(Clone, Copy, Debug)]
#[must_use = "nothing runs until this is passed to a kernel"]
pub struct Launch<'a> {
    target: Target<'a>,
    request: Request,
    shared_bytes: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Target<'a> {
    /// The default stream of whichever thread calls the kernel.
    Default(&'a Device),
    Stream(&'a Stream),
    /// A tape that could not get a stream.
    Failed(&'a Device, &'a Error),
}

impl Device {
    /// A launch of this many threads, on the calling thread's default stream.
    ///
    /// The block size is chosen for you. A kernel that synchronises, or reads the size of its grid
    /// or block, gets whole blocks, and so must test its index. Any other runs just these threads.
    #[inline]
    pub fn threads(&self, threads: impl Dims) -> Launch<'_> {
        Launch::threads(Target::Default(self), threads)
    }

    /// A launch of exactly these blocks, on the calling thread's default stream.
    #[inline]
    pub fn grid(&self, blocks: impl Dims, block: impl Dims) -> Launch<'_> {
        Launch::grid(Target::Default(self), blocks, block)
    }

    /// A launch of this many programs of a tile kernel, on the calling thread's default stream.
    #[inline]
    pub fn programs(&self, programs: impl Dims) -> Launch<'_> {
        Launch::programs(Target::Default(self), programs)
    }
}

impl Stream {
    /// Like [`Device::threads`], on this stream.
    pub fn threads(&self, threads: impl Dims) -> Launch<'_> {
        Launch::threads(Target::Stream(self), threads)
    }

    /// Like [`Device::grid`], on this stream.
    pub fn grid(&self, blocks: impl Dims, block: impl Dims) -> Launch<'_> {
        Launch::grid(Target::Stream(self), blocks, block)
    }

    /// Like [`Device::programs`], on this stream.
    pub fn programs(&self, programs: impl Dims) -> Launch<'_> {
        Launch::programs(Target::Stream(self), programs)
    }
}

/// A [`Device`] or a [`Stream`]: the first argument of a kernel whose attribute has a `grid`.
#[diagnostic::on_unimplemented(
    note = "this kernel's attribute has a `grid`, so pass just `&device` or `&stream`"
)]
pub trait LaunchOn {
    #[doc(hidden)]
    fn without_shape(&self) -> Launch<'_>;
}

impl LaunchOn for Device {
    fn without_shape(&self) -> Launch<'_> {
        self.programs(0)
    }
}

impl LaunchOn for Stream {
    fn without_shape(&self) -> Launch<'_> {
        self.programs(0)
    }
}

impl<T: LaunchOn + ?Sized> LaunchOn for &T {
    fn without_shape(&self) -> Launch<'_> {
        T::without_shape(self)
    }
}

/// A launch that its kernel's `grid` will give a shape.
#[inline]
pub fn on(place: &(impl LaunchOn + ?Sized)) -> Launch<'_> {
    place.without_shape()
}

impl<'a> Launch<'a> {
    pub(crate) fn threads(target: Target<'a>, threads: impl Dims) -> Self {
        let request = Request::Threads { axes: threads.axes(), threads: threads.xyz() };
        Launch { target, request, shared_bytes: None }
    }

    pub(crate) fn grid(target: Target<'a>, blocks: impl Dims, block: impl Dims) -> Self {
        let request = Request::Grid { blocks: blocks.xyz(), block: block.xyz() };
        Launch { target, request, shared_bytes: None }
    }

    pub(crate) fn programs(target: Target<'a>, programs: impl Dims) -> Self {
        Launch { target, request: Request::Programs(programs.xyz()), shared_bytes: None }
    }

    /// A launch of these blocks in the same place.
    pub(crate) fn with_grid(self, blocks: [usize; 3], block: [usize; 3]) -> Self {
        Launch { request: Request::Grid { blocks, block }, ..self }
    }

    /// Gives each block this much dynamic shared memory. A kernel that has any needs this call.
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Launch { shared_bytes: Some(bytes), ..self }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &'a Device {
        match self.target {
            Target::Default(device) | Target::Failed(device, _) => device,
            Target::Stream(stream) => stream.device(),
        }
    }

    /// How many blocks of this launch's shape the device holds at once, running the kernel `K`.
    ///
    /// The arguments decide which version of a kernel runs, so this loads all and gives the least.
    ///
    /// ```
    /// use chalco::prelude::*;
    ///
    /// #[gpu_kernel]
    /// fn halve(x: &mut [f32]) {
    ///     py! {
    ///         for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
    ///             x[i] /= 2
    ///     }
    /// }
    ///
    /// let device = Device::best()?;
    /// let blocks = device.grid(1, 256).occupancy::<halve>()?.blocks;
    /// halve(device.grid(blocks, 256), &mut device.upload(&[1.0; 1000])?)?;
    /// # Ok::<(), chalco::Error>(())
    /// ```
    pub fn occupancy<K: Instance>(&self) -> Result<Occupancy> {
        let (kernel, device) = (K::kernel(), self.device());
        require!(!self.request.is_empty(), "a launch of no threads has no occupancy");
        let geometry = self.geometry(&kernel.code, None)?;
        let blocks = device.backend().blocks_per_multiprocessor(kernel, &geometry)?;
        Ok(Occupancy::new(device.properties(), blocks, geometry.threads()))
    }

    #[inline]
    fn geometry(&self, code: &Code, words: Option<&[u64]>) -> Result<Geometry> {
        let refuse = |reason| Error::LaunchShape { kernel: code.name.into(), reason };
        if code.is_tiled || matches!(self.request, Request::Programs(_)) {
            return self.of_programs(code, words).map_err(refuse);
        }
        self.request.check_axes(&code.axes).map_err(refuse)?;
        if code.has_dynamic_shared && self.shared_bytes.is_none() {
            let reason = "it has dynamic shared memory, so its launch needs `.shared_bytes(n)`";
            return Err(refuse(reason.into()));
        }
        self.request.check_bounds(code.max_threads as usize).map_err(refuse)?;
        self.fitted(code.name, code.max_threads as usize, code.static_shared_bytes as usize)
    }

    /// Without `words`, it has the shared memory of the fastest version that fits.
    fn of_programs(&self, code: &Code, words: Option<&[u64]>) -> Result<Geometry, String> {
        match self.request {
            _ if !code.is_tiled => {
                return Err("it is not a tile kernel, so launch it with `threads` or `grid`".into());
            }
            Request::Programs(_) if self.shared_bytes.is_none() => {}
            _ => return Err("it is a tile kernel, so launch it with just `programs`".into()),
        }
        let (device, most) = (self.device(), self.device().properties().max_shared_bytes);
        if !device.is_gpu() {
            return self.request.geometry((1, 0), 0, most);
        }
        let target = device.backend().target();
        let roomy = self.request.geometry((code.max_threads as usize, 0), most, most)?;
        let roomy = Geometry { target, ..roomy };
        let fits = |it: &abi::Version| {
            it.shared_bytes as usize <= most && it.modules.iter().any(|it| it.0 <= target)
        };
        let fitting = || code.versions.iter().position(fits).unwrap_or(code.versions.len() - 1);
        let version = words.map_or_else(fitting, |words| (code.select)(words, &roomy).version);
        match code.versions[version].shared_bytes {
            shared_bytes if shared_bytes as usize <= most => Ok(Geometry { shared_bytes, ..roomy }),
            needed => Err(format!(
                "out of resource: its tiles need {needed} bytes of shared memory, and this card has {most}; use smaller blocks"
            )),
        }
    }

    /// Fills in the words after the arguments'.
    #[inline]
    fn complete(&self, code: &Code, words: &mut [u64]) -> Result<Geometry> {
        let geometry = self.geometry(code, Some(words))?;
        self.request.write_surplus(&geometry, &mut words[code.surplus_words.clone()]);
        (code.derive)(words, &geometry);
        Ok(geometry)
    }

    #[inline]
    fn with_queue<R>(&self, mut work: impl FnMut(&Arc<Queue>) -> Result<R>) -> Result<R> {
        match self.target {
            Target::Stream(stream) => work(stream.queue()),
            Target::Default(device) => scheduling::with_default(device, work),
            Target::Failed(_, error) => Err(error.clone()),
        }
    }

    /// A buffer for it to write, allocated in its stream's order.
    pub(crate) fn allocate<T: Element, const N: usize>(
        &self,
        shape: [usize; N],
        zeroed: bool,
    ) -> Result<DeviceBuffer<T, N>> {
        let queue =
            if let Target::Stream(stream) = self.target { Some(stream.queue()) } else { None };
        DeviceBuffer::on(self.device(), queue, shape, zeroed)
    }

    /// Its stream, if that is a tape's.
    #[inline]
    fn tape(&self) -> Option<&'a Stream> {
        if let Target::Stream(stream) = self.target {
            stream.journal().map(|_| stream)
        } else {
            None
        }
    }

    #[inline]
    fn fitted(&self, kernel: &str, max_threads: usize, static_bytes: usize) -> Result<Geometry> {
        let max_shared_bytes = self.device().properties().max_shared_bytes;
        (self.request)
            .geometry((max_threads, static_bytes), self.shared_bytes.unwrap_or(0), max_shared_bytes)
            .map_err(|reason| Error::LaunchShape { kernel: kernel.into(), reason })
    }
}

/// The shape that `launch` has for a kernel of this name and largest block.
pub fn geometry(launch: Launch<'_>, kernel: &str, max_threads: u32) -> Result<Geometry> {
    launch.fitted(kernel, max_threads as usize, 0)
}

/// Checks a launch, fills in the header and the arrays' words, and starts the kernel.
///
/// # Safety
/// `words` must be as long as the kernel expects and hold its scalars, and `arrays` must be its
/// arrays with their true types. The kernel must stay within them, and write only the mutable ones.
pub unsafe fn launch(
    launch: Launch<'_>,
    kernel: &'static Kernel,
    words: &mut [u64],
    arrays: &[Arg<'_>],
) -> Result<()> {
    let (code, device) = (&kernel.code, launch.device());
    arg::check(arrays, code.name, device)?;
    if launch.request.is_empty() {
        return Ok(());
    }
    for array in arrays {
        array.write_words(words);
    }
    let geometry = launch.complete(code, words)?;
    if let Some(stream) = launch.tape() {
        // SAFETY: the caller's promise.
        return unsafe { launch_on_tape(stream, kernel, words, geometry, arrays) };
    } else if capture::is_active() {
        let step = Step::Launch { kernel, words: words.into(), geometry };
        // SAFETY: the kernel touches only `arrays`, which are this device's.
        return unsafe { Recording::add(device, step, arg::named(arrays, code.name)) };
    }

    let uses = arrays.iter().map(Arg::used);
    // SAFETY: the kernel touches only `arrays`, which are this device's.
    launch.with_queue(|queue| unsafe { start(queue, kernel, words, &geometry, uses.clone()) })
}

/// Starts a launch whose words are complete.
///
/// # Safety
/// The kernel must make only `uses`, of memory on the queue's device.
#[inline]
pub(crate) unsafe fn start<'a>(
    queue: &Arc<Queue>,
    kernel: &'static Kernel,
    words: &mut [u64],
    geometry: &Geometry,
    uses: impl Iterator<Item = &'a Use<'a>> + Clone,
) -> Result<()> {
    queue.launch(uses, |stream, number| {
        let ran = queue.timer().map(|_| stream.load(kernel, words, geometry)).transpose()?;
        // SAFETY: the uses are now on record, so later conflicting work and the frees will wait for it.
        let issue = || unsafe { stream.launch(kernel, words, geometry, number) };
        queue.observe(Work::Launch(&kernel.name, *geometry, ran.flatten()), issue)
    })
}

fn derivatives_of(kernel: &Kernel) -> Result<&'static Derivatives> {
    let name = kernel.code.name;
    let reason = || format!("kernel '{name}' is not `differentiable`, so it can't go on a tape");
    kernel.derivatives.map(|it| it.0).ok_or_else(|| Error::invalid(reason()))
}

/// # Safety
/// As for [`launch`], with complete words.
#[inline(never)]
unsafe fn launch_on_tape(
    stream: &Stream,
    kernel: &'static Kernel,
    words: &mut [u64],
    geometry: Geometry,
    arrays: &[Arg<'_>],
) -> Result<()> {
    let derived = derivatives_of(kernel)?.arrays;
    let names = Vec::from_iter(arrays.iter().map(|array| || array.describe(kernel.code.name)));
    let touches = Vec::from_iter(arrays.iter().zip(&names).filter_map(|(array, name)| {
        let place = derived.iter().position(|it| it.words.address == array.word)?;
        Some((array.access, Some(place), name as &dyn Fn() -> String))
    }));
    let action = Action::Launch { kernel, words: words.into(), geometry };
    // SAFETY: the caller's promise.
    let run =
        || unsafe { start(stream.queue(), kernel, words, &geometry, arrays.iter().map(Arg::used)) };
    stream.noting(|| action, &touches, run)
}
