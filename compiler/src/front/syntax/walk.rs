//! Walks over the syntax tree, and the names that code binds and reads.

use rustc_hash::FxHashSet;

use super::ast::{Def, Expr, ExprKind, Name, Stmt, StmtKind};
use crate::source::Span;

#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

/// Visits, in source order, all that runs in the scope of `body`: not the bodies of functions and
/// classes, but their decorators and defaults.
pub(crate) fn walk<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(Node<'a>)) {
    for stmt in body {
        Node::Stmt(stmt).walk(visit);
    }
}

/// Like [`walk`], but into functions and classes too.
pub(crate) fn walk_deeply<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(Node<'a>)) {
    walk(body, &mut |node| {
        visit(node);
        match (node, node.def()) {
            (_, Some(def)) => walk_deeply(&def.body, visit),
            (Node::Stmt(Stmt { kind: StmtKind::Class(class), .. }), _) => {
                walk_deeply(&class.body, visit)
            }
            _ => {}
        }
    });
}

impl<'a> Node<'a> {
    /// Like [`walk`], from this node.
    pub fn walk(self, visit: &mut dyn FnMut(Node<'a>)) {
        visit(self);
        match self {
            Self::Stmt(stmt) => inside_statement(stmt, visit),
            Self::Expr(expr) => inside_expression(expr, visit),
        }
    }

    /// The function that a `def`, a `lambda` or a generator expression makes.
    pub fn def(self) -> Option<&'a std::rc::Rc<Def>> {
        match self {
            Self::Stmt(Stmt { kind: StmtKind::Def(def), .. })
            | Self::Expr(Expr {
                kind: ExprKind::Lambda(def) | ExprKind::Generator { rest: def, .. },
                ..
            }) => Some(def),
            _ => None,
        }
    }

    /// Like [`bound_names`], for this node.
    pub fn bound_names(self) -> Vec<Name> {
        let mut names = Vec::new();
        self.walk(&mut |node| node.binds(&mut names));
        distinct(names)
    }

    /// What this node itself assigns to or deletes.
    pub fn targets(self) -> &'a [Expr] {
        match self {
            Self::Stmt(stmt) => match &stmt.kind {
                StmtKind::Assign { targets, .. }
                | StmtKind::Delete(targets)
                | StmtKind::Unsupported { targets, .. } => targets,
                StmtKind::AugAssign { target, .. } | StmtKind::For { target, .. } => {
                    std::slice::from_ref(target)
                }
                _ => &[],
            },
            Self::Expr(_) => &[],
        }
    }

    /// The variables whose objects this node itself may change, and where it names them.
    pub fn changed_in_place(self) -> Vec<(&'a Name, Span)> {
        let is_update = matches!(self, Self::Stmt(Stmt { kind: StmtKind::AugAssign { .. }, .. }));
        let mut pending = Vec::from_iter(self.targets().iter().map(|target| (target, is_update)));
        let mut found = Vec::new();
        while let Some((target, is_changed)) = pending.pop() {
            match &target.kind {
                ExprKind::Name(name) if is_changed => found.push((name, target.span)),
                ExprKind::Subscript { value, .. } | ExprKind::Attribute { value, .. } => {
                    pending.push((value, true))
                }
                ExprKind::Starred(inner) => pending.push((inner, false)),
                ExprKind::Tuple(items) | ExprKind::List(items) if !is_changed => {
                    pending.extend(items.iter().map(|item| (item, false)))
                }
                _ => {}
            }
        }
        found
    }

    fn binds(self, names: &mut Vec<Name>) {
        self.targets().iter().for_each(|target| target_names(target, names));
        match self {
            Self::Stmt(stmt) => match &stmt.kind {
                StmtKind::Def(def) => names.push(def.name.clone()),
                StmtKind::Class(class) => names.push(class.name.clone()),
                StmtKind::Import(imports) => names
                    .extend(imports.iter().map(|import| import.binds()).filter(|n| &**n != "*")),
                StmtKind::Try { handlers, .. } => {
                    names.extend(handlers.iter().filter_map(|it| it.target.clone()))
                }
                _ => {}
            },
            Self::Expr(Expr { kind: ExprKind::Named { name, .. }, .. }) => names.push(name.clone()),
            Self::Expr(_) => {}
        }
    }
}

fn each<'a>(exprs: impl IntoIterator<Item = &'a Expr>, visit: &mut dyn FnMut(Node<'a>)) {
    for expr in exprs {
        Node::Expr(expr).walk(visit);
    }
}

fn header(def: &Def) -> impl Iterator<Item = &Expr> {
    def.decorators.iter().chain(def.params.iter().filter_map(|param| param.default.as_ref()))
}

