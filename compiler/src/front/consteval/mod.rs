//! Modules and their constants, worked out at build time without running Python.
//!
//! A module's statements are interpreted in Python's order, with limited fuel. What can't be run is
//! given up: its result is unknown, and so is all that [`effects`] finds it may change. Code that
//! Python only may run is run under [`speculation`]. An unknown value is an error only once a
//! kernel uses it.

mod access;
mod builtins;
mod cache;
mod call;
mod class;
mod comprehension;
mod consts;
mod dataclasses;
mod define;
mod dtype;
mod effects;
mod elements;
mod entry;
mod enums;
mod eval;
mod exceptions;
mod exec;
mod external;
mod freeze;
mod functions;
mod import;
mod instances;
mod items;
mod iteration;
mod jit;
mod lazy;
mod library;
#[cfg(feature = "inspect")]
mod listing;
mod load;
mod locate;
mod math;
mod methods;
mod named_tuples;
mod names;
mod number;
mod numpy;
mod object;
mod operators;
mod patches;
mod paths;
mod rearrange;
mod records;
mod scope;
mod search;
mod sharing;
mod speculation;
mod star;
mod table;
#[cfg(test)]
mod tests;
mod triton;
mod value;
mod watch;
mod words;

use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::access::sliced;
pub(crate) use self::entry::{Dialect, Entry};
pub(crate) use self::instances::ClassMember;
pub(crate) use self::items::Typed;
pub(crate) use self::library::library_words;
pub(crate) use self::object::{
    Declared, EnumKind, Function, Jit, Member, Object, Signature, Table, Wrapper,
};
pub(crate) use self::records::Records;
pub(crate) use self::scope::Scope;
#[cfg(feature = "inspect")]
pub(crate) use self::sharing::sharing_modules;
pub(crate) use self::triton::triton_type;
use self::value::Arguments;
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{BinOp, CmpOp, Def, Import, Name, UnaryOp};
use crate::limits;
use crate::request::{Element, Request};
use crate::source::{Sources, Span};

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// The Python world of one kernel. Whatever it hands out is known, and no function changes it.
pub(crate) struct Evaluator {
    pub sources: Sources,
    request: Request,
    consts: Vec<consts::Const>,
    /// The kernel's module, once it is being read.
    main: Option<Scope>,
    modules: FxHashMap<PathBuf, Result<Scope, Vec<Diagnostic>>>,
    main_file: Option<PathBuf>,
    /// The modules that Python only may have run, with what each touched and where it starts.
    tentative: Vec<(Scope, watch::Watcher, Span)>,
    /// How often each of those has been run again.
    reruns: FxHashMap<value::Time, usize>,
    deferred: lazy::Deferred,
    search: search::Search,
    /// The Python files under some folders.
    listings: FxHashMap<PathBuf, Vec<PathBuf>>,
    speculation: speculation::Speculation,
    /// Why each branch was uncertain, for tools to suggest `consts`.
    undecided: Vec<Rc<Diagnostic>>,
    watches: watch::Watches,
    escaped: effects::Escaped,
    /// Why some functions, classes and parts of libraries may not be what they were.
    patched: FxHashMap<u64, (Object, Diagnostic)>,
    compilations: freeze::Compilations,
    /// The tables that may have been made read-only.
    read_only: FxHashSet<value::Time>,
    /// The tables that are on the device, where other libraries share them and don't copy them.
    device_memory: FxHashSet<value::Time>,
    /// Why nothing in the user's modules is known, once a limit is passed.
    lost: Option<Diagnostic>,
    /// The scope of the code that makes the present call.
    caller: Option<Scope>,
    /// The scopes of the calls that are running.
    frames: Vec<Scope>,
    views: Vec<table::View>,
    facts: FxHashMap<*const Def, Rc<scope::Facts>>,
    functions: functions::Functions,
    tuple_classes: named_tuples::TupleClasses,
    instances: Vec<Scope>,
    forecast: effects::Forecast,
    scopes: scope::Owner,
    state: State,
    /// How many statements have run out of fuel, in the kernel's module and in others.
    exhausted: [usize; 2],
    /// The steps of effect analysis so far.
    analysed: usize,
    /// Present while another kernel of the module could start from here.
    checkpoint: Option<sharing::Checkpoint>,
}

