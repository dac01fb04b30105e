//! Finds what code may change, without running it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::aliases::{Objects, inside, possibilities};
use super::calls::is_measure;
use crate::front::host::scope::{Binding, Facts, Kind};
use crate::front::host::{Function, Host, Object, Scope, external};
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, Stmt, StmtKind};
use crate::front::syntax::{Node, target_names, walk};
use crate::source::Span;

pub(super) struct Change {
    pub target: Target,
    pub span: Span,
}

pub(super) enum Target {
    Contents(Object),
    Name(Scope, Name),
    Launched(Rc<Function>),
}

/// The body that is being surveyed.
pub(super) struct Frame {
    pub scope: Scope,
    /// The functions that enclose the code, within `scope`, innermost last.
    pub functions: Vec<Rc<Facts>>,
    /// What the code has assigned to each name.
    pub assigned: FxHashMap<Name, Objects>,
    pub returned: Objects,
    /// A compiled function can't hand an array to foreign code.
    pub is_compiled: bool,
}

impl Frame {
    pub fn new(scope: &Scope) -> Self {
        let (functions, assigned, returned) = Default::default();
        Self { scope: scope.clone(), functions, assigned, returned, is_compiled: false }
    }
}

pub(super) struct Survey<'a> {
    pub host: &'a mut Host,
    pub frame: Frame,
    pub changes: Vec<Change>,
    /// What each function returns when given these mutable objects.
    pub calls: FxHashMap<(*const Function, Vec<Vec<usize>>), Objects>,
    pub depth: usize,
    /// Whether the code is a function that nothing here calls, not a statement that Python runs.
    pub is_hypothetical: bool,
    pub may_read_files: bool,
}

impl<'a> Survey<'a> {
    pub fn new(host: &'a mut Host, scope: &Scope) -> Self {
        let (frame, changes, calls) = (Frame::new(scope), Vec::new(), FxHashMap::default());
        Self {
            host,
            frame,
            changes,
            calls,
            depth: 0,
            is_hypothetical: false,
            may_read_files: false,
        }
    }

    pub fn finish(self) -> Vec<Change> {
        self.changes
    }

    pub fn uncalled(&mut self, function: &Rc<Function>) {
        self.is_hypothetical = true;
        self.call_function(function, &[]);
    }

    pub fn node(&mut self, node: Node) -> Objects {
        match node {
            Node::Expr(expr) => return self.expr(expr),
            Node::Stmt(stmt) => self.block(std::slice::from_ref(stmt)),
        }
        Vec::new()
    }

    pub fn block(&mut self, body: &[Stmt]) {
        walk(body, &mut |node| {
            if let Node::Stmt(stmt) = node {
                self.statement(stmt);
            }
        });
    }

    /// What `name` may stand for after the code.
    pub fn aliases(&mut self, name: &Name) -> Objects {
        let mut objects = self.frame.assigned.get(name).cloned().unwrap_or_default();
        if !self.frame.functions.iter().any(|function| function.locals.contains(name)) {
            let scope = self.frame.scope.clone();
            let found = self.peek(|host| host.find(&scope, name).ok()).flatten();
            objects.extend(found.map(|(_, value)| value).or_else(|| external::builtin(name)));
        }
        possibilities(objects)
    }

    fn peek<T>(&mut self, look: impl FnOnce(&mut Host) -> T) -> T {
        let outer = std::mem::replace(&mut self.host.state.peeking, !self.may_read_files);
        let result = look(self.host);
        self.host.state.peeking = outer;
        result
    }

