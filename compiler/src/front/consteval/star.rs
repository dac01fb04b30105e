//! `from module import *`

use std::rc::Rc;

use super::effects::Aliases;
use super::scope::Binding;
use super::speculation::merge;
use super::{Evaluator, Object, Result, Scope, dtype, external, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Import, Name};

impl Evaluator {
    pub(super) fn import_all(&mut self, module: Object, import: &Import, scope: &Scope) {
        let names = self.exported_names(&module).unwrap_or_else(|cause| {
            let message = match &module {
                Object::External(path) => {
                    format!("the module `{path}` was not found, and may bring in any name")
                }
                _ => "this may bring in any name".into(),
            };
            let mut why = Diagnostic::at(import.span, message);
            why.notes.extend(cause.span.map(|span| (span, cause.message.clone())));
            why.notes.extend(cause.notes);
            why.help = Some("list the names that it imports".into());
            self.give_up(scope, why.clone(), |analysis| {
                let values = analysis.attribute(&Aliases::of([&module]), None);
                analysis.escape(&values);
                Aliases::default()
            });
            self.invalidate_all(scope, why);
            // Those that `consts` gives for a module that isn't there are known.
            if let Object::External(path) = &module { self.consts_in(path) } else { Vec::new() }
        });
        if let Object::External(path) = &module {
            let why = Diagnostic::at(import.span, "this may replace it");
            for name in scope.names().iter().filter(|name| external::may_export(path, name)) {
                let is_data = |it: &Object| match it {
                    Object::External(path) => path.contains("math."),
                    _ => dtype::element(it).is_none(),
                };
                if scope.value(name).is_some_and(|it| is_data(&it)) {
                    self.invalidate(scope, name, &Aliases::foreign(), why.clone());
                }
            }
        }
        for name in names {
            if let Object::Namespace(of) = &module
                && let Some(value) = of.value(&name).filter(|it| self.deferred.has(it))
            {
                self.put(scope, &name, Some(Binding::Value(value)));
                continue;
            }
            let value = self.import_member(&module, &name, scope, import.span);
            let mut binding = Some(Binding::Value(value.unwrap_or_else(Object::unknown)));
            if let Object::Namespace(of) = &module
                && let Some(Binding::Maybe(_, why)) = of.get(&name)
            {
                binding = merge(binding, scope.get(&name), &why);
            } else if let Some(Binding::Value(Object::Namespace(inner))) = &binding
                && matches!(&module, Object::Namespace(of) if of.module().is_package)
                && inner.is_running()
            {
                // A package gets its submodule as an attribute only when that has finished.
                let why =
                    Diagnostic::at(import.span, "this imports a module that is still running");
                binding = merge(binding, scope.get(&name), &Rc::new(why));
            }
            self.put(scope, &name, binding);
        }
    }

    fn exported_names(&mut self, module: &Object) -> Result<Vec<Name>> {
        let module = match module {
            Object::Namespace(module) => module,
            Object::External(path) if external::is_provided(path) || path.starts_with("cuda") => {
                let names = external::exports(path).into_iter().map(Name::from);
                return Ok(names.chain(self.consts_in(path)).collect());
            }
            Object::External(path) => return refuse(format!("there is no module `{path}`")),
            other => return other.is_not("a module"),
        };
        self.watches.read_all(module);
        let listed = match self.binding(module, "__all__")? {
            Some(Binding::Value(listed)) => listed,
            Some(Binding::Maybe(_, why)) => return Err((*why).clone()),
            _ => {
                return Ok(module
                    .names()
                    .into_iter()
                    .filter(|name| !name.starts_with('_'))
                    .collect());
            }
        };
        let names = self
            .iterate(&listed)?
            .iter()
            .map(|it| it.string().cloned())
            .collect::<Result<Vec<_>>>()?;
        for name in &names {
            self.import_submodule(module, name)?;
        }
        Ok(names)
    }
}
