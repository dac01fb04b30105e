//! Finds what a call may change.

use std::rc::Rc;

use super::aliases::{Objects, identities, inside, possibilities};
use super::effects::{Change, Frame, Survey, Target};
use crate::front::host::scope::Binding;
use crate::front::host::{Function, Object, Scope, numpy};
use crate::front::syntax::ast::{Expr, ExprKind, Name, ParamKind, UNPACKED};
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
const MUTATORS: &str = "append extend insert pop popitem remove clear sort reverse update \
    setdefault fill put resize partition itemset byteswap setfield __setitem__ __iadd__";
/// The attributes and methods whose result shares no memory with their owner.
const MEASURES: &str = "shape size ndim dtype itemsize nbytes strides astype flatten tolist item \
    sum prod min max mean std any all index count";

fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

pub(super) fn is_measure(attribute: &str) -> bool {
    among(MEASURES, attribute)
}

/// A keyword, if there is one, and what the value may be.
type Argument = (Option<Name>, Objects);

impl Survey<'_> {
    pub fn call(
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

        let needs_callee =
            given.iter().flat_map(|it| it.reachable(|_| true)).any(|it| it.address().is_some());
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

    /// What may be called, unless it is a method of known data, and what such a method gives.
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
            _ if is_measure(name) => Vec::new(),
            _ => [inside(&data, 0), data].concat(),
        };
        ((!only_reads).then(|| self.attribute(owners, name)), results)
    }

    fn call_external(
        &mut self,
        path: &str,
        args: &[Expr],
        arguments: &[Argument],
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
                let outputs = numpy::inputs(last).and_then(|n| arguments.get(n..args.len()));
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

    pub fn call_function(&mut self, function: &Rc<Function>, arguments: &[Argument]) -> Objects {
        if function.scope.is_library() || self.depth > limits::CALL_DEPTH {
            return Vec::new();
        }
        let mut given: Vec<_> = arguments.iter().map(|(_, it)| identities(it)).collect();
        while given.pop_if(|last| last.is_empty()).is_some() {}
        let key = (Rc::as_ptr(function), given);
        if let Some(returned) = self.calls.get(&key) {
            return returned.clone();
        }
        self.calls.insert(key.clone(), Vec::new());
        let frame = self.frame_of(function, arguments);
        let outer = std::mem::replace(&mut self.frame, frame);
        self.depth += 1;
        self.block(&function.def.body);
        self.depth -= 1;
        let returned = possibilities(std::mem::replace(&mut self.frame, outer).returned);
        self.calls.insert(key, returned.clone());
        returned
    }

    fn frame_of(&mut self, function: &Function, arguments: &[Argument]) -> Frame {
        let mut frame = Frame::new(&function.scope);
        frame.functions.push(self.host.facts(&function.def));
        frame.is_compiled = self.frame.is_compiled || self.host.functions.is_compiled(function);
        let class = self
            .host
            .functions
            .class_of(function)
            .map(|it| (None, vec![Object::Namespace(it.clone())]));
        for (at, (param, default)) in function.def.params.iter().zip(&function.defaults).enumerate()
        {
            let mut objects: Objects = default.iter().flatten().cloned().collect();
            for (position, (keyword, given)) in class.iter().chain(arguments).enumerate() {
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
        frame
    }

    /// Code that can't be seen gets these objects: it may change or call them.
    pub fn escape(&mut self, objects: &[Object], span: Span) {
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
}
