"""Numba's xoroshiro128+. The suite makes the same states in Rust: four of seed 42, from subsequence 3."""

import numpy as np
from numba import cuda
from numba.cuda import random
from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32

from support import case

STATES = create_xoroshiro128p_states(4, seed=42, subsequence_start=3).copy_to_host()


@case(STATES, np.zeros((4, 3), np.uint64), out=np.float64)
@cuda.jit
def uniform(states, bits, out):
    i = cuda.grid(1)
    for k in range(3):
        bits[i, k] = random.xoroshiro128p_next(states, i)
        out[i, 2 * k] = xoroshiro128p_uniform_float32(states, i)
        out[i, 2 * k + 1] = random.xoroshiro128p_uniform_float64(states, i)


@case(STATES, out=np.float32, tolerance=1e-6)
@cuda.jit
def normal_float32(states, out):
    for k in range(4):
        out[cuda.grid(1), k] = random.xoroshiro128p_normal_float32(states, cuda.grid(1))


@case(STATES, out=np.float64, tolerance=1e-6)
@cuda.jit
def normal_float64(states, out):
    for k in range(4):
        out[cuda.grid(1), k] = random.xoroshiro128p_normal_float64(states, cuda.grid(1))
