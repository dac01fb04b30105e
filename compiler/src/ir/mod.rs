//! The typed intermediate form: structured SSA over scalars.
//!
//! A [`Module`] is a kernel and its functions, each a tree of [`Stmt`]s. Tuples, complex numbers,
//! records and views are taken apart before the trees exist. A [`Var`] is defined once and is visible to the
//! end of its region. Statements run in order, and no operation traps.
//!
//! `docs/architecture.md` shows the text form; [`validate`] lists the invariants.

#[cfg(any(feature = "inspect", feature = "interpreter"))]
mod concrete;
mod fold;
mod formula;
mod function;
mod ids;
mod launch;
mod op;
mod site;
mod text;
mod validate;
mod value;
mod walk;

pub(crate) use chalco_contract::HEADER_WORDS;
use chalco_contract::{ArrayWords, MAX_INLINE_WORDS};
use smallvec::SmallVec;

#[cfg(any(feature = "inspect", feature = "interpreter"))]
pub(crate) use self::concrete::ConcreteLaunch;
pub(crate) use self::fold::{evaluate, identity, ones, trip_count};
pub(crate) use self::formula::{Formula, Launcher};
pub(crate) use self::function::*;
pub(crate) use self::ids::Ids;
pub(crate) use self::launch::*;
pub(crate) use self::op::*;
pub(crate) use self::site::{Cause, Site};
pub(crate) use self::validate::{Stage, validate};
pub(crate) use self::value::*;
pub(crate) use self::walk::*;
use crate::compiled::Argument;
use crate::source::{Sources, Span};

/// The most bytes that one load or store moves.
pub(crate) const WIDEST_ACCESS: u32 = 16;

/// A kernel: what all its versions share, and their bodies.
#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub interface: Interface,
    /// The functions that stay calls. They come after those that they call.
    pub functions: Vec<Function>,
    /// What the GPU runs, fastest first. The last has no conditions.
    pub versions: Vec<Version>,
    /// What the CPU runs, and what the CUDA C++ shows (its last entry), ordered likewise.
    pub cpu_versions: Vec<Version>,
    /// What the sanitizer runs: every call is inlined, and each access is where the user wrote it.
    pub unoptimised: Body,
    /// The bytes of the statically sized shared arrays, without a coarsened version's copies.
    pub shared_bytes: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Interface {
    /// The Rust function's name.
    pub name: String,
    /// The words after the header: `words[i]` is word `HEADER_WORDS + i` of a launch.
    pub words: Vec<Word>,
    /// Which of those words the wrapper puts each argument in.
    pub arguments: Vec<Argument>,
    /// What the last of those words hold.
    pub derived: Vec<Derived>,
    pub arrays: Vec<Array>,
    pub sites: Vec<Site>,
    /// The site that refuses a block of partial warps. Every thread then fails it, and ends at once.
    pub partial_warp_site: Option<u32>,
    /// The pieces of each `print`, for [`Op::Print`].
    pub formats: Vec<Vec<Piece>>,
    pub shape: LaunchShape,
    pub max_threads: Option<u32>,
    pub min_blocks: Option<u32>,
    pub max_registers: Option<u32>,
    /// Whether to prove nothing about bounds, so as to measure the checks.
    pub keeps_checks: bool,
    /// A map guards its own accesses and chooses its own launches, so it needs fewer versions.
    pub is_map: bool,
    /// Whether a map's result has bytes that no store writes.
    pub has_padded_result: bool,
    /// Whether it is a tile kernel. All threads of a block then take the same way through it, but
    /// for a warp that ends at a fault, and the CPU runs a block as one thread.
    pub is_tiled: bool,
    /// For gradients: each array argument, with the offset and the type of each float in its elements.
    pub floats: Vec<(ArrayId, Vec<(u32, Type)>)>,
    /// For gradients: the arrays in which floats are accessed as another type, and where.
    pub punned: Vec<(ArrayId, Span)>,
    pub launcher: Launcher,
    /// The texts that spans point into.
    pub sources: std::rc::Rc<Sources>,
}

/// What a kernel makes of a launch that gives only a number of threads.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LaunchShape {
    /// How many axes the launch must give.
    pub least_axes: usize,
    /// How many axes the user's code reads an index along.
    pub most_axes: usize,
    /// Whether just the threads asked for run.
    pub is_exact: bool,
    /// If so, the first of the words that hold the surplus along each axis.
    pub first_surplus: u32,
}

