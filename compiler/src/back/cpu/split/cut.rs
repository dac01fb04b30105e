//! Takes apart each statement that holds a barrier or a warp operation. What is left is pieces of
//! structured code that jump to each other, and no statement is in two of them.

use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, each_region};
use crate::ir::*;

pub(super) struct Pieces {
    /// In the body's order, so a variable is used in no piece before its own.
    pub all: Vec<Piece>,
    /// A jump to it ends the thread.
    pub end: Label,
}

pub(super) struct Piece {
    pub label: Label,
    /// What a jump to `label` sets.
    pub params: Vec<Var>,
    /// Whether it starts each iteration of a loop.
    pub is_header: bool,
    pub entry: Entry,
    /// It diverges.
    pub body: Region,
}

pub(super) fn cut(kernel: Region, lockstep: &FxHashSet<Label>, ids: &mut Ids) -> Pieces {
    let (start, end) = (ids.label(), ids.label());
    let mut cutter = Cutter { lockstep, ids, pieces: Vec::new(), end };
    cutter.open(start, Vec::new(), Entry::Nothing);
    cutter.pieces[0].body = cutter.region(kernel, end);
    Pieces { all: thread_jumps(cutter.pieces), end }
}

struct Cutter<'a> {
    /// The loops to take apart, whatever they hold.
    lockstep: &'a FxHashSet<Label>,
    ids: &'a mut Ids,
    pieces: Vec<Piece>,
    end: Label,
}

impl Cutter<'_> {
    /// Adds an empty piece, and returns its number.
    fn open(&mut self, label: Label, params: Vec<Var>, entry: Entry) -> usize {
        self.pieces.push(Piece { label, params, is_header: false, entry, body: Vec::new() });
        self.pieces.len() - 1
    }

    fn is_cut(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Inst(inst) => inst.op.is_collective(),
            Stmt::Loop(repeat) => self.lockstep.contains(&repeat.label),
            Stmt::If { .. } | Stmt::Block { .. } | Stmt::Jump { .. } => false,
        }
    }

    /// Returns the start of `region`, and makes pieces of the rest. Its end jumps to `after`.
    fn region(&mut self, region: Region, after: Label) -> Region {
        let (mut start, mut current) = (Vec::new(), None);
        let mut out = Vec::new();
        let mut close = |pieces: &mut [Piece], piece: Option<usize>, body| {
            *piece.map_or(&mut start, |at| &mut pieces[at].body) = body;
        };
        for stmt in region {
            if any_stmt(std::slice::from_ref(&stmt), |inner| self.is_cut(inner)) {
                let next = self.stmt(stmt, &mut out);
                close(&mut self.pieces, current.replace(next), take(&mut out));
            } else {
                out.push(stmt);
            }
        }
        if !diverges(&out) {
            out.push(jump(after));
        }
        close(&mut self.pieces, current, out);
        start
    }

    /// Ends `out` with the start of `stmt`. Returns the piece for what follows it.
    fn stmt(&mut self, stmt: Stmt, out: &mut Region) -> usize {
        let next = self.ids.label();
        match stmt {
            Stmt::Inst(mut inst) => {
                let entry = Entry::Wait(inst.op, inst.results.pop());
                out.extend([Stmt::Inst(inst), jump(next)]);
                self.open(next, Vec::new(), entry)
            }
            Stmt::If { condition, then, otherwise, span } => {
                let (then, otherwise) = (self.region(then, next), self.region(otherwise, next));
                out.push(Stmt::If { condition, then, otherwise, span });
                self.open(next, Vec::new(), Entry::Nothing)
            }
            Stmt::Block { label, results, body } => {
                out.extend(self.region(body, self.end));
                self.open(label, results, Entry::Nothing)
            }
            Stmt::Loop(repeat) => {
                out.push(self.repeat(*repeat, next));
                self.open(next, Vec::new(), Entry::Nothing)
            }
            Stmt::Jump { .. } => unreachable!("a jump holds no operation"),
        }
    }

    /// Makes a piece of the loop's header, and returns the jump into it. A counter becomes one more
    /// parameter: its distance from its start, which is uniform more often than its index is.
    fn repeat(&mut self, repeat: Loop, after: Label) -> Stmt {
        // An inner loop counts its iterations afresh in each segment, so it can't poll for this one.
        let polls = repeat.polls()
            || any_stmt(&repeat.body, |stmt| matches!(stmt, Stmt::Loop(inner) if inner.polls()));
        let Loop { label, counter, params, mut init, mut body, span, .. } = repeat;
        let header = self.open(label, params, if polls { Entry::Poll } else { Entry::Nothing });
        self.pieces[header].is_header = true;
        let Some(Counter { index, start, stop, step, stepping, .. }) = counter else {
            self.pieces[header].body = self.region(body, self.end);
            return Stmt::Jump { label, args: init };
        };

        let distance = self.ids.var(index.ty);
        self.pieces[header].params.push(distance);
        init.push(Value::zero(index.ty));
        each_region(&mut body, &mut |region| match region.last_mut() {
            Some(Stmt::Jump { label: target, args }) if *target == label => {
                let next = self.ids.var(index.ty);
                args.push(next.into());
                let advance = Inst::new(Some(next), Op::Add, &[distance.into(), step], span);
                region.insert(region.len() - 1, Stmt::Inst(advance));
            }
            _ => {}
        });
        let ordered = match stepping {
            Stepping::Up => [index.into(), stop],
            Stepping::Down => [stop, index.into()],
            Stepping::Any => unreachable!("a counter's direction is known before printing"),
        };
        let (goes_on, then) = (self.ids.var(Type::Bool), self.region(body, self.end));
        self.pieces[header].body = vec![
            Stmt::Inst(Inst::new(Some(index), Op::Add, &[start, distance.into()], span)),
            Stmt::Inst(Inst::new(Some(goes_on), Op::Lt, &ordered, span)),
            Stmt::If { condition: goes_on.into(), then, otherwise: vec![jump(after)], span },
        ];
        Stmt::Jump { label, args: init }
    }
}

fn jump(label: Label) -> Stmt {
    Stmt::Jump { label, args: Values::new() }
}

/// Removes the pieces that only jump on, but for the first. They form no cycle, since a loop that
/// ends holds a branch, and any other polls.
fn thread_jumps(mut pieces: Vec<Piece>) -> Vec<Piece> {
    let mut onward = FxHashMap::default();
    for piece in &pieces[1..] {
        if let (Entry::Nothing, [], [Stmt::Jump { label, args }]) =
            (&piece.entry, &piece.params[..], &piece.body[..])
            && args.is_empty()
        {
            onward.insert(piece.label, *label);
        }
    }
    pieces.retain(|piece| !onward.contains_key(&piece.label));
    for piece in &mut pieces {
        each_stmt_mut(&mut piece.body, &mut |stmt| {
            while let Stmt::Jump { label, .. } = stmt
                && let Some(&next) = onward.get(label)
            {
                *label = next;
            }
        });
    }
    pieces
}
