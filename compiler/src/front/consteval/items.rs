//! Makes Python objects of what the kernel's Rust module defines.

use std::rc::Rc;

use super::enums::Enumeration;
use super::scope::{Class, Kind};
use super::{Dialect, Entry, EnumKind, Evaluator, Function, Jit, Member, Object, Result, Scope};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::Name;
use crate::items::{Constant, Definition, Helper};
use crate::request::{Body, Dtype, Literal, Promotion};

/// A `#[gpu_fn]`.
#[derive(Debug)]
pub(crate) struct Typed {
    /// What Rust calls it.
    pub name: String,
    pub helper: Helper,
    pub promotion: Promotion,
    /// For each instance, the scope in which its generics have their values.
    pub scopes: Vec<Scope>,
    /// The scope that has the module's other helpers.
    pub items: Scope,
}

impl Evaluator {
    /// Lets an inline body see the module's names. A tile kernel sees no functions.
    pub fn define_items(&mut self, entry: &Entry, is_tiled: bool) -> Result<(), Vec<Diagnostic>> {
        if !matches!(self.request.body, Body::Inline { .. }) {
            return Ok(());
        }
        let (globals, items) = (&entry.function.scope, self.request.options.items.clone());
        // Helpers look here first, where the kernel's generics and `consts` replace nothing.
        let shared = self.fixed_scope(globals);
        let mut errors = Vec::new();
        for (name, definition) in &items {
            if is_tiled && matches!(definition, Definition::Function(_)) {
                continue;
            }
            match self.afresh(|evaluator| evaluator.item_value(name, definition, &shared)) {
                Ok(Some(value)) => {
                    let name = name.as_str().into();
                    // The kernel's own generics come last, and are not for its helpers.
                    if shared.get(&name as &Name).is_none() {
                        shared.set(&name, value.clone());
                    }
                    globals.set(&name, value);
                }
                Ok(None) => {}
                Err(found) => errors.extend(found),
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// A scope whose names are just those that are set in it.
    fn fixed_scope(&mut self, outer: &Scope) -> Scope {
        let scope = Scope::inside(outer, Kind::Comprehension(Vec::new()));
        self.scopes.adopt(&scope);
        scope
    }

    fn item_value(
        &mut self,
        name: &str,
        definition: &Definition,
        scope: &Scope,
    ) -> Result<Option<Object>, Vec<Diagnostic>> {
        Ok(Some(match definition {
            Definition::Constant(constant) => {
                self.constant_value(constant, name).unwrap_or_else(Object::unknown)
            }
            Definition::Type(element) => Object::Type(element.clone()),
            Definition::Enum(variants) => self.int_enum(name, variants, scope),
            Definition::Function(helper) => self.typed_function(name, helper, scope)?,
            Definition::Hidden(_) | Definition::Unused => return Ok(None),
        }))
    }

    fn constant_value(&mut self, constant: &Constant, name: &str) -> Result<Object> {
        let mut each = |items: &mut dyn Iterator<Item = &Constant>| {
            items.map(|item| self.constant_value(item, name)).collect::<Result<Rc<[_]>>>()
        };
        Ok(match constant {
            // As an argument or an element, the same `usize` would be negative.
            Constant::Plain(Literal::Int(value))
                if u64::try_from(*value).is_ok_and(|it| it >= 1 << 63) =>
            {
                let error = Diagnostic::in_declaration(format!(
                    "`{name}` holds {value}, but a kernel's `usize` is an int64"
                ));
                return Err(error.help("make it a `u64`, or use `isize::MAX as usize`"));
            }
            Constant::Plain(literal) => self.literal(literal, name)?,
            Constant::Number(dtype, literal) => {
                Object::Typed(*dtype, Rc::new(self.literal(literal, name)?))
            }
            Constant::Tuple(items) => Object::Tuple(each(&mut items.iter())?),
            Constant::Array(items) => {
                let tuple = Object::Tuple(each(&mut items.iter())?);
                match number_type(constant) {
                    Some(dtype) => self.array(&tuple, Some(dtype))?.into(),
                    None => tuple,
                }
            }
            Constant::Record(fields) => Object::NamedTuple(
                fields.iter().map(|(name, _)| name.as_str().into()).collect(),
                each(&mut fields.iter().map(|(_, value)| value))?,
            ),
        })
    }

    fn int_enum(&mut self, name: &str, variants: &[(String, i128)], outer: &Scope) -> Object {
        let kind = EnumKind::Int;
        let enumeration = Some(Enumeration::new(Ok(kind)));
        let class = Class { name: name.into(), enumeration, ..Class::default() };
        let class = Scope::inside(outer, Kind::Class(Box::new(class)));
        self.scopes.adopt(&class);
        for (variant, value) in variants {
            let is_keyword = matches!(variant.as_str(), "None" | "True" | "False");
            let name = Name::from(format!("{variant}{}", if is_keyword { "_" } else { "" }));
            let (value, class) = (Object::Int(*value), &class);
            let member = Member { class: class.clone(), name: Some(name.clone()), value, kind };
            let member = Object::Member(Rc::new(member));
            class.enumeration().inspect(|it| it.members.borrow_mut().push(member.clone()));
            class.set(&name, member);
        }
        Object::Namespace(class)
    }

    fn typed_function(
        &mut self,
        name: &str,
        helper: &Helper,
        scope: &Scope,
    ) -> Result<Object, Vec<Diagnostic>> {
        let params = helper.instances.iter().take(1).flat_map(|instance| &instance.params);
        let params = Vec::from_iter(params.map(|param| param.name.clone()));
        let (function, dialect) = match &helper.body {
            Body::Inline { text, file, line, .. } => {
                let def = self.inline_def(name, &params, text.clone(), file.clone(), *line)?;
                (Function::new(&def, scope.clone()), Dialect::Inline)
            }
            Body::File { path, name } => {
                let module = self.load(&self.request.root.join(path))?;
                let found = self.named_kernel(&module, path, name).map_err(|error| vec![error])?;
                if found.jit.is_tiled {
                    let message = "a `#[gpu_fn]` can't be a function of Triton's";
                    return Err(vec![Diagnostic::at(found.def.span, message)]);
                }
                (Function::clone(&found), self.dialect(&found, &module))
            }
        };
        let mut scopes = Vec::new();
        for instance in &helper.instances {
            let own = self.fixed_scope(&function.scope);
            for (name, definition) in &instance.generics {
                let value = self.item_value(name, definition, &own)?;
                value.into_iter().for_each(|value| own.set(&name.as_str().into(), value));
            }
            scopes.push(own);
        }
        let usual = if dialect == Dialect::Numba { Promotion::Numba } else { Promotion::Weak };
        let typed = Typed {
            name: name.into(),
            helper: helper.clone(),
            promotion: helper.promotion.unwrap_or(usual),
            scopes,
            items: scope.clone(),
        };
        let jit = Jit { typed: Some(Rc::new(typed)), decorated: true, ..function.jit.clone() };
        Ok(Object::Function(Rc::new(Function { jit, ..function })))
    }
}

/// The type of the numbers that an array holds at any depth, if it holds numbers.
fn number_type(constant: &Constant) -> Option<Dtype> {
    match constant {
        Constant::Number(dtype, _) => Some(*dtype),
        Constant::Array(items) => number_type(items.first()?),
        Constant::Plain(_) | Constant::Tuple(_) | Constant::Record(_) => None,
    }
}
