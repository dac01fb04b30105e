//! The effects of expressions, and what their values may be.

use super::{Aliases, Analysis, Argument};
use crate::front::consteval::Object;
use crate::front::syntax::ast::{Clause, Expr, ExprKind, F_STRING, Name, UNPACKED, YIELD};

impl Analysis<'_> {
    pub(in crate::front::consteval) fn all<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Aliases {
        exprs.into_iter().fold(Aliases::default(), |all, expr| all.with(&self.expr(expr)))
    }

    pub(in crate::front::consteval) fn expr(&mut self, expr: &Expr) -> Aliases {
        let value =
            if self.step(1) { self.at(expr.span, |it| it.value(expr)) } else { Aliases::foreign() };
        self.step((value.direct.len() + value.held.len()) / 4);
        value
    }

    fn value(&mut self, expr: &Expr) -> Aliases {
        match &expr.kind {
            ExprKind::Bool(_)
            | ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Imaginary(_)
            | ExprKind::Str(_) => Aliases::default(),
            ExprKind::None | ExprKind::Ellipsis => Aliases::foreign(),
            ExprKind::Name(name) => self.read(name),
            ExprKind::Tuple(items) | ExprKind::List(items) => self.all(items).contained(),
            ExprKind::Dict(pairs) => {
                let items = self.all(pairs.iter().flat_map(|(key, value)| [key, value]));
                self.note_dict(items.contained())
            }
            ExprKind::Starred(inner) => {
                let iterable = self.expr(inner);
                self.inside(&iterable, 1)
            }
            ExprKind::DictComprehension(pairs) => {
                let items = self.expr(pairs);
                self.note_dict(items)
            }
            ExprKind::Attribute { value, name } => {
                let owners = self.expr(value);
                self.attribute(&owners, Some(name))
            }
            ExprKind::Subscript { .. } => self.subscript(expr, 0),
            ExprKind::Slice { start, stop, step } => {
                self.all([start, stop, step].into_iter().filter_map(Option::as_deref)).contained()
            }
            ExprKind::Call { callee, args, keywords } => {
                let mut arguments = Vec::new();
                for arg in args {
                    let is_spread = matches!(arg.kind, ExprKind::Starred(_));
                    arguments.push(self.argument(is_spread.then(|| UNPACKED.into()), arg));
                }
                for (name, value) in keywords {
                    let mut argument = self.argument(Some(name.clone()), value);
                    if &**name == UNPACKED {
                        argument.value = self.inside(&argument.value, 0);
                    }
                    arguments.push(argument);
                }
                if let ExprKind::Attribute { value, name } = &callee.kind {
                    let owners = self.expr(value);
                    return self.call_method(&owners, name, &arguments);
                }
                let callee = self.expr(callee);
                self.call(&callee, &arguments)
            }
            ExprKind::Logical { operands, .. } => self.all(operands),
            ExprKind::Conditional { test, then, otherwise } => {
                self.expr(test);
                self.all([&**then, &**otherwise])
            }
            ExprKind::Binary { left, right, .. } => {
                let operands = self.all([&**left, &**right]);
                let result = self.operate(&operands);
                if matches!(left.kind, ExprKind::Str(_)) { Aliases::default() } else { result }
            }
            ExprKind::Unary { operand, .. } => {
                let operand = self.expr(operand);
                self.operate(&operand)
            }
            ExprKind::Compare { first, rest } => {
                let operands = self.all(rest.iter().map(|(_, operand)| operand).chain([&**first]));
                Aliases { foreign: self.operate(&operands).foreign, ..Aliases::default() }
            }
            ExprKind::Named { name, value } => {
                let value = self.expr(value);
                self.assign_name(name, &value);
                value
            }
            ExprKind::Lambda(def) => self.inner_function(def),
            ExprKind::Comprehension { element, clauses } => self.comprehension(element, clauses),
            ExprKind::Generator { first, rest } => {
                let first = self.expr(first);
                self.escape_definition(rest);
                self.inline(rest, vec![first])
            }
            ExprKind::Unsupported { what, parts } => {
                let parts = self.all(parts);
                self.unsupported(what, parts)
            }
        }
    }

    /// The value of an [`ExprKind::Unsupported`].
    pub(in crate::front::consteval) fn unsupported(
        &mut self,
        what: &str,
        parts: Aliases,
    ) -> Aliases {
        if what == F_STRING {
            return Aliases::default();
        }
        let value = parts.clone().with(&self.inside(&parts, 1)).contained();
        if what == YIELD {
            self.frame.returned.add(&value);
        }
        value
    }

    pub(super) fn argument(&mut self, keyword: Option<Name>, expr: &Expr) -> Argument {
        let text = if let ExprKind::Str(text) = &expr.kind { Some(text.clone()) } else { None };
        Argument { keyword, value: self.expr(expr), text }
    }

    pub(in crate::front::consteval) fn comprehension(
        &mut self,
        element: &Expr,
        clauses: &[Clause],
    ) -> Aliases {
        for clause in clauses {
            let iterable = self.expr(&clause.iter);
            let items = self.inside(&iterable, 1);
            self.assign_item(&clause.target, &items);
            self.all(&clause.conditions);
        }
        self.expr(element).contained()
    }

    /// Assigns to the target of a comprehension, whose names are its own.
    fn assign_item(&mut self, target: &Expr, value: &Aliases) {
        match &target.kind {
            ExprKind::Name(name) => self.frame.assign(name, value),
            ExprKind::Starred(inner) => self.assign_item(inner, &value.clone().contained()),
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let items = self.inside(value, 1);
                targets.iter().for_each(|target| self.assign_item(target, &items));
            }
            _ => self.assign(target, value),
        }
    }

    /// The value of an expression that is stored into, and so is no element of an array.
    pub(super) fn container(&mut self, expr: &Expr) -> Aliases {
        let ExprKind::Subscript { value, index } = &expr.kind else { return self.expr(expr) };
        let (owners, key) = (self.container(value), self.argument(None, index));
        self.item(&owners, &key, 0)
    }

    /// `later` counts the indices that follow, as one element of an array is no view of it.
    fn subscript(&mut self, expr: &Expr, later: usize) -> Aliases {
        let ExprKind::Subscript { value, index } = &expr.kind else { return self.expr(expr) };
        let indices = if let ExprKind::Tuple(all) = &index.kind {
            &all[..]
        } else {
            std::slice::from_ref(&**index)
        };
        let key = match &index.kind {
            ExprKind::Str(_) => self.argument(None, index),
            _ => Argument { keyword: None, value: self.all(indices), text: None },
        };
        let keeps_axes = |it: &Expr| {
            matches!(it.kind, ExprKind::Slice { .. } | ExprKind::Ellipsis | ExprKind::None)
        };
        let is_element = self.is_element(&key.value) && !indices.iter().any(keeps_axes);
        let axes = if is_element { later + indices.len() } else { 0 };
        let owners = self.subscript(value, axes);
        self.item(&owners, &key, axes)
    }
}

impl Argument {
    pub(in crate::front::consteval) fn of(keyword: Option<&Name>, object: &Object) -> Self {
        let text = object.string().ok().cloned();
        Self { keyword: keyword.cloned(), value: Aliases::of([object]), text }
    }
}
