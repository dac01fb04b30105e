//! Copies between ndarray's arrays and ours.

use ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dim, Dimension};

use crate::base::require;
use crate::memory::{Receives, Sends};
use crate::{
    Array, ArrayMut, Destination, Device, DeviceBuffer, Element, Result, Source, Stream, View,
    ViewMut,
};

type Axes<const N: usize> = Dim<[usize; N]>;

impl Device {
    /// A contiguous buffer holding a copy of an ndarray, which may have any strides.
    pub fn upload_ndarray<T: Element, const N: usize>(
        &self,
        array: &ArrayRef<T, Axes<N>>,
    ) -> Result<DeviceBuffer<T, N>>
    where
        Axes<N>: Dimension,
    {
        let mut buffer = DeviceBuffer::unfilled(self, std::array::from_fn(|i| array.shape()[i]))?;
        buffer.copy_from(&array.view())?;
        Ok(buffer)
    }
}

/// Gives every buffer and view `to_ndarray`. It is in the prelude.
pub trait ToNdarray<T: Element, const N: usize>: Array<T, N> {
    /// The elements, in an ndarray of the same shape. Waits as [`Array::to_vec`] does.
    fn to_ndarray(&self) -> Result<ndarray::Array<T, Axes<N>>>
    where
        Axes<N>: Dimension,
    {
        let mut axes = Axes::<N>::zeros(N);
        self.shape().into_iter().enumerate().for_each(|(axis, extent)| axes[axis] = extent);
        let array = ndarray::Array::from_shape_vec(axes, self.to_vec()?);
        Ok(array.expect("the shape is that of the elements"))
    }
}

impl<T: Element, const N: usize, A: Array<T, N>> ToNdarray<T, N> for A {}

fn require_same(source: &[usize], target: &[usize]) -> Result<()> {
    require!(
        source == target,
        "cannot copy an array of shape {source:?} to one of shape {target:?}"
    );
    Ok(())
}

impl<T: Element, const N: usize, S: Data<Elem = T>> Source<T, N> for ArrayBase<S, Axes<N>, T> where
    Axes<N>: Dimension
{
}

impl<T: Element, const N: usize, S: Data<Elem = T>> Sends<T, N> for ArrayBase<S, Axes<N>, T>
where
    Axes<N>: Dimension,
{
    fn send(&self, stream: &Stream, mut target: ViewMut<'_, T, N>) -> Result<()> {
        require_same(self.shape(), &target.shape())?;
        let rows = self.as_standard_layout();
        stream.copy(&mut target, rows.as_slice().expect("the layout is standard"))
    }
}

impl<T: Element, const N: usize, S: DataMut<Elem = T>> Destination<T, N>
    for ArrayBase<S, Axes<N>, T>
where
    Axes<N>: Dimension,
{
}

impl<T: Element, const N: usize, S: DataMut<Elem = T>> Receives<T, N> for ArrayBase<S, Axes<N>, T>
where
    Axes<N>: Dimension,
{
    fn receive(&mut self, source: View<'_, T, N>) -> Result<()> {
        require_same(&source.shape(), self.shape())?;
        match self.as_slice_mut() {
            Some(rows) => source.copy_to(rows),
            None => source.to_ndarray().map(|array| self.assign(&array)),
        }
    }
}
