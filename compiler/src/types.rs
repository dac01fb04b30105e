//! The types that Rust passes to a kernel, and their layout.

/// The type of a [`Param`](crate::Param).
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum ParamType {
    Value(Element),
    Tuple(Vec<ParamType>),
    Slice {
        element: Element,
        mutable: bool,
    },
    Array {
        element: Element,
        rank: usize,
        mutable: bool,
    },
    /// An `Option`: a word that says whether it is there, then the words of what it holds.
    Optional(Box<ParamType>),
}

/// What an array holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Element {
    Number(Dtype),
    Vector(Vector),
    Record(Record),
}

/// A vector or a matrix of numbers, such as `[f32; 3]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Vector {
    /// The type of its numbers.
    pub dtype: Dtype,
    /// Its extents, outermost first. None is 0.
    pub shape: Vec<u64>,
    /// The distance between neighbours along each axis, in numbers.
    pub strides: Vec<u64>,
    /// In bytes, padding included.
    pub size: u64,
    /// In bytes.
    pub alignment: u64,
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
            Self::Vector(vector) => vector.size,
            Self::Record(record) => {
                let end = record.layout().last().map_or(0, |(field, at)| at + field.size());
                end.next_multiple_of(self.alignment())
            }
        }
    }

    /// The bytes of its numbers, which leaves out any padding.
    pub(crate) fn filled_size(&self) -> u64 {
        let count = |shape: &[u64]| shape.iter().product::<u64>();
        match self {
            Self::Number(dtype) => dtype.size(),
            Self::Vector(vector) => vector.dtype.size() * count(&vector.shape),
            Self::Record(record) => {
                record.fields.iter().map(|it| it.element.filled_size() * count(&it.shape)).sum()
            }
        }
    }

    /// The alignment in bytes.
    pub fn alignment(&self) -> u64 {
        match self {
            Self::Number(dtype @ (Dtype::C64 | Dtype::C128)) => dtype.size() / 2,
            Self::Number(dtype) => dtype.size(),
            Self::Vector(vector) => vector.alignment,
            Self::Record(record) => {
                record.fields.iter().map(|field| field.element.alignment()).max().unwrap_or(1)
            }
        }
    }
}

impl Vector {
    /// Nested Rust arrays of this shape.
    pub fn contiguous(dtype: Dtype, shape: Vec<u64>) -> Self {
        let count = |extents: &[u64]| extents.iter().fold(1u64, |all, &it| all.saturating_mul(it));
        let strides = (0..shape.len()).map(|axis| count(&shape[axis + 1..])).collect();
        let (size, alignment) =
            (count(&shape).saturating_mul(dtype.size()), Element::Number(dtype).alignment());
        Self { dtype, shape, strides, size, alignment }
    }

    pub(crate) fn extents(&self) -> Vec<usize> {
        self.shape.iter().map(|&extent| extent as usize).collect()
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
