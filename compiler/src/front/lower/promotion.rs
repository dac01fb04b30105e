//! Which type an operation or a variable gets when types are mixed.

use crate::ir::Type;
use crate::request::Dtype::{self, *};
use crate::request::{Element, Promotion};

/// A number's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NumberType {
    pub dtype: Dtype,
    /// Nobody asked for this type. A weak float or complex number comes from literals and
    /// integers; a weak `I64` is a constant that is not negative.
    pub weak: bool,
    pub origin: Origin,
}

/// Where a number comes from, in the cases where that bears on its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Computed,
    /// A literal or a module's constant, used in place, that a 16-bit float has the range for.
    Literal,
    /// A member of the `IntEnum` with this number.
    Member(u32),
    /// A member of an `IntFlag`, or of an enum that depends on the path taken.
    MaybeFlag,
    /// A component of a vector of Python's floats, in the type of what was stored there so far.
    Adopted,
}

impl Origin {
    /// The origin of an integer that is one of two.
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Computed | Self::Literal, Self::Computed | Self::Literal) => Self::Computed,
            _ if self == other => self,
            _ => Self::MaybeFlag,
        }
    }
}

impl From<Dtype> for NumberType {
    fn from(dtype: Dtype) -> Self {
        Self { dtype, weak: false, origin: Origin::Computed }
    }
}

impl NumberType {
    pub const PYTHON_FLOAT: Self = Self { dtype: F64, weak: true, origin: Origin::Computed };

    /// Whether a vector of these takes a wider type from what is stored in it.
    pub fn is_open(self) -> bool {
        self.weak || self.origin == Origin::Adopted
    }

    /// The type as such a vector takes it.
    pub fn adopted(self) -> Self {
        let is_narrow = !self.dtype.is_integral() && self.dtype.part() != F64;
        if is_narrow { Self { origin: Origin::Adopted, ..self } } else { self }
    }

    /// The type of each part of a complex number; any other type as it is.
    pub fn part(self) -> Self {
        Self { dtype: self.dtype.part(), ..self }
    }

    /// The complex type that holds this float type.
    pub fn complex(self) -> Self {
        Self { dtype: if self.dtype.part() == F64 { C128 } else { C64 }, ..self }
    }

    /// The type that `math` functions and `/` work in.
    pub fn inexact(self) -> Self {
        if self.dtype.is_integral() { Self::PYTHON_FLOAT } else { self }
    }

    /// `F32` for a 16-bit float; any other type as it is.
    pub fn widened(self) -> Self {
        if self.dtype.is_half() { F32.into() } else { self }
    }
}

impl Promotion {
    /// The type of `a + b`.
    pub(super) fn arithmetic(self, a: NumberType, b: NumberType) -> NumberType {
        if a.dtype.is_integral() && b.dtype.is_integral() {
            return self.integer(a, b).into();
        }
        self.inexact(a, b, |dtype| match dtype {
            Bool | I8 | U8 => F16,
            I16 => F32,
            _ => F64,
        })
    }

    /// Integers compute in 64 bits. Numba's are unsigned if both operands are, so that
    /// `uint8(1) - uint8(2)` is huge; weak promotion is unsigned only beside a `uint64`.
    fn integer(self, a: NumberType, b: NumberType) -> Dtype {
        let unsigned = match self {
            Self::Numba => a.dtype.is_unsigned() && b.dtype.is_unsigned(),
            Self::Weak | Self::Triton => {
                let natural = |kind: NumberType| kind.weak || !kind.dtype.is_signed();
                (a.dtype == U64 || b.dtype == U64) && natural(a) && natural(b)
            }
        };
        if unsigned { U64 } else { I64 }
    }

    /// The type of a variable that holds either. Weak promotion has none for a `uint64` and an
    /// integer that may be negative.
    pub(super) fn join(self, a: NumberType, b: NumberType) -> Option<NumberType> {
        let kind = self.join_types(a, b)?;
        Some(if kind.dtype.is_integral() {
            NumberType { origin: a.origin.join(b.origin), ..kind }
        } else if a.is_open() && b.is_open() && !(a.weak && b.weak) {
            kind.adopted()
        } else {
            kind
        })
    }

    fn join_types(self, a: NumberType, b: NumberType) -> Option<NumberType> {
        if a.dtype == b.dtype {
            return Some(NumberType { weak: a.weak && b.weak, ..a.dtype.into() });
        }
        if !(a.dtype.is_integral() && b.dtype.is_integral()) {
            return Some(self.inexact(a, b, |dtype| match dtype.size() {
                1 => F16,
                2 => F32,
                _ => F64,
            }));
        }
        match (common_integer(a.dtype, b.dtype), self) {
            (Some(dtype), _) => Some(dtype.into()),
            (None, Self::Numba) => Some(NumberType::PYTHON_FLOAT),
            (None, Self::Weak | Self::Triton) => (a.weak || b.weak).then_some(U64.into()),
        }
    }

