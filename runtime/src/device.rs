//! Choosing a device, and what it makes.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};
use std::{env, fmt, ptr};

use crate::backend::{self, Backend};
use crate::error::require;
use crate::graph::capture;
use crate::launch::Target;
use crate::memory::{self, Ledger};
use crate::{
    ArrayMut, DeviceBuffer, Dims, Element, Error, Event, Launch, Memory, Properties, Result,
    Stream, stream,
};

/// A GPU or the CPU. Clones are cheap, and all handles to one device share its buffers.
#[derive(Clone)]
pub struct Device {
    context: &'static Context,
    /// Why [`Device::best`] chose it.
    reason: Option<Arc<str>>,
}

/// What all handles to one device share. It lasts as long as the process, like the loaded kernels.
pub(crate) struct Context {
    backend: &'static dyn Backend,
    ledger: Ledger,
}

impl Context {
    pub(crate) const fn new(backend: &'static dyn Backend) -> Context {
        Context { backend, ledger: Ledger::new() }
    }
}

/// It is read once, so that all calls of [`Device::cpu`] give one device.
static SANITIZE: LazyLock<bool> =
    LazyLock::new(|| env::var_os("CHALCO_SANITIZE").is_some_and(|on| !on.is_empty() && on != "0"));

impl Device {
    /// The CPU, which runs every kernel with the same meaning as a GPU.
    ///
    /// With `CHALCO_SANITIZE=1` it is [`Device::sanitizer`].
    pub fn cpu() -> Device {
        static CPU: Context = Context::new(&backend::Host::Plain);
        if *SANITIZE { Device::sanitizer() } else { Device { context: &CPU, reason: None } }
    }

    /// The CPU, watching each kernel for races, reads of unwritten memory and divergent barriers.
    ///
    /// It is a slow device with buffers of its own. The next wait returns what it finds, as a
    /// [`Fault`](crate::Fault) that has [`findings`](crate::Fault::findings). `docs/sanitizer.md`
    /// in the repository has the rules.
    pub fn sanitizer() -> Device {
        static SANITIZER: Context = Context::new(&backend::Host::Sanitizing);
        Device { context: &SANITIZER, reason: None }
    }

    /// The NVIDIA GPU with this number. Needs feature `gpu` and the driver.
    pub fn cuda(ordinal: usize) -> Result<Device> {
        match backend::open_gpu(ordinal) {
            Ok(context) => Ok(Device { context, reason: None }),
            Err(reason) => Err(Error::Unavailable { device: format!("cuda:{ordinal}"), reason }),
        }
    }

    /// How many GPUs the driver has. It is 0 without the driver or feature `gpu`.
    pub fn gpu_count() -> usize {
        backend::gpu_count()
    }

    /// GPU 0 if it can be opened, else the CPU; the device's `Display` says which and why.
    ///
    /// `CHALCO_DEVICE=cpu` or `CHALCO_DEVICE=cuda:N` decides instead. Only then can this fail.
    /// `CHALCO_SANITIZE=1` chooses [`Device::sanitizer`], and is an error beside `cuda:N`.
    pub fn best() -> Result<Device> {
        let setting = env::var_os("CHALCO_DEVICE").unwrap_or_default();
        Device::choose(setting.to_string_lossy().trim())
    }

    pub(crate) fn choose(setting: &str) -> Result<Device> {
        require!(
            !(*SANITIZE && setting.starts_with("cuda:")),
            "CHALCO_DEVICE is {setting}, but CHALCO_SANITIZE is set, which needs the CPU"
        );
        let (device, reason) = match (setting, Device::named(setting)) {
            ("", None) if *SANITIZE => (Device::sanitizer(), "CHALCO_SANITIZE is set".to_owned()),
            (_, Some(device)) => (device?, format!("CHALCO_DEVICE is {setting}")),
            ("", None) => match Device::cuda(0) {
                Ok(device) => (device, "it is the first GPU".to_owned()),
                Err(error) => (Device::cpu(), error.to_string()),
            },
            (_, None) => {
                let reason = format!("CHALCO_DEVICE is '{setting}', but must be cpu or cuda:N");
                return Err(Error::Invalid { reason });
            }
        };
        Ok(Device { reason: Some(reason.into()), ..device })
    }

