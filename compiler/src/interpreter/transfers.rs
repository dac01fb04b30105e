//! Hopper's tensor copy engine and its signals. A transfer is made at once, and its bytes are watched
//! until some thread has waited for them.

use std::ops::Range;

use chalco_contract::{HEADER_WORDS, TensorMap};
use rustc_hash::FxHashMap;

use super::block::Thread;
use super::bytes::Bytes;
use crate::ir::*;

const UNIT: usize = TensorMap::UNIT as usize;

#[derive(Default)]
pub(super) struct Engine {
    maps: Vec<Placed>,
    /// By their first bytes.
    signals: FxHashMap<i128, Phase>,
    /// What has been sent and not yet waited for, with the thread that must.
    outgoing: Vec<(usize, ArrayId, Range<usize>)>,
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

impl Placed {
    /// For each unit of the panel at `byte` that is inside the map: its place there, and its address.
    fn units(self, byte: usize, [x, y, z]: [i128; 3]) -> Result<Vec<(usize, u64)>, String> {
        let Self(TensorMap { line_bytes, lines, .. }, _, first, stride) = self;
        let line = line_bytes as usize;
        if x % UNIT as i128 != 0 || !byte.is_multiple_of(8 * line) {
            return Err("a transfer is misaligned".into());
        }
        let unit = |at: usize| {
            let (x, y) = (x + (at % line) as i128, y + (at / line) as i128);
            let axes = [(x, line_bytes.into()), (y, lines.into()), (z, TensorMap::UNITS.into())];
            let address =
                first.wrapping_add((x + y * i128::from(stride) + z * UNIT as i128) as u64);
            let swizzled = at ^ ((byte + at) >> 7 & (line / UNIT - 1)) << 4;
            axes.iter()
                .all(|(place, extent)| (0..*extent).contains(place))
                .then_some((swizzled, address))
        };
        Ok((0..self.bytes()).step_by(UNIT).filter_map(unit).collect())
    }

    fn bytes(self) -> usize {
        (self.0.line_bytes * self.0.lines) as usize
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
        match thread.waiting_at() {
            Some(inst @ Inst { op: Op::Signal((_, Signal::Wait)), .. }) => {
                self.goes_on(thread, inst)
            }
            Some(inst @ Inst { op: Op::WaitUnless(_), args, .. }) => {
                self.goes_on(thread, inst) && self.has_parity(thread.int(args[2]), 0)
            }
            _ => false,
        }
    }

    /// Whether the phase that a wait is for has yet to end.
    pub fn goes_on(&self, thread: &Thread, wait: &Inst) -> bool {
        self.has_parity(thread.int(wait.args[0]), thread.int(wait.args[1]))
    }

    fn has_parity(&self, byte: i128, parity: i128) -> bool {
        self.signals.get(&byte).is_some_and(|it| it.parity == parity)
    }

    /// Returns whether nothing was in flight.
    pub fn end_program(&mut self) -> bool {
        self.signals.drain().all(|(_, phase)| phase.unseen.is_empty()) && self.outgoing.is_empty()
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
            Signal::Follow => {
                let copies = self.hand_over_copies(thread.now.thread);
                self.engine.phase(byte)?.unseen.extend(copies);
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
        let placed @ Placed(_, source, first, _) = self.engine.maps[usize::from(map)];
        let [to, signal, x, y, z] = [0, 1, 2, 3, 4].map(|at| thread.int(inst.args[at]));
        // The hardware needs memory there.
        self.read_for_transfer(source, first, 1)?;
        let (to, mut panel) = (to as usize, vec![0; placed.bytes()]);
        for (at, address) in placed.units(to, [x, y, z])? {
            panel[at..][..UNIT].copy_from_slice(self.read_for_transfer(source, address, UNIT)?);
        }
        self.start_transfer(array, to, &panel)?;
        let phase = self.engine.phase(signal)?;
        phase.bytes -= panel.len() as i128;
        phase.unseen.push(to..to + panel.len());
        phase.end_if_complete();
        Ok(())
    }

    pub(super) fn send(
        &mut self,
        thread: &Thread,
        inst: &Inst,
        array: ArrayId,
        map: u8,
    ) -> Result<(), String> {
        let placed @ Placed(_, target, ..) = self.engine.maps[usize::from(map)];
        let [from, x, y, z] = [0, 1, 2, 3].map(|at| thread.int(inst.args[at]));
        let bytes = from as usize..from as usize + placed.bytes();
        if x.min(y).min(z) < 0 || !self.products.can_see(bytes.clone()) {
            return Err("what is sent has a negative coordinate, or is not published".into());
        }
        let panel = self.read_together(array, bytes.clone())?.to_vec();
        for (at, address) in placed.units(bytes.start, [x, y, z])? {
            self.write_for_transfer(target, address, &panel[at..][..UNIT])?;
        }
        self.products.note_readers(bytes.clone(), 1);
        self.engine.outgoing.push((thread.now.thread, array, bytes));
        Ok(())
    }

    pub(super) fn wait_for_sent(&mut self, thread: usize) {
        let own = Vec::from_iter(self.engine.outgoing.extract_if(.., |it| it.0 == thread));
        for (_, array, bytes) in own {
            self.products.note_readers(bytes.clone(), -1);
            // Other threads need a barrier after this.
            _ = self.read_together(array, bytes);
        }
    }
}
