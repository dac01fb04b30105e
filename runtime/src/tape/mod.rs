//! Gradients: the tape, and what it gives.
//!
//! `memory/journal` notes the work. `sweep` then runs each entry's adjoint or tangent.

mod accumulate;
mod check;
mod derived;
mod replay;
mod results;
mod sweep;

use std::fmt;
use std::sync::{Arc, MutexGuard};

pub use self::check::check_gradients;
pub use self::results::{Gradients, Tangents};
use self::sweep::{Direction, Sweep};
use crate::base::require;
use crate::launch::Target;
use crate::memory::Access;
use crate::memory::journal::{Journal, Record, identity};
use crate::scheduling::Mode;
use crate::{
    Array, ArrayMut, Blas, Device, Dims, Element, Error, GpuResources, Launch, LaunchOn, Result,
    Source, StagingBuffer, StandardGpuResources, Stream, TempMemory,
};

/// Notes launches, copies and fills, so that it can find their derivatives.
///
/// It is launched on like a stream, and takes kernels that are `differentiable`. It keeps the values that
/// it needs, so buffers may be overwritten or dropped meanwhile.
///
/// ```
/// use chalco::prelude::*;
///
/// #[gpu_kernel(differentiable)]
/// fn energy(k: f32, x: &[f32], total: &mut [f32]) {
///     py! { cuda.atomic.add(total, 0, k * x[cuda.grid(1)] ** 2 / 2) }
/// }
///
/// let device = Device::best()?;
/// let (x, mut total) = (device.upload(&[1.0, 3.0])?, device.zeros(1)?);
/// let tape = chalco::Tape::new(&device);
/// energy(tape.threads(2), 2.0, &x, &mut total)?;
///
/// let gradients = tape.backward(&total)?;
/// assert_eq!(gradients.of(&x)?.to_vec()?, [2.0, 6.0]);
/// assert_eq!(gradients.of_scalar("energy", "k")?, 5.0);
/// # Ok::<(), chalco::Error>(())
/// ```
///
/// A tape is also the [`GpuResources`] of a library routine that should run on it. `docs/gradients.md` in
/// the repository has the details.
pub struct Tape {
    device: Device,
    /// With the journal attached.
    stream: Result<Stream>,
    resources: StandardGpuResources,
}

impl Tape {
    /// An empty tape, with a stream of its own.
    pub fn new(device: &Device) -> Tape {
        Tape::with(device, device.stream())
    }

    /// An empty tape whose work runs on `stream`. Launches on `stream` itself stay off the tape.
    pub fn on(stream: &Stream) -> Tape {
        Tape::with(stream.device(), stream.refuse_on_tape("another tape").map(|()| stream.clone()))
    }

    fn with(device: &Device, stream: Result<Stream>) -> Tape {
        Tape {
            device: device.clone(),
            stream: stream.map(|stream| {
                stream.attached(Some(Arc::new(Journal::after(stream.queue().issued()))))
            }),
            resources: StandardGpuResources::new(),
        }
    }

    /// Keeps values only once in so many launches, copies and fills, and runs those again when it needs
    /// the rest. The square root of their whole number takes about the least memory.
    ///
    /// It is an error once the tape has work.
    pub fn checkpoint_every(self, steps: usize) -> Result<Tape> {
        let mut record = self.record()?;
        require!(steps > 0, "a tape can't have a checkpoint every 0 steps");
        require!(record.entries.is_empty(), "a tape's checkpoints are chosen before it has work");
        record.segment = Some(steps);
        drop(record);
        Ok(self)
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A stream whose work goes on the tape, for code that takes one.
    pub fn stream(&self) -> Result<&Stream> {
        self.stream.as_ref().map_err(Error::clone)
    }

    fn target(&self) -> Target<'_> {
        self.stream
            .as_ref()
            .map_or_else(|error| Target::Failed(&self.device, error), Target::Stream)
    }

