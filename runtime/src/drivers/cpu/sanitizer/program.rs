//! Decodes a kernel's bytecode, and works out once what its threads would otherwise each look up.

use std::ops::Range;

use super::arithmetic::{self, Function};
use crate::abi::bytecode::{self, Array, Bytecode, Instruction, Line, Module};

pub(super) struct Program {
    pub arrays: Vec<Array<'static>>,
    pub tables: &'static [&'static [u8]],
    pub lines: Vec<Line<'static>>,
    pub texts: Vec<&'static str>,
    /// A thread's registers when it starts.
    pub registers: Box<[u64]>,
    pub steps: Vec<Step>,
    /// For each array, the bytes of its smallest access.
    pub grains: Vec<i64>,
    loops: Vec<Range<usize>>,
}

pub(super) struct Step {
    pub line: usize,
    pub instruction: Instruction,
    /// What a `Compute` gives. For an `Access`, from the old bits and the operands: what a load
    /// gives, or what the others store.
    pub function: Function,
}

impl Program {
    /// `None` if the bytecode is malformed, which would be a fault of the compiler.
    pub fn load(bytecode: &Bytecode) -> Option<Program> {
        let Module { arrays, lines, texts, kernel } = Module::decode(bytecode.encoded)?;
        let (mut grains, mut loops) = (vec![8; arrays.len()], Vec::new());
        let mut steps = Vec::with_capacity(kernel.steps.len());
        for bytecode::Step { line, instruction } in kernel.steps {
            let (at, mut function): (_, Function) = (steps.len(), |_, _, _| 0);
            match instruction {
                Instruction::Compute { op, ty, .. } => function = arithmetic::function(op, ty)?,
                Instruction::Access(bytecode::Access { op, ty, array, .. }) => {
                    function = arithmetic::access(op, ty, arrays[array].space)?;
                    grains[array] = grains[array].min(ty.bytes().into());
                }
                Instruction::Goto { step } | Instruction::Unless { step, .. } if step <= at => {
                    loops.push(step..at);
                }
                _ => {}
            }
            steps.push(Step { line, instruction, function });
        }
        let mut registers = kernel.constants;
        registers.resize(kernel.registers, 0);
        let (tables, registers) = (bytecode.tables, registers.into());
        Some(Program { arrays, tables, lines, texts, registers, steps, grains, loops })
    }

    /// Whether no way leads from the step `from` back to the step `to`.
    pub fn is_past(&self, from: usize, to: usize) -> bool {
        from > to && !self.loops.iter().any(|body| body.contains(&from) && body.contains(&to))
    }
}
