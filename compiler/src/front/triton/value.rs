//! What a Python expression stands for in a tile kernel.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use smallvec::SmallVec;

use crate::diagnostic::Diagnostic;
use crate::front::consteval::Object;
use crate::front::syntax::ast::Name;
use crate::ir::ArrayId;
use crate::request::{Dtype, Element};
use crate::tile::ir::Tile;

pub(super) type Shape = SmallVec<[u32; 4]>;

#[derive(Clone, Debug)]
pub(super) enum Val {
    /// A `tl.constexpr` that is no sequence.
    Const(Object),
    Tensor(Tensor),
    /// With the names of its items, if it has them. A list is one too.
    Tuple(Rc<[Val]>, Option<Rc<[Name]>>),
    /// A block pointer or a descriptor, whose methods are the library's functions `kind_method`.
    Block {
        kind: Name,
        names: Rc<[Name]>,
        fields: Rc<[Val]>,
    },
    /// The type of a pointer or of a tile. That of a number is a `Const`.
    Type {
        dtype: Dtype,
        is_pointer: bool,
        shape: Shape,
    },
    Method(Rc<Val>, Name),
    Slice([Option<i128>; 3]),
    /// Why a variable can't be read.
    Unusable(Rc<Diagnostic>),
}

/// A scalar if its shape is empty. If all its elements are known to be the same, its tile is one too.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tensor {
    pub tile: Tile,
    pub shape: Shape,
    /// For pointers, what they point to.
    pub dtype: Dtype,
    /// If it is pointers, the arguments that they may be in, sorted. The tile has their offsets.
    pub arrays: Option<Rc<[ArrayId]>>,
    /// What tools would change if its type were wrong.
    pub origin: Option<Origin>,
}

/// The number of a Rust parameter, and whether a value is one of its elements rather than itself.
pub(crate) type Origin = (usize, bool);

pub(super) fn bits_of(shape: &[u32]) -> u8 {
    shape.iter().map(|extent| extent.ilog2() as u8).sum()
}

impl Tensor {
    pub fn number(tile: Tile, shape: &[u32], dtype: Dtype) -> Self {
        Self { tile, shape: shape.into(), dtype, arrays: None, origin: None }
    }

    pub fn with(&self, tile: Tile) -> Self {
        Self { tile, ..self.clone() }
    }

    pub fn is_pointer(&self) -> bool {
        self.arrays.is_some()
    }

    /// Such as `float32[16, 32]` or `pointer<int8>`.
    pub fn type_name(&self) -> String {
        type_name(self.dtype, self.is_pointer(), &self.shape)
    }
}

fn type_name(dtype: Dtype, is_pointer: bool, shape: &[u32]) -> String {
    let number = if dtype == Dtype::Bool { "int1" } else { dtype.name() };
    let element = if is_pointer { format!("pointer<{number}>") } else { number.into() };
    if shape.is_empty() { element } else { format!("{element}{shape:?}") }
}

impl From<Tensor> for Val {
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl From<bool> for Val {
    fn from(value: bool) -> Self {
        Self::Const(Object::Bool(value))
    }
}

impl From<Dtype> for Val {
    fn from(dtype: Dtype) -> Self {
        Self::Const(Object::Type(Element::Number(dtype)))
    }
}

impl Val {
    pub const NONE: Self = Self::Const(Object::None);

    pub fn int(value: impl Into<i128>) -> Self {
        Self::Const(Object::Int(value.into()))
    }

    pub fn tuple<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::Tuple(items.into_iter().map(Into::into).collect(), None)
    }

    pub fn of_type(dtype: Dtype, is_pointer: bool, shape: &[u32]) -> Self {
        if is_pointer || !shape.is_empty() {
            Self::Type { dtype, is_pointer, shape: shape.into() }
        } else {
            dtype.into()
        }
    }

