//! Named tuples and instances of simple classes: their making, their methods and their operators.
//!
//! An instance can't change once `__init__` has returned, so no program can tell that it is a value.

use std::rc::Rc;

use super::arguments::Args;
use super::value::{Aggregate, Static, Val};
use super::{Lowerer, Result};
use crate::front::consteval::{ClassMember, Object};
use crate::front::syntax::ast::{BinOp, CmpOp, Name, UnaryOp};
use crate::front::syntax::bound_names;
use crate::ir::Value;

/// The special methods that would change what making an instance, or using a field, means.
const HOOKS: [&str; 5] = ["__new__", "__del__", "__getattr__", "__getattribute__", "__setattr__"];

/// The class of a named tuple or of an instance, and the fields that this one has.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Class {
    /// `None` where named tuples of different classes have met.
    pub object: Option<Static>,
    pub fields: Rc<[Name]>,
    /// Whether it has more than fields.
    has_members: bool,
    /// While its `__init__` runs, how many others are open around that. This tells it from any other.
    unfinished: Option<usize>,
}

impl Class {
    /// What named tuples of the two classes have in common, if that is all that they have.
    pub fn unified(&self, other: &Self) -> Option<Self> {
        let are_alike = self.fields == other.fields && !self.has_members && !other.has_members;
        are_alike.then(|| Self { object: None, ..self.clone() })
    }
}

impl Val {
    pub(super) fn class(&self) -> Option<&Object> {
        match self {
            Self::Compound(Aggregate::Named(class) | Aggregate::Instance(class), _) => {
                class.object.as_ref().map(|object| &object.0)
            }
            _ => None,
        }
    }

    pub(super) fn not_implemented() -> Self {
        Self::object(Object::External("builtins.NotImplemented".into()))
    }

    fn unfinished(&self) -> Option<usize> {
        match self {
            Self::Compound(Aggregate::Instance(class), _) => class.unfinished,
            _ => None,
        }
    }

    /// Whether one of its parts, at any depth, is that unfinished instance.
    fn holds(&self, unfinished: usize) -> bool {
        let is_or_holds = |it: &Self| it.unfinished() == Some(unfinished) || it.holds(unfinished);
        matches!(self, Self::Compound(_, items) if items.iter().any(is_or_holds))
    }

    fn marked(mut self, unfinished: Option<usize>) -> Self {
        if let Self::Compound(Aggregate::Instance(class), _) = &mut self {
            class.unfinished = unfinished;
        }
        self
    }

    pub(super) fn is_instance(&self) -> bool {
        matches!(self, Self::Compound(Aggregate::Instance(_), _))
    }
}

impl BinOp {
    fn method(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::MatMul => "matmul",
            Self::Div => "truediv",
            Self::FloorDiv => "floordiv",
            Self::Mod => "mod",
            Self::Pow => "pow",
            Self::Shl => "lshift",
            Self::Shr => "rshift",
            Self::And => "and",
            Self::Or => "or",
            Self::Xor => "xor",
        }
    }
}

impl Lowerer {
    pub(super) fn named_form(&self, fields: &Rc<[Name]>) -> Aggregate {
        let object = Some(Static(Object::NamedTupleClass(Rc::clone(fields))));
        let has_members = self.evaluator.has_members(fields);
        Aggregate::Named(Class { object, fields: Rc::clone(fields), has_members, unfinished: None })
    }

    pub(super) fn named_tuple(&mut self, fields: &Rc<[Name]>, args: Args) -> Result<Val> {
        let (subject, names) = ("this named tuple", Vec::from_iter(fields.iter().map(|it| &**it)));
        let given = self.match_arguments(subject, &names, args)?.into_iter().enumerate();
        let items = given.map(|(at, item)| match item {
            Some((val, _)) => Ok(val),
            None => match self.evaluator.field_default(fields, at, self.build.span)? {
                Some(default) => self.import_object(default),
                None => Err(self.missing(subject, names[at], &names)),
            },
        });
        let items = items.collect::<Result<_>>()?;
        Ok(Val::Compound(self.named_form(fields), items))
    }

