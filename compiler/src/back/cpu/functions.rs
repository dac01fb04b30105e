//! The functions that stay calls. One whose threads wait for each other is a future.

use super::body::{Mode, Printer, tuple};
use super::{Text, version};
use crate::ir::*;

/// Prints each function that some version calls.
pub(super) fn print(text: &mut Text, kernel: &Kernel) {
    let Kernel { interface, functions, cpu_versions, .. } = kernel;
    let mut called = Vec::from_iter(
        cpu_versions.iter().flat_map(|it| reachable(functions, &it.body.statements)),
    );
    called.sort_unstable();
    called.dedup();
    for id in called {
        let Function { name, params, results, body, .. } = &functions[id.index()];
        let params =
            params.iter().enumerate().map(|(at, ty)| format!("argument{at}: {}", ty.name()));
        let params = params.collect::<Vec<_>>().join(", ");
        let results = tuple(results.iter().map(|ty| ty.name().into()));
        let waits = any_inst(&body.statements, |inst| inst.op.is_collective());
        emit!(text, "// {}", name.escape_default());
        if waits {
            let context = "thread: rt::cpu::Thread<'_>, seat: &rt::cpu::Seat, shape: rt::Geometry";
            emit!(text, "async unsafe fn function{}({context}, {params}) -> {results} {{", id.0);
            text.line("unsafe {");
        } else {
            emit!(text, "unsafe fn function{}({params}) -> {results} {{", id.0);
            text.line("rt::cpu::outlined(#[inline(always)] move || unsafe {");
        }
        let arrays = version::used_arrays(&body.statements);
        version::launch_arrays(text, interface, &arrays);
        version::thread_arrays(text, interface, &arrays);
        let mode = if waits { Mode::Future } else { Mode::Loop };
        Printer::new(text, interface, mode).region(&body.statements);
        text.line(if waits { "}" } else { "})" });
        text.line("}\n");
    }
}
