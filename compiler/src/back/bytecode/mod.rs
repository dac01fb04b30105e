//! Prints the unoptimised body as the bytecode that the runtime's sanitizer interprets.
//!
//! chalco-contract defines the instructions. `flow` flattens the statements and allocates registers,
//! and `operation` has the instruction for each operation.

mod flow;
mod operation;

use chalco_contract::bytecode::{self, Instruction, Line, Module, Register, Step};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cpu::{table_name, used_arrays};
use crate::analysis::influence;
use crate::ir::*;
use crate::source::{FileId, Span};

/// The Rust item `BYTECODE`. It refers to the tables that [`super::cpu::print`] writes.
pub(crate) fn print(kernel: &Kernel) -> String {
    let Kernel { interface, unoptimised, .. } = kernel;
    let (arrays, tables) = arrays(interface, unoptimised);
    let mut printer = ModulePrinter {
        interface,
        module: Module { arrays, ..Module::default() },
        lines: FxHashMap::default(),
    };
    printer.module.kernel = printer.function(unoptimised);

    let encoded = printer.module.encode();
    let tables = Vec::from_iter(tables.into_iter().map(|id| format!("&{}.0", table_name(id))));
    let fields =
        format!("encoded: b\"{}\", tables: &[{}]", encoded.escape_ascii(), tables.join(", "));
    format!(
        "pub static BYTECODE: rt::bytecode::Bytecode = rt::bytecode::Bytecode {{ {fields} }};\n"
    )
}

/// Each array of the interface, and the tables among them that the body reads.
fn arrays<'a>(interface: &'a Interface, body: &Body) -> (Vec<bytecode::Array<'a>>, Vec<ArrayId>) {
    let (used, mut tables) = (used_arrays(&body.statements), Vec::new());
    let describe = |(id, array): (ArrayId, &'a Array)| {
        let space = match array.space {
            _ if !used.contains(&id) => bytecode::Space::Unused,
            Space::Global { writable, .. } => {
                bytecode::Space::Argument { words: array.words(), writable }
            }
            Space::Shared { bytes } => bytecode::Space::Shared(bytes as usize),
            Space::DynamicShared => bytecode::Space::DynamicShared,
            Space::Local { bytes } => bytecode::Space::Local(bytes as usize),
            Space::Table(_) => {
                tables.push(id);
                bytecode::Space::Table(tables.len() - 1)
            }
        };
        let item_bytes = (array.element.bytes() * array.unit) as usize;
        bytecode::Array { name: &array.name, item_bytes, shape: array.shape.clone(), space }
    };
    ((0..).map(ArrayId).zip(&interface.arrays).map(describe).collect(), tables)
}

/// Gathers what the functions of a module share.
struct ModulePrinter<'a> {
    interface: &'a Interface,
    module: Module<'a>,
    /// The index of each source line in the module.
    lines: FxHashMap<(FileId, u32), usize>,
}

/// Prints one function.
struct Printer<'a, 'm> {
    shared: &'m mut ModulePrinter<'a>,
    ids: &'a Ids,
    /// Its constants are sorted. Until it is finished, a jump's `step` is an index into `labels`.
    function: bytecode::Function,
    /// The source line of the next step.
    line: usize,
    /// Each variable's register. Those of a region are free again after it.
    registers: Vec<Register>,
    next_register: Register,
    /// The step that each label stands before.
    labels: Vec<usize>,
    /// Where a jump goes, and the variables that it sets.
    targets: FxHashMap<Label, (usize, &'a [Var])>,
    used: FxHashSet<Var>,
    compared: FxHashSet<Var>,
}

impl<'a> ModulePrinter<'a> {
    fn function(&mut self, body: &'a Body) -> bytecode::Function {
        let mut constants = Vec::new();
        each_stmt(&body.statements, &mut |stmt| {
            stmt.each_operand(|value| constants.extend(value.as_const().map(|it| it.bits)));
        });
        constants.sort_unstable();
        constants.dedup();
        let registers = constants.len();
        let mut printer = Printer {
            ids: &body.ids,
            function: bytecode::Function { constants, registers, steps: Vec::new() },
            line: 0,
            registers: vec![0; body.ids.var_count()],
            next_register: registers,
            labels: Vec::new(),
            targets: FxHashMap::default(),
            used: influence::used(&body.statements),
            compared: influence::compared(self.interface, &body.statements),
            shared: self,
        };
        printer.region(&body.statements);

        let Printer { mut function, labels, .. } = printer;
        for Step { instruction, .. } in &mut function.steps {
            if let Instruction::Goto { step } | Instruction::Unless { step, .. } = instruction {
                *step = labels[*step];
            }
        }
        function
    }

    fn line(&mut self, span: Span) -> usize {
        let (sources, lines) = (&*self.interface.sources, &mut self.module.lines);
        let number = sources.line(span);
        *self.lines.entry((span.file, number)).or_insert_with(|| {
            let file = &sources.file(span.file).name;
            lines.push(Line { file, number, text: sources.line_text(span) });
            lines.len() - 1
        })
    }

    fn text(&mut self, text: &'a str) -> usize {
        self.module.texts.push(text);
        self.module.texts.len() - 1
    }
}

impl Printer<'_, '_> {
    fn emit(&mut self, instruction: Instruction) {
        self.function.steps.push(Step { line: self.line, instruction });
    }

    fn locate(&mut self, span: Span) {
        self.line = self.shared.line(span);
    }
}
