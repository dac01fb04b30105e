//! The variables of the functions being translated, and the lookup of names.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtins::is_builtin;
use super::flow::Target;
use super::join::{Binding, conflict};
use super::value::{Aggregate, Num, Val};
use super::{Lowerer, Result, Stop};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::consteval::Scope;
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, Stmt, StmtKind};
use crate::front::syntax::{Liveness, Node, bound_names, walk_deeply};
use crate::ir::{Op, Value};
use crate::request::Promotion;
use crate::source::{Origin, Span};

/// One call of one function.
pub(super) struct Frame {
    /// Unique in the kernel.
    pub id: usize,
    pub def: Rc<Def>,
    pub locals: Rc<Locals>,
    pub env: Env,
    /// Names that aren't local are looked up in the frame with this id, if any, then in `scope`.
    pub enclosing: Option<usize>,
    pub scope: Scope,
    pub mode: Mode,
    pub call: Span,
    /// The arguments, whose types are what the function is specialised for.
    pub arguments: Vec<Val>,
    /// Where `return` goes, and whether anyone reads the value.
    pub exit: Option<(Target, bool)>,
    /// Where `break` and `continue` go, innermost last.
    pub loops: Vec<(Target, Target)>,
    /// The variables of the open comprehensions, innermost last.
    pub comprehended: Vec<(Name, Binding)>,
}

/// How a function's arithmetic is translated.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mode {
    pub promotion: Promotion,
    pub fuse: bool,
    pub fastmath: bool,
    /// Whether arithmetic on 16-bit floats is done in `F32`, as in a term of a wider sum.
    pub wide_halves: bool,
    /// Whether this is part of a user's derivative, which needs none of its own.
    pub is_derivative: bool,
}

impl Mode {
    /// The library's results must not depend on the kernel's options.
    pub const LIBRARY: Self = Self {
        promotion: Promotion::Weak,
        fuse: false,
        fastmath: false,
        wide_halves: false,
        is_derivative: false,
    };
}

/// A function's variables. Its parameters come first.
#[derive(Default)]
pub(super) struct Locals {
    pub names: Vec<Name>,
    pub live: Liveness,
    /// The other names that it, or a function inside it, mentions.
    pub free: Vec<Name>,
    slots: FxHashMap<Name, usize>,
    /// The slots, in order, of the variables that may be read while they are unassigned. Each has
    /// a flag that says whether it is assigned, in a slot after those of the variables.
    flagged: Vec<usize>,
}

impl Locals {
    pub fn of(def: &Def) -> Self {
        let mut locals = Self { live: Liveness::of(&def.body), ..Self::default() };
        for name in def.params.iter().map(|param| param.name.clone()).chain(bound_names(&def.body))
        {
            locals.slots.entry(name.clone()).or_insert_with(|| {
                locals.names.push(name);
                locals.names.len() - 1
            });
        }
        walk_deeply(&def.body, &mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Name(name), .. })
                if !locals.slots.contains_key(name) =>
            {
                locals.free.push(name.clone());
            }
            _ => {}
        });
        locals.free.sort_unstable();
        locals.free.dedup();
        let mut deleted = FxHashSet::default();
        def.body.iter().for_each(|stmt| {
            Node::Stmt(stmt).walk(&mut |node| {
                if matches!(node, Node::Stmt(Stmt { kind: StmtKind::Delete(_), .. })) {
                    deleted.extend(node.bound_names());
                }
            });
        });
        let is_read_early =
            |name: &str| def.body.first().is_some_and(|first| locals.live.at_top_of(first, name));
        let needs_flag = |&slot: &usize| {
            let name = &locals.names[slot];
            deleted.contains(name) || slot >= def.params.len() && is_read_early(name)
        };
        locals.flagged = (0..locals.names.len()).filter(needs_flag).collect();
        locals
    }

    /// The slot of the flag that says whether the variable in `slot` is assigned, if it has one.
    pub fn flag(&self, slot: usize) -> Option<usize> {
        Some(self.names.len() + self.flagged.binary_search(&slot).ok()?)
    }

    /// The variable that `slot` holds, or is the flag of.
    pub fn name(&self, slot: usize) -> &Name {
        &self.names[slot.checked_sub(self.names.len()).map_or(slot, |flag| self.flagged[flag])]
    }

    pub fn slot(&self, name: &str) -> Option<usize> {
        self.slots.get(name).copied()
    }
}

const CHUNK: usize = 32;

/// The state of a function's variables on one path. Copies share the chunks that they don't
/// change, so that a branch costs little however many variables there are.
#[derive(Clone)]
pub(super) struct Env {
    chunks: Vec<Rc<[Binding; CHUNK]>>,
    /// Whether every way here went through a `raise`.
    pub raised: bool,
    /// The flags of the optional values that a test has shown not to be `None` here.
    pub present: Vec<Value>,
}

