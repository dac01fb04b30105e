//! The functions that stay calls. One takes the shared arrays that it uses after its arguments.

use std::collections::BTreeSet;

use super::flow::Exits;
use super::memory::declared_type;
use super::syntax::{Expr, Node, render, type_name};
use super::{Printer, memory};
use crate::ir::*;

/// The shared arrays that `region` uses, itself or through its calls.
pub(super) fn shared_arrays(kernel: &Kernel, region: &[Stmt]) -> BTreeSet<ArrayId> {
    let mut arrays = BTreeSet::new();
    each_reachable_inst(&kernel.functions, region, |inst| {
        arrays.extend(inst.op.array().filter(|&array| kernel.interface.array(array).is_shared()));
    });
    arrays
}

pub(super) fn definition(kernel: &Kernel, id: FunctionId) -> String {
    let Function { params, results, body, .. } = &kernel.functions[id.index()];
    let mut printer = Printer::new(kernel, body);
    let mut names = vec![None; params.len()];
    each_inst(&body.statements, |inst| {
        if let Op::Argument(at) = inst.op {
            names[at as usize] = Some(printer.name(inst.results[0]));
        }
    });
    let scalars = params.iter().zip(names).map(|(&ty, name)| match name {
        Some(name) => format!("{} {name}", type_name(ty)),
        None => type_name(ty).to_owned(),
    });
    let (mut params, mut nodes): (Vec<_>, Vec<_>) = (scalars.collect(), Vec::new());
    for (&id, (name, _)) in &printer.arrays {
        match kernel.interface.array(id) {
            array if array.is_shared() => {
                params.push(format!("{}* {name}", type_name(declared_type(array))))
            }
            array => nodes.extend(memory::declaration(array, name).map(Node::Line)),
        }
    }
    nodes.extend(printer.region(&body.statements, Exits::default()));
    let mut statements = String::new();
    render(&nodes, 1, &mut statements);

    let [name, several] = &printer.functions[id.index()];
    let field = |(at, &ty): (usize, &Type)| format!(" {} item{at};", type_name(ty));
    let (declaration, result) = match results[..] {
        [] => (String::new(), "void"),
        [only] => (String::new(), type_name(only)),
        _ => {
            let fields: String = results.iter().enumerate().map(field).collect();
            (format!("struct {several} {{{fields} }};\n"), several.as_str())
        }
    };
    let params = params.join(", ");
    format!(
        "{declaration}static __device__ __noinline__ {result} {name}({params}) {{\n{statements}}}\n\n"
    )
}

impl Printer<'_> {
    pub fn call(&self, callee: FunctionId, args: &[Expr]) -> Expr {
        let arrays =
            shared_arrays(self.kernel, &self.kernel.functions[callee.index()].body.statements);
        let arrays = arrays.iter().map(|array| Expr::primary(&self.arrays[array].0));
        Expr::call(
            &self.functions[callee.index()][0],
            &Vec::from_iter(args.iter().cloned().chain(arrays)),
        )
    }
}
