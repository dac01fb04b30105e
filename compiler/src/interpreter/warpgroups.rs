//! Hopper's products by warpgroups. Each is worked out at once, and is then watched until its wait.

use std::collections::VecDeque;
use std::ops::Range;

use super::block::{Thread, WARP};
use super::bytes::{Batches, Bytes};
use super::hardware::{dot, line_of_a, unpack};
use crate::ir::*;

/// A register is exclusive-or'ed with this while a product may write it, which spoils its value.
const RUNNING: u64 = 1 << 63 | 0x5A5A_5A5A;
/// The bytes of an operand's depth.
const DEPTH: usize = 32;

/// What a block's products read, and what they can see.
pub(super) struct Products {
    /// By warp: the batches that it has not waited for, and then the open one.
    batches: Vec<Batches>,
    /// By byte of shared memory: the running products that read it, and how often its last writer
    /// had published by then.
    readers: Vec<u16>,
    written_after: Vec<u32>,
    /// How often each consumer has published, and all had by the last barrier.
    publications: Vec<u32>,
    published: u32,
}

impl Products {
    pub fn new(threads: usize, bytes: usize) -> Self {
        Self {
            batches: vec![VecDeque::from([Vec::new()]); threads.div_ceil(WARP)],
            readers: vec![0; bytes],
            written_after: vec![0; bytes],
            publications: vec![0; threads],
            published: 0,
        }
    }

    pub fn publish(&mut self, thread: usize) {
        self.publications.get_mut(thread).into_iter().for_each(|count| *count += 1);
    }

    pub fn pass_barrier(&mut self) {
        self.published = self.publications.iter().copied().min().unwrap_or(0);
    }

    /// Returns whether a product may be reading those bytes.
    pub fn note_write(&mut self, thread: usize, bytes: Range<usize>) -> bool {
        self.written_after[bytes.clone()].fill(self.publications.get(thread).copied().unwrap_or(0));
        self.readers[bytes].iter().any(|&readers| readers > 0)
    }

    /// The same for the copy engine, which needn't publish.
    pub fn note_transfer(&mut self, bytes: Range<usize>) -> bool {
        self.written_after[bytes.clone()].fill(0);
        self.readers[bytes].iter().any(|&readers| readers > 0)
    }

    pub fn can_see(&self, bytes: Range<usize>) -> bool {
        self.written_after.get(bytes).is_some_and(|all| all.iter().all(|&it| it < self.published))
    }

    /// The copy engine starts or ends reading those bytes, as a product would.
    pub fn note_readers(&mut self, bytes: Range<usize>, change: i16) {
        self.readers[bytes].iter_mut().for_each(|it| *it = it.strict_add_signed(change));
    }

    pub fn are_done(&self) -> bool {
        self.batches.iter().flatten().all(Vec::is_empty)
    }
}

/// Takes the value of some sums, and leaves nothing of use in their register.
fn take(thread: &mut Thread, sum: Value) -> Const {
    let Const { bits, ty } = thread.constant(sum);
    if let Some(var) = sum.as_var() {
        thread.set(var, Value::Const(Const::from_bits(ty, RUNNING)));
    }
    Const { bits: if bits >> 63 == 1 { bits ^ RUNNING } else { bits }, ty }
}

/// Where the PTX manual has the byte `deep` of the row or column `outer`.
fn address(matrix: SharedMatrix, start: usize, outer: usize, deep: usize) -> usize {
    let line = usize::from(matrix.line_bytes);
    let plain = if matrix.is_transposed {
        let (panel, within) = (2 * outer / line, 2 * outer % line);
        ((panel << matrix.panel_bits) + deep / 2) * line + within + deep % 2
    } else {
        outer * line + deep
    };
    (start + plain) ^ ((start + plain) >> 7 & (line / 16 - 1)) << 4
}

impl Bytes<'_> {
    /// These rows of `a`, or columns of `b`.
    fn lines(
        &mut self,
        warp: &[Thread],
        GroupProduct { factors, array, .. }: GroupProduct,
        (matrix, start): (SharedMatrix, Value),
        outer: Range<usize>,
    ) -> Result<Vec<Vec<f64>>, String> {
        let (first, number) = (16 * warp[0].int(start) as usize, warp[0].now.thread / WARP);
        if warp.iter().any(|lane| lane.int(start) != warp[0].int(start)) {
            return Err("a warp's lanes differ in a product's operand".into());
        }
        let mut lines = Vec::new();
        for outer in outer {
            let (mut bytes, mut line) = (Vec::new(), Vec::new());
            let length = if matrix.is_transposed { 2 } else { 16 };
            for deep in (0..DEPTH).step_by(length) {
                let at = address(matrix, first, outer, deep);
                bytes.extend(self.read_together(array, at..at + length)?);
                let Products { readers, written_after, published, batches, .. } =
                    &mut self.products;
                readers[at..at + length].iter_mut().for_each(|readers| *readers += 1);
                batches[number].back_mut().expect("a batch is open").push((array, at..at + length));
                if written_after[at] >= *published {
                    self.note_shared_race(|| {
                        format!("a product reads byte {at}, which is not published")
                    });
                }
            }
            for &word in bytes.as_chunks().0 {
                unpack(u32::from_le_bytes(word), factors, &mut line);
            }
            lines.push(line);
        }
        Ok(lines)
    }

    /// The warp's 16 rows.
    pub(super) fn group_product(
        &mut self,
        warp: &mut [Thread],
        inst: &Inst,
        product: GroupProduct,
    ) -> Result<(), String> {
        let number = warp[0].now.thread / WARP;
        let columns =
            self.lines(warp, product, (product.b, inst.args[0]), 0..2 * inst.results.len())?;
        let rows = match product.a {
            Some(a) => {
                self.lines(warp, product, (a, inst.args[1]), number % 4 * 16..number % 4 * 16 + 16)?
            }
            None => {
                (0..16).map(|row| line_of_a(warp, &inst.args[1..], row, product.factors)).collect()
            }
        };
        let sums = &inst.args[inst.args.len() - inst.results.len()..];
        for (lane, thread) in warp.iter_mut().enumerate() {
            for (at, (&result, &sum)) in inst.results.iter().zip(sums).enumerate() {
                let (row, column) = (lane / 4 + at % 4 / 2 * 8, at / 4 * 8 + lane % 4 * 2 + at % 2);
                let new = dot(&rows[row], &columns[column], take(thread, sum));
                thread.set(result, Value::Const(Const { bits: new.bits ^ RUNNING, ..new }));
            }
        }
        self.products.batches[number].extend(product.commits.then(Vec::new));
        Ok(())
    }

    pub(super) fn wait_for_products(
        &mut self,
        warp: &mut [Thread],
        inst: &Inst,
        pending: usize,
    ) -> Result<(), String> {
        let batches = &mut self.products.batches[warp[0].now.thread / WARP];
        let ended =
            Vec::from_iter(batches.drain(..batches.len().saturating_sub(pending + 1)).flatten());
        for (array, bytes) in ended {
            // They may have read until now, so a write needs another barrier.
            self.read_together(array, bytes.clone())?;
            self.products.readers[bytes].iter_mut().for_each(|readers| *readers -= 1);
        }
        for thread in warp {
            for (&result, &sum) in inst.results.iter().zip(&inst.args) {
                let sum = take(thread, sum);
                thread.set(result, Value::Const(sum));
            }
        }
        Ok(())
    }
}
