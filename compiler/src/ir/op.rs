//! The table of operations. Each is declared here, and has one arm in each printer.
//!
//! "Integer" means one of 32 or 64 bits. Floats round to nearest, ties to even, keep subnormals,
//! and are never fused by a printer: the front end has made every `Fma`.

pub(crate) use chalco_contract::{
    Approximation, AtomicOp, Axis, Half, HalfOp, Rounding, Scope, ShuffleMode,
};

use super::{ArrayId, FunctionId};

/// 2^-100. Below it, the remainder that corrects an f32 quotient may underflow.
pub(crate) const LEAST_QUOTIENT: f64 = 1.0 / (1u128 << 100) as f64;

/// Which memory an operation touches.
///
/// The operation's first operand is an `I32` or `I64` offset. The address is the array's plus
/// `offset + displacement` times the size of the accessed type; the sum does not wrap. The second
/// operand is a `Bool` guard. Where it is true the address is in bounds; where it is false nothing
/// is touched, the offset may be anything, and results are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub array: ArrayId,
    pub displacement: i32,
    pub kind: LoadKind,
}

impl Access {
    pub fn plain(array: ArrayId) -> Self {
        Self { array, displacement: 0, kind: LoadKind::Plain }
    }
}

/// What a load is for. It tells the sanitizer which accesses the load may overlap, and changes
/// nothing that runs. Other operations are `Plain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LoadKind {
    Plain,
    /// It follows a fence, and means to see other threads' atomics.
    Coherent,
    /// It is the source of a [`Op::StoreAsync`], and may happen as late as that does.
    Async,
}

/// An instruction of the GPU. Apart from `Pair`, only the GPU's versions of a tile kernel have these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Native {
    /// Of two `F32`s, within 2 ulp.
    Divide,
    /// Unlike [`Approximation::Exp2`], it keeps subnormals.
    Exp2,
    Rsqrt,
    Tanh,
    /// Two `F32`s as the nearest 16-bit floats, the first in the low bits of a `U32`. NaN gives `0x7FFF`.
    Pair(Half),
}

/// What the tensor cores multiply. The sums are `I32` for `I8`, and otherwise `F32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Factors {
    Half(Half),
    /// `F32`s, whose last 13 bits are ignored.
    Tf32,
    I8,
}

/// How an operand of a [`GroupProduct`] lies in shared memory. It is in *lines*, along the depth or
/// if it is transposed across it. A *panel* has one line for each place on the other axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SharedMatrix {
    /// 32, 64 or 128. An address's bits from 7 invert those from 4 that are within a line.
    pub line_bytes: u8,
    pub is_transposed: bool,
    /// The logarithm of a panel's lines.
    pub panel_bits: u8,
}

/// `a @ b + c` by four warps, for 64 rows and a depth of 32 bytes. Each warp has 16 rows of `c`, and
/// of `a` unless that is shared, as in a [`Op::TileProduct`] for each 8 columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GroupProduct {
    pub factors: Factors,
    pub array: ArrayId,
    pub a: Option<SharedMatrix>,
    pub b: SharedMatrix,
    /// Whether it ends a batch of products.
    pub commits: bool,
}

/// What can be done to one of Hopper's `mbarrier`s, which takes 8 bytes of shared memory. Its phase ends
/// when it has had its count of arrivals, and all the bytes that they expect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Signal {
    /// The operand is the count.
    Create,
    Destroy,
    /// The operand is the bytes to expect.
    Arrive,
    /// The phase won't end before the thread's asynchronous copies so far have. Products then see those.
    Follow,
    /// Waits until the present phase's parity is not the operand.
    Wait,
}

/// One side of a block with [`chalco_contract::Roles`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Consumer,
    Producer,
}

/// What a pass may do with an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// A function of its operands and the thread: it may be moved, merged or dropped.
    Pure,
    /// It may be dropped if its results are unused.
    Read,
    /// It stays.
    Write,
    /// It stays, involves other threads, and their writes may be visible after it.
    Sync,
}

/// The types that a [`Slot::T`] may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Any,
    Integer,
    Float,
    /// An integer or a float.
    Number,
    /// An integer or `Bool`.
    Bits,
}

