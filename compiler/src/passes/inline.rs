//! Inlining, which also expands math functions, and gives each check its site.
//!
//! A call is inlined unless its function is large and would be copied many times, or is cold and
//! would be copied several, or synchronises in a kernel that does so at very many places. Even then
//! it stays only if the function is *self-contained*: it needs nothing that a version proves or a
//! launch passes, so one copy serves all of them.

use rustc_hash::FxHashMap;

use super::copy::Copier;
use super::polls::has_long_loop;
use crate::analysis::effects::size;
use crate::ir::*;
use crate::source::Span;

/// rustc's time grows with the square of the places where one function's threads wait for each other.
const MOST_WAITS: usize = 256;

/// When a function is worth keeping, in statements before optimisation.
#[derive(Clone, Copy)]
pub(super) struct CostModel {
    /// A smaller function gains too little beside the cost of its calls.
    least_size: usize,
    /// What the further copies of a function must add up to.
    least_saving: usize,
    least_cold_saving: usize,
}

impl CostModel {
    pub const USUAL: Self = Self { least_size: 64, least_saving: 3000, least_cold_saving: 400 };
    /// Keeps every cold function, and no other.
    pub const COLD: Self = Self { least_size: 0, least_saving: usize::MAX, least_cold_saving: 0 };
    /// Tests must reach calls with small kernels.
    pub const EAGER: Self = Self { least_size: 12, least_saving: 12, least_cold_saving: 12 };
}

/// The fault sites that inlining has made, each once.
#[derive(Default)]
pub(super) struct Sites {
    pub all: Vec<Site>,
    /// What the interface's `partial_warp_site` has become.
    pub partial_warp: Option<u32>,
    numbers: FxHashMap<Site, u32>,
}

/// The operation that calls each kept function, by the function's number in the module.
pub(super) type Kept = FxHashMap<FunctionId, Op>;

/// The module's kernel with no call left. The module must have no recursion.
pub(super) fn inline_all(module: &Module, sites: &mut Sites) -> Body {
    inline(module, &module.body, &Kept::default(), sites)
}

/// The module's kernel with the calls that `model` keeps, and their functions, unless it keeps none.
/// `optimise` prepares a function for printing.
pub(super) fn inline_by_cost(
    module: &Module,
    model: CostModel,
    sites: &mut Sites,
    optimise: impl Fn(&[Function], &mut Body),
) -> Option<(Body, Vec<Function>)> {
    let (kept, functions) = keep(module, model, optimise);
    (!kept.is_empty()).then(|| (inline(module, &module.body, &kept, sites), functions))
}

/// The calls that `model` keeps, and their functions.
pub(super) fn keep(
    module: &Module,
    model: CostModel,
    optimise: impl Fn(&[Function], &mut Body),
) -> (Kept, Vec<Function>) {
    let (mut kept, mut functions) = (Kept::default(), Vec::new());
    for id in candidates(module, model) {
        let original = &module.functions[id.index()];
        let mut body = inline(module, &original.body, &kept, &mut Sites::default());
        if any_inst(&body.statements, |inst| needs_kernel(&module.interface, inst.op)) {
            continue;
        }
        optimise(&functions, &mut body);
        if let Some(call) = self_contained_call(&module.interface, &mut body) {
            if original.role != Role::User {
                forget_spans(&mut body.statements);
            }
            kept.insert(id, call(FunctionId(functions.len() as u32)));
            functions.push(Function { body, ..original.clone() });
        }
    }
    (kept, functions)
}

