//! Which thread holds which element of a tile.

use smallvec::SmallVec;

use crate::ir::{Factors, Value};
use crate::tile::ir::{Dot, Reindex, each_bit, ones};

/// The bits of a lane's number. Those of the warp's follow them in a thread's.
pub(super) const LANE_BITS: usize = 5;
/// A block has at most 1,024 threads.
const THREAD_BITS: usize = 10;

/// Each bit of an element's number is a bit of the thread's, or chooses among its registers, or is
/// fixed. So it is one of Triton's linear layouts, of the kind that only permutes bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub registers: u32,
    /// The element's bit for each bit of the thread's number. With none, threads hold copies.
    pub threads: [Option<u8>; THREAD_BITS],
    /// The first element of the first thread.
    pub start: u32,
}

/// A thread's elements, in the order of their numbers.
#[derive(Clone)]
pub(super) struct Held {
    pub layout: Layout,
    pub values: std::rc::Rc<[Value]>,
}

/// Every number that has no bits but those of `mask`, in order.
pub(super) fn subsets(mask: u32) -> impl Iterator<Item = u32> + Clone {
    std::iter::successors(Some(0), move |&last: &u32| {
        Some(last.wrapping_sub(mask) & mask).filter(|&next| next != 0)
    })
}

pub(super) fn mask_of<'a>(bits: impl IntoIterator<Item = &'a u8>) -> u32 {
    bits.into_iter().fold(0, |mask, bit| mask | 1 << bit)
}

/// Every number that has only these bits, counting with the first as the lowest.
pub(super) fn counting(bits: &[u8]) -> impl Iterator<Item = u32> {
    (0..1u32 << bits.len())
        .map(|number| each_bit(number).map(|at| 1 << bits[usize::from(at)]).sum())
}

impl Held {
    pub fn new(layout: Layout, value: impl FnMut(u32) -> Value) -> Self {
        Self { layout, values: subsets(layout.registers).map(value).collect() }
    }

    /// The register for these bits of an element. Any that it has no register for are ignored.
    pub fn at(&self, element: u32) -> Value {
        let (mut number, mut rest, mut place) = (0, self.layout.registers, 1);
        while rest != 0 {
            let lowest = rest & rest.wrapping_neg();
            number |= if element & lowest == 0 { 0 } else { place };
            (rest, place) = (rest ^ lowest, place << 1);
        }
        self.values[number]
    }
}

impl Layout {
    /// Each thread has the neighbours along `vector`, and threads follow in the order of `order`.
    pub fn blocked(order: impl Iterator<Item = u8>, vector: &[u8], thread_bits: usize) -> Self {
        let mut layout = Self { registers: mask_of(vector), ..Self::default() };
        for (at, bit) in order.filter(|bit| !vector.contains(bit)).enumerate() {
            match layout.threads[..thread_bits].get_mut(at) {
                Some(place) => *place = Some(bit),
                None => layout.registers |= 1 << bit,
            }
        }
        layout
    }

    /// For a tile that nothing else decides.
    pub fn plain(bits: u8, thread_bits: usize) -> Self {
        let vector = usize::from(bits).saturating_sub(thread_bits).min(2);
        Self::blocked(0..bits, &[0, 1][..vector], thread_bits)
    }

    pub fn lanes(&self) -> u32 {
        mask_of(self.threads[..LANE_BITS].iter().flatten())
    }

    /// The element's bits that the thread decides.
    pub fn across_threads(&self) -> u32 {
        mask_of(self.threads.iter().flatten())
    }

    /// The element's bits that aren't fixed.
    pub fn varying(&self) -> u32 {
        self.registers | self.across_threads()
    }

    /// The bits of a thread's number that only make copies.
    pub fn copies(&self, thread_bits: usize) -> u32 {
        (0..thread_bits).map(|at| u32::from(self.threads[at].is_none()) << at).sum()
    }

    pub fn thread_bit(&self, bit: u8) -> Option<usize> {
        self.threads.iter().position(|&own| own == Some(bit))
    }

    /// With these bits fixed at zero.
    pub fn without(mut self, bits: u32) -> Self {
        self.threads = self.threads.map(|own| own.filter(|bit| bits >> bit & 1 == 0));
        Self { registers: self.registers & !bits, start: self.start & !bits, ..self }
    }

    /// With these bits in registers, wherever they were.
    pub fn with_registers(self, bits: u32) -> Self {
        Self { registers: self.registers | bits, ..self.without(bits) }
    }

    /// With these bits, which are in registers, fixed as they are in `element`.
    pub fn fixing(self, bits: u32, element: u32) -> Self {
        Self { registers: self.registers & !bits, start: self.start | element & bits, ..self }
    }

    /// With every element of a tile.
    pub fn completed(self, bits: u8) -> Self {
        Self { registers: ones(bits) & !self.across_threads(), start: 0, ..self }
    }

    /// Whether it has every element that `other` has.
    pub fn covers(&self, other: &Self) -> bool {
        (other.varying() | self.start ^ other.start) & !self.varying() == 0
    }

