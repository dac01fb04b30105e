//! States for the kernels' random numbers, which are those of `numba.cuda.random`.
//!
//! A kernel takes the states as `&mut [Xoroshiro128p]`, and each thread draws from its own with
//! calls such as `cuda.random.xoroshiro128p_uniform_float32(states, i)`. The numbers are not fit
//! for secrets.

use std::iter::successors;

use crate::{ArrayMut, Device, DeviceBuffer, Result};

/// The polynomial in the generator's step that equals 2<sup>64</sup> steps.
const JUMP: u128 = 0xD86B_048B_86AA_9922_BEAC_0467_EBA5_FACB;

/// The state of one xoroshiro128+ generator. One of all zeros only ever gives zeros.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Xoroshiro128p {
    /// The first word.
    pub s0: u64,
    /// The second word.
    pub s1: u64,
}

// SAFETY: the struct is two `u64`s, for which zero is a value.
unsafe impl bytemuck::Zeroable for Xoroshiro128p {}
// SAFETY: it is `repr(C)` with no padding, and any bits are a value of each field.
unsafe impl bytemuck::Pod for Xoroshiro128p {}

/// `count` generators on the device, the same as Numba's function of this name makes.
///
/// The seed picks one long sequence, which is cut into subsequences of 2<sup>64</sup> numbers.
/// State `i` starts subsequence `subsequence_start + i`, so no two overlap.
///
/// ```
/// use chalco::prelude::*;
/// use chalco::random::create_xoroshiro128p_states;
///
/// let device = Device::best()?;
/// let all = create_xoroshiro128p_states(&device, 1024, 7, 0)?;
/// let second_half = create_xoroshiro128p_states(&device, 512, 7, 512)?;
/// assert_eq!(all.to_vec()?[512..], second_half.to_vec()?);
/// # Ok::<(), chalco::Error>(())
/// ```
pub fn create_xoroshiro128p_states(
    device: &Device,
    count: usize,
    seed: u64,
    subsequence_start: u64,
) -> Result<DeviceBuffer<Xoroshiro128p>> {
    // Allocating first turns an impossible count into an error.
    let mut buffer = DeviceBuffer::unfilled(device, [count])?;
    let jump = LinearMap::of(jumped);
    let first = jump.repeat(subsequence_start, seeded(seed));
    let states = successors(Some(first), |&state| Some(jump.apply(state)));
    let states: Vec<_> = states.take(count).map(Xoroshiro128p::from_bits).collect();
    buffer.copy_from(&states[..])?;
    Ok(buffer)
}

impl Xoroshiro128p {
    fn from_bits(bits: u128) -> Self {
        Self { s0: bits as u64, s1: (bits >> 64) as u64 }
    }

    fn to_bits(self) -> u128 {
        u128::from(self.s1) << 64 | u128::from(self.s0)
    }
}

/// Both words are the first output of SplitMix64.
fn seeded(seed: u64) -> u128 {
    let mut word = seed.wrapping_add(0x9E37_79B9_7F4A_7C15);
    word = (word ^ (word >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    word ^= word >> 31;
    Xoroshiro128p { s0: word, s1: word }.to_bits()
}

fn stepped(state: u128) -> u128 {
    let Xoroshiro128p { s0, s1 } = Xoroshiro128p::from_bits(state);
    let mixed = s0 ^ s1;
    let (s0, s1) = (s0.rotate_left(55) ^ mixed ^ (mixed << 14), mixed.rotate_left(36));
    Xoroshiro128p { s0, s1 }.to_bits()
}

fn jumped(mut state: u128) -> u128 {
    let mut sum = 0;
    for power in 0..u128::BITS {
        if (JUMP >> power) & 1 == 1 {
            sum ^= state;
        }
        state = stepped(state);
    }
    sum
}

/// A function of states that distributes over XOR, as any number of steps does, held as a table
/// for each byte. A jump then takes 16 look-ups instead of 128 steps.
#[derive(Clone)]
struct LinearMap(Vec<[u128; 256]>);

impl LinearMap {
    fn of(function: impl Fn(u128) -> u128) -> Self {
        let mut tables = vec![[0; 256]; size_of::<u128>()];
        for position in 0..u128::BITS as usize {
            let (table, bit) = (&mut tables[position / 8], 1 << (position % 8));
            let image = function(1 << position);
            for lower in 0..bit {
                table[bit | lower] = table[lower] ^ image;
            }
        }
        Self(tables)
    }

    fn apply(&self, state: u128) -> u128 {
        let images = self.0.iter().zip(state.to_le_bytes());
        images.fold(0, |sum, (table, byte)| sum ^ table[usize::from(byte)])
    }

    /// Applies the map `times` times, by repeated squaring.
    fn repeat(&self, mut times: u64, mut state: u128) -> u128 {
        let mut power = self.clone();
        while times != 0 {
            if times & 1 == 1 {
                state = power.apply(state);
            }
            power = Self::of(|state| power.apply(power.apply(state)));
            times >>= 1;
        }
        state
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Array, Error};

    #[test]
    fn the_last_subsequence_can_be_reached() {
        let states = |count, start| {
            let buffer = create_xoroshiro128p_states(&Device::cpu(), count, 3, start).unwrap();
            buffer.to_vec().unwrap()
        };
        assert_eq!(states(4096, u64::MAX - 4095)[4095], states(1, u64::MAX)[0]);
        assert_eq!(states(0, 0), []);
    }

    #[test]
    fn an_impossible_count_is_an_error() {
        let result = create_xoroshiro128p_states(&Device::cpu(), usize::MAX, 0, 0);
        assert!(matches!(result, Err(Error::SizeOverflow { .. })));
    }
}
