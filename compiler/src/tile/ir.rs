//! The form of a tile kernel: structured SSA over tiles, for one program.
//!
//! Every extent is a power of two, so the number of an element, counted in C order, is a string of
//! bits. A tile here has only a count of those. Reshaping is then nothing, and an axis is some of
//! the bits. A tile of no bits is a scalar, which an elementwise operation takes for any tile.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::ir::{self, ArrayId, AtomicOp, Const, Factors, Half, Scope, Type};
use crate::source::Span;

/// A variable. A float of 16 or 8 bits is held as its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub id: u32,
    pub ty: Type,
    pub bits: u8,
    /// The bits of the last axis that it was made with, which only shape the CPU's loops.
    pub row: u8,
}

pub(crate) type Tiles = SmallVec<[Tile; 3]>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub body: Region,
    /// One more than the greatest [`Tile::id`].
    pub tiles: u32,
    pub warps: u32,
    /// The iterations of a loop whose loads may be in flight at once.
    pub stages: u32,
}

/// Statements, and the values that they give to what encloses them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Region {
    pub statements: Vec<Stmt>,
    pub yields: Vec<Tile>,
}

#[derive(Clone, Debug)]
pub(crate) enum Stmt {
    Inst(Inst),
    /// An arm that ends in [`Op::Exit`] yields nothing.
    If {
        condition: Tile,
        arms: [Region; 2],
        results: Vec<Tile>,
        span: Span,
    },
    Loop(Box<Loop>),
}

/// `params` start as `init`, then are what the body yields, and end as `results`.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub control: Control,
    pub params: Vec<Tile>,
    pub init: Vec<Tile>,
    pub body: Region,
    pub results: Vec<Tile>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Control {
    /// The index goes from 0 up to the count. Both are unsigned scalars.
    Counted { index: Tile, count: Tile, stages: Option<u32> },
    /// It goes on while this yields true.
    While(Region),
}

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub results: SmallVec<[Tile; 1]>,
    pub op: Op,
    pub args: Tiles,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Op {
    Constant(Const),
    /// Each element's own number, as an `I32`.
    Iota,
    /// A pure operation on each element.
    Scalar(ir::Op),
    /// Of integers, toward zero. A zero divisor gives 0, here and in the next.
    Quotient,
    Remainder,
    /// To an `F32` from the bits of a 16-bit float.
    Widen(Half),
    /// The same, in a way that depends on the number, so that the assembler can't keep an earlier result.
    WidenAgain(Half, u32),
    /// The other way, to the nearest.
    Narrow(Half),
    Reindex(Reindex),

    /// `(offsets, mask)`: zero where the mask is false. Offsets are `I64`, and have all the bits.
    Load(Memory),
    /// `(offsets, mask, value)`
    Store(Memory),
    /// `(offsets, mask, operands..)`: the old values.
    Atomic(Memory, Update, Ordering),
    /// Faults at this site unless every element is true.
    Assert(u32),
    /// Prints a line for each element, as [`ir::Op::Print`] does. The last operand has all the bits.
    Print(u32),
    /// Ends the program, and its region.
    Exit,

    /// Combines the elements that differ only in these neighbouring bits, in any order.
    Reduce(u32, Rc<Combine>),
    /// Combines each element with those before it along these bits, or after it if this is true.
    Scan(u32, bool, Rc<Combine>),
    /// `(a, b, sums)`
    Dot(Dot),
    /// `(source, numbers)`: the elements of these `I32` numbers, each modulo the source's size.
    Gather,
    /// `(numbers, mask)`: how often each element's number is among those. The mask is false of any
    /// that is out of range.
    Histogram,

    /// Makes a ring of slots in shared memory. Only pipelining adds this and the rest. The loop of
    /// one for warpgroups refills it after starting a product, and counts its *rounds* of the slots.
    Reserve {
        ring: usize,
        slots: u32,
        is_for_warpgroups: bool,
    },
    /// `(offsets, mask, slot)`: starts a `Load` into a slot of this ring.
    Prefetch(Memory, usize),
    /// Makes a group of the prefetches since the last. For warpgroups it has `(wanted, slot, round)`:
    /// whether an iteration will read them, where, and the parity of its round. Inside the loop, the
    /// parity of the present round follows.
    Commit,
    /// Waits for all groups but this many of the latest, and for all reading of earlier slots.
    /// For warpgroups it has `(slot, round)`.
    Await(u32),
    /// `(slot)`: what is in a slot of this ring, until the next `Await`.
    Fetched(usize),
    /// Waits for all groups, and frees this ring and those made after it.
    Release(usize),

    /// `(slot, round)`: the producer waits until this channel's slot is free, and fills it with the
    /// prefetches since the last.
    Fill(usize),
    /// `(slot, round)`: the consumers wait until it is full.
    Take(usize),
    /// `(slot, condition)`: they have read it, or if it `is_late`, will have before the running product.
    Free {
        channel: usize,
        is_late: bool,
    },
    /// `(x, y, z)`: a persistent block starts on this program.
    Program,
}

