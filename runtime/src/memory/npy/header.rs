//! What a `.npy` file says of its array. npyz parses and prints it.

use std::any::type_name;
use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::Failure;
use crate::base::require;
use crate::memory::{Class, Numeric, scalars};
use crate::{Error, Result};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_TEXT_BYTES: usize = 10_000;
const CLASSES: [(TypeChar, Class); 5] = [
    (TypeChar::Bool, Class::Bool),
    (TypeChar::Int, Class::Int),
    (TypeChar::Uint, Class::UInt),
    (TypeChar::Float, Class::Float),
    (TypeChar::Complex, Class::Complex),
];

pub(super) struct Header {
    /// Where the data begins.
    pub bytes: u64,
    pub shape: Vec<usize>,
    pub is_fortran: bool,
    kind: (Class, usize),
    is_swapped: bool,
}

impl Header {
    pub fn read(file: &mut impl Read) -> Result<Header, Failure> {
        let mut bytes = Vec::new();
        let mut extend = |bytes: &mut Vec<u8>, more: usize| {
            file.by_ref().take(more as u64).read_to_end(bytes).map(|read| read == more)
        };
        let mut is_whole = extend(&mut bytes, MAGIC.len() + 2)?;
        require_magic(&bytes)?;
        let start = if bytes.get(MAGIC.len()) == Some(&1) { 10 } else { 12 };
        is_whole = is_whole && extend(&mut bytes, start - 8)?;
        let len = bytes.iter().skip(8).rev().fold(0, |len, &byte| len << 8 | usize::from(byte));
        if len > MAX_TEXT_BYTES {
            return Err(
                Error::invalid(format!("its header is damaged: it claims {len} bytes")).into()
            );
        }
        if !(is_whole && extend(&mut bytes, len)?) {
            return Err(Error::invalid("it is cut short within its header").into());
        }
        prepare(&mut bytes[start..])?;
        Ok(Header::parse(&bytes)?)
    }

    fn parse(bytes: &[u8]) -> Result<Header> {
        let header = NpyHeader::from_reader(bytes)
            .map_err(|error| Error::invalid(format!("its header is damaged: {error}")))?;
        let dtype = header.dtype();
        let number = match &dtype {
            DType::Plain(plain) => {
                CLASSES.iter().find(|it| it.0 == plain.type_char()).map(|it| (it.1, plain))
            }
            _ => None,
        };
        let Some((class, plain)) = number else {
            let held = match dtype {
                _ if dtype.uses_pickled_array() => "Python objects".to_owned(),
                DType::Record(_) => format!("records of {}", dtype.descr()),
                _ => format!("the dtype {}", dtype.descr()),
            };
            return Err(Error::invalid(format!("it holds {held}, and only numbers can be loaded")));
        };
        let extent = |&extent: &u64| usize::try_from(extent).unwrap_or(usize::MAX);
        let native = [Endianness::of_machine(), Endianness::Irrelevant];
        Ok(Header {
            bytes: bytes.len() as u64,
            shape: header.shape().iter().map(extent).collect(),
            is_fortran: header.order() == Order::Fortran,
            kind: (class, plain.size_field() as usize),
            is_swapped: !native.contains(&plain.endianness()),
        })
    }

    pub fn require_kind(&self, kind: (Class, usize), element: &str) -> Result<()> {
        let [held, wanted] = [self.kind, kind].map(|(class, bytes)| class.name(8 * bytes));
        require!(
            self.kind == kind,
            "it holds {held}, but `{element}` needs {wanted}: load it as it is, or convert it with \
             `astype` before it is saved"
        );
        Ok(())
    }

    /// Fails unless the array takes exactly the bytes that follow the header.
    pub fn require_data(&self, held: u64) -> Result<()> {
        let Header { shape, kind: (_, bytes), .. } = self;
        let needed = shape.iter().fold(*bytes as u128, |all, &n| all.saturating_mul(n as u128));
        let held = u128::from(held);
        let cause = match needed > held {
            true => "it is cut short",
            false => "it is damaged, or holds more than one array",
        };
        require!(
            needed == held,
            "{cause}: shape {shape:?} needs {needed} bytes of data, and it has {held}"
        );
        Ok(())
    }

    /// Puts whole elements in this machine's order of bytes.
    pub fn make_native(&self, data: &mut [u8]) {
        let (class, bytes) = self.kind;
        if self.is_swapped {
            let part = if class == Class::Complex { bytes / 2 } else { bytes };
            data.chunks_exact_mut(part).for_each(<[u8]>::reverse);
        }
    }
}

fn require_magic(start: &[u8]) -> Result<()> {
    require!(!start.is_empty(), "it is empty");
    require!(
        !start.starts_with(b"PK"),
        "it is an archive, such as `np.savez` and `torch.save` write: save one array with `np.save`"
    );
    require!(!start.starts_with(b"\x1f\x8b"), "it is compressed with gzip: unpack it first");
    require!(
        start.starts_with(MAGIC) || MAGIC.starts_with(start),
        "it doesn't start as a .npy file does"
    );
    Ok(())
}

/// Blanks the `L` that Python 2 put after an extent, and refuses extents whose product would
/// overflow inside npyz.
fn prepare(text: &mut [u8]) -> Result<()> {
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
    for list in String::from_utf8_lossy(text).split(['(', ')', '[', ']']) {
        let extents = list.split(',').filter_map(|extent| extent.trim().parse::<u128>().ok());
        let count = extents.fold(1u128, |count, extent| count.saturating_mul(extent.max(1)));
        require!(count <= isize::MAX as u128, "its shape ({list}) is too large for any array");
    }
    Ok(())
}

/// The header of an array of `T`s in row-major order.
pub(super) fn describe<T: Numeric>(shape: &[usize]) -> Result<Vec<u8>> {
    let (class, bytes) = scalars::kind::<T>();
    let order = if bytes == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let letter = CLASSES.iter().find(|it| it.1 == class).map(|it| it.0.to_str());
    let plain = letter.and_then(|letter| format!("{}{letter}{bytes}", order.to_str()).parse().ok());
    let Some(plain) = plain else {
        let reason = format!("NumPy has no type for `{}`: convert it first", type_name::<T>());
        return Err(Error::invalid(reason));
    };
    let shape = Vec::from_iter(scalars::shape_of::<T>(shape).iter().map(|&extent| extent as u64));
    let options = WriteOptions::new_header_only().dtype(DType::Plain(plain)).shape(&shape);
    Ok(options.writer(Vec::new()).write_header_only().expect("a vector takes any bytes"))
}
