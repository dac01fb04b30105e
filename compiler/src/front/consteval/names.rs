//! Looks names up and binds them.

use std::rc::Rc;

use super::entry::MODULES;
use super::scope::{Binding, Kind};
use super::speculation::either;
use super::value::{Opaque, Unknown};
use super::{Evaluator, Object, Result, Scope, external};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, Stmt, StmtKind};
use crate::front::syntax::{Node, local_names, walk};
use crate::source::{Origin, Span};

/// The built-in names that no `import *` or `globals()` is taken to replace.
const FIXED_BUILTINS: [&str; 5] = ["range", "len", "enumerate", "zip", "print"];

impl Evaluator {
    /// The value of a name in an expression, which may be unknown.
    pub(super) fn read(&mut self, scope: &Scope, name: &str, span: Span) -> Object {
        let why = match self.find(scope, name) {
            Ok(Some((_, value))) => return named(self.unless_patched(value), name, span),
            Ok(None)
                if self.sources.file(span.file).origin == Origin::Attribute
                    && let Some(&(_, path)) = MODULES.iter().find(|(alias, _)| *alias == name) =>
            {
                return Object::External(path.into());
            }
            Ok(None) => {
                let error = Diagnostic::at(span, format!("`{name}` is not defined"))
                    .because(Category::Undefined);
                // Host code may use thousands of names that we can't see, and suggestions are slow.
                if self.sources.file(span.file).origin == Origin::Attribute {
                    error.suggest(name, self.visible_names(scope).iter().map(|name| &**name))
                } else {
                    error
                }
            }
            Err(why) => why.or_at(span),
        };
        self.may_raise(false);
        Object::unknown(why)
    }

    /// The error for a global that only a function which the import doesn't call may define.
    pub(super) fn defined_later(
        &self,
        scope: &Scope,
        name: &str,
        span: Span,
    ) -> Option<Diagnostic> {
        let defines = |def: &&Rc<Def>| {
            let mut place = None;
            walk(&def.body, &mut |node| match node {
                Node::Stmt(Stmt { kind: StmtKind::Global(names), span })
                    if names.iter().any(|it| &**it == name) =>
                {
                    place = Some(*span)
                }
                Node::Expr(Expr { kind: ExprKind::Name(callee), span })
                    if &**callee == "globals" && local_names(def).contains(name) =>
                {
                    place = Some(*span)
                }
                _ => {}
            });
            Some((def.name.clone(), place?))
        };
        let mut defs = Vec::new();
        walk(&scope.module().body, &mut |node| defs.extend(node.def()));
        let (function, place) = defs.iter().find_map(defines).filter(|_| !scope.is_library())?;
        let error =
            Diagnostic::at(span, format!("`{name}` is not defined by importing its module"))
                .note(place, format!("`{function}` may define it here"));
        Some(error.because(Category::Unknown).help(format!(
            "call `{function}` at the module's end, or give it a value in the attribute: `consts({name} = ...)`"
        )))
    }

    /// The nearest scope that has `name`, and its value there, which may be unknown.
    pub(super) fn find(&mut self, scope: &Scope, name: &str) -> Result<Option<(Scope, Object)>> {
        let found = self.first(scope.visible(name), name)?;
        if let Some((owner, Binding::Value(value))) = found {
            return Ok(Some((owner, value)));
        }
        let builtin = match external::builtin(name) {
            _ if self.patched.is_empty() => external::builtin(name),
            builtin => self.patch_of(&format!("builtins.{name}")).map(Object::unknown).or(builtin),
        };
        Ok(match (found, builtin) {
            (Some((owner, Binding::Maybe(value, why))), Some(builtin)) => {
                Some((owner, either(&value, &builtin, &why)))
            }
            // Where it is not bound, Python raises an exception.
            (Some((owner, Binding::Maybe(value, _))), None) => {
                self.may_raise(false);
                Some((owner, value))
            }
            (_, builtin) => {
                self.const_prefix(scope, name).or(builtin).map(|it| (scope.globals().clone(), it))
            }
        })
    }

