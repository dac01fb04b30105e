//! Runs the derivative of each of a tape's entries, last first or in order.
//!
//! A buffer's derivatives are in a mirror of it, so a view's have the view's own strides. A buffer with no
//! mirror yet has zeros, and an entry that would see only those is skipped.

use std::collections::HashMap;
use std::sync::Arc;

use super::accumulate::accumulate;
use super::replay::{Saved, replay};
use super::results::{Derivative, Results, require_scalar, unmet};
use crate::abi::{Geometry, SCALAR_ROWS, table};
use crate::base::require;
use crate::drivers::Kernel;
use crate::launch::start;
use crate::memory::journal::*;
use crate::memory::{Access, MAX_ALIGNMENT, copy_on};
use crate::scheduling::Mode;
use crate::{Allocate, Array, DeviceBuffer, Element, Error, Result, Stream};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Backward,
    Forward,
}

pub(super) struct Sweep<'a> {
    record: &'a Record,
    stream: Stream,
    direction: Direction,
    contents: Vec<Option<Contents>>,
    derivatives: Vec<Option<Mirror>>,
    /// The table of each kernel's scalars, by the kernel's address.
    tables: HashMap<usize, DeviceBuffer<f64>>,
}

fn address_of(kernel: &'static Kernel) -> usize {
    std::ptr::from_ref(kernel).addr()
}

/// What each buffer holds.
pub(super) fn contents(record: &Record) -> Result<Vec<Option<Contents>>> {
    let mut contents = Vec::from_iter(record.buffers.iter().map(|buffer| buffer.contents));
    // A buffer that only copies touch holds what their other ends do.
    let mut partners = vec![Vec::new(); contents.len()];
    for entry in record.entries.iter().filter(|entry| matches!(entry.action, Action::Copy)) {
        let [to, from] = [0, 1].map(|at| entry.operands[at].buffer);
        partners[to].push(from);
        partners[from].push(to);
    }
    let mut known = Vec::from_iter((0..contents.len()).filter(|&it| contents[it].is_some()));
    while let Some(number) = known.pop() {
        for &other in &partners[number] {
            known.extend(contents[other].is_none().then_some(other));
            contents[other] = contents[other].or(contents[number]);
            require!(
                contents[other] == contents[number],
                "a copy on the tape joins buffers of different types, so floats would lose their derivatives"
            );
        }
    }
    Ok(contents)
}

impl<'a> Sweep<'a> {
    pub fn new(record: &'a Record, stream: Stream, direction: Direction) -> Result<Self> {
        let contents = contents(record)?;
        let derivatives = record.buffers.iter().map(|_| None).collect();
        Ok(Sweep { record, stream, direction, contents, derivatives, tables: HashMap::new() })
    }

