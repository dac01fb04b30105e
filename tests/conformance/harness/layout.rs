//! Arrays whose elements lie in memory in different ways, so that each version of a kernel runs.

use chalco::Result;
use chalco::prelude::*;

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Contiguous,
    /// Every other element of each axis.
    Strided,
    /// Each axis runs backwards.
    Reversed,
    /// Contiguous, but one element past an aligned address.
    Misaligned,
}

impl Layout {
    pub const ALL: [Self; 3] = [Self::Contiguous, Self::Strided, Self::Reversed];
    /// Those that a slice can have, and so a tile kernel's pointer.
    pub const ADJACENT: [Self; 2] = [Self::Contiguous, Self::Misaligned];

    fn step(self) -> isize {
        match self {
            Self::Contiguous | Self::Misaligned => 1,
            Self::Strided => 2,
            Self::Reversed => -1,
        }
    }
}

/// An array in a [`Layout`].
pub struct Placed<T: Element, const N: usize> {
    buffer: DeviceBuffer<T, N>,
    step: isize,
    skipped: usize,
}

impl<T: Element, const N: usize> Placed<T, N> {
    pub fn new(device: &Device, layout: Layout, shape: [usize; N], elements: &[T]) -> Result<Self> {
        let (step, skipped) = (layout.step(), usize::from(matches!(layout, Layout::Misaligned)));
        let buffer = device.zeros(shape.map(|extent| skipped + extent * step.unsigned_abs()))?;
        let mut placed = Self { buffer, step, skipped };
        placed.view().copy_from(elements)?;
        Ok(placed)
    }

    pub fn view(&mut self) -> ViewMut<'_, T, N> {
        let stepped = (0..N).try_fold(self.buffer.view_mut(), |view, axis| {
            view.slice_axis(axis, self.skipped.., self.step)
        });
        stepped.expect("a whole axis is in bounds")
    }

    /// The elements, after making sure that nothing was written between them.
    pub fn into_vec(mut self) -> Result<Vec<T>>
    where
        T: bytemuck::NoUninit,
    {
        let (elements, all) = (self.view().to_vec()?, self.buffer.to_vec()?);
        let nonzero = |items: &[T]| nonzero_bytes(bytemuck::cast_slice(items));
        assert_eq!(nonzero(&all), nonzero(&elements), "a store missed the view");
        Ok(elements)
    }
}

fn nonzero_bytes(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte != 0).count()
}
