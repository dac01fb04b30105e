//! Python's built-in functions.

use std::cmp::Ordering;

use super::dtype::Spelling;
use super::iteration::{Lazy, Sequence};
use super::scope::Kind;
use super::value::{Arguments, Opaque};
use super::{Evaluator, Object, Result, call, external, number, paths, refuse};
use crate::front::syntax::ast::BinOp;
use crate::request::{Dtype, Element};
use crate::source::Span;

impl Evaluator {
    pub(super) fn call_builtin(&mut self, name: &str, mut arguments: Arguments) -> Result<Object> {
        match name {
            "print"
                if arguments.take("file").is_none_or(|it| matches!(it, Object::External(_))) =>
            {
                // It may call a method of an instance.
                self.propagate_escapes();
                Ok(Object::None)
            }
            "print" => Err(call::cannot_call(name)),
            "globals" | "locals" | "vars" => {
                let args = arguments.all()?;
                let scope = match (name, &args[..], &self.caller) {
                    ("globals", [], Some(caller)) => caller.globals(),
                    (_, [], Some(caller)) if matches!(caller.kind(), Kind::Module) => caller,
                    ("vars", [Object::Namespace(module)], _) if module.is_module() => module,
                    _ => return Err(call::cannot_call(name)),
                };
                Ok(Opaque::Variables(scope.clone()).into())
            }
            "dict" => self.dict_of(arguments),
            "range" => range(&arguments.all()?),
            "min" => self.extreme(arguments, Ordering::Less),
            "max" => self.extreme(arguments, Ordering::Greater),
            "sum" => {
                let ([items], [start]) = arguments.bind([""], ["start"])?;
                self.sum(start.unwrap_or(Object::Int(0)), &items)
            }
            "round" => {
                let ([value], [digits]) = arguments.bind(["number"], ["ndigits"])?;
                round(&value, digits)
            }
            "enumerate" => {
                let ([items], [start]) = arguments.bind(["iterable"], ["start"])?;
                let start = start.map_or(Ok(0), |it| it.integer())?;
                Ok(Lazy::of(Sequence::Enumerate(start), vec![items]))
            }
            "sorted" => {
                let reverse = arguments.take("reverse");
                let [items] = arguments.exactly()?;
                self.sorted(&items, reverse).map(Object::list)
            }
            _ => self.call_positional(name, &arguments.all()?),
        }
    }

