//! Work on many streams gives the values of the program's order, and the host rarely waits for that.

use std::ops::Range;

use fastrand::Rng;

use super::devices::idle;
use super::lazy;
use crate::drivers::calls::during;
use crate::prelude::*;
use crate::{Graph, Pager, Result, StagingBuffer, TempMemory};

pub const LEN: usize = 32;
const BUFFERS: usize = 4;

pub fn devices() -> impl Iterator<Item = Device> {
    super::devices().into_iter().chain([lazy::device()])
}

pub enum Buffer {
    Plain(DeviceBuffer<u32>),
    Pinned(PinnedBuffer<u32>),
    Temporary(TempBuffer<u32>),
}

impl Buffer {
    pub fn part(&mut self, Part(range, step): &Part) -> Result<ViewMut<'_, u32>> {
        let whole = match self {
            Buffer::Plain(buffer) => buffer.view_mut(),
            Buffer::Pinned(buffer) => buffer.view_mut(),
            Buffer::Temporary(buffer) => buffer.view_mut(),
        };
        whole.slice_axis(0, range.clone(), *step)
    }
}

/// A range and a step.
pub struct Part(Range<usize>, isize);

pub const WHOLE: Part = Part(0..LEN, 1);

impl Part {
    pub fn random(rng: &mut Rng, count: usize) -> Part {
        let step = if count > LEN / 3 { 1isize } else { rng.choice([1, 1, 1, -1, 2, -3]).unwrap() };
        let span = (count - 1) * step.unsigned_abs() + 1;
        let start = rng.usize(..=LEN - span);
        Part(start..start + span, step)
    }

    pub fn indices(&self) -> Vec<usize> {
        let mut indices = Vec::from_iter(self.0.clone().step_by(self.1.unsigned_abs()));
        if self.1 < 0 {
            indices.reverse();
        }
        indices
    }
}

/// Parts of two buffers, of one length.
struct Pair {
    buffers: [usize; 2],
    target: Part,
    source: Part,
}

/// Does random things to some buffers, and the same to arrays on the host.
struct Program {
    rng: Rng,
    temp: TempMemory,
    staging: StagingBuffer,
    streams: Vec<Stream>,
    buffers: Vec<Buffer>,
    expected: [[u32; LEN]; BUFFERS],
    graph: Option<(Graph, Pair)>,
}

impl Program {
    fn new(device: &Device, seed: u64) -> Result<Program> {
        let temp = TempMemory::new(device);
        temp.set_limit(2 * LEN * size_of::<u32>());
        Ok(Program {
            rng: Rng::with_seed(seed),
            temp,
            staging: StagingBuffer::new(device, 24)?,
            streams: vec![device.stream()?, device.stream()?, Stream::default_on(device)?],
            buffers: (0..BUFFERS).flat_map(|_| device.zeros(LEN)).map(Buffer::Plain).collect(),
            expected: [[0; LEN]; BUFFERS],
            graph: None,
        })
    }

    fn random_pair(&mut self) -> Pair {
        let rng = &mut self.rng;
        let (first, count) = (rng.usize(..BUFFERS), rng.choice([1, 1, 2, 3, 10, LEN]).unwrap());
        let buffers = [first, (first + rng.usize(1..BUFFERS)) % BUFFERS];
        Pair { buffers, target: Part::random(rng, count), source: Part::random(rng, count) }
    }

    fn values(&self, buffer: usize, part: &Part) -> Vec<u32> {
        part.indices().into_iter().map(|index| self.expected[buffer][index]).collect()
    }

    /// Does a random thing to the pair's target, and gives what that must hold afterwards.
    fn change(&mut self, stream: &Stream, pair: &Pair) -> Result<Vec<u32>> {
        let (copied, value) = (self.values(pair.buffers[1], &pair.source), self.rng.u32(..));
        let filled = vec![value; copied.len()];
        let [target, source] = self.buffers.get_disjoint_mut(pair.buffers).unwrap();
        match (self.rng.u32(..40), target) {
            (0, target) => stream.copy(&mut target.part(&pair.target)?, &copied)?,
            (1, target) => self.staging.upload(stream, &mut target.part(&pair.target)?, &copied)?,
            (2, Buffer::Pinned(target)) => {
                let elements = target.as_mut_slice()?;
                pair.target.indices().into_iter().for_each(|index| elements[index] = value);
                return Ok(filled);
            }
            (..20, target) => {
                return stream.fill(&mut target.part(&pair.target)?, value).map(|()| filled);
            }
            (_, target) => {
                stream.copy(&mut target.part(&pair.target)?, &source.part(&pair.source)?)?;
            }
        }
        Ok(copied)
    }

    fn expect(&mut self, pair: &Pair, values: Vec<u32>) {
        for (index, value) in pair.target.indices().into_iter().zip(values) {
            self.expected[pair.buffers[0]][index] = value;
        }
    }

    fn replace(&mut self, stream: &Stream, index: usize) -> Result<()> {
        self.graph.take_if(|(_, pair)| pair.buffers.contains(&index));
        self.buffers[index] = match self.rng.u32(..5) {
            0 => Buffer::Pinned(stream.device().pinned(LEN)?),
            1 | 2 => Buffer::Plain(stream.device().zeros(LEN)?),
            _ => Buffer::Temporary(self.temp.zeros(stream, LEN)?),
        };
        self.expected[index] = [0; LEN];
        Ok(())
    }

    fn capture(&mut self, stream: &Stream, pair: Pair) -> Result<()> {
        let [target, source] = self.buffers.get_disjoint_mut(pair.buffers).unwrap();
        let (mut target, source) = (target.part(&pair.target)?, source.part(&pair.source)?);
        let graph = stream.device().capture(|| {
            let mut scratch = self.temp.unfilled(stream, source.len())?;
            scratch.copy_from(&source).and_then(|()| target.copy_from(&scratch))
        })?;
        self.graph = Some((graph, pair));
        Ok(())
    }

