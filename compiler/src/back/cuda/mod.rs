//! Prints a kernel as CUDA C++ for people to read.
//!
//! The text needs no include and no flag, takes the same words as the PTX, and gives the same
//! results and fault reports.

mod calls;
mod flow;
mod helpers;
mod memory;
mod names;
mod operation;
mod plan;
mod syntax;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use self::flow::{Exits, Goal};
use self::names::Namer;
use self::plan::Plan;
use self::syntax::{Expr, Node, comment, identifiers, render, type_name};
use crate::ir::*;

/// A longer expression gets a variable even if it is used once.
const FOLDED_WIDTH: usize = 56;

struct Printer<'a> {
    kernel: &'a Kernel,
    interface: &'a Interface,
    ids: &'a Ids,
    plan: Plan,
    namer: Namer,
    /// The name of each function, and of the struct for its results.
    functions: Vec<[String; 2]>,
    /// The name of each argument word.
    words: Vec<String>,
    /// The name and declared type of each array that is used.
    arrays: BTreeMap<ArrayId, (String, Type)>,
    values: FxHashMap<Var, Expr>,
    goals: FxHashMap<Label, Goal>,
    /// The C++ labels that have a `goto` and are yet to be printed.
    gotos: FxHashMap<Goal, String>,
    has_checks: bool,
}

/// The text of the version that is right for every launch.
pub(crate) fn print(kernel: &Kernel) -> String {
    let interface = &kernel.interface;
    let body = &kernel.cpu_versions.last().expect("a kernel has a version").body;
    let mut printer = Printer::new(kernel, body);
    let exits = Exits { end: Some(Goal::Return), ..Exits::default() };
    let mut statements = String::new();
    render(&printer.region(&body.statements, exits), 1, &mut statements);
    let mut declarations = String::new();
    render(&printer.declarations(&statements), 1, &mut declarations);

    let gap = if declarations.is_empty() { "" } else { "\n" };
    let (arguments, signature) = (printer.arguments(), signature(interface));
    let called = reachable(&kernel.functions, &body.statements);
    let functions: String = called.into_iter().map(|id| calls::definition(kernel, id)).collect();
    let code =
        format!("{functions}{arguments}\n{signature} {{\n{declarations}{gap}{statements}}}\n");
    let (name, helpers) = (comment(&interface.name), helpers::needed_by(&code));
    format!("// The kernel {name}, translated from Python by chalco.\n\n{helpers}\n{code}")
}

fn signature(interface: &Interface) -> String {
    let limits = match (interface.max_threads, interface.min_blocks, interface.max_registers) {
        (Some(threads), Some(blocks), _) => format!("__launch_bounds__({threads}, {blocks}) "),
        (Some(threads), None, _) => format!("__launch_bounds__({threads}) "),
        (None, _, Some(registers)) => format!("__maxnreg__({registers}) "),
        (None, _, None) => String::new(),
    };
    let parameter = if is_indirect(interface) { "const Arguments*" } else { "Arguments" };
    format!("extern \"C\" __global__ void {limits}{}({parameter} args)", interface.entry())
}

fn is_indirect(interface: &Interface) -> bool {
    !interface.has_inline_words()
}

impl<'a> Printer<'a> {
    fn new(kernel: &'a Kernel, body: &'a Body) -> Self {
        let (interface, mut namer) = (&kernel.interface, Namer::new());
        // The suffixes keep clear of CUDA's own functions.
        let names = |function: &Function| {
            ["fn", "results"].map(|suffix| namer.like(&format!("{}_{suffix}", function.name)))
        };
        let functions = kernel.functions.iter().map(names).collect();
        let words: Vec<_> = interface.words.iter().map(|word| namer.like(&word.name)).collect();
        let mut used = calls::shared_arrays(kernel, &body.statements);
        each_inst(&body.statements, |inst| used.extend(inst.op.array()));
        let describe = |id| {
            let array = interface.array(id);
            let name = if let Space::Global { word, .. } = array.space {
                words[word as usize].clone()
            } else {
                namer.like(&array.name)
            };
            (id, (name, memory::declared_type(array)))
        };
        let arrays = used.into_iter().map(describe).collect();
        let has_checks = any_inst(&body.statements, |inst| matches!(inst.op, Op::Check(_)));
        let (ids, plan, (values, goals, gotos)) = (&body.ids, Plan::new(body), Default::default());
        Self {
            kernel,
            interface,
            ids,
            plan,
            namer,
            functions,
            words,
            arrays,
            values,
            goals,
            gotos,
            has_checks,
        }
    }

    /// The struct that the launch's words make.
    fn arguments(&self) -> String {
        let field = |(word, name): (u32, &String)| {
            let is_address =
                matches!(self.interface.words[word as usize].kind, WordKind::Address(_));
            let is_narrow = !is_address && self.interface.word_type(word).bytes() < 8;
            let alignment = if is_narrow { "alignas(8) " } else { "" };
            format!("    {alignment}{} {name};\n", self.word_type(word))
        };
        let fields: String = (0..).zip(&self.words).map(field).collect();
        format!("struct Arguments {{\n    Launch launch;\n{fields}}};\n")
    }

    fn word_type(&self, word: u32) -> String {
        let WordKind::Address(id) = self.interface.words[word as usize].kind else {
            return type_name(self.interface.word_type(word)).into();
        };
        let array = self.interface.array(id);
        let element = type_name(memory::declared_type(array));
        if array.is_writable() {
            format!("{element}*")
        } else {
            format!("const {element}* __restrict__")
        }
    }

    /// Declares what `statements` use.
    fn declarations(&self, statements: &str) -> Vec<Node> {
        let used: FxHashSet<_> = identifiers(statements).collect();
        let args = if is_indirect(self.interface) { "args->" } else { "args." };
        let words = (0..).zip(&self.words).map(|(word, name)| {
            (name.as_str(), format!("{} {name} = {args}{name};", self.word_type(word)))
        });
        let state = [
            ("launch", format!("const Launch launch = {args}launch;")),
            ("checks", format!("Checks checks{{{args}launch, true}};")),
            ("grid", format!("GridMember grid{{{args}launch}};")),
            ("iterations", "u32 iterations = 0;".into()),
        ];
        let needed = words.chain(state).filter(|(name, _)| used.contains(name));
        let arrays = (self.arrays.iter())
            .filter_map(|(&id, (name, _))| memory::declaration(self.interface.array(id), name));
        needed.map(|(_, line)| line).chain(arrays).map(Node::Line).collect()
    }

    fn value(&mut self, value: Value) -> Expr {
        match value {
            Value::Var(var) => self.name(var),
            Value::Const(constant) => Expr::literal(constant),
        }
    }

    /// What stands for `var`: its folded expression or its name, which it gets on first use.
    fn name(&mut self, var: Var) -> Expr {
        let host = self.plan.host(var);
        let new = || match self.ids.name(host) {
            Some(name) => Expr::primary(self.namer.like(name)),
            None => Expr::primary(self.namer.temporary()),
        };
        self.values.entry(host).or_insert_with(new).clone()
    }

    fn define(&mut self, var: Var, value: Expr, out: &mut Vec<Node>) {
        if self.plan.is_folded(var) && value.text.len() <= FOLDED_WIDTH {
            self.values.insert(var, value);
        } else if self.plan.is_used(var) {
            out.push(Node::Line(format!("{} {} = {value};", type_name(var.ty), self.name(var))));
        }
    }
}
