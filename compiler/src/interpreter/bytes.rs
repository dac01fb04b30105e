//! A tile kernel's memory. It is accessed as several types, so each byte is watched on its own.

use std::collections::VecDeque;
use std::ops::Range;

use chalco_contract::TensorMap;

use super::Stop;
use super::block::Thread;
use super::memory::updated;
use super::transfers::Engine;
use super::warpgroups::Products;
use crate::ir::*;

/// What shared memory holds at first: as an offset it is far off, and misaligned.
const GARBAGE: u8 = 0xA7;
const SEVERAL: u16 = u16::MAX;

/// The bytes that some asynchronous work touches, in batches, oldest first.
pub(super) type Batches = VecDeque<Vec<(ArrayId, Range<usize>)>>;

pub(super) struct Bytes<'a> {
    interface: &'a Interface,
    /// All the arguments are in this, at their addresses.
    global: &'a mut [u8],
    arrays: Vec<Watched>,
    /// Goes up at each barrier, and with each program.
    epoch: u32,
    /// By thread: the groups of copies that it has not waited for, and then the open one.
    copies: Vec<Batches>,
    /// The threads before any producer's.
    consumers: usize,
    pub products: Products,
    pub engine: Engine,
    /// The first race between the threads of a block, or else the first in shared memory.
    pub race: Option<Stop>,
}

/// The bytes of an array, from its lowest to its highest.
struct Watched {
    /// Empty for an argument.
    own: Vec<u8>,
    /// Where the lowest byte is, and element zero.
    lowest: i128,
    origin: i128,
    history: Vec<Touch>,
}

#[derive(Clone, Copy)]
struct Touch {
    epoch: u32,
    thread: u16,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// It is between the elements of a view.
    Gap,
    Untouched,
    Read,
    Write,
    Atomic(Option<AtomicOp>),
    /// An asynchronous copy may write it at any time.
    Copy,
}

impl Watched {
    fn new(array: &Array, launch: ConcreteLaunch) -> Self {
        let touch = |kind| Touch { epoch: 0, thread: 0, kind };
        let own = match &array.space {
            Space::Global { .. } => Vec::new(),
            Space::Shared { bytes } | Space::Local { bytes } => vec![GARBAGE; *bytes as usize],
            Space::DynamicShared => vec![GARBAGE; launch.geometry.shared_bytes as usize],
            Space::Table(data) => data.to_vec(),
        };
        let Space::Global { word, .. } = array.space else {
            let kind = if array.is_table() { Kind::Read } else { Kind::Untouched };
            return Self { history: vec![touch(kind); own.len()], own, lowest: 0, origin: 0 };
        };
        let (size, origin) = (array.element.bytes() as usize, launch.words[word as usize].into());
        let mut starts = vec![origin];
        for (extent, stride) in launch.axes(array) {
            let line = |start| (0..extent).map(move |at| start + at * stride * size as i128);
            starts = starts.into_iter().flat_map(line).collect();
        }
        let lowest = starts.iter().copied().min().unwrap_or(origin);
        let span = starts.iter().max().map_or(0, |highest| (highest - lowest) as usize + size);
        let mut history = vec![touch(Kind::Gap); span];
        for start in starts {
            history[(start - lowest) as usize..][..size].fill(touch(Kind::Untouched));
        }
        Self { own, lowest, origin, history }
    }
}

impl<'a> Bytes<'a> {
    pub fn new(
        launch: ConcreteLaunch<'a>,
        maps: &[TensorMap],
        consumers: usize,
        global: &'a mut [u8],
    ) -> Self {
        let interface = launch.interface;
        let arrays = interface.arrays.iter().map(|array| Watched::new(array, launch)).collect();
        let copies = vec![VecDeque::from([Vec::new()]); launch.geometry.threads()];
        let products = Products::new(consumers, launch.geometry.shared_bytes as usize);
        Self {
            interface,
            global,
            arrays,
            epoch: 1,
            copies,
            consumers,
            products,
            engine: Engine::new(maps, launch),
            race: None,
        }
    }

    pub fn pass_barrier(&mut self) {
        self.epoch += 1;
        self.products.pass_barrier();
    }

    pub fn end_program(&mut self) -> Result<(), String> {
        self.epoch += 1;
        for (array, watched) in self.interface.arrays.iter().zip(&mut self.arrays) {
            if array.is_shared() {
                watched.own.fill(GARBAGE);
            }
        }
        match self.copies.iter().flatten().all(Vec::is_empty)
            && self.products.are_done()
            && self.engine.end_program()
        {
            true => Ok(()),
            false => Err("a thread ends while it has copies or products in flight".into()),
        }
    }

