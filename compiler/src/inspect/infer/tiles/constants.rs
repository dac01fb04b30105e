//! Values for a `tl.constexpr`, from how the kernel and its helpers use it.

use super::launches::literal;
use super::{Guess, names};
use crate::front::consteval::{Evaluator, Function, Object};
use crate::front::launcher::is_constexpr;
use crate::front::syntax::ast::{CmpOp, Expr, ExprKind, Stmt, StmtKind, UnaryOp};
use crate::front::syntax::{Node, walk};
use crate::request::{Dtype, Element, Literal};

/// The levels of helpers that are looked into.
const DEPTH: usize = 3;

/// The most telling come first.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
enum Use {
    Extent,
    Type,
    Precision,
    /// It is compared with a value.
    Choice,
    Unrolled,
    Flag,
    Number,
}

/// For each parameter, the values to try, the likeliest first.
pub(super) fn values(
    evaluator: &mut Evaluator,
    kernel: &Function,
    passed: &[Option<Guess>],
) -> Vec<Vec<Literal>> {
    let mut all = Vec::new();
    for param in &kernel.def.params {
        let mut found = Found::default();
        if is_constexpr(evaluator, param.annotation) {
            found.read(evaluator, kernel, &param.name, DEPTH);
        }
        all.push(found);
    }
    let is_flat = all.iter().filter(|it| it.uses.contains(&Use::Extent)).count() == 1;
    let each = kernel.def.params.iter().zip(all).zip(passed);
    each.map(|((param, found), passed)| found.values(&param.name, passed.as_ref(), is_flat))
        .collect()
}

#[derive(Default)]
struct Found {
    uses: Vec<Use>,
    /// What it is compared with.
    choices: Vec<Literal>,
}

impl Found {
    fn values(self, name: &str, passed: Option<&Guess>, is_flat: bool) -> Vec<Literal> {
        let ints = |values: &[i128]| Vec::from_iter(values.iter().copied().map(Literal::Int));
        let flags = vec![Literal::Bool(true), Literal::Bool(false)];
        let types = [Dtype::F32, Dtype::F16, Dtype::BF16, Dtype::I32].map(Literal::Type).to_vec();
        let floats = vec![Literal::Float(if names::has(name, "eps") { 1e-5 } else { 1.0 })];
        let sizes = ints(&[32, 16, 64, 128, 1, 2, 4, 8, 256]);
        let is_unrolled = self.uses.contains(&Use::Unrolled);
        let telling = self.uses.into_iter().reduce(|a, b| if b < a { b } else { a });
        let mut all = match (telling, passed) {
            (Some(Use::Extent), _) if is_unrolled => ints(&[4]),
            (Some(Use::Extent), _) if is_flat && names::has(name, "block") => ints(&[1024]),
            (Some(Use::Extent), _) => sizes.clone(),
            (Some(Use::Type), _) => types.clone(),
            (Some(Use::Precision), _) => vec![Literal::Str("tf32".into())],
            (Some(Use::Choice), _) if !names::is_float(name) => self.choices.clone(),
            (Some(Use::Unrolled), _) => ints(&[2]),
            (Some(Use::Flag), _) | (_, Some(Guess::Number(Dtype::Bool))) => flags.clone(),
            (_, Some(Guess::Number(dtype))) if !dtype.is_integral() => floats.clone(),
            _ if names::has(name, "dtype type") => types.clone(),
            _ if names::has(name, "has is use") => flags.clone(),
            _ if names::is_float(name) => floats.clone(),
            _ => sizes.clone(),
        };
        if let Some(Guess::Constant(value)) = passed {
            all.insert(0, value.clone());
        }
        let mut distinct = Vec::new();
        for value in [all, self.choices, sizes, flags, floats, types, vec![Literal::None]].concat()
        {
            distinct.extend((!distinct.contains(&value)).then_some(value));
        }
        distinct
    }

