//! An array's bytes, and what is remembered of each.

use std::ops::Range;

use super::Setting;
use super::history::Touch;
use crate::abi::bytecode::Space;
use crate::base::pointer;
use crate::drivers::cpu::headroom::has_room;
use crate::drivers::cpu::{Bytes, Exclusive};

/// Histories are made for this many neighbours at a time, when one of them is first touched.
const PAGE: usize = 64;
/// About what a page comes to, with a few accesses in each history.
const PAGE_BYTES: usize = PAGE * (size_of::<Vec<Touch>>() + 4 * size_of::<Touch>());
/// How many pages are made between looks at the host's memory.
const PAGES_PER_LOOK: usize = 4096;

/// Counts a launch's pages, and stops them before they take all of the host's memory. The launch
/// then runs to its end, so that it leaves no array half written.
#[derive(Default)]
pub(super) struct PageBudget {
    pages: usize,
    is_spent: bool,
}

impl PageBudget {
    fn take(&mut self) -> Option<()> {
        self.pages += 1;
        if !self.is_spent && self.pages.is_multiple_of(PAGES_PER_LOOK) {
            self.is_spent = !has_room(2 * PAGES_PER_LOOK * PAGE_BYTES);
        }
        (!self.is_spent).then_some(())
    }

    /// The bytes that were refused, if some accesses have gone unchecked for want of them.
    pub fn shortage(&self) -> Option<usize> {
        self.is_spent.then_some(2 * PAGES_PER_LOOK * PAGE_BYTES)
    }
}

pub(super) struct Memory {
    start: Exclusive,
    /// The offsets of its bytes from `start`.
    reach: Range<i64>,
    /// The bytes of a cell, which is the smallest part that is ever accessed.
    grain: i64,
    /// For each cell of a shared or local array, whether it has been written.
    pub written: Vec<bool>,
    pages: Vec<Vec<Vec<Touch>>>,
    _owned: Bytes,
}

impl Memory {
    pub fn none() -> Memory {
        Memory::owned(0, 1)
    }

    pub fn new(setting: &Setting<'_>, array: usize) -> Memory {
        let (declared, grain) = (&setting.program.arrays[array], setting.program.grains[array]);
        let lent = |start, reach| Memory {
            start: Exclusive::new(start),
            reach,
            ..Memory::owned(0, grain)
        };
        match declared.space {
            Space::Argument { words, .. } => {
                let (items, bytes) = (reach(&setting.axes(array)), declared.item_bytes as i64);
                lent(pointer(setting.words[words.address]), items.start * bytes..items.end * bytes)
            }
            Space::Table(table) => {
                let data = setting.program.tables[table];
                lent(data.as_ptr().cast_mut(), 0..data.len() as i64)
            }
            Space::Unused => Memory::none(),
            Space::Shared(bytes) | Space::Local(bytes) => Memory::owned(bytes, grain),
            Space::DynamicShared => Memory::owned(setting.geometry.shared_bytes as usize, grain),
        }
    }

    /// The bytes that [`Memory::new`] allocates.
    pub fn footprint(setting: &Setting<'_>, array: usize) -> usize {
        let bytes = match setting.program.arrays[array].space {
            Space::Shared(bytes) | Space::Local(bytes) => bytes,
            Space::DynamicShared => setting.geometry.shared_bytes as usize,
            Space::Argument { .. } | Space::Table(_) | Space::Unused => 0,
        };
        bytes + bytes / setting.program.grains[array] as usize
    }

    fn owned(bytes: usize, grain: i64) -> Memory {
        let (owned, written) = (Bytes::zeroed(bytes), vec![false; bytes / grain as usize]);
        let (start, reach) = (owned.array(), 0..bytes as i64);
        Memory { start, reach, grain, written, pages: Vec::new(), _owned: owned }
    }

