//! Derives two kernels from a `differentiable` one: its adjoint, for reverse mode, and its tangent.
//!
//! Each is an ordinary module, which then goes through the passes. `docs/architecture.md` has the method.

mod activity;
mod adjoints;
mod atomics;
mod chance;
mod checkpoints;
mod lockstep;
mod log;
mod offsets;
mod order;
mod restore;
mod rules;
mod slice;
mod tangents;
mod tree;
mod words;
mod writer;

use std::collections::BTreeSet;

use chalco_contract::{ArrayWords, MAX_STATIC_SHARED_BYTES, flags};
use rustc_hash::FxHashSet;

use self::activity::Activity;
pub(super) use self::atomics::{combine_atomics, remove_atomics};
use self::lockstep::Varying;
use self::tree::{Node, Nodes, each_node};
use self::writer::{Shadow, Writer};
use super::inline::{self, Kept, Sites};
use super::licm::hoist_invariants;
use super::scalar_replacement::replace_with_scalars;
use super::{Effort, Origin, Pipeline, make_versions, recursion};
use crate::analysis::range::{Trust, analyse};
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::limits::LOCAL_BYTES;

/// The kernels, and the contents of their [`chalco_contract::Derivatives`].
pub(crate) struct Derivatives {
    /// The adjoint, and then the tangent unless its shared memory is too large. There are none if no
    /// array has derivatives.
    pub kernels: Vec<Kernel>,
    pub argument_words: usize,
    pub arrays: Vec<DerivedArray>,
    pub scalars: Vec<String>,
    pub first_table_word: usize,
    pub depends_on_order: bool,
    pub may_fault: bool,
    pub doubles_shared_bytes: bool,
}

pub(crate) struct DerivedArray {
    pub words: ArrayWords,
    pub floats: Vec<(u32, Type)>,
    pub shadow: Option<ArrayWords>,
    pub is_read: bool,
    pub is_written: bool,
    pub kept_by: Vec<&'static str>,
}

/// The kernel as a tree, and what is known of it.
struct Program {
    /// Its body has the tree's variables, and no statement.
    module: Module,
    nodes: Nodes,
    shape: LaunchShape,
    activity: Activity,
    /// The products that don't wrap.
    bounded: FxHashSet<Var>,
    /// The arrays from which a load may see a write of the same launch.
    changing: FxHashSet<ArrayId>,
    /// Whether it writes derivatives where other threads can see them, so that its barriers matter.
    exchanges: bool,
    varying: Varying,
    logs: Vec<log::Log>,
    /// The arrays whose stores the reverse sweep undoes, and the loads from them that it makes again.
    restored: Vec<ArrayId>,
    rereads: FxHashSet<Var>,
    /// The causes before this one are the original kernel's.
    first_own_cause: u32,
}

