//! Writes a random tile kernel. An expression is grown from the shape and type that its user wants.

mod collectives;
mod indices;
mod loops;
mod places;
mod products;
mod values;

use chalco_compiler::Dtype::{self, *};
use fastrand::Rng;

use self::places::{Purpose, Scratch};
use super::numbers::is_float;
use super::tree::{Binary, Expr, Kernel, Op, Scalar, Shape, Stmt, Update, count};

const TYPES: [Dtype; 22] = [
    Bool, I8, I8, I16, I32, I32, I64, I64, U8, U16, U32, U64, F8E4M3, F8E5M2, F16, F16, F16, BF16,
    F32, F32, F32, F64,
];
/// Along x. A launch may have two along y as well.
const MOST_PROGRAMS: usize = 2;

/// What a kernel is mostly about.
#[derive(Clone, Copy, PartialEq)]
enum Theme {
    Any,
    Indices,
    Products,
    /// Those with the rows and the warps for Hopper's warpgroups.
    TallProducts,
}

struct Generator {
    rng: Rng,
    kernel: Kernel,
    out: Vec<Stmt>,
    variables: usize,
    /// The program's number in the launch.
    program: Expr,
    /// The variables in scope that hold numbers.
    pool: Vec<Expr>,
    /// Those that may be assigned again.
    carried: Vec<Expr>,
    scratches: Vec<Scratch>,
    /// The most elements of a tile.
    most: usize,
    /// The extents and types that it favours, so that its tiles fit each other.
    extents: [usize; 3],
    types: [Dtype; 3],
    /// The loops and branches that are open.
    nesting: usize,
    /// The percentage of indices that are not plain. With none, its products are plain too.
    oddity: usize,
}

