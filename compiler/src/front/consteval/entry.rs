//! Finds the function that the Rust item names.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::scope::{Binding, Kind, Module};
use super::speculation::merge;
use super::value::{Opaque, Unknown};
use super::{Evaluator, Function, Object, Result, Scope, dtype, names};
use crate::diagnostic::{Category, Diagnostic};
use crate::disk;
use crate::front::syntax::ast::{
    ClassDef, Def, Expr, ExprKind, Import, Name, Param, ParamKind, Stmt, StmtKind,
};
use crate::front::syntax::{Node, free_names, parse_body, walk};
use crate::request::{Body, Dtype, Element, MapKernel};
use crate::source::{Origin, Span};

/// The modules that Python inside Rust sees without imports.
pub(super) const MODULES: [(&str, &str); 6] = [
    ("cuda", "cuda"),
    ("math", "math"),
    ("cmath", "cmath"),
    ("np", "numpy"),
    ("tl", "triton.language"),
    ("triton", "triton"),
];

pub(crate) struct Entry {
    pub function: Rc<Function>,
    pub dialect: Dialect,
}

/// Whose rules a kernel was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Inline,
    Numba,
    Pyccel,
    Triton,
    Plain,
}

impl Evaluator {
    pub fn kernel(&mut self) -> Result<Entry, Vec<Diagnostic>> {
        match self.request.body.clone() {
            Body::Inline { text, file, folder, line } => {
                let function = self.inline_kernel(text, file, &folder, line)?;
                let uses_tiles = free_names(&function.def).iter().any(|name| &**name == "tl")
                    && !self.has_const_under("tl")
                    || imports_triton(&function.def.body);
                Ok(Entry {
                    function,
                    dialect: if uses_tiles { Dialect::Triton } else { Dialect::Inline },
                })
            }
            Body::File { path, name } => {
                let file = self.request.root.join(&path);
                let mut module = self.load_main(&file);
                if let Err(errors) = &mut module
                    && let [error] = &mut errors[..]
                    && path.is_relative()
                    && !disk::exists(&file)
                {
                    error.help = Some("the path starts at the folder of Cargo.toml".into());
                }
                let module = module?;
                let function = self
                    .afresh(|evaluator| evaluator.named_kernel(&module, &path, &name))
                    .map_err(|error| vec![error])?;
                Ok(Entry { dialect: self.dialect(&function, &module), function })
            }
        }
    }

    /// The function that has an inline body.
    pub(super) fn inline_def(
        &mut self,
        name: &str,
        params: &[String],
        text: String,
        file: String,
        line: u32,
    ) -> Result<Rc<Def>, Vec<Diagnostic>> {
        let file = self.sources.add(file, text, Origin::Inline, line);
        let span = Span { file, start: 0, end: 0 };
        let params = params.iter().map(|name| Param {
            name: name.as_str().into(),
            kind: ParamKind::Positional,
            is_positional_only: false,
            default: None,
            annotation: None,
            span,
        });
        Ok(Rc::new(Def {
            name: name.into(),
            params: params.collect(),
            body: parse_body(&self.sources, file)?,
            decorators: Vec::new(),
            annotated: Vec::new(),
            span,
        }))
    }

    fn inline_kernel(
        &mut self,
        text: String,
        file: String,
        folder: &Path,
        line: u32,
    ) -> Result<Rc<Function>, Vec<Diagnostic>> {
        let targets = usize::from(self.request.options.map == Some(MapKernel::Apply));
        let names = self.request.params.iter().rev().skip(targets).rev().map(|param| &param.name);
        let names = Vec::from_iter(names.chain(self.request.same.iter().map(|it| &it.0)).cloned());
        let def = self.inline_def(&self.request.name.clone(), &names, text, file, line)?;
        let span = def.span;
        let folder = self.request.root.join(folder);
        let folder = Some(disk::canonical(&folder).unwrap_or(folder));
        let body = vec![Stmt { kind: StmtKind::Def(def.clone()), span }];
        let scope = Scope::of_module(Module { folder, body, ..Module::default() });
        (self.main, self.search.home) = (Some(scope.clone()), scope.module().folder.clone());
        let scope = self.start(PathBuf::new(), Ok(scope))?;
        scope.put(&def.name, None);
        for (name, path) in MODULES {
            scope.set(&name.into(), Object::External(path.into()));
        }
        let others = [("boolean", Dtype::Bool), ("intp", Dtype::I64), ("uintp", Dtype::U64)];
        for &(name, dtype) in dtype::NAMES.iter().chain(&others) {
            scope.set(&name.into(), Object::Type(Element::Number(dtype)));
        }
        Ok(Rc::new(Function::new(&def, scope)))
    }

