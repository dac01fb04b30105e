"""A softmax that takes its scores a tile at a time, and sums the values that they weigh.

For each query, the state is the highest score so far, the total of the weights under it, and the weighted sum.
`scale` includes the factor log2(e).
"""

import triton
import triton.language as tl

# Finite, so that a masked score less this is -inf and not NaN.
LOWEST = tl.constexpr(-3.4028234e38)


@triton.jit
def empty_state(ROWS: tl.constexpr, DIM: tl.constexpr):
    return tl.full((ROWS,), LOWEST, tl.float32), tl.zeros((ROWS,), tl.float32), tl.zeros((ROWS, DIM), tl.float32)


@triton.jit
def absorb(state, scores, scale, v, inside):
    peak, total, sums = state
    higher = tl.maximum(peak, tl.max(scores, 1))
    # To scale first would fuse into one operation, but then the highest of some huge scores wouldn't weigh 1.
    weights, fade = tl.exp2((scores - higher[:, None]) * scale), tl.exp2((peak - higher) * scale)
    total = total * fade + tl.sum(weights, 1)
    values = tl.load(v, mask=inside, other=0.0)
    return higher, total, tl.dot(weights.to(values.dtype), values, sums * fade[:, None])


@triton.jit
def share(total):
    """What turns a weighted sum into a mean, or into 0 for a query that saw no key."""
    return 1 / tl.where(total == 0, 1.0, total)