    fn read(&mut self, evaluator: &mut Evaluator, function: &Function, name: &str, depth: usize) {
        let is_it = |expr: &Expr| matches!(&expr.kind, ExprKind::Name(own) if &**own == name);
        walk(&function.def.body, &mut |node| {
            let kind = match node {
                Node::Stmt(Stmt { kind: StmtKind::If { arms, .. }, .. }) => {
                    return self.note(Use::Flag, arms.iter().any(|arm| is_it(&arm.0)));
                }
                Node::Stmt(_) => return,
                Node::Expr(expr) => &expr.kind,
            };
            match kind {
                ExprKind::Conditional { test, .. }
                | ExprKind::Unary { op: UnaryOp::Not, operand: test } => {
                    self.note(Use::Flag, is_it(test))
                }
                ExprKind::Logical { operands, .. } => {
                    self.note(Use::Flag, operands.iter().any(is_it))
                }
                ExprKind::Binary { left, right, .. } => {
                    self.note(Use::Number, is_it(left) || is_it(right))
                }
                ExprKind::Compare { first, rest }
                    if let [(CmpOp::Eq | CmpOp::Ne | CmpOp::In, other)] = &rest[..]
                        && is_it(first) =>
                {
                    let before = self.choices.len();
                    self.choices.extend(
                        items(other).iter().filter_map(|it| value(evaluator, function, it)),
                    );
                    self.note(Use::Choice, self.choices.len() > before);
                }
                ExprKind::Call { callee, args, keywords } => {
                    let has_it = |expr: &Expr| items(expr).iter().any(is_it);
                    let position = args.iter().position(has_it);
                    let keyword = keywords.iter().find(|it| has_it(&it.1)).map(|it| &*it.0);
                    if position.is_none() && keyword.is_none() {
                        return;
                    }
                    if let ExprKind::Name(helper) = &callee.kind
                        && let Ok(Some(Object::Function(helper))) =
                            evaluator.lookup(&function.scope, helper, callee.span)
                    {
                        let params = &helper.def.params;
                        let own = position.and_then(|at| Some(&*params.get(at)?.name)).or(keyword);
                        if let Some(own) = own.filter(|_| depth > 0) {
                            self.read(evaluator, &helper, own, depth - 1);
                        }
                        return;
                    }
                    let callee = evaluator.sources.text(callee.span).rsplit('.').next();
                    self.uses.extend(match (callee.unwrap_or_default(), position, keyword) {
                        (_, _, Some("dtype" | "out_dtype"))
                        | ("to", Some(0), _)
                        | ("cast" | "zeros", Some(1), _)
                        | ("full", Some(2), _) => Some(Use::Type),
                        (_, _, Some("block_shape"))
                        | ("arange", ..)
                        | ("zeros" | "full", Some(0), _)
                        | ("make_block_ptr", Some(4), _) => Some(Use::Extent),
                        (_, _, Some("input_precision")) => Some(Use::Precision),
                        (_, _, Some("allow_tf32")) => Some(Use::Flag),
                        ("static_range", ..) => Some(Use::Unrolled),
                        _ => None,
                    });
                }
                _ => {}
            }
        });
    }

    fn note(&mut self, found: Use, holds: bool) {
        self.uses.extend(holds.then_some(found));
    }
}

/// Those of a tuple or a list, or else the expression alone.
fn items(expr: &Expr) -> &[Expr] {
    match &expr.kind {
        ExprKind::Tuple(items) | ExprKind::List(items) => items,
        _ => std::slice::from_ref(expr),
    }
}

/// That of a literal or a global.
fn value(evaluator: &mut Evaluator, function: &Function, expr: &Expr) -> Option<Literal> {
    let ExprKind::Name(name) = &expr.kind else { return literal(expr) };
    of_object(&evaluator.lookup(&function.scope, name, expr.span).ok()??)
}

pub(super) fn of_object(object: &Object) -> Option<Literal> {
    Some(match *object {
        Object::None => Literal::None,
        Object::Bool(value) => Literal::Bool(value),
        Object::Int(value) => Literal::Int(value),
        Object::Str(ref text) => Literal::Str(text.to_string()),
        Object::Type(Element::Number(dtype)) => Literal::Type(dtype),
        _ => return None,
    })
}
