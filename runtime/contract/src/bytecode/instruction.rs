//! The instruction set. The compiler's table of operations, `ir/op.rs`, says what each computes.

use crate::{Approximation, AtomicOp, Axis, Half, HalfOp, Rounding, Scope, ShuffleMode, Type};

/// The number of a register, which holds a number's bits with zeros above them.
pub type Register = usize;

encoded! {
    /// What a step does. A `step` is an index into [`Function::steps`](super::Function::steps),
    /// or one past the last. An `array` or a `text` is an index into the module's.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Instruction {
        /// `ty` is the first operand's type. Operands that `op` lacks repeat the first.
        Compute { op: Arithmetic, ty: Type, to: Register, args: [Register; 3] },
        Input { to: Register, input: Input },
        Goto { step: usize },
        /// Goes to `step` if `condition` is false.
        Unless { condition: Register, step: usize },
        /// Starts an iteration of a loop that may not end. So many of the first registers decide
        /// what it does.
        Poll { deciding: usize },
        /// Starts an iteration of a loop that ends, but may be long.
        PollCounted,
        /// Unless `ok`, the thread faults at this site, and goes on.
        Check { ok: Register, index: Register, size: Register, site: u32 },
        /// A read of the variable that `text` names, which is unassigned unless `flag` is true.
        Assigned { flag: Register, text: usize },
        Access(Access),
        /// Makes a local array afresh.
        Clear { array: usize },
        Fence(Scope),
        CommitCopies,
        WaitCopies { pending: usize },
        /// Adds a text to the line that the thread is printing.
        Text { text: usize },
        /// Adds a number to that line.
        Show { ty: Type, value: Register },
        /// Adds a register's bytes to that line, up to the first that is zero.
        Characters { value: Register },
        /// Prints that line.
        Print,
        Sync(SyncPoint),
    }

    /// A function of its operands alone.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Arithmetic {
        /// The first operand's bits.
        Copy,
        Add, Sub, Mul, Div, Rem, MulHigh, Neg, Min, Max,
        Abs, CopySign, Fma, Sqrt, Round(Rounding), Approximate(Approximation),
        And, Or, Xor, Not, Shl, Shr, CountOnes, LeadingZeros, ReverseBits, PermuteBytes,
        /// With the second operand's type.
        DotBytes(Type),
        Eq, Ne, Lt, Le, Select,
        /// To this type.
        Cast(Type),
        FromHalf, ToHalf, Pair(Half), Halves { half: Half, op: HalfOp }, Wrap, Within,
    }

    /// What the launch tells a thread.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Input {
        /// The word of this index, the header included.
        Word(usize),
        ThreadIdx(Axis),
        BlockIdx(Axis),
        BlockDim(Axis),
        GridDim(Axis),
        Lane,
        SharedBytes,
    }

    /// Which other accesses one may overlap.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum AccessKind {
        Read,
        /// A read that is meant to see other threads' atomics.
        AtomicRead,
        Write,
        Atomic,
        /// A read that may happen at any time until its thread waits for it.
        CopyFrom,
        /// Such a write.
        CopyTo,
    }

    /// What an access does with the old bits and its operands.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum AccessOp {
        Load,
        Store,
        Atomic(AtomicOp),
        CompareSwap,
    }

    /// A synchronisation point: where a thread waits for others.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum SyncPoint {
        /// With a `count`, its first register gets the number of threads whose second is true.
        Block { count: Option<[Register; 2]> },
        Grid,
        ActiveMask { to: Register },
        Warp { mask: Register, exchange: Exchange },
        /// Its results are in the registers from `to` on. Fewer than 16 operands repeat.
        Matrix { op: MatrixOp, to: Register, args: [u32; 16] },
    }

    /// What the lanes of a mask tell each other.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Exchange {
        Nothing,
        Shuffle { mode: ShuffleMode, to: Register, value: Register, lane: Register },
        Ballot { to: Register, vote: Register },
        Match { to: Register, value: Register },
    }

    /// An operation of a whole warp.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum MatrixOp {
        Distribute { transposed: bool },
        DistributeBytes,
        HalfProduct(Half),
        ByteProduct,
    }
}

encoded! {
    /// A load, a store or an atomic, of one number.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Access {
        /// What it does.
        pub op: AccessOp,
        /// What it may overlap.
        pub kind: AccessKind,
        /// The number's type.
        pub ty: Type,
        /// An index into the module's arrays.
        pub array: usize,
        /// The offset in the array, in numbers of this type.
        pub offset: Register,
        /// Which part of a vector access this is. It is added to the offset.
        pub neighbour: u32,
        /// Where this is false, nothing is touched and the result is zero.
        pub guard: Register,
        /// Those that `op` lacks repeat another, or the guard.
        pub operands: [Register; 2],
        /// Where the old value goes, if it is used.
        pub to: Option<Register>,
        /// Whether the thread may learn from the result that earlier atomics are done: it is an
        /// atomic whose result is compared, as a ticket is, or a load that follows a fence.
        pub counts: bool,
    }
}

impl AccessKind {
    /// Whether it changes memory.
    #[inline(always)]
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Atomic | Self::CopyTo)
    }

    /// Whether it may overlap others of which this is true.
    #[inline(always)]
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::Atomic)
    }
}

impl Access {
    /// Whether the old bits matter.
    #[inline(always)]
    pub fn reads(&self) -> bool {
        match self.op {
            AccessOp::Store | AccessOp::Atomic(AtomicOp::Exchange | AtomicOp::Store) => {
                self.to.is_some()
            }
            AccessOp::Load | AccessOp::Atomic(_) | AccessOp::CompareSwap => true,
        }
    }
}
