//! Builds a differentiable kernel's adjoint and tangent, to be run like any other.

use super::Build;
use crate::front::{self, Translated};
use crate::ir::{Kernel, Op, any_inst};
use crate::passes::gradient::differentiate;
use crate::{Options, Request};

impl Build {
    /// The kernel itself, its adjoint and its tangent. A thread may save `capacity` values.
    ///
    /// # Errors
    /// The messages, if any is refused.
    pub fn with_derivatives(request: &Request, capacity: u32) -> Result<Vec<Self>, String> {
        let original = Self::new(request)?;
        let options = Options { differentiable: Some(capacity), ..request.options.clone() };
        let (mut translated, outcome) = front::translate(&Request { options, ..request.clone() });
        let Some(Translated::Threads(module)) = translated.pop() else {
            return Err(format!("{:?}", outcome.errors));
        };
        let (sources, shape) = (module.interface.sources.clone(), original.kernel.interface.shape);
        let derived = differentiate(module, shape, capacity, request.options.mirror)
            .map_err(|error| error.render(&sources, false).full)?;
        Ok([original].into_iter().chain(derived.kernels.into_iter().map(Self::of_kernel)).collect())
    }

    /// The name of each word that a [`Launch`](super::Launch) gives.
    pub fn word_names(&self) -> Vec<&str> {
        let interface = &self.kernel.interface;
        let given = &interface.words[..interface.words.len() - interface.derived.len()];
        given.iter().map(|word| &*word.name).collect()
    }

    /// Whether any version reads the word of this name.
    pub fn reads(&self, name: &str) -> bool {
        let Kernel { interface, versions, cpu_versions, .. } = &self.kernel;
        let is_it = |word: u32| interface.words[word as usize].name == name;
        versions.iter().chain(cpu_versions).any(|version| {
            any_inst(&version.body.statements, |inst| matches!(inst.op, Op::Param(it) if is_it(it)))
        })
    }

    /// The name of the array that a [`Place`](super::Place) is in.
    pub fn array_name(&self, array: usize) -> &str {
        &self.kernel.interface.arrays[array].name
    }
}
