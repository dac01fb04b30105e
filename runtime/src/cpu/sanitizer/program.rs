//! Reads a listing's steps into a form that can run.

use std::ops::Range;

use super::arithmetic::{self, Function};
use super::history::Kind;
use super::{Listing, Space};
use crate::cpu::Piece;

pub(super) struct Program {
    pub steps: Vec<Step>,
    /// For each array, the bytes of its smallest access.
    pub grains: Vec<i64>,
    loops: Vec<Range<usize>>,
}

pub(super) struct Step {
    pub name: &'static str,
    pub line: usize,
    pub action: Action,
}

/// Each `usize` is a register, unless it says otherwise.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Compute {
        function: Function,
        to: usize,
        args: [usize; 3],
    },
    Given {
        to: usize,
        what: Given,
    },
    Goto {
        step: usize,
    },
    Unless {
        condition: usize,
        step: usize,
    },
    /// Starts a turn of a loop that may not end. So many of the first registers decide what it does.
    Poll {
        deciding: usize,
    },
    /// Starts an iteration of a loop that ends, but may be long.
    PollCounted,
    Check {
        ok: usize,
        index: usize,
        size: usize,
        site: u64,
    },
    /// A read of a variable, which is unassigned unless `flag` is true.
    Assigned {
        flag: usize,
        name: &'static str,
    },
    Access(Access),
    Clear {
        array: usize,
    },
    Fence {
        whole_device: bool,
    },
    CommitCopies,
    WaitCopies {
        pending: usize,
    },
    Text(&'static str),
    Show(fn(u64) -> Piece, usize),
    Print,
    Meet(Meeting),
}

/// What the launch tells a thread. Each number is that of a word or of an axis.
#[derive(Clone, Copy)]
pub(super) enum Given {
    Word(usize),
    ThreadIdx(usize),
    BlockIdx(usize),
    BlockDim(usize),
    GridDim(usize),
    Lane,
    SharedBytes,
}

/// An access to one number.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub kind: Kind,
    /// Whether the old bits matter.
    pub reads: bool,
    /// Whether it is an atomic whose result is compared, as a ticket is, or a listening load.
    pub counts: bool,
    pub array: usize,
    pub bytes: i64,
    pub offset: usize,
    /// Which part of a wide access this is.
    pub neighbour: i64,
    pub guard: usize,
    pub to: Option<usize>,
    pub operands: [usize; 2],
    /// From the old bits and the operands: what a load gives, or what the others store.
    pub function: Function,
}

#[derive(Clone, Copy)]
pub(super) enum Meeting {
    Block {
        count: Option<[usize; 2]>,
    },
    Grid,
    ActiveMask {
        to: usize,
    },
    Warp {
        mask: usize,
        exchange: Exchange,
    },
    /// Its results are in the registers from `to` on.
    Matrix {
        operation: Matrix,
        to: usize,
        args: [u32; 16],
    },
}

#[derive(Clone, Copy)]
pub(super) enum Matrix {
    Distribute { transposed: bool },
    Product,
}

#[derive(Clone, Copy)]
pub(super) enum Exchange {
    Nothing,
    /// `source` takes this thread's lane, and the low five bits of the register `lane`.
    Shuffle {
        source: fn(u32, u32) -> u32,
        to: usize,
        value: usize,
        lane: usize,
    },
    Ballot {
        to: usize,
        vote: usize,
    },
    Match {
        to: usize,
        value: usize,
    },
}

impl Program {
    /// Fails with the first step that it doesn't know.
    pub fn read(listing: &Listing) -> Result<Program, &'static str> {
        let mut reader = Reader { listing, actions: Vec::new() };
        let (mut steps, mut labels, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for text in listing.steps.lines() {
            let mut words = text.split_ascii_whitespace();
            let (name, ty) = words.next().zip(words.next()).ok_or(text)?;
            numbers.clear();
            numbers.extend(words.map_while(|word| word.parse::<usize>().ok()));
            match (name, &numbers[..]) {
                ("label", &[_, label]) => {
                    labels.resize(labels.len().max(label + 1), 0);
                    labels[label] = steps.len();
                }
                (_, &[line, ref own @ ..]) if reader.read(name, ty, own).is_some() => {
                    steps.extend(reader.actions.drain(..).map(|action| Step {
                        name,
                        line,
                        action,
                    }));
                }
                _ => return Err(text),
            }
        }

        let (mut grains, mut loops) = (vec![8; listing.arrays.len()], Vec::new());
        for (at, Step { action, .. }) in steps.iter_mut().enumerate() {
            match action {
                Action::Goto { step } | Action::Unless { step, .. } => {
                    *step = labels[*step];
                    loops.extend((*step <= at).then_some(*step..at));
                }
                Action::Access(Access { array, bytes, .. }) => {
                    grains[*array] = grains[*array].min(*bytes);
                }
                _ => {}
            }
        }
        Ok(Program { steps, grains, loops })
    }

    /// Whether no way leads from the step `from` back to the step `to`.
    pub fn is_past(&self, from: usize, to: usize) -> bool {
        from > to && !self.loops.iter().any(|turn| turn.contains(&from) && turn.contains(&to))
    }
}

struct Reader<'a> {
    listing: &'a Listing,
    actions: Vec<Action>,
}

