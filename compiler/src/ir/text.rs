//! The IR's text form, which snapshots and pass tests read.

use std::fmt::{self, Display, Formatter, Write};

use rustc_hash::FxHashMap;

use super::*;

/// Numbers variables and labels in order of appearance, so that equal trees read the same.
struct Printer<'a> {
    interface: &'a Interface,
    vars: FxHashMap<Var, usize>,
    labels: FxHashMap<Label, usize>,
    out: String,
}

impl Version {
    pub fn text(&self, interface: &Interface) -> String {
        let mut out = format!("{} {}\n", self.name, interface.name);
        for condition in &self.conditions {
            let _ = writeln!(out, "  requires {}", condition.text(interface));
        }
        out + &self.body.text(interface)
    }
}

impl Kernel {
    /// The GPU's versions, then the functions that they call.
    pub fn text(&self) -> String {
        let function = |(number, function): (usize, &Function)| {
            format!("function{number} {}\n{}", function.name, function.body.text(&self.interface))
        };
        let versions = self.versions.iter().map(|version| version.text(&self.interface));
        versions
            .chain(self.functions.iter().enumerate().map(function))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl Body {
    pub fn text(&self, interface: &Interface) -> String {
        let (vars, labels) = Default::default();
        let mut printer = Printer { interface, vars, labels, out: String::new() };
        printer.region(&self.statements, 1);
        printer.out
    }
}

impl Display for Const {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.ty {
            Type::Bool => write!(f, "{}", self.bits != 0),
            Type::F32 => write!(f, "{:?}", self.float() as f32),
            Type::F64 => write!(f, "{:?}", self.float()),
            _ => write!(f, "{}", self.int()),
        }
    }
}

impl Printer<'_> {
    fn line(&mut self, depth: usize, text: &str) {
        let _ = writeln!(self.out, "{:1$}{text}", "", depth * 2);
    }

    fn region(&mut self, region: &[Stmt], depth: usize) {
        for stmt in region {
            let head = self.head(stmt);
            self.line(depth, &head);
            for (at, inner) in stmt.regions().enumerate() {
                if at == 1 && !inner.is_empty() {
                    self.line(depth, "else");
                }
                self.region(inner, depth + 1);
            }
        }
    }

    fn head(&mut self, stmt: &Stmt) -> String {
        match stmt {
            Stmt::Inst(inst) => {
                let (results, op) = (self.results(&inst.results), self.op(inst.op));
                format!("{results}{op}{}", self.operands(&inst.args))
            }
            Stmt::If { condition, .. } => format!("if {}", self.value(*condition)),
            Stmt::Block { label, results, .. } => {
                format!("{}block {}", self.results(results), self.label(*label))
            }
            Stmt::Loop(repeat) => self.loop_head(repeat),
            Stmt::Jump { label, args } => {
                format!("jump {}{}", self.label(*label), self.operands(args))
            }
        }
    }

    fn loop_head(&mut self, repeat: &Loop) -> String {
        let mut head = format!("loop {}", self.label(repeat.label));
        if let Some(Counter { index, start, stop, step, stepping }) = repeat.counter {
            let (index, bounds) = (self.results(&[index]), self.operands(&[start, stop, step]));
            let _ = write!(head, " for {index}{}{bounds}", format!("{stepping:?}").to_lowercase());
        }
        for (param, init) in repeat.params.iter().zip(&repeat.init) {
            let _ = write!(head, " with {}{}", self.results(&[*param]), self.value(*init));
        }
        if repeat.polls() { head + " polled" } else { head }
    }

    fn op(&self, op: Op) -> String {
        let place = |access: Access| {
            let name = &self.interface.array(access.array).name;
            match access.displacement {
                0 => format!(" {name}"),
                displacement => format!(" {name}{displacement:+}"),
            }
        };
        let variant = |variant: &dyn fmt::Debug| format!(".{variant:?}").to_lowercase();
        let detail = match op {
            Op::Param(word) => format!(" {}", self.interface.words[word as usize].name),
            Op::ThreadIdx(axis) | Op::BlockIdx(axis) | Op::BlockDim(axis) | Op::GridDim(axis) => {
                variant(&axis)
            }
            Op::StandIn(axis) => variant(&axis),
            Op::Side(side) => variant(&side),
            Op::Round(rounding) => variant(&rounding),
            Op::Approximate(function) => variant(&function),
            Op::Native(Native::Pair(half)) | Op::TileProduct(Factors::Half(half)) => variant(&half),
            Op::Halves((half, op)) => variant(&op) + &variant(&half),
            Op::Native(native) => variant(&native),
            Op::TileProduct(factors) => variant(&factors),
            Op::Signal((_, signal)) => variant(&signal),
            Op::Transfer((_, map)) | Op::Send((_, map)) => format!(" #{map}"),
            Op::Fence(scope) => variant(&scope),
            Op::Shuffle(mode) => variant(&mode),
            Op::Distribute(true) => ".transposed".into(),
            Op::WaitCopies(number) | Op::WaitProducts(number) | Op::Argument(number) => {
                format!(" {number}")
            }
            Op::Call(callee) | Op::PureCall(callee) => format!(" function{}", callee.0),
            Op::Check(number) | Op::Print(number) => format!(" #{number}"),
            Op::Atomic((access, atomic)) => variant(&atomic) + &place(access),
            Op::Clear(array) => place(Access::plain(array)),
            _ => op.access().map(place).unwrap_or_default(),
        };
        format!("{}{detail}", op.row().name)
    }

    fn results(&mut self, vars: &[Var]) -> String {
        let typed = |&var: &Var| format!("{}: {}", self.value(var.into()), var.ty.name());
        let list = vars.iter().map(typed).collect::<Vec<_>>().join(", ");
        if vars.is_empty() { list } else { list + " = " }
    }

    fn operands(&mut self, values: &[Value]) -> String {
        let list: Vec<_> = values.iter().map(|&value| format!(" {}", self.value(value))).collect();
        list.join(",")
    }

    fn value(&mut self, value: Value) -> String {
        let next = self.vars.len();
        match value {
            Value::Var(var) => format!("%{}", self.vars.entry(var).or_insert(next)),
            Value::Const(constant) => constant.to_string(),
        }
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        format!("@{}", self.labels.entry(label).or_insert(next))
    }
}
