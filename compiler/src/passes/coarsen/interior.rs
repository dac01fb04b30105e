//! Specialises a kernel for the rows that are away from the edges of its arrays.
//!
//! Clamps and tests of a neighbour's row, such as `max(y - 1, 0)` and `y + 1 < height`, are taken to
//! go the usual way. Neighbouring rows then make the very same loads, which they can share.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::passes::copy::Copier;
use crate::passes::{Emit, Writer};
use crate::source::Span;

/// A constant that is no larger is taken for the near edge.
const EDGE: i128 = 16;

/// `kernel` for the row `index`. It starts with a check that the row is inside, which has no site: in
/// lockstep, threads start again where they fail one.
pub(super) fn assume_interior(kernel: &Body, index: Var) -> Body {
    let mut inside = Interior {
        rows: [(index.into(), index.into())].into_iter().collect(),
        ..Interior::default()
    };
    let Body { mut statements, mut ids } = kernel.clone();
    let mut start = Vec::new();
    let mut writer = Writer { ids: &mut ids, out: &mut start, span: Span::default() };
    let mut holds = Value::TRUE;
    each_stmt_mut(&mut statements, &mut |stmt| {
        if let Stmt::Inst(inst) = stmt
            && let Some(test) = inside.assume(inst, &mut writer)
        {
            holds = writer.binary(Op::And, holds, test);
        }
    });
    let check = [holds, Value::i64(0), Value::i64(0)];
    start.push(Stmt::Inst(Inst::new(None, Op::Check(u32::MAX), &check, Span::default())));
    statements.splice(..0, start);
    Body { statements, ids }
}

#[derive(Default)]
struct Interior {
    /// The values that are a constant away from the index, each with its copy at the start.
    rows: FxHashMap<Value, Value>,
    /// The variables that depend only on the arguments, and their copies there.
    sizes: FxHashSet<Var>,
    start: Copier,
}

impl Interior {
    /// Replaces `inst` by its usual result if it has one, and returns the test for that.
    fn assume(&mut self, inst: &mut Inst, writer: &mut Writer) -> Option<Value> {
        let &[result] = &inst.results[..] else { return None };
        let is_size = |arg: &Value| arg.as_const().is_some() || arg.is_among(&self.sizes);
        let is_arithmetic =
            matches!(inst.op, Op::Param(_) | Op::Cast | Op::Add | Op::Sub | Op::Max);
        if is_arithmetic && inst.args.iter().all(is_size) {
            self.sizes.insert(result);
            let copy = self.start.stmt(writer.ids, &Stmt::Inst(inst.clone()));
            writer.out.push(copy);
            return None;
        }
        if let Some(&early) =
            identity(inst.op, &inst.args, result.ty).and_then(|it| self.rows.get(&it))
        {
            self.rows.insert(result.into(), early);
        }
        let &[first, second] = &inst.args[..] else { return None };
        let is_first = self.rows.contains_key(&first);
        let (row, other) = if is_first { (first, second) } else { (second, first) };
        let (early, bound) = (*self.rows.get(&row)?, self.start.value(other));
        let is_near = other.as_int().is_some_and(|constant| constant.abs() <= EDGE);
        let is_far = other.is_among(&self.sizes);
        let (value, test) = match inst.op {
            Op::Add if is_near => {
                self.rows.insert(result.into(), writer.binary(Op::Add, early, bound));
                return None;
            }
            Op::Max if is_near => (row, writer.test(Op::Le, bound, early)),
            Op::Min if is_far => (row, writer.test(Op::Le, early, bound)),
            Op::Within if is_far && is_first => {
                (Value::TRUE, writer.test(Op::Within, early, bound))
            }
            Op::Lt | Op::Le if is_near || is_far => {
                let (usual, [a, b]) =
                    (is_first == is_far, if is_first { [early, bound] } else { [bound, early] });
                let outcome = writer.test(inst.op, a, b);
                (Value::bool(usual), writer.binary(Op::Xor, outcome, Value::bool(!usual)))
            }
            _ => return None,
        };
        if value == row {
            self.rows.insert(result.into(), early);
        }
        inst.replace_by(value);
        Some(test)
    }
}
