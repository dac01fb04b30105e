//! Making and inspecting objects, and the values that only build-time code can hold.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::dtype::Spelling;
use super::effects::Aliases;
use super::iteration::Lazy;
use super::{
    Declared, Function, Jit, Object, Records, Result, Scope, Signature, Table, Wrapper, external,
    refuse,
};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::Name;
use crate::request::{Element, Record};

/// A reading of a clock that advances whenever it is read. It starts at one.
pub(super) type Time = u64;

pub(super) fn now() -> Time {
    thread_local!(static CLOCK: Cell<Time> = const { Cell::new(0) });
    CLOCK.set(CLOCK.get() + 1);
    CLOCK.get()
}

/// The contents of a list or a dict, and when it was made.
#[derive(Debug)]
pub(crate) struct Mutable<T> {
    born: Time,
    contents: RefCell<T>,
}

impl<T> Mutable<T> {
    pub(super) fn new(contents: T) -> Rc<Self> {
        Rc::new(Self { born: now(), contents: RefCell::new(contents) })
    }
}

impl<T> std::ops::Deref for Mutable<T> {
    type Target = RefCell<T>;

    fn deref(&self) -> &RefCell<T> {
        &self.contents
    }
}

/// A value that could not be worked out.
#[derive(Clone, Debug)]
pub(crate) struct Unknown {
    pub why: Diagnostic,
    pub aliases: Rc<Aliases>,
    /// The kernel that it launches, if it is what a decorator made of one.
    pub kernel: Option<Rc<Function>>,
}

#[derive(Debug)]
pub(crate) enum Opaque {
    Unknown(Unknown),
    /// Takes the place of all the contents of a list or dict that may have been changed.
    Invalidated(Diagnostic),
    Range {
        start: i128,
        step: i128,
        len: usize,
    },
    Slice([Option<i128>; 3]),
    /// A structured array, or its record at this index.
    Records(Rc<Records>, Option<usize>),
    /// A record type with no padding where a C struct has some. Only a table can have it.
    Packed(Record),
    /// What `cuda.to_device` gives, with a table of its own.
    DeviceArray(Object),
    /// A `np.timedelta64`, as its count of units.
    Duration(i64),
    /// A method of a built-in type, with its receiver.
    Method(Object, Name),
    Partial(Object, Arguments),
    /// `classmethod(function)`
    ClassMethod(Object),
    /// `property(getter)`
    Property(Object),
    /// A class method with its class, or a method with its instance.
    BoundMethod(Object, Scope),
    Lazy(Rc<Lazy>),
    Path(PathBuf),
    /// What `globals()` and its kin give.
    Variables(Scope),
    /// `functools.wraps(original)`
    Wraps(Object),
    /// `functools.lru_cache(maxsize)`
    Cache(Option<usize>),
    /// The result of `cuda.jit(..)`, with why its first argument is unknown, if it is.
    Decorator(Jit, Option<Diagnostic>),
    /// The result of `triton.autotune(..)` or `triton.heuristics(..)`.
    Wrapper(Wrapper),
    /// A type, as the module has it. A kernel sees only the type.
    Spelled(Element, Spelling),
    /// A type that only signatures use.
    Declared(Declared),
    Signature(Signature),
    /// `enum.auto()`, with its value once it has one.
    Auto(OnceCell<Object>),
}

impl From<Opaque> for Object {
    fn from(opaque: Opaque) -> Self {
        Self::Opaque(Rc::new(opaque))
    }
}

impl From<Table> for Object {
    fn from(table: Table) -> Self {
        Self::Table(Rc::new(RefCell::new(table)))
    }
}