impl Env {
    pub fn new(locals: &Locals) -> Self {
        let empty = Rc::new([const { Binding::Unbound }; CHUNK]);
        let flags = locals.names.len()..locals.names.len() + locals.flagged.len();
        let mut env = Self {
            chunks: vec![empty; flags.end.div_ceil(CHUNK)],
            raised: false,
            present: Vec::new(),
        };
        flags.for_each(|slot| env.set(slot, Binding::Bound(Value::FALSE.into(), Span::default())));
        env
    }

    pub fn get(&self, slot: usize) -> &Binding {
        &self.chunks[slot / CHUNK][slot % CHUNK]
    }

    pub fn set(&mut self, slot: usize, binding: Binding) {
        Rc::make_mut(&mut self.chunks[slot / CHUNK])[slot % CHUNK] = binding;
    }

    /// The slots in which any of `others` differs from this.
    pub fn changed_slots<'a>(&self, others: impl Iterator<Item = &'a Self>) -> Vec<usize> {
        let mut slots = Vec::new();
        for other in others {
            for (at, (mine, theirs)) in self.chunks.iter().zip(&other.chunks).enumerate() {
                if !Rc::ptr_eq(mine, theirs) {
                    slots.extend(
                        (0..CHUNK).filter(|&i| mine[i] != theirs[i]).map(|i| at * CHUNK + i),
                    );
                }
            }
        }
        slots.sort_unstable();
        slots.dedup();
        slots
    }
}