    /// `tuple._replace(field=..)`
    fn replaced(&mut self, form: &Aggregate, items: &[Val], args: Args) -> Result<Val> {
        if !args.positional.is_empty() {
            return self.fail("`_replace` takes only keywords");
        }
        let names = Vec::from_iter(form.fields().iter().map(|it| &**it));
        let given = self.match_arguments("`_replace`", &names, args)?.into_iter().zip(items);
        let items = given.map(|(new, old)| new.map_or(old.clone(), |(val, _)| val));
        Ok(Val::Compound(form.clone(), items.collect()))
    }

    fn class_member(&mut self, class: Option<&Object>, name: &str) -> Result<Option<ClassMember>> {
        let span = self.build.span;
        class.map_or(Ok(None), |class| Ok(self.evaluator.class_member(class, name, span)?))
    }

    /// `class(..)`, or `None` if that is not a class with an `__init__`.
    pub(super) fn instance(&mut self, class: &Object, mut args: Args) -> Result<Option<Val>> {
        for hook in HOOKS {
            if self.class_member(Some(class), hook)?.is_some() {
                return self.unsupported(&format!("making an object that has `{hook}`"));
            }
        }
        let form = Class {
            object: Some(Static(class.clone())),
            fields: Rc::new([]),
            has_members: true,
            unfinished: None,
        };
        let empty = Val::Compound(Aggregate::Instance(form), Rc::new([]));
        if let Object::Namespace(scope) = class
            && let Some(fields) = self.evaluator.dataclass_fields(scope)
        {
            return self.dataclass(empty, &fields, args).map(Some);
        }
        let Some(ClassMember::Method(initialiser)) = self.class_member(Some(class), "__init__")?
        else {
            return Ok(None);
        };
        let def = &initialiser.def;
        let keeps_self =
            def.params.first().is_some_and(|it| !bound_names(&def.body).contains(&it.name));
        if &*def.name != "__init__" || !keeps_self {
            return self.unsupported("this form of `__init__`");
        }
        let open = self.frames.iter().filter(|frame| &*frame.def.name == "__init__").count();
        args.positional.insert(0, (empty.marked(Some(open)), self.build.span));
        Ok(Some(self.call_function(&initialiser, args, true)?.marked(None)))
    }

    /// Refuses to make `new` the value of `self` if a field or a variable has kept an older one.
    pub(super) fn refuse_escaped_self(&self, name: &Name, new: &Val) -> Result<()> {
        let (Some(mark), frame) = (new.unfinished(), self.frame()) else { return Ok(()) };
        let others = frame.locals.names.iter().enumerate().filter(|it| it.1 != name);
        let mut others = others.filter_map(|(slot, _)| frame.env.get(slot).value());
        if new.holds(mark) || others.any(|it| it.unfinished() == Some(mark) || it.holds(mark)) {
            let error = self.error(format!(
                "`{name}` can't be kept in a field, a variable or a bound method while it changes"
            ));
            return Err(error.help("keep the fields that are needed, not the object").into());
        }
        Ok(())
    }

    /// What the `__init__` that `@dataclass` writes makes of an empty instance.
    fn dataclass(&mut self, mut instance: Val, fields: &[Name], args: Args) -> Result<Val> {
        if self.class_member(instance.class(), "__post_init__")?.is_some() {
            return self.unsupported("making an object that has `__post_init__`");
        }
        let (subject, names) = ("this dataclass", Vec::from_iter(fields.iter().map(|it| &**it)));
        for (name, given) in fields.iter().zip(self.match_arguments(subject, &names, args)?) {
            let val = match given {
                Some((val, _)) => val,
                None => match self.class_member(instance.class(), name)? {
                    Some(ClassMember::Value(default)) => self.import_object(default)?,
                    _ => return Err(self.missing(subject, name, &names)),
                },
            };
            instance = self.with_field(&instance, name, &val)?;
        }
        Ok(instance)
    }

