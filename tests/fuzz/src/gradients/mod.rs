//! Random kernels, whose reverse mode, forward mode and central differences must agree.
//!
//! Each version of the adjoint and of the tangent that the launch admits is run, in the interpreter or on
//! the GPU.

mod generate;

use std::collections::BTreeMap;
use std::panic::catch_unwind;

use chalco_compiler::Geometry;
use chalco_compiler::interpreter::{Build, Launch};
use fastrand::Rng;

use self::generate::SUMS;
pub use self::generate::{Case, generate};
use crate::{Tally, Target};

const STEPS: u64 = 50_000_000;
/// A GPU reserves the log for every thread that it can hold, so only a kernel that needs it gets the long one.
const SAVED_VALUES: [u32; 2] = [256, 4096];
const FLOATS: [&str; 7] = ["x", "w", "r", "y", "z", "t", "o"];
const OUTPUTS: [&str; 4] = ["y", "z", "t", "o"];

/// The bits of each array by its name, and of `a` and `n`.
type Memory = BTreeMap<String, Vec<u64>>;

fn floats<'a>(memory: &'a Memory, name: &str) -> impl Iterator<Item = f64> + use<'a> {
    memory[name].iter().map(|&bits| f64::from_bits(bits))
}

/// The sum of the products of arrays, and that of their sizes. Each name gets the prefix of its memory.
fn dot(names: &[&str], (a, first): (&Memory, &str), (b, second): (&Memory, &str)) -> [f64; 2] {
    let pairs = names.iter().flat_map(|name| {
        floats(a, &format!("{first}{name}")).zip(floats(b, &format!("{second}{name}")))
    });
    pairs.fold([0.0; 2], |[sum, size], (a, b)| [sum + a * b, size + (a * b).abs()])
}

/// Which of the versions that a launch admits are run, and where.
#[derive(Clone, Copy)]
pub enum Versions {
    /// Each of them.
    All(Target),
    /// The one that a real launch would take. A GPU then assembles a third as much.
    Fastest(Target),
}

/// The kernel of a seed that fails, without the statements that the failure doesn't need.
pub fn shrink(seed: u64, versions: Versions) -> String {
    let failure = |body: &str| {
        let mut case = generate(seed);
        case.program.body = body.into();
        check_case(&case, seed, versions).err()
    };
    let mut body = generate(seed).program.body;
    let Some(mut last) = failure(&body) else { return "the kernel passes".into() };
    for at in (0..body.lines().count()).rev() {
        let lines = Vec::from_iter(body.lines());
        let indent = |line: &str| line.len() - line.trim_start().len();
        let inside =
            lines[at + 1..].iter().take_while(|line| indent(line) > indent(lines[at])).count();
        let nothing = format!("{}pass", &lines[at][..indent(lines[at])]);
        let shorter = [&lines[..at], &[&nothing], &lines[at + 1 + inside..]].concat().join("\n");
        if let Some(new) =
            failure(&shorter).filter(|new| new.split(' ').take(2).eq(last.split(' ').take(2)))
        {
            (body, last) = (shorter, new);
        }
    }
    format!("{body}\n{last}")
}

/// Checks the kernel of this seed.
///
/// # Errors
/// What disagrees, or why the kernel didn't compile or run.
pub fn check(seed: u64, versions: Versions) -> Result<Tally, String> {
    let case = generate(seed);
    let mut tally =
        catch_unwind(|| check_case(&case, seed, versions)).map_err(|_| "it panicked")??;
    tally.absorb(case.features);
    Ok(tally)
}

fn check_case(case: &Case, seed: u64, versions: Versions) -> Result<Tally, String> {
    match check_with_log(case, seed, versions, SAVED_VALUES[0]) {
        Err(failure) if failure.contains("faulted") => {
            check_with_log(case, seed, versions, SAVED_VALUES[1])
        }
        outcome => outcome,
    }
}

