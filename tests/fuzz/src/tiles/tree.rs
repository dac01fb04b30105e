//! A tile kernel as a small tree. Operands have the type that they need, so nothing is promoted.

use chalco_compiler::Dtype::{self, *};

pub(super) type Shape = Vec<usize>;

/// A random tile kernel.
#[derive(Clone, Default)]
pub struct Kernel {
    pub(super) arrays: Vec<Array>,
    pub(super) scalars: Vec<Scalar>,
    pub(super) body: Vec<Stmt>,
    pub(super) warps: u32,
    pub(super) stages: u32,
    /// The most programs along each axis of a launch.
    pub(super) grid: [usize; 2],
}

#[derive(Clone)]
pub(super) struct Array {
    pub dtype: Dtype,
    pub is_written: bool,
    /// 0 for a slice.
    pub rank: usize,
    /// With two axes: the elements of a row.
    pub columns: i64,
    /// Whether the kernel multiplies by its last stride, which is otherwise 1.
    pub takes_last_stride: bool,
    /// If it holds indices, a bound on them.
    pub below: Option<i64>,
}

/// What an `i32` argument is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    /// From 0 up to this.
    Size(i64),
    /// It is near the end of its type.
    Huge,
    /// Of this array, along this axis.
    Stride(usize, usize),
}

#[derive(Clone)]
pub(super) enum Stmt {
    Assign(usize, Expr),
    Do(Expr),
    If(Expr, [Vec<Stmt>; 2]),
    /// The index, the start, stop and step, and the loop's own `num_stages`.
    For(usize, Box<[Expr; 3]>, Option<u32>, Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    Return,
}

/// A pointer is an `I64` offset. Its array is named by the access.
#[derive(Clone)]
pub(super) struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub shape: Shape,
    pub dtype: Dtype,
}

#[derive(Clone)]
pub(super) enum Op {
    Variable(usize),
    Scalar(usize),
    Pointer(usize),
    /// A Python number, which takes the type of the tensor beside it.
    Literal(f64),
    Full(f64),
    ProgramId(usize),
    /// From this number up.
    Arange(i64),
    Binary(Binary),
    Invert,
    Abs,
    Cast,
    Bitcast,
    Where,

    Broadcast,
    Reshape,
    /// `x[None, :]`, where the operand's axes become these.
    Expand(Vec<usize>),
    Permute(Vec<usize>),
    Flip(usize),
    /// This half of `tl.split`.
    Split(usize),
    Join,
    Interleave,

    /// Along one axis or all, and with `keep_dims` or not.
    Reduce(Combiner, Option<usize>, bool),
    /// Along this axis, and in reverse or not.
    Scan(Combiner, usize, bool),
    /// Along this axis, of the greatest or the least.
    ArgExtreme(usize, bool),
    Gather(usize),
    /// `(numbers, mask?)`
    Histogram,
    /// Descending or not.
    Sort(bool),
    /// `(a, b, sums?)`, with tf32 allowed or not.
    Dot(bool),

