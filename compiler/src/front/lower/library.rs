//! Calls into the compiler's own Python library.

use std::rc::Rc;

use super::promotion::NumberType;
use super::value::{Num, Val};
use super::{Lowerer, Result};
use crate::diagnostic::Category;
use crate::front::consteval::{Function, Object};
use crate::front::syntax::ast::Def;
use crate::ir::Role;
use crate::request::Dtype;

/// The functions that only unusual arguments lead to.
const COLD: [&str; 1] = ["reduce_huge_angle"];

impl Lowerer {
    /// Calls a math function of the library. 16-bit floats are passed as `float32`.
    pub(super) fn library(&mut self, module: &str, name: &str, args: &[Num]) -> Result<Val> {
        let plain = |num: &Num| if num.dtype().is_half() { Dtype::F32 } else { num.dtype() };
        let args = args.iter().map(|num| Num { kind: plain(num).into(), ..*num }.into()).collect();
        let function = self.library_function(module, name)?;
        self.with_math_derivative((module, name), args, |this, args| {
            this.call_as(
                &function,
                &format!("{module}.{name}"),
                Role::Math,
                this.plain_args(args),
                true,
            )
        })
    }

    pub(super) fn call_library(&mut self, module: &str, name: &str, args: Vec<Val>) -> Result<Val> {
        let function = self.library_function(module, name)?;
        self.call_function(&function, self.plain_args(args), true)
    }

    pub(super) fn library_function(&mut self, module: &str, name: &str) -> Result<Rc<Function>> {
        match self.evaluator.library(module, name)? {
            Some(Object::Function(function)) => Ok(function),
            _ => {
                let error = self.error(format!("`{module}.{name}` is not available in a kernel"));
                Err(error.because(Category::Unsupported).into())
            }
        }
    }

    pub(super) fn role_of(&self, def: &Def) -> Role {
        match self.evaluator.sources.is_library(def.span) {
            true if COLD.contains(&&*def.name) => Role::Cold,
            true => Role::Library,
            false => Role::User,
        }
    }

    /// Calls a function of the library whose result has type `kind`.
    pub(super) fn library_number(
        &mut self,
        module: &str,
        name: &str,
        args: &[Num],
        kind: NumberType,
    ) -> Result<Num> {
        let result = self.library(module, name, args)?;
        Ok(self.convert(self.number(&result)?, kind))
    }
}