fn check_with_log(case: &Case, seed: u64, which: Versions, saved: u32) -> Result<Tally, String> {
    let mut tally = Tally::default();
    let mut request = case.program.request();
    // Only a mirror's small launches are merged, and only the others have the CPU's own versions.
    request.options.mirror = seed.is_multiple_of(2);
    request.options.no_fma = seed.is_multiple_of(3);
    let [original, adjoint, tangent] =
        &crate::program::caught(|| Build::with_derivatives(&request, saved))?[..]
    else {
        return Err("it has no tangent".into());
    };

    let (mut rng, threads) = (Rng::with_seed(!seed), case.block * case.blocks);
    let mut random = |prefix: &str| {
        let lens = FLOATS
            .into_iter()
            .zip([threads, threads, 3 * threads, threads, 2 * threads, SUMS, 3 * threads])
            .chain([("a", 1)]);
        let mut values = |len| Vec::from_iter((0..len).map(|_| (2.0 * rng.f64() - 1.0).to_bits()));
        Memory::from_iter(lens.map(|(name, len)| (format!("{prefix}{name}"), values(len))))
    };
    let (mut start, direction, mut weights) = (random(""), random("d_"), random("d_"));
    start.insert("k".into(), (0..threads).map(|_| rng.u64(..100)).collect());
    start.insert("n".into(), vec![case.n]);
    for name in ["d_x", "d_w", "d_r"] {
        weights.insert(name.into(), vec![0; weights[name].len()]);
        weights.insert(format!("zero_{name}"), vec![rng.u64(..2)]);
    }
    let with = |derivatives: &Memory, scalars: Vec<u64>| {
        let mut memory = start.clone();
        memory.extend(derivatives.clone().into_iter().chain([("d_scalars".into(), scalars)]));
        memory
    };

    let mut slopes = Vec::new();
    let mut seeded = with(&weights, vec![0; 256]);
    let cleared = case.run_all(adjoint, &seeded, which)?;
    // A version that can keep the adjoints of an output must give the same for the rest.
    seeded.insert("keep_d_o".into(), vec![1]);
    let mut kept = Vec::new();
    if adjoint.reads("keep_d_o") {
        kept = case.run_all(adjoint, &seeded, which)?;
        for ((_, after), (_, usual)) in kept.iter_mut().zip(&cleared) {
            after.insert("d_o".into(), usual["d_o"].clone());
        }
        tally.note("kernels that can keep a seed");
    }
    for (name, after) in cleared.into_iter().chain(kept) {
        let ([sum, size], of_a) = (
            dot(&FLOATS, (&after, "d_"), (&direction, "d_")),
            floats(&after, "d_scalars").sum::<f64>(),
        );
        let part = of_a * f64::from_bits(direction["d_a"][0]);
        slopes.push((format!("adjoint's {name}"), [sum + part, size + part.abs()]));
    }
    for (name, after) in
        case.run_all(tangent, &with(&direction, direction["d_a"].clone()), which)?
    {
        slopes.push((format!("tangent's {name}"), dot(&OUTPUTS, (&after, "d_"), (&weights, "d_"))));
    }
    let (slope, size) = (slopes[0].1[0], slopes.iter().fold(1e-3, |most, it| it.1[1].max(most)));
    let is_near = |other: f64, tolerance: f64| (other - slope).abs() <= tolerance * size;
    if !slopes.iter().all(|it| is_near(it.1[0], 1e-11)) {
        return Err(format!("the modes or versions disagree: {slopes:?}"));
    }
    slopes.iter().for_each(|it| tally.note(format!("runs of the {}", it.0)));

    let moved = |distance: f64| {
        let mut memory = start.clone();
        for name in FLOATS.into_iter().chain(["a"]) {
            let steps = floats(&start, name).zip(floats(&direction, &format!("d_{name}")));
            memory.insert(name.into(), steps.map(|(x, d)| (x + distance * d).to_bits()).collect());
        }
        case.run(original, None, &memory)
            .map(|after| dot(&OUTPUTS, (&after, ""), (&weights, "d_"))[0])
    };
    // A step may cross a branch, and then a shorter one doesn't.
    let mut estimates = Vec::new();
    for step in [1e-6, 1e-7, 1e-8] {
        if is_near(*estimates.push_mut((moved(step)? - moved(-step)?) / (2.0 * step)), 1e-6) {
            tally.note("kernels that agree");
            return Ok(tally);
        }
    }
    Err(format!("both modes give {slope}, but differences give {estimates:?}"))
}