    /// A type's number type, whether it is of pointers, and its shape.
    pub fn as_type(&self) -> Option<(Dtype, bool, &[u32])> {
        match self {
            Self::Const(Object::Type(Element::Number(dtype))) if !dtype.is_complex() => {
                Some((*dtype, false, &[]))
            }
            Self::Type { dtype, is_pointer, shape } => Some((*dtype, *is_pointer, shape)),
            _ => None,
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::Const(Object::None))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Const(it) if matches!(it.plain(), Object::Bool(_) | Object::Int(_) | Object::Float(_)))
    }

    pub fn as_str(&self) -> Option<&Name> {
        if let Self::Const(Object::Str(text)) = self { Some(text) } else { None }
    }

    /// The items of a tuple, or else the value alone.
    pub fn as_list(&self) -> &[Self] {
        if let Self::Tuple(items, _) = self { items } else { std::slice::from_ref(self) }
    }

    pub fn to_object(&self) -> Option<Object> {
        match self {
            Self::Const(object) => Some(object.clone()),
            Self::Tuple(items, _) => {
                items.iter().map(Self::to_object).collect::<Option<_>>().map(Object::Tuple)
            }
            _ => None,
        }
    }

    pub fn parts(&self) -> Option<&[Self]> {
        if let Self::Tuple(parts, _) | Self::Block { fields: parts, .. } = self {
            Some(parts)
        } else {
            None
        }
    }

    pub fn with_parts(&self, parts: Rc<[Self]>) -> Self {
        let mut new = self.clone();
        if let Self::Tuple(old, _) | Self::Block { fields: old, .. } = &mut new {
            *old = parts;
        }
        new
    }

    /// The parts of both, if they are alike but for those.
    pub fn paired_with<'a>(&'a self, other: &'a Self) -> Option<(&'a [Self], &'a [Self])> {
        let is_alike = match (self, other) {
            (Self::Block { kind, .. }, Self::Block { kind: theirs, .. }) => kind == theirs,
            (Self::Tuple(..), Self::Tuple(..)) => true,
            _ => false,
        };
        self.parts()
            .zip(other.parts())
            .filter(|(own, theirs)| is_alike && own.len() == theirs.len())
    }

    /// Whether no code could tell the two apart.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Const(a), Self::Const(b)) => a.is_same(b),
            (Self::Tensor(a), Self::Tensor(b)) => *a == Tensor { origin: a.origin, ..b.clone() },
            (Self::Type { .. }, Self::Type { .. }) => self.as_type() == other.as_type(),
            (Self::Method(a, name), Self::Method(b, theirs)) => name == theirs && a.is_same(b),
            (Self::Slice(a), Self::Slice(b)) => a == b,
            (Self::Unusable(a), Self::Unusable(b)) => Rc::ptr_eq(a, b),
            _ => self
                .paired_with(other)
                .is_some_and(|(a, b)| a.iter().zip(b).all(|(a, b)| a.is_same(b))),
        }
    }
}

/// Names the value's type, as a message would.
impl Display for Val {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            _ if let Some((dtype, is_pointer, shape)) = self.as_type() => {
                write!(f, "the type {}", type_name(dtype, is_pointer, shape))
            }
            Self::Const(Object::None) => f.write_str("`None`"),
            Self::Const(Object::External(path)) => write!(f, "`{}`", super::call::shown(path)),
            Self::Const(object) => f.write_str(object.kind()),
            Self::Tensor(tensor) => write!(
                f,
                "a {} of type {}",
                if tensor.shape.is_empty() { "scalar" } else { "tensor" },
                tensor.type_name()
            ),
            Self::Tuple(items, _) => write!(f, "a tuple of {}", items.len()),
            Self::Block { kind, .. } => f.write_str(if &**kind == "block" {
                "a block pointer"
            } else {
                "a tensor descriptor"
            }),
            Self::Method(_, name) => write!(f, "the method `{name}`"),
            Self::Slice(_) => f.write_str("a slice"),
            Self::Type { .. } | Self::Unusable(_) => f.write_str("an unknown value"),
        }
    }
}
