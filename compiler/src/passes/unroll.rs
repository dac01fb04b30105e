//! Unrolls an innermost counted loop. A batch of iterations makes its loads from global memory first,
//! so that many are in flight together. The remainder runs in the loop as it was.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::Copier;
use super::licm::hoist_cheap;
use super::{Emit, Writer};
use crate::analysis::effects::{Effects, plain_sequence, size, walks_local_array};
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;

/// The most iterations of the first unrolled loop, and of the one for what that leaves.
const MOST_ITERATIONS: [usize; 2] = [16, 4];
const LIGHT_ITERATION: usize = 48;
/// The most statements of one batch, and the most early loads.
const MOST_STATEMENTS: usize = 400;
const MOST_LOADS: usize = 16;
/// A coarsened thread has the registers of several.
const MOST_COARSE_LOADS: usize = 24;
/// The most registers that early loads and checks may hold. A check and a 64-bit load take two.
const MOST_HELD: usize = 24;

pub(super) fn unroll_loops(interface: &Interface, body: &mut Body, is_coarse: bool) {
    let synchronises = any_inst(&body.statements, |inst| inst.op.is_sync_point());
    let uniformity = synchronises.then(|| Uniformity::of(interface, &body.statements));
    let most_loads = if is_coarse { MOST_COARSE_LOADS } else { MOST_LOADS };
    unroll_in(&Context { interface, uniformity, most_loads }, &mut body.statements, &mut body.ids);
}

struct Context<'a> {
    interface: &'a Interface,
    /// Only if it has synchronisation points.
    uniformity: Option<Uniformity>,
    most_loads: usize,
}

fn unroll_in(context: &Context, region: &mut Region, ids: &mut Ids) {
    for mut stmt in std::mem::take(region) {
        match &mut stmt {
            Stmt::Loop(repeat)
                if !any_stmt(&repeat.body, |inner| matches!(inner, Stmt::Loop(_))) =>
            {
                let lifted = with_branches_lifted(repeat, ids);
                let Some(mut plan) = Plan::of(context, &lifted) else {
                    region.push(stmt);
                    continue;
                };
                let mut before = Writer { ids, out: region, span: repeat.span };
                plan.write(&mut before);
                if plan.iterations == MOST_ITERATIONS[0] {
                    plan.iterations = MOST_ITERATIONS[1];
                    plan.write(&mut before);
                }
                repeat.most_iterations = plan.most_left;
                (repeat.counter, repeat.init) = (Some(plan.counter), plan.init);
            }
            _ => stmt.regions_mut().for_each(|inner| unroll_in(context, inner, ids)),
        }
        region.push(stmt);
    }
}

/// The loop with what it can of its branches' work done before them, where iterations can share it.
fn with_branches_lifted(repeat: &Loop, ids: &mut Ids) -> Loop {
    let mut body = Vec::new();
    for mut stmt in repeat.body.iter().cloned() {
        let (mut inside, mut before) =
            (FxHashSet::default(), Writer { ids, out: &mut body, span: repeat.span });
        stmt.regions_mut().for_each(|branch| hoist_cheap(branch, &mut inside, &mut before));
        body.push(stmt);
    }
    Loop { body, params: repeat.params.clone(), init: repeat.init.clone(), ..*repeat }
}

struct Plan<'a> {
    repeat: &'a Loop,
    /// The counter and the parameters for the iterations that no batch has taken yet.
    counter: Counter,
    init: Values,
    /// A bound on the number of those iterations.
    most_left: u64,
    iterations: usize,
    /// The statements of an iteration. All iterations run one stage before any runs the next.
    stages: Vec<Vec<&'a Stmt>>,
    /// What the iteration gives the next one.
    next: &'a Values,
}