    pub(super) fn named_kernel(
        &mut self,
        module: &Scope,
        path: &Path,
        name: &str,
    ) -> Result<Rc<Function>> {
        let expr = self.attribute_expression(name, "name")?;
        if let ExprKind::Name(name) = &expr.kind
            && self.find(module, name)?.is_none()
        {
            return Err(no_such_function(module, path, name));
        }
        if !matches!(expr.kind, ExprKind::Name(_)) {
            self.note_running(module);
        }
        let value = self.reach(&expr, module)?;
        let value = self.kernel_within(&value).map_or(value, Object::Function);
        match self.unless_patched(value) {
            Object::Function(function) => Ok(function),
            other => Err(match other.opaque() {
                Some(Opaque::Unknown(Unknown { why, .. }) | Opaque::Decorator(_, Some(why))) => {
                    Diagnostic {
                        span: None,
                        message: format!("can't tell which function `{name}` is"),
                        help: why.help.clone(),
                        ..names::not_constant(name, expr.span, why)
                    }
                }
                _ => Diagnostic::in_declaration(format!(
                    "`{name}` is {}, not a function",
                    other.kind()
                )),
            }),
        }
    }

    /// Evaluates the kernel's name, in which `outer.inner` may name a function inside another.
    fn reach(&mut self, expr: &Expr, module: &Scope) -> Result<Object> {
        match &expr.kind {
            ExprKind::Attribute { value, name } => match self
                .reach(value, module)
                .and_then(|it| self.undecorated(it, value, name, module))?
            {
                Object::Function(outer) if self.facts(&outer.def).locals.contains(name) => {
                    Ok(self.enter(&outer, value, name))
                }
                owner => self.get_attribute(&owner, name).map_err(|why| why.or_at(expr.span)),
            },
            ExprKind::Name(name) => match self.find(module, name)? {
                Some((_, value)) => Ok(value),
                None => self.eval(expr, module).known(),
            },
            _ => match self.eval(expr, module) {
                value if self.kernel_within(&value).is_some() => Ok(value),
                value => value.known(),
            },
        }
    }

    /// `outer.inner` names a place in the text, so the decorators of `outer` are no obstacle.
    fn undecorated(
        &mut self,
        value: Object,
        outer: &Expr,
        inner: &Name,
        module: &Scope,
    ) -> Result<Object> {
        let (scope, name) = match &outer.kind {
            _ if matches!(&value, Object::Namespace(_)) => return Ok(value),
            _ if matches!(&value, Object::Function(it) if self.facts(&it.def).locals.contains(inner)) =>
            {
                return Ok(value);
            }
            ExprKind::Name(name) => (module.clone(), name),
            ExprKind::Attribute { value: owner, name } => match self.reach(owner, module)? {
                Object::Namespace(scope) => (scope.enclosing(), name),
                _ => return value.known(),
            },
            _ => return value.known(),
        };
        let is_it = |it: &Function| {
            it.def.name == *name && it.scope.same(&scope) && only_def(&it.def.body, inner).is_some()
        };
        self.functions.only(is_it).map(Object::Function).map_or_else(|| value.known(), Ok)
    }

    /// Runs the function at `path` without arguments, for the sake of its variable `wanted`.
    fn enter(&mut self, outer: &Function, path: &Expr, wanted: &Name) -> Object {
        let is_method = outer.def.params.first().is_some_and(|it| &*it.name == "self");
        let call = match self.sources.text(path.span).rsplit_once('.') {
            Some((class, method)) if is_method => format!("{class}(...).{method}(...)"),
            _ => format!("{}(...)", self.sources.text(path.span)),
        };
        let scope = Scope::inside(&outer.scope, Kind::Entered);
        for (param, default) in outer.def.params.iter().zip(&outer.defaults) {
            let message = format!("`{}` is a parameter of `{}`", param.name, outer.def.name);
            let why = Diagnostic::at(param.span, message).because(Category::Parameter);
            let remedy =
                format!("give it a value in the attribute: `consts({} = ...)`", param.name);
            let why = why.help(match returns_a_value(&outer.def) {
                true => format!("call the factory, with `name = \"{call}\"`, or {remedy}"),
                false => remedy,
            });
            let value = default.clone().unwrap_or(Err(why));
            scope.set(&param.name, value.unwrap_or_else(Object::unknown));
        }
        let mut rest = outer.def.body.iter();
        while scope.get(wanted).is_none()
            && let Some(stmt) = rest.next()
        {
            _ = self.run_alone(stmt, &scope);
        }
        let found = scope.value(wanted);
        // The kernel may be compiled at any later point, so what changes there has no one value.
        for stmt in rest {
            let names = Node::Stmt(stmt).bound_names();
            let before: Vec<_> = names.iter().map(|name| scope.get(name)).collect();
            _ = self.run_alone(stmt, &scope);
            for (name, old) in names.iter().zip(before) {
                let why = Diagnostic::at(stmt.span, format!("`{name}` is assigned again here"));
                let merged = merge(old, scope.get(name), &Rc::new(why));
                scope.put(name, merged);
            }
        }
        let skipped =
            || Diagnostic::at(outer.def.span, format!("this doesn't come to define `{wanted}`"));
        for name in &self.facts(&outer.def).locals {
            if let Some(Binding::Maybe(value, _)) = scope.get(name) {
                scope.set(name, value);
            } else if scope.get(name).is_none() {
                let why =
                    Diagnostic::at(outer.def.span, format!("this doesn't come to assign `{name}`"));
                scope.set(name, Object::unknown(why));
            }
        }
        let found = found.unwrap_or_else(|| Object::unknown(skipped()));
        match self.kernel_within(&found).map_or(found, Object::Function).known() {
            Ok(value) => value,
            Err(why) => match only_def(&outer.def.body, wanted) {
                Some(def) => self.define(def, &scope),
                None => Object::unknown(why),
            },
        }
    }