    /// Whether each of these bits of a thread's number leads to the same elements in `other`, or
    /// to all of them.
    pub fn agrees(&self, other: &Self, thread_bits: std::ops::RangeFrom<usize>) -> bool {
        let mut pairs = self.threads[thread_bits.clone()].iter().zip(&other.threads[thread_bits]);
        pairs.all(|(own, theirs)| {
            own.is_none_or(|bit| *theirs == *own && (self.start ^ other.start) >> bit & 1 == 0)
        })
    }

    fn renamed(&self, rename: impl Fn(u8) -> Option<u8>) -> Self {
        let registers = each_bit(self.registers).filter_map(&rename).map(|bit| 1 << bit).sum();
        Self { registers, threads: self.threads.map(|bit| rename(bit?)), start: 0 }
    }

    /// The layout of the source that gives the result this one.
    pub fn pulled_back(&self, map: &Reindex) -> Self {
        let source = self.renamed(|bit| map.source_bit(bit));
        Self { start: map.source(self.start) & !source.registers, ..source }
    }

    /// The layout of the result if the source has this one.
    pub fn pushed_forward(&self, map: &Reindex) -> Self {
        self.renamed(|bit| map.from[usize::from(bit)])
    }

    /// The layout of what is left when these bits are reduced.
    pub fn reduced(&self, axis: u32) -> Self {
        self.renamed(|bit| {
            (axis >> bit & 1 == 0).then(|| bit - (axis & ones(bit)).count_ones() as u8)
        })
    }

    /// Such as `registers 0 1, lanes 2 3 4 5 6, warps 7 -`.
    #[cfg(feature = "inspect")]
    pub fn text(&self, thread_bits: usize) -> String {
        let show = |bits: &[Option<u8>]| {
            String::from_iter(
                bits.iter().map(|bit| bit.map_or(" -".into(), |bit| format!(" {bit}"))),
            )
        };
        let registers = Vec::from_iter(each_bit(self.registers).map(Some));
        let parts = [
            ("registers", &registers[..]),
            ("lanes", &self.threads[..LANE_BITS]),
            ("warps", &self.threads[LANE_BITS..thread_bits]),
        ];
        let parts = parts.into_iter().filter(|(_, bits)| !bits.is_empty());
        Vec::from_iter(parts.map(|(name, bits)| format!("{name}{}", show(bits)))).join(", ")
    }
}

/// The layouts of a product's operands and sums.
#[derive(Clone, Copy)]
pub(super) struct Fragments {
    pub a: Layout,
    pub b: Layout,
    pub sums: Layout,
    /// For the tensor cores: the bits of `k` that are within a word.
    pub packed: Option<u8>,
}

impl Fragments {
    pub fn packed(Dot { factors, m, n, k, .. }: Dot) -> Option<u8> {
        let packed = factors.map(|factors| match factors {
            Factors::Tf32 => 0,
            Factors::Half(_) => 1,
            Factors::I8 => 2,
        });
        packed.filter(|packed| m >= 4 && n >= 3 && k >= packed + 3)
    }

    /// With `by_rows`, warps share out the rows if they can, so that the sums can be the next
    /// product's `a` and be reduced along rows without leaving the warp.
    pub fn of(dot: Dot, thread_bits: usize, by_rows: bool, is_grouped: bool) -> Self {
        let (Dot { batch, m, n, k, .. }, packed) = (dot, Self::packed(dot));
        let mut threads = SmallVec::<[Option<u8>; THREAD_BITS]>::new();
        // The bits of each axis that are still free.
        let (mut rows, mut columns) = if is_grouped {
            threads.extend([1, 2, n, n + 1, n + 2, n + 4, n + 5].map(Some));
            // A warpgroup takes whole lines of a transposed `b`.
            (n + 6..n + m, n.min(6)..n)
        } else if packed.is_some() {
            threads.extend([1, 2, n, n + 1, n + 2].map(Some));
            (n + 4..n + m, 3..n)
        } else {
            (n..n + m, 0..n)
        };
        let mut matrices = n + m..n + m + batch;
        while threads.len() < thread_bits {
            // A warp's part, or a thread's, is best near to square.
            let is_tall = rows.len() + usize::from(packed.is_some()) >= columns.len();
            let (first, second) = if is_tall || is_grouped || by_rows && threads.len() >= LANE_BITS
            {
                (&mut rows, &mut columns)
            } else {
                (&mut columns, &mut rows)
            };
            threads.push(
                matrices.next_back().or_else(|| first.next_back()).or_else(|| second.next_back()),
            );
        }
        if packed.is_none() {
            // Neighbouring lanes take neighbouring columns.
            threads.sort_by_key(|bit| bit.unwrap_or(u8::MAX));
        }
        let mut sums = Layout::default();
        sums.threads[..thread_bits].copy_from_slice(&threads);
        let sums = sums.completed(batch + m + n);
        let mut a = sums.renamed(|bit| Some(bit.checked_sub(n)? + k));
        let mut b = sums
            .renamed(|bit| if bit < n { Some(bit) } else { Some(bit.checked_sub(n + m)? + n + k) });
        if let Some(packed) = packed {
            a.threads[..2].copy_from_slice(&[packed, packed + 1].map(Some));
            b.threads[..LANE_BITS]
                .copy_from_slice(&[n + packed, n + packed + 1, 0, 1, 2].map(Some));
        }
        Self { a: a.completed(batch + m + k), b: b.completed(batch + k + n), sums, packed }
    }
}