    fn call_positional(&mut self, name: &str, args: &[Object]) -> Result<Object> {
        Ok(match (name, args) {
            ("len", [array]) if let Some(table) = array.on_device() => {
                Object::size(table.length()?)
            }
            ("len", [array]) if let Some((records, None)) = array.as_records() => {
                records.columns.iter().try_for_each(Object::check_intact)?;
                Object::size(records.length)
            }
            ("len", [items]) => Object::size(items.length()?),
            ("abs", [value @ Object::NamedTuple(..)]) => self.call_special(value, "__abs__", [])?,
            ("abs", [value]) => self.map(value, number::absolute)?,
            ("bool", [value]) => Object::Bool(value.truth()?),
            ("int", [Object::Str(text)]) => {
                text.trim().parse().map(Object::Int).or_else(|_| unparsed(text))?
            }
            ("int", [value]) => Object::Int(number::truncated(value)?),
            ("float", [Object::Str(text)]) => {
                text.trim().parse().map(Object::Float).or_else(|_| unparsed(text))?
            }
            ("float", [value]) => Object::Float(value.real()?),
            ("complex", [value]) => number::cast(value, Dtype::C128)?,
            ("complex", [real, imag]) => Object::Complex(real.real()?, imag.real()?),
            ("str", [Object::Int(value)]) => Object::Str(value.to_string().into()),
            ("str", [text @ Object::Str(_)]) => text.clone(),
            ("str", [Object::Opaque(it)]) if let Opaque::Path(path) = &**it => paths::text(path)?,
            ("ord", [Object::Str(text)]) if text.chars().count() == 1 => {
                Object::Int(text.chars().map(|it| i128::from(u32::from(it))).sum())
            }
            ("pow", [base, exponent]) => self.binary(BinOp::Pow, base, exponent)?,
            ("pow", [base, exponent, modulus]) => {
                modular_power(base.integer()?, exponent.integer()?, modulus.integer()?)?
            }
            ("divmod", [a, b]) => {
                Object::tuple([self.binary(BinOp::FloorDiv, a, b)?, self.binary(BinOp::Mod, a, b)?])
            }
            ("tuple", []) => Object::tuple([]),
            ("list", []) => Object::list(Vec::new()),
            ("tuple", [items]) => Object::tuple(self.iterate(items)?),
            ("list", [items]) => Object::list(self.iterate(items)?),
            ("reversed", [items @ (Object::List(_) | Object::Table(_))]) => {
                Lazy::of(Sequence::Reversed(items.length()?), vec![items.clone()])
            }
            ("reversed", [Object::Dict(_)]) => return Err(call::cannot_call(name)),
            ("reversed", [items]) if !matches!(items.opaque(), Some(Opaque::Lazy(_))) => Lazy::of(
                Sequence::Reversed(items.length()?),
                vec![Object::tuple(self.iterate(items)?)],
            ),
            ("zip", _) => Lazy::of(Sequence::Zip, args.to_vec()),
            ("map", [function, lists @ ..]) => {
                Lazy::of(Sequence::Map(function.clone()), lists.to_vec())
            }
            ("any" | "all", [items]) => {
                let mut cursor = self.cursor(items)?;
                while let Some(item) = self.advance(&mut cursor)? {
                    if item.truth()? == (name == "any") {
                        return Ok(Object::Bool(name == "any"));
                    }
                }
                Object::Bool(name == "all")
            }
            ("getattr", [owner, name]) => self.get_attribute(owner, name.string()?)?,
            ("hasattr", [Object::External(module), Object::Str(name)])
                if self.patch_of(&format!("{module}.{name}")).is_none()
                    && let Some(is_there) = super::triton::has(module, name) =>
            {
                Object::Bool(is_there)
            }
            ("setattr", [owner, name, value]) => {
                self.set_attribute(owner, name.string()?, Some(value.clone()))?;
                Object::None
            }
            ("staticmethod", [Object::Function(function)]) => {
                self.functions.mark_static(function);
                args[0].clone()
            }
            ("property", [getter @ Object::Function(_)]) => Opaque::Property(getter.clone()).into(),
            ("classmethod", [function @ Object::Function(_)]) => {
                Opaque::ClassMethod(function.clone()).into()
            }
            ("isinstance", [value, class]) => Object::Bool(is_instance(value, class)?),
            ("callable", [value]) if let Some(is_callable) = is_callable(value) => {
                Object::Bool(is_callable)
            }
            ("slice", [_] | [_, _] | [_, _, _]) => slice(args)?,
            ("type", [Object::Typed(dtype, _)]) => Spelling::Scalar.of(Element::Number(*dtype)),
            _ => {
                return Err(args
                    .iter()
                    .find_map(Object::doubt)
                    .cloned()
                    .unwrap_or_else(|| call::cannot_call(name)));
            }
        })
    }

    /// `itertools.product`
    pub(super) fn combinations(&mut self, mut arguments: Arguments) -> Result<Object> {
        let repeat = arguments.take("repeat").map_or(Ok(1), |it| it.integer())?;
        let Ok(repeat) = usize::try_from(repeat) else {
            return refuse("`repeat` can't be negative");
        };
        let lists = arguments.all()?;
        let mut rows = vec![Vec::new()];
        for list in lists.iter().cycle().take(lists.len().saturating_mul(repeat)) {
            let items = self.iterate(list)?;
            let width = rows.first().map_or(0, Vec::len) + 1;
            self.spend((rows.len() * items.len()).saturating_mul(width).saturating_add(1))?;
            let longer = |row: &Vec<Object>| -> Vec<_> {
                items.iter().map(|item| [&row[..], std::slice::from_ref(item)].concat()).collect()
            };
            rows = rows.iter().flat_map(longer).collect();
        }
        let rows = Object::list(rows.into_iter().map(Object::tuple).collect());
        Ok(Lazy::of(Sequence::Same, vec![rows]))
    }

