//! Finds what code may change, without running it.
//!
//! An expression stands for the existing objects that it may be, or be a view of.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::front::host::scope::{Binding, Facts, Kind};
use crate::front::host::value::Opaque;
use crate::front::host::{Function, Host, Object, Scope, external};
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, ParamKind, Stmt, StmtKind, UNPACKED};
use crate::front::syntax::{Node, walk};
use crate::limits;
use crate::source::Span;

/// Libraries whose functions only read their arguments, apart from [`WRITERS`] and `out=`.
const READERS: &str = "builtins math cmath operator numpy numba cuda pyccel cupy torch scipy \
    matplotlib logging warnings copy json time os sys collections";
const WRITERS: &str = "copyto put put_along_axis putmask place fill_diagonal at shuffle setitem \
    delitem iadd isub imul itruediv nditer";
/// The functions of [`READERS`] whose result shares no memory with an array that they are given.
const COPIERS: &str = "len int float bool complex str repr range sum abs round print array copy \
    deepcopy to_device device_array_like array_like zeros_like ones_like empty_like tensor";
/// The methods of lists, dicts and arrays that change them.
const MUTATORS: &str = "append extend insert pop popitem remove clear sort reverse update setdefault \
    fill put resize partition itemset byteswap setfield __setitem__ __iadd__";
/// The attributes and methods whose result shares no memory with their owner.
const MEASURES: &str = "shape size ndim dtype itemsize nbytes strides astype flatten tolist item sum \
    prod min max mean std any all index count";

fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

pub(super) struct Change {
    pub target: Target,
    pub span: Span,
}

pub(super) enum Target {
    Contents(Object),
    Name(Scope, Name),
    Launched(Rc<Function>),
}

type Objects = Vec<Object>;

/// The body that is being surveyed.
struct Frame {
    scope: Scope,
    /// The functions that enclose the code, within `scope`, innermost last.
    functions: Vec<Rc<Facts>>,
    /// What the code has assigned to each name.
    assigned: FxHashMap<Name, Objects>,
    returned: Objects,
    /// A compiled function can't hand an array to foreign code.
    is_compiled: bool,
}

impl Frame {
    fn new(scope: &Scope) -> Self {
        let (functions, assigned, returned) = Default::default();
        Self { scope: scope.clone(), functions, assigned, returned, is_compiled: false }
    }
}

