//! Shows that no two threads touch the same element of an argument, so that neither the CPU nor
//! a gradient needs atomics for it.
//!
//! That holds if every offset is one base plus a number whose digits are the thread's position in
//! the grid, above a last digit that may be anything within its place. A gradient's digits may also be
//! the indices of the block and of the thread, and the index of a loop that strides over those.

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
    /// The distance between neighbours in each digit, least first.
    places: Vec<(Digit, Poly)>,
}

/// What a digit of an offset tells of the thread.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Digit {
    Position(Axis),
    Thread(Axis),
    Block(Axis),
}

impl Digit {
    fn axis(self) -> Axis {
        let (Self::Position(axis) | Self::Thread(axis) | Self::Block(axis)) = self;
        axis
    }
}

fn block_size(axis: Axis) -> Poly {
    Atom::Uniform(Uniform::BlockDim(axis)).into()
}

fn position(axis: Axis) -> Option<Poly> {
    Poly::from(Atom::BlockIdx(axis)).times(&block_size(axis))?.plus(&Atom::ThreadIdx(axis).into())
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
                    self.note_touch(access, inst);
                    partition
                }
            };
            self.partitions.insert(access.array, partition);
        }
    }

    /// Notes a loop over the elements that a block or the grid shares out. What its index leaves when
    /// divided by its step tells the thread.
    pub(super) fn note_stride(&mut self, index: Var, start: &Poly, step: &Poly) {
        for axis in Axis::ALL.into_iter().filter(|_| self.facts.interface.is_derived()) {
            let grid_size = block_size(axis).times(&Atom::Uniform(Uniform::GridDim(axis)).into());
            if *start == Atom::ThreadIdx(axis).into() && *step == block_size(axis) {
                self.strides.push((Digit::Thread(axis), Atom::Var(index)));
            } else if Some(start) == position(axis).as_ref() && Some(step) == grid_size.as_ref() {
                self.strides.push((Digit::Position(axis), Atom::Var(index)));
            }
        }
    }

    /// Takes the digits of an axis out of `offset`. Each comes with its place and its value.
    fn take_digits(&self, offset: &mut Poly, axis: Axis) -> Option<Vec<(Digit, Poly, Poly)>> {
        let (is_derived, thread) = (self.facts.interface.is_derived(), Atom::ThreadIdx(axis));
        let place = |atom| Some(offset.split(atom).0).filter(|it| *it != Poly::default());
        let strides = self.strides.iter().copied().filter(|it| it.0.axis() == axis);
        let mut all = strides.chain([(Digit::Thread(axis), thread)]);
        let Some((digit, atom, own)) = all.find_map(|it| Some((it.0, it.1, place(it.1)?))) else {
            return Some(Vec::new());
        };
        let block = place(Atom::BlockIdx(axis));
        let digits = if atom == thread && (!is_derived || block == own.times(&block_size(axis))) {
            vec![(Digit::Position(axis), own, position(axis)?)]
        } else if digit == Digit::Thread(axis) {
            vec![
                (digit, own, atom.into()),
                (Digit::Block(axis), block?, Atom::BlockIdx(axis).into()),
            ]
        } else {
            vec![(digit, own, atom.into())]
        };
        for (_, place, value) in &digits {
            place.to_terms()?;
            *offset = offset.minus(&place.times(value)?)?;
        }
        Some(digits)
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
        let (mut digits, mut axes) = (Vec::new(), 0);
        for axis in Axis::ALL {
            let more = self.take_digits(&mut rest, axis)?;
            axes += usize::from(!more.is_empty());
            digits.extend(more);
        }
        // A later stride is a lesser one, in C order.
        digits.sort_by_key(|(_, place, _)| place.leading().map(std::cmp::Reverse));
        let (places, values): (Vec<_>, Vec<_>) =
            digits.into_iter().map(|(digit, place, value)| ((digit, place), value)).unzip();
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
        if axes < least || earlier.is_some_and(|earlier| earlier != partition) {
            return None;
        }
        self.has_digits(&partition, &values, &rest, inst.args[0]).then_some(partition)
    }

    fn has_digits(
        &mut self,
        partition: &Partition,
        values: &[Poly],
        rest: &Poly,
        offset: Value,
    ) -> bool {
        let mut below = rest.minus(&partition.base);
        let mut goals = vec![below.clone()];
        for ((_, place), value) in partition.places.iter().zip(values) {
            if let Some(stride @ Atom::Uniform(Uniform::Word(_))) = place.leading() {
                self.require(stride, Interval::new(0, i32::MAX.into()));
            }
            goals.push(below.as_ref().and_then(|below| less(below, place)));
            below = below.and_then(|below| below.plus(&place.times(value)?));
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
                .filter(|axis| partition.places.iter().all(|place| place.0.axis() != *axis))
            {
                self.require(Atom::Uniform(Uniform::BlockDim(axis)), Interval::point(1));
                self.require(Atom::Uniform(Uniform::GridDim(axis)), Interval::point(1));
            }
            self.findings.owned.push(array);
            self.list_touches(array);
        }
    }
}
