//! Copies statements, with new variables and labels for those that they define.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// What the variables and labels of the original are in one copy. Others stay as they are.
#[derive(Clone, Default)]
pub(super) struct Copier {
    /// The original's variables, if it is of another body.
    pub source: Option<Ids>,
    pub values: FxHashMap<Var, Value>,
    pub labels: FxHashMap<Label, Label>,
    pub arrays: FxHashMap<ArrayId, ArrayId>,
}

impl From<&Body> for Copier {
    fn from(original: &Body) -> Self {
        Self { source: Some(original.ids.clone()), ..Self::default() }
    }
}

impl Copier {
    pub fn value(&self, old: Value) -> Value {
        old.as_var().and_then(|var| self.values.get(&var).copied()).unwrap_or(old)
    }

    pub fn operands(&self, old: &[Value]) -> Values {
        old.iter().map(|&value| self.value(value)).collect()
    }

    pub fn rename(&mut self, ids: &mut Ids, old: Var) -> Var {
        let new = match &self.source {
            Some(source) => ids.import(old, source),
            None => ids.var_like(old, old.ty),
        };
        self.values.insert(old, new.into());
        new
    }

    pub fn rename_all(&mut self, ids: &mut Ids, old: &[Var]) -> Vec<Var> {
        old.iter().map(|&var| self.rename(ids, var)).collect()
    }

    pub fn relabel(&mut self, ids: &mut Ids, old: Label) -> Label {
        let new = ids.label();
        self.labels.insert(old, new);
        new
    }

    pub fn region<'a>(
        &mut self,
        ids: &mut Ids,
        region: impl IntoIterator<Item = &'a Stmt>,
    ) -> Region {
        region.into_iter().map(|stmt| self.stmt(ids, stmt)).collect()
    }

    pub fn stmt(&mut self, ids: &mut Ids, stmt: &Stmt) -> Stmt {
        match stmt {
            Stmt::Inst(inst) => {
                let (args, results) =
                    (self.operands(&inst.args), self.rename_all(ids, &inst.results).into());
                let mut op = inst.op;
                if let Some(Access { array, .. }) = op.access_mut() {
                    *array = *self.arrays.get(array).unwrap_or(array);
                }
                Stmt::Inst(Inst { results, op, args, span: inst.span })
            }
            Stmt::If { condition, then, otherwise, span } => {
                let (then, otherwise) = (self.region(ids, then), self.region(ids, otherwise));
                Stmt::If { condition: self.value(*condition), then, otherwise, span: *span }
            }
            Stmt::Block { label, results, body } => {
                let (label, body) = (self.relabel(ids, *label), self.region(ids, body));
                Stmt::Block { label, results: self.rename_all(ids, results), body }
            }
            Stmt::Loop(old) => {
                let (label, init) = (self.relabel(ids, old.label), self.operands(&old.init));
                let (counter, params) = (
                    old.counter.map(|counter| self.counter(ids, counter)),
                    self.rename_all(ids, &old.params),
                );
                let body = self.region(ids, &old.body);
                Stmt::Loop(Box::new(Loop { label, counter, params, init, body, ..**old }))
            }
            Stmt::Jump { label, args } => Stmt::Jump {
                label: *self.labels.get(label).unwrap_or(label),
                args: self.operands(args),
            },
        }
    }

    pub fn counter(&mut self, ids: &mut Ids, old: Counter) -> Counter {
        let [start, stop, step] = old.bounds().map(|bound| self.value(bound));
        Counter { index: self.rename(ids, old.index), start, stop, step, ..old }
    }
}
