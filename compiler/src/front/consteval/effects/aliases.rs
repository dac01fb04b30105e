//! The existing objects that a value may be or contain, when the value itself is unknown.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::front::consteval::Object;
use crate::front::consteval::value::Opaque;

/// With nothing in it, this is a number or a string.
#[derive(Clone, Debug, Default)]
pub(crate) struct Aliases {
    /// What the value may be, or be a view or a method of.
    pub direct: Vec<Object>,
    /// What it may contain at any depth, if it is a container that is not tracked.
    pub held: Vec<Object>,
    /// Whether it may be an object that is not tracked, or one that has escaped.
    pub foreign: bool,
}

impl Aliases {
    pub fn foreign() -> Self {
        Self { foreign: true, ..Self::default() }
    }

    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let (mut all, mut direct) = (Self::default(), Vec::new());
        for object in objects {
            match (object, object.opaque()) {
                (_, Some(Opaque::Unknown(unknown))) => _ = all.add(&unknown.aliases),
                (_, Some(Opaque::DeviceArray(table))) => direct.push(table.clone()),
                (Object::Str(_), _) | (_, Some(Opaque::Range { .. })) => {}
                _ if object.is_number() && !matches!(object, Object::Member(_)) => {}
                _ if object.identity().is_some() => direct.push(object.clone()),
                _ => all.foreign = true,
            }
        }
        extend(&mut all.direct, &direct);
        all
    }

    pub fn is_scalar(&self) -> bool {
        !self.foreign && self.direct.is_empty() && self.held.is_empty()
    }

    /// Tells whether this has grown.
    pub fn add(&mut self, other: &Self) -> bool {
        let was_foreign = self.foreign;
        self.foreign |= other.foreign;
        extend(&mut self.direct, &other.direct)
            | extend(&mut self.held, &other.held)
            | (self.foreign != was_foreign)
    }

    pub fn with(mut self, other: &Self) -> Self {
        self.add(other);
        self
    }

    /// A new container with this in it.
    pub fn contained(mut self) -> Self {
        extend(&mut self.held, &self.direct);
        Self { direct: Vec::new(), held: self.held, foreign: true }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.direct.iter().chain(&self.held)
    }

    /// Equal for aliases that have the same objects.
    pub fn key(&self) -> (Vec<u64>, Vec<u64>, bool) {
        let sorted = |objects: &[Object]| {
            let mut found: Vec<_> = objects.iter().filter_map(Object::identity).collect();
            found.sort_unstable();
            found
        };
        (sorted(&self.direct), sorted(&self.held), self.foreign)
    }
}

/// Adds the objects that are new, in order, so that messages don't depend on addresses.
fn extend(objects: &mut Vec<Object>, more: &[Object]) -> bool {
    let before = objects.len();
    match more {
        [] => {}
        [one] if objects.iter().any(|it| it.identity() == one.identity()) => {}
        [one] => objects.push(one.clone()),
        _ => {
            let mut seen: FxHashSet<_> = objects.iter().map(Object::identity).collect();
            objects.extend(more.iter().filter(|it| seen.insert(it.identity())).cloned());
        }
    }
    objects.len() > before
}

impl Object {
    /// What tells an object from the others that are alive, if code can change, call or open it.
    pub(in crate::front::consteval) fn identity(&self) -> Option<u64> {
        let address = |pointer: *const ()| pointer.addr() as u64 | 1 << 62;
        Some(match self {
            Self::Namespace(scope) => scope.born(),
            Self::Function(function) => address(Rc::as_ptr(function).cast()),
            Self::Member(member) => address(Rc::as_ptr(member).cast()),
            Self::Tuple(items) | Self::NamedTuple(_, items) => address(items.as_ptr().cast()),
            Self::NamedTupleClass(fields) => address(fields.as_ptr().cast()),
            Self::External(path) => FxBuildHasher.hash_one(path) | 1 << 63,
            // All number types have the same effects.
            Self::Type(_) => 0,
            Self::Opaque(opaque) => match &**opaque {
                Opaque::Variables(scope) => scope.born() | 1 << 61,
                Opaque::Spelled(..) => 0,
                Opaque::Records(all, row) => {
                    address(Rc::as_ptr(all).cast()) + u64::from(row.is_some())
                }
                // A method is bound anew whenever it is looked up.
                Opaque::BoundMethod(function, owner) => {
                    FxBuildHasher.hash_one((function.identity(), owner.born())) | 1 << 63
                }
                Opaque::Invalidated(_) | Opaque::Slice(_) | Opaque::Path(_) => return None,
                _ => address(Rc::as_ptr(opaque).cast()),
            },
            _ => return self.born(),
        })
    }
}