/// The functions that are worth keeping, each after those that it calls.
fn candidates(module: &Module, model: CostModel) -> Vec<FunctionId> {
    let mut order = reachable(&module.functions, &module.body.statements);
    let statements = |id: FunctionId| &module.functions[id.index()].body.statements;
    // A measure of each function with its calls inlined.
    let totals = |own: fn(&[Stmt]) -> usize| {
        let total = |region: &[Stmt], totals: &[usize]| {
            let mut total = own(region);
            each_callee(region, |callee| total = total.saturating_add(totals[callee.index()]));
            total
        };
        let mut totals = vec![0; module.functions.len()];
        order.iter().for_each(|&id| totals[id.index()] = total(statements(id), &totals));
        (total(&module.body.statements, &totals), totals)
    };
    let ((_, sizes), (all_waits, waits)) = (totals(size), totals(count_waits));
    let mut copies = vec![0usize; module.functions.len()];
    each_callee(&module.body.statements, |callee| copies[callee.index()] += 1);
    for &id in order.iter().rev() {
        let own = copies[id.index()];
        each_callee(statements(id), |callee| {
            copies[callee.index()] = copies[callee.index()].saturating_add(own);
        });
    }
    order.retain(|id| {
        let (size, is_cold) = (sizes[id.index()], module.functions[id.index()].role == Role::Cold);
        let saving = size.saturating_mul(copies[id.index()] - 1);
        let least_saving = if is_cold { model.least_cold_saving } else { model.least_saving };
        size >= model.least_size
            && (saving >= least_saving || all_waits > MOST_WAITS && waits[id.index()] > 0)
    });
    order
}

fn count_waits(region: &[Stmt]) -> usize {
    let mut count = 0;
    each_inst(region, |inst| count += usize::from(inst.op.waits_by_itself()));
    count
}

fn each_callee(region: &[Stmt], mut visit: impl FnMut(FunctionId)) {
    each_inst(region, |inst| inst.op.callee().into_iter().for_each(&mut visit));
}

/// Whether a function with this operation is never self-contained, whatever is proved about it.
fn needs_kernel(interface: &Interface, op: Op) -> bool {
    match op {
        Op::Load(access) | Op::Store(access) => {
            let array = interface.array(access.array);
            !array.is_table() && !matches!(array.space, Space::Shared { .. })
        }
        // Coarsening gives these other values.
        Op::BlockIdx(_) | Op::GridDim(_) => true,
        Op::Barrier
        | Op::BarrierCount
        | Op::WarpBarrier
        | Op::Shuffle(_)
        | Op::Ballot
        | Op::Match => false,
        Op::Check(_) | Op::Call(_) | Op::Return => false,
        _ => op.effect() != Effect::Pure,
    }
}

/// The operation that calls an optimised function, if it is self-contained.
fn self_contained_call(interface: &Interface, body: &mut Body) -> Option<fn(FunctionId) -> Op> {
    let has = |body: &Body, test: &dyn Fn(&Inst) -> bool| any_inst(&body.statements, test);
    if has_long_loop(body)
        || diverges(&body.statements)
        || has(body, &|inst| matches!(inst.op, Op::Check(_)))
    {
        return None;
    }
    if has(body, &|inst| inst.op.is_collective()) {
        return Some(Op::Call);
    }
    let needs_thread = |inst: &Inst| match inst.op {
        Op::Argument(_) | Op::Return | Op::PureCall(_) => false,
        op => op.array().map_or(inst.args.is_empty(), |array| !interface.array(array).is_table()),
    };
    (!has(body, &needs_thread)).then_some(Op::PureCall)
}

pub(super) fn forget_spans(region: &mut Region) {
    each_stmt_mut(region, &mut |stmt| {
        stmt.span_mut().into_iter().for_each(|span| *span = Span::default())
    });
}

pub(super) fn inline(module: &Module, body: &Body, kept: &Kept, sites: &mut Sites) -> Body {
    let Body { statements, ids } = body.clone();
    let (values, calls, computed, trail) = Default::default();
    let mut inliner = Inliner { module, kept, sites, ids, values, calls, computed, trail };
    let statements = inliner.nested(statements, &Caller::default());
    Body { statements, ids: inliner.ids }
}

struct Inliner<'a> {
    module: &'a Module,
    kept: &'a Kept,
    sites: &'a mut Sites,
    ids: Ids,
    /// What the arguments and results of inlined calls have become.
    values: FxHashMap<Var, Value>,
    /// The open calls of the user's functions, outermost first.
    calls: Vec<Span>,
    /// The results of math functions in the open regions. Later passes share equal operations, but
    /// not equal branches.
    computed: FxHashMap<(FunctionId, Values), Values>,
    trail: Vec<(FunctionId, Values)>,
}

