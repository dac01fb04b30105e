//! Turns a loop over any axes into launches over three.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::abi::{MAX_BLOCK, MAX_GRID, WARP_SIZE};

const THREADS: usize = 256;
/// A launch of more elements would need 64-bit offsets, which only a kernel's slowest version has.
const MOST_ELEMENTS: usize = 1 << 30;
/// The threads along a row, where an array is contiguous down the columns. A warp then takes eight
/// rows, and so uses all of each sector that it reads.
const CROSSWISE_THREADS: usize = 4;

/// A number for each array.
pub(super) type Steps = SmallVec<[isize; 6]>;

#[derive(Clone)]
pub(super) struct Axis {
    pub extent: usize,
    pub strides: Steps,
}

/// The elements of one launch.
#[derive(Clone)]
pub(super) struct Part {
    /// Planes, rows and columns.
    pub axes: [Axis; 3],
    /// Where it starts in each array.
    pub offsets: Steps,
    /// A thread takes this many of a row's elements, or one of those that are left over.
    share: usize,
}

impl Axis {
    /// Whether a step along this axis is a whole pass along `inner`, in every array.
    fn continues(&self, inner: &Axis) -> bool {
        let spans = inner.strides.iter().map(|stride| stride.checked_mul(inner.extent as isize));
        spans.eq(self.strides.iter().copied().map(Some))
    }
}

/// Covers `axes`, none of them empty, in the order in which the first of the `arrays` lies in memory.
pub(super) fn each_part<E>(
    mut axes: Vec<Axis>,
    arrays: usize,
    share: usize,
    visit: &mut dyn FnMut(&Part) -> Result<(), E>,
) -> Result<(), E> {
    axes.retain(|axis| axis.extent > 1);
    axes.sort_by_key(|axis| Reverse(axis.strides[0].unsigned_abs()));
    axes.dedup_by(|inner, outer| {
        let merges = outer.continues(inner);
        if merges {
            *outer = Axis { extent: outer.extent * inner.extent, strides: inner.strides.clone() };
        }
        merges
    });
    let zeros = Steps::from_elem(0, arrays);
    let single = || Axis { extent: 1, strides: zeros.clone() };
    let columns = axes.pop().unwrap_or_else(single);
    let crosswise = (0..arrays).find_map(|array| {
        (0..axes.len()).find(|&at| is_crosswise(axes[at].strides[array], columns.strides[array]))
    });
    let rows = crosswise.map(|at| axes.remove(at));
    // The host loops over the shortest axes.
    while axes.len() < 2 - usize::from(rows.is_some()) {
        axes.insert(0, single());
    }
    let mut longest = || {
        let at = (0..axes.len()).max_by_key(|&at| axes[at].extent).expect("it was padded");
        (at, axes.remove(at))
    };
    let [planes, rows] = match (longest(), rows) {
        ((_, planes), Some(rows)) => [planes, rows],
        ((first, a), None) => match longest() {
            (second, b) if second < first => [b, a],
            (_, b) => [a, b],
        },
    };
    repeat(&axes, Part { axes: [planes, rows, columns], offsets: zeros, share }, visit)
}

/// Whether an array with these strides is contiguous down the columns, and not along the rows.
fn is_crosswise(down: isize, along: isize) -> bool {
    down.unsigned_abs() == 1 && along.unsigned_abs() > 1
}

fn repeat<E>(
    outer: &[Axis],
    part: Part,
    visit: &mut dyn FnMut(&Part) -> Result<(), E>,
) -> Result<(), E> {
    if let [axis, rest @ ..] = outer {
        return (0..axis.extent).try_for_each(|at| repeat(rest, part.moved(axis, at), visit));
    }
    let Some(at) = part.axis_to_split() else { return visit(&part) };
    // A power of two keeps the second half as aligned as the first.
    let (axis, mut first) = (&part.axes[at], part.clone());
    let middle = axis.extent.next_power_of_two() / 2;
    let mut second = part.moved(axis, middle);
    (first.axes[at].extent, second.axes[at].extent) = (middle, axis.extent - middle);
    repeat(&[], first, visit)?;
    repeat(&[], second, visit)
}

impl Part {
    pub fn shape(&self) -> [usize; 3] {
        self.axes.each_ref().map(|axis| axis.extent)
    }

    pub fn strides(&self, array: usize) -> [isize; 3] {
        self.axes.each_ref().map(|axis| axis.strides[array])
    }

