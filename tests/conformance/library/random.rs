//! Random numbers against Numba's, which `xtask/scripts/random_streams.py` recorded.

use chalco::prelude::*;
use chalco::random::{Xoroshiro128p, create_xoroshiro128p_states};

use crate::harness::on_each_device;

#[gpu_kernel]
fn draw(states: &mut [Xoroshiro128p], i: usize, word: &mut [u64], floats: &mut [f64]) {
    py! {
        word[0] = cuda.random.xoroshiro128p_next(states, i)
        floats[0] = cuda.random.xoroshiro128p_uniform_float32(states, i)
        floats[1] = cuda.random.xoroshiro128p_uniform_float64(states, i)
        floats[2] = cuda.random.xoroshiro128p_normal_float32(states, i)
        floats[3] = cuda.random.xoroshiro128p_normal_float64(states, i)
    }
}

#[test]
fn states_and_streams_are_numbas() {
    on_each_device(|device| {
        for line in include_str!("streams.txt").lines().skip(1) {
            let fields: Vec<_> = line.split(' ').collect();
            let [seed, start, index, s0, s1, next] =
                std::array::from_fn(|i| fields[i].parse::<u64>().unwrap());
            let expected: Vec<f64> = fields[6..].iter().map(|x| x.parse().unwrap()).collect();

            let index = index as usize;
            let mut states = create_xoroshiro128p_states(device, index + 1, seed, start)?;
            assert_eq!(states.to_vec()?[index], Xoroshiro128p { s0, s1 });

            let (mut word, mut floats) = (device.zeros(1)?, device.zeros(4)?);
            draw(device.grid(1, 1), &mut states, index, &mut word, &mut floats)?;
            let floats = floats.to_vec()?;
            assert_eq!(word.to_vec()?, [next]);
            assert_eq!(floats[..2], expected[..2]);
            // Normals pass through a float32 logarithm, whose last bit is each library's own.
            for (found, expected) in floats[2..].iter().zip(&expected[2..]) {
                assert!((found / expected - 1.0).abs() < 4e-7, "{found}, not {expected}");
            }
        }
        Ok(())
    });
}

#[test]
fn a_kernel_seeds_and_jumps_as_the_host_does() {
    #[gpu_kernel]
    fn start(states: &mut [Xoroshiro128p], seed: u64) {
        py! {
            i = cuda.grid(1)
            cuda.random.init_xoroshiro128p_state(states, i, seed)
            for _ in range(i):
                cuda.random.xoroshiro128p_jump(states, i)
        }
    }
    on_each_device(|device| {
        let mut states = device.zeros(5)?;
        start(device.grid(1, 5), &mut states, u64::MAX)?;
        let expected = create_xoroshiro128p_states(device, 5, u64::MAX, 0)?;
        assert_eq!(states.to_vec()?, expected.to_vec()?);
        Ok(())
    });
}

#[test]
fn a_float32_uniform_stays_below_one() {
    #[gpu_kernel]
    fn uniform(states: &mut [Xoroshiro128p], out: &mut [f32]) {
        py! { out[0] = cuda.random.xoroshiro128p_uniform_float32(states, 0) }
    }
    on_each_device(|device| {
        let mut states = device.upload(&[Xoroshiro128p { s0: u64::MAX, s1: 0 }])?;
        let mut out = device.zeros(1)?;
        uniform(device.grid(1, 1), &mut states, &mut out)?;
        assert_eq!(out.to_vec()?, [1f32.next_down()]);
        Ok(())
    });
}