    fn extreme(&mut self, arguments: Arguments, wanted: Ordering) -> Result<Object> {
        let mut items = arguments.all()?;
        if let [only] = &items[..] {
            items = self.iterate(only)?;
        }
        let Some((first, rest)) = items.split_first() else {
            return refuse("this sequence is empty");
        };
        let better =
            |best, item| Ok(if self.order(item, best)? == Some(wanted) { item } else { best });
        rest.iter().try_fold(first, better).cloned()
    }

    /// Floats are added with compensation, as CPython has done since 3.12.
    fn sum(&mut self, start: Object, items: &Object) -> Result<Object> {
        let (mut total, mut lost) = (start, 0.0);
        self.for_each(items, |evaluator, item| {
            let next = evaluator.binary(BinOp::Add, &total, &item)?;
            if let (&Object::Float(a), &Object::Float(b), &Object::Float(sum)) =
                (&total, &item, &next)
            {
                lost += if a.abs() >= b.abs() { (a - sum) + b } else { (b - sum) + a };
            }
            total = next;
            Ok(())
        })?;
        Ok(match total {
            Object::Float(sum) if lost != 0.0 && lost.is_finite() => Object::Float(sum + lost),
            other => other,
        })
    }

    /// `math.prod`
    pub(super) fn product(&mut self, arguments: Arguments) -> Result<Object> {
        let [items] = arguments.exactly()?;
        self.iterate(&items)?
            .iter()
            .try_fold(Object::Int(1), |total, item| self.binary(BinOp::Mul, &total, item))
    }

    /// `functools.reduce`
    pub(super) fn reduce(&mut self, arguments: Arguments, span: Span) -> Result<Object> {
        if matches!(arguments.positional.get(2), Some(Object::None)) {
            return refuse("`reduce` can't start from `None` at build time");
        }
        let ([function, items], [start]) = arguments.bind(["", ""], ["initial"])?;
        let (mut cursor, mut total) = (self.cursor(&items)?, start);
        while let Some(item) = self.advance(&mut cursor)? {
            total = Some(match total {
                Some(total) => self.apply(&function, Arguments::of([total, item]), span),
                None => item,
            });
        }
        total.map_or_else(|| refuse("this sequence is empty"), Ok)
    }

    pub(super) fn sorted(
        &mut self,
        items: &Object,
        reverse: Option<Object>,
    ) -> Result<Vec<Object>> {
        let after = if reverse.map_or(Ok(false), |it| it.truth())? {
            Ordering::Less
        } else {
            Ordering::Greater
        };
        let mut sorted: Vec<Object> = Vec::new();
        // The standard library's sorts can't stop at a comparison that fails.
        for item in self.iterate(items)? {
            let (mut low, mut high) = (0, sorted.len());
            while low < high {
                let middle = low.midpoint(high);
                self.spend(1)?;
                match self.order(&sorted[middle], &item)? {
                    None => return refuse("NaN can't be sorted"),
                    Some(order) if order == after => high = middle,
                    Some(_) => low = middle + 1,
                }
            }
            sorted.insert(low, item);
        }
        Ok(sorted)
    }
}

fn unparsed(text: &str) -> Result<Object> {
    refuse(format!("{text:?} can't be read as a number at build time"))
}

fn range(args: &[Object]) -> Result<Object> {
    let (start, stop, step) = match args.iter().map(Object::integer).collect::<Result<Vec<_>>>()?[..]
    {
        [stop] => (0, stop, 1),
        [start, stop] => (start, stop, 1),
        [start, stop, step] if step != 0 => (start, stop, step),
        _ => return refuse("`range` takes one to three integers, and its step can't be zero"),
    };
    let distance = stop
        .checked_sub(start)
        .map(|it| if (it < 0) == (step < 0) { it.unsigned_abs() } else { 0 });
    match distance.and_then(|it| it.div_ceil(step.unsigned_abs()).try_into().ok()) {
        Some(len) => Ok(Opaque::Range { start, step, len }.into()),
        None => refuse("this range is too long"),
    }
}

