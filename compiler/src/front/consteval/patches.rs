//! Functions, classes and parts of libraries that code has replaced or changed.

use std::rc::Rc;

use super::effects::Aliases;
use super::value::Opaque;
use super::{Evaluator, Object, Result};
use crate::diagnostic::Diagnostic;

/// What a patch to `object` also affects: all functions of one `def`, or all instances of a class.
fn subject(object: &Object) -> Option<u64> {
    match object {
        Object::Function(function) => Some(Rc::as_ptr(&function.def).addr() as u64 | 1 << 62),
        Object::NamedTuple(fields, _) => Object::NamedTupleClass(fields.clone()).identity(),
        Object::Member(member) => Some(member.class.born()),
        Object::NamedTupleClass(_) | Object::Namespace(_) | Object::External(_) => {
            object.identity()
        }
        Object::Opaque(it) if matches!(**it, Opaque::Partial(..)) => object.identity(),
        _ => None,
    }
}

impl Evaluator {
    pub(super) fn mark_patched(&mut self, object: &Object, why: Diagnostic) {
        if let Some(subject) = subject(object) {
            self.patched.entry(subject).or_insert((object.clone(), why));
        }
    }

    pub(super) fn check_patched(&self, object: &Object) -> Result<()> {
        let why = match object {
            _ if self.patched.is_empty() => None,
            Object::External(path) => self.patch_of(path),
            _ => subject(object).and_then(|it| self.patched.get(&it)).map(|(_, why)| why.clone()),
        };
        why.map_or(Ok(()), Err)
    }

    /// Why the part of a library at `path`, or the module that has it, may not be as it was.
    pub(super) fn patch_of(&self, path: &str) -> Option<Diagnostic> {
        let owner = path.rsplit_once('.').map(|(owner, _)| owner);
        let patch = |path: &str| self.patched.get(&Object::External(path.into()).identity()?);
        patch(path).or_else(|| patch(owner?)).map(|(_, why)| why.clone())
    }

    pub(super) fn unless_patched(&self, value: Object) -> Object {
        match self.check_patched(&value) {
            Ok(()) => value,
            Err(why) => Object::aliasing(why, Aliases::foreign().with(&Aliases::of([&value]))),
        }
    }
}
