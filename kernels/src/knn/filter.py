"""Marks the vectors that may be among a query's k nearest, judging by inner products with rounding errors.

A score is a squared distance or a negated inner product, so the lowest is best. filter.rs proves the bounds.
"""

import math

from numba import cuda, float32, uint8, uint32

from ..rows.quads import own_quads, own_row, read, sum_across_row
from ..select.entries import entry_of, score_of
from ..select.pool import ITEMS, QUADS, empty_pool, end_round, offer, round_size

# No sum of products of two vectors whose squared norms are within this can overflow.
LARGEST_SQUARED_NORM = 2.0**120
LAST_ID = 2**32 - 1


@cuda.jit(launch_bounds=1024)
def measure_rows(x, is_l2, underflow, sizes):
    """A size is a squared norm for L2, and otherwise a norm. It is NaN for a vector that no bound holds for."""
    row = own_row()
    if row >= len(x):
        return
    steps, source = own_quads(x[row], 0.0, 0)
    total = float32(0)
    for step in steps:
        for item in read(source, step)[1]:
            total += item * item
    total = sum_across_row(total)
    if cuda.threadIdx.x == 0:
        size = total if is_l2 else math.sqrt(total + underflow)
        sizes[row] = size if total <= LARGEST_SQUARED_NORM else math.nan


def formula_of(model, query_size, side):
    """What `bound_by` takes: for the lower bound on a query's scores if `side` is -1, and the upper if it is 1."""
    is_l2, rounding, underflow = model
    if is_l2:
        slope = 1.0 + side * rounding
        return float32(-2), slope, slope * query_size + side * underflow
    return float32(-1), side * rounding * query_size, float32(0)


def bound_by(formula, product, size):
    scale, slope, offset = formula
    return cuda.fma(scale, product, cuda.fma(slope, size, offset))


@cuda.jit(launch_bounds=(256, 6))
def mark_candidates(products, query_sizes, vector_sizes, model, k, cutoffs, marks):
    """A block takes a part of a row. It tightens the row's cutoff to the kth lowest upper bound in that part."""
    row, part = cuda.blockIdx.x, cuda.blockIdx.y
    lower, upper = formula_of(model, query_sizes[row], -1.0), formula_of(model, query_sizes[row], 1.0)
    columns, step = products.shape[1], cuda.gridDim.y * round_size()
    starts = range(part * round_size(), columns, step)

    def candidates(first, cutoff):
        """A bit for each of a thread's columns. Where a bound is NaN, the comparison lets the column through."""
        bits = 0
        for quad in QUADS:
            items = cuda.vector.load(products[row, first + quad :], 4)
            sizes = cuda.vector.load(vector_sizes[first + quad :], 4)
            for i in range(4):
                bits |= (not bound_by(lower, items[i], sizes[i]) > cutoff) << (quad + i)
        return uint32(bits)

    pool = empty_pool(k)
    bound = first_bound = entry_of(cutoffs[row], LAST_ID, False)
    for start in starts:
        first = start + ITEMS * cuda.threadIdx.x
        bits, crowded = candidates(first, score_of(bound)), False
        if (mark := first >> 3) < marks.shape[1]:
            marks[row, mark] = uint8(bits)
        for _ in range(cuda.popc(bits)):
            column = first + (cuda.ffs(bits) - 1) % ITEMS
            bits = uint32(bits & (bits - 1))
            if column < columns:
                worst = bound_by(upper, products[row, column], vector_sizes[column])
                crowded |= offer(pool, entry_of(worst, column, False), bound)
        bound = end_round(pool, bound, crowded, start + step >= columns)

    # The early rounds marked by a looser cutoff than the last.
    if bound < first_bound:
        for start in starts:
            first = start + ITEMS * cuda.threadIdx.x
            if (mark := first >> 3) < marks.shape[1] and marks[row, mark]:
                marks[row, mark] = uint8(candidates(first, score_of(bound)))