impl<'a> Plan<'a> {
    fn of(
        Context { interface, uniformity, most_loads }: &Context,
        repeat: &'a Loop,
    ) -> Option<Self> {
        let counter = repeat.counter.filter(|counter| counter.stepping == Stepping::Up)?;
        let (work, next) =
            plain_sequence(repeat).filter(|_| !walks_local_array(interface, repeat))?;
        // Threads that synchronise must take the same iterations in the same loop.
        let varies =
            |it: &Uniformity| !counter.bounds().into_iter().all(|bound| it.is_uniform(bound));
        if uniformity.as_ref().is_some_and(varies) && any_inst(work, |inst| inst.op.is_sync_point())
        {
            return None;
        }
        let depths = early_depths(interface, repeat, counter, work);
        let depth = |stmt: &Stmt| stmt.results().first().and_then(|var| depths.get(var)).copied();
        let last = depths.values().max().map_or(0, |deepest| deepest + 1);
        let mut stages = vec![Vec::new(); last + 1];
        work.iter().for_each(|stmt| stages[depth(stmt).unwrap_or(last)].push(stmt));

        let is_load =
            |stmt: &&&Stmt| matches!(stmt, Stmt::Inst(inst) if inst.op.effect() == Effect::Read);
        let early_loads = || stages[..last].iter().flatten().filter(is_load);
        let loads = early_loads().count();
        // With no load to bring forward, only a light iteration gains: its share of the loop's upkeep.
        if loads == 0
            && size(work) > LIGHT_ITERATION
            && work.iter().any(|stmt| !matches!(stmt, Stmt::Inst(_)))
        {
            return None;
        }
        let is_double = |load: &&&Stmt| load.results()[0].ty.bytes() == 8;
        let mut held = loads + early_loads().filter(is_double).count();
        each_inst(work, |inst| held += 2 * usize::from(matches!(inst.op, Op::Check(_))));
        let limits = [
            MOST_ITERATIONS[0],
            MOST_STATEMENTS / size(work).max(1),
            most_loads / loads.max(1),
            MOST_HELD / held.max(1),
        ];
        // An unknown start below a constant stop is rarely negative.
        let from_zero = Counter { start: Value::zero(counter.index.ty), ..counter }
            .constant_trip_count()
            .map(|iterations| iterations.saturating_sub(1));
        let most = limits.into_iter().chain(counter.constant_trip_count().or(from_zero)).min()?;
        (most >= 2).then(|| Self {
            repeat,
            counter,
            init: repeat.init.clone(),
            most_left: repeat.most_iterations,
            iterations: 1 << most.ilog2(),
            stages,
            next,
        })
    }

    /// Writes a loop over as many whole batches as are left.
    fn write(&mut self, before: &mut Writer) {
        let Counter { start, step, .. } = self.counter;
        let (stop, stride) = (
            self.last_start(before),
            before.binary(Op::Mul, step, Value::int(step.ty(), self.iterations as i128)),
        );
        let mut whole = Copier::default();
        let (label, index) = (before.ids.label(), whole.rename(before.ids, self.counter.index));
        let mut params = whole.rename_all(before.ids, &self.repeat.params);
        let mut carried: Values = params.iter().map(|&param| param.into()).collect();
        let results = carried.clone();

        let mut body = Vec::new();
        let mut inside = Writer { ids: before.ids, out: &mut body, span: before.span };
        let mut copies = vec![Copier::default(); self.iterations];
        for (iteration, copy) in copies.iter_mut().enumerate() {
            copy.values
                .insert(self.counter.index, inside.advance(index.into(), iteration as i128, step));
        }
        for (depth, stage) in self.stages.iter().enumerate() {
            for copy in &mut copies {
                copy.values.extend(self.repeat.params.iter().copied().zip(carried.iter().copied()));
                inside.out.extend(copy.region(inside.ids, stage.iter().copied()));
                if depth + 1 == self.stages.len() {
                    carried = copy.operands(self.next);
                }
            }
        }
        carried.push(inside.binary(Op::Add, index.into(), stride));
        body.push(Stmt::Jump { label, args: carried });

        // A constant loop's remainder is constant too, and often empty.
        let resume = before.ids.var(index.ty);
        let done = self.counter.constant_trip_count().filter(|_| self.short_step().is_some()).map(
            |iterations| {
                before.advance(start, (iterations - iterations % self.iterations) as i128, step)
            },
        );
        params.push(resume);
        let init = self.init.iter().copied().chain([start]).collect();
        let counter = Some(Counter { index, stop, step: stride, ..self.counter });
        before.out.push(Stmt::Loop(Box::new(Loop {
            label,
            counter,
            params,
            init,
            body,
            most_iterations: self.most_left / self.iterations as u64,
            ..*self.repeat
        })));
        // A step too long to be unrolled leaves a few more.
        self.most_left = self.most_left.min(2 * self.iterations as u64);
        (self.counter.start, self.init) = (done.unwrap_or(resume.into()), results);
    }

    /// The step, if it is a constant so small that no whole batch is left to the plain loop.
    fn short_step(&self) -> Option<i128> {
        self.counter.step.as_int().filter(|size| size * self.iterations as i128 <= i32::MAX.into())
    }

