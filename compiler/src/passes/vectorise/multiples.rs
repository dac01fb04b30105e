//! Shows that an integer is a multiple of a power of two, given that some arguments are.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// The variables that one proof may look at.
const STEPS: u32 = 256;

/// Argument words, each with what it must be a multiple of.
pub(super) type Needs = BTreeSet<(u32, u32)>;

/// How each variable is made.
pub(super) struct Definitions<'a> {
    pub interface: &'a Interface,
    ops: FxHashMap<Var, Op>,
    sources: FxHashMap<Var, Values>,
}

#[derive(Clone, Default)]
struct Proof {
    needs: Needs,
    /// The claims that are shown, or being shown: a loop's variable may rest on itself.
    claims: FxHashSet<(Var, u32)>,
}

impl<'a> Definitions<'a> {
    pub fn of(interface: &'a Interface, region: &[Stmt]) -> Self {
        let (mut ops, mut sources) = (FxHashMap::default(), sources(region));
        each_stmt(region, &mut |stmt| match stmt {
            Stmt::Inst(inst) => ops.extend(inst.results.iter().map(|&var| (var, inst.op))),
            // An index is its start plus steps.
            Stmt::Loop(repeat) => sources
                .extend(repeat.counter.map(|c| (c.index, Values::from_slice(&[c.start, c.step])))),
            _ => {}
        });
        Self { interface, ops, sources }
    }

    /// The operation that made `value`, with its operands.
    pub fn made_by(&self, value: Value) -> Option<(Op, &[Value])> {
        let var = value.as_var()?;
        Some((*self.ops.get(&var)?, &self.sources[&var]))
    }

    /// What makes `value` a multiple of `factor`.
    pub fn multiple_of(&self, value: Value, factor: u32) -> Option<Needs> {
        let (mut proof, mut steps) = (Proof::default(), STEPS);
        self.show(value, factor, &mut proof, &mut steps).map(|()| proof.needs)
    }

    fn show(&self, value: Value, factor: u32, proof: &mut Proof, steps: &mut u32) -> Option<()> {
        let Some(var) = value.as_var().filter(|_| factor > 1) else {
            return (factor <= 1 || value.as_int()? % i128::from(factor) == 0).then_some(());
        };
        if !proof.claims.insert((var, factor)) {
            return Some(());
        }
        *steps = steps.checked_sub(1)?;
        let args = self.sources.get(&var).filter(|_| var.ty.is_integer())?;
        let (parts, factor) = match (self.ops.get(&var), args.get(1).and_then(|arg| arg.as_int())) {
            (Some(&Op::Param(word)), _)
                if self.interface.derived_words().all(|it| it.0 != word) =>
            {
                proof.needs.insert((word, factor));
                return Some(());
            }
            (Some(Op::Mul), Some(scale)) => (&args[..1], factor >> scale.trailing_zeros().min(31)),
            (Some(Op::Shl), Some(count)) => (&args[..1], factor >> count.min(31)),
            // As in the strides and extents of a view with wider elements.
            (Some(Op::Shr), Some(count @ ..4)) if factor <= WIDEST_ACCESS => {
                (&args[..1], factor << count)
            }
            (Some(Op::Mul | Op::And), _) => {
                let attempt = |&arg: &Value| {
                    let mut attempt = proof.clone();
                    self.show(arg, factor, &mut attempt, steps).map(|()| attempt)
                };
                *proof = args.iter().filter_map(attempt).min_by_key(|it| self.doubt(&it.needs))?;
                return Some(());
            }
            (Some(Op::Select), _) => (&args[1..], factor),
            (Some(Op::Add | Op::Sub | Op::Neg | Op::Or | Op::Xor | Op::Cast), _)
            | (Some(Op::Min | Op::Max | Op::Wrap) | None, _) => (&args[..], factor),
            _ => return None,
        };
        parts.iter().try_for_each(|&part| self.show(part, factor, proof, steps))
    }

    /// Orders needs by how likely a launch is to miss them. Strides are the safest.
    fn doubt(&self, needs: &Needs) -> (usize, usize) {
        let is_stride = |word: u32| self.interface.words[word as usize].kind == WordKind::Stride;
        (needs.iter().filter(|need| !is_stride(need.0)).count(), needs.len())
    }
}
