//! Turns work into the driver's three commands, for a stream to run or a graph to keep.

use std::ffi::c_void;

use super::driver::{self, Function, Status};
use super::{Gpu, loaded, specialise};
use crate::abi::{Geometry, HEADER_WORDS, MAX_INLINE_WORDS, WORD_BYTES, header, slot};
use crate::drivers::{Backend, Kernel};
use crate::{Error, Result};

/// Takes commands in order. The memory that they name must be valid, and free of conflicting
/// accesses, whenever they run.
pub(super) trait Sink {
    /// Whether it is a stream, and none of our others has work to do.
    fn is_alone(&self) -> bool {
        false
    }

    unsafe fn copy(&self, target: u64, source: u64, bytes: usize) -> Result<()>;

    unsafe fn set(&self, target: u64, byte: u8, bytes: usize) -> Result<()>;

    /// `parameters` points to the value of each, which is copied before this returns.
    unsafe fn launch(
        &self,
        function: &Function,
        geometry: &Geometry,
        cooperative: bool,
        parameters: &[*const c_void],
    ) -> Result<()>;
}

pub(super) struct Commands<'a, S> {
    pub gpu: &'static Gpu,
    pub driver: &'a S,
}

impl<S: Sink> Commands<'_, S> {
    /// `header` gets the kernel's id. `spill` stores words on the device, and gives their address.
    ///
    /// # Safety
    /// As for [`Sink`], and only work in the same order may use the header's slot.
    #[inline]
    pub unsafe fn launch(
        &self,
        kernel: &'static Kernel,
        words: &mut [u64],
        geometry: &Geometry,
        header: impl FnOnce(u64) -> [u64; HEADER_WORDS],
        spill: impl FnOnce(&[u64]) -> Result<u64>,
    ) -> Result<()> {
        let code = &kernel.code;
        let (build, id) = loaded::select(self.gpu, kernel, words, geometry)?;
        let (real, [slot, number, token]) =
            (build.version.real(geometry, self.gpu.properties.multiprocessors), header(id));
        (words[header::SLOT], words[header::LAUNCH], words[header::TOKEN]) = (slot, number, token);
        let build =
            specialise::best(self.gpu, code, build, words, &real, || self.driver.is_alone());
        let parameter = match words.len() {
            0..=MAX_INLINE_WORDS => &*words,
            _ => &[spill(words)?],
        };
        if code.cooperative {
            // The driver knows only the real card's limit.
            if self.gpu.stand_in.is_some() && !self.gpu.is_resident(kernel, words, geometry)? {
                return Err(Error::grid_not_resident(code, geometry));
            }
            // SAFETY: the counter is in the slot.
            unsafe { self.driver.set(slot + (slot::BARRIER * WORD_BYTES) as u64, 0, WORD_BYTES) }?;
        }
        let maps;
        let parameters: &[*const c_void] = if build.version.maps.is_empty() {
            &[parameter.as_ptr().cast()]
        } else {
            maps = driver::maps::encode(&self.gpu.context, build.version.maps, words)?;
            &[parameter.as_ptr().cast(), maps.as_ptr().cast()]
        };
        // SAFETY: the caller vouches for the arguments and the header.
        match unsafe { self.driver.launch(&build.function, &real, code.cooperative, parameters) } {
            Err(error) if driver::is(&error, Status::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) => {
                Err(Error::grid_not_resident(code, geometry))
            }
            result => result,
        }
    }
}