/// Broadcasts, transposes, flips or takes a part.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reindex {
    /// For each bit of the source's element, the bit of the result's that it is, or else zero.
    pub from: SmallVec<[Option<u8>; 16]>,
    /// The source's bits that are then inverted.
    pub flip: u32,
}

/// An argument, and the site at which an offset that misses its elements faults.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Memory {
    pub array: ArrayId,
    pub site: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Update {
    Plain(AtomicOp),
    CompareSwap,
    AddHalf(Half),
}

/// The fences around an atomic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ordering {
    pub releases: bool,
    pub acquires: bool,
    pub scope: Scope,
}

/// Elementwise operations on scalars, from two lists of them to one.
#[derive(Debug)]
pub(crate) struct Combine {
    pub params: Vec<Tile>,
    pub body: Vec<Inst>,
    pub results: Vec<Tile>,
}

/// The bits of each axis of `[batch, m, k] @ [batch, k, n]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dot {
    /// With none, the operands have the type of the sums.
    pub factors: Option<Factors>,
    pub batch: u8,
    pub m: u8,
    pub n: u8,
    pub k: u8,
}

/// The number with this many low bits set.
pub(crate) fn ones(bits: u8) -> u32 {
    (1 << bits) - 1
}

/// The places of the set bits, lowest first.
pub(crate) fn each_bit(mask: u32) -> impl DoubleEndedIterator<Item = u8> + Clone {
    (0..(u32::BITS - mask.leading_zeros()) as u8).filter(move |bit| mask >> bit & 1 == 1)
}

impl Tile {
    pub fn index(self) -> usize {
        self.id as usize
    }
}

impl Program {
    pub fn tile(&mut self, ty: Type, bits: u8, row: u8) -> Tile {
        self.tiles += 1;
        Tile { id: self.tiles - 1, ty, bits, row: row.min(bits) }
    }

    pub fn like(&mut self, old: Tile) -> Tile {
        self.tile(old.ty, old.bits, old.row)
    }

    /// How often each tile is an operand or is yielded, by its number.
    pub fn uses(&self) -> Vec<u32> {
        let mut uses = vec![0; self.tiles as usize];
        self.body.each_stmt(&mut |stmt| {
            let yields = stmt.regions().into_iter().flat_map(|region| &region.yields).copied();
            stmt.operands().into_iter().chain(yields).for_each(|tile| uses[tile.index()] += 1);
        });
        uses
    }

    /// The operation that defines each tile, by its number.
    pub fn definitions(&self) -> Vec<Option<&Inst>> {
        let mut definitions = vec![None; self.tiles as usize];
        self.body.each_inst(&mut |inst| {
            inst.results.iter().for_each(|result| definitions[result.index()] = Some(inst));
        });
        definitions
    }
}

impl Op {
    pub fn is_elementwise(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Constant(_) | Scalar(_) | Quotient | Remainder | Widen(_) | WidenAgain(..) | Narrow(_)
        )
    }

    /// Whether any of its elements can be worked out alone, wherever it is wanted.
    pub fn is_pure(&self) -> bool {
        self.is_elementwise() || matches!(self, Self::Iota | Self::Reindex(_))
    }

    pub fn memory(&self) -> Option<Memory> {
        use Op::*;
        match *self {
            Load(memory) | Store(memory) | Atomic(memory, ..) | Prefetch(memory, _) => Some(memory),
            _ => None,
        }
    }
}

impl Inst {
    pub fn new(result: Option<Tile>, op: Op, args: &[Tile], span: Span) -> Self {
        Self { results: result.into_iter().collect(), op, args: args.into(), span }
    }

    /// The operations of a reduction's or a scan's function, which no walk of a region visits.
    pub fn combining(&self) -> &[Inst] {
        match &self.op {
            Op::Reduce(_, combine) | Op::Scan(_, _, combine) => &combine.body,
            _ => &[],
        }
    }