/// A body, and the launches that it is right for.
#[derive(Clone, Debug)]
pub(crate) struct Version {
    pub name: &'static str,
    /// All must hold.
    pub conditions: Vec<Condition>,
    pub coarsening: Option<Coarsening>,
    /// The writable arguments in which no two threads touch the same element.
    pub owned: Vec<ArrayId>,
    /// Whether a debug build leaves it out of the CPU's code, and runs the last version instead.
    pub is_for_release: bool,
    /// The dynamic shared memory that a tile kernel's program needs.
    pub shared_bytes: u32,
    /// What [`Op::Transfer`] and [`Op::Send`] name.
    pub maps: Vec<chalco_contract::TensorMap>,
    /// What [`Op::Side`] divides the block into.
    pub roles: Option<chalco_contract::Roles>,
    pub body: Body,
}

/// Each real block does the work of a group of the launch's blocks. Along the axis, `BlockIdx` counts
/// the real ones, and any too many do nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Coarsening {
    pub axis: Axis,
    pub factor: u32,
    /// Whether the first real block takes the last group.
    pub is_reversed: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub statements: Region,
    pub ids: Ids,
}

/// One 64-bit word of the arguments.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// Such as `a`, `x`, `x_len`, `src_shape0` or `src_stride0`. It may be any Python name.
    pub name: String,
    pub kind: WordKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WordKind {
    Scalar(Type),
    Address(ArrayId),
    /// An `I64` from 0 to [`chalco_contract::MAX_EXTENT`].
    Extent,
    /// An `I64`.
    Stride,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ArrayId(pub u32);

/// A piece of memory. No two overlap if either is written.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    pub name: String,
    pub space: Space,
    /// The type of most accesses. Records and dynamic shared memory are accessed as others too.
    pub element: Type,
    /// How many of the smallest access fit in one of an argument's elements.
    pub unit: u32,
    /// The extents of an array of fixed size, for messages.
    pub shape: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Space {
    /// An argument. `word` indexes [`Interface::words`] and holds its address. Its `rank` extents
    /// follow, then as many strides unless it is a slice.
    Global { word: u32, rank: u32, strided: bool, writable: bool },
    /// One for each block, aligned to 16 bytes, with unspecified contents at first.
    Shared { bytes: u32 },
    /// Likewise, sized by the launch. A kernel has at most one.
    DynamicShared,
    /// One for each thread, aligned to 16 bytes. An element is cleared or written before it is read.
    Local { bytes: u32 },
    /// Read-only little-endian data, aligned to 16 bytes.
    Table(std::rc::Rc<[u8]>),
}

/// A piece of a printed line, spaces and the newline included.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece {
    Text(String),
    /// The next operand: an `I64`, a `U64`, an `F64` shown as C's `%f`, or a `Bool` shown as
    /// `True` or `False`.
    Operand(Type),
    /// The next three operands: `U64`s that hold ASCII text, lowest byte first and padded with zeros.
    Characters,
}

pub(crate) type Region = Vec<Stmt>;
pub(crate) type Values = SmallVec<[Value; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

#[derive(Clone, Debug)]
pub(crate) enum Stmt {
    Inst(Inst),
    /// Either arm may run off its end.
    If {
        condition: Value,
        then: Region,
        otherwise: Region,
        span: Span,
    },
    /// Left by a jump, and never by running off the end. A jump to `label` sets `results`, which
    /// are visible after the block.
    Block {
        label: Label,
        results: Vec<Var>,
        body: Region,
    },
    Loop(Box<Loop>),
    /// Leaves the enclosing block, or starts the enclosing loop's next iteration. It ends its region.
    Jump {
        label: Label,
        args: Values,
    },
}

/// One operation.
#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub results: SmallVec<[Var; 1]>,
    pub op: Op,
    pub args: Values,
    pub span: Span,
}

/// A loop whose body always ends in a jump. A jump to `label` sets all `params` at once.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub label: Label,
    /// With a counter, the code after the loop runs when the counter is used up, and sees the last
    /// values of `params`. Without one, the loop ends its region.
    pub counter: Option<Counter>,
    pub params: Vec<Var>,
    pub init: Values,
    pub body: Region,
    /// Whether the loop is known to end.
    pub finite: bool,
    /// A bound on a counted loop's iterations, or `u64::MAX`.
    pub most_iterations: u64,
    /// Whether it must poll although it ends. The last pass sets this.
    pub is_long: bool,
    /// Whether it is left early only for a coarsened thread to start again. No proof rests on such an exit.
    pub only_restarts: bool,
    pub span: Span,
}

/// `for index in range(start, stop, step)`, all of one integer type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counter {
    pub index: Var,
    pub start: Value,
    pub stop: Value,
    pub step: Value,
    pub stepping: Stepping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stepping {
    /// `index < stop` goes on, and `index + step` is greater and never wraps.
    Up,
    /// `index > stop` goes on, and `index + step` is less and never wraps.
    Down,
    /// Nothing is known, and a zero step gives no iteration. Printers never see this.
    Any,
}

impl Interface {
    pub fn array(&self, id: ArrayId) -> &Array {
        &self.arrays[id.0 as usize]
    }

