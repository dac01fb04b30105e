//! Copies a body, and on the way folds constants, shares equal operations, dissolves blocks and
//! unrolls constant loops.

mod algebra;
mod blocks;
mod loops;

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::source::Span;

/// What else to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Plain,
    /// Writes out constant loops. The CPU's compiler decides that for itself.
    Unroll,
    /// Turns short branches with checks into selects too. Range analysis needs those branches.
    Predicate,
}

pub(super) fn simplify(interface: &Interface, body: &mut Body, effort: Effort) {
    let old = std::mem::take(&mut body.statements);
    let mut simplifier = Simplifier {
        interface,
        effort,
        ids: &mut body.ids,
        out: Vec::new(),
        span: Span::default(),
        values: FxHashMap::default(),
        definitions: FxHashMap::default(),
        available: FxHashMap::default(),
        counters: FxHashMap::default(),
        hidden: Default::default(),
        targets: FxHashMap::default(),
        writes: vec![0; interface.arrays.len()],
        syncs: 0,
        unroll_budget: if effort == Effort::Unroll { loops::KERNEL_BUDGET } else { 0 },
    };
    simplifier.copy(&old);
    body.statements = simplifier.out;
}

struct Simplifier<'a> {
    interface: &'a Interface,
    effort: Effort,
    ids: &'a mut Ids,
    /// The region being written.
    out: Region,
    span: Span,
    /// What each old variable has become.
    values: FxHashMap<Var, Value>,
    /// The pure operation behind each new variable.
    definitions: FxHashMap<Var, (Op, Values)>,
    available: FxHashMap<Computation, Var>,
    /// Each new loop index whose start and step are constant, with those.
    counters: FxHashMap<Var, (i128, i128)>,
    /// New variables whose region has ended.
    hidden: rustc_hash::FxHashSet<Var>,
    /// What each open label has become.
    targets: FxHashMap<Label, Label>,
    /// Counts of the events after which a load must be made again: writes to each array, and
    /// anything that lets other threads or iterations write.
    writes: Vec<u32>,
    syncs: u32,
    unroll_budget: usize,
}

/// Two operations with the same key give the same value.
#[derive(PartialEq, Eq, Hash)]
struct Computation {
    op: Op,
    args: Values,
    ty: Type,
    memory_age: u32,
}

impl Simplifier<'_> {
    fn value(&self, old: Value) -> Value {
        old.as_var().and_then(|var| self.values.get(&var).copied()).unwrap_or(old)
    }

    fn operands(&self, old: &[Value]) -> Values {
        old.iter().map(|&value| self.value(value)).collect()
    }

    fn rename(&mut self, old: Var) -> Var {
        let new = self.ids.var_like(old, old.ty);
        self.values.insert(old, new.into());
        new
    }

    fn is_visible(&self, value: Value) -> bool {
        !value.is_among(&self.hidden)
    }

    /// Appends the simplified `region` to the one being written.
    fn copy(&mut self, region: &[Stmt]) {
        for stmt in region {
            if diverges(&self.out) {
                break;
            }
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If { condition, then, otherwise, span } => match self.value(*condition) {
                    Value::TRUE => self.copy(then),
                    Value::FALSE => self.copy(otherwise),
                    condition => {
                        let (then, otherwise) = (self.nested(then), self.nested(otherwise));
                        self.out.push(Stmt::If { condition, then, otherwise, span: *span });
                    }
                },
                Stmt::Block { label, results, body } => self.block(*label, results, body),
                Stmt::Loop(repeat) => self.repeat(repeat),
                Stmt::Jump { label, args } => {
                    let label = self.targets.get(label).copied().unwrap_or(*label);
                    self.out.push(Stmt::Jump { label, args: self.operands(args) });
                }
            }
        }
    }

    fn nested(&mut self, region: &[Stmt]) -> Region {
        let outer = std::mem::take(&mut self.out);
        self.copy(region);
        let inner = std::mem::replace(&mut self.out, outer);
        self.hide(&inner);
        inner
    }

    fn hide(&mut self, region: &[Stmt]) {
        self.hidden.extend(region.iter().flat_map(Stmt::results));
    }

    fn inst(&mut self, inst: &Inst) {
        self.span = inst.span;
        let (mut op, mut args) = (inst.op, self.operands(&inst.args));
        if let Some(access) = op.access_mut() {
            self.fold_displacement(access, &mut args[0]);
        }
        let never = op.access().is_some() && args[1] == Value::FALSE;
        match (&inst.results[..], op.effect()) {
            (results, _) if never => {
                self.values.extend(results.iter().map(|&var| (var, Value::zero(var.ty))))
            }
            (&[old], Effect::Pure | Effect::Read) => {
                let new = self.emit(op, &args, old.ty);
                new.as_var().inspect(|&new| self.ids.inherit_name(new, old));
                self.values.insert(old, new);
            }
            _ if matches!(op, Op::Check(_)) && args[0] == Value::TRUE => {}
            (results, effect) => {
                match (effect, op.array()) {
                    (Effect::Sync, _) => self.syncs += 1,
                    (Effect::Write, Some(array)) => self.writes[array.0 as usize] += 1,
                    _ => {}
                }
                let results = results.iter().map(|&old| self.rename(old)).collect();
                self.out.push(Stmt::Inst(Inst { results, op, args, span: inst.span }));
            }
        }
    }

    /// The value of a pure operation or a load, computed only if it isn't known already.
    fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let mut args = Values::from(args);
        if op.is_commutative() && args[0] > args[1] {
            args.swap(0, 1);
        }
        let known = evaluate(op, &args, ty).or_else(|| identity(op, &args, ty));
        if let Some(value) = known.or_else(|| self.rewrite(op, &args, ty)) {
            return value;
        }
        let memory_age = match op.array() {
            Some(array) if self.interface.array(array).is_writable() => {
                self.writes[array.0 as usize] + self.syncs
            }
            _ => 0,
        };
        let key = Computation { op, args: args.clone(), ty, memory_age };
        if let Some(&earlier) = self.available.get(&key).filter(|var| !self.hidden.contains(var)) {
            return earlier.into();
        }
        let result = self.ids.var(ty);
        self.available.insert(key, result);
        self.out.push(Stmt::Inst(Inst::new(Some(result), op, &args, self.span)));
        self.definitions.insert(result, (op, args));
        result.into()
    }
}
