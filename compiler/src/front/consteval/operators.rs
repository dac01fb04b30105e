//! Python's operators on any objects.

use std::cmp::Ordering;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::dtype::Spelling;
use super::value::{Arguments, Opaque};
use super::{Evaluator, Object, Result, call, dtype, external, number, paths, refuse};
use crate::front::syntax::ast::{BinOp, CmpOp, UnaryOp};
use crate::request::Dtype;

impl Object {
    pub(super) fn truth(&self) -> Result<bool> {
        match self {
            Self::Bool(value) => Ok(*value),
            Self::None => Ok(false),
            Self::Member(member) => member.truth(),
            _ if self.spelling().is_some() => Ok(true),
            Self::Type(_) | Self::Function(_) | Self::Namespace(_) | Self::NamedTupleClass(_) => {
                Ok(true)
            }
            Self::External(path) if external::is_code(path) => Ok(true),
            Self::Table(_) => refuse("an array is neither true nor false"),
            _ if self.is_number() => Ok(self.complex()? != (0.0, 0.0)),
            _ => Ok(self.length()? > 0),
        }
    }

    /// Whether no code could tell the two apart.
    pub fn is_same(&self, other: &Self) -> bool {
        self.matches(other, &mut FxHashSet::default())
    }

    /// `compared` keeps tuples that share their parts from taking exponential time.
    fn matches(&self, other: &Self, compared: &mut FxHashSet<[*const Self; 2]>) -> bool {
        let mut all = |a: &Rc<[Self]>, b: &Rc<[Self]>| {
            Rc::ptr_eq(a, b)
                || a.len() == b.len()
                    && (!compared.insert([a.as_ptr(), b.as_ptr()])
                        || a.iter().zip(&**b).all(|(a, b)| a.matches(b, compared)))
        };
        match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Complex(a, b), Self::Complex(c, d)) => {
                [a, b].map(|it| it.to_bits()) == [c, d].map(|it| it.to_bits())
            }
            (Self::Typed(s, a), Self::Typed(t, b)) => s == t && a.is_same(b),
            (Self::Str(a), Self::Str(b)) | (Self::External(a), Self::External(b)) => a == b,
            (Self::Tuple(a), Self::Tuple(b)) => all(a, b),
            (Self::NamedTuple(s, a), Self::NamedTuple(t, b)) => Rc::ptr_eq(s, t) && all(a, b),
            (Self::NamedTupleClass(a), Self::NamedTupleClass(b)) => Rc::ptr_eq(a, b),
            (Self::Type(a), Self::Type(b)) => a == b,
            (Self::Function(a), Self::Function(b)) => Rc::ptr_eq(a, b),
            (Self::Namespace(a), Self::Namespace(b)) => a.same(b),
            (Self::Member(a), Self::Member(b)) => {
                a.class.same(&b.class) && a.value.is_same(&b.value)
            }
            _ if self.spelling().or(other.spelling()).is_some() => {
                let spellings = self.spelling().zip(other.spelling());
                spellings.is_none_or(|(a, b)| a == b)
                    && self.unspelled().is_same(&other.unspelled())
            }
            (Self::Opaque(a), Self::Opaque(b)) => Rc::ptr_eq(a, b),
            _ => self.born().is_some() && self.born() == other.born(),
        }
    }

    /// Fails for what might be any value.
    pub(super) fn check_comparable(&self) -> Result<()> {
        match self {
            Self::External(path) if !external::is_code(path) => Err(external::no_value(path)),
            _ => self.doubt().cloned().map_or(Ok(()), Err),
        }
    }
}