/// The type of an operand or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// The one type of the operation's [`Class`].
    T,
    /// `I32` or `I64`.
    Offset,
    Any,
    Bool,
    I32,
    U16,
    U32,
    F32,
    /// Any number more of the slot before it.
    More,
}

/// A row of the table.
pub(crate) struct Row {
    pub name: &'static str,
    pub effect: Effect,
    pub class: Class,
    pub args: &'static [Slot],
    pub results: &'static [Slot],
}

macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        $op:ident $(($payload:ty))? = $name:literal, $effect:ident, $class:ident,
            [$($arg:ident)*] -> [$($result:ident)*];
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Op {
            $($(#[$doc])* $op $(($payload))?,)*
        }

        impl Op {
            pub fn row(self) -> &'static Row {
                match self {
                    $(Self::$op { .. } => &Row {
                        name: $name,
                        effect: Effect::$effect,
                        class: Class::$class,
                        args: &[$(Slot::$arg),*],
                        results: &[$(Slot::$result),*],
                    },)*
                }
            }
        }

        $(const _: () = assert!(
            !matches!(Effect::$effect, Effect::Pure) || <[Slot]>::len(&[$(Slot::$arg),*]) <= 3,
            "constant folding and the bytecode hold only three operands of a pure operation",
        );)*
    };
}

