//! Launches for a kernel: ordinary ones, huge ones, and pairs on either side of a launch condition.

use chalco_compiler::interpreter::{Build, Launch, Place};
use chalco_compiler::{Dtype, Geometry};
use fastrand::Rng;

use crate::numbers::{pick, random_bits, truncated};
use crate::program::{Parameter, Program};

const MOST_BLOCKS: [u64; 2] = [i32::MAX as u64, 65_535];
/// Of a launch with more threads than this, only some blocks are run.
const MOST_THREADS_RUN: u64 = 400;
/// Along each axis, no version merges more blocks. Those that one merges are run together.
const GROUP: [u64; 2] = [8, 4];

#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub grid: [u64; 2],
    pub block: [u64; 2],
    pub shared_bytes: u64,
    pub args: Vec<Argument>,
    /// The seed of the arrays' contents, and the percentage of wild values among them.
    contents: (u64, u8),
}

#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Scalar(i64),
    Array(View),
}

/// Part of a buffer: `skipped` elements, then rows that are each followed by `padding`.
#[derive(Clone, Debug)]
pub(crate) struct View {
    extents: Vec<u64>,
    skipped: u64,
    padding: u64,
    /// The step along each axis of that layout.
    steps: [i64; 2],
    transposed: bool,
}

impl View {
    fn new(rng: &mut Rng, param: &Parameter, extents: Vec<u64>, tidy: bool) -> Self {
        let mut view = Self { extents, skipped: 0, padding: 0, steps: [1, 1], transposed: false };
        match rng.u8(..if param.strided { 9 } else { 2 }) {
            _ if tidy => {}
            1 => view.skipped = rng.u64(1..5),
            2 | 3 => view.padding = rng.u64(1..5),
            4 | 5 => view.steps[0] = pick(rng, &[-1, -1, 2, -3]),
            6 => view.steps[1] = pick(rng, &[-1, 2]),
            7 => view.transposed = true,
            _ => {}
        }
        view
    }

    fn strides(&self) -> Vec<i64> {
        let [outer, inner] = self.steps;
        let pitch = |extent: u64| (extent * inner.unsigned_abs() + self.padding) as i64 * outer;
        match self.extents[..] {
            [rows, _] if self.transposed => vec![inner, pitch(rows)],
            [_, columns] => vec![pitch(columns), inner],
            _ => vec![outer],
        }
    }

    /// The position of element zero in the buffer, and the buffer's length.
    pub fn placement(&self) -> (u64, u64) {
        let reach = |(extent, stride): (&u64, i64)| extent.saturating_sub(1) as i64 * stride;
        let reaches: Vec<_> = self.extents.iter().zip(self.strides()).map(reach).collect();
        let start = self.skipped + reaches.iter().map(|&reach| (-reach).max(0) as u64).sum::<u64>();
        (start, start + 1 + reaches.iter().map(|&reach| reach.max(0) as u64).sum::<u64>())
    }
}

/// One number of a launch, to be turned until a condition changes.
#[derive(Clone, Copy)]
enum Knob {
    Grid(usize),
    Block(usize),
    /// A scalar, or an array's extent along an axis.
    Argument(usize, usize),
    Padding(usize),
    /// The rows of every array and the blocks that cover them.
    Rows,
}

