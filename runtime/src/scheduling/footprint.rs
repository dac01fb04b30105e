//! The bytes that an array occupies, and whether two arrays share any.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::drivers::Region;

/// After this many trials an overlap is assumed. Only contrived strides need more than a few.
const MAX_TRIALS: u32 = 100_000;

/// One of the offsets `0, stride, ..., last * stride`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Term {
    stride: u64,
    last: u64,
}

type Terms = SmallVec<[Term; 16]>;

/// The `run` bytes from each address that is `start` plus one offset of each gap.
#[derive(Clone, Eq)]
pub(crate) struct Footprint {
    start: u64,
    end: u64,
    run: u64,
    /// The axes that aren't part of the run.
    gaps: SmallVec<[Term; 4]>,
}

impl PartialEq for Footprint {
    /// A run that fills the span leaves no gaps to compare.
    #[inline]
    fn eq(&self, other: &Footprint) -> bool {
        (self.start, self.end, self.run) == (other.start, other.end, other.run)
            && (self.run == self.end - self.start || self.gaps == other.gaps)
    }
}

impl Footprint {
    #[inline]
    pub fn span(start: u64, end: u64) -> Footprint {
        Footprint { start, end, run: end - start, gaps: SmallVec::new() }
    }

    pub fn of(region: Region<'_>) -> Footprint {
        let element = region.element_bytes as u64;
        if region.is_empty() {
            return Footprint::span(region.address, region.address);
        }
        let mut all = Footprint::span(region.address, region.address + element);
        for (&extent, &stride) in region.shape.iter().zip(region.strides) {
            if extent > 1 {
                let last = extent as u64 - 1;
                let term = Term { stride: stride.unsigned_abs() as u64 * element, last };
                if stride < 0 {
                    all.start -= term.stride * last;
                } else {
                    all.end += term.stride * last;
                }
                all.gaps.push(term);
            }
        }
        all.gaps.sort_unstable_by_key(|term| Reverse(term.stride));
        while let Some(term) = all.gaps.last().filter(|term| term.stride <= all.run) {
            all.run += term.stride * term.last;
            all.gaps.pop();
        }
        all
    }

    /// The span from the first byte of either to the last of either.
    pub fn hull(&self, other: &Footprint) -> Footprint {
        Footprint::span(self.start.min(other.start), self.end.max(other.end))
    }

    /// Whether this surely holds every byte of `other`.
    pub fn covers(&self, other: &Footprint) -> bool {
        self == other
            || (self.gaps.is_empty() && self.start <= other.start && other.end <= self.end)
    }

    /// Whether they overlap. An empty array meets itself, so that it passes on its writer's fault.
    pub fn meets(&self, other: &Footprint) -> bool {
        self == other || self.overlaps(other)
    }

    pub fn overlaps(&self, other: &Footprint) -> bool {
        if self.start.max(other.start) >= self.end.min(other.end) {
            return false;
        }
        if self.gaps.is_empty() && other.gaps.is_empty() {
            return true;
        }
        // A shared byte is some offset above our first byte, and some offset below their last.
        let mut terms: Terms = self.gaps.iter().chain(&other.gaps).copied().collect();
        terms.push(Term { stride: 1, last: (self.run - 1) + (other.run - 1) });
        can_sum(terms, other.end - 1 - self.start)
    }
}

/// Whether two elements of a region have one address.
pub(crate) fn overlaps_itself(region: Region<'_>) -> bool {
    if region.is_empty() {
        return false;
    }
    let axes: Terms = (region.shape.iter().zip(region.strides))
        .filter(|&(&extent, _)| extent > 1)
        .map(|(&extent, &stride)| Term {
            stride: stride.unsigned_abs() as u64,
            last: extent as u64 - 1,
        })
        .collect();
    // Two indices first differ on some axis, by at least 1. Later ones may differ either way.
    (0..axes.len()).any(|first| {
        let (axis, later) = (axes[first], &axes[first + 1..]);
        let mut terms: Terms =
            later.iter().map(|term| Term { last: 2 * term.last, ..*term }).collect();
        terms.push(Term { last: axis.last - 1, ..axis });
        let middle: u64 = later.iter().map(|term| term.stride * term.last).sum();
        middle.checked_sub(axis.stride).is_some_and(|total| can_sum(terms, total))
    })
}