/// `module` is the front end's for gradients, and `shape` the original kernel's. A thread may save
/// `capacity` values of each type in loops.
pub(crate) fn differentiate(
    mut module: Module,
    shape: LaunchShape,
    capacity: u32,
    mirror: bool,
) -> Result<Derivatives, Diagnostic> {
    let mut uncleared = recursion::remove_recursion(&mut module)?;
    let (body, bounded) = flatten(&mut module, mirror);
    let depends_on_order = chance::depends_on_order(&body);
    let mut program = Program::new(module, body, shape, bounded)?;

    let interface = &mut program.module.interface;
    let (argument_words, floats) = (HEADER_WORDS + interface.words.len(), interface.floats.clone());
    let (scalar_words, scalars): (Vec<_>, _) = program.module.named_scalars.iter().cloned().unzip();
    let active = floats.iter().map(|it| it.0).filter(|&id| program.activity.has_array(id));
    let shadows =
        Vec::from_iter(active.map(|id| (id, add_shadow(interface, interface.array(id).clone()))));
    let first_table_word = HEADER_WORDS + interface.words.len();
    let space = Space::Global { word: 0, rank: 1, strided: false, writable: true };
    let table =
        Array { name: "scalars".into(), space, element: Type::F64, unit: 1, shape: Vec::new() };
    let table = add_shadow(interface, table);
    let distance = add_word(interface, "shared_distance".into(), WordKind::Scalar(Type::I32));
    add_word(interface, "shared_bytes".into(), WordKind::Scalar(Type::I32));

    let write = |program: &Program, is_reverse| {
        let (module, scalars) = (program.module.clone(), (table, scalar_words.clone()));
        let mut writer = Writer::new(program, module, scalars, distance, is_reverse);
        writer.shadows.extend(shadows.iter().copied());
        if is_reverse { writer.adjoint_kernel(capacity) } else { writer.tangent_kernel() }?;
        // The launch may have more, for derivatives.
        each_stmt_mut(&mut writer.module.body.statements, &mut |stmt| match stmt {
            Stmt::Inst(inst) if inst.op == Op::SharedBytes => inst.op = Op::Param(distance + 1),
            _ => {}
        });
        Ok(writer.module)
    };
    let (first_own_array, mut modules) = (program.module.interface.arrays.len(), Vec::new());
    if !shadows.is_empty() {
        let tangent = write(&program, false)?;
        restore::choose_restored_arrays(&mut program, mirror);
        log::add_logs(&mut program, capacity);
        modules.push(write(&program, true)?);
        let fits = tangent.interface.static_shared_bytes() <= MAX_STATIC_SHARED_BYTES;
        modules.extend(fits.then_some(tangent));
    }
    let is_own = |inst: &Inst| program.is_own_check(inst);
    let may_fault = modules.iter().any(|it| any_inst(&it.body.statements, is_own));
    let scratch = program.active_scratch().chain(program.restored.iter().copied());
    let locals = scratch.filter(|&id| program.module.interface.array(id).is_local());
    uncleared.extend(BTreeSet::from_iter(locals));
    let kernels = modules.into_iter().zip(["adjoint", "tangent"]).map(|(mut module, kind)| {
        module.interface.name = format!("{} ({kind})", module.interface.name);
        let own = (first_own_array as u32..module.interface.arrays.len() as u32).map(ArrayId);
        let uncleared = uncleared
            .iter()
            .copied()
            .chain(own.filter(|&id| module.interface.array(id).is_local()));
        let origin = Origin { shape, uncleared: uncleared.collect() };
        make_versions(finish(module)?, Some(origin), mirror)
    });
    let kernels: Vec<_> = kernels.collect::<Result<_, _>>()?;

    let interface = &program.module.interface;
    let arrays = floats.into_iter().map(|(id, floats)| {
        let uses = |test| kernels.iter().any(|it| uses(&it.unoptimised, id, test));
        let shadow = shadows.iter().find(|it| it.0 == id).map(|it| it.1.array);
        DerivedArray {
            words: interface.array(id).words(),
            floats,
            shadow: shadow.map(|it| interface.array(it).words()),
            is_read: uses(|_| true),
            is_written: uses(|op| op.effect() != Effect::Read),
            kept_by: shadow.map_or(Vec::new(), |it| keeping_versions(&kernels[0], it)),
        }
    });
    let arrays = arrays.collect();
    let doubles_shared_bytes = program.active_scratch().any(|id| {
        interface.array(id).space == Space::DynamicShared && program.restored.contains(&id)
    });
    Ok(Derivatives {
        kernels,
        argument_words,
        arrays,
        scalars,
        first_table_word,
        depends_on_order,
        may_fault,
        doubles_shared_bytes,
    })
}

/// The names of the adjoint's versions that can leave `shadow` as it is, on any device.
fn keeping_versions(adjoint: &Kernel, shadow: ArrayId) -> Vec<&'static str> {
    let asks = Op::Param(flag_word(&adjoint.interface, shadow, flags::IS_KEPT));
    let keeps = |Version { body, .. }: &&Version| {
        !uses(body, shadow, |op| op.effect() != Effect::Read)
            || any_inst(&body.statements, |inst| inst.op == asks)
    };
    let (keeping, others): (Vec<_>, Vec<_>) =
        adjoint.versions.iter().chain(&adjoint.cpu_versions).partition(keeps);
    let names = keeping.iter().map(|it| it.name);
    let names = names.filter(|&name| others.iter().all(|other| other.name != name));
    BTreeSet::from_iter(names).into_iter().collect()
}

/// The word of one of a shadow's [`flags`].
fn flag_word(interface: &Interface, shadow: ArrayId, flag: usize) -> u32 {
    (interface.array(shadow).words().strides().end + flag - HEADER_WORDS) as u32
}

