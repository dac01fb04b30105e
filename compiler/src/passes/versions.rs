//! Which versions a kernel has, and the passes that make each.

use super::coarsen::{coarsen_threads, large_launch};
use super::divide::divide_by_multiplying;
use super::gradient::{combine_atomics, remove_atomics};
use super::launch_shape::end_surplus_threads;
use super::licm::hoist_invariants;
use super::narrow::narrow;
use super::peel::peel_loops;
use super::polls::poll_long_loops;
use super::prefetch::prefetch_tiles;
use super::scalar_replacement::replace_with_scalars;
use super::speculate::speculate;
use super::trip_counts::compute_trip_counts;
use super::unroll::unroll_loops;
use super::vectorise::{Join, vectorise_accesses};
use super::version_loops::version_loops;
use super::{Effort, Pipeline};
use crate::analysis::effects::Effects;
use crate::analysis::range::{Findings, Trust, analyse};
use crate::analysis::schedule::Schedule;
use crate::ir::*;

/// The threads that fill a large GPU after merging.
const LARGE_LAUNCH: i64 = 1 << 20;
/// With fewer blocks in a row, too many would be left over from merging.
const LONG_ROW: i64 = 16;

impl Pipeline<'_> {
    /// The CPU's compiler unrolls and narrows for itself, and the CUDA C++ should stay readable.
    pub(super) fn cpu_versions(&self, body: Body) -> Vec<Version> {
        let synchronises = any_inst(&body.statements, |inst| inst.op.is_sync_point());
        let general = Version::general(body);
        if self.interface.is_map {
            return vec![self.on_cpu(general, Trust::Nothing)];
        }
        let mut proved = self.on_cpu(self.compact(&general, "proved"), Trust::Owners);
        // Beside the cost of futures, or of segments that rustc has not optimised, checks are small
        // and not worth a longer build.
        proved.is_for_release = synchronises;
        let is_slow = synchronises
            && Schedule::of(self.interface, &proved.body.statements) == Schedule::Futures;
        let proved = (!is_slow && !proved.conditions.is_empty()).then_some(proved);
        proved.into_iter().chain([self.on_cpu(general, Trust::Nothing)]).collect()
    }

    /// Optimises a function that may stay a call, for all versions on all devices.
    pub(super) fn function(&self, body: &mut Body) {
        self.clean(body, Effort::Unroll);
        // No launch shape is known yet, so no surplus thread ends here.
        let mut version = Version::general(std::mem::take(body));
        let findings = self.prove(&mut version, Trust::Nothing);
        *body = self.lower(version, &findings, Trust::Nothing).body;
    }

    /// `general`, for small arrays whose last axes are contiguous.
    fn compact(&self, general: &Version, name: &'static str) -> Version {
        let mut version = general.for_small_arrays(self.interface, name);
        version.conditions.extend(self.run(
            "assuming unit strides",
            &mut version.body,
            assume_unit_strides,
        ));
        self.clean(&mut version.body, Effort::Plain);
        version
    }

    fn on_cpu(&self, mut version: Version, trust: Trust) -> Version {
        version.owned = self.prove(&mut version, trust).owned;
        self.complete(&mut version.body);
        poll_long_loops(self.interface, &mut version.body);
        version
    }

    fn lower(&self, mut version: Version, findings: &Findings, trust: Trust) -> Version {
        let (body, are_small) = (&mut version.body, trust >= Trust::Sizes);
        self.run("narrowing", body, |interface, body| narrow(interface, body, findings, are_small));
        self.complete(body);
        if are_small && Effects::of(&body.statements).checks {
            self.run("versioning loops", body, |_, body| {
                version_loops(&mut body.statements, &mut body.ids)
            });
            self.clean(body, Effort::Predicate);
        }
        self.hoist(body);
        version
    }

    fn prove(&self, version: &mut Version, trust: Trust) -> Findings {
        let findings = analyse(self.interface, &version.body, trust);
        self.run("range analysis", &mut version.body, |_, body| findings.apply(body));
        if self.interface.is_derived() {
            self.run("removing atomics", &mut version.body, |interface, body| {
                remove_atomics(interface, &mut body.statements, &mut body.ids, &findings)
            });
        }
        version.conditions.extend_from_slice(&findings.conditions);
        findings
    }

    /// What the printers need, and range analysis is better without.
    fn complete(&self, body: &mut Body) {
        self.run("computing trip counts", body, |_, body| {
            compute_trip_counts(&mut body.statements, &mut body.ids)
        });
        self.run("ending surplus threads", body, end_surplus_threads);
        self.clean(body, Effort::Plain);
    }

    fn hoist(&self, body: &mut Body) {
        self.run("loop-invariant code motion", body, hoist_invariants);
        self.clean(body, Effort::Plain);
    }

    fn combine(&self, body: &mut Body) {
        if self.interface.is_derived() {
            self.run("combining atomics", body, combine_atomics);
            self.clean(body, Effort::Plain);
        }
    }

    /// `version` as it is finally run, after any version of it that needs aligned arguments.
    fn tuned(&self, version: Version, may_ask: bool) -> Vec<Version> {
        let finish = |mut version: Version| {
            let (body, is_coarse) = (&mut version.body, version.coarsening.is_some());
            self.run("peeling", body, |_, body| peel_loops(body));
            self.run("unrolling", body, |interface, body| unroll_loops(interface, body, is_coarse));
            self.clean(body, Effort::Plain);
            self.hoist(body);
            self.run("prefetching", body, |interface, body| {
                prefetch_tiles(interface, &mut body.statements, &mut body.ids)
            });
            self.combine(body);
            self.run("speculating", body, |interface, body| {
                speculate(interface, &mut body.statements, &mut body.ids)
            });
            self.clean(body, Effort::Plain);
            version
        };
        let aligned = may_ask.then(|| self.aligned(&version, Join::All)).flatten().map(finish);
        let plain = finish(self.vectorised(version, Join::Proved));
        // An unrolled loop that walks along a row has neighbours too.
        let along_rows = || may_ask.then(|| self.aligned(&plain, Join::Arguments))?;
        Vec::from_iter(aligned.or_else(along_rows)).into_iter().chain([plain]).collect()
    }

    /// `None` if it would ask nothing more of the launch.
    fn aligned(&self, plain: &Version, join: Join) -> Option<Version> {
        let name = if plain.coarsening.is_some() { "merged-aligned" } else { "aligned" };
        Some(self.vectorised(Version { name, ..plain.clone() }, join))
            .filter(|aligned| aligned.conditions != plain.conditions)
    }

    fn vectorised(&self, mut version: Version, join: Join) -> Version {
        version.conditions.extend(self.run("vectorising", &mut version.body, |interface, body| {
            vectorise_accesses(interface, body, join)
        }));
        version
    }
}

