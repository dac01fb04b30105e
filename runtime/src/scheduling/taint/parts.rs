//! The taint of each part of an allocation.

use super::Inputs;
use crate::scheduling::{Footprint, Taint};

/// Past this many parts that may have faulted, the older half become one.
const MAX_PARTS: usize = 256;

/// Oldest first. A part has the whole taint of its bytes, so it hides the older ones there.
#[derive(Default)]
pub(crate) struct TaintedParts(Vec<Part>);

struct Part {
    footprint: Footprint,
    taint: Taint,
    /// Whether a newer part may share bytes with it.
    is_overlaid: bool,
}

impl TaintedParts {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The part that is just these bytes, and is their latest. A loop's launches mostly find one.
    #[inline]
    fn find(&self, footprint: &Footprint) -> Option<usize> {
        self.0.iter().rposition(|part| !part.is_overlaid && part.footprint == *footprint)
    }

    /// Calls `visit` with each taint that these bytes may have.
    #[inline]
    fn visit(&self, footprint: &Footprint, mut visit: impl FnMut(&Taint)) {
        if let Some(index) = self.find(footprint) {
            return visit(&self.0[index].taint);
        }
        for part in self.0.iter().rev().filter(|part| part.footprint.meets(footprint)) {
            visit(&part.taint);
            if part.footprint.covers(footprint) {
                break;
            }
        }
    }

    pub fn taint_of(&self, footprint: &Footprint) -> Taint {
        let mut all = Taint::default();
        self.visit(footprint, |taint| all.merge(taint));
        all
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the taint of these bytes to `inputs`, and says whether any of it is new.
    #[inline]
    pub fn read(&self, footprint: &Footprint, inputs: &mut Inputs<'_>) -> bool {
        let mut grows = false;
        self.visit(footprint, |taint| grows |= inputs.add(taint));
        grows
    }

    /// Gives these bytes the taint of `inputs`, in place of their own.
    #[inline]
    pub fn write(&mut self, footprint: &Footprint, inputs: &Inputs<'_>) {
        match self.find(footprint) {
            Some(index) => inputs.assign_to(&mut self.0[index].taint),
            None => self.add(footprint, inputs),
        }
    }

    /// [`read`](Self::read), and then [`write`](Self::write).
    #[inline]
    pub fn update(&mut self, footprint: &Footprint, inputs: &mut Inputs<'_>) -> bool {
        let Some(index) = self.find(footprint) else {
            let grows = self.read(footprint, inputs);
            self.add(footprint, inputs);
            return grows;
        };
        let taint = &mut self.0[index].taint;
        let grows = inputs.add(taint);
        inputs.assign_to(taint);
        grows
    }

    #[inline(never)]
    fn add(&mut self, footprint: &Footprint, inputs: &Inputs<'_>) {
        self.0.retain(|part| !footprint.covers(&part.footprint));
        if self.0.len() >= self.0.capacity().min(MAX_PARTS) {
            self.make_room();
        }
        let mut hides = false;
        for part in self.0.iter_mut().filter(|part| part.footprint.meets(footprint)) {
            (part.is_overlaid, hides) = (true, true);
        }
        if hides || !inputs.is_empty() {
            let mut taint = Taint::default();
            inputs.assign_to(&mut taint);
            self.0.push(Part { footprint: footprint.clone(), taint, is_overlaid: false });
        }
    }

    /// Removes the parts that have no taint left and hide none, and if need be merges the oldest.
    fn make_room(&mut self) {
        self.0.iter_mut().for_each(|part| part.taint.prune());
        let mut kept = 0;
        for index in 0..self.0.len() {
            let (older, part) = (&self.0[..kept], &self.0[index]);
            let is_hidden = |old: &Part| old.is_overlaid && old.footprint.meets(&part.footprint);
            if !part.taint.is_empty() || older.iter().any(is_hidden) {
                self.0.swap(kept, index);
                kept += 1;
            }
        }
        self.0.truncate(kept);
        if kept >= MAX_PARTS {
            // As the oldest part, the hull hides nothing.
            let hull = self.0.drain(..MAX_PARTS / 2).reduce(|mut hull, part| {
                hull.taint.merge(&part.taint);
                Part { footprint: hull.footprint.hull(&part.footprint), is_overlaid: true, ..hull }
            });
            self.0.splice(..0, hull);
        }
    }
}
