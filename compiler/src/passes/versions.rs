//! Which versions a kernel has, and the passes that make each.

use super::batch::batch_turns;
use super::counters::count_turns;
use super::divide::share_reciprocals;
use super::invariants::hoist_invariants;
use super::launch_shape::end_surplus_threads;
use super::merge::{MERGED, large_launch, merge_blocks};
use super::narrow::narrow;
use super::polls::poll_long_loops;
use super::range::{Findings, Trust, analyse};
use super::registers::keep_in_registers;
use super::wide::widen_accesses;
use super::{Pipeline, Unroll};
use crate::ir::*;

/// The threads that fill a large GPU after merging.
const LARGE_LAUNCH: i64 = 1 << 20;
/// With fewer blocks in a row, too many would be left over from merging.
const LONG_ROW: i64 = 16;

impl Pipeline<'_> {
    /// The CPU's compiler unrolls and narrows for itself, and the CUDA C++ should stay readable.
    pub(super) fn portable_versions(&self, body: Body) -> Vec<Version> {
        // Where threads meet, checks are a small part of the cost, and not worth a longer build.
        let meets = any_inst(&body.statements, |inst| inst.op.is_meeting());
        let general = Version::general(body);
        let proved = (!meets).then(|| self.on_cpu(self.compact(&general, "proved"), Trust::Owners));
        let general = self.on_cpu(general, Trust::Nothing);
        proved.into_iter().filter(|proved| !proved.conditions.is_empty()).chain([general]).collect()
    }

    pub(super) fn gpu_versions(&self, mut body: Body) -> Vec<Version> {
        self.clean(&mut body, Unroll::Yes);
        if self.run("keeping arrays in registers", &mut body, keep_in_registers) {
            self.clean(&mut body, Unroll::Yes);
        }
        let general = Version::general(body);
        let compact = self.compact(&general, "compact");
        let proved = self.on_gpu(Version { name: "proved", ..compact.clone() }, Trust::Launch);

        let mut versions = Vec::new();
        versions.extend(self.merged(&proved).map(|merged| self.widened(merged, true)));
        versions.extend([
            self.widened(proved.clone(), true),
            self.widened(proved, false),
            self.widened(self.on_gpu(compact, Trust::Compact), false),
        ]);
        versions.dedup_by(|slower, faster| slower.conditions == faster.conditions);
        versions.iter_mut().for_each(|version| self.tune_loops(&mut version.body));
        if versions.iter().all(|version| !version.conditions.is_empty()) {
            versions.push(self.widened(self.on_gpu(general, Trust::Nothing), false));
        }
        versions.iter_mut().for_each(|version| poll_long_loops(self.interface, &mut version.body));
        versions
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
        self.run("counting turns", body, |_, body| {
            count_turns(&mut body.statements, &mut body.ids)
        });
        self.run("ending surplus threads", body, end_surplus_threads);
        self.clean(body, Unroll::No);
    }

    fn hoist(&self, body: &mut Body) {
        self.run("hoisting invariants", body, hoist_invariants);
        self.clean(body, Unroll::No);
    }

    fn tune_loops(&self, body: &mut Body) {
        self.run("batching turns", body, batch_turns);
        self.clean(body, Unroll::No);
        self.run("sharing reciprocals", body, |_, body| {
            share_reciprocals(&mut body.statements, &mut body.ids)
        });
        self.hoist(body);
    }

    fn merged(&self, plain: &Version) -> Option<Version> {
        let mut version = Version { name: "merged", merged_blocks: MERGED, ..plain.clone() };
        self.run("merging blocks", &mut version.body, merge_blocks).then_some(())?;
        self.clean(&mut version.body, Unroll::No);
        // Tests must reach this version with small launches.
        let (threads, blocks) = if self.mirror { (1, 2) } else { (LARGE_LAUNCH, LONG_ROW) };
        version.conditions.extend(large_launch(threads, blocks));
        Some(version)
    }

    fn widened(&self, mut version: Version, may_ask: bool) -> Version {
        let aligned = self.run("widening accesses", &mut version.body, |interface, body| {
            widen_accesses(interface, body, may_ask)
        });
        if !aligned.is_empty() && version.merged_blocks == 1 {
            version.name = "aligned";
        }
        version.conditions.extend(aligned);
        version
    }
}

impl Version {
    fn general(body: Body) -> Self {
        Self { name: "general", conditions: Vec::new(), merged_blocks: 1, owned: Vec::new(), body }
    }
}

/// Takes the last stride of each argument to be 1, and returns the conditions for that
/// and for 32-bit offsets.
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