impl Setup {
    pub fn random(rng: &mut Rng, program: &Program) -> Self {
        let (threads, is_huge) = (program.threads, rng.u8(..8) == 0);
        let mut rows = pick(rng, &[0, 1, 3, 4, 8, 9, 12, 16, 16, 17, 20, 24, 31, 32, 33, 40]);
        let mut columns = pick(rng, &[0, 1, 2, 3, 4, 4, 5, 8, 8, 9, 12, 16, 19]);
        let mut block = [pick(rng, &[1, 1, 2, 2, 3, 4, 4, 8, 32]), 1];
        if threads.planar {
            rows = rows.min(rng.u64(4..18));
            block = [block[0].min(4), pick(rng, &[1, 2, 4])];
        }
        if let Some(size) = threads.block {
            block[0] = pick(rng, &[size, size, size, size, size, size / 2, size + 1, 2 * size]);
            rows = rows * size / 16;
        }
        if rng.u8(..5) == 0 && rows <= 20 {
            columns = rows;
        }
        if is_huge {
            rows = (1 << pick(rng, &[28, 30, 31, 31, 32, 33])) + rng.u64(..64) - 32;
        }
        let (is_uneven, is_doubled) = (rng.u8(..3) == 0, rng.u8(..25) == 0);
        let mut about = |size: u64| {
            size.saturating_add_signed(if is_uneven { pick(rng, &[-1, 0, 0, 0, 1, 4]) } else { 0 })
        };
        let across =
            if threads.planar { columns.div_ceil(block[1]) } else { 1 + u64::from(is_doubled) };
        let grid = [about(rows.div_ceil(block[0] * threads.rows_each)), across];
        let sizes: Vec<_> = program.params.iter().map(|_| [about(rows), about(columns)]).collect();

        let (is_tidy, wild) = (rng.u8(..5) < 3, pick(rng, &[0, 0, 10, 60]));
        let argument = |(param, [rows, columns]): (&Parameter, [u64; 2])| {
            let size = if ["m", "w", "h"].contains(&&*param.name) { columns } else { rows };
            match (param.rank, &*param.name) {
                (0, "n" | "m") if rng.u8(..10) > 0 => Argument::Scalar(size as i64),
                (0, "n" | "m") => Argument::Scalar(random_bits(rng, Dtype::I64, 70) as i64),
                (0, _) => Argument::Scalar(random_bits(rng, param.dtype(), wild) as i64),
                (1, _) => Argument::Array(View::new(rng, param, vec![size], is_tidy)),
                _ => Argument::Array(View::new(rng, param, vec![rows, columns], is_tidy)),
            }
        };
        let args = program.params.iter().zip(sizes).map(argument).collect();
        let grid = [0, 1].map(|axis| grid[axis].clamp(1, MOST_BLOCKS[axis]));
        let shared_bytes =
            (threads.shared_bytes * block[0]).saturating_sub(pick(rng, &[0, 0, 0, 0, 3]));
        Self { grid, block, shared_bytes, args, contents: (rng.u64(..), wild) }
    }

    /// Two launches that differ by one in one number, and admit different versions.
    pub fn edge(&self, rng: &mut Rng, program: &Program, build: &Build) -> Option<[Self; 2]> {
        let (at, axis) = (rng.usize(..self.args.len()), rng.usize(..2));
        let grid_axis = if program.threads.planar { axis } else { 0 };
        let (knob, least, most) = match (rng.u8(..8), &self.args[at]) {
            (0, _) => (Knob::Grid(grid_axis), 1, MOST_BLOCKS[grid_axis] as i64),
            (1, _) => (Knob::Block(grid_axis), 1, if program.threads.planar { 16 } else { 80 }),
            (2, _) => (Knob::Rows, 0, 1 << 33),
            (3, Argument::Array(_)) => (Knob::Padding(at), 0, 1 << 24),
            (_, Argument::Array(view)) if axis == 1 && view.extents.len() == 2 => {
                (Knob::Argument(at, 1), 0, 1 << 24)
            }
            (_, Argument::Array(_)) => (Knob::Argument(at, 0), 0, 1 << 33),
            (_, Argument::Scalar(_)) if program.params[at].dtype() == Dtype::Bool => {
                return None;
            }
            (_, Argument::Scalar(_)) => (Knob::Argument(at, 0), -(1 << 33), 1 << 33),
        };
        let admitted = |value| {
            self.with(knob, value, program).launch(program, |launch| build.admitted(launch))
        };
        let (mut near, mut far) = (rng.i64(8..48).clamp(least, most), pick(rng, &[least, most]));
        let usual = admitted(near);
        if admitted(far) == usual {
            return None;
        }
        while near.abs_diff(far) > 1 {
            let middle = near.midpoint(far);
            *if admitted(middle) == usual { &mut near } else { &mut far } = middle;
        }
        Some([near, far].map(|value| self.with(knob, value, program)))
    }

