//! Holds each version of a kernel against the body that the front end made.

use chalco_compiler::interpreter::{Build, Launch, Run, Stop};
use fastrand::Rng;

use crate::launches::Setup;
use crate::numbers::agree;
use crate::{Program, Tally, Target};

/// A launch that takes more steps than this before the passes is given up.
const STEPS: u64 = 150_000;
const TRIES_FOR_AN_EDGE: usize = 4;

/// Runs `program` on this many random launches, and on some at the edges of its conditions.
///
/// # Errors
/// The first disagreement or broken rule, with its launch, or why the kernel doesn't compile.
pub fn check(
    program: &Program,
    seed: u64,
    launches: usize,
    target: Target,
) -> Result<Tally, String> {
    let (build, mut rng) = (program.build()?, Rng::with_seed(!seed));
    let mut setups: Vec<_> = (0..launches).map(|_| Setup::random(&mut rng, program)).collect();
    for at in 0..launches.div_ceil(3) {
        let edge = (0..TRIES_FOR_AN_EDGE).find_map(|_| setups[at].edge(&mut rng, program, &build));
        setups.extend(edge.into_iter().flatten());
    }
    let gpu = match target {
        Target::Interpreter => None,
        #[cfg(feature = "gpu")]
        Target::Gpu => Some(Box::new(crate::gpu::OnGpu::new(&build)?) as Box<dyn Hardware>),
    };
    let mut trial = Trial { program, build: &build, tally: Tally::default(), gpu };
    for setup in setups {
        let result = setup.launch(program, |launch| trial.launch(&setup, launch));
        result.map_err(|problem| format!("{problem}\n{setup:?}"))?;
    }
    let mut tally = trial.tally;
    tally.note("kernels");
    for pass in build.effective_passes() {
        tally.note(format!("kernels changed by {pass}"));
    }
    if let Some(kind) = build.coarsening() {
        tally.note(format!("kernels merged {kind}"));
    }
    if build.keeps_calls() {
        tally.note("kernels with calls that stay");
    }
    if build.is_recursive() {
        tally.note("kernels with recursion");
    }
    if tally.count("GPU runs") > 0 {
        tally.note("kernels on the GPU");
    }
    Ok(tally)
}

/// A device that a kernel's versions are loaded on.
pub(crate) trait Hardware {
    /// Returns whether the launch is small enough to have been run. `version` must admit it, and
    /// have kept the rules in the interpreter.
    fn check(
        &self,
        build: &Build,
        version: usize,
        program: &Program,
        setup: &Setup,
        expected: &Run,
    ) -> Result<bool, String>;
}

struct Trial<'a> {
    program: &'a Program,
    build: &'a Build,
    tally: Tally,
    gpu: Option<Box<dyn Hardware>>,
}

impl Trial<'_> {
    fn launch(&mut self, setup: &Setup, launch: &Launch) -> Result<(), String> {
        let expected = match self.build.run_plain(launch, STEPS) {
            Ok(run) => run,
            Err(Stop::Broke(rule) | Stop::Race(rule)) => {
                return Err(format!("before the passes, {rule}"));
            }
            Err(Stop::TooLong) => {
                self.tally.note("launches too long to run");
                return Ok(());
            }
        };
        self.tally.note(match &expected {
            run if run.unspecified => "launches that race",
            run if !run.faults.is_empty() => "launches that fault",
            run if run.written.is_empty() => "launches that write nothing",
            _ => "launches that write",
        });
        if !setup.is_whole() {
            self.tally.note("launches so large that only some blocks ran");
        }
        for version in self.build.admitted(launch) {
            let name = self.build.name(version);
            let result = self.version(version, setup, launch, &expected);
            result.map_err(|problem| format!("in the {name} version, {problem}"))?;
            self.tally.note(format!("runs of the {name} version"));
        }
        Ok(())
    }

    fn version(
        &mut self,
        version: usize,
        setup: &Setup,
        launch: &Launch,
        expected: &Run,
    ) -> Result<(), String> {
        let run = match self.build.run(version, launch, 10 * STEPS) {
            Ok(_) | Err(Stop::TooLong) if expected.unspecified => return Ok(()),
            Ok(run) => run,
            // What a thread does after its fault is open, and may take long.
            Err(Stop::TooLong) if !expected.faults.is_empty() => return Ok(()),
            Err(Stop::TooLong) => return Err("the kernel doesn't end".into()),
            Err(Stop::Broke(rule) | Stop::Race(rule)) => return Err(rule),
        };
        let is_exact = expected.is_exact();
        if run.faults.is_empty() != expected.faults.is_empty()
            || is_exact && run.faults != expected.faults
        {
            return Err(format!("the faults are {:?}, not {:?}", run.faults, expected.faults));
        }
        let params: Vec<_> = setup.arrays(self.program).map(|(param, _)| param).collect();
        for &place in run.written.keys().chain(expected.written.keys()).filter(|_| is_exact) {
            let held =
                |run: &Run| run.written.get(&place).copied().unwrap_or((launch.contents)(place));
            let (param, got, wanted) = (params[place.0], held(&run), held(expected));
            if !agree(param.dtype_at(place.1), got, wanted) {
                return Err(format!(
                    "`{}` holds {got:#x} at {}, not {wanted:#x}",
                    param.name, place.1
                ));
            }
        }
        if let Some(gpu) = &self.gpu
            && self.build.is_for_gpu(version)
            && gpu.check(self.build, version, self.program, setup, expected)?
        {
            self.tally.note("GPU runs");
            self.tally.note(format!("GPU runs of the {} version", self.build.name(version)));
        }
        Ok(())
    }
}
