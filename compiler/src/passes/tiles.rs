//! The last steps for a tile kernel, whose lowering has done what the other passes do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::Copier;
use super::inline::{self, CostModel, Sites};
use super::{Emit, Pipeline, Writer, dce};
use crate::analysis::effects::size;
use crate::ir::*;

/// A math function stays a call if its copies in one version would be more statements than this.
const MOST_INLINED: usize = 12_000;

/// The bodies call the module's functions as `PureCall`s, and the module's own body calls each once.
pub(crate) fn finish_tiles(module: Module, mut versions: Vec<Version>, for_cpu: Body) -> Kernel {
    let pipeline = Pipeline::of(&module, false);
    let optimise =
        |functions: &[Function], body: &mut Body| Pipeline { functions, ..pipeline }.function(body);
    let (kept, mut functions) = inline::keep(&module, CostModel::COLD, optimise);
    let mut numbers = FxHashMap::default();
    each_inst(&module.body.statements, |inst| {
        let Some(id) = inst.op.callee() else { return };
        let original = &module.functions[id.index()];
        let mut body = inline::inline(&module, &original.body, &kept, &mut Sites::default());
        optimise(&functions, &mut body);
        assert!(
            !any_inst(&body.statements, |inst| matches!(inst.op, Op::Check(_))),
            "math can't fault"
        );
        inline::forget_spans(&mut body.statements);
        numbers.insert(id, FunctionId(functions.len() as u32));
        functions.push(Function { body, ..original.clone() });
    });

    let (interface, mut for_cpu) = (&module.interface, Version::general(for_cpu));
    for body in versions.iter_mut().chain([&mut for_cpu]).map(|version| &mut version.body) {
        dce::remove_unused(body);
        let mut sizes = FxHashMap::<FunctionId, usize>::default();
        each_stmt_mut(&mut body.statements, &mut |stmt| {
            if let Stmt::Inst(Inst { op: Op::PureCall(callee), .. }) = stmt {
                *callee = numbers[callee];
                *sizes.entry(*callee).or_default() +=
                    size(&functions[callee.index()].body.statements);
            }
        });
        let small = sizes.into_iter().filter(|&(_, size)| size <= MOST_INLINED).map(|(id, _)| id);
        expand(body, &functions, &small.collect());
        Pipeline { interface, functions: &functions, mirror: false }.check(
            "lowering tiles",
            body,
            Stage::Printing,
        );
    }
    let mut unoptimised = for_cpu.body.clone();
    for _ in &functions {
        expand(
            &mut unoptimised,
            &functions,
            &(0..functions.len() as u32).map(FunctionId).collect(),
        );
    }
    // The sanitizer makes a local array where it is cleared, and takes no displacement.
    let locals = crate::back::cpu::used_arrays(&unoptimised.statements).into_iter();
    let locals = locals.filter(|&array| interface.array(array).is_local());
    let clears =
        locals.map(|array| Stmt::Inst(Inst::new(None, Op::Clear(array), &[], Default::default())));
    unoptimised.statements.splice(..0, Vec::from_iter(clears));
    add_displacements(&mut unoptimised.statements, &mut unoptimised.ids);
    Kernel {
        interface: module.interface,
        functions,
        versions,
        cpu_versions: vec![for_cpu],
        unoptimised,
        shared_bytes: 0,
    }
}

/// Inlines the calls of `chosen`, but not the calls that those make.
fn expand(body: &mut Body, functions: &[Function], chosen: &FxHashSet<FunctionId>) {
    fn region(
        old: &mut Region,
        ids: &mut Ids,
        functions: &[Function],
        chosen: &FxHashSet<FunctionId>,
    ) {
        for mut stmt in std::mem::take(old) {
            stmt.regions_mut().for_each(|inner| region(inner, ids, functions, chosen));
            let (call, callee) = match &stmt {
                Stmt::Inst(call @ Inst { op: Op::PureCall(callee), .. })
                    if chosen.contains(callee) =>
                {
                    (call, &functions[callee.index()].body)
                }
                _ => {
                    old.push(stmt);
                    continue;
                }
            };
            let mut copy = Copier::from(callee).region(ids, &callee.statements);
            each_stmt_mut(&mut copy, &mut |stmt| {
                stmt.span_mut().into_iter().for_each(|span| *span = call.span);
                if let Stmt::Inst(inst @ Inst { op: Op::Argument(_), .. }) = stmt
                    && let Op::Argument(at) = inst.op
                {
                    inst.replace_by(call.args[at as usize]);
                }
            });
            let Some(Stmt::Inst(last)) = copy.pop() else {
                unreachable!("a function ends by returning")
            };
            old.append(&mut copy);
            for (&result, &value) in call.results.iter().zip(&last.args) {
                old.push(Stmt::Inst(Inst::new(
                    Some(result),
                    Op::Select,
                    &[Value::TRUE, value, value],
                    call.span,
                )));
            }
        }
    }
    if !chosen.is_empty() {
        region(&mut body.statements, &mut body.ids, functions, chosen);
    }
}

fn add_displacements(region: &mut Region, ids: &mut Ids) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| add_displacements(inner, ids));
        if let Stmt::Inst(inst) = &mut stmt
            && let Some(access) = inst.op.access_mut().filter(|access| access.displacement != 0)
        {
            let distance =
                Value::int(inst.args[0].ty(), std::mem::take(&mut access.displacement).into());
            inst.args[0] = Writer { ids, out: region, span: inst.span }.binary(
                Op::Add,
                inst.args[0],
                distance,
            );
        }
        region.push(stmt);
    }
}
