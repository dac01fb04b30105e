//! From the front end's one body to the versions that the printers write.

mod batch;
mod copy;
mod counters;
mod dead;
mod divide;
mod effects;
mod invariants;
mod merge;
mod narrow;
mod range;
mod registers;
mod simplify;
#[cfg(feature = "interpreter")]
pub(crate) mod trace;
mod wide;

use self::range::Trust;
use self::simplify::Unroll;
use crate::ir::*;
use crate::request::Options;

/// The threads that fill a large GPU after merging.
const LARGE_LAUNCH: i64 = 1 << 20;

pub(crate) fn optimise(interface: Interface, mut body: Body, options: &Options) -> Kernel {
    let pipeline = Pipeline { interface: &interface, mirror: options.mirror };
    pipeline.check("the front end", &body, Stage::Optimising);
    pipeline.clean(&mut body, Unroll::No);
    let versions = pipeline.gpu_versions(body.clone());
    let portable = if options.mirror { versions.clone() } else { pipeline.portable_versions(body) };
    for version in versions.iter().chain(&portable) {
        pipeline.check("the last pass", &version.body, Stage::Printing);
    }
    Kernel { interface, versions, portable }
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

    /// The CPU's compiler unrolls and narrows for itself, and the CUDA C++ should stay readable.
    fn portable_versions(&self, body: Body) -> Vec<Version> {
        // Where threads meet, checks are a small part of the cost, and not worth a longer build.
        let meets = any_inst(&body.statements, |inst| {
            inst.op.effect() == Effect::Sync && inst.op.array().is_none()
        });
        let proved = (!meets).then(|| {
            let (compact, layout) = self.compact(body.clone());
            self.portable_version("proved", layout, compact, Trust::Owners)
        });
        let general = self.portable_version("general", Vec::new(), body, Trust::Nothing);
        proved.into_iter().filter(|proved| !proved.conditions.is_empty()).chain([general]).collect()
    }

    fn portable_version(
        &self,
        name: &'static str,
        mut conditions: Vec<Condition>,
        mut body: Body,
        trust: Trust,
    ) -> Version {
        let findings = range::analyse(self.interface, &body, trust);
        self.run("range analysis", &mut body, |_, body| findings.apply(body));
        conditions.extend(findings.conditions);
        Version { owned: findings.owned, ..self.finish(name, conditions, body) }
    }

    fn compact(&self, mut body: Body) -> (Body, Vec<Condition>) {
        let layout = self.run("assuming compact arrays", &mut body, assume_compact);
        self.clean(&mut body, Unroll::No);
        (body, layout)
    }

    fn gpu_versions(&self, mut body: Body) -> Vec<Version> {
        self.clean(&mut body, Unroll::Yes);
        if self.run("keeping arrays in registers", &mut body, registers::keep_in_registers) {
            self.clean(&mut body, Unroll::Yes);
        }
        let (compact, layout) = self.compact(body.clone());

        let proved = self.gpu_version("proved", layout.clone(), compact.clone(), Trust::Launch);
        let versions = [
            self.merged(&proved).map(|merged| self.widened(&merged)),
            Some(self.widened(&proved)),
            Some(proved),
            Some(self.gpu_version("compact", layout, compact, Trust::Compact)),
        ];
        let mut versions: Vec<_> = versions.into_iter().flatten().collect();
        versions.dedup_by(|slower, faster| slower.conditions == faster.conditions);
        for version in &mut versions {
            self.run("batching turns", &mut version.body, batch::batch_turns);
            self.clean(&mut version.body, Unroll::No);
            self.run("sharing reciprocals", &mut version.body, |_, body| {
                divide::share_reciprocals(&mut body.statements, &mut body.ids)
            });
            self.run("hoisting invariants", &mut version.body, invariants::hoist_invariants);
            self.clean(&mut version.body, Unroll::No);
        }
        if versions.last().is_none_or(|slowest| !slowest.conditions.is_empty()) {
            versions.push(self.gpu_version("general", Vec::new(), body, Trust::Nothing));
        }
        versions
    }

    fn merged(&self, plain: &Version) -> Option<Version> {
        let mut body = plain.body.clone();
        self.run("merging blocks", &mut body, merge::merge_blocks).then_some(())?;
        self.clean(&mut body, Unroll::No);
        // Tests must reach this version with small launches.
        let large = if self.mirror {
            merge::large_launch(1, 2)
        } else {
            merge::large_launch(LARGE_LAUNCH, 16)
        };
        let conditions = plain.conditions.iter().cloned().chain(large).collect();
        Some(Version {
            name: "merged",
            conditions,
            merged_blocks: merge::MERGED,
            owned: Vec::new(),
            body,
        })
    }

    fn widened(&self, plain: &Version) -> Version {
        let mut version = plain.clone();
        let aligned = self.run("widening accesses", &mut version.body, wide::widen_accesses);
        if !aligned.is_empty() && version.merged_blocks == 1 {
            version.name = "aligned";
        }
        version.conditions.extend(aligned);
        version
    }

    fn gpu_version(
        &self,
        name: &'static str,
        mut conditions: Vec<Condition>,
        mut body: Body,
        trust: Trust,
    ) -> Version {
        let findings = range::analyse(self.interface, &body, trust);
        self.run("range analysis", &mut body, |_, body| findings.apply(body));
        self.run("narrowing", &mut body, |interface, body| {
            narrow::narrow(interface, body, &findings, trust >= Trust::Compact)
        });
        conditions.extend(findings.conditions);
        let mut version = self.finish(name, conditions, body);
        self.run("hoisting invariants", &mut version.body, invariants::hoist_invariants);
        self.clean(&mut version.body, Unroll::No);
        version
    }

    fn finish(&self, name: &'static str, conditions: Vec<Condition>, mut body: Body) -> Version {
        self.run("counting turns", &mut body, |_, body| {
            counters::count_turns(&mut body.statements, &mut body.ids)
        });
        self.clean(&mut body, Unroll::No);
        Version { name, conditions, merged_blocks: 1, owned: Vec::new(), body }
    }
}

/// Takes the last stride of each argument to be 1, and returns the conditions
/// for that and for 32-bit offsets.
fn assume_compact(interface: &Interface, body: &mut Body) -> Vec<Condition> {
    let (mut conditions, mut last_strides) = (Vec::new(), Vec::new());
    for (at, array) in interface.arrays.iter().enumerate() {
        if let Space::Global { word, rank, strided, .. } = array.space {
            conditions.push(Condition::Compact { array: ArrayId(at as u32), unit: array.unit });
            last_strides.extend((strided && rank > 0).then_some(Op::Param(word + 2 * rank)));
        }
    }
    each_stmt_mut(&mut body.statements, &mut |stmt| match stmt {
        Stmt::Inst(inst) if last_strides.contains(&inst.op) => inst.replace_by(Value::i64(1)),
        _ => {}
    });
    conditions
}
