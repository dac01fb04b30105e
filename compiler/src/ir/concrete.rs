//! Conditions and derived words for one launch, as the wrapper works them out.

use super::*;

/// The shape and the arguments of a launch.
#[derive(Clone, Copy)]
pub(crate) struct ConcreteLaunch<'a> {
    pub interface: &'a Interface,
    pub geometry: chalco_contract::Geometry,
    /// Without the header.
    pub words: &'a [u64],
}

impl ConcreteLaunch<'_> {
    pub fn meets(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Small(array) => {
                let array = self.interface.array(*array);
                let (axes, limit) = (self.axes(array), SMALL_SPAN.into());
                let reach = axes.iter().map(|(extent, stride)| (extent - 1) * stride.abs());
                let is_empty = axes.iter().any(|axis| axis.0 == 0);
                axes.iter().all(|axis| axis.0 <= limit)
                    && (is_empty || (reach.sum::<i128>() + 1) * i128::from(array.unit) <= limit)
            }
            Condition::Hopper => self.geometry.target == chalco_contract::Target::Hopper,
            Condition::UnitStride(word) => self.words[*word as usize] == 1,
            Condition::AnyOf(sums) => {
                sums.iter().any(|sum| self.checked_sum(sum).is_some_and(|total| total >= 0))
            }
        }
    }

    #[cfg(feature = "interpreter")]
    pub fn derive(&self, derived: &Derived) -> u64 {
        let times =
            |product: u64, factor: &Uniform| product.wrapping_mul(self.value(factor) as u64);
        let product = |term: &Term| term.factors.iter().fold(term.coefficient as u64, times);
        let total = |sum: &[Term]| sum.iter().map(product).fold(0, u64::wrapping_add);
        match derived {
            Derived::Blocks(axis) => self.geometry.grid[*axis as usize].into(),
            Derived::Multiplier(sum, ty) => chalco_contract::multiplier(total(sum), ty.bits()),
            Derived::Shift(sum) => chalco_contract::shift(total(sum)),
            Derived::View(array, at) => {
                use chalco_contract::{describe_view, view};
                let array = self.interface.array(*array).words();
                let mut words = [&[0; HEADER_WORDS], self.words].concat();
                let first = words.len();
                words.resize(first + view::AXES + view::AXIS_WORDS * array.rank, 0);
                describe_view(&mut words, array, first);
                words[first + at]
            }
        }
    }

    /// An argument's extents and strides.
    pub fn axes(&self, array: &Array) -> Vec<(i128, i128)> {
        let read = |at: usize| i128::from(self.words[at - HEADER_WORDS] as i64);
        let words = array.words();
        words.extents().map(read).zip(words.strides().map(read).chain([1])).collect()
    }

    fn checked_sum(&self, sum: &[Term]) -> Option<i64> {
        let times = |product: i64, factor| product.checked_mul(self.value(factor).try_into().ok()?);
        sum.iter().try_fold(0i64, |total, term| {
            total.checked_add(term.factors.iter().try_fold(term.coefficient, times)?)
        })
    }

    fn value(&self, factor: &Uniform) -> i128 {
        let word =
            |at| Const::from_bits(self.interface.word_type(at), self.words[at as usize]).int();
        match *factor {
            Uniform::Word(at) => word(at),
            Uniform::BlockDim(axis) => self.geometry.block[axis as usize].into(),
            Uniform::GridDim(axis) => self.geometry.grid[axis as usize].into(),
            Uniform::SharedBytes => self.geometry.shared_bytes.into(),
            Uniform::Quotient { word: at, addend, divisor } => {
                (word(at) + i128::from(addend)).div_euclid(divisor.into())
            }
        }
    }
}
