//! Evaluates the Python that Triton runs at a launch: grids, heuristics, pruning and hooks.
//!
//! Constants are worked out now. What depends on the arguments becomes a formula, for the wrapper.

mod calls;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::front::consteval::{Evaluator, Object, Scope};
use crate::front::syntax::ast::{BinOp, CmpOp, Expr, ExprKind, LogicalOp, Name, UnaryOp};
use crate::ir::Formula;
use crate::request::Dtype;
use crate::source::Span;
use chalco_contract::ArrayWords;

type Result<T> = std::result::Result<T, Diagnostic>;

/// A formula is a tree, in which a part that is used twice counts twice.
const MOST_STEPS: usize = 4096;

pub(super) type Names = FxHashMap<Name, Host>;

#[derive(Clone, Debug)]
pub(super) enum Host {
    Const(Object),
    Number(Formula),
    Array(ArrayWords, Dtype),
    /// The type of an array's elements.
    Elements(Dtype),
    /// Each item is there if all of its tests are true.
    List(Rc<[(Vec<Formula>, Host)]>),
    Arguments(Rc<Names>),
    Method(Rc<Host>, Name),
}

pub(super) struct Interpreter<'a> {
    evaluator: &'a mut Evaluator,
    scope: Scope,
    variables: Names,
    span: Span,
    depth: usize,
    pub effects: Vec<Effect>,
}

/// What a hook does to the array that starts at a word.
pub(super) enum Effect {
    Zero(usize),
    /// It makes the array a tensor descriptor with this block shape.
    Describe(usize, Object),
}

fn size(formula: &Formula) -> usize {
    1 + match formula {
        Formula::Binary(_, parts) | Formula::Compare(_, parts) => parts.iter().map(size).sum(),
        Formula::If(parts) => parts.iter().map(size).sum(),
        Formula::Ceiling(part) | Formula::NextPowerOfTwo(part) => size(part),
        _ => 0,
    }
}

