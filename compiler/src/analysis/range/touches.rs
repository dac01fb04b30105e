//! Finds the accesses by which a thread comes to an element of its own for the first time. A gradient
//! needn't load what it knows to be zero there, nor clear what it never comes back to.

use super::Analysis;
use super::poly::{Atom, Poly};
use crate::ir::*;

/// The first accesses to an array, no two runs of which touch one element.
pub(super) struct Touches {
    /// What their offsets share, and the one loop that they may be in.
    start: Poly,
    within: Option<Label>,
    /// The rest of each offset, and the access's result.
    parts: Vec<(i128, Option<Var>)>,
    /// Whether there are no others so far.
    are_all: bool,
    are_exchanges: bool,
}

impl Analysis<'_> {
    pub(super) fn note_touch(&mut self, access: Access, inst: &Inst) {
        let offset = self.form(inst.args[0]).poly;
        let part = offset.constant_term();
        let start = offset.offset(-part).unwrap_or_default();
        let (part, within) =
            (part + i128::from(access.displacement), self.loops.keys().next().copied());
        let distance = self.distance_between_iterations(&start);
        let touches = self.touches.entry(access.array).or_insert_with(|| Touches {
            start: start.clone(),
            within,
            parts: Vec::new(),
            are_all: true,
            are_exchanges: true,
        });
        let is_new = |&(other, _): &(i128, _)| (1..distance).contains(&(part - other).abs());
        touches.are_all &= (&start, within) == (&touches.start, touches.within)
            && distance > 0
            && touches.parts.iter().all(is_new);
        touches.are_exchanges &= matches!(inst.op, Op::Atomic((_, AtomicOp::Exchange)));
        if touches.are_all {
            touches.parts.push((part, inst.results.first().copied()));
        } else if touches.within.is_some_and(|label| self.loops.contains_key(&label)) {
            // This access comes before those of the next iteration.
            touches.parts.clear();
        }
    }

    /// A least distance between two values that `offset` has in a thread, or 0 if none is known.
    fn distance_between_iterations(&self, offset: &Poly) -> i128 {
        let is_fixed = |atom| !matches!(atom, Atom::Var(_) | Atom::Iterations(_));
        let along = |index: Var| {
            [Atom::Var(index), Atom::Iterations(index)].into_iter().find_map(|atom| {
                let (slope, rest) = offset.split(atom);
                slope.as_constant().filter(|_| rest.atoms().all(is_fixed))
            })
        };
        match Vec::from_iter(self.loops.values())[..] {
            [] => i128::MAX,
            [only] => only.repeat.counter.and_then(|it| along(it.index)).map_or(0, i128::abs),
            _ => 0,
        }
    }

    /// The array must have owners.
    pub(super) fn list_touches(&mut self, array: ArrayId) {
        if let Some(Touches { parts, are_all, are_exchanges, .. }) = self.touches.remove(&array) {
            self.findings.first_touches.extend(parts.into_iter().filter_map(|part| part.1));
            self.findings.taken_once.extend((are_all && are_exchanges).then_some(array));
        }
    }
}
