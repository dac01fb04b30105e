//! Random programs over streams, threads and views, held against a plain model of taint.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, mpsc};
use std::{mem, thread};

use fastrand::Rng;

use super::order::{Buffer, LEN, Part, WHOLE, devices};
use crate::memory::Access;
use crate::prelude::*;
use crate::scheduling::{Mode, Taint, cleanup};
use crate::{Error, Result, StagingBuffer, TempMemory, lock};

const THREADS: usize = 3;
const SHARED_STREAMS: usize = 2;
const BUFFERS: usize = 6;

/// Unless `id` is zero, it faults with that index.
#[gpu_kernel]
fn mix(id: usize, x: &Array<u32, 1>, y: &mut Array<u32, 1>, z: &mut Array<u32, 1>) {
    py! {
        i = cuda.grid(1)
        if id > 0:
            y[id] = 0
        y[i], z[i] = x[i] + z[i], y[i]
    }
}

/// A fault's id is its index, and a stream's is its place among all that there have been.
type Ids = BTreeSet<usize>;

/// What the model knows of some data.
#[derive(Clone, Default)]
struct Past {
    /// The faults that it depends on.
    faults: Ids,
    /// The streams on which it, or its buffer, depends.
    streams: Ids,
}

impl Past {
    fn add(&mut self, other: &Past) {
        self.faults.extend(&other.faults);
        self.streams.extend(&other.streams);
    }
}

#[derive(Clone, Default)]
struct Model {
    elements: [Ids; LEN],
    sources: Ids,
    writers: Ids,
}

struct Program {
    rng: Rng,
    temp: TempMemory,
    staging: StagingBuffer,
    buffers: Vec<Buffer>,
    models: Vec<Model>,
    /// Each with its id. The threads' default streams have the first ids.
    shared: Vec<(usize, Stream)>,
    /// What each stream's work has depended on.
    consumed: Vec<Past>,
    /// The faults of the streams that have been dropped.
    dropped: Taint,
    /// Each fault's stream.
    faults: BTreeMap<usize, usize>,
    untaken: Ids,
    /// The faults that a wait may have counted without naming them.
    doubtful: Ids,
    taken: usize,
}

impl Program {
    fn new(device: &Device, seed: u64) -> Result<Program> {
        let shared = (THREADS..THREADS + SHARED_STREAMS).map(|id| Ok((id, device.stream()?)));
        Ok(Program {
            rng: Rng::with_seed(seed),
            temp: TempMemory::new(device),
            staging: StagingBuffer::new(device, 24)?,
            buffers: (0..BUFFERS).flat_map(|_| device.zeros(LEN)).map(Buffer::Plain).collect(),
            models: vec![Model::default(); BUFFERS],
            shared: shared.collect::<Result<_>>()?,
            consumed: vec![Past::default(); THREADS + SHARED_STREAMS],
            dropped: Taint::default(),
            faults: BTreeMap::new(),
            untaken: Ids::new(),
            doubtful: Ids::new(),
            taken: 0,
        })
    }

    fn past(&self, buffer: usize, part: &Part) -> Past {
        let Model { elements, sources, .. } = &self.models[buffer];
        let faults = part.indices().into_iter().flat_map(|index| elements[index].clone()).collect();
        Past { faults, streams: sources.clone() }
    }

    fn write(&mut self, stream: usize, buffer: usize, part: &Part, past: &Past) {
        let model = &mut self.models[buffer];
        if part.indices().len() == LEN {
            model.sources.clear();
        }
        part.indices().into_iter().for_each(|index| model.elements[index] = past.faults.clone());
        model.sources.extend(&past.streams);
        model.writers.insert(stream);
        self.consumed[stream].add(past);
    }

    /// A wait must take the faults of `past`, and may take others only from its streams.
    fn check(&mut self, outcome: Result<()>, past: &Past) {
        let mut sure = &past.faults & &self.untaken;
        let allowed = |id: &usize| past.streams.contains(&self.faults[id]);
        match outcome {
            Ok(()) => assert!(sure.is_empty(), "a wait has hidden the faults {sure:?}"),
            Err(Error::Fault(fault)) => {
                let id = fault.message().split(' ').nth(1).unwrap().parse().unwrap();
                assert!(self.untaken.contains(&id) || self.doubtful.remove(&id), "{id} came twice");
                assert!(allowed(&id), "fault {id} is unrelated");
                sure.insert(id);
                let count = 1 + fault.others() as usize;
                assert!(count >= sure.len(), "{count} faults don't cover {sure:?}");
                self.untaken = &self.untaken - &sure;
                if count > sure.len() {
                    self.doubtful.extend(self.untaken.extract_if(.., allowed));
                }
                self.taken += count;
            }
            Err(error) => panic!("{error}"),
        }
        self.doubtful = &self.doubtful - &past.faults;
    }

