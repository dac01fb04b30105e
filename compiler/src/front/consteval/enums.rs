//! Enums and their members.

use std::cell::RefCell;
use std::rc::Rc;

use super::class::check_plain;
use super::named_tuples::split_names;
use super::scope::{Binding, Class, Kind};
use super::value::{Arguments, Opaque};
use super::{EnumKind, Evaluator, Member, Object, Result, Scope, number, refuse};
use crate::front::syntax::ast::{BinOp, Name, Stmt, StmtKind};
use crate::front::syntax::{Node, walk};
use crate::source::Span;

const NEXT_VALUE: &str = "_generate_next_value_";

pub(super) struct Enumeration {
    /// Fails for a mixture of bases that is not understood.
    kind: Result<EnumKind>,
    /// What the body has assigned, in order.
    pub assigned: RefCell<Vec<(Name, Object)>>,
    /// The members, without aliases.
    pub members: RefCell<Vec<Object>>,
}

impl Enumeration {
    pub fn new(kind: Result<EnumKind>) -> Self {
        Self { kind, assigned: RefCell::default(), members: RefCell::default() }
    }
}

/// The kind of enum that a class with these bases is, if it is one.
pub(super) fn kind(bases: &[Object]) -> Option<Result<EnumKind>> {
    let last = match bases.last()? {
        Object::External(path) => match &**path {
            "enum.Enum" => Ok(EnumKind::Plain),
            "enum.IntEnum" => Ok(EnumKind::Int),
            "enum.Flag" => Ok(EnumKind::Flag),
            "enum.IntFlag" => Ok(EnumKind::IntFlag),
            "enum.StrEnum" => Ok(EnumKind::Str),
            _ => return None,
        },
        Object::Namespace(base) => base.enumeration()?.kind.clone(),
        _ => return None,
    };
    let is = |base: &Object, name: &str| matches!(base, Object::External(path) if &**path == name);
    Some(match (&bases[..bases.len() - 1], last) {
        ([], kind) => kind,
        ([mixin], Ok(EnumKind::Plain)) if is(mixin, "builtins.int") => Ok(EnumKind::Int),
        ([mixin], Ok(EnumKind::Plain)) if is(mixin, "builtins.str") => Ok(EnumKind::Str),
        _ => refuse("an enum with these bases is not supported at build time"),
    })
}

impl EnumKind {
    fn is_flag(self) -> bool {
        matches!(self, Self::Flag | Self::IntFlag)
    }

    /// Whether a member is a number or a string itself, and not only has one as its value.
    pub(super) fn is_mixed_in(self) -> bool {
        matches!(self, Self::Int | Self::IntFlag | Self::Str)
    }
}

impl Member {
    pub(super) fn truth(&self) -> Result<bool> {
        if self.kind == EnumKind::Plain { Ok(true) } else { self.value.truth() }
    }

    /// `other in self`
    pub(super) fn contains(&self, other: &Object) -> Result<bool> {
        match other {
            Object::Member(other) if self.kind.is_flag() && other.class.same(&self.class) => {
                Ok(other.value.integer()? & !self.value.integer()? == 0)
            }
            _ => refuse("`in` on this member of an enum is not supported at build time"),
        }
    }
}

impl Scope {
    pub fn is_enum(&self) -> bool {
        self.enumeration().is_some()
    }

    pub(super) fn enumeration(&self) -> Option<&Enumeration> {
        self.class()?.enumeration.as_ref()
    }

    /// What iterating over an enum gives.
    pub(super) fn members(&self) -> Result<Vec<Object>> {
        let Some(Enumeration { kind, members, .. }) = self.enumeration() else {
            return refuse("a sequence is needed here, but this is a module or a class");
        };
        let is_one_bit = |it: &Object| matches!(it, Object::Member(it) if it.value.integer().is_ok_and(|it| it.count_ones() == 1));
        if kind.clone()?.is_flag() && !members.borrow().iter().all(is_one_bit) {
            return refuse("the members of this flag depend on the version of Python");
        }
        Ok(members.borrow().clone())
    }
}

fn may_be_member(name: &str) -> bool {
    // A private name has had its class's name put before it.
    !(name.starts_with('_') && name.contains("__") || name.starts_with('_') && name.ends_with('_'))
}

