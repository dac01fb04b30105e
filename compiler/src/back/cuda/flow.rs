//! Turns blocks and jumps into `if`, `for`, `while`, `break`, `continue`, `return` and, where none
//! of those will do, `goto`.

use chalco_contract::POLL_INTERVAL;

use super::Printer;
use super::syntax::{Expr, Node, identifiers, type_name};
use crate::ir::*;

/// Where control can go.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    Return,
    AfterBlock(Label),
    NextIteration(Label),
}

/// What the statements that need no label do at some place.
#[derive(Clone, Copy, Default)]
pub(super) struct Exits {
    /// Running off the end.
    pub end: Option<Goal>,
    pub on_break: Option<Goal>,
    pub on_continue: Option<Goal>,
}

impl Printer<'_> {
    pub fn region(&mut self, region: &[Stmt], exits: Exits) -> Vec<Node> {
        let mut out = Vec::new();
        for (at, stmt) in region.iter().enumerate() {
            let rest = &region[at + 1..];
            let inner = Exits { end: self.goal_of(rest, exits), ..exits };
            match stmt {
                Stmt::Inst(inst) => self.inst(inst, &mut out),
                Stmt::If { condition, then, otherwise, .. } => {
                    if otherwise.is_empty() && self.wants_else(then, rest, exits) {
                        out.extend(self.branch(*condition, [then, rest], exits));
                        break;
                    } else if then.is_empty() && self.wants_else(otherwise, rest, exits) {
                        out.extend(self.branch(*condition, [rest, otherwise], exits));
                        break;
                    }
                    out.extend(self.branch(*condition, [then, otherwise], inner));
                }
                Stmt::Block { label, results, body } => {
                    self.block(*label, results, body, inner, &mut out);
                }
                Stmt::Loop(repeat) => self.repeat(repeat, inner.end, &mut out),
                Stmt::Jump { label, args } => {
                    self.assign(self.plan.moves(*label, args), &mut out);
                    out.extend(self.go(self.goals[label], exits));
                }
            }
        }
        out
    }

    /// Where `rest` goes, if it does nothing else.
    fn goal_of(&self, rest: &[Stmt], exits: Exits) -> Option<Goal> {
        if let [Stmt::Jump { label, args }] = rest {
            return self.plan.moves(*label, args).is_empty().then(|| self.goals[label]);
        }
        exits.end.filter(|_| rest.is_empty())
    }

    /// Whether the statements after an `if` read better as its `else`, which saves `arm` a jump.
    fn wants_else(&self, arm: &[Stmt], rest: &[Stmt], exits: Exits) -> bool {
        let has_keyword =
            [Some(Goal::Return), exits.on_break, exits.on_continue].contains(&exits.end);
        let mut saves = false;
        if diverges(arm) && (!has_keyword || matches!(rest, [Stmt::Jump { .. }])) {
            each_stmt(arm, &mut |stmt| {
                let Stmt::Jump { label, .. } = stmt else { return };
                saves |= self.goals.get(label).is_some_and(|&goal| Some(goal) == exits.end);
            });
        }
        saves
    }

    fn branch(&mut self, condition: Value, arms: [&[Stmt]; 2], exits: Exits) -> Option<Node> {
        let condition = self.value(condition);
        let [then, otherwise] = arms.map(|arm| self.region(arm, exits));
        match (then.is_empty(), otherwise.is_empty()) {
            (true, true) => None,
            (true, false) => Some(Node::If(condition.negated(), otherwise, then)),
            (false, _) => Some(Node::If(condition, then, otherwise)),
        }
    }

    fn block(
        &mut self,
        label: Label,
        vars: &[Var],
        body: &[Stmt],
        exits: Exits,
        out: &mut Vec<Node>,
    ) {
        for &var in vars {
            if self.plan.host(var) == var {
                out.push(Node::Line(format!("{} {};", type_name(var.ty), self.name(var))));
            }
        }
        let goal = exits.end.unwrap_or(Goal::AfterBlock(label));
        self.goals.insert(label, goal);
        let body = self.region(body, Exits { end: Some(goal), ..exits });
        out.extend(self.labelled(body, Goal::AfterBlock(label)));
    }

    fn repeat(&mut self, repeat: &Loop, after: Option<Goal>, out: &mut Vec<Node>) {
        for (&param, &init) in repeat.params.iter().zip(&repeat.init) {
            let is_own = self.plan.host(param) == param;
            let ty = if is_own { format!("{} ", type_name(param.ty)) } else { String::new() };
            out.push(Node::Line(format!("{ty}{} = {};", self.name(param), self.value(init))));
        }
        let head = repeat.counter.map(|counter| self.for_head(counter));
        let iteration = Goal::NextIteration(repeat.label);
        self.goals.insert(repeat.label, iteration);
        let exits = Exits { end: Some(iteration), on_break: after, on_continue: Some(iteration) };
        let mut body = self.region(&repeat.body, exits);
        let head = head.unwrap_or_else(|| format!("while ({}) ", take_condition(&mut body)));
        let mut body = self.labelled(body, iteration);
        if repeat.polls() {
            let poll =
                format!("if (++iterations % {POLL_INTERVAL} == 0 && has_faulted(launch)) return;");
            body.insert(0, Node::Line(poll));
        }
        out.push(Node::Scope(head, body));
    }

    fn for_head(&mut self, Counter { index, start, stop, step, stepping }: Counter) -> String {
        let goes_on = match stepping {
            Stepping::Up => "<",
            Stepping::Down => ">",
            Stepping::Any => unreachable!("a counter's direction is known before printing"),
        };
        let name = self.name(index);
        let test = name.binary(goes_on, &self.value(stop));
        let advance = match step.as_int() {
            Some(1) => format!("++{name}"),
            Some(-1) => format!("--{name}"),
            Some(_) | None => format!("{name} += {}", self.value(step)),
        };
        format!("for ({} {name} = {}; {test}; {advance}) ", type_name(index.ty), self.value(start))
    }

    /// Ends `body` with the label of `goal`, if a `goto` needs it. Braces keep the `goto` from
    /// entering the scope of a variable.
    fn labelled(&mut self, body: Vec<Node>, goal: Goal) -> Vec<Node> {
        let Some(label) = self.gotos.remove(&goal) else { return body };
        vec![Node::Scope(String::new(), body), Node::Line(format!("{label}:;"))]
    }

    fn go(&mut self, goal: Goal, exits: Exits) -> Option<Node> {
        let stem = match goal {
            _ if exits.end == Some(goal) => return None,
            _ if exits.on_continue == Some(goal) => return Some(Node::Line("continue;".into())),
            _ if exits.on_break == Some(goal) => return Some(Node::Break),
            Goal::Return => return Some(Node::Line("return;".into())),
            Goal::AfterBlock(_) => "done",
            Goal::NextIteration(_) => "next_iteration",
        };
        let label = self.gotos.entry(goal).or_insert_with(|| self.namer.like(stem));
        Some(Node::Line(format!("goto {label};")))
    }

    /// Makes all the moves as if at once.
    fn assign(&mut self, moves: Vec<(Var, Value)>, out: &mut Vec<Node>) {
        let values: Vec<_> = moves.iter().map(|&(_, from)| self.value(from)).collect();
        let mut delayed = Vec::new();
        for (at, (&(to, _), value)) in moves.iter().zip(&values).enumerate() {
            let name = self.name(to).text;
            if values[at + 1..]
                .iter()
                .any(|later| identifiers(&later.text).any(|word| word == name))
            {
                let next = self.namer.like(&format!("next_{name}"));
                out.push(Node::Line(format!("{} {next} = {value};", type_name(to.ty))));
                delayed.push(Node::Line(format!("{name} = {next};")));
            } else {
                out.push(Node::Line(format!("{name} = {value};")));
            }
        }
        out.extend(delayed);
    }
}

/// Takes the test with which a loop's body starts, and gives the condition for going on.
fn take_condition(body: &mut Vec<Node>) -> Expr {
    let (condition, arm) = match body.first_mut() {
        Some(Node::If(test, then, rest)) if *then == [Node::Break] => {
            (test.clone().negated(), rest)
        }
        Some(Node::If(test, rest, otherwise)) if *otherwise == [Node::Break] => {
            (test.clone(), rest)
        }
        Some(Node::If(..) | Node::Line(_) | Node::Break | Node::Scope(..)) | None => {
            return Expr::primary("true");
        }
    };
    let arm = std::mem::take(arm);
    body.splice(..1, arm);
    condition
}
