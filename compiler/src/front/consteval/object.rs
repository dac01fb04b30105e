//! The values that Python code has at build time.

use std::cell::RefCell;
use std::rc::Rc;

use super::Scope;
use super::elements::Elements;
use super::value::{Mutable, Opaque, Time};
use crate::front::syntax::ast::{Def, Name};
use crate::request::{Dtype, Element};
use crate::source::Span;

#[derive(Clone, Debug)]
pub(crate) enum Object {
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Complex(f64, f64),
    /// A NumPy or Numba scalar such as `np.float32(2)`: its type, and a `Bool`, `Int`, `Float` or
    /// `Complex` that the type holds exactly.
    Typed(Dtype, Rc<Object>),
    Str(Name),
    Tuple(Rc<[Object]>),
    NamedTuple(Rc<[Name]>, Rc<[Object]>),
    /// A class made by `namedtuple` or derived from `NamedTuple`: its fields.
    NamedTupleClass(Rc<[Name]>),
    List(Rc<Mutable<Vec<Object>>>),
    Dict(Rc<Mutable<Vec<(Object, Object)>>>),
    /// A NumPy array.
    Table(Rc<RefCell<Table>>),
    /// A member of an enum.
    Member(Rc<Member>),
    /// A number or record type, however it was spelt.
    Type(Element),
    Function(Rc<Function>),
    /// A module of the user's or the library's, or a class used for its attributes, such as an enum.
    Namespace(Scope),
    /// Something that chalco implements or that it could not find, by its canonical dotted path.
    External(Name),
    /// A value that only build-time code can use. [`Object::kind`] describes it.
    Opaque(Rc<Opaque>),
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub(super) items: Elements,
    /// Whether NumPy surely has it in C order, without gaps.
    pub(super) c_order: bool,
    pub(super) born: Time,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub class: Scope,
    /// `None` for a combination of flags.
    pub name: Option<Name>,
    pub value: Object,
    pub kind: EnumKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EnumKind {
    Plain,
    /// `IntEnum`, or an enum that derives from `int`.
    Int,
    Flag,
    IntFlag,
    /// `StrEnum`, or an enum that derives from `str`.
    Str,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub def: Rc<Def>,
    /// Where its free names are looked up.
    pub scope: Scope,
    /// For each parameter, its default, or why that could not be evaluated.
    pub defaults: Vec<Option<Result<Object, crate::diagnostic::Diagnostic>>>,
    /// The values of the defaults that could not be.
    pub(super) unknown_defaults: Vec<Object>,
    pub jit: Jit,
}

/// What the function's decorators, or `cuda.jit(..)(function)`, say about it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Jit {
    /// Whether one of Numba's, Pyccel's or Triton's decorators was applied.
    pub decorated: bool,
    /// Whether that made it a kernel rather than a helper.
    pub launchable: bool,
    /// Whether it is `vectorize`, with a target that may be the GPU.
    #[cfg_attr(not(feature = "inspect"), expect(dead_code))]
    pub is_vectorized: bool,
    pub fastmath: bool,
    pub max_registers: Option<u32>,
    pub max_threads: Option<u32>,
    pub min_blocks: Option<u32>,
    /// The signatures that it is declared with.
    pub signatures: Vec<Signature>,
    /// Whether the decorator was Triton's.
    pub is_tiled: bool,
    /// Triton's decorators around that, outermost first.
    pub wrappers: Vec<Wrapper>,
    /// Its Rust types, if it is a `#[gpu_fn]`.
    pub typed: Option<Rc<super::Typed>>,
}

/// A decorator that gives a tile kernel some of its arguments. Its objects may be unknown.
#[derive(Clone, Debug)]
pub(crate) enum Wrapper {
    Autotune { configs: Object, key: Object, prune: Object, span: Span },
    Heuristics { rules: Object, span: Span },
}

/// A signature such as `"void(float32[:, ::1], int32)"` or `float32(float32)`.
#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub params: Vec<Declared>,
    pub result: Declared,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Declared {
    Number(Dtype),
    Array {
        dtype: Dtype,
        rank: usize,
    },
    /// Absent, `void`, or a type that is not checked.
    Other,
}
