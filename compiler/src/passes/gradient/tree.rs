//! The form that is differentiated: a tree without jumps, so that it can be walked backwards.
//!
//! What the IR passes to a label is assigned to *cells*, which unlike other variables change, and
//! are zero at first. A jump sets its label's flag, and the code that it would skip tests that.

use rustc_hash::FxHashMap;

use crate::analysis::effects::exits;
use crate::ir::*;
pub(super) use crate::passes::Emit;
use crate::passes::Writer;
use crate::source::Span;

pub(super) type Nodes = Vec<Node>;

#[derive(Clone, Debug)]
pub(super) enum Node {
    Inst(Inst),
    /// Sets these cells at once.
    Assign(Vec<(Var, Value)>),
    /// The derivative of this variable is the sum of the terms.
    Linear(Var, Vec<Partial>),
    /// Takes from the log, and so defines again, the result of an operation that can't be repeated.
    Recall(Inst),
    /// A store that the reverse sweep takes back. In place of its value it has the bits that it flipped,
    /// and a zero of that value's type.
    Undo(Inst),
    Reread(Box<Reread>),
    If(Value, Nodes, Nodes),
    Loop(Box<Repeat>),
}

/// The derivative of `operand` times `factor` where `when` holds, and otherwise zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Partial {
    pub operand: Var,
    pub factor: Value,
    pub when: Value,
}

#[derive(Clone, Debug)]
pub(super) struct Repeat {
    pub counter: Option<Counter>,
    pub body: Nodes,
    /// Whether an iteration is the last, once its body has run.
    pub stop: Value,
    /// A `U64` cell that the loop sets to the number of its iterations.
    pub count: Var,
    /// The cells that an iteration takes from the one before.
    pub carried: Vec<Var>,
    pub span: Span,
}

/// Code that loads from [restored](super::restore) arrays, and so can be repeated only when the reverse sweep
/// comes to it. Until then its results come from the log.
#[derive(Clone, Debug)]
pub(super) struct Reread {
    pub body: Nodes,
    /// What its adjoint needs from the code before it.
    pub needs: Vec<Var>,
}

impl Node {
    pub fn regions(&self) -> impl Iterator<Item = &Nodes> {
        let (first, second) = match self {
            Self::If(_, then, otherwise) => (Some(then), Some(otherwise)),
            Self::Loop(repeat) => (Some(&repeat.body), None),
            Self::Reread(inner) => (Some(&inner.body), None),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub fn regions_mut(&mut self) -> impl Iterator<Item = &mut Nodes> {
        let (first, second) = match self {
            Self::If(_, then, otherwise) => (Some(then), Some(otherwise)),
            Self::Loop(repeat) => (Some(&mut repeat.body), None),
            Self::Reread(inner) => (Some(&mut inner.body), None),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// Whether it, or a node inside it, passes `test`.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.regions().flatten().any(|inner| inner.any(test))
    }
}

impl Repeat {
    /// A bound on its iterations.
    pub fn most_iterations(&self) -> u64 {
        self.counter.and_then(|it| it.constant_trip_count()).map_or(u64::MAX, |it| it as u64)
    }
}

/// Calls `visit` on every node, outer ones first.
pub(super) fn each_node<'a>(nodes: &'a [Node], visit: &mut impl FnMut(&'a Node)) {
    for node in nodes {
        visit(node);
        node.regions().for_each(|inner| each_node(inner, visit));
    }
}

/// Calls `visit` on the cell of every assignment.
pub(super) fn each_assigned(nodes: &[Node], visit: &mut impl FnMut(Var)) {
    each_node(nodes, &mut |node| match node {
        Node::Assign(pairs) => pairs.iter().for_each(|pair| visit(pair.0)),
        Node::Loop(repeat) => visit(repeat.count),
        _ => {}
    });
}

/// The cells that `nodes` set, each once.
pub(super) fn assigned(nodes: &[Node]) -> Vec<Var> {
    let mut cells = Vec::new();
    each_assigned(nodes, &mut |cell| cells.push(cell));
    cells.sort_unstable();
    cells.dedup();
    cells
}

/// Appends operations to a list of nodes.
pub(super) type Appender<'a> = Writer<'a, Node>;

impl From<Inst> for Node {
    fn from(inst: Inst) -> Self {
        Self::Inst(inst)
    }
}

impl Appender<'_> {
    pub fn assign(&mut self, cell: Var, value: Value) {
        self.out.push(Node::Assign(vec![(cell, value)]));
    }
}

/// The tree of a body, without what has no bearing on any value.
pub(super) fn remove_jumps(body: Region, ids: &mut Ids) -> Nodes {
    Structurer { ids, targets: FxHashMap::default() }.region(body)
}

struct Structurer<'a> {
    ids: &'a mut Ids,
    /// Each label's flag and cells.
    targets: FxHashMap<Label, (Var, Vec<Var>)>,
}

impl Structurer<'_> {
    fn region(&mut self, region: Region) -> Nodes {
        let (mut out, mut rest) = (Vec::new(), region.into_iter());
        while let Some(mut stmt) = rest.next() {
            // This needs no flag, and leaves range analysis the condition.
            match &mut stmt {
                Stmt::If { then, otherwise, .. } if diverges(then) => otherwise.extend(&mut rest),
                Stmt::If { then, otherwise, .. } if diverges(otherwise) => then.extend(&mut rest),
                _ => {}
            }
            let left = exits(std::slice::from_ref(&stmt));
            self.stmt(stmt, &mut out);
            if !left.is_empty() && rest.len() > 0 {
                let has_left = self.any_flag(left, &mut out);
                out.push(Node::If(has_left, Vec::new(), self.region(rest.collect())));
                break;
            }
        }
        out
    }

