//! Which variables a loop must carry from one iteration to the next.
//!
//! Places are offsets in the source. A read needs its variable from the last assignment that is
//! sure to have run, up to itself or the end of the loops that it was not assigned in.

use rustc_hash::FxHashMap;

use super::ast::{Expr, ExprKind, Name, Stmt, StmtKind};
use super::walk::{Node, free_names};
use crate::source::Span;

/// For each variable of a function, the stretches in which its value may yet be read.
#[derive(Default)]
pub(crate) struct Liveness(FxHashMap<Name, Vec<Stretch>>);

/// The first and the last place.
type Stretch = (u32, u32);

impl Liveness {
    pub fn of(body: &[Stmt]) -> Self {
        let mut scan = Scan::default();
        scan.block(None, body);
        for stretches in scan.found.0.values_mut() {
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
        let (stretches, top) = (self.0.get(name).map_or(&[][..], Vec::as_slice), repeat.span.start);
        let begun = stretches.partition_point(|&(first, _)| first <= top);
        stretches[..begun].last().is_some_and(|&(_, last)| last >= top)
    }
}

#[derive(Default)]
struct Scan {
    found: Liveness,
    /// The place just after the start of the statement that surely assigned each variable.
    assigned: FxHashMap<Name, u32>,
    /// What to put back in `assigned` on leaving a block, which may not have run.
    replaced: Vec<(Name, u32)>,
    open_loops: Vec<Span>,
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
                self.block(Some((stmt, target)), body);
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
                    self.found.0.entry(name).or_default().push((0, u32::MAX));
                }
            }
            (Node::Expr(Expr { kind: ExprKind::Name(name), span }), _) => {
                let first = self.assigned.get(name).copied().unwrap_or(0);
                let entered = self.open_loops.iter().find(|repeat| repeat.start >= first);
                let last = entered.unwrap_or(span).end;
                self.found.0.entry(name.clone()).or_default().push((first, last));
            }
            _ => {}
        });
    }
}