    pub fn commit_copies(&mut self, thread: usize) {
        self.copies[thread].push_back(Vec::new());
    }

    pub fn wait_for_copies(&mut self, thread: usize, pending: usize) {
        let (groups, epoch) = (&mut self.copies[thread], self.epoch);
        for (array, bytes) in groups.drain(..groups.len().saturating_sub(pending + 1)).flatten() {
            let written = Touch { epoch, thread: thread as u16, kind: Kind::Write };
            self.products.note_write(thread, bytes.clone());
            self.arrays[array.0 as usize].history[bytes].fill(written);
        }
    }

    /// The bytes of the thread's copies, which a signal is to tell of as if they were transfers.
    pub fn hand_over_copies(&mut self, thread: usize) -> Vec<Range<usize>> {
        let groups = self.copies[thread].iter_mut().flat_map(std::mem::take);
        groups.map(|(_, bytes)| bytes).collect()
    }

    pub fn access(&mut self, thread: &mut Thread, inst: &Inst, to: Access) -> Result<(), String> {
        let (array, stored) = (self.interface.array(to.array), &inst.args[2..]);
        let is_argument = matches!(array.space, Space::Global { .. });
        let kind = match inst.op {
            Op::Load(_) => Kind::Read,
            Op::Store(_) => Kind::Write,
            Op::StoreAsync(_) => Kind::Copy,
            Op::Atomic((_, op)) => Kind::Atomic(Some(op)),
            _ => Kind::Atomic(None),
        };
        if thread.int(inst.args[1]) == 0 || thread.faulted && is_argument && kind != Kind::Read {
            inst.results.iter().for_each(|&var| thread.set(var, Value::zero(var.ty)));
            return Ok(());
        }
        let (ty, watched) = (inst.accessed_type(), &self.arrays[to.array.0 as usize]);
        let width = if inst.results.is_empty() { stored.len() } else { inst.results.len() };
        let (size, length) = (ty.bytes() as usize, ty.bytes() as usize * width);
        let byte = (thread.int(inst.args[0]) + i128::from(to.displacement)) * size as i128;
        let (address, first) = (watched.origin + byte, watched.origin + byte - watched.lowest);
        let problem = if first < 0 || first + length as i128 > watched.history.len() as i128 {
            Err("is outside its elements")
        } else if address % length as i128 != 0 {
            Err("is misaligned")
        } else if kind != Kind::Read && !array.is_writable() {
            Err("writes what is read-only")
        } else {
            self.touch(to.array, first as usize..first as usize + length, thread.now.thread, kind)
        };
        problem.map_err(|problem| {
            format!("a {kind:?} of {length} bytes at byte {byte} of `{}` {problem}", array.name)
        })?;
        let own = &mut self.arrays[to.array.0 as usize].own[..];
        let bytes = &mut if is_argument { &mut *self.global } else { own }[address as usize..];
        for at in 0..width {
            let place = &mut bytes[at * size..(at + 1) * size];
            let new = match inst.results.get(at) {
                Some(&result) => {
                    let mut word = [0; 8];
                    word[..size].copy_from_slice(place);
                    let bits = u64::from_le_bytes(word);
                    let bits = if ty == Type::Bool { (bits != 0).into() } else { bits };
                    let old = Value::Const(Const { bits, ty });
                    thread.set(result, old);
                    if kind == Kind::Read {
                        None
                    } else {
                        updated(inst.op, old, &thread.values(stored))
                    }
                }
                None => Some(stored[at]),
            };
            if let Some(new) = new {
                place.copy_from_slice(&thread.constant(new).bits.to_le_bytes()[..size]);
            }
        }
        Ok(())
    }

    /// A read of shared memory that is no one thread's.
    pub fn read_together(&mut self, array: ArrayId, bytes: Range<usize>) -> Result<&[u8], String> {
        if bytes.end > self.arrays[array.0 as usize].own.len() {
            return Err(format!(
                "a product reads byte {}, which is outside shared memory",
                bytes.start
            ));
        }
        self.touch(array, bytes.clone(), SEVERAL.into(), Kind::Read)?;
        Ok(&self.arrays[array.0 as usize].own[bytes])
    }

