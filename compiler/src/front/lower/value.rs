//! What a Python expression stands for while a kernel is translated.
//!
//! The structure of a value is known at build time. Only its leaves are IR values.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::enums::Enum;
use super::objects::Class;
use super::promotion::NumberType;
use crate::front::consteval::Object;
use crate::front::syntax::ast::{Def, Name};
use crate::ir::{ArrayId, Type, Value};
use crate::request::{Dtype, Element};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Val {
    Num(Num),
    Array(Rc<View>),
    Compound(Aggregate, Rc<[Val]>),
    Static(Static),
}

/// A number. The 16-bit floats are held as the `F32` of the same value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Num {
    pub kind: NumberType,
    pub value: Value,
    pub imag: Option<Value>,
}

/// An array, a part of one, or (with no axes) a reference to one element.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct View {
    /// The memory that it may be in, sorted. There are several after `a, b = b, a`.
    pub roots: Vec<ArrayId>,
    /// The number of the root that it is in, as an `I32`.
    pub root: Value,
    pub element: Element,
    /// An `I64`, like each extent and stride. Offsets and strides count units of the element's
    /// alignment, which is also the size of a real number.
    pub offset: Value,
    pub axes: Vec<Dim>,
    /// False if an index that led here was out of bounds.
    pub valid: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Dim {
    pub extent: Value,
    pub stride: Value,
}

/// What the items of a [`Val::Compound`] make.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Aggregate {
    Tuple,
    /// It can't change.
    List,
    /// A named tuple.
    Named(Class),
    /// An instance of a simple class.
    Instance(Class),
    /// A record passed by value.
    Record(Rc<[Name]>),
    /// An array of records in such a record, or what different sequences have in common.
    Subarray,
    /// A vector, or a matrix as the vector of its rows. It is not empty, and its numbers have one type.
    Ndarray,
    /// A `float32x4` or one of its kin, which has nothing but its fields.
    Vector(Rc<[Name]>),
    /// The value of a member of an enum whose members are not integers.
    Member(Enum),
    /// Start, stop and step, and the type of the numbers that it yields.
    Range(Dtype),
    /// Start, stop and step, any of which may be `None`.
    Slice,
    /// Whether there is a value and not `None`, and that value.
    Optional,
    /// An iterable and the first count.
    Enumerate,
    Zip,
    Reversed,
    /// The receiver.
    Method(Name),
    /// The values of the parameters' defaults.
    Closure(Closure),
}

impl Aggregate {
    pub fn fields(&self) -> &[Name] {
        match self {
            Self::Named(Class { fields, .. })
            | Self::Instance(Class { fields, .. })
            | Self::Record(fields)
            | Self::Vector(fields) => fields,
            _ => &[],
        }
    }

    /// The form of a variable that holds either. Different sequences keep only what they share,
    /// which is all that a `Subarray` has.
    pub fn unified(&self, other: &Self) -> Option<Self> {
        let is_unnamed =
            |form| matches!(form, &Self::Tuple | &Self::List | &Self::Subarray | &Self::Ndarray);
        if self == other {
            return Some(self.clone());
        }
        if let (Self::Named(class), Self::Named(other)) = (self, other) {
            return class.unified(other).map(Self::Named);
        }
        (is_unnamed(self) && is_unnamed(other)).then_some(Self::Subarray)
    }

    /// What a slice of such a sequence is.
    pub fn sliced(&self) -> Self {
        if matches!(self, Self::List | Self::Subarray) { self.clone() } else { Self::Tuple }
    }
}

/// A function defined inside a kernel or a helper.
#[derive(Clone, Debug)]
pub(super) struct Closure {
    pub def: Rc<Def>,
    /// The id of the frame whose variables it sees.
    pub frame: usize,
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.def, &other.def) && self.frame == other.frame
    }
}

/// A thing with no run-time part: `None`, a string, a type, a function, a module or a dict.
#[derive(Clone, Debug)]
pub(super) struct Static(pub Object);

impl PartialEq for Static {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Object::None, Object::None) => true,
            (Object::Str(a), Object::Str(b)) | (Object::External(a), Object::External(b)) => a == b,
            (Object::Type(a), Object::Type(b)) => a == b,
            (Object::NamedTupleClass(a), Object::NamedTupleClass(b)) => Rc::ptr_eq(a, b),
            (Object::Dict(a), Object::Dict(b)) => Rc::ptr_eq(a, b),
            (Object::Function(a), Object::Function(b)) => Rc::ptr_eq(a, b),
            (Object::Namespace(a), Object::Namespace(b)) => a.same(b),
            _ => false,
        }
    }
}

impl Num {
    pub fn new(kind: impl Into<NumberType>, value: Value) -> Self {
        Self { kind: kind.into(), value, imag: None }
    }

