//! A launch of a tile kernel, with its memory before and after.
//!
//! Each array is fitted to what the plain interpreter touched, so a lane that is masked off is
//! usually out of bounds. Some launches then get an array that is too short.

use std::fmt;

use chalco_compiler::Dtype;
use chalco_compiler::interpreter::TileFault;
use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::numbers::{Number, is_float};
use super::reference::{self, Outcome, Place};
use super::text::array_name;
use super::tree::{Array, Kernel, Scalar};
use crate::numbers::pick;

/// Bytes on either side of each array that must stay as they are.
const MARGIN: usize = 64;
const FILLING: u8 = 0x5B;
/// No array is fitted to an offset beyond this.
const LONGEST: u64 = 1 << 17;

/// The arguments of a launch, and what it must do.
#[derive(Default)]
pub struct Case {
    /// The programs along x and y.
    pub grid: [usize; 2],
    /// The arguments that come first.
    pub views: Vec<View>,
    /// The rest.
    pub scalars: Vec<i32>,
    /// All the arrays, with margins. It must be put at a multiple of 16 bytes.
    pub memory: Vec<u8>,
    expected: Vec<u8>,
    /// Which bytes are of writable elements.
    is_writable: Vec<bool>,
    /// The bytes that two stores write in no order.
    contested: FxHashSet<usize>,
    /// The faults that it may report.
    faults: Vec<TileFault>,
    /// A load that nothing uses is not checked.
    must_fault: bool,
    is_unspecified: bool,
}

/// An array in a launch's memory.
#[derive(Debug)]
pub struct View {
    /// The byte at which element zero is.
    pub address: usize,
    /// The extent of each axis.
    pub extents: Vec<usize>,
    /// In elements.
    pub strides: Vec<i64>,
}

/// Decides where a launch departs from the tidy one that the fastest version asks for.
struct Blemishes<'a> {
    rng: &'a mut Rng,
    percentage: usize,
}

impl Blemishes<'_> {
    fn or<T: Clone>(&mut self, tidy: T, others: &[T]) -> T {
        if self.rng.usize(..100) < self.percentage { pick(self.rng, others) } else { tidy }
    }

    fn strides(&mut self, array: &Array) -> Vec<i64> {
        let last = if array.takes_last_stride { self.or(1, &[-1, 2, 3, 16]) } else { 1 };
        if array.rank < 2 {
            return vec![last];
        }
        let row = array.columns * last.abs();
        let tidy = (row + 15) / 16 * 16 + pick(self.rng, &[0, 0, 16]);
        let (repeated, turned) = (
            if array.is_written { tidy } else { 0 },
            if array.takes_last_stride { [1, 144] } else { [tidy + 8, 1] },
        );
        let pitches = [row, row + 1, tidy + 2, tidy + 4, -row, -tidy, repeated];
        let mut others = Vec::from(pitches.map(|pitch| [pitch, last]));
        others.push(turned);
        self.or([tidy, last], &others).into()
    }

    fn scalar(&mut self, scalar: Scalar, views: &[View]) -> i64 {
        match scalar {
            Scalar::Stride(array, axis) => views[array].strides[axis],
            Scalar::Huge => (1 << 31) - 16 * self.rng.i64(1..5) + self.or(0, &[-1, 2, 8, 15]),
            Scalar::Size(most) => {
                let any = if self.rng.u8(..4) == 0 {
                    self.rng.i64(0..=most)
                } else {
                    self.rng.i64(most / 2..=most)
                };
                let tidy = (any + 15) / 16 * 16;
                let short = [1, 2, 4, 8].map(|less| (tidy - less).max(0));
                self.or(
                    if most < 16 { any } else { tidy },
                    &[&short[..], &[any, any, 1, 0]].concat(),
                )
            }
        }
    }
}