    pub fn read_for_transfer(
        &self,
        array: ArrayId,
        address: u64,
        length: usize,
    ) -> Result<&[u8], String> {
        let Watched { lowest, history, .. } = &self.arrays[array.0 as usize];
        let first = usize::try_from(i128::from(address) - lowest).ok();
        match first.and_then(|first| history.get(first..)?.get(..length)) {
            Some(touches) if touches.iter().all(|it| it.kind != Kind::Gap) => {
                Ok(&self.global[address as usize..][..length])
            }
            _ => Err(format!("a transfer is outside `{}`", self.interface.array(array).name)),
        }
    }

    pub fn write_for_transfer(
        &mut self,
        array: ArrayId,
        address: u64,
        unit: &[u8],
    ) -> Result<(), String> {
        self.read_for_transfer(array, address, unit.len())?;
        let first = (i128::from(address) - self.arrays[array.0 as usize].lowest) as usize;
        self.touch(array, first..first + unit.len(), SEVERAL.into(), Kind::Write)?;
        self.global[address as usize..][..unit.len()].copy_from_slice(unit);
        Ok(())
    }

    pub fn start_transfer(
        &mut self,
        array: ArrayId,
        to: usize,
        panel: &[u8],
    ) -> Result<(), String> {
        let (Watched { own, history, .. }, bytes) =
            (&mut self.arrays[array.0 as usize], to..to + panel.len());
        own.get_mut(bytes.clone())
            .ok_or("a transfer writes outside shared memory")?
            .copy_from_slice(panel);
        let is_busy = history[bytes.clone()].iter().any(|it| it.kind == Kind::Copy);
        history[bytes.clone()].fill(Touch { epoch: self.epoch, thread: SEVERAL, kind: Kind::Copy });
        if self.products.note_transfer(bytes) || is_busy {
            self.note_shared_race(|| {
                format!("a transfer to byte {to} races with a product or a copy")
            });
        }
        Ok(())
    }

    pub fn finish_transfer(&mut self, array: ArrayId, bytes: Range<usize>) {
        self.arrays[array.0 as usize].history[bytes].fill(Touch {
            epoch: 0,
            thread: 0,
            kind: Kind::Write,
        });
    }

    pub fn note_shared_race(&mut self, description: impl FnOnce() -> String) {
        if !matches!(self.race, Some(Stop::Broke(_))) {
            self.race = Some(Stop::Broke(description()));
        }
    }

    fn touch(
        &mut self,
        id: ArrayId,
        bytes: Range<usize>,
        thread: usize,
        kind: Kind,
    ) -> Result<(), &'static str> {
        let (array, epoch, who) = (self.interface.array(id), self.epoch, thread as u16);
        let (is_local, commutes) = (array.is_local(), matches!(kind, Kind::Read | Kind::Atomic(_)));
        let mut earlier = None;
        for last in &mut self.arrays[id.0 as usize].history[bytes.clone()] {
            match last.kind {
                Kind::Gap => return Err("is between its elements"),
                Kind::Untouched if is_local && commutes => return Err("has no value"),
                Kind::Copy => {}
                // Signals order a producer's copies, and `readers` tells if they failed to.
                _ if last.epoch < epoch || kind == Kind::Copy && thread >= self.consumers => {
                    *last = Touch { epoch, thread: who, kind };
                    continue;
                }
                _ if commutes && last.kind == kind => {
                    last.thread = if last.thread == who { who } else { SEVERAL };
                    continue;
                }
                _ if last.thread == who => {
                    last.kind = if commutes { Kind::Write } else { kind };
                    continue;
                }
                _ => {}
            }
            earlier = Some(last.kind);
        }
        let description = || {
            let (name, byte, earlier) = (&array.name, bytes.start, earlier.unwrap_or(kind));
            format!("thread {who}'s {kind:?} at byte {byte} of `{name}` races with a {earlier:?}")
        };
        match earlier {
            Some(_) if array.is_shared() => self.note_shared_race(description),
            Some(_) => _ = self.race.get_or_insert_with(|| Stop::Race(description())),
            None => {}
        }
        let is_watched = array.space == Space::DynamicShared && kind != Kind::Read;
        if is_watched && self.products.note_write(thread, bytes.clone()) {
            self.note_shared_race(|| {
                format!("a {kind:?} at byte {} races with a product", bytes.start)
            });
        }
        if kind == Kind::Copy {
            self.copies[thread].back_mut().expect("a group is open").push((id, bytes));
        }
        Ok(())
    }
}