// `Variant(payload) = name in the text form, Effect, Class of T, [operands] -> [results];`
operations! {
    /// The argument word of this index in `Interface::words`, never an address.
    Param(u32) = "param", Pure, Any, [] -> [T];
    ThreadIdx(Axis) = "thread_idx", Pure, Any, [] -> [I32];
    BlockIdx(Axis) = "block_idx", Pure, Any, [] -> [I32];
    BlockDim(Axis) = "block_dim", Pure, Any, [] -> [I32];
    GridDim(Axis) = "grid_dim", Pure, Any, [] -> [I32];
    /// The thread's number in its block, x fastest, modulo 32.
    LaneId = "lane_id", Pure, Any, [] -> [I32];
    /// The size of the dynamic shared memory.
    SharedBytes = "shared_bytes", Pure, Any, [] -> [I32];

    /// Integers wrap, here and below.
    Add = "add", Pure, Number, [T T] -> [T];
    Sub = "sub", Pure, Number, [T T] -> [T];
    Mul = "mul", Pure, Number, [T T] -> [T];
    /// IEEE for floats. Integers round down; a zero divisor gives 0, and `MIN / -1` wraps.
    Div = "div", Pure, Number, [T T] -> [T];
    /// What `Div` leaves, with the divisor's sign. A zero divisor gives 0.
    Rem = "rem", Pure, Integer, [T T] -> [T];
    /// The upper half of the double-width product.
    MulHigh = "mul_high", Pure, Integer, [T T] -> [T];
    Neg = "neg", Pure, Number, [T] -> [T];
    /// The other operand if one is NaN. -0.0 is less than 0.0.
    Min = "min", Pure, Number, [T T] -> [T];
    Max = "max", Pure, Number, [T T] -> [T];
    Abs = "abs", Pure, Float, [T] -> [T];
    /// The first operand with the sign of the second.
    CopySign = "copy_sign", Pure, Float, [T T] -> [T];
    Fma = "fma", Pure, Float, [T T T] -> [T];
    Sqrt = "sqrt", Pure, Float, [T] -> [T];
    /// `Div`, if the dividend and this result are both at least [`LEAST_QUOTIENT`] in size.
    QuickDiv = "quick_div", Pure, Any, [F32 F32] -> [F32];
    /// `Sqrt`, if this result is at least the root of [`LEAST_QUOTIENT`] in size.
    QuickSqrt = "quick_sqrt", Pure, Any, [F32] -> [F32];
    Round(Rounding) = "round", Pure, Float, [T] -> [T];
    Approximate(Approximation) = "approximate", Pure, Any, [F32] -> [F32];
    Native(Native) = "native", Pure, Any, [F32 More] -> [T];

    And = "and", Pure, Bits, [T T] -> [T];
    Or = "or", Pure, Bits, [T T] -> [T];
    Xor = "xor", Pure, Bits, [T T] -> [T];
    Not = "not", Pure, Bits, [T] -> [T];
    /// A count of the width or more shifts every bit out.
    Shl = "shl", Pure, Integer, [T U32] -> [T];
    /// Likewise. A signed type shifts its sign in.
    Shr = "shr", Pure, Integer, [T U32] -> [T];
    CountOnes = "count_ones", Pure, Integer, [T] -> [I32];
    LeadingZeros = "leading_zeros", Pure, Integer, [T] -> [I32];
    ReverseBits = "reverse_bits", Pure, Integer, [T] -> [T];
    /// `(low, high, selector)`: byte `n` of the result is the byte of `high << 32 | low` that the low
    /// three bits of the selector's nibble `n` name. The selector's other bits are ignored.
    PermuteBytes = "permute_bytes", Pure, Any, [U32 U32 U32] -> [U32];
    /// `(a, b, sum)`: `sum` plus the four products of the bytes of `a` and `b`, wrapping. The bytes of
    /// an `I32` are signed, and those of a `U32` are not.
    DotBytes = "dot_bytes", Pure, Any, [Any Any I32] -> [I32];

    Eq = "eq", Pure, Number, [T T] -> [Bool];
    /// The one comparison that is true of NaN.
    Ne = "ne", Pure, Number, [T T] -> [Bool];
    Lt = "lt", Pure, Number, [T T] -> [Bool];
    Le = "le", Pure, Number, [T T] -> [Bool];
    Select = "select", Pure, Any, [Bool T T] -> [T];
    /// The operand, which is rarely true.
    Unlikely = "unlikely", Pure, Any, [Bool] -> [Bool];

    /// Rust's `as`, so a float saturates and NaN gives 0. `Bool` is a source only, and a float is
    /// cast only to a float or to an integer of 32 or 64 bits.
    Cast = "cast", Pure, Any, [Any] -> [T];
    /// Between a float and an integer of its size.
    Bitcast = "bitcast", Pure, Number, [Any] -> [T];
    /// The value of the IEEE half that has these bits.
    FromHalf = "from_half", Pure, Any, [U16] -> [F32];
    /// The bits of the nearest IEEE half.
    ToHalf = "to_half", Pure, Float, [T] -> [U16];
    /// On the 16-bit float that a `U16` holds, or on each of the two in a `U32`.
    Halves((Half, HalfOp)) = "halves", Pure, Any, [T T More] -> [T];

    /// `(index, size)`: `index + size` if `index` is negative, else `index`. If that sum is negative,
    /// it may be either. Signed, and `size` is not negative.
    Wrap = "wrap", Pure, Integer, [T T] -> [T];
    /// `(position, size)`: whether `0 <= position < size`. Signed, and `size` is not negative.
    Within = "within", Pure, Integer, [T T] -> [Bool];
    /// `(ok, index, size)`: unless `ok`, the thread faults at the site of this number, and goes on.
    /// Until inlining, the number is that of one of the module's causes.
    /// From then on its stores and atomics on arguments act as if their guards were false.
    Check(u32) = "check", Write, Any, [Bool Offset Offset] -> [];
    /// `(block, thread)`: in a coarsened version, the real thread starts on the work of the launch's
    /// thread with these indices along the axis. It has not faulted, and a fault will be that thread's.
    StandIn(Axis) = "stand_in", Write, Any, [I32 I32] -> [];
    /// A read of the Python variable that the operand is named after, which is unassigned unless
    /// the operand is true. Only the sanitizer's bytecode keeps it.
    Assigned = "assigned", Read, Any, [Bool] -> [];

    /// Several results are neighbours, aligned to their total size: a power of two, up to 16 bytes.
    Load(Access) = "load", Read, Any, [Offset Bool] -> [T More];
    /// Several values are neighbours, as for `Load`.
    Store(Access) = "store", Write, Any, [Offset Bool T More] -> [];
    /// A `Store` to shared memory that may happen at any time until the thread waits for it.
    StoreAsync(Access) = "store_async", Write, Any, [Offset Bool T More] -> [];
    /// Makes a group of the thread's `StoreAsync`s since the last group.
    CommitCopies = "commit_copies", Write, Any, [] -> [];
    /// Waits for all of the thread's groups but this many of the latest.
    WaitCopies(u32) = "wait_copies", Sync, Any, [] -> [];
    /// Relaxed, and gives the old value. Never on a local array.
    Atomic((Access, AtomicOp)) = "atomic", Sync, Any, [Offset Bool T] -> [T];
    /// `(offset, guard, expected, new)`, otherwise like `Atomic`. It takes integers and `U16`.
    CompareSwap(Access) = "compare_swap", Sync, Any, [Offset Bool T T] -> [T];
    /// Fills a local array with zeros.
    Clear(ArrayId) = "clear", Write, Any, [] -> [];

    /// Waits for all threads of the block that have not ended.
    Barrier = "barrier", Sync, Any, [] -> [];
    /// A barrier that counts the threads whose operand is true.
    BarrierCount = "barrier_count", Sync, Any, [Bool] -> [I32];
    /// Waits for all threads of the grid, or ends the thread once the launch has faulted.
    GridBarrier = "grid_barrier", Sync, Any, [] -> [];
    Fence(Scope) = "fence", Sync, Any, [] -> [];
    /// Pauses for about this many nanoseconds.
    Sleep = "sleep", Sync, Any, [U32] -> [];

    /// `(mask)`. This and the next three wait for the lanes of `mask` that have not ended.
    WarpBarrier = "warp_barrier", Sync, Any, [U32] -> [];
    /// `(mask, value, lane)`. Reading a lane that takes no part gives an unspecified value.
    /// The value is a `U32`, or until gradients are derived a float.
    Shuffle(ShuffleMode) = "shuffle", Sync, Any, [U32 T U32] -> [T];
    /// `(mask, vote)`: the lanes whose vote is true.
    Ballot = "ballot", Sync, Any, [U32 Bool] -> [U32];
    /// `(mask, value)`: the lanes that hold the same value.
    Match = "match", Sync, Integer, [U32 T] -> [U32];
    /// The lanes that are at this operation together.
    ActiveMask = "active_mask", Sync, Any, [] -> [U32];

    /// For a whole warp, as is the next. Lanes `8q` to `8q + 7` give the rows of an 8 x 8 matrix, or
    /// if this is true its columns. Result `q` is the lane's *pair* of that matrix: columns
    /// `lane % 4 * 2` and the next of row `lane / 4`, the first in the low bits.
    /// A lane gives eight `U16`s, or for a row 16 `I8`s, of which two make one.
    Distribute(bool) = "distribute", Sync, Any, [T More] -> [U32 U32 U32 U32];
    /// `a @ b + c` for 16 rows, 8 columns and a depth of 32 bytes. The operands are the lane's pairs
    /// of the 8 x 8 parts: of `a` down then across, of `b`'s transpose, and of `c`. The products are
    /// exact and integers wrap; the order and rounding of float sums are unspecified. Only the GPU's
    /// versions of a tile kernel have `Tf32`.
    TileProduct(Factors) = "tile_product", Sync, Number, [U32 U32 U32 U32 U32 U32 T T T T] -> [T T T T];
    /// Starts a batch of `GroupProduct`s, and gives a copy of any sums for them. Only Hopper's
    /// version of a tile kernel has this and the next three.
    BeginProducts = "begin_products", Sync, Any, [T More] -> [T More];
    /// `(b, a, sums..)`. A shared operand is an `I32`, its start in units of 16 bytes, and otherwise
    /// `a` is four words. It runs at any time until it is waited for. Until then its results can be
    /// only another's sums, and the sums that it was given are never used again.
    GroupProduct(GroupProduct) = "group_product", Sync, Number, [I32 Any More] -> [T More];
    /// Waits for all batches but this many of the latest, and gives the sums as they are.
    WaitProducts(u32) = "wait_products", Sync, Any, [T More] -> [T More];
    /// After this and a barrier, a `GroupProduct` sees what the thread wrote to shared memory.
    Publish = "publish", Sync, Any, [] -> [];
    /// True in one lane of a whole warp, always the same. It too is only Hopper's, like the next eight.
    Elect = "elect", Sync, Any, [] -> [Bool];
    /// `(byte, operand)`
    Signal((ArrayId, Signal)) = "signal", Sync, Any, [I32 I32] -> [];
    /// `(byte, signal's byte, x, y, z)`: starts to copy the panel at these coordinates of the
    /// version's map of this number, to lie as a [`SharedMatrix`] does. The signal then gets its bytes.
    Transfer((ArrayId, u8)) = "transfer", Sync, Any, [I32 I32 I32 I32 I32] -> [];
    /// `(byte, x, y, z)`: starts the opposite copy, of what a `Publish` and a barrier have made visible.
    Send((ArrayId, u8)) = "send", Sync, Any, [I32 I32 I32 I32] -> [];
    /// Waits until the thread's `Send`s have read shared memory. They may not have written yet.
    WaitSent = "wait_sent", Sync, Any, [] -> [];
    /// `(byte, parity, other byte)`: a [`Signal::Wait`], which gives true if it gave up. It does so if its
    /// own phase goes on after the other signal's first has ended.
    WaitUnless(ArrayId) = "wait_unless", Sync, Any, [I32 I32 I32] -> [Bool];
    /// The thread takes that side's registers, and its barriers are only that side's from now on.
    Side(Side) = "side", Sync, Any, [] -> [];
    /// The producer waits until all consumers have ended.
    Outlast = "outlast", Sync, Any, [] -> [];
    /// `(x, y, z)`: a persistent block starts on this program, and a fault will be that program's.
    Program = "program", Write, Any, [I32 I32 I32] -> [];

    /// Prints the line of this index in `Interface::formats`.
    Print(u32) = "print", Write, Any, [Any More] -> [];

    /// It may do anything. After inlining it is one in which threads wait for each other, and that
    /// touches only tables and shared arrays, can't fault and soon ends.
    Call(FunctionId) = "call", Sync, Any, [Any More] -> [Any More];
    /// A call that only computes with its operands and tables, and soon ends.
    PureCall(FunctionId) = "pure_call", Pure, Any, [Any More] -> [Any More];
    /// In a function: its call's operand of this index.
    Argument(u32) = "argument", Pure, Any, [] -> [T];
    /// A function's last statement, which gives its call's results.
    Return = "return", Write, Any, [Any More] -> [];
}

