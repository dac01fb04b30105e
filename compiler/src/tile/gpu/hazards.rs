//! Places the barriers that make a program one thread of control.

use super::Lowering;
use crate::ir::{ArrayId, Op};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Argument(ArrayId),
    /// The first byte of shared memory, and the one after the last.
    Shared(u32, u32),
}

#[derive(Clone, Copy, PartialEq)]
struct Touch {
    place: Place,
    writes: bool,
}

#[derive(Clone, Default)]
pub(super) struct Hazards {
    /// What threads may have done since the last barrier.
    pending: Vec<Touch>,
    /// What they may do in the innermost loop's body before its first.
    exposed: Vec<Touch>,
    /// Whether that body has surely had one.
    has_waited: bool,
}

impl Touch {
    fn conflicts(&self, other: &Self) -> bool {
        (self.writes || other.writes)
            && match (self.place, other.place) {
                (Place::Shared(start, end), Place::Shared(first, last)) => {
                    start < last && first < end
                }
                (own, theirs) => own == theirs,
            }
    }
}

fn add(touches: &mut Vec<Touch>, more: &[Touch]) {
    for touch in more {
        if !touches.contains(touch) {
            touches.push(*touch);
        }
    }
}

impl Hazards {
    /// Takes in another way to the same place.
    pub fn merge(&mut self, other: &Self) {
        add(&mut self.pending, &other.pending);
        add(&mut self.exposed, &other.exposed);
        self.has_waited &= other.has_waited;
    }

    /// Records an access that the caller has ordered.
    pub fn note(&mut self, place: Place, writes: bool) {
        add(&mut self.pending, &[Touch { place, writes }]);
    }
}

impl Lowering<'_> {
    pub(super) fn barrier(&mut self) {
        self.emit.perform(Op::Barrier, &[]);
        (self.hazards.pending, self.hazards.has_waited) = (Vec::new(), true);
    }

    /// Must come before an access.
    pub(super) fn touch(&mut self, place: Place, writes: bool) {
        let touch = Touch { place, writes };
        if self.hazards.pending.iter().any(|earlier| earlier.conflicts(&touch)) {
            self.barrier();
        }
        add(&mut self.hazards.pending, &[touch]);
        if !self.hazards.has_waited {
            add(&mut self.hazards.exposed, &[touch]);
        }
    }

    /// Returns what [`Self::end_iteration`] needs.
    pub(super) fn begin_iteration(&mut self) -> Hazards {
        let inner = Hazards { pending: self.hazards.pending.clone(), ..Hazards::default() };
        std::mem::replace(&mut self.hazards, inner)
    }

    /// Keeps this iteration's accesses from the next one's. `leaving` is where a `while` loop ends.
    pub(super) fn end_iteration(&mut self, mut outer: Hazards, leaving: &Hazards) {
        let Hazards { pending, exposed, .. } = &self.hazards;
        if pending.iter().any(|last| exposed.iter().any(|first| first.conflicts(last))) {
            self.barrier();
        }
        add(&mut outer.pending, &self.hazards.pending);
        add(&mut outer.pending, &leaving.pending);
        if !outer.has_waited {
            add(&mut outer.exposed, &self.hazards.exposed);
        }
        self.hazards = outer;
    }
}