impl Evaluator {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Object) -> Result<Object> {
        match operand {
            Object::Table(_) if op != UnaryOp::Not => {
                self.map(operand, move |it| number::unary(op, it))
            }
            Object::NamedTuple(..) if op == UnaryOp::Minus => {
                self.call_special(operand, "__neg__", [])
            }
            _ => number::unary(op, operand),
        }
    }

    pub(super) fn binary(&mut self, op: BinOp, a: &Object, b: &Object) -> Result<Object> {
        use Object::{Bool, Int, List, NamedTuple, Str, Table, Tuple};
        a.doubt().or(b.doubt()).cloned().map_or(Ok(()), Err)?;
        if self.tuple_classes.overloads(a) || self.tuple_classes.overloads(b) {
            return self.overloaded(op, a, b);
        }
        if let Some(flags) = self.combine_flags(op, a, b)? {
            return Ok(flags);
        }
        match (op, a, b) {
            (_, Object::Member(_), other) | (_, other, Object::Member(_)) => {
                let is_plain = |it: &Object| !matches!(it.plain(), Object::Member(_));
                if matches!(other, Object::Typed(..) | Table(_)) || !is_plain(a) || !is_plain(b) {
                    return refuse(format!(
                        "`{}` can't be applied to this member of an enum",
                        op.symbol()
                    ));
                }
                self.binary(op, a.plain(), b.plain())
            }
            (BinOp::Div, Object::Opaque(it), _) if matches!(**it, Opaque::Path(_)) => {
                paths::construct(&[a.clone(), b.clone()])
            }
            (_, Table(_), _) | (_, _, Table(_)) => {
                self.broadcast(a, b, Box::new(move |a, b| number::binary(op, a, b)))
            }
            (BinOp::Add, Str(a), Str(b)) => {
                self.spend(a.len() + b.len())?;
                Ok(Str(format!("{a}{b}").into()))
            }
            (BinOp::Add, Tuple(_) | NamedTuple(..), Tuple(_) | NamedTuple(..))
            | (BinOp::Add, List(_), List(_)) => {
                Ok(like(a, [self.iterate(a)?, self.iterate(b)?].concat()))
            }
            (BinOp::Mul, items @ (Tuple(_) | List(_)), count @ (Int(_) | Bool(_)))
            | (BinOp::Mul, count @ (Int(_) | Bool(_)), items @ (Tuple(_) | List(_))) => {
                let once = self.iterate(items)?;
                let length = once.len().saturating_mul(count.integer()?.clamp(0, 1 << 31) as usize);
                self.spend(length)?;
                Ok(like(items, once.iter().cycle().take(length).cloned().collect()))
            }
            _ => number::binary(op, a, b),
        }
    }

    /// `old op= operand`, which changes a list or an array.
    pub(super) fn in_place(&mut self, op: BinOp, old: Object, operand: &Object) -> Result<Object> {
        match (&old, op) {
            (Object::List(_), _) if matches!(operand, Object::Table(_) | Object::Typed(..)) => {
                return refuse("a list can't be updated with a NumPy value at build time");
            }
            (Object::List(_), BinOp::Add) => {
                drop(self.call_method(&old, "extend", Arguments::of([operand.clone()]))?)
            }
            (Object::List(list), _) => {
                let new = self.binary(op, &old, operand)?;
                self.before_changing(&old)?;
                list.replace(self.iterate(&new)?);
            }
            (Object::Table(table), _) => {
                let new = self.binary(op, &old, operand)?;
                let rank = |dtype| "buifc".find(dtype::kind(dtype));
                if matches!(&new, Object::Table(new) if rank(new.borrow().dtype) > rank(table.borrow().dtype))
                {
                    return refuse("the result doesn't fit the array's type");
                }
                self.set_item(&old, &Object::tuple([]), new)?;
            }
            _ => return self.binary(op, &old, operand),
        }
        Ok(old)
    }

    pub(super) fn compare(&mut self, op: CmpOp, a: &Object, b: &Object) -> Result<Object> {
        a.check_comparable().and(b.check_comparable())?;
        let is_complex = |it: &Object| match it {
            Object::Table(table) => dtype::kind(table.borrow().dtype) == 'c',
            _ => matches!(it.plain(), Object::Complex(..)),
        };
        if matches!(op, CmpOp::Lt | CmpOp::Le | CmpOp::Gt | CmpOp::Ge)
            && (is_complex(a) || is_complex(b))
        {
            return refuse("complex numbers have no order");
        }
        Ok(Object::Bool(match (op, a, b) {
            (CmpOp::Is | CmpOp::IsNot, ..) => is_identical(a, b)? == (op == CmpOp::Is),
            (CmpOp::In | CmpOp::NotIn, ..) => self.contains(b, a)? == (op == CmpOp::In),
            (_, Object::Table(_), _) | (_, _, Object::Table(_)) => {
                let compare =
                    move |a: &Object, b: &Object| Ok(Object::Bool(holds(op, number::order(a, b)?)));
                return self.broadcast(
                    a,
                    b,
                    Box::new(move |a, b| number::convert(&compare(a, b)?, Dtype::Bool)),
                );
            }
            (_, Object::Typed(..), other) | (_, other, Object::Typed(..)) => {
                if !other.is_number() && !matches!(other, Object::None | Object::Str(_)) {
                    return other.is_not("a number");
                }
                let order = if other.is_number() { number::order(a, b)? } else { None };
                return number::convert(&Object::Bool(holds(op, order)), Dtype::Bool);
            }
            (CmpOp::Eq | CmpOp::Ne, ..) if a.is_number() && b.is_number() => {
                holds(op, number::order(a, b)?)
            }
            (CmpOp::Eq | CmpOp::Ne, ..) => self.equal(a, b)? == (op == CmpOp::Eq),
            _ => holds(op, self.order(a, b)?),
        }))
    }

    pub(super) fn order(&mut self, a: &Object, b: &Object) -> Result<Option<Ordering>> {
        match (a, b) {
            (Object::Str(a), Object::Str(b)) => Ok(Some(a.cmp(b))),
            (
                Object::Tuple(_) | Object::NamedTuple(..),
                Object::Tuple(_) | Object::NamedTuple(..),
            )
            | (Object::List(_), Object::List(_)) => {
                let (a, b) = (self.iterate(a)?, self.iterate(b)?);
                for (a, b) in a.iter().zip(&b) {
                    if !self.equal(a, b)? {
                        return self.order(a, b);
                    }
                }
                Ok(Some(a.len().cmp(&b.len())))
            }
            _ => a.real().and(b.real()).and_then(|_| number::order(a, b)),
        }
    }

    /// Equality as between the items of containers, where an object is equal to itself.
    fn equal(&mut self, a: &Object, b: &Object) -> Result<bool> {
        use Object::{Dict, External, List, NamedTuple, Str, Table, Tuple, Type};
        a.check_comparable().and(b.check_comparable())?;
        match (a, b) {
            (Object::Member(_), _) | (_, Object::Member(_))
                if matches!(a.plain(), Str(_)) || matches!(b.plain(), Str(_)) =>
            {
                Ok(a.plain().is_same(b.plain()))
            }
            _ if a.spelling().or(b.spelling()).is_some() => {
                let is_numbas = [a, b].map(|it| it.spelling().map(|it| it == Spelling::Numba));
                let is_dtype = [a, b].iter().any(|it| it.spelling() == Some(Spelling::Dtype));
                match is_numbas {
                    [Some(a), Some(b)] if a != b && !is_dtype => Ok(false),
                    [Some(a), Some(b)] if a != b => {
                        refuse("a dtype can't be compared with a type of Numba's at build time")
                    }
                    // A dtype makes a dtype of what it is compared with.
                    _ if is_dtype => match dtype::element(a).zip(dtype::element(b)) {
                        Some((a, b)) => Ok(a == b),
                        None => refuse("a dtype can't be compared with this at build time"),
                    },
                    _ => self.equal(&a.unspelled(), &b.unspelled()),
                }
            }
            (Object::Namespace(a), Object::Namespace(b))
                if a.is_instance() && b.is_instance() && a.has_generated() =>
            {
                refuse("dataclasses can't be compared at build time")
            }
            (Str(a), Str(b)) => Ok(a == b),
            (External(_), External(_)) => is_identical(a, b),
            (Object::Typed(..), Tuple(_) | NamedTuple(..) | List(_))
            | (Tuple(_) | NamedTuple(..) | List(_), Object::Typed(..))
            | (Object::Opaque(_), Dict(_) | List(_) | Tuple(_) | Type(_))
            | (Dict(_) | List(_) | Tuple(_) | Type(_), Object::Opaque(_)) => {
                refuse(format!("{} can't be compared with {} at build time", a.kind(), b.kind()))
            }
            (Tuple(_) | NamedTuple(..), Tuple(_) | NamedTuple(..)) | (List(_), List(_)) => {
                self.spend(8)?;
                let (a, b) = (self.iterate(a)?, self.iterate(b)?);
                a.iter()
                    .zip(&b)
                    .try_fold(a.len() == b.len(), |same, (a, b)| Ok(same && self.equal(a, b)?))
            }
            // Python's answer depends on whether the type is `np.float64` or `np.dtype(np.float64)`.
            (Type(ty), other @ (Str(_) | External(_)))
            | (other @ (Str(_) | External(_)), Type(ty))
                if dtype::element(other).as_ref() == Some(ty) =>
            {
                refuse("a type can't be compared with another spelling of it at build time")
            }
            (Table(_), _)
            | (_, Table(_))
            | (Dict(_), Dict(_))
            | (Object::Opaque(_), Object::Opaque(_)) => {
                refuse(format!("{} can't be compared with {} at build time", a.kind(), b.kind()))
            }
            _ if a.is_number() && b.is_number() => {
                let is_nan =
                    |it: &Object| it.complex().is_ok_and(|(x, y)| x.is_nan() || y.is_nan());
                if is_nan(a) && is_nan(b) {
                    return refuse("whether two NaNs are one object can't be told at build time");
                }
                Ok(number::order(a, b)? == Some(Ordering::Equal))
            }
            _ => Ok(a.is_same(b)),
        }
    }

    /// Where the first item equal to `wanted` is.
    pub(super) fn position<'a>(
        &mut self,
        items: impl Iterator<Item = &'a Object>,
        wanted: &Object,
    ) -> Result<Option<usize>> {
        for (at, item) in items.enumerate() {
            self.spend(usize::from(at % 4 == 3))?;
            let found = match (item, wanted) {
                (Object::Int(a), Object::Int(b)) => a == b,
                _ => self.equal(item, wanted)?,
            };
            if found {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    fn contains(&mut self, container: &Object, item: &Object) -> Result<bool> {
        match (container, container.opaque()) {
            (Object::Str(text), _) => Ok(text.contains(&**item.string()?)),
            (Object::Dict(dict), _) => Ok(self.entry(dict, item)?.is_some()),
            (Object::Member(flags), _) => flags.contains(item),
            (Object::Namespace(_), _) if !matches!(item, Object::Member(_)) => {
                item.is_not("a member of an enum")
            }
            (Object::Namespace(class), _) => {
                Ok(matches!(item, Object::Member(it) if it.class.same(class) && it.name.is_some())
                    || refuse("this depends on the version of Python")?)
            }
            (_, Some(Opaque::Lazy(_))) => {
                let mut cursor = self.cursor(container)?;
                while let Some(next) = self.advance(&mut cursor)? {
                    if self.equal(&next, item)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            (_, Some(Opaque::Range { .. }) | None) => {
                let items = self.iterate(container)?;
                Ok(self.position(items.iter(), item)?.is_some())
            }
            _ => container.is_not("a container"),
        }
    }

    /// A function of the module `operator`.
    pub(super) fn call_operator(&mut self, name: &str, arguments: Arguments) -> Result<Object> {
        let Some(op) = named_operator(name) else {
            return Err(call::cannot_call(&format!("operator.{name}")));
        };
        let [a, b] = arguments.exactly()?;
        self.binary(op, &a, &b)
    }
}

/// `a is b`. Whether equal numbers, strings or tuples are one object is up to CPython.
fn is_identical(a: &Object, b: &Object) -> Result<bool> {
    let is_unique = match (a, b) {
        // NumPy has several names for some of its functions.
        (Object::External(a), Object::External(b)) => {
            a == b || !(a.starts_with("numpy.") && b.starts_with("numpy."))
        }
        (Object::Opaque(_), Object::Opaque(_)) if a.spelling().is_none() => false,
        _ if !a.is_same(b) => true,
        (Object::Int(value), _) => (-5..=256).contains(value),
        (Object::Float(_) | Object::Complex(..) | Object::Str(_), _) => false,
        (Object::Typed(dtype, _), _) => *dtype == Dtype::Bool,
        (
            Object::Tuple(a) | Object::NamedTuple(_, a),
            Object::Tuple(b) | Object::NamedTuple(_, b),
        ) => Rc::ptr_eq(a, b),
        _ => true,
    };
    if is_unique {
        Ok(a.is_same(b))
    } else {
        refuse("whether these are one object can't be told at build time")
    }
}

pub(super) fn named_operator(name: &str) -> Option<BinOp> {
    Some(match name {
        "add" => BinOp::Add,
        "sub" => BinOp::Sub,
        "mul" => BinOp::Mul,
        "truediv" => BinOp::Div,
        "floordiv" => BinOp::FloorDiv,
        "mod" => BinOp::Mod,
        "pow" => BinOp::Pow,
        "lshift" => BinOp::Shl,
        "rshift" => BinOp::Shr,
        "and_" => BinOp::And,
        "or_" => BinOp::Or,
        "xor" => BinOp::Xor,
        _ => return None,
    })
}

fn holds(op: CmpOp, order: Option<Ordering>) -> bool {
    match order {
        Some(Ordering::Less) => matches!(op, CmpOp::Lt | CmpOp::Le | CmpOp::Ne),
        Some(Ordering::Equal) => matches!(op, CmpOp::Eq | CmpOp::Le | CmpOp::Ge),
        Some(Ordering::Greater) => matches!(op, CmpOp::Gt | CmpOp::Ge | CmpOp::Ne),
        None => op == CmpOp::Ne,
    }
}

/// A list if `model` is one, else a tuple.
pub(super) fn like(model: &Object, items: Vec<Object>) -> Object {
    if let Object::List(_) = model { Object::list(items) } else { Object::tuple(items) }
}