    /// `(pointers, mask?, other?)`
    Load(usize),
    /// `(pointers, value, mask?)`
    Store(usize),
    /// Likewise, with this `sem`, and whether its result is used.
    Atomic(usize, Update, &'static str, bool),
    Assert,
    /// `(base, shape.., strides.., offsets..)`. Its value is that list, and its shape the block's.
    Block,
    /// `(block, offsets..)`
    Advance,
    /// `(block)`, with a `boundary_check` along these axes.
    LoadBlock(usize, Vec<usize>),
    /// `(block, value)`
    StoreBlock(usize, Vec<usize>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Binary {
    Add,
    Sub,
    Mul,
    Quotient,
    Remainder,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Min,
    Max,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Combiner {
    /// `tl.sum`, `tl.cumsum`, `tl.max` and so on.
    Builtin(Binary),
    /// A helper that does the same, in the operand's own type.
    Helper(Binary),
    /// Of pairs `(a, b)` that stand for `a * x + b`, giving this half. The order matters.
    Compose(usize),
    /// The greatest key, and the greatest value that has it, giving this half.
    Best(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Update {
    Apply(Binary),
    Exchange,
    /// `(pointers, expected, new)`
    CompareSwap,
}

pub(super) fn count(shape: &[usize]) -> usize {
    shape.iter().product()
}

fn common_shape<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Shape {
    exprs.into_iter().fold(Shape::new(), |mut all, Expr { shape, .. }| {
        all.splice(..0, vec![1; shape.len().saturating_sub(all.len())]);
        let pairs = all.iter_mut().rev().zip(shape.iter().rev());
        pairs.for_each(|(common, &own)| *common = own.max(*common));
        all
    })
}

impl Array {
    pub fn slice(dtype: Dtype, is_written: bool) -> Self {
        Self { dtype, is_written, rank: 0, columns: 1, takes_last_stride: false, below: None }
    }
}

impl Expr {
    pub fn new(op: Op, args: impl Into<Vec<Self>>, shape: &[usize], dtype: Dtype) -> Self {
        Self { op, args: args.into(), shape: shape.into(), dtype }
    }

    /// With the shape that its operands broadcast to.
    pub fn elementwise(op: Op, args: impl Into<Vec<Self>>, dtype: Dtype) -> Self {
        let args = args.into();
        Self { op, shape: common_shape(&args), args, dtype }
    }

    pub fn literal(value: f64, dtype: Dtype) -> Self {
        Self::new(Op::Literal(value), [], &[], dtype)
    }

    pub fn int(value: i64) -> Self {
        Self::literal(value as f64, I32)
    }

    pub fn arange(extent: usize) -> Self {
        Self::new(Op::Arange(0), [], &[extent], I32)
    }

    /// An operation on this alone, which keeps its type.
    pub fn then(self, op: Op, shape: &[usize]) -> Self {
        let dtype = self.dtype;
        Self::new(op, [self], shape, dtype)
    }

    pub fn to(self, dtype: Dtype) -> Self {
        match self.op {
            Op::Literal(value) => Self::literal(value, dtype),
            _ if self.dtype == dtype => self,
            _ => Self::elementwise(Op::Cast, [self], dtype),
        }
    }

    /// Only an `I32` and an `I64` may be mixed.
    pub fn binary(self, op: Binary, other: Self) -> Self {
        use Binary::*;
        let dtype = match op {
            Lt | Le | Gt | Ge | Eq | Ne => Bool,
            _ if other.dtype == I64 => I64,
            _ => self.dtype,
        };
        Self::elementwise(Op::Binary(op), [self, other], dtype)
    }

    pub fn with(self, op: Binary, value: i64) -> Self {
        let literal = Self::literal(value as f64, self.dtype);
        self.binary(op, literal)
    }

    /// A vector as this axis of so many.
    pub fn along(self, axis: usize, rank: usize) -> Self {
        if rank == 1 || self.shape.is_empty() {
            return self;
        }
        let mut shape = vec![1; rank];
        shape[axis] = self.shape[0];
        self.then(Op::Expand(vec![axis]), &shape)
    }

    pub fn broadcast(self, shape: &[usize]) -> Self {
        let mut padded = self.shape.clone();
        padded.splice(..0, vec![1; shape.len() - padded.len()]);
        match self.shape.len() {
            _ if self.shape == shape => self,
            rank if rank == 0 || rank == shape.len() => self.then(Op::Broadcast, shape),
            _ => self.reshape(&padded).broadcast(shape),
        }
    }

    pub fn reshape(self, shape: &[usize]) -> Self {
        if self.shape == shape { self } else { self.then(Op::Reshape, shape) }
    }

    /// Calls `visit` on it and all its operands.
    pub fn each(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.each(visit));
    }
}

impl Stmt {
    pub fn blocks_mut(&mut self) -> &mut [Vec<Self>] {
        match self {
            Self::If(_, arms) => arms,
            Self::For(.., body) | Self::While(_, body) => std::slice::from_mut(body),
            _ => &mut [],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Self::Assign(_, expr) | Self::Do(expr) | Self::If(expr, _) | Self::While(expr, _) => {
                std::slice::from_mut(expr)
            }
            Self::For(_, bounds, ..) => &mut **bounds,
            Self::Return => &mut [],
        }
    }
}