    fn launch(&mut self, (id, stream): (usize, Stream), uses: [(usize, Part); 3]) -> Result<()> {
        let mut past = Past { streams: [id].into(), ..Past::default() };
        uses.iter().for_each(|(buffer, part)| past.add(&self.past(*buffer, part)));
        let fault = if self.rng.u32(..8) == 0 { LEN + self.faults.len() } else { 0 };
        if fault > 0 {
            self.faults.insert(fault, id);
            self.untaken.insert(fault);
            past.faults.insert(fault);
        }
        uses[1..].iter().for_each(|(buffer, part)| self.write(id, *buffer, part, &past));

        let [x, y, z] = self.buffers.get_disjoint_mut(uses.each_ref().map(|it| it.0)).unwrap();
        let (x, mut y, mut z) = (x.part(&uses[0].1)?, y.part(&uses[1].1)?, z.part(&uses[2].1)?);
        let on = stream.grid(1, x.len());
        if self.rng.u32(..10) > 0 {
            return mix(on, fault, &x, &mut y, &mut z);
        }
        let mut graph = stream.device().capture(|| mix(on, fault, &x, &mut y, &mut z))?;
        graph.replay_on(&stream, (&x, &mut y, &mut z))
    }

    fn copy(
        &mut self,
        (id, stream): (usize, Stream),
        [to, from, _]: [(usize, Part); 3],
    ) -> Result<()> {
        self.write(id, to.0, &to.1, &self.past(from.0, &from.1));
        let [target, source] = self.buffers.get_disjoint_mut([to.0, from.0]).unwrap();
        let (mut target, source) = (target.part(&to.1)?, source.part(&from.1)?);
        if self.rng.bool() {
            return stream.copy(&mut target, &source);
        }
        let mut scratch = self.temp.unfilled(&stream, source.len())?;
        stream.copy(&mut scratch, &source).and_then(|()| stream.copy(&mut target, &scratch))
    }

    fn read(&mut self, me: usize, stream: &Stream, buffer: usize, part: &Part) -> Result<()> {
        let mut past = self.past(buffer, part);
        let is_shared_or_mine = |&&writer: &&usize| writer >= THREADS || writer == me;
        past.streams.extend(self.models[buffer].writers.iter().filter(is_shared_or_mine));
        let view = self.buffers[buffer].part(part)?;
        let outcome = match self.rng.u32(..3) {
            0 => view.to_vec().map(drop),
            1 => view.as_ptr().map(drop),
            _ => self.staging.download(stream, &mut vec![0; view.len()], &view),
        };
        self.check(outcome, &past);
        Ok(())
    }

    fn replace(&mut self, me: usize, (id, stream): (usize, Stream), buffer: usize) -> Result<()> {
        let (device, other) = (stream.device(), (buffer + 1) % BUFFERS);
        let (new, writer, past) = match self.rng.u32(..4) {
            0 => (Buffer::Pinned(device.pinned(LEN)?), me, Past::default()),
            1 => (Buffer::Temporary(self.temp.zeros(&stream, LEN)?), id, Past::default()),
            _ => {
                let clone = self.buffers[other].part(&WHOLE)?.try_clone()?;
                (Buffer::Plain(clone), me, self.past(other, &WHOLE))
            }
        };
        (self.buffers[buffer], self.models[buffer]) = (new, Model::default());
        self.write(writer, buffer, &WHOLE, &past);
        Ok(())
    }

    fn synchronize(&mut self, (id, stream): (usize, Stream)) -> Result<()> {
        let outcome =
            if self.rng.bool() { stream.synchronize() } else { stream.event()?.synchronize() };
        self.check(outcome, &self.consumed[id].clone());
        Ok(())
    }

