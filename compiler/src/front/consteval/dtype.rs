//! The spellings of number and record types, and their limits.

use std::rc::Rc;

use super::value::{self, Arguments, Opaque};
use super::{Object, Result, refuse};
use crate::request::Dtype::{self, *};
use crate::request::{Element, Field, Record};

/// Which of Python's objects for one type a module has. They are not all equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Spelling {
    /// `np.float32`
    Scalar,
    /// `np.dtype("float32")`
    Dtype,
    /// `numba.float32`
    Numba,
}

impl Spelling {
    pub(super) fn of(self, element: Element) -> Object {
        Opaque::Spelled(element, self).into()
    }
}

pub(super) const PACKED: &str = "this record is packed, unlike a C struct; add `align=True`";

/// The names that NumPy and Numba share.
pub(super) const NAMES: &[(&str, Dtype)] = &[
    ("bool_", Bool),
    ("int8", I8),
    ("int16", I16),
    ("int32", I32),
    ("int64", I64),
    ("uint8", U8),
    ("uint16", U16),
    ("uint32", U32),
    ("uint64", U64),
    ("float16", F16),
    ("bfloat16", BF16),
    ("float32", F32),
    ("float64", F64),
    ("complex64", C64),
    ("complex128", C128),
];

pub(super) fn named(name: &str) -> Option<Dtype> {
    NAMES.iter().find(|&&(it, _)| it == name).map(|&(_, dtype)| dtype)
}

pub(super) fn name(dtype: Dtype) -> &'static str {
    NAMES.iter().find(|&&(_, it)| it == dtype).map_or("", |(name, _)| name.trim_end_matches('_'))
}

pub(super) fn in_numpy(name: &str) -> Option<Dtype> {
    Some(match name {
        "bool" | "bool8" => Bool,
        "byte" => I8,
        "ubyte" => U8,
        "short" => I16,
        "ushort" => U16,
        "intc" => I32,
        "uintc" => U32,
        "int" | "int_" | "intp" | "long" | "longlong" => I64,
        "uint" | "uintp" | "ulong" | "ulonglong" => U64,
        "half" => F16,
        "single" => F32,
        "float" | "float_" | "double" => F64,
        "csingle" => C64,
        "complex" | "complex_" | "cdouble" | "cfloat" => C128,
        _ => return named(name),
    })
}

pub(super) fn in_numba(name: &str) -> Option<Dtype> {
    Some(match name {
        "boolean" => Bool,
        "char" => I8,
        "byte" | "uchar" => U8,
        "long_" | "ssize_t" => I64,
        "size_t" => U64,
        "float_" => F32,
        _ => return code(name).or_else(|| in_numpy(name)),
    })
}

/// A kind and a size in bytes, such as `f4`.
fn code(code: &str) -> Option<Dtype> {
    let (letter, size) = code.split_at_checked(1)?;
    let matches =
        |dtype: &Dtype| letter.starts_with(kind(*dtype)) && size == dtype.size().to_string();
    NAMES.iter().map(|&(_, dtype)| dtype).find(matches)
}

/// NumPy's letter for the kind of a type.
pub(super) fn kind(dtype: Dtype) -> char {
    match dtype {
        Bool => 'b',
        I8 | I16 | I32 | I64 => 'i',
        U8 | U16 | U32 | U64 => 'u',
        F8E4M3 | F8E5M2 | F16 | BF16 | F32 | F64 => 'f',
        C64 | C128 => 'c',
    }
}

/// The type of a complex type's parts; any other type itself.
pub(super) fn real_part(dtype: Dtype) -> Dtype {
    match dtype {
        C64 => F32,
        C128 => F64,
        other => other,
    }
}