    fn with(&self, knob: Knob, value: i64, program: &Program) -> Self {
        let (mut new, size) = (self.clone(), value as u64);
        match knob {
            Knob::Grid(axis) => new.grid[axis] = size,
            Knob::Block(axis) => new.block[axis] = size,
            Knob::Argument(at, axis) => match &mut new.args[at] {
                Argument::Scalar(scalar) => *scalar = value,
                Argument::Array(view) => view.extents[axis] = size,
            },
            Knob::Padding(at) => {
                if let Argument::Array(view) = &mut new.args[at] {
                    view.padding = size;
                }
            }
            Knob::Rows => {
                for (at, param) in program.params.iter().enumerate() {
                    if param.name == "n" || param.rank > 0 && !["w", "h"].contains(&&*param.name) {
                        new = new.with(Knob::Argument(at, 0), value, program);
                    }
                }
                let blocks = size.div_ceil(new.block[0] * program.threads.rows_each);
                new.grid[0] = blocks.clamp(1, MOST_BLOCKS[0]);
            }
        }
        new
    }

    pub fn arrays<'a>(
        &'a self,
        program: &'a Program,
    ) -> impl Iterator<Item = (&'a Parameter, &'a View)> {
        program.params.iter().zip(&self.args).filter_map(|(param, arg)| match arg {
            Argument::Scalar(_) => None,
            Argument::Array(view) => Some((param, view)),
        })
    }

    /// The bits that a place in a buffer holds at first, be it an element or padding.
    pub fn initial(&self, param: &Parameter, (array, offset): Place) -> u64 {
        let (seed, wild) = self.contents;
        let mut rng = Rng::with_seed(seed ^ (array as u64) << 58 ^ offset as u64);
        random_bits(&mut rng, param.dtype_at(offset), wild)
    }

    /// The arguments' words, given where each array's buffer starts, and the surplus threads.
    fn words(&self, program: &Program, mut buffer: impl FnMut() -> u64) -> Vec<u64> {
        let mut words = Vec::new();
        for (param, arg) in program.params.iter().zip(&self.args) {
            match arg {
                Argument::Scalar(value) => words.push(truncated(param.dtype(), *value as u64)),
                Argument::Array(view) => {
                    words.push(buffer() + view.placement().0 * param.element.size());
                    words.extend(&view.extents);
                    words.extend(
                        view.strides()
                            .iter()
                            .filter(|_| param.strided)
                            .map(|&stride| stride as u64),
                    );
                }
            }
        }
        let mut rng = Rng::with_seed(self.contents.0);
        let surplus = |threads| if rng.bool() { rng.u64(..threads) } else { 0 };
        words.extend([self.block[0], self.block[1], 1].map(surplus));
        words
    }

    /// Whether every block is run.
    pub fn is_whole(&self) -> bool {
        self.grid.iter().chain(&self.block).product::<u64>() <= MOST_THREADS_RUN
    }

    /// The blocks to run along an axis: all, or those at the ends of the grid, of an array and of
    /// the 32-bit numbers.
    fn sample(&self, program: &Program, axis: usize) -> Vec<u32> {
        let (count, group) = (self.grid[axis], GROUP[axis]);
        if self.is_whole() {
            return (0..count as u32).collect();
        }
        let each = self.block[axis] * [program.threads.rows_each, 1][axis];
        let end = self.arrays(program).filter_map(|(_, view)| view.extents.get(axis)).max();
        let marks = [0, end.map_or(0, |end| end / each), (1 << 31) / each, count - 1];
        let starts = marks.map(|mark| mark.min(count - 1) / group * group);
        starts
            .into_iter()
            .flat_map(|start| start..count.min(start + group))
            .map(|at| at as u32)
            .collect()
    }

    /// Lends `use_it` the launch as the interpreter takes it.
    pub fn launch<T>(&self, program: &Program, use_it: impl FnOnce(&Launch) -> T) -> T {
        self.launch_at(program, || 1 << 20, use_it)
    }

    /// The same, given where each array's buffer starts.
    pub fn launch_at<T>(
        &self,
        program: &Program,
        buffer: impl FnMut() -> u64,
        use_it: impl FnOnce(&Launch) -> T,
    ) -> T {
        let (along, across) = (self.sample(program, 0), self.sample(program, 1));
        let params: Vec<_> = self.arrays(program).map(|(param, _)| param).collect();
        let [grid, block] = [self.grid, self.block].map(|[x, y]| [x as u32, y as u32, 1]);
        use_it(&Launch {
            geometry: Geometry::new(grid, block, self.shared_bytes as u32),
            blocks: across.iter().flat_map(|&y| along.iter().map(move |&x| [x, y, 0])).collect(),
            words: self.words(program, buffer),
            contents: &|place| self.initial(params[place.0], place),
        })
    }
}
