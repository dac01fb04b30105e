//! Runs a kernel's IR directly, so that tests can hold each optimised version against the body that
//! the front end made, without a Rust compiler or a GPU.
//!
//! It also holds a body to the IR's rules: an access whose guard is true is aligned and touches only
//! an array's elements, a counter goes the way that it says and never wraps, and no two threads
//! touch one element of an owned array. Memory is sparse and a launch names the blocks to run, so
//! arrays and grids may be as large as on any GPU.
//!
//! In a thread kernel each byte must be accessed as one type. A tile kernel's memory is dense, and
//! its threads must not race. Grid barriers and `print` are not run.

mod block;
mod bytes;
mod calls;
mod code;
mod collectives;
mod derivatives;
mod hardware;
mod memory;
mod quick;
mod races;
mod tiles;
mod transfers;
mod warpgroups;

use std::collections::{BTreeMap, BTreeSet};

use chalco_contract::Geometry;

use self::block::Machine;
use self::code::Program;
pub use self::tiles::TileFault;
use crate::ir::{Axis, Coarsening, ConcreteLaunch, Inst, Interface, Kernel, Op, Version, any_inst};
use crate::passes::trace::{PassRun, cpu_versions, make_module_runnable, with_trace};
use crate::{Compiled, Message, Request, front, passes};

const TIDYING: [&str; 2] = ["dead code elimination", "simplifying"];

/// A kernel before and after the passes.
pub struct Build {
    kernel: Kernel,
    plain: Program,
    /// The GPU's, then the CPU's.
    versions: Vec<(Program, Version)>,
    passes: Vec<PassRun>,
}

/// The shape and the arguments of a launch.
pub struct Launch<'a> {
    /// Its blocks, their threads and their dynamic shared memory.
    pub geometry: Geometry,
    /// The blocks to run. A merged version runs each real block that holds one of them.
    pub blocks: Vec<[u32; 3]>,
    /// The arguments' words, without the header, then the surplus threads along each axis.
    pub words: Vec<u64>,
    /// The bits that a number holds at first.
    pub contents: &'a dyn Fn(Place) -> u64,
}

impl Launch<'_> {
    fn of<'a>(&'a self, interface: &'a Interface) -> ConcreteLaunch<'a> {
        ConcreteLaunch { interface, geometry: self.geometry, words: &self.words }
    }
}

/// An array's position among the array arguments, and an offset in bytes from its element zero.
pub type Place = (usize, i64);

/// What a launch did.
#[derive(Debug, Default)]
pub struct Run {
    /// The bits last written to each number of the arguments.
    pub written: BTreeMap<Place, u64>,
    /// Each faulted thread's site, index and size, by its block and its number in the block.
    pub faults: BTreeMap<([u32; 3], usize), [i128; 3]>,
    /// Whether threads raced or read what has no value. Only the plain body is watched for races.
    pub unspecified: bool,
    /// Whether one thread's fault could change what another does.
    entangled: bool,
}

impl Run {
    /// Whether every value and fault must be just this, rather than only whether there is a fault.
    pub fn is_exact(&self) -> bool {
        !self.unspecified && (self.faults.is_empty() || !self.entangled)
    }
}

/// Why a launch did not finish.
#[derive(Debug)]
pub enum Stop {
    /// It took more steps than it was given.
    TooLong,
    /// It broke this rule of the IR.
    Broke(String),
    /// Two threads of a tile kernel's program raced on an argument like this, and none faulted.
    Race(String),
}

impl Build {
    /// Compiles on this thread, and lets a panic through.
    ///
    /// # Errors
    /// The messages, if the front end refuses the kernel.
    pub fn new(request: &Request) -> Result<Self, String> {
        let (translated, outcome) = front::translate(request);
        let joined = |errors: Vec<Message>| {
            errors.into_iter().map(|error| error.full + "\n").collect::<String>()
        };
        let mut module = match translated.into_iter().next() {
            Some(front::Translated::Threads(module)) => module,
            Some(tiles) => {
                return crate::optimise(
                    tiles,
                    &crate::Options { mirror: true, ..request.options.clone() },
                )
                .map(Self::of_kernel)
                .map_err(joined);
            }
            None => return Err(joined(outcome.errors)),
        };
        let (kernel, passes) = with_trace(|| passes::optimise(module.clone(), &request.options));
        let kernel = kernel.map_err(joined)?;
        let for_cpu = cpu_versions(&kernel.interface, passes::inlined(module.clone()));
        make_module_runnable(&kernel.interface, &mut module);
        let plain = Program::of(&module.body, &module.functions);
        let plain = Program { module: Some(module), ..plain };
        let with_code = |version: Version| (Program::of(&version.body, &kernel.functions), version);
        let versions = kernel.versions.iter().cloned().chain(for_cpu).map(with_code).collect();
        Ok(Self { kernel, plain, versions, passes })
    }

    /// One whose plain body is the sanitizer's.
    fn of_kernel(kernel: Kernel) -> Self {
        let with_code =
            |version: &Version| (Program::of(&version.body, &kernel.functions), version.clone());
        let versions = kernel.versions.iter().chain(&kernel.cpu_versions).map(with_code).collect();
        let plain = Program::of(&kernel.unoptimised, &[]);
        Self { kernel, plain, versions, passes: Vec::new() }
    }

