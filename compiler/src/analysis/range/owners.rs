//! Shows that no two threads touch the same element of an argument, so that neither the CPU nor
//! a gradient needs atomics for it.
//!
//! That holds if every offset is one base plus a number whose digits are the thread's position in
//! the grid, above a last digit that may be anything within its place.

use super::facts::less;
use super::interval::Interval;
use super::plausible::Hoist;
use super::poly::{Atom, Poly};
use super::{Analysis, Trust};
use crate::ir::*;

/// How the threads have shared out an array so far.
#[derive(PartialEq)]
pub(super) struct Partition {
    /// The size of each access.
    bytes: u32,
    base: Poly,
    /// The distance between neighbours along each axis of the grid, least first.
    places: Vec<(Axis, Poly)>,
}

fn position(axis: Axis) -> Option<Poly> {
    let before =
        Poly::from(Atom::BlockIdx(axis)).times(&Atom::Uniform(Uniform::BlockDim(axis)).into())?;
    before.plus(&Atom::ThreadIdx(axis).into())
}

impl Analysis<'_> {
    pub(super) fn note_owner(&mut self, access: Access, inst: &Inst) {
        let is_written = matches!(
            self.facts.interface.array(access.array).space,
            Space::Global { writable: true, .. }
        );
        if self.trust == Trust::Owners && is_written {
            let partition = match self.partitions.remove(&access.array) {
                Some(None) => None,
                earlier => {
                    let had_owners = earlier.is_some();
                    let partition = self.partition(access, inst, earlier.flatten());
                    self.unowned
                        .extend((had_owners && partition.is_none()).then_some(access.array));
                    partition
                }
            };
            self.partitions.insert(access.array, partition);
        }
    }

    fn partition(
        &mut self,
        access: Access,
        inst: &Inst,
        earlier: Option<Partition>,
    ) -> Option<Partition> {
        let interface = self.facts.interface;
        let ty = match (inst.op, &inst.results[..], &inst.args[..]) {
            (Op::Load(_), [result], _) => result.ty,
            (Op::Store(_), _, [_, _, value]) => value.ty(),
            (Op::Atomic((_, AtomicOp::Add | AtomicOp::Exchange)), [old], _)
                if interface.is_derived() =>
            {
                old.ty
            }
            _ => return None,
        };
        let mut rest = self.form(inst.args[0]).poly.offset(access.displacement.into())?;
        let mut places = Vec::new();
        for axis in Axis::ALL {
            let place = rest.split(Atom::ThreadIdx(axis)).0;
            if place != Poly::default() {
                place.to_terms()?;
                rest = rest.minus(&place.times(&position(axis)?)?)?;
                places.push((axis, place));
            }
        }
        // A later stride is a lesser one, in C order.
        places.sort_by_key(|(_, place)| place.leading().map(std::cmp::Reverse));
        // The first access may be to any part of a vector or a record.
        let parts = places.first().and_then(|(_, place)| place.as_constant()).unwrap_or(1);
        let part = Some(i128::from(access.displacement)).filter(|it| (0..parts).contains(it));
        let base = match &earlier {
            Some(earlier) => earlier.base.clone(),
            None => rest.uniform_part().offset(-part.unwrap_or(0))?,
        };
        let partition = Partition { bytes: ty.bytes(), base, places };
        // A launch has several threads along each axis that its kernel reads.
        let least = if interface.is_derived() { interface.shape.most_axes } else { 1 };
        if partition.places.len() < least || earlier.is_some_and(|earlier| earlier != partition) {
            return None;
        }
        self.has_digits(&partition, &rest, inst.args[0]).then_some(partition)
    }

    fn has_digits(&mut self, partition: &Partition, rest: &Poly, offset: Value) -> bool {
        let mut below = rest.minus(&partition.base);
        let mut goals = vec![below.clone()];
        for (axis, place) in &partition.places {
            if let Some(stride @ Atom::Uniform(Uniform::Word(_))) = place.leading() {
                self.require(stride, Interval::new(0, i32::MAX.into()));
            }
            goals.push(below.as_ref().and_then(|below| less(below, place)));
            below = below.and_then(|below| below.plus(&place.times(&position(*axis)?)?));
        }
        self.fitting([offset], Type::I32, Hoist::Sizes).is_some()
            && self.establish(goals, Hoist::Bounds)
    }

    /// Lists the arrays that were shared out, which needs one thread along each unused axis.
    pub(super) fn list_owned_arrays(&mut self) {
        let mut partitions: Vec<_> =
            self.partitions.drain().filter_map(|(array, found)| Some((array, found?))).collect();
        partitions.sort_by_key(|(array, _)| *array);
        for (array, partition) in partitions {
            for axis in Axis::ALL
                .into_iter()
                .filter(|axis| partition.places.iter().all(|place| place.0 != *axis))
            {
                self.require(Atom::Uniform(Uniform::BlockDim(axis)), Interval::point(1));
                self.require(Atom::Uniform(Uniform::GridDim(axis)), Interval::point(1));
            }
            self.findings.owned.push(array);
        }
    }
}