impl View {
    /// The indices that lead to `offset`, if the extents allow.
    fn indices(&self, offset: i64) -> Option<[usize; 2]> {
        let index = |part: i64, stride: i64| match stride {
            0 => (part == 0).then_some(0),
            _ => usize::try_from(part / stride).ok().filter(|_| part % stride == 0),
        };
        let [first, second] = [self.strides[0], self.strides.get(1).copied().unwrap_or(0)];
        let within =
            |short: i64, long: i64| (offset * short.signum()).rem_euclid(long) * short.signum();
        let part = match first.abs() >= second.abs() {
            true => offset - within(second, first),
            false => within(first, second),
        };
        Some([index(part, first)?, index(offset - part, second)?])
    }

    fn has(&self, offset: i64) -> bool {
        offset.unsigned_abs() < 1 << 60
            && self
                .indices(offset)
                .is_some_and(|at| at.iter().zip(&self.extents).all(|(at, extent)| at < extent))
    }

    fn offsets(&self) -> Vec<i64> {
        self.extents.iter().zip(&self.strides).fold(vec![0], |starts, (&extent, &stride)| {
            starts
                .iter()
                .flat_map(|start| (0..extent as i64).map(move |at| start + at * stride))
                .collect()
        })
    }
}

fn initial(array: &Array, (number, offset): Place, seed: u64) -> Number {
    let bits = Rng::with_seed(seed ^ (number as u64) << 56 ^ offset as u64).u64(..);
    match array.below {
        Some(bound) => Number::Int((bits % bound as u64).into()),
        None if is_float(array.dtype) => Number::Float((bits % 15) as f64 - 7.0),
        None if seed.is_multiple_of(2) && array.dtype != Dtype::Bool => {
            Number::wrapped(i128::from(bits % 23) - 4, array.dtype)
        }
        None => Number::wrapped(bits.into(), array.dtype),
    }
}

impl Case {
    /// `None` if the kernel's loops go on too long in it. Its arguments are tidied just enough to
    /// lessen the conditions that it leaves `unmet`.
    pub fn random(kernel: &Kernel, seed: u64, unmet: impl Fn(&Self) -> usize) -> Option<Self> {
        let (rng, arrays) = (&mut Rng::with_seed(seed), &kernel.arrays);
        let mut case = Self::draft(kernel, rng);
        case.tidy(kernel, unmet);
        let initial = |place: Place| initial(&arrays[place.0], place, seed);
        let outcome = reference::run(kernel, case.grid, &case.scalars, &initial)?;
        let views = &mut case.views;
        let places = outcome.touches.iter().map(|touch| touch.place);
        for (array, offset) in places.filter(|place| place.1.unsigned_abs() <= LONGEST) {
            let indices = views[array].indices(offset).into_iter().flatten();
            views[array]
                .extents
                .iter_mut()
                .zip(indices)
                .for_each(|(extent, at)| *extent = (at + 1).max(*extent));
        }
        if rng.u8(..6) == 0 && !views.is_empty() {
            let extents = &mut views[rng.usize(..arrays.len())].extents;
            let axis = rng.usize(..extents.len());
            extents[axis] = extents[axis].saturating_sub(pick(rng, &[1, 1, 1, 3, 40, usize::MAX]));
        }
        for (at, array) in arrays.iter().enumerate() {
            case.place(at, array, &|offset| initial((at, offset)));
        }
        case.expect(kernel, &outcome);
        Some(case)
    }

    /// It has no memory yet. Each array is empty, and its address is only its misalignment.
    fn draft(kernel: &Kernel, rng: &mut Rng) -> Self {
        let grid = kernel.grid.map(|most| rng.usize(1..=most).max(rng.usize(1..=most)));
        let few = 100 / (kernel.arrays.len() + kernel.scalars.len()).max(1);
        let mut blemishes = Blemishes { percentage: pick(rng, &[0, few, few, 30, 70]), rng };
        let views = Vec::from_iter(kernel.arrays.iter().map(|array| {
            let (strides, skipped) = (blemishes.strides(array), blemishes.or(0, &[1, 2, 4, 8]));
            View {
                address: skipped * array.dtype.size() as usize,
                extents: vec![0; strides.len()],
                strides,
            }
        }));
        let scalars = kernel.scalars.iter().map(|&scalar| blemishes.scalar(scalar, &views) as i32);
        Self { grid, scalars: scalars.collect(), views, ..Self::default() }
    }

