//! A warp's shuffle.

use std::array;

use crate::abi::{ShuffleMode, WARP_SIZE};
use crate::drivers::cpu::warp::{WARP, source_lane};

type Words = [u32; WARP];

/// Gives each lane the value of its source, or its own if that is not among `lanes`.
#[inline(always)]
pub(super) fn shuffle(mode: ShuffleMode, lanes: u32, values: &Words, operands: &Words) -> Words {
    #[cfg(target_arch = "x86_64")]
    if crate::drivers::cpu::has_fma() {
        // SAFETY: The CPU has AVX2.
        return unsafe { with_avx2(mode, lanes, values, operands) };
    }
    lane_by_lane(mode, lanes, values, operands)
}

fn lane_by_lane(mode: ShuffleMode, lanes: u32, values: &Words, operands: &Words) -> Words {
    array::from_fn(|lane| {
        let source = source_lane(mode, lane as u32, operands[lane] % WARP_SIZE);
        values[if lanes.unbounded_shr(source) & 1 == 1 { source as usize } else { lane }]
    })
}

/// Permutes each quarter of the values by a source's low three bits, then selects by its next two.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn with_avx2(mode: ShuffleMode, lanes: u32, values: &Words, operands: &Words) -> Words {
    use std::arch::x86_64::*;

    let values: [__m256; 4] = bytemuck::cast(*values);
    let operands: [__m256i; 4] = bytemuck::cast(*operands);
    let (mut results, lanes) = (values, _mm256_set1_epi32(lanes as i32));
    let mut own = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    for (result, &operand) in results.iter_mut().zip(&operands) {
        let operand = _mm256_and_si256(operand, _mm256_set1_epi32(31));
        let source = match mode {
            ShuffleMode::Index => operand,
            ShuffleMode::Up => _mm256_sub_epi32(own, operand),
            ShuffleMode::Down => _mm256_add_epi32(own, operand),
            ShuffleMode::Xor => _mm256_xor_si256(own, operand),
        };
        // A blend looks at each word's highest bit.
        let is_odd = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(source));
        let is_upper = _mm256_castsi256_ps(_mm256_slli_epi32::<27>(source));
        let takes_part = _mm256_slli_epi32::<31>(_mm256_srlv_epi32(lanes, source));
        let from = |quarter: usize| _mm256_permutevar8x32_ps(values[quarter], source);
        let lower = _mm256_blendv_ps(from(0), from(1), is_odd);
        let upper = _mm256_blendv_ps(from(2), from(3), is_odd);
        let value = _mm256_blendv_ps(lower, upper, is_upper);
        *result = _mm256_blendv_ps(*result, value, _mm256_castsi256_ps(takes_part));
        own = _mm256_add_epi32(own, _mm256_set1_epi32(8));
    }
    bytemuck::cast(results)
}

#[cfg(test)]
mod tests {
    use super::ShuffleMode::*;
    use super::*;

    #[test]
    fn vectors_shuffle_as_single_lanes_do() {
        let mut random = fastrand::Rng::with_seed(0);
        for mode in [Index, Up, Down, Xor].repeat(50) {
            let lanes = random.u32(..) | random.u32(..);
            let [values, operands] = [(); 2].map(|()| array::from_fn(|_| random.u32(..)));
            let expected = lane_by_lane(mode, lanes, &values, &operands);
            assert_eq!(shuffle(mode, lanes, &values, &operands), expected);
        }
    }
}
