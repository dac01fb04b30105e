//! What tools ask of a module: its kernels, its record types and its annotations.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::{list_functions, returns_a_value};
use super::scope::Binding;
use super::{Declared, Evaluator, Function, Object, Result, Scope, dtype};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, Stmt};
use crate::front::syntax::{Node, walk, walk_deeply};
use crate::inspect::{Contents, Listed, MapTypes};
use crate::request::{Dtype, Element, Record};
use crate::source::Span;

impl Evaluator {
    /// The module's kernels, in order. One inside a function or a class has a dotted name.
    pub fn kernels(&mut self, path: &Path) -> Result<Contents, Vec<Diagnostic>> {
        let module = self.load_main(&self.request.root.join(path))?;
        let body = &module.module().body;
        let mut candidates = Vec::new();
        list_functions(body, "", &mut candidates);
        let (mut defs, mut called, mut launched) =
            (FxHashMap::default(), FxHashSet::default(), FxHashSet::default());
        let mut jitted = FxHashSet::default();
        walk_deeply(body, &mut |node| jitted.extend(self.made_a_kernel(node)));
        walk_deeply(body, &mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Call { callee, .. }, .. }) => match &callee.kind {
                ExprKind::Subscript { value, .. } => launched.extend(name_in(value)),
                _ => called.extend(name_in(callee)),
            },
            _ => defs.extend(node.def().map(|def| (def.span, def))),
        });
        // A project may launch its kernels through a wrapper of its own.
        let acts_as_kernel = |evaluator: &Self, def: &Def| {
            let is_jitted = jitted.contains(&&def.name);
            is_jitted && launched.contains(&&def.name)
                || !called.contains(&&def.name)
                    && !returns_a_value(def)
                    && (is_jitted || evaluator.asks_for_its_thread(def))
        };
        let def_at = |span: Span| defs.get(&span);
        candidates.retain(|&(_, span)| {
            def_at(span).is_some_and(|def| !def.decorators.is_empty() || acts_as_kernel(self, def))
        });
        // Such as `blur = make_blur(3)` and `add = cuda.jit(add_one)`. A factory's kernel is
        // better known by what it was made into.
        let mut products = FxHashSet::default();
        walk(body, &mut |node| {
            for target in node.targets() {
                if let ExprKind::Name(name) = &target.kind
                    && let Some(Binding::Value(Object::Function(made))) = module.get(name)
                {
                    products.insert(made.def.span);
                    candidates.push((name.to_string(), target.span));
                }
            }
        });
        candidates.retain(|(name, span)| !products.contains(span) || !name.contains('.'));
        candidates.sort_by_key(|(_, span)| *span);

        let (mut found, mut names) = (Vec::new(), FxHashSet::default());
        for (name, span) in candidates {
            let function = self.afresh(|evaluator| evaluator.named_kernel(&module, path, &name));
            let map = function.as_ref().ok().and_then(|it| Self::map_types(it));
            let is_kernel = match function {
                _ if map.is_some() => true,
                Ok(function) if function.jit.is_tiled => {
                    let name = &function.def.name;
                    launched.contains(&name)
                        || !returns_a_value(&function.def)
                            && (!function.jit.wrappers.is_empty() || !called.contains(&name))
                }
                // Numba lets a helper leave out `device=True`.
                Ok(function) if function.jit.decorated => {
                    let is_launched = launched.contains(&&function.def.name);
                    function.jit.launchable && (is_launched || !returns_a_value(&function.def))
                }
                Ok(function) if self.functions.is_compiled(&function) && !name.contains('.') => {
                    // It has no other name if what was made of it is kept in a dict, say.
                    let is_made = self.functions.launchable(&function).is_some();
                    is_made && !products.contains(&span) && !returns_a_value(&function.def)
                }
                _ => def_at(span).is_some_and(|def| acts_as_kernel(self, def)),
            };
            if is_kernel && names.insert(name.clone()) {
                found.push(Listed { name, line: self.sources.line(span), map });
            }
        }
        Ok(Contents { kernels: found, needs_lazy_imports: self.needs_lazy_imports() })
    }

    /// Those of a function under `vectorize` for the GPU.
    fn map_types(function: &Function) -> Option<MapTypes> {
        let Function { def, jit, .. } = function;
        let number = |declared: Option<&Declared>| match declared {
            Some(&Declared::Number(dtype)) => Some(dtype),
            _ => None,
        };
        let signature = jit.signatures.first();
        let params = def.params.iter().enumerate().map(|(at, param)| {
            (param.name.to_string(), number(signature.and_then(|it| it.params.get(at))))
        });
        let result = number(signature.map(|it| &it.result));
        jit.is_vectorized.then(|| MapTypes { params: params.collect(), result })
    }

    /// The `f` of `cuda.jit(f)` or `cuda.jit(..)(f)`, unless that surely makes a helper.
    fn made_a_kernel<'a>(&self, node: Node<'a>) -> Option<&'a Name> {
        let Node::Expr(Expr { kind: ExprKind::Call { callee, args, keywords }, .. }) = node else {
            return None;
        };
        let (jit, options) = match &callee.kind {
            ExprKind::Call { callee, keywords, .. } => (callee, keywords),
            _ => (callee, keywords),
        };
        let is_helper = options
            .iter()
            .any(|(name, it)| &**name == "device" && matches!(it.kind, ExprKind::Bool(true)));
        name_in(args.first()?)
            .filter(|_| self.sources.text(jit.span).ends_with("cuda.jit") && !is_helper)
    }

    fn asks_for_its_thread(&self, def: &Def) -> bool {
        let mut asks = false;
        walk(&def.body, &mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Attribute { value, name }, .. }) = node {
                asks |= matches!(&**name, "grid" | "threadIdx" | "blockIdx")
                    && self.sources.text(value.span).ends_with("cuda")
                    || &**name == "program_id";
            }
        });
        asks
    }

    /// The statements of the kernel's module.
    pub fn with_module<T>(&self, read: impl FnOnce(&[Stmt]) -> T) -> T {
        read(self.main.as_ref().map_or(&[], |main| &main.module().body))
    }

    /// The texts of the conditions that an error about an unknown value may be due to, latest first.
    pub fn conditions_behind(&self, error: &Diagnostic) -> Vec<&str> {
        let Some((root, _)) = error.notes.last() else { return Vec::new() };
        let is_behind =
            |why: &&Rc<Diagnostic>| why.notes.last().is_some_and(|note| note.0 == *root);
        let spans = self.undecided.iter().rev().filter(is_behind).filter_map(|why| why.span);
        // The cause may lie in one of its arms.
        let earlier = self.undecided.iter().filter_map(|why| why.span);
        let nearest = earlier.filter(|it| it.file == root.file && it.end <= root.start).max();
        spans.chain(nearest).map(|span| self.sources.text(span)).collect()
    }

    /// The record types among the globals of `scope`, each called by its variable's name.
    pub fn record_types(&mut self, scope: &Scope) -> Vec<Record> {
        let globals = scope.globals();
        let record = |name: &str| match globals.value(name)?.unspelled() {
            Object::Type(Element::Record(record)) => Some(Record { name: name.into(), ..record }),
            _ => None,
        };
        let all = || globals.names().iter().filter_map(|name| record(name)).collect();
        match self.checkpoint.as_mut().filter(|it| it.module.same(globals)) {
            Some(checkpoint) => checkpoint.records.get_or_insert_with(all).clone(),
            None => all(),
        }
    }

    /// The state of one of Numba's random number generators.
    pub fn random_state(&self) -> Element {
        self.element(&dtype::random_state()).expect("it is a type")
    }

    /// The number type and the count of axes that an annotation names, as `"float[:, :]"`,
    /// `np.int32` and `NDArray[np.float32]` do. Python doesn't check them, so any text may be one.
    pub fn annotation(&self, span: Span) -> (Option<Dtype>, Option<usize>) {
        let text = self.sources.text(span);
        let words = || text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let dtype =
            words().find_map(|word| dtype::in_numpy(word).or_else(|| dtype::in_numba(word)));
        let mut brackets = text.split('[').skip(1).filter_map(|rest| rest.split(']').next());
        let axes = brackets.find(|axes| axes.trim_start().starts_with(':'));
        let is_container = |word: &str| {
            ["array", "tensor", "tuple", "list"].iter().any(|it| word.to_lowercase().contains(it))
        };
        let is_number = dtype.is_some() && !words().any(is_container);
        (dtype, axes.map(|axes| axes.split(',').count()).or(is_number.then_some(0)))
    }
}

fn name_in(expr: &Expr) -> Option<&Name> {
    if let ExprKind::Name(name) = &expr.kind { Some(name) } else { None }
}
