//! Runs several of the launch's threads in one, a statement at a time.
//!
//! They have no order among them, so any interleaving is right. A branch or a loop that they all
//! take alike is written once, and any other once for each. Where they disagree at one of the
//! kernel's opening guards, or one fails a check, nothing has been written yet, and they start again.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::effects::{Effects, exits, plain_sequence, size};
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::passes::copy::Copier;
use crate::passes::{Emit, Writer};
use crate::source::Span;

/// Where threads can't start again, less code than this after a guard isn't worth writing twice.
const FEW_STATEMENTS: usize = 48;

pub(super) struct Lockstep<'a> {
    ids: &'a mut Ids,
    copies: Vec<Copier>,
    uniformity: &'a Uniformity,
    /// What starts the work of a thread that may fault.
    stand_in: &'a [Stmt],
    /// Where to go to start again, and to end.
    apart: Label,
    done: Label,
    /// The labels whose blocks end the kernel.
    endings: FxHashSet<Label>,
    /// The variables of each label that is written once.
    shared: FxHashMap<Label, &'a [Var]>,
    /// The conditions of the checks that no branch has tested yet. Their accesses are guarded.
    untested: Vec<Value>,
    /// The stores to the first parts of an element, which wait for the store to its last.
    held: Vec<&'a Stmt>,
    /// The original's variables that come from memory.
    loaded: FxHashSet<Var>,
    /// The arrays that the threads don't all write alike.
    pub written_apart: FxHashSet<ArrayId>,
}

pub(super) fn jump(label: Label) -> Stmt {
    Stmt::Jump { label, args: Values::new() }
}

pub(super) fn block(label: Label, body: Region) -> Stmt {
    Stmt::Block { label, results: Vec::new(), body }
}

/// Whether threads may run `region` one after the other, and lose little by it.
fn is_brief(region: &[Stmt]) -> bool {
    !any_stmt(region, |stmt| match stmt {
        Stmt::Inst(inst) => inst.op.is_sync_point(),
        _ => matches!(stmt, Stmt::Loop(_)),
    })
}

/// A store's array, and its offset without the displacement.
fn stored_at(stmt: &Stmt) -> Option<(ArrayId, Value)> {
    match stmt {
        Stmt::Inst(Inst { op: Op::Store(access), args, .. }) => Some((access.array, args[0])),
        _ => None,
    }
}

impl<'a> Lockstep<'a> {
    pub fn new(
        ids: &'a mut Ids,
        copies: Vec<Copier>,
        uniformity: &'a Uniformity,
        stand_in: &'a [Stmt],
        [apart, done]: [Label; 2],
    ) -> Self {
        let (endings, shared, untested, held, loaded, written_apart) = Default::default();
        Self {
            ids,
            copies,
            uniformity,
            stand_in,
            apart,
            done,
            endings,
            shared,
            untested,
            held,
            loaded,
            written_apart,
        }
    }

    /// `None` if a loop or a synchronisation point would have to be written for each thread.
    pub fn kernel(
        &mut self,
        is_whole: Value,
        kernel: &'a [Stmt],
        may_restart: bool,
    ) -> Option<Region> {
        let mut out = Vec::new();
        self.require(vec![is_whole], &mut out);
        self.tail(kernel, may_restart, &mut out)?;
        Some(out)
    }

    /// Starts again unless all of `conditions` hold.
    fn require(&mut self, conditions: Vec<Value>, out: &mut Region) {
        let all = self.all(conditions, out);
        let mut writer = Writer { ids: self.ids, out, span: Span::default() };
        let (condition, span) = (writer.emit(Op::Not, &[all], Type::Bool), writer.span);
        out.push(Stmt::If { condition, then: vec![jump(self.apart)], otherwise: Vec::new(), span });
    }

    fn test_checks(&mut self, out: &mut Region) {
        if !self.untested.is_empty() {
            let conditions = std::mem::take(&mut self.untested);
            self.require(conditions, out);
        }
    }

    fn all(&mut self, conditions: Vec<Value>, out: &mut Region) -> Value {
        let mut writer = Writer { ids: self.ids, out, span: Span::default() };
        conditions.into_iter().fold(Value::TRUE, |all, it| writer.binary(Op::And, all, it))
    }

    fn ends(&self, region: &[Stmt]) -> bool {
        match region {
            [] => true,
            [Stmt::Jump { label, .. }] => self.endings.contains(label),
            _ => false,
        }
    }

