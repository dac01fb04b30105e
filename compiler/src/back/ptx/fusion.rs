//! Finds the loads that are printed as part of the operation that takes their results: `cp.async`
//! for an asynchronous store, and `ldmatrix` for a distribution.
//!
//! Until here such a load is an ordinary one, which every pass knows how to check, prove and join.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

#[derive(Default)]
pub(super) struct Fusions<'a> {
    /// The load that each operation makes for itself, by the operation's address.
    loads: FxHashMap<*const Inst, &'a Inst>,
    /// The loaded variables that anything else uses.
    needed: FxHashSet<Var>,
    /// Whether any copy is asynchronous.
    pub copies: bool,
}

impl<'a> Fusions<'a> {
    pub fn find(interface: &Interface, body: &'a Body, may_copy: bool) -> Self {
        let mut fusions = Self::default();
        fusions.region(interface, &body.statements, may_copy);
        fusions
    }

    pub fn load_for(&self, inst: &Inst) -> Option<&'a Inst> {
        self.loads.get(&std::ptr::from_ref(inst)).copied()
    }

    pub fn absorbs(&self, load: &Inst) -> bool {
        !load.results.iter().any(|var| self.needed.contains(var))
    }

    fn region(&mut self, interface: &Interface, region: &'a [Stmt], may_copy: bool) {
        let array = |load: &Inst| load.op.array().map(|array| interface.array(array));
        // The loads that would still give the same, by their first result.
        let mut fresh = FxHashMap::<Value, &Inst>::default();
        for stmt in region {
            let inst = if let Stmt::Inst(inst) = stmt { Some(inst) } else { None };
            let fused = inst.and_then(|inst| {
                let taken = &inst.args[if inst.op.access().is_some() { 2 } else { 0 }..];
                let load = *fresh.get(taken.first()?)?;
                let whole =
                    load.results.iter().map(|&var| Value::Var(var)).eq(taken.iter().copied());
                let suits = match (inst.op, &array(load)?.space) {
                    (Op::StoreAsync(_), Space::Global { .. } | Space::Table(_)) => {
                        may_copy && taken.len() as u32 * load.accessed_type().bytes() >= 4
                    }
                    (Op::Distribute(_), Space::Shared { .. } | Space::DynamicShared) => {
                        load.args[1] == Value::TRUE
                    }
                    _ => false,
                };
                (whole && suits).then_some((inst, load))
            });
            match fused {
                Some((inst, load)) => {
                    self.copies |= inst.op.access().is_some();
                    self.loads.insert(inst, load);
                    // Offsets and guards may be loaded too.
                    let places =
                        inst.args.iter().take(if inst.op.access().is_some() { 2 } else { 0 });
                    self.needed.extend(places.filter_map(|arg| arg.as_var()));
                }
                None => stmt.each_operand(|value| self.needed.extend(value.as_var())),
            }
            stmt.regions().for_each(|inner| self.region(interface, inner, may_copy));
            match inst.map(|inst| (inst, inst.op.effect())) {
                Some((_, Effect::Pure)) => {}
                Some((load, Effect::Read)) => _ = fresh.insert(load.results[0].into(), load),
                Some((inst, Effect::Write)) => {
                    fresh.retain(|_, load| load.op.array() != inst.op.array())
                }
                _ => fresh.retain(|_, load| !array(load).is_some_and(Array::is_writable)),
            }
        }
    }
}