/// Whether one offset of each term can add up to `total`.
fn can_sum(mut terms: Terms, total: u64) -> bool {
    terms.retain(|term| term.stride > 0);
    terms.sort_unstable_by_key(|term| Reverse(term.stride));
    terms.dedup_by(|next, kept| {
        let same = next.stride == kept.stride;
        if same {
            kept.last += next.last;
        }
        same
    });
    search(&terms, total, &mut 0)
}

fn search(terms: &[Term], total: u64, trials: &mut u32) -> bool {
    let Some((largest, rest)) = terms.split_first() else {
        return total == 0;
    };
    let reach: u64 = rest.iter().map(|term| term.stride * term.last).sum();
    let fewest = total.saturating_sub(reach).div_ceil(largest.stride);
    let most = largest.last.min(total / largest.stride);
    fewest <= most
        && !skips(terms, total)
        && (fewest..=most).any(|count| {
            *trials += 1;
            *trials > MAX_TRIALS || search(rest, total - count * largest.stride, trials)
        })
}

/// Whether the large strides share a divisor, and the small ones can't make up the remainder.
fn skips(terms: &[Term], total: u64) -> bool {
    let mut divisor = 0;
    let mut reach: u64 = terms.iter().map(|term| term.stride * term.last).sum();
    terms.iter().any(|term| {
        divisor = gcd(divisor, term.stride);
        reach -= term.stride * term.last;
        total % divisor > reach
    })
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::memory::Layout;

    /// Small layouts with all manner of strides, from a fixed sequence.
    fn layouts() -> impl Iterator<Item = Layout<3>> {
        let mut state = 1u64;
        let mut below = move |limit: u64| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) % limit
        };
        std::iter::repeat_with(move || Layout {
            address: 1000 + below(40),
            element_bytes: 1 + below(3) as usize,
            shape: [0; 3].map(|_| (below(10) as usize).div_ceil(3)),
            strides: [0; 3].map(|_| below(21) as isize - 10),
        })
    }

    fn bytes(layout: Layout<3>) -> BTreeSet<u64> {
        let [_, rows, columns] = layout.shape;
        (0..layout.region().len())
            .map(|n| layout.element([n / columns / rows, n / columns % rows, n % columns]).unwrap())
            .flat_map(|element| (element.address..).take(element.element_bytes))
            .collect()
    }

    #[test]
    fn agrees_with_listing_every_byte() {
        for (a, b) in layouts().zip(layouts().skip(1)).take(10_000) {
            let (ours, theirs) = (Footprint::of(a.region()), Footprint::of(b.region()));
            assert_eq!(ours.overlaps(&theirs), !bytes(a).is_disjoint(&bytes(b)));
            assert!(!ours.covers(&theirs) || bytes(a).is_superset(&bytes(b)));
            let repeats = bytes(a).len() < a.region().len() * a.element_bytes;
            assert_eq!(overlaps_itself(a.region()), repeats);
        }
    }

    #[test]
    fn tells_huge_interleaved_views_apart() {
        let cube = Layout::contiguous(4096, 4, [1 << 18, 1 << 18, 1 << 18]).unwrap();
        let overlap = |a: Layout<3>, b: Layout<3>| {
            Footprint::of(a.region()).overlaps(&Footprint::of(b.region()))
        };
        for axis in 0..3 {
            let part = |range, step| cube.slice(axis, range, step).unwrap();
            assert!(!overlap(part(0..77, 1), part(77..1 << 18, 1).transpose()));
            assert!(overlap(part(0..78, 1), part(77..1 << 18, 1)));
            assert!(!overlap(part(0..1 << 18, 2), part(1..1 << 18, 4)));
        }
        assert!(!overlaps_itself(cube.transpose().region()));
    }
}
