//! Forward mode: each operation is followed by its counterpart on tangents.

use super::slice::{Slice, Sweep};
use super::tree::*;
use super::writer::{Key, Writer};
use crate::diagnostic::Diagnostic;
use crate::ir::*;

impl Writer<'_> {
    pub(super) fn tangent_kernel(&mut self) -> Result<(), Diagnostic> {
        let program = self.program;
        program.active_scratch().for_each(|id| self.add_twin(id));
        let slice = Slice::of(program, &program.nodes, Sweep::Tangent);
        slice.refuse_chance(&program.nodes)?;
        self.forward_all(&program.nodes, &slice);
        Ok(())
    }

    fn tangent_of(&self, operand: Value) -> Value {
        operand.as_var().map_or(Value::zero(operand.ty()), |var| self.get(Key::Derivative(var)))
    }

    /// It comes before the node's own work, which `is_computed` says that there is.
    pub(super) fn tangent(&mut self, node: &Node, is_computed: bool) {
        match node {
            Node::Inst(inst) => self.tangent_of_inst(inst, is_computed),
            Node::Assign(pairs) => {
                let pairs = pairs.iter().filter(|pair| self.program.activity.has(pair.0));
                let tangents = Vec::from_iter(pairs.map(|&(cell, it)| (cell, self.tangent_of(it))));
                tangents.into_iter().for_each(|(cell, it)| self.set(Key::Derivative(cell), it));
            }
            Node::Linear(result, terms) => {
                let sum = terms.iter().fold(Value::zero(result.ty), |sum, term| {
                    self.add_term(sum, self.tangent_of(term.operand.into()), term)
                });
                self.set(Key::Derivative(*result), sum);
            }
            _ => {}
        }
    }

    fn tangent_of_inst(&mut self, inst: &Inst, is_computed: bool) {
        self.span = inst.span;
        if !is_computed {
            self.order_like(inst);
        }
        let result = inst.results.first().copied().filter(|&it| self.program.activity.has(it));
        let tangent = match (inst.op, result) {
            (Op::Clear(array), _) => {
                return self.push(None, Op::Clear(self.shadows[&array].array), &[]);
            }
            (Op::Store(_) | Op::Atomic(_), _) => {
                let (tangent, (access, offset, guard)) =
                    (self.tangent_of(inst.args[2]), self.shadow(inst));
                let (old, op) = match inst.op {
                    Op::Store(_) => (None, Op::Store(access)),
                    _ => (Some(self.var(tangent.ty())), Op::Atomic((access, AtomicOp::Add))),
                };
                return self.push(old, op, &[offset, guard, tangent]);
            }
            (_, None) => return,
            (Op::Load(_), Some(result)) => {
                let (access, offset, guard) = self.shadow(inst);
                self.emit(Op::Load(access), &[offset, guard], result.ty)
            }
            (Op::Param(word), Some(result)) => {
                let (access, offset, guard) = self.scalar(word);
                let tangent = self.emit(Op::Load(access), &[offset, guard], Type::F64);
                self.cast(tangent, result.ty)
            }
            (Op::Shuffle(_), Some(result)) => {
                let args = [inst.args[0], self.tangent_of(inst.args[1]), self.value(inst.args[2])];
                self.emit(inst.op, &args, result.ty)
            }
            (sum, Some(result)) => self.emit(sum, &[self.tangent_of(inst.args[0])], result.ty),
        };
        self.set(Key::Derivative(inst.results[0]), tangent);
    }
}