impl Case {
    /// The arrays lie one after the other from `address`, each at a multiple of 16 bytes.
    fn launch<'a>(
        &self,
        build: &Build,
        memory: &Memory,
        address: u64,
        contents: &'a dyn Fn((usize, i64)) -> u64,
    ) -> Launch<'a> {
        let shared_bytes = 8 * self.block as u64;
        let word = |name: &str| match name {
            "a" | "n" => memory[name][0],
            "shared_distance" | "shared_bytes" => shared_bytes,
            _ if name.starts_with("surplus") => 0,
            _ if name.starts_with("has_") => 1,
            _ if name.starts_with("zero_") || name.starts_with("keep_") => {
                memory.get(name).map_or(0, |flag| flag[0])
            }
            _ if let Some(array) = name.strip_suffix("_len").or(name.strip_suffix("_shape0")) => {
                memory[array].len() as u64
            }
            _ => {
                address
                    + memory
                        .range(..name.to_owned())
                        .map(|it| 8 * it.1.len().next_multiple_of(2) as u64)
                        .sum::<u64>()
            }
        };
        let is_derived = memory.contains_key("d_scalars");
        let [grid, block] = [self.blocks, self.block].map(|count| [count as u32, 1, 1]);
        let geometry = Geometry::new(grid, block, (shared_bytes << u32::from(is_derived)) as u32);
        let blocks = (0..grid[0]).map(|x| [x, 0, 0]).collect();
        Launch {
            geometry,
            blocks,
            words: build.word_names().into_iter().map(word).collect(),
            contents,
        }
    }

    /// The memory after a version, or after the plain body, in the interpreter.
    fn run(
        &self,
        build: &Build,
        version: Option<usize>,
        memory: &Memory,
    ) -> Result<Memory, String> {
        let contents =
            |(array, byte): (usize, i64)| memory[build.array_name(array)][byte as usize / 8];
        let launch = self.launch(build, memory, 256, &contents);
        let run = version
            .map_or_else(|| build.run_plain(&launch, STEPS), |it| build.run(it, &launch, STEPS));
        let run = run.map_err(|stop| format!("version {version:?} stopped: {stop:?}"))?;
        if !run.faults.is_empty() {
            return Err(format!("version {version:?} faulted: {:?}", run.faults));
        }
        let mut after = memory.clone();
        for ((array, byte), bits) in run.written {
            after.get_mut(build.array_name(array)).expect("it is an argument")[byte as usize / 8] =
                bits;
        }
        Ok(after)
    }

    /// The memory after each version that admits the launch, with the version's name.
    fn run_all(
        &self,
        build: &Build,
        memory: &Memory,
        which: Versions,
    ) -> Result<Vec<(String, Memory)>, String> {
        let mut versions = build.admitted(&self.launch(build, memory, 256, &|_| 0));
        let (Versions::All(target) | Versions::Fastest(target)) = which;
        if let Versions::Fastest(_) = which {
            versions.truncate(1);
        }
        #[cfg(feature = "gpu")]
        if target == Target::Gpu {
            let gpu = crate::gpu::OnGpu::new(build)?;
            versions.retain(|&version| build.is_for_gpu(version));
            return versions
                .into_iter()
                .map(|it| Ok((build.name(it), self.run_on(&gpu, build, it, memory)?)))
                .collect();
        }
        versions.retain(|_| target == Target::Interpreter);
        versions
            .into_iter()
            .map(|it| Ok((build.name(it), self.run(build, Some(it), memory)?)))
            .collect()
    }

    #[cfg(feature = "gpu")]
    fn run_on(
        &self,
        gpu: &crate::gpu::OnGpu,
        build: &Build,
        version: usize,
        memory: &Memory,
    ) -> Result<Memory, String> {
        let padded = memory.values().flat_map(|it| it.iter().chain(&[0][..it.len() % 2]));
        let bytes = Vec::from_iter(padded.flat_map(|bits| bits.to_le_bytes()));
        let shared_bytes = self.launch(build, memory, 256, &|_| 0).geometry.shared_bytes;
        let launch = gpu.device.grid(self.blocks, self.block).shared_bytes(shared_bytes as usize);
        let words = |address| build.words(&self.launch(build, memory, address, &|_| 0));
        let (faulted, bytes) =
            gpu.run(launch, version, &bytes, words).map_err(|error| error.to_string())?;
        let (mut after, mut words) =
            (memory.clone(), bytes.as_chunks().0.iter().map(|&it| u64::from_le_bytes(it)));
        for array in after.values_mut() {
            let padded = Vec::from_iter(words.by_ref().take(array.len().next_multiple_of(2)));
            *array = padded[..array.len()].to_vec();
        }
        if faulted { Err(format!("version {version} faulted on the GPU")) } else { Ok(after) }
    }
}
