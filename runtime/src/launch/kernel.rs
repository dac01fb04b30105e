//! A kernel instance, as it lives in a `static`.

use std::sync::Mutex;

use crate::abi::Code;
#[cfg(feature = "__driver")]
use crate::backend::cuda::Loaded;
use crate::cpu::Listing;
use crate::profile::RegisteredString;
use crate::{Error, lock};

/// A kernel's code, and what has been loaded of it on each GPU.
pub struct Kernel {
    pub(crate) code: Code,
    pub(crate) name: RegisteredString,
    pub(crate) listing: Option<&'static Listing>,
    #[cfg(feature = "__driver")]
    pub(crate) loaded: Loaded,
}

impl Kernel {
    /// Loads nothing yet.
    pub const fn new(code: Code) -> Kernel {
        Kernel {
            name: RegisteredString::new(code.name),
            code,
            listing: None,
            #[cfg(feature = "__driver")]
            loaded: Loaded::new(),
        }
    }

    /// Lets the sanitizer watch the kernel. The listing must do what the code does.
    pub const fn with_listing(mut self, listing: &'static Listing) -> Kernel {
        self.listing = Some(listing);
        self
    }

    #[cfg(feature = "__driver")]
    pub(crate) fn ptx(&self, version: usize, is_turing: bool) -> String {
        let (code, source) = (&self.code, *lock(&PTX_SOURCE));
        let older = code.for_turing.iter().find(|&&(of, _)| is_turing && of == version);
        let own = older.map_or(code.versions[version], |(_, ptx)| ptx);
        source.map_or_else(|| own.into(), |source| source(code, version))
    }
}

type PtxSource = fn(&Code, usize) -> String;

static PTX_SOURCE: Mutex<Option<PtxSource>> = Mutex::new(None);

/// Makes `source` give the PTX for each version of a kernel that is loaded from now on.
///
/// # Safety
/// That PTX must take the same words, and keep to the same memory, as the kernel's own.
pub unsafe fn set_ptx_source(source: fn(&Code, usize) -> String) {
    *lock(&PTX_SOURCE) = Some(source);
}

/// The error of a kernel whose macro saw no source text, as happens in an editor.
pub fn not_compiled(name: &'static str) -> Error {
    let reason = format!("kernel '{name}' was not compiled: its macro was given no source text");
    Error::Unsupported { reason }
}