fn inside_statement<'a>(stmt: &'a Stmt, visit: &mut dyn FnMut(Node<'a>)) {
    match &stmt.kind {
        StmtKind::Expr(value) => each([value], visit),
        StmtKind::Assign { targets, value } => each(targets.iter().chain([value]), visit),
        StmtKind::AugAssign { target, value, .. } => each([target, value], visit),
        StmtKind::If { arms, otherwise } => {
            for (test, body) in arms {
                each([test], visit);
                walk(body, visit);
            }
            walk(otherwise, visit);
        }
        StmtKind::While { test, body, otherwise } => {
            each([test], visit);
            walk(body, visit);
            walk(otherwise, visit);
        }
        StmtKind::For { target, iter, body, otherwise } => {
            each([target, iter], visit);
            walk(body, visit);
            walk(otherwise, visit);
        }
        StmtKind::Return(value) | StmtKind::Raise(value) => each(value, visit),
        StmtKind::Assert { test, message } => each([test].into_iter().chain(message), visit),
        StmtKind::Def(def) => each(header(def), visit),
        StmtKind::Class(class) => {
            each(class.decorators.iter().chain(&class.bases).chain(&class.keywords), visit);
        }
        StmtKind::Try { body, handlers, otherwise, finally } => {
            walk(body, visit);
            for handler in handlers {
                each(&handler.types, visit);
                walk(&handler.body, visit);
            }
            walk(otherwise, visit);
            walk(finally, visit);
        }
        StmtKind::Delete(targets) => each(targets, visit),
        StmtKind::Unsupported { parts, targets, body, .. } => {
            each(parts.iter().chain(targets), visit);
            walk(body, visit);
        }
        StmtKind::Break
        | StmtKind::Continue
        | StmtKind::Pass
        | StmtKind::Import(_)
        | StmtKind::Global(_)
        | StmtKind::Nonlocal(_) => {}
    }
}

fn inside_expression<'a>(expr: &'a Expr, visit: &mut dyn FnMut(Node<'a>)) {
    match &expr.kind {
        ExprKind::Tuple(items)
        | ExprKind::List(items)
        | ExprKind::Unsupported { parts: items, .. }
        | ExprKind::Logical { operands: items, .. } => {
            each(items, visit);
        }
        ExprKind::Dict(pairs) => each(pairs.iter().flat_map(|(key, value)| [key, value]), visit),
        ExprKind::Starred(value)
        | ExprKind::DictComprehension(value)
        | ExprKind::Generator { first: value, .. }
        | ExprKind::Attribute { value, .. }
        | ExprKind::Unary { operand: value, .. }
        | ExprKind::Named { value, .. } => Node::Expr(value).walk(visit),
        ExprKind::Subscript { value: left, index: right }
        | ExprKind::Binary { left, right, .. } => {
            Node::Expr(left).walk(visit);
            Node::Expr(right).walk(visit);
        }
        ExprKind::Slice { start, stop, step } => {
            each([start, stop, step].into_iter().filter_map(Option::as_deref), visit);
        }
        ExprKind::Call { callee, args, keywords } => {
            Node::Expr(callee).walk(visit);
            each(args.iter().chain(keywords.iter().map(|(_, value)| value)), visit);
        }
        ExprKind::Compare { first, rest } => {
            Node::Expr(first).walk(visit);
            each(rest.iter().map(|(_, operand)| operand), visit);
        }
        ExprKind::Conditional { test, then, otherwise } => {
            each([&**then, &**test, &**otherwise], visit);
        }
        ExprKind::Lambda(def) => each(header(def), visit),
        ExprKind::Comprehension { element, clauses } => {
            Node::Expr(element).walk(visit);
            for clause in clauses {
                each([&clause.iter].into_iter().chain(&clause.conditions), visit);
            }
        }
        ExprKind::None
        | ExprKind::Ellipsis
        | ExprKind::Bool(_)
        | ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Imaginary(_)
        | ExprKind::Str(_)
        | ExprKind::Name(_) => {}
    }
}

/// Adds the names that an assignment to `target` binds.
pub(crate) fn target_names(target: &Expr, names: &mut Vec<Name>) {
    match &target.kind {
        ExprKind::Name(name) => names.push(name.clone()),
        ExprKind::Starred(inner) => target_names(inner, names),
        ExprKind::Tuple(items) | ExprKind::List(items) => {
            items.iter().for_each(|item| target_names(item, names));
        }
        _ => {}
    }
}

/// Each name that the statements assign or delete, once and in order. Nested functions don't count.
pub(crate) fn bound_names(body: &[Stmt]) -> Vec<Name> {
    let mut names = Vec::new();
    walk(body, &mut |node| node.binds(&mut names));
    distinct(names)
}

/// The parameters and variables of a function.
pub(crate) fn local_names(def: &Def) -> FxHashSet<Name> {
    let params = def.params.iter().map(|param| param.name.clone());
    let mut names: FxHashSet<Name> =
        params.chain(def.annotated.iter().cloned()).chain(bound_names(&def.body)).collect();
    walk(&def.body, &mut |node| {
        if let Node::Stmt(stmt) = node
            && let StmtKind::Global(outer) | StmtKind::Nonlocal(outer) = &stmt.kind
        {
            names.retain(|name| !outer.contains(name));
        }
    });
    names
}

/// The names that a function, or one inside it, takes from the scopes around it.
pub(crate) fn free_names(def: &Def) -> Vec<Name> {
    let mut names = Vec::new();
    walk(&def.body, &mut |node| match (node, node.def()) {
        (_, Some(inner)) => names.extend(free_names(inner)),
        (Node::Expr(Expr { kind: ExprKind::Name(name), .. }), _) => names.push(name.clone()),
        _ => {}
    });
    let locals = local_names(def);
    names.retain(|name| !locals.contains(name));
    distinct(names)
}

fn distinct(mut names: Vec<Name>) -> Vec<Name> {
    let mut seen = FxHashSet::default();
    names.retain(|name| seen.insert(name.clone()));
    names
}
