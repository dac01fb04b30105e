//! Converts expressions.

use std::rc::Rc;

use ruff_python_ast as py;
use ruff_python_ast::visitor;

use super::{Converter, Parts, name};
use crate::front::syntax::Node;
use crate::front::syntax::ast::{
    ASSIGNING_GENERATOR, BinOp, Clause, CmpOp, Def, Expr, ExprKind, F_STRING, LogicalOp, Param,
    ParamKind, Stmt, StmtKind, UNPACKED, UnaryOp, YIELD,
};

impl Converter<'_> {
    pub(super) fn expression(&mut self, expr: &py::Expr) -> Expr {
        let kind = self.nested(expr, |this| this.kind(expr)).unwrap_or(ExprKind::None);
        Expr { kind, span: self.span(expr) }
    }

    pub(super) fn expressions<'b>(
        &mut self,
        all: impl IntoIterator<Item = &'b py::Expr>,
    ) -> Vec<Expr> {
        all.into_iter().map(|expr| self.expression(expr)).collect()
    }

    pub(super) fn optional(&mut self, expr: &Option<Box<py::Expr>>) -> Option<Expr> {
        expr.as_ref().map(|expr| self.expression(expr))
    }

    fn boxed(&mut self, expr: &py::Expr) -> Box<Expr> {
        Box::new(self.expression(expr))
    }

    fn kind(&mut self, expr: &py::Expr) -> ExprKind {
        use py::Expr as E;
        match expr {
            E::NoneLiteral(_) => ExprKind::None,
            E::EllipsisLiteral(_) => ExprKind::Ellipsis,
            E::BooleanLiteral(it) => ExprKind::Bool(it.value),
            E::NumberLiteral(it) => match &it.value {
                py::Number::Int(value) => integer(value).map_or_else(
                    || self.unsupported("an integer of more than 127 bits", expr),
                    ExprKind::Int,
                ),
                py::Number::Float(value) => ExprKind::Float(*value),
                py::Number::Complex { imag, .. } => ExprKind::Imaginary(*imag),
            },
            // The parser reads them all as U+FFFD.
            E::StringLiteral(it)
                if it.value.to_str().contains('\u{fffd}')
                    && self.text.to_lowercase().contains("\\ud") =>
            {
                self.unsupported("a string with a surrogate", expr)
            }
            E::StringLiteral(it) => ExprKind::Str(it.value.to_str().into()),
            E::Name(it) => ExprKind::Name(self.private(&it.id)),
            E::Tuple(it) => ExprKind::Tuple(self.expressions(&it.elts)),
            E::List(it) => ExprKind::List(self.expressions(&it.elts)),
            E::Dict(it) if it.items.iter().any(|item| item.key.is_none()) => {
                self.unsupported("`**` in a dict", expr)
            }
            E::Dict(it) => {
                let pair = |item: &py::DictItem| {
                    Some((self.expression(item.key.as_ref()?), self.expression(&item.value)))
                };
                ExprKind::Dict(it.items.iter().filter_map(pair).collect())
            }
            E::Starred(it) => ExprKind::Starred(self.boxed(&it.value)),
            E::Attribute(it) => {
                ExprKind::Attribute { value: self.boxed(&it.value), name: self.private(&it.attr) }
            }
            E::Subscript(it) => {
                ExprKind::Subscript { value: self.boxed(&it.value), index: self.boxed(&it.slice) }
            }
            E::Slice(it) => ExprKind::Slice {
                start: self.optional(&it.lower).map(Box::new),
                stop: self.optional(&it.upper).map(Box::new),
                step: self.optional(&it.step).map(Box::new),
            },
            E::Call(it) => self.call(it),
            E::UnaryOp(it) => {
                ExprKind::Unary { op: unary(it.op), operand: self.boxed(&it.operand) }
            }
            E::BinOp(it) => ExprKind::Binary {
                op: operator(it.op),
                left: self.boxed(&it.left),
                right: self.boxed(&it.right),
            },
            E::Compare(it) => ExprKind::Compare {
                first: self.boxed(&it.left),
                rest: it
                    .ops
                    .iter()
                    .zip(&it.comparators)
                    .map(|(op, e)| self.compared(*op, e))
                    .collect(),
            },
            E::BoolOp(it) => ExprKind::Logical {
                op: if it.op.is_and() { LogicalOp::And } else { LogicalOp::Or },
                operands: self.expressions(&it.values),
            },
            E::If(it) => ExprKind::Conditional {
                then: self.boxed(&it.body),
                test: self.boxed(&it.test),
                otherwise: self.boxed(&it.orelse),
            },
            E::Named(it) => match &*it.target {
                E::Name(target) => {
                    ExprKind::Named { name: self.private(&target.id), value: self.boxed(&it.value) }
                }
                _ => self.unsupported("this use of `:=`", expr),
            },
            E::Lambda(it) => self.lambda(it),
            E::ListComp(it) => self.comprehension(&it.elt, &it.generators).kind,
            E::Generator(it) => self.generator(it),
            E::SetComp(it) => ExprKind::Unsupported {
                what: "a set",
                parts: vec![self.comprehension(&it.elt, &it.generators)],
            },
            E::DictComp(it) => match &it.key {
                Some(key) => self.dict_comprehension(key, it),
                None => self.unsupported("`**` in a dict", expr),
            },
            E::Set(_) => self.unsupported("a set", expr),
            E::Await(_) => self.unsupported("`await`", expr),
            E::Yield(_) | E::YieldFrom(_) => self.unsupported(YIELD, expr),
            E::FString(_) => self.unsupported(F_STRING, expr),
            E::TString(_) => self.unsupported("a t-string", expr),
            E::BytesLiteral(_) => self.unsupported("a bytes literal", expr),
            E::IpyEscapeCommand(_) => self.unsupported("an IPython command", expr),
        }
    }

    fn call(&mut self, call: &py::ExprCall) -> ExprKind {
        let callee = self.boxed(&call.func);
        let args = self.expressions(&call.arguments.args);
        let mut keywords = Vec::new();
        for keyword in &call.arguments.keywords {
            let name = keyword.arg.as_ref().map_or_else(|| UNPACKED.into(), name);
            keywords.push((name, self.expression(&keyword.value)));
        }
        ExprKind::Call { callee, args, keywords }
    }

    fn compared(&mut self, op: py::CmpOp, operand: &py::Expr) -> (CmpOp, Expr) {
        let operand = match (op, operand) {
            // Membership is the same in a set and in a tuple.
            (py::CmpOp::In | py::CmpOp::NotIn, py::Expr::Set(set)) => {
                let items = self.nested(set, |this| this.expressions(&set.elts));
                Expr { kind: ExprKind::Tuple(items.unwrap_or_default()), span: self.span(set) }
            }
            _ => self.expression(operand),
        };
        (comparison(op), operand)
    }

    fn lambda(&mut self, lambda: &py::ExprLambda) -> ExprKind {
        let params = lambda.parameters.as_ref().map(|all| self.parameters(all)).unwrap_or_default();
        let value = self.expression(&lambda.body);
        ExprKind::Lambda(Rc::new(Def {
            name: "<lambda>".into(),
            params,
            body: vec![Stmt { span: value.span, kind: StmtKind::Return(Some(value)) }],
            decorators: Vec::new(),
            annotated: Vec::new(),
            span: self.span(lambda),
        }))
    }

    fn comprehension(&mut self, element: &py::Expr, generators: &[py::Comprehension]) -> Expr {
        let (element, clauses) = (self.boxed(element), self.clauses(generators));
        Expr { span: element.span, kind: ExprKind::Comprehension { element, clauses } }
    }

    fn generator(&mut self, generator: &py::ExprGenerator) -> ExprKind {
        let (mut list, span) =
            (self.comprehension(&generator.elt, &generator.generators), self.span(generator));
        let assigns = !Node::Expr(&list).bound_names().is_empty();
        let first = match &mut list.kind {
            ExprKind::Comprehension { clauses, .. } if !assigns && !clauses.is_empty() => {
                std::mem::replace(&mut clauses[0].iter.kind, ExprKind::Name(".0".into()))
            }
            _ => return ExprKind::Unsupported { what: ASSIGNING_GENERATOR, parts: vec![list] },
        };
        let (kind, default, annotation) = (ParamKind::Positional, None, None);
        ExprKind::Generator {
            first: Box::new(Expr { kind: first, span: self.span(&generator.generators[0].iter) }),
            rest: Rc::new(Def {
                name: "<generator>".into(),
                params: vec![Param {
                    name: ".0".into(),
                    kind,
                    is_positional_only: true,
                    default,
                    annotation,
                    span,
                }],
                body: vec![Stmt { kind: StmtKind::Return(Some(list)), span }],
                decorators: Vec::new(),
                annotated: Vec::new(),
                span,
            }),
        }
    }

    fn dict_comprehension(&mut self, key: &py::Expr, dict: &py::ExprDictComp) -> ExprKind {
        let span = self.span(dict);
        let pair = ExprKind::Tuple(self.expressions([key, &dict.value]));
        let element = Box::new(Expr { kind: pair, span });
        let kind = ExprKind::Comprehension { element, clauses: self.clauses(&dict.generators) };
        ExprKind::DictComprehension(Box::new(Expr { kind, span }))
    }

    fn clauses(&mut self, generators: &[py::Comprehension]) -> Vec<Clause> {
        let clause = |it: &py::Comprehension| Clause {
            target: self.expression(&it.target),
            iter: self.expression(&it.iter),
            conditions: self.expressions(&it.ifs),
        };
        generators.iter().map(clause).collect()
    }

    fn unsupported(&mut self, what: &'static str, expr: &py::Expr) -> ExprKind {
        let mut found = Parts::default();
        visitor::walk_expr(&mut found, expr);
        ExprKind::Unsupported { what, parts: self.expressions(found.exprs) }
    }
}

