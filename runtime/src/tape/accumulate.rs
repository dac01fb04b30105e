//! Adds one array of derivatives to another.

use std::ops::Range;

use crate::abi::Type;
use crate::base::require;
use crate::memory::journal::Contents;
use crate::memory::{Access, Layout};
use crate::{Element, Instance, Result, Stream, View, ViewMut, gpu_kernel};

#[gpu_kernel(T = [f32, f64])]
fn add_derivatives<T>(target: &mut crate::Array<T, 1>, source: &crate::Array<T, 1>) {
    py! {
        i = cuda.grid(1)
        target[i] += source[i]
    }
}

/// Adds the floats in the span of `source` to those in the span of `target`, which is laid out alike.
pub(super) fn accumulate(
    stream: &Stream,
    contents: Contents,
    target: Access<'_>,
    source: Access<'_>,
) -> Result<()> {
    let add = |size: usize, &(offset, ty): &(u32, Type)| match ty {
        Type::F32 => add::<f32>(stream, [target, source], size, offset),
        _ => add::<f64>(stream, [target, source], size, offset),
    };
    match contents {
        Contents::Integers => Ok(()),
        Contents::Floats(ty) => add(ty.bytes() as usize, &(0, ty)),
        Contents::Fields(size, floats) => floats.iter().try_for_each(|float| add(size, float)),
    }
}

/// Adds the float at `offset` in each `size` bytes.
fn add<T: Element>(
    stream: &Stream,
    [target, source]: [Access<'_>; 2],
    size: usize,
    offset: u32,
) -> Result<()>
where
    add_derivatives<T>: Instance,
{
    require!(
        target.region.element_bytes.is_multiple_of(size),
        "a view that cuts up a record or a float can't be an output, an input or part of a copy on a \
         tape, since its floats would lose their derivatives"
    );
    let layout = |Range { start, end }| Layout {
        address: start + u64::from(offset),
        element_bytes: size_of::<T>(),
        shape: [(end - start) as usize / size],
        strides: [(size / size_of::<T>()) as isize],
    };
    let (to, from) = (layout(target.region.span()), layout(source.region.span()));
    assert!(to.shape == from.shape, "derivatives are added to their like");
    let (mut target, source) =
        (ViewMut::new(target.allocation, to), View::new(source.allocation, from));
    add_derivatives::<T>(stream.threads(to.shape), &mut target, &source)
}