    /// The index below which a whole batch is left, found without overflow.
    fn last_start(&self, before: &mut Writer) -> Value {
        let (Counter { start, stop, step, .. }, iterations) =
            (self.counter, self.iterations as i128);
        let unsigned = step.ty().unsigned();
        let distance = before.binary(Op::Sub, stop, start);
        let distance = before.emit(Op::Cast, &[distance], unsigned);
        let long = match self.short_step() {
            Some(size) => {
                before.test(Op::Lt, Value::int(unsigned, size * (iterations - 1)), distance)
            }
            None => {
                // Halving keeps the batch's step within the signed type.
                let capped =
                    before.binary(Op::Min, distance, Value::int(unsigned, unsigned.bounds().1 / 2));
                let (share, size) = (
                    before.binary(Op::Div, capped, Value::int(unsigned, iterations)),
                    before.emit(Op::Cast, &[step], unsigned),
                );
                before.test(Op::Le, size, share)
            }
        };
        let entered = before.test(Op::Lt, start, stop);
        let (enough, shortened) =
            (before.binary(Op::And, entered, long), before.advance(stop, 1 - iterations, step));
        before.emit(Op::Select, &[enough, shortened, start], step.ty())
    }
}

/// The loads that can go before earlier iterations' other work, and the operations that they need, each
/// with the number of such loads that it must wait for.
pub(super) fn early_depths(
    interface: &Interface,
    repeat: &Loop,
    counter: Counter,
    work: &[Stmt],
) -> FxHashMap<Var, usize> {
    let (effects, mut so_far) = (Effects::of(work), Effects::default());
    let mut late: FxHashSet<Var> = repeat.params.iter().copied().collect();
    // For each early variable: its stage, and the first stage that may use it.
    let mut early: FxHashMap<Var, (usize, usize)> = FxHashMap::default();
    let mut loads = Vec::new();
    for stmt in work {
        let can_go_early = |inst: &Inst| match inst.op {
            Op::Load(Access { array, .. }) => {
                matches!(interface.array(array).space, Space::Global { .. })
                    && (!effects.may_change(interface, array)
                        || !effects.syncs
                            && !so_far.may_change(interface, array)
                            && iterations_keep_apart(inst, counter, work))
            }
            op => op.effect() == Effect::Pure,
        };
        match stmt {
            Stmt::Inst(inst)
                if can_go_early(inst) && !inst.args.iter().any(|arg| arg.is_among(&late)) =>
            {
                let stage = inst
                    .args
                    .iter()
                    .filter_map(|arg| early.get(&arg.as_var()?))
                    .map(|known| known.1)
                    .max()
                    .unwrap_or(0);
                let is_load = inst.op.effect() == Effect::Read;
                let times = (stage, stage + usize::from(is_load));
                early.extend(inst.results.iter().map(|&var| (var, times)));
                loads.extend(inst.results.iter().filter(|_| is_load));
            }
            _ => late.extend(stmt.results()),
        }
        so_far.add(std::slice::from_ref(stmt));
    }
    let (sources, mut needed) = (sources(work), FxHashMap::default());
    while let Some(var) = loads.pop() {
        if let Some(&(stage, _)) = early.get(&var)
            && needed.insert(var, stage).is_none()
        {
            loads.extend(sources[&var].iter().filter_map(|arg| arg.as_var()));
        }
    }
    needed
}

/// Whether no iteration touches the element that `load` reads in another: each access to the array is at
/// that one place, which is the index plus what is the same in all iterations.
fn iterations_keep_apart(load: &Inst, counter: Counter, work: &[Stmt]) -> bool {
    let mut inner = FxHashMap::default();
    each_stmt(work, &mut |stmt| inner.extend(stmt.results().iter().map(|&var| (var, stmt))));
    let is_fixed = |value: Value| {
        value.as_var().is_none_or(|var| var != counter.index && !inner.contains_key(&var))
    };
    let mut offset = load.args[0];
    while let Some(Stmt::Inst(Inst { op: Op::Add, args, .. })) =
        offset.as_var().and_then(|var| inner.get(&var))
    {
        match args.iter().position(|&arg| is_fixed(arg)) {
            Some(fixed) => offset = args[1 - fixed],
            None => return false,
        }
    }
    let width = |inst: &Inst| {
        inst.results
            .iter()
            .map(|var| var.ty.bytes())
            .chain(inst.args.iter().skip(2).map(|arg| arg.ty().bytes()))
            .sum::<u32>()
    };
    let same_place = |inst: &Inst| {
        inst.op.access() == load.op.access()
            && inst.args[0] == load.args[0]
            && width(inst) == load.results[0].ty.bytes()
    };
    offset == counter.index.into()
        && !any_inst(work, |inst| inst.op.array() == load.op.array() && !same_place(inst))
}
