//! Decides which values need no C++ variable, and which can share one.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// Where in a body something is evaluated.
#[derive(Clone, Copy, Default)]
struct Place {
    /// Two places in one epoch have no write and no branch between them.
    epoch: u32,
    innermost_loop: Option<Label>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    last: Place,
    /// Whether the last one only passes the value on to a variable of a block or loop.
    passes_on: bool,
}

pub(super) struct Plan {
    uses: Vec<Uses>,
    folded: FxHashSet<Var>,
    /// Variables that are kept in another's place.
    hosts: FxHashMap<Var, Var>,
    /// The places that hold a loop's variable. Two of those can be live at once, so they never merge.
    carried: FxHashSet<Var>,
    labels: FxHashMap<Label, Vec<Var>>,
}

impl Plan {
    pub fn new(body: &Body) -> Self {
        let uses = vec![Uses::default(); body.ids.var_count()];
        let (folded, hosts, carried, labels) = Default::default();
        let mut plan = Self { uses, folded, hosts, carried, labels };
        let mut definitions = Vec::new();
        plan.count(&body.statements, &mut Place::default(), &mut definitions);
        plan.fold(&definitions, &body.ids);
        plan.merge(&body.statements);
        plan
    }

    pub fn is_used(&self, var: Var) -> bool {
        self.uses[var.index()].count > 0
    }

    /// Whether the variable's expression may be written where it is used.
    pub fn is_folded(&self, var: Var) -> bool {
        self.folded.contains(&var)
    }

    /// The variable whose C++ variable holds `var`.
    pub fn host(&self, var: Var) -> Var {
        self.hosts.get(&var).map_or(var, |&host| self.host(host))
    }

    /// The variables that a jump changes, with their new values.
    pub fn moves(&self, label: Label, args: &[Value]) -> Vec<(Var, Value)> {
        let moves = self.labels[&label].iter().copied().zip(args.iter().copied());
        moves
            .filter(|&(to, from)| from.as_var().map(|v| self.host(v)) != Some(self.host(to)))
            .collect()
    }

    fn count<'a>(&mut self, region: &'a [Stmt], at: &mut Place, out: &mut Vec<(&'a Inst, Place)>) {
        for stmt in region {
            self.count_operands(stmt, *at);
            let outer_loop = at.innermost_loop;
            match stmt {
                Stmt::Inst(inst) => {
                    out.push((inst, *at));
                    let writes = matches!(inst.op.effect(), Effect::Write | Effect::Sync);
                    at.epoch += u32::from(writes && !matches!(inst.op, Op::Check(_)));
                }
                Stmt::Block { label, results, .. } => {
                    _ = self.labels.insert(*label, results.clone())
                }
                Stmt::Loop(repeat) => {
                    self.labels.insert(repeat.label, repeat.params.clone());
                    self.carried.extend(&repeat.params);
                    at.innermost_loop = Some(repeat.label);
                }
                Stmt::If { .. } | Stmt::Jump { .. } => {}
            }
            for inner in stmt.regions() {
                at.epoch += 1;
                self.count(inner, at, out);
                at.epoch += 1;
            }
            at.innermost_loop = outer_loop;
        }
    }

    fn count_operands(&mut self, stmt: &Stmt, at: Place) {
        let passes_on = matches!(stmt, Stmt::Jump { .. } | Stmt::Loop(_));
        let mut count = |value: Value| {
            if let Value::Var(var) = value {
                let uses = &mut self.uses[var.index()];
                *uses = Uses { count: uses.count + 1, last: at, passes_on };
            }
        };
        stmt.each_operand(&mut count);
        // Operands that the C++ evaluates more than once.
        match stmt {
            Stmt::Loop(repeat) => {
                repeat.counter.iter().flat_map(|c| [c.stop, c.step]).for_each(count)
            }
            Stmt::Inst(Inst { op: Op::Store(_), args, .. }) if args.len() > 3 => {
                stmt.each_operand(count);
            }
            Stmt::Inst(inst) if inst.results.len() > 1 => stmt.each_operand(count),
            Stmt::Inst(_) | Stmt::If { .. } | Stmt::Block { .. } | Stmt::Jump { .. } => {}
        }
    }

    /// Folds what is used once, unless that loses a Python name, or moves it into a loop, or moves
    /// a load past a write.
    fn fold(&mut self, definitions: &[(&Inst, Place)], ids: &Ids) {
        let mut loading = FxHashSet::default();
        for &(inst, at) in definitions {
            let (&[var], Effect::Pure | Effect::Read) = (&inst.results[..], inst.op.effect())
            else {
                continue;
            };
            let Uses { count, last, passes_on } = self.uses[var.index()];
            let loads = inst.op.effect() == Effect::Read
                || inst.args.iter().any(|arg| loading.contains(arg));
            let near =
                last.innermost_loop == at.innermost_loop && (!loads || last.epoch == at.epoch);
            let unnamed = ids.name(var).is_none();
            if (count == 1 && near && (unnamed || passes_on)) || (unnamed && inst.args.is_empty()) {
                self.folded.insert(var);
                loading.extend(loads.then_some(Value::Var(var)));
            }
        }
    }

    /// Merges variables so that jumps have nothing to assign, and can be `break` or nothing at all.
    fn merge(&mut self, region: &[Stmt]) {
        for (at, stmt) in region.iter().enumerate() {
            stmt.regions().for_each(|inner| self.merge(inner));
            let Stmt::Block { label, results, body } = stmt else { continue };
            self.merge_loop_exits(*label, results, body);
            if let [Stmt::Jump { label, args }] = &region[at + 1..] {
                self.merge_passed_on(results, *label, args);
            }
        }
    }

    /// Keeps a loop's variables in the results of the block that it leaves with them.
    fn merge_loop_exits(&mut self, block: Label, results: &[Var], body: &[Stmt]) {
        let Some(Stmt::Loop(repeat)) = body.iter().rfind(|stmt| matches!(stmt, Stmt::Loop(_)))
        else {
            return;
        };
        let mut exits = Vec::new();
        each_stmt(body, &mut |stmt| {
            if let Stmt::Jump { label, args } = stmt
                && *label == block
            {
                exits.push(args);
            }
        });
        for (arg, &result) in exits.into_iter().rev().flat_map(|args| args.iter().zip(results)) {
            if let Some(param) = arg.as_var().filter(|var| repeat.params.contains(var)) {
                self.keep_in(param, result);
            }
        }
    }

    /// Keeps a block's results where the jump after it puts them, if it reads nothing else.
    fn merge_passed_on(&mut self, results: &[Var], label: Label, args: &[Value]) {
        let result = |(to, from): (Var, Value)| {
            Some((from.as_var().filter(|var| results.contains(var))?, to))
        };
        let pairs: Option<Vec<_>> = self.moves(label, args).into_iter().map(result).collect();
        for (result, target) in pairs.unwrap_or_default() {
            self.keep_in(result, target);
        }
    }

    fn keep_in(&mut self, guest: Var, host: Var) {
        let carried = self.carried.contains(&guest);
        if !self.hosts.contains_key(&guest) && (!carried || self.carried.insert(host)) {
            self.hosts.insert(guest, host);
        }
    }
}