    /// The printed texts.
    pub fn print(&self) -> Compiled {
        crate::print(&self.kernel, true)
    }

    /// The name of a version.
    pub fn name(&self, version: usize) -> String {
        let name = self.versions[version].1.name;
        if self.is_for_gpu(version) { name.into() } else { format!("CPU's {name}") }
    }

    /// Whether the version has the PTX module of its number.
    pub fn is_for_gpu(&self, version: usize) -> bool {
        version < self.kernel.versions.len()
    }

    /// The versions whose conditions `launch` meets.
    pub fn admitted(&self, launch: &Launch) -> Vec<usize> {
        let holds = |condition| launch.of(&self.kernel.interface).meets(condition);
        let versions = self.versions.iter().map(|(_, version)| version).enumerate();
        versions.filter(|(_, it)| it.conditions.iter().all(holds)).map(|(at, _)| at).collect()
    }

    /// The words that the wrapper would pass, without the header.
    pub fn words(&self, launch: &Launch) -> Vec<u64> {
        words(&self.kernel.interface, launch)
    }

    /// What is special about its merged version, if it has one.
    pub fn coarsening(&self) -> Option<&'static str> {
        let Version { coarsening, body, .. } = &self.kernel.versions[0];
        let has = |test: fn(Op) -> bool| any_inst(&body.statements, |inst| test(inst.op));
        Some(match (*coarsening)? {
            Coarsening { axis: Axis::Y, .. } if has(Op::is_sync_point) => "with barriers along y",
            _ if has(Op::is_sync_point) => "with barriers",
            _ if has(|op| matches!(op, Op::Check(_))) => "with checks",
            Coarsening { is_reversed: true, .. } => "with loops",
            Coarsening { axis: Axis::X, .. } => "along x",
            _ => "along rows",
        })
    }

    /// Whether some version calls a function.
    pub fn keeps_calls(&self) -> bool {
        let calls = |inst: &Inst| inst.op.callee().is_some();
        self.kernel.versions.iter().any(|version| any_inst(&version.body.statements, calls))
    }

    /// Whether a function calls itself at run time.
    pub fn is_recursive(&self) -> bool {
        !self.plain.cycles.is_empty()
    }

    /// The names of the passes that changed something.
    pub fn effective_passes(&self) -> BTreeSet<&str> {
        let (mut names, interface) = (BTreeSet::new(), &self.kernel.interface);
        for PassRun { name, before, after } in &self.passes {
            if !names.contains(name.as_str()) && before.text(interface) != after.text(interface) {
                names.insert(name.as_str());
            }
        }
        names
    }

    /// The body before `pass` first changed it, and after the tidying that followed.
    pub fn change(&self, pass: &str) -> Option<[String; 2]> {
        let texts =
            |run: &PassRun| [&run.before, &run.after].map(|body| body.text(&self.kernel.interface));
        let mut runs = self.passes.iter().map(|run| (run.name.as_str(), texts(run)));
        let (_, [before, mut after]) =
            runs.find(|(name, [old, new])| *name == pass && old != new)?;
        for (name, [old, new]) in runs {
            if old != after || !(TIDYING.contains(&name) || old == new) {
                break;
            }
            after = new;
        }
        Some([before, after])
    }

    /// Runs the body as the front end made it, for at most `steps` over all threads.
    ///
    /// # Errors
    /// If it takes longer, or breaks a rule.
    pub fn run_plain(&self, launch: &Launch, steps: u64) -> Result<Run, Stop> {
        let machine = Machine::new(&self.kernel.interface, &self.plain, launch, steps);
        machine.watching_for_races().run(launch.blocks.iter().copied().collect())
    }

    /// Runs a version likewise.
    ///
    /// # Errors
    /// If it takes longer, or breaks a rule.
    pub fn run(&self, version: usize, launch: &Launch, steps: u64) -> Result<Run, Stop> {
        let (code, Version { coarsening, owned, .. }) = &self.versions[version];
        let blocks = launch.blocks.iter().map(|&block| real_block(block, *coarsening, launch));
        Machine::new(&self.kernel.interface, code, launch, steps)
            .owning(owned)
            .run(blocks.collect())
    }
}

fn words(interface: &Interface, launch: &Launch) -> Vec<u64> {
    let given = &launch.words[..interface.words.len() - interface.derived.len()];
    let derived = interface.derived.iter().map(|derived| launch.of(interface).derive(derived));
    given.iter().copied().chain(derived).collect()
}

/// The real block that does the work of the launch's `block`, or a part of it.
fn real_block(mut block: [u32; 3], coarsening: Option<Coarsening>, launch: &Launch) -> [u32; 3] {
    if let Some(Coarsening { axis, factor, is_reversed }) = coarsening {
        let (index, count) = (block[axis as usize], launch.geometry.grid[axis as usize]);
        let saved = count / factor * (factor - 1);
        let real = if index / factor < count / factor { index / factor } else { index - saved };
        block[axis as usize] = if is_reversed { count - saved - 1 - real } else { real };
    }
    block
}