    /// Mixes two types of which one is not an integer. `holding` gives the float type that Numba
    /// converts an integer type to.
    fn inexact(self, a: NumberType, b: NumberType, holding: fn(Dtype) -> Dtype) -> NumberType {
        let asked =
            |kind: NumberType| (!kind.weak && !kind.dtype.is_integral()).then(|| kind.dtype.part());
        let widest_asked = asked(a).into_iter().chain(asked(b)).reduce(common_float);
        let float = |dtype: Dtype| if dtype.is_integral() { holding(dtype) } else { dtype.part() };
        let fits_half = |kind: NumberType| kind.dtype.is_half() || kind.origin == Origin::Literal;
        let dtype = match self {
            Self::Weak if fits_half(a) && fits_half(b) => widest_asked.unwrap_or(F64),
            Self::Weak | Self::Triton => common_float(widest_asked.unwrap_or(F64), F32),
            Self::Numba => common_float(float(a.dtype), float(b.dtype)),
        };
        let kind = NumberType { weak: dtype == F64 && widest_asked != Some(F64), ..dtype.into() };
        if a.dtype.is_complex() || b.dtype.is_complex() { kind.complex() } else { kind }
    }
}

fn common_float(a: Dtype, b: Dtype) -> Dtype {
    match (a, b) {
        (F16, BF16) | (BF16, F16) => F32,
        _ => std::cmp::max_by_key(a, b, |dtype| dtype.size()),
    }
}

/// The smallest integer type that holds all values of both.
fn common_integer(a: Dtype, b: Dtype) -> Option<Dtype> {
    let holds = |wide: Dtype, narrow: Dtype| {
        let (wide, narrow) = (wide.register().bounds(), narrow.register().bounds());
        wide.0 <= narrow.0 && narrow.1 <= wide.1
    };
    [a, b, I16, I32, I64].into_iter().find(|&dtype| holds(dtype, a) && holds(dtype, b))
}

impl Dtype {
    /// The IR type that holds this number, or each of its parts.
    pub(super) fn register(self) -> Type {
        match self {
            Bool => Type::Bool,
            I8 => Type::I8,
            I16 => Type::I16,
            I32 => Type::I32,
            I64 => Type::I64,
            U8 | F8E4M3 | F8E5M2 => Type::U8,
            U16 => Type::U16,
            U32 => Type::U32,
            U64 => Type::U64,
            F16 | BF16 | F32 | C64 => Type::F32,
            F64 | C128 => Type::F64,
        }
    }

    /// The IR type that this number, or each of its parts, has in memory.
    pub(crate) fn storage(self) -> Type {
        if self.is_half() { Type::U16 } else { self.register() }
    }

    pub(super) fn part(self) -> Self {
        match self {
            C64 => F32,
            C128 => F64,
            _ => self,
        }
    }

    pub(crate) fn is_signed(self) -> bool {
        self.register().is_signed()
    }

    pub(crate) fn is_unsigned(self) -> bool {
        self.register().is_unsigned() && !self.is_float8()
    }

    /// An integer or a bool.
    pub(crate) fn is_integral(self) -> bool {
        !self.register().is_float() && !self.is_float8()
    }

    pub(crate) fn is_half(self) -> bool {
        matches!(self, F16 | BF16)
    }

    pub(crate) fn is_float8(self) -> bool {
        matches!(self, F8E4M3 | F8E5M2)
    }

    pub(crate) fn is_complex(self) -> bool {
        matches!(self, C64 | C128)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Bool => "bool",
            I8 => "int8",
            I16 => "int16",
            I32 => "int32",
            I64 => "int64",
            U8 => "uint8",
            U16 => "uint16",
            U32 => "uint32",
            U64 => "uint64",
            F16 => "float16",
            BF16 => "bfloat16",
            F8E4M3 => "float8e4nv",
            F8E5M2 => "float8e5",
            F32 => "float32",
            F64 => "float64",
            C64 => "complex64",
            C128 => "complex128",
        }
    }
}

impl Element {
    pub(super) fn name(&self) -> String {
        match self {
            Self::Number(dtype) => dtype.name().into(),
            Self::Vector(vector) => format!("{}{:?}", vector.dtype.name(), vector.shape),
            Self::Record(record) => record.name.clone(),
        }
    }

    /// The size in the units that a view's offset counts.
    pub(super) fn units(&self) -> u64 {
        self.size() / self.alignment()
    }

    /// The smallest of the types that an element is made of in memory.
    pub(super) fn smallest_part(&self) -> Type {
        match self {
            Self::Number(dtype) => dtype.storage(),
            Self::Vector(vector) => vector.dtype.storage(),
            Self::Record(record) => {
                let parts = record.fields.iter().map(|field| field.element.smallest_part());
                parts.min_by_key(|ty| ty.bytes()).unwrap_or(Type::U8)
            }
        }
    }
}
