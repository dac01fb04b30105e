//! Which variables a loop must carry from one iteration to the next.
//!
//! Places are offsets in the source. A read needs its variable from the last assignment that is
//! sure to have run, up to itself or the end of the loops that it was not assigned in.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::{Expr, ExprKind, Name, Stmt, StmtKind};
use super::walk::{Node, free_names};
use crate::source::Span;

/// For each variable of a function, the stretches in which its value may yet be read.
#[derive(Default)]
pub(crate) struct Liveness {
    read: FxHashMap<Name, Vec<Stretch>>,
    /// Likewise, but a change in place, such as `v[0] = x` or `v += w`, is no reason by itself.
    used: FxHashMap<Name, Vec<Stretch>>,
    /// Where a variable is changed in place with no assignment sure to have run before.
    changed_first: FxHashSet<Span>,
    /// Where the target of an open `for` is changed in place.
    changed_targets: FxHashSet<Span>,
    /// Where a variable is changed in place while loops go through it, or through these fields.
    iterated: FxHashMap<Span, Vec<Option<Name>>>,
}

/// The first and the last place.
type Stretch = (u32, u32);

impl Liveness {
    pub fn of(body: &[Stmt]) -> Self {
        let mut scan = Scan::default();
        scan.block(None, body);
        for stretches in scan.found.read.values_mut().chain(scan.found.used.values_mut()) {
            stretches.sort_unstable();
            let mut farthest = 0;
            for (_, last) in stretches {
                farthest = farthest.max(*last);
                *last = farthest;
            }
        }
        scan.found
    }

    /// Whether the value that `name` has at the top of this loop may be read, in it or after it.
    pub fn at_top_of(&self, repeat: &Stmt, name: &str) -> bool {
        covers(self.read.get(name), repeat.span.start)
    }

    /// Whether the variable that is changed in place at `written` may be used afterwards.
    pub fn is_used_after(&self, written: Span, name: &str) -> bool {
        covers(self.used.get(name), written.start)
    }

    /// Whether the variable that is changed in place at `written` has surely been assigned.
    pub fn is_assigned_before(&self, written: Span) -> bool {
        !self.changed_first.contains(&written)
    }

    /// Whether the variable that is changed in place at `written` got its value from a `for`.
    pub fn is_loop_target(&self, written: Span) -> bool {
        self.changed_targets.contains(&written)
    }

    /// Whether a `for` is going through the variable, or its `field`, that is changed at `written`.
    pub fn is_iterated(&self, written: Span, field: Option<&Name>) -> bool {
        let mut fields = self.iterated.get(&written).into_iter().flatten();
        fields.any(|it| it.as_ref().zip(field).is_none_or(|(a, b)| a == b))
    }
}

/// Adds the variables, each with its field if one is named, whose items `iter` reads as it goes.
fn iterated_by(iter: &Expr, field: Option<&Name>, found: &mut Vec<(Name, Option<Name>)>) {
    match &iter.kind {
        ExprKind::Name(name) => found.push((name.clone(), field.cloned())),
        ExprKind::Attribute { name, .. } if &**name == "shape" => {}
        ExprKind::Attribute { value, name } => iterated_by(value, Some(name), found),
        ExprKind::Subscript { value, .. } | ExprKind::Starred(value) => {
            iterated_by(value, None, found)
        }
        ExprKind::Call { callee, args, .. }
            if let ExprKind::Name(name) = &callee.kind
                && matches!(&**name, "enumerate" | "zip" | "reversed") =>
        {
            args.iter().for_each(|arg| iterated_by(arg, None, found))
        }
        _ => {}
    }
}

fn covers(stretches: Option<&Vec<Stretch>>, place: u32) -> bool {
    let stretches = stretches.map_or(&[][..], Vec::as_slice);
    let begun = stretches.partition_point(|&(first, _)| first <= place);
    stretches[..begun].last().is_some_and(|&(_, last)| last >= place)
}

