//! One piece of captured work.

#[cfg(feature = "__driver")]
use std::sync::Arc;

use crate::abi::Geometry;
use crate::backend::RawStream;
#[cfg(feature = "__driver")]
use crate::backend::cuda::{OutsideKernel, Parameters};
use crate::launch::Kernel;
use crate::memory::Region;
use crate::{Device, Error, Result};

pub(crate) enum Step {
    Launch {
        kernel: &'static Kernel,
        words: Vec<u64>,
        geometry: Geometry,
    },
    Copy {
        target: SavedRegion,
        source: SavedRegion,
    },
    Fill {
        target: SavedRegion,
        element: Vec<u8>,
    },
    #[cfg(feature = "__driver")]
    Outside {
        kernel: Arc<OutsideKernel>,
        parameters: Parameters,
        geometry: Geometry,
    },
}

impl Step {
    /// Refuses a grid that must run all at once and can't, which a launch would leave to the device.
    pub(super) fn require_resident(&self, device: &Device) -> Result<()> {
        match self {
            Step::Launch { kernel, words, geometry }
                if kernel.code.cooperative
                    && !device.backend().is_resident(kernel, words, geometry)? =>
            {
                Err(Error::grid_not_resident(&kernel.code, geometry))
            }
            _ => Ok(()),
        }
    }

    /// # Safety
    /// As for the methods of [`RawStream`].
    pub(crate) unsafe fn run(&mut self, stream: &dyn RawStream, number: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Step::Launch { kernel, words, geometry } => {
                    stream.launch(kernel, words, geometry, number)
                }
                Step::Copy { target, source } => stream.copy(target.region(), source.region()),
                Step::Fill { target, element } => stream.fill(target.region(), element),
                #[cfg(feature = "__driver")]
                Step::Outside { kernel, parameters, geometry } => {
                    kernel.launch(stream, parameters, geometry)
                }
            }
        }
    }
}

/// A [`Region`] that outlives its array.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct SavedRegion {
    address: u64,
    element_bytes: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl From<Region<'_>> for SavedRegion {
    fn from(Region { address, element_bytes, shape, strides }: Region<'_>) -> SavedRegion {
        SavedRegion { address, element_bytes, shape: shape.into(), strides: strides.into() }
    }
}

impl SavedRegion {
    pub fn region(&self) -> Region<'_> {
        let SavedRegion { address, element_bytes, ref shape, ref strides } = *self;
        Region { address, element_bytes, shape, strides }
    }
}
