//! Prints an array's values, shortened as NumPy's are.

use std::any::Any;
use std::fmt::{self, Debug, Formatter, Write};
use std::ops::Range;

use super::{Access, fetch};
use crate::scheduling::{self, Mode, capture};
use crate::{Array, Complex, Element, Error, Result, View};

/// An array of more elements than this shows only the ends of its long axes.
const THRESHOLD: usize = 1000;
const EDGE: usize = 3;
const LINE_WIDTH: usize = 75;

/// `fmt::Error` would make `println!` panic, so a failure is printed in place of the values.
pub(super) fn display<T: Element + Debug, const N: usize>(
    array: View<'_, T, N>,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let shortens = array.len() > THRESHOLD && !f.alternate();
    let is_cut = array.shape().map(|extent| shortens && extent > 2 * EDGE);
    let shape: [usize; N] =
        std::array::from_fn(|axis| if is_cut[axis] { 2 * EDGE } else { array.shape()[axis] });
    let values = match shown(array, &shape, &is_cut) {
        Ok(values) if values.is_empty() => return f.write_str("[]"),
        Ok(values) => values,
        Err(error) => return write!(f, "<{error}>"),
    };
    let cells = Vec::from_iter(values.iter().map(|value| text(value, f.precision())));
    let mut widths = vec![f.width().unwrap_or(0); shape.last().copied().unwrap_or(1)];
    for row in cells.chunks(widths.len()) {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.len().max(*width));
    }
    // Rows that wrap line up only if all their columns are as wide.
    if N + widths.iter().map(|width| width + 2).sum::<usize>() > LINE_WIDTH {
        let widest = widths.iter().copied().max().unwrap_or(0);
        widths.fill(widest);
    }
    Table { shape: &shape, is_cut: &is_cut, widths }.write(f, 0, &cells)
}

/// The elements that are printed, in row-major order. No others are copied, and no fault is taken.
fn shown<T: Element, const N: usize>(
    array: View<'_, T, N>,
    shape: &[usize; N],
    is_cut: &[bool; N],
) -> Result<Vec<T>> {
    capture::refuse("access by the host")?;
    let mut corners = vec![(array, shape.map(|extent| 0..extent))];
    for axis in (0..N).filter(|&axis| is_cut[axis]) {
        let last = array.shape()[axis] - EDGE;
        for (whole, mut places) in std::mem::take(&mut corners) {
            for (from, to) in [(0, 0), (last, EDGE)] {
                places[axis] = to..to + EDGE;
                corners.push((whole.slice_axis(axis, from..from + EDGE, 1)?, places.clone()));
            }
        }
    }
    let (queue, access) =
        (scheduling::default_queue(array.device())?, Access::new(&array, Mode::Read));
    if let Some(fault) = access.peek_fault()? {
        return Err(Error::Fault(fault));
    }
    let mut values = zeroed(shape.iter().product())?;
    for (corner, places) in corners {
        let mut part = zeroed(corner.len())?;
        fetch(&queue, None, &mut part, corner)?;
        for (number, value) in part.into_iter().enumerate() {
            values[place(number, &places, shape)] = value;
        }
    }
    Ok(values)
}

fn zeroed<T: Element>(len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes, memory: "host" })
}

/// The row-major position in `shape` of the element with this number in a part of it.
fn place(mut number: usize, part: &[Range<usize>], shape: &[usize]) -> usize {
    let (mut place, mut stride) = (0, 1);
    for (range, extent) in part.iter().zip(shape).rev() {
        place += (range.start + number % range.len()) * stride;
        (number, stride) = (number / range.len(), stride * extent);
    }
    place
}

/// `Debug` suits numbers best, since it writes 1e-9 so, but for complex ones it names the fields.
fn text(value: &(impl Debug + Any), precision: Option<usize>) -> String {
    let plain = |value: &dyn Debug| match precision {
        Some(precision) => format!("{value:.precision$?}"),
        None => format!("{value:?}"),
    };
    let complex = |re: &dyn Debug, im: &dyn Debug| match plain(im) {
        im if im.starts_with('-') => format!("{}{im}i", plain(re)),
        im => format!("{}+{im}i", plain(re)),
    };
    let any: &dyn Any = value;
    match (any.downcast_ref::<Complex<f32>>(), any.downcast_ref::<Complex<f64>>()) {
        (Some(value), _) => complex(&value.re, &value.im),
        (_, Some(value)) => complex(&value.re, &value.im),
        _ => plain(value),
    }
}

struct Table<'a> {
    /// Of what is shown.
    shape: &'a [usize],
    is_cut: &'a [bool],
    /// For each index of the last axis.
    widths: Vec<usize>,
}

impl Table<'_> {
    fn write(&self, f: &mut Formatter<'_>, axis: usize, cells: &[String]) -> fmt::Result {
        let inner_axes = match self.shape.len() - axis {
            0 => return write!(f, "{:>1$}", cells[0], self.widths[0]),
            1 => return self.write_row(f, cells),
            axes => axes - 1,
        };
        let gap = format!(",{}{}", "\n".repeat(inner_axes), " ".repeat(axis + 1));
        f.write_char('[')?;
        for (index, part) in cells.chunks(cells.len() / self.shape[axis]).enumerate() {
            if self.is_cut[axis] && index == EDGE {
                write!(f, "{gap}...")?;
            }
            if index > 0 {
                f.write_str(&gap)?;
            }
            self.write(f, axis + 1, part)?;
        }
        f.write_char(']')
    }

    fn write_row(&self, f: &mut Formatter<'_>, cells: &[String]) -> fmt::Result {
        let indent = self.shape.len();
        let padded = cells.iter().zip(&self.widths).map(|(cell, width)| format!("{cell:>width$}"));
        let mut words = Vec::from_iter(padded);
        if self.is_cut[indent - 1] {
            words.insert(EDGE, "...".to_owned());
        }
        write!(f, "[{}", words[0])?;
        let mut column = indent + words[0].len();
        for word in &words[1..] {
            column += 2 + word.len();
            if column + indent > LINE_WIDTH {
                write!(f, ",\n{:indent$}{word}", "")?;
                column = indent + word.len();
            } else {
                write!(f, ", {word}")?;
            }
        }
        f.write_char(']')
    }
}
