//! Records what each pass did, for the tests of the passes.

use std::cell::RefCell;

use super::{Effort, Pipeline, launch_shape, polls};
use crate::ir::{Body, Interface, Module, Op, Version, each_reachable_inst};

thread_local! {
    static RUNS: RefCell<Option<Vec<PassRun>>> = const { RefCell::new(None) };
}

pub(crate) struct PassRun {
    pub name: String,
    pub before: Body,
    pub after: Body,
}

/// The result of `work`, and the passes that it ran.
pub(crate) fn with_trace<T>(work: impl FnOnce() -> T) -> (T, Vec<PassRun>) {
    RUNS.set(Some(Vec::new()));
    (work(), RUNS.take().unwrap_or_default())
}

/// The CPU's own versions, which a mirrored build leaves out.
pub(crate) fn cpu_versions(interface: &Interface, mut body: Body) -> Vec<Version> {
    let pipeline = Pipeline { interface, functions: &[], mirror: true };
    pipeline.clean(&mut body, Effort::Plain);
    pipeline.cpu_versions(body)
}

/// Adds to the front end's module what every version of `interface` has, and optimises nothing.
pub(crate) fn make_module_runnable(interface: &Interface, module: &mut Module) {
    launch_shape::end_surplus_threads(interface, &mut module.body);
    let mut can_fault = module.functions.iter().any(|function| function.is_recursive);
    each_reachable_inst(&module.functions, &module.body.statements, |inst| {
        can_fault |= matches!(inst.op, Op::Check(_))
    });
    if can_fault {
        let bodies = module.functions.iter_mut().map(|function| &mut function.body);
        bodies.chain([&mut module.body]).for_each(|body| _ = polls::has_long_loop(body));
    }
}

pub(super) fn traced<T>(name: &str, body: &mut Body, pass: impl FnOnce(&mut Body) -> T) -> T {
    let before = RUNS.with_borrow(|runs| runs.is_some().then(|| statements_of(body)));
    let result = pass(body);
    RUNS.with_borrow_mut(|runs| {
        if let Some((runs, before)) = runs.as_mut().zip(before) {
            runs.push(PassRun { name: name.into(), before, after: statements_of(body) });
        }
    });
    result
}

/// Leaves out the variables' names, which are most of a body's size.
fn statements_of(body: &Body) -> Body {
    Body { statements: body.statements.clone(), ..Body::default() }
}
