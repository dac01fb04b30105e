//! One piece of work, kept so that it can run later or become a node of a GPU's graph.

#[cfg(feature = "__driver")]
use std::sync::Arc;

#[cfg(feature = "__driver")]
use super::cuda::{ExternalKernel, Parameters};
use super::{Backend, Kernel, RawStream, SavedRegion};
use crate::abi::Geometry;
use crate::{Error, Result};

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
    External {
        kernel: Arc<ExternalKernel>,
        parameters: Parameters,
        geometry: Geometry,
    },
}

impl Step {
    /// Refuses a grid that must run all at once and can't, which a launch would leave to the device.
    pub fn require_resident(&self, backend: &'static dyn Backend) -> Result<()> {
        match self {
            Step::Launch { kernel, words, geometry }
                if kernel.code.cooperative && !backend.is_resident(kernel, words, geometry)? =>
            {
                Err(Error::grid_not_resident(&kernel.code, geometry))
            }
            _ => Ok(()),
        }
    }

    /// # Safety
    /// As for the methods of [`RawStream`].
    pub unsafe fn run(&mut self, stream: &dyn RawStream, number: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Step::Launch { kernel, words, geometry } => {
                    stream.launch(kernel, words, geometry, number)
                }
                Step::Copy { target, source } => stream.copy(target.region(), source.region()),
                Step::Fill { target, element } => stream.fill(target.region(), element),
                #[cfg(feature = "__driver")]
                Step::External { kernel, parameters, geometry } => {
                    kernel.launch(stream, parameters, geometry)
                }
            }
        }
    }
}
