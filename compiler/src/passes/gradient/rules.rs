//! The derivative of each pure operation, which both modes share. Those of math functions are in
//! `library/derivatives.py`, and come here as [`Role::Chain`].

use std::f64::consts::{LN_2, LOG2_E};

use rustc_hash::FxHashSet;

use super::tree::*;
use crate::ir::*;

/// Follows each operation on floats with its [`Node::Linear`]. Returns the results of those that have no
/// derivative.
pub(super) fn linearise(
    nodes: &mut Nodes,
    functions: &[Function],
    ids: &mut Ids,
) -> FxHashSet<Var> {
    let mut rules = Rules { functions, opaque: Default::default() };
    rules.region(nodes, ids);
    rules.opaque
}

struct Rules<'a> {
    functions: &'a [Function],
    opaque: FxHashSet<Var>,
}

/// A factor and a condition, for each operand in turn.
type Slopes = Vec<(Value, Value)>;

impl Rules<'_> {
    fn region(&mut self, nodes: &mut Nodes, ids: &mut Ids) {
        for mut node in std::mem::take(nodes) {
            node.regions_mut().for_each(|inner| self.region(inner, ids));
            let inst = match &node {
                Node::Inst(inst) if inst.op.effect() == Effect::Pure => inst.clone(),
                _ => {
                    nodes.push(node);
                    continue;
                }
            };
            nodes.push(node);
            if inst.args.iter().any(|arg| arg.ty().is_float()) {
                self.inst(&inst, Appender { ids, out: nodes, span: inst.span });
            }
        }
    }

    fn inst(&mut self, inst: &Inst, mut to: Appender<'_>) {
        let Some(partials) = self.partials(inst, &mut to) else {
            return self.opaque.extend(inst.results.iter().filter(|it| it.ty != Type::Bool));
        };
        let term = |(operand, (factor, when)): (&Value, _)| {
            Some(Partial { operand: operand.as_var().filter(|it| it.ty.is_float())?, factor, when })
        };
        let terms = Vec::from_iter(inst.args.iter().zip(partials).filter_map(term));
        to.out.extend((!terms.is_empty()).then(|| Node::Linear(inst.results[0], terms)));
    }

    fn partials(&self, inst: &Inst, to: &mut Appender<'_>) -> Option<Slopes> {
        let y = Value::from(*inst.results.first()?);
        let role = inst.op.callee().map(|callee| self.functions[callee.index()].role);
        if matches!(inst.op, Op::Round(_)) || role == Some(Role::Detach) {
            return Some(Vec::new());
        } else if !y.ty().is_float() {
            return (inst.op == Op::Cast).then(Vec::new);
        }
        let number = |value| Value::float(y.ty(), value);
        let (one, always) = (number(1.0), |factor| (factor, Value::TRUE));
        Some(match (inst.op, &inst.args[..]) {
            (Op::Cast, _) => vec![always(one)],
            (Op::Neg, _) => vec![always(number(-1.0))],
            (Op::Add, _) => vec![always(one), always(one)],
            (Op::Sub, _) => vec![always(one), always(number(-1.0))],
            (Op::Mul | Op::Fma, &[a, b, ..]) => vec![always(b), always(a), always(one)],
            (Op::Div, &[_, b]) => {
                let inverse = to.binary(Op::Div, one, b);
                let ratio = to.binary(Op::Mul, y, inverse);
                vec![always(inverse), always(to.unary(Op::Neg, ratio))]
            }
            (Op::Select, &[condition, ..]) => {
                vec![always(one), (one, condition), (one, to.unary(Op::Not, condition))]
            }
            (Op::Min | Op::Max, &[a, b]) => {
                let is_tie = to.test(Op::Eq, a, b);
                let share = to.select(is_tie, number(0.5), one);
                vec![(share, to.test(Op::Eq, y, a)), (share, to.test(Op::Eq, y, b))]
            }
            (Op::Abs | Op::CopySign, &[a, ..]) => {
                let [from, sign] = [a, y].map(|it| to.binary(Op::CopySign, one, it));
                vec![(to.binary(Op::Mul, from, sign), to.is_nonzero(a))]
            }
            (Op::Sqrt | Op::Approximate(Approximation::Sqrt), _) => {
                // Code that takes a root often divides by it too.
                let inverse = to.binary(Op::Div, one, y);
                vec![always(to.binary(Op::Mul, inverse, number(0.5)))]
            }
            (Op::Approximate(function), &[a]) => {
                let (factor, scale) = match function {
                    Approximation::Reciprocal => (to.binary(Op::Mul, y, y), -1.0),
                    Approximation::Exp2 => (y, LN_2),
                    Approximation::Log2 => {
                        (to.unary(Op::Approximate(Approximation::Reciprocal), a), LOG2_E)
                    }
                    Approximation::Sin => (to.unary(Op::Approximate(Approximation::Cos), a), 1.0),
                    Approximation::Cos => (to.unary(Op::Approximate(Approximation::Sin), a), -1.0),
                    Approximation::Sqrt => return None,
                };
                vec![always(to.binary(Op::Mul, factor, number(scale)))]
            }
            (_, &[_, _, slope]) if role == Some(Role::Chain) => {
                vec![always(one), always(slope)]
            }
            _ => return None,
        })
    }
}