    fn replay(&mut self, stream: &Stream) -> Result<()> {
        let Some((mut graph, pair)) = self.graph.take() else { return Ok(()) };
        let [target, source] = self.buffers.get_disjoint_mut(pair.buffers).unwrap();
        graph.replay_on(stream, (&mut target.part(&WHOLE)?, &source.part(&pair.source)?))?;
        self.expect(&pair, self.values(pair.buffers[1], &pair.source));
        self.graph = Some((graph, pair));
        Ok(())
    }

    fn check(&mut self, stream: &Stream, index: usize, part: &Part) -> Result<()> {
        let expected = self.values(index, part);
        let (view, mut found) = (self.buffers[index].part(part)?, vec![0; expected.len()]);
        match self.rng.bool() {
            true => view.copy_to(&mut found)?,
            false => self.staging.download(stream, &mut found, &view)?,
        }
        assert_eq!(found, expected, "on {}", stream.device());
        Ok(())
    }

    fn step(&mut self) -> Result<()> {
        let (pair, chosen) = (self.random_pair(), self.rng.usize(..self.streams.len()));
        let stream = self.streams[chosen].clone();
        match self.rng.u32(..100) {
            0..4 => self.replace(&stream, pair.buffers[0]),
            4 => self.capture(&stream, pair),
            5..10 => self.replay(&stream),
            10 if chosen < 2 => stream.device().stream().map(|new| self.streams[chosen] = new),
            11 => stream.event()?.synchronize(),
            12..20 => self.check(&stream, pair.buffers[0], &pair.target),
            _ => self.change(&stream, &pair).map(|values| self.expect(&pair, values)),
        }
    }
}

#[test]
fn random_work_gives_the_values_of_the_programs_order() -> Result<()> {
    for device in devices() {
        for seed in 0..4 {
            let mut program = Program::new(&device, seed)?;
            (0..2500).try_for_each(|_| program.step())?;
            let stream = device.stream()?;
            (0..BUFFERS).try_for_each(|index| program.check(&stream, index, &WHOLE))?;
        }
        assert_eq!(device.memory().live_bytes(), 0);
    }
    Ok(())
}

#[test]
fn a_repeated_write_follows_the_read_in_between() -> Result<()> {
    for device in devices() {
        let (writer, reader) = (device.stream()?, device.stream()?);
        let (mut x, mut y) = (device.zeros(1)?, device.zeros(1)?);
        // From the second iteration on, each use finds its own earlier record.
        for iteration in 1..4 {
            writer.fill(&mut x, iteration)?;
            reader.copy(&mut y, &x)?;
            writer.fill(&mut x, 0)?;
            assert_eq!([x.get(0)?, y.get(0)?], [0, iteration]);
        }
    }
    Ok(())
}

#[test]
fn a_write_follows_merged_reads_of_which_the_first_has_finished() -> Result<()> {
    for device in devices() {
        let (writer, reader) = (device.stream()?, device.stream()?);
        let (mut x, mut y) = (device.upload(&[1; 12])?, device.zeros(12)?);
        for at in 0..12 {
            reader.copy(&mut y.slice_mut(at..=at)?, &x.slice(at..=at)?)?;
            if at == 0 {
                reader.synchronize()?;
            }
        }
        writer.fill(&mut x.slice_mut(5..6)?, 2)?;
        assert_eq!([x.get(5)?, y.get(5)?], [2, 1]);
    }
    Ok(())
}

#[track_caller]
fn assert_never_waits(action: impl FnOnce() -> Result<()>) {
    let calls = during(|| action().unwrap());
    assert!(!calls.iter().any(|call| call.ends_with("Synchronize")), "{calls:?}");
}

#[test]
fn a_block_passes_between_streams_without_the_host_waiting() -> Result<()> {
    for device in devices() {
        let (temp, streams) = (TempMemory::new(&device), [device.stream()?, device.stream()?]);
        temp.set_limit(8);
        let take = |iteration: usize| temp.zeros::<u8, 1>(&streams[iteration % 2], 8).map(drop);
        assert_never_waits(|| (0..4).try_for_each(take));
        assert_eq!(device.memory().peak_bytes(), 8);
    }
    Ok(())
}

#[test]
fn dropping_an_empty_buffer_never_waits() -> Result<()> {
    for device in devices() {
        let (temp, stream) = (TempMemory::new(&device), device.stream()?);
        let (plain, mut scratch) = (device.zeros(0)?, temp.zeros(&stream, 0)?);
        idle(stream.threads(1), &plain, &mut scratch)?;
        assert_never_waits(|| {
            drop((plain, scratch));
            Ok(())
        });
    }
    Ok(())
}

#[test]
fn a_pagers_copies_do_not_wait_for_the_page_in_between() -> Result<()> {
    let (resources, device) = (StandardGpuResources::new(), lazy::device());
    let (pager, mut output) = (Pager::new(&resources, &device, 1)?, [0; 3]);
    let stream = resources.default_stream(&device)?;
    let mut calls = during(|| {
        let work = |row, page: View<'_, u8>, mut results: ViewMut<'_, u8>| {
            idle(stream.threads(1), &page, &mut results)?;
            stream.fill(&mut results, row as u8 + 1)
        };
        pager.map((&[0; 3], 3), (&mut output, 3), work).unwrap();
    });
    calls.retain(|call| ["copy", "launch"].contains(call));
    let [up, down] = ["copy"; 2];
    assert_eq!(calls, [up, up, "launch", down, up, "launch", down, "launch", down]);
    assert_eq!(output, [1, 2, 3]);
    Ok(())
}
