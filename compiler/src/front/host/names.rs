//! Looks names up and binds them.

use super::scope::{Binding, Kind};
use super::{Host, Object, Result, Scope, external, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::Name;
use crate::source::{Origin, Span};

impl Host {
    /// The value of a name in an expression.
    pub(super) fn read(&mut self, scope: &Scope, name: &str, span: Span) -> Result<Object> {
        match self.find(scope, name)? {
            Some((_, value)) => constant(value, name, span),
            None => builtin(scope, name)?.ok_or_else(|| {
                let error = Diagnostic::at(span, format!("`{name}` is not defined"));
                // Host code may use thousands of names that we can't see, and suggestions are slow.
                if self.sources.file(span.file).origin != Origin::Attribute {
                    return error;
                }
                error.suggest(name, self.visible_names(scope).iter().map(|name| &**name))
            }),
        }
    }

    /// The nearest scope that has `name`, and its value there, which may be unknown.
    pub(super) fn find(&mut self, scope: &Scope, name: &str) -> Result<Option<(Scope, Object)>> {
        for scope in scope.chain() {
            if let Some(value) = self.own(scope, name)? {
                return Ok(Some((scope.clone(), value)));
            }
            if scope.declares(name) {
                let why = Diagnostic::in_declaration(format!("`{name}` has not been assigned"));
                return Ok(Some((scope.clone(), Object::unknown(why))));
            }
        }
        Ok(self.const_prefix(scope, name).map(|value| (scope.globals().clone(), value)))
    }

    /// The value of `name` in this very scope, which may be unknown.
    pub(super) fn own(&mut self, scope: &Scope, name: &str) -> Result<Option<Object>> {
        let binding = scope.get(name);
        let is_unknown = matches!(&binding, Some(Binding::Value(value)) if value.doubt().is_some());
        let may_override = match scope.kind() {
            Kind::Module | Kind::Class(_) => true,
            Kind::Entered => binding.is_some(),
            Kind::Frozen => {
                let origin = scope.chain().skip(1).find(|outer| outer.get(name).is_some());
                let is_global = origin
                    .is_none_or(|it| !matches!(it.kind(), Kind::Call(_) | Kind::Comprehension));
                if binding.is_some()
                    && is_global
                    && let Some(value) = self.const_in(scope.globals(), name)?
                {
                    return Ok(Some(value));
                }
                is_unknown
            }
            Kind::Call(_) | Kind::Comprehension => is_unknown,
        };
        if may_override && let Some(value) = self.const_in(scope, name)? {
            return Ok(Some(value));
        }
        let Some(value) = binding.map(|binding| self.bound_value(&binding)).transpose()? else {
            return Ok(None);
        };
        let stand_in = value.doubt().and_then(|_| self.const_prefix(scope, name));
        Ok(stand_in.or(Some(value)))
    }

    pub(super) fn bound_value(&mut self, binding: &Binding) -> Result<Object> {
        match binding {
            Binding::Value(value) => Ok(value.clone()),
            Binding::Import(pending) => self.follow(pending),
        }
    }

    /// Assigns to a variable, or deletes it.
    pub(super) fn bind(
        &mut self,
        scope: &Scope,
        name: &Name,
        binding: Option<Binding>,
    ) -> Result<()> {
        let owner = scope.owner(name);
        if !owner.same(scope) {
            return self.rebind(owner, name, binding);
        }
        scope.put(name, binding);
        Ok(())
    }

    /// Changes a name from outside its scope.
    pub(super) fn rebind(
        &mut self,
        scope: &Scope,
        name: &Name,
        binding: Option<Binding>,
    ) -> Result<()> {
        if self.state.speculating {
            return refuse(format!("`{name}` may or may not be assigned here"));
        }
        self.before_rebinding(scope);
        scope.put(name, binding);
        Ok(())
    }
}

/// Where a module keeps why one of its `*` imports failed.
pub(super) const FAILED_STAR: &str = "_*";

/// The value of a name that no scope has. If there is none, a failed `*` import is to blame.
pub(super) fn builtin(scope: &Scope, name: &str) -> Result<Option<Object>> {
    match (external::builtin(name), scope.globals().get(FAILED_STAR)) {
        (None, Some(Binding::Value(failure))) => failure.known().map(Some),
        (builtin, _) => Ok(builtin),
    }
}

/// `value`, unless it is unknown.
pub(super) fn constant(value: Object, name: &str, span: Span) -> Result<Object> {
    value.known().map_err(|why| not_constant(name, span, &why))
}

/// The error for using `name`, which shows the first cause and the last step from it.
pub(super) fn not_constant(name: &str, span: Span, why: &Diagnostic) -> Diagnostic {
    let mut error = Diagnostic::at(span, format!("`{name}` is not a constant"));
    match why.span {
        Some(place) => error.notes.push((place, why.message.clone())),
        None => error.message += &format!(": {}", why.message),
    }
    error.notes.extend(why.notes.last().cloned());
    error.help(format!("give it a value in the attribute: `consts({name} = ...)`"))
}