#[derive(Default)]
struct Scan {
    found: Liveness,
    /// The place just after the start of the statement that surely assigned each variable.
    assigned: FxHashMap<Name, u32>,
    /// What to put back in `assigned` on leaving a block, which may not have run.
    replaced: Vec<(Name, u32)>,
    open_loops: Vec<Span>,
    /// What the open loops go through.
    iterated: Vec<(Name, Option<Name>)>,
    /// The variables that the current statement changes in place.
    changed: Vec<Span>,
}

impl Scan {
    /// `header` is a `for` statement and its target.
    fn block(&mut self, header: Option<(&Stmt, &Expr)>, body: &[Stmt]) {
        let outer = self.replaced.len();
        header.inspect(|(stmt, target)| self.assign(stmt, target));
        body.iter().for_each(|stmt| self.statement(stmt));
        self.assigned.extend(self.replaced.drain(outer..).rev());
    }

    fn statement(&mut self, stmt: &Stmt) {
        self.changed = Node::Stmt(stmt).changed_in_place().iter().map(|it| it.1).collect();
        match &stmt.kind {
            StmtKind::Assign { targets, value } => {
                self.reads(Node::Expr(value));
                targets.iter().for_each(|target| self.assign(stmt, target));
            }
            StmtKind::If { arms, otherwise } => {
                for (test, body) in arms {
                    self.reads(Node::Expr(test));
                    self.block(None, body);
                }
                self.block(None, otherwise);
            }
            StmtKind::While { test, body, otherwise } => {
                self.open_loops.push(stmt.span);
                self.reads(Node::Expr(test));
                self.block(None, body);
                self.open_loops.pop();
                self.block(None, otherwise);
            }
            StmtKind::For { target, iter, body, otherwise } => {
                self.reads(Node::Expr(iter));
                self.open_loops.push(stmt.span);
                let outer = self.iterated.len();
                iterated_by(iter, None, &mut self.iterated);
                self.block(Some((stmt, target)), body);
                self.iterated.truncate(outer);
                self.open_loops.pop();
                self.block(None, otherwise);
            }
            _ => self.reads(Node::Stmt(stmt)),
        }
    }

    fn assign(&mut self, stmt: &Stmt, target: &Expr) {
        match &target.kind {
            ExprKind::Name(name) => {
                let old = self.assigned.insert(name.clone(), stmt.span.start + 1);
                self.replaced.push((name.clone(), old.unwrap_or(0)));
            }
            ExprKind::Tuple(parts) | ExprKind::List(parts) => {
                parts.iter().for_each(|part| self.assign(stmt, part));
            }
            _ => self.reads(Node::Expr(target)),
        }
    }

    fn reads(&mut self, node: Node<'_>) {
        node.walk(&mut |node| match (node, node.def()) {
            // A closure may be called anywhere.
            (_, Some(def)) => {
                for name in free_names(def) {
                    self.found.used.entry(name.clone()).or_default().push((0, u32::MAX));
                    self.found.read.entry(name).or_default().push((0, u32::MAX));
                }
            }
            (Node::Expr(Expr { kind: ExprKind::Name(name), span }), _) => {
                let first = self.assigned.get(name).copied().unwrap_or(0);
                let entered = self.open_loops.iter().find(|repeat| repeat.start >= first);
                let last = entered.unwrap_or(span).end;
                self.found.read.entry(name.clone()).or_default().push((first, last));
                if !self.changed.contains(span) {
                    self.found.used.entry(name.clone()).or_default().push((first, last));
                    return;
                }
                if first == 0 {
                    self.found.changed_first.insert(*span);
                } else if self.open_loops.iter().any(|repeat| repeat.start + 1 == first) {
                    self.found.changed_targets.insert(*span);
                }
                for (_, field) in self.iterated.iter().filter(|it| it.0 == *name) {
                    self.found.iterated.entry(*span).or_default().push(field.clone());
                }
            }
            _ => {}
        });
    }
}
