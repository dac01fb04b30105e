"""Marks the vectors that may be among a query's k nearest, judging by the two lowest keys of each group.

A score is a squared distance or a negated inner product, so the lowest is best. filter.rs proves the bounds.
"""

import math

from numba import cuda, float32, uint32, uint64

from ..select.entries import entry_of, score_of
from ..select.pool import ITEMS, QUADS, empty_pool, end_round, offer, round_size, shared_out

# As in rounding.py and keys.py.
TINY = 2.0**-100
BEYOND = 2.0**126
GROUP = 64

LAST_ID = 2**32 - 1


def place_of(key):
    return key.view(uint32) & (GROUP - 1)


@cuda.jit(launch_bounds=(256, 6))
def mark_candidates(keys, query_sizes, sizes, is_l2, error, k, cutoffs, marks):
    """A block takes a query. It tightens the query's cutoff to the kth lowest upper bound, and then marks."""
    row, count = cuda.blockIdx.x, keys.shape[1]
    own = query_sizes[row] if query_sizes[row] > 0 else float32(math.nan)
    slope, offset = (float32(1), (1 - error) * own * own - 4 * TINY) if is_l2 else (own, float32(0))

    def lower(key):
        return cuda.fma(slope, key, offset) if key > -BEYOND / 2 else float32(math.nan)

    def upper(key, size):
        return lower(key) + (2 * error * (own * own + size * size) + 4 * TINY if is_l2 else 2 * error * own * size)

    pool, bound = empty_pool(k), entry_of(cutoffs[row], LAST_ID, False)
    for start in range(0, count, round_size()):
        first, cutoff, crowded = start + ITEMS * cuda.threadIdx.x, score_of(bound), False
        for quad in QUADS:
            for i, key in enumerate(cuda.vector.load(keys[row, first + quad :], 4)):
                column = (first + quad + i) // 2 * GROUP + place_of(key)
                if lower(key) <= cutoff and column < len(sizes):
                    crowded |= offer(pool, entry_of(upper(key, sizes[column]), column, False), bound)
        bound = end_round(pool, bound, crowded, start + round_size() >= count)

    # Where a bound is NaN, the comparison lets the vector through.
    cutoff = score_of(bound)
    for group in shared_out(marks.shape[1]):
        lowest, second = cuda.vector.load(keys[row, 2 * group :], 2)
        word = uint64(0) if lower(lowest) > cutoff else uint64(1) << uint64(place_of(lowest))
        marks[row, group] = word if lower(second) > cutoff else uint64(2**GROUP - 1)
