//! Flattens a body into the steps of a listing. The runtime's `cpu/sanitizer/listing.rs` reads them.
//!
//! A step is a line of text: a name, a type, the number of a source line, then its own numbers.

use std::fmt::{Debug, Write};

use rustc_hash::{FxHashMap, FxHashSet};

use super::influence;
use crate::ir::*;
use crate::source::{FileId, Span};

pub(super) struct Steps<'a> {
    pub out: String,
    /// The file, the number and the text of each source line.
    pub lines: Vec<(&'a str, u32, &'a str)>,
    /// What `print` writes between its operands, and the names of variables.
    pub texts: Vec<&'a str>,
    /// The bits in the first registers, sorted.
    pub constants: Vec<u64>,
    pub most_registers: usize,
    interface: &'a Interface,
    ids: &'a Ids,
    line_numbers: FxHashMap<(FileId, u32), usize>,
    line: usize,
    /// Each variable's register. Those of a region are free again after it.
    registers: Vec<usize>,
    next_register: usize,
    labels: usize,
    targets: FxHashMap<Label, (usize, &'a [Var])>,
    used: FxHashSet<Var>,
    compared: FxHashSet<Var>,
    /// The calls whose loads are not plain ones, and what is added to their name.
    special_loads: FxHashMap<Span, &'static str>,
}

impl<'a> Steps<'a> {
    pub fn of(interface: &'a Interface, body: &'a Body) -> Self {
        let (mut constants, mut special_loads) = (Vec::new(), FxHashMap::default());
        each_stmt(&body.statements, &mut |stmt| {
            stmt.each_operand(|value| {
                if let Value::Const(constant) = value {
                    constants.push(constant.bits);
                }
            });
        });
        each_inst(&body.statements, |inst| match inst.op {
            // `ldcv`, `ldcg` and the atomics that are loops mean to see other threads' atomics.
            Op::Fence(_) | Op::CompareSwap(_) => _ = special_loads.insert(inst.span, ".listening"),
            Op::StoreAsync(_) => _ = special_loads.insert(inst.span, ".async"),
            _ => {}
        });
        constants.sort_unstable();
        constants.dedup();
        let mut steps = Self {
            out: String::new(),
            lines: Vec::new(),
            texts: Vec::new(),
            most_registers: constants.len(),
            next_register: constants.len(),
            constants,
            interface,
            ids: &body.ids,
            line_numbers: FxHashMap::default(),
            line: 0,
            registers: vec![0; body.ids.var_count()],
            labels: 0,
            targets: FxHashMap::default(),
            used: influence::used(&body.statements),
            compared: influence::compared(interface, &body.statements),
            special_loads,
        };
        steps.region(&body.statements);
        steps
    }

    fn step(&mut self, name: &str, ty: Type, numbers: &[usize]) {
        let _ = write!(self.out, "{name} {} {}", ty.name(), self.line);
        numbers.iter().for_each(|number| _ = write!(self.out, " {number}"));
        self.out.push('\n');
    }

    fn control(&mut self, name: &str, numbers: &[usize]) {
        self.step(name, Type::Bool, numbers);
    }

    fn locate(&mut self, span: Span) {
        let sources = &*self.interface.sources;
        let line = sources.line(span);
        self.line = *self.line_numbers.entry((span.file, line)).or_insert_with(|| {
            self.lines.push((&sources.file(span.file).name, line, sources.line_text(span)));
            self.lines.len() - 1
        });
    }

    fn register(&self, value: Value) -> usize {
        match value {
            Value::Var(var) => self.registers[var.index()],
            Value::Const(constant) => self.constants.partition_point(|&bits| bits < constant.bits),
        }
    }

    fn new_register(&mut self) -> usize {
        self.next_register += 1;
        self.most_registers = self.most_registers.max(self.next_register);
        self.next_register - 1
    }

    fn declare(&mut self, vars: &[Var]) {
        vars.iter().for_each(|var| self.registers[var.index()] = self.new_register());
    }

    fn new_label(&mut self) -> usize {
        self.labels += 1;
        self.labels - 1
    }