impl Host {
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().map(|item| (Vec::new(), item)).collect())
    }

    pub fn to_object(&self) -> Option<Object> {
        match self {
            Self::Const(object) => Some(object.clone()),
            Self::List(items) => items
                .iter()
                .map(|(tests, item)| item.to_object().filter(|_| tests.is_empty()))
                .collect::<Option<_>>()
                .map(Object::Tuple),
            _ => None,
        }
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(evaluator: &'a mut Evaluator, scope: &Scope, variables: Names, span: Span) -> Self {
        Self { evaluator, scope: scope.clone(), variables, span, depth: 0, effects: Vec::new() }
    }

    fn refuse<T>(&self) -> Result<T> {
        Err(Diagnostic::at(
            self.span,
            "this can't be worked out from the launch's integers and shapes",
        ))
    }

    pub fn formula(&self, host: &Host) -> Result<Formula> {
        match host {
            Host::Number(formula) if size(formula) <= MOST_STEPS => Ok(formula.clone()),
            Host::Const(object) => match *object.plain() {
                Object::Bool(value) => Ok(Formula::Int(value.into())),
                Object::Int(value) => Ok(Formula::Int(value)),
                Object::Float(value) => Ok(Formula::Float(value)),
                _ => self.refuse(),
            },
            _ => self.refuse(),
        }
    }

    /// Whether it is true, if that is known now.
    fn truth(&mut self, host: &Host) -> Result<std::result::Result<bool, Formula>> {
        Ok(match host {
            Host::Const(object) => Ok(self.evaluator.is_true(object, self.span)?),
            Host::List(items) if items.iter().all(|it| it.0.is_empty()) => Ok(!items.is_empty()),
            _ => Err(Formula::Compare(CmpOp::Ne, [self.formula(host)?, Formula::Int(0)].into())),
        })
    }

    pub fn items(&mut self, host: &Host) -> Result<Vec<(Vec<Formula>, Host)>> {
        match host {
            Host::List(items) => Ok(items.to_vec()),
            Host::Const(object) => self
                .evaluator
                .items(object, self.span)?
                .into_iter()
                .map(|it| Ok((Vec::new(), Host::Const(it.known()?))))
                .collect(),
            _ => self.refuse(),
        }
    }

    pub fn expr(&mut self, expr: &Expr) -> Result<Host> {
        let outer = std::mem::replace(&mut self.span, expr.span);
        let value = self.evaluate(expr);
        self.span = outer;
        value
    }

    fn evaluate(&mut self, expr: &Expr) -> Result<Host> {
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::None => Host::Const(Object::None),
            ExprKind::Bool(value) => Host::Const(Object::Bool(*value)),
            ExprKind::Int(value) => Host::Const(Object::Int(*value)),
            ExprKind::Float(value) => Host::Const(Object::Float(*value)),
            ExprKind::Str(text) => Host::Const(Object::Str(text.clone())),
            ExprKind::Name(name) if let Some(known) = self.variables.get(name) => known.clone(),
            ExprKind::Name(name) => match self.evaluator.lookup(&self.scope, name, span)? {
                Some(object) => Host::Const(object),
                None if &**name == "triton" => Host::Const(Object::External(name.clone())),
                None => {
                    return Err(Diagnostic::at(span, format!("`{name}` is not defined"))
                        .suggest(name, self.variables.keys().map(|it| &**it)));
                }
            },
            ExprKind::Tuple(items) | ExprKind::List(items) => {
                Host::list(items.iter().map(|it| self.expr(it)).collect::<Result<Vec<_>>>()?)
            }
            ExprKind::Attribute { value, name } => match (self.expr(value)?, &**name) {
                (Host::Const(owner), _) => {
                    Host::Const(self.evaluator.attribute(&owner, name, span)?)
                }
                (Host::Array(words, _), "shape") => {
                    Host::list(words.extents().map(|it| Host::Number(Formula::Word(it, false))))
                }
                (Host::Array(words, _), "ndim") => Host::Const(Object::Int(words.rank as i128)),
                (Host::Array(_, dtype), "dtype") => Host::Elements(dtype),
                (Host::Elements(dtype), "itemsize") => {
                    Host::Const(Object::Int(dtype.size().into()))
                }
                (owner, _) => Host::Method(owner.into(), name.clone()),
            },
            ExprKind::Subscript { value, index } => {
                let (owner, key) = (self.expr(value)?, self.expr(index)?);
                self.item(&owner, &key)?
            }
            ExprKind::Call { callee, args, keywords } if keywords.is_empty() => {
                let (callee, args) = (
                    self.expr(callee)?,
                    args.iter().map(|it| self.expr(it)).collect::<Result<_>>()?,
                );
                self.call(&callee, args)?
            }
            ExprKind::Unary { op, operand } => match (self.expr(operand)?, op) {
                (Host::Const(object), _) => {
                    Host::Const(self.evaluator.operate_on(*op, &object, span)?)
                }
                (host, UnaryOp::Not) => {
                    self.compare(CmpOp::Eq, &host, &Host::Const(Object::Int(0)))?
                }
                (host, UnaryOp::Minus) => {
                    self.binary(BinOp::Sub, &Host::Const(Object::Int(0)), &host)?
                }
                _ => return self.refuse(),
            },
            ExprKind::Binary { op, left, right } => {
                let (a, b) = (self.expr(left)?, self.expr(right)?);
                self.binary(*op, &a, &b)?
            }
            ExprKind::Compare { first, rest } if let [(op, second)] = &rest[..] => {
                let (a, b) = (self.expr(first)?, self.expr(second)?);
                self.compare(*op, &a, &b)?
            }
            ExprKind::Logical { op, operands } => self.logical(*op == LogicalOp::And, operands)?,
            ExprKind::Conditional { test, then, otherwise } => {
                let test = self.expr(test)?;
                self.choose(&test, |this, holds| this.expr(if holds { then } else { otherwise }))?
            }
            ExprKind::Comprehension { element, clauses }
                if let [clause] = &clauses[..]
                    && let ExprKind::Name(target) = &clause.target.kind =>
            {
                let (outer, mut items) = (self.variables.clone(), Vec::new());
                'items: for (mut tests, item) in
                    self.expr(&clause.iter).and_then(|it| self.items(&it))?
                {
                    self.variables.insert(target.clone(), item);
                    for condition in &clause.conditions {
                        match self.expr(condition).and_then(|it| self.truth(&it))? {
                            Ok(true) => {}
                            Ok(false) => continue 'items,
                            Err(test) => tests.push(test),
                        }
                    }
                    let item = if tests.is_empty() {
                        self.expr(element)?
                    } else {
                        self.without_effects(|this| this.expr(element))?
                    };
                    items.push((tests, item));
                }
                self.variables = outer;
                Host::List(items.into())
            }
            _ => return self.refuse(),
        })
    }

    /// For code that only may run.
    fn without_effects(&mut self, work: impl FnOnce(&mut Self) -> Result<Host>) -> Result<Host> {
        let before = self.effects.len();
        work(self)
            .and_then(|host| if self.effects.len() == before { Ok(host) } else { self.refuse() })
    }

    fn choose(
        &mut self,
        test: &Host,
        arm: impl Fn(&mut Self, bool) -> Result<Host>,
    ) -> Result<Host> {
        match self.truth(test)? {
            Ok(holds) => arm(self, holds),
            Err(test) => {
                let variables = self.variables.clone();
                let [then, otherwise] = [true, false].map(|holds| {
                    let value = self.without_effects(|this| arm(this, holds));
                    self.variables = variables.clone();
                    self.formula(&value?)
                });
                Ok(Host::Number(Formula::If([test, then?, otherwise?].into())))
            }
        }
    }

    fn logical(&mut self, is_and: bool, operands: &[Expr]) -> Result<Host> {
        let first = self.expr(&operands[0])?;
        if operands.len() == 1 {
            return Ok(first);
        }
        self.choose(&first, |this, holds| {
            if holds == is_and { this.logical(is_and, &operands[1..]) } else { Ok(first.clone()) }
        })
    }

    fn binary(&mut self, op: BinOp, a: &Host, b: &Host) -> Result<Host> {
        if let Some((a, b)) = a.to_object().zip(b.to_object()) {
            return self.evaluator.operate(op, &a, &b, self.span).map(Host::Const);
        }
        let parts = [self.formula(a)?, self.formula(b)?];
        if matches!(op, BinOp::Pow | BinOp::MatMul)
            || op != BinOp::Div && parts.iter().any(Formula::is_float)
        {
            return self.refuse();
        }
        Ok(Host::Number(Formula::Binary(op, parts.into())))
    }

    pub fn compare(&mut self, op: CmpOp, a: &Host, b: &Host) -> Result<Host> {
        let answer = |holds: bool| {
            Ok(Host::Const(Object::Bool(holds == matches!(op, CmpOp::Is | CmpOp::Eq | CmpOp::In))))
        };
        match (op, a, b) {
            _ if let Some((a, b)) = a.to_object().zip(b.to_object()) => {
                Ok(Host::Const(Object::Bool(self.evaluator.holds(op, &a, &b, self.span)?)))
            }
            (CmpOp::Is | CmpOp::IsNot | CmpOp::Eq | CmpOp::Ne, Host::Const(Object::None), _)
            | (CmpOp::Is | CmpOp::IsNot | CmpOp::Eq | CmpOp::Ne, _, Host::Const(Object::None)) => {
                answer(false)
            }
            (CmpOp::In | CmpOp::NotIn, Host::Const(Object::Str(name)), Host::Arguments(names)) => {
                answer(names.contains_key(name))
            }
            (
                CmpOp::Is | CmpOp::IsNot | CmpOp::Eq | CmpOp::Ne,
                Host::Elements(own),
                Host::Const(Object::External(path)),
            ) if let Some(theirs) =
                path.strip_prefix("torch.").and_then(crate::front::consteval::triton_type) =>
            {
                answer(*own == theirs)
            }
            (CmpOp::Is | CmpOp::IsNot | CmpOp::In | CmpOp::NotIn, ..) => self.refuse(),
            _ => {
                Ok(Host::Number(Formula::Compare(op, [self.formula(a)?, self.formula(b)?].into())))
            }
        }
    }

    fn item(&mut self, owner: &Host, key: &Host) -> Result<Host> {
        match (owner, key.to_object()) {
            (Host::Arguments(names), Some(Object::Str(name))) => {
                names.get(&name).cloned().ok_or_else(|| {
                    Diagnostic::at(self.span, format!("`{name}` has no value yet"))
                        .help(format!("give it one, as in `consts({name} = ..)`"))
                })
            }
            (Host::List(items), Some(Object::Int(at)))
                if items.iter().all(|it| it.0.is_empty())
                    && (-(items.len() as i128)..items.len() as i128).contains(&at) =>
            {
                Ok(items[at.rem_euclid(items.len() as i128) as usize].1.clone())
            }
            (Host::Const(owner), Some(key)) => {
                self.evaluator.item(owner, &key, self.span).map(Host::Const)
            }
            _ => self.refuse(),
        }
    }
}