impl Object {
    /// What this is, to follow "is" in a message.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::None => "None",
            Self::Bool(_) => "a bool",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Complex(..) => "a complex number",
            Self::Typed(_, value) => value.kind(),
            Self::Str(_) => "a string",
            Self::Tuple(_) | Self::NamedTuple(..) => "a tuple",
            Self::List(_) => "a list",
            Self::Dict(_) => "a dict",
            Self::Table(_) => "an array",
            Self::Member(_) => "a member of an enum",
            Self::Type(_) => "a type",
            Self::Function(_) => "a function",
            Self::Namespace(scope) if scope.is_module() => "a module",
            Self::Namespace(scope) if scope.is_instance() => "an instance of a class",
            Self::Namespace(_) | Self::NamedTupleClass(_) => "a class",
            Self::External(_) => "a part of a library",
            Self::Opaque(opaque) => match **opaque {
                Opaque::Unknown(_) | Opaque::Invalidated(_) | Opaque::Auto(_) => "an unknown value",
                Opaque::Range { .. } => "a range",
                Opaque::Slice(_) => "a slice",
                Opaque::Records(_, None) => "a structured array",
                Opaque::Records(..) => "a record",
                Opaque::Packed(_) => "a packed record type",
                Opaque::DeviceArray(_) => "a device array",
                Opaque::Duration(_) => "a timedelta64",
                Opaque::Method(..) | Opaque::ClassMethod(_) | Opaque::BoundMethod(..) => "a method",
                Opaque::Property(_) => "a property",
                Opaque::Lazy(_) => "an iterator",
                Opaque::Path(_) => "a path",
                Opaque::Variables(_) => "a dict of variables",
                Opaque::Partial(..) => "a partial function",
                Opaque::Decorator(..)
                | Opaque::Wrapper(_)
                | Opaque::Wraps(_)
                | Opaque::Cache(_) => "a decorator",
                Opaque::Spelled(..) => "a type",
                Opaque::Declared(_) => "a type for signatures",
                Opaque::Signature(_) => "a signature",
            },
        }
    }

    pub(super) fn list(items: Vec<Self>) -> Self {
        Self::List(Mutable::new(items))
    }

    pub(super) fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(items.into_iter().collect())
    }

    pub(super) fn size(size: usize) -> Self {
        Self::Int(size as i128)
    }

    pub(super) fn unknown(why: Diagnostic) -> Self {
        Self::aliasing(why, Aliases::foreign())
    }

    pub(super) fn aliasing(why: Diagnostic, aliases: Aliases) -> Self {
        Opaque::Unknown(Unknown { why, aliases: Rc::new(aliases), kernel: None }).into()
    }

    /// A type without its spelling, or else this.
    pub fn unspelled(&self) -> Self {
        match self.opaque() {
            Some(Opaque::Spelled(element, _)) => Self::Type(element.clone()),
            _ => self.clone(),
        }
    }

    pub(super) fn spelling(&self) -> Option<Spelling> {
        if let Some(Opaque::Spelled(_, spelling)) = self.opaque() { Some(*spelling) } else { None }
    }

    pub(super) fn is_function(&self) -> bool {
        matches!(self, Self::Function(_))
            || matches!(self.opaque(), Some(Opaque::ClassMethod(_) | Opaque::Property(_)))
    }

    pub(super) fn opaque(&self) -> Option<&Opaque> {
        if let Self::Opaque(opaque) = self { Some(opaque) } else { None }
    }

    /// Why this is unknown, if it is.
    pub(super) fn doubt(&self) -> Option<&Diagnostic> {
        match self.opaque()? {
            Opaque::Unknown(Unknown { why, .. }) | Opaque::Invalidated(why) => Some(why),
            _ => None,
        }
    }

    pub fn known(self) -> Result<Self> {
        self.doubt().cloned().map_or(Ok(self), Err)
    }

    /// The error for finding this where `wanted` is needed.
    pub(super) fn is_not<T>(&self, wanted: &str) -> Result<T> {
        match (self, self.doubt()) {
            (_, Some(why)) => Err(why.clone()),
            (Self::External(path), _) => Err(external::no_value(path)),
            _ if matches!(self.opaque(), Some(Opaque::Packed(_))) => refuse(super::dtype::PACKED),
            _ => refuse(format!("{wanted} is needed here, but this is {}", self.kind())),
        }
    }

    /// This without its NumPy type, or the number or string that a member of an enum is.
    pub fn plain(&self) -> &Self {
        match self {
            Self::Typed(_, value) => value,
            Self::Member(member) if member.kind.is_mixed_in() => &member.value,
            _ => self,
        }
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.plain(), Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Complex(..))
    }

    pub(super) fn integer(&self) -> Result<i128> {
        match *self.plain() {
            Self::Bool(value) => Ok(value.into()),
            Self::Int(value) => Ok(value),
            _ => self.is_not("an integer"),
        }
    }

    pub(super) fn real(&self) -> Result<f64> {
        match *self.plain() {
            Self::Bool(value) => Ok(value.into()),
            Self::Int(value) => Ok(value as f64),
            Self::Float(value) => Ok(value),
            _ => self.is_not("a real number"),
        }
    }

    pub(super) fn complex(&self) -> Result<(f64, f64)> {
        match *self.plain() {
            Self::Complex(real, imag) => Ok((real, imag)),
            _ => Ok((self.real()?, 0.0)),
        }
    }

    pub(super) fn string(&self) -> Result<&Name> {
        if let Self::Str(text) = self { Ok(text) } else { self.is_not("a string") }
    }

    /// When a mutable object was made, which also tells it from all others.
    pub(super) fn born(&self) -> Option<Time> {
        match self {
            Self::List(list) => Some(list.born),
            Self::Dict(dict) => Some(dict.born),
            Self::Table(table) => Some(table.borrow().born),
            _ => None,
        }
    }

    /// The objects directly inside this one, leaving out numbers and strings.
    pub(super) fn parts(&self) -> Vec<Self> {
        fn keep<'a>(items: impl IntoIterator<Item = &'a Object>) -> Vec<Object> {
            let is_simple = |item: &Object| {
                !matches!(item, Object::Member(_))
                    && (item.is_number() || matches!(item, Object::Str(_)))
            };
            items.into_iter().filter(|item| !is_simple(item)).cloned().collect()
        }
        match self {
            Self::Tuple(items) | Self::NamedTuple(_, items) => keep(&**items),
            Self::List(items) => keep(&*items.borrow()),
            Self::Dict(pairs) => keep(pairs.borrow().iter().flat_map(|(key, value)| [key, value])),
            _ => match self.opaque() {
                Some(Opaque::Unknown(unknown)) => keep(unknown.aliases.objects()),
                Some(Opaque::Lazy(lazy)) => {
                    keep(lazy.sources.iter().chain(&*lazy.results.borrow()))
                }
                Some(Opaque::BoundMethod(function, class)) => {
                    vec![function.clone(), Self::Namespace(class.clone())]
                }
                Some(
                    Opaque::Method(receiver, _)
                    | Opaque::ClassMethod(receiver)
                    | Opaque::Property(receiver)
                    | Opaque::DeviceArray(receiver)
                    | Opaque::Wraps(receiver),
                ) => keep([receiver]),
                Some(Opaque::Records(records, _)) => records.columns.clone(),
                Some(Opaque::Partial(callee, given)) => keep(given.values().chain([callee])),
                _ => Vec::new(),
            },
        }
    }

    /// This and its [`parts`](Self::parts) at any depth, within those that `opens` accepts.
    pub(super) fn reachable(&self, opens: impl Fn(&Self) -> bool) -> Vec<Self> {
        let mut seen = FxHashSet::default();
        let mut found = vec![self.clone()];
        let mut next = 0;
        while let Some(object) = found.get(next) {
            if object.identity().is_some_and(|identity| seen.insert(identity)) && opens(object) {
                found.extend(object.parts());
            }
            next += 1;
        }
        found
    }

    /// Fails if this is unknown or invalidated.
    pub(super) fn check_intact(&self) -> Result<()> {
        match self {
            Self::List(list) => items(list).map(drop),
            Self::Dict(dict) => pairs(dict).map(drop),
            Self::Table(table) => table.borrow().items.check_intact().map(drop),
            _ => self.doubt().cloned().map_or(Ok(()), Err),
        }
    }
}

