//! `@dataclass`, and the other decorators that only add methods to a class.

use super::call::cannot_call;
use super::named_tuples::is_data;
use super::value::Arguments;
use super::words::among;
use super::{Evaluator, Object, Result, Scope, refuse};
use crate::front::syntax::ast::Name;

/// The parameters of a generated `__init__`, each with its default.
type Fields = Vec<(Name, Option<Object>)>;

/// The special methods that a decorator has added, which the class's scope lacks.
#[derive(Clone, Default)]
pub(super) enum Generated {
    #[default]
    Nothing,
    Dataclass(Fields),
    Unknown,
}

impl Scope {
    pub(super) fn generated(&self) -> Generated {
        self.class().map(|class| class.generated.borrow().clone()).unwrap_or_default()
    }

    /// Whether this instance or class has methods that a decorator made, such as `__eq__`.
    pub(super) fn has_generated(&self) -> bool {
        self.ancestry().any(|class| !matches!(class.generated(), Generated::Nothing))
    }

    /// The parameters of the class's `__init__`, if `@dataclass` made it.
    pub(super) fn generated_parameters(&self) -> Option<Fields> {
        let has_init = |it: &&Self| {
            it.get("__init__").is_some() || !matches!(it.generated(), Generated::Nothing)
        };
        let owner = self.ancestry().find(has_init).filter(|it| it.get("__init__").is_none())?;
        if let Generated::Dataclass(fields) = owner.generated() { Some(fields) } else { None }
    }
}

impl Evaluator {
    /// The fields that a dataclass's `__init__` takes. Their defaults are the class's attributes.
    pub fn dataclass_fields(&self, class: &Scope) -> Option<Vec<Name>> {
        let unchanged = |(name, default): (Name, Option<Object>)| {
            let now = class.ancestry().find_map(|it| it.value(&name));
            let is_same = now
                .as_ref()
                .zip(default.as_ref())
                .map_or(now.is_none() == default.is_none(), |(a, b)| a.is_same(b));
            is_same.then_some(name)
        };
        class.generated_parameters()?.into_iter().map(unchanged).collect()
    }

    /// A call of the decorator at `path`.
    pub(super) fn add_methods(&mut self, path: &str, arguments: Arguments) -> Result<Object> {
        let options = || arguments.keywords.iter().map(|(name, _)| &**name);
        if options().any(|name| name == "slots") {
            return Err(cannot_call(path));
        }
        let is_plain = path == "dataclasses.dataclass"
            && options().all(|it| among("frozen eq order repr", it));
        let class = match &arguments.positional[..] {
            // Any of the others stands for one whose methods are not known.
            [] => return Ok(Object::External(if is_plain { path } else { "typing.final" }.into())),
            [class] => class.clone(),
            _ => return Err(cannot_call(path)),
        };
        self.may_raise(false);
        if let Object::Namespace(scope) = &class
            && let Some(own) = scope.class()
        {
            let fields = is_plain.then(|| self.fields_of(scope)).flatten();
            own.generated.replace(fields.map_or(Generated::Unknown, Generated::Dataclass));
        }
        Ok(class)
    }

    fn fields_of(&self, scope: &Scope) -> Option<Fields> {
        let class = scope.class()?;
        // Annotations are not kept, and any of them may be an alias of one of these.
        let text = &self.sources.file(class.span.file).text;
        if ["ClassVar", "InitVar", "KW_ONLY"].iter().any(|it| text.contains(it))
            || scope.get("__init__").is_some()
            || !matches!(scope.generated(), Generated::Nothing)
            || self.speculation.check_certain(scope.born()).is_err()
        {
            return None;
        }
        let mut all = Vec::new();
        for base in class.bases.iter().rev() {
            match base.generated() {
                Generated::Nothing if base.has_generated() => return None,
                Generated::Nothing => {}
                Generated::Dataclass(fields) => all.extend(fields),
                Generated::Unknown => return None,
            }
        }
        let default = |name: &Name| scope.ancestry().find_map(|it| it.value(name));
        all.extend(class.fields.as_ref()?.iter().map(|name| (name.clone(), default(name))));
        let mut fields = Fields::new();
        for (name, default) in all {
            match fields.iter_mut().find(|(own, _)| *own == name) {
                Some(field) => field.1 = default,
                None => fields.push((name, default)),
            }
        }
        fields.iter().flat_map(|(_, default)| default).all(is_data).then_some(fields)
    }

    /// What a dataclass's `__init__` does.
    pub(super) fn set_fields(
        &mut self,
        instance: &Scope,
        fields: Fields,
        mut arguments: Arguments,
    ) -> Result<()> {
        let mut positional = std::mem::take(&mut arguments.positional).into_iter();
        for (name, default) in fields {
            match positional.next().or_else(|| arguments.take(&name)).or(default) {
                Some(value) => instance.set(&name, value),
                None => return refuse(format!("the field `{name}` needs a value")),
            }
        }
        arguments.positional.extend(positional);
        arguments.exactly().map(|[]| ())
    }
}