    fn any_flag(&mut self, labels: impl IntoIterator<Item = Label>, out: &mut Nodes) -> Value {
        let mut flags = Vec::from_iter(labels.into_iter().map(|label| self.targets[&label].0));
        flags.sort_unstable();
        let mut to = Appender { ids: self.ids, out, span: Span::default() };
        flags.into_iter().fold(Value::FALSE, |any, flag| to.binary(Op::Or, any, flag.into()))
    }

    /// The body of a block or a loop.
    fn labelled(&mut self, label: Label, cells: Vec<Var>, body: Region) -> Nodes {
        let flag = self.ids.var(Type::Bool);
        self.targets.insert(label, (flag, cells));
        [Node::Assign(vec![(flag, Value::FALSE)])].into_iter().chain(self.region(body)).collect()
    }

    fn stmt(&mut self, stmt: Stmt, out: &mut Nodes) {
        match stmt {
            Stmt::Inst(mut inst) => {
                // The derived kernels start the passes afresh.
                if let Some(access) = inst.op.access_mut().filter(|it| it.displacement != 0) {
                    let mut to = Appender { ids: self.ids, out, span: inst.span };
                    inst.args[0] = to.with(
                        Op::Add,
                        inst.args[0],
                        std::mem::take(&mut access.displacement).into(),
                    );
                }
                out.extend(synchronous(inst).map(Node::Inst));
            }
            Stmt::If { condition, then, otherwise, .. } => {
                out.push(Node::If(condition, self.region(then), self.region(otherwise)));
            }
            Stmt::Block { label, results, body } => out.extend(self.labelled(label, results, body)),
            Stmt::Jump { label, args } => {
                let (flag, cells) = &self.targets[&label];
                let pairs = cells.iter().copied().zip(args).chain([(*flag, Value::TRUE)]);
                out.push(Node::Assign(pairs.collect()));
            }
            Stmt::Loop(repeat) => {
                let Loop { label, counter, params, init, body, span, .. } = *repeat;
                out.push(Node::Assign(params.iter().copied().zip(init).collect()));
                let left = exits(&body).into_iter().filter(|&other| other != label);
                let mut body = self.labelled(label, params.clone(), body);
                let (stop, count) = (self.any_flag(left, &mut body), self.ids.var(Type::U64));
                let repeat = Repeat { counter, body, stop, count, carried: params, span };
                out.push(Node::Loop(Box::new(repeat)));
            }
        }
    }
}

/// `inst` with its copy made at once, unless it has no bearing on any value.
fn synchronous(mut inst: Inst) -> Option<Inst> {
    inst.op = match inst.op {
        Op::Print(_) | Op::Sleep | Op::Assigned | Op::Fence(_) => return None,
        Op::CommitCopies | Op::WaitCopies(_) => return None,
        Op::StoreAsync(access) => Op::Store(access),
        Op::Load(access) => Op::Load(Access { kind: LoadKind::Plain, ..access }),
        op => op,
    };
    Some(inst)
}
