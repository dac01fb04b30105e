"""Philox 4x32 and 4x64, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3", keyed as in Triton."""

import triton.language as tl
from intrinsics import require

# For each width: the two multipliers, then what each round adds to the two keys.
CONSTANTS = (
    (0xD2511F53, 0xCD9E8D57, 0x9E3779B9, 0xBB67AE85),
    (0xD2E7470EE14C6C93, 0xCA5A826395121157, 0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B),
)


def philox_impl(c0, c1, c2, c3, k0, k1, n_rounds=10):
    require(c0.dtype in (tl.uint32, tl.uint64), "the counters must be unsigned, but one is ", c0)
    first, second, bump0, bump1 = CONSTANTS[c0.dtype == tl.uint64]
    for _ in tl.static_range(n_rounds):
        c0, c1, c2, c3 = tl.umulhi(c2, second) ^ c1 ^ k0, c2 * second, tl.umulhi(c0, first) ^ c3 ^ k1, c0 * first
        k0, k1 = k0 + bump0, k1 + bump1
    return c0, c1, c2, c3


def philox(seed, c0, c1, c2, c3, n_rounds=10):
    seed = tl.to_tensor(seed)
    require(seed.dtype.is_int(), "the seed must be an integer, but it is ", seed)
    seed, dtype = seed.to(tl.uint64), tl.get_int_dtype(tl.to_tensor(c0).dtype.primitive_bitwidth, False)
    keys = (seed.to(dtype), (seed >> 32).to(dtype)) if dtype == tl.uint32 else (seed, tl.zeros((1,), dtype))
    return philox_impl(*[tl.cast(counter, dtype, bitcast=True) for counter in (c0, c1, c2, c3)], *keys, n_rounds)


def randint4x(seed, offset, n_rounds=10):
    offset = tl.to_tensor(offset)
    zero = tl.zeros(offset.shape, tl.uint32)
    high = (offset >> 32).to(tl.uint32) if offset.dtype.primitive_bitwidth == 64 else zero
    return philox(seed, offset.to(tl.uint32), high, zero, zero, n_rounds)


def randint(seed, offset, n_rounds=10):
    return randint4x(seed, offset, n_rounds)[0]


def uint_to_uniform_float(x):
    """The factor is Triton's, which keeps every product below 1."""
    bits = x.dtype.primitive_bitwidth
    signed = x.to(tl.get_int_dtype(bits, True), bitcast=True)
    return (signed ^ signed >> bits - 1) * (2.0**-31 - 2.0**-55 if bits == 32 else 2.0**-63 - 2.0**-86)


def rand(seed, offset, n_rounds=10):
    return uint_to_uniform_float(randint(seed, offset, n_rounds))


def rand4x(seed, offsets, n_rounds=10):
    return [uint_to_uniform_float(bits) for bits in randint4x(seed, offsets, n_rounds)]


def pair_uniform_to_normal(u1, u2):
    """Box and Muller's transform."""
    radius, angle = tl.sqrt(-2.0 * tl.log(tl.maximum(u1, 1e-7))), u2 * 6.283185307179586
    return radius * tl.cos(angle), radius * tl.sin(angle)


def randn4x(seed, offset, n_rounds=10):
    uniform = rand4x(seed, offset, n_rounds)
    return pair_uniform_to_normal(*uniform[:2]) + pair_uniform_to_normal(*uniform[2:])


def randn(seed, offset, n_rounds=10):
    return pair_uniform_to_normal(*rand4x(seed, offset, n_rounds)[:2])[0]