    /// The binding of `name` in the first of `scopes` that has it. Where one only may have it, the
    /// value is merged with those of the later ones.
    pub(super) fn first<'a>(
        &mut self,
        scopes: impl Iterator<Item = &'a Scope>,
        name: &str,
    ) -> Result<Option<(Scope, Binding)>> {
        let mut found: Option<(Scope, Binding)> = None;
        for scope in scopes {
            let mut binding = self.binding(scope, name)?;
            if scope.declares(name) && !matches!(binding, Some(Binding::Value(_))) {
                self.may_raise(false);
                let why = || Diagnostic::in_declaration(format!("`{name}` has not been assigned"));
                let value = binding.as_ref().and_then(Binding::value).cloned();
                binding = Some(Binding::Value(value.unwrap_or_else(|| Object::unknown(why()))));
            }
            let Some(mut binding) = binding else { continue };
            if let Some((_, Binding::Maybe(nearer, why))) = &found
                && let Binding::Value(value) | Binding::Maybe(value, _) = &mut binding
            {
                *value = either(nearer, value, why);
            }
            let is_certain = matches!(binding, Binding::Value(_));
            found = Some((scope.clone(), binding));
            if is_certain {
                break;
            }
        }
        Ok(found)
    }

    /// The binding of `name` in this very scope, with `consts` applied.
    pub(super) fn binding(&mut self, scope: &Scope, name: &str) -> Result<Option<Binding>> {
        let mut binding = scope.get(name);
        if let Some(Binding::Import(import)) = &binding {
            return Ok(Some(Binding::Value(self.follow_library_import(import, scope)?)));
        }
        if let Some(Binding::Value(value) | Binding::Maybe(value, _)) = &mut binding
            && let Some(imported) = self.follow(value)
        {
            *value = imported;
        }
        if self.watches.read(scope, name)
            && let Some(value) = binding.as_ref().and_then(Binding::value)
        {
            self.watch_contents(value);
        }
        if let Some(value) = self.overriding_const(scope, name, binding.as_ref())? {
            return Ok(Some(Binding::Value(value)));
        }
        if let Some(why) = self.lost.as_ref().filter(|_| !scope.is_library()) {
            return Ok(Some(Binding::Value(Object::unknown(why.clone()))));
        }
        if let Some(why) = scope.opened().filter(|_| !FIXED_BUILTINS.contains(&name)) {
            let unknown = Object::unknown((*why).clone());
            binding = Some(match binding {
                Some(Binding::Maybe(value, _)) => {
                    Binding::Maybe(either(&value, &unknown, &why), why)
                }
                other => other.unwrap_or(Binding::Maybe(unknown, why)),
            });
        }
        let value = binding.as_ref().and_then(Binding::value);
        let is_unknown = value.is_some_and(|it| it.doubt().is_some() || it.is_instance());
        let stand_in = is_unknown.then(|| self.const_prefix(scope, name)).flatten();
        Ok(stand_in.map(Binding::Value).or(binding))
    }

    fn overriding_const(
        &mut self,
        scope: &Scope,
        name: &str,
        binding: Option<&Binding>,
    ) -> Result<Option<Object>> {
        let is_unknown = binding.and_then(Binding::value).is_some_and(|it| it.doubt().is_some());
        let may_override = match scope.kind() {
            Kind::Module | Kind::Class(_) => true,
            Kind::Entered => binding.is_some(),
            Kind::Frozen => {
                let origin = scope.chain().skip(1).find(|outer| outer.get(name).is_some());
                if binding.is_some()
                    && origin.is_none_or(|it| !it.is_call())
                    && let Some(value) = self.const_in(scope.globals(), name)?
                {
                    return Ok(Some(value));
                }
                is_unknown
            }
            Kind::Call(_) | Kind::Comprehension(_) => is_unknown,
        };
        if may_override { self.const_in(scope, name) } else { Ok(None) }
    }

    /// An attribute of a module or class, which may be unknown.
    pub(super) fn member(&mut self, scope: &Scope, name: &str) -> Result<Object> {
        match self.first(scope.ancestry(), name)?.map(|(_, binding)| binding) {
            Some(Binding::Maybe(value, why))
                if scope.opened().is_some() && scope.class().is_some() =>
            {
                // An unknown base may have it, and call the class's methods.
                Err(value.doubt().unwrap_or(&why).clone())
            }
            Some(Binding::Maybe(value, _)) => {
                self.may_raise(true);
                Ok(self.bound(scope, self.unless_patched(value)))
            }
            Some(Binding::Value(value)) => Ok(self.bound(scope, self.unless_patched(value))),
            Some(Binding::Import(_)) | None => {
                if scope.is_library()
                    && let Some(inner) =
                        self.library_module(&format!("{}.{name}", scope.module().path))?
                {
                    return Ok(Object::Namespace(inner));
                }
                let error =
                    Diagnostic::in_declaration(format!("`{}` is not defined", scope.qualify(name)))
                        .because(Category::Undefined);
                Err(error.suggest(name, scope.names().iter().map(|name| &**name)))
            }
        }
    }

    /// An attribute of `class` as it is seen from outside.
    pub(super) fn bound(&self, class: &Scope, member: Object) -> Object {
        match member.opaque() {
            Some(Opaque::ClassMethod(function)) if class.class().is_some() => {
                Opaque::BoundMethod(function.clone(), class.own_class().clone()).into()
            }
            _ => member,
        }
    }

    /// Assigns to a variable of the code that runs in `scope`, or deletes it.
    pub(super) fn bind(&mut self, scope: &Scope, name: &Name, value: Option<Object>) {
        let owner = scope.owner(name);
        let value = value.map(|value| self.enum_value(owner, name, value));
        if &**name == "__getattr__" && owner.is_module() {
            let why = Diagnostic::in_declaration("any use of its module may call `__getattr__`");
            self.let_escape(value.as_slice(), owner, why);
        }
        let was_unknown = owner.value(name).is_some_and(|old| old.doubt().is_some());
        self.put(owner, name, value.map(Binding::Value));
        if was_unknown {
            // It may have had a finaliser.
            self.propagate_escapes();
        }
    }
}

/// The value of `name`. If it is unknown, its error leads through this use.
pub(super) fn named(value: Object, name: &str, span: Span) -> Object {
    match value.opaque() {
        Some(Opaque::Unknown(Unknown { why, aliases, kernel })) => {
            let (aliases, kernel) = (aliases.clone(), kernel.clone());
            Opaque::Unknown(Unknown { why: not_constant(name, span, why), aliases, kernel }).into()
        }
        _ => value,
    }
}

/// The error for using `name`, which shows the first cause and the last step from it.
pub(super) fn not_constant(name: &str, span: Span, why: &Diagnostic) -> Diagnostic {
    let mut error = Diagnostic::at(span, format!("`{name}` is not a constant"));
    match why.span {
        Some(place) => error.notes.push((place, why.message.clone())),
        None => error.message += &format!(": {}", why.message),
    }
    error.notes.extend(why.notes.last().cloned());
    let remedy = format!("give it a value in the attribute: `consts({name} = ...)`");
    match why.category {
        Category::Unsupported => error.because(Category::Unsupported),
        Category::Parameter => Diagnostic { help: why.help.clone(), ..error.because(why.category) },
        _ => error.because(Category::Unknown).help(remedy),
    }
}
