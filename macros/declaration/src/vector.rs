//! Vectors and matrices: Rust's arrays, and the types of glam and nalgebra.
//!
//! chalco depends on neither crate. It knows their types by name, and asserts their layout.

use chalco_compiler::{Dtype, Element, Vector};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{GenericArgument, Path, PathArguments, Type};

use crate::element::{Resolved, Scope, Source, primitive};
use crate::report::bail;
use crate::rustc;

const MOST_NUMBERS: u64 = chalco_compiler::VECTOR_NUMBERS as u64;

/// Whose vector it is. The matrices of both are column-major.
#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    Glam,
    Nalgebra,
    /// A `Point`, which holds a vector of nalgebra's.
    NalgebraPoint,
}

/// The vector that `[T; N]` is, or the matrix that `[[T; M]; N]` is.
pub(crate) fn of_array(ty: &Type, array: &Resolved) -> syn::Result<Resolved> {
    let (Element::Number(dtype), Source::Builtin) = (&array.element, &array.source) else {
        bail!(ty, "a vector holds numbers: put any other array in a struct, or pass a tuple");
    };
    if array.shape.len() > 2 {
        bail!(ty, "a matrix has two axes: put a deeper array in a struct");
    } else if array.shape.iter().product::<u64>() > MOST_NUMBERS {
        bail!(ty, "a vector or matrix has at most {MOST_NUMBERS} numbers: use `&Array<T, N>`");
    }
    let element = Element::Vector(Vector::contiguous(*dtype, array.shape.clone()));
    Ok(Resolved { element, shape: Vec::new(), meant: array.whole(), source: Source::Builtin })
}

/// `None` if neither crate has a type of this name.
pub(crate) fn foreign(
    scope: Scope<'_>,
    path: &Path,
    name: &Ident,
    arguments: &[&GenericArgument],
) -> Option<syn::Result<Resolved>> {
    // A bare `Vec3` is more often the user's own alias, which deserves the usual error.
    let may_be_in = |crates: &[&str]| {
        let mut known = rustc::values("--extern").peekable();
        path.segments.len() > 1
            || known.peek().is_none()
            || known.any(|given| crates.iter().any(|name| given.contains(name)))
    };
    match arguments {
        [] if may_be_in(&["glam", "bevy"]) => glam(path, name).map(Ok),
        [GenericArgument::Type(number), counts @ ..] if may_be_in(&["nalgebra"]) => {
            nalgebra(scope, path, name, number, counts).transpose()
        }
        _ => None,
    }
}

fn glam(path: &Path, name: &Ident) -> Option<Resolved> {
    let text = name.to_string();
    let (prefix, kind) = text.split_at(text.find(['V', 'M', 'Q'])?);
    let number = match prefix {
        "" => "f32".into(),
        "D" => "f64".into(),
        "I" | "U" => prefix.to_lowercase() + "32",
        _ => prefix.to_lowercase(),
    };
    let (number, dtype) = primitive(&number).filter(|it| it.1 != Dtype::Bool)?;
    let (is_float, is_single) = (matches!(dtype, Dtype::F32 | Dtype::F64), dtype == Dtype::F32);
    // The shape, and the room that a column takes.
    let (shape, column) = match kind {
        "Vec2" => (vec![2], 2),
        "Vec3" => (vec![3], 3),
        "Vec4" => (vec![4], 4),
        "Vec3A" if is_single => (vec![3], 4),
        "Quat" if is_float => (vec![4], 4),
        "Mat2" if is_float => (vec![2, 2], 2),
        "Mat3" if is_float => (vec![3, 3], 3),
        "Mat4" if is_float => (vec![4, 4], 4),
        "Mat3A" if is_single => (vec![3, 3], 4),
        _ => return None,
    };
    let mut vector = column_major(dtype, shape, column);
    if is_single && vector.size.is_multiple_of(16) {
        vector.alignment = 16;
    }
    let number = format_ident!("{number}");
    Some(resolved(vector, Library::Glam, path, name, quote!(::core::primitive::#number)))
}

fn nalgebra(
    scope: Scope<'_>,
    path: &Path,
    name: &Ident,
    number: &Type,
    counts: &[&GenericArgument],
) -> syn::Result<Option<Resolved>> {
    let text = name.to_string();
    let (kind, digits) = text.split_at(text.find(char::is_numeric).unwrap_or(text.len()));
    let kind = kind.strip_prefix('S').filter(|_| digits.is_empty()).unwrap_or(kind);
    if !["Vector", "Point", "Matrix"].contains(&kind) || text == "Vector" || text == "Matrix" {
        return Ok(None);
    }
    let given = counts.iter().map(|count| scope.count(count)).collect::<syn::Result<Vec<_>>>()?;
    let named = digits.split('x').filter_map(|digits| digits.parse().ok());
    let shape = match (kind, &named.chain(given.clone()).collect::<Vec<u64>>()[..]) {
        ("Vector" | "Point", &[rows]) => vec![rows],
        ("Matrix", &[side]) => vec![side, side],
        ("Matrix", &[rows, columns]) => vec![rows, columns],
        _ => return Ok(None),
    };
    if !(1..=MOST_NUMBERS).contains(&shape.iter().fold(1, |all: u64, &it| all.saturating_mul(it))) {
        bail!(path, "a vector or matrix has from 1 to {MOST_NUMBERS} numbers");
    }
    let Resolved { element: Element::Number(dtype), meant, source: Source::Builtin, .. } =
        scope.resolve(number)?
    else {
        bail!(number, "a vector holds numbers");
    };
    let mut path = path.clone();
    if let Some(last) = path.segments.last_mut() {
        let counts = given.into_iter().map(proc_macro2::Literal::u64_unsuffixed);
        last.arguments = PathArguments::AngleBracketed(syn::parse_quote!(<#meant #(, #counts)*>));
    }
    let library = if kind == "Point" { Library::NalgebraPoint } else { Library::Nalgebra };
    let column = shape[0];
    Ok(Some(resolved(column_major(dtype, shape, column), library, &path, name, meant)))
}

fn column_major(dtype: Dtype, shape: Vec<u64>, column: u64) -> Vector {
    let size = column * shape.get(1).unwrap_or(&1) * dtype.size();
    let (strides, alignment) =
        ([1, column][..shape.len()].into(), Element::Number(dtype).alignment());
    Vector { dtype, shape, strides, size, alignment }
}

fn resolved(
    vector: Vector,
    library: Library,
    path: &Path,
    name: &Ident,
    number: TokenStream,
) -> Resolved {
    let source = Source::Foreign { library, name: name.clone(), number };
    let (element, meant) = (Element::Vector(vector), path.to_token_stream());
    Resolved { element, shape: Vec::new(), meant, source }
}
