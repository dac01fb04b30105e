//! Runs the derivative of each of a tape's entries, last first or in order.
//!
//! A buffer's derivatives are in a mirror of it, so a view's have the view's own strides. A buffer with no
//! mirror yet has zeros, and an entry that would see only those is skipped.

use std::collections::HashMap;
use std::sync::Arc;

use super::accumulate::accumulate;
use super::derived::{DerivedLaunch, Shadow, Unfinished, array_of};
use super::replay::{Saved, replay};
use super::results::{Derivative, Results, require_scalar, unmet};
use crate::abi::SCALAR_ROWS;
use crate::base::require;
use crate::drivers::Kernel;
use crate::memory::journal::*;
use crate::memory::{Access, copy_on};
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
    /// Zeros that were made ahead of their need, by their buffer's number.
    spares: HashMap<usize, Mirror>,
    /// The seed itself, while it stands for the adjoints of the buffer of this number.
    lent: Option<(usize, Arc<CopyOnWrite>)>,
    unfinished: Option<Unfinished>,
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
        let (spares, lent, unfinished, tables) = Default::default();
        Ok(Sweep {
            record,
            stream,
            direction,
            contents,
            derivatives,
            spares,
            lent,
            unfinished,
            tables,
        })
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
        let fields = self.contents[number].filter(|it| matches!(it, Contents::Fields(..)));
        let is_all = fields.is_none() && place.is_contiguous() && span == place.region.span();
        if is_all && self.may_lend(number) {
            self.lent = CopyOnWrite::share(stream, seed, span.start).map(|it| (number, it));
            if self.lent.is_some() {
                return Ok(());
            }
        }
        let mirror = self.derivatives[number].insert(Mirror::new(stream, span, !is_all)?);
        let to = mirror.access(place.region, Mode::Write);
        let Some(contents) = fields else { return copy_on(stream.queue(), to, seed) };
        // Only its floats count.
        let whole = Mirror::new(stream, place.region.span(), true)?;
        copy_on(stream.queue(), whole.access(place.region, Mode::Write), seed)?;
        accumulate(stream, contents, to, whole.access(place.region, Mode::Read))
    }

    /// Whether a buffer is the output of one launch and no more, whose adjoint may only need to read.
    fn may_lend(&self, number: usize) -> bool {
        let only = self.record.buffers[number].uses.filter(|(first, last)| first == last);
        let Some(entry) = only.and_then(|it| self.record.entries.get(it.0)) else { return false };
        match Vec::from_iter(entry.operands.iter().filter(|it| it.buffer == number))[..] {
            [output] if output.mode == Mode::Write && self.direction == Direction::Backward => {
                array_of(entry, output).is_some_and(|it| !it.kept_by.is_empty())
            }
            _ => false,
        }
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

    /// Makes the zeros that the first derived launch will need.
    pub fn prepare(&mut self) -> Result<()> {
        let mut entries =
            ordered(self.record.entries.iter(), self.direction == Direction::Backward);
        for Operand { buffer, .. } in
            entries.next().and_then(|it| self.changes(it)).unwrap_or_default()
        {
            if !self.spares.contains_key(buffer) {
                self.spares.insert(*buffer, self.zeros(*buffer)?);
            }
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
            let table = self.stream.zeros(SCALAR_ROWS * description(kernel).scalars.len())?;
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
        if !self.stream.device().is_gpu() || kernels.iter().any(|it| description(it).may_fault) {
            self.stream.synchronize()?;
        }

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
            mirror: self.derivatives[number].take().map(|it| CopyOnWrite::new(&self.stream, it)),
            refusal: self.refusal(number),
        });
        let (buffers, numbers) = (buffers.collect(), record.numbers().clone());
        Ok(Results {
            stream: self.stream,
            numbers,
            buffers,
            unfinished: self.unfinished,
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
            let is_held = |it: Arc<_>| {
                self.record.numbers().get(&identity(&it)) == Some(&number) && has_owner(&it)
            };
            if end == Some(at) && !buffer.allocation.upgrade().is_some_and(is_held) {
                self.derivatives[number] = None;
            }
        }
    }

    fn has(&self, operand: &Operand) -> bool {
        self.derivatives[operand.buffer].is_some() || self.is_lent(operand)
    }

    fn is_lent(&self, operand: &Operand) -> bool {
        self.lent.as_ref().is_some_and(|it| it.0 == operand.buffer)
    }

    fn lacks(&self, operand: &Operand) -> bool {
        !self.has(operand) && self.refusal(operand.buffer).is_none()
    }

    fn zeros(&self, buffer: usize) -> Result<Mirror> {
        Mirror::new(&self.stream, self.record.buffers[buffer].span.clone(), true)
    }

    fn ensure(&mut self, operand @ &Operand { buffer, .. }: &Operand) -> Result<()> {
        if self.lacks(operand) {
            let zeros = self.spares.remove(&buffer).map_or_else(|| self.zeros(buffer), Ok)?;
            self.derivatives[buffer] = Some(zeros);
        }
        Ok(())
    }

    /// The operands that a launch's derivative gives their first derivatives, or `None` if it has no work.
    fn changes<'b>(&self, entry: &'b Entry) -> Option<Vec<&'b Operand>> {
        let Action::Launch { kernel, .. } = entry.action else { return None };
        let is_active = |it: &&Operand| array_of(entry, it).is_some_and(|it| it.shadow.is_some());
        let active = entry.operands.iter().filter(is_active);
        let has_work = active.clone().any(|it| match self.direction {
            Direction::Backward => it.mode == Mode::Write && self.has(it),
            Direction::Forward => self.has(it) || self.tables.contains_key(&address_of(kernel)),
        });
        let changed =
            active.filter(|it| self.direction == Direction::Backward || it.mode == Mode::Write);
        has_work.then(|| changed.filter(|it| self.lacks(it)).collect())
    }

    fn access<'b>(&'b self, operand: &'b Operand, mode: Mode) -> Option<Access<'b>> {
        Some(self.derivatives[operand.buffer].as_ref()?.access(operand.region.region(), mode))
    }

    fn derive(&mut self, entry: &Entry, saved: &Saved) -> Result<()> {
        let Entry { action, operands } = entry;
        match (action, &operands[..], self.direction) {
            (Action::Launch { kernel, .. }, ..) => return self.launch(kernel, entry, saved),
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
        let ((terms, from), (sums, to)) = (term.pin()?, sum.pin()?);
        accumulate(stream, contents, sums.access(to, Mode::Write), terms.access(from, Mode::Read))?;
        sum.restore(stream, self.derivatives[source.buffer].as_ref().expect("it has an access"))
    }

    fn launch(&mut self, original: &'static Kernel, entry: &Entry, saved: &Saved) -> Result<()> {
        let (direction, operands) = (self.direction, &entry.operands);
        let Some(new) = self.changes(entry) else { return Ok(()) };
        let were_zero = Vec::from_iter(operands.iter().map(|it| !self.has(it)));
        new.into_iter().try_for_each(|it| self.ensure(it))?;

        // A kernel takes its arrays not to overlap, so the adjoints of two views of one input are kept apart.
        let stream = &self.stream;
        let apart = operands.iter().enumerate().map(|(at, operand)| {
            let span = operand.region.region().span();
            let overlaps = |other: &Operand| {
                (other.buffer, other.mode) == (operand.buffer, Mode::Read)
                    && overlap(&other.region.region().span(), &span)
            };
            let is_input =
                direction == Direction::Backward && operand.mode == Mode::Read && self.has(operand);
            let is_apart = is_input && operands[..at].iter().any(overlaps);
            is_apart.then(|| Mirror::new(stream, span.clone(), true)).transpose()
        });
        let apart = apart.collect::<Result<Vec<_>>>()?;
        let start = |this: &Self, seed: Option<&Mirror>| {
            let shadow = |((operand, apart), &was_zero): ((&Operand, _), &bool)| {
                let own = this.derivatives[operand.buffer].as_ref();
                let own = own.map(|it| (it, if was_zero { Shadow::Zero } else { Shadow::Plain }));
                let seed = seed.filter(|_| this.is_lent(operand)).map(|it| (it, Shadow::Lent));
                Option::as_ref(apart).map(|it| (it, Shadow::Zero)).or(own).or(seed)
            };
            let shadows = operands.iter().zip(&apart).zip(&were_zero).map(shadow).collect();
            let scalars = this.tables.get(&address_of(original));
            DerivedLaunch { direction, entry, saved, shadows, scalars }.start(&this.stream)
        };
        match self.lent.clone().filter(|_| operands.iter().any(|it| self.is_lent(it))) {
            None => _ = start(self, None)?,
            Some((buffer, seed)) => {
                let lent = seed.pin()?;
                if start(self, Some(&lent))? {
                    let (entry, saved) = (entry.clone(), saved.clone());
                    self.unfinished = Some(Unfinished { entry, saved, buffer, seed });
                } else {
                    self.derivatives[buffer] = Some(lent.copied(stream, lent.span.clone())?);
                    start(self, None)?;
                }
            }
        }

        for (operand, apart) in operands.iter().zip(&apart) {
            if let (Some(apart), Some(to), Some(contents)) =
                (apart, self.access(operand, Mode::Write), self.contents[operand.buffer])
            {
                let from = apart.access(operand.region.region(), Mode::Read);
                accumulate(&self.stream, contents, to, from)?;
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