/// The state of the module-level statement that is running.
#[derive(Clone, Copy, Default)]
struct State {
    fuel: usize,
    calls: usize,
    /// The present call.
    call: Span,
    /// When the module started to run.
    module_start: value::Time,
    /// Whether that is another module than the kernel's.
    is_imported: bool,
    is_analysing: bool,
}

impl Evaluator {
    pub fn new(request: &Request) -> Self {
        Self {
            sources: Sources::default(),
            request: request.clone(),
            consts: consts::of(request),
            main: None,
            modules: FxHashMap::default(),
            main_file: None,
            tentative: Vec::new(),
            reruns: FxHashMap::default(),
            deferred: lazy::Deferred::default(),
            search: search::Search::default(),
            listings: FxHashMap::default(),
            speculation: speculation::Speculation::default(),
            undecided: Vec::new(),
            watches: watch::Watches::default(),
            escaped: effects::Escaped::default(),
            patched: FxHashMap::default(),
            compilations: freeze::Compilations::default(),
            read_only: FxHashSet::default(),
            device_memory: FxHashSet::default(),
            lost: None,
            caller: None,
            frames: Vec::new(),
            views: Vec::new(),
            facts: FxHashMap::default(),
            functions: functions::Functions::default(),
            tuple_classes: named_tuples::TupleClasses::default(),
            instances: Vec::new(),
            forecast: effects::Forecast::default(),
            scopes: scope::Owner::default(),
            state: State::default(),
            exhausted: [0; 2],
            analysed: 0,
            checkpoint: None,
        }
    }

    /// The value of a name that a function in `scope` doesn't bind, or `None` if it is undefined.
    pub fn lookup(&mut self, scope: &Scope, name: &str, span: Span) -> Result<Option<Object>> {
        self.afresh(|evaluator| {
            let Some((owner, object)) = evaluator.find(scope, name)? else {
                return evaluator.defined_later(scope, name, span).map_or(Ok(None), Err);
            };
            evaluator
                .check_binding(&owner, name, &object)
                .and_then(|()| evaluator.check_variable(&owner, name, &object))
                .map_err(|why| names::not_constant(name, span, &why))?;
            Ok(Some(object.unspelled()))
        })
    }

    /// The paths at which a new file would change what is imported, and the folders in which any would.
    pub fn absent_paths(&self) -> Vec<PathBuf> {
        self.search.watched.iter().cloned().collect()
    }

    /// The names that [`lookup`](Self::lookup) would find.
    pub fn visible_names(&self, scope: &Scope) -> Vec<Name> {
        let consts = self.request.consts.iter().map(|(name, _)| name.as_str());
        let others = consts.chain(external::BUILTINS.split(' ')).map(Name::from);
        scope.chain().flat_map(Scope::names).chain(others).collect()
    }

    pub fn attribute(&mut self, object: &Object, name: &str, span: Span) -> Result<Object> {
        self.afresh(|evaluator| {
            let value = evaluator.get_attribute(object, name).map_err(|why| why.or_at(span))?;
            let Object::Namespace(scope) = object else { return evaluator.release(value, span) };
            evaluator
                .check_binding(scope, name, &value)
                .and_then(|()| evaluator.check_as_compiled(scope, name, &value))
                .and_then(|()| evaluator.check_variable(scope, name, &value))
                .map_err(|why| names::not_constant(&scope.qualify(name), span, &why))?;
            Ok(value.unspelled())
        })
    }

    pub fn item(&mut self, object: &Object, key: &Object, span: Span) -> Result<Object> {
        self.afresh(|evaluator| {
            let value = evaluator.get_item(object, key).map_err(|why| why.or_at(span))?;
            evaluator.release(value, span)
        })
    }

