//! Launches the kernels of a [`gpu_map`](crate::gpu_map), which are in the compiler's `maps.py`.
//!
//! The operands are broadcast to the target's shape. `nest` merges their axes and cuts them into
//! parts with three, and each part is one launch of an ordinary kernel.

mod nest;
mod operand;
mod operator;

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::sync::Arc;

use self::nest::{Axis, Part, Steps};
pub use self::operand::{Broadcast, Operand, input};
pub use self::operator::{Operator, operator};
use crate::abi::map_share;
use crate::base::require;
use crate::drivers::Region;
use crate::memory::{Allocation, Layout, MAX_ALIGNMENT};
use crate::scheduling::Mode;
use crate::{Array, ArrayMut, DeviceBuffer, Element, Error, Launch, Result, View, ViewMut};

/// A map whose result is an `R`.
pub struct Map<R> {
    name: &'static str,
    /// The elements that a thread takes.
    share: usize,
    /// Whether it can leave bytes unwritten: at a fault, or as an element's padding.
    leaves_gaps: bool,
    launch: fn(&Piece<'_>) -> Result<()>,
    result: PhantomData<R>,
}

/// An argument, with its parameter's name.
pub struct Input<'a> {
    name: &'static str,
    source: Source<'a>,
}

pub enum Source<'a> {
    Scalar(&'a dyn Any),
    Array(Strided<'a>),
    /// The target's own elements.
    Target,
}

/// An array of any type and rank.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    allocation: &'a Arc<Allocation>,
    region: Region<'a>,
    element: TypeId,
}

/// The arguments of one launch.
pub struct Piece<'a> {
    launch: Launch<'a>,
    part: &'a Part,
    target: Strided<'a>,
    inputs: &'a [Input<'a>],
    /// What the arrays that an operand doesn't use are in.
    nothing: &'a Arc<Allocation>,
}

