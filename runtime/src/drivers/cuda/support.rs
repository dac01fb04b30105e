//! The copies and fills that the driver has no call for, on the kernels of `support.ptx`.

use std::sync::OnceLock;

use super::Gpu;
use super::commands::{Commands, Sink};
use super::driver::Function;
use super::report::ID_BITS;
use crate::Result;
use crate::abi::{Geometry, MAX_INLINE_WORDS, REPORT_WORDS, SLOT_WORDS, WORD_BYTES, report, slot};
use crate::drivers::Region;
use crate::drivers::walk::{Axis, Walk};

const BLOCK: u32 = 256;
const MAX_BLOCKS: usize = 8192;
/// Each axis has an extent of at least 2, so no array in a 64-bit address space has more.
const MAX_AXES: usize = 64;
const WALK_HEADER: usize = 6;
const WALK_WORDS: usize = WALK_HEADER + 3 * MAX_AXES;
const STORE_HEADER: usize = 2;

/// The kernels on one GPU, loaded on first use.
#[derive(Default)]
pub(super) struct Support(OnceLock<Kernels>);

pub(super) struct Kernels {
    walk: Function,
    store_words: Function,
    relay: Function,
}

/// Where a walk's bytes come from.
#[derive(Clone, Copy)]
enum Input {
    Address(u64),
    Constant(u64),
}

/// The widest access, up to `most` bytes, that is aligned at each of these offsets.
fn widest_unit(most: u64, offsets: impl IntoIterator<Item = u64>) -> usize {
    1 << offsets.into_iter().fold(most, |bits, offset| bits | offset).trailing_zeros()
}

/// The unsafe methods here need the same promises as those of `RawStream`.
impl<S: Sink> Commands<'_, S> {
    pub unsafe fn copy_region(&self, target: Region<'_>, source: Region<'_>) -> Result<()> {
        let Walk { run, mut axes } = Walk::new(target, source);
        if axes.is_empty() {
            // SAFETY: both regions are this one run.
            return unsafe { self.driver.copy(target.address, source.address, run) };
        }
        let strides = axes.iter().map(|axis| (axis.target_stride | axis.source_stride) as u64);
        let unit = widest_unit(16, strides.chain([target.address, source.address, run as u64]));
        if run > unit {
            axes.insert(0, Axis::dense(run / unit, unit));
        }
        // SAFETY: the axes visit exactly the two regions, in aligned units.
        unsafe { self.walk(target.address, Input::Address(source.address), unit, &axes) }
    }

    pub unsafe fn fill_region(&self, target: Region<'_>, element: &[u8]) -> Result<()> {
        let Walk { run, mut axes } = Walk::new(target, target);
        if axes.is_empty() && element.iter().all(|&byte| byte == element[0]) {
            // SAFETY: the region is this one run.
            return unsafe { self.driver.set(target.address, element[0], run) };
        }
        axes.insert(0, Axis::dense(run / element.len(), element.len()));
        // A pass for each unit of the element keeps the value in the parameters, with no upload.
        let unit = widest_unit(8, [target.address, element.len() as u64]);
        for (address, piece) in (target.address..).step_by(unit).zip(element.chunks(unit)) {
            let mut bytes = [0; 8];
            bytes[..unit].copy_from_slice(piece);
            // SAFETY: the axes visit this aligned unit of each element of the region.
            unsafe { self.walk(address, Input::Constant(u64::from_le_bytes(bytes)), unit, &axes) }?;
        }
        Ok(())
    }

    unsafe fn walk(&self, target: u64, input: Input, unit: usize, axes: &[Axis]) -> Result<()> {
        let count: usize = axes.iter().map(|axis| axis.extent).product();
        let (source, constant) = match input {
            Input::Address(source) => (source, 0),
            Input::Constant(constant) => (0, constant),
        };
        let mut words = [0; WALK_WORDS];
        let (header, table) = words.split_at_mut(WALK_HEADER);
        header.copy_from_slice(&[
            target,
            source,
            constant,
            count as u64,
            unit as u64,
            axes.len() as u64,
        ]);
        for (row, axis) in table.chunks_mut(3).zip(axes) {
            row.copy_from_slice(&[
                axis.extent as u64,
                axis.target_stride as u64,
                axis.source_stride as u64,
            ]);
        }
        // SAFETY: the caller's promise.
        unsafe { self.run(&self.gpu.support_kernels()?.walk, count, &words) }
    }

    /// Unlike a copy from the host, this has read `words` when it returns, and never waits.
    pub unsafe fn store_words(&self, target: u64, words: &[u64]) -> Result<()> {
        const CHUNK: usize = MAX_INLINE_WORDS - STORE_HEADER;
        for (address, chunk) in (target..).step_by(CHUNK * 8).zip(words.chunks(CHUNK)) {
            let mut parameter = [0; MAX_INLINE_WORDS];
            parameter[..STORE_HEADER].copy_from_slice(&[address, chunk.len() as u64]);
            parameter[STORE_HEADER..][..chunk.len()].copy_from_slice(chunk);
            // SAFETY: the caller's promise.
            unsafe { self.run(&self.gpu.support_kernels()?.store_words, chunk.len(), &parameter) }?;
        }
        Ok(())
    }

    /// Moves any fault from a graph's report to a stream's, and clears the slots behind the first.
    pub unsafe fn relay(&self, from: u64, slots: usize, to: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.run(&self.gpu.support_kernels()?.relay, 1, &[from, slots as u64, to]) }
    }

    unsafe fn run(&self, function: &Function, threads: usize, words: &[u64]) -> Result<()> {
        let blocks = threads.div_ceil(BLOCK as usize).min(MAX_BLOCKS) as u32;
        let geometry = Geometry::new([blocks, 1, 1], [BLOCK, 1, 1], 0);
        // SAFETY: the caller's promise.
        unsafe { self.driver.launch(function, &geometry, false, &[words.as_ptr().cast()]) }
    }
}

/// The module, with the sizes and offsets that it names.
fn ptx() -> String {
    let words = [
        ("$WALK_BYTES", WALK_WORDS),
        ("$INLINE_BYTES", MAX_INLINE_WORDS),
        ("$SLOT_BYTES", SLOT_WORDS),
        ("$FAULTED", slot::FAULTED),
        ("$REPORT_BYTES", REPORT_WORDS),
        ("$FULL", report::FULL),
        ("$TOKEN", report::TOKEN),
        ("$SITE", report::SITE),
    ];
    let text = include_str!("support.ptx").replace("$ID_BITS", &ID_BITS.to_string());
    words
        .iter()
        .fold(text, |text, (name, words)| text.replace(name, &(words * WORD_BYTES).to_string()))
}

impl Gpu {
    pub(super) fn support_kernels(&'static self) -> Result<&'static Kernels> {
        let Support(place) = &self.support;
        if let Some(kernels) = place.get() {
            return Ok(kernels);
        }
        let module = self.context.load("chalco's copy", &ptx(), None)?;
        let (walk, store_words) = (module.function("walk")?, module.function("store_words")?);
        let relay = module.function("relay")?;
        Ok(place.get_or_init(|| Kernels { walk, store_words, relay }))
    }
}
