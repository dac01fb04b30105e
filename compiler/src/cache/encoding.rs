//! The bytes of a cache entry. Only the build of the compiler that wrote them uses them.

use std::ffi::OsString;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use chalco_contract::{Axis, Edit, Input, Replacement, Roles, Target, TensorMap};

use super::Entry;
use crate::disk::{Observation, Query};
use crate::{Argument, Compiled, Inline, Message, Outcome, Part, PrintedVersion};

pub(super) trait Encode: Sized {
    fn encode(&self, out: &mut Vec<u8>);
    /// Takes a value off the front of `bytes`.
    fn decode(bytes: &mut &[u8]) -> Option<Self>;
}

/// A struct is its fields in order. One that is left out fails to build.
macro_rules! structs {
    ($($name:ident { $($field:ident),* $(,)? })*) => {$(
        impl Encode for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                $(self.$field.encode(out);)*
            }

            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Encode::decode(bytes)?),* })
            }
        }
    )*};
}

/// A type that is stored as another, with the conversions there and back.
macro_rules! converted {
    ($($name:ty as $stored:ty: $there:expr, $back:expr;)*) => {$(
        impl Encode for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                let there: fn(&Self) -> $stored = $there;
                there(self).encode(out);
            }

            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                let back: fn($stored) -> Option<Self> = $back;
                back(Encode::decode(bytes)?)
            }
        }
    )*};
}

structs! {
    Entry { key, observations, outcome }
    Observation { query, path, answer }
    Outcome { kernel, errors, warnings, files, absent }
    Message { full, inline }
    Inline { code, line, bytes, text }
    Compiled {
        entry, versions, cuda, rust, bytecode, ir, static_shared_bytes, max_threads,
        cooperative, leaves_gaps, has_dynamic_shared, axes, surplus_words, words, arguments,
        is_tiled, configuration, is_differentiable, derived, others,
    }
    PrintedVersion { name, coarsening, modules, edits, rereads, shared_bytes, maps, roles }
    Roles { consumers, blocks, is_persistent }
    TensorMap { address, stride, factor, line_bytes, lines }
    Edit { start, len, new }
}

converted! {
    bool as u64: |&it| it.into(), |it| Some(it != 0);
    u8 as u64: |&it| it.into(), |it| it.try_into().ok();
    [u32; 3] as Vec<u32>: |it| it.into(), |it| it.try_into().ok();
    u32 as u64: |&it| it.into(), |it| it.try_into().ok();
    usize as u64: |&it| it as u64, |it| it.try_into().ok();
    Query as usize: |&it| it as usize, |it| Query::ALL.get(it).copied();
    Target as usize: |&it| it as usize, |it| Target::ALL.get(it).copied();
    Range<usize> as (usize, usize): |it| (it.start, it.end), |(start, end)| Some(start..end);
    RangeInclusive<usize> as (usize, usize): |it| it.clone().into_inner(), |(a, b)| Some(a..=b);
    // An entry with a path that is not UTF-8 can't be read back.
    OsString as Option<String>: |it| it.to_str().map(String::from), |it| it.map(OsString::from);
    PathBuf as OsString: |it| it.into(), |it| Some(it.into());
}

impl Encode for Argument {
    fn encode(&self, out: &mut Vec<u8>) {
        matches!(self, Self::Array { .. }).encode(out);
        match self {
            Self::Array { word } => word.encode(out),
            Self::Value(numbers) => numbers.encode(out),
        }
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some(match bool::decode(bytes)? {
            true => Self::Array { word: Encode::decode(bytes)? },
            false => Self::Value(Encode::decode(bytes)?),
        })
    }
}

impl Encode for Part {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Field(name) => (0u64, name.clone()).encode(out),
            Self::Item(index) => (1u64, *index).encode(out),
            Self::Real => 2u64.encode(out),
            Self::Imag => 3u64.encode(out),
        }
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        match u64::decode(bytes)? {
            0 => Encode::decode(bytes).map(Self::Field),
            1 => Encode::decode(bytes).map(Self::Item),
            2 => Some(Self::Real),
            3 => Some(Self::Imag),
            _ => None,
        }
    }
}

impl Encode for Replacement {
    fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Nothing => (0u64, 0),
            Self::Move => (1, 0),
            Self::Value(Input::Word(index)) => (2, index.into()),
            Self::Value(Input::BlockDim(axis)) => (3, axis as usize),
            Self::Value(Input::GridDim(axis)) => (4, axis as usize),
        }
        .encode(out);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some(match <(u64, usize)>::decode(bytes)? {
            (0, _) => Self::Nothing,
            (1, _) => Self::Move,
            (2, index) => Self::Value(Input::Word(index.try_into().ok()?)),
            (3, axis) => Self::Value(Input::BlockDim(*Axis::ALL.get(axis)?)),
            (4, axis) => Self::Value(Input::GridDim(*Axis::ALL.get(axis)?)),
            _ => return None,
        })
    }
}

impl Encode for u64 {
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_le_bytes());
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        bytes.split_off(..size_of::<Self>())?.try_into().ok().map(Self::from_le_bytes)
    }
}

impl Encode for String {
    fn encode(&self, out: &mut Vec<u8>) {
        self.len().encode(out);
        out.extend_from_slice(self.as_bytes());
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let length = usize::decode(bytes)?;
        str::from_utf8(bytes.split_off(..length)?).ok().map(Self::from)
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.len().encode(out);
        self.iter().for_each(|item| item.encode(out));
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        (0..usize::decode(bytes)?).map(|_| T::decode(bytes)).collect()
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.is_some().encode(out);
        self.iter().for_each(|item| item.encode(out));
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        if bool::decode(bytes)? { T::decode(bytes).map(Some) } else { Some(None) }
    }
}

impl<A: Encode, B: Encode> Encode for (A, B) {
    fn encode(&self, out: &mut Vec<u8>) {
        self.0.encode(out);
        self.1.encode(out);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::decode(bytes)?, B::decode(bytes)?))
    }
}
