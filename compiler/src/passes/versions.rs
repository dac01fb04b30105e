//! Which versions a kernel has, and the passes that make each.

use super::coarsen::{COARSENING, coarsen_threads, large_launch};
use super::launch_shape::end_surplus_threads;
use super::licm::hoist_invariants;
use super::narrow::narrow;
use super::polls::poll_long_loops;
use super::reciprocals::share_reciprocals;
use super::scalar_replacement::replace_with_scalars;
use super::trip_counts::compute_trip_counts;
use super::unroll::unroll_loops;
use super::vectorise::vectorise_accesses;
use super::{Pipeline, Unroll};
use crate::analysis::range::{Findings, Trust, analyse};
use crate::ir::*;

/// The threads that fill a large GPU after merging.
const LARGE_LAUNCH: i64 = 1 << 20;
/// With fewer blocks in a row, too many would be left over from merging.
const LONG_ROW: i64 = 16;

impl Pipeline<'_> {
    /// The CPU's compiler unrolls and narrows for itself, and the CUDA C++ should stay readable.
    pub(super) fn cpu_versions(&self, body: Body) -> Vec<Version> {
        // Where threads synchronise, checks are a small part of the cost, and not worth a longer build.
        let synchronises = any_inst(&body.statements, |inst| inst.op.is_sync_point());
        let general = Version::general(body);
        let proved =
            (!synchronises).then(|| self.on_cpu(self.compact(&general, "proved"), Trust::Owners));
        let general = self.on_cpu(general, Trust::Nothing);
        proved.into_iter().filter(|proved| !proved.conditions.is_empty()).chain([general]).collect()
    }

    pub(super) fn gpu_versions(&self, mut body: Body) -> Vec<Version> {
        self.clean(&mut body, Unroll::Yes);
        if self.run("scalar replacement", &mut body, replace_with_scalars) {
            self.clean(&mut body, Unroll::Yes);
        }
        let general = Version::general(body);
        let compact = self.compact(&general, "compact");
        let proved = self.on_gpu(Version { name: "proved", ..compact.clone() }, Trust::Launch);

        let mut versions = Vec::new();
        versions.extend(self.coarsened(&proved).map(|coarse| self.vectorised(coarse, true)));
        versions.extend([
            self.vectorised(proved.clone(), true),
            self.vectorised(proved, false),
            self.vectorised(self.on_gpu(compact, Trust::Compact), false),
        ]);
        versions.dedup_by(|slower, faster| slower.conditions == faster.conditions);
        versions.iter_mut().for_each(|version| self.tune_loops(&mut version.body));
        if versions.iter().all(|version| !version.conditions.is_empty()) {
            versions.push(self.vectorised(self.on_gpu(general, Trust::Nothing), false));
        }
        versions.iter_mut().for_each(|version| poll_long_loops(self.interface, &mut version.body));
        versions
    }

    /// Optimises a function that may stay a call, for all versions on all devices.
    pub(super) fn function(&self, body: &mut Body) {
        self.clean(body, Unroll::Yes);
        // No launch shape is known yet, so no surplus thread ends here.
        *body = self.on_gpu(Version::general(std::mem::take(body)), Trust::Nothing).body;
    }

    fn compact(&self, general: &Version, name: &'static str) -> Version {
        let mut version = Version { name, ..general.clone() };
        version.conditions = self.run("assuming compact arrays", &mut version.body, assume_compact);
        self.clean(&mut version.body, Unroll::No);
        version
    }

    fn on_cpu(&self, mut version: Version, trust: Trust) -> Version {
        version.owned = self.prove(&mut version, trust).owned;
        self.complete(&mut version.body);
        poll_long_loops(self.interface, &mut version.body);
        version
    }

    fn on_gpu(&self, mut version: Version, trust: Trust) -> Version {
        let (findings, compact) = (self.prove(&mut version, trust), trust >= Trust::Compact);
        let body = &mut version.body;
        self.run("narrowing", body, |interface, body| narrow(interface, body, &findings, compact));
        self.complete(body);
        self.hoist(body);
        version
    }

    fn prove(&self, version: &mut Version, trust: Trust) -> Findings {
        let findings = analyse(self.interface, &version.body, trust);
        self.run("range analysis", &mut version.body, |_, body| findings.apply(body));
        version.conditions.extend_from_slice(&findings.conditions);
        findings
    }

    /// What the printers need, and range analysis is better without.
    fn complete(&self, body: &mut Body) {
        self.run("computing trip counts", body, |_, body| {
            compute_trip_counts(&mut body.statements, &mut body.ids)
        });
        self.run("ending surplus threads", body, end_surplus_threads);
        self.clean(body, Unroll::No);
    }

    fn hoist(&self, body: &mut Body) {
        self.run("loop-invariant code motion", body, hoist_invariants);
        self.clean(body, Unroll::No);
    }

    fn tune_loops(&self, body: &mut Body) {
        self.run("unrolling", body, unroll_loops);
        self.clean(body, Unroll::No);
        self.run("sharing reciprocals", body, |_, body| {
            share_reciprocals(&mut body.statements, &mut body.ids)
        });
        self.hoist(body);
    }

    fn coarsened(&self, plain: &Version) -> Option<Version> {
        let mut version = Version { name: "merged", coarsening: COARSENING, ..plain.clone() };
        self.run("coarsening", &mut version.body, coarsen_threads).then_some(())?;
        self.clean(&mut version.body, Unroll::No);
        // Tests must reach this version with small launches.
        let (threads, blocks) = if self.mirror { (1, 2) } else { (LARGE_LAUNCH, LONG_ROW) };
        version.conditions.extend(large_launch(threads, blocks));
        Some(version)
    }

    fn vectorised(&self, mut version: Version, may_ask: bool) -> Version {
        let aligned = self.run("vectorising", &mut version.body, |interface, body| {
            vectorise_accesses(interface, body, may_ask)
        });
        if !aligned.is_empty() && version.coarsening == 1 {
            version.name = "aligned";
        }
        version.conditions.extend(aligned);
        version
    }
}

impl Version {
    fn general(body: Body) -> Self {
        Self { name: "general", conditions: Vec::new(), coarsening: 1, owned: Vec::new(), body }
    }
}

/// Takes the last stride of each argument to be 1, and returns the conditions for that
/// and for 32-bit offsets.
fn assume_compact(interface: &Interface, body: &mut Body) -> Vec<Condition> {
    let (mut conditions, mut last_strides) = (Vec::new(), Vec::new());
    for (at, array) in interface.arrays.iter().enumerate() {
        if let Space::Global { .. } = array.space {
            conditions.push(Condition::Compact { array: ArrayId(at as u32), unit: array.unit });
            last_strides.extend(
                array
                    .words()
                    .strides()
                    .next_back()
                    .map(|word| Op::Param((word - HEADER_WORDS) as u32)),
            );
        }
    }
    each_stmt_mut(&mut body.statements, &mut |stmt| match stmt {
        Stmt::Inst(inst) if last_strides.contains(&inst.op) => inst.replace_by(Value::i64(1)),
        _ => {}
    });
    conditions
}
