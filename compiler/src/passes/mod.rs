//! From the front end's module to the versions that the printers write.

mod coarsen;
mod copy;
mod dce;
mod divide;
#[cfg(feature = "inspect")]
pub(crate) mod doubts;
mod emit;
pub(crate) mod gradient;
mod inline;
mod launch_shape;
mod licm;
mod narrow;
mod peel;
mod polls;
mod prefetch;
mod recursion;
mod scalar_replacement;
mod simplify;
mod speculate;
mod tiles;
#[cfg(feature = "interpreter")]
pub(crate) mod trace;
mod trip_counts;
mod unroll;
mod vectorise;
mod version_loops;
mod versions;

pub(crate) use self::emit::{Emit, Writer};
use self::inline::{CostModel, Sites};
use self::simplify::Effort;
pub(crate) use self::tiles::finish_tiles;
#[cfg(feature = "interpreter")]
use self::trace::traced;
use self::versions::GpuPipeline;
use crate::compiled::Message;
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::limits::CONTROL_NESTING;
use crate::request::Options;
use crate::source::Span;

/// Fails if the kernel is past a limit that only the passes can measure.
pub(crate) fn optimise(module: Module, options: &Options) -> Result<Kernel, Vec<Message>> {
    let sources = module.interface.sources.clone();
    make_versions(module, None, options.mirror).map_err(|error| vec![error.render(&sources, false)])
}

/// What a kernel that is derived from another is told.
struct Origin {
    /// The other's, since it is launched alike.
    shape: LaunchShape,
    /// The local arrays whose elements are written before they are read.
    uncleared: Vec<ArrayId>,
}

fn make_versions(
    mut module: Module,
    origin: Option<Origin>,
    mirror: bool,
) -> Result<Kernel, Diagnostic> {
    Pipeline::of(&module, mirror).check_module("the front end", &module.body);
    let mut stacks = recursion::remove_recursion(&mut module)?;
    let pipeline = Pipeline::of(&module, mirror);
    pipeline.check_module("removing recursion", &module.body);

    let mut sites = Sites::default();
    let mut unoptimised = inline::inline_all(&module, &mut sites);
    pipeline.check("inlining", &unoptimised, Stage::Optimising);
    let mut inlined = unoptimised.clone();
    pipeline.clean(&mut inlined, Effort::Plain);
    refuse_deep_nesting(&inlined.statements, 0, Span::default())?;
    let model = if mirror { CostModel::EAGER } else { CostModel::USUAL };
    let with_calls = inline::inline_by_cost(&module, model, &mut sites, |functions, body| {
        Pipeline { functions, ..pipeline }.function(body);
    });

    let partial_warp_site = sites.partial_warp;
    let mut interface = Interface { sites: sites.all, partial_warp_site, ..module.interface };
    // What a launch means must not depend on which calls stay.
    launch_shape::describe(&mut interface.shape, &inlined.statements);
    if let Some(Origin { shape, uncleared }) = origin {
        interface.shape = shape;
        stacks.extend(uncleared);
    }
    launch_shape::add_surplus_words(&mut interface);
    let (mut body, functions) = with_calls.unwrap_or((inlined, Vec::new()));
    let pipeline = Pipeline { interface: &interface, functions: &functions, mirror };
    if !functions.is_empty() {
        pipeline.clean(&mut body, Effort::Plain);
    }

    // The sanitizer makes a local array where it is cleared.
    let clear = |stack| Stmt::Inst(Inst::new(None, Op::Clear(stack), &[], Span::default()));
    unoptimised.statements.splice(..0, stacks.into_iter().map(clear));
    trip_counts::compute_trip_counts(&mut unoptimised.statements, &mut unoptimised.ids);
    launch_shape::end_surplus_threads(&interface, &mut unoptimised);
    polls::poll_long_loops(&interface, &mut unoptimised);
    let shared_bytes = interface.static_shared_bytes();
    let versions = GpuPipeline { interface: &mut interface, functions: &functions, mirror }
        .versions(body.clone());
    let pipeline = Pipeline { interface: &interface, functions: &functions, mirror };
    let cpu_versions = if mirror { versions.clone() } else { pipeline.cpu_versions(body) };
    let bodies = versions.iter().chain(&cpu_versions).map(|version| &version.body);
    for body in bodies.chain(functions.iter().map(|function| &function.body)) {
        pipeline.check("the last pass", body, Stage::Printing);
    }
    Ok(Kernel { interface, functions, versions, cpu_versions, unoptimised, shared_bytes })
}

/// The kernel of a module that [`optimise`] takes, with no call left, for the interface that it gives.
#[cfg(any(feature = "inspect", feature = "interpreter"))]
pub(crate) fn inlined(mut module: Module) -> Body {
    let _ = recursion::remove_recursion(&mut module);
    inline::inline_all(&module, &mut Sites::default())
}

/// `region` is `depth` levels deep, and `span` is the innermost branch or loop around it.
fn refuse_deep_nesting(region: &[Stmt], depth: usize, span: Span) -> Result<(), Diagnostic> {
    if depth > CONTROL_NESTING {
        let limit = CONTROL_NESTING / 2;
        let message = format!(
            "with helpers inlined, branches and loops are nested past the limit of {limit} levels"
        );
        return Err(Diagnostic::at(span, message)
            .help("use `elif`, or leave early with `return` or `continue`"));
    }
    region.iter().try_for_each(|stmt| {
        let span = match stmt {
            Stmt::If { span, .. } => *span,
            Stmt::Loop(repeat) => repeat.span,
            _ => span,
        };
        stmt.regions().try_for_each(|inner| refuse_deep_nesting(inner, depth + 1, span))
    })
}

#[cfg(not(feature = "interpreter"))]
fn traced<T>(_name: &str, body: &mut Body, pass: impl FnOnce(&mut Body) -> T) -> T {
    pass(body)
}

#[derive(Clone, Copy)]
struct Pipeline<'a> {
    interface: &'a Interface,
    functions: &'a [Function],
    /// A test build, which is validated after each pass and not only before printing.
    mirror: bool,
}

impl<'a> Pipeline<'a> {
    fn of(module: &'a Module, mirror: bool) -> Self {
        Self { interface: &module.interface, functions: &module.functions, mirror }
    }

    fn check_module(&self, after: &str, kernel: &Body) {
        let called = reachable(self.functions, &kernel.statements);
        for body in called.iter().map(|id| &self.functions[id.index()].body).chain([kernel]) {
            self.check(after, body, Stage::Optimising);
        }
    }

    fn check(&self, after: &str, body: &Body, stage: Stage) {
        if (self.mirror || cfg!(test) || stage == Stage::Printing)
            && let Err(problem) = validate(self.interface, self.functions, body, stage)
        {
            panic!("invalid IR after {after}: {problem}");
        }
    }

    fn run<T>(
        &self,
        name: &str,
        body: &mut Body,
        pass: impl FnOnce(&Interface, &mut Body) -> T,
    ) -> T {
        let result = traced(name, body, |body| pass(self.interface, body));
        self.check(name, body, Stage::Optimising);
        result
    }

    fn clean(&self, body: &mut Body, effort: Effort) {
        self.run("dead code elimination", body, |_, body| dce::remove_dead_code(body));
        self.run("simplifying", body, |interface, body| {
            simplify::simplify(interface, body, effort)
        });
        self.run("dead code elimination", body, |_, body| dce::remove_dead_code(body));
    }
}
