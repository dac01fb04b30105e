//! Makes segments of the pieces, by taking each variable to those that use it.

use std::collections::BTreeSet;
use std::mem::take;

use chalco_contract::MAX_BLOCK_THREADS;
use rustc_hash::{FxHashMap, FxHashSet};

use super::classify::Classes;
use super::cut::{Piece, Pieces};
use super::{Exit, Segment, Split, each_region};
use crate::analysis::influence;
use crate::ir::*;
use crate::source::Span;

/// A cache line between slots keeps a thread's elements out of one set of the cache.
const PADDING: u32 = 64;

pub(super) fn connect(pieces: Pieces, classes: &Classes, array: ArrayId, ids: &mut Ids) -> Split {
    let numbered = pieces.all.iter().enumerate();
    let targets = numbered.map(|(at, piece)| (piece.label, (Some(at), piece.params.clone())));
    let targets = targets.chain([(pieces.end, (None, Vec::new()))]).collect();
    let slots = Slots { array, thread: ids.var(Type::I64), starts: FxHashMap::default(), bytes: 0 };
    let mut connector = Connector { classes, targets, slots };
    let draft = |piece| connector.draft(piece, ids);
    let mut drafts = Vec::from_iter(pieces.all.into_iter().map(draft));

    pass_scalars_through(&mut drafts);
    let scalars = Vec::from_iter(drafts.iter().map(|it| Vec::from_iter(it.needs.iter().copied())));
    let slots = connector.slots;
    let segments = drafts.into_iter().map(|draft| draft.finish(&scalars, &slots)).collect();
    Split { segments, thread: slots.thread, slot_bytes: slots.bytes }
}

struct Slots {
    array: ArrayId,
    thread: Var,
    /// In bytes.
    starts: FxHashMap<Var, u32>,
    bytes: u32,
}

impl Slots {
    fn add(&mut self, var: Var) {
        self.starts.entry(var).or_insert_with(|| {
            let start = self.bytes;
            self.bytes += MAX_BLOCK_THREADS * var.ty.bytes() + PADDING;
            start
        });
    }

    fn access(&self, var: Var) -> Access {
        let displacement = (self.starts[&var] / var.ty.bytes()).try_into();
        Access { displacement: displacement.expect("slots are few"), ..Access::plain(self.array) }
    }

    fn load(&self, var: Var) -> Stmt {
        let args = [self.thread.into(), Value::TRUE];
        Stmt::Inst(Inst::new(Some(var), Op::Load(self.access(var)), &args, Span::default()))
    }

    fn store(&self, var: Var, value: Value) -> Stmt {
        let args = [self.thread.into(), Value::TRUE, value];
        Stmt::Inst(Inst::new(None, Op::Store(self.access(var)), &args, Span::default()))
    }

    /// Stores those of `vars` that have a slot.
    fn save(&self, vars: &[Var]) -> Region {
        let kept = vars.iter().filter(|var| self.starts.contains_key(var));
        kept.map(|&var| self.store(var, var.into())).collect()
    }
}

/// An exit, with the values that it gives to its target's uniform parameters.
#[derive(PartialEq)]
struct Edge {
    target: Option<usize>,
    given: FxHashMap<Var, Value>,
}

/// A segment that has yet to learn what the others need of it.
struct Draft {
    segment: Segment,
    edges: Vec<Edge>,
    /// What it defines, recomputes or loads.
    has: FxHashSet<Var>,
    /// The uniform variables that it must be given.
    needs: BTreeSet<Var>,
    /// What starts the body: the loads of slots, and the varying operations that are recomputed.
    fetches: Region,
}

struct Connector<'a> {
    classes: &'a Classes,
    /// The number and the parameters of each label's piece.
    targets: FxHashMap<Label, (Option<usize>, Vec<Var>)>,
    slots: Slots,
}

