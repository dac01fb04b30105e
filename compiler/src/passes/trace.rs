//! Records what each pass did, for the tests of the passes.

use std::cell::RefCell;

use super::{Pipeline, Unroll};
use crate::ir::{Body, Interface, Version};

thread_local! {
    static RUNS: RefCell<Option<Vec<PassRun>>> = const { RefCell::new(None) };
}

pub(crate) struct PassRun {
    pub name: String,
    pub before: Body,
    pub after: Body,
}

/// The result of `work`, and the passes that it ran.
pub(crate) fn traced<T>(work: impl FnOnce() -> T) -> (T, Vec<PassRun>) {
    RUNS.set(Some(Vec::new()));
    (work(), RUNS.take().unwrap_or_default())
}

/// The CPU's own versions, which a mirrored build leaves out.
pub(crate) fn cpu_versions(interface: &Interface, mut body: Body) -> Vec<Version> {
    let pipeline = Pipeline { interface, mirror: true };
    pipeline.clean(&mut body, Unroll::No);
    pipeline.cpu_versions(body)
}

pub(super) fn recording<T>(
    name: &str,
    pass: impl FnOnce(&Interface, &mut Body) -> T,
) -> impl FnOnce(&Interface, &mut Body) -> T {
    move |interface, body| {
        let before = RUNS.with_borrow(|runs| runs.is_some().then(|| statements_of(body)));
        let result = pass(interface, body);
        RUNS.with_borrow_mut(|runs| {
            if let Some((runs, before)) = runs.as_mut().zip(before) {
                runs.push(PassRun { name: name.into(), before, after: statements_of(body) });
            }
        });
        result
    }
}

/// Leaves out the variables' names, which are most of a body's size.
fn statements_of(body: &Body) -> Body {
    Body { statements: body.statements.clone(), ..Body::default() }
}
