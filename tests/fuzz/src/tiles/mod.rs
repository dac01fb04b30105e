//! Random tile kernels, held against a plain interpreter.
//!
//! `generate` makes a `tree`, which `text` prints as Triton and `reference` runs. `launches` turns such a
//! run into memory and faults to expect, of each version that admits the launch.

mod example;
mod generate;
mod launches;
mod numbers;
mod reference;
mod shrink;
mod tensors;
mod text;
mod tree;

use std::sync::atomic::{AtomicUsize, Ordering};

use chalco_compiler::interpreter::{Build, Launch, Stop};
use chalco_compiler::{Body, Dtype, Element, Geometry, Options, Param, ParamType, Request};

pub use self::example::Example;
pub use self::generate::generate;
pub use self::launches::{Case, View};
pub use self::shrink::shrink;
pub use self::text::sources;
pub use self::tree::Kernel;
use crate::{Tally, Target};

const LAUNCHES: u64 = 5;
const STEPS: u64 = 100_000_000;
/// What Hopper gives a block.
const SHARED_BYTES: u32 = 227 << 10;

impl Kernel {
    /// Compiles it.
    ///
    /// # Errors
    /// The compiler's messages, or its panic's.
    pub fn build(&self) -> Result<Build, String> {
        self.build_from(&self.function("kernel"), false)
    }

    fn build_from(&self, function: &str, unchecked: bool) -> Result<Build, String> {
        static FILES: AtomicUsize = AtomicUsize::new(0);
        // A folder of its own, since an import looks through the folder.
        let name =
            format!("chalco-fuzz-{}-{}", std::process::id(), FILES.fetch_add(1, Ordering::Relaxed));
        let root = std::env::temp_dir().join(name);
        let text = [text::PRELUDE, function].concat();
        let written = std::fs::create_dir_all(&root)
            .and_then(|()| std::fs::write(root.join("tiles.py"), text));
        written.map_err(|error| format!("can't write in {}: {error}", root.display()))?;
        let arrays = self.arrays.iter().enumerate().map(|(at, array)| {
            let (element, mutable) = (Element::Number(array.dtype), array.is_written);
            let ty = match array.rank {
                0 => ParamType::Slice { element, mutable },
                rank => ParamType::Array { element, rank, mutable },
            };
            Param { name: text::array_name(at), ty }
        });
        let scalar = |at| Param {
            name: format!("n{at}"),
            ty: ParamType::Value(Element::Number(Dtype::I32)),
        };
        let build = crate::program::build(&Request {
            name: "kernel".into(),
            params: arrays.chain((0..self.scalars.len()).map(scalar)).collect(),
            body: Body::File { path: "tiles.py".into(), name: "kernel".into() },
            root: root.clone(),
            consts: Vec::new(),
            generics: Vec::new(),
            same: Vec::new(),
            options: Options {
                num_warps: Some(self.warps),
                num_stages: Some(self.stages),
                unchecked,
                ..Options::default()
            },
        });
        std::fs::remove_dir_all(&root).map_err(|error| error.to_string()).and(build)
    }
}

impl Case {
    /// As the compiler's interpreter takes it, if the memory is at `base`.
    pub(crate) fn launch(&self, kernel: &Kernel, base: u64) -> Launch<'static> {
        let [across, down] = self.grid.map(|count| count as u32);
        Launch {
            geometry: Geometry {
                grid: [across, down, 1],
                block: [1; 3],
                shared_bytes: SHARED_BYTES,
                target: chalco_compiler::Target::Hopper,
            },
            blocks: (0..across * down).map(|at| [at % across, at / across, 0]).collect(),
            words: self.words(kernel, base),
            contents: &|_| unreachable!("a tile kernel's memory is dense"),
        }
    }
}

/// Runs each version of `kernel` on some random launches.
///
/// # Errors
/// The first disagreement or broken rule, with its launch, or why the kernel doesn't compile.
pub fn check(kernel: &Kernel, seed: u64, target: Target) -> Result<Tally, String> {
    let build = kernel.build()?;
    let cases = (0..LAUNCHES).filter_map(|at| {
        // Every other launch only just meets the conditions of the fastest version.
        let unmet =
            |case: &Case| if at % 2 == 0 { build.unmet(&case.launch(kernel, 0)) } else { 0 };
        Case::random(kernel, seed.wrapping_mul(LAUNCHES).wrapping_add(at), unmet)
    });
    check_cases(kernel, &build, cases, target)
}

fn check_cases(
    kernel: &Kernel,
    build: &Build,
    cases: impl IntoIterator<Item = Case>,
    target: Target,
) -> Result<Tally, String> {
    let mut tally = Tally::default();
    #[cfg(feature = "gpu")]
    let gpu = (target == Target::Gpu).then(|| crate::gpu::OnGpu::new(build)).transpose()?;
    for case in cases {
        tally.note(format!("launches {}", case.kind()));
        let launch = case.launch(kernel, 0);
        #[cfg(feature = "gpu")]
        let launch = gpu.iter().fold(launch, |launch, gpu| gpu.fitted(launch));
        for version in build.admitted(&launch) {
            let name = build.name(version);
            let result = match target {
                Target::Interpreter => interpret(build, version, &case, &launch),
                #[cfg(feature = "gpu")]
                Target::Gpu => match &gpu {
                    Some(gpu) if build.is_for_gpu(version) => {
                        gpu.check_tiles(build, version, kernel, &case)
                    }
                    _ => continue,
                },
            };
            result.map_err(|problem| format!("in the {name} version, {problem}\n{case}"))?;
            tally.note(format!("runs of the {name} version"));
        }
    }
    tally.note("kernels");
    build.instructions().into_iter().for_each(|name| tally.note(format!("kernels with {name}")));
    Ok(tally)
}

fn interpret(build: &Build, version: usize, case: &Case, launch: &Launch) -> Result<(), String> {
    let mut memory = case.memory.clone();
    match build.run_programs(version, launch, &mut memory, STEPS) {
        Ok(faults) => case.check_faults(&faults).and(case.check(!faults.is_empty(), &memory)),
        // What the other warps do after a fault is open, and may take long.
        Err(Stop::TooLong) if !case.is_clean() => Ok(()),
        Err(Stop::TooLong) => Err("the kernel doesn't end".into()),
        Err(Stop::Race(_)) if case.may_race() => case.check(false, &memory),
        Err(Stop::Broke(rule) | Stop::Race(rule)) => Err(rule),
    }
}