    fn named(name: &str) -> Option<Result<Device>> {
        match name {
            "cpu" => Some(Ok(Device::cpu())),
            _ => name.strip_prefix("cuda:")?.parse().ok().map(Device::cuda),
        }
    }

    /// A device that shares no buffers, streams or counts with any other.
    #[cfg(test)]
    pub(crate) fn isolated(backend: impl Backend + 'static) -> Device {
        let context = Context::new(Box::leak(Box::new(backend)));
        Device { context: Box::leak(Box::new(context)), reason: None }
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.backend().is_gpu()
    }

    /// Its name, size and limits.
    pub fn properties(&self) -> &Properties {
        self.backend().properties()
    }

    /// The memory of a GPU that no process has taken, or `None` on the CPU.
    ///
    /// What pools keep for reuse counts as taken, so a larger allocation may still succeed.
    pub fn free_bytes(&self) -> Result<Option<usize>> {
        self.backend().free_bytes()
    }

    /// How many bytes of dropped buffers a GPU keeps for later ones: 256 MiB at first.
    ///
    /// It is always 0 on the CPU, and on a GPU without memory pools.
    pub fn cache_limit(&self) -> usize {
        self.backend().cache_limit()
    }

    /// Sets the [`cache_limit`](Self::cache_limit). Any excess goes back at the next wait.
    pub fn set_cache_limit(&self, bytes: usize) -> Result<()> {
        self.backend().set_cache_limit(bytes)
    }

    /// Gives back all that is kept for reuse, the idle blocks of temporary memory included.
    ///
    /// This waits for all streams, and takes no fault.
    pub fn empty_cache(&self) -> Result<()> {
        capture::refuse("a wait")?;
        memory::free_all_idle(self);
        self.backend().trim()
    }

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

    /// A new stream, whose work may overlap that of the others.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self, None)
    }

    /// Marks the end of the work so far on the calling thread's default stream.
    pub fn event(&self) -> Result<Event> {
        stream::with_default(self, |queue| Event::record(self, queue))
    }

    /// Waits for all streams, then returns the faults that a wait on the calling thread's default
    /// one would.
    pub fn synchronize(&self) -> Result<()> {
        capture::refuse("a wait")?;
        self.backend().synchronize()?;
        stream::synchronize_default(self)
    }

    /// A buffer holding a copy of `data`.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<DeviceBuffer<T>> {
        let mut buffer = DeviceBuffer::unfilled(self, [data.len()])?;
        buffer.copy_from(data)?;
        Ok(buffer)
    }

    /// How much memory this device's buffers hold now, and the most that they have held.
    pub fn memory(&self) -> Memory {
        self.ledger().read()
    }

    pub(crate) fn backend(&self) -> &'static dyn Backend {
        self.context.backend
    }

    pub(crate) fn ledger(&self) -> &Ledger {
        &self.context.ledger
    }

    /// Fails unless `found`, the device of the buffer that `describe` names, is this one.
    #[inline]
    pub(crate) fn require_own(
        &self,
        found: &Device,
        describe: impl FnOnce() -> String,
    ) -> Result<()> {
        if found == self { Ok(()) } else { Err(self.wrong_device(found, describe())) }
    }

    #[cold]
    fn wrong_device(&self, found: &Device, buffer: String) -> Error {
        let [found, expected] = [found, self].map(|device| device.backend().to_string());
        Error::WrongDevice { buffer, found, expected }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        ptr::eq(self.context, other.context)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self.context, state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reason {
            Some(reason) => f.pad(&format!("{}, because {reason}", self.backend())),
            None => f.pad(&self.backend().to_string()),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.backend())
    }
}