impl Op {
    pub fn effect(self) -> Effect {
        self.row().effect
    }

    /// The memory that the operation addresses.
    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access)
            | Self::Store(access)
            | Self::StoreAsync(access)
            | Self::Atomic((access, _))
            | Self::CompareSwap(access) => Some(access),
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load(access)
            | Self::Store(access)
            | Self::StoreAsync(access)
            | Self::Atomic((access, _))
            | Self::CompareSwap(access) => Some(access),
            _ => None,
        }
    }

    /// The array that the operation touches.
    pub fn array(self) -> Option<ArrayId> {
        match self {
            Self::Clear(array) => Some(array),
            _ => self.access().map(|access| access.array),
        }
    }

    /// Whether threads wait for each other here, or order their accesses.
    pub fn is_sync_point(self) -> bool {
        self.effect() == Effect::Sync && self.array().is_none()
    }

    /// Whether the other threads of a warp, a block or the grid take part.
    pub fn is_collective(self) -> bool {
        self.is_sync_point() && !matches!(self, Self::WaitCopies(_) | Self::Fence(_) | Self::Sleep)
    }

    pub fn needs_whole_warp(self) -> bool {
        matches!(self, Self::Distribute(_) | Self::TileProduct(_))
    }

    /// Whether it takes so many instructions that it should run only where it is needed.
    pub fn is_slow(self) -> bool {
        matches!(self, Self::Div | Self::Rem | Self::Sqrt | Self::PureCall(_))
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | MulHigh | Min | Max | And | Or | Xor | Eq | Ne)
    }
}
