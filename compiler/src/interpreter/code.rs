//! A body as a flat list of steps, so that a thread can pause at a barrier.

use rustc_hash::FxHashMap;

use super::quick::Quick;
use crate::ir::*;

pub(super) enum Step {
    Inst(Inst),
    Quick(Quick),
    /// Goes to the step of this number unless the condition holds.
    Unless(Value, usize),
    Goto(usize),
    Jump(Label, Values),
    Assign(Vec<Var>, Values),
    /// Goes to the step of this number if the counter is used up.
    Test(Counter, usize),
    Advance(Counter),
    /// Starts an iteration of a loop that polls.
    Poll,
}

/// A kernel's code, and that of its functions.
pub(super) struct Program {
    pub kernel: Code,
    pub functions: Vec<Code>,
    pub cycles: Vec<Vec<FunctionId>>,
    /// What it is the code of, if its checks don't have their sites yet.
    pub module: Option<Module>,
}

impl Program {
    pub fn of(kernel: &Body, functions: &[Function]) -> Self {
        let cycles = cycles(functions, &kernel.statements);
        let functions = functions.iter().map(|function| Code::of(&function.body)).collect();
        Self { kernel: Code::of(kernel), functions, cycles, module: None }
    }
}

#[derive(Default)]
pub(super) struct Code {
    pub steps: Vec<Step>,
    /// The variables that a jump sets, and the step that it goes to.
    pub targets: FxHashMap<Label, (Vec<Var>, usize)>,
    /// Each variable's register, by its index.
    pub registers: Vec<usize>,
    pub register_count: usize,
}

impl Code {
    fn of(body: &Body) -> Self {
        let registers = vec![usize::MAX; body.ids.var_count()];
        let mut code = Self { registers, register_count: 1, ..Self::default() };
        code.region(&body.statements);
        code
    }

    fn declare(&mut self, var: Var) {
        self.registers[var.index()] = self.register_count;
        self.register_count += 1;
    }

    /// Leaves room for a step whose destination is not known yet.
    fn reserve(&mut self) -> usize {
        self.steps.push(Step::Goto(self.steps.len() + 1));
        self.steps.len() - 1
    }

    fn region(&mut self, region: &[Stmt]) {
        for stmt in region {
            stmt.results().iter().for_each(|&var| self.declare(var));
            match stmt {
                Stmt::Inst(inst) => self.steps.push(
                    Quick::of(inst, &self.registers)
                        .map_or_else(|| Step::Inst(inst.clone()), Step::Quick),
                ),
                Stmt::If { condition, then, otherwise, .. } => {
                    let test = self.reserve();
                    self.region(then);
                    let skip = self.reserve();
                    self.steps[test] = Step::Unless(*condition, self.steps.len());
                    self.region(otherwise);
                    self.steps[skip] = Step::Goto(self.steps.len());
                }
                Stmt::Block { label, results, body } => self.labelled(*label, results, body),
                Stmt::Loop(repeat) => self.repeat(repeat),
                Stmt::Jump { label, args } => self.steps.push(Step::Jump(*label, args.clone())),
            }
        }
    }

    fn labelled(&mut self, label: Label, vars: &[Var], body: &[Stmt]) {
        self.region(body);
        self.targets.insert(label, (vars.to_vec(), self.steps.len()));
    }

    fn repeat(&mut self, repeat: &Loop) {
        self.steps.push(Step::Assign(repeat.params.clone(), repeat.init.clone()));
        if let Some(Counter { index, start, .. }) = repeat.counter {
            self.declare(index);
            self.steps.push(Step::Assign(vec![index], Values::from_slice(&[start])));
        }
        let top = self.reserve();
        self.steps.extend(repeat.polls().then_some(Step::Poll));
        self.labelled(repeat.label, &repeat.params, &repeat.body);
        self.steps.extend(repeat.counter.map(Step::Advance));
        self.steps.push(Step::Goto(top));
        if let Some(counter) = repeat.counter {
            self.steps[top] = Step::Test(counter, self.steps.len());
        }
    }
}