    fn kernels(&self) -> Vec<&'static Kernel> {
        let mut all =
            Vec::from_iter(self.record.entries.iter().filter_map(|entry| match entry.action {
                Action::Launch { kernel, .. } => Some(kernel),
                _ => None,
            }));
        all.sort_by_key(|kernel| address_of(kernel));
        all.dedup_by_key(|kernel| address_of(kernel));
        all
    }

    fn refusal(&self, number: usize) -> Option<&'static str> {
        match self.contents[number] {
            Some(Contents::Integers) => Some("holds no floats"),
            _ => (!self.record.buffers[number].is_active()).then_some("is frozen"),
        }
    }

    /// Gives `array` the derivative `seed`.
    pub fn seed<T: Element, const N: usize>(
        &mut self,
        array: &impl Array<T, N>,
        seed: &impl Array<T, N>,
    ) -> Result<()> {
        let (what, its) = match self.direction {
            Direction::Backward => ("the output", "seed"),
            Direction::Forward => ("the input", "direction"),
        };
        let (shape, given, place) = (array.shape(), seed.shape(), Access::new(array, Mode::Read));
        require!(shape == given, "{what} has shape {shape:?}, but its {its} has {given:?}");
        self.stream.device().require_own(seed.device(), || format!("the {its}"))?;
        if array.is_empty() {
            return Ok(());
        }
        let number = self.record.numbers().get(&identity(place.allocation));
        let number = *number
            .filter(|&&it| self.record.buffers[it].uses.is_some())
            .ok_or_else(|| unmet(what))?;
        if let Some(reason) = self.refusal(number) {
            return Err(Error::invalid(format!("{what} {reason}")));
        }
        require!(!place.overlaps_itself(), "{what} has elements that share an address");
        let span = hull(&self.record.buffers[number].span, &place.region.span());
        let (stream, seed) = (&self.stream, Access::new(seed, Mode::Read));
        let mirror = self.derivatives[number].insert(Mirror::new(stream, span, true)?);
        let to = mirror.access(place.region, Mode::Write);
        let Some(contents @ Contents::Fields(..)) = self.contents[number] else {
            return copy_on(stream.queue(), to, seed);
        };
        // Only its floats count.
        let whole = Mirror::new(stream, place.region.span(), true)?;
        copy_on(stream.queue(), whole.access(place.region, Mode::Write), seed)?;
        accumulate(stream, contents, to, whole.access(place.region, Mode::Read))
    }

    /// Gives a scalar the tangent 1.
    pub fn seed_scalar(&mut self, name: &str, argument: &str) -> Result<()> {
        let kernels = self.kernels();
        let names = |it: &&'static Kernel| {
            let name = it.code.name;
            description(it).scalars.iter().map(move |&scalar| (name, scalar))
        };
        require_scalar(kernels.iter().flat_map(names), name, argument)?;
        for kernel in kernels.iter().filter(|kernel| kernel.code.name == name) {
            let row = Vec::from_iter(names(kernel).map(|it| f64::from(it.1 == argument)));
            self.tables.insert(address_of(kernel), self.stream.device().upload(&row)?);
        }
        Ok(())
    }

    pub fn run(mut self) -> Result<Results> {
        let (record, is_backward) = (self.record, self.direction == Direction::Backward);
        let has_scalars = is_backward && !record.has_frozen_scalars;
        let kernels = self.kernels();
        let with_scalars =
            kernels.iter().filter(|it| has_scalars && !description(it).scalars.is_empty());
        for kernel in with_scalars.clone() {
            let table =
                self.stream.device().zeros(SCALAR_ROWS * description(kernel).scalars.len())?;
            self.tables.insert(address_of(kernel), table);
        }

        let length = record.segment.unwrap_or(1);
        for (segment, entries) in ordered(record.entries.chunks(length).enumerate(), is_backward) {
            let saved = match record.segment {
                Some(_) => replay(record, &self.stream, entries)?,
                None => vec![entries[0].operands.iter().map(|it| it.saved.clone()).collect()],
            };
            for (at, (entry, saved)) in ordered(entries.iter().zip(saved).enumerate(), is_backward)
            {
                self.derive(entry, &saved)?;
                self.drop_unreachable(entry, segment * length + at);
            }
        }
        self.stream.synchronize()?;

        let mut scalars = Vec::new();
        for kernel in with_scalars {
            let (table, names) =
                (self.tables[&address_of(kernel)].to_vec()?, description(kernel).scalars);
            let total = |column: usize| table[column..].iter().step_by(names.len()).sum();
            scalars.extend(
                names.iter().enumerate().map(|(at, &name)| ((kernel.code.name, name), total(at))),
            );
        }
        let buffers = (0..record.buffers.len()).map(|number| Derivative {
            _allocation: record.buffers[number].allocation.clone(),
            mirror: self.derivatives[number].take(),
            refusal: self.refusal(number),
        });
        let (buffers, numbers) = (buffers.collect(), record.numbers().clone());
        Ok(Results {
            stream: self.stream,
            numbers,
            buffers,
            scalars: has_scalars.then_some(scalars),
        })
    }

    /// Frees the derivatives that neither a later entry nor the caller can ask for.
    fn drop_unreachable(&mut self, entry: &Entry, at: usize) {
        for number in entry.operands.iter().map(|operand| operand.buffer) {
            let buffer = &self.record.buffers[number];
            let end = buffer
                .uses
                .map(|it| if self.direction == Direction::Backward { it.0 } else { it.1 });
            let is_held = |it: Arc<_>| self.record.numbers().get(&identity(&it)) == Some(&number);
            if end == Some(at) && !buffer.allocation.upgrade().is_some_and(is_held) {
                self.derivatives[number] = None;
            }
        }
    }

    fn has(&self, operand: &Operand) -> bool {
        self.derivatives[operand.buffer].is_some()
    }

    fn ensure(&mut self, operand: &Operand) -> Result<()> {
        if !self.has(operand) && self.refusal(operand.buffer).is_none() {
            let span = self.record.buffers[operand.buffer].span.clone();
            self.derivatives[operand.buffer] = Some(Mirror::new(&self.stream, span, true)?);
        }
        Ok(())
    }

    fn access<'b>(&'b self, operand: &'b Operand, mode: Mode) -> Option<Access<'b>> {
        Some(self.derivatives[operand.buffer].as_ref()?.access(operand.region.region(), mode))
    }

    fn derive(&mut self, Entry { action, operands }: &Entry, saved: &Saved) -> Result<()> {
        match (action, &operands[..], self.direction) {
            (Action::Launch { kernel, words, geometry }, ..) => {
                return self.launch(kernel, words, *geometry, operands, saved);
            }
            (Action::Copy, [target, source], Direction::Forward) if self.has(source) => {
                self.ensure(target)?;
                if let Some((to, from)) =
                    self.access(target, Mode::Write).zip(self.access(source, Mode::Read))
                {
                    return copy_on(self.stream.queue(), to.overwriting(), from);
                }
            }
            (Action::Copy, [target, source], Direction::Backward) if self.has(target) => {
                self.ensure(source)?;
                self.add_back(target, source)?;
            }
            _ => {}
        }
        self.access(&operands[0], Mode::Write)
            .map_or(Ok(()), |to| fill_with_zeros(&self.stream, to))
    }

    /// Adds the adjoint of a copy's target to that of its source.
    fn add_back(&self, target: &Operand, source: &Operand) -> Result<()> {
        let Some((from, to)) =
            self.access(target, Mode::Read).zip(self.access(source, Mode::Write))
        else {
            return Ok(());
        };
        let unknown = || {
            Error::invalid(
                "no kernel on the tape takes these copies, so it can't tell where their floats are",
            )
        };
        let (stream, contents) = (&self.stream, self.contents[source.buffer].ok_or_else(unknown)?);
        if from.is_contiguous() && to.is_contiguous() {
            return accumulate(stream, contents, to, from);
        }
        let (term, sum) = (
            Snapshot::new(stream, from.region, from)?,
            Snapshot::new(stream, source.region.region(), to)?,
        );
        accumulate(stream, contents, sum.access(Mode::Write), term.access(Mode::Read))?;
        sum.restore(stream, self.derivatives[source.buffer].as_ref().expect("it has an access"))
    }

    fn launch(
        &mut self,
        original: &'static Kernel,
        given: &[u64],
        mut geometry: Geometry,
        operands: &[Operand],
        saved: &Saved,
    ) -> Result<()> {
        let (derivatives, kernels) = original.derivatives.expect("a tape takes no other kernel");
        let is_backward = self.direction == Direction::Backward;
        let array =
            |operand: &Operand| &derivatives.arrays[operand.place.expect("it is a launch's")];
        let active = || operands.iter().filter(|operand| array(operand).shadow.is_some());
        let is_output = |operand: &&Operand| operand.mode == Mode::Write;
        let has_work = match self.direction {
            Direction::Backward => active().filter(is_output).any(|it| self.has(it)),
            Direction::Forward => {
                active().any(|it| self.has(it)) || self.tables.contains_key(&address_of(original))
            }
        };
        if !has_work {
            return Ok(());
        }
        active().filter(|it| is_backward || is_output(it)).try_for_each(|it| self.ensure(it))?;

        let refuse = |reason: &str| Error::LaunchShape {
            kernel: original.code.name.into(),
            reason: reason.into(),
        };
        let too_large = || refuse("its derivative needs more shared memory than a block can have");
        let &(kernel, count) = kernels.get(usize::from(!is_backward)).ok_or_else(too_large)?;
        let (stream, mut words) = (&self.stream, vec![0; count]);
        words[..derivatives.argument_words].copy_from_slice(&given[..derivatives.argument_words]);
        words[kernel.code.surplus_words.clone()]
            .copy_from_slice(&given[original.code.surplus_words.clone()]);
        let last_words = &mut words[derivatives.first_table_word..];
        let distance = geometry.shared_bytes.next_multiple_of(16);
        last_words[table::SHARED_DISTANCE] = distance.into();
        last_words[table::SHARED_BYTES] = geometry.shared_bytes.into();
        if !is_backward && kernel.code.has_dynamic_shared {
            geometry.shared_bytes = 2 * distance;
        }
        let shared_bytes = geometry.shared_bytes + kernel.code.static_shared_bytes;
        if shared_bytes as usize > stream.device().properties().max_shared_bytes {
            return Err(too_large());
        }
        let mut accesses = Vec::from_iter(
            self.tables.get(&address_of(original)).map(|it| Access::new(it, Mode::Write)),
        );
        if let [scalars] = accesses[..] {
            last_words[table::ADDRESS] = scalars.region.address;
            (last_words[table::LEN], last_words[table::IS_GIVEN]) =
                (scalars.region.len() as u64, 1);
        }

        // A kernel takes its arrays not to overlap, so the adjoints of two views of one input are kept apart.
        let (mut copies, mut apart) = (Vec::new(), Vec::new());
        for (at, (operand, saved)) in operands.iter().zip(saved).enumerate() {
            let span = operand.region.region().span();
            let copied =
                saved.as_ref().filter(|it| array(operand).is_written || !it.keeps_strides());
            let copy = copied.map(|_| Mirror::new(stream, span.clone(), false)).transpose()?;
            copied
                .zip(copy.as_ref())
                .map_or(Ok(()), |(saved, copy)| saved.restore(stream, copy))?;
            let overlaps = |other: &Operand| {
                let theirs = other.region.region().span();
                other.buffer == operand.buffer
                    && other.mode == Mode::Read
                    && theirs.start < span.end
                    && span.start < theirs.end
            };
            let is_apart = is_backward
                && operand.mode == Mode::Read
                && self.has(operand)
                && operands[..at].iter().any(overlaps);
            apart.push(is_apart.then(|| Mirror::new(stream, span.clone(), true)).transpose()?);
            copies.push(copy);
        }
        for array in derivatives.arrays {
            words[array.words.address] = MAX_ALIGNMENT as u64;
            if let Some(shadow) = array.shadow {
                words.copy_within(array.words.address..array.words.strides().end, shadow.address);
            }
        }
        for (((operand, saved), copy), apart) in operands.iter().zip(saved).zip(&copies).zip(&apart)
        {
            let (array, region) = (array(operand), operand.region.region());
            if array.is_read {
                let own = || saved.as_ref().expect("the journal has kept it").access(Mode::Read);
                let access =
                    copy.as_ref().map_or_else(own, |copy| copy.access(region, Mode::Write));
                words[array.words.address] = accesses.push_mut(access).region.address;
            }
            if let Some((shadow, mirror)) =
                array.shadow.zip(apart.as_ref().or(self.derivatives[operand.buffer].as_ref()))
            {
                words[shadow.address] =
                    accesses.push_mut(mirror.access(region, Mode::Write)).region.address;
                words[shadow.strides().end] = 1;
            }
        }
        (kernel.code.derive)(&mut words, &geometry);
        // SAFETY: each array that the kernel touches is now in `accesses`, with the original's extents and
        // strides. Those that it writes are private copies and derivatives, which don't overlap.
        unsafe {
            start(stream.queue(), kernel, &mut words, &geometry, accesses.iter().map(|it| &**it))
        }?;

        for (operand, apart) in operands.iter().zip(&apart) {
            if let (Some(apart), Some(to), Some(contents)) =
                (apart, self.access(operand, Mode::Write), self.contents[operand.buffer])
            {
                accumulate(
                    stream,
                    contents,
                    to,
                    apart.access(operand.region.region(), Mode::Read),
                )?;
            }
        }
        Ok(())
    }
}

fn ordered<T>(
    mut items: impl DoubleEndedIterator<Item = T>,
    is_reversed: bool,
) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || if is_reversed { items.next_back() } else { items.next() })
}
