//! Whether a launch meets a version's conditions.

use super::Launch;
use super::memory::axes;
use crate::ir::*;

pub(super) fn holds(interface: &Interface, launch: &Launch, condition: &Condition) -> bool {
    match condition {
        Condition::Compact { array, unit } => {
            let (axes, limit) = (axes(interface.array(*array), launch), COMPACT_SPAN.into());
            let reach: i128 = axes.iter().map(|(extent, stride)| (extent - 1) * stride.abs()).sum();
            let is_empty = axes.iter().any(|axis| axis.0 == 0);
            axes.last().is_none_or(|axis| axis.1 == 1)
                && axes.iter().all(|axis| axis.0 <= limit)
                && (is_empty || (reach + 1) * i128::from(*unit) <= limit)
        }
        Condition::AnyOf(sums) => {
            sums.iter().any(|sum| total(interface, launch, sum).is_some_and(|total| total >= 0))
        }
    }
}

fn total(interface: &Interface, launch: &Launch, sum: &[Term]) -> Option<i64> {
    let word = |at: u32| Const::from_bits(interface.word_type(at), launch.words[at as usize]).int();
    let times = |product: i64, factor: &Uniform| {
        let factor = match *factor {
            Uniform::Word(at) => word(at),
            Uniform::BlockDim(axis) => launch.block[axis as usize].into(),
            Uniform::GridDim(axis) => launch.grid[axis as usize].into(),
            Uniform::SharedBytes => 0,
            Uniform::Quotient { word: at, addend, divisor } => {
                (word(at) + i128::from(addend)).div_euclid(divisor.into())
            }
        };
        product.checked_mul(factor.try_into().ok()?)
    };
    sum.iter().try_fold(0i64, |total, term| {
        total.checked_add(term.factors.iter().try_fold(term.coefficient, times)?)
    })
}
