//! Makes all threads of a block come to each barrier, and all lanes of a warp to each warp operation.
//!
//! A thread that returns early has work to do last in the reverse sweep, so it can't end. Instead it
//! goes along with the others as an *inactive* thread, whose accesses are guarded off. Threads vote on
//! whether to enter a branch, or go round a loop, that has such an operation.

use rustc_hash::FxHashSet;

use super::tree::*;
use crate::ir::*;
use crate::source::Span;

pub(super) const ALL_LANES: Value = Value::Const(Const { bits: u32::MAX as u64, ty: Type::U32 });

/// The threads that take part in an operation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    Warp,
    Block,
}

impl Group {
    pub fn of(op: Op, functions: &[Function]) -> Option<Self> {
        match op {
            Op::Barrier | Op::BarrierCount => Some(Self::Block),
            Op::Call(callee) if functions[callee.index()].role == Role::BlockSum => {
                Some(Self::Block)
            }
            op => op.is_collective().then_some(Self::Warp),
        }
    }

    /// The largest that any operation in `nodes` has.
    pub fn within(nodes: &[Node], functions: &[Function]) -> Option<Self> {
        let mut largest = None;
        each_node(nodes, &mut |node| {
            if let Node::Inst(inst) = node {
                largest = largest.max(Self::of(inst.op, functions));
            }
        });
        largest
    }
}

/// The variables that may differ between the threads of a block, inactive ones included.
pub(super) struct Varying(FxHashSet<Var>);

impl Varying {
    pub fn of(interface: &Interface, nodes: &[Node]) -> Self {
        let mut varying = Self(FxHashSet::default());
        loop {
            let known = varying.0.len();
            varying.add(interface, nodes, false);
            if known == varying.0.len() {
                return varying;
            }
        }
    }

    pub fn has(&self, value: Value) -> bool {
        value.is_among(&self.0)
    }

    fn has_bounds(&self, repeat: &Repeat) -> bool {
        repeat.counter.iter().flat_map(Counter::bounds).any(|bound| self.has(bound))
    }

    /// `is_parted` says whether some threads may be inactive.
    fn add(&mut self, interface: &Interface, nodes: &[Node], is_parted: bool) {
        for node in nodes {
            let mut parts = is_parted;
            match node {
                Node::Inst(Inst { results, op, args, .. }) => {
                    let varies = match *op {
                        Op::ThreadIdx(_) | Op::LaneId => true,
                        Op::Load(it) => is_parted || interface.array(it.array).is_writable(),
                        op => op.effect() != Effect::Pure,
                    };
                    if varies || args.iter().any(|&arg| self.has(arg)) {
                        self.0.extend(results);
                    }
                }
                Node::Assign(pairs) => {
                    for &(cell, value) in pairs {
                        self.0.extend((is_parted || self.has(value)).then_some(cell));
                    }
                }
                Node::If(condition, ..) => parts |= self.has(*condition),
                Node::Loop(repeat) => {
                    let is_uneven = self.has_bounds(repeat);
                    self.0.extend(repeat.counter.filter(|_| is_uneven).map(|it| it.index));
                    parts |= is_uneven || self.has(repeat.stop);
                }
                Node::Linear(..) | Node::Recall(_) | Node::Undo(_) | Node::Reread(_) => {}
            }
            node.regions().for_each(|inner| self.add(interface, inner, parts));
        }
    }
}

/// `cause` is the fault of a thread that skips one operation and comes to a later one, where the others
/// may have met it. It is also that of one that skips a barrier and then touches common memory, which it
/// really did before that barrier ended. No vote can repeat either. The launch has passed the checks with
/// earlier causes.
pub(super) fn make_lockstep(
    nodes: Nodes,
    varying: &Varying,
    interface: &Interface,
    functions: &[Function],
    ids: &mut Ids,
    cause: u32,
) -> Nodes {
    let (absent, skipped, has_voted, may_have_skipped) = Default::default();
    let mut lockstep = Lockstep {
        ids,
        varying,
        interface,
        functions,
        cause,
        absent,
        skipped,
        has_voted,
        may_have_skipped,
    };
    let unchecked = lockstep.region(nodes.clone(), Value::TRUE);
    if !lockstep.has_voted {
        return unchecked;
    }
    lockstep.absent = Some(lockstep.ids.var(Type::U32));
    let skipped = lockstep.ids.var(Type::Bool);
    (lockstep.skipped, lockstep.may_have_skipped) = (Some(skipped), false);
    let start = Node::Assign(vec![(skipped, Value::FALSE)]);
    [start].into_iter().chain(lockstep.region(nodes, Value::TRUE)).collect()
}

