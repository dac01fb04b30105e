//! Each operation, and the lengths that it needs.

use std::any::type_name;

use super::Communicator;
use super::library::{Call, DataType, Operation, Operator};
use crate::base::require;
use crate::memory::Access;
use crate::memory::Class;
use crate::scheduling::Mode;
use crate::{Array, ArrayMut, Element, Error, Result};

/// How the ranks' elements are combined. They are floats, or integers of 8, 32 or 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// Their product.
    Product,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Their sum, divided by the number of ranks.
    Mean,
}

impl Reduction {
    fn of<T: Element>(self) -> Result<(DataType, Operator)> {
        let kind = match (Class::of::<T>(), size_of::<T>()) {
            (Some(Class::Int), 1) => DataType::Int8,
            (Some(Class::Int), 4) => DataType::Int32,
            (Some(Class::Int), 8) => DataType::Int64,
            (Some(Class::UInt), 1) => DataType::Uint8,
            (Some(Class::UInt), 4) => DataType::Uint32,
            (Some(Class::UInt), 8) => DataType::Uint64,
            (Some(Class::Float), 2) => DataType::Float16,
            (Some(Class::Float), 4) => DataType::Float32,
            (Some(Class::Float), 8) => DataType::Float64,
            (Some(Class::BFloat), 2) => DataType::Bfloat16,
            _ => {
                let reason = format!("NCCL can't reduce elements of `{}`", type_name::<T>());
                return Err(Error::unsupported(reason));
            }
        };
        let operator = match self {
            Reduction::Sum => Operator::Sum,
            Reduction::Product => Operator::Prod,
            Reduction::Min => Operator::Min,
            Reduction::Max => Operator::Max,
            Reduction::Mean => Operator::Avg,
        };
        Ok((kind, operator))
    }
}

impl Communicator {
    /// Gives every rank's `target` the reduction of all the ranks' `source`, element by element.
    pub fn all_reduce<T: Element, const N: usize>(
        &self,
        source: &impl Array<T, N>,
        target: &mut impl ArrayMut<T, N>,
        reduction: Reduction,
    ) -> Result<()> {
        let (kind, operator) = reduction.of::<T>()?;
        self.between(reads(source), writes(target), Operation::AllReduce { kind, operator })
    }

    /// Like [`all_reduce`](Self::all_reduce), with one array as both source and target.
    pub fn all_reduce_in_place<T: Element, const N: usize>(
        &self,
        array: &mut impl ArrayMut<T, N>,
        reduction: Reduction,
    ) -> Result<()> {
        let ((kind, operator), array) = (reduction.of::<T>()?, writes(array));
        self.between(array, array, Operation::AllReduce { kind, operator })
    }

    /// Replaces `root`'s array by the reduction of all the ranks'. The others' stay as they are.
    pub fn reduce<T: Element, const N: usize>(
        &self,
        array: &mut impl ArrayMut<T, N>,
        reduction: Reduction,
        root: usize,
    ) -> Result<()> {
        let ((kind, operator), array) = (reduction.of::<T>()?, writes(array));
        self.between(array, array, Operation::Reduce { kind, operator, root: self.peer(root)? })
    }

    /// Reduces all the ranks' `source`, and gives each rank's `target` its equal part of the result.
    pub fn reduce_scatter<T: Element, const N: usize, const M: usize>(
        &self,
        source: &impl Array<T, N>,
        target: &mut impl ArrayMut<T, M>,
        reduction: Reduction,
    ) -> Result<()> {
        let (kind, operator) = reduction.of::<T>()?;
        self.between(reads(source), writes(target), Operation::ReduceScatter { kind, operator })
    }

    /// Gives every rank's `target` all the ranks' `source`, one after another.
    pub fn all_gather<T: Element, const N: usize, const M: usize>(
        &self,
        source: &impl Array<T, N>,
        target: &mut impl ArrayMut<T, M>,
    ) -> Result<()> {
        self.between(reads(source), writes(target), Operation::AllGather)
    }

