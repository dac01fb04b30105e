//! The library functions that reach variables, classes and modules by their names.

use super::calls::values;
use super::escape::ANY_NAME;
use super::libraries::{is_overload, method};
use super::objects::classes;
use super::{Aliases, Analysis, Argument, Effect, Timing};
use crate::front::consteval::value::Opaque;
use crate::front::consteval::words::among;
use crate::front::consteval::{Object, external};

/// What runs Python code that can't be read, or reaches objects without a reference to them.
const UNBOUNDED: &str = "builtins.exec builtins.eval runpy imp importlib.reload \
    importlib.machinery importlib.util.spec_from_file_location importlib.util.module_from_spec \
    gc.get_objects gc.get_referrers gc.get_referents pkgutil.resolve_name pydoc.locate enum.global_enum \
    doctest typing.get_type_hints";

impl Analysis<'_> {
    /// `None` if `path` is not one of them.
    pub(super) fn call_reflection(
        &mut self,
        path: &str,
        arguments: &[Argument],
    ) -> Option<Aliases> {
        let scope = self.frame.scope.clone();
        let variables = |scope| Aliases::of([&Opaque::Variables(scope).into()]);
        let is_plain = arguments.iter().all(|it| it.keyword.is_none());
        Some(match (path, arguments) {
            ("builtins.globals", _) => variables(scope.globals().clone()),
            ("builtins.locals" | "builtins.vars", []) if self.frame.functions.is_empty() => {
                variables(scope)
            }
            ("builtins.locals" | "builtins.vars", []) => self.all_locals().contained(),
            ("builtins.vars", _) => self.variables_of(&values(arguments), false),
            ("builtins.getattr", [owner, name, default @ ..]) if is_plain => {
                self.attribute(&owner.value, name.text.as_ref()).with(&values(default))
            }
            ("builtins.setattr" | "builtins.delattr", [owner, name, value @ ..]) if is_plain => {
                self.store_attribute(
                    &owner.value,
                    name.text.as_ref(),
                    &Aliases::foreign().with(&values(value)),
                );
                Aliases::default()
            }
            ("builtins.type", [one]) if is_plain => self.class_of(&one.value),
            ("builtins.super", _) => {
                // The methods of the bases are not tracked from here.
                classes(&self.all_locals().with(&values(arguments)))
                    .iter()
                    .for_each(|class| self.expose(class));
                Aliases::foreign()
            }
            ("importlib.import_module" | "builtins.__import__" | "importlib.__import__", _) => {
                self.may_import = true;
                if self.timing != Timing::Hypothetical {
                    let name = arguments.first().and_then(|it| it.text.as_deref());
                    let is_relative = path == "importlib.import_module" && arguments.len() > 1;
                    let name = name.filter(|_| arguments.len() == 1);
                    for module in
                        self.evaluator.import_unknown(name, is_relative, &scope, self.span)
                    {
                        self.record(Effect::Imported(module));
                    }
                }
                self.any_module()
            }
            ("unittest.mock.patch" | "mock.patch", [target, ..]) => {
                let name =
                    target.text.as_ref().and_then(|it| it.rsplit('.').next()).map(Into::into);
                let library = target
                    .text
                    .as_ref()
                    .and_then(|it| it.rsplit_once('.'))
                    .filter(|(owner, _)| external::is_provided(owner));
                if let Some((owner, _)) = target
                    .text
                    .as_ref()
                    .and_then(|it| it.rsplit_once('.'))
                    .filter(|_| self.timing != Timing::Hypothetical)
                {
                    self.evaluator.import_unknown(Some(owner), false, &scope, self.span);
                }
                let owners = match library {
                    Some((owner, _)) => Aliases::of([&Object::External(owner.into())]),
                    None => self.any_namespace(),
                };
                self.store_attribute(&owners, name.as_ref(), &Aliases::foreign());
                self.call_unknown(arguments)
            }
            ("unittest.mock.patch.object" | "mock.patch.object", [owner, name, rest @ ..])
                if is_plain =>
            {
                self.store_attribute(&owner.value, name.text.as_ref(), &Aliases::foreign());
                self.call_unknown(rest)
            }
            (_, [target, ..]) if path.contains("mock.patch") && target.value.is_scalar() => {
                self.anything()
            }
            (
                "inspect.signature"
                | "inspect.getfullargspec"
                | "inspect.getdoc"
                | "inspect.getsource",
                _,
            ) => {
                for object in &values(arguments).direct {
                    if let Object::Function(function) = object {
                        self.escape_defaults(function);
                    }
                }
                Aliases::foreign()
            }
            ("operator.attrgetter", _) => {
                for name in
                    arguments.iter().filter_map(|it| it.text.as_ref()).flat_map(|it| it.split('.'))
                {
                    if name == "__class__" {
                        self.escape_external("builtins.type");
                    }
                    let reached = self.attribute(&Aliases::foreign(), Some(&name.into()));
                    self.escape(&reached);
                }
                Aliases::foreign()
            }
            ("builtins.slice", _) if !self.is_certain_code() => values(arguments).contained(),
            ("builtins.iter", [_, _]) => self.call_unknown(arguments),
            ("builtins.type", [_, _, _]) => {
                self.add_method(ANY_NAME);
                self.call_unknown(arguments)
            }
            ("os.chdir" | "contextlib.chdir", _) => {
                self.record(Effect::Directory);
                Aliases::foreign()
            }
            ("inspect.getmodule", _) => self.any_module(),
            _ if path.starts_with("sys.modules.") && method(&path[12..]).is_some() => {
                let modules = self.any_module();
                modules.clone().contained().with(&modules)
            }
            (
                "timeit.timeit" | "timeit.repeat" | "timeit.Timer" | "cProfile.run"
                | "cProfile.runctx",
                [code, ..],
            ) if code.value.is_scalar() => self.anything(),
            _ if is_unbounded(path) => {
                self.call_unknown(arguments);
                self.anything()
            }
            _ => return None,
        })
    }

    /// Unknown code gets a part of a library.
    pub(super) fn escape_external(&mut self, path: &str) {
        if is_unbounded(path) || among("builtins.globals builtins.locals builtins.vars", path) {
            self.anything();
        } else if among("sys.modules builtins.__import__ importlib.import_module", path) {
            let reached = self.call_library(path, &[Argument::of(None, &Object::None)]);
            let reached = if path == "sys.modules" { self.any_module() } else { reached };
            self.escape(&reached);
        }
        let means = match path {
            "builtins.type" => Some(&mut self.evaluator.escaped.opens_classes),
            _ => is_overload(path).then_some(&mut self.evaluator.escaped.overloads),
        };
        if self.timing != Timing::Hypothetical
            && means.is_some_and(|it| !std::mem::replace(it, true))
        {
            self.evaluator.watches.changed_set("means");
        }
        if path.starts_with("sys.") {
            self.change(&Aliases::of([&Object::External(path.into())]));
        }
    }
}

fn is_unbounded(path: &str) -> bool {
    let prefixes = path.match_indices('.').map(|(at, _)| &path[..at]);
    prefixes.chain([path]).any(|prefix| among(UNBOUNDED, prefix))
}
