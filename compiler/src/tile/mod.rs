//! From a tile program to the versions that the printers write.
//!
//! `ir` is the form that the front end makes. `induction`, `schedule` and `pipeline` rewrite it, and `forms`
//! and `assumptions` find how wide its accesses can be. `gpu` and `cpu` lower it to the scalar IR,
//! through `emit`, `scalar` and `bounds`. `producer` makes Hopper's best version, with `persistent` and `overlap`.

mod assumptions;
mod bounds;
mod cpu;
mod dce;
mod emit;
mod forms;
mod gpu;
mod induction;
pub(crate) mod ir;
mod overlap;
mod persistent;
mod pipeline;
mod producer;
mod scalar;
mod schedule;
mod writer;

use std::collections::BTreeMap;

use chalco_contract::Roles;
use rustc_hash::{FxHashMap, FxHashSet};

use self::bounds::Bounds;
use self::forms::{Assumptions, Forms};
use self::gpu::{Lowered, Setting};
use self::ir::{Op, Program, Tile};
use crate::diagnostic::Diagnostic;
use crate::ir::{Array, ArrayId, Condition, Kernel, Module, Space, Term, Type, Uniform, Version};
use crate::limits::TILE_INSTRUCTIONS;
use crate::passes;
use crate::request::Options;

/// A tile kernel as the front end leaves it. The module has its interface and its math functions.
#[derive(Clone)]
pub(crate) struct Tiled {
    pub program: Program,
    pub module: Module,
    pub is_unchecked: bool,
}

/// What all of the GPU's versions start from.
struct Prepared {
    tiled: Tiled,
    bounds: FxHashMap<ArrayId, Bounds>,
    shared: ArrayId,
    assumptions: Assumptions,
    /// The products that warpgroups make, in the version that is being made.
    grouped: FxHashSet<Tile>,
}

pub(crate) fn compile(mut tiled: Tiled, options: &Options) -> Result<Kernel, Diagnostic> {
    let most = Roles::REGISTERS / tiled.program.warps.div_ceil(4);
    tiled.module.interface.max_registers = options.max_registers.map(|it| it.min(most));
    let mut prepared = Prepared::new(tiled);
    let mut versions = Vec::new();
    if !prepared.grouped.is_empty() {
        let grouped = prepared.grouped.clone();
        versions.extend(prepared.with_producer(options.mirror));
        prepared.grouped = grouped;
        if versions.is_empty() || options.mirror {
            let hopper = prepared.version("hopper", &prepared.pipelined(), &prepared.assumptions);
            versions.extend(hopper.ok().flatten());
        }
        prepared.grouped.clear();
    }
    versions.extend(prepared.version("aligned", &prepared.pipelined(), &prepared.assumptions)?);
    if versions.last().is_some_and(|last| !last.conditions.is_empty()) {
        let likely_units = prepared.assumptions.likely_units.clone();
        let general = Assumptions { likely_units, ..Assumptions::default() };
        let general = prepared.version("general", &prepared.tiled.program, &general)?;
        versions.extend(general.map(|general| Version { conditions: Vec::new(), ..general }));
    }
    let Tiled { program, mut module, .. } = prepared.tiled;
    let for_cpu = cpu::lower(&program, &mut module.interface);
    Ok(passes::finish_tiles(module, versions, for_cpu))
}

/// By tile: the layouts in which the fastest version computes it.
#[cfg(feature = "inspect")]
pub(crate) fn layouts(tiled: Tiled) -> Vec<Vec<String>> {
    let prepared = Prepared::new(tiled);
    let program = prepared.pipelined();
    prepared
        .with_setting(&program, &prepared.assumptions, |setting| gpu::describe(&program, setting))
}

impl Prepared {
    fn new(mut tiled: Tiled) -> Self {
        let Tiled { program, module: Module { interface, .. }, .. } = &mut tiled;
        dce::remove_dead_code(program);
        induction::carry_scalars(program);
        dce::remove_dead_code(program);
        let mut bounds = FxHashMap::default();
        program.body.each_inst(&mut |inst| {
            bounds.extend(
                inst.op.memory().map(|memory| (memory.array, Bounds::of(interface, memory.array))),
            );
        });
        let (name, shape) = ("shared".into(), Vec::new());
        let shared = interface.add_array(Array {
            name,
            space: Space::DynamicShared,
            element: Type::U8,
            unit: 1,
            shape,
        });
        schedule::schedule(program, &interface.arrays);
        dce::remove_dead_code(program);
        let assumptions = assumptions::choose(program, interface);
        let all = Self { tiled, bounds, shared, assumptions, grouped: FxHashSet::default() };
        let program = &all.tiled.program;
        let grouped = all.with_setting(program, &all.assumptions, |it| it.group_products(program));
        Self { grouped, ..all }
    }

