//! What a Rust module defines for the Python code in it.

use crate::request::{Body, Dtype, Element, Literal, Param, ParamType, Promotion};

/// What a name of a `#[gpu_module]` is.
#[derive(Clone, Debug)]
pub enum Definition {
    /// A `const`.
    Constant(Constant),
    /// A struct, an alias or a generic parameter.
    Type(Element),
    /// A fieldless enum, with the value of each variant.
    Enum(Vec<(String, i128)>),
    /// A `#[gpu_fn]`.
    Function(Helper),
    /// Something that Python can't see, and why.
    Hidden(String),
    /// Something that the kernel never names, and so doesn't depend on.
    Unused,
}

/// The value of a Rust constant.
#[derive(Clone, Debug)]
pub enum Constant {
    /// A value that has no NumPy type.
    Plain(Literal),
    /// A number of this type.
    Number(Dtype, Literal),
    /// An array's items, which are all of one type.
    Array(Vec<Constant>),
    /// A tuple's items.
    Tuple(Vec<Constant>),
    /// A struct's fields, in order.
    Record(Vec<(String, Constant)>),
}

/// A Python function with Rust's types.
#[derive(Clone, Debug)]
pub struct Helper {
    /// Its Python code.
    pub body: Body,
    /// One for each combination of its generics. There is at least one.
    pub instances: Vec<HelperInstance>,
    /// `None` chooses by the body's kind and imports.
    pub promotion: Option<Promotion>,
    /// Allows approximations, whatever its caller does.
    pub fastmath: bool,
    /// Keeps multiplications and additions apart, whatever its caller does.
    pub no_fma: bool,
    /// The helper that gives its slopes, in place of those of its code.
    pub derivative: Option<String>,
}

/// A [`Helper`] with its generics replaced.
#[derive(Clone, Debug)]
pub struct HelperInstance {
    /// What its arguments are converted to.
    pub params: Vec<Param>,
    /// What its result is converted to, if it has one.
    pub result: Option<ParamType>,
    /// The value of each generic parameter, and of the generic types that follow from those.
    pub generics: Vec<(String, Definition)>,
}
