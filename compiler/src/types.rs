//! The types that Rust passes to a kernel, and their layout.

/// The type of a [`Param`](crate::Param).
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum ParamType {
    Value(Element),
    Tuple(Vec<ParamType>),
    Slice { element: Element, mutable: bool },
    Array { element: Element, rank: usize, mutable: bool },
}

/// What an array holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Element {
    Number(Dtype),
    Record(Record),
}

/// A `#[repr(C)]` struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
}

/// A field of a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Field {
    pub name: String,
    pub element: Element,
    /// The extents of a field such as `[[f32; 3]; 2]`, outermost first; empty for one element.
    pub shape: Vec<u64>,
}

/// A NumPy number type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Dtype {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    /// Four bits of exponent and three of fraction, with no infinity. Only tile kernels have it.
    F8E4M3,
    /// Five bits of exponent and two of fraction. Only tile kernels have it.
    F8E5M2,
    F32,
    F64,
    /// Two `f32`.
    C64,
    /// Two `f64`.
    C128,
}

impl Dtype {
    /// The size in bytes.
    pub fn size(self) -> u64 {
        match self {
            Self::Bool | Self::I8 | Self::U8 | Self::F8E4M3 | Self::F8E5M2 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::C64 => 8,
            Self::C128 => 16,
        }
    }
}

impl Element {
    /// The size in bytes, padding included.
    pub fn size(&self) -> u64 {
        match self {
            Self::Number(dtype) => dtype.size(),
            Self::Record(record) => {
                let end = record.layout().last().map_or(0, |(field, at)| at + field.size());
                end.next_multiple_of(self.alignment())
            }
        }
    }

    /// The alignment in bytes.
    pub fn alignment(&self) -> u64 {
        match self {
            Self::Number(dtype @ (Dtype::C64 | Dtype::C128)) => dtype.size() / 2,
            Self::Number(dtype) => dtype.size(),
            Self::Record(record) => {
                record.fields.iter().map(|field| field.element.alignment()).max().unwrap_or(1)
            }
        }
    }
}

impl Record {
    /// Each field with its offset in bytes.
    pub fn layout(&self) -> impl Iterator<Item = (&Field, u64)> {
        self.fields.iter().scan(0u64, |end, field| {
            let at = end.next_multiple_of(field.element.alignment());
            *end = at + field.size();
            Some((field, at))
        })
    }
}

impl Field {
    fn size(&self) -> u64 {
        self.element.size() * self.shape.iter().product::<u64>()
    }
}