    /// Surveys a statement, apart from the statements inside it.
    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Expr(value)
            | StmtKind::While { test: value, .. }
            | StmtKind::Assert { test: value, .. } => {
                self.expr(value);
            }
            StmtKind::Assign { targets, value } => {
                let value = self.expr(value);
                targets.iter().for_each(|target| self.assign(target, &value));
            }
            StmtKind::AugAssign { target, value, .. } => {
                let (old, _) = (self.expr(target), self.expr(value));
                self.change(&old, stmt.span);
                self.assign(target, &[]);
            }
            StmtKind::If { arms, .. } => arms.iter().for_each(|(test, _)| drop(self.expr(test))),
            StmtKind::For { target, iter, .. } => {
                let items = inside(&self.expr(iter), 1);
                self.assign(target, &items);
            }
            StmtKind::Return(Some(value)) => {
                let value = self.expr(value);
                self.frame.returned.extend(value);
            }
            StmtKind::Delete(targets) => targets.iter().for_each(|target| self.assign(target, &[])),
            StmtKind::Def(def) => {
                self.assign_name(&def.name, &[], def.span);
                if !self.frame.functions.is_empty() {
                    self.inner_function(def);
                }
            }
            StmtKind::Import(imports) => {
                for import in imports.iter().filter(|import| &*import.binds() != "*") {
                    let scope = self.frame.scope.clone();
                    let value = self.peek(|host| host.import_now(import, &scope).ok());
                    self.assign_name(&import.binds(), value.as_slice(), import.span);
                }
            }
            StmtKind::Unsupported { binds, mentions, .. } => {
                let objects = self.mentioned(mentions, stmt.span);
                binds.iter().for_each(|name| self.assign_name(name, &objects, stmt.span));
            }
            _ => {}
        }
    }

    fn inner_function(&mut self, def: &Rc<Def>) {
        self.frame.functions.push(self.host.facts(def));
        self.block(&def.body);
        self.frame.functions.pop();
    }

    fn mentioned(&mut self, names: &[Name], span: Span) -> Objects {
        let objects: Objects = names.iter().flat_map(|name| self.aliases(name)).collect();
        self.escape(&objects, span);
        objects
    }

    fn assign(&mut self, target: &Expr, value: &[Object]) {
        match &target.kind {
            ExprKind::Name(name) => self.assign_name(name, value, target.span),
            ExprKind::Starred(inner) => self.assign(inner, value),
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let items = inside(value, 1);
                targets.iter().for_each(|target| self.assign(target, &items));
            }
            ExprKind::Subscript { value: owner, index } => {
                let (owners, _) = (self.expr(owner), self.expr(index));
                self.change(&owners, target.span);
            }
            ExprKind::Attribute { value: owner, name } => {
                let owners = self.expr(owner);
                self.change(&owners, target.span);
                self.set_attribute(&owners, Some(name), target.span);
            }
            _ => {}
        }
    }

    fn assign_name(&mut self, name: &Name, value: &[Object], span: Span) {
        let Frame { scope, functions, assigned, .. } = &mut self.frame;
        if !value.is_empty() {
            let known = assigned.entry(name.clone()).or_default();
            *known = possibilities([known, value].concat());
        }
        let owner = match functions.last() {
            Some(function) if function.globals.contains(name) => Some(scope.globals()),
            _ if functions.iter().any(|function| function.locals.contains(name)) => None,
            Some(_) => {
                scope.chain().find(|it| it.declares(name) || matches!(it.kind(), Kind::Entered))
            }
            None => Some(scope.owner(name)).filter(|owner| !owner.same(scope)),
        };
        self.changes.extend(
            owner.map(|it| Change { target: Target::Name(it.clone(), name.clone()), span }),
        );
    }

    /// Without a name, any of the owners' data may be set.
    pub fn set_attribute(&mut self, owners: &[Object], name: Option<&Name>, span: Span) {
        for owner in owners {
            let Object::Namespace(scope) = owner else { continue };
            let is_data = |name: &Name| matches!(scope.get(name), Some(Binding::Value(it)) if !matches!(it, Object::Function(_) | Object::Namespace(_)));
            let names = name.map_or_else(
                || scope.names().into_iter().filter(is_data).collect(),
                |it| vec![it.clone()],
            );
            self.changes.extend(
                names
                    .into_iter()
                    .map(|it| Change { target: Target::Name(scope.clone(), it), span }),
            );
        }
    }

    pub fn change(&mut self, objects: &[Object], span: Span) {
        let mutable = objects.iter().filter(|object| object.address().is_some());
        self.changes
            .extend(mutable.map(|it| Change { target: Target::Contents(it.clone()), span }));
    }

    fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Objects {
        exprs.into_iter().flat_map(|expr| self.expr(expr)).collect()
    }

    pub fn expr(&mut self, expr: &Expr) -> Objects {
        // A survey costs fuel, but must finish.
        self.host.state.fuel -= usize::from(!self.is_hypothetical && self.host.state.fuel > 1);
        let holding =
            |items: Objects| if items.is_empty() { items } else { vec![Object::tuple(items)] };
        match &expr.kind {
            ExprKind::Name(name) => self.aliases(name),
            ExprKind::Tuple(items) | ExprKind::List(items) => holding(self.all(items)),
            ExprKind::Dict(pairs) => holding(self.all(pairs.iter().map(|(_, value)| value))),
            ExprKind::Starred(inner) => inside(&self.expr(inner), 1),
            ExprKind::DictComprehension(pairs) => inside(&self.expr(pairs), 1),
            ExprKind::Attribute { value, name } => {
                let owners = self.expr(value);
                self.attribute(owners, name)
            }
            ExprKind::Subscript { .. } => self.subscript(expr, 0),
            ExprKind::Call { callee, args, keywords } => {
                self.call(callee, args, keywords, expr.span)
            }
            ExprKind::Logical { operands, .. } => self.all(operands),
            ExprKind::Conditional { test, then, otherwise } => {
                self.expr(test);
                self.all([&**then, &**otherwise])
            }
            ExprKind::Binary { left, right, .. } => {
                holding(self.all([&**left, &**right]).iter().flat_map(Object::parts).collect())
            }
            ExprKind::Unary { operand, .. } => {
                self.expr(operand);
                Vec::new()
            }
            ExprKind::Compare { first, rest } => {
                self.all(rest.iter().map(|(_, operand)| operand).chain([&**first]));
                Vec::new()
            }
            ExprKind::Named { name, value } => {
                let value = self.expr(value);
                self.assign_name(name, &value, expr.span);
                value
            }
            ExprKind::Lambda(def) => {
                self.inner_function(def);
                Vec::new()
            }
            ExprKind::Comprehension { element, clauses } => {
                for clause in clauses {
                    let items = inside(&self.expr(&clause.iter), 1);
                    let mut names = Vec::new();
                    target_names(&clause.target, &mut names);
                    for name in names {
                        let known = self.frame.assigned.entry(name).or_default();
                        known.extend(items.iter().flat_map(|item| item.reachable(|_| true)));
                    }
                    self.all(&clause.conditions);
                }
                holding(self.expr(element))
            }
            ExprKind::Unsupported { mentions, .. } => self.mentioned(mentions, expr.span),
            _ => Vec::new(),
        }
    }

    pub fn attribute(&mut self, owners: Objects, name: &str) -> Objects {
        let members = owners.into_iter().flat_map(|owner| match owner {
            Object::Namespace(_) | Object::External(_) => {
                Vec::from_iter(self.peek(|host| host.member(&owner, name).ok()))
            }
            Object::NamedTuple(..) => owner.parts(),
            _ if is_measure(name) => Vec::new(),
            _ => vec![owner],
        });
        possibilities(members.collect())
    }

    /// `axes` counts the indices that follow, as one element of an array is no view of it.
    fn subscript(&mut self, expr: &Expr, axes: usize) -> Objects {
        let ExprKind::Subscript { value, index } = &expr.kind else { return self.expr(expr) };
        let indices = if let ExprKind::Tuple(all) = &index.kind {
            &all[..]
        } else {
            std::slice::from_ref(&**index)
        };
        self.all(indices);
        let keeps_axes = |it: &Expr| {
            matches!(it.kind, ExprKind::Slice { .. } | ExprKind::Ellipsis | ExprKind::None)
        };
        if indices.iter().any(keeps_axes) {
            return self.expr(value);
        }
        let axes = axes + indices.len();
        inside(&self.subscript(value, axes), axes)
    }
}
