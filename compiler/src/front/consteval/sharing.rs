//! Lets the kernels of a module share one evaluation of it, so that a tool can go through them all
//! in linear time. Reading a kernel mostly leaves the module as it was. Whatever may not, such as a
//! factory's call or an import, ends the sharing, and the next kernel starts afresh.

use std::cell::RefCell;
use std::path::PathBuf;

use super::value::{Time, now};
use super::{Evaluator, Scope, consts};
use crate::request::{Body, Literal, Record, Request};

/// The state just after the kernel's module has run.
pub(super) struct Checkpoint {
    pub module: Scope,
    time: Time,
    consts: Vec<consts::Const>,
    exhausted: [usize; 2],
    /// The record types among the module's globals, once they are known.
    #[cfg_attr(not(feature = "inspect"), expect(dead_code))]
    pub records: Option<Vec<Record>>,
}

#[derive(Default)]
struct Pool {
    spare: Option<Evaluator>,
}

thread_local!(static POOL: RefCell<Option<Pool>> = const { RefCell::new(None) });

/// Shares modules within `work`, on this thread. Their files are taken not to change meanwhile.
#[cfg(feature = "inspect")]
pub(crate) fn sharing_modules<T>(work: impl FnOnce() -> T) -> T {
    POOL.set(Some(Pool::default()));
    let result = work();
    POOL.take();
    result
}

/// All of a request that the evaluation of its module depends on.
fn inputs(request: &Request) -> Option<(&PathBuf, &PathBuf, String, &[String])> {
    fn is_plain(literal: &Literal) -> bool {
        match literal {
            Literal::Tuple(items) => items.iter().all(is_plain),
            other => !matches!(other, Literal::Python(_)),
        }
    }
    let Request { body: Body::File { path, .. }, root, consts, generics, .. } = request else {
        return None;
    };
    // Python in a constant may do anything. `Debug` tells 0.0 from -0.0.
    let is_shareable = consts.iter().all(|(_, literal)| is_plain(literal));
    is_shareable.then(|| {
        (root, path, format!("{consts:?} {}", request.options.lazy_imports), &generics[..])
    })
}

impl Evaluator {
    /// An evaluator for the request's kernel, in which its module may have run already.
    pub fn for_kernel(request: &Request) -> Self {
        let spare = POOL.with_borrow_mut(|pool| pool.as_mut()?.spare.take());
        match spare.filter(|spare| inputs(&spare.request) == inputs(request)) {
            Some(spare) => Self { request: request.clone(), ..spare },
            None => Self::new(request),
        }
    }

    /// Keeps this for the next kernel, if modules are shared and this one is unchanged.
    pub fn recycle(mut self) {
        let Some(checkpoint) = &self.checkpoint else { return };
        if checkpoint.exhausted == self.exhausted && self.lost.is_none() {
            self.consts = checkpoint.consts.clone();
            self.sources.drop_last_attributes();
            POOL.with_borrow_mut(|pool| pool.replace(Pool { spare: Some(self) }));
        }
    }

    pub(super) fn set_checkpoint(&mut self, module: &Scope) {
        let is_shared = POOL.with_borrow(Option::is_some) && inputs(&self.request).is_some();
        self.checkpoint = is_shared.then(|| Checkpoint {
            module: module.clone(),
            time: now(),
            consts: self.consts.clone(),
            exhausted: self.exhausted,
            records: None,
        });
    }

    /// Code of `scope` is run or given up, which may change anything.
    pub(super) fn note_running(&mut self, scope: &Scope) {
        self.checkpoint.take_if(|_| !scope.is_library());
    }

    /// A variable or an object that was made at `born` changes.
    pub(super) fn note_mutation(&mut self, born: Time) {
        self.checkpoint.take_if(|checkpoint| born < checkpoint.time);
    }
}