impl Connector<'_> {
    fn draft(&mut self, piece: Piece, ids: &mut Ids) -> Draft {
        let (label, carried) = (ids.label(), self.carried(&piece));
        let Piece { entry, mut body, .. } = piece;
        let mut has = FxHashSet::from_iter(entry.result().into_iter().chain([self.slots.thread]));
        each_stmt(&body, &mut |stmt| has.extend(stmt.results()));
        let used = [free_variables(&body), carried.clone()].concat();
        let is_decided = self.exits_are_uniform(&body);
        let polls = any_stmt(&body, |stmt| matches!(stmt, Stmt::Loop(repeat) if repeat.polls()));

        let mut uniform = Vec::new();
        let is_uniform = |stmt: &Stmt| {
            stmt.results().first().is_some_and(|&result| self.classes.is_uniform(result.into()))
        };
        each_stmt(&body, &mut |stmt| uniform.extend(is_uniform(stmt).then(|| stmt.clone())));
        each_region(&mut body, &mut |region| region.retain(|stmt| !is_uniform(stmt)));
        let mut edges = Vec::new();
        let inner = if carried.is_empty() { label } else { ids.label() };
        each_region(&mut body, &mut |region| self.leave(region, inner, &carried, &mut edges));
        if !carried.is_empty() {
            let types = [Type::U32].into_iter().chain(carried.iter().map(|var| var.ty));
            let results = Vec::from_iter(types.map(|ty| ids.var(ty)));
            body = vec![Stmt::Block { label: inner, results: results.clone(), body }];
            for (&param, &next) in carried.iter().zip(&results[1..]) {
                self.slots.add(param);
                body.push(self.slots.store(param, next.into()));
            }
            body.push(Stmt::Jump { label, args: Values::from_slice(&[results[0].into()]) });
        }

        let may_divide = polls || (edges.len() > 1 && !is_decided);
        let (scalars, prologue, exits, needs, fetches) = Default::default();
        let segment = Segment { entry, scalars, prologue, body, label, exits, may_divide };
        let mut draft = Draft { segment, edges, has, needs, fetches };
        used.into_iter().for_each(|var| self.fetch(var, &mut draft));
        draft.segment.prologue.extend(uniform);
        draft
    }

    /// The varying parameters of a piece that jumps to itself. It stores them whichever exit a thread
    /// takes, since a store under a condition is slow in a vector loop.
    fn carried(&self, piece: &Piece) -> Vec<Var> {
        let repeats = jumps_to(&piece.body, piece.label) > 0;
        let is_carried = |&param: &Var| repeats && !self.classes.is_uniform(param.into());
        piece.params.iter().copied().filter(is_carried).collect()
    }

    /// Whether only uniform conditions choose among the jumps to other pieces.
    fn exits_are_uniform(&self, region: &[Stmt]) -> bool {
        let is_exit = |stmt: &Stmt| match stmt {
            Stmt::Jump { label, .. } => self.targets.contains_key(label),
            _ => false,
        };
        region.iter().all(|stmt| match stmt {
            Stmt::If { condition, .. } if self.classes.is_uniform(*condition) => {
                stmt.regions().all(|arm| self.exits_are_uniform(arm))
            }
            _ => !stmt.regions().any(|inner| any_stmt(inner, is_exit)),
        })
    }

    /// If `region` ends in a jump to another piece, makes that a jump to `own` with the number of an
    /// exit and the values of `carried`.
    fn leave(&mut self, region: &mut Region, own: Label, carried: &[Var], edges: &mut Vec<Edge>) {
        let Some(Stmt::Jump { label, args }) = region.last().cloned() else { return };
        let Some((target, params)) = self.targets.get(&label) else { return };
        region.pop();
        let mut edge = Edge { target: *target, given: FxHashMap::default() };
        let mut values = Values::from_iter(carried.iter().map(|&var| var.into()));
        for (&param, arg) in params.iter().zip(args) {
            if self.classes.is_uniform(param.into()) {
                edge.given.insert(param, arg);
            } else if let Some(at) = carried.iter().position(|&var| var == param) {
                values[at] = arg;
            } else if arg != param.into() {
                self.slots.add(param);
                region.push(self.slots.store(param, arg));
            }
        }
        let number = edges.iter().position(|known| *known == edge).unwrap_or_else(|| {
            edges.push(edge);
            edges.len() - 1
        });
        values.insert(0, Value::int(Type::U32, number as i128));
        region.push(Stmt::Jump { label: own, args: values });
    }

    fn fetch(&mut self, var: Var, draft: &mut Draft) {
        let is_uniform = self.classes.is_uniform(var.into());
        if draft.has.contains(&var) {
            return;
        } else if let Some(inst) = self.classes.recipe(var) {
            inst.args.iter().filter_map(|arg| arg.as_var()).for_each(|arg| self.fetch(arg, draft));
            let place = if is_uniform { &mut draft.segment.prologue } else { &mut draft.fetches };
            place.push(Stmt::Inst(inst.clone()));
        } else if is_uniform {
            draft.needs.insert(var);
            return;
        } else {
            self.slots.add(var);
            draft.fetches.push(self.slots.load(var));
        }
        draft.has.insert(var);
    }
}

/// Liveness: a segment also needs what its targets need, unless it has or gives that.
fn pass_scalars_through(drafts: &mut [Draft]) {
    let mut has_grown = true;
    while take(&mut has_grown) {
        for at in (0..drafts.len()).rev() {
            let (draft, mut passed) = (&drafts[at], Vec::new());
            for Edge { target, given } in &draft.edges {
                let needs = target.iter().flat_map(|&target| &drafts[target].needs);
                passed
                    .extend(needs.filter(|&it| !given.contains_key(it) && !draft.has.contains(it)));
            }
            passed.into_iter().for_each(|var| has_grown |= drafts[at].needs.insert(var));
        }
    }
}

impl Draft {
    /// `scalars` are those of all segments.
    fn finish(self, scalars: &[Vec<Var>], slots: &Slots) -> Segment {
        let Self { mut segment, edges, needs, mut fetches, .. } = self;
        segment.scalars.extend(needs);
        for Edge { target, given } in edges {
            let needed = target.iter().flat_map(|&target| &scalars[target]);
            let value = |var: &Var| given.get(var).copied().unwrap_or((*var).into());
            segment.exits.push(Exit { target, scalars: needed.map(value).collect() });
        }
        each_region(&mut segment.body, &mut |region| {
            for stmt in take(region) {
                let saves = slots.save(stmt.results());
                region.extend([stmt].into_iter().chain(saves));
            }
        });
        fetches.extend(slots.save(segment.entry.result().as_slice()));
        segment.body.splice(..0, fetches);
        remove_unused(&mut segment);
        segment
    }
}

/// Removes the operations that only other segments use, which recompute them.
fn remove_unused(segment: &mut Segment) {
    let args = segment.exits.iter().flat_map(|exit| exit.scalars.iter().copied()).collect();
    let exits = [Stmt::Jump { label: segment.label, args }];
    let used = influence::used(&[&segment.prologue, &segment.body, &exits[..]].concat());
    let is_needed = |stmt: &Stmt| match stmt {
        Stmt::Inst(inst) if inst.op.effect() == Effect::Pure => {
            inst.results.iter().any(|var| used.contains(var))
        }
        _ => true,
    };
    segment.prologue.retain(is_needed);
    each_region(&mut segment.body, &mut |region| region.retain(is_needed));
}
