//! Constants and variables.

pub(crate) use chalco_contract::Type;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Var {
    pub id: u32,
    pub ty: Type,
}

impl Var {
    pub fn index(self) -> usize {
        self.id as usize
    }
}

/// A constant. The bits above its type's size are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Const {
    pub bits: u64,
    pub ty: Type,
}

impl Const {
    pub fn from_bits(ty: Type, bits: u64) -> Self {
        Self { bits: bits & (u64::MAX >> (64 - ty.bits())), ty }
    }

    /// `value` rounded to the float type `ty`.
    pub fn from_float(ty: Type, value: f64) -> Self {
        let narrow = u64::from((value as f32).to_bits());
        Self { bits: if ty == Type::F32 { narrow } else { value.to_bits() }, ty }
    }

    /// The value of an integer or `Bool`.
    pub fn int(self) -> i128 {
        let unused = 64 - self.ty.bits();
        if self.ty.is_signed() {
            i128::from((self.bits << unused) as i64 >> unused)
        } else {
            i128::from(self.bits)
        }
    }

    /// The value of a float.
    pub fn float(self) -> f64 {
        match self.ty {
            Type::F32 => f64::from(f32::from_bits(self.bits as u32)),
            _ => f64::from_bits(self.bits),
        }
    }
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Value {
    Var(Var),
    Const(Const),
}

impl Value {
    pub const TRUE: Self = Self::bool(true);
    pub const FALSE: Self = Self::bool(false);

    pub const fn bool(value: bool) -> Self {
        Self::Const(Const { bits: value as u64, ty: Type::Bool })
    }

    /// `value` wrapped to the integer type `ty`.
    pub fn int(ty: Type, value: i128) -> Self {
        Self::Const(Const::from_bits(ty, value as u64))
    }

    pub fn i64(value: i64) -> Self {
        Self::int(Type::I64, value.into())
    }

    pub fn float(ty: Type, value: f64) -> Self {
        Self::Const(Const::from_float(ty, value))
    }

    pub fn zero(ty: Type) -> Self {
        Self::Const(Const { bits: 0, ty })
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Var(var) => var.ty,
            Self::Const(constant) => constant.ty,
        }
    }

    pub fn as_var(self) -> Option<Var> {
        match self {
            Self::Var(var) => Some(var),
            Self::Const(_) => None,
        }
    }

    pub fn as_const(self) -> Option<Const> {
        match self {
            Self::Var(_) => None,
            Self::Const(constant) => Some(constant),
        }
    }

    /// Whether this is one of `vars`, which a constant never is.
    pub fn is_among(self, vars: &FxHashSet<Var>) -> bool {
        self.as_var().is_some_and(|var| vars.contains(&var))
    }

    /// The value of a constant integer or `Bool`.
    pub fn as_int(self) -> Option<i128> {
        self.as_const().filter(|constant| !constant.ty.is_float()).map(Const::int)
    }
}

impl From<Var> for Value {
    fn from(var: Var) -> Self {
        Self::Var(var)
    }
}
