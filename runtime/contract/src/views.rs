//! How a tile kernel tells whether an offset reaches an element of an array with any strides.

use crate::{ArrayWords, multiplier, shift};

/// The place of each of the words that describe an array's elements.
///
/// Take [`LOWEST`](view::LOWEST) from an offset. Then for each axis take away as many of its
/// strides as fit, up to its last index. The offset reaches an element if less than
/// [`RUN`](view::RUN) is left. That never passes any other offset, even if the axes overlap.
pub mod view {
    /// The number of elements.
    pub const SIZE: usize = 0;
    /// A number of offsets from zero up that all reach elements.
    pub const SURE: usize = 1;
    /// The offset of the element with the lowest address.
    pub const LOWEST: usize = 2;
    /// The length of the runs of adjacent elements.
    pub const RUN: usize = 3;
    /// The first of the axes' words: as many as the array's rank, longest stride first.
    pub const AXES: usize = 4;
    /// The words of an axis: the size of its stride, its last index, and the
    /// [`multiplier`](crate::multiplier) and [`shift`](crate::shift) that divide by the stride.
    pub const AXIS_WORDS: usize = 4;
}

/// Fills the [`view`] words of `array`, which start at `first`.
#[inline]
pub fn describe_view(words: &mut [u64], array: ArrayWords, first: usize) {
    let (given, derived) = words.split_at_mut(first);
    let (head, axes) = derived.split_at_mut(view::AXES);
    let axes = &mut axes.as_chunks_mut::<{ view::AXIS_WORDS }>().0[..array.rank];
    let (mut size, mut lowest) = (1u64, 0i64);
    for (axis, (extent, stride)) in axes.iter_mut().zip(array.extents().zip(array.strides())) {
        let (last, stride) = (given[extent].saturating_sub(1), given[stride] as i64);
        size = size.saturating_mul(given[extent]);
        lowest = lowest.wrapping_add(stride.min(0).wrapping_mul(last as i64));
        *axis = if last == 0 || stride == 0 { [0; 4] } else { [stride.unsigned_abs(), last, 0, 0] };
    }
    axes.sort_unstable_by(|a, b| b.cmp(a));
    let mut run = 1u64;
    for axis in axes.iter_mut().rev().filter(|axis| axis[0] > 0) {
        if axis[0] <= run {
            run = run.wrapping_add(axis[0].wrapping_mul(axis[1]));
            *axis = [0; 4];
        } else {
            [axis[2], axis[3]] = [multiplier(axis[0], 64), shift(axis[0])];
        }
    }
    let run = if size == 0 { 0 } else { run };
    head[view::SIZE] = size;
    head[view::SURE] = run.saturating_add_signed(lowest);
    head[view::LOWEST] = lowest as u64;
    head[view::RUN] = run;
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reached(extents: [u64; 2], strides: [i64; 2]) -> Vec<i64> {
        let mut words = [0; 17];
        words[1..5].copy_from_slice(&[extents, strides.map(i64::cast_unsigned)].concat());
        describe_view(&mut words, ArrayWords { address: 0, rank: 2, strided: true }, 5);
        let words = &words[5..];
        let reaches = |offset: &i64| {
            let rest = (*offset as u64).wrapping_sub(words[view::LOWEST]);
            let rest = words[view::AXES..].chunks(view::AXIS_WORDS).fold(rest, |rest, axis| {
                let fit = (u128::from(rest << 1) * u128::from(axis[2])) >> 64 >> axis[3];
                rest.wrapping_sub((fit as u64).min(axis[1]) * axis[0])
            });
            rest < words[view::RUN]
        };
        assert!((0..words[view::SURE] as i64).all(|offset| reaches(&offset)));
        (-99..99).filter(reaches).collect()
    }

    #[test]
    fn just_the_elements_are_reached() {
        for strides in [[4, 1], [1, 3], [7, 1], [-9, 2], [1, -3], [0, 1], [0, 0], [1, 1], [-4, -1]]
        {
            for extents in [[3, 4], [1, 4], [3, 1], [0, 4]] {
                let all = (0..extents[0] * extents[1]).map(|at| {
                    (at / extents[1]) as i64 * strides[0] + (at % extents[1]) as i64 * strides[1]
                });
                let all = Vec::from_iter(std::collections::BTreeSet::from_iter(all));
                assert_eq!(reached(extents, strides), all, "{extents:?} {strides:?}");
            }
        }
    }
}