struct Lockstep<'a> {
    ids: &'a mut Ids,
    varying: &'a Varying,
    interface: &'a Interface,
    functions: &'a [Function],
    cause: u32,
    /// The cell with the lanes that this thread has waited for in vain, and so takes to have ended.
    absent: Option<Var>,
    /// The cell that says whether this thread has skipped a barrier.
    skipped: Option<Var>,
    has_voted: bool,
    /// Whether such a thread may be active by now.
    may_have_skipped: bool,
}

impl Lockstep<'_> {
    fn to<'a>(&'a mut self, out: &'a mut Nodes, span: Span) -> Appender<'a> {
        Appender { ids: self.ids, out, span }
    }

    fn region(&mut self, nodes: Nodes, active: Value) -> Nodes {
        let mut out = Vec::new();
        for node in nodes {
            match (Group::within(std::slice::from_ref(&node), self.functions), node) {
                (Some(group), Node::Inst(inst)) => self.collective(inst, group, active, &mut out),
                (Some(_), Node::If(condition, then, otherwise)) if !self.varying.has(condition) => {
                    let [then, otherwise] = [then, otherwise].map(|arm| self.region(arm, active));
                    out.push(Node::If(condition, then, otherwise));
                }
                (Some(_), Node::If(condition, then, otherwise)) => {
                    let mut to = self.to(&mut out, Span::default());
                    let sides = [condition, to.unary(Op::Not, condition)];
                    let sides = sides.map(|side| to.binary(Op::And, active, side));
                    let arms = [then, otherwise].into_iter().zip(sides);
                    let mut arms =
                        Vec::from_iter(arms.map(|it| (Group::within(&it.0, self.functions), it)));
                    // A barrier ends only after the threads that skip it have.
                    arms.sort_by_key(|arm| arm.0);
                    for (group, (arm, active)) in arms {
                        match group {
                            Some(group) => {
                                let any = self.vote(group, active, &mut out);
                                out.push(Node::If(any, self.region(arm, active), Vec::new()));
                                self.may_have_skipped = true;
                            }
                            None => self.watched(Node::If(active, arm, Vec::new()), &mut out),
                        }
                    }
                }
                (Some(group), Node::Loop(repeat)) => self.repeat(*repeat, group, active, &mut out),
                (_, node) if active == Value::TRUE => self.watched(node, &mut out),
                (_, Node::Inst(Inst { op: Op::Check(cause), .. })) if cause < self.cause => {}
                (_, Node::Inst(mut inst)) if !matches!(inst.op, Op::Clear(_) | Op::Check(_)) => {
                    if inst.op.access().is_some() {
                        let mut to = self.to(&mut out, inst.span);
                        inst.args[1] = to.binary(Op::And, inst.args[1], active);
                    }
                    self.watched(Node::Inst(inst), &mut out);
                }
                (_, node) => self.watched(Node::If(active, vec![node], Vec::new()), &mut out),
            }
        }
        out
    }

    /// Adds `node`, with a check before each access to common memory that its thread has skipped no barrier.
    fn watched(&mut self, mut node: Node, out: &mut Nodes) {
        if let Some(skipped) = self.skipped.filter(|_| self.may_have_skipped) {
            for inner in node.regions_mut() {
                std::mem::take(inner).into_iter().for_each(|node| self.watched(node, inner));
            }
            if let Node::Inst(inst) = &node
                && let Some(array) = inst.op.access().map(|it| self.interface.array(it.array))
                && array.is_writable()
                && !array.is_local()
            {
                let (cause, mut to) = (self.cause, self.to(out, inst.span));
                let is_late = to.binary(Op::And, skipped.into(), inst.args[1]);
                let ok = to.unary(Op::Not, is_late);
                to.check(ok, cause);
            }
        }
        out.push(node);
    }

    /// Whether any thread of the group is active.
    fn vote(&mut self, group: Group, active: Value, out: &mut Nodes) -> Value {
        self.has_voted = true;
        let mut to = self.to(out, Span::default());
        let some = match group {
            Group::Warp => to.emit(Op::Ballot, &[ALL_LANES, active], Type::U32),
            Group::Block => to.emit(Op::BarrierCount, &[active], Type::I32),
        };
        to.is_nonzero(some)
    }

    fn repeat(&mut self, mut repeat: Repeat, group: Group, active: Value, out: &mut Nodes) {
        let (body, span) = (std::mem::take(&mut repeat.body), repeat.span);
        let is_uneven = self.varying.has_bounds(&repeat);
        // A thread may skip the end of one iteration, and be active at the start of the next.
        let parts = |node: &Node| {
            matches!(node, Node::If(condition, ..) if self.varying.has(*condition))
                && Group::within(std::slice::from_ref(node), self.functions).is_some()
        };
        self.may_have_skipped |= body.iter().any(|node| node.any(&parts));
        if !is_uneven && !self.varying.has(repeat.stop) {
            repeat.body = self.region(body, active);
        } else {
            let running = self.ids.var(Type::Bool);
            self.to(out, span).assign(running, active);
            repeat.carried.push(running);
            let mut active = running.into();
            if let Some(counter) = repeat.counter.take_if(|_| is_uneven) {
                let (iteration, mut to) = (self.ids.var(Type::U64), self.to(out, span));
                let total = trip_count(counter.bounds(), |op, args, ty| to.emit(op, args, ty));
                to.assign(iteration, Value::zero(Type::U64));
                repeat.carried.push(iteration);

                let mut to = self.to(&mut repeat.body, span);
                let index = to.index_at(counter.bounds(), iteration.into());
                to.push(Some(counter.index), Op::Select, &[Value::TRUE, index, index]);
                let goes_on = to.test(Op::Lt, iteration.into(), total);
                active = to.binary(Op::And, active, goes_on);
                let next = to.with(Op::Add, iteration.into(), 1);
                to.assign(iteration, next);
            }
            let any = self.vote(group, active, &mut repeat.body);
            let mut body = self.region(body, active);
            let mut to = self.to(&mut body, span);
            let goes_on = to.select(repeat.stop, Value::FALSE, active);
            to.assign(running, goes_on);
            repeat.body.push(Node::If(any, body, Vec::new()));
            repeat.stop = self.to(&mut repeat.body, span).unary(Op::Not, any);
            self.may_have_skipped = true;
        }
        out.push(Node::Loop(Box::new(repeat)));
    }

    fn collective(&mut self, mut inst: Inst, group: Group, active: Value, out: &mut Nodes) {
        let has_mask = matches!(inst.op, Op::WarpBarrier | Op::Shuffle(_) | Op::Ballot | Op::Match);
        let mask =
            if has_mask { std::mem::replace(&mut inst.args[0], ALL_LANES) } else { ALL_LANES };
        let (absent, cause, mut present) = (self.absent, self.cause, ALL_LANES);
        let skipped = self.skipped.filter(|_| group == Group::Block || inst.op == Op::WarpBarrier);
        let mut to = self.to(out, inst.span);
        if let Some(absent) = absent {
            present = to.emit(Op::Ballot, &[ALL_LANES, active], Type::U32);
            let returned = to.binary(Op::And, absent.into(), present);
            let ok = to.test(Op::Eq, returned, Value::zero(Type::U32));
            to.check(ok, cause);
            let awaited = if group == Group::Block { mask } else { to.or_zero(active, mask) };
            let missing = to.unary(Op::Not, present);
            let missing = to.binary(Op::And, missing, awaited);
            let all = to.binary(Op::Or, absent.into(), missing);
            to.assign(absent, all);
        }
        if let Some(skipped) = skipped {
            let mut skips = to.unary(Op::Not, active);
            if group == Group::Warp {
                let lane = to.emit(Op::LaneId, &[], Type::I32);
                let lane = to.cast(lane, Type::U32);
                let (own, is_held) = (to.binary(Op::Shr, mask, lane), to.is_nonzero(present));
                let own = to.with(Op::And, own, 1);
                let is_named = to.is_nonzero(own);
                skips = [is_held, is_named]
                    .into_iter()
                    .fold(skips, |all, it| to.binary(Op::And, all, it));
            }
            let has_skipped = to.binary(Op::Or, skipped.into(), skips);
            to.assign(skipped, has_skipped);
        }
        if let Op::Shuffle(_) | Op::Ballot | Op::BarrierCount | Op::Call(_) = inst.op {
            let given = &mut inst.args[usize::from(has_mask)];
            *given = to.or_zero(active, *given);
        }
        if let Op::Ballot | Op::Match = inst.op {
            let lanes = to.emit(inst.op, &inst.args, Type::U32);
            let named = to.binary(Op::And, mask, present);
            to.push(Some(inst.results[0]), Op::And, &[lanes, named]);
        } else {
            to.out.push(Node::Inst(inst));
        }
    }
}