impl Evaluator {
    /// What an assignment in the body of an enum binds: `auto()` gets its value at once.
    pub(super) fn enum_value(&mut self, class: &Scope, name: &Name, mut value: Object) -> Object {
        let Some(enumeration) = class.enumeration().filter(|_| class.is_running()) else {
            return value;
        };
        if !may_be_member(name) || value.is_function() {
            return value;
        }
        if let Some(Opaque::Auto(chosen)) = value.opaque() {
            let next = chosen.get().cloned().unwrap_or_else(|| {
                self.next_value(class, enumeration, name).unwrap_or_else(Object::unknown)
            });
            value = chosen.get_or_init(|| next).clone();
        }
        enumeration.assigned.borrow_mut().push((name.clone(), value.clone()));
        value
    }

    fn next_value(
        &mut self,
        class: &Scope,
        enumeration: &Enumeration,
        name: &Name,
    ) -> Result<Object> {
        let earlier: Vec<_> = enumeration
            .assigned
            .borrow()
            .iter()
            .map(|(_, it)| it.clone().known())
            .collect::<Result<_>>()?;
        self.spend(earlier.len() / 8)?;
        if let Some(function) = class.ancestry().find_map(|it| it.value(NEXT_VALUE)) {
            let given = [
                Object::Str(name.clone()),
                Object::Int(1),
                Object::size(earlier.len()),
                Object::list(earlier),
            ];
            let span =
                if let Object::Function(it) = &function { it.def.span } else { self.state.call };
            return Ok(self.apply(&function, Arguments::of(given), span));
        }
        let kind = enumeration.kind.clone()?;
        if class
            .ancestry()
            .any(|it| it.enumeration().is_some_and(|it| it.kind == Ok(EnumKind::Str)))
        {
            return refuse("`auto()` for a string is not supported at build time");
        }
        let values = earlier.iter().map(Object::integer).collect::<Result<Vec<_>>>()?;
        let highest = values.iter().copied().max();
        if highest != values.last().copied() && !kind.is_flag()
            || highest.is_some_and(|it| it < 0) && kind.is_flag()
        {
            return refuse("`auto()` after these values depends on the version of Python");
        }
        let next = highest.unwrap_or(0).checked_add(1);
        number::checked(if kind.is_flag() {
            next.and_then(|next| (next as u128).checked_next_power_of_two()?.try_into().ok())
        } else {
            next
        })
    }

