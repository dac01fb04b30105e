//! Shows that each iteration of a loop has elements of its own in an array.

use chalco_contract::MAX_EXTENT;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lockstep::Group;
use super::tree::*;
use crate::analysis::range::{Interval, Trust, analyse};
use crate::ir::*;

/// A checked index times no more than this does not wrap.
const LARGEST_FACTOR: i128 = (1 << 64) / MAX_EXTENT as i128;

/// The products and shifts of a body that can't wrap round to the offset of another iteration: those that range
/// analysis has bounded, and those of an index that has just been checked.
pub(super) fn bounded_products(interface: &Interface, body: &Body) -> FxHashSet<Var> {
    if !any_stmt(&body.statements, |stmt| matches!(stmt, Stmt::Loop(_))) {
        return FxHashSet::default();
    }
    let (findings, mut bounded) = (analyse(interface, body, Trust::Nothing), FxHashSet::default());
    let mut search = |region: &[Stmt]| {
        let mut checked = FxHashSet::default();
        for stmt in region {
            let Stmt::Inst(Inst { op, results, args, .. }) = stmt else { continue };
            match op {
                Op::Within => checked.extend(args[0].as_var()),
                Op::Mul | Op::Shl if results[0].ty == Type::I64 => {
                    let is_bounded = args.iter().any(|arg| arg.is_among(&checked))
                        || findings.interval(results[0].into()) != Interval::of(Type::I64);
                    bounded.extend(is_bounded.then_some(results[0]));
                }
                _ => {}
            }
        }
    };
    each_stmt(&body.statements, &mut |stmt| stmt.regions().for_each(|region| search(region)));
    bounded
}

/// Whether no iteration touches an element of `array` that another does. In a loop with no barrier or the
/// like, that need be shown only for one thread, since anything else is a race.
pub(super) fn iterations_keep_apart(
    module: &Module,
    kernel: &[Node],
    repeat: &Repeat,
    array: ArrayId,
    bounded: &FxHashSet<Var>,
) -> bool {
    let is_alone = Group::within(&repeat.body, &module.functions).is_none();
    let Some(Counter { index, .. }) = repeat.counter.filter(|_| is_alone) else { return false };
    let (definitions, strides) = Default::default();
    let changing = assigned(&repeat.body).into_iter().chain([index]).collect();
    let (mut offsets, mut accesses) =
        (Offsets { index, definitions, changing, strides, bounded }, Vec::new());
    each_node(&repeat.body, &mut |node| match node {
        Node::Inst(inst) => {
            offsets.definitions.extend(inst.results.iter().map(|&it| (it, inst)));
            offsets.changing.extend(&inst.results);
            accesses.extend((inst.op.array() == Some(array)).then_some(inst));
        }
        Node::Loop(inner) => offsets.changing.extend(inner.counter.map(|it| it.index)),
        _ => {}
    });
    let own = module.interface.array(array);
    let words = if let Space::Global { .. } = own.space { own.words().strides() } else { 0..0 };
    each_node(kernel, &mut |node| match node {
        Node::Inst(Inst { op: Op::Param(word), results, .. })
            if words.contains(&(HEADER_WORDS + *word as usize)) =>
        {
            offsets.strides.extend(results)
        }
        _ => {}
    });
    offsets.differ(&accesses).unwrap_or(false)
}

/// How the offsets into one array depend on a loop's index.
struct Offsets<'a> {
    index: Var,
    definitions: FxHashMap<Var, &'a Inst>,
    /// What may change from one iteration to the next.
    changing: FxHashSet<Var>,
    /// The array's. It is written, so one that is zero is of an axis with one element at most.
    strides: FxHashSet<Var>,
    bounded: &'a FxHashSet<Var>,
}

impl Offsets<'_> {
    /// Whether they are all parts of one element, which each iteration has to itself.
    fn differ(&self, accesses: &[&Inst]) -> Option<bool> {
        let split = |inst: &&Inst| {
            let offset = inst.op.access().map(|_| inst.args[0])?;
            let sum = offset.as_var().and_then(|it| self.definitions.get(&it));
            let sum = sum.filter(|it| it.op == Op::Add && offset.ty() == Type::I64);
            let (start, part) =
                sum.and_then(|it| Some((it.args[0], it.args[1].as_int()?))).unwrap_or((offset, 0));
            Some(((start, inst.accessed_type()), part))
        };
        let places = accesses.iter().map(split).collect::<Option<Vec<_>>>()?;
        let (first, parts) = (places.first()?.0, || places.iter().map(|it| it.1));
        let is_narrow = parts().max()? - parts().min()? < self.unit(first.0)?;
        Some(is_narrow && places.iter().all(|it| it.0 == first))
    }

    /// A least distance between what `value` is in any two iterations.
    fn unit(&self, value: Value) -> Option<i128> {
        let var = value.as_var()?;
        if var == self.index {
            return Some(1);
        }
        let inst = self.definitions.get(&var).filter(|_| var.ty == Type::I64)?;
        let (inner, fixed) = match inst.args[..] {
            [only] if inst.op == Op::Cast => return self.unit(only),
            [a, b] if !b.is_among(&self.changing) => (a, b),
            [a, b] if !a.is_among(&self.changing) && inst.op != Op::Shl => (b, a),
            _ => return None,
        };
        let factor = match inst.op {
            Op::Add | Op::Sub => 1,
            Op::Mul if fixed.is_among(&self.strides) => 1,
            _ if !self.bounded.contains(&var) => return None,
            Op::Mul => fixed.as_int()?.abs(),
            Op::Shl => 1 << fixed.as_int()?.min(63),
            _ => return None,
        };
        Some(self.unit(inner)? * factor).filter(|&it| it <= LARGEST_FACTOR)
    }
}
