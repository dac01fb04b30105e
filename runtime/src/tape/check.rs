//! Holds a tape's derivatives against central differences.

use super::Tape;
use crate::abi::Type;
use crate::base::require;
use crate::memory::journal::{Contents, identity};
use crate::memory::{Access, Layout, Parts, bytes_of};
use crate::scheduling::Mode;
use crate::{Allocate, Array, Device, DeviceBuffer, Element, Error, Result, Stream, View, ViewMut};

/// Of more floats than this, a sample is checked one by one. All are checked together.
const MOST_FLOATS: usize = 64;

/// Checks both modes of differentiation against central differences, on the CPU device.
///
/// `run` does some work on a tape, from a buffer that holds `input`, and returns the buffer with its result.
/// It is called up to a few hundred times, with small changes to the input. The error names the first element
/// whose derivative is wrong. At a kink, such as that of `abs` at 0, differences can be wrong too.
///
/// ```
/// use chalco::prelude::*;
///
/// #[gpu_kernel(differentiable)]
/// fn swing(x: &mut [f64]) {
///     py! { x[cuda.grid(1)] *= math.sin(x[cuda.grid(1)]) }
/// }
///
/// chalco::check_gradients(&[0.5, 2.0], |tape, mut x| {
///     swing(tape.threads(2), &mut x)?;
///     Ok(x)
/// })?;
/// # Ok::<(), chalco::Error>(())
/// ```
pub fn check_gradients<T: Element, U: Element, const N: usize>(
    input: &[T],
    run: impl Fn(&Tape, DeviceBuffer<T>) -> Result<DeviceBuffer<U, N>>,
) -> Result<()> {
    require!(!input.is_empty(), "there is no input to check the gradient for");
    let (device, tape) = (Device::cpu(), Tape::new(&Device::cpu()));
    let x = device.upload(input)?;
    // `run` may drop the buffer. This view is only a name for it, and is never read.
    let (allocation, layout) = (Access::new(&x, Mode::Read).allocation.clone(), *x.parts().1);
    let (same, y) = (View::<T>::new(&allocation, layout), run(&tape, x)?);
    let inputs = Floats::of(&tape, &same, "the input")?;
    let outputs = Floats::of(&tape, &y, "the result")?;
    let (start, values) = (inputs.read(input), outputs.read(&y.to_vec()?));

    let weights = Vec::from_iter((0..values.len()).map(scattered));
    let seed = outputs.upload::<U, N>(&weights, &vec![U::zeroed(); y.len()], y.shape())?;
    let gradient = inputs.read(&tape.backward_from(&y, &seed)?.of(&same)?.to_vec()?);
    let weights = outputs.read(&seed.to_vec()?);
    let is_rough = inputs.0.iter().chain(&outputs.0).any(|float| float.1 == Type::F32);
    let epsilon = if is_rough { f32::EPSILON.into() } else { f64::EPSILON };

    let check = |direction: &[f64], what: &str| {
        let at = |distance: f64| {
            let moved = Vec::from_iter(start.iter().zip(direction).map(|(x, d)| x + distance * d));
            let result = run(&Tape::new(&device), inputs.upload(&moved, input, [input.len()])?)?;
            Ok::<_, Error>(outputs.read(&result.to_vec()?))
        };
        let moved = inputs.upload(direction, &vec![T::zeroed(); input.len()], [input.len()])?;
        let tangents = outputs.read(&tape.forward(&same, &moved)?.of(&y)?.to_vec()?);
        let modes = [dot(&gradient, direction), dot(&weights, &tangents)];
        let mut estimates = Vec::new();
        // No one step suits every function, so any may agree.
        for step in [1.0, 1.0 / 16.0, 16.0, 1.0 / 256.0].map(|scale| scale * epsilon.cbrt()) {
            let (above, below) = (at(step)?, at(-step)?);
            let changes = weights.iter().zip(above.iter().zip(&below)).filter(|(_, (a, b))| a != b);
            let (mut slope, mut size, mut noise) = (0.0, 0.0, 0.0);
            for (weight, (above, below)) in changes {
                let change = weight * (above - below) / (2.0 * step);
                (slope, size) = (slope + change, size + change.abs());
                noise += (weight * above).abs() * epsilon / step;
            }
            let allowed =
                size * epsilon.cbrt() + if estimates.is_empty() { 4.0 * noise } else { 0.0 };
            if modes.iter().all(|mode| (mode - slope).abs() <= allowed + epsilon) {
                return Ok(());
            }
            estimates.push(slope);
        }
        let [reverse, forward] = modes;
        Err(Error::invalid(format!(
            "the derivative along {what} is {reverse:e} in reverse mode and {forward:e} in forward mode, but \
             {:e} by differences",
            estimates[0]
        )))
    };
    let (count, scale) =
        (start.len(), |at: usize| if start[at] == 0.0 { 1.0 } else { start[at].abs().min(1e30) });
    for at in (0..count.min(MOST_FLOATS)).map(|sample| sample * count / count.min(MOST_FLOATS)) {
        let (mut direction, floats) = (vec![0.0; count], count / input.len());
        direction[at] = scale(at);
        let part = if floats > 1 { format!("float {} of ", at % floats) } else { String::new() };
        check(&direction, &format!("{part}element {} (in steps of {:e})", at / floats, scale(at)))?;
    }
    check(
        &Vec::from_iter((0..count).map(|at| scale(at) * scattered(at + 1))),
        "a mix of all elements",
    )
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).filter(|(_, b)| **b != 0.0).map(|(a, b)| a * b).sum()
}