impl<R: Element> Map<R> {
    /// `sizes` are those of the parameters and the result.
    pub const fn new(
        name: &'static str,
        mut sizes: &[usize],
        leaves_gaps: bool,
        launch: fn(&Piece<'_>) -> Result<()>,
    ) -> Self {
        let mut largest = 0;
        while let [size, rest @ ..] = sizes {
            (largest, sizes) = (if *size > largest { *size } else { largest }, rest);
        }
        let (runs, width) = map_share(largest);
        Map { name, share: runs * width, leaves_gaps, launch, result: PhantomData }
    }

    /// The result in a new buffer. `N` is the greatest rank among the inputs.
    pub fn call<const N: usize>(
        &self,
        on: Option<Launch<'_>>,
        inputs: &[Input<'_>],
    ) -> Result<DeviceBuffer<R, N>> {
        let (_, first) = arrays(inputs).next().expect("`Broadcast` needs an array");
        let on = on.unwrap_or_else(|| first.allocation.device().threads(0));
        // No gap may show what its memory held before.
        let mut out = on.allocate(broadcast(self.name, inputs)?, self.leaves_gaps)?;
        self.write(Some(on), &mut out, inputs)?;
        Ok(out)
    }

    /// Writes the result to `out`.
    pub fn write<const N: usize>(
        &self,
        on: Option<Launch<'_>>,
        out: &mut impl ArrayMut<R, N>,
        inputs: &[Input<'_>],
    ) -> Result<()> {
        run(self.name, on, Strided::of(&*out), inputs, self.share, self.launch)
    }
}

impl Input<'_> {
    /// The first argument of a map that works in place.
    pub fn target(name: &'static str) -> Self {
        Input { name, source: Source::Target }
    }

    fn array(&self) -> Option<&Strided<'_>> {
        if let Source::Array(array) = &self.source { Some(array) } else { None }
    }
}

fn arrays<'a>(inputs: &'a [Input<'a>]) -> impl Iterator<Item = (&'static str, &'a Strided<'a>)> {
    inputs.iter().filter_map(|input| Some((input.name, input.array()?)))
}

/// The shape that all the arrays broadcast to.
fn broadcast<const N: usize>(map: &str, inputs: &[Input<'_>]) -> Result<[usize; N]> {
    for (at, (name, array)) in arrays(inputs).enumerate() {
        for (earlier_name, earlier) in arrays(inputs).take(at) {
            let (first, second) = (earlier.region.shape, array.region.shape);
            let mut pairs = first.iter().rev().zip(second.iter().rev());
            require!(
                pairs.all(|(a, b)| a == b || *a == 1 || *b == 1),
                "the shapes of `{map}`'s arguments don't broadcast: `{earlier_name}` has {first:?} \
                 and `{name}` has {second:?}"
            );
        }
    }
    Ok(std::array::from_fn(|axis| {
        let extents = arrays(inputs).filter_map(|(_, array)| array.axis(N - axis));
        extents.map(|(extent, _)| extent).find(|&extent| extent != 1).unwrap_or(1)
    }))
}

fn run(
    map: &str,
    on: Option<Launch<'_>>,
    target: Strided<'_>,
    inputs: &[Input<'_>],
    share: usize,
    launch: fn(&Piece<'_>) -> Result<()>,
) -> Result<()> {
    let (own, shape) = (target.allocation.device(), target.region.shape);
    let on = on.unwrap_or_else(|| own.threads(0));
    let is_in_place = matches!(inputs, [Input { source: Source::Target, .. }, ..]);
    let written = if is_in_place { inputs[0].name } else { "out" };
    target.check(map, written, &on, inputs)?;
    for (name, array) in arrays(inputs) {
        let mut pairs = array.region.shape.iter().rev().zip(shape.iter().rev());
        require!(
            array.region.shape.len() <= shape.len() && pairs.all(|(a, b)| a == b || *a == 1),
            "the shapes of `{map}`'s arguments don't broadcast: `{name}` has {:?}, and the result \
             goes to `{written}`, which has {shape:?}",
            array.region.shape
        );
    }
    if target.region.is_empty() {
        return Ok(());
    }
    let axes = (0..shape.len()).map(|axis| {
        let stride = |input: &Input<'_>| match input.array()?.axis(shape.len() - axis)? {
            (1, _) => None,
            (_, stride) => Some(stride),
        };
        let strides = inputs.iter().map(|input| stride(input).unwrap_or(0));
        let strides = Steps::from_iter([target.region.strides[axis]].into_iter().chain(strides));
        Axis { extent: shape[axis], strides }
    });
    let nothing = &Arc::new(Allocation::empty(own));
    nest::each_part(axes.collect(), 1 + inputs.len(), share, &mut |part| {
        let (blocks, block) = part.grid();
        launch(&Piece { launch: on.with_grid(blocks, block), part, target, inputs, nothing })
    })
}

impl<'a> Strided<'a> {
    fn of<T: Element, const N: usize>(array: &'a impl Array<T, N>) -> Self {
        let (allocation, layout) = array.parts();
        Strided { allocation, region: layout.region(), element: TypeId::of::<T>() }
    }

    /// The extent and the stride of an axis, counted from the last, which is 1.
    fn axis(&self, from_end: usize) -> Option<(usize, isize)> {
        let axis = self.region.shape.len().checked_sub(from_end)?;
        Some((self.region.shape[axis], self.region.strides[axis]))
    }

    /// What a launch checks of its own arrays, for all the pieces of this target before the first.
    fn check(&self, map: &str, name: &str, on: &Launch<'_>, inputs: &[Input<'_>]) -> Result<()> {
        let describe = |name: &str| format!("argument '{name}' of map '{map}'");
        on.device().require_own(self.allocation.device(), || describe(name))?;
        let written = self.allocation.use_of(self.region, Mode::Write);
        for (other, array) in arrays(inputs) {
            on.device().require_own(array.allocation.device(), || describe(other))?;
            let is_foreign = self.allocation.is_foreign() || array.allocation.is_foreign();
            if is_foreign && written.clashes(&array.allocation.use_of(array.region, Mode::Read)) {
                let other = format!("argument '{other}'");
                return Err(Error::Overlap { written: describe(name), other });
            }
        }
        Ok(())
    }

    /// The elements from `offset`, which must all be this array's.
    fn layout<T: Element, const N: usize>(
        &self,
        offset: isize,
        shape: [usize; N],
        mut strides: [isize; N],
    ) -> Layout<N> {
        assert!(self.element == TypeId::of::<T>(), "a map's kernel has its arguments' types");
        // The fastest versions ask for this.
        if shape[N - 1] == 1 {
            strides[N - 1] = 1;
        }
        let element_bytes = size_of::<T>();
        let address = self.region.address.wrapping_add_signed(offset as i64 * element_bytes as i64);
        Layout { address, element_bytes, shape, strides }
    }
}

impl<'a> Piece<'a> {
    /// Its shape and stream.
    pub fn launch(&self) -> Launch<'a> {
        self.launch
    }

    /// Whether the first operand is the target.
    pub fn is_in_place(&self) -> bool {
        matches!(self.inputs[0].source, Source::Target)
    }

    /// Its part of the result.
    pub fn target<T: Element>(&self) -> ViewMut<'a, T, 3> {
        let Piece { part, target, .. } = self;
        let layout = target.layout::<T, 3>(part.offsets[0], part.shape(), part.strides(0));
        ViewMut::new(target.allocation, layout)
    }

    /// An operand as one value, as an element for each column, and as one for each row. The arrays
    /// that don't apply have no columns.
    pub fn operand<T: Element>(&self, at: usize) -> (T, View<'a, T, 3>, View<'a, T, 3>) {
        let (Piece { part, .. }, [planes, rows, columns]) = (self, self.part.shape());
        let (address, element_bytes) = (MAX_ALIGNMENT as u64, size_of::<T>());
        let empty = Layout { address, element_bytes, shape: [planes, rows, 0], strides: [0, 0, 1] };
        let (empty, strides) = (View::new(self.nothing, empty), part.strides(1 + at));
        let view = |array: &Strided<'a>, columns| {
            let shape = [planes, rows, columns];
            View::new(array.allocation, array.layout::<T, 3>(part.offsets[1 + at], shape, strides))
        };
        match &self.inputs[at].source {
            Source::Scalar(value) => (*crate::launch::values(*value), empty, empty),
            Source::Array(array) if strides[2] == 0 => (T::zeroed(), empty, view(array, 1)),
            Source::Array(array) => (T::zeroed(), view(array, columns), empty),
            Source::Target => (T::zeroed(), empty, empty),
        }
    }
}
