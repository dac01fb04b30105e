//! Evaluates expressions. An operation that can't be done gives an unknown value, and its effects
//! are found from the values of its operands.

use super::define::launching;
use super::effects::{Aliases, Analysis, Argument};
use super::exec::Flow;
use super::iteration::{Lazy, Sequence};
use super::scope::{Binding, Kind};
use super::speculation::{condition, either};
use super::value::{self, Arguments, Opaque};
use super::{Evaluator, Object, Result, Scope, names, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{
    ASSIGNING_GENERATOR, CmpOp, Expr, ExprKind, LogicalOp, Name, UNPACKED,
};
use crate::source::Span;

impl Evaluator {
    /// `outcome`, or else the unknown value of the operation at `span`, which `work` analyses.
    pub(super) fn or_give_up(
        &mut self,
        outcome: Result<Object>,
        scope: &Scope,
        span: Span,
        mut work: impl FnMut(&mut Analysis) -> Aliases,
    ) -> Object {
        // NumPy's errors and warnings can be made to raise exceptions.
        if matches!(outcome, Ok(Object::Typed(..) | Object::Table(_))) {
            self.may_raise(false);
        }
        outcome.map(|it| self.unless_patched(it)).unwrap_or_else(|why| {
            self.give_up(scope, why.or_at(span), |analysis| analysis.at(span, &mut work))
        })
    }

    pub(super) fn test(&mut self, expr: &Expr, scope: &Scope) -> Result<bool> {
        let ExprKind::Logical { op, operands } = &expr.kind else {
            let value = self.eval(expr, scope);
            return self.truth(&value, scope, expr.span);
        };
        // `unknown and False` is false.
        let decisive = *op == LogicalOp::Or;
        let mut outcome = Ok(!decisive);
        for operand in operands {
            let next = match &outcome {
                Ok(_) => self.test(operand, scope),
                Err(why) => self.perhaps(why, |evaluator| evaluator.test(operand, scope)),
            };
            match next {
                Ok(value) if value == decisive => return Ok(decisive),
                Err(why) if outcome.is_ok() => outcome = Err(why),
                _ => {}
            }
        }
        outcome
    }

    fn truth(&mut self, value: &Object, scope: &Scope, span: Span) -> Result<bool> {
        let truth = value.truth().map_err(|why| why.or_at(span));
        truth.inspect_err(|why| _ = self.give_up(scope, why.clone(), |_| Aliases::default()))
    }

    /// The value may be unknown.
    pub(super) fn eval(&mut self, expr: &Expr, scope: &Scope) -> Object {
        let span = expr.span;
        if let Err(why) = self.spend(1) {
            return self.or_give_up(Err(why), scope, span, |analysis| analysis.expr(expr));
        }
        match &expr.kind {
            ExprKind::None => Object::None,
            ExprKind::Bool(value) => Object::Bool(*value),
            ExprKind::Int(value) => Object::Int(*value),
            ExprKind::Float(value) => Object::Float(*value),
            ExprKind::Imaginary(value) => Object::Complex(0.0, *value),
            ExprKind::Str(text) => Object::Str(text.clone()),
            ExprKind::Name(name) => self.read(scope, name, span),
            ExprKind::Tuple(items) => self.eval_items(items, scope, Object::tuple),
            ExprKind::List(items) => self.eval_items(items, scope, Object::list),
            ExprKind::Dict(pairs) => {
                let pair = |(key, value): &_| (self.eval(key, scope), self.eval(value, scope));
                let pairs: Vec<_> = pairs.iter().map(pair).collect();
                let dict = self.dict(pairs.clone());
                self.or_give_up(dict, scope, span, |_| {
                    Aliases::of(pairs.iter().flat_map(|(key, value)| [key, value])).contained()
                })
            }
            ExprKind::DictComprehension(pairs) => {
                let pairs = self.eval(pairs, scope);
                self.caller = Some(scope.clone());
                self.apply(&Object::External("builtins.dict".into()), Arguments::of([pairs]), span)
            }
            ExprKind::Attribute { value, name } => {
                let owner = self.eval(value, scope);
                self.load_attribute(&owner, name, scope, span)
            }
            ExprKind::Subscript { value, index } => {
                let (owner, key) = (self.eval(value, scope), self.eval(index, scope));
                self.load_item(&owner, &key, scope, span)
            }
            ExprKind::Slice { start, stop, step } => {
                let parts =
                    [start, stop, step].map(|part| part.as_ref().map(|it| self.eval(it, scope)));
                let [start, stop, step] = parts.each_ref().map(|part| match part {
                    None | Some(Object::None) => Ok(None),
                    Some(value) => value.integer().map(Some),
                });
                let slice = start.and_then(|start| Ok(Opaque::Slice([start, stop?, step?]).into()));
                self.or_give_up(slice, scope, span, |_| {
                    Aliases::of(parts.iter().flatten()).contained()
                })
            }
            ExprKind::Call { callee, args, keywords } => {
                self.eval_call(callee, args, keywords, scope, span)
            }
            ExprKind::Unary { op, operand } => {
                let operand = self.eval(operand, scope);
                let result = self.unary(*op, &operand);
                self.or_give_up(result, scope, span, |it| it.operate(&Aliases::of([&operand])))
            }
            ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.eval(left, scope), self.eval(right, scope));
                let result = self.binary(*op, &left, &right);
                self.or_give_up(result, scope, span, |it| it.operate(&Aliases::of([&left, &right])))
            }
            ExprKind::Compare { first, rest } => {
                let first = self.eval(first, scope);
                self.eval_comparison(first, rest, scope, span)
            }
            ExprKind::Logical { op, operands } => self.eval_logical(*op, operands, scope),
            ExprKind::Conditional { test, then, otherwise } => match self.test(test, scope) {
                Ok(holds) => self.eval(if holds { then } else { otherwise }, scope),
                Err(why) => {
                    let why = condition(test.span, why);
                    let run = |evaluator: &mut Self, way| {
                        Flow::Return(evaluator.eval(if way == 0 { then } else { otherwise }, scope))
                    };
                    match self.branch(&why, 2, run) {
                        Flow::Return(value) => value,
                        _ => Object::unknown(why),
                    }
                }
            },
            ExprKind::Named { name, value } => {
                let value = self.eval(value, scope);
                self.bind(scope, name, Some(value.clone()));
                value
            }
            ExprKind::Lambda(def) => self.define(def, scope),
            ExprKind::Comprehension { element, clauses } => {
                self.eval_comprehension(element, clauses, scope)
            }
            ExprKind::Generator { first, rest } => {
                let first = self.eval(first, scope);
                let function = self.function(rest, scope);
                Lazy::of(Sequence::Generator(Object::Function(function)), vec![first])
            }
            ExprKind::Ellipsis => {
                Object::unknown(Diagnostic::at(span, "`...` has no value at build time"))
            }
            ExprKind::Starred(_) => {
                self.or_give_up(refuse("`*` can't be used here"), scope, span, |it| it.expr(expr))
            }
            ExprKind::Unsupported { what: what @ ASSIGNING_GENERATOR, .. } => {
                let why = format!("{what} can't be worked out at build time");
                // It assigns whenever it is drawn from, which may be much later.
                self.lost.get_or_insert(Diagnostic::at(span, why.clone()));
                self.or_give_up(refuse(why), scope, span, |it| it.expr(expr))
            }
            ExprKind::Unsupported { what, parts } => {
                let parts = self.eval_items(parts, scope, Object::tuple);
                let why = format!("{what} can't be worked out at build time");
                self.or_give_up(refuse(why), scope, span, |analysis| {
                    let parts = analysis.inside(&Aliases::of([&parts]), 1);
                    analysis.unsupported(what, parts)
                })
            }
        }
    }

    pub(super) fn load_attribute(
        &mut self,
        owner: &Object,
        name: &Name,
        scope: &Scope,
        span: Span,
    ) -> Object {
        match (self.get_attribute(owner, name), owner) {
            (Ok(value), Object::Namespace(of)) => names::named(value, &of.qualify(name), span),
            (value, _) => self.or_give_up(value, scope, span, |it| {
                it.attribute(&Aliases::of([owner]), Some(name))
            }),
        }
    }

    pub(super) fn load_item(
        &mut self,
        owner: &Object,
        key: &Object,
        scope: &Scope,
        span: Span,
    ) -> Object {
        let item = self.get_item(owner, key);
        let item = self.or_give_up(item, scope, span, |analysis| {
            let keys = if let Object::Tuple(keys) = key { keys } else { std::slice::from_ref(key) };
            let axes = if Aliases::of(keys).is_scalar() { keys.len() } else { 0 };
            analysis.item(&Aliases::of([owner]), &Argument::of(None, key), axes)
        });
        self.configured(owner, item, span)
    }

    /// `kernel[blocks, threads]` still stands for the kernel.
    fn configured(&self, owner: &Object, launch: Object, span: Span) -> Object {
        match self.kernel_within(owner) {
            Some(kernel) => launching(launch, kernel, span),
            None => launch,
        }
    }

    /// The values of `items`, up to a `*` that can't be unpacked, and those from there on.
    fn spread(&mut self, items: &[Expr], scope: &Scope) -> (Vec<Object>, Vec<Object>) {
        let (mut placed, mut loose) = (Vec::with_capacity(items.len()), Vec::new());
        for item in items {
            let ExprKind::Starred(inner) = &item.kind else {
                let value = self.eval(item, scope);
                if loose.is_empty() { &mut placed } else { &mut loose }.push(value);
                continue;
            };
            let iterable = self.eval(inner, scope);
            match self.iterate(&iterable) {
                Ok(values) => {
                    if loose.is_empty() { &mut placed } else { &mut loose }.extend(values)
                }
                Err(why) => loose.push(self.or_give_up(Err(why), scope, item.span, |analysis| {
                    analysis.inside(&Aliases::of([&iterable]), 1)
                })),
            }
        }
        (placed, loose)
    }

    fn eval_items(
        &mut self,
        items: &[Expr],
        scope: &Scope,
        make: fn(Vec<Object>) -> Object,
    ) -> Object {
        let (placed, loose) = self.spread(items, scope);
        match loose.first().and_then(Object::doubt) {
            Some(why) => {
                Object::aliasing(why.clone(), Aliases::of(placed.iter().chain(&loose)).contained())
            }
            None => make(placed),
        }
    }

    fn eval_call(
        &mut self,
        callee: &Expr,
        args: &[Expr],
        keywords: &[(Name, Expr)],
        scope: &Scope,
        span: Span,
    ) -> Object {
        let callee = match &callee.kind {
            ExprKind::Attribute { value, name } => {
                let owner = self.eval(value, scope);
                match (self.get_attribute(&owner, name), &owner) {
                    (Ok(value), Object::Namespace(of)) => {
                        names::named(value, &of.qualify(name), callee.span)
                    }
                    (Ok(value), _) => value,
                    (Err(why), _) => {
                        let arguments = self.eval_arguments(args, keywords, scope).for_analysis();
                        let result =
                            self.or_give_up(Err(why.or_at(callee.span)), scope, span, |analysis| {
                                analysis.call_method(&Aliases::of([&owner]), name, &arguments)
                            });
                        let configures = matches!(&**name, "forall" | "configure" | "specialize");
                        return if configures {
                            self.configured(&owner, result, span)
                        } else {
                            result
                        };
                    }
                }
            }
            _ => self.eval(callee, scope),
        };
        let arguments = match self.published_locals(&callee, args, scope) {
            Some(variables) if keywords.is_empty() => Arguments::of([variables]),
            _ => self.eval_arguments(args, keywords, scope),
        };
        self.caller = Some(scope.clone());
        self.apply(&callee, arguments, span)
    }

    /// The argument of `globals().update(locals())` in a function of the module's own. Any other use of
    /// that dict could show which version of Python made it.
    fn published_locals(
        &mut self,
        callee: &Object,
        args: &[Expr],
        scope: &Scope,
    ) -> Option<Object> {
        let Some(Opaque::Method(receiver, _)) = callee.opaque() else { return None };
        let [Expr { kind: ExprKind::Call { callee: inner, args, keywords }, .. }] = args else {
            return None;
        };
        let is_plain = matches!(receiver.opaque(), Some(Opaque::Variables(_)))
            && matches!((scope.kind(), scope.chain().count()), (Kind::Call(_), 2))
            && matches!(inner.kind, ExprKind::Name(_))
            && args.is_empty()
            && keywords.is_empty()
            && scope.opened().is_none();
        if !is_plain || self.path_of(inner, scope).as_deref() != Some("builtins.locals") {
            return None;
        }
        let pair = |name: Name| match self.binding(scope, &name) {
            Ok(Some(Binding::Value(value))) => Some((Object::Str(name), value)),
            _ => None,
        };
        let pairs = scope.names().into_iter().map(pair).collect::<Option<_>>()?;
        self.dict(pairs).ok()
    }

    /// What can't be unpacked has the keyword [`UNPACKED`], and the first of those is unknown.
    fn eval_arguments(
        &mut self,
        args: &[Expr],
        keywords: &[(Name, Expr)],
        scope: &Scope,
    ) -> Arguments {
        let (positional, loose) = self.spread(args, scope);
        let mut arguments = Arguments::of(positional);
        arguments.keywords.extend(loose.into_iter().map(|value| (UNPACKED.into(), value)));
        for (name, expr) in keywords {
            let value = self.eval(expr, scope);
            if &**name != UNPACKED {
                arguments.keywords.push((name.clone(), value));
                continue;
            }
            let named =
                |(key, value): &(Object, Object)| Ok((key.string()?.clone(), value.clone()));
            let pairs: Result<Vec<_>> = match &value {
                Object::Dict(dict) => {
                    value::pairs(dict).and_then(|it| it.iter().map(named).collect())
                }
                other => other.is_not("a dict"),
            };
            arguments.keywords.extend(pairs.unwrap_or_else(|why| {
                let items = self.or_give_up(Err(why), scope, expr.span, |it| {
                    it.inside(&Aliases::of([&value]), 0)
                });
                vec![(name.clone(), items)]
            }));
        }
        arguments
    }

    fn eval_comparison(
        &mut self,
        left: Object,
        rest: &[(CmpOp, Expr)],
        scope: &Scope,
        span: Span,
    ) -> Object {
        let Some(((op, right), rest)) = rest.split_first() else { return Object::Bool(true) };
        let is_set = matches!(op, CmpOp::In | CmpOp::NotIn)
            && self.sources.text(right.span).starts_with('{');
        let mut right = self.eval(right, scope);
        // A set is read as a tuple, but it misses an equal item that has another hash.
        let hashes_apart = |it: &Object| {
            matches!(it, Object::Typed(dtype, _) if matches!(super::dtype::kind(*dtype), 'f' | 'c'))
                || matches!(it, Object::Type(_))
                || it.spelling().is_some()
        };
        if is_set
            && [&left, &right].iter().any(|it| it.reachable(|_| true).iter().any(hashes_apart))
        {
            let why = refuse("a set of NumPy's floats or types can't be searched at build time");
            right = self.or_give_up(why, scope, span, |_| Aliases::of([&right]));
        }
        let result = self.compare(*op, &left, &right);
        let result = self.or_give_up(result, scope, span, |analysis| {
            let foreign = analysis.operate(&Aliases::of([&left, &right])).foreign;
            Aliases { foreign, ..Aliases::default() }
        });
        if rest.is_empty() {
            return result;
        }
        self.short_circuit(result, false, scope, span, |evaluator| {
            evaluator.eval_comparison(right, rest, scope, span)
        })
    }

    fn eval_logical(&mut self, op: LogicalOp, operands: &[Expr], scope: &Scope) -> Object {
        let Some((first, rest)) = operands.split_first() else { return Object::None };
        let value = self.eval(first, scope);
        if rest.is_empty() {
            return value;
        }
        self.short_circuit(value, op == LogicalOp::Or, scope, first.span, |evaluator| {
            evaluator.eval_logical(op, rest, scope)
        })
    }

    /// `value` if its truth is `decisive`, else the result of `rest`.
    fn short_circuit(
        &mut self,
        value: Object,
        decisive: bool,
        scope: &Scope,
        span: Span,
        rest: impl FnOnce(&mut Self) -> Object,
    ) -> Object {
        match self.truth(&value, scope, span) {
            Ok(truth) if truth == decisive => value,
            Ok(_) => rest(self),
            Err(why) => either(&value, &self.perhaps(&why, rest), &why),
        }
    }
}