    /// Does one random thing on the thread `me`.
    fn step(&mut self, me: usize) -> Result<()> {
        let (rng, device) = (&mut self.rng, self.temp.device().clone());
        let chosen = rng.usize(..2 * SHARED_STREAMS);
        let own = (me, Stream::default_on(&device)?);
        let (id, stream) = self.shared.get(chosen).cloned().unwrap_or(own);
        let (mut order, count) = (Vec::from_iter(0..BUFFERS), rng.choice([1, 3, 10, LEN]).unwrap());
        rng.shuffle(&mut order);
        let uses = [0, 1, 2].map(|index| (order[index], Part::random(rng, count)));
        let (buffer, part) = &uses[0];
        match rng.u32(..100) {
            0..30 => self.launch((id, stream), uses),
            30..50 => self.copy((id, stream), uses),
            50..70 => {
                self.write(id, *buffer, part, &Past::default());
                let mut target = self.buffers[*buffer].part(part)?;
                match self.rng.u32(..4) {
                    0 => stream.copy(&mut target, &vec![1; count]),
                    _ => stream.fill(&mut target, 1),
                }
            }
            70..82 => self.replace(me, (id, stream), *buffer),
            82..84 if chosen < SHARED_STREAMS => {
                self.dropped.add(stream.queue().log(), (0, u64::MAX));
                self.shared[chosen] = (self.consumed.len(), device.stream()?);
                self.consumed.push(Past::default());
                Ok(())
            }
            84..87 => self.synchronize((id, stream)),
            _ => self.read(me, &stream, *buffer, part),
        }
    }

    /// Takes what is left on the thread `me`, the shared streams and the dropped ones.
    fn finish(&mut self, me: usize) -> Result<()> {
        let device = self.temp.device().clone();
        self.check(device.synchronize(), &self.consumed[me].clone());
        self.shared.clone().into_iter().try_for_each(|shared| self.synchronize(shared))?;
        let streams = (THREADS..self.consumed.len()).collect();
        let outcome = mem::take(&mut self.dropped).claim();
        self.check(outcome, &Past { streams, ..Past::default() });
        Ok(())
    }
}

#[test]
fn random_programs_hear_of_each_fault_once_and_before_its_data() -> Result<()> {
    type Step = fn(&mut Program, usize) -> Result<()>;
    for (device, seed) in
        devices().flat_map(|device| (0..8).map(move |seed| (device.clone(), seed)))
    {
        let (program, mut rng) = (&Mutex::new(Program::new(&device, seed)?), Rng::with_seed(seed));
        thread::scope(|scope| {
            let threads = [0, 1, 2].map(|me| {
                let ((orders, steps), (reply, replies)) =
                    (mpsc::channel::<Step>(), mpsc::channel());
                scope.spawn(move || {
                    steps.iter().for_each(|step| reply.send(step(&mut lock(program), me)).unwrap());
                });
                move |step| orders.send(step).map(|()| replies.recv().unwrap()).unwrap()
            });
            (0..800).try_for_each(|_| threads[rng.usize(..THREADS)](Program::step))?;
            threads.iter().try_for_each(|thread| thread(Program::finish))
        })?;
        let program = lock(program);
        assert!(program.taken > 10);
        assert_eq!(program.taken, program.faults.len(), "seed {seed} on {device}");
    }
    Ok(())
}

#[test]
fn what_a_rank_receives_depends_on_what_another_sends_later() -> Result<()> {
    for device in devices() {
        let (receiver, sender) = (device.stream()?, device.stream()?);
        let [x, mut sent, mut other, received] = [1; 4].map(|len| device.zeros(len).unwrap());
        Access::new(&received, Mode::Write)
            .add_taint(receiver.queue(), Taint::default().exchange());
        let copy = received.try_clone()?;
        mix(sender.grid(1, 1), 77, &x, &mut sent, &mut other)?;
        Access::new(&sent, Mode::Read).taint().exchange();
        sender.queue().drain()?;
        assert!(copy.get(0).unwrap_err().to_string().contains("index 77"));
        sender.synchronize()?;
    }
    Ok(())
}

#[test]
fn an_exiting_thread_leaves_the_device_to_another() {
    /// It is made before the thread's other values, and so dropped after them.
    struct Last(mpsc::Sender<Vec<&'static str>>);
    impl Drop for Last {
        fn drop(&mut self) {
            self.0.send(super::calls::stop()).unwrap();
        }
    }
    thread_local!(static LAST: std::cell::OnceCell<Last> = const { std::cell::OnceCell::new() });

    for device in devices().filter(Device::is_gpu) {
        let ((sender, calls), own) = (mpsc::channel(), device.clone());
        let work = move || {
            super::calls::start();
            LAST.with(|last| drop(last.set(Last(sender))));
            drop(own.upload(&vec![0u8; 8 << 20]).unwrap());
            super::calls::start();
        };
        thread::spawn(work).join().unwrap();
        assert_eq!(calls.recv().unwrap(), [""; 0]);
        cleanup::finish();
        let staging = crate::MemoryKind::Staging;
        assert!(device.memory().peak_bytes_of(staging) > 0);
        assert_eq!(device.memory().live_bytes_of(staging), 0);
    }
}