    /// Like [`Device::threads`], on this tape.
    pub fn threads(&self, threads: impl Dims) -> Launch<'_> {
        Launch::threads(self.target(), threads)
    }

    /// Like [`Device::grid`], on this tape.
    pub fn grid(&self, blocks: impl Dims, block: impl Dims) -> Launch<'_> {
        Launch::grid(self.target(), blocks, block)
    }

    /// Like [`ArrayMut::fill`], on this tape.
    pub fn fill<T: Element, const N: usize>(
        &self,
        target: &mut (impl ArrayMut<T, N> + ?Sized),
        value: T,
    ) -> Result<()> {
        self.stream()?.fill(target, value)
    }

    /// Like [`ArrayMut::copy_from`], on this tape. Values from the host are constants.
    pub fn copy<T: Element, const N: usize>(
        &self,
        target: &mut (impl ArrayMut<T, N> + ?Sized),
        source: &(impl Source<T, N> + ?Sized),
    ) -> Result<()> {
        self.stream()?.copy(target, source)
    }

    /// Says that no gradient is wanted for the buffer that `array` is in, which saves its time and memory.
    /// The buffer may then be changed off the tape. This has no effect on one that the tape writes.
    pub fn freeze<T: Element, const N: usize>(&self, array: &impl Array<T, N>) -> Result<()> {
        let (mut record, name) = (self.record()?, || "the frozen array".to_owned());
        self.device.require_own(array.device(), name)?;
        if !array.is_empty() {
            let number = record.meet(&Access::new(array, Mode::Read), &name)?;
            record.buffers[number].is_frozen = true;
        }
        Ok(())
    }

    /// Says that no gradient is wanted for any argument that is passed by value.
    pub fn freeze_scalars(&self) -> Result<()> {
        self.record().map(|mut record| record.has_frozen_scalars = true)
    }

    /// The gradients of the one element of `output`, as the tape has left it.
    ///
    /// It waits for the tape's work, and for those derivatives that could fault.
    pub fn backward<T: Element + From<f32>, const N: usize>(
        &self,
        output: &impl Array<T, N>,
    ) -> Result<Gradients> {
        let count = output.len();
        require!(
            count == 1,
            "`backward` needs an output of 1 element, not {count}: use `backward_from`"
        );
        self.backward_from(output, &self.device.upload(&[T::from(1.0)])?.reshape(output.shape())?)
    }

    /// The gradients of the sum of `output` times `seed`, which has its shape. It waits as
    /// [`backward`](Self::backward) does.
    pub fn backward_from<T: Element, const N: usize>(
        &self,
        output: &impl Array<T, N>,
        seed: &impl Array<T, N>,
    ) -> Result<Gradients> {
        self.sweep(Direction::Backward, |sweep, record| {
            if let Some(&number) =
                record.numbers().get(&identity(Access::new(output, Mode::Read).allocation))
            {
                let writes = Access::new(output, Mode::Read).history().writes;
                require!(
                    writes == record.buffers[number].writes,
                    "the output was changed off the tape"
                );
            }
            sweep.seed(output, seed)
        })
        .map(Gradients)
    }

    /// Forward mode: how everything changes as `input`, when the tape first met it, moves along
    /// `direction`. It waits as [`backward`](Self::backward) does.
    pub fn forward<T: Element, const N: usize>(
        &self,
        input: &impl Array<T, N>,
        direction: &impl Array<T, N>,
    ) -> Result<Tangents> {
        self.sweep(Direction::Forward, |sweep, _| sweep.seed(input, direction)).map(Tangents)
    }

    /// Like [`forward`](Self::forward), for a scalar as [`Gradients::of_scalar`] names it.
    pub fn forward_scalar(&self, kernel: &str, argument: &str) -> Result<Tangents> {
        self.sweep(Direction::Forward, |sweep, _| sweep.seed_scalar(kernel, argument)).map(Tangents)
    }

    pub(crate) fn record(&self) -> Result<MutexGuard<'_, Record>> {
        self.stream()?.journal().expect("it was attached").lock()
    }

    fn sweep(
        &self,
        direction: Direction,
        seed: impl FnOnce(&mut Sweep<'_>, &Record) -> Result<()>,
    ) -> Result<results::Results> {
        let (mut record, stream) = (self.record()?, self.stream()?.attached(None));
        // Derived kernels take it that their originals passed every check. While those end, the device is
        // given the work that needs no kernel.
        let launched = stream.event()?;
        let sweep = Sweep::new(&record, stream.clone(), direction).and_then(|mut sweep| {
            seed(&mut sweep, &record).and_then(|()| sweep.prepare()).map(|()| sweep)
        });
        launched.synchronize()?;
        if let Some(error) = &record.failure {
            return Err(error.clone());
        }
        require!(
            stream.queue().log().last_faulted() <= record.settled,
            "a launch on the tape's stream has faulted, so the tape has no derivatives"
        );
        let results = sweep.and_then(Sweep::run);
        record.settled = stream.queue().issued();
        results
    }
}

impl LaunchOn for Tape {
    fn without_shape(&self) -> Launch<'_> {
        Launch::programs(self.target(), 0)
    }
}

/// Routines run on the tape, and one whose kernels aren't `differentiable` is an error.
impl GpuResources for Tape {
    fn initialize_for_device(&self, device: &Device) -> Result<()> {
        self.default_stream(device).map(drop)
    }

    fn blas_handle(&self, _: &Device) -> Result<Blas> {
        Err(Error::invalid("cuBLAS has no derivative, so it can't go on a tape"))
    }

    fn default_stream(&self, device: &Device) -> Result<Stream> {
        self.device.require_own(device, || "an array of the routine".to_owned())?;
        self.stream().cloned()
    }

    fn set_default_stream(&self, _: &Device, _: Stream) -> Result<()> {
        Err(Error::invalid("a tape keeps its stream"))
    }

    fn alternate_streams(&self, device: &Device) -> Result<Vec<Stream>> {
        Ok(vec![self.default_stream(device)?])
    }

    fn async_copy_stream(&self, device: &Device) -> Result<Stream> {
        self.default_stream(device)
    }

    fn temp_memory(&self, device: &Device) -> Result<TempMemory> {
        self.resources.temp_memory(device)
    }

    fn pinned_buffer(&self, device: &Device) -> Result<StagingBuffer> {
        self.resources.pinned_buffer(device)
    }
}

impl fmt::Debug for Tape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tape").field("device", &self.device).finish_non_exhaustive()
    }
}