/// Numbers from 0.5 to 1.5 that follow no pattern of a kernel's: the multiples of the golden ratio.
fn scattered(at: usize) -> f64 {
    0.5 + (at as f64 * 0.618_033_988_749_895).fract()
}

/// The offset in bytes and the type of each float in an array.
struct Floats(Vec<(usize, Type)>);

impl Floats {
    fn of<T: Element, const N: usize>(
        tape: &Tape,
        array: &impl Array<T, N>,
        what: &str,
    ) -> Result<Floats> {
        let (record, bytes) = (tape.record()?, array.len() * size_of::<T>());
        let number = record.numbers().get(&identity(Access::new(array, Mode::Read).allocation));
        let contents =
            super::sweep::contents(&record)?[*number.ok_or_else(|| super::results::unmet(what))?];
        let (size, floats) = match contents {
            Some(Contents::Floats(ty)) => (ty.bytes() as usize, &[(0, ty)][..]),
            Some(Contents::Fields(size, floats)) => (size, floats),
            _ => {
                return Err(Error::invalid(format!(
                    "no kernel on the tape takes {what} as floats"
                )));
            }
        };
        let within =
            |start: usize| floats.iter().map(move |&(offset, ty)| (start + offset as usize, ty));
        Ok(Floats((0..bytes).step_by(size).flat_map(within).collect()))
    }

    fn read<T: Element>(&self, elements: &[T]) -> Vec<f64> {
        let bytes = bytes_of(elements);
        let read = |&(at, ty): &(usize, Type)| match ty {
            Type::F32 => bytemuck::pod_read_unaligned::<f32>(&bytes[at..at + 4]).into(),
            _ => bytemuck::pod_read_unaligned(&bytes[at..at + 8]),
        };
        self.0.iter().map(read).collect()
    }

    /// `elements`, with these values in their floats.
    fn upload<T: Element, const N: usize>(
        &self,
        values: &[f64],
        elements: &[T],
        shape: [usize; N],
    ) -> Result<DeviceBuffer<T, N>> {
        let mut bytes = bytes_of(elements).into_owned();
        for (&(at, ty), &value) in self.0.iter().zip(values) {
            match ty {
                Type::F32 => bytes[at..at + 4].copy_from_slice(&(value as f32).to_ne_bytes()),
                _ => bytes[at..at + 8].copy_from_slice(&value.to_ne_bytes()),
            }
        }
        let (buffer, device) = (Device::cpu().zeros(shape)?, Device::cpu());
        let (allocation, layout) = buffer.parts();
        let all = Layout::contiguous(layout.address, 1, [bytes.len()])?;
        Stream::default_on(&device)?.copy(&mut ViewMut::<u8>::new(allocation, all), &bytes)?;
        Ok(buffer)
    }
}