pub(super) struct Survey<'a> {
    host: &'a mut Host,
    frame: Frame,
    changes: Vec<Change>,
    /// What each function returns when given these mutable objects.
    calls: FxHashMap<(*const Function, Vec<Vec<usize>>), Objects>,
    depth: usize,
    /// Whether the code is a function that nothing here calls, not a statement that Python runs.
    is_hypothetical: bool,
    may_read_files: bool,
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
            StmtKind::For { target, iter, .. } => self.assign_items(target, iter),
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

    fn assign_items(&mut self, target: &Expr, iter: &Expr) {
        let items = inside(&self.expr(iter), 1);
        self.assign(target, &items);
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
    fn set_attribute(&mut self, owners: &[Object], name: Option<&Name>, span: Span) {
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

    fn change(&mut self, objects: &[Object], span: Span) {
        let mutable = objects.iter().filter(|object| object.address().is_some());
        self.changes
            .extend(mutable.map(|it| Change { target: Target::Contents(it.clone()), span }));
    }

    /// Code that can't be seen gets these objects: it may change or call them.
    fn escape(&mut self, objects: &[Object], span: Span) {
        if self.frame.is_compiled {
            return;
        }
        let all: Objects = objects.iter().flat_map(|object| object.reachable(|_| true)).collect();
        self.change(&all, span);
        for object in &all {
            match object {
                Object::Function(function) => drop(self.call_function(function, &[])),
                Object::Namespace(class) => self.call_methods(class),
                _ => {}
            }
        }
    }

    fn call_methods(&mut self, class: &Scope) {
        for name in class.class().map(|_| class.names()).unwrap_or_default() {
            if let Some(Binding::Value(Object::Function(method))) = class.get(&name) {
                self.call_function(&method, &[]);
            }
        }
    }

    fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Objects {
        exprs.into_iter().flat_map(|expr| self.expr(expr)).collect()
    }

    fn expr(&mut self, expr: &Expr) -> Objects {
        if !self.is_hypothetical {
            self.host.state.fuel -= usize::from(self.host.state.fuel > 1);
        }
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
                    crate::front::syntax::target_names(&clause.target, &mut names);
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

    fn attribute(&mut self, owners: Objects, name: &str) -> Objects {
        let members = owners.into_iter().flat_map(|owner| match owner {
            Object::Namespace(_) | Object::External(_) => {
                Vec::from_iter(self.peek(|host| host.member(&owner, name).ok()))
            }
            Object::NamedTuple(..) => owner.parts(),
            _ if among(MEASURES, name) => Vec::new(),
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

    fn call(
        &mut self,
        callee: &Expr,
        args: &[Expr],
        keywords: &[(Name, Expr)],
        span: Span,
    ) -> Objects {
        let is_spread = args.iter().any(|arg| matches!(arg.kind, ExprKind::Starred(_)));
        let position = is_spread.then(|| Name::from(UNPACKED));
        let named = args.iter().map(|arg| (position.clone(), arg));
        let named = named.chain(keywords.iter().map(|(name, value)| (Some(name.clone()), value)));
        let arguments: Vec<_> = named.map(|(name, value)| (name, self.expr(value))).collect();
        let given: Objects = arguments.iter().flat_map(|(_, objects)| objects.clone()).collect();
        for (_, objects) in arguments.iter().filter(|(name, _)| name.as_deref() == Some("out")) {
            self.escape(objects, span);
        }

        let needs_callee = !addresses(&given).is_empty();
        let outer = std::mem::replace(&mut self.may_read_files, needs_callee);
        let (callees, mut results) = self.callees(callee, &given, span);
        self.may_read_files = outer;
        let Some(callees) = callees else { return results };
        if callees.is_empty() {
            self.escape(&given, span);
        }
        for callee_object in &callees {
            results.extend(match callee_object {
                Object::Function(function) => {
                    if matches!(callee.kind, ExprKind::Subscript { .. }) && self.depth == 0 {
                        self.changes
                            .push(Change { target: Target::Launched(function.clone()), span });
                    }
                    self.call_function(function, &arguments)
                }
                Object::External(path) => self.call_external(path, args, &arguments, &given, span),
                Object::Type(_) | Object::NamedTupleClass(_) => given.clone(),
                other => {
                    self.escape(&[&given[..], std::slice::from_ref(other)].concat(), span);
                    given.clone()
                }
            });
        }
        possibilities(results)
    }

    /// What a call may call, unless it is only a method of known data, and what such a method gives.
    fn callees(
        &mut self,
        callee: &Expr,
        given: &[Object],
        span: Span,
    ) -> (Option<Objects>, Objects) {
        let ExprKind::Attribute { value, name } = &callee.kind else {
            return (Some(self.expr(callee)), Vec::new());
        };
        let is_code = |it: &Object| {
            matches!(it, Object::Namespace(_) | Object::External(_) | Object::Function(_))
        };
        let (owners, data): (Objects, Objects) = self.expr(value).into_iter().partition(is_code);
        let is_mutator = among(MUTATORS, name);
        if is_mutator {
            self.change(&data, span);
        }
        if &**name == "copy_to_host" {
            self.change(given, span);
        }
        let only_reads =
            owners.is_empty() && (!data.is_empty() || is_mutator || among("format join dot", name));
        let results = match &**name {
            "copy" => vec![Object::tuple(inside(&data, usize::MAX))],
            _ if among(MEASURES, name) => Vec::new(),
            _ => [inside(&data, 0), data].concat(),
        };
        ((!only_reads).then(|| self.attribute(owners, name)), results)
    }

    fn call_external(
        &mut self,
        path: &str,
        args: &[Expr],
        arguments: &[(Option<Name>, Objects)],
        given: &[Object],
        span: Span,
    ) -> Objects {
        let (top, last) =
            (path.split('.').next().unwrap_or(path), path.rsplit('.').next().unwrap_or(path));
        let globals = [Object::Namespace(self.frame.scope.globals().clone())];
        match (path, args) {
            ("builtins.setattr", [_, Expr { kind, .. }, _]) => {
                let name = if let ExprKind::Str(name) = kind { Some(name) } else { None };
                self.set_attribute(&arguments[0].1, name, span);
            }
            ("builtins.exec" | "builtins.globals", _) if !self.is_hypothetical => {
                self.set_attribute(&globals, None, span);
            }
            ("builtins.map" | "builtins.filter", _) => self.escape(given, span),
            _ if !among(READERS, top) || among(WRITERS, last) => self.escape(given, span),
            _ if top == "numpy" => {
                let outputs = crate::front::host::numpy::inputs(last)
                    .and_then(|n| arguments.get(n..args.len()));
                outputs
                    .unwrap_or_default()
                    .iter()
                    .for_each(|(_, objects)| self.change(objects, span));
            }
            _ => {}
        }
        if among(COPIERS, last) || top == "math" {
            return Vec::new();
        }
        // `zip` and `enumerate` put the items two levels down.
        let wrapped = Object::tuple([Object::tuple(inside(given, 1))]);
        given
            .iter()
            .cloned()
            .chain((top == "builtins" && !given.is_empty()).then_some(wrapped))
            .collect()
    }

    fn call_function(
        &mut self,
        function: &Rc<Function>,
        arguments: &[(Option<Name>, Objects)],
    ) -> Objects {
        let key = (
            Rc::as_ptr(function),
            arguments.iter().map(|(_, it)| addresses(it)).collect::<Vec<_>>(),
        );
        let is_pointless = self.is_hypothetical
            && self.depth > 0
            && key.1.iter().all(Vec::is_empty)
            && !self.host.functions.finished.contains(&Rc::as_ptr(&function.def));
        if function.scope.is_library() || is_pointless || self.depth > limits::CALL_DEPTH {
            return Vec::new();
        }
        if let Some(returned) = self.calls.get(&key) {
            return returned.clone();
        }
        self.calls.insert(key.clone(), Vec::new());
        let mut frame = Frame::new(&function.scope);
        frame.functions.push(self.host.facts(&function.def));
        frame.is_compiled = self.frame.is_compiled
            || self.host.functions.compiled.contains(&Rc::as_ptr(&function.def));
        for (at, (param, default)) in function.def.params.iter().zip(&function.defaults).enumerate()
        {
            let mut objects: Objects = default.iter().flatten().cloned().collect();
            for (position, (keyword, given)) in arguments.iter().enumerate() {
                match (param.kind, keyword.as_deref()) {
                    (ParamKind::Rest | ParamKind::RestKeywords, _) => {
                        objects.push(Object::tuple(given.clone()))
                    }
                    (_, Some(UNPACKED)) => {
                        objects.extend([inside(given, 0), given.clone()].concat())
                    }
                    (_, Some(name)) if name == &*param.name => objects.extend_from_slice(given),
                    (_, None) if position == at => objects.extend_from_slice(given),
                    _ => {}
                }
            }
            frame.assigned.insert(param.name.clone(), objects);
        }
        let outer = std::mem::replace(&mut self.frame, frame);
        self.depth += 1;
        self.block(&function.def.body);
        self.depth -= 1;
        let returned = possibilities(std::mem::replace(&mut self.frame, outer).returned);
        self.calls.insert(key, returned.clone());
        returned
    }
}

/// The mutable objects within these.
fn addresses(objects: &[Object]) -> Vec<usize> {
    let all = objects.iter().flat_map(|object| object.reachable(|_| true));
    let mut addresses: Vec<_> = all.filter_map(|object| object.address()).collect();
    addresses.sort_unstable();
    addresses.dedup();
    addresses
}

/// What indexing these objects on `axes` axes may give. A kernel stays itself when configured.
fn inside(objects: &[Object], axes: usize) -> Objects {
    let items = objects.iter().flat_map(|object| match object {
        Object::Table(table) if table.borrow().shape.len() <= axes => Vec::new(),
        Object::Table(_) | Object::Function(_) => vec![object.clone()],
        _ => object.parts(),
    });
    possibilities(items.collect())
}

/// The distinct objects that matter among these, with each unknown one replaced by its aliases.
fn possibilities(objects: Objects) -> Objects {
    let is_unknown = |object: &Object| matches!(object.opaque(), Some(Opaque::Unknown { .. }));
    let mut seen = rustc_hash::FxHashSet::default();
    let all = objects
        .into_iter()
        .filter(|it| !it.is_number())
        .flat_map(|it| if is_unknown(&it) { it.reachable(is_unknown) } else { vec![it] });
    all.filter(|object| match object {
        Object::Tuple(items) | Object::NamedTuple(_, items) => seen.insert(items.as_ptr().addr()),
        Object::Function(function) => seen.insert(Rc::as_ptr(function).addr()),
        Object::External(path) => seen.insert(path.as_ptr().addr()),
        Object::Namespace(scope) => seen.insert(std::ptr::from_ref(scope.kind()).addr()),
        Object::Type(_) | Object::NamedTupleClass(_) => seen.insert(0),
        Object::Opaque(opaque) => !is_unknown(object) && seen.insert(Rc::as_ptr(opaque).addr()),
        _ => object.address().is_some_and(|address| seen.insert(address)),
    })
    .collect()
}
