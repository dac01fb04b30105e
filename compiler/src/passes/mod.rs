//! From the front end's one body to the versions that the printers write.

mod coarsen;
mod copy;
mod dce;
#[cfg(feature = "inspect")]
pub(crate) mod doubts;
mod launch_shape;
mod licm;
mod narrow;
mod polls;
mod reciprocals;
mod scalar_replacement;
mod simplify;
#[cfg(feature = "interpreter")]
pub(crate) mod trace;
mod trip_counts;
mod unroll;
mod vectorise;
mod versions;

use self::simplify::Unroll;
use crate::ir::*;
use crate::request::Options;

pub(crate) fn optimise(mut interface: Interface, mut body: Body, options: &Options) -> Kernel {
    let pipeline = Pipeline { interface: &interface, mirror: options.mirror };
    pipeline.check("the front end", &body, Stage::Optimising);
    let mut unoptimised = body.clone();
    pipeline.clean(&mut body, Unroll::No);
    launch_shape::describe(&mut interface, &body.statements);

    let pipeline = Pipeline { interface: &interface, mirror: options.mirror };
    trip_counts::compute_trip_counts(&mut unoptimised.statements, &mut unoptimised.ids);
    make_runnable(&interface, &mut unoptimised);
    let versions = pipeline.gpu_versions(body.clone());
    let cpu_versions = if options.mirror { versions.clone() } else { pipeline.cpu_versions(body) };
    for version in versions.iter().chain(&cpu_versions) {
        pipeline.check("the last pass", &version.body, Stage::Printing);
    }
    Kernel { interface, versions, cpu_versions, unoptimised }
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
        self.run("dead code elimination", body, |_, body| dce::remove_dead_code(body));
        self.run("simplifying", body, |interface, body| {
            simplify::simplify(interface, body, unroll)
        });
        self.run("dead code elimination", body, |_, body| dce::remove_dead_code(body));
    }
}