    /// The blocks and the block.
    pub fn grid(&self) -> ([usize; 3], [usize; 3]) {
        let ([planes, rows, columns], [_, down, along]) = (self.shape(), &self.axes);
        let threads = [columns / self.share + columns % self.share, rows, planes];
        let is_crosswise =
            down.strides.iter().zip(&along.strides).any(|(&a, &b)| is_crosswise(a, b));
        let x = match threads[0].div_ceil(THREADS) {
            _ if is_crosswise => threads[0].min(CROSSWISE_THREADS.max(THREADS / rows)),
            1 => threads[0],
            blocks => threads[0].div_ceil(blocks).next_multiple_of(WARP_SIZE as usize),
        };
        let y = rows.min(THREADS / x);
        let block = [x, y, planes.min(THREADS / (x * y)).min(MAX_BLOCK[2])];
        (std::array::from_fn(|axis| threads[axis].div_ceil(block[axis])), block)
    }

    fn axis_to_split(&self) -> Option<usize> {
        let (shape, ([_, rows, planes], _)) = (self.shape(), self.grid());
        match shape.iter().product() {
            _ if planes > MAX_GRID[2] => Some(0),
            _ if rows > MAX_GRID[1] => Some(1),
            ..=MOST_ELEMENTS => None,
            _ => shape.iter().position(|&extent| extent > 1),
        }
    }

    fn moved(&self, axis: &Axis, steps: usize) -> Part {
        let offsets = self.offsets.iter().zip(&axis.strides);
        let offsets = offsets.map(|(offset, stride)| offset + stride * steps as isize).collect();
        Part { offsets, ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(axes: &[(usize, [isize; 2])]) -> Vec<Part> {
        let axes =
            axes.iter().map(|(extent, all)| Axis { extent: *extent, strides: all[..].into() });
        let mut found = Vec::new();
        let Ok(()) = each_part::<std::convert::Infallible>(axes.collect(), 2, 8, &mut |part| {
            found.push(part.clone());
            Ok(())
        });
        found
    }

    fn shapes(axes: &[(usize, [isize; 2])]) -> Vec<[usize; 3]> {
        parts(axes).iter().map(Part::shape).collect()
    }

    #[test]
    fn axes_merge_where_every_array_allows_it() {
        assert_eq!(shapes(&[(2, [12, 12]), (1, [0, 7]), (3, [4, 4]), (4, [1, 1])]), [[1, 1, 24]]);
        assert_eq!(shapes(&[(4, [1, 0]), (3, [4, 0]), (2, [12, 0])]), [[1, 1, 24]]);
        assert_eq!(shapes(&[(2, [12, 0]), (3, [4, 0]), (4, [1, 1])]), [[1, 6, 4]]);
        assert_eq!(shapes(&[(2, [12, 0]), (3, [4, 1]), (4, [1, 0])]), [[2, 3, 4]]);
    }

    #[test]
    fn the_host_loops_over_the_shortest_axis() {
        let axes = [(5, [24, 0]), (2, [12, 4]), (3, [4, 0]), (4, [1, 1])];
        assert_eq!(shapes(&axes), [[5, 3, 4]; 2]);
    }

    #[test]
    fn a_warp_takes_eight_rows_of_a_transposed_array() {
        assert_eq!(
            parts(&[(512, [1024, 1]), (1024, [1, 512])])[0].grid(),
            ([32, 8, 1], [4, 64, 1])
        );
    }

    #[test]
    fn what_no_grid_holds_is_cut_into_parts_that_follow_each_other() {
        let cases: [&[_]; 3] = [
            &[((5 << 30) + 3, [1, 1])],
            &[(3_000_001, [256, 0]), (256, [1, 1])],
            &[(200_001, [2048, 0]), (16, [128, 1]), (128, [1, 0])],
        ];
        for axes in cases {
            let (parts, mut end) = (parts(axes), 0);
            assert!(parts.len() > 1);
            for part in parts {
                let ((blocks, _), len) = (part.grid(), part.shape().iter().product::<usize>());
                assert!((0..3).all(|axis| blocks[axis] <= MAX_GRID[axis]) && len <= MOST_ELEMENTS);
                assert_eq!((part.offsets[0], end % 16), (end, 0));
                end += len as isize;
            }
            assert_eq!(end as usize, axes.iter().map(|axis| axis.0).product::<usize>());
        }
    }
}
