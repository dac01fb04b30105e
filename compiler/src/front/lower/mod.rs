//! Types a kernel and translates it to the IR, in one walk over its syntax.
//!
//! Each expression becomes a [`value::Val`], whose type is known at once and whose constant parts
//! are folded. So a branch on a constant is never looked into, and a helper becomes one function of
//! the IR for each list of types and constants that it is called with.

mod access;
mod arguments;
mod arithmetic;
mod assign;
mod attribute;
mod builder;
mod builtins;
mod call;
mod compare;
mod components;
mod comprehension;
mod convert;
mod copies;
mod enums;
mod expr;
mod fixpoints;
mod flow;
mod frame;
mod gradient;
mod halves;
mod index;
mod join;
mod key;
mod library;
mod loops;
mod map;
mod memory;
#[cfg(feature = "inspect")]
pub(super) mod notes;
mod objects;
mod optional;
mod params;
mod promotion;
mod rebinding;
mod records;
mod recursion;
mod report;
mod scalars;
mod specialise;
mod stmt;
mod typed;
mod value;
mod vectors;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::builder::Builder;
use self::fixpoints::Fixpoint;
use self::flow::Arrivals;
use self::frame::{Env, Frame, Locals, Mode};
use self::memory::Identity;
use self::rebinding::Rebinding;
use self::report::{Result, Stop};
pub(crate) use self::scalars::Scalars;
use self::specialise::Functions;
use self::value::View;
use super::consteval::{Dialect, Entry, Evaluator, Scope, Table};
use super::syntax::ast::Def;
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayId, Cause, Interface, Module, Value};
use crate::request::{Options, Promotion, Request};
use crate::source::Span;

/// What became of a kernel.
pub(crate) struct Lowered {
    pub evaluator: Evaluator,
    /// Meaningless if there are errors.
    pub kernel: Module,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

struct Lowerer {
    evaluator: Evaluator,
    options: Options,
    build: Builder,
    interface: Interface,
    /// The launch itself, the kernel, then the helpers being translated.
    frames: Vec<Frame>,
    frames_made: usize,
    targets: Vec<Arrivals>,
    functions: Functions,
    /// The number of each cause of a fault.
    causes: FxHashMap<Cause, u32>,
    derivative_causes: Vec<Cause>,
    named_scalars: Vec<(u32, String)>,
    allocations: FxHashMap<Identity, ArrayId>,
    /// The enums, and the scopes of the functions that have shared arrays.
    numbered_scopes: Vec<Scope>,
    /// The numbers that the kernel is passed.
    scalar_arguments: Vec<Value>,
    /// Arrays that no variable has held yet.
    unnamed: Vec<ArrayId>,
    /// The tables that `np.array` has made in the kernel.
    own_tables: Vec<ArrayId>,
    /// Caches by address. Each entry keeps its key alive.
    locals: FxHashMap<*const Def, (Rc<Def>, Rc<Locals>)>,
    tables: FxHashMap<*const RefCell<Table>, (Rc<RefCell<Table>>, View)>,
    fixpoints: FxHashMap<Span, Vec<Fixpoint>>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    /// A limit that was passed, after which nothing more is translated.
    fatal: Option<Diagnostic>,
    /// Where Numba's promotion took f32 work to f64.
    widenings: Vec<Span>,
    rebindings: Vec<Rebinding>,
    factor_types: builtins::FactorTypes,
    work: usize,
}

pub(crate) fn lower(request: &Request, evaluator: Evaluator, entry: &Entry) -> Lowered {
    let mut lowerer = Lowerer::new(request, evaluator, entry);
    let done = match request.options.map {
        Some(kernel) => lowerer.map_kernel(kernel, request, &entry.function),
        None => lowerer.kernel_arguments(request, &entry.function).and_then(|values| {
            let args = lowerer.plain_args(values);
            lowerer.call_function(&entry.function, args, false)
        }),
    };
    lowerer.report(done);
    lowerer.refuse_lost_stores();
    lowerer.check_recursive_functions();
    lowerer.require_factor_types();
    lowerer.require_whole_warps();
    let warnings = lowerer.warnings();
    let mut errors = std::mem::take(&mut lowerer.errors);
    errors.extend(lowerer.fatal.take());
    let (evaluator, kernel) = lowerer.finish();
    Lowered { evaluator, kernel, errors, warnings }
}

impl Lowerer {
    fn new(request: &Request, evaluator: Evaluator, entry: &Entry) -> Self {
        let (options, kernel) = (request.options.clone(), &entry.function);
        let by_dialect = if matches!(entry.dialect, Dialect::Numba) {
            Promotion::Numba
        } else {
            Promotion::Weak
        };
        let promotion = options.promotion.unwrap_or(by_dialect);
        let launch = Frame {
            id: 0,
            def: Rc::clone(&kernel.def),
            locals: Rc::default(),
            env: Env::new(&Locals::default()),
            enclosing: None,
            scope: kernel.scope.clone(),
            mode: Mode {
                promotion,
                fuse: !options.no_fma,
                fastmath: options.fastmath,
                wide_halves: false,
                is_derivative: false,
            },
            call: kernel.def.span,
            arguments: Vec::new(),
            exit: None,
            loops: Vec::new(),
            comprehended: Vec::new(),
        };
        let interface = Interface {
            name: request.name.clone(),
            max_threads: kernel.jit.max_threads,
            min_blocks: kernel.jit.min_blocks,
            max_registers: kernel.jit.max_registers,
            keeps_checks: options.keep_checks,
            ..Interface::default()
        };
        let mut build = Builder::default();
        build.span = kernel.def.span;
        Self {
            evaluator,
            options,
            build,
            interface,
            frames: vec![launch],
            frames_made: 0,
            targets: Vec::new(),
            functions: Functions::default(),
            causes: FxHashMap::default(),
            derivative_causes: Vec::new(),
            named_scalars: Vec::new(),
            allocations: FxHashMap::default(),
            numbered_scopes: Vec::new(),
            scalar_arguments: Vec::new(),
            unnamed: Vec::new(),
            own_tables: Vec::new(),
            locals: FxHashMap::default(),
            tables: FxHashMap::default(),
            fixpoints: FxHashMap::default(),
            factor_types: Default::default(),
            errors: Vec::new(),
            warnings: Vec::new(),
            fatal: None,
            widenings: Vec::new(),
            rebindings: Vec::new(),
            work: 0,
        }
    }

    fn finish(self) -> (Evaluator, Module) {
        let Self {
            evaluator,
            build,
            interface,
            functions,
            causes,
            derivative_causes,
            named_scalars,
            ..
        } = self;
        let mut causes = Vec::from_iter(causes);
        causes.sort_by_key(|&(_, number)| number);
        let causes = causes.into_iter().map(|(cause, _)| cause).collect();
        let (functions, body) = (functions.all, build.finish());
        (evaluator, Module { interface, causes, derivative_causes, named_scalars, functions, body })
    }

    /// Runs `body` with its code and errors blamed on `span`, unless that is in the library.
    fn at<T>(&mut self, span: Span, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.build.span;
        if !self.evaluator.sources.is_library(span) {
            self.build.span = span;
        }
        let result = body(self);
        self.build.span = outer;
        result
    }
}
