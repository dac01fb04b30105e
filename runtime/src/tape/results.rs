//! What a sweep leaves.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Weak};

use super::derived::Unfinished;
use crate::base::require;
use crate::memory::journal::{CopyOnWrite, hull, identity};
use crate::memory::{Access, Allocation, copy_on};
use crate::scheduling::Mode;
use crate::{Allocate, Array, DeviceBuffer, Element, Error, Result, Stream};

/// The gradients of one output, from [`Tape::backward`](crate::Tape::backward).
pub struct Gradients(pub(super) Results);

/// The derivatives along one direction, from [`Tape::forward`](crate::Tape::forward).
pub struct Tangents(pub(super) Results);

pub(super) struct Results {
    pub stream: Stream,
    pub numbers: HashMap<(usize, u64), usize>,
    pub buffers: Vec<Derivative>,
    pub unfinished: Option<Unfinished>,
    /// By kernel and argument. `None` if they are frozen.
    pub scalars: Option<Scalars>,
}

pub(super) type Scalars = Vec<((&'static str, &'static str), f64)>;

pub(super) struct Derivative {
    /// It keeps the buffer's identity from passing to another.
    pub _allocation: Weak<Allocation>,
    /// Zeros, if there is none.
    pub mirror: Option<Arc<CopyOnWrite>>,
    /// Why it has no derivative.
    pub refusal: Option<&'static str>,
}

impl Gradients {
    /// The gradient with respect to what `array` held when the tape first met it. Any view will do.
    ///
    /// A complex number's is that of its real part, plus `i` times that of its imaginary part. A record's
    /// fields that aren't floats get zeros.
    pub fn of<T: Element, const N: usize>(
        &self,
        array: &impl Array<T, N>,
    ) -> Result<DeviceBuffer<T, N>> {
        self.0.of(array)
    }

    /// The gradient with respect to a float that was passed by value, such as `dt` or `p.gravity[1]`. It is
    /// the sum over all launches of the kernels with this name.
    pub fn of_scalar(&self, kernel: &str, argument: &str) -> Result<f64> {
        let scalars = self
            .0
            .scalars
            .as_ref()
            .ok_or_else(|| Error::invalid("the tape's scalars are frozen"))?;
        require_scalar(scalars.iter().map(|it| it.0), kernel, argument)?;
        Ok(scalars.iter().filter(|it| it.0 == (kernel, argument)).map(|it| it.1).sum())
    }
}

impl Tangents {
    /// The derivative of `array`, as the tape has left it. Any view will do.
    pub fn of<T: Element, const N: usize>(
        &self,
        array: &impl Array<T, N>,
    ) -> Result<DeviceBuffer<T, N>> {
        self.0.of(array)
    }
}

pub(super) fn require_scalar<'a>(
    known: impl Iterator<Item = (&'a str, &'a str)>,
    kernel: &str,
    argument: &str,
) -> Result<()> {
    let mut known = Vec::from_iter(known);
    known.sort_unstable();
    known.dedup();
    require!(
        known.contains(&(kernel, argument)),
        "the tape has no kernel '{kernel}' with a float '{argument}': it has {known:?}"
    );
    Ok(())
}

pub(super) fn unmet(what: &str) -> Error {
    Error::invalid(format!(
        "the tape has not met {what}: was its kernel launched on the device instead?"
    ))
}

impl Results {
    fn of<T: Element, const N: usize>(
        &self,
        array: &impl Array<T, N>,
    ) -> Result<DeviceBuffer<T, N>> {
        let (stream, wanted) = (&self.stream, Access::new(array, Mode::Read));
        if array.is_empty() {
            return stream.zeros(array.shape());
        }
        let number =
            self.numbers.get(&identity(wanted.allocation)).ok_or_else(|| unmet("this array"))?;
        let Derivative { mirror, refusal, .. } = &self.buffers[*number];
        if let Some(reason) = refusal {
            return Err(Error::invalid(format!("this array has no derivative: it {reason}")));
        }
        let mut mirror = match (mirror, self.unfinished.as_ref().filter(|it| it.buffer == *number))
        {
            (_, Some(unfinished)) => Arc::new(unfinished.finish(stream)?),
            (None, None) => return stream.zeros(array.shape()),
            (Some(mirror), None) => match mirror.give_out(wanted.region) {
                Some(memory) => return DeviceBuffer::holding(memory, array.shape()),
                None => mirror.pin()?,
            },
        };
        let span = hull(&mirror.span, &wanted.region.span());
        if span != mirror.span {
            mirror = Arc::new(mirror.copied(stream, span)?);
        }
        let result = DeviceBuffer::on(stream.device(), Some(stream.queue()), array.shape(), false)?;
        let from = mirror.access(wanted.region, Mode::Read);
        copy_on(stream.queue(), Access::new(&result, Mode::Write).overwriting(), from)?;
        Ok(result)
    }
}

impl fmt::Debug for Gradients {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gradients").finish_non_exhaustive()
    }
}

impl fmt::Debug for Tangents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tangents").finish_non_exhaustive()
    }
}