fn intact(first: Option<&Object>) -> Result<()> {
    match first.and_then(Object::opaque) {
        Some(Opaque::Invalidated(why)) => Err(why.clone()),
        _ => Ok(()),
    }
}

/// The contents of a list, unless it is invalidated.
pub(super) fn items(list: &RefCell<Vec<Object>>) -> Result<Ref<'_, Vec<Object>>> {
    intact(list.borrow().first()).map(|()| list.borrow())
}

/// The contents of a dict, unless it is invalidated.
pub(super) fn pairs(
    dict: &RefCell<Vec<(Object, Object)>>,
) -> Result<Ref<'_, Vec<(Object, Object)>>> {
    intact(dict.borrow().first().map(|(key, _)| key)).map(|()| dict.borrow())
}

/// The arguments of a call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arguments {
    pub positional: Vec<Object>,
    pub keywords: Vec<(Name, Object)>,
}

impl Arguments {
    pub fn of(positional: impl Into<Vec<Object>>) -> Self {
        Self { positional: positional.into(), keywords: Vec::new() }
    }

    pub fn values(&self) -> impl Iterator<Item = &Object> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value))
    }

    pub fn take(&mut self, keyword: &str) -> Option<Object> {
        let at = self.keywords.iter().position(|(name, _)| &**name == keyword)?;
        Some(self.keywords.remove(at).1)
    }

    /// Matches the arguments to a built-in function's parameters. `None` counts as left out.
    pub fn bind<const R: usize, const O: usize>(
        mut self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([Object; R], [Option<Object>; O])> {
        let mut given = std::mem::take(&mut self.positional).into_iter();
        let mut next = |name| given.next().or_else(|| self.take(name));
        let required = required.map(&mut next);
        let optional = optional.map(|name| next(name).filter(|it| !matches!(it, Object::None)));
        if let Some((name, _)) = self.keywords.first() {
            return refuse(format!("the argument `{name}` is not supported at build time"));
        }
        if given.next().is_some() || required.iter().any(Option::is_none) {
            return refuse("this number of arguments is not supported at build time");
        }
        Ok((required.map(|value| value.unwrap_or(Object::None)), optional))
    }

    pub fn exactly<const N: usize>(self) -> Result<[Object; N]> {
        Ok(self.bind([""; N], [])?.0)
    }

    /// Any number of arguments without keywords.
    pub fn all(mut self) -> Result<Vec<Object>> {
        let all = std::mem::take(&mut self.positional);
        self.exactly().map(|[]| all)
    }
}