    /// Writes `region`, with which the kernel ends.
    fn tail(&mut self, region: &'a [Stmt], mut may_restart: bool, out: &mut Region) -> Option<()> {
        for (at, stmt) in region.iter().enumerate() {
            let (rest, alone) = (&region[at + 1..], std::slice::from_ref(stmt));
            match stmt {
                Stmt::Jump { .. } => break,
                Stmt::Block { label, results, body } if results.is_empty() && self.ends(rest) => {
                    self.endings.insert(*label);
                    return self.tail(body, may_restart, out);
                }
                &Stmt::If { condition, ref then, ref otherwise, span }
                    if otherwise.is_empty() && diverges(then) =>
                {
                    if self.uniformity.is_uniform(condition) {
                        self.branch(self.copies[0].value(condition), then, may_restart, span, out)?;
                        continue;
                    }
                    let guarded = [(false, &then[..], rest), (true, rest, &then[..])];
                    // A test of indices holds for nearly all threads, but one of data may not.
                    let guard = guarded.into_iter().find(|(_, other, _)| self.ends(other));
                    let guard = guard.filter(|_| !condition.is_among(&self.loaded));
                    let Some((wanted, _, work)) =
                        guard.filter(|(.., work)| may_restart || size(work) > FEW_STATEMENTS)
                    else {
                        return self.briefly(&region[at..], out);
                    };
                    let conditions = self.outcomes(condition, wanted, out);
                    if may_restart {
                        self.require(conditions, out);
                        return self.tail(work, may_restart, out);
                    }
                    (!any_inst(work, |inst| inst.op.is_sync_point())).then_some(())?;
                    let all = self.all(conditions, out);
                    self.branch(all, work, false, span, out)?;
                    self.one_by_one(&region[at..], out);
                    return Some(());
                }
                _ => {
                    let effects = Effects::of(alone);
                    may_restart &= effects.can_be_repeated();
                    if !exits(alone).is_empty()
                        || !self.fits(stmt)
                        || effects.checks && !may_restart
                    {
                        return self.briefly(&region[at..], out);
                    }
                    let is_data = match stmt {
                        Stmt::Inst(Inst { op, args, .. }) => {
                            op.array().is_some()
                                || args.iter().any(|arg| arg.is_among(&self.loaded))
                        }
                        _ => true,
                    };
                    self.loaded.extend(stmt.results().iter().filter(|_| is_data));
                    self.stmt(stmt, rest, out);
                    self.test_checks(out);
                }
            }
        }
        out.extend((!diverges(out)).then(|| jump(self.done)));
        Some(())
    }

    /// Writes `region`, with which the kernel ends, for where `condition` holds.
    fn branch(
        &mut self,
        condition: Value,
        region: &'a [Stmt],
        may_restart: bool,
        span: Span,
        out: &mut Region,
    ) -> Option<()> {
        let mut then = Vec::new();
        self.tail(region, may_restart, &mut then)?;
        out.push(Stmt::If { condition, then, otherwise: Vec::new(), span });
        Some(())
    }

    /// For each thread, whether `condition` is as `wanted`.
    fn outcomes(&mut self, condition: Value, wanted: bool, out: &mut Region) -> Vec<Value> {
        let mut writer = Writer { ids: self.ids, out, span: Span::default() };
        let holds =
            |copy: &Copier| writer.binary(Op::Xor, copy.value(condition), Value::bool(!wanted));
        self.copies.iter().map(holds).collect()
    }

    fn briefly(&mut self, rest: &[Stmt], out: &mut Region) -> Option<()> {
        is_brief(rest).then(|| self.one_by_one(rest, out))
    }

    /// Each thread runs the rest of the kernel before the next does.
    fn one_by_one(&mut self, rest: &[Stmt], out: &mut Region) {
        self.note_writes(rest);
        let stand_in = if Effects::of(rest).checks { self.stand_in } else { &[] };
        for copy in &mut self.copies {
            let end = self.ids.label();
            copy.labels.extend(self.endings.iter().map(|&label| (label, end)));
            let mut body = copy.region(self.ids, stand_in.iter().chain(rest));
            body.extend((!diverges(&body)).then(|| jump(end)));
            out.push(block(end, body));
        }
        out.push(jump(self.done));
    }

    fn note_writes(&mut self, region: &[Stmt]) {
        each_inst(region, |Inst { op, .. }| {
            self.written_apart.extend(op.array().filter(|_| op.effect() != Effect::Read))
        });
    }

    /// Whether [`Self::stmt`] can write it.
    fn fits(&self, stmt: &Stmt) -> bool {
        let alone = std::slice::from_ref(stmt);
        self.is_taken_alike(stmt) || is_brief(alone) && exits(alone).is_empty()
    }

    fn is_taken_alike(&self, stmt: &Stmt) -> bool {
        let is_uniform = |value| self.uniformity.is_uniform(value);
        let own = match stmt {
            Stmt::If { condition, .. } => is_uniform(*condition),
            Stmt::Loop(repeat) => repeat.counter.iter().flat_map(Counter::bounds).all(is_uniform),
            _ => true,
        };
        own && stmt.regions().flatten().all(|inner| self.fits(inner))
    }

