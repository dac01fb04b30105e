"""Philox, with Triton's streams."""

import numpy as np
import triton
import triton.language as tl

from support import case, i64, put, vector

SEEDS = i64(42, -(2**40) - 7)
OFFSETS = i64(0, 1, 2, 1000, 2**31 - 1, -1, 2**32 + 1, 2**62 + 5)


@case(SEEDS, OFFSETS, out=np.int64)
@triton.jit
def random_bits(seeds, offsets, out):
    seed, wide = tl.load(seeds + 1), vector(offsets, 8)
    at, word = wide.to(tl.int32), wide.to(tl.uint32)
    out = put(out, tl.randint4x(seed, wide) + (tl.randint(42, at), tl.randint(seed.to(tl.int32), at, n_rounds=3)))
    out = put(out, tl.philox(seed, wide, wide + 1, wide * 3, ~wide, 4) + tl.philox(seed, at, at, at + 1, at, 2))
    put(out, tl.philox_impl(word, word + 1, word + 2, word + 3, word * 5, word * 7, 2))


@case(SEEDS, OFFSETS, out=np.float32)
@triton.jit
def uniform(seeds, offsets, out):
    seed, wide = tl.load(seeds), vector(offsets, 8)
    out = put(out, tl.rand4x(seed, wide) + (tl.rand(seed, wide.to(tl.int32).reshape(2, 4)), tl.rand(seed, seed, 7)))
    put(out, (tl.uint_to_uniform_float(wide.to(tl.uint32)), tl.uint_to_uniform_float(wide * 0x123456789)))


@case(SEEDS, OFFSETS, out=np.float32, tolerance=1e-6)
@triton.jit
def normal(seeds, offsets, out):
    seed, at = tl.load(seeds), vector(offsets, 8)
    out = put(out, tl.randn4x(seed, at) + (tl.randn(seed + 1, at),))
    put(out, tl.pair_uniform_to_normal(tl.arange(0, 8) * 0.125, tl.arange(0, 8) * 0.11))
