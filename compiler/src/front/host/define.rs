//! Makes functions and classes.

use std::cell::OnceCell;
use std::rc::Rc;

use super::scope::{Binding, Class, Kind};
use super::value::{Arguments, Opaque};
use super::{Function, Host, Jit, Object, Result, Scope, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Def, Expr, Name, Stmt};
use crate::front::syntax::bound_names;

impl Host {
    /// The value of a `def` or `lambda`, decorated.
    pub(super) fn define(&mut self, def: &Rc<Def>, scope: &Scope) -> Result<Object> {
        let mut defaults = Vec::new();
        for param in &def.params {
            let default =
                param.default.as_ref().map(|it| self.eval_leniently(it, scope)).transpose()?;
            defaults.push(default.map(Object::known));
        }
        // A method doesn't see the names of its class.
        let outer = scope.chain().find(|scope| scope.class().is_none()).unwrap_or(scope).clone();
        self.scopes.adopt(&outer);
        let mut function =
            Rc::new(Function { def: def.clone(), scope: outer, defaults, jit: Jit::default() });
        self.functions.add(&function);
        for decorator in def.decorators.iter().rev() {
            function = self.decorate(function, decorator, scope)?;
        }
        Ok(Object::Function(function))
    }

    /// A decorator leaves the function as it is, unless it is seen to return another.
    fn decorate(
        &mut self,
        function: Rc<Function>,
        decorator: &Expr,
        scope: &Scope,
    ) -> Result<Rc<Function>> {
        let callee = self.eval_leniently(decorator, scope)?;
        if matches!(&callee, Object::External(path) if &**path == "builtins.classmethod") {
            self.functions.mark_class_method(&function, scope);
        }
        let arguments = Arguments::of([Object::Function(function.clone())]);
        match self.apply(&callee, arguments, decorator.span) {
            Ok(Object::Function(result)) => {
                self.functions.mark_replaced(&function, &result);
                Ok(result)
            }
            Err(why) if self.state.fuel == 0 => Err(why),
            _ => Ok(function),
        }
    }

    pub(super) fn define_class(
        &mut self,
        name: &Name,
        bases: &[Expr],
        body: &[Stmt],
        fields: &[Name],
        scope: &Scope,
    ) -> Result<Object> {
        let (mut ancestors, mut is_enum, mut is_flag) = (Vec::new(), false, false);
        for base in bases {
            match self.eval_leniently(base, scope)? {
                Object::External(path) if &*path == "typing.NamedTuple" => {
                    return Ok(Object::NamedTupleClass(fields.into()));
                }
                Object::External(path) if path.starts_with("enum.") => {
                    (is_enum, is_flag) = (true, path.ends_with("Flag"));
                }
                Object::Namespace(base) => {
                    let Some(class) = base.class() else {
                        return refuse("a module can't be a base class");
                    };
                    is_enum |= class.members.get().is_some();
                    // Python's order: a shared ancestor comes after all that derive from it.
                    for ancestor in std::iter::once(&base).chain(&class.bases) {
                        ancestors.retain(|other| !ancestor.same(other));
                        ancestors.push(ancestor.clone());
                    }
                }
                _ => {}
            }
        }
        let class = Class { name: name.clone(), bases: ancestors, members: OnceCell::new() };
        let scope = Scope::inside(scope, Kind::Class(class));
        self.scopes.adopt(&scope);
        self.run(body, &scope)?;
        if let Some(class) = scope.class().filter(|_| is_enum) {
            class.members.get_or_init(|| number_members(&scope, body, is_flag));
        }
        Ok(Object::Namespace(scope))
    }

    pub(super) fn instantiate(&mut self, class: &Scope, arguments: Arguments) -> Result<Object> {
        let Some(members) = class.class().and_then(|class| class.members.get()) else {
            return refuse("an instance of a class can't be made at build time");
        };
        let [value] = arguments.exactly()?;
        match self.position(members.iter(), &value)? {
            Some(at) => Ok(members[at].clone()),
            None => refuse("the enum has no member with this value"),
        }
    }

    pub(super) fn named_tuple_class(&mut self, mut arguments: Arguments) -> Result<Object> {
        // A call that relies on a default is refused.
        arguments.take("defaults");
        let ([_, fields], []) = arguments.bind(["typename", "field_names"], [])?;
        let name = |field: &Object| match field {
            Object::Tuple(pair) if pair.len() == 2 => pair[0].string().cloned(),
            _ => field.string().cloned(),
        };
        Ok(Object::NamedTupleClass(match &fields {
            Object::Str(text) => {
                text.replace(',', " ").split_whitespace().map(Name::from).collect()
            }
            _ => self.iterate(&fields)?.iter().map(name).collect::<Result<_>>()?,
        }))
    }
}

/// Gives each `auto()` of an enum its number, and returns the distinct members.
fn number_members(scope: &Scope, body: &[Stmt], is_flag: bool) -> Vec<Object> {
    let mut members: Vec<Object> = Vec::new();
    for name in bound_names(body).iter().filter(|name| !name.starts_with('_')) {
        let Some(Binding::Value(mut value)) = scope.get(name) else { continue };
        if let Some(Opaque::Auto) = value.opaque() {
            value = next_member(&members, is_flag).unwrap_or_else(Object::unknown);
            scope.set(name, value.clone());
        }
        if !matches!(value, Object::Function(_)) && !members.iter().any(|it| it.is_same(&value)) {
            members.push(value);
        }
    }
    members
}

fn next_member(members: &[Object], is_flag: bool) -> Result<Object> {
    let values = members.iter().map(Object::integer).collect::<Result<Vec<_>>>()?;
    let next = values.into_iter().max().unwrap_or(0).checked_add(1);
    let next = if is_flag {
        next.and_then(|next| (next as u128).checked_next_power_of_two()?.try_into().ok())
    } else {
        next
    };
    next.map(Object::Int).ok_or_else(|| Diagnostic::in_declaration("this member is too large"))
}