    /// The name of the instance that the current function initialises, if it is an `__init__`.
    pub(super) fn initialised(&self) -> Option<&Name> {
        let frame = self.frame();
        let is_initialiser =
            &*frame.def.name == "__init__" && frame.arguments.first()?.is_instance();
        frame.def.params.first().map(|param| &param.name).filter(|_| is_initialiser)
    }

    /// What a function gives that returns nothing. An `__init__` gives its instance.
    pub(super) fn implicit_result(&mut self) -> Result<Val> {
        self.initialised().cloned().map_or(Ok(Val::NONE), |name| self.read(&name))
    }

    /// What `instance` is after `instance.name = new`. Its fields are sorted, so that paths may
    /// assign them in any order.
    pub(super) fn with_field(&mut self, instance: &Val, name: &Name, new: &Val) -> Result<Val> {
        let Val::Compound(Aggregate::Instance(class), items) = instance else {
            return Err(self.no_attribute(instance, name));
        };
        let has_slots = matches!(self.class_member(instance.class(), "__slots__"), Ok(Some(_)));
        match self.class_member(instance.class(), name) {
            Ok(Some(ClassMember::Property(_))) => {
                return self.fail(format!("`{name}` is a property, which can't be assigned"));
            }
            Err(unknown) if !has_slots => return Err(unknown),
            _ => {}
        }
        let (mut fields, mut items) = (class.fields.to_vec(), items.to_vec());
        match fields.binary_search(name) {
            Ok(at) => items[at] = new.clone().held(),
            Err(at) => {
                fields.insert(at, name.clone());
                items.insert(at, new.clone().held());
            }
        }
        let class = Class { fields: fields.into(), ..class.clone() };
        Ok(Val::Compound(Aggregate::Instance(class), items.into()))
    }

    /// An attribute that `owner` has from its class.
    pub(super) fn class_attribute(&mut self, owner: &Val, name: &Name) -> Result<Option<Val>> {
        let method = Val::Compound(Aggregate::Method(name.clone()), [owner.clone()].into());
        if let Val::Compound(Aggregate::Named(class), _) = owner {
            match &**name {
                "_replace" => return Ok(Some(method)),
                "_fields" => return Ok(Some(Val::tuple(class.fields.iter().map(Val::string)))),
                _ => {}
            }
        }
        Ok(match self.class_member(owner.class(), name)? {
            Some(ClassMember::Method(_)) => Some(method),
            Some(ClassMember::Property(getter)) => {
                Some(self.call_function(&getter, self.plain_args([owner.clone()]), true)?)
            }
            Some(ClassMember::Value(object)) => Some(self.import_object(object)?),
            None => None,
        })
    }

    /// Calls a method of the receiver's class, if there is one of this name.
    pub(super) fn call_member(
        &mut self,
        receiver: &Val,
        name: &str,
        mut args: Args,
        wanted: bool,
    ) -> Result<Option<Val>> {
        if let (Val::Compound(form @ Aggregate::Named(_), items), "_replace") = (receiver, name) {
            return self.replaced(form, items, args).map(Some);
        }
        match self.class_member(receiver.class(), name)? {
            Some(ClassMember::Method(function)) => {
                args.positional.insert(0, (receiver.clone(), self.build.span));
                self.call_function(&function, args, wanted).map(Some)
            }
            Some(_) => self.fail(format!("`{name}` of {receiver} is not a method")),
            None => Ok(None),
        }
    }