/// Takes the kernel's body, with every call inlined but those that count as one operation here. It
/// comes with its [bounded products](offsets::bounded_products).
fn flatten(module: &mut Module, mirror: bool) -> (Region, FxHashSet<Var>) {
    let kept = (0..).map(FunctionId).zip(&module.functions).filter_map(|(id, function)| {
        match function.role {
            Role::Math | Role::Detach | Role::Chain => Some((id, Op::PureCall(id))),
            Role::WarpSum | Role::BlockSum => Some((id, Op::Call(id))),
            Role::User | Role::Library | Role::Cold => None,
        }
    });
    let mut sites = Sites::default();
    let mut body = inline::inline(module, &module.body, &Kept::from_iter(kept), &mut sites);
    let pipeline = Pipeline::of(module, mirror);
    pipeline.clean(&mut body, Effort::Unroll);
    // Stores keep apart only at indices that aren't negative. Loops stay as the front end makes them.
    let mut findings = analyse(&module.interface, &body, Trust::Nothing);
    findings.steppings.clear();
    findings.apply(&mut body);
    pipeline.clean(&mut body, Effort::Plain);
    // An element that stays in a variable needs no log.
    pipeline.run("scalar replacement", &mut body, replace_with_scalars);
    pipeline.run("loop-invariant code motion", &mut body, hoist_invariants);
    pipeline.clean(&mut body, Effort::Plain);

    module.causes = sites.all.into_iter().map(|site| site.cause).collect();
    module.interface.partial_warp_site = None;
    // The launch has passed these checks, and inactive threads call the functions on anything.
    let is_check = |stmt: &Stmt| matches!(stmt, Stmt::Inst(Inst { op: Op::Check(_), .. }));
    for Function { body, .. } in &mut module.functions {
        body.statements.retain(|stmt| !is_check(stmt));
        each_stmt_mut(&mut body.statements, &mut |stmt| {
            // Only the library's functions are still called, and their loops end on anything.
            if let Stmt::Loop(repeat) = stmt {
                repeat.finite = true;
            }
            stmt.regions_mut().for_each(|region| region.retain(|stmt| !is_check(stmt)))
        });
    }
    let bounded = offsets::bounded_products(&module.interface, &body);
    module.body = Body { statements: Vec::new(), ids: body.ids };
    (body.statements, bounded)
}

/// Makes the checks in the user's own derivatives the derived kernels' own, so that they are run.
fn adopt_derivative_checks(module: &mut Module, body: &mut Region) {
    each_stmt_mut(body, &mut |stmt| {
        if let Stmt::Inst(Inst { op: Op::Check(cause), .. }) = stmt
            && module.derivative_causes.contains(&module.causes[*cause as usize])
        {
            *cause = module.add_cause(module.causes[*cause as usize].clone());
        }
    });
}

impl Program {
    fn new(
        mut module: Module,
        mut body: Region,
        shape: LaunchShape,
        bounded: FxHashSet<Var>,
    ) -> Result<Self, Diagnostic> {
        if let Some(span) = first_span(&module.functions, &body, |op| op == Op::GridBarrier) {
            return Err(Diagnostic::at(
                span,
                "a kernel that synchronises its grid can't be differentiated",
            )
            .help("split it here into two kernels"));
        }
        let message = "threads wait for each other at different places, or one goes round a barrier, so the kernel has no gradient";
        let first_own_cause = module
            .add_cause(Cause::Raise { exception: "RuntimeError".into(), message: message.into() });
        adopt_derivative_checks(&mut module, &mut body);
        let Module { interface, functions, body: Body { ids, .. }, .. } = &mut module;
        let (wait, nodes) = (chance::first_wait(&body), tree::remove_jumps(body, ids));
        let varying = Varying::of(interface, &nodes);
        let mut nodes =
            lockstep::make_lockstep(nodes, &varying, interface, functions, ids, first_own_cause);
        let opaque = rules::linearise(&mut nodes, functions, ids);

        let activity = Activity::of(&module, &nodes, &opaque)?;
        let changing = slice::changing_arrays(&module, &nodes, &bounded);
        let mut exchanges = false;
        each_node(&nodes, &mut |node| match node {
            Node::Inst(Inst { op, .. }) if op.effect() != Effect::Read => {
                let is_seen = |id| activity.has_array(id) && !module.interface.array(id).is_local();
                exchanges |= op.array().is_some_and(is_seen);
            }
            _ => {}
        });
        if let Some(span) = wait.filter(|_| exchanges) {
            let message = "the kernel has no derivative: here threads wait for each other by a lock or a flag, or by an atomic that retries";
            return Err(Diagnostic::at(span, message)
                .help("use a barrier, an atomic `add`, or two kernels"));
        }
        let (logs, restored, rereads) = Default::default();
        Ok(Self {
            module,
            nodes,
            shape,
            activity,
            bounded,
            changing,
            exchanges,
            varying,
            logs,
            restored,
            rereads,
            first_own_cause,
        })
    }