    fn tidy(&mut self, kernel: &Kernel, unmet: impl Fn(&Self) -> usize) {
        let scalars = self.scalars.clone();
        let addresses = Vec::from_iter(self.views.iter().map(|view| view.address as i64));
        let mut improve = |own: i64, set: &dyn Fn(&mut Self, i64)| {
            let (before, multiples) =
                (unmet(self), [2, 4, 8, 16].map(|it| own + (-own & (it - 1))));
            let helps = |&value: &i64| (set(self, value), unmet(self) < before).1;
            let value = multiples.into_iter().filter(|&it| it != 0).chain([1]).find(helps);
            set(self, value.unwrap_or(own));
        };
        for (at, own) in scalars.into_iter().enumerate() {
            improve(own.into(), &|case, value| {
                case.scalars[at] = value as i32;
                if let Scalar::Stride(array, axis) = kernel.scalars[at] {
                    case.views[array].strides[axis] = value;
                }
            });
        }
        for (at, own) in addresses.into_iter().enumerate() {
            improve(own, &|case, value| case.views[at].address = value as usize);
        }
    }

    /// One program, with slices that hold these values before and after it.
    pub(super) fn given(
        kernel: &Kernel,
        scalars: &[i32],
        before: &[Vec<i32>],
        after: &[Vec<i32>],
    ) -> Self {
        let [case, ended] = [before, after].map(|contents| {
            let mut case = Self { grid: [1, 1], scalars: scalars.into(), ..Self::default() };
            for (at, (array, values)) in kernel.arrays.iter().zip(contents).enumerate() {
                case.views.push(View { address: 0, extents: vec![values.len()], strides: vec![1] });
                case.place(at, array, &|offset| {
                    Number::of(values[offset as usize].into(), array.dtype)
                });
            }
            case
        });
        Self { expected: ended.memory, ..case }
    }

    /// The same, with a scalar `assert` that must fail.
    pub(super) fn failing(self) -> Self {
        Self { faults: vec![TileFault { element: 0, access: None }], must_fault: true, ..self }
    }

    /// Adds an array to the memory, as misaligned as it is.
    fn place(&mut self, at: usize, array: &Array, initial: &dyn Fn(i64) -> Number) {
        let (view, size) = (&mut self.views[at], array.dtype.size() as usize);
        let offsets = view.offsets();
        let [before, after] =
            [-1, 1].map(|sign| offsets.iter().map(|it| it * sign).max().unwrap_or(0) as usize);
        view.address += (self.memory.len() + MARGIN + before * size).next_multiple_of(16);
        self.memory.resize(view.address + (after + 1) * size + MARGIN, FILLING);
        self.is_writable.resize(self.memory.len(), false);
        for offset in offsets {
            let start = (view.address as i64 + offset * size as i64) as usize;
            let bytes = initial(offset).bits(array.dtype).to_le_bytes();
            self.memory[start..start + size].copy_from_slice(&bytes[..size]);
            self.is_writable[start..start + size].fill(array.is_written);
        }
    }