    pub fn is_broadcast(&self) -> bool {
        let Op::Reindex(map) = &self.op else { return false };
        map.from.iter().flatten().count() < self.results[0].bits.into()
    }
}

impl Reindex {
    /// The source's element for this one of the result.
    pub fn source(&self, element: u32) -> u32 {
        let bit =
            |(to, from): (usize, &Option<u8>)| from.map_or(0, |from| (element >> from & 1) << to);
        self.from.iter().enumerate().map(bit).sum::<u32>() ^ self.flip
    }

    /// The source's bit that this one of the result is.
    pub fn source_bit(&self, bit: u8) -> Option<u8> {
        self.from.iter().position(|&from| from == Some(bit)).map(|at| at as u8)
    }
}

impl Combine {
    /// The value that changes no other, if it is a sum.
    pub fn identity(&self) -> Option<ir::Value> {
        let is_sum = self.is_commutative() && matches!(self.body[0].op, Op::Scalar(ir::Op::Add));
        let ty = self.results[0].ty;
        is_sum.then(|| if ty.is_float() { ir::Value::float(ty, -0.0) } else { ir::Value::zero(ty) })
    }

    /// Whether its lists can change places.
    pub fn is_commutative(&self) -> bool {
        matches!(&self.body[..], [Inst { op: Op::Scalar(op), args, results, .. }]
            if op.is_commutative() && args[..] == self.params[..] && results[..] == self.results[..])
    }
}

impl Stmt {
    pub fn is_while(&self) -> bool {
        matches!(self, Self::Loop(repeat) if matches!(repeat.control, Control::While(_)))
    }

    pub fn regions(&self) -> SmallVec<[&Region; 2]> {
        match self {
            Self::Inst(_) => SmallVec::new(),
            Self::If { arms, .. } => arms.iter().collect(),
            Self::Loop(repeat) => match &repeat.control {
                Control::While(test) => [test, &repeat.body].into(),
                Control::Counted { .. } => [&repeat.body].into_iter().collect(),
            },
        }
    }

    pub fn regions_mut(&mut self) -> SmallVec<[&mut Region; 2]> {
        match self {
            Self::Inst(_) => SmallVec::new(),
            Self::If { arms, .. } => arms.iter_mut().collect(),
            Self::Loop(repeat) => match &mut repeat.control {
                Control::While(test) => [test, &mut repeat.body].into(),
                Control::Counted { .. } => [&mut repeat.body].into_iter().collect(),
            },
        }
    }

    /// Its own operands, not those of its regions.
    pub fn operands(&self) -> Tiles {
        match self {
            Self::Inst(inst) => inst.args.clone(),
            Self::If { condition, .. } => [*condition].into_iter().collect(),
            Self::Loop(repeat) => match repeat.control {
                Control::Counted { count, .. } => {
                    repeat.init.iter().copied().chain([count]).collect()
                }
                Control::While(_) => repeat.init[..].into(),
            },
        }
    }

    pub fn results(&self) -> &[Tile] {
        match self {
            Self::Inst(inst) => &inst.results,
            Self::If { results, .. } => results,
            Self::Loop(repeat) => &repeat.results,
        }
    }
}

impl Region {
    pub fn exits(&self) -> bool {
        matches!(self.statements.last(), Some(Stmt::Inst(Inst { op: Op::Exit, .. })))
    }

    /// Calls `visit` on every statement, outer ones first.
    pub fn each_stmt<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        for stmt in &self.statements {
            visit(stmt);
            stmt.regions().into_iter().for_each(|inner| inner.each_stmt(visit));
        }
    }

    pub fn any_stmt(&self, test: impl Fn(&Stmt) -> bool) -> bool {
        let mut found = false;
        self.each_stmt(&mut |stmt| found |= test(stmt));
        found
    }

    pub fn any_inst(&self, test: impl Fn(&Inst) -> bool) -> bool {
        self.any_stmt(|stmt| matches!(stmt, Stmt::Inst(inst) if test(inst)))
    }

    pub fn each_inst_mut(&mut self, visit: &mut impl FnMut(&mut Inst)) {
        for stmt in &mut self.statements {
            if let Stmt::Inst(inst) = stmt {
                visit(inst);
            }
            stmt.regions_mut().into_iter().for_each(|inner| inner.each_inst_mut(visit));
        }
    }

    pub fn each_inst<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        self.each_stmt(&mut |stmt| {
            if let Stmt::Inst(inst) = stmt {
                visit(inst);
            }
        });
    }
}