    /// Turns the values that the body has assigned into members.
    pub(super) fn finish_enum(&mut self, body: &[Stmt], class: &Scope) -> Result<()> {
        let Some(enumeration) = class.enumeration() else { return Ok(()) };
        let kind = enumeration.kind.clone()?;
        check_plain(class, &[NEXT_VALUE])?;
        let mut methods = Vec::new();
        walk(body, &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Def(def), .. }) = node {
                methods.push(def.name.clone());
            }
        });
        let mut assigned = enumeration.assigned.take();
        assigned.retain(|(name, _)| !methods.contains(name));
        // One that was assigned in another way, or only in some branch.
        for name in class.names().iter().filter(|it| may_be_member(it) && !methods.contains(it)) {
            let value = match class.get(name) {
                Some(Binding::Maybe(_, why)) => return Err((*why).clone()),
                binding => binding
                    .as_ref()
                    .and_then(Binding::value)
                    .cloned()
                    .unwrap_or(Object::None)
                    .known()?,
            };
            if !value.is_function() && assigned.iter().filter(|(it, _)| it == name).count() != 1 {
                return refuse(format!("the member `{name}` is assigned more than once"));
            }
        }
        for (name, value) in assigned {
            let is_simple = |it: &Object| {
                it.is_number()
                    || matches!(
                        it,
                        Object::Str(_) | Object::None | Object::Tuple(_) | Object::Type(_)
                    )
                    || it.spelling().is_some()
            };
            let fits = match kind {
                EnumKind::Plain => value.reachable(|_| true).iter().all(is_simple),
                EnumKind::Str => matches!(value, Object::Str(_)),
                EnumKind::Int => matches!(value, Object::Int(_)),
                EnumKind::Flag | EnumKind::IntFlag => matches!(value, Object::Int(0..)),
            };
            if !fits || class.get(&name).is_none() {
                return refuse(format!(
                    "the value of the member `{name}` is not supported at build time"
                ));
            }
            let member = self.member_with(class, &value)?.unwrap_or_else(|| {
                let member = Member { class: class.clone(), name: Some(name.clone()), value, kind };
                let member = Object::Member(Rc::new(member));
                enumeration.members.borrow_mut().push(member.clone());
                member
            });
            class.set(&name, member);
        }
        Ok(())
    }

    /// `Enum(name, members)`, where `base` is the path of `Enum` or one of its kin.
    pub(super) fn enum_from_names(
        &mut self,
        base: &str,
        mut arguments: Arguments,
        span: Span,
    ) -> Result<Object> {
        let (Some(caller), Some(Ok(kind))) =
            (self.caller.clone(), kind(&[Object::External(base.into())]))
        else {
            return refuse("this enum can't be made at build time");
        };
        let start = arguments.take("start").map_or(Ok(1), |it| it.integer())?;
        arguments.take("module");
        let ([name, listed], []) = arguments.bind(["value", "names"], [])?;
        let items = match &listed {
            Object::Str(text) => split_names(text).map(Object::Str).collect(),
            Object::Dict(dict) => super::value::pairs(dict)?
                .iter()
                .cloned()
                .map(|(a, b)| Object::tuple([a, b]))
                .collect(),
            Object::Tuple(_) | Object::List(_) => self.iterate(&listed)?,
            _ => return listed.is_not("a string, a list or a dict"),
        };
        let class = Class {
            name: name.string()?.clone(),
            span,
            enumeration: Some(Enumeration::new(Ok(kind))),
            ..Class::default()
        };
        let class = Scope::inside(&caller.enclosing(), Kind::Class(Box::new(class)));
        self.scopes.adopt(&class);
        let is_numbered = matches!(items.first(), Some(Object::Str(_)));
        for (at, item) in (0..).zip(items) {
            let (name, value) = match item {
                _ if is_numbered && !kind.is_flag() => {
                    (item, number::checked(start.checked_add(at))?)
                }
                _ if is_numbered && start == 1 && at < 64 => (item, Object::Int(1 << at)),
                Object::Tuple(pair) if !is_numbered && pair.len() == 2 => {
                    (pair[0].clone(), pair[1].clone())
                }
                _ => return item.is_not("a name and a value"),
            };
            let name = name.string()?;
            if name.starts_with('_') || value.is_function() {
                return refuse(format!("the member `{name}` is not supported at build time"));
            }
            class.set(name, value.clone());
            class.enumeration().inspect(|it| it.assigned.borrow_mut().push((name.clone(), value)));
        }
        self.finish_enum(&[], &class).map(|()| Object::Namespace(class))
    }

    fn member_with(&mut self, class: &Scope, value: &Object) -> Result<Option<Object>> {
        let members = class.enumeration().map(|it| it.members.borrow().clone()).unwrap_or_default();
        let values = members
            .iter()
            .filter_map(|it| if let Object::Member(it) = it { Some(&it.value) } else { None });
        Ok(self.position(values, value)?.map(|at| members[at].clone()))
    }

    /// `Class(value)`
    pub(super) fn call_enum(&mut self, class: &Scope, arguments: Arguments) -> Result<Object> {
        match arguments.exactly()? {
            [Object::Member(member)] if member.class.same(class) => Ok(Object::Member(member)),
            [value] => self
                .member_with(class, &value)?
                .map_or_else(|| refuse("the enum has no member with this value"), Ok),
        }
    }

    /// `a op b` if that combines flags.
    pub(super) fn combine_flags(
        &mut self,
        op: BinOp,
        a: &Object,
        b: &Object,
    ) -> Result<Option<Object>> {
        let flag = |it: &Object| match it {
            Object::Member(member) if member.kind.is_flag() => Some(member.clone()),
            _ => None,
        };
        let Some(model) = flag(a)
            .or_else(|| flag(b))
            .filter(|_| matches!(op, BinOp::And | BinOp::Or | BinOp::Xor))
        else {
            return Ok(None);
        };
        let bits = |it: &Object| match it {
            Object::Member(member) if member.class.same(&model.class) => Ok(member.value.clone()),
            Object::Int(0..) if model.kind == EnumKind::IntFlag => Ok(it.clone()),
            _ => it.is_not("a flag of the same enum"),
        };
        let value = number::binary(op, &bits(a)?, &bits(b)?)?;
        let named = self.member_with(&model.class, &value)?;
        let (class, kind) = (model.class.clone(), model.kind);
        Ok(named
            .or_else(|| Some(Object::Member(Rc::new(Member { class, name: None, value, kind })))))
    }
}
