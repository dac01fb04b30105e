//! Named tuples. The address of a class's fields tells it from all others.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::class::{check_plain, is_inert};
use super::value::Arguments;
use super::{Evaluator, Object, Result, Scope, refuse};
use crate::front::syntax::Node;
use crate::front::syntax::ast::{BinOp, ClassDef, Name, Stmt, StmtKind};
use crate::source::Span;

/// The special methods that a class may define.
const OPERATORS: &str = "__add__ __sub__ __mul__ __matmul__ __truediv__ __floordiv__ __mod__ __pow__ \
    __lshift__ __rshift__ __and__ __or__ __xor__ __radd__ __rsub__ __rmul__ __rmatmul__ __rtruediv__ \
    __rfloordiv__ __rmod__ __rpow__ __rlshift__ __rrshift__ __rand__ __ror__ __rxor__ __neg__ __pos__ \
    __invert__ __abs__";

#[derive(Default)]
pub(super) struct TupleClasses(FxHashMap<*const [Name], TupleClass>);

struct TupleClass {
    /// Keeps its address from being reused.
    _fields: Rc<[Name]>,
    /// For each field. One that could change is left out, so a call that relies on it is refused.
    defaults: Vec<Option<Object>>,
    /// The body of its `class` statement.
    body: Option<Scope>,
}

impl TupleClasses {
    fn add(
        &mut self,
        fields: Rc<[Name]>,
        defaults: impl Iterator<Item = Option<Object>>,
        body: Option<Scope>,
    ) -> Object {
        let defaults = defaults.map(|default| default.filter(is_data)).collect();
        self.0.insert(Rc::as_ptr(&fields), TupleClass { _fields: fields.clone(), defaults, body });
        Object::NamedTupleClass(fields)
    }

    pub fn body(&self, fields: &Rc<[Name]>) -> Option<&Scope> {
        self.0.get(&Rc::as_ptr(fields))?.body.as_ref()
    }

    fn default(&self, fields: &Rc<[Name]>, at: usize) -> Option<Object> {
        self.0.get(&Rc::as_ptr(fields))?.defaults.get(at)?.clone()
    }

    fn has_operators(&self, fields: &Rc<[Name]>) -> bool {
        self.body(fields).is_some_and(|body| OPERATORS.split(' ').any(|it| body.get(it).is_some()))
    }

    /// Whether this is a named tuple whose class gives operators a meaning of its own.
    pub fn overloads(&self, object: &Object) -> bool {
        matches!(object, Object::NamedTuple(fields, _) if self.has_operators(fields))
    }
}

pub(super) fn is_data(object: &Object) -> bool {
    let is_plain = |it: &Object| is_inert(it) || matches!(it, Object::NamedTuple(..));
    object.reachable(|_| true).iter().all(is_plain)
}

impl Evaluator {
    /// Whether a named tuple's class has more than its fields.
    pub fn has_members(&self, fields: &Rc<[Name]>) -> bool {
        let names = self.tuple_classes.body(fields).map(Scope::names).unwrap_or_default();
        names.iter().any(|name| !fields.contains(name) && &**name != "__doc__")
    }

    /// The default of a named tuple's field.
    pub fn field_default(
        &mut self,
        fields: &Rc<[Name]>,
        at: usize,
        span: Span,
    ) -> Result<Option<Object>> {
        let default = self.tuple_classes.default(fields, at);
        self.afresh(|evaluator| default.map(|it| evaluator.release(it, span)).transpose())
    }

    /// `collections.namedtuple(..)`
    pub(super) fn named_tuple_class(&mut self, mut arguments: Arguments) -> Result<Object> {
        let defaults = match arguments.take("defaults") {
            None | Some(Object::None) => Vec::new(),
            Some(given) if !given.parts().iter().all(is_data) => {
                return refuse("a default that can change is not supported at build time");
            }
            Some(given @ (Object::Tuple(_) | Object::List(_))) => self.iterate(&given)?,
            Some(_) => Vec::new(),
        };
        let ([_, fields], []) = arguments.bind(["typename", "field_names"], [])?;
        let name = |field: &Object| match field {
            Object::Tuple(pair) if pair.len() == 2 => pair[0].string().cloned(),
            _ => field.string().cloned(),
        };
        let fields: Rc<[Name]> = match &fields {
            Object::Str(text) => split_names(text).collect(),
            _ => self.iterate(&fields)?.iter().map(name).collect::<Result<_>>()?,
        };
        let Some(required) = fields.len().checked_sub(defaults.len()) else {
            return refuse("there are more defaults than fields");
        };
        let defaults = std::iter::repeat_n(None, required).chain(defaults.into_iter().map(Some));
        Ok(self.tuple_classes.add(fields, defaults, None))
    }

    /// A class that derives from `NamedTuple`, whose body has run.
    pub(super) fn finish_named_tuple(&mut self, def: &ClassDef, body: &Scope) -> Result<Object> {
        check_plain(body, &Vec::from_iter(OPERATORS.split(' ')))?;
        let is_compound = |it: &Stmt| {
            !Node::Stmt(it).bound_names().is_empty()
                && !matches!(it.kind, StmtKind::Assign { .. } | StmtKind::Def(_))
        };
        if def.body.iter().any(is_compound) {
            return refuse("the fields of this class can't be worked out at build time");
        }
        let defaults = def.fields.iter().map(|field| body.value(field));
        Ok(self.tuple_classes.add(def.fields.as_slice().into(), defaults, Some(body.clone())))
    }

    pub(super) fn named_tuple(
        &mut self,
        fields: &Rc<[Name]>,
        mut arguments: Arguments,
    ) -> Result<Object> {
        let mut values = std::mem::take(&mut arguments.positional);
        let rest = fields.iter().enumerate().skip(values.len());
        values.extend(rest.map_while(|(at, field)| {
            arguments.take(field).or_else(|| self.tuple_classes.default(fields, at))
        }));
        if values.len() != fields.len() || !arguments.keywords.is_empty() {
            let fields = fields.join(", ");
            return refuse(format!("this needs one value for each of the fields {fields}"));
        }
        // The effect analysis doesn't follow a unary operator into its method.
        if self.tuple_classes.has_operators(fields) && !values.iter().all(is_data) {
            return refuse("a named tuple with operators can only hold constants at build time");
        }
        Ok(Object::NamedTuple(fields.clone(), values.into()))
    }

    /// `a op b`, where one of them [overloads](TupleClasses::overloads) operators.
    pub(super) fn overloaded(&mut self, op: BinOp, a: &Object, b: &Object) -> Result<Object> {
        let name = match op {
            BinOp::Add => "add",
            BinOp::Sub => "sub",
            BinOp::Mul => "mul",
            BinOp::Div => "truediv",
            _ => {
                return refuse(format!("this `{}` can't be worked out at build time", op.symbol()));
            }
        };
        match a {
            Object::Int(_) | Object::Float(_) => self.call_special(b, &format!("__r{name}__"), [a]),
            _ => self.call_special(a, &format!("__{name}__"), [b]),
        }
    }

    pub(super) fn call_special<const N: usize>(
        &mut self,
        receiver: &Object,
        name: &str,
        others: [&Object; N],
    ) -> Result<Object> {
        let method = self.get_attribute(receiver, name)?;
        Ok(self.apply(&method, Arguments::of(others.map(Object::clone)), self.state.call))
    }
}

/// The names in `"x y"` or `"x, y"`.
pub(super) fn split_names(text: &str) -> impl Iterator<Item = Name> {
    text.split(|it: char| it == ',' || it.is_whitespace())
        .filter(|it| !it.is_empty())
        .map(Name::from)
}
