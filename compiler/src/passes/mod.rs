//! From the front end's one body to the versions that the printers write.

mod batch;
mod copy;
mod counters;
mod dead;
mod divide;
#[cfg(feature = "inspect")]
pub(crate) mod doubts;
mod effects;
mod invariants;
mod launch_shape;
mod merge;
mod narrow;
mod polls;
mod range;
mod registers;
mod simplify;
#[cfg(feature = "interpreter")]
pub(crate) mod trace;
mod versions;
mod wide;

use self::simplify::Unroll;
use crate::ir::*;
use crate::request::Options;

pub(crate) fn optimise(mut interface: Interface, mut body: Body, options: &Options) -> Kernel {
    let pipeline = Pipeline { interface: &interface, mirror: options.mirror };
    pipeline.check("the front end", &body, Stage::Optimising);
    let mut written = body.clone();
    pipeline.clean(&mut body, Unroll::No);
    launch_shape::describe(&mut interface, &body.statements);

    let pipeline = Pipeline { interface: &interface, mirror: options.mirror };
    counters::count_turns(&mut written.statements, &mut written.ids);
    make_runnable(&interface, &mut written);
    let versions = pipeline.gpu_versions(body.clone());
    let portable = if options.mirror { versions.clone() } else { pipeline.portable_versions(body) };
    for version in versions.iter().chain(&portable) {
        pipeline.check("the last pass", &version.body, Stage::Printing);
    }
    Kernel { interface, versions, portable, written }
}

/// Adds to a body of the front end what every version has, and optimises nothing.
pub(crate) fn make_runnable(interface: &Interface, body: &mut Body) {
    launch_shape::end_surplus_threads(interface, body);
    polls::poll_long_loops(interface, body);
}

struct Pipeline<'a> {
    interface: &'a Interface,
    /// A test build, which is validated after each pass and not only before printing.
    mirror: bool,
}

impl Pipeline<'_> {
    fn check(&self, after: &str, body: &Body, stage: Stage) {
        if (self.mirror || cfg!(test) || stage == Stage::Printing)
            && let Err(problem) = validate(self.interface, body, stage)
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
        #[cfg(feature = "interpreter")]
        let pass = trace::recording(name, pass);
        let result = pass(self.interface, body);
        self.check(name, body, Stage::Optimising);
        result
    }

    fn clean(&self, body: &mut Body, unroll: Unroll) {
        self.run("removing dead code", body, |_, body| dead::remove_dead_code(body));
        self.run("simplifying", body, |interface, body| {
            simplify::simplify(interface, body, unroll)
        });
        self.run("removing dead code", body, |_, body| dead::remove_dead_code(body));
    }
}
