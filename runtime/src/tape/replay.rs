//! Recomputes the values that a tape with checkpoints has not kept.

use std::collections::HashMap;
use std::sync::Arc;

use crate::launch::start;
use crate::memory::journal::*;
use crate::memory::{copy_on, fill_on};
use crate::scheduling::Mode;
use crate::{Result, Stream};

/// For each operand of an entry, its contents before the entry if the derivative reads them.
pub(super) type Saved = Vec<Option<Arc<Snapshot>>>;

/// Runs a segment again from its checkpoint, and keeps what its derivatives need.
pub(super) fn replay(record: &Record, stream: &Stream, entries: &[Entry]) -> Result<Vec<Saved>> {
    let mut values = HashMap::<usize, Mirror>::new();
    let mut last_uses = HashMap::new();
    for (at, entry) in entries.iter().enumerate() {
        last_uses.extend(entry.operands.iter().map(|operand| (operand.buffer, at)));
    }
    // The snapshots that still hold.
    let (mut known, mut all) = (HashMap::<usize, HashMap<_, Arc<Snapshot>>>::new(), Vec::new());
    for (at, Entry { action, operands }) in entries.iter().enumerate() {
        for Operand { buffer, region, saved, .. } in operands {
            if !values.contains_key(buffer) {
                let span = record.buffers[*buffer].span.clone();
                values.insert(*buffer, Mirror::new(stream, span, false)?);
            }
            if let Some(saved) = saved {
                saved.restore(stream, &values[buffer])?;
                known.insert(*buffer, HashMap::from([(region, saved.clone())]));
            }
        }
        let accesses = Vec::from_iter(
            operands.iter().map(|it| values[&it.buffer].access(it.region.region(), it.mode)),
        );
        let mut saved = vec![None; operands.len()];
        match action {
            Action::Launch { kernel, words, geometry } => {
                let mut words = words.clone();
                for ((operand, access), saved) in operands.iter().zip(&accesses).zip(&mut saved) {
                    let array =
                        &description(kernel).arrays[operand.place.expect("it is a launch's")];
                    words[array.words.address] = access.region.address;
                    if array.is_read {
                        let (known, region) =
                            (known.entry(operand.buffer).or_default(), &operand.region);
                        let new = || Snapshot::new(stream, region.region(), *access).map(Arc::new);
                        let snapshot = known.get(region).cloned().map_or_else(new, Ok)?;
                        known.insert(region, saved.insert(snapshot).clone());
                    }
                }
                let uses = accesses.iter().map(|access| &**access);
                // SAFETY: it is the original launch, on the counterparts of its arrays.
                unsafe { start(stream.queue(), kernel, &mut words, geometry, uses) }?;
            }
            Action::Copy => copy_on(stream.queue(), accesses[0].overwriting(), accesses[1])?,
            Action::Fill(element) => fill_on(stream.queue(), accesses[0].overwriting(), element)?,
            Action::Upload => {}
        }
        all.push(saved);
        for Operand { buffer, mode, .. } in operands {
            if *mode == Mode::Write {
                known.remove(buffer);
            }
            if last_uses[buffer] == at {
                values.remove(buffer);
            }
        }
    }
    Ok(all)
}