    fn expect(&mut self, kernel: &Kernel, outcome: &Outcome) {
        let fault = |element: usize, access| TileFault { element: element as u64, access };
        self.faults.extend(outcome.failures.iter().map(|&element| fault(element, None)));
        (self.must_fault, self.is_unspecified) = (!self.faults.is_empty(), outcome.is_unspecified);
        for touch in outcome.touches.iter().filter(|it| !self.views[it.place.0].has(it.place.1)) {
            self.faults
                .push(fault(touch.element, Some((array_name(touch.place.0), touch.place.1))));
            self.must_fault |= touch.writes;
        }
        self.expected = self.memory.clone();
        for (&(array, offset), cell) in
            outcome.cells.iter().filter(|(at, _)| self.views[at.0].has(at.1))
        {
            let dtype = kernel.arrays[array].dtype;
            let start = self.views[array].address as i64 + offset * dtype.size() as i64;
            let bytes = &cell.value.bits(dtype).to_le_bytes()[..dtype.size() as usize];
            let place = start as usize..start as usize + bytes.len();
            self.expected[place.clone()].copy_from_slice(bytes);
            self.contested.extend(place.filter(|_| cell.is_contested));
        }
    }

    /// The arguments' words, if the memory is at `base`.
    pub(crate) fn words(&self, kernel: &Kernel, base: u64) -> Vec<u64> {
        let mut words = Vec::new();
        for (array, view) in kernel.arrays.iter().zip(&self.views) {
            words.push(base + view.address as u64);
            words.extend(view.extents.iter().map(|&extent| extent as u64));
            words.extend(view.strides[..array.rank].iter().map(|&stride| stride as u64));
        }
        words.extend(self.scalars.iter().map(|&scalar| u64::from(scalar as u32)));
        words
    }

    /// What it does, as a tally names it.
    pub fn kind(&self) -> &'static str {
        match () {
            () if self.is_unspecified => "with an open result",
            () if !self.faults.is_empty() => "that fault",
            () if self.expected == self.memory => "that write nothing",
            () => "that write",
        }
    }

    /// Whether it is sure not to fault, and to have one result.
    pub(super) fn is_clean(&self) -> bool {
        !self.is_unspecified && self.faults.is_empty()
    }

    /// Whether the kernel itself leaves the order of some accesses open.
    pub fn may_race(&self) -> bool {
        self.is_unspecified || !self.contested.is_empty()
    }

    /// Holds the faults that a run reported against the plain interpreter's.
    ///
    /// # Errors
    /// If there are some, and none is right. After one, other warps may go astray.
    pub fn check_faults(&self, faults: &[TileFault]) -> Result<(), String> {
        if self.is_unspecified
            || faults.is_empty()
            || faults.iter().any(|it| self.faults.contains(it))
        {
            return Ok(());
        }
        let some = &self.faults[..self.faults.len().min(3)];
        Err(format!("it faults with {:?}, but the faults start with {some:?}", faults[0]))
    }

    /// Holds what a run did against what it must.
    ///
    /// # Errors
    /// The first difference.
    pub fn check(&self, has_faulted: bool, memory: &[u8]) -> Result<(), String> {
        if has_faulted && self.is_clean() {
            return Err("it faults, but should not".into());
        } else if !has_faulted && self.must_fault && !self.is_unspecified {
            return Err(format!("it doesn't fault with {:?}", self.faults[0]));
        }
        let is_exact = !has_faulted && !self.is_unspecified;
        let differs = |&at: &usize| {
            memory[at] != self.expected[at]
                && (is_exact && !self.contested.contains(&at) || !self.is_writable[at])
        };
        let Some(byte) =
            (memory != self.expected).then(|| (0..memory.len()).find(differs)).flatten()
        else {
            return Ok(());
        };
        let array = self.views.iter().rposition(|view| view.address <= byte).unwrap_or(0);
        let (name, place) = (array_name(array), byte as i64 - self.views[array].address as i64);
        let [got, wanted] = [memory, &self.expected].map(|all| &all[byte..all.len().min(byte + 8)]);
        Err(format!("the bytes from {place} of `{name}` are {got:02x?}, not {wanted:02x?}"))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "programs {:?}, scalars {:?}", self.grid, self.scalars)?;
        self.views.iter().enumerate().try_for_each(|(at, View { address, extents, strides })| {
            write!(f, ", {} {extents:?} by {strides:?} at {address}", array_name(at))
        })
    }
}