    /// The names that an import inside a kernel's body binds.
    pub fn import(&mut self, scope: &Scope, import: &Import) -> Result<Vec<(Name, Object)>> {
        self.afresh(|evaluator| {
            let body = Scope::inside(scope, scope::Kind::Entered);
            evaluator.run_import(import, &body)?;
            let is_star = import.member.as_deref() == Some("*");
            let mut bound = Vec::new();
            for name in body.names() {
                match evaluator.lookup(&body, &name, import.span) {
                    Ok(value) => bound.extend(value.map(|value| (name, value))),
                    // Most of what `*` brings is never used.
                    Err(_) if is_star => {}
                    Err(why) => return Err(why),
                }
            }
            Ok(bound)
        })
    }

    pub fn call(
        &mut self,
        callee: &Object,
        args: Vec<Object>,
        keywords: Vec<(Name, Object)>,
        span: Span,
    ) -> Result<Object> {
        self.afresh(|evaluator| {
            let value =
                evaluator.apply(callee, Arguments { positional: args, keywords }, span).known()?;
            evaluator.release(value, span)
        })
    }

    pub fn operate(&mut self, op: BinOp, a: &Object, b: &Object, span: Span) -> Result<Object> {
        self.afresh(|it| it.binary(op, a, b).and_then(|value| it.release(value, span)))
            .map_err(|why| why.or_at(span))
    }

    pub fn operate_on(&mut self, op: UnaryOp, a: &Object, span: Span) -> Result<Object> {
        self.afresh(|it| it.unary(op, a)).map_err(|why| why.or_at(span))
    }

    pub fn holds(&mut self, op: CmpOp, a: &Object, b: &Object, span: Span) -> Result<bool> {
        self.afresh(|it| it.compare(op, a, b)?.truth()).map_err(|why| why.or_at(span))
    }

    pub fn is_true(&self, object: &Object, span: Span) -> Result<bool> {
        object.truth().map_err(|why| why.or_at(span))
    }

    /// The items of a sequence, or the keys of a dict. Each may be unknown.
    pub fn items(&mut self, object: &Object, span: Span) -> Result<Vec<Object>> {
        self.afresh(|it| it.iterate(object)).map_err(|why| why.or_at(span))
    }

    /// The type that `object` spells.
    pub fn element(&self, object: &Object) -> Option<Element> {
        dtype::element(object)
    }

    /// A name in a module of the compiler's library.
    pub fn library(&mut self, module: &str, name: &str) -> Result<Option<Object>> {
        self.afresh(|evaluator| match evaluator.library_module(module)? {
            Some(scope) => evaluator
                .binding(&scope, name)?
                .and_then(|it| it.value().map(Object::unspelled))
                .map(Object::known)
                .transpose(),
            None => Ok(None),
        })
    }

    /// Does `work` with a statement's fuel, apart from whatever is running.
    fn afresh<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let fuel = limits::EVALUATION_STEPS / if self.is_rationed() { 100 } else { 1 };
        let fresh = State { fuel, is_analysing: false, ..self.state };
        let outer = std::mem::replace(&mut self.state, fresh);
        let result = work(self);
        self.exhausted[usize::from(self.state.is_imported)] += usize::from(self.state.fuel == 0);
        self.state = outer;
        result
    }

    /// A script full of long loops must not take long, and its constants are mostly short.
    fn is_rationed(&self) -> bool {
        self.exhausted[usize::from(self.state.is_imported)] >= 4
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.state.fuel = self.state.fuel.saturating_sub(steps);
        if self.state.fuel > 0 {
            return Ok(());
        }
        let limit = limits::EVALUATION_STEPS;
        if self.is_rationed() {
            return refuse(format!(
                "this was cut short, as earlier code passed the limit of {limit} steps"
            ));
        }
        refuse(format!("working this out takes more than the limit of {limit} steps"))
    }
}

/// An error that the expression being evaluated will give its place.
fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::in_declaration(message))
}

impl Diagnostic {
    fn or_at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }
}
