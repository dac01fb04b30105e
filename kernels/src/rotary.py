"""Rotary position embedding in place, over (token, head, element). A program takes HEADS heads of one token."""

import triton
import triton.language as tl

# As in rotary.rs.
HEADS = tl.constexpr(16)
PAIRS = tl.constexpr(64)


@triton.jit
def turn(a, b, cos, sin):
    return a * cos - b * sin, b * cos + a * sin


@triton.jit
def rotate(
    x, x_strides, cos, cos_strides, sin, sin_strides, positions, positions_stride, heads, table_shape,
    ADJACENT: tl.constexpr,
):
    token, own = tl.program_id(0), tl.program_id(1) * HEADS + tl.arange(0, HEADS)[:, None]
    position, (known, pairs) = tl.load(positions + token * positions_stride), table_shape
    tl.device_assert((position >= 0) & (position < known), "a position has no row in the tables")
    x += token * x_strides[0] + own * x_strides[1]
    for first in range(0, pairs, PAIRS):
        pair = first + tl.arange(0, PAIRS)[None, :]
        c = tl.load(cos + position * cos_strides[0] + pair * cos_strides[1], mask=pair < pairs)
        s = tl.load(sin + position * sin_strides[0] + pair * sin_strides[1], mask=pair < pairs)
        if ADJACENT:
            element = 2 * first + tl.arange(0, 2 * PAIRS)[None, :]
            at, inside = x + element * x_strides[2], (own < heads) & (element < 2 * pairs)
            a, b = tl.split(tl.load(at, mask=inside).reshape(HEADS, PAIRS, 2))
            a, b = turn(a, b, c, s)
            tl.store(at, tl.interleave(a, b), mask=inside)
        else:
            low, high = x + pair * x_strides[2], x + (pairs + pair) * x_strides[2]
            inside = (own < heads) & (pair < pairs)
            a, b = turn(tl.load(low, mask=inside), tl.load(high, mask=inside), c, s)
            tl.store(low, a, mask=inside)
            tl.store(high, b, mask=inside)
