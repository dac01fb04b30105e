//! Reduces a strided copy or fill to the fewest nested loops around a run of adjacent bytes.

use smallvec::SmallVec;

use super::Region;

/// One loop. Its strides are in bytes.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub extent: usize,
    pub target_stride: isize,
    pub source_stride: isize,
}

impl Axis {
    /// Adjacent items of `bytes` each, in both regions.
    pub fn dense(extent: usize, bytes: usize) -> Axis {
        Axis { extent, target_stride: bytes as isize, source_stride: bytes as isize }
    }
}

/// The order in which to visit two regions of one shape.
pub(super) struct Walk {
    /// The bytes that are adjacent in both regions at each step.
    pub run: usize,
    /// Innermost first, each with an extent of at least 2.
    pub axes: SmallVec<[Axis; 4]>,
}

impl Walk {
    pub fn new(target: Region<'_>, source: Region<'_>) -> Walk {
        let element = target.element_bytes as isize;
        let mut axes: SmallVec<[Axis; 4]> = (0..target.shape.len())
            .filter(|&axis| target.shape[axis] > 1)
            .map(|axis| Axis {
                extent: target.shape[axis],
                target_stride: target.strides[axis] * element,
                source_stride: source.strides[axis] * element,
            })
            .collect();
        axes.sort_unstable_by_key(|axis| axis.target_stride.unsigned_abs());

        let mut walk = Walk { run: target.element_bytes, axes: SmallVec::new() };
        for axis in axes {
            walk.nest(axis);
        }
        walk
    }

    /// Adds an outer loop, merged into the one below if it carries on where that stops.
    fn nest(&mut self, outer: Axis) {
        let continues = |inner: Axis| {
            let end = |stride: isize| stride.checked_mul(inner.extent as isize);
            end(inner.target_stride) == Some(outer.target_stride)
                && end(inner.source_stride) == Some(outer.source_stride)
        };
        let run = Axis::dense(self.run, 1);
        match self.axes.last_mut() {
            None if continues(run) => self.run *= outer.extent,
            Some(inner) if continues(*inner) => inner.extent *= outer.extent,
            _ => self.axes.push(outer),
        }
    }

    /// Calls `visit` with the target and source address of each run.
    pub fn for_each(&self, target: u64, source: u64, mut visit: impl FnMut(u64, u64)) {
        visit_axes(&self.axes, target, source, &mut visit);
    }
}

fn visit_axes(axes: &[Axis], mut target: u64, mut source: u64, visit: &mut impl FnMut(u64, u64)) {
    let Some((outer, inner)) = axes.split_last() else {
        return visit(target, source);
    };
    for _ in 0..outer.extent {
        match inner {
            [] => visit(target, source),
            _ => visit_axes(inner, target, source, visit),
        }
        target = target.wrapping_add_signed(outer.target_stride as i64);
        source = source.wrapping_add_signed(outer.source_stride as i64);
    }
}