impl Lowerer {
    pub(super) fn frame(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    pub(super) fn frame_mut(&mut self) -> &mut Frame {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    /// The current frame, then the frames whose variables it sees.
    fn visible_frames(&self) -> impl Iterator<Item = &Frame> {
        self.frames_visible_from(self.frame().id)
    }

    /// Likewise from the frame with this id, if it is open.
    pub(super) fn frames_visible_from(&self, id: usize) -> impl Iterator<Item = &Frame> {
        let find = |id| self.frames.iter().rfind(|frame| frame.id == id);
        std::iter::successors(find(id), move |inner| find(inner.enclosing?))
    }

    /// The places of the open calls, outermost first.
    pub(super) fn chain_of_calls(&self) -> Vec<Span> {
        self.frames.iter().map(|frame| frame.call).chain([self.build.span]).collect()
    }

    /// The variable that `name` refers to, unless it is a global.
    pub(super) fn variable(&self, name: &str) -> Option<&Binding> {
        let of_frame =
            || self.visible_frames().find_map(|it| Some(it.env.get(it.locals.slot(name)?)));
        self.comprehended(name).or_else(of_frame)
    }

    fn comprehended(&self, name: &str) -> Option<&Binding> {
        self.frame().comprehended.iter().rfind(|it| &*it.0 == name).map(|it| &it.1)
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Val> {
        let span = self.build.span;
        match self.variable(name) {
            // Python's is used up by its first loop, and this would start again.
            Some(Binding::Bound(
                Val::Compound(Aggregate::Enumerate | Aggregate::Zip | Aggregate::Reversed, _),
                _,
            )) if !self.evaluator.sources.is_library(self.frame().def.span) => {
                let error =
                    self.error(format!("`{name}` is an iterator, which a variable can't keep"));
                Err(error
                    .help("write its `zip`, `enumerate` or `reversed` in the `for` itself")
                    .into())
            }
            Some(Binding::Bound(val, _)) => {
                let val = val.clone();
                self.note_read(name);
                Ok(val)
            }
            Some(Binding::Unbound) => self.fail(format!("`{name}` is used before it is assigned")),
            Some(Binding::Poisoned) => Err(Stop::ALREADY_REPORTED),
            Some(Binding::Conflict(sides)) => {
                Err(conflict(&format!("`{name}`"), sides, span).into())
            }
            None => self.read_global(name),
        }
    }

    /// Tells the sanitizer of a read of a variable that is unassigned on some paths.
    fn note_read(&mut self, name: &str) {
        let found = self.visible_frames().find_map(|frame| Some((frame, frame.locals.slot(name)?)));
        if let Some((frame, slot)) =
            found.filter(|(frame, _)| !self.evaluator.sources.is_library(frame.def.span))
            && self.comprehended(name).is_none()
            && let Some(flag) = frame.locals.flag(slot)
            && let Some(&Val::Num(Num { value: is_assigned @ Value::Var(_), .. })) =
                frame.env.get(flag).value()
        {
            self.build.perform(Op::Assigned, &[is_assigned]);
        }
    }

    fn read_global(&mut self, name: &str) -> Result<Val> {
        let scope = self.frame().scope.clone();
        if let Some(object) = self.evaluator.lookup(&scope, name, self.build.span)? {
            return self.import_object(object);
        }
        if name == "NotImplemented" {
            return Ok(Val::not_implemented());
        }
        let globals = self.evaluator.visible_names(&scope);
        let locals = self.visible_frames().flat_map(|frame| &frame.locals.names);
        let error =
            self.error(format!("name `{name}` is not defined")).because(Category::Undefined);
        if let Some(import) = usual_import(name) {
            return Err(error.help(format!("the module needs `{import}`")).into());
        }
        if let Some(spelling) = python_spelling(name) {
            return Err(error.help(format!("write `{spelling}`")).into());
        }
        let error = error.suggest(name, locals.chain(&globals).map(|name| &**name));
        let is_inline = self.evaluator.sources.file(self.build.span.file).origin == Origin::Inline;
        let is_constant = name.len() > 1 && !name.contains(char::is_lowercase);
        if error.help.is_none() && is_inline && is_constant {
            let help = "a kernel can't see Rust's constants: pass an argument, or give";
            return Err(error
                .help(format!("{help} `consts({name} = ..)` in the attribute"))
                .into());
        }
        Err(error.into())
    }

    /// A global is a constant, and so are its items.
    pub(super) fn refuse_store_to_global(&mut self, target: &Expr) -> Result<()> {
        match &target.kind {
            ExprKind::Subscript { value, .. } | ExprKind::Attribute { value, .. } => {
                self.refuse_store_to_global(value)
            }
            ExprKind::Name(name)
                if self.visible_frames().all(|frame| frame.locals.slot(name).is_none())
                    && self.evaluator.visible_names(&self.frame().scope).contains(name) =>
            {
                let error = self
                    .error(format!("a kernel can't write to the global `{name}`"))
                    .because(Category::Unsupported);
                Err(error.help("pass the array as a `&mut` argument").into())
            }
            _ => Ok(()),
        }
    }

    /// Explains an error about a float, with the assignment that made it one.
    pub(super) fn not_an_integer(&self, error: Diagnostic, val: &Val) -> Diagnostic {
        let Frame { locals, env, .. } = self.frame();
        let origin = locals.names.iter().enumerate().find_map(|(slot, name)| match env.get(slot) {
            Binding::Bound(held, span) if held == val && span.end > 0 => Some((name, *span)),
            _ => None,
        });
        let error = error.help("convert it with `int()`; to divide integers, use `//`");
        match origin {
            Some((name, span)) => error.note(span, format!("`{name}` becomes {val} here")),
            None => error,
        }
    }

    pub(super) fn bind(&mut self, name: &Name, binding: Binding) {
        if let Binding::Bound(Val::Num(Num { value: Value::Var(var), .. }), _) = binding {
            self.build.ids.suggest_name(var, name);
        }
        if let Some(slot) = self.frame().locals.slot(name) {
            if let Some(flag) = self.frame().locals.flag(slot) {
                let is_assigned = Value::bool(binding != Binding::Unbound);
                self.frame_mut().env.set(flag, Binding::Bound(is_assigned.into(), Span::default()));
            }
            self.frame_mut().env.set(slot, binding);
        }
    }

    pub(super) fn assign_name(&mut self, name: &Name, val: Val) {
        #[cfg(feature = "inspect")]
        self.note_type(name, &val);
        self.bind(name, Binding::Bound(val.held(), self.build.span));
    }
}

/// What a kernel calls the thing that has this name in Rust or in CUDA C++.
fn python_spelling(name: &str) -> Option<String> {
    Some(match name {
        "true" => "True".into(),
        "false" => "False".into(),
        "f16" | "f32" | "f64" => format!("float{}", &name[1..]),
        "i8" | "i16" | "i32" | "i64" => format!("int{}", &name[1..]),
        "u8" | "u16" | "u32" | "u64" => format!("uint{}", &name[1..]),
        "usize" | "isize" => "int".into(),
        "threadIdx" | "blockIdx" | "blockDim" | "gridDim" => format!("cuda.{name}"),
        _ if is_builtin("math", name) => format!("math.{name}"),
        _ => {
            let name = name.trim_start_matches("__");
            return is_builtin("cuda", name).then(|| format!("cuda.{name}"));
        }
    })
}

/// How modules usually come by a name that they use without defining it.
fn usual_import(name: &str) -> Option<String> {
    let is_type = ["int", "uint", "float", "complex"]
        .iter()
        .any(|family| matches!(name.strip_prefix(family), Some("8" | "16" | "32" | "64" | "128")));
    match name {
        "np" => Some("import numpy as np".into()),
        "math" | "cmath" => Some(format!("import {name}")),
        _ if name.starts_with("xoroshiro128p_") => {
            Some(format!("from numba.cuda.random import {name}"))
        }
        _ => (is_type || name == "cuda").then(|| format!("from numba import {name}")),
    }
}