    /// Whether it is a check that the original kernel lacks.
    fn is_own_check(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Check(cause) if cause >= self.first_own_cause)
    }

    /// The shared and local arrays that have derivatives.
    fn active_scratch(&self) -> impl Iterator<Item = ArrayId> {
        let arrays = (0..).map(ArrayId).zip(&self.module.interface.arrays);
        arrays
            .filter(|(id, it)| (it.is_shared() || it.is_local()) && self.activity.has_array(*id))
            .map(|it| it.0)
    }

    /// The type in which to clear an array: the widest that it is accessed as.
    fn widest_access(&self, array: ArrayId) -> Type {
        let mut widest = Type::F32;
        each_node(&self.nodes, &mut |node| match node {
            Node::Inst(inst) if inst.op.access().is_some_and(|it| it.array == array) => {
                widest = if inst.accessed_type().bytes() == 8 { Type::F64 } else { widest };
            }
            _ => {}
        });
        widest
    }
}

fn add_word(interface: &mut Interface, name: String, kind: WordKind) -> u32 {
    interface.words.push(Word { name, kind });
    interface.words.len() as u32 - 1
}

/// Adds an argument like `array` for its derivatives, and its [`flags`].
fn add_shadow(interface: &mut Interface, mut array: Array) -> Shadow {
    let (id, layout, name) =
        (ArrayId(interface.arrays.len() as u32), array.words(), format!("d_{}", array.name));
    let word = add_word(interface, name.clone(), WordKind::Address(id));
    for (words, what, kind) in [
        (layout.extents(), "shape", WordKind::Extent),
        (layout.strides(), "stride", WordKind::Stride),
    ] {
        (0..words.len())
            .for_each(|axis| _ = add_word(interface, format!("{name}_{what}{axis}"), kind));
    }
    let [flag, ..] = ["has", "zero", "keep"]
        .map(|flag| add_word(interface, format!("{flag}_{name}"), WordKind::Scalar(Type::Bool)));
    array.space =
        Space::Global { word, rank: layout.rank as u32, strided: layout.strided, writable: true };
    Shadow { array: interface.add_array(Array { name, ..array }), flag: Some(flag), distance: None }
}

fn uses(body: &Body, array: ArrayId, test: fn(Op) -> bool) -> bool {
    any_inst(&body.statements, |inst| inst.op.array() == Some(array) && test(inst.op))
}

/// Makes a module of the kind that the front end gives.
fn finish(mut module: Module) -> Result<Module, Diagnostic> {
    for id in (0..module.interface.arrays.len() as u32).map(ArrayId) {
        let is_written = uses(&module.body, id, |op| op.effect() != Effect::Read);
        if let Space::Global { writable, .. } = &mut module.interface.arrays[id.0 as usize].space {
            *writable = is_written;
        }
    }
    each_stmt_mut(&mut module.body.statements, &mut |stmt| {
        if let Stmt::Inst(inst) = stmt
            && let Op::PureCall(callee) = inst.op
        {
            inst.op = Op::Call(callee);
        }
    });
    let bodies = module.functions.iter_mut().map(|function| &mut function.body);
    for Body { statements, ids } in bodies.chain([&mut module.body]) {
        words::shuffle_words(statements, ids);
    }
    let bytes: u64 =
        module.interface.arrays.iter().map(|array| u64::from(array.local_bytes())).sum();
    if bytes > LOCAL_BYTES {
        let message = format!(
            "the kernel's gradient needs {bytes} bytes in each thread, past the limit of {LOCAL_BYTES}"
        );
        return Err(Diagnostic::in_declaration(message)
            .help("lower `saved_values`, or use smaller local arrays"));
    }
    Ok(module)
}
