//! The sets of existing objects that an expression may be, or be a view of.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::front::host::Object;
use crate::front::host::value::Opaque;

pub(super) type Objects = Vec<Object>;

/// The objects within these that code can change or call, by address.
pub(super) fn identities(objects: &[Object]) -> Vec<usize> {
    let all = objects.iter().flat_map(|object| object.reachable(|_| true));
    let mut found: Vec<_> = all.filter_map(|object| identity(&object)).collect();
    found.sort_unstable();
    found.dedup();
    found
}

fn identity(object: &Object) -> Option<usize> {
    match object {
        Object::Function(function) => Some(Rc::as_ptr(function).addr()),
        Object::Namespace(scope) => Some(std::ptr::from_ref(scope.kind()).addr()),
        _ => object.address(),
    }
}

/// What indexing these objects on `axes` axes may give. A kernel stays itself when configured.
pub(super) fn inside(objects: &[Object], axes: usize) -> Objects {
    let items = objects.iter().flat_map(|object| match object {
        Object::Table(table) if table.borrow().shape.len() <= axes => Vec::new(),
        Object::Table(_) | Object::Function(_) => vec![object.clone()],
        _ => object.parts(),
    });
    possibilities(items.collect())
}

/// The distinct objects that matter among these, with each unknown one replaced by its aliases.
pub(super) fn possibilities(objects: Objects) -> Objects {
    let is_unknown = |object: &Object| matches!(object.opaque(), Some(Opaque::Unknown { .. }));
    let expand = |it: Object| if is_unknown(&it) { it.reachable(is_unknown) } else { vec![it] };
    let mut seen = FxHashSet::default();
    let is_new = |object: &Object| match object {
        Object::Tuple(items) | Object::NamedTuple(_, items) => seen.insert(items.as_ptr().addr()),
        Object::External(path) => seen.insert(path.as_ptr().addr()),
        // All constructors have the same effect.
        Object::Type(_) | Object::NamedTupleClass(_) => seen.insert(0),
        Object::Opaque(opaque) => !is_unknown(object) && seen.insert(Rc::as_ptr(opaque).addr()),
        _ => identity(object).is_some_and(|identity| seen.insert(identity)),
    };
    objects.into_iter().flat_map(expand).filter(is_new).collect()
}