/// Makes the GPU's versions, whose passes may add words and arrays to the interface.
pub(super) struct GpuPipeline<'a> {
    pub interface: &'a mut Interface,
    pub functions: &'a [Function],
    pub mirror: bool,
}

impl GpuPipeline<'_> {
    pub fn versions(&mut self, mut body: Body) -> Vec<Version> {
        self.passes().clean(&mut body, Effort::Unroll);
        if self.passes().run("scalar replacement", &mut body, replace_with_scalars) {
            self.passes().clean(&mut body, Effort::Unroll);
        }
        let general = Version::general(body);
        let trust = if self.interface.is_derived() { Trust::Owners } else { Trust::Bounds };
        let proved = self.optimised(self.passes().compact(&general, "proved"), trust);
        let has_strides = proved.conditions.iter().any(|it| matches!(it, Condition::UnitStride(_)));
        let merged = self.coarsened(&proved);
        let mut versions: Vec<_> = merged
            .into_iter()
            .chain([proved])
            .flat_map(|it| self.passes().tuned(it, true))
            .collect();

        let strided = has_strides.then_some(("strided", Trust::Bounds));
        let small = (!self.interface.is_map).then_some(("small", Trust::Sizes));
        for (name, trust) in strided.into_iter().chain(small) {
            let version = self.optimised(general.for_small_arrays(self.interface, name), trust);
            if versions.last().is_some_and(|faster| faster.conditions != version.conditions) {
                versions.extend(self.passes().tuned(version, false));
            }
        }
        if versions.iter().all(|version| !version.conditions.is_empty()) {
            let mut general = self.optimised(general, Trust::Nothing);
            self.passes().combine(&mut general.body);
            versions.push(self.passes().vectorised(general, Join::Proved));
        }
        for Version { body, .. } in &mut versions {
            poll_long_loops(self.interface, body);
        }
        versions
    }

    fn passes(&self) -> Pipeline<'_> {
        Pipeline { interface: self.interface, functions: self.functions, mirror: self.mirror }
    }

    /// Like [`Pipeline::run`], for a pass that may change the interface.
    fn run<T>(
        &mut self,
        name: &str,
        body: &mut Body,
        pass: impl FnOnce(&mut Interface, &mut Body) -> T,
    ) -> T {
        let result = super::traced(name, body, |body| pass(self.interface, body));
        self.passes().check(name, body, Stage::Optimising);
        result
    }

    fn optimised(&mut self, mut version: Version, trust: Trust) -> Version {
        let findings = self.passes().prove(&mut version, trust);
        self.run("dividing by multiplying", &mut version.body, |interface, body| {
            divide_by_multiplying(
                interface,
                &mut body.statements,
                &mut body.ids,
                &findings.divisors,
            )
        });
        self.passes().lower(version, &findings, trust)
    }

    fn coarsened(&mut self, plain: &Version) -> Option<Version> {
        let mut version = plain.clone();
        let coarsening = self.run("coarsening", &mut version.body, coarsen_threads)?;
        self.passes().clean(&mut version.body, Effort::Plain);
        // Tests must reach this version with small launches.
        let (threads, blocks) = if self.mirror { (1, 2) } else { (LARGE_LAUNCH, LONG_ROW) };
        version.conditions.extend(large_launch(threads, blocks, coarsening.axis));
        Some(Version { name: "merged", coarsening: Some(coarsening), ..version })
    }
}