impl Reader<'_> {
    fn read(&mut self, name: &str, ty: &str, numbers: &[usize]) -> Option<()> {
        let given = |to, what| Action::Given { to, what };
        let warp = |mask, exchange| Action::Meet(Meeting::Warp { mask, exchange });
        let matrix = |operation, to, args: &[usize]| {
            let args = std::array::from_fn(|at| args[at % args.len()] as u32);
            Action::Meet(Meeting::Matrix { operation, to, args })
        };
        let (head, variant) = name.split_once('.').unwrap_or((name, ""));
        let action = match (head, numbers) {
            ("load" | "store" | "store_async" | "atomic" | "compare_swap", _) => {
                return self.access(head, variant, ty, numbers);
            }
            ("goto", &[step]) => Action::Goto { step },
            ("unless", &[condition, step]) => Action::Unless { condition, step },
            ("poll", &[deciding]) => Action::Poll { deciding },
            ("poll", []) => Action::PollCounted,
            ("sleep", _) => return Some(()),
            ("param", &[to, word]) => given(to, Given::Word(word)),
            ("thread_idx", &[to, axis]) => given(to, Given::ThreadIdx(axis)),
            ("block_idx", &[to, axis]) => given(to, Given::BlockIdx(axis)),
            ("block_dim", &[to, axis]) => given(to, Given::BlockDim(axis)),
            ("grid_dim", &[to, axis]) => given(to, Given::GridDim(axis)),
            ("lane_id", &[to]) => given(to, Given::Lane),
            ("shared_bytes", &[to]) => given(to, Given::SharedBytes),
            ("check", &[ok, index, size, site]) => {
                Action::Check { ok, index, size, site: site as u64 }
            }
            ("assigned", &[flag, name]) => {
                Action::Assigned { flag, name: self.listing.texts[name] }
            }
            ("clear", &[array]) => Action::Clear { array },
            ("fence", _) => Action::Fence { whole_device: variant != "block" },
            ("commit_copies", _) => Action::CommitCopies,
            ("wait_copies", &[pending]) => Action::WaitCopies { pending },
            ("text", &[text]) => Action::Text(self.listing.texts[text]),
            ("show", &[value]) => Action::Show(arithmetic::piece(ty)?, value),
            ("print", _) => Action::Print,
            ("barrier", _) => Action::Meet(Meeting::Block { count: None }),
            ("barrier_count", &[to, vote]) => {
                Action::Meet(Meeting::Block { count: Some([to, vote]) })
            }
            ("grid_barrier", _) => Action::Meet(Meeting::Grid),
            ("active_mask", &[to]) => Action::Meet(Meeting::ActiveMask { to }),
            ("warp_barrier", &[mask]) => warp(mask, Exchange::Nothing),
            ("shuffle", &[to, mask, value, lane]) => {
                let source = arithmetic::source_lane(variant)?;
                warp(mask, Exchange::Shuffle { source, to, value, lane })
            }
            ("ballot", &[to, mask, vote]) => warp(mask, Exchange::Ballot { to, vote }),
            ("match", &[to, mask, value]) => warp(mask, Exchange::Match { to, value }),
            ("distribute", &[to, _, _, _, ref args @ ..]) => {
                matrix(Matrix::Distribute { transposed: variant == "true" }, to, args)
            }
            ("matrix_product", &[to, ..]) => matrix(Matrix::Product, to, &numbers[8..]),
            (_, &[to, first, ref rest @ ..]) => {
                let args = [0, 1].map(|at| rest.get(at).copied().unwrap_or(first));
                let function = arithmetic::function(name, ty)?;
                Action::Compute { function, to, args: [first, args[0], args[1]] }
            }
            _ => return None,
        };
        self.actions.push(action);
        Some(())
    }

    fn access(&mut self, head: &str, variant: &str, ty: &str, numbers: &[usize]) -> Option<()> {
        let bytes = arithmetic::bytes(ty)?;
        let mut add =
            |kind: Kind, [offset, guard, array]: [usize; 3], to: Option<_>, operands, function| {
                let reads =
                    to.is_some() || kind.is_atomic() && !matches!(variant, "exchange" | "store");
                let neighbour = self.actions.len() as i64;
                let access = Access {
                    kind,
                    reads,
                    counts: kind.is_atomic() && (head == "load" || numbers.ends_with(&[1])),
                    array,
                    bytes,
                    offset,
                    neighbour,
                    guard,
                    to,
                    operands,
                    function,
                };
                self.actions.push(Action::Access(access));
            };
        match (head, numbers) {
            ("load", &[ref results @ .., offset, guard, array]) => {
                let kind = match variant {
                    "listening" => Kind::Listen,
                    "async" => Kind::CopyFrom,
                    _ => Kind::Read,
                };
                let function = arithmetic::function("load", ty)?;
                for &to in results {
                    add(kind, [offset, guard, array], Some(to), [guard; 2], function);
                }
            }
            ("store" | "store_async", &[offset, guard, ref values @ .., array]) => {
                let kind = if head == "store" { Kind::Write } else { Kind::CopyTo };
                for &value in values {
                    add(kind, [offset, guard, array], None, [value; 2], |_, new, _| new);
                }
            }
            (_, &[to, offset, guard, ref operands @ .., array, is_used, _is_compared]) => {
                let space = self.listing.arrays[array].space;
                let name = match (variant, ty) {
                    ("", _) => head,
                    ("add", "f32") if matches!(space, Space::Argument { .. }) => "flushed_sum",
                    _ => variant,
                };
                let (operands, to) = ([*operands.first()?, *operands.last()?], Some(to));
                let (to, function) = (to.filter(|_| is_used != 0), arithmetic::function(name, ty)?);
                let kind = if variant == "load" { Kind::Listen } else { Kind::Atomic };
                add(kind, [offset, guard, array], to, operands, function);
            }
            _ => return None,
        }
        Some(())
    }
}