    /// A number of the IR value's own type.
    pub fn of(value: Value) -> Self {
        let dtype = match value.ty() {
            Type::Bool => Dtype::Bool,
            Type::I8 => Dtype::I8,
            Type::I16 => Dtype::I16,
            Type::I32 => Dtype::I32,
            Type::I64 => Dtype::I64,
            Type::U8 => Dtype::U8,
            Type::U16 => Dtype::U16,
            Type::U32 => Dtype::U32,
            Type::U64 => Dtype::U64,
            Type::F32 => Dtype::F32,
            Type::F64 => Dtype::F64,
        };
        let natural = dtype == Dtype::I64 && value.as_int().is_some_and(|int| int >= 0);
        Self::new(NumberType { weak: natural, ..dtype.into() }, value)
    }

    pub fn python_float(value: f64) -> Self {
        Self::new(NumberType::PYTHON_FLOAT, Value::float(Type::F64, value))
    }

    pub fn complex(kind: NumberType, real: Value, imag: Value) -> Self {
        Self { kind, value: real, imag: Some(imag) }
    }

    pub fn dtype(self) -> Dtype {
        self.kind.dtype
    }

    pub fn real_part(self) -> Self {
        Self::new(self.kind.part(), self.value)
    }

    pub fn imag_part(self) -> Self {
        Self::new(self.kind.part(), self.imag.unwrap_or(Value::zero(self.value.ty())))
    }
}

impl From<Num> for Val {
    fn from(num: Num) -> Self {
        Self::Num(num)
    }
}

impl From<Value> for Val {
    fn from(value: Value) -> Self {
        Self::Num(Num::of(value))
    }
}

impl From<View> for Val {
    fn from(view: View) -> Self {
        Self::Array(Rc::new(view))
    }
}

impl Val {
    pub const NONE: Self = Self::Static(Static(Object::None));

    pub fn int(value: usize) -> Self {
        Value::i64(value as i64).into()
    }

    pub fn tuple<T: Into<Val>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::Compound(Aggregate::Tuple, items.into_iter().map(Into::into).collect())
    }

    pub fn object(object: Object) -> Self {
        Self::Static(Static(object))
    }

    pub fn string(text: &Name) -> Self {
        Self::object(Object::Str(text.clone()))
    }

    pub fn is_ellipsis(&self) -> bool {
        matches!(self, Self::Static(Static(Object::External(path))) if &**path == "builtins.Ellipsis")
    }

    /// The indices of a subscript, and how many axes they name. To NumPy a list or an array is one
    /// index, which picks several elements.
    pub fn as_indices(&self) -> (&[Val], usize) {
        let indices = match self.as_sequence() {
            Some((Aggregate::Tuple, items)) => items,
            _ => std::slice::from_ref(self),
        };
        (indices, indices.iter().filter(|val| !val.is_none() && !val.is_ellipsis()).count())
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::Static(Static(Object::None)))
    }

    /// The items of a tuple, or of another sequence whose items are known one by one.
    pub fn as_tuple(&self) -> Option<&[Val]> {
        match self {
            Self::Compound(
                Aggregate::Record(_) | Aggregate::Subarray | Aggregate::Ndarray,
                items,
            ) => Some(items),
            _ => self.as_sequence().map(|(_, items)| items),
        }
    }

    /// One of Python's own sequences, which concatenate and compare as wholes: whether it is a
    /// `Tuple` or a `List`, and its items.
    pub fn as_sequence(&self) -> Option<(Aggregate, &[Val])> {
        match self {
            Self::Compound(
                form @ (Aggregate::Tuple | Aggregate::Named(_) | Aggregate::List),
                items,
            ) => Some((form.sliced(), items)),
            _ => None,
        }
    }

    /// The items of both, if they are two tuples or two lists.
    pub fn paired_with<'a>(&'a self, other: &'a Self) -> Option<(&'a [Val], &'a [Val])> {
        let ((form, first), (other_form, second)) = self.as_sequence().zip(other.as_sequence())?;
        (form == other_form).then_some((first, second))
    }

    /// The items of a tuple, or else the value alone.
    pub fn as_list(&self) -> &[Val] {
        self.as_tuple().unwrap_or(std::slice::from_ref(self))
    }

    /// The value of a constant integer or bool.
    pub fn as_int(&self) -> Option<i128> {
        match self {
            Self::Num(num) => num.value.as_int(),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&Name> {
        match self {
            Self::Static(Static(Object::Str(text))) => Some(text),
            _ => None,
        }
    }

    /// The same structure with each leaf replaced, in a fixed order.
    pub fn map_leaves(&self, replace: &mut impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Num(num) => {
                let value = replace(num.value);
                Num { kind: num.kind, value, imag: num.imag.map(replace) }.into()
            }
            Self::Array(view) => view.map_leaves(replace).into(),
            Self::Compound(form, items) => {
                let items = items.iter().map(|item| item.map_leaves(replace));
                Self::Compound(form.clone(), items.collect())
            }
            Self::Static(_) => self.clone(),
        }
    }

    /// The same structure with each number replaced.
    pub fn map_numbers(&self, replace: &impl Fn(Num) -> Num) -> Self {
        match self {
            Self::Num(num) => replace(*num).into(),
            Self::Compound(form, items) => {
                let items = items.iter().map(|item| item.map_numbers(replace));
                Self::Compound(form.clone(), items.collect())
            }
            Self::Array(_) | Self::Static(_) => self.clone(),
        }
    }

    /// How many values it holds, at any depth.
    pub fn inner_count(&self) -> usize {
        match self {
            Self::Compound(_, items) => items.iter().map(|item| 1 + item.inner_count()).sum(),
            _ => 0,
        }
    }

    pub fn leaves(&self) -> Vec<Value> {
        let mut leaves = Vec::new();
        self.map_leaves(&mut |leaf| {
            leaves.push(leaf);
            leaf
        });
        leaves
    }
}

