//! Prints what surrounds a version's body: its arguments, its arrays and the call that runs it.

use std::collections::BTreeSet;

use super::body::{Mode, Printer};
use super::{Text, conditions, segments};
use crate::analysis::schedule::Schedule;
use crate::ir::*;

/// A thread's local arrays are on the stack up to this many bytes, and on the heap after that.
const STACK_BYTES: u32 = 16 << 10;
/// A guess at the iterations of a loop whose bounds aren't constant.
const UNKNOWN_ITERATIONS: u64 = 256;
/// A guess at the operations of a function that stays a call.
const CALL_WORK: u64 = 128;

/// Prints the statements of a function that runs all blocks.
pub(super) fn print(text: &mut Text, interface: &Interface, version: &Version) {
    let statements = &version.body.statements;
    let arrays = used_arrays(statements);
    uniforms(text, interface, statements, &arrays);

    let aligned = |&id| interface.array(id).local_bytes().next_multiple_of(16);
    let local_bytes: u32 = arrays.iter().map(aligned).sum();
    let (shared_bytes, work) = (interface.static_shared_bytes(), work(statements));
    let needs = format!("shared_bytes: {shared_bytes}, local_bytes: {local_bytes}, work: {work}");
    emit!(text, "let grid = rt::cpu::Grid::new(geometry, rt::cpu::Needs {{ {needs} }});");

    let waits = match Schedule::of(interface, statements) {
        Schedule::Loop => false,
        Schedule::Segments => return segments::print(text, interface, version),
        Schedule::Futures => true,
    };
    if waits {
        let cooperative = any_inst(statements, |inst| inst.op == Op::GridBarrier);
        let run = if cooperative { "run_cooperative" } else { "run_tasks" };
        let task = "rt::cpu::task(#[inline(always)] async move { unsafe {";
        emit!(text, "grid.{run}(&move |thread, seat| {task}");
    } else {
        text.line("grid.run(#[inline(always)] move |thread| unsafe {");
    }
    thread_arrays(text, interface, &arrays);
    owned_arrays(text, version, &arrays);
    text.line("let mut sound = true;");
    text.line("let (mut iterations, mut counted) = (0u32, 0u32);");
    Printer::new(text, interface, if waits { Mode::Future } else { Mode::Loop }).region(statements);
    text.line(if waits { "}}))" } else { "})" });
}

/// Prints the constant tables that the kernel reads.
pub(super) fn tables(text: &mut Text, interface: &Interface, unoptimised: &Body) {
    for id in used_arrays(&unoptimised.statements) {
        if let Space::Table(bytes) = &interface.array(id).space {
            let (ty, data) = (format!("rt::cpu::Table<{}>", bytes.len()), bytes.escape_ascii());
            emit!(text, "static {}: {ty} = rt::cpu::Table(*b\"{data}\");\n", table_name(id));
        }
    }
}

/// The `static` that holds a table.
pub(crate) fn table_name(id: ArrayId) -> String {
    format!("TABLE{}", id.0)
}

/// Reads, once for the launch, what is the same for all threads.
fn uniforms(text: &mut Text, interface: &Interface, region: &[Stmt], arrays: &BTreeSet<ArrayId>) {
    let mut words = BTreeSet::new();
    each_inst(region, |inst| {
        if let Op::Param(word) = inst.op {
            words.insert(word);
        }
    });
    for word in words {
        emit!(text, "let word{word} = {};", conditions::word(interface, word));
    }
    text.line("let shape = *geometry;");
    launch_arrays(text, interface, arrays);
}

/// Finds the arguments and the tables among `arrays`.
pub(super) fn launch_arrays(text: &mut Text, interface: &Interface, arrays: &BTreeSet<ArrayId>) {
    for &id in arrays {
        let array = match interface.array(id).space {
            Space::Global { word, writable, .. } => {
                let kind = if writable { "Writable" } else { "ReadOnly" };
                format!("{kind}::new({})", conditions::word(interface, word))
            }
            Space::Table(_) => format!("ReadOnly::table(&{}.0)", table_name(id)),
            Space::Shared { .. } | Space::DynamicShared | Space::Local { .. } => continue,
        };
        emit!(text, "let array{} = rt::cpu::{array};", id.0);
    }
}

pub(super) fn shared_arrays(text: &mut Text, interface: &Interface, used: &BTreeSet<ArrayId>) {
    for &id in used {
        let start = match interface.array(id).space {
            Space::Shared { .. } => interface.shared_bytes_before(id),
            Space::DynamicShared => interface.static_shared_bytes(),
            Space::Global { .. } | Space::Table(_) | Space::Local { .. } => continue,
        };
        emit!(text, "let array{} = thread.shared.skip({start});", id.0);
    }
}

/// Drops the atomics of the arguments in which each thread has its own elements.
pub(super) fn owned_arrays(text: &mut Text, version: &Version, used: &BTreeSet<ArrayId>) {
    for id in version.owned.iter().filter(|id| used.contains(id)) {
        emit!(text, "let array{0} = array{0}.exclusive();", id.0);
    }
}

/// Finds the shared arrays, and makes the local ones.
pub(super) fn thread_arrays(text: &mut Text, interface: &Interface, used: &BTreeSet<ArrayId>) {
    shared_arrays(text, interface, used);
    let mut stack = 0;
    for &id in used {
        let number = id.0;
        let array = match interface.array(id).space {
            Space::Local { bytes } if stack + bytes <= STACK_BYTES => {
                stack += bytes;
                emit!(text, "let mut local{number} = [0u128; {}];", bytes.div_ceil(16));
                format!("rt::cpu::Exclusive::new(&raw mut local{number} as *mut u8)")
            }
            Space::Local { bytes } => {
                emit!(text, "let local{number} = rt::cpu::Bytes::zeroed({bytes});");
                format!("local{number}.array()")
            }
            Space::Global { .. }
            | Space::Table(_)
            | Space::Shared { .. }
            | Space::DynamicShared => continue,
        };
        emit!(text, "let array{number} = {array};");
    }
}

pub(crate) fn used_arrays(region: &[Stmt]) -> BTreeSet<ArrayId> {
    let mut arrays = BTreeSet::new();
    each_inst(region, |inst| arrays.extend(inst.op.array()));
    arrays
}

/// A guess at how many operations a thread runs.
fn work(region: &[Stmt]) -> u64 {
    let one = |stmt: &Stmt| {
        let is_call = matches!(stmt, Stmt::Inst(inst) if inst.op.callee().is_some());
        let own = if is_call { CALL_WORK } else { 1 };
        let inside = stmt.regions().map(|inner| work(inner)).fold(own, u64::saturating_add);
        let Stmt::Loop(repeat) = stmt else { return inside };
        let iterations = repeat.counter.and_then(|counter| counter.constant_trip_count());
        inside.saturating_mul(iterations.map_or(UNKNOWN_ITERATIONS, |iterations| iterations as u64))
    };
    region.iter().map(one).fold(0, u64::saturating_add)
}
