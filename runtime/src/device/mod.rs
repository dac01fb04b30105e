//! The handle to a device: choosing one, and what it has.
//!
//! Its streams, buffers, launches and graphs are made by `impl Device` blocks in the layers above.

mod current;
mod usage;

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock, Mutex, Once};
use std::{env, fmt, ptr};

use usage::Ledger;
pub use usage::{Memory, MemoryKind};

use crate::base::require;
use crate::drivers::{self, Backend};
use crate::{Error, Properties, Result, lock};

/// A GPU or the CPU. Clones are cheap, and all handles to one device share its buffers.
#[derive(Clone)]
pub struct Device {
    context: &'static Context,
    /// Why [`Device::best`] chose it.
    reason: Option<Arc<str>>,
}

/// What all handles to one device share. It lasts as long as the process, like the loaded kernels.
struct Context {
    backend: &'static dyn Backend,
    ledger: Ledger,
    first_stream: Once,
}

impl Context {
    const fn new(backend: &'static dyn Backend) -> Context {
        Context { backend, ledger: Ledger::new(), first_stream: Once::new() }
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
        static CPU: Context = Context::new(&drivers::Host::Plain);
        if *SANITIZE { Device::sanitizer() } else { Device { context: &CPU, reason: None } }
    }

    /// The CPU, watching each kernel for races, reads of unwritten memory and divergent barriers.
    ///
    /// It is a slow device with buffers of its own. The next wait returns what it finds, as a
    /// [`Fault`](crate::Fault) that has [`findings`](crate::Fault::findings). `docs/sanitizer.md`
    /// in the repository has the rules.
    pub fn sanitizer() -> Device {
        static SANITIZER: Context = Context::new(&drivers::Host::Sanitizing);
        Device { context: &SANITIZER, reason: None }
    }

    /// The NVIDIA GPU with this number. Needs feature `gpu` and the driver.
    pub fn cuda(ordinal: usize) -> Result<Device> {
        static GPUS: Mutex<BTreeMap<usize, &Context>> = Mutex::new(BTreeMap::new());
        let unavailable = |reason| Error::Unavailable { device: format!("cuda:{ordinal}"), reason };
        let backend = drivers::open_gpu(ordinal).map_err(unavailable)?;
        let new = || &*Box::leak(Box::new(Context::new(backend)));
        Ok(Device { context: lock(&GPUS).entry(ordinal).or_insert_with(new), reason: None })
    }

    /// How many GPUs the driver has. It is 0 without the driver or feature `gpu`.
    pub fn gpu_count() -> usize {
        drivers::gpu_count()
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

    /// For what is done when its first stream is made.
    pub(crate) fn first_stream(&self) -> &Once {
        &self.context.first_stream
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

    /// How many bytes of dropped buffers a GPU keeps for later ones.
    ///
    /// Unless it is set, that is 256 MiB and whatever the program has dropped and then allocated
    /// again in the last second or two, up to a quarter of the GPU's memory.
    /// It is always 0 on the CPU, and on a GPU without memory pools.
    pub fn cache_limit(&self) -> usize {
        self.backend().cache_limit()
    }

    /// Sets the [`cache_limit`](Self::cache_limit). Any excess goes back at the next wait.
    pub fn set_cache_limit(&self, bytes: usize) -> Result<()> {
        self.backend().set_cache_limit(bytes)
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