    /// A module that takes `cuda` from a file of its own project was still written for Numba.
    pub(super) fn dialect(&mut self, kernel: &Function, module: &Scope) -> Dialect {
        if kernel.jit.is_tiled {
            return Dialect::Triton;
        }
        let own =
            [&kernel.scope, module].into_iter().filter_map(|it| imported(&it.module().body)).next();
        own.unwrap_or_else(|| {
            match self.afresh(|evaluator| evaluator.find(&kernel.scope, "cuda")) {
                Ok(Some((_, Object::External(path)))) if &*path == "pyccel.cuda" => Dialect::Pyccel,
                Ok(Some((_, Object::External(path)))) if &*path == "cuda" => Dialect::Numba,
                _ if kernel.jit.decorated => Dialect::Numba,
                _ => Dialect::Plain,
            }
        })
    }
}

fn imports_triton(body: &[Stmt]) -> bool {
    let is_tritons =
        |import: &Import| import.level == 0 && import.module.split('.').next() == Some("triton");
    body.iter().any(
        |stmt| matches!(&stmt.kind, StmtKind::Import(imports) if imports.iter().any(is_tritons)),
    )
}

/// The dialect that the imports anywhere in `body` choose.
fn imported(body: &[Stmt]) -> Option<Dialect> {
    body.iter().find_map(imported_in)
}

fn imported_in(stmt: &Stmt) -> Option<Dialect> {
    let mut found = None;
    walk(std::slice::from_ref(stmt), &mut |node| {
        let Node::Stmt(stmt) = node else { return };
        found = found.or_else(|| match &stmt.kind {
            StmtKind::Import(imports) => imports.iter().filter(|it| it.level == 0).find_map(|it| {
                match it.module.split('.').next()? {
                    "numba" | "numba_cuda_mlir" => Some(Dialect::Numba),
                    "pyccel" => Some(Dialect::Pyccel),
                    _ => None,
                }
            }),
            StmtKind::Def(def) => imported(&def.body),
            StmtKind::Class(class) => imported(&class.body),
            _ => None,
        });
    });
    found
}

fn only_def<'a>(body: &'a [Stmt], name: &str) -> Option<&'a Rc<Def>> {
    let mut defs = Vec::new();
    walk(body, &mut |node| defs.extend(node.def().filter(|def| &*def.name == name)));
    // A plain namesake is what a factory gives in the place of a kernel.
    if defs.len() > 1 {
        defs.retain(|def| !def.decorators.is_empty());
    }
    if let [def] = defs[..] { Some(def) } else { None }
}

pub(super) fn returns_a_value(def: &Def) -> bool {
    let mut found = false;
    walk(&def.body, &mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Return(Some(value)), .. }) = node {
            found |= !matches!(value.kind, ExprKind::None);
        }
    });
    found
}

/// Adds each function in `body`, at any depth, by its dotted name.
pub(super) fn list_functions(body: &[Stmt], prefix: &str, found: &mut Vec<(String, Span)>) {
    walk(body, &mut |node| match node {
        Node::Stmt(Stmt { kind: StmtKind::Def(def), .. }) => {
            found.push((format!("{prefix}{}", def.name), def.span));
            list_functions(&def.body, &format!("{prefix}{}.", def.name), found);
        }
        Node::Stmt(Stmt { kind: StmtKind::Class(ClassDef { name, body, .. }), .. }) => {
            list_functions(body, &format!("{prefix}{name}."), found);
        }
        _ => {}
    });
}

fn no_such_function(module: &Scope, path: &Path, name: &str) -> Diagnostic {
    let error =
        Diagnostic::in_declaration(format!("`{}` has no function `{name}`", path.display()));
    let mut functions = Vec::new();
    list_functions(&module.module().body, "", &mut functions);
    match functions.iter().find(|(dotted, _)| dotted.rsplit('.').next() == Some(name)) {
        Some((dotted, span)) if dotted == name => {
            error.note(*span, "importing the module doesn't run this definition")
        }
        Some((dotted, span)) => error
            .note(*span, "this one is inside a function or class")
            .help(format!("write `name = \"{dotted}\"`, or a call that returns it")),
        None => error.suggest(name, functions.iter().map(|(dotted, _)| dotted.as_str())),
    }
}