    /// The cells of the number of so many bytes at this offset, unless it is out of reach.
    pub fn cells(&self, offset: i64, bytes: i64) -> Option<Range<usize>> {
        let at = offset.checked_mul(bytes)?;
        if at < self.reach.start || at > self.reach.end - bytes {
            return None;
        }
        let first = ((at - self.reach.start) / self.grain) as usize;
        Some(first..first + (bytes / self.grain) as usize)
    }

    /// `None` if there is no room for it.
    pub fn history(&mut self, cell: usize, budget: &mut PageBudget) -> Option<&mut Vec<Touch>> {
        if self.pages.len() <= cell / PAGE {
            self.pages.resize_with(cell / PAGE + 1, Vec::new);
        }
        let page = &mut self.pages[cell / PAGE];
        if page.is_empty() {
            budget.take()?;
            page.resize_with(PAGE, Vec::new);
        }
        Some(&mut page[cell % PAGE])
    }

    /// # Safety
    /// The number must have [`Memory::cells`], and an argument's memory must be alive.
    pub unsafe fn load(&self, offset: i64, bytes: i64) -> u64 {
        // SAFETY: The caller vouches for the address.
        unsafe {
            match bytes {
                1 => self.start.load::<u8>(offset) as u64,
                2 => self.start.load::<u16>(offset) as u64,
                4 => self.start.load::<u32>(offset) as u64,
                _ => self.start.load(offset),
            }
        }
    }

    /// # Safety
    /// As for `load`, and the array must be writable.
    pub unsafe fn store(&mut self, offset: i64, bytes: i64, bits: u64) {
        // SAFETY: The caller vouches for the address.
        unsafe {
            match bytes {
                1 => self.start.store(offset, bits as u8),
                2 => self.start.store(offset, bits as u16),
                4 => self.start.store(offset, bits as u32),
                _ => self.start.store(offset, bits),
            }
        }
    }
}

/// The offsets, in elements, from an array's lowest address to its highest.
fn reach(axes: &[(i64, i64)]) -> Range<i64> {
    if axes.iter().any(|&(extent, _)| extent == 0) {
        return 0..0;
    }
    let ends = axes.iter().map(|(extent, stride)| (extent - 1) * stride);
    ends.fold(0..1, |reach, end| reach.start + end.min(0)..reach.end + end.max(0))
}

impl Setting<'_> {
    /// The extent and the stride of each axis. Dynamic shared memory has none.
    fn axes(&self, array: usize) -> Vec<(i64, i64)> {
        let (declared, word) = (&self.program.arrays[array], |at: usize| self.words[at] as i64);
        if let Space::Argument { words, .. } = declared.space {
            let strides = words.strides().map(word).chain([1]);
            return words.extents().map(word).zip(strides).collect();
        }
        let stride = |axis: usize| declared.shape[axis + 1..].iter().product::<u64>() as i64;
        (0..).zip(&declared.shape).map(|(axis, &extent)| (extent as i64, stride(axis))).collect()
    }

    /// The element that holds the number of so many bytes at this offset, as in `tile[3, 4]`.
    pub fn element(&self, array: usize, offset: i64, bytes: i64) -> String {
        let (declared, axes) = (&self.program.arrays[array], self.axes(array));
        if let Space::DynamicShared = declared.space {
            return format!("{}[{offset}]", declared.name);
        }
        // Each stride of a writable array is longer than the reach of the shorter ones.
        let mut longest_first = Vec::from_iter(0..axes.len());
        longest_first.sort_by_key(|&axis| std::cmp::Reverse(axes[axis].1.unsigned_abs()));
        let mut rest = (offset * bytes).div_euclid(declared.item_bytes as i64) - reach(&axes).start;
        let mut index = vec![String::new(); axes.len()];
        for axis in longest_first {
            let (extent, stride) = axes[axis];
            let steps = rest.checked_div(stride.abs()).unwrap_or(0).min(extent - 1);
            rest -= steps * stride.abs();
            index[axis] = if stride < 0 { extent - 1 - steps } else { steps }.to_string();
        }
        format!(
            "{}[{}]",
            declared.name,
            if index.is_empty() { "()".into() } else { index.join(", ") }
        )
    }
}