    /// Copies `root`'s array to every other rank's.
    pub fn broadcast<T: Element, const N: usize>(
        &self,
        array: &mut impl ArrayMut<T, N>,
        root: usize,
    ) -> Result<()> {
        let array = writes(array);
        self.between(array, array, Operation::Broadcast { root: self.peer(root)? })
    }

    /// Sends an array to the rank `to`, which must [`receive`](Self::receive) it.
    ///
    /// Two ranks that both send first would wait for each other: use [`exchange`](Self::exchange).
    pub fn send<T: Element, const N: usize>(
        &self,
        source: &impl Array<T, N>,
        to: usize,
    ) -> Result<()> {
        let (source, to) = (reads(source), self.other(to)?);
        // SAFETY: the call reads exactly the source.
        unsafe { self.run(Some(source), None, &[whole(source, Operation::Send { to })]) }
    }

    /// Receives the array that the rank `from` sends.
    pub fn receive<T: Element, const N: usize>(
        &self,
        target: &mut impl ArrayMut<T, N>,
        from: usize,
    ) -> Result<()> {
        let (target, from) = (writes(target), self.other(from)?);
        // SAFETY: the call writes exactly the target.
        unsafe { self.run(None, Some(target), &[whole(target, Operation::Receive { from })]) }
    }

    /// Sends and receives at once, as the ranks of a ring must.
    pub fn exchange<T: Element, const N: usize, const M: usize>(
        &self,
        (source, to): (&impl Array<T, N>, usize),
        (target, from): (&mut impl ArrayMut<T, M>, usize),
    ) -> Result<()> {
        let (sent, room) = (source.len(), target.len());
        let (to, from) = if to == self.rank && from == self.rank {
            require!(sent == room, "cannot send {sent} elements to an array of {room}");
            (self.peer(to)?, self.peer(from)?)
        } else {
            (self.other(to)?, self.other(from)?)
        };
        let (source, target) = (reads(source), writes(target));
        let calls =
            [whole(source, Operation::Send { to }), whole(target, Operation::Receive { from })];
        // SAFETY: the calls read exactly the source, and write exactly the target.
        unsafe { self.run(Some(source), Some(target), &calls) }
    }

    fn other(&self, rank: usize) -> Result<i32> {
        require!(
            rank != self.rank,
            "rank {rank} can reach itself only at both ends of an `exchange`"
        );
        self.peer(rank)
    }

    fn between(&self, source: Access<'_>, target: Access<'_>, operation: Operation) -> Result<()> {
        let (given, room, ranks) = (source.region.len(), target.region.len(), self.ranks);
        let (fits, count) = match operation {
            Operation::ReduceScatter { .. } => (room.checked_mul(ranks) == Some(given), room),
            Operation::AllGather => (given.checked_mul(ranks) == Some(room), source.region.bytes()),
            Operation::AllReduce { .. } | Operation::Reduce { .. } => (given == room, room),
            _ => (given == room, source.region.bytes()),
        };
        require!(
            fits,
            "a source of {given} elements on each of {ranks} ranks doesn't suit a target of {room}"
        );
        let call = Call { target: target.region.address, count, ..whole(source, operation) };
        // SAFETY: the lengths are those that the operation reads and writes.
        unsafe { self.run(Some(source), Some(target), &[call]) }
    }
}

fn reads<T: Element, const N: usize>(array: &impl Array<T, N>) -> Access<'_> {
    Access::new(array, Mode::Read)
}

fn writes<T: Element, const N: usize>(array: &mut impl ArrayMut<T, N>) -> Access<'_> {
    Access::new(&*array, Mode::Write)
}

fn whole(access: Access<'_>, operation: Operation) -> Call {
    let address = access.region.address;
    Call { operation, source: address, target: address, count: access.region.bytes() }
}