    fn with_setting<T>(
        &self,
        program: &Program,
        assumptions: &Assumptions,
        work: impl FnOnce(&Setting<'_>) -> T,
    ) -> T {
        let (arrays, mut written) = (&self.tiled.module.interface.arrays, BTreeMap::new());
        program.body.each_inst(&mut |inst| {
            if let Some(memory) =
                inst.op.memory().filter(|it| arrays[it.array.0 as usize].is_writable())
            {
                *written.entry(memory.array).or_default() |= !matches!(inst.op, Op::Atomic(..));
            }
        });
        let (sure, hoped) =
            (&Forms::sure(program, assumptions), &Forms::hoped(program, assumptions));
        let (thread_bits, is_unchecked) =
            ((32 * program.warps).ilog2() as usize, self.tiled.is_unchecked);
        work(&Setting {
            arrays,
            bounds: &self.bounds,
            shared: self.shared,
            assumptions,
            sure,
            hoped,
            thread_bits,
            is_unchecked,
            written,
            grouped: &self.grouped,
            words: self.tiled.module.interface.words.len(),
        })
    }

    fn pipelined(&self) -> Program {
        let mut program = self.tiled.program.clone();
        self.with_setting(&self.tiled.program, &self.assumptions, |setting| {
            let Setting { arrays, grouped, is_unchecked, .. } = *setting;
            pipeline::pipeline_loops(&mut program, arrays, grouped, is_unchecked, &|load| {
                setting.may_copy(load)
            });
        });
        dce::remove_dead_code(&mut program);
        program
    }

    fn version(
        &self,
        name: &'static str,
        program: &Program,
        assumptions: &Assumptions,
    ) -> Result<Option<Version>, Diagnostic> {
        let lowered =
            self.with_setting(program, assumptions, |setting| gpu::lower(program, setting));
        let lowered = lowered.ok_or_else(|| {
            let message = format!(
                "the tiles are too large: a thread would have over {TILE_INSTRUCTIONS} instructions"
            );
            Diagnostic::in_declaration(message)
                .help("use smaller blocks, more warps, or `range` in place of `tl.static_range`")
        })?;
        let has_rings = program.tiles > self.tiled.program.tiles;
        Ok(self.conditioned(name, lowered, assumptions, has_rings))
    }

    /// `None` if a fault could leave a warpgroup waiting.
    fn conditioned(
        &self,
        name: &'static str,
        Lowered { body, shared_bytes, may_end_apart, alignments, maps }: Lowered,
        assumptions: &Assumptions,
        has_rings: bool,
    ) -> Option<Version> {
        let is_for_hopper = !self.grouped.is_empty();
        let mut conditions = Vec::from_iter(is_for_hopper.then_some(Condition::Hopper));
        conditions.extend(assumptions.units.iter().map(|&word| Condition::UnitStride(word)));
        let zeros = BTreeMap::from_iter(assumptions.zeros.clone());
        conditions
            .extend(zeros.into_iter().map(|(word, zeros)| Condition::multiple(word, 1 << zeros)));
        for (array, bytes) in alignments {
            if let Space::Global { word, .. } = self.tiled.module.interface.array(array).space {
                conditions.push(Condition::multiple(word, bytes));
            }
        }
        // A card with too little for the rings runs a later version.
        if is_for_hopper || has_rings {
            let term =
                |coefficient, factors: &[Uniform]| Term { coefficient, factors: factors.into() };
            conditions.push(Condition::AnyOf(vec![vec![
                term(1, &[Uniform::SharedBytes]),
                term(-i64::from(shared_bytes), &[]),
            ]]));
        }
        let name = if conditions.is_empty() { "general" } else { name };
        let version = Version { name, conditions, shared_bytes, maps, ..Version::general(body) };
        Some(version).filter(|_| !may_end_apart)
    }
}
