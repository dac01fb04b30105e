//! The scalar types and the variants of operations, which the IR and the bytecode share.

encoded! {
    /// A scalar type. Integers narrower than 32 bits have no arithmetic as integers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub enum Type {
        /// One byte in memory, where any value but 0 is true.
        Bool,
        I8,
        I16,
        I32,
        I64,
        U8,
        U16,
        U32,
        U64,
        F32,
        F64,
    }

    /// An axis of a block or of the grid.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub enum Axis {
        X,
        Y,
        Z,
    }

    /// A kind of 16-bit float.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Half {
        F16,
        BF16,
    }

    /// An operation on 16-bit floats that rounds once, and keeps subnormals. Its NaN is `0x7FFF`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum HalfOp {
        /// `a * b + c`
        Fma,
        /// The other operand if one is NaN. -0.0 is less than 0.0.
        Min,
        Max,
    }

    /// What an atomic stores, given the `old` value and its `operand`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum AtomicOp {
        /// Integers and floats.
        Add,
        /// The sums of the 16-bit floats in a `U16` or a `U32`. Each is atomic on its own.
        AddHalves(Half),
        /// Integers, as are all below. `Load` and `Store` take `U16` too.
        Min,
        Max,
        And,
        Or,
        Xor,
        Exchange,
        /// Stores nothing. The operand is zero.
        Load,
        /// An `Exchange` whose result is never used.
        Store,
        /// `U32` only: `if old >= operand { 0 } else { old + 1 }`.
        Increment,
        /// `U32` only: `if old == 0 || old > operand { operand } else { old - 1 }`.
        Decrement,
    }

    /// Which lane a shuffle reads, given its `lane` operand's low five bits.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum ShuffleMode {
        Index,
        /// A lane that would read below lane 0 keeps its own value.
        Up,
        /// A lane that would read above lane 31 keeps its own value.
        Down,
        Xor,
    }

    /// The threads for which a fence orders accesses.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Scope {
        Block,
        Device,
        System,
    }

    /// A rough `F32` function that only `fastmath` uses. The CPU may be more exact.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Approximation {
        Reciprocal,
        Sqrt,
        Exp2,
        Log2,
        Sin,
        Cos,
    }

    /// Which integer a float is rounded to.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Rounding {
        Down,
        Up,
        TowardZero,
        NearestEven,
    }
}

impl Type {
    /// Its size in memory.
    #[inline(always)]
    pub fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Its size in bits.
    #[inline]
    pub fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// Whether it is a signed integer.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether it is an unsigned integer, which `Bool` is not.
    #[inline]
    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether it is an integer, which `Bool` is not.
    #[inline]
    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// Whether it is `F32` or `F64`.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The unsigned integer type of the same size.
    #[inline]
    pub fn unsigned(self) -> Self {
        match self.bytes() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The least and greatest value of an integer type or `Bool`.
    #[inline]
    pub fn bounds(self) -> (i128, i128) {
        match self {
            Self::Bool => (0, 1),
            _ if self.is_signed() => (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }

    /// The name in the text form, which is also Rust's.
    #[inline]
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
}

impl Axis {
    /// Each at its own number.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// As in `threadIdx.x`.
    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }
}
