//! Runs a `#[gpu_fn]` for the host: as one thread on the CPU device, with copies of its arrays.

use super::{AnyArray, AnyArrayMut, Launch};
use crate::{Allocate, Array, ArrayMut, Device, DeviceBuffer, Element, Result, Stream};

/// One call. It has a stream of its own, so that it returns no other work's faults.
pub struct Host(Stream);

#[allow(missing_docs, reason = "only generated code calls these")]
impl Host {
    pub fn new() -> Result<Self> {
        Device::cpu().stream().map(Self)
    }

    pub fn slice<T: Element>(&self, values: &[T]) -> Result<DeviceBuffer<T>> {
        let mut copy = self.0.device().zeros(values.len())?;
        self.0.copy(&mut copy, values)?;
        Ok(copy)
    }

    pub fn array<T: Element, const N: usize>(
        &self,
        array: &(impl AnyArray<T, N> + ?Sized),
    ) -> Result<DeviceBuffer<T, N>> {
        let view = array.as_view();
        self.slice(&view.to_vec()?)?.reshape(view.shape())
    }

    pub fn output<T: Element>(&self) -> Result<DeviceBuffer<T>> {
        self.0.device().zeros(1)
    }

    pub fn launch(&self) -> Launch<'_> {
        self.0.grid(1, 1)
    }

    pub fn finish(&self, launched: Result<()>) -> Result<()> {
        launched.and_then(|()| self.0.synchronize())
    }

    pub fn slice_back<T: Element>(&self, values: &mut [T], copy: &[T]) -> Result<()> {
        values.copy_from_slice(copy);
        Ok(())
    }

    pub fn array_back<T: Element, const N: usize>(
        &self,
        array: &mut (impl AnyArrayMut<T, N> + ?Sized),
        copy: &[T],
    ) -> Result<()> {
        array.as_view_mut().copy_from(copy)
    }
}