    /// The argument that `word` describes, and the word's place among that argument's.
    pub fn array_of(&self, word: u32) -> Option<(&Array, usize)> {
        let word = HEADER_WORDS + word as usize;
        let arguments = self.arrays.iter().filter(|it| matches!(it.space, Space::Global { .. }));
        let mut all = arguments.map(|array| (array, array.words()));
        let (array, words) = all.find(|(_, it)| (it.address..it.strides().end).contains(&word))?;
        Some((array, word - words.address))
    }

    /// Whether it is an adjoint's or a tangent's.
    pub fn is_derived(&self) -> bool {
        !self.floats.is_empty()
    }

    pub fn add_array(&mut self, array: Array) -> ArrayId {
        self.arrays.push(array);
        ArrayId(self.arrays.len() as u32 - 1)
    }

    /// Whether the kernel's parameter is the words themselves.
    pub fn has_inline_words(&self) -> bool {
        HEADER_WORDS + self.words.len() <= MAX_INLINE_WORDS
    }

    /// The type that [`Op::Param`] reads the word as.
    pub fn word_type(&self, word: u32) -> Type {
        match self.words[word as usize].kind {
            WordKind::Scalar(ty) => ty,
            WordKind::Address(_) => Type::U64,
            WordKind::Extent | WordKind::Stride => Type::I64,
        }
    }

    /// The bytes of statically sized shared arrays, each rounded up to its alignment.
    pub fn static_shared_bytes(&self) -> u32 {
        self.shared_bytes_before(ArrayId(self.arrays.len() as u32))
    }

    /// Likewise for the arrays before this one.
    pub fn shared_bytes_before(&self, id: ArrayId) -> u32 {
        let bytes = |array: &Array| match array.space {
            Space::Shared { bytes } => bytes.next_multiple_of(16),
            _ => 0,
        };
        self.arrays[..id.0 as usize].iter().map(bytes).sum()
    }

    /// The name of the entry point, which is valid in PTX and C++.
    pub fn entry(&self) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        self.name.chars().map(plain).chain("_kernel".chars()).collect()
    }
}

impl LaunchShape {
    /// The axes that have a word for their surplus threads.
    pub fn exact_axes(&self) -> &'static [Axis] {
        &Axis::ALL[..if self.is_exact { self.most_axes } else { 0 }]
    }
}

impl Loop {
    /// One that does nothing for ever.
    pub fn endless(label: Label, span: Span) -> Self {
        let (counter, params, init) = Default::default();
        let (body, most_iterations) = (vec![Stmt::Jump { label, args: Values::new() }], u64::MAX);
        Self {
            label,
            counter,
            params,
            init,
            body,
            finite: false,
            most_iterations,
            is_long: false,
            only_restarts: false,
            span,
        }
    }

    /// Whether it looks, every [`chalco_contract::POLL_INTERVAL`] iterations, for a fault in any
    /// thread of the launch, and on finding one ends the thread.
    pub fn polls(&self) -> bool {
        !self.finite || self.is_long
    }
}

impl Inst {
    pub fn new(result: Option<Var>, op: Op, args: &[Value], span: Span) -> Self {
        Self { results: result.into_iter().collect(), op, args: args.into(), span }
    }

    /// The type that a load, a store or an atomic moves.
    pub fn accessed_type(&self) -> Type {
        self.results.first().map_or_else(|| self.args[2].ty(), |result| result.ty)
    }

    /// Makes the one result a copy of `value`.
    pub fn replace_by(&mut self, value: Value) {
        (self.op, self.args) = (Op::Select, Values::from([Value::TRUE, value, value]));
    }
}

impl Array {
    /// Where an argument is among the launch's words, the header included.
    pub fn words(&self) -> ArrayWords {
        let Space::Global { word, rank, strided, .. } = self.space else {
            unreachable!("only an argument has words")
        };
        ArrayWords { address: HEADER_WORDS + word as usize, rank: rank as usize, strided }
    }

    pub fn is_writable(&self) -> bool {
        !matches!(self.space, Space::Table(_) | Space::Global { writable: false, .. })
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.space, Space::Shared { .. } | Space::DynamicShared)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.space, Space::Table(_))
    }

    pub fn is_local(&self) -> bool {
        matches!(self.space, Space::Local { .. })
    }

    pub fn local_bytes(&self) -> u32 {
        if let Space::Local { bytes } = self.space { bytes } else { 0 }
    }
}

impl Counter {
    pub fn bounds(&self) -> [Value; 3] {
        [self.start, self.stop, self.step]
    }

    pub fn constant_trip_count(&self) -> Option<usize> {
        let [start, stop, step] = [self.start.as_int()?, self.stop.as_int()?, self.step.as_int()?];
        let distance = ((stop - start) * step.signum()).max(0).unsigned_abs();
        usize::try_from(distance.div_ceil(step.unsigned_abs().max(1))).ok()
    }
}
