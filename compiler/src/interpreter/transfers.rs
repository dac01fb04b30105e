//! Hopper's tensor copy engine and its signals. A transfer is made at once, and its bytes are watched
//! until some thread has waited for them.

use std::ops::Range;

use chalco_contract::{HEADER_WORDS, TensorMap};
use rustc_hash::FxHashMap;

use super::block::Thread;
use super::bytes::Bytes;
use crate::ir::*;

#[derive(Default)]
pub(super) struct Engine {
    maps: Vec<Placed>,
    /// By their first bytes.
    signals: FxHashMap<i128, Phase>,
}

/// A map, with its argument, its first address and its stride.
#[derive(Clone, Copy)]
struct Placed(TensorMap, ArrayId, u64, u64);

#[derive(Default)]
struct Phase {
    count: i128,
    arrivals: i128,
    /// The bytes that are still expected.
    bytes: i128,
    parity: i128,
    /// What has been transferred, and not yet waited for.
    unseen: Vec<Range<usize>>,
}

impl Phase {
    fn end_if_complete(&mut self) {
        if self.arrivals == self.count && self.bytes == 0 {
            (self.arrivals, self.parity) = (0, self.parity ^ 1);
        }
    }
}

impl Engine {
    pub fn new(maps: &[TensorMap], launch: ConcreteLaunch) -> Self {
        let (words, arrays) =
            ([&[0; HEADER_WORDS], launch.words].concat(), &launch.interface.arrays);
        let placed = |&map: &TensorMap| {
            let is_it = |it: &Array| {
                matches!(it.space, Space::Global { .. }) && it.words().address == map.address
            };
            let (array, (address, stride)) =
                (arrays.iter().position(is_it), (words[map.address], map.stride_for(&words)));
            Placed(map, ArrayId(array.expect("a map is of an argument") as u32), address, stride)
        };
        Self { maps: maps.iter().map(placed).collect(), ..Self::default() }
    }

    /// Whether the thread is at a wait that it can't pass yet.
    pub fn blocks(&self, thread: &Thread) -> bool {
        matches!(thread.waiting_at(), Some(Inst { op: Op::Signal((_, Signal::Wait)), args, .. })
            if self.signals.get(&thread.int(args[0])).is_some_and(|it| it.parity == thread.int(args[1])))
    }

    /// Returns whether nothing was in flight.
    pub fn end_program(&mut self) -> bool {
        self.signals.drain().all(|(_, phase)| phase.unseen.is_empty())
    }

    fn phase(&mut self, byte: i128) -> Result<&mut Phase, String> {
        self.signals.get_mut(&byte).ok_or_else(|| format!("there is no signal at byte {byte}"))
    }
}

impl Bytes<'_> {
    pub(super) fn signal(
        &mut self,
        thread: &Thread,
        inst: &Inst,
        array: ArrayId,
        signal: Signal,
    ) -> Result<(), String> {
        let [byte, operand] = [0, 1].map(|at| thread.int(inst.args[at]));
        match signal {
            Signal::Create => {
                if self
                    .engine
                    .signals
                    .insert(byte, Phase { count: operand, ..Phase::default() })
                    .is_some()
                {
                    return Err(format!("the signal at byte {byte} is created twice"));
                }
            }
            Signal::Destroy if !self.engine.phase(byte)?.unseen.is_empty() => {
                return Err("a signal is destroyed while its transfers are in flight".into());
            }
            Signal::Destroy => _ = self.engine.signals.remove(&byte),
            Signal::Arrive => {
                let phase = self.engine.phase(byte)?;
                (phase.arrivals, phase.bytes) = (phase.arrivals + 1, phase.bytes + operand);
                phase.end_if_complete();
            }
            Signal::Wait => {
                let unseen = std::mem::take(&mut self.engine.phase(byte)?.unseen);
                unseen.into_iter().for_each(|bytes| self.finish_transfer(array, bytes));
            }
        }
        Ok(())
    }

    pub(super) fn transfer(
        &mut self,
        thread: &Thread,
        inst: &Inst,
        array: ArrayId,
        map: u8,
    ) -> Result<(), String> {
        let Placed(TensorMap { line_bytes, lines, .. }, source, first, stride) =
            self.engine.maps[usize::from(map)];
        let [to, signal, x, y, z] = [0, 1, 2, 3, 4].map(|at| thread.int(inst.args[at]));
        let (to, line, unit) = (to as usize, line_bytes as usize, TensorMap::UNIT as usize);
        if x % unit as i128 != 0 || !to.is_multiple_of(8 * line) {
            return Err("a transfer is misaligned".into());
        }
        // The hardware needs memory there.
        self.read_for_transfer(source, first, 1)?;
        let mut panel = vec![0; line * lines as usize];
        for at in (0..panel.len()).step_by(unit) {
            let (x, y) = (x + (at % line) as i128, y + (at / line) as i128);
            let axes = [(x, line_bytes.into()), (y, lines.into()), (z, TensorMap::UNITS.into())];
            if axes.iter().all(|(place, extent)| (0..*extent).contains(place)) {
                let address =
                    first.wrapping_add((x + y * i128::from(stride) + z * unit as i128) as u64);
                let swizzled = at ^ ((to + at) >> 7 & (line / unit - 1)) << 4;
                panel[swizzled..][..unit]
                    .copy_from_slice(self.read_for_transfer(source, address, unit)?);
            }
        }
        self.start_transfer(array, to, &panel)?;
        let phase = self.engine.phase(signal)?;
        phase.bytes -= panel.len() as i128;
        phase.unseen.push(to..to + panel.len());
        phase.end_if_complete();
        Ok(())
    }
}