fn slice(args: &[Object]) -> Result<Object> {
    let mut parts = [None; 3];
    for (part, given) in parts.iter_mut().skip(usize::from(args.len() == 1)).zip(args) {
        *part = (!matches!(given, Object::None)).then(|| given.integer()).transpose()?;
    }
    Ok(Opaque::Slice(parts).into())
}

fn is_callable(value: &Object) -> Option<bool> {
    use Object::{Dict, External, Function, List, NamedTuple, Namespace, Str, Table, Tuple};
    Some(match (value, value.opaque()) {
        (Function(_) | Object::NamedTupleClass(_), _) => true,
        (_, Some(Opaque::Partial(..) | Opaque::BoundMethod(..))) => true,
        (Namespace(scope), _) if scope.opened().is_none() => {
            !scope.is_module() && !scope.is_instance()
        }
        (External(path), _) if external::is_code(path) => {
            let is_function =
                ["builtins.", "math.", "numpy.", "operator."].iter().any(|it| path.starts_with(it));
            return is_function.then_some(true);
        }
        (Object::None | Str(_) | Tuple(_) | NamedTuple(..) | List(_) | Dict(_) | Table(_), _) => {
            false
        }
        _ if value.is_number() => false,
        _ => return None,
    })
}

fn round(value: &Object, digits: Option<Object>) -> Result<Object> {
    match (value, digits.map(|it| it.integer()).transpose()?) {
        (Object::Int(_), None | Some(0..)) => Ok(value.clone()),
        (_, None) if value.integer().is_ok() => value.integer().map(Object::Int),
        (_, None) => {
            number::truncated(&Object::Float(value.real()?.round_ties_even())).map(Object::Int)
        }
        // Formatting rounds the exact value, half to even, as Python does.
        (Object::Float(value), Some(digits @ 0..=400)) => {
            Ok(Object::Float(format!("{value:.*}", digits as usize).parse().unwrap_or(*value)))
        }
        _ => value.real().and_then(|_| refuse("this rounding is not supported at build time")),
    }
}

fn modular_power(base: i128, exponent: i128, modulus: i128) -> Result<Object> {
    if exponent < 0 || !(1..=1 << 64).contains(&modulus) {
        return refuse("this modular power is not supported at build time");
    }
    let (base, modulus) = (base.rem_euclid(modulus) as u128, modulus as u128);
    let step = |power: u128, bit: u32| {
        power * power % modulus * if exponent >> bit & 1 == 1 { base } else { 1 } % modulus
    };
    Ok(Object::Int((0..127u32).rev().fold(1, step) as i128))
}

fn is_instance(value: &Object, class: &Object) -> Result<bool> {
    if matches!(value, Object::External(_) | Object::Opaque(_) | Object::Type(_)) {
        return value.is_not("a plain value");
    }
    let value = if let Object::Member(_) = value
        && !matches!(class, Object::Namespace(_) | Object::Tuple(_))
    {
        value.plain()
    } else {
        value
    };
    Ok(match class {
        Object::Namespace(class) if class.enumeration().is_some() => {
            matches!(value, Object::Member(it) if it.class.ancestry().any(|it| it.same(class)))
        }
        Object::Tuple(classes) => {
            return classes.iter().try_fold(false, |is, it| Ok(is || is_instance(value, it)?));
        }
        Object::External(path) => match &**path {
            "builtins.bool" => matches!(value, Object::Bool(_)),
            "builtins.int" => matches!(value, Object::Bool(_) | Object::Int(_)),
            "builtins.float" => matches!(value, Object::Float(_) | Object::Typed(Dtype::F64, _)),
            "builtins.str" => matches!(value, Object::Str(_)),
            "builtins.tuple" => matches!(value, Object::Tuple(_) | Object::NamedTuple(..)),
            "builtins.list" => matches!(value, Object::List(_)),
            "builtins.dict" => matches!(value, Object::Dict(_)),
            "numpy.ndarray" => matches!(value, Object::Table(_)),
            _ => return Err(call::cannot_call("isinstance")),
        },
        _ => return Err(call::cannot_call("isinstance")),
    })
}