    fn region(&mut self, region: &'a [Stmt]) {
        let first_register = self.next_register;
        for stmt in region {
            if !matches!(stmt, Stmt::Loop(_)) {
                self.declare(stmt.results());
            }
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If { condition, then, otherwise, span } => {
                    let (second, end) = (self.new_label(), self.new_label());
                    self.locate(*span);
                    self.control("unless", &[self.register(*condition), second]);
                    self.region(then);
                    if !diverges(then) {
                        self.control("goto", &[end]);
                    }
                    self.control("label", &[second]);
                    self.region(otherwise);
                    self.control("label", &[end]);
                }
                Stmt::Block { label, results, body } => self.labelled(*label, results, body),
                Stmt::Loop(repeat) => self.repeat(repeat),
                Stmt::Jump { label, args } => {
                    let (target, vars) = self.targets[label];
                    self.assign(vars, args);
                    self.control("goto", &[target]);
                }
            }
        }
        self.next_register = first_register;
    }

    fn labelled(&mut self, label: Label, vars: &'a [Var], body: &'a [Stmt]) {
        let end = self.new_label();
        self.targets.insert(label, (end, vars));
        self.region(body);
        self.control("label", &[end]);
    }

    fn repeat(&mut self, repeat: &'a Loop) {
        let (top, end) = (self.new_label(), self.new_label());
        let steering = if repeat.finite { Vec::new() } else { influence::steering(repeat) };
        self.declare(&steering);
        let deciding_registers = self.next_register;
        for param in repeat.params.iter().filter(|param| !steering.contains(param)) {
            self.declare(&[*param]);
        }
        self.locate(repeat.span);
        self.assign(&repeat.params, &repeat.init);
        if let Some(Counter { index, start, .. }) = repeat.counter {
            self.declare(&[index]);
            self.assign(&[index], &[start]);
        }
        self.control("label", &[top]);
        if let Some(Counter { index, stop, stepping, .. }) = repeat.counter {
            assert_eq!(stepping, Stepping::Up, "the loops of a listing count their iterations");
            let goes_on = self.new_register();
            self.step("lt", index.ty, &[goes_on, self.register(index.into()), self.register(stop)]);
            self.control("unless", &[goes_on, end]);
        }
        if !repeat.finite {
            self.control("poll", &[deciding_registers]);
        } else if repeat.polls() {
            self.control("poll", &[]);
        }
        self.labelled(repeat.label, &repeat.params, &repeat.body);
        if let Some(Counter { index, step, .. }) = repeat.counter {
            let register = self.register(index.into());
            self.step("add", index.ty, &[register, register, self.register(step)]);
        }
        self.control("goto", &[top]);
        self.control("label", &[end]);
    }

    /// Sets all of `vars` at once.
    fn assign(&mut self, vars: &[Var], values: &[Value]) {
        let pair = |(&var, &value): (&Var, &Value)| [var.into(), value].map(|it| self.register(it));
        let mut moves: Vec<_> =
            vars.iter().zip(values).map(pair).filter(|[to, from]| to != from).collect();
        let first_register = self.next_register;
        for at in 0..moves.len() {
            let from = moves[at][1];
            if moves[..at].iter().any(|earlier| earlier[0] == from) {
                moves[at][1] = self.new_register();
                self.control("copy", &[moves[at][1], from]);
            }
        }
        moves.iter().for_each(|registers| self.control("copy", registers));
        self.next_register = first_register;
    }

    /// An operation's numbers are its results' registers, its operands', then its details.
    fn inst(&mut self, inst: &Inst) {
        let Inst { results, op, args, span } = inst;
        let is_used = results.iter().any(|var| self.used.contains(var));
        if op.effect() == Effect::Pure && !is_used {
            return;
        }
        self.locate(*span);
        let values = results.iter().map(|&var| var.into()).chain(args.iter().copied());
        let mut numbers: Vec<_> = values.map(|value| self.register(value)).collect();
        let (mut name, mut ty) =
            (op.row().name.to_owned(), args.first().map_or(Type::Bool, |arg| arg.ty()));
        let mut variant = |variant: &dyn Debug| name += &format!(".{variant:?}").to_lowercase();
        if let Some(Access { array, displacement }) = op.access() {
            assert_eq!(displacement, 0, "only passes displace an access");
            ty = inst.accessed_type();
            numbers.push(array.0 as usize);
        }
        match *op {
            Op::Param(word) => numbers.push(HEADER_WORDS + word as usize),
            Op::ThreadIdx(axis) | Op::BlockIdx(axis) | Op::BlockDim(axis) | Op::GridDim(axis) => {
                numbers.push(axis as usize);
            }
            Op::Cast => variant(&results[0].ty),
            Op::Round(rounding) => variant(&rounding),
            Op::Approximate(function) => variant(&function),
            Op::Fence(scope) => variant(&scope),
            Op::Shuffle(mode) => variant(&mode),
            Op::Distribute(transposed) => variant(&transposed),
            Op::Check(number) | Op::WaitCopies(number) | Op::Clear(ArrayId(number)) => {
                numbers.push(number as usize)
            }
            Op::Load(_) => name += self.special_loads.get(span).unwrap_or(&""),
            Op::Atomic((_, atomic)) => {
                variant(&atomic);
                numbers.extend(self.fate(results[0]));
            }
            Op::CompareSwap(_) => numbers.extend(self.fate(results[0])),
            Op::Assigned => {
                numbers.push(self.texts.len());
                self.texts.push(
                    args[0].as_var().and_then(|flag| self.ids.name(flag)).unwrap_or_default(),
                );
            }
            Op::Print(format) => self.pieces(format, args),
            _ => {}
        }
        self.step(&name, ty, &numbers);
    }

    /// Whether an atomic's result is used, and whether it is compared.
    fn fate(&self, result: Var) -> [usize; 2] {
        [&self.used, &self.compared].map(|vars| vars.contains(&result).into())
    }

    fn pieces(&mut self, format: u32, operands: &[Value]) {
        let mut operands = operands.iter();
        for piece in &self.interface.formats[format as usize] {
            match piece {
                Piece::Text(text) => {
                    self.control("text", &[self.texts.len()]);
                    self.texts.push(text);
                }
                Piece::Operand(ty) => {
                    let operand = *operands.next().expect("a print has an operand for each piece");
                    self.step("show", *ty, &[self.register(operand)]);
                }
            }
        }
    }
}