/// The kernel of this seed.
pub fn generate(seed: u64) -> Kernel {
    let mut rng = Rng::with_seed(seed);
    let mut pick = |choices: &[usize]| choices[rng.usize(..choices.len())];
    let mut warps = pick(&[1, 1, 1, 2, 2, 4, 4, 8]) * pick(&[[1; 15].as_slice(), &[4]].concat());
    let themes = [Theme::Any, Theme::Indices, Theme::Products, Theme::TallProducts];
    let theme = themes[pick(&[0, 0, 0, 0, 0, 1, 1, 2, 2, 3])];
    let (most, extents) = match theme {
        Theme::Indices => {
            warps = 1;
            (pick(&[128, 256]), [16, 32, 64])
        }
        Theme::Any => {
            let most = (warps * pick(&[8, 32, 64, 128, 256, 256, 512, 512])).min(2048);
            (most, [0; 3].map(|_| 1 << pick(&[0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7])))
        }
        Theme::Products => {
            let most = (256 * warps * pick(&[1, 2, 2, 4])).min(4096);
            (most, [0; 3].map(|_| pick(&[8, 16, 16, 16, 32, 32, 32, 64, 64])))
        }
        Theme::TallProducts => {
            warps = pick(&[4, 4, 4, 8]);
            (
                pick(&[2048, 2048, 2048, 4096, 4096, 4096, 8192, 16384]),
                [0; 3].map(|_| pick(&[16, 16, 32, 32, 32, 64, 64, 128, 256])),
            )
        }
    };
    let (grid, stages) = ([MOST_PROGRAMS, pick(&[1, 1, 1, 1, 1, 2])], pick(&[1, 2, 2, 3, 3, 4]));
    let (types, oddity) =
        ([0; 3].map(|_| pick(&Vec::from_iter(0..TYPES.len()))), pick(&[0, 10, 25, 60]));
    let oddity = if theme == Theme::TallProducts { pick(&[0, oddity]) } else { oddity };
    let (out, variables, pool, carried, scratches, nesting) = Default::default();
    let mut generator = Generator {
        rng,
        kernel: Kernel { warps: warps as u32, stages: stages as u32, grid, ..Kernel::default() },
        out,
        variables,
        program: Expr::new(Op::ProgramId(0), [], &[], I32),
        pool,
        carried,
        scratches,
        most,
        extents,
        types: types.map(|at| TYPES[at]),
        nesting,
        oddity,
    };
    generator.body(theme);
    Kernel { body: generator.out, ..generator.kernel }
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        crate::numbers::pick(&mut self.rng, choices)
    }

    fn chance(&mut self, percentage: usize) -> bool {
        self.rng.usize(..100) < percentage
    }

    /// Never, in a kernel that is as plain as real ones are.
    fn strays(&mut self, percentage: usize) -> bool {
        self.oddity > 0 && self.chance(percentage)
    }

    fn variable(&mut self, shape: &[usize], dtype: Dtype) -> Expr {
        self.variables += 1;
        Expr::new(Op::Variable(self.variables - 1), [], shape, dtype)
    }

    fn assign(&mut self, variable: &Expr, value: Expr) {
        self.out.push(Stmt::Assign(variable.number(), value));
    }

    fn bind(&mut self, value: Expr) -> Expr {
        let variable = self.variable(&value.shape, value.dtype);
        self.assign(&variable, value);
        variable
    }

    /// Binds it for any later expression to use.
    fn share(&mut self, value: Expr) -> Expr {
        let variable = self.bind(value);
        self.pool.push(variable.clone());
        variable
    }

    fn scalar(&mut self, role: Scalar) -> Expr {
        let is_reused = matches!(role, Scalar::Stride(..)) || self.chance(80);
        let known = self.kernel.scalars.iter().position(|&it| it == role).filter(|_| is_reused);
        self.kernel.scalars.extend(known.is_none().then_some(role));
        Expr::new(Op::Scalar(known.unwrap_or(self.kernel.scalars.len() - 1)), [], &[], I32)
    }

    fn dtype(&mut self) -> Dtype {
        let (own, any) = (self.pick(&self.types.clone()), self.pick(&TYPES));
        self.pick(&[own, own, own, own, I32, any])
    }

    fn extent(&mut self, most: usize) -> usize {
        let (own, any) = (self.pick(&self.extents.clone()), 1 << self.rng.usize(..7));
        self.pick(&[own, own, own, any]).min(most).max(1)
    }

    fn shape(&mut self) -> Shape {
        let rank = self.pick(&[0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3]);
        if rank == 1 && self.chance(60) {
            return vec![self.most];
        } else if let Some(known) =
            self.pool.last().map(|it| it.shape.clone()).filter(|_| self.chance(30))
        {
            return known;
        }
        let mut shape = Shape::from_iter((0..rank).map(|_| self.extent(self.most)));
        while count(&shape) > self.most {
            *shape.iter_mut().max().expect("it has an axis") /= 2;
        }
        shape
    }

    /// The statements that `write` makes, in a scope of their own.
    fn scope(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let (outer, pool, carried) =
            (std::mem::take(&mut self.out), self.pool.len(), self.carried.len());
        self.nesting += 1;
        write(self);
        self.nesting -= 1;
        self.pool.truncate(pool);
        self.carried.truncate(carried);
        std::mem::replace(&mut self.out, outer)
    }

    fn body(&mut self, theme: Theme) {
        if self.kernel.grid[1] > 1 {
            let row =
                Expr::new(Op::ProgramId(1), [], &[], I32).with(Binary::Mul, MOST_PROGRAMS as i64);
            self.program = row.binary(Binary::Add, self.program.clone());
        }
        self.program = self.bind(self.program.clone());
        for _ in 0..self.pick(&[0, 0, 0, 1, 1, 2]) {
            self.add_scratch();
        }
        match theme {
            Theme::Any => self.statements(1..4),
            Theme::Indices => return self.output_indices(),
            Theme::Products | Theme::TallProducts => {
                self.statements(0..2);
                for _ in 0..self.pick(&[1, 1, 1, 1, 2]) {
                    self.products(if theme == Theme::Products { 16 } else { 64 });
                }
                self.statements(0..2);
            }
        }
        let (shape, dtype) = (self.shape(), self.dtype());
        let last = self.tile(&shape, dtype, 2);
        self.output(last);
    }

    fn statements(&mut self, counts: std::ops::Range<usize>) {
        for _ in 0..self.rng.usize(counts) {
            self.statement();
        }
    }

    fn statement(&mut self) {
        let (shape, dtype, may_nest) = (self.shape(), self.dtype(), self.nesting < 2);
        match self.rng.usize(..40) {
            0..=9 if !self.scratches.is_empty() => self.write_scratch(),
            10..=13 if may_nest => self.counted_loop(),
            14..=15 if may_nest => self.while_loop(),
            16..=19 if may_nest => self.branch(),
            20 => {
                let condition = self.condition();
                let arm = self.scope(|this| this.statements(0..2));
                self.out
                    .push(Stmt::If(condition, [[arm, vec![Stmt::Return]].concat(), Vec::new()]));
            }
            21 => {
                let holds = self.tile(&shape, I32, 1).with(Binary::Ne, self.rng.i64(15..400));
                self.out.push(Stmt::Do(holds.then(Op::Assert, &shape)));
            }
            22..=24 => self.accumulate(&shape),
            25..=28 => {
                let value = self.arithmetic_of_indices(&shape, 4);
                self.output(value);
            }
            29..=31 => self.normalise(),
            _ => {
                let depth = self.pick(&[1, 2, 2, 3]) - self.nesting.min(1);
                let value = self.tile(&shape, dtype, depth);
                self.output(value);
            }
        }
    }

    /// Stores it in an array of its own.
    fn output(&mut self, value: Expr) {
        let (shape, dtype) = (value.shape.clone(), value.dtype);
        let store = if !shape.is_empty() && self.chance(10) {
            let (array, block, checked) = self.block_pointer(&shape, dtype, Purpose::Store, None);
            Expr::new(Op::StoreBlock(array, checked), [block, value], &shape, dtype)
        } else {
            let place = self.place(&shape, dtype, Purpose::Store, None);
            place.write(Op::Store(place.array), [value])
        };
        self.out.push(Stmt::Do(store));
    }

    fn update(&mut self, dtype: Dtype) -> Update {
        use Binary::*;
        Update::Apply(match dtype {
            F16 | BF16 => Add,
            _ if is_float(dtype) => self.pick(&[Add, Add, Min, Max]),
            _ => self.pick(&[Add, Add, Min, Max, And, Or, Xor]),
        })
    }

    fn semantics(&mut self) -> &'static str {
        self.pick(&["acq_rel", "relaxed", "relaxed", "acquire", "release"])
    }

    /// Atomics of any programs and elements on the same places.
    fn accumulate(&mut self, shape: &[usize]) {
        let dtype = self.pick(&[I32, I32, U32, I64, U64, F32, F32, F64, F16, BF16]);
        let (value, place) =
            (self.tile(shape, dtype, 1), self.place(shape, dtype, Purpose::Accumulate, None));
        let op = Op::Atomic(place.array, self.update(dtype), self.semantics(), false);
        self.out.push(Stmt::Do(place.write(op, [value])));
    }

    fn write_scratch(&mut self) {
        let (Scratch { array, dtype }, shape) = (self.pick(&self.scratches.clone()), self.shape());
        let (mut place, depth) = (self.in_scratch(array, &shape), self.pick(&[0, 1, 1, 2]));
        let mut value = self.tile(&shape, dtype, depth);
        let is_atomic = dtype.size() >= 4 || matches!(dtype, F16 | BF16);
        let update = match self.rng.usize(..10) {
            0 if dtype.size() >= 2 && !is_float(dtype) => Update::CompareSwap,
            1 if dtype.size() >= 4 => Update::Exchange,
            2..=3 if is_atomic => self.update(dtype),
            choice => {
                if choice > 7 {
                    let old = self.load_from(&place, dtype);
                    value = self.combined(old, value);
                }
                return self.out.push(Stmt::Do(place.write(Op::Store(array), [value])));
            }
        };
        let mut operands = vec![value];
        if update == Update::CompareSwap {
            place.mask = None;
            let (old, any) = (self.load_from(&place, dtype), self.tile(&shape, dtype, 0));
            operands.insert(0, self.either(old, any));
        }
        let (semantics, is_used) = (self.semantics(), self.chance(75));
        let atomic = place.write(Op::Atomic(array, update, semantics, is_used), operands);
        if is_used {
            let old = self.share(atomic);
            self.output(old);
        } else {
            self.out.push(Stmt::Do(atomic));
        }
    }
}

impl Expr {
    fn number(&self) -> usize {
        let Op::Variable(number) = self.op else { unreachable!("it is a variable") };
        number
    }
}
