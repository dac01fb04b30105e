//! Launches the adjoint or the tangent of one launch on a tape.

use std::sync::Arc;

use super::replay::Saved;
use super::sweep::Direction;
use crate::abi::{DerivedArray, flags, table};
use crate::launch::start;
use crate::memory::journal::*;
use crate::memory::{Access, MAX_ALIGNMENT};
use crate::scheduling::Mode;
use crate::{DeviceBuffer, Error, Result, Stream};

pub(super) struct DerivedLaunch<'a> {
    pub direction: Direction,
    pub entry: &'a Entry,
    pub saved: &'a Saved,
    /// For each operand, its derivatives unless they are left out. No two overlap.
    pub shadows: Vec<Option<(&'a Mirror, Shadow)>>,
    pub scalars: Option<&'a DeviceBuffer<f64>>,
}

/// What a launch may assume of some derivatives, or must see to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shadow {
    Plain,
    Zero,
    /// They are the caller's seed, which must not change.
    Lent,
}

/// The launch whose adjoint has read a lent seed, and so has left out the gradient for what its output held
/// before. Few callers ask for that.
pub(super) struct Unfinished {
    pub entry: Entry,
    pub saved: Saved,
    /// The output's number among the tape's buffers.
    pub buffer: usize,
    pub seed: Arc<CopyOnWrite>,
}

impl Unfinished {
    pub fn finish(&self, stream: &Stream) -> Result<Mirror> {
        let Unfinished { entry, saved, buffer, seed } = self;
        let mirror = seed.pin().and_then(|seed| seed.copied(stream, seed.span.clone()))?;
        let shadow = |it: &Operand| (it.buffer == *buffer).then_some((&mirror, Shadow::Plain));
        let (direction, shadows) =
            (Direction::Backward, entry.operands.iter().map(shadow).collect());
        DerivedLaunch { direction, entry, saved, shadows, scalars: None }.start(stream)?;
        Ok(mirror)
    }
}

/// What the kernel of a launch says of an operand.
pub(super) fn array_of(entry: &Entry, operand: &Operand) -> Option<&'static DerivedArray> {
    let Action::Launch { kernel, .. } = entry.action else { return None };
    Some(&description(kernel).arrays[operand.place?])
}

impl DerivedLaunch<'_> {
    /// Says whether it has. It doesn't if the version that would run changes what is lent.
    pub fn start(&self, stream: &Stream) -> Result<bool> {
        let Action::Launch { kernel: original, words: ref given, mut geometry } = self.entry.action
        else {
            unreachable!("only a launch has derived kernels")
        };
        let (derivatives, kernels) = original.derivatives.expect("a tape takes no other kernel");
        let too_large = || Error::LaunchShape {
            kernel: original.code.name.into(),
            reason: "its derivative needs more shared memory than a block can have".into(),
        };
        let is_forward = self.direction == Direction::Forward;
        let &(kernel, count) = kernels.get(usize::from(is_forward)).ok_or_else(too_large)?;
        let mut words = vec![0; count];
        words[..derivatives.argument_words].copy_from_slice(&given[..derivatives.argument_words]);
        words[kernel.code.surplus_words.clone()]
            .copy_from_slice(&given[original.code.surplus_words.clone()]);
        let last_words = &mut words[derivatives.first_table_word..];
        let distance = geometry.shared_bytes.next_multiple_of(16);
        last_words[table::SHARED_DISTANCE] = distance.into();
        last_words[table::SHARED_BYTES] = geometry.shared_bytes.into();
        if (is_forward || derivatives.doubles_shared_bytes) && kernel.code.has_dynamic_shared {
            geometry.shared_bytes = 2 * distance;
        }
        let shared_bytes = geometry.shared_bytes + kernel.code.static_shared_bytes;
        if shared_bytes as usize > stream.device().properties().max_shared_bytes {
            return Err(too_large());
        }
        let mut accesses = Vec::from_iter(self.scalars.map(|it| Access::new(it, Mode::Write)));
        if let [scalars] = accesses[..] {
            last_words[table::ADDRESS] = scalars.region.address;
            last_words[table::LEN] = scalars.region.len() as u64;
            last_words[table::FLAGS + flags::IS_GIVEN] = 1;
        }
        for array in derivatives.arrays {
            words[array.words.address] = MAX_ALIGNMENT as u64;
            if let Some(shadow) = array.shadow {
                words.copy_within(array.words.address..array.words.strides().end, shadow.address);
            }
        }

        let arrays = self.entry.operands.iter().map(|operand| {
            (array_of(self.entry, operand).expect("it is a launch's"), operand.region.region())
        });
        let values = arrays.clone().zip(self.saved).map(|((array, region), saved)| {
            let Some(saved) = saved.as_ref().filter(|_| array.is_read) else { return Ok(None) };
            if !array.is_written && saved.keeps_strides() {
                return saved.pin().map(|(memory, packed)| Some((memory, packed, Mode::Read)));
            }
            let copy = Mirror::new(stream, region.span(), false)?;
            saved.restore(stream, &copy).map(|()| Some((Arc::new(copy), region, Mode::Write)))
        });
        let (values, mut kept_by) = (values.collect::<Result<Vec<_>>>()?, None);
        for (((array, region), values), shadow) in arrays.zip(&values).zip(&self.shadows) {
            assert!(array.is_read == values.is_some(), "the journal has kept what is read");
            if let Some((memory, region, mode)) = values {
                words[array.words.address] =
                    accesses.push_mut(memory.access(*region, *mode)).region.address;
            }
            if let Some((at, (mirror, shadow))) = array.shadow.zip(*shadow) {
                let mode = if shadow == Shadow::Lent { Mode::Read } else { Mode::Write };
                words[at.address] = accesses.push_mut(mirror.access(region, mode)).region.address;
                let own = &mut words[at.strides().end..];
                own[flags::IS_GIVEN] = 1;
                own[flags::IS_ZERO] = (shadow == Shadow::Zero).into();
                own[flags::IS_KEPT] = (shadow == Shadow::Lent).into();
                kept_by = kept_by.or((shadow == Shadow::Lent).then_some(array.kept_by));
            }
        }
        (kernel.code.derive)(&mut words, &geometry);
        if let Some(names) = kept_by {
            let version = stream.queue().raw().load(kernel, &words, &geometry)?;
            if !version.is_some_and(|it| names.contains(&it.choice.name)) {
                return Ok(false);
            }
        }
        let uses = accesses.iter().map(|it| &**it);
        // SAFETY: each array that the kernel touches is now in `accesses`, with the original's extents and
        // strides. Those that this version writes are private copies and derivatives, which don't overlap.
        unsafe { start(stream.queue(), kernel, &mut words, &geometry, uses) }.map(|()| true)
    }
}
