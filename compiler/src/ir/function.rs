//! Functions, the module that holds them, and the graph of their calls.

use rustc_hash::FxHashSet;

use super::{Body, Cause, Inst, Interface, Op, Stmt, Type, any_inst, each_inst};
use crate::source::Span;

/// A kernel as the front end leaves it, with every call still a call.
#[derive(Clone, Debug)]
pub(crate) struct Module {
    pub interface: Interface,
    /// What each [`Op::Check`] reports. Inlining makes a [`Site`](super::Site) of one for each
    /// chain of calls that reaches it.
    pub causes: Vec<Cause>,
    /// For gradients: those that the user's own derivatives can have, which no launch has run.
    pub derivative_causes: Vec<Cause>,
    /// For gradients: the word of each float that is passed by value, and how the kernel writes it.
    pub named_scalars: Vec<(u32, String)>,
    /// Some may be out of the kernel's reach.
    pub functions: Vec<Function>,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionId(pub u32);

/// A Python function for one list of argument types. It reads its operands with [`Op::Argument`],
/// and its last statement is an [`Op::Return`] unless it diverges.
#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    /// The Python name, with its module if it is a [`Role::Math`].
    pub name: String,
    pub role: Role,
    pub params: Vec<Type>,
    pub results: Vec<Type>,
    pub body: Body,
    /// Whether a call of it can lead to another. A cycle of calls is entered at one function only,
    /// which has this set, and whose results may all be zero.
    pub is_recursive: bool,
    /// Where it is defined.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    User,
    /// A part of the library, as the next two are. Its code and faults are blamed on its caller.
    Library,
    /// A named operation on numbers, such as `math.exp`, whose body is its expansion. Its operands
    /// are all of its arguments, constant ones included.
    Math,
    /// One that rarely runs.
    Cold,
    /// Its operand, with no derivative. Only a module for gradients has this and the rest.
    Detach,
    /// `(y, x, slope)`: `y`, whose derivative gains that of `x` times `slope`.
    Chain,
    /// The sum of its operand over a whole warp.
    WarpSum,
    BlockSum,
}

impl FunctionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Op {
    /// Whether it is collective, and not only a call that may be.
    pub fn waits_by_itself(self) -> bool {
        self.is_collective() && self.callee().is_none()
    }

    pub fn callee(self) -> Option<FunctionId> {
        if let Self::Call(callee) | Self::PureCall(callee) = self { Some(callee) } else { None }
    }
}

/// The functions that `region` calls, directly or not. Each comes after those that it calls, and
/// the entry of a cycle after the rest of it.
pub(crate) fn reachable(functions: &[Function], region: &[Stmt]) -> Vec<FunctionId> {
    fn visit(
        functions: &[Function],
        region: &[Stmt],
        seen: &mut FxHashSet<FunctionId>,
        order: &mut Vec<FunctionId>,
    ) {
        each_inst(region, |inst| {
            if let Some(callee) = inst.op.callee().filter(|&callee| seen.insert(callee)) {
                visit(functions, &functions[callee.index()].body.statements, seen, order);
                order.push(callee);
            }
        });
    }
    let mut order = Vec::new();
    visit(functions, region, &mut FxHashSet::default(), &mut order);
    order
}

/// Calls `visit` on every operation of `region`, then on those of each function that it reaches.
pub(crate) fn each_reachable_inst<'a>(
    functions: &'a [Function],
    region: &'a [Stmt],
    mut visit: impl FnMut(&'a Inst),
) {
    each_inst(region, &mut visit);
    for id in reachable(functions, region) {
        each_inst(&functions[id.index()].body.statements, &mut visit);
    }
}

/// Whether `region` itself calls one of `callees`.
pub(crate) fn calls_any(region: &[Stmt], callees: &[FunctionId]) -> bool {
    any_inst(region, |inst| inst.op.callee().is_some_and(|callee| callees.contains(&callee)))
}

/// The groups of functions that call each other, among those that `region` reaches. Each starts
/// with its entry.
pub(crate) fn cycles(functions: &[Function], region: &[Stmt]) -> Vec<Vec<FunctionId>> {
    let statements = |id: FunctionId| &functions[id.index()].body.statements;
    let mut cycles: Vec<Vec<FunctionId>> = Vec::new();
    for entry in reachable(functions, region).into_iter().rev() {
        if !functions[entry.index()].is_recursive || cycles.iter().any(|it| it.contains(&entry)) {
            continue;
        }
        let (mut members, mut others) = (vec![entry], reachable(functions, statements(entry)));
        others.retain(|&id| id != entry);
        while let Some(at) = others.iter().position(|&id| calls_any(statements(id), &members)) {
            members.push(others.remove(at));
        }
        cycles.push(members);
    }
    cycles
}

/// The user's code behind the first operation that passes `test`, in `region` or what it calls.
pub(crate) fn first_span(
    functions: &[Function],
    region: &[Stmt],
    test: fn(Op) -> bool,
) -> Option<Span> {
    let mut spans = vec![None; functions.len()];
    let first = |region: &[Stmt], spans: &[Option<Span>]| {
        let mut first = None;
        each_inst(region, |inst| {
            let here = match inst.op.callee().map(FunctionId::index) {
                Some(callee) if functions[callee].role == Role::User => spans[callee],
                Some(callee) => spans[callee].and(Some(inst.span)),
                None => test(inst.op).then_some(inst.span),
            };
            first = first.or(here);
        });
        first
    };
    for id in reachable(functions, region) {
        spans[id.index()] = first(&functions[id.index()].body.statements, &spans);
    }
    first(region, &spans)
}
