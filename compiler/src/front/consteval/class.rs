//! Makes classes. One whose behaviour can't be followed is unknown.

use std::cell::RefCell;

use super::effects::Aliases;
use super::enums::{self, Enumeration};
use super::exec::Flow;
use super::scope::{Binding, Class, Kind, OuterNames};
use super::value::{Arguments, Opaque};
use super::{Evaluator, Object, Result, Scope, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{ClassDef, Expr, ExprKind, Name, Stmt, StmtKind};
use crate::front::syntax::{Node, bound_names, walk_deeply};
use crate::source::Span;

/// The bases and metaclasses that leave a class's attributes as its body made them.
const PLAIN_BASES: [&str; 5] =
    ["builtins.object", "abc.ABC", "abc.ABCMeta", "typing.Generic", "typing.Protocol"];
/// The special attributes that change nothing that a kernel or its constants can do.
pub(super) const COSMETIC: [&str; 6] =
    ["__doc__", "__repr__", "__str__", "__format__", "__slots__", "__annotations__"];

fn is(object: &Object, paths: &[&str]) -> bool {
    matches!(object, Object::External(path) if paths.contains(&&**path))
}

/// Whether code can neither change nor call this.
pub(super) fn is_inert(object: &Object) -> bool {
    object.is_number()
        || object.spelling().is_some()
        || matches!(
            object,
            Object::None | Object::Str(_) | Object::Tuple(_) | Object::Member(_) | Object::Type(_)
        )
}

fn is_compound(stmt: &Stmt) -> bool {
    use StmtKind::{For, If, Try, Unsupported, While};
    matches!(stmt.kind, If { .. } | For { .. } | While { .. } | Try { .. } | Unsupported { .. })
}

/// Whether a method reaches its class through `__class__`.
fn mentions_cell(class: &ClassDef) -> bool {
    let mut found = false;
    walk_deeply(&class.body, &mut |node| {
        found |= matches!(node, Node::Expr(Expr { kind: ExprKind::Name(name), .. }) if &**name == "__class__");
    });
    found
}

impl Evaluator {
    pub(super) fn define_class(&mut self, def: &ClassDef, outer: &Scope, span: Span) -> Object {
        let decorators = self.decorators(&def.decorators, outer);
        let header: Vec<_> =
            def.bases.iter().chain(&def.keywords).map(|it| self.eval(it, outer)).collect();
        let (bases, keywords) = header.split_at(def.bases.len());
        let parents: Vec<_> = bases
            .iter()
            .filter_map(|base| match base {
                Object::Namespace(base) if base.class().is_some() => Some(base.clone()),
                _ => None,
            })
            .collect();
        let ancestors = linearize(&parents);
        let class = Class {
            name: def.name.clone(),
            span,
            is_instance: false,
            generated: RefCell::default(),
            fields: (!def.body.iter().any(is_compound)).then(|| def.fields.clone()),
            bases: ancestors.clone().unwrap_or_else(|_| parents.clone()),
            enumeration: enums::kind(bases).map(Enumeration::new),
            locals: bound_names(&def.body),
            outer_names: OuterNames::of(&def.body),
        };
        let scope = Scope::inside(&outer.enclosing(), Kind::Class(Box::new(class)));
        self.scopes.adopt(&scope);
        if let Flow::Raise(span) = scope.running(|| self.run(&def.body, &scope)) {
            return Object::unknown(Diagnostic::at(span, "this raises an exception"));
        }
        let class = Object::Namespace(scope.clone());
        let finished =
            ancestors.and_then(|_| self.finish_class(def, &scope, bases, keywords, span));
        let value = self.or_give_up(finished, outer, span, |analysis| {
            // What makes the class, such as a metaclass, gets it and its bases.
            let makers = Aliases::of(&header);
            analysis.call(&makers, &[]);
            analysis.escape(&makers.with(&Aliases::of([&class])));
            Aliases::foreign().with(&Aliases::of([&class]))
        });
        decorators.into_iter().fold(value, |class, (decorator, span)| {
            self.caller = Some(outer.clone());
            self.apply(&decorator, Arguments::of([class]), span)
        })
    }

    fn finish_class(
        &mut self,
        def: &ClassDef,
        scope: &Scope,
        bases: &[Object],
        keywords: &[Object],
        span: Span,
    ) -> Result<Object> {
        let class = Object::Namespace(scope.clone());
        let hook = scope.ancestry().skip(1).any(|base| base.get("__init_subclass__").is_some());
        let has_unknown =
            scope.names().iter().any(|it| scope.value(it).is_some_and(|it| it.doubt().is_some()));
        if hook
            || bases.iter().any(Object::is_instance)
            || scope.get("__class_getitem__").is_some()
            || mentions_cell(def)
            || !keywords.iter().all(|it| is(it, &PLAIN_BASES))
            || has_unknown
                && ["__set_name__", "__get__"].iter().any(|it| self.escaped.has_method_named(it))
        {
            return refuse(
                "a class that other code helps to make can't be worked out at build time",
            );
        }
        if let [base] = bases
            && is(base, &["typing.NamedTuple"])
        {
            let class = self.finish_named_tuple(def, scope)?;
            self.expose_methods(scope, span);
            return Ok(class);
        }
        if scope.class().is_some_and(|class| class.enumeration.is_some()) {
            self.finish_enum(&def.body, scope)?;
            self.expose_methods(scope, span);
            return Ok(class);
        }
        let is_known = |base: &&Object| match base {
            Object::Namespace(base) => base.class().is_some() && base.opened().is_none(),
            _ => is(base, &PLAIN_BASES),
        };
        for name in scope.value("__slots__").map_or(Ok(Vec::new()), |it| self.slots(it))? {
            scope.set(&name, Object::unknown(Diagnostic::at(span, "it is a slot")));
        }
        if !bases.iter().all(|base| is_known(&base)) {
            // It may be a class of the project's, with a metaclass.
            bases.iter().try_for_each(|base| base.doubt().cloned().map_or(Ok(()), Err))?;
            // Its metaclass may make something else of any attribute but a function.
            let why = Diagnostic::at(span, "this class has a base that can't be read");
            for name in scope.names() {
                if let Some(value) = scope.value(&name).filter(|it| !it.is_function()) {
                    let mut values = value.reachable(|_| true);
                    values.retain(|it| it.born().is_some());
                    self.let_escape(&values, scope, why.clone());
                    self.invalidate(scope, &name, &Aliases::foreign(), why.clone());
                }
            }
            scope.open(why);
        }
        Ok(class)
    }

    fn slots(&mut self, listed: Object) -> Result<Vec<Name>> {
        let names = if let Object::Str(_) = listed { vec![listed] } else { self.iterate(&listed)? };
        names.iter().map(|name| name.string().cloned()).collect()
    }

    /// The values of a class are tracked, but calls of their methods are not.
    fn expose_methods(&mut self, class: &Scope, span: Span) {
        let is_data = |it: Object| it.reachable(|_| true).iter().all(is_inert);
        if !class
            .ancestry()
            .all(|it| it.names().iter().filter_map(|name| it.value(name)).all(is_data))
        {
            self.give_up(class, Diagnostic::at(span, "its methods may be called"), |analysis| {
                analysis.expose(class);
                Aliases::default()
            });
        }
    }

    /// `owner.name = value`, or without a value `del owner.name`.
    pub(super) fn set_attribute(
        &mut self,
        owner: &Object,
        name: &Name,
        value: Option<Object>,
    ) -> Result<()> {
        let Object::Namespace(scope) = owner else { return owner.is_not("a module or class") };
        let is_special = name.starts_with("__") && !matches!(&**name, "__all__" | "__doc__");
        let is_plain =
            scope.class().is_none_or(|it| it.enumeration.is_none() && scope.opened().is_none());
        let inherited = scope.ancestry().skip(1).find_map(|it| it.value(name));
        let is_property = scope.is_instance()
            && matches!(inherited.as_ref().and_then(Object::opaque), Some(Opaque::Property(_)));
        let may_alter_instances =
            !value.as_ref().is_some_and(is_inert) && !self.instances_of(scope).is_empty();
        if is_special
            || !is_plain
            || is_property
            // It may be frozen.
            || scope.is_instance() && scope.has_generated()
            || may_alter_instances
            || value.is_none() && !matches!(scope.get(name), Some(Binding::Value(_)))
        {
            return refuse(format!("`{}` can't be changed at build time", scope.qualify(name)));
        }
        self.put(scope, name, value.map(Binding::Value));
        Ok(())
    }
}

/// Fails if a class changes how its instances behave as the tuples or numbers that they are.
pub(super) fn check_plain(class: &Scope, allowed: &[&str]) -> Result<()> {
    let is_special = |name: &&Name| {
        let is_marked = name.starts_with('_') && name.ends_with('_');
        let is_method =
            class.value(name).is_some_and(|it| it.is_function() || it.doubt().is_some());
        (is_marked
            || is_method
                && matches!(&***name, "value" | "name" | "index" | "count" | "real" | "imag"))
            && !COSMETIC.contains(&&***name)
            && !allowed.contains(&&***name)
    };
    match class.names().iter().find(is_special) {
        Some(name) => {
            refuse(format!("this class defines `{name}`, which is not supported at build time"))
        }
        None => Ok(()),
    }
}

/// The ancestors of a class with these parents, in the order in which Python searches them.
fn linearize(parents: &[Scope]) -> Result<Vec<Scope>> {
    let mut lists: Vec<Vec<Scope>> =
        parents.iter().map(|it| it.ancestry().cloned().collect()).collect();
    if lists.len() == 1 {
        return Ok(lists.remove(0));
    }
    lists.push(parents.to_vec());
    let mut order = Vec::new();
    loop {
        lists.retain(|list| !list.is_empty());
        let is_ready =
            |head: &&Scope| !lists.iter().any(|list| list[1..].iter().any(|it| it.same(head)));
        match lists.iter().map(|list| &list[0]).find(is_ready).cloned() {
            Some(next) => {
                lists.iter_mut().for_each(|list| list.retain(|it| !it.same(&next)));
                order.push(next);
            }
            None if lists.is_empty() => return Ok(order),
            None => return refuse("the bases of this class have no consistent order"),
        }
    }
}
