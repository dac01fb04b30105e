//! The instances of plain classes, and the binding of methods.
//!
//! An instance is a scope like that of a subclass. It is followed only while code runs: one that the
//! effect analysis meets escapes, and so do all those of a class that changes. Kernels never see one.

use std::rc::Rc;

use super::class::is_inert;
use super::dataclasses::Generated;
use super::scope::{Class, Kind};
use super::value::{Arguments, Opaque};
use super::words::among;
use super::{Evaluator, Function, Object, Result, Scope, refuse};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// An attribute of a class, as its instances see it.
pub(crate) enum ClassMember {
    Method(Rc<Function>),
    /// Its getter.
    Property(Rc<Function>),
    /// A constant or a static method.
    Value(Object),
}

impl Scope {
    pub(super) fn is_instance(&self) -> bool {
        self.class().is_some_and(|class| class.is_instance)
    }

    /// The class of an instance, or else this.
    pub(super) fn own_class(&self) -> &Self {
        self.ancestry().find(|it| !it.is_instance()).unwrap_or(self)
    }
}

impl Object {
    pub(super) fn is_instance(&self) -> bool {
        matches!(self, Self::Namespace(scope) if scope.is_instance())
    }
}

/// Whether a class leaves attributes, operators and built-in functions as `object` has them.
fn is_plain(class: &Scope) -> bool {
    let is_ordinary = |name: &str| match class.value(name) {
        _ if name.starts_with("__") && !matches!(name, "__init__" | "__doc__") => false,
        // Anything else may be a descriptor.
        Some(value) => {
            is_inert(&value)
                || value.is_function()
                || value.born().is_some()
                || matches!(value, Object::NamedTuple(..))
        }
        None => false,
    };
    class.opened().is_none()
        && !matches!(class.generated(), Generated::Unknown)
        && class.names().iter().all(|name| is_ordinary(name))
}

impl Evaluator {
    /// What an instance of a class or of a named tuple's class gets from it by this name.
    pub fn class_member(
        &mut self,
        class: &Object,
        name: &str,
        span: Span,
    ) -> Result<Option<ClassMember>> {
        self.afresh(|evaluator| {
            evaluator.check_patched(class)?;
            let scope = match class {
                Object::NamedTupleClass(fields) => evaluator.tuple_classes.body(fields).cloned(),
                Object::Namespace(scope) if scope.class().is_some() => Some(scope.clone()),
                _ => None,
            };
            let has = |it: &Scope| it.get(name).is_some() || it.opened().is_some();
            let Some(scope) = scope.filter(|it| it.ancestry().any(has)) else { return Ok(None) };
            let mut nearer = scope.ancestry().take_while(|it| !has(it));
            if among("__init__ __eq__ __ne__ __lt__ __le__ __gt__ __ge__", name)
                && nearer.any(|it| !matches!(it.generated(), Generated::Nothing))
            {
                return Err(Diagnostic::at(
                    span,
                    format!("a decorator may have replaced this class's `{name}`"),
                ));
            }
            let value = evaluator.attribute(&Object::Namespace(scope.clone()), name, span)?;
            evaluator.classify(&scope, name, value).map(Some).map_err(|why| why.or_at(span))
        })
    }

    /// `value` is the attribute `name` of `class`.
    fn classify(&self, class: &Scope, name: &str, value: Object) -> Result<ClassMember> {
        match (&value, value.opaque()) {
            (Object::Function(function), _) if self.functions.is_static(function) => {
                // A static method is the function itself here, and another class may bind that.
                let owner = class.ancestry().find(|it| it.get(name).is_some());
                let (whole, own) =
                    (owner.and_then(Scope::class).map(|it| it.span), function.def.span);
                let is_inside = whole.is_some_and(|it| {
                    it.file == own.file && (it.start..it.end).contains(&own.start)
                });
                if !is_inside || *function.def.name != *name {
                    return refuse(format!("whether `{name}` is a static method can't be told"));
                }
                Ok(ClassMember::Value(value))
            }
            (Object::Function(function), _) => Ok(ClassMember::Method(function.clone())),
            (_, Some(Opaque::Property(Object::Function(getter)))) => {
                self.check_patched(&Object::Function(getter.clone()))?;
                Ok(ClassMember::Property(getter.clone()))
            }
            _ => value.known().map(ClassMember::Value),
        }
    }

    pub fn is_subclass(&self, class: &Scope, base: &Scope) -> bool {
        class.ancestry().any(|it| it.same(base))
    }

    /// `class(..)`
    pub(super) fn instantiate(&mut self, class: &Scope, arguments: Arguments) -> Result<Object> {
        let Some(model) = class.class().filter(|it| !it.is_instance) else {
            return Object::Namespace(class.clone()).is_not("a function");
        };
        if !class.ancestry().all(is_plain) {
            return refuse("an instance of a class like this can't be made at build time");
        }
        self.note_running(class);
        // It may be abstract.
        self.may_raise(false);
        let kind = Kind::Class(Box::new(Class {
            name: model.name.clone(),
            span: model.span,
            bases: class.ancestry().cloned().collect(),
            is_instance: true,
            ..Class::default()
        }));
        let scope = Scope::inside(&class.enclosing(), kind);
        self.scopes.adopt(&scope);
        self.instances.push(scope.clone());
        let instance = Object::Namespace(scope.clone());
        if let Some(fields) = class.generated_parameters() {
            if fields.iter().any(|(name, _)| {
                class.ancestry().any(|it| it.value(name).is_some_and(|it| it.is_function()))
            }) {
                return refuse("a field of this class is also a method or a property");
            }
            return self.set_fields(&scope, fields, arguments).map(|()| instance);
        }
        if class.ancestry().all(|it| it.get("__init__").is_none()) {
            return arguments.exactly().map(|[]| instance);
        }
        let initialiser = self.get_attribute(&instance, "__init__")?;
        Ok(match self.apply(&initialiser, arguments, self.state.call) {
            Object::None => instance,
            other => {
                let why = other.is_not::<()>("`None`").expect_err("it is an error");
                super::speculation::either(&instance, &other, &why.or_at(self.state.call))
            }
        })
    }

    /// The instances that a change to `class` bears on.
    pub(super) fn instances_of(&self, class: &Scope) -> Vec<Object> {
        if class.class().is_none_or(|it| it.is_instance) {
            return Vec::new();
        }
        let derived = self.instances.iter().filter(|it| it.ancestry().any(|it| it.same(class)));
        derived.cloned().map(Object::Namespace).collect()
    }

    /// The attribute `name` of `owner`, which it gets from `class`.
    pub(super) fn inherited(
        &mut self,
        owner: &Object,
        class: &Scope,
        name: &str,
    ) -> Result<Object> {
        self.check_patched(owner)?;
        let value = self.member(class, name)?;
        Ok(match (self.classify(class, name, value)?, owner) {
            (ClassMember::Value(value), _) => value,
            (ClassMember::Method(function), _) if function.jit.decorated => {
                return refuse("a compiled method can't be bound at build time");
            }
            (ClassMember::Method(function), Object::Namespace(instance)) => {
                Opaque::BoundMethod(Object::Function(function), instance.clone()).into()
            }
            (ClassMember::Method(function), _) => {
                Opaque::Partial(Object::Function(function), Arguments::of([owner.clone()])).into()
            }
            (ClassMember::Property(getter), _) => {
                let span = getter.def.span;
                self.apply(&Object::Function(getter), Arguments::of([owner.clone()]), span)
            }
        })
    }
}
