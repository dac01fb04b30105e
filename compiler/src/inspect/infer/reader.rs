//! Follows a kernel's statements, and those of its helpers, to gather evidence.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::{Evidence, Hint};
use super::value::{Form, Value};
use crate::front::consteval::{Evaluator, Object, Scope};
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, Stmt, StmtKind};
use crate::front::syntax::local_names;
use crate::limits;
use crate::source::Span;

pub(super) struct Reader<'a> {
    pub evaluator: &'a mut Evaluator,
    pub evidence: Evidence,
    pub reach: Reach,
    pub frames: Vec<Frame>,
    pub objects: Vec<Object>,
    /// Each inner function, and the frame whose variables it sees.
    pub closures: Vec<(Rc<Def>, usize)>,
    /// What is left of the work that may be done.
    pub fuel: usize,
}

/// The code that a guess has a bearing on.
#[derive(Default)]
pub(super) struct Reach {
    pub guessed: FxHashSet<Span>,
    /// The functions that were read to their ends.
    read: FxHashSet<Span>,
}

/// One call of one function.
pub(super) struct Frame {
    pub def: Rc<Def>,
    pub scope: Scope,
    pub enclosing: Option<usize>,
    pub locals: FxHashSet<Name>,
    pub variables: Variables,
    pub result: Value,
}

type Variables = FxHashMap<Name, Value>;

impl Reach {
    /// Whether other types for the parameters could change what the code at `span` means.
    pub fn covers(&self, span: Span) -> bool {
        let holds = |outer: &Span, inner: &Span| {
            outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
        };
        let unread = !self.read.iter().any(|function| holds(function, &span));
        unread || self.guessed.iter().any(|guessed| holds(&span, guessed))
    }
}

impl<'a> Reader<'a> {
    pub fn new(evaluator: &'a mut Evaluator) -> Self {
        let (evidence, reach, frames, objects, closures) = Default::default();
        Self { evaluator, evidence, reach, frames, objects, closures, fuel: limits::EXPRESSIONS }
    }

    pub fn frame(&mut self) -> &mut Frame {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    /// Reads a function, given a value for each parameter, and returns its result.
    pub fn function(
        &mut self,
        def: &Rc<Def>,
        scope: Scope,
        enclosing: Option<usize>,
        arguments: Vec<Value>,
    ) -> Value {
        let is_running = self.frames.iter().any(|frame| Rc::ptr_eq(&frame.def, def));
        if is_running || self.frames.len() > limits::CALL_DEPTH {
            return Value::default();
        }
        let variables = def.params.iter().map(|param| param.name.clone()).zip(arguments).collect();
        let (locals, result) = (local_names(def), Value::default());
        self.frames.push(Frame { def: def.clone(), scope, enclosing, locals, variables, result });
        self.statements(&def.body);
        if self.fuel > 0 {
            self.reach.read.insert(def.extent());
        }
        self.frames.pop().map(|frame| frame.result).unwrap_or_default()
    }

    fn statements(&mut self, body: &[Stmt]) {
        for stmt in body {
            if self.fuel > 0 {
                self.fuel -= 1;
                self.statement(stmt);
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Expr(value) => drop(self.expr(value)),
            StmtKind::Assign { targets, value } => {
                let value = self.expr(value);
                targets.iter().for_each(|target| self.assign(target, value.clone()));
            }
            StmtKind::AugAssign { target, op, value } => {
                let (old, operand) = (self.expr(target), self.expr(value));
                let new = self.binary(*op, &old, &operand);
                self.assign(target, new);
            }
            StmtKind::If { arms, otherwise } => self.conditional(arms, otherwise),
            StmtKind::While { test, body, otherwise } => {
                self.repeat(body, otherwise, |this| drop(this.condition(test)));
            }
            StmtKind::For { target, iter, body, otherwise } => {
                let iterable = self.expr(iter);
                let item = self.item(&iterable, None);
                self.repeat(body, otherwise, |this| this.assign(target, item.clone()));
            }
            StmtKind::Return(Some(value)) => {
                let (value, frame) = (self.expr(value), self.frame());
                frame.result = std::mem::take(&mut frame.result).or(value);
            }
            StmtKind::Assert { test, .. } => drop(self.condition(test)),
            StmtKind::Def(def) => {
                let closure = self.closure(def);
                self.frame().variables.insert(def.name.clone(), closure);
            }
            StmtKind::Import(imports) => {
                let scope = self.frame().scope.clone();
                for import in imports {
                    for (name, object) in self.evaluator.import(&scope, import).unwrap_or_default()
                    {
                        let value = self.object(object);
                        self.frame().variables.insert(name, value);
                    }
                }
            }
            _ => {}
        }
    }

    fn conditional(&mut self, arms: &[(Expr, Vec<Stmt>)], otherwise: &[Stmt]) {
        let (mut ends, mut last) = (Vec::new(), otherwise);
        for (test, body) in arms {
            match self.condition(test).int() {
                Some(0) => {}
                Some(_) => {
                    last = body;
                    break;
                }
                None => {
                    let before = self.frame().variables.clone();
                    self.statements(body);
                    ends.push(std::mem::replace(&mut self.frame().variables, before));
                }
            }
        }
        self.statements(last);
        ends.into_iter().for_each(|end| self.join(end));
    }

    /// Two iterations show what one leaves to the next.
    fn repeat(&mut self, body: &[Stmt], otherwise: &[Stmt], head: impl Fn(&mut Self)) {
        for _ in 0..2 {
            let before = self.frame().variables.clone();
            head(self);
            self.statements(body);
            self.join(before.clone());
            if self.frame().variables == before {
                break;
            }
        }
        self.statements(otherwise);
    }

    fn join(&mut self, other: Variables) {
        for (name, value) in other {
            let mine = self.frame().variables.entry(name).or_default();
            *mine = std::mem::take(mine).or(value);
        }
    }

    pub fn condition(&mut self, test: &Expr) -> Value {
        let value = self.expr(test);
        self.evidence.hint(&value.number(), Hint::Flag);
        value
    }

    pub fn closure(&mut self, def: &Rc<Def>) -> Value {
        self.closures.push((def.clone(), self.frames.len() - 1));
        Form::Closure(self.closures.len() - 1).into()
    }

    fn assign(&mut self, target: &Expr, value: Value) {
        if value.guessed {
            self.reach.guessed.insert(target.span);
        }
        match &target.kind {
            ExprKind::Name(name) => drop(self.frame().variables.insert(name.clone(), value)),
            ExprKind::Starred(inner) => self.assign(inner, Form::Items(value).into()),
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let items = self.unpack(&value, targets.len());
                targets.iter().zip(items).for_each(|(target, item)| self.assign(target, item));
            }
            _ => {
                let place = self.expr(target);
                self.store(&place, &value.number());
            }
        }
    }
}

impl Def {
    /// From the function's name to the end of its body.
    pub(crate) fn extent(&self) -> Span {
        let end = self.body.last().map_or(0, |last| last.span.end);
        Span { end: end.max(self.span.end), ..self.span }
    }
}