    fn stmt(&mut self, stmt: &'a Stmt, rest: &[Stmt], out: &mut Region) {
        match stmt {
            Stmt::Inst(Inst { op: Op::Barrier, .. }) => out.push(stmt.clone()),
            Stmt::Inst(Inst { op: Op::Check(_), args, .. }) => {
                self.untested.extend(self.copies.iter().map(|copy| copy.value(args[0])))
            }
            Stmt::Inst(Inst { op: Op::Store(access), args, .. })
                if !self.copies[1].arrays.contains_key(&access.array)
                    && args.iter().all(|&arg| self.uniformity.is_uniform(arg)) =>
            {
                out.push(self.copies[0].stmt(self.ids, stmt))
            }
            // Only a thread's stores that follow each other can be joined into one.
            _ if let Some(place) = stored_at(stmt)
                && !self.uniformity.is_uniform(place.1) =>
            {
                self.note_writes(std::slice::from_ref(stmt));
                self.held.push(stmt);
                let is_pure =
                    |it: &&Stmt| matches!(it, Stmt::Inst(it) if it.op.effect() == Effect::Pure);
                if rest.iter().find(|it| !is_pure(it)).and_then(stored_at) != Some(place) {
                    let held = std::mem::take(&mut self.held);
                    for copy in &mut self.copies {
                        out.extend(held.iter().map(|store| copy.stmt(self.ids, store)));
                    }
                }
            }
            _ if matches!(stmt, Stmt::Inst(_)) || !self.is_taken_alike(stmt) => {
                self.note_writes(std::slice::from_ref(stmt));
                let mut each: Region =
                    self.copies.iter_mut().map(|copy| copy.stmt(self.ids, stmt)).collect();
                self.restart_at_checks(&mut each);
                out.append(&mut each);
            }
            Stmt::If { condition, then, otherwise, span } => {
                let condition = self.copies[0].value(*condition);
                let (then, otherwise) = (self.region(then), self.region(otherwise));
                out.push(Stmt::If { condition, then, otherwise, span: *span });
            }
            Stmt::Block { label, results, body } => {
                let (label, body) = (self.open(*label, results), self.region(body));
                out.push(Stmt::Block { label, results: self.rename(results), body });
            }
            Stmt::Loop(old) => {
                let (label, init) =
                    (self.open(old.label, &old.params), self.arguments(&old.params, &old.init));
                let counter = old.counter.map(|counter| {
                    let new = self.copies[0].counter(self.ids, counter);
                    self.give_all(counter.index, new.index);
                    new
                });
                let (params, body) = (self.rename(&old.params), self.region(&old.body));
                out.push(Stmt::Loop(Box::new(Loop {
                    label,
                    counter,
                    params,
                    init,
                    body,
                    only_restarts: plain_sequence(old).is_some(),
                    ..**old
                })));
            }
            Stmt::Jump { label, args } => {
                let args = self.arguments(self.shared[label], args);
                out.push(Stmt::Jump { label: self.copies[0].labels[label], args });
            }
            Stmt::Inst(_) => unreachable!("an operation is written for each thread"),
        }
    }

    fn region(&mut self, region: &'a [Stmt]) -> Region {
        let mut out = Vec::new();
        for (at, stmt) in region.iter().enumerate() {
            if !matches!(stmt, Stmt::Inst(_)) {
                self.test_checks(&mut out);
            }
            self.stmt(stmt, &region[at + 1..], &mut out);
        }
        self.test_checks(&mut out);
        out
    }

    fn restart_at_checks(&mut self, region: &mut Region) {
        for mut stmt in std::mem::take(region) {
            stmt.regions_mut().for_each(|inner| self.restart_at_checks(inner));
            match stmt {
                Stmt::Inst(Inst { op: Op::Check(_), args, .. }) => {
                    self.require(vec![args[0]], region)
                }
                _ => region.push(stmt),
            }
        }
    }

    fn open(&mut self, old: Label, vars: &'a [Var]) -> Label {
        self.shared.insert(old, vars);
        self.copies[0].relabel(self.ids, old)
    }

    /// How many of the threads have a `var` of their own.
    fn owners(&self, var: Var) -> usize {
        if self.uniformity.is_uniform(var.into()) { 1 } else { self.copies.len() }
    }

    fn give_all(&mut self, old: Var, new: Var) {
        self.copies.iter_mut().for_each(|copy| _ = copy.values.insert(old, new.into()));
    }

    fn rename(&mut self, old: &[Var]) -> Vec<Var> {
        let mut new = Vec::new();
        for &var in old {
            let owners = self.owners(var);
            new.extend(self.copies[..owners].iter_mut().map(|copy| copy.rename(self.ids, var)));
            if owners == 1 {
                self.give_all(var, new[new.len() - 1]);
            }
        }
        new
    }

    /// What a label with these variables is given in place of `args`.
    fn arguments(&self, vars: &[Var], args: &[Value]) -> Values {
        let each =
            |(&var, &arg)| self.copies[..self.owners(var)].iter().map(move |it| it.value(arg));
        vars.iter().zip(args).flat_map(each).collect()
    }
}