    /// Calls `__name__`, unless the receiver lacks it or it gives `NotImplemented`.
    pub(super) fn special(
        &mut self,
        receiver: &Val,
        name: &str,
        others: &[&Val],
    ) -> Result<Option<Val>> {
        if receiver.class().is_none() {
            return Ok(None);
        }
        let args = self.plain_args(others.iter().map(|&it| it.clone()));
        let result = self.call_member(receiver, &format!("__{name}__"), args, true)?;
        Ok(result.filter(|result| *result != Val::not_implemented()))
    }

    /// Python's choice between a method of `left` and the reflected one of `right`.
    fn either_special(
        &mut self,
        [own, reflected]: [&str; 2],
        left: &Val,
        right: &Val,
    ) -> Result<Option<Val>> {
        if let (Some(Object::Namespace(base)), Some(Object::Namespace(class))) =
            (left.class(), right.class())
            && !class.same(base)
            && self.evaluator.is_subclass(class, base)
            && (!reflected.starts_with('r') || self.overrides(right, left, reflected)?)
            && let Some(result) = self.special(right, reflected, &[left])?
        {
            return Ok(Some(result));
        }
        match self.special(left, own, &[right])? {
            None if !left.is_array_like() => self.special(right, reflected, &[left]),
            result => Ok(result),
        }
    }

    /// Whether the classes of two instances have different methods `__name__`.
    fn overrides(&mut self, a: &Val, b: &Val, name: &str) -> Result<bool> {
        let name = format!("__{name}__");
        Ok(match (self.class_member(a.class(), &name)?, self.class_member(b.class(), &name)?) {
            (Some(ClassMember::Method(a)), Some(ClassMember::Method(b))) => !Rc::ptr_eq(&a, &b),
            _ => true,
        })
    }

    pub(super) fn overloaded(&mut self, op: BinOp, left: &Val, right: &Val) -> Result<Option<Val>> {
        if left.class().or(right.class()).is_none() {
            return Ok(None);
        }
        self.either_special([op.method(), &format!("r{}", op.method())], left, right)
    }

    /// `left op= right`, if the class has a method for just that.
    pub(super) fn overloaded_update(
        &mut self,
        op: BinOp,
        left: &Val,
        right: &Val,
    ) -> Result<Option<Val>> {
        if !left.is_instance() {
            return Ok(None);
        }
        self.special(left, &format!("i{}", op.method()), &[right])
    }

    pub(super) fn overloaded_comparison(
        &mut self,
        op: CmpOp,
        a: &Val,
        b: &Val,
    ) -> Result<Option<Val>> {
        if !(a.is_instance() || b.is_instance()) {
            return Ok(None);
        }
        let (found, negated) = match op {
            CmpOp::Eq => (self.either_special(["eq", "eq"], a, b)?, false),
            CmpOp::Ne => match self.either_special(["ne", "ne"], a, b)? {
                None => (self.either_special(["eq", "eq"], a, b)?, true),
                found => (found, false),
            },
            CmpOp::Lt => (self.either_special(["lt", "gt"], a, b)?, false),
            CmpOp::Le => (self.either_special(["le", "ge"], a, b)?, false),
            CmpOp::Gt => (self.either_special(["gt", "lt"], a, b)?, false),
            CmpOp::Ge => (self.either_special(["ge", "le"], a, b)?, false),
            CmpOp::In | CmpOp::NotIn => {
                let found = self.special(b, "contains", &[a])?;
                (found.map(|it| self.truth(&it).map(Val::from)).transpose()?, op == CmpOp::NotIn)
            }
            CmpOp::Is | CmpOp::IsNot => (None, false),
        };
        match found {
            Some(result) if negated => self.unary(UnaryOp::Not, &result).map(Some),
            found => Ok(found),
        }
    }

    /// `bool(instance)`
    pub(super) fn instance_truth(&mut self, instance: &Val) -> Result<Value> {
        for name in ["bool", "len"] {
            if let Some(result) = self.special(instance, name, &[])? {
                return self.truth(&self.number(&result)?.into());
            }
        }
        Ok(Value::TRUE)
    }
}
