//! Calls into the compiler's own Python library.

use super::promotion::Kind;
use super::value::{Num, Val};
use super::{Lowerer, Result};
use crate::diagnostic::Category;
use crate::front::consteval::Object;
use crate::request::Dtype;

const CALLS_REMEMBERED: usize = 32;

impl Lowerer {
    /// Calls a function of the library. 16-bit floats are passed as `float32`.
    pub(super) fn library(&mut self, module: &str, name: &str, args: &[Num]) -> Result<Val> {
        let plain = |num: &Num| if num.dtype().is_half() { Dtype::F32 } else { num.dtype() };
        let path = format!("{module}.{name}");
        let args: Vec<_> = args.iter().map(|num| Num { kind: plain(num).into(), ..*num }).collect();
        let mut recent = self.build.calls.iter().rev().take(CALLS_REMEMBERED);
        // Later passes share equal operations, but not equal branches.
        if let Some((.., known)) = recent.find(|call| call.0 == path && call.1 == args) {
            return Ok(known.clone());
        }
        let result =
            self.call_library(module, name, args.iter().map(|&num| num.into()).collect())?;
        self.build.calls.push((path, args, result.clone()));
        Ok(result)
    }

    pub(super) fn call_library(&mut self, module: &str, name: &str, args: Vec<Val>) -> Result<Val> {
        let Some(Object::Function(function)) = self.evaluator.library(module, name)? else {
            return Err(self
                .error(format!("`{module}.{name}` is not available in a kernel"))
                .because(Category::Unsupported)
                .into());
        };
        self.call_function(&function, self.plain_args(args), true)
    }

    /// Calls a function of the library whose result has type `kind`.
    pub(super) fn library_number(
        &mut self,
        module: &str,
        name: &str,
        args: &[Num],
        kind: Kind,
    ) -> Result<Num> {
        let result = self.library(module, name, args)?;
        Ok(self.convert(self.number(&result)?, kind))
    }
}