/// The call whose function is being copied.
#[derive(Default)]
struct Caller<'a> {
    inst: Option<&'a Inst>,
    /// What the library's code is blamed on.
    blamed: Option<Span>,
}

impl Inliner<'_> {
    fn nested(&mut self, region: Region, caller: &Caller<'_>) -> Region {
        let (mark, mut out) = (self.trail.len(), Vec::new());
        self.append(region, caller, &mut out);
        for call in self.trail.drain(mark..) {
            self.computed.remove(&call);
        }
        out
    }

    fn append(&mut self, region: Region, caller: &Caller<'_>, out: &mut Region) {
        for mut stmt in region {
            if diverges(out) {
                break;
            }
            stmt.each_operand_mut(|value| *value = self.value(*value));
            if let Some((span, blamed)) = stmt.span_mut().zip(caller.blamed) {
                *span = blamed;
            }
            for inner in stmt.regions_mut() {
                *inner = self.nested(std::mem::take(inner), caller);
            }
            let Stmt::Inst(mut inst) = stmt else {
                out.push(stmt);
                continue;
            };
            match (inst.op, caller.inst) {
                (Op::Argument(at), Some(call)) => {
                    self.bind(&inst.results, &call.args[at as usize..])
                }
                (Op::Return, Some(call)) => self.bind(&call.results, &inst.args),
                (Op::Call(callee), _) => self.call(callee, inst, out),
                (op, _) => {
                    if let Op::Check(cause) = op {
                        inst.op = Op::Check(self.site(cause, inst.span));
                    }
                    out.push(Stmt::Inst(inst));
                }
            }
        }
    }

    fn value(&self, value: Value) -> Value {
        value.as_var().and_then(|var| self.values.get(&var).copied()).unwrap_or(value)
    }

    fn bind(&mut self, vars: &[Var], values: &[Value]) {
        for (&var, &value) in vars.iter().zip(values) {
            value.as_var().inspect(|&same| self.ids.inherit_name(same, var));
            self.values.insert(var, value);
        }
    }

    fn call(&mut self, callee: FunctionId, inst: Inst, out: &mut Region) {
        let function = &self.module.functions[callee.index()];
        let computation = (function.role == Role::Math).then(|| (callee, inst.args.clone()));
        if let Some(known) = computation.as_ref().and_then(|it| self.computed.get(it)).cloned() {
            return self.bind(&inst.results, &known);
        }
        if let Some(&op) = self.kept.get(&callee) {
            out.push(Stmt::Inst(Inst { op, ..inst.clone() }));
        } else {
            let (depth, is_users) = (self.calls.len(), function.role == Role::User);
            // A map's function is called from no line of the user's, but from its own definition.
            self.calls.extend((is_users && inst.span != function.span).then_some(inst.span));
            let copy =
                Copier::from(&function.body).region(&mut self.ids, &function.body.statements);
            self.append(
                copy,
                &Caller { inst: Some(&inst), blamed: (!is_users).then_some(inst.span) },
                out,
            );
            self.calls.truncate(depth);
        }
        if let Some(computation) = computation {
            let results = inst.results.iter().map(|&var| self.value(var.into())).collect();
            self.computed.insert(computation.clone(), results);
            self.trail.push(computation);
        }
    }

    fn site(&mut self, cause: u32, span: Span) -> u32 {
        let Sites { all, numbers, partial_warp } = &mut *self.sites;
        let number = *numbers
            .entry(Site::new(
                &self.module.interface.sources,
                &self.module.causes[cause as usize],
                span,
                &self.calls,
            ))
            .or_insert_with_key(|site| {
                all.push(site.clone());
                all.len() as u32 - 1
            });
        if self.module.interface.partial_warp_site == Some(cause) {
            *partial_warp = Some(number);
        }
        number
    }
}