/// The least and the greatest value of an integer type.
pub(super) fn bounds(dtype: Dtype) -> (i128, i128) {
    let count = 1i128 << (8 * dtype.size().min(8));
    if kind(dtype) == 'i' { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

/// NumPy's `promote_types`.
pub(super) fn promote(a: Dtype, b: Dtype) -> Dtype {
    let holds = |wide: Dtype, narrow: Dtype| {
        let (room, size) = (real_part(wide).size(), real_part(narrow).size());
        match (kind(narrow), kind(wide)) {
            ('b', _) => true,
            ('i', 'i') | ('u', 'u') | ('c', 'c') | ('f', 'c') => room >= size,
            ('f', 'f') => wide == narrow || room > size,
            ('u', 'i') => room > size,
            ('i' | 'u', 'f' | 'c') => room > size || room == 8,
            _ => false,
        }
    };
    let order = [a, b, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64, C64];
    order.into_iter().find(|&wide| holds(wide, a) && holds(wide, b)).unwrap_or(C128)
}

pub(super) fn element(object: &Object) -> Option<Element> {
    let dtype = match &object.unspelled() {
        Object::Type(element) => return Some(element.clone()),
        Object::Str(text) => match text.trim_start_matches(['<', '=', '|']) {
            "?" => Bool,
            "b" => I8,
            "B" => U8,
            "i" => I32,
            "I" => U32,
            "f" => F32,
            "d" => F64,
            text => code(text).or_else(|| in_numpy(text))?,
        },
        Object::External(path) => in_numpy(path.strip_prefix("builtins.")?)?,
        _ => return None,
    };
    Some(Element::Number(dtype))
}

pub(super) fn number_type(object: &Object) -> Result<Dtype> {
    match element(object) {
        Some(Element::Number(dtype)) => Ok(dtype),
        _ => object.is_not("a number type"),
    }
}

/// `np.dtype(..)`
pub(super) fn construct(arguments: Arguments, spelling: Spelling) -> Result<Object> {
    let ([spec], [align]) = arguments.bind(["dtype"], ["align"])?;
    match described(&spec, align.map_or(Ok(false), |align| align.truth())?, 0) {
        Ok(element) => Ok(spelling.of(element)),
        Err(why) => match record_of_table(&spec) {
            Some(Ok(record)) if spelling == Spelling::Dtype => Ok(Opaque::Packed(record).into()),
            _ => Err(why),
        },
    }
}

/// The fields that a table's `dtype` has, if any. No Rust code sees their layout, so it may be packed.
pub(super) fn record_of_table(spec: &Object) -> Option<Result<Record>> {
    let element = match (spec, spec.opaque()) {
        (_, Some(Opaque::Packed(record))) => return Some(Ok(record.clone())),
        (Object::List(_), _) => described(spec, true, 0),
        _ => Ok(element(spec)?),
    };
    element.map(|it| if let Element::Record(record) = it { Some(record) } else { None }).transpose()
}

fn described(spec: &Object, aligned: bool, depth: usize) -> Result<Element> {
    let (Object::List(list), 0..8) = (spec, depth) else {
        return element(spec).map_or_else(|| spec.is_not("a type"), Ok);
    };
    let fields = value::items(list)?
        .iter()
        .map(|it| field(it, aligned, depth))
        .collect::<Result<Vec<_>>>()?;
    let size =
        |field: &Field| field.shape.iter().try_fold(field.element.size(), |n, &m| n.checked_mul(m));
    let packed = fields.iter().try_fold(0u64, |sum, field| sum.checked_add(size(field)?));
    let record = Element::Record(Record { name: "record".into(), fields });
    match packed {
        Some(packed @ 0..=0xffff_ffff) if aligned || packed == record.size() => Ok(record),
        Some(0..=0xffff_ffff) => refuse(PACKED),
        _ => refuse("this record is too large"),
    }
}

fn field(spec: &Object, aligned: bool, depth: usize) -> Result<Field> {
    let Object::Tuple(parts) = spec else { return spec.is_not("a field's name and type") };
    let (name, ty, shape) = match &**parts {
        [name, ty] => (name, ty, Vec::new()),
        [name, ty, shape] => (name, ty, super::table::shape(shape)?),
        _ => return refuse("a field has a name, a type and perhaps a shape"),
    };
    Ok(Field {
        name: name.string()?.to_string(),
        element: described(ty, aligned, depth + 1)?,
        shape: shape.into_iter().map(|extent| extent as u64).collect(),
    })
}

/// The state of one of Numba's random number generators.
pub(super) fn random_state() -> Object {
    let word =
        |name: &str| Field { name: name.into(), element: Element::Number(U64), shape: Vec::new() };
    let fields = vec![word("s0"), word("s1")];
    Object::Type(Element::Record(Record { name: "xoroshiro128p".into(), fields }))
}

fn with_fields<const N: usize>(fields: [(&str, Object); N]) -> Object {
    let (names, values): (Vec<_>, Vec<_>) =
        fields.into_iter().map(|(name, it)| (name.into(), it)).unzip();
    Object::NamedTuple(names.into(), values.into())
}

/// `np.finfo(dtype)`
pub(super) fn finfo(dtype: Dtype) -> Result<Object> {
    let dtype = real_part(dtype);
    let (mantissa, max_exponent, digits) = match dtype {
        F16 => (10, 16, 3),
        BF16 => (7, 128, 2),
        F32 => (23, 128, 6),
        F64 => (52, 1024, 15),
        _ => return refuse(format!("`finfo` needs a float type, not {}", name(dtype))),
    };
    let typed = |value| Object::Typed(dtype, Rc::new(Object::Float(value)));
    let power = |exponent| libm::ldexp(1.0, exponent);
    let max = (2.0 - power(-mantissa)) * power(max_exponent - 1);
    Ok(with_fields([
        ("eps", typed(power(-mantissa))),
        ("epsneg", typed(power(-mantissa - 1))),
        ("max", typed(max)),
        ("min", typed(-max)),
        ("tiny", typed(power(2 - max_exponent))),
        ("smallest_normal", typed(power(2 - max_exponent))),
        ("smallest_subnormal", typed(power(2 - max_exponent - mantissa))),
        ("resolution", super::number::convert(&Object::Float(1.0 / 10f64.powi(digits)), dtype)?),
        ("precision", Object::Int(digits.into())),
        ("bits", Object::Int((8 * dtype.size()).into())),
        ("nmant", Object::Int(mantissa.into())),
        ("maxexp", Object::Int(max_exponent.into())),
        ("minexp", Object::Int((2 - max_exponent).into())),
        ("dtype", Spelling::Dtype.of(Element::Number(dtype))),
    ]))
}

/// `np.iinfo(dtype)`
pub(super) fn iinfo(dtype: Dtype) -> Result<Object> {
    if !matches!(kind(dtype), 'i' | 'u') {
        return refuse(format!("`iinfo` needs an integer type, not {}", name(dtype)));
    }
    let (min, max) = bounds(dtype);
    Ok(with_fields([
        ("min", Object::Int(min)),
        ("max", Object::Int(max)),
        ("bits", Object::Int((8 * dtype.size()).into())),
        ("dtype", Spelling::Dtype.of(Element::Number(dtype))),
    ]))
}

/// `sys.float_info`
pub(super) fn float_info() -> Object {
    with_fields([
        ("max", Object::Float(f64::MAX)),
        ("max_exp", Object::Int(f64::MAX_EXP.into())),
        ("max_10_exp", Object::Int(f64::MAX_10_EXP.into())),
        ("min", Object::Float(f64::MIN_POSITIVE)),
        ("min_exp", Object::Int(f64::MIN_EXP.into())),
        ("min_10_exp", Object::Int(f64::MIN_10_EXP.into())),
        ("dig", Object::Int(f64::DIGITS.into())),
        ("mant_dig", Object::Int(f64::MANTISSA_DIGITS.into())),
        ("epsilon", Object::Float(f64::EPSILON)),
        ("radix", Object::Int(2)),
        ("rounds", Object::Int(1)),
    ])
}