fn integer(value: &py::Int) -> Option<i128> {
    if let Some(small) = value.as_u64() {
        return Some(small.into());
    }
    // A larger one is kept as it was written.
    let digits = value.to_string().replace('_', "").to_lowercase();
    match digits.split_at_checked(2)? {
        ("0x", digits) => i128::from_str_radix(digits, 16).ok(),
        ("0o", digits) => i128::from_str_radix(digits, 8).ok(),
        ("0b", digits) => i128::from_str_radix(digits, 2).ok(),
        _ => digits.parse().ok(),
    }
}

fn unary(op: py::UnaryOp) -> UnaryOp {
    match op {
        py::UnaryOp::UAdd => UnaryOp::Plus,
        py::UnaryOp::USub => UnaryOp::Minus,
        py::UnaryOp::Invert => UnaryOp::Invert,
        py::UnaryOp::Not => UnaryOp::Not,
    }
}

pub(super) fn operator(op: py::Operator) -> BinOp {
    match op {
        py::Operator::Add => BinOp::Add,
        py::Operator::Sub => BinOp::Sub,
        py::Operator::Mult => BinOp::Mul,
        py::Operator::MatMult => BinOp::MatMul,
        py::Operator::Div => BinOp::Div,
        py::Operator::FloorDiv => BinOp::FloorDiv,
        py::Operator::Mod => BinOp::Mod,
        py::Operator::Pow => BinOp::Pow,
        py::Operator::LShift => BinOp::Shl,
        py::Operator::RShift => BinOp::Shr,
        py::Operator::BitAnd => BinOp::And,
        py::Operator::BitOr => BinOp::Or,
        py::Operator::BitXor => BinOp::Xor,
    }
}

fn comparison(op: py::CmpOp) -> CmpOp {
    match op {
        py::CmpOp::Eq => CmpOp::Eq,
        py::CmpOp::NotEq => CmpOp::Ne,
        py::CmpOp::Lt => CmpOp::Lt,
        py::CmpOp::LtE => CmpOp::Le,
        py::CmpOp::Gt => CmpOp::Gt,
        py::CmpOp::GtE => CmpOp::Ge,
        py::CmpOp::Is => CmpOp::Is,
        py::CmpOp::IsNot => CmpOp::IsNot,
        py::CmpOp::In => CmpOp::In,
        py::CmpOp::NotIn => CmpOp::NotIn,
    }
}