impl Version {
    pub fn general(body: Body) -> Self {
        let (conditions, coarsening, owned, is_for_release, shared_bytes, maps, roles) =
            Default::default();
        Self {
            name: "general",
            conditions,
            coarsening,
            owned,
            is_for_release,
            shared_bytes,
            maps,
            roles,
            body,
        }
    }

    /// A copy that may use 32-bit offsets.
    fn for_small_arrays(&self, interface: &Interface, name: &'static str) -> Self {
        let arrays = (0..interface.arrays.len() as u32).map(ArrayId);
        let arguments =
            arrays.filter(|&id| matches!(interface.array(id).space, Space::Global { .. }));
        Self { name, conditions: arguments.map(Condition::Small).collect(), ..self.clone() }
    }
}

/// Takes the last stride of each argument to be 1, and returns the conditions for that.
fn assume_unit_strides(interface: &Interface, body: &mut Body) -> Vec<Condition> {
    let arguments = interface.arrays.iter().filter(|it| matches!(it.space, Space::Global { .. }));
    let last = arguments.filter_map(|array| array.words().strides().next_back());
    let words: Vec<_> = last.map(|word| (word - HEADER_WORDS) as u32).collect();
    each_stmt_mut(&mut body.statements, &mut |stmt| match stmt {
        Stmt::Inst(inst) if matches!(inst.op, Op::Param(word) if words.contains(&word)) => {
            inst.replace_by(Value::i64(1))
        }
        _ => {}
    });
    words.into_iter().map(Condition::UnitStride).collect()
}