impl View {
    /// All of `root`.
    pub fn whole(root: ArrayId, element: Element, axes: Vec<Dim>) -> Self {
        let number = Value::int(Type::I32, root.0.into());
        let (offset, valid) = (Value::i64(0), Value::TRUE);
        Self { roots: vec![root], root: number, element, offset, axes, valid }
    }

    pub fn map_leaves(&self, replace: &mut impl FnMut(Value) -> Value) -> Self {
        let mut view = self.clone();
        let dims = view.axes.iter_mut().flat_map(|dim| [&mut dim.extent, &mut dim.stride]);
        for leaf in [&mut view.root, &mut view.offset, &mut view.valid].into_iter().chain(dims) {
            *leaf = replace(*leaf);
        }
        view
    }
}

impl Dim {
    /// The axes of an array of this shape in C order.
    pub fn contiguous(shape: &[u64], element: &Element) -> Vec<Self> {
        let dim = |(at, &extent): (usize, &u64)| Self {
            extent: Value::i64(extent as i64),
            stride: Value::i64((element.units() * shape[at + 1..].iter().product::<u64>()) as i64),
        };
        shape.iter().enumerate().map(dim).collect()
    }
}

/// Names the value's type, as a message would: "a float32", "a 2-D array of int8".
impl Display for Val {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Num(num) => {
                let name = num.dtype().name();
                write!(f, "{} {name}", if name.starts_with('i') { "an" } else { "a" })
            }
            Self::Array(view) if self.is_record() => write!(f, "a {}", view.element.name()),
            Self::Array(view) => {
                write!(f, "a {}-D array of {}", view.axes.len(), view.element.name())
            }
            Self::Compound(form, items) => match form {
                Aggregate::Tuple | Aggregate::Named(_) => write!(f, "a tuple of {}", items.len()),
                Aggregate::List => write!(f, "a list of {}", items.len()),
                Aggregate::Instance(class) => {
                    write!(f, "an object with the fields ({})", class.fields.join(", "))
                }
                Aggregate::Record(_) => f.write_str("a record"),
                Aggregate::Subarray => write!(f, "an array of {}", items.len()),
                Aggregate::Ndarray => match self.vector_type() {
                    Some((shape, first)) => {
                        let (extents, dtype) = (shape.iter().map(usize::to_string), first.dtype());
                        let extents = Vec::from_iter(extents).join(" x ");
                        match shape.len() {
                            1 => write!(f, "a vector of {extents} {}", dtype.name()),
                            _ => write!(f, "a {extents} matrix of {}", dtype.name()),
                        }
                    }
                    None => f.write_str("a vector"),
                },
                Aggregate::Vector(_) => write!(f, "{}x{}", items[0], items.len()),
                Aggregate::Member(_) => f.write_str("a member of an enum"),
                Aggregate::Range(_) => f.write_str("a range"),
                Aggregate::Slice => f.write_str("a slice"),
                Aggregate::Optional => write!(f, "{} or `None`", items[1]),
                Aggregate::Enumerate | Aggregate::Zip | Aggregate::Reversed => {
                    f.write_str("an iterator")
                }
                Aggregate::Method(name) => write!(f, "the method `{name}`"),
                Aggregate::Closure(closure) => write!(f, "the function `{}`", closure.def.name),
            },
            Self::Static(Static(object)) => match object {
                Object::None => f.write_str("`None`"),
                Object::Str(_) => f.write_str("a string"),
                Object::Dict(_) => f.write_str("a dict"),
                Object::Type(element) => write!(f, "the type {}", element.name()),
                Object::Function(function) => write!(f, "the function `{}`", function.def.name),
                Object::External(path) => write!(f, "`{}`", path.trim_start_matches("builtins.")),
                _ => f.write_str(object.kind()),
            },
        }
    }
}
