//! Which variables go on the stack, and where.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Machine, Member, number};
use crate::ir::*;
use crate::limits::RECURSION_DEPTH;
use crate::passes::{Emit, Writer};

impl Machine<'_> {
    /// The states, each starting with loads of what it doesn't define, and storing what others load.
    pub(super) fn with_slots(&mut self) -> Vec<Region> {
        let carried = self.members.iter().flat_map(|member| member.returned.iter().copied());
        let carried: FxHashSet<_> = carried.chain([self.level]).collect();
        let mut states = std::mem::take(&mut self.states);
        for (member, region) in &mut states {
            substitute(region, &self.unchanged);
            let (mut loads, mut loaded) = (Vec::new(), FxHashMap::default());
            for var in free_variables(region) {
                if !carried.contains(&var) && !self.unchanged.values().any(|&it| it == var.into()) {
                    let (access, offset) = self.place(*member, var, self.level.into(), &mut loads);
                    let value = self.ids.var_like(var, var.ty);
                    loads.push(Stmt::Inst(Inst::new(
                        Some(value),
                        Op::Load(access),
                        &[offset, Value::TRUE],
                        self.span,
                    )));
                    loaded.insert(var, value.into());
                }
            }
            substitute(region, &loaded);
            region.splice(..0, loads);
        }
        states.into_iter().map(|(member, region)| self.with_stores(member, region)).collect()
    }

    fn with_stores(&mut self, member: usize, region: Region) -> Region {
        let mut out = Vec::new();
        for mut stmt in region {
            for inner in stmt.regions_mut() {
                *inner = self.with_stores(member, std::mem::take(inner));
            }
            let saved = Vec::from_iter(
                stmt.results().iter().copied().filter(|var| self.slots.contains_key(var)),
            );
            out.push(stmt);
            saved
                .into_iter()
                .for_each(|var| self.store(member, var, var.into(), self.level.into(), &mut out));
        }
        out
    }

    pub(super) fn store(
        &mut self,
        member: usize,
        var: Var,
        value: Value,
        level: Value,
        out: &mut Region,
    ) {
        let (access, offset) = self.place(member, var, level, out);
        out.push(Stmt::Inst(Inst::new(
            None,
            Op::Store(access),
            &[offset, Value::TRUE, value],
            self.span,
        )));
    }

    /// Where a variable of `member` is at `level`. Members use the same elements, at different levels.
    fn place(
        &mut self,
        member: usize,
        var: Var,
        level: Value,
        out: &mut Region,
    ) -> (Access, Value) {
        let count = self.counts.entry((member, var.ty)).or_default();
        let slot = *self.slots.entry(var).or_insert_with(|| std::mem::replace(count, *count + 1));
        let array = *self.stacks.entry(var.ty).or_insert_with(|| {
            let (name, space) = (format!("stack_{}", var.ty.name()), Space::Local { bytes: 0 });
            self.interface.add_array(Array {
                name,
                space,
                element: var.ty,
                unit: 1,
                shape: Vec::new(),
            })
        });
        let stack = &mut self.interface.arrays[array.0 as usize];
        let bytes = stack.local_bytes().max((slot + 1) * RECURSION_DEPTH as u32 * var.ty.bytes());
        (stack.space, stack.shape) =
            (Space::Local { bytes }, vec![(bytes / var.ty.bytes()).into()]);
        let first = number(slot as usize * RECURSION_DEPTH);
        let offset =
            Writer { ids: &mut self.ids, out, span: self.span }.binary(Op::Add, level, first);
        (Access::plain(array), offset)
    }
}

/// The parameters that always hold one of the entry's `arguments`, and which.
pub(super) fn unchanged_params(
    cycle: &[FunctionId],
    members: &[Member],
    bodies: &[Region],
    arguments: &[Var],
) -> FxHashMap<Var, Value> {
    let mut passed = Vec::new();
    for body in bodies {
        each_inst(body, |inst| {
            if let Some(callee) = cycle.iter().position(|&id| inst.op == Op::Call(id)) {
                passed
                    .extend(members[callee].params.iter().copied().zip(inst.args.iter().copied()));
            }
        });
    }
    let is_param = |var: &Var| members.iter().any(|member| member.params.contains(var));
    // A parameter is absent until something reaches it, and `None` once two different things have.
    let mut held: FxHashMap<Var, Option<Value>> = members[0]
        .params
        .iter()
        .zip(arguments)
        .map(|(&param, &arg)| (param, Some(arg.into())))
        .collect();
    loop {
        let before = held.clone();
        for &(param, arg) in &passed {
            let arriving =
                arg.as_var().filter(is_param).map_or(Some(None), |from| held.get(&from).copied());
            if let Some(arriving) = arriving {
                held.entry(param)
                    .and_modify(|it| *it = it.filter(|_| *it == arriving))
                    .or_insert(arriving);
            }
        }
        if held == before {
            return held.into_iter().filter_map(|(param, value)| Some((param, value?))).collect();
        }
    }
}
