//! The functions that stay calls. Each argument and result is passed in eight bytes.

use super::registers::exact;
use super::{Printer, emit};
use crate::ir::*;

fn name(id: FunctionId) -> String {
    format!("function{}", id.0)
}

/// The type that carries a `ty`, since nothing shorter than a register can be passed.
fn passed(ty: Type) -> Type {
    match ty {
        _ if ty.bytes() >= 4 => ty,
        _ if ty.is_signed() => Type::I32,
        _ => Type::U32,
    }
}

/// The declaration of `count` values, unless that is none.
fn parameter(name: &str, count: usize) -> Option<String> {
    (count > 0).then(|| format!(".param .align 8 .b8 {name}[{}]", 8 * count))
}

impl Printer<'_> {
    /// The definition of the function whose body has been printed.
    pub(super) fn definition(&self, id: FunctionId, function: &Function) -> String {
        let results = parameter("results", function.results.len()).map(|it| format!("({it}) "));
        let arguments = parameter("arguments", function.params.len()).unwrap_or_default();
        let (python, results) = (function.name.escape_default(), results.unwrap_or_default());
        format!("// {python}\n.func {results}{}({arguments})\n{}", name(id), self.braces())
    }

    pub(super) fn call(&mut self, callee: FunctionId, inst: &Inst) {
        self.report_faults();
        let (given, taken) =
            (parameter("given", inst.args.len()), parameter("taken", inst.results.len()));
        self.code += "  {\n";
        given.iter().chain(&taken).for_each(|declaration| emit!(self, "{declaration}"));
        self.pass("given", &inst.args);
        let (results, arguments) =
            (taken.map_or("", |_| "(taken), "), given.map_or("", |_| "given"));
        emit!(self, "call {results}{}, ({arguments})", name(callee));
        for (at, &result) in inst.results.iter().enumerate() {
            let register = self.receive("taken", at, result.ty);
            self.registers.bind(result, register);
        }
        self.code += "  }\n";
        inst.results.iter().for_each(|&result| self.share_addresses(result));
    }

    pub(super) fn pass(&mut self, parameter: &str, values: &[Value]) {
        for (at, &value) in values.iter().enumerate() {
            let register = if value.ty() == Type::Bool {
                self.cast(value, Type::U32)
            } else {
                self.register(value)
            };
            emit!(
                self,
                "st.param.{} [{parameter}+{}], {register}",
                exact(passed(value.ty())),
                8 * at
            );
        }
    }

    pub(super) fn receive(&mut self, parameter: &str, at: usize, ty: Type) -> String {
        let loaded = self.load_one("ld.param", &format!("[{parameter}+{}]", 8 * at), passed(ty));
        self.normalised(loaded, ty)
    }
}
