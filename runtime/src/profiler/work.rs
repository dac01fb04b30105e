//! The launches and copies that annotate and time themselves.

use super::{Category, Color, Domain, Label, Range, RegisteredString};
use crate::abi::{Choice, Geometry};

/// One row of the table, and one slice of a timeline. Copies and fills have their bytes.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    Launch(&'static RegisteredString, Geometry, Option<Ran>),
    Replay,
    Gemm,
    #[cfg(feature = "nccl")]
    Collective,
    Upload(usize),
    Download(usize),
    Copy(usize),
    Fill(usize),
}

/// The code that a launch ran.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ran {
    pub choice: Choice,
    pub is_specialised: bool,
}

impl Ran {
    pub(super) fn version(&self) -> String {
        format!("{}{}", self.choice.name, if self.is_specialised { ", specialised" } else { "" })
    }
}

/// A `&'static` value that is kept in a `static` of its own.
macro_rules! named {
    ($type:ident, $name:literal) => {{
        static NAMED: $type = $type::new($name);
        &NAMED
    }};
}

impl Work {
    /// A range in the domain `chalco`, with feature `nvtx`.
    #[inline]
    pub fn annotate(&self) -> Option<Range> {
        cfg!(feature = "nvtx").then(|| named!(Domain, "chalco").range(self.label()))
    }

    pub(super) fn label(&self) -> Label<'static> {
        let label = Label::new(match *self {
            Work::Launch(name, ..) => name,
            Work::Replay => named!(RegisteredString, "replay"),
            #[cfg(feature = "nccl")]
            Work::Collective => named!(RegisteredString, "nccl"),
            Work::Gemm => named!(RegisteredString, "gemm"),
            Work::Upload(_) => named!(RegisteredString, "upload"),
            Work::Download(_) => named!(RegisteredString, "download"),
            Work::Copy(_) => named!(RegisteredString, "copy"),
            Work::Fill(_) => named!(RegisteredString, "fill"),
        });
        match self.bytes() {
            Some(bytes) => {
                label.color(Color::BLUE).category(named!(Category, "memory")).payload(bytes)
            }
            None => label.color(Color::GREEN).category(named!(Category, "kernel")),
        }
    }

    pub(super) fn bytes(&self) -> Option<usize> {
        match *self {
            Work::Upload(bytes) | Work::Download(bytes) | Work::Copy(bytes) | Work::Fill(bytes) => {
                Some(bytes)
            }
            _ => None,
        }
    }
}
